package avail

import "github.com/whypend/whypend/cluster"

// Victims is the running jobs that some kind of job may evict, and what each
// host would have free with all of them gone.
type Victims struct {
	state    *cluster.State
	includes func(*cluster.Job, *cluster.Allocation) bool
	count    int
	free     [][]int64 // by resource, then host
	total    []int64   // by resource: what the victims hold in all
}

// NewVictims returns the running jobs that pass a test. Its answer for a job
// must stay the same while the job runs.
func NewVictims(state *cluster.State, includes func(*cluster.Job, *cluster.Allocation) bool) *Victims {
	hardware := state.Hardware()
	v := &Victims{state: state, includes: includes, total: make([]int64, len(hardware.Resources())), free: make([][]int64, len(hardware.Resources()))}
	for r, resource := range hardware.Resources() {
		if resource.Shared {
			continue
		}
		v.free[r] = make([]int64, (hardware.Len()+63)/64*64)
		for host := range cluster.HostID(hardware.Len()) {
			v.free[r][host] = state.Free(cluster.ResourceID(r), host)
		}
	}
	for _, job := range state.Running() {
		if includes(job, job.Allocation) {
			v.Count(job, job.Allocation, +1)
		}
	}
	return v
}

// Any reports whether there is a job to evict.
func (v *Victims) Any() bool { return v.count > 0 }

// Count follows a job that has started (+1) or stopped (-1). It reports whether
// that changed what is free with the victims gone.
func (v *Victims) Count(job *cluster.Job, allocation *cluster.Allocation, sign int64) (changed bool) {
	if v.includes(job, allocation) {
		v.count += int(sign)
		for r := range v.total {
			v.total[r] += sign * allocation.Total(cluster.ResourceID(r))
		}
	}
	for _, share := range allocation.Shares {
		for _, r := range allocation.Resources {
			free := v.freeAt(r, share.Host, -cluster.Forever)
			changed = changed || free != v.free[r][share.Host]
			v.free[r][share.Host] = free
		}
	}
	return changed
}

// freeAt returns what a host has free with the victims gone, and the jobs whose deadlines have come by a time.
func (v *Victims) freeAt(r cluster.ResourceID, host cluster.HostID, at int64) int64 {
	free := v.state.Free(r, host)
	for tenant := range v.state.Tenants(host) {
		if job := v.state.Job(tenant.Job); tenant.Deadline <= at || v.includes(job, job.Allocation) {
			free += job.Allocation.Amount(int(tenant.Share), r)
		}
	}
	return free
}

// FreeNow is what each host has free now: as the state has it, or with some victims gone.
type FreeNow struct {
	State   *cluster.State
	Victims *Victims // may be nil
}

// On returns what a host has free of a resource.
func (f FreeNow) On(r cluster.ResourceID, host cluster.HostID) int64 {
	if f.Victims != nil {
		return f.Victims.free[r][host]
	}
	return f.State.Free(r, host)
}

// Block returns On for the 64 hosts of one word of a host set, for reading only.
func (f FreeNow) Block(r cluster.ResourceID, word int) *[64]int64 {
	if f.Victims != nil {
		return (*[64]int64)(f.Victims.free[r][word*64:])
	}
	return f.State.FreeBlock(r, word)
}
