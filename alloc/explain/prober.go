package explain

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/whypend/whypend/alloc"
	"github.com/whypend/whypend/alloc/internal/forecast"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/trace"
)

// A prober puts questions to the allocator about a state that stands still.
type prober struct {
	state           *cluster.State
	options         alloc.Options
	allocator       *alloc.Allocator
	answers         map[alloc.Class]alloc.Decision
	dependencies    map[cluster.Ref]dependencyState // what dependsInVain has found
	awaitedMayStart map[cluster.Ref]bool            // the results of awaitsOneThatMayStart
	err             error                           // the first error that the allocator met
}

func newProber(state *cluster.State, options alloc.Options) *prober {
	return &prober{state: state, options: options, allocator: alloc.New(state, options),
		answers: map[alloc.Class]alloc.Decision{}, dependencies: map[cluster.Ref]dependencyState{}, awaitedMayStart: map[cluster.Ref]bool{}}
}

// decide asks whether a job fits under assumptions, with no job ahead of it.
// Like a promise, it counts the jobs that this one may preempt as gone.
func (p *prober) decide(ref cluster.Ref, assume alloc.Assume) alloc.Decision {
	key := p.allocator.ClassOf(ref, assume)
	decision, known := p.answers[key]
	if !known {
		decision = p.decideAnew(ref, assume)
		p.answers[key] = decision
	}
	if decision.Stop == alloc.Failed {
		p.err = cmp.Or(p.err, decision.Err, fmt.Errorf("job %s cannot be judged: %s", p.state.Job(ref).ID(), decision.Reason.Detail))
	}
	return decision
}

// decideAnew is decide with no remembered answer. Under limits each owner's jobs are a class of their own.
// So a job is first tried where it fits with no limits, a placement that is found once for all owners.
func (p *prober) decideAnew(ref cluster.Ref, assume alloc.Assume) alloc.Decision {
	if assume&alloc.NoLimits == 0 && len(p.state.Setup().Limits) > 0 {
		if unlimited := p.decide(ref, assume|alloc.NoLimits); unlimited.Stop == alloc.Placed {
			if same := p.allocator.DecideOn(ref, assume|alloc.NoFaults, unlimited.Allocation); same.Stop == alloc.Placed {
				return same
			}
		}
	}
	return p.allocator.DecidePreempting(ref, assume|alloc.NoFaults)
}

func (p *prober) fits(ref cluster.Ref, assume alloc.Assume) bool {
	return p.decide(ref, assume).Stop == alloc.Placed
}

// emptied assumes the best that waiting can bring: no running job, reservation or limit.
const emptied = alloc.Empty | alloc.NoReservations | alloc.NoLimits

// permanent returns the obstacles that no waiting removes, dependencies aside,
// and the assumptions that set them aside.
func (p *prober) permanent(ref cluster.Ref) (obstacles []Obstacle, without alloc.Assume) {
	add := func(cause Cause, reasons ...trace.Reason) {
		obstacles = append(obstacles, Obstacle{Cause: cause, Never: true, Reasons: reasons})
	}
	if refusal := p.allocator.QueueGate(ref); refusal.Kind != trace.NoReason {
		add(Queue, refusal)
		without |= alloc.NoQueueRules
	}
	if !p.fits(ref, without|emptied) {
		switch best := p.decide(ref, without|emptied|alloc.AllUp); {
		case best.Stop == alloc.NotOffered:
			return obstacles, without
		case best.Stop != alloc.Placed:
			if best.Inexact {
				best.Reason = trace.Reason{Kind: trace.NoneFound}
			}
			add(Impossible, best.Reason)
			if rows := limitRows(p.allocator.Unmet(ref, without|alloc.Empty)); len(rows) > 0 {
				add(Limit, rows[0])
			}
			return obstacles, without
		}
		add(Unavailable, trace.Reason{Kind: trace.HostState})
		without |= alloc.AllUp
	}
	if assume := without | alloc.Empty | alloc.NoReservations; !p.fits(ref, assume) {
		add(Limit, p.limitsInTheWay(ref, assume)...)
	}
	if len(p.state.Setup().Reservations) > 0 || p.state.Job(ref).Spec.Reservation != "" {
		if reason, never := p.shutOut(ref, without); never {
			add(Reservation, reason)
		}
	}
	return obstacles, without
}

// limitsInTheWay returns the limits that stop a job which would fit without them.
// There is always one reason, though it may be blank.
func (p *prober) limitsInTheWay(ref cluster.Ref, assume alloc.Assume) []trace.Reason {
	limited, free := p.decide(ref, assume), p.decide(ref, assume|alloc.NoLimits)
	if limited.Reason.Kind.IsLimit() || free.Stop != alloc.Placed {
		return []trace.Reason{limited.Reason}
	}
	// Of the rows for one bound, keep that of the host where most is lacking.
	rows := p.allocator.LimitsOnHosts(ref, assume, free.Allocation)
	slices.SortStableFunc(rows, func(a, b trace.Reason) int {
		return cmp.Or(cmp.Compare(a.By, b.By), cmp.Compare(a.Resource, b.Resource), cmp.Compare(b.Need-b.Free, a.Need-a.Free))
	})
	rows = slices.CompactFunc(rows, func(a, b trace.Reason) bool { return a.By == b.By && a.Resource == b.Resource })
	if len(rows) == 0 {
		return []trace.Reason{limited.Reason}
	}
	return rows
}

// shutOut reports whether reservations leave a job no start even on the emptied cluster.
func (p *prober) shutOut(ref cluster.Ref, without alloc.Assume) (trace.Reason, bool) {
	own := p.allocator.OwnReservation(ref)
	if own.Kind != trace.NoReason && (own.Kind != trace.ReservationInactive || own.At >= cluster.Forever) {
		return own, true
	}
	endless := func(r cluster.Reservation) bool { return r.Every > 0 || r.Ahead > 0 || r.End >= cluster.Forever }
	if p.state.Job(ref).Spec.Reservation == "" && !slices.ContainsFunc(p.state.Setup().Reservations, endless) {
		return own, false
	}
	assume := without | alloc.Empty | alloc.NoLimits
	if p.fits(ref, assume) {
		return own, false
	}
	if start, _ := p.allocator.Earliest(ref, assume|alloc.NoFaults); start < cluster.Forever {
		return own, false
	}
	placed := p.decide(ref, without|emptied)
	reasons := p.allocator.ReservationsOn(ref, placed.Allocation.Queue, hostsOf(placed.Allocation))
	for _, reason := range reasons {
		if endless(p.state.Setup().Reservations[p.state.ReservationIndex(reason.By)]) {
			return reason, true
		}
	}
	if len(reasons) > 0 {
		return reasons[0], true
	}
	return own, true
}

// limitRows returns those of some reasons that name a limit.
func limitRows(rows []trace.Reason) []trace.Reason {
	return slices.DeleteFunc(slices.Clone(rows), func(r trace.Reason) bool { return !r.Kind.IsLimit() })
}

// neverStarts reports whether a waiting job cannot start unless something is changed.
func (p *prober) neverStarts(ref cluster.Ref) bool {
	job := p.state.Job(ref)
	if !job.Waits() || job.Spec.Hold {
		return job.Waits()
	}
	if obstacles, _ := p.permanent(ref); len(obstacles) > 0 {
		return true
	}
	return p.dependsInVain(ref)
}

// needsForecast reports whether a job may start. Even a job that neverStarts may,
// if its obstacle was judged on empty hosts and could go otherwise on busy ones.
func (p *prober) needsForecast(ref cluster.Ref) bool {
	if !p.neverStarts(ref) {
		return true
	}
	obstacles, _ := p.permanent(ref)
	if p.state.Job(ref).Spec.Hold {
		return false
	}
	if len(obstacles) == 0 {
		return p.awaitsOneThatMayStart(ref)
	}
	certain := func(o Obstacle) bool {
		switch o.Cause {
		case Queue:
			return true
		case Limit:
			return len(p.allocator.Unmet(ref, alloc.Empty)) > 0
		}
		return o.Reasons[0].Kind != trace.NoneFound && !p.allocator.TestsWhatIsFree(ref)
	}
	return !slices.ContainsFunc(obstacles, certain)
}

// forecast runs a snapshot until all the awaited jobs have started.
func (p *prober) forecast(awaited []cluster.Ref) (forecast.Future, error) {
	return forecast.Run(p.state.Clone(), p.options, awaited, cluster.Forever)
}
