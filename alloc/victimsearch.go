package alloc

import (
	"cmp"
	"slices"
	"sort"

	"github.com/whypend/whypend/alloc/internal/avail"
	"github.com/whypend/whypend/alloc/internal/request"
	"github.com/whypend/whypend/alloc/internal/rule"
	"github.com/whypend/whypend/cluster"
)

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
	preemptor := s.allocator.preemptorIn(s.job, s.queue)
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
	// The first few are mostly enough, so the count doubles until the job fits, and a binary search follows.
	tooFew, enough := 0, min(1, len(candidates))
	for withoutFirst(enough).Stop != Placed {
		if enough == len(candidates) {
			return nil
		}
		tooFew, enough = enough, min(2*enough, len(candidates))
	}
	enough = tooFew + 1 + sort.Search(enough-tooFew-1, func(i int) bool { return withoutFirst(tooFew+1+i).Stop == Placed })
	return s.spareAllItCan(candidates[:enough], withoutFirst(enough).Allocation)
}

// spareAllItCan takes victims that are supposed gone, and the job's placement without them.
// It lets each stay that the job can do without, and returns the others. Those off the
// placement's hosts are tried all at once, and the rest one by one, the last first.
func (s victimSearch) spareAllItCan(gone []Victim, placement *cluster.Allocation) []Victim {
	hosts := hostSetOf(s.allocator.hardware, placement)
	var needed, elsewhere []Victim
	for _, v := range gone {
		if rule.UsesAny(s.allocator.state.Job(v.Job).Allocation, hosts) {
			needed = append(needed, v)
		} else {
			elsewhere = append(elsewhere, v)
		}
	}
	if !s.spares(elsewhere...) {
		needed = slices.Clone(gone)
	}
	for i := len(needed) - 1; i >= 0; i-- {
		if s.spares(needed[i]) {
			needed = slices.Delete(needed, i, i+1)
		}
	}
	return needed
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
