package sched

import (
	"github.com/whypend/whypend/alloc"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/trace"
)

// Header returns the head of a record about a job in a state's latest session.
func Header(state *cluster.State, id cluster.JobID, user string) trace.Header {
	return trace.Header{Job: id.String(), Selector: trace.Selector(id), User: user, Session: state.Session(), Time: state.Now(),
		Epoch: state.Setup().Origin.Epoch, Policy: state.Setup().Policy.Pick.String()}
}

// Outcome returns the outcome of a job that got an allocation.
func Outcome(state *cluster.State, allocation *cluster.Allocation) trace.Outcome {
	outcome := trace.Outcome{Placed: true, HostsTotal: len(allocation.Shares)}
	for _, share := range allocation.Shares[:min(len(allocation.Shares), trace.OutcomeHosts)] {
		outcome.Hosts = append(outcome.Hosts, state.Hardware().Host(share.Host).Name)
	}
	return outcome
}

// newRecord returns nil for a job that is not traced.
func (s *Scheduler) newRecord(ref cluster.Ref) *trace.Record {
	job := s.state.Job(ref)
	if !s.Control.Wants(job.Spec.ID, job.Element) {
		return nil
	}
	record := s.Control.NewRecord(Header(s.state, job.ID(), job.Spec.User))
	record.Position = s.position
	if job.Spec.Fault == cluster.FaultArena {
		record.Starve()
	}
	return record
}

// recordNoDecision reports whether the allocator will not see a job, and then finishes its
// record. Otherwise it begins the record with the job's fair share, if that sets the order.
func (s *Scheduler) recordNoDecision(ref cluster.Ref, record *trace.Record) bool {
	if gates := s.allocator.Gates(ref); len(gates) > 0 {
		record.Kind, record.Reason = trace.NoSchedObj, gates[0]
		return true
	}
	if s.backfill.stopped {
		blockers := s.allocator.Blockers()
		record.Kind = trace.PendNoReason
		record.Reason = trace.Reason{Kind: trace.QueueBlocked, By: s.state.Job(blockers[len(blockers)-1]).ID().String()}
		return true
	}
	if bound := s.Bound(ref); bound.Kind != trace.NoReason {
		record.Kind, record.Reason = trace.PendNoReason, bound
		return true
	}
	if shares := s.line.shares; shares != nil {
		for _, standing := range shares.payerOf(s.state.Job(ref)).reasons() {
			record.Add(trace.Entry{Type: trace.Event, Reason: standing})
		}
	}
	return false
}

func (s *Scheduler) recordVictim(victim alloc.Victim, record *trace.Record) {
	if record != nil {
		record.Add(trace.Entry{Type: trace.Event, Reason: victim.Reason(s.state)})
	}
}

// recordOutcome finishes a decision's record. The journal's notes from an index on say
// what the job's start did to cached data.
func (s *Scheduler) recordOutcome(record *trace.Record, decision alloc.Decision, notes int) {
	switch decision.Stop {
	case alloc.Failed:
		record.Kind, record.Reason = trace.InternalError, decision.Reason
	case alloc.Placed:
		record.Outcome = Outcome(s.state, decision.Allocation)
	}
	for note := range s.state.Journal(notes) {
		resource := s.state.Hardware().Resources()[note.Resource]
		event := trace.Reason{Kind: trace.CacheEvicted, Resource: resource.Name, Size: resource.Size, Need: note.Units,
			By: note.Key, Detail: s.state.Hardware().Host(note.Host).Name}
		switch {
		case note.Kind == cluster.NoteCached:
			continue
		case note.Kind == cluster.NoteReused:
			event.Kind = trace.CacheReused
		case note.Spilled:
			event.Kind = trace.CacheSpilled
		}
		record.Add(trace.Entry{Type: trace.Event, Reason: event})
	}
}

// recordExempt names the jobs that a job could preempt, but for their exempt time.
func (s *Scheduler) recordExempt(ref cluster.Ref, record *trace.Record) {
	for _, victim := range s.allocator.VictimsOnceNotExempt(ref, 0) {
		if victim.ExemptUntil > s.state.Now() {
			s.recordVictim(victim, record)
		}
	}
}
