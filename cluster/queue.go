package cluster

import (
	"iter"
	"math"
	"strings"
)

// Waiting is a pending job's entry in the queue. It carries its own sort key,
// because the items of a tree are shared by snapshots.
type Waiting struct {
	Ref Ref
	// LeastSlots is no more than the job needs, so that a session can pass
	// over a job on a full cluster without looking it up.
	LeastSlots int32

	tier, priority, submit int64
	id                     JobID
}

// headTier puts a job that was preempted for another's growth before all queues.
const headTier = math.MaxInt64

func waitingBefore(a, b Waiting) bool {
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

// Tier returns the priority of the job's best queue, or 0 if the order ignores it.
func (w Waiting) Tier() int64 { return w.tier }

func (s *State) waiting(ref Ref) Waiting {
	job := s.Job(ref)
	w := Waiting{Ref: ref, LeastSlots: 1, submit: job.Spec.Submit, id: job.ID()}
	if job.Spec.Req == nil || !hasCounts(job.Spec.Req) {
		w.LeastSlots = int32(max(1, job.Spec.MinSlots))
	}
	if s.rules.Policy.Order != OrderFCFS {
		w.priority, w.tier = job.Spec.Priority, math.MinInt64
		for name := range strings.SplitSeq(job.Spec.Queue, ",") {
			if q := s.QueueIndex(name); q >= 0 {
				w.tier = max(w.tier, s.rules.Queues[q].Priority)
			}
		}
	}
	if job.Requeues != nil && job.Requeues.AtHead {
		w.tier = headTier
	}
	return w
}

func (a *Ask) plain() bool {
	return a.Req == nil && a.MaxSlots <= max(1, a.MinSlots) && a.Hosts == "" && a.Reservation == "" && !a.Exclusive && a.Fault == NoFault
}

func (s *State) enqueue(ref Ref) {
	s.pending.ReplaceOrInsert(s.waiting(ref))
	spec := s.Job(ref).Spec
	if !spec.plain() {
		s.shaped++
	}
	if spec.Begin != 0 && spec.Begin > s.now {
		s.events.ReplaceOrInsert(event{spec.Begin, eventBegin, ref})
	}
}

func (s *State) dequeue(ref Ref) {
	s.pending.Delete(s.waiting(ref))
	spec := s.Job(ref).Spec
	if !spec.plain() {
		s.shaped--
	}
	if spec.Begin != 0 {
		s.events.Delete(event{spec.Begin, eventBegin, ref})
	}
}

// Queue yields the pending jobs in order. The state must not change meanwhile.
func (s *State) Queue() iter.Seq[Waiting] {
	return func(yield func(Waiting) bool) { s.pending.Ascend(yield) }
}

// QueueAfter fills batch, up to its capacity, with the pending jobs behind
// last, or from the head if last is nil. Jobs may start between two batches.
func (s *State) QueueAfter(last *Waiting, batch []Waiting) []Waiting {
	batch = batch[:0]
	if last == nil {
		s.pending.Ascend(func(w Waiting) bool {
			batch = append(batch, w)
			return len(batch) < cap(batch)
		})
		return batch
	}
	from := *last
	s.pending.AscendGreaterOrEqual(from, func(w Waiting) bool {
		if w.Ref != from.Ref {
			batch = append(batch, w)
		}
		return len(batch) < cap(batch)
	})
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
	known, anyFailed, last := false, false, NoJob
	for ref := range s.Elements(c.Job) {
		job := s.Job(ref)
		known, last = true, ref
		failed := job.State == Cancelled || job.State == Done && job.Spec.Fails
		switch {
		case job.Waits(), c.Kind != AfterStart && !job.Ended():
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
