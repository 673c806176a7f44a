package sure

import (
	"slices"

	"github.com/bits-and-blooms/bitset"

	"github.com/whypend/whypend/alloc/explain"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/render"
)

// A plan is the hosts that the real scheduler keeps for a pending job.
type plan struct {
	job   cluster.Ref
	start int64
	hosts *bitset.BitSet
}

func (j *Judge) schedulerPlans() []plan {
	if j.plans != nil {
		return j.plans
	}
	j.plans = []plan{}
	for waiting := range j.state.Queue() {
		job := j.state.Job(waiting.Ref)
		notes := notesOf(job)
		if notes.PlannedOn == "" || notes.Estimate == nil || job.Held() {
			continue
		}
		if hosts, err := j.state.Hardware().HostSet(notes.PlannedOn); err == nil {
			j.plans = append(j.plans, plan{waiting.Ref, *notes.Estimate, hosts})
		}
	}
	return j.plans
}

// planDoubt objects to a start now on a host that the real scheduler keeps for a job ahead.
// whypend makes its own plans, and where many hosts are alike it may keep other ones.
func (j *Judge) planDoubt(o explain.Outcome) string {
	state := j.state
	if o.Cause != explain.Ready || o.Allocation == nil || state.Now() != state.Began() {
		return ""
	}
	job := state.Job(o.Job)
	end := cluster.Later(state.Now(), j.requestsOf(job)[0].TimeLimit(job.Spec))
	for _, p := range j.schedulerPlans() {
		kept := slices.IndexFunc(o.Allocation.Shares, func(s cluster.Share) bool { return p.hosts.Test(uint(s.Host)) })
		if p.start < end && kept >= 0 && j.isAhead(p.job, o.Job) {
			return "the scheduler keeps " + state.Hardware().Host(o.Allocation.Shares[kept].Host).Name + " for job " +
				render.WordsFor(state).Job(state.Job(p.job).ID()) + ", which is ahead in line and would be delayed"
		}
	}
	return ""
}
