package sched

import (
	"slices"

	"github.com/whypend/whypend/alloc"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/trace"
)

// anyMayPreempt reports whether the policy, the queues and the QOS let some job preempt another.
func anyMayPreempt(state *cluster.State) bool {
	setup := state.Setup()
	return slices.ContainsFunc(setup.Queues, func(q cluster.Queue) bool { return state.OutranksAny(state.PreemptorIn(&q, "")) }) ||
		slices.ContainsFunc(setup.QOS, func(q cluster.QOS) bool { return state.OutranksAny(state.PreemptorIn(&setup.Queues[0], q.Name)) })
}

// decidePreempting makes room for a job, if it lacks only that and its victims have enough, and decides it.
func (s *Scheduler) decidePreempting(ref cluster.Ref, record *trace.Record) alloc.Decision {
	if !s.policy.Preempt.Ranked() {
		for _, victim := range (eviction{s.allocator, s.state, ref}).victims() {
			s.preempt(alloc.Victim{Job: victim, Mode: cluster.ModeRequeue, ExemptUntil: s.state.Now(), Gone: s.state.Now()}, ref, record)
		}
		return s.allocator.Decide(ref, 0, record)
	}
	// What a victim leaves goes first to the jobs that it had suspended, so the search may have to be made again.
	for {
		victims := s.allocator.Victims(ref, 0)
		stopped := slices.DeleteFunc(slices.Clone(victims), func(v alloc.Victim) bool { return v.Mode == cluster.ModeSuspend })
		if len(stopped) == 0 {
			return s.decideSuspending(ref, victims, record)
		}
		for _, victim := range stopped {
			s.preempt(victim, ref, record)
		}
		if slices.ContainsFunc(stopped, func(v alloc.Victim) bool { return s.state.Job(v.Job).OnHosts() }) {
			return s.allocator.Decide(ref, 0, record)
		}
	}
}

// preempt requeues or cancels a victim, or gives it notice.
func (s *Scheduler) preempt(victim alloc.Victim, by cluster.Ref, record *trace.Record) {
	s.recordVictim(victim, record)
	notes := s.state.JournalLen()
	s.line.readAll() // before the victim rejoins the state's queue, or the line would read it too
	s.allocator.Preempt(victim.Job, by)
	if s.state.JournalLen() > notes { // else it has notice already
		s.preempted++
	}
	if s.state.Job(victim.Job).State == cluster.Pending {
		s.line.addEvicted(victim.Job)
	}
}

func (s *Scheduler) decideSuspending(ref cluster.Ref, victims []alloc.Victim, record *trace.Record) alloc.Decision {
	if len(victims) == 0 {
		return s.allocator.Decide(ref, 0, record)
	}
	for _, victim := range victims {
		s.recordVictim(victim, record)
	}
	s.preempted += len(victims)
	return s.allocator.DecideSuspending(ref, victims, record)
}

// afterPreempting follows the turn of a job that has preempted others.
func (s *Scheduler) afterPreempting(started bool) {
	s.allocator.PlanResumes()
	// The victims may have left more than the job took, and the jobs ahead of it have had their turns.
	if started && s.policy.Preempt.Ranked() {
		s.state.CallSession()
	}
}
