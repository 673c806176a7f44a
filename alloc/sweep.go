package alloc

import (
	"math/bits"

	"github.com/bits-and-blooms/bitset"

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

	wakeAt  int64            // no host that sleeps matters before this
	alarmed []*bitset.BitSet // by part: the hosts that do not sleep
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
		for _, s := range profile.steps {
			if s.from > after {
				next = min(next, s.from)
				break
			}
		}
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
func (t *attempt) wholeHolds() []calendar {
	if t.policy.Keep != cluster.KeepHosts || t.unplanned || t.assume&Empty != 0 || len(t.promises.held) == 0 {
		return nil
	}
	return t.promises.calendars
}

// firstGap returns the first start, from a time on, at which the window misses
// every hold that keeps a host whole.
func (t *attempt) firstGap(host cluster.HostID, at int64) int64 {
	if calendars := t.wholeHolds(); calendars != nil {
		return calendars[host].gap(at, t.length)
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
		if edges(h.from, h.until); h.from >= t.until {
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
	s.alarms, s.sums = s.alarms[:0], append(s.sums[:0], make([]offerSum, len(term.parts))...)
	if s.wakeAt = t.state.Now() + 1; t.assume&Empty != 0 {
		s.wakeAt = cluster.Forever
	}
	for i, p := range term.parts {
		if i == len(s.alarmed) {
			s.alarmed = append(s.alarmed, t.newHostSet())
		}
		t.reopened.catchUp(p, len(s.awake.Words()))
		for word, hosts := range t.selected(p).Words() {
			s.alarmed[i].Words()[word] = t.alarmEarlyHosts(i, p, word, hosts)
		}
	}
	s.sortAlarms()
}

// alarmEarlyHosts sets alarms for those hosts of a word that must not sleep, and returns them.
func (t *attempt) alarmEarlyHosts(index int, p *part, word int, hosts uint64) uint64 {
	now, open, gapped := t.state.Now(), hosts, uint64(0)
	if hosts != 0 && t.wholeHolds() != nil {
		outline := &t.outlines()[word]
		open, gapped = hosts&atLeast(&outline.opening, t.length), hosts&atLeast(&outline.laterGap, t.length)
	}
	roomy := open
	switch {
	case t.assume&Empty != 0:
	case p.isDrained(word) && t.assume&AllUp == 0:
		roomy = 0
	default:
		roomy = t.reachFloor(p, word, open)
	}
	for rest := roomy | gapped; rest != 0; rest &= rest - 1 {
		host, bit, at := firstHost(word, rest), rest&-rest, now
		if open&^roomy&bit != 0 {
			at = t.nextDeadline(host, now)
		}
		t.sweep.alarms = append(t.sweep.alarms, alarm{at: t.firstGap(host, at), host: host, part: int32(index)})
	}
	return roomy | gapped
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
			for i, p := range term.parts {
				if host := uint(share.Host); t.selected(p).Test(host) && !s.alarmed[i].Test(host) {
					s.alarmed[i].Set(host)
					s.alarms = append(s.alarms, alarm{at: last, host: share.Host, part: int32(i)})
				}
			}
		}
		return true
	})
}

// wakeAtTails wakes the sleeping hosts whose tails come first, going by a sample.
func (t *attempt) wakeAtTails(term *term) {
	s, outlines, cut := &t.sweep, t.outlines(), cluster.Forever-1
	asleep := func(part, word int) uint64 {
		return t.selected(term.parts[part]).Words()[word] &^ s.alarmed[part].Words()[word]
	}
	const sampleEvery = 2 * fewestWoken
	stride, skipped := max(sampleEvery, 2*len(s.alarms)), 0
	for part := range term.parts {
		for word := range outlines {
			hosts := asleep(part, word)
			for skipped += bits.OnesCount64(hosts); hosts != 0 && skipped >= stride; skipped -= stride {
				cut, hosts = min(cut, outlines[word].tail[bits.TrailingZeros64(hosts)]), hosts&^(1<<sampleEvery-1)
			}
		}
	}
	s.wakeAt = cut + 1
	for part := range term.parts {
		for word := range outlines {
			hosts := asleep(part, word)
			if hosts != 0 {
				hosts &^= atLeast(&outlines[word].tail, s.wakeAt)
			}
			for s.alarmed[part].Words()[word] |= hosts; hosts != 0; hosts &= hosts - 1 {
				s.alarms = append(s.alarms, alarm{at: outlines[word].tail[bits.TrailingZeros64(hosts)], host: firstHost(word, hosts), part: int32(part)})
			}
		}
	}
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
