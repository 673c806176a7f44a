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
		caveats = append(caveats, c.Assumption())
		if omitted := c.judge.MovingTheStart(answer.Outcome()); len(omitted) > 0 {
			caveats = append(caveats, "The start may be off: "+strings.Join(omitted, "; ")+".")
		}
	}
	if answer.Outlook == explain.Now && !c.State.Due() {
		caveats = append(caveats, "This moment's pass has run already, so in the simulation it waits for the next event or change.")
	}
	if answer.Rough {
		caveats = append(caveats, roughCaveat)
	}
	if answer.CutShort {
		caveats = append(caveats, c.Say("The forecast stops after %d {sessions}.", explain.MaxSessions))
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
	if len(doubts) <= 2 {
		return []string{opening + strings.TrimSuffix(strings.Join(doubts, "; "), ".") + "."}
	}
	lines := []string{strings.TrimSpace(opening)}
	for _, doubt := range doubts {
		lines = append(lines, "- "+doubt)
	}
	return lines
}

// gaps returns a caution for each gap of the capture that names this job or its queue. Package sure has
// weighed the other gaps, and has made a doubt of each that bears on the answer.
func (c pendingCase) gaps() (cautions []string) {
	names := append(strings.Split(c.job.Spec.Queue, ","), fmt.Sprint(c.job.Spec.ID))
	for _, gap := range c.State.Setup().Origin.Gaps {
		words := strings.FieldsFunc(gap, func(r rune) bool { return strings.ContainsRune(" ,;:()", r) })
		if slices.ContainsFunc(words, func(word string) bool { return slices.Contains(names, word) }) {
			cautions = append(cautions, "Caution: "+strings.TrimSuffix(gap, ".")+".")
		}
	}
	return cautions
}

const roughCaveat = "The queue is too deep to play out exactly, so a start that says \"about\" is an estimate. --exact takes longer, and gives the exact one."
