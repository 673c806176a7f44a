package alloc

import (
	"slices"
	"sort"

	"github.com/whypend/whypend/cluster"
)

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

// ends is the running jobs that have a deadline, soonest first. Most sessions
// read them all, which takes a slice far less time than the state's tree.
type ends struct {
	list    []cluster.Release
	current bool
	edits   int // since it was last read
}

// maxEdits is about how many cost as much as making the list anew.
const maxEdits = 32

func (a *Allocator) runningEnds() []cluster.Release {
	e := &a.ends
	if !e.current {
		e.list = e.list[:0]
		a.state.EachRelease(func(release cluster.Release) bool {
			if release.Deadline < cluster.Forever {
				e.list = append(e.list, release)
			}
			return true
		})
	}
	e.current, e.edits = true, 0
	return e.list
}

// follow enters a job that has started (+1), or takes out one that has stopped (-1).
func (e *ends) follow(release cluster.Release, sign int64) {
	e.edits++
	if e.current = e.current && e.edits <= maxEdits; !e.current || release.Deadline >= cluster.Forever {
		return
	}
	i := sort.Search(len(e.list), func(i int) bool {
		other := &e.list[i]
		return other.Deadline > release.Deadline || other.Deadline == release.Deadline && other.Job >= release.Job
	})
	if sign > 0 {
		e.list = slices.Insert(e.list, i, release)
	} else {
		e.list = slices.Delete(e.list, i, i+1)
	}
}
