package cluster

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/bits-and-blooms/bitset"
)

// A PreemptMode is what being preempted does to a job.
type PreemptMode uint8

// The modes, as PreemptModeNames spells them.
const (
	ModeDefault PreemptMode = iota // the site's; where that is not set either, ModeRequeue
	ModeOff                        // it cannot be preempted
	ModeRequeue
	ModeCancel
	ModeSuspend
)

// PreemptModeNames lists the spelling of each PreemptMode, by value.
func PreemptModeNames() []string { return []string{"default", "off", "requeue", "cancel", "suspend"} }

func (m PreemptMode) String() string { return PreemptModeNames()[m] }

// Preemptible says how the jobs of a queue or a QOS are preempted.
type Preemptible struct {
	Mode   PreemptMode
	Grace  int64  // a job runs on for this long after it is given notice
	Exempt *int64 // a job is safe for this long after it starts; nil leaves that to the QOS or the site
}

// Preemption is a site's settings for PreemptByQueue and PreemptByQOS.
type Preemption struct {
	Mode          PreemptMode // where the queue or the QOS does not say
	Exempt        int64
	RequeueDelay  int64 // a requeued job may not start again for this long
	YoungestFirst bool  // victims are tried in that order, and not the lowest first
	NoRequeue     bool  // sbatch's default is --no-requeue
}

// A Preemptor holds the facts that decide whom a pending job may preempt in one of its queues.
type Preemptor struct {
	Priority int64
	QOS      string
}

// PreemptorIn returns the Preemptor of a job that has a QOS and waits in a queue.
func (s *State) PreemptorIn(queue *Queue, qos string) Preemptor {
	if s.rules.Policy.Preempt == PreemptByQOS {
		return Preemptor{QOS: qos}
	}
	return Preemptor{Priority: queue.Priority}
}

// Outranks reports whether a preemptor ranks above the jobs of a QOS in a queue.
// Their PreemptTerms may still protect them.
func (s *State) Outranks(p Preemptor, queue, qos string) bool {
	if s.rules.Policy.Preempt == PreemptByQOS {
		own := s.rules.FindQOS(p.QOS)
		return own != nil && slices.Contains(own.Preempts, qos)
	}
	if q := s.QueueIndex(queue); q >= 0 {
		return s.rules.Queues[q].Priority < p.Priority
	}
	return true
}

// OutranksAny reports whether there is a queue or a QOS whose jobs a preemptor Outranks.
func (s *State) OutranksAny(p Preemptor) bool {
	switch s.rules.Policy.Preempt {
	case PreemptOff:
		return false
	case PreemptByQOS:
		own := s.rules.FindQOS(p.QOS)
		return own != nil && len(own.Preempts) > 0
	}
	return slices.ContainsFunc(s.rules.Queues, func(q Queue) bool { return q.Priority < p.Priority })
}

// Preemptors names the queues, or under PreemptByQOS the QOS, whose jobs may preempt a job that runs in a queue.
// Only queues that have some of the hosts count; nil stands for all of the queue's.
func (s *State) Preemptors(spec *JobSpec, queue string, hosts *bitset.BitSet) (names []string) {
	own := s.QueueIndex(queue)
	if own < 0 || s.PreemptTerms(spec, queue).Mode == ModeOff {
		return nil
	}
	if s.rules.Policy.Preempt == PreemptByQOS {
		for i := range s.rules.QOS {
			if name := s.rules.QOS[i].Name; s.Outranks(Preemptor{QOS: name}, queue, spec.QOS) {
				names = append(names, name)
			}
		}
		return names
	}
	hosts = cmp.Or(hosts, s.QueueHosts(own))
	for i := range s.rules.Queues {
		if other := &s.rules.Queues[i]; s.Outranks(s.PreemptorIn(other, ""), queue, spec.QOS) && s.QueueHosts(i).IntersectionCardinality(hosts) > 0 {
			names = append(names, other.Name)
		}
	}
	return names
}

// PreemptTerms is how one job is preempted.
type PreemptTerms struct {
	Mode          PreemptMode // never ModeDefault
	Grace, Exempt int64
	Rank          int64 // the lowest is tried first
}

// maxStuck is how often a job may be requeued without getting further before it loses
// its grace time. A victim that stands ahead of its preemptor in line could
// otherwise take its room back after each notice, for ever.
const maxStuck = 10

// GraceFor returns the grace time that a job gets. A job that is suspended or waits to grow has no use for any.
func (t PreemptTerms) GraceFor(job *Job) int64 {
	if job.State == Suspended || job.WaitsToGrow() || job.Requeues != nil && job.Requeues.Stuck >= maxStuck {
		return 0
	}
	return t.Grace
}

// PreemptTerms returns how a job that runs in a queue is preempted.
func (s *State) PreemptTerms(spec *JobSpec, queueName string) PreemptTerms {
	policy, site := s.rules.Policy.Preempt, &s.rules.Preemption
	switch policy {
	case PreemptOff:
		return PreemptTerms{Mode: ModeOff}
	case PreemptRequeue:
		return PreemptTerms{Mode: ModeRequeue}
	}
	var ofQueue, ofQOS Preemptible
	var queueRank, qosRank int64
	if q := s.QueueIndex(queueName); q >= 0 {
		ofQueue, queueRank = s.rules.Queues[q].Preempted, s.rules.Queues[q].Priority
	}
	if qos := s.rules.FindQOS(spec.QOS); qos != nil {
		ofQOS, qosRank = qos.Preempted, qos.Priority
	}
	own, rank := ofQueue, queueRank
	if policy == PreemptByQOS {
		own, rank = ofQOS, qosRank
	}
	terms := PreemptTerms{Mode: cmp.Or(own.Mode, site.Mode, ModeRequeue), Rank: rank}
	if terms.Mode == ModeRequeue && spec.NoRequeue {
		terms.Mode = ModeCancel
	}
	// A job that is suspended loses no work, so it gets neither time.
	if terms.Mode == ModeRequeue || terms.Mode == ModeCancel {
		terms.Grace, terms.Exempt = own.Grace, *cmp.Or(ofQueue.Exempt, ofQOS.Exempt, &site.Exempt)
	}
	return terms
}

// checkPreemption refuses QOS that could preempt each other for ever.
func (r *rules) checkPreemption() error {
	names := make([]string, len(r.QOS))
	preempts := map[string][]string{}
	for i, qos := range r.QOS {
		names[i], preempts[qos.Name] = qos.Name, qos.Preempts
	}
	if i := firstToLoop(names, preempts); i >= 0 {
		return fmt.Errorf("QOS %s: those that it preempts form a cycle", names[i])
	}
	return nil
}

// exemptionEnd returns the event that calls a session when a running job stops being exempt, if that is still to come.
func (s *State) exemptionEnd(ref Ref) (event, bool) {
	if !s.rules.Policy.Preempt.Ranked() {
		return event{}, false
	}
	job := s.Job(ref)
	at := Later(job.Start, s.PreemptTerms(job.Spec, job.Allocation.Queue).Exempt)
	return event{at, eventSession, ref}, at > s.now && at < Forever
}

// forEachExemption calls edit with each running job's exemptionEnd. Those times depend on
// the rules, so the events are deleted before the rules change, and inserted afterwards.
func (s *State) forEachExemption(edit func(event) (event, bool)) {
	if !s.rules.Policy.Preempt.Ranked() {
		return
	}
	for ref := range s.Running() {
		if end, exempt := s.exemptionEnd(ref); exempt {
			edit(end)
		}
	}
}

// Preempt requeues or cancels a running job for a pending one, as its terms say. If
// they give it a grace time it only gets notice, and runs on until that is over.
func (s *State) Preempt(ref, by Ref) {
	job := s.Job(ref)
	terms := s.PreemptTerms(job.Spec, job.Allocation.Queue)
	at := Later(s.now, terms.GraceFor(job))
	if at > s.now && at >= job.End {
		return // it ends by itself first, or has notice already
	}
	s.note(Note{Kind: NotePreempted, Job: ref, By: by, Mode: terms.Mode, Until: at, Allocation: job.Allocation})
	switch {
	case !s.rules.Policy.Preempt.Ranked():
		s.Requeue(ref, NoResource)
	case at > s.now:
		s.detach(ref)
		s.jobs.Edit(int(ref)).giveNotice(at)
		s.attach(ref)
	default:
		s.finish(ref, Cancelled)
		s.resubmit(ref)
	}
}

func (j *Job) giveNotice(until int64) { j.HasNotice, j.End, j.Deadline = true, until, until }

// resubmit submits a preempted job anew after it has ended, if its mode is ModeRequeue.
func (s *State) resubmit(ref Ref) {
	job := s.jobs.Edit(int(ref))
	if s.PreemptTerms(job.Spec, job.Allocation.Queue).Mode != ModeRequeue {
		return
	}
	spec := *job.Spec
	spec.Submit, spec.Begin = s.now, 0
	if delay := s.rules.Preemption.RequeueDelay; delay > 0 {
		spec.Begin = min(Later(s.now, delay), MaxTime)
	}
	if spec.Notes != nil { // what the real scheduler said was about its first wait
		notes := *spec.Notes
		notes.Reason, notes.Estimate, notes.PlannedOn, notes.Eligible = "", nil, "", nil
		spec.Notes = &notes
	}
	s.returnToQueue(ref, NoResource, job.Progress(s.now), &spec)
}

// SuspendFor is Suspend, to make room for a pending job.
func (s *State) SuspendFor(ref, by Ref, givenUp []int64) {
	s.note(Note{Kind: NotePreempted, Job: ref, By: by, Mode: ModeSuspend, Until: s.now, Allocation: s.Job(ref).Allocation})
	s.Suspend(ref, givenUp)
}
