package explain

import (
	"slices"

	"github.com/whypend/whypend/alloc"
	"github.com/whypend/whypend/alloc/internal/forecast"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/trace"
)

// prospect gives a finding the outlook and the start that a future shows. The future may be empty.
func (in *inquiry) prospect(finding Finding, f forecast.Future) Prospect {
	p := Prospect{Finding: finding, Outlook: Later, Start: f.FirstStart(finding.Job).Time}
	switch {
	case finding.Cause == Ready:
		p.Outlook, p.Start = Now, in.state.Now()
	case finding.Cause == Held:
		p.Outlook = OnHold
	case in.state.Job(finding.Job).Spec.Refused():
		p.Outlook = Never
	case p.Start < cluster.Forever:
		// A job that the forecast starts is Later, even if empty hosts would not hold it.
		p.Rough = f.IsRough(p.Start)
	case in.missesDeadline(finding.Job, f):
		p.Outlook, p.Cause = Never, Deadline
	case in.neverStarts(finding.Job) || !f.CutShort && !mayYetStart(f.State, finding.Job) && !in.awaitsUnusedMinutes(finding.Job):
		p.Outlook = Never
	}
	return p
}

// mayYetStart reports whether a job that a whole forecast left pending waits
// for something whose end is not known, rather than for something that is over.
func mayYetStart(end *cluster.State, ref cluster.Ref) bool {
	setup := end.Setup()
	if end.JudgeAll(end.Job(ref).Spec.After) == cluster.Failed {
		// On a real cluster, no one knows yet whether a job will fail.
		return setup.Origin.Scheduler != cluster.NoScheduler
	}
	if name := end.Job(ref).Spec.Reservation; name != "" && !setup.Reservations[end.ReservationIndex(name)].Flexible {
		if start, _ := setup.Reservations[end.ReservationIndex(name)].Next(end.Now()); start == cluster.Forever {
			return false
		}
	}
	return end.Count(cluster.Running)+end.Count(cluster.Suspended) > 0 || hasUnlistedUse(setup)
}

// hasUnlistedUse reports whether jobs that the input does not list hold anything.
func hasUnlistedUse(setup *cluster.Setup) bool {
	return slices.ContainsFunc(setup.Hosts, func(h cluster.Host) bool { return len(h.Unlisted) > 0 }) ||
		slices.ContainsFunc(setup.Resources, func(r cluster.Resource) bool { return r.Unlisted > 0 }) ||
		slices.ContainsFunc(setup.Limits, func(l cluster.Limit) bool { return len(l.Unlisted) > 0 })
}

// awaitsUnusedMinutes reports whether a job would start if running jobs left some of a budget unused.
// A forecast lets them use it all, but most jobs end early.
func (in *inquiry) awaitsUnusedMinutes(ref cluster.Ref) bool {
	return slices.ContainsFunc(in.turns[ref].unmet, func(r trace.Reason) bool { return r.Kind == trace.BudgetCommitted })
}

// missesDeadline reports whether a forecast has run past a job's last start and left it waiting.
// With unlisted use there is no telling, since that room may come free in time.
func (in *inquiry) missesDeadline(ref cluster.Ref, f forecast.Future) bool {
	spec := in.state.Job(ref).Spec
	if spec.FinishBy == 0 || f.State == nil {
		return false
	}
	return in.state.Now() > spec.LastStart() || f.State.Now() > spec.LastStart() && !hasUnlistedUse(in.state.Setup())
}

// withDeadline puts the deadline before the obstacles that make a job miss it.
func (in *inquiry) withDeadline(p Prospect, obstacles []Obstacle) []Obstacle {
	if p.Cause != Deadline || causeOf(obstacles) == Deadline {
		return obstacles
	}
	return slices.Insert(obstacles, 0, Obstacle{Cause: Deadline, Never: true, Reasons: []trace.Reason{alloc.Deadline(in.state.Job(p.Job).Spec)}})
}
