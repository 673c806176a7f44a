package alloc

import (
	"github.com/whypend/whypend/alloc/internal/rule"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/trace"
)

// Deadline returns the reason to give for a job that does not start in time to end by its deadline.
func Deadline(spec *cluster.JobSpec) trace.Reason { return rule.DeadlineOf(spec) }

// lengthen gives a job that would take less its whole time limit, if it fits with that.
// Otherwise it is judged by its least, which is what Slurm's backfill then gives it.
func (t *attempt) lengthen() {
	if t.trial.Spec.TimeMin == 0 {
		return
	}
	least, longest := t.trial.View.Length, t.trial.LongestTime()
	if longest <= least {
		return
	}
	t.trial.RunFor(longest)
	if !t.quietly(func() bool { t.decide(); return t.result.Stop == Placed }) {
		t.trial.RunFor(least)
	}
}

// tryEachSide places an alternative inside the first of some magnetic reservations that holds it, or else outside them all.
func (t *attempt) tryEachSide(alternative int, magnets []int) bool {
	try := func() bool { return t.tryAlternative(alternative) }
	for _, magnet := range magnets {
		if t.quietly(func() bool { return t.trial.OnSide(magnet, try) }) {
			t.trial.Claims.Truncate(0)
			return t.trial.OnSide(magnet, try)
		}
	}
	return t.trial.OnSide(rule.Outside, try)
}
