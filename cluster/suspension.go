package cluster

import (
	"cmp"
	"slices"
)

// A Suspension is what a suspended job has given up. The job keeps its
// Allocation, which still counts against its limits, and all of it but these
// slots stays in use. It takes them back as they come free, before any pending
// job can, and resumes when it has them all. A job on hold waits to be
// resumed by hand, and takes nothing back. A Suspension is immutable.
type Suspension struct {
	Since   int64
	GivenUp []int64 // slots, for each share of the allocation
}

// SuspendedJobs returns the suspended jobs, in the order in which they take slots back.
func (s *State) SuspendedJobs() []Ref { return s.suspended }

// Suspend stops a running job, and frees so many slots of each of its shares.
// For a job that is suspended already, givenUp is the new total. The job must not be
// waiting to grow. Its Deadline changes, so an allocator must account for it anew.
func (s *State) Suspend(ref Ref, givenUp []int64) {
	s.detach(ref)
	if job := s.jobs.Edit(int(ref)); job.Suspension != nil {
		job.Suspension = &Suspension{job.Suspension.Since, givenUp}
	} else {
		s.suspend(ref, &Suspension{s.now, givenUp})
	}
	s.attach(ref)
}

// suspend makes a detached job Suspended. Its End and Deadline are Forever until PlanResumes.
func (s *State) suspend(ref Ref, suspension *Suspension) {
	job := s.setState(ref, Suspended)
	g := job.growing()
	g.end, g.deadline = job.End, job.Deadline
	job.Growing, job.Suspension, job.End, job.Deadline = &g, suspension, Forever, Forever
	s.suspended = withRef(s.suspended, ref, s.compareSuspended)
	s.note(Note{Kind: NoteSuspended, Job: ref, Allocation: job.Allocation})
}

// compareSuspended puts a job before those that it may have suspended itself. If they
// took slots back first, each could end up holding what the other lacks.
func (s *State) compareSuspended(a, b Ref) int {
	x, y := s.Job(a), s.Job(b)
	rank := func(job *Job) int64 { return s.PreemptTerms(job.Spec, job.Allocation.Queue).Rank }
	return cmp.Or(cmp.Compare(rank(y), rank(x)), cmp.Compare(y.Suspension.Since, x.Suspension.Since), cmp.Compare(a, b))
}

// dropSuspension ends the suspension, if any, of a detached job that is about to get another state.
func (s *State) dropSuspension(ref Ref) {
	if s.Job(ref).Suspension != nil {
		s.note(Note{Kind: NoteResumed, Job: ref, Allocation: s.Job(ref).Allocation})
		s.jobs.Edit(int(ref)).Suspension = nil
		s.suspended = withoutRef(s.suspended, ref)
	}
}

// GivenUp returns the slots of one of its shares that a job has given up.
func (j *Job) GivenUp(share int) int64 {
	if j.Suspension == nil {
		return 0
	}
	return j.Suspension.GivenUp[share]
}

// adjustGivenUp frees (+1) or takes (-1) the slots that a job has given up.
func (s *State) adjustGivenUp(job *Job, sign int64) {
	if job.Suspension != nil {
		s.adjustFree(&Allocation{Shares: job.Allocation.Shares, Resources: []ResourceID{Slots}, amounts: job.Suspension.GivenUp}, sign)
	}
}

// displacers returns the jobs on a host that have a suspended job's slots, soonest
// end first: those that started when it was stopped or later, or else all that run there.
func (s *State) displacers(suspended *Job, host HostID) []*Job {
	var running, later []*Job
	for tenant := range s.Tenants(host) {
		if job := s.Job(tenant.Job); job.State == Running {
			running = append(running, job)
			if startedAfter(job, suspended) {
				later = append(later, job)
			}
		}
	}
	if len(later) > 0 {
		running = later
	}
	slices.SortStableFunc(running, func(a, b *Job) int { return cmp.Compare(a.End, b.End) })
	return running
}

// startedAfter reports whether a job started when another was suspended or later.
// It allows for the minute by which a real scheduler's times may disagree.
func startedAfter(job, suspended *Job) bool {
	return job.Start+schedulerLag >= suspended.Suspension.Since
}

// slotsOn returns the slots of a started job's allocation on a host.
func (j *Job) slotsOn(host HostID) int64 {
	i, found := j.Allocation.shareOn(host)
	if !found {
		return 0
	}
	return j.Allocation.Amount(i, Slots)
}

// returnSlots gives the suspended jobs the slots that a job has just let go, or
// with nil, the free slots of hosts on which nothing runs.
func (s *State) returnSlots(ended *Job) {
	for _, ref := range s.suspended {
		job := s.Job(ref)
		if job.Spec.Hold {
			continue
		}
		givenUp := slices.Clone(job.Suspension.GivenUp)
		for i, share := range job.Allocation.Shares {
			if givenUp[i] != 0 && (ended == nil || ended.slotsOn(share.Host) != 0) {
				givenUp[i] -= min(givenUp[i], s.slotsToReturn(job, share.Host, ended))
			}
		}
		s.setGivenUp(ref, givenUp)
	}
}

// slotsToReturn returns how many of a host's free slots can be a suspended job's own.
// A job needs the very slots that it had, but the state only counts them. So they are
// taken to be with the jobs that started when it was stopped or later, if there are any.
func (s *State) slotsToReturn(suspended *Job, host HostID, ended *Job) int64 {
	free, displacers := max(0, s.Free(Slots, host)), s.displacers(suspended, host)
	switch {
	case ended == nil && len(s.hardware.hosts[host].Unlisted) > 0: // an unlisted job may have them
		return 0
	case len(displacers) == 0:
		return free
	case ended == nil:
		return 0
	}
	switch endedIsLater, laterRemain := startedAfter(ended, suspended), startedAfter(displacers[0], suspended); {
	case endedIsLater && !laterRemain: // the last job that could have had them is gone
		return free
	case !endedIsLater && laterRemain: // an older neighbour has left slots of its own
		return 0
	}
	return min(free, ended.slotsOn(host))
}

// setGivenUp sets the slots that a suspended job still lacks, and resumes it if there are none.
func (s *State) setGivenUp(ref Ref, givenUp []int64) {
	resumes := !slices.ContainsFunc(givenUp, func(slots int64) bool { return slots > 0 })
	if !resumes && slices.Equal(givenUp, s.Job(ref).Suspension.GivenUp) {
		return
	}
	s.detach(ref)
	job := s.jobs.Edit(int(ref))
	job.Suspension = &Suspension{job.Suspension.Since, givenUp}
	if resumes {
		g, waited := job.growing(), s.now-job.Suspension.Since
		job.End, job.Deadline = max(s.now, Later(g.end, waited)), max(s.now, Later(g.deadline, waited))
		job.Growing = &Growing{Steps: g.Steps, Stopped: g.Stopped + waited}
		s.dropSuspension(ref)
		s.setState(ref, Running)
	}
	s.attach(ref)
}

// PlanResumes sets each suspended job's End and Deadline by when its slots will come back.
// Loading and Apply call it; after Suspend, call it once the preempting job has started.
func (s *State) PlanResumes() {
	for i, ref := range s.suspended {
		waited := s.resumeTime(s.Job(ref), s.suspended[:i])
		if waited < Forever {
			waited -= s.Job(ref).Suspension.Since
		}
		s.detach(ref)
		job := s.jobs.Edit(int(ref))
		job.End, job.Deadline = Later(job.Growing.end, waited), Later(job.Growing.deadline, waited)
		s.attach(ref)
	}
}

// ResumeTime returns when a suspended job is expected to resume, or Forever if that is not known.
func (s *State) ResumeTime(ref Ref) int64 {
	return s.resumeTime(s.Job(ref), s.suspended[:slices.Index(s.suspended, ref)])
}

func (s *State) resumeTime(job *Job, ahead []Ref) int64 {
	if job.Spec.Hold {
		return Forever
	}
	resumes := s.now
	for i, share := range job.Allocation.Shares {
		if job.Suspension.GivenUp[i] > 0 {
			resumes = max(resumes, s.slotsBackAt(job, share.Host, job.Suspension.GivenUp[i], ahead))
		}
	}
	return resumes
}

// slotsBackAt returns when a suspended job has the slots that it lacks on a
// host, if the suspended jobs ahead of it take theirs first.
func (s *State) slotsBackAt(job *Job, host HostID, lacks int64, ahead []Ref) int64 {
	holders := s.displacers(job, host)
	for tenant := range s.Tenants(host) {
		if other := s.Job(tenant.Job); other.State == Suspended && !other.Spec.Hold && slices.Contains(ahead, tenant.Job) {
			holders, lacks = append(holders, other), lacks+other.Suspension.GivenUp[tenant.Share]
		}
	}
	slices.SortStableFunc(holders, func(a, b *Job) int { return cmp.Compare(a.End, b.End) })
	for i, holder := range holders {
		if lacks -= holder.slotsOn(host); lacks <= 0 || i == len(holders)-1 && lacks <= s.Free(Slots, host) {
			return holder.End
		}
	}
	return Forever
}

// settleSuspended brings the suspended jobs up to date after a load or a change,
// which may have freed slots or moved the ends of jobs.
func (s *State) settleSuspended() {
	s.returnSlots(nil)
	s.PlanResumes()
}
