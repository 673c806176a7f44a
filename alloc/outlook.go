package alloc

import "github.com/whypend/whypend/cluster"

// An outlook is what a host will have free, if its jobs use their whole limits.
// A session's promises ask for that many times, and the jobs seldom change.
type outlook struct {
	deadlines []int64 // of its jobs, soonest first
	free      []int64 // by resource: a row for now, and one for each deadline. Empty if out of date.
	width     int
}

func (a *Allocator) outlookOf(host cluster.HostID) *outlook {
	if a.outlooks == nil {
		a.outlooks = make([]outlook, a.hardware.Len())
	}
	o := &a.outlooks[host]
	if len(o.free) == 0 {
		o.work(a.state, host)
	}
	return o
}

// dropOutlooks follows a change to a job on some hosts.
func (a *Allocator) dropOutlooks(allocation *cluster.Allocation) {
	for i := 0; a.outlooks != nil && i < len(allocation.Shares); i++ {
		o := &a.outlooks[allocation.Shares[i].Host]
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

// freeAt returns the free amounts, by resource, at a time after now.
func (o *outlook) freeAt(at int64) []int64 {
	ended := 0
	for ended < len(o.deadlines) && o.deadlines[ended] <= at {
		ended++
	}
	return o.free[ended*o.width:][:o.width]
}
