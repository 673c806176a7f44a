package cluster

import (
	"cmp"
	"iter"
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

// A queueItem carries its own sort key, because snapshots share a tree's items.
type queueItem struct {
	Waiting
	tier, priority, submit int64
	id                     JobID
}

// headTier puts a job that was preempted for another's growth before all queues.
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

// Tier returns what a pending job is sorted by first: the priority of its best queue.
func (s *State) Tier(ref Ref) int64 { return s.queueItem(ref).tier }

func (s *State) waiting(ref Ref) Waiting {
	spec := s.Job(ref).Spec
	if s.mayOversubscribe(&spec.Ask) {
		return Waiting{ref, 0}
	}
	if spec.Req == nil || !hasCounts(spec.Req) {
		return Waiting{ref, int32(max(1, spec.MinSlots))}
	}
	return Waiting{ref, 1}
}

// QueuesOf returns the indexes of those of an Ask's queues that exist, highest priority first.
func (s *State) QueuesOf(ask *Ask) []int { return s.appendQueues(nil, ask) }

func (s *State) appendQueues(queues []int, ask *Ask) []int {
	for name := range strings.SplitSeq(ask.Queue, ",") {
		if q := s.QueueIndex(name); q >= 0 {
			queues = append(queues, q)
		}
	}
	if len(queues) > 1 {
		slices.SortStableFunc(queues, func(a, b int) int { return cmp.Compare(s.rules.Queues[b].Priority, s.rules.Queues[a].Priority) })
	}
	return queues
}

func (s *State) queueItem(ref Ref) queueItem {
	job := s.Job(ref)
	w := queueItem{Waiting: s.waiting(ref), submit: job.Spec.Submit, id: job.ID()}
	if s.rules.Policy.Order != OrderFCFS {
		w.priority, w.tier = job.Spec.Priority, math.MinInt64
		if queues := s.appendQueues(make([]int, 0, 4), &job.Spec.Ask); len(queues) > 0 {
			w.tier = s.rules.Queues[queues[0]].Priority
		}
	}
	if s.goesFirst(job.Spec) {
		w.tier = headTier - 1
	}
	if job.Requeues != nil && job.Requeues.AtHead {
		w.tier = headTier
	}
	return w
}

// sameQueueItems reports whether every job has the same queueItem under both
// rules. It must compare all that queueItem reads of them: an item is found in
// the tree by being made again, so one that is out of date could never be removed.
func (r *rules) sameQueueItems(other *rules) bool {
	sameQueue := func(a, b Queue) bool { return a.Name == b.Name && a.Priority == b.Priority && a.Sharing == b.Sharing }
	return r.Policy.Order == other.Policy.Order && slices.EqualFunc(r.Queues, other.Queues, sameQueue) &&
		slices.Equal(r.firstReservations(), other.firstReservations())
}

// Plain reports whether it asks for a number of slots and nothing else.
func (a *Ask) Plain() bool {
	return a.Req == nil && a.MaxSlots <= max(1, a.MinSlots) && a.Hosts == "" && a.Reservation == "" && !a.Exclusive && a.Fault == NoFault
}

// conditional reports whether time, or another job's start, can open or shut a job's way.
func (s *JobSpec) conditional() bool {
	return s.After != nil || s.Begin != 0 || s.FinishBy != 0 || s.Throttle > 0
}

func (s *State) enqueue(ref Ref) {
	item, spec := s.queueItem(ref), s.Job(ref).Spec
	if last, ok := s.pending.Max(); ok && queuedBefore(item, last) {
		s.cutIn++
	}
	s.joined.push(ref)
	s.pending.ReplaceOrInsert(item)
	if spec.conditional() {
		s.conditional++
	}
	if !spec.Plain() {
		s.shaped++
	}
	if spec.Begin != 0 && spec.Begin > s.now {
		s.events.ReplaceOrInsert(event{spec.Begin, eventBegin, ref})
	}
	if spec.FinishBy != 0 && spec.LastStart() >= s.now {
		s.events.ReplaceOrInsert(spec.expiry(ref))
	}
	if at := s.SwitchWaitEnds(spec); at > s.now {
		s.events.ReplaceOrInsert(event{at, eventBegin, ref})
	}
}

func (s *State) dequeue(ref Ref) {
	s.pending.Delete(s.queueItem(ref))
	spec := s.Job(ref).Spec
	if spec.conditional() {
		s.conditional--
	}
	if !spec.Plain() {
		s.shaped--
	}
	if spec.Begin != 0 {
		s.events.Delete(event{spec.Begin, eventBegin, ref})
	}
	if spec.FinishBy != 0 {
		s.events.Delete(spec.expiry(ref))
	}
	if at := s.SwitchWaitEnds(spec); at > s.now {
		s.events.Delete(event{at, eventBegin, ref})
	}
}

// Queue yields the pending jobs in order. The state must not change meanwhile.
func (s *State) Queue() iter.Seq[Waiting] {
	return func(yield func(Waiting) bool) {
		s.pending.Ascend(func(item queueItem) bool { return yield(item.Waiting) })
	}
}

// Joined changes whenever a job enters the queue.
func (s *State) Joined() int { return s.joined.size }

// JoinedSince yields the jobs that have entered the queue since Joined had a value, and are still in it.
func (s *State) JoinedSince(joined int) iter.Seq[Waiting] {
	return func(yield func(Waiting) bool) {
		for i := joined; i < s.joined.size; i++ {
			if ref := *s.joined.at(i); s.Job(ref).State == Pending && !yield(s.waiting(ref)) {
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

// CutIn changes whenever a job enters the queue anywhere but at its end.
func (s *State) CutIn() int { return s.cutIn }

// Unconditional reports whether no pending job has a dependency, a begin time or a throttle.
func (s *State) Unconditional() bool { return s.conditional == 0 }

// CursorAt returns a cursor at a pending job.
func (s *State) CursorAt(ref Ref) Cursor { return Cursor{next: s.queueItem(ref), begun: true} }

// A Cursor is a place in the queue that stays good as jobs start. The zero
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
		batch = append(batch, Waiting{item.Ref, item.LeastSlots})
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

// Fulfilment is the verdict on a Condition or a Dependency.
type Fulfilment uint8

// A dependency that has Failed can never be met.
const (
	Met Fulfilment = iota
	Unmet
	Failed
)

// Judge says whether a condition is met, and if not, names a job in its way,
// or NoJob if the condition's job is unknown.
func (s *State) Judge(c Condition) (Fulfilment, Ref) {
	if c.Kind == Singleton {
		return Met, NoJob
	}
	known, anyFailed, last := false, false, NoJob
	for ref := range s.Elements(c.Job) {
		job := s.Job(ref)
		known, last = true, ref
		failed := job.State == Cancelled || job.State == Done && job.Spec.Fails
		switch {
		case job.Waits(), c.Kind != AfterStart && (!job.Ended() || job.State == Completing):
			return Unmet, ref
		case c.Kind == AfterOK && failed:
			return Failed, ref
		}
		anyFailed = anyFailed || failed
	}
	if !known || c.Kind == AfterNotOK && !anyFailed {
		return Failed, last
	}
	return Met, NoJob
}

// JudgeAll combines the conditions of a dependency, which may be nil.
func (s *State) JudgeAll(d *Dependency) Fulfilment {
	if d == nil || len(d.Conditions) == 0 {
		return Met
	}
	best, worst := Failed, Met
	for _, c := range d.Conditions {
		verdict, _ := s.Judge(c)
		best, worst = min(best, verdict), max(worst, verdict)
	}
	if d.Either {
		return best
	}
	return worst
}

// WaitsForAStart reports whether another job's start, and so a session, can meet the dependency, which may be nil.
func (d *Dependency) WaitsForAStart() bool {
	return d != nil && slices.ContainsFunc(d.Conditions, func(c Condition) bool { return c.Kind == AfterStart })
}
