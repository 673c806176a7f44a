package cluster

import (
	"cmp"
	"iter"
)

// A Release is a running job's deadline, and the slots that it gives back by then.
type Release struct {
	Deadline, Slots int64
	Job             Ref
}

// Before is the order of EachRelease.
func (r Release) Before(other Release) bool {
	return r.Deadline < other.Deadline || r.Deadline == other.Deadline && r.Job < other.Job
}

// EachRelease calls visit for every running job, soonest deadline first. It is
// Running for a caller that is too hot to look each job up.
func (s *State) EachRelease(visit func(Release) bool) { s.running.Ascend(visit) }

// EachReleaseAfter is EachRelease for the deadlines after a time.
func (s *State) EachReleaseAfter(time int64, visit func(Release) bool) {
	s.running.AscendGreaterOrEqual(Release{Deadline: time + 1}, visit)
}

// Running yields the running and suspended jobs, soonest deadline first.
// The state must not change meanwhile.
func (s *State) Running() iter.Seq2[Ref, *Job] {
	return func(yield func(Ref, *Job) bool) {
		s.running.Ascend(func(r Release) bool { return yield(r.Job, s.Job(r.Job)) })
	}
}

// CompareAge orders started jobs from the oldest to the youngest.
func (s *State) CompareAge(a, b Ref) int {
	return cmp.Or(cmp.Compare(s.Job(a).Start, s.Job(b).Start), s.Job(a).ID().Compare(s.Job(b).ID()))
}

// Start runs a pending job on an allocation, under a time limit.
func (s *State) Start(ref Ref, allocation *Allocation, limit int64) {
	s.dequeue(ref)
	job := s.setState(ref, Running)
	job.Allocation, job.Start, job.Session = allocation, s.now, int32(s.session)
	job.setLimit(limit, 0)
	s.quietSince = s.now
	s.attach(ref)
	s.reuseCaches(ref)
}

// setLimit works out a running job's deadline and real end.
func (j *Job) setLimit(limit, stopped int64) {
	j.Deadline = Later(j.Start+stopped, limit)
	j.End = min(j.Deadline, Later(j.Start+stopped, cmp.Or(j.Spec.Runtime, Forever)))
}

// attach enters a running job in every index; detach undoes that, so that its
// allocation or its times can change in between.
func (s *State) attach(ref Ref) {
	job := s.Job(ref)
	s.occupy(ref)
	s.adjustBill(job, +1)
	s.running.ReplaceOrInsert(Release{job.Deadline, job.Allocation.Slots, ref})
	if next := job.nextEvent(ref); next.at < Forever {
		s.events.ReplaceOrInsert(next)
	}
	if end, exempt := s.exemptionEnd(ref); exempt {
		s.events.ReplaceOrInsert(end)
	}
}

func (s *State) detach(ref Ref) {
	job := s.Job(ref)
	s.vacate(ref)
	s.adjustBill(job, -1)
	s.running.Delete(Release{Deadline: job.Deadline, Job: ref})
	s.events.Delete(job.nextEvent(ref))
	if end, exempt := s.exemptionEnd(ref); exempt {
		s.events.Delete(end)
	}
	if job.WaitsToGrow() {
		s.growers = withoutRef(s.growers, ref)
	}
}

func (j *Job) nextEvent(ref Ref) event {
	if j.State == Suspended {
		return event{Forever, eventEnd, ref}
	}
	if step, ok := j.NextGrowth(); ok && !j.WaitsToGrow() {
		if at := j.Start + j.stopped() + step.After; at < j.End {
			return event{at, eventGrow, ref}
		}
	}
	return event{j.End, eventEnd, ref}
}

// endRun ends a job whose time, or grace time, is up.
func (s *State) endRun(ref Ref, ended func(Ref)) {
	if !s.Job(ref).HasNotice {
		s.finish(ref, Done)
		ended(ref)
		return
	}
	s.finish(ref, Cancelled)
	ended(ref)
	s.resubmit(ref)
}

// finish ends a running job now.
func (s *State) finish(ref Ref, as JobState) {
	s.detach(ref)
	s.dropSuspension(ref)
	job := s.setState(ref, as)
	job.End = s.now
	s.charge(job)
	s.leaveCaches(ref)
	if len(s.suspended) > 0 {
		s.returnSlots(new(*s.Job(ref)))
	}
}

// Requeue sends a running job back to the queue, to begin again. If it makes
// way for growth in a resource, it goes to the head; otherwise pass NoResource.
func (s *State) Requeue(ref Ref, forGrowthIn ResourceID) {
	s.detach(ref)
	progress := s.Job(ref).Progress(s.now)
	s.dropSuspension(ref)
	s.charge(s.Job(ref))
	s.returnToQueue(ref, forGrowthIn, progress, s.Job(ref).Spec)
}

// returnToQueue makes a job that has let its hosts go pending again, with a spec.
func (s *State) returnToQueue(ref Ref, forGrowthIn ResourceID, progress int64, spec *JobSpec) {
	job := s.setState(ref, Pending)
	var requeues Requeues
	if job.Requeues != nil {
		requeues = *job.Requeues
	}
	stuck := job.Requeues != nil && progress <= requeues.Progress
	if stuck {
		requeues.Stuck++
	}
	requeues.Progress, requeues.AtHead = max(requeues.Progress, progress), forGrowthIn != NoResource
	s.note(Note{Kind: NoteRequeued, Job: ref, Resource: forGrowthIn, Stuck: stuck, Start: job.Start, Allocation: job.Allocation, Submit: job.Spec.Submit})
	job.Requeues, job.Allocation, job.Growing = &requeues, nil, nil
	job.Spec, job.HasNotice = spec, false
	s.resetAge(ref)
	s.enqueue(ref)
}
