package alloc

import (
	"slices"
	"strings"

	"github.com/whypend/whypend/alloc/internal/avail"
	"github.com/whypend/whypend/alloc/internal/index"
	"github.com/whypend/whypend/alloc/internal/request"
	"github.com/whypend/whypend/alloc/internal/rule"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/trace"
)

// A Victim is a running job that must make way for a pending one.
type Victim struct {
	Job  cluster.Ref
	Mode cluster.PreemptMode
	// ExemptUntil is when it can be preempted at the earliest, and Gone when its grace time would then be over.
	ExemptUntil, Gone int64
}

// Reason says what delays a victim's preemption, or else what preemption does to it.
func (v Victim) Reason(state *cluster.State) trace.Reason {
	job := state.Job(v.Job)
	reason := trace.Reason{Kind: trace.Preempted, By: job.ID().String(), Detail: job.Allocation.Queue, At: job.Start}
	switch {
	case v.ExemptUntil > state.Now():
		reason.Kind, reason.Until = trace.StillExempt, v.ExemptUntil
	case v.Gone > state.Now():
		reason.Kind, reason.Until = trace.GraceTime, v.Gone
	case v.Mode == cluster.ModeCancel:
		reason.Kind = trace.PreemptCancels
	case v.Mode == cluster.ModeSuspend:
		reason.Kind = trace.PreemptSuspends
	}
	return reason
}

// rightsDependOnChoice reports whether a job has several QOS, and its QOS decides whom it may preempt.
func (a *Allocator) rightsDependOnChoice(ref cluster.Ref) bool {
	return a.policy.Preempt == cluster.PreemptByQOS && strings.Contains(a.state.Job(ref).Spec.QOS, ",")
}

// preemptorIn gives a job with several QOS the rights of the one that it would run under.
// To learn which that is, it begins an attempt, so none may be under way.
func (a *Allocator) preemptorIn(ref cluster.Ref, queue *request.InQueue) cluster.Preemptor {
	qos := a.state.Job(ref).Spec.QOS
	if a.rightsDependOnChoice(ref) {
		qos = a.begin(ref, queue, NoFaults).trial.QOS
	}
	return a.state.PreemptorIn(queue.Queue, qos)
}

// victimsIn returns the indexes in which every job that a job may preempt from one of
// its queues counts as gone. With no such job they are those of the cluster as it is.
func (a *Allocator) victimsIn(ref cluster.Ref, queue *request.InQueue) *indexes {
	if a.policy.Preempt == cluster.PreemptOff || queue.Queue == nil {
		return &a.asItIs
	}
	preemptor := a.preemptorIn(ref, queue)
	x, known := a.byPreemptor[preemptor]
	if !known {
		if a.state.OutranksAny(preemptor) {
			x = a.newIndexes(rule.LossesTo(a.state, preemptor))
		}
		a.byPreemptor[preemptor] = x
	}
	if x == nil || !x.victims.Any() {
		return &a.asItIs
	}
	return x
}

// withoutVictimsOf is victimsIn for the job's highest queue.
func (a *Allocator) withoutVictimsOf(ref cluster.Ref) *indexes {
	return a.victimsIn(ref, a.queuesOf(ref)[0])
}

// HasVictims reports whether any running job is one that a pending job may evict.
func (a *Allocator) HasVictims(ref cluster.Ref) bool {
	if a.rightsDependOnChoice(ref) {
		return slices.ContainsFunc(a.queuesOf(ref), func(queue *request.InQueue) bool { return a.victimsIn(ref, queue) != &a.asItIs })
	}
	return a.withoutVictimsOf(ref) != &a.asItIs
}

func (a *Allocator) newIndexes(test avail.LossTest) *indexes {
	victims := avail.NewVictims(a.state, test)
	x := &indexes{victims: victims, hosts: index.NewHosts(avail.FreeNow{State: a.state, Victims: victims}, a.options.Without)}
	a.evicting = append(a.evicting, x)
	return x
}

func (x *indexes) follow(allocation *cluster.Allocation, change avail.Change) {
	if change.Gained {
		x.hosts.Follow(allocation, -1)
	} else if change.Any {
		x.hosts.Follow(allocation, +1)
	}
}

// beginPreempting is begin. Under a Ranked policy, all that the job may preempt count as gone.
func (a *Allocator) beginPreempting(ref cluster.Ref, queue *request.InQueue, assume Assume) *attempt {
	if !a.policy.Preempt.Ranked() || assume&Empty != 0 {
		return a.begin(ref, queue, assume)
	}
	return a.beginWith(a.victimsIn(ref, queue), ref, queue, assume, nil)
}

// DecidePreempting is Decide, but under a Ranked policy a job that lacks room is
// tried again without the jobs that it may preempt now.
func (a *Allocator) DecidePreempting(ref cluster.Ref, assume Assume) Decision {
	decision := a.Decide(ref, assume, nil)
	if decision.Stop != Room || !a.policy.Preempt.Ranked() || assume&Empty != 0 {
		return decision
	}
	for _, queue := range a.queuesOf(ref) {
		if !a.admits(ref, queue, assume) {
			continue
		}
		t := a.beginPreempting(ref, queue, assume)
		if t.decide(); t.result.Stop == Placed {
			return t.result
		}
	}
	return decision
}

// MayPreemptOnItsHosts reports whether a job that it may preempt, now or later, runs in one of a job's queues.
func (a *Allocator) MayPreemptOnItsHosts(ref cluster.Ref) bool {
	state := a.state
	for _, queue := range a.queuesOf(ref) {
		if queue.Queue == nil {
			continue
		}
		preemptor, hosts := a.preemptorIn(ref, queue), state.QueueHosts(state.QueueIndex(queue.QueueName))
		for _, job := range state.Running() {
			if _, may := rule.MayPreempt(state, preemptor, job, job.Allocation); may && rule.UsesAny(job.Allocation, hosts) {
				return true
			}
		}
	}
	return false
}

// Victims returns the jobs that must go for one to start under a Ranked policy: none if
// it needs none, or would not fit even with all of them gone. Like Slurm, it
// preempts in a higher queue of the job's rather than take free room in a lower.
func (a *Allocator) Victims(ref cluster.Ref, assume Assume) []Victim {
	return a.findVictims(ref, assume, a.state.Now())
}

// VictimsOnceNotExempt is Victims for when no running job is exempt any more.
func (a *Allocator) VictimsOnceNotExempt(ref cluster.Ref, assume Assume) []Victim {
	return a.findVictims(ref, assume, cluster.Forever-1)
}

// findVictims is Victims among the jobs that are no longer exempt at some time.
func (a *Allocator) findVictims(ref cluster.Ref, assume Assume, at int64) []Victim {
	for _, queue := range a.queuesOf(ref) {
		if !a.admits(ref, queue, assume) {
			continue
		}
		s := victimSearch{allocator: a, job: ref, queue: queue, assume: assume | NoFaults}
		switch s.decide(&a.asItIs).Stop {
		case Placed:
			return nil
		case Room:
			if at == a.state.Now() && s.decide(a.victimsIn(ref, queue)).Stop != Placed {
				continue
			}
			if victims := s.needed(s.candidates(at)); len(victims) > 0 {
				return victims
			}
		}
	}
	return nil
}
