package alloc

import (
	"math"
	"math/bits"

	"github.com/bits-and-blooms/bitset"

	"github.com/whypend/whypend/alloc/internal/ahead"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/trace"
)

// A sweep moves a job's window forward through time. Each host of each part
// has an alarm for the next start at which what it offers may change, so a step
// costs what changed. The allocator is asked only when the offers add up.
//
// Most jobs start before most hosts matter, so hosts sleep until they may. A
// busy host is woken by the deadline of a job on it. Where promises keep hosts
// whole, deadlines say little, and a host with no gap for the job sleeps until its tail.
type sweep struct {
	alarms []alarm // a heap
	sums   []offerSum
	awake  *bitset.BitSet // the hosts that have made any offer

	wakeAt   int64            // no host that sleeps matters before this
	asleep   []*bitset.BitSet // by part
	nextTail int              // in the outline
}

type alarm struct {
	at    int64
	host  cluster.HostID
	tasks int32 // its offer until then
	part  int32
}

type offerSum struct{ tasks, hosts, fullTiles int }

// Earliest returns the first time at which a job fits, beside this session's
// promises, if running jobs use their whole limits; with none, Forever. Limits
// count as they stand now.
func (a *Allocator) Earliest(ref cluster.Ref, assume Assume) (int64, Decision) {
	return a.earliest(ref, assume, cluster.Forever, false)
}

func (a *Allocator) earliest(ref cluster.Ref, assume Assume, before int64, asSlurm bool) (int64, Decision) {
	start, best := cluster.Forever, Decision{Stop: Room}
	job := a.state.Job(ref)
	for _, option := range a.shapeOf(job).options {
		if !a.admits(job, option, assume) {
			continue
		}
		for i, term := range option.terms {
			t := a.begin(ref, option, assume, nil)
			at, found := t.sweepTerm(i, min(start, before))
			if found && asSlurm {
				t.unclaim(0)
				at, found = t.planAsSlurm(i, at, min(start, before))
			}
			if found {
				start, best = at, t.commit(term)
			} else if t.failed() {
				return cluster.Forever, t.result
			}
		}
	}
	return start, best
}

// sweepTerm leaves a term's claims in place at its earliest start before a bound.
func (t *attempt) sweepTerm(index int, before int64) (int64, bool) {
	term, s := t.option.terms[index], &t.sweep
	before = min(before, t.horizon())
	t.setAlarms(term)
	t.fences = append(t.fences, filter{hosts: s.awake})
	for retry := cluster.Forever; ; {
		t.wake(term, min(retry, before))
		at := retry
		if len(s.alarms) > 0 {
			at = min(at, s.alarms[0].at)
		}
		if at >= before {
			return 0, false
		}
		t.setWindow(at)
		gained := at == retry
		for len(s.alarms) > 0 && s.alarms[0].at == at {
			gained = t.ring(term) || gained
		}
		if retry <= at {
			retry = cluster.Forever
		}
		if !gained || !s.addsUp(term) {
			continue
		}
		if inactive := t.ownReservation(); inactive.Kind != trace.NoReason && t.assume&NoReservations == 0 {
			if inactive.Kind != trace.ReservationInactive {
				return 0, false
			}
			retry = inactive.At
			continue
		}
		if t.result = (Decision{}); t.tryTerm(term, index+1, len(t.option.terms)) {
			return at, true
		}
		if t.failed() {
			return 0, false
		}
		retry = t.promises.nextStep(at)
	}
}

// horizon returns a time by which a job that fits at all has fitted, so that
// recurring reservations do not keep a sweep going for ever.
func (t *attempt) horizon() int64 {
	last, period := t.state.Now(), int64(0)
	for _, r := range t.state.Setup().Reservations {
		last, period = max(last, r.End), max(period, r.Every)
	}
	if period == 0 {
		return cluster.Forever
	}
	known := func(time int64) {
		if time < cluster.Forever {
			last = max(last, time)
		}
	}
	for _, job := range t.state.Running() {
		known(job.Deadline)
	}
	for _, promise := range t.promises.made {
		known(promise.Start)
		known(promise.End)
	}
	return last + 2*period
}

func (p *promises) nextStep(after int64) int64 {
	next := cluster.Forever
	for _, profile := range p.profiles {
		next = min(next, profile.NextStep(after))
	}
	return next
}

func (t *attempt) nextDeadline(host cluster.HostID, after int64) int64 {
	if t.assume&Empty != 0 {
		return cluster.Forever
	}
	return t.deadlineAfter(host, after)
}

// wholeHolds returns the calendars if any of them keeps a host whole, else nil.
func (t *attempt) wholeHolds() []ahead.Calendar {
	if t.policy.Keep != cluster.KeepHosts || t.unplanned || t.assume&Empty != 0 || len(t.promises.held) == 0 {
		return nil
	}
	return t.promises.calendars
}

// firstGap returns the first start, from a time on, at which the window misses
// every hold that keeps a host whole.
func (t *attempt) firstGap(host cluster.HostID, at int64) int64 {
	if calendars := t.wholeHolds(); calendars != nil {
		return calendars[host].Gap(at, t.length)
	}
	return at
}

// ring handles the first alarm, and reports whether its host offers anything.
func (t *attempt) ring(term *term) bool {
	s := &t.sweep
	first := &s.alarms[0]
	p, host, tasks := term.parts[first.part], first.host, 0
	next, closed := t.nextChange(host)
	if !closed {
		tasks = t.capacity(p, host, p.largest)
	}
	sum := &s.sums[first.part]
	sum.count(p, int(first.tasks), -1)
	sum.count(p, tasks, +1)
	if tasks > 0 {
		s.awake.Set(uint(host))
	} else {
		next = t.firstGap(host, next)
	}
	if first.at, first.tasks = next, int32(tasks); next >= cluster.Forever {
		last := len(s.alarms) - 1
		s.alarms[0], s.alarms = s.alarms[last], s.alarms[:last]
	}
	s.siftDown(0)
	return tasks > 0
}

// nextChange returns the next start at which a host's room may differ, and
// whether a reservation shuts it until then.
func (t *attempt) nextChange(host cluster.HostID) (next int64, closed bool) {
	next = t.nextDeadline(host, t.from)
	edges := func(from, until int64) {
		switch {
		case from >= cluster.Forever || until <= t.from:
		case from >= t.until:
			next = min(next, from-t.length+1)
		default:
			next = min(next, until)
		}
	}
	for i := range t.state.Setup().Reservations {
		if start, end := t.reservationAfter(i, t.from); t.state.ReservationHosts(i).Test(uint(host)) {
			if start < t.until {
				return end, true
			}
			edges(start, end)
		}
	}
	for _, h := range t.holdsOn(host) {
		if edges(h.From, h.Until); h.From >= t.until {
			break
		}
	}
	return next, false
}

func (s *offerSum) count(p *part, tasks, sign int) {
	if tasks > 0 {
		s.tasks, s.hosts = s.tasks+sign*tasks, s.hosts+sign
	}
	if tasks >= p.Span.Tile && tasks > 0 {
		s.fullTiles += sign
	}
}

// addsUp reports whether every part is offered enough that it may fit.
func (s *sweep) addsUp(term *term) bool {
	for i, p := range term.parts {
		hosts, _ := p.Hosts(p.Min)
		if sum := s.sums[i]; sum.tasks < p.Min || sum.hosts < hosts || p.Span.Tile > 0 && sum.fullTiles < p.Min/p.Span.Tile {
			return false
		}
	}
	return true
}

func (t *attempt) setAlarms(term *term) {
	s := &t.sweep
	if s.awake == nil {
		s.awake = t.newHostSet()
	}
	s.awake.ClearAll()
	s.nextTail = math.MaxInt
	s.alarms, s.sums = s.alarms[:0], append(s.sums[:0], make([]offerSum, len(term.parts))...)
	if s.wakeAt = t.state.Now() + 1; t.assume&Empty != 0 {
		s.wakeAt = cluster.Forever
	}
	for i, p := range term.parts {
		if i == len(s.asleep) {
			s.asleep = append(s.asleep, t.newHostSet())
		}
		if t.wholeHolds() != nil {
			s.nextTail = min(s.nextTail, t.outline().firstTail(p.selection))
		}
		t.reopened.catchUp(p, len(s.awake.Words()))
		for word, hosts := range t.selected(p).Words() {
			s.asleep[i].Words()[word] = hosts &^ t.alarmEarlyHosts(i, p, word, hosts)
		}
	}
	s.sortAlarms()
}

// alarmEarlyHosts sets alarms for those hosts of a word that must not sleep, and returns them.
func (t *attempt) alarmEarlyHosts(index int, p *part, word int, hosts uint64) uint64 {
	roomy := hosts
	switch {
	case hosts == 0 || t.assume&Empty != 0:
	case p.isDrained(word) && t.assume&AllUp == 0:
		roomy = 0
	default:
		roomy = t.reachFloor(p, word, hosts)
	}
	early := roomy
	if hosts != 0 && t.wholeHolds() != nil {
		outline := &t.outline().words[word]
		early = reaching(&outline.opening, t.length, roomy) | outline.gapped(hosts, t.length)
	}
	for rest := early; rest != 0; rest &= rest - 1 {
		host, at := firstHost(word, rest), t.state.Now()
		if roomy&rest&-rest == 0 {
			at = t.nextDeadline(host, at)
		}
		t.sweep.alarms = append(t.sweep.alarms, alarm{at: t.firstGap(host, at), host: host, part: int32(index)})
	}
	return early
}

func firstHost(word int, hosts uint64) cluster.HostID {
	return cluster.HostID(word*64 + bits.TrailingZeros64(hosts))
}

func (s *sweep) sortAlarms() {
	for i := len(s.alarms)/2 - 1; i >= 0; i-- {
		s.siftDown(i)
	}
}

// wake makes sure that the heap has the next alarm, if that is no later than a time.
func (t *attempt) wake(term *term, by int64) {
	for s := &t.sweep; s.wakeAt < cluster.Forever && s.wakeAt <= by && (len(s.alarms) == 0 || s.alarms[0].at >= s.wakeAt); {
		if t.wholeHolds() != nil {
			t.wakeAtTails(term)
		} else {
			t.wakeAtDeadlines(term)
		}
		s.sortAlarms()
	}
}

// fewestWoken is the least that are woken at once. Otherwise it is about as
// many as are awake, which keeps the cost of sorting the heap in proportion.
const fewestWoken = 16

func (t *attempt) wakeAtDeadlines(term *term) {
	s := &t.sweep
	last, left := s.wakeAt-1, max(fewestWoken, len(s.alarms))
	s.wakeAt = cluster.Forever
	t.state.EachReleaseAfter(last, func(release cluster.Release) bool {
		if left--; left < 0 && release.Deadline > last || release.Deadline >= cluster.Forever {
			s.wakeAt = release.Deadline
			return false
		}
		last = release.Deadline
		for _, share := range t.state.Job(release.Job).Allocation.Shares {
			for part, asleep := range s.asleep[:len(term.parts)] {
				if asleep.Test(uint(share.Host)) {
					s.wakeHost(part, share.Host, last)
				}
			}
		}
		return true
	})
}

// wakeAtTails wakes the sleeping hosts whose tails come next.
func (t *attempt) wakeAtTails(term *term) {
	s, outline := &t.sweep, t.outline()
	last, enough := s.wakeAt-1, len(s.alarms)+max(fewestWoken, len(s.alarms))
	s.wakeAt = cluster.Forever
	for n, next := range outline.tails[s.nextTail:] {
		if len(s.alarms) >= enough && next.at > last {
			s.wakeAt, s.nextTail = next.at, s.nextTail+n
			return
		}
		last = next.at
		for part, asleep := range s.asleep[:len(term.parts)] {
			if asleep.Test(uint(next.host)) && outline.isCurrent(next) {
				s.wakeHost(part, next.host, next.at)
			}
		}
	}
}

func (s *sweep) wakeHost(part int, host cluster.HostID, at int64) {
	s.asleep[part].Clear(uint(host))
	s.alarms = append(s.alarms, alarm{at: at, host: host, part: int32(part)})
}

func (s *sweep) siftDown(i int) {
	heap := s.alarms
	for {
		child := 2*i + 1
		if child >= len(heap) {
			return
		}
		if child+1 < len(heap) && heap[child+1].at < heap[child].at {
			child++
		}
		if heap[i].at <= heap[child].at {
			return
		}
		heap[i], heap[child], i = heap[child], heap[i], child
	}
}
