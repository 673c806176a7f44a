package explain

import (
	"slices"

	"github.com/whypend/whypend/alloc"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/trace"
)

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

func causeOf(obstacles []Obstacle) Cause {
	if len(obstacles) == 0 {
		return Ready
	}
	return obstacles[0].Cause
}
