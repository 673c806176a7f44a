package alloc

import (
	"cmp"
	"slices"
	"sort"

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

// Reason says what stands between a victim and its room, or else what happens to it.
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

// victimsIn returns the indexes that count as gone all whom a job may preempt
// from one of its queues. With no such job they are those of the cluster as it is.
func (a *Allocator) victimsIn(ref cluster.Ref, queue *request.InQueue) *indexes {
	if a.policy.Preempt == cluster.PreemptOff || queue.Queue == nil {
		return &a.asItIs
	}
	preemptor := a.state.PreemptorIn(queue.Queue, a.state.Job(ref).Spec.QOS)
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

// beginPreempting is begin, with the jobs gone that the policy's promises count as gone.
func (a *Allocator) beginPreempting(ref cluster.Ref, queue *request.InQueue, assume Assume) *attempt {
	if !a.policy.Preempt.Ranked() || assume&Empty != 0 {
		return a.begin(ref, queue, assume)
	}
	return a.beginWith(a.victimsIn(ref, queue), ref, queue, assume, nil)
}

// DecidePreempting is Decide, but under a Ranked policy a job that lacks room is
// also tried with all gone whom it may preempt now.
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
	state, spec := a.state, a.state.Job(ref).Spec
	for _, queue := range state.QueuesOf(&spec.Ask) {
		preemptor := state.PreemptorIn(&state.Setup().Queues[queue], spec.QOS)
		for _, job := range state.Running() {
			if _, may := rule.MayPreempt(state, preemptor, job, job.Allocation); may && rule.UsesAny(job.Allocation, state.QueueHosts(queue)) {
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

// findVictims passes over the jobs that are exempt at a time.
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

// A victimSearch finds whom a job preempts in one of its queues.
type victimSearch struct {
	allocator *Allocator
	job       cluster.Ref
	queue     *request.InQueue
	assume    Assume
}

func (s victimSearch) decide(x *indexes) Decision {
	t := s.allocator.beginWith(x, s.job, s.queue, s.assume, nil)
	t.decide()
	return t.result
}

// candidates returns the possible victims on hosts that the job could use, in the order in which Slurm tries them.
func (s victimSearch) candidates(at int64) []Victim {
	type ranked struct {
		Victim
		rank int64
		job  *cluster.Job
	}
	state, hosts := s.allocator.state, newHostSet(s.allocator.hardware)
	for _, term := range s.queue.Terms {
		for _, p := range term.Parts {
			hosts.InPlaceUnion(p.Selection.Matching)
		}
	}
	var all []ranked
	preemptor := state.PreemptorIn(s.queue.Queue, state.Job(s.job).Spec.QOS)
	for ref, job := range state.Running() {
		if !rule.UsesAny(job.Allocation, hosts) {
			continue
		}
		terms, may := rule.MayPreempt(state, preemptor, job, job.Allocation)
		v := Victim{Job: ref, Mode: terms.Mode, ExemptUntil: cluster.Later(job.Start, terms.Exempt)}
		if !may || v.ExemptUntil > at || v.ExemptUntil >= job.Deadline && terms.Exempt > 0 || v.Mode == cluster.ModeSuspend && job.WaitsToGrow() {
			continue
		}
		v.Gone = min(job.Deadline, cluster.Later(max(v.ExemptUntil, state.Now()), terms.GraceFor(job)))
		all = append(all, ranked{v, terms.Rank, job})
	}
	youngestFirst := state.Setup().Preemption.YoungestFirst
	slices.SortFunc(all, func(a, b ranked) int {
		// Those that are still exempt come last, the soonest first.
		byExemption := cmp.Compare(max(a.ExemptUntil, state.Now()), max(b.ExemptUntil, state.Now()))
		if youngestFirst {
			return cmp.Or(byExemption, cmp.Compare(b.job.Start, a.job.Start), a.job.ID().Compare(b.job.ID()))
		}
		return cmp.Or(byExemption, cmp.Compare(a.rank, b.rank), cmp.Compare(len(a.job.Allocation.Shares), len(b.job.Allocation.Shares)),
			a.job.ID().Compare(b.job.ID()))
	})
	victims := make([]Victim, len(all))
	for i := range all {
		victims[i] = all[i].Victim
	}
	return victims
}

// needed takes candidates in order until the job fits, and then lets those stay that can.
func (s victimSearch) needed(candidates []Victim) []Victim {
	a, gone := s.allocator, 0
	defer func() { a.supposeBack(candidates[:gone]...) }()
	withoutFirst := func(count int) Decision {
		if count > gone {
			a.supposeGone(candidates[gone:count]...)
		} else {
			a.supposeBack(candidates[count:gone]...)
		}
		gone = count
		return s.decide(a.supposed())
	}
	// The first few mostly do, so the count doubles before it is halved.
	tooFew, enough := 0, min(1, len(candidates))
	for withoutFirst(enough).Stop != Placed {
		if enough == len(candidates) {
			return nil
		}
		tooFew, enough = enough, min(2*enough, len(candidates))
	}
	enough = tooFew + 1 + sort.Search(enough-tooFew-1, func(i int) bool { return withoutFirst(tooFew+1+i).Stop == Placed })
	hosts := newHostSet(a.hardware)
	for _, share := range withoutFirst(enough).Allocation.Shares {
		hosts.Set(uint(share.Host))
	}
	var there, elsewhere []Victim
	for _, v := range candidates[:enough] {
		if rule.UsesAny(a.state.Job(v.Job).Allocation, hosts) {
			there = append(there, v)
		} else {
			elsewhere = append(elsewhere, v)
		}
	}
	if !s.spares(elsewhere...) {
		there = slices.Clone(candidates[:enough])
	}
	for i := len(there) - 1; i >= 0; i-- {
		if s.spares(there[i]) {
			there = slices.Delete(there, i, i+1)
		}
	}
	return there
}

// spares lets some victims stay, if the job still fits then.
func (s victimSearch) spares(victims ...Victim) bool {
	s.allocator.supposeBack(victims...)
	if s.decide(s.allocator.supposed()).Stop == Placed {
		return true
	}
	s.allocator.supposeGone(victims...)
	return false
}

// supposed returns the indexes that count as gone only the jobs given to supposeGone.
func (a *Allocator) supposed() *indexes {
	if a.supposing == nil {
		a.supposing = a.newIndexes(func(*cluster.Job, *cluster.Allocation) (avail.Loss, int64) {
			return avail.LosesNothing, cluster.Forever
		})
	}
	return a.supposing
}

func (a *Allocator) supposeGone(victims ...Victim) {
	for _, v := range victims {
		a.suppose(v.Job, rule.LossIn(v.Mode))
	}
}

func (a *Allocator) supposeBack(victims ...Victim) {
	for _, v := range victims {
		a.suppose(v.Job, avail.LosesNothing)
	}
}

func (a *Allocator) suppose(ref cluster.Ref, loss avail.Loss) {
	x, allocation := a.supposed(), a.state.Job(ref).Allocation
	x.follow(allocation, x.victims.Set(ref, allocation, loss))
}
