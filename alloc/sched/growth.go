package sched

import (
	"github.com/whypend/whypend/alloc"
	"github.com/whypend/whypend/cluster"
)

// maxStuck is how often a job is preempted for growth, without getting any
// further, before it is left to wait.
const maxStuck = 10

// serveGrowth lets the jobs that wait to grow do so, the longest running first.
func serveGrowth(allocator *alloc.Allocator) {
	state := allocator.State()
	for again := true; again; {
		again = false
		for _, ref := range state.Growers() {
			if !state.Job(ref).WaitsToGrow() {
				continue
			}
			short, lacks := state.Shortfall(ref)
			if !lacks {
				allocator.Grow(ref)
			} else if victim := growthVictim(state, ref, short); victim != cluster.NoJob {
				allocator.Requeue(victim, short.Resource)
				again = true
				break
			}
		}
	}
}

// growthVictim returns the most recently started holder of what a job is short
// of, which may be the job itself, or NoJob if the job is to wait.
func growthVictim(state *cluster.State, ref cluster.Ref, short cluster.GrowthShortfall) cluster.Ref {
	stuck := func(ref cluster.Ref) bool {
		requeues := state.Job(ref).Requeues
		return requeues != nil && requeues.Stuck >= maxStuck
	}
	victim := cluster.NoJob
	if !state.Hardware().Resources()[short.Resource].Preempt || short.OverCap || stuck(ref) {
		return victim
	}
	for tenant := range state.Tenants(short.Host) {
		holds := state.Job(tenant.Job).Allocation.Amount(int(tenant.Share), short.Resource) > 0
		if holds && (victim == cluster.NoJob || state.CompareAge(tenant.Job, victim) > 0) {
			victim = tenant.Job
		}
	}
	if victim != cluster.NoJob && stuck(victim) {
		return cluster.NoJob
	}
	return victim
}
