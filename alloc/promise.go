package alloc

import (
	"slices"

	"github.com/whypend/whypend/alloc/internal/ahead"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/trace"
)

// A Promise is a start that later jobs of the same session must not delay.
type Promise struct {
	Job        cluster.Ref
	Start, End int64
	Allocation *cluster.Allocation // nil if it pins no hosts
}

// Meets reports whether a promise that pins hosts takes any of an allocation's before a time.
func (p *Promise) Meets(allocation *cluster.Allocation, before int64) bool {
	return p.Start < before && slices.ContainsFunc(p.Allocation.Shares, func(share cluster.Share) bool {
		_, found := slices.BinarySearchFunc(allocation.Shares, share.Host, func(s cluster.Share, host cluster.HostID) int { return int(s.Host - host) })
		return found
	})
}

// promises is what one session keeps for the jobs that it could not start.
type promises struct {
	round     int // counts the sessions
	plain     bool
	made      []Promise
	calendars []ahead.Calendar // by host
	held      []cluster.HostID // the hosts that have any
	outline   outline
	// profiles are for what is promised out of the cluster's total: shared
	// resources, and slots in a plain session.
	profiles []*ahead.Profile
	spare    []*ahead.Profile
	blocks   []closure
	stopped  uint // hosts in blocks
}

// BeginSession forgets the last session's promises.
func (a *Allocator) BeginSession() {
	p := &a.promises
	for _, host := range p.held {
		p.calendars[host].Clear()
	}
	p.outline.drawn = false
	*p = promises{round: p.round + 1, plain: a.state.Plain() && a.options.Filter == nil, made: p.made[:0],
		calendars: p.calendars, outline: p.outline, held: p.held[:0], spare: append(p.spare, p.profiles...), profiles: p.profiles[:0]}
}

// Promises returns those made in this session, until the next begins.
func (a *Allocator) Promises() []Promise { return a.promises.made }

// Promise keeps the earliest start of a job that finds no room now. It reports
// false for a job that waits for anything else, or has no known start.
func (a *Allocator) Promise(ref cluster.Ref) (bool, error) {
	if !a.waitsForRoom(ref) {
		return false, nil
	}
	if a.Plain() {
		return a.promiseSlots(ref), nil
	}
	start, decision := a.earliest(ref, NoFaults, a.windowEnd(), a.plansAsSlurm(ref))
	if decision.Stop != Placed {
		return false, decision.Err
	}
	p, allocation := &a.promises, decision.Allocation
	promise := Promise{ref, start, cluster.Later(start, decision.TimeLimit), allocation}
	if p.calendars == nil {
		p.calendars = make([]ahead.Calendar, a.hardware.Len())
	}
	for i, share := range allocation.Shares {
		calendar := &p.calendars[share.Host]
		if len(calendar.Holds) == 0 {
			p.held = append(p.held, share.Host)
		}
		calendar.Add(ahead.Hold{From: start, Until: promise.End, Promise: int32(len(p.made)), Share: int32(i)})
	}
	a.redraw(allocation)
	// Slurm's plans keep nodes and nothing else.
	if a.policy.Keep == cluster.KeepAmounts {
		for _, held := range allocation.Shared {
			a.profileOf(held.Resource).Add(start, promise.End, -held.Amount)
		}
	}
	p.made = append(p.made, promise)
	return true, nil
}

// windowEnd returns the first start that is too far off to be promised.
func (a *Allocator) windowEnd() int64 {
	if a.policy.Window == 0 {
		return cluster.Forever
	}
	return a.state.Now() + a.policy.Window + 1
}

func (a *Allocator) promiseSlots(ref cluster.Ref) bool {
	job := a.state.Job(ref)
	for _, option := range a.shapeOf(job).options {
		if !a.eligible(ref, option) {
			continue
		}
		slots, length, profile := int64(option.terms[0].parts[0].Min), option.TimeLimit(job.Spec), a.profileOf(cluster.Slots)
		if start := profile.Earliest(slots, length); start < a.windowEnd() {
			profile.Add(start, cluster.Later(start, length), -slots)
			a.promises.made = append(a.promises.made, Promise{Job: ref, Start: start, End: cluster.Later(start, length)})
			return true
		}
	}
	return false
}

// Block shuts the hosts of a job's queues for the rest of the session, if the
// job waits for room. It reports whether any host is left open.
func (a *Allocator) Block(ref cluster.Ref) bool {
	p := &a.promises
	for _, option := range a.shapeOf(a.state.Job(ref)).options {
		if a.Gated(ref) || !a.eligible(ref, option) || a.heldByRules(ref) {
			continue
		}
		for _, part := range option.terms[0].parts {
			hosts := a.state.QueueHosts(part.Queue)
			if !slices.ContainsFunc(p.blocks, func(c closure) bool { return c.hosts == hosts }) {
				p.blocks = append(p.blocks, closure{hosts, -1, ref})
			}
			p.stopped = max(p.stopped, hosts.Count())
		}
	}
	return p.stopped == 0 || p.stopped < a.hardware.Present().Count()
}

// heldByRules reports whether a job is over a limit that shows only on the
// hosts, or limits and reservations would keep it off even the emptied cluster.
func (a *Allocator) heldByRules(ref cluster.Ref) bool {
	setup := a.state.Setup()
	if len(setup.Limits) > 0 && a.Decide(ref, NoLimits|NoFaults, nil).Stop == Placed {
		return true
	}
	if len(setup.Limits)+len(setup.Reservations) == 0 {
		return false
	}
	start, _ := a.Earliest(ref, Empty|NoFaults)
	return start == cluster.Forever
}

// Blockers returns the jobs that Block has acted on in this session.
func (a *Allocator) Blockers() []cluster.Ref {
	var refs []cluster.Ref
	for _, block := range a.promises.blocks {
		refs = append(refs, block.job)
	}
	return slices.Compact(refs)
}

// waitsForRoom reports whether room is all that a job can lack: it is offered
// to the allocator, is within its limits and licences, and could run one day.
func (a *Allocator) waitsForRoom(ref cluster.Ref) bool {
	return !a.Gated(ref) && slices.ContainsFunc(a.shapeOf(a.state.Job(ref)).options, func(o *option) bool { return a.eligible(ref, o) })
}

func (a *Allocator) eligible(ref cluster.Ref, o *option) bool {
	if o.possible == no || !a.admits(a.state.Job(ref), o, 0) {
		return false
	}
	if o.possible == unknown {
		// A filter's answer is for one job, so it is not remembered for the twins.
		fits := a.begin(ref, o, Empty|NoReservations|NoLimits|NoFaults, nil).decide().Stop == Placed
		if a.options.Filter == nil {
			o.possible = knowing(fits)
		}
		if !fits {
			return false
		}
	}
	if len(a.state.Setup().Limits) == 0 && !o.shared && a.state.Job(ref).Spec.Reservation == "" {
		return true
	}
	t := a.begin(ref, o, NoFaults, nil)
	if reason := t.ownReservation(); reason.Kind != trace.NoReason {
		return false
	}
	return slices.ContainsFunc(o.terms, func(term *term) bool {
		stop, _ := t.clusterStop(term)
		return stop == Placed || stop == Room
	})
}

// keeperOf returns the first promise that holds some of a resource in a window.
func (p *promises) keeperOf(r cluster.ResourceID, from, until int64) (first Promise, found bool) {
	for _, promise := range p.made {
		holds := promise.Allocation == nil || promise.Allocation.Total(r) > 0
		if holds && promise.Start < until && promise.End > from && (!found || promise.Start < first.Start) {
			first, found = promise, true
		}
	}
	return first, found
}

func (p *promises) profile(r cluster.ResourceID) *ahead.Profile {
	for _, profile := range p.profiles {
		if profile.Resource == r {
			return profile
		}
	}
	return nil
}

// take counts a job that starts against the profiles.
func (p *promises) take(allocation *cluster.Allocation, from, until int64) {
	for _, profile := range p.profiles {
		profile.Add(from, until, -allocation.Total(profile.Resource))
	}
}

// giveBack counts a running job as gone (+1), or as there again (-1).
func (p *promises) giveBack(a *Allocator, allocation *cluster.Allocation, deadline, sign int64) {
	for _, profile := range p.profiles {
		profile.Add(a.state.Now(), deadline, sign*a.usable(allocation, profile.Resource))
	}
}

// usable returns how much of a resource others can have once an allocation ends.
func (a *Allocator) usable(allocation *cluster.Allocation, r cluster.ResourceID) int64 {
	if r != cluster.Slots {
		return allocation.Total(r)
	}
	slots := allocation.Slots
	for i, share := range allocation.Shares {
		if !a.hardware.Up().Test(uint(share.Host)) {
			slots -= allocation.Row(i)[0]
		}
	}
	return slots
}

// profileOf returns a resource's profile, making it from the running jobs if need be.
func (a *Allocator) profileOf(r cluster.ResourceID) *ahead.Profile {
	p := &a.promises
	if existing := p.profile(r); existing != nil {
		return existing
	}
	if len(p.spare) == 0 {
		p.spare = append(p.spare, &ahead.Profile{})
	}
	made := p.spare[len(p.spare)-1]
	p.spare = p.spare[:len(p.spare)-1]
	free := a.state.SharedFree(r)
	if r == cluster.Slots {
		free = a.state.OpenSlots()
	}
	made.Reset(r, a.state.Now(), free)
	for _, release := range a.ends.List(a.state) {
		amount := release.Slots
		if r != cluster.Slots || !a.allUp {
			amount = a.usable(a.state.Job(release.Job).Allocation, r)
		}
		made.Release(release.Deadline, amount)
	}
	p.profiles = append(p.profiles, made)
	return made
}
