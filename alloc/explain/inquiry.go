package explain

import (
	"errors"
	"fmt"
	"slices"

	"github.com/whypend/whypend/alloc"
	"github.com/whypend/whypend/alloc/sched"
	"github.com/whypend/whypend/alloc/sim"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/trace"
)

// A prober puts questions to the allocator about a state that stands still.
type prober struct {
	state     *cluster.State
	options   alloc.Options
	allocator *alloc.Allocator
	answers   map[probe]alloc.Decision
	dooms     map[cluster.Ref]bool
	err       error // the first that the allocator met
}

// A probe is a question that has one answer for all the jobs that it fits.
type probe struct {
	ask, owner int32
	job        cluster.Ref // only under an extender, which tells twins apart
	time       int64
	assume     alloc.Assume
}

func newProber(state *cluster.State, options alloc.Options) *prober {
	return &prober{state: state, options: options, allocator: alloc.New(state, options),
		answers: map[probe]alloc.Decision{}, dooms: map[cluster.Ref]bool{}}
}

// decide asks whether a job fits under assumptions, with no job ahead of it.
func (p *prober) decide(ref cluster.Ref, assume alloc.Assume) alloc.Decision {
	job, setup := p.state.Job(ref), p.state.Setup()
	if len(setup.Limits) == 0 {
		assume |= alloc.NoLimits
	}
	if len(setup.Reservations) == 0 && job.Spec.Reservation == "" {
		assume |= alloc.NoReservations
	}
	key := probe{job.AskID, job.OwnerID, cluster.NoJob, job.Spec.Time, assume}
	if p.options.Filter != nil {
		key.job = ref
	}
	if impersonal := alloc.NoLimits | alloc.NoReservations; assume&impersonal == impersonal && p.allocator.AllAdmit(ref) {
		key.owner, key.time = -1, 0
	}
	decision, known := p.answers[key]
	if !known {
		decision = p.allocator.Decide(ref, assume|alloc.NoFaults, nil)
		p.answers[key] = decision
	}
	if decision.Stop == alloc.Failed && p.err == nil {
		if p.err = decision.Err; p.err == nil {
			p.err = fmt.Errorf("job %s cannot be judged: %s", job.ID(), decision.Reason.Detail)
		}
	}
	return decision
}

func (p *prober) fits(ref cluster.Ref, assume alloc.Assume) bool {
	return p.decide(ref, assume).Stop == alloc.Placed
}

// emptied is the cluster as no waiting could improve it.
const emptied = alloc.Empty | alloc.NoReservations | alloc.NoLimits

// lasting returns the obstacles that no waiting removes, dependencies aside,
// and the assumptions that set them aside.
func (p *prober) lasting(ref cluster.Ref) (obstacles []Obstacle, without alloc.Assume) {
	add := func(cause Cause, reason trace.Reason) {
		obstacles = append(obstacles, Obstacle{cause, true, []trace.Reason{reason}})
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
	if limited := p.decide(ref, without|alloc.Empty|alloc.NoReservations); limited.Stop != alloc.Placed {
		add(Limit, limited.Reason)
	}
	if len(p.state.Setup().Reservations) > 0 || p.state.Job(ref).Spec.Reservation != "" {
		if reason, never := p.shutOut(ref, without); never {
			add(Reservation, reason)
		}
	}
	return obstacles, without
}

// shutOut reports whether reservations leave a job no start even on the emptied cluster.
func (p *prober) shutOut(ref cluster.Ref, without alloc.Assume) (trace.Reason, bool) {
	own := p.allocator.OwnReservation(ref)
	if own.Kind != trace.NoReason && (own.Kind != trace.ReservationInactive || own.At >= cluster.Forever) {
		return own, true
	}
	endless := slices.ContainsFunc(p.state.Setup().Reservations, func(r cluster.Reservation) bool { return r.Every > 0 || r.End >= cluster.Forever })
	if assume := without | alloc.Empty | alloc.NoLimits; !endless && p.state.Job(ref).Spec.Reservation == "" || p.fits(ref, assume) {
		return own, false
	} else if start, _ := p.allocator.Earliest(ref, assume|alloc.NoFaults); start < cluster.Forever {
		return own, false
	}
	if reasons := p.reservationsOn(ref, p.decide(ref, without|emptied)); len(reasons) > 0 {
		return reasons[0], true
	}
	return own, true
}

// reservationsOn returns the reservations that a placement would run into.
func (p *prober) reservationsOn(ref cluster.Ref, placed alloc.Decision) (reasons []trace.Reason) {
	for i, r := range p.state.Setup().Reservations {
		start, end := r.Next(p.state.Now())
		reserved := func(share cluster.Share) bool { return p.state.ReservationHosts(i).Test(uint(share.Host)) }
		if placed.Allocation != nil && r.Name != p.state.Job(ref).Spec.Reservation &&
			start < cluster.Later(p.state.Now(), placed.TimeLimit) && slices.ContainsFunc(placed.Allocation.Shares, reserved) {
			reasons = append(reasons, trace.Reason{Kind: trace.Reserved, By: r.Name, At: start, Until: end, Need: placed.TimeLimit})
		}
	}
	return reasons
}

func limitRows(rows []trace.Reason) []trace.Reason {
	return slices.DeleteFunc(slices.Clone(rows), func(r trace.Reason) bool { return r.Kind != trace.OverLimit })
}

// doomed reports whether a waiting job cannot start unless something is changed.
func (p *prober) doomed(ref cluster.Ref) bool {
	job := p.state.Job(ref)
	if !job.Waits() || job.Spec.Hold {
		return job.Waits()
	}
	if obstacles, _ := p.lasting(ref); len(obstacles) > 0 {
		return true
	}
	return p.dependsInVain(ref)
}

// needsForecast reports whether a job may start. A doomed one still may, if what
// dooms it was judged on empty hosts and could go otherwise on busy ones.
func (p *prober) needsForecast(ref cluster.Ref) bool {
	if !p.doomed(ref) {
		return true
	}
	obstacles, _ := p.lasting(ref)
	return !p.state.Job(ref).Spec.Hold && len(obstacles) > 0 && !slices.ContainsFunc(obstacles, func(o Obstacle) bool {
		if o.Cause == Limit {
			return len(p.allocator.Unmet(ref, alloc.Empty)) > 0
		}
		return o.Cause == Queue || o.Reasons[0].Kind != trace.NoneFound && !p.allocator.TestsWhatIsFree(ref)
	})
}

// dependsInVain reports whether a job's dependency has failed, lies on a doomed job, or is a cycle.
func (p *prober) dependsInVain(ref cluster.Ref) bool {
	after := p.state.Job(ref).Spec.After
	if after == nil {
		return false
	}
	if vain, known := p.dooms[ref]; known {
		return vain
	}
	p.dooms[ref] = true // met again while it is being judged, it is in a cycle
	vain := after.Either
	for _, condition := range after.Conditions {
		if p.inVain(condition) != after.Either {
			vain = !after.Either
			break
		}
	}
	p.dooms[ref] = vain
	return vain
}

func (p *prober) inVain(condition cluster.Condition) bool {
	verdict, awaited := p.state.Judge(condition)
	return verdict == cluster.Failed || verdict == cluster.Unmet && p.doomed(awaited)
}

// An inquiry is a prober and a trial session on a snapshot.
type inquiry struct {
	*prober
	trial   *cluster.State // after the session, or just after the subject's turn
	clock   *sim.Clock     // of the trial
	line    []cluster.Ref  // the jobs that had a turn
	turns   map[cluster.Ref]turn
	subject cluster.Ref // NoJob if every job is asked about
	// crowded says that jobs ahead leave the subject no room, whatever else stops it.
	crowded  bool
	promises []alloc.Promise // made before the subject's turn
	totals   map[probe][]trace.Reason
}

// A turn is what stood against a job as the trial reached it, if anything did.
type turn struct{ gates, unmet []trace.Reason }

func newInquiry(given *cluster.State, options alloc.Options, subject cluster.Ref) (*inquiry, error) {
	options.Task.Stage("explain")
	state := given.Clone()
	sim.NewClock(state, options).MoveTo(state.Now())
	if subject != cluster.NoJob && state.Job(subject).State != cluster.Pending {
		return nil, errors.New("job " + state.Job(subject).ID().String() + " is not pending")
	}
	in := &inquiry{prober: newProber(state, options), trial: state.Clone(), subject: subject,
		turns: map[cluster.Ref]turn{}, totals: map[probe][]trace.Reason{}}
	in.clock = sim.NewClock(in.trial, options)
	err := in.clock.Session(sched.Observer{Turn: in.takeTurn})
	return in, errors.Join(err, in.err)
}

func (in *inquiry) takeTurn(ref cluster.Ref, _ int) bool {
	if last := len(in.line) - 1; last >= 0 && in.line[last] == in.subject {
		return false
	}
	if in.state.Job(ref).State != cluster.Pending {
		return true // preempted in the trial
	}
	in.line = append(in.line, ref)
	if in.subject != cluster.NoJob && ref != in.subject {
		return true
	}
	allocator := in.clock.Allocator()
	t := turn{gates: allocator.Gates(ref)}
	if t.unmet = allocator.Unmet(ref, 0); len(t.gates) > 0 && allocator.QueueGate(ref).Kind != trace.NoReason {
		t.unmet = allocator.Unmet(ref, alloc.NoQueueRules)
	}
	if len(t.gates)+len(t.unmet) > 0 {
		in.turns[ref] = t
	}
	if ref == in.subject {
		promises, err := in.clock.Promises()
		_, without := in.lasting(ref)
		in.promises, in.err = slices.Clone(promises), errors.Join(in.err, err)
		in.crowded = allocator.Decide(ref, without|alloc.NoLimits|alloc.NoShared|alloc.NoFaults, nil).Stop == alloc.Room
	}
	return true
}

// obstacles returns what stops a job, the cause first.
func (in *inquiry) obstacles(ref cluster.Ref) []Obstacle {
	if in.trial.Job(ref).State == cluster.Running {
		return nil
	}
	found, without := in.lasting(ref)
	add := func(cause Cause, never bool, reasons ...trace.Reason) {
		if !slices.ContainsFunc(found, func(o Obstacle) bool { return o.Cause == cause }) {
			found = append(found, Obstacle{cause, never, reasons})
		}
	}
	t, ok := in.turns[ref]
	if !ok && in.subject != cluster.NoJob && ref != in.subject {
		t = turn{in.allocator.Gates(ref), in.allocator.Unmet(ref, without&alloc.NoQueueRules)}
	}
	for _, gate := range t.gates {
		switch gate.Kind {
		case trace.Held:
			add(Held, false, gate)
		case trace.Dependency, trace.DependencyNever:
			add(Dependency, in.dependsInVain(ref), gate)
		case trace.Begin:
			add(Begin, false, gate)
		case trace.Throttle:
			add(ArrayLimit, false, gate)
		}
	}
	if in.fits(ref, without|emptied) {
		if rows := limitRows(t.unmet); len(rows) > 0 {
			add(Limit, false, rows...)
		}
		if rows := slices.DeleteFunc(slices.Clone(t.unmet), func(r trace.Reason) bool { return r.Kind == trace.OverLimit }); len(rows) > 0 {
			add(License, false, rows...)
		}
		in.roomObstacles(ref, without, add, func() bool { return len(found) == 0 })
	}
	slices.SortStableFunc(found, func(a, b Obstacle) int { return a.rank() - b.rank() })
	return found
}

func (o Obstacle) rank() int {
	if o.Cause == Held || o.Never {
		return int(o.Cause)
	}
	return int(Ready) + int(o.Cause)
}

func (in *inquiry) roomObstacles(ref cluster.Ref, without alloc.Assume, add func(Cause, bool, ...trace.Reason), unexplained func() bool) {
	byRoom := without | alloc.NoLimits | alloc.NoShared
	own := in.allocator.OwnReservation(ref)
	if own.Kind != trace.NoReason {
		add(Reservation, false, own)
	}
	free := in.decide(ref, byRoom|alloc.NoReservations)
	if free.Stop != alloc.Placed {
		totals := in.freeTotals(ref, byRoom|alloc.NoReservations)
		if lacking := slices.DeleteFunc(slices.Clone(totals), func(r trace.Reason) bool { return r.Need <= r.Free }); len(lacking) > 0 {
			add(Resources, false, lacking...)
		} else {
			add(Fragmentation, false, totals...)
		}
		return
	}
	if own.Kind != trace.NoReason {
		return
	}
	if !in.fits(ref, byRoom) {
		add(Reservation, false, in.reservationsOn(ref, free)...)
		return
	}
	// Some limits show only on the hosts: one for each host, or one that whole cores exceed.
	if limited := in.decide(ref, byRoom&^alloc.NoLimits); limited.Stop != alloc.Placed {
		add(Limit, false, limited.Reason)
	}
	if unexplained() || ref == in.subject && in.crowded {
		add(Priority, false)
	}
}

func (in *inquiry) freeTotals(ref cluster.Ref, assume alloc.Assume) []trace.Reason {
	key := probe{ask: in.state.Job(ref).AskID, job: cluster.NoJob, assume: assume}
	if in.options.Filter != nil || !in.allocator.AllAdmit(ref) {
		key.job = ref
	}
	totals, known := in.totals[key]
	if !known {
		totals = in.allocator.Totals(ref, assume)
		in.totals[key] = totals
	}
	return totals
}
