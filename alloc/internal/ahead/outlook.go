package ahead

import "github.com/whypend/whypend/cluster"

// An outlook is what a host will have free, if its jobs use their whole limits.
// A session's promises ask for that many times, and the jobs seldom change.
type outlook struct {
	deadlines []int64 // of its jobs, soonest first
	free      []int64 // by resource: a row for now, and one for each deadline. Empty if out of date.
	width     int
}

// Outlooks are those of one state's hosts, each worked out when it is asked for.
type Outlooks struct{ byHost []outlook }

// FreeAt returns what a host has free, by resource, at a time after now.
func (all *Outlooks) FreeAt(state *cluster.State, host cluster.HostID, at int64) []int64 {
	if all.byHost == nil {
		all.byHost = make([]outlook, state.Hardware().Len())
	}
	o := &all.byHost[host]
	if len(o.free) == 0 {
		o.work(state, host)
	}
	ended := 0
	for ended < len(o.deadlines) && o.deadlines[ended] <= at {
		ended++
	}
	return o.free[ended*o.width:][:o.width]
}

// Drop follows a change to a job on some hosts.
func (all *Outlooks) Drop(allocation *cluster.Allocation) {
	for i := 0; all.byHost != nil && i < len(allocation.Shares); i++ {
		o := &all.byHost[allocation.Shares[i].Host]
		o.free = o.free[:0]
	}
}

func (o *outlook) work(state *cluster.State, host cluster.HostID) {
	o.deadlines, o.width = o.deadlines[:0], len(state.Hardware().Resources())
	for r, resource := range state.Hardware().Resources() {
		o.free = append(o.free, 0)
		if !resource.Shared {
			o.free[r] = state.Free(cluster.ResourceID(r), host)
		}
	}
	for tenant := range state.Tenants(host) {
		row, allocation := len(o.free), state.Job(tenant.Job).Allocation
		o.deadlines, o.free = append(o.deadlines, tenant.Deadline), append(o.free, o.free[row-o.width:]...)
		for column, amount := range allocation.Row(int(tenant.Share)) {
			o.free[row+int(allocation.Resources[column])] += amount
		}
	}
}
