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
	totals map[alloc.Class][]trace.Reason
	delays map[alloc.Class][]trace.Reason // nil unless victims can have a grace time, or be exempt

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

// roomOnly sets limits and licences aside, so that only room on the hosts can stop a job.
const roomOnly = alloc.NoLimits | alloc.NoShared

// obstacleList holds one obstacle at most for each cause.
type obstacleList []Obstacle

func (l *obstacleList) add(o Obstacle) {
	if !slices.ContainsFunc(*l, func(known Obstacle) bool { return known.Cause == o.Cause }) {
		*l = append(*l, o)
	}
}

// temporary adds an obstacle that waiting may remove.
func (l *obstacleList) temporary(cause Cause, reasons ...trace.Reason) {
	l.add(Obstacle{Cause: cause, Reasons: reasons})
}

// obstacles returns what stops a job that had a turn, the cause first.
func (in *inquiry) obstacles(ref cluster.Ref) []Obstacle {
	if in.trial.Job(ref).State == cluster.Running {
		return nil
	}
	permanent, without := in.permanent(ref)
	found, t := obstacleList(permanent), in.turns[ref]
	for _, gate := range t.gates {
		switch gate.Kind {
		case trace.Held:
			if in.state.Job(ref).Spec.Refused() {
				return []Obstacle{{Cause: Queue, Never: true, Reasons: []trace.Reason{gate}}}
			}
			found.temporary(Held, gate)
		case trace.Dependency, trace.DependencyNever:
			found.add(Obstacle{Cause: Dependency, Never: in.dependsInVain(ref), Reasons: []trace.Reason{gate}})
		case trace.Begin:
			found.temporary(Begin, gate)
		case trace.PastDeadline:
			found.add(Obstacle{Cause: Deadline, Never: true, Reasons: []trace.Reason{gate}})
		case trace.Throttle:
			found.temporary(ArrayLimit, gate)
		}
	}
	if in.fits(ref, without|emptied) {
		if rows := limitRows(t.unmet); len(rows) > 0 {
			found.temporary(Limit, rows...)
		}
		if rows := slices.DeleteFunc(slices.Clone(t.unmet), func(r trace.Reason) bool { return r.Kind.IsLimit() }); len(rows) > 0 {
			found.temporary(License, rows...)
		}
		in.addRoomObstacles(&found, ref, without|roomOnly)
	}
	slices.SortStableFunc(found, func(a, b Obstacle) int { return a.rank() - b.rank() })
	return found
}

// addRoomObstacles finds how a job that the emptied cluster would hold lacks room now.
func (in *inquiry) addRoomObstacles(found *obstacleList, ref cluster.Ref, assume alloc.Assume) {
	own := in.allocator.OwnReservation(ref)
	if own.Kind != trace.NoReason {
		found.temporary(Reservation, own)
	}
	if delays := in.preemptionDelays(ref, assume); len(delays) > 0 {
		found.temporary(Preemption, delays...)
		return
	}
	free := in.decide(ref, assume|alloc.NoReservations)
	if free.Reason.Kind == trace.Scattered {
		found.temporary(Topology, free.Reason)
		return
	}
	if free.Stop != alloc.Placed {
		totals := in.freeTotals(ref, assume|alloc.NoReservations)
		if lacking := slices.DeleteFunc(slices.Clone(totals), func(r trace.Reason) bool { return r.Need <= r.Free }); len(lacking) > 0 {
			found.temporary(Resources, lacking...)
		} else {
			found.temporary(Fragmentation, totals...)
		}
		return
	}
	if own.Kind != trace.NoReason {
		return
	}
	if !in.fits(ref, assume) {
		found.temporary(Reservation, in.allocator.ReservationsOn(ref, free.Allocation.Queue, hostsOf(free.Allocation))...)
		return
	}
	// Some limits show only on the hosts: one for each host, or one that whole cores exceed.
	if limited := assume &^ alloc.NoLimits; !in.fits(ref, limited) {
		found.temporary(Limit, in.limitsInTheWay(ref, limited)...)
	}
	if len(*found) == 0 || ref == in.subject && in.crowded {
		found.temporary(Priority)
	}
}

func (in *inquiry) freeTotals(ref cluster.Ref, assume alloc.Assume) []trace.Reason {
	key := in.allocator.ClassOf(ref, assume)
	totals, known := in.totals[key]
	if !known {
		totals = in.allocator.Totals(ref, assume)
		in.totals[key] = totals
	}
	return totals
}
