package why

import (
	"fmt"
	"slices"
	"strings"

	"github.com/whypend/whypend/alloc/explain"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/render"
	"github.com/whypend/whypend/render/internal/sure"
)

func (c pendingCase) caveats() (caveats []string) {
	answer := c.answer
	if answer.Outlook == explain.Later && answer.Start < cluster.Forever {
		caveats = append(caveats, c.assumption())
	}
	if answer.Outlook == explain.Now && !c.state.Due() {
		caveats = append(caveats, "This moment's pass has run already, so in the simulation it waits for the next event or change.")
	}
	if answer.CutShort {
		caveats = append(caveats, fmt.Sprintf("The forecast stops after %d sessions.", explain.MaxSessions))
	}
	if answer.PastDepth && answer.Outlook == explain.Later {
		caveats = append(caveats, "It stands too far back to be promised a start (policy depth), so jobs behind it may pass it.")
	}
	if answer.FewFixesTried {
		caveats = append(caveats, "Forecasts are slow this deep in the line: a smaller change, or another, may help too.")
	}
	if fault := c.job.Spec.Fault; fault != cluster.NoFault {
		caveats = append(caveats, "Its decision has the injected fault "+fault.String()+", which this cause leaves out.")
	}
	return caveats
}

// doubts words why an answer is not sure, unless the sentences about the scheduler's reason say it all.
func (c pendingCase) doubts() []string {
	doubts, opening := c.verdict.Doubts, "Not sure, so the answer may be wrong: "
	if c.verdict.Leads {
		opening = "What whypend lacks here: "
		doubts = slices.DeleteFunc(slices.Clone(doubts), func(doubt string) bool { return doubt == sure.Contradicted })
	}
	if len(doubts) == 0 {
		return nil
	}
	return []string{opening + strings.TrimSuffix(strings.Join(doubts, "; "), ".") + "."}
}

// gaps owns up to what a capture lacks, in about two lines.
func (t wording) gaps() []string {
	const room = 150
	gaps := t.state.Setup().Origin.Gaps
	if len(gaps) == 0 {
		return nil
	}
	text, shown := strings.TrimSuffix(gaps[0], "."), 1
	for ; shown < len(gaps) && len(text)+len(gaps[shown]) <= room; shown++ {
		text += "; " + strings.TrimSuffix(gaps[shown], ".")
	}
	if shown < len(gaps) {
		text += ". The doctor command lists " + render.Count(len(gaps)-shown, "more gap")
	}
	return []string{"Caution: " + text + "."}
}

func (t wording) assumption() string {
	ends, arrivals := "jobs use their whole time limits", "nothing new arrives"
	for ref := range cluster.Ref(t.state.Len()) {
		if job := t.state.Job(ref); job.Spec.Runtime != 0 && !job.Ended() {
			ends = "jobs run as long as the input says"
			break
		}
	}
	if t.state.Count(cluster.Future) > 0 {
		arrivals = "only the listed jobs arrive"
	}
	return fmt.Sprintf("The forecast assumes that %s and that %s.", ends, arrivals)
}
