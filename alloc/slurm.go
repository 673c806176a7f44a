package alloc

import (
	"slices"

	"github.com/bits-and-blooms/bitset"

	"github.com/whypend/whypend/cluster"
)

// A stretch is offers from hosts that are listed one after another and weigh the same.
type stretch struct {
	offers   []offer
	weight   int
	tasks    int
	required bool
}

// rankAsSlurm ranks the hosts that Slurm's select/cons_tres would choose with no
// topology, so that the scan meets them first. The offers are as listed.
//
// Slurm takes stretches: the lightest, and of those the smallest that holds
// what is left of the job, else the largest. Within one it goes in order,
// unless one host is all that it lacks, when it takes the tightest fit.
func (t *attempt) rankAsSlurm(p *part, offers []offer) {
	tasks := p.Max
	hosts, _ := p.Hosts(p.Max)
	worth := func(o offer) int {
		if p.Span.Tile > 0 {
			return min(int(o.tasks), p.Span.Tile)
		}
		return int(o.tasks) / p.Block * p.Block
	}
	rank := int32(len(offers))
	take := func(o offer) {
		t.marks[o.host].rank, t.ranked = rank, append(t.ranked, o.host)
		rank, hosts, tasks = rank-1, hosts-1, tasks-worth(o)
	}
	stretches := t.stretches(p, offers, worth)
	for _, o := range offers {
		if p.required != nil && p.required.Test(uint(o.host)) {
			take(o)
		}
	}
	for len(stretches) > 0 && (hosts > 0 || tasks > 0) {
		best := bestStretch(stretches, tasks, hosts)
		chosen := stretches[best].offers
		stretches = slices.Delete(stretches, best, best+1)
		if tightest := t.tightest(chosen, tasks, worth); hosts <= 1 && tightest >= 0 {
			chosen = chosen[tightest : tightest+1]
		}
		for _, o := range chosen {
			if t.marks[o.host].rank == 0 && (hosts > 0 || tasks > 0) {
				take(o)
			}
		}
	}
}

func (t *attempt) stretches(p *part, offers []offer, worth func(offer) int) []stretch {
	stretches := t.stretchBuffer[:0]
	for i, o := range offers {
		weight := t.hardware.Host(o.host).Weight
		if i == 0 || offers[i-1].host+1 != o.host || stretches[len(stretches)-1].weight != weight {
			stretches = append(stretches, stretch{offers: offers[i:i], weight: weight})
		}
		last := &stretches[len(stretches)-1]
		last.offers, last.tasks = last.offers[:len(last.offers)+1], last.tasks+worth(o)
		last.required = last.required || p.required != nil && p.required.Test(uint(o.host))
	}
	t.stretchBuffer = stretches
	return stretches
}

func bestStretch(stretches []stretch, tasks, hosts int) (best int) {
	enough := func(s *stretch) bool { return s.tasks >= tasks && len(s.offers) >= hosts }
	for i := 1; i < len(stretches); i++ {
		s, b := &stretches[i], &stretches[best]
		var better bool
		switch {
		case s.required != b.required:
			better = s.required
		case s.weight != b.weight:
			better = s.weight < b.weight
		case enough(s):
			better = !enough(b) || s.tasks < b.tasks
		default:
			better = !enough(b) && s.tasks > b.tasks
		}
		if better {
			best = i
		}
	}
	return best
}

// tightest returns the unranked offer that holds the tasks with the least to spare, or -1.
func (t *attempt) tightest(offers []offer, tasks int, worth func(offer) int) int {
	best := -1
	for i, o := range offers {
		if t.marks[o.host].rank == 0 && worth(o) >= tasks && (best < 0 || worth(o) < worth(offers[best])) {
			best = i
		}
	}
	return best
}

func (t *attempt) clearRanks() {
	for _, host := range t.ranked {
		t.marks[host].rank = 0
	}
	t.ranked = t.ranked[:0]
}

// slurmPlanWork bounds, in promises times hosts, how far down the queue a
// session plans as Slurm does, which costs ten times as much as the earliest
// start. Further down, small differences have upset the likeness anyway.
const slurmPlanWork = 20_000

func (a *Allocator) plansAsSlurm(ref cluster.Ref) bool {
	return a.policy.Pick == cluster.PickSlurm && a.policy.Keep == cluster.KeepHosts && a.policy.Backfill == cluster.BackfillConservative &&
		len(a.promises.made)*len(a.state.Setup().Hosts) < slurmPlanWork && a.state.Job(ref).Spec.Reservation == ""
}

// planAsSlurm leaves in place the claims that Slurm's backfill would plan for a
// term whose earliest start is known, and returns their start.
//
// Slurm's plans are often later than they could be, and what it backfills
// follows from them, so a forecast has to plan as it does. It takes the hosts
// that no plan needs from some time on, and asks when running jobs leave enough
// of those. If another plan ends before that, it begins again from there.
func (t *attempt) planAsSlurm(index int, earliest, before int64) (int64, bool) {
	from, _ := t.planEndsAround(earliest)
	for range MaxPlans {
		_, later := t.planEndsAround(from)
		start, found := t.willRun(index, from, min(later, before-1))
		switch {
		case !found && later < before && !t.failed():
			from = later
			continue
		case !found:
			return 0, false
		}
		t.setWindow(start)
		if !slices.ContainsFunc(t.claims, func(c cluster.Claim) bool { return t.shut(c.Host) }) {
			return start, true
		}
		t.unclaim(0)
		from = start
	}
	return 0, false
}

// planEndsAround returns the last time up to one given, and the first after it,
// at which a plan or a reservation lets go of hosts that the job could use.
func (t *attempt) planEndsAround(at int64) (last, next int64) {
	last, next = t.state.Now(), cluster.Forever
	note := func(end int64) {
		if end <= at {
			last = max(last, end)
		} else {
			next = min(next, end)
		}
	}
	for _, term := range t.option.terms {
		for _, p := range term.parts {
			for _, promise := range t.promises.made {
				if promise.End > last && promise.End < next &&
					slices.ContainsFunc(promise.Allocation.Shares, func(s cluster.Share) bool { return p.selection.usable.Test(uint(s.Host)) }) {
					note(promise.End)
				}
			}
		}
	}
	for i := range t.state.Setup().Reservations {
		_, end := t.reservationAfter(i, at-1)
		note(end)
	}
	return last, next
}

// shut reports whether a plan or a reservation keeps a host from the window.
func (t *attempt) shut(host cluster.HostID) bool {
	return t.firstGap(host, t.from) != t.from || slices.ContainsFunc(t.closures, func(c closure) bool { return c.hosts.Test(uint(host)) })
}

// unshutHosts returns the hosts that a term could use and that are not shut. It lasts until the next call.
func (t *attempt) unshutHosts(term *term) *bitset.BitSet {
	if t.unshut == nil {
		t.unshut = t.newHostSet()
	}
	t.unshut.ClearAll()
	for _, p := range term.parts {
		t.unshut.InPlaceUnion(p.selection.usable)
	}
	for _, c := range t.closures {
		t.unshut.InPlaceDifference(c.hosts)
	}
	for _, host := range t.promises.held {
		if t.firstGap(host, t.from) != t.from {
			t.unshut.Clear(uint(host))
		}
	}
	return t.unshut
}

// willRun places a term on the hosts that are open from a time on, as soon as
// running jobs leave room, but no later than a bound. Like Slurm's test of that
// name it lets jobs end in batches, over spans that double, and looks only after each.
func (t *attempt) willRun(index int, from, by int64) (int64, bool) {
	term := t.option.terms[index]
	t.setWindow(from)
	open := t.unshutHosts(term)
	t.unplanned = true
	defer func() { t.unplanned = false }()
	// The scan is fenced to the open hosts that have room now, or that a job has left by then.
	ends, ended, awake := t.ends.List(t.state), 0, t.sweep.awake
	awake.ClearAll()
	for _, p := range term.parts {
		for word, hosts := range open.Words() {
			awake.Words()[word] |= t.reachFloor(p, word, hosts)
		}
	}
	fits := func(at int64) bool {
		for ; ended < len(ends) && ends[ended].Deadline <= at; ended++ {
			for _, share := range t.state.Job(ends[ended].Job).Allocation.Shares {
				awake.SetTo(uint(share.Host), open.Test(uint(share.Host)))
			}
		}
		t.setWindow(at)
		t.result = Decision{}
		return t.tryTerm(term, index+1, len(t.option.terms))
	}
	if fits(t.state.Now()) {
		return from, true
	}
	const firstSpan = 30
	first, last, span := cluster.Forever, cluster.Forever, int64(firstSpan)
	for i, end := range ends {
		next := cluster.Forever
		if i+1 < len(ends) {
			next = ends[i+1].Deadline
		}
		// A batch closes only after a job on those hosts, but by the next end on any.
		onThem := slices.ContainsFunc(t.state.Job(end.Job).Allocation.Shares, func(s cluster.Share) bool { return open.Test(uint(s.Host)) })
		if onThem {
			first, last = min(first, end.Deadline+firstSpan/2), end.Deadline
		}
		switch {
		case last == cluster.Forever, next < cluster.Forever && (!onThem || next <= first+span):
			continue
		case last > by || t.failed():
			return 0, false
		case fits(last):
			return max(from, last), true
		}
		for span *= 2; next < cluster.Forever && next > first+span; {
			span *= 2
		}
	}
	return 0, false
}
