package cluster

import (
	"iter"
	"maps"
	"math"
	"slices"
	"strings"
)

// Waiting is a pending job's entry in the queue.
type Waiting struct {
	Ref Ref
	// LeastSlots is no more than the job needs, so that a session can pass
	// over a job on a full cluster without looking it up.
	LeastSlots int32
}

// A queueItem carries its own sort key. Snapshots share the tree's items, so
// the comparison cannot look a job up in any one State.
type queueItem struct {
	Waiting
	tier, priority, submit int64
	id                     JobID
}

// headTier puts a job that was preempted for another's growth before all queues.
// The tier below it is for the jobs of a reservation that goes First.
const headTier = math.MaxInt64

func queuedBefore(a, b queueItem) bool {
	switch {
	case a.tier != b.tier:
		return a.tier > b.tier
	case a.priority != b.priority:
		return a.priority > b.priority
	case a.submit != b.submit:
		return a.submit < b.submit
	case a.id.Number != b.id.Number:
		return a.id.Number < b.id.Number
	}
	return a.id.Element < b.id.Element
}

// tierBehind moves a tier into a band of its own for each value of QOS.Behind. The bands lie below the priority of any queue.
func tierBehind(tier int64, behind int) int64 {
	const band = 1 << 48
	return math.MinInt64 + int64(MaxBehind-behind)*band + band/2 + max(-band/2, min(tier, band/2-1))
}

// Tier returns what a pending job is sorted by first. That is the priority of its
// best queue, unless its QOS is Behind others or its reservation goes First.
func (s *State) Tier(ref Ref) int64 { return s.queueItem(ref).tier }

// waiting returns a job's entry. The members of a compound requirement have counts
// of their own, so MinSlots is no lower bound there.
func (s *State) waiting(ref Ref) Waiting {
	spec := s.Job(ref).Spec
	if s.mayOversubscribe(&spec.Ask) {
		return Waiting{ref, 0}
	}
	if spec.Req == nil || !hasCompound(spec.Req) {
		return Waiting{ref, int32(max(1, spec.MinSlots))}
	}
	return Waiting{ref, 1}
}

func (s *State) queueItem(ref Ref) queueItem {
	job := s.Job(ref)
	item := queueItem{Waiting: s.waiting(ref), submit: job.Spec.Submit, id: job.ID()}
	if s.rules.Policy.Order != OrderFCFS {
		item.priority, item.tier = job.Spec.Priority, math.MinInt64
		if queues := s.appendQueues(make([]int, 0, 4), &job.Spec.Ask); len(queues) > 0 {
			item.tier = s.rules.Queues[queues[0]].Priority
		}
	}
	if len(s.rules.behind) > 0 {
		if qos, _, _ := strings.Cut(job.Spec.QOS, ","); s.rules.behind[qos] > 0 {
			item.tier = tierBehind(item.tier, s.rules.behind[qos])
		}
	}
	if s.goesFirst(job.Spec) {
		item.tier = headTier - 1
	}
	if job.Requeues != nil && job.Requeues.AtHead {
		item.tier = headTier
	}
	return item
}

// sameQueueItems reports whether every job has the same queueItem under both
// rules. It must compare all that queueItem reads of them: an item is found in
// the tree by being made again, so one that is out of date could never be removed.
func (r *rules) sameQueueItems(other *rules) bool {
	sameQueue := func(a, b Queue) bool { return a.Name == b.Name && a.Priority == b.Priority && a.Sharing == b.Sharing }
	return r.Policy.Order == other.Policy.Order && slices.EqualFunc(r.Queues, other.Queues, sameQueue) &&
		slices.Equal(r.firstReservations(), other.firstReservations()) && maps.Equal(r.behind, other.behind)
}

// submit enters a job that has not started in the queue, now or when its time comes.
func (s *State) submit(ref Ref) {
	if at := s.Job(ref).Spec.Submit; at > s.now {
		s.setState(ref, Future)
		s.arrivals.ReplaceOrInsert(event{at: at, ref: ref})
		s.nextArrival = min(s.nextArrival, at)
		return
	}
	s.setState(ref, Pending)
	s.enqueue(ref)
}

// withdraw undoes submit.
func (s *State) withdraw(ref Ref) {
	if job := s.Job(ref); job.State == Future {
		s.arrivals.Delete(event{at: job.Spec.Submit, ref: ref})
		s.findNextArrival()
		return
	}
	s.dequeue(ref)
}

// enqueue puts a pending job in the queue, with the events at which its wait changes. dequeue undoes that.
func (s *State) enqueue(ref Ref) {
	item, spec := s.queueItem(ref), s.Job(ref).Spec
	if last, ok := s.pending.Max(); ok && queuedBefore(item, last) {
		s.joinedAhead++
	}
	s.joined.Push(ref)
	s.pending.ReplaceOrInsert(item)
	if spec.conditional() {
		s.conditional++
	}
	if !spec.Plain() {
		s.notPlain++
	}
	if spec.Begin != 0 && spec.Begin > s.now {
		s.events.ReplaceOrInsert(event{spec.Begin, eventSession, ref})
	}
	if spec.FinishBy != 0 && spec.LastStart() >= s.now {
		s.events.ReplaceOrInsert(spec.expiry(ref))
	}
	if at := s.SwitchWaitEnds(spec); at > s.now {
		s.events.ReplaceOrInsert(event{at, eventSession, ref})
	}
}

func (s *State) dequeue(ref Ref) {
	s.pending.Delete(s.queueItem(ref))
	spec := s.Job(ref).Spec
	if spec.conditional() {
		s.conditional--
	}
	if !spec.Plain() {
		s.notPlain--
	}
	if spec.Begin != 0 {
		s.events.Delete(event{spec.Begin, eventSession, ref})
	}
	if spec.FinishBy != 0 {
		s.events.Delete(spec.expiry(ref))
	}
	if at := s.SwitchWaitEnds(spec); at > s.now {
		s.events.Delete(event{at, eventSession, ref})
	}
}

// Queue yields the pending jobs in order. The state must not change meanwhile.
func (s *State) Queue() iter.Seq[Waiting] {
	return func(yield func(Waiting) bool) {
		s.pending.Ascend(func(item queueItem) bool { return yield(item.Waiting) })
	}
}

// Joined returns how often a job has entered the queue.
func (s *State) Joined() int { return s.joined.Len() }

// JoinedSince yields the jobs that have entered the queue since Joined had a value, and are still in it.
func (s *State) JoinedSince(joined int) iter.Seq[Waiting] {
	return func(yield func(Waiting) bool) {
		for i := joined; i < s.joined.Len(); i++ {
			if ref := *s.joined.At(i); s.Job(ref).State == Pending && !yield(s.waiting(ref)) {
				return
			}
		}
	}
}

// Ahead yields the jobs that stand before a pending one, nearest first.
func (s *State) Ahead(ref Ref) iter.Seq[Ref] {
	return func(yield func(Ref) bool) {
		s.pending.DescendLessOrEqual(s.queueItem(ref), func(item queueItem) bool { return item.Ref == ref || yield(item.Ref) })
	}
}

// Behind yields the jobs that stand after a pending one, nearest first.
func (s *State) Behind(ref Ref) iter.Seq[Ref] {
	return func(yield func(Ref) bool) {
		s.pending.AscendGreaterOrEqual(s.queueItem(ref), func(item queueItem) bool { return item.Ref == ref || yield(item.Ref) })
	}
}

// CutIn returns how often a job has entered the queue anywhere but at its end.
func (s *State) CutIn() int { return s.joinedAhead }

// Unconditional reports whether no pending job has a dependency, a begin time, a deadline or a throttle.
func (s *State) Unconditional() bool { return s.conditional == 0 }

// CursorAt returns a cursor at a pending job.
func (s *State) CursorAt(ref Ref) Cursor { return Cursor{next: s.queueItem(ref), begun: true} }

// A Cursor is a place in the queue that stays valid as jobs start. The zero
// Cursor is at the head.
type Cursor struct {
	next         queueItem
	begun, ended bool
}

// Read fills batch, up to its capacity, with the pending jobs from a cursor on,
// and moves the cursor past them.
func (s *State) Read(cursor *Cursor, batch []Waiting) []Waiting {
	batch = batch[:0]
	take := func(item queueItem) bool {
		if len(batch) == cap(batch) {
			cursor.next, cursor.ended = item, false
			return false
		}
		batch = append(batch, item.Waiting)
		return true
	}
	from := *cursor
	cursor.begun, cursor.ended = true, true
	switch {
	case !from.begun:
		s.pending.Ascend(take)
	case !from.ended:
		s.pending.AscendGreaterOrEqual(from.next, take)
	}
	return batch
}
