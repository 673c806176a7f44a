package avail

import (
	"iter"

	"github.com/whypend/whypend/cluster"
)

// Tenants yields the jobs that hold slots on a host when the window starts, each with the index of its share.
func (v *View) Tenants(host cluster.HostID) iter.Seq2[*cluster.Job, int] {
	return v.TenantsAt(host, v.From)
}

// TenantsAt is Tenants for some other time.
func (v *View) TenantsAt(host cluster.HostID, at int64) iter.Seq2[*cluster.Job, int] {
	return v.tenants(host, at, false)
}

// Residents is Tenants with the victims that would only be suspended. Those keep all but their slots.
func (v *View) Residents(host cluster.HostID) iter.Seq2[*cluster.Job, int] {
	return v.tenants(host, v.From, true)
}

func (v *View) tenants(host cluster.HostID, at int64, suspendedToo bool) iter.Seq2[*cluster.Job, int] {
	return func(yield func(*cluster.Job, int) bool) {
		if v.empty {
			return
		}
		for tenant := range v.state.Tenants(host) {
			job := v.state.Job(tenant.Job)
			loss := LosesNothing
			if v.now.Victims != nil {
				loss = v.now.Victims.losses[tenant.Job]
			}
			gone := at > v.state.Now() && tenant.Deadline <= at || loss == LosesAll || loss == LosesSlots && !suspendedToo
			if !gone && !yield(job, int(tenant.Share)) {
				return
			}
		}
	}
}

// ShareSlots sets the view up for a job that may share slots with others of its queue.
func (v *View) ShareSlots(queue *cluster.Queue, ask *cluster.Ask) {
	v.queue, v.JobsPerSlot = queue, queue.JobsPerSlot(ask)
}

// sharedSlots returns the slots that a job which shares them can have on a host. Each
// slot counts JobsPerSlot times, unless a job that does not share holds it. No job gets
// one slot twice.
func (v *View) sharedSlots(host cluster.HostID, at int64) int64 {
	total := v.hardware.Total(cluster.Slots, host)
	open := total
	for job, share := range v.TenantsAt(host, at) {
		if job.Allocation.Queue != v.queue.Name || v.queue.JobsPerSlot(&job.Spec.Ask) == 1 {
			open -= job.Allocation.Amount(share, cluster.Slots)
		}
	}
	open = max(0, min(open, cluster.MaxTasks))
	return min(open, v.freeAt(cluster.Slots, host, at)+open*int64(v.JobsPerSlot-1))
}
