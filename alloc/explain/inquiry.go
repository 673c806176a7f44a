package explain

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/whypend/whypend/alloc"
	"github.com/whypend/whypend/alloc/sched"
	"github.com/whypend/whypend/alloc/sim"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/trace"
)

// An inquiry finds what stops pending jobs. It runs the next session on a snapshot,
// the trial session, and asks its prober what the session alone does not show.
type inquiry struct {
	*prober
	trial  *cluster.State // after the session, or just after the subject's turn
	clock  *sim.Clock     // of the trial
	line   []cluster.Ref  // the jobs that had a turn
	turns  map[cluster.Ref]turn
	totals map[alloc.Class][]trace.Reason // the results of freeTotals
	delays map[alloc.Class][]trace.Reason // the results of preemptionDelays; nil if no victim could delay a job

	subject cluster.Ref // NoJob if every job is asked about
	// These describe the moment of the subject's turn.
	crowded  bool // jobs ahead left the subject no room, whatever else stops it
	promises []alloc.Promise
	bound    trace.Reason // why backfill does not look at it
	notes    int          // the length of the trial's journal
}

// A turn is what stood against a job as the trial reached it, if anything did.
type turn struct{ gates, unmet []trace.Reason }

// A visitor is called as the trial reaches a job that is asked about, with the
// promises to the jobs ahead of it in place.
type visitor func(ref cluster.Ref, allocator *alloc.Allocator)

// inquire runs the trial session, as far as its subject. The visitor may be nil.
func inquire(given *cluster.State, options alloc.Options, subject cluster.Ref, visit visitor) (*inquiry, error) {
	options.Task.Stage("explain")
	state := given.Clone()
	sim.NewClock(state, options).MoveTo(state.Now())
	if subject != cluster.NoJob && state.Job(subject).State != cluster.Pending {
		return nil, fmt.Errorf("job %s is not pending", state.Job(subject).ID())
	}
	in := &inquiry{prober: newProber(state, options), trial: state.Clone(), subject: subject,
		turns: map[cluster.Ref]turn{}, totals: map[alloc.Class][]trace.Reason{}, delays: newDelays(state)}
	in.clock = sim.NewClock(in.trial, options)
	err := in.clock.Session(sched.Observer{Turn: func(ref cluster.Ref, _ int) bool {
		if last := len(in.line) - 1; last >= 0 && in.line[last] == subject {
			return false
		}
		// A job that the trial has preempted has a turn there too, but no place in line.
		if state.Job(ref).State == cluster.Pending {
			in.line = append(in.line, ref)
			in.takeTurn(ref, visit)
		}
		return true
	}})
	return in, cmp.Or(err, in.err)
}

// takeTurn notes what stands against a job as the trial reaches it, if the job is asked about.
func (in *inquiry) takeTurn(ref cluster.Ref, visit visitor) {
	if in.subject != cluster.NoJob && ref != in.subject {
		return
	}
	allocator := in.clock.Allocator()
	gates := allocator.Gates(ref)
	var assume alloc.Assume
	if len(gates) > 0 && allocator.QueueGate(ref).Kind != trace.NoReason {
		assume = alloc.NoQueueRules
	}
	if unmet := allocator.Unmet(ref, assume); len(gates)+len(unmet) > 0 {
		in.turns[ref] = turn{gates, unmet}
	}
	if ref != in.subject && visit == nil {
		return
	}
	promises, err := in.clock.Promises()
	in.err = cmp.Or(in.err, err)
	if ref == in.subject {
		_, without := in.permanent(ref)
		in.promises, in.notes = slices.Clone(promises), in.trial.JournalLen()
		in.bound = in.clock.Bound(ref)
		in.crowded = allocator.DecidePreempting(ref, without|roomOnly|alloc.NoFaults).Stop == alloc.Room
	}
	if visit != nil {
		visit(ref, allocator)
	}
}

// ahead returns the jobs before the subject in line.
func (in *inquiry) ahead() []cluster.Ref { return in.line[:len(in.line)-1] }
