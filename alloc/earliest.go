package alloc

import (
	"math"

	"github.com/bits-and-blooms/bitset"

	"github.com/whypend/whypend/alloc/internal/avail"
	"github.com/whypend/whypend/alloc/internal/index"
	"github.com/whypend/whypend/alloc/internal/request"
	"github.com/whypend/whypend/alloc/internal/shortcut"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/trace"
)

// Earliest returns the first time at which a job fits, beside this session's
// promises, if running jobs use their whole limits; with none, Forever. Limits
// count as they stand now.
func (a *Allocator) Earliest(ref cluster.Ref, assume Assume) (int64, Decision) {
	return a.earliest(ref, assume, cluster.Forever, false)
}

// earliest is Earliest for starts before some time. For a promise it returns the
// start that Slurm would plan, where the policy asks for that.
func (a *Allocator) earliest(ref cluster.Ref, assume Assume, before int64, toPromise bool) (int64, Decision) {
	start, best := cluster.Forever, Decision{Stop: Room}
	for _, queue := range a.queuesOf(ref) {
		if !a.admits(ref, queue, assume) {
			continue
		}
		for i, term := range queue.Terms {
			t := a.beginPreempting(ref, queue, assume)
			at, found := a.search.earliest(i, min(start, before))
			if found && toPromise && a.plansAsSlurm(ref) {
				t.trial.Claims.Truncate(0)
				at, found = a.slurmBackfill(i).plan(at, min(start, before))
			}
			switch {
			case found:
				t.commit(term)
				start, best = at, t.result
			case t.failed():
				return cluster.Forever, t.result
			}
		}
	}
	return start, best
}

// A startSearch moves a job's window forward through time until the job fits.
//
// Each host has an event for the next start at which its room may change, so a
// step costs only the hosts that change. The allocator is asked only when the
// hosts' room adds up to the job.
//
// Most jobs start before most hosts matter, so a host gets its first event only
// when it may: at the deadline of a job on it or, where promises keep hosts
// whole, when its last promise ends. Until then the host sleeps.
type startSearch struct {
	attempt  *attempt
	state    *cluster.State
	promises *avail.Promises
	gaps     *index.Gaps
	off      shortcut.Set

	term    *request.Term
	events  hostEvents
	sums    []roomSum      // by part
	hadRoom *bitset.BitSet // the hosts that have had room at some start. The scan is narrowed to them.
	spare   *bitset.BitSet // a buffer for slurmBackfill

	maySleep bool       // hosts sleep, and none is looked at before its firstChance
	asleep   [][]uint64 // by part, then word of hosts
	wakeAt   int64      // no host that sleeps matters before this
	byGaps   bool       // hosts wake in the order of the gap index
	nextFree int        // in that order
}

// roomSum adds up the room that hosts have for one part.
type roomSum struct{ tasks, hosts, fullTiles int }

func (s *roomSum) count(p *request.Part, tasks, sign int) {
	if tasks == 0 {
		return
	}
	s.tasks, s.hosts = s.tasks+sign*tasks, s.hosts+sign
	if tasks >= p.Span.Tile {
		s.fullTiles += sign
	}
}

// mayHold reports whether the room adds up to the part's smallest size.
func (s *roomSum) mayHold(p *request.Part) bool {
	if s.tasks < p.Min {
		return false
	}
	hosts, _ := p.Hosts(p.Min)
	return s.hosts >= hosts && (p.Span.Tile == 0 || s.fullTiles >= p.Min/p.Span.Tile)
}

// earliest leaves the claims of one of the job's terms in place, at its earliest start before a bound.
func (s *startSearch) earliest(alternative int, before int64) (int64, bool) {
	t, trial := s.attempt, s.attempt.trial
	before = min(before, s.horizon())
	s.begin(trial.Queue.Terms[alternative])
	trial.Filters = append(trial.Filters, request.Filter{Hosts: s.hadRoom})
	// retry is a start that is worth trying although no host changes then.
	for retry := cluster.Forever; ; {
		s.wake(min(retry, before))
		at := min(retry, s.events.first())
		if at >= before {
			return 0, false
		}
		trial.StartAt(at)
		worthTrying := at == retry
		if worthTrying {
			retry = cluster.Forever
		}
		for s.events.first() == at {
			worthTrying = s.recheck() || worthTrying
		}
		if !worthTrying || !s.addsUp() {
			continue
		}
		if reason, shutOut := trial.OwnReservation(); shutOut {
			if reason.Kind != trace.ReservationInactive {
				return 0, false
			}
			retry = reason.At
			continue
		}
		t.result = Decision{}
		if placed := t.tryAlternative(alternative); placed || t.failed() {
			return at, placed
		}
		retry = trial.View.NextClusterChange()
	}
}

// horizon returns a time by which a job that fits at all has fitted. Without it
// a recurring reservation would keep the search going for ever.
func (s *startSearch) horizon() int64 {
	last, period := s.state.Now(), int64(0)
	for i := range s.state.Setup().Reservations {
		r := &s.state.Setup().Reservations[i]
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
	for _, job := range s.state.Running() {
		known(job.Deadline)
	}
	for _, promise := range s.promises.Made {
		known(promise.Start)
		known(promise.End)
	}
	return last + 2*period
}

// recheck handles the first event, and reports whether its host has room.
func (s *startSearch) recheck() bool {
	trial, event := s.attempt.trial, &s.events[0]
	p, host := s.term.Parts[event.part], event.host
	tasks, next := trial.Capacity(p, host, p.Largest), trial.NextChange(host)
	s.sums[event.part].count(p, int(event.tasks), -1)
	s.sums[event.part].count(p, tasks, +1)
	if tasks > 0 {
		s.hadRoom.Words()[host>>6] |= 1 << (host & 63)
	} else if s.maySleep {
		next = s.firstChance(p, host, next)
	}
	event.at, event.tasks = next, int32(tasks)
	s.events.fixFirst()
	return tasks > 0
}

// firstChance returns the first start, from a time on, at which a host may have
// room for a part: running jobs have left it the part's floor, and it is not booked whole.
func (s *startSearch) firstChance(p *request.Part, host cluster.HostID, at int64) int64 {
	view := s.attempt.trial.View
	return view.FirstGap(host, max(at, view.FirstFree(p.Needs, p.Floor, host)))
}

func (s *startSearch) addsUp() bool {
	for i, p := range s.term.Parts {
		if !s.sums[i].mayHold(p) {
			return false
		}
	}
	return true
}

// begin gives events to the hosts that cannot sleep.
func (s *startSearch) begin(term *request.Term) {
	trial := s.attempt.trial
	if s.hadRoom == nil {
		s.hadRoom, s.spare = newHostSet(s.state.Hardware()), newHostSet(s.state.Hardware())
	}
	s.hadRoom.ClearAll()
	trial.Work += searchWork + int64(term.Parts[0].Selection.Up/64)
	s.term, s.events, s.sums = term, s.events[:0], append(s.sums[:0], make([]roomSum, len(term.Parts))...)
	// The indexes know only the hosts that are up, as busy as they are.
	s.maySleep = trial.View.InUse() && !trial.View.AllUp() && !s.off.Has(shortcut.SleepingHosts)
	s.byGaps = s.maySleep && trial.View.BookedWhole() && !s.off.Has(shortcut.GapIndex)
	s.wakeAt, s.nextFree = cluster.Forever, math.MaxInt
	for i, p := range term.Parts {
		if !s.maySleep {
			for host := range trial.Selected(p).EachSet() {
				s.events = append(s.events, hostEvent{at: s.state.Now(), host: cluster.HostID(host), part: int32(i)})
			}
			continue
		}
		s.wakeAt = s.state.Now() + 1
		s.putToSleep(i)
	}
	s.events.order()
}

// putToSleep lets a part's hosts sleep. Those that may have room before they would be woken get events instead.
func (s *startSearch) putToSleep(part int) {
	p, view := s.term.Parts[part], s.attempt.trial.View
	if part == len(s.asleep) {
		s.asleep = append(s.asleep, make([]uint64, len(s.hadRoom.Words())))
	}
	if s.byGaps {
		s.nextFree = min(s.nextFree, s.gaps.First(p.Selection))
	}
	asleep := s.asleep[part]
	s.attempt.scan.index.EachRoomy(p, asleep)
	for word, hosts := range p.Selection.Usable.Words() {
		roomy := asleep[word]
		awake := roomy
		if hosts != 0 && s.byGaps {
			awake = s.gaps.WithGap(word, hosts, roomy, view.Length)
		}
		asleep[word] = hosts &^ awake
		for ; awake != 0; awake &= awake - 1 {
			host := index.FirstHost(word, awake)
			s.events = append(s.events, hostEvent{at: s.firstChance(p, host, s.state.Now()), host: host, part: int32(part)})
		}
	}
}

// wake wakes hosts until none that still sleeps can matter by the first event, or by some time if that is sooner.
func (s *startSearch) wake(by int64) {
	for s.wakeAt < cluster.Forever && s.wakeAt <= min(by, s.events.first()) {
		// Waking about as many as are awake keeps the cost of ordering the events in proportion.
		const fewest = 4
		if count := max(fewest, len(s.events)); s.byGaps {
			s.wakeByGaps(count)
		} else {
			s.wakeByDeadlines(count)
		}
		s.events.order()
	}
}

// wakeByDeadlines wakes the hosts of the next so many jobs to end.
func (s *startSearch) wakeByDeadlines(jobs int) {
	last := s.wakeAt - 1
	s.wakeAt = cluster.Forever
	s.state.EachReleaseAfter(last, func(release cluster.Release) bool {
		if jobs <= 0 && release.Deadline > last || release.Deadline >= cluster.Forever {
			s.wakeAt = release.Deadline
			return false
		}
		jobs, last = jobs-1, release.Deadline
		for _, share := range s.state.Job(release.Job).Allocation.Shares {
			for part := range s.term.Parts {
				if s.sleeps(part, share.Host) {
					s.wakeHost(part, share.Host, last)
				}
			}
		}
		return true
	})
}

// wakeByGaps wakes the next so many sleeping hosts to come free.
func (s *startSearch) wakeByGaps(hosts int) {
	order, asleep := s.gaps.Order(), s.asleep[:len(s.term.Parts)]
	last, enough := s.wakeAt-1, len(s.events)+hosts
	s.wakeAt = cluster.Forever
	// The hosts of a small queue are so few among the others that it is quicker to wake them all.
	if up := s.term.Parts[0].Selection.Up; len(asleep) == 1 && up*up < 2*len(order) {
		for word, hosts := range asleep[0] {
			for ; hosts != 0; hosts &= hosts - 1 {
				host := index.FirstHost(word, hosts)
				s.wakeHost(0, host, s.gaps.FreeFrom(host))
			}
		}
		return
	}
	for n := s.nextFree; n < len(order); n++ {
		next := order[n]
		if len(s.events) >= enough && next.At > last {
			s.wakeAt, s.nextFree = next.At, n
			return
		}
		last = next.At
		for part, words := range asleep {
			if words[next.Host>>6]&(1<<(next.Host&63)) != 0 && s.gaps.Current(next) {
				s.wakeHost(part, next.Host, next.At)
			}
		}
	}
}

func (s *startSearch) sleeps(part int, host cluster.HostID) bool {
	return s.asleep[part][host>>6]&(1<<(host&63)) != 0
}

func (s *startSearch) wakeHost(part int, host cluster.HostID, at int64) {
	s.asleep[part][host>>6] &^= 1 << (host & 63)
	s.events = append(s.events, hostEvent{at: s.firstChance(s.term.Parts[part], host, at), host: host, part: int32(part)})
}
