package why

import (
	"fmt"
	"slices"
	"strings"

	"github.com/whypend/whypend/alloc/explain"
	"github.com/whypend/whypend/cluster"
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
	if answer.Rough {
		caveats = append(caveats, roughCaveat)
	}
	if answer.CutShort {
		caveats = append(caveats, c.say("The forecast stops after %d {sessions}.", explain.MaxSessions))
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

// gaps owns up to what a capture lacks that names this job or its queue. The judge has weighed
// the rest, and made a doubt of whatever bears on the answer.
func (c pendingCase) gaps() (cautions []string) {
	names := append(strings.Split(c.job.Spec.Queue, ","), fmt.Sprint(c.job.Spec.ID))
	for _, gap := range c.state.Setup().Origin.Gaps {
		words := strings.FieldsFunc(gap, func(r rune) bool { return strings.ContainsRune(" ,;:()", r) })
		if slices.ContainsFunc(words, func(word string) bool { return slices.Contains(names, word) }) {
			cautions = append(cautions, "Caution: "+strings.TrimSuffix(gap, ".")+".")
		}
	}
	return cautions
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
