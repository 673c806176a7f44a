package avail

import (
	"slices"
	"sort"

	"github.com/whypend/whypend/cluster"
)

// Releases is what running jobs will give back, if they use their whole time
// limits. Promises ask for that many times between two changes, so it is cached.
type Releases struct {
	state  *cluster.State
	byHost []freeByDeadline

	list    []End
	current bool // list is up to date
	edits   int  // to list, since it was last read
}

// An End is a running job's deadline.
type End struct {
	cluster.Release
	// Host is the job's only host, or -1 if it has more or none. It spares most readers a look at the job.
	Host cluster.HostID
}

func (r *Releases) endOf(release cluster.Release) End {
	if shares := r.state.Job(release.Job).Allocation.Shares; len(shares) == 1 {
		return End{release, shares[0].Host}
	}
	return End{release, -1}
}

// A freeByDeadline is what one host has free after each of its jobs' deadlines.
type freeByDeadline struct {
	deadlines []int64 // soonest first
	free      []int64 // by resource: a row for now, and one for each deadline. Empty if out of date.
}

// maxEdits is about how many edits cost as much as making the list anew.
const maxEdits = 32

// NewReleases returns the releases of a state's running jobs.
func NewReleases(state *cluster.State) *Releases { return &Releases{state: state} }

// List returns the running jobs that have a deadline, soonest first. It lasts
// until a job starts or stops.
func (r *Releases) List() []End {
	if !r.current {
		r.list = r.list[:0]
		r.state.EachRelease(func(release cluster.Release) bool {
			if release.Deadline < cluster.Forever {
				r.list = append(r.list, r.endOf(release))
			}
			return true
		})
	}
	r.current, r.edits = true, 0
	return r.list
}

// Count follows a job that has started (+1) or stopped (-1).
func (r *Releases) Count(release cluster.Release, sign int64) {
	r.edits++
	r.current = r.current && r.edits <= maxEdits
	if !r.current || release.Deadline >= cluster.Forever {
		return
	}
	i := sort.Search(len(r.list), func(i int) bool { return !r.list[i].Before(release) })
	if sign > 0 {
		r.list = slices.Insert(r.list, i, r.endOf(release))
	} else {
		r.list = slices.Delete(r.list, i, i+1)
	}
}

// DeadlineMoved follows a change to the deadline of the job that holds an allocation.
func (r *Releases) DeadlineMoved(allocation *cluster.Allocation) {
	r.current = false
	r.HostsChanged(allocation)
}

// HostsChanged follows a change to the jobs on an allocation's hosts.
func (r *Releases) HostsChanged(allocation *cluster.Allocation) {
	for i := 0; r.byHost != nil && i < len(allocation.Shares); i++ {
		f := &r.byHost[allocation.Shares[i].Host]
		f.free = f.free[:0]
	}
}

// Next returns the first deadline of a job on a host after a time, or Forever.
func (r *Releases) Next(host cluster.HostID, after int64) int64 {
	for tenant := range r.state.Tenants(host) {
		if tenant.Deadline > after {
			return tenant.Deadline
		}
	}
	return cluster.Forever
}

// freeAt returns what a host has free, by resource, at a time after now.
func (r *Releases) freeAt(host cluster.HostID, at int64) []int64 {
	if r.byHost == nil {
		r.byHost = make([]freeByDeadline, r.state.Hardware().Len())
	}
	f, width := &r.byHost[host], len(r.state.Hardware().Resources())
	if len(f.free) == 0 {
		f.fill(r.state, host)
	}
	ended := 0
	for ended < len(f.deadlines) && f.deadlines[ended] <= at {
		ended++
	}
	return f.free[ended*width:][:width]
}

// firstFree returns the first time, now or at a deadline, at which a host has so much of each need free; or Forever.
func (r *Releases) firstFree(needs []cluster.Need, amounts []int64, host cluster.HostID) int64 {
	if r.byHost == nil || len(r.byHost[host].free) == 0 {
		r.freeAt(host, r.state.Now()) // fills it in
	}
	f, width, ended := &r.byHost[host], len(r.state.Hardware().Resources()), 0
	// What is free only grows from one deadline to the next, so each need carries on from the last.
	for i := range needs {
		for amounts[i] > 0 && f.free[ended*width+int(needs[i].Resource)] < amounts[i] {
			if ended == len(f.deadlines) {
				return cluster.Forever
			}
			ended++
		}
	}
	if ended == 0 {
		return r.state.Now()
	}
	return max(r.state.Now(), f.deadlines[ended-1])
}

// fill works out a host's rows from its jobs.
func (f *freeByDeadline) fill(state *cluster.State, host cluster.HostID) {
	resources := state.Hardware().Resources()
	f.deadlines = f.deadlines[:0]
	for r := range resources {
		f.free = append(f.free, 0)
		if !resources[r].Shared {
			f.free[r] = state.Free(cluster.ResourceID(r), host)
		}
	}
	for tenant := range state.Tenants(host) {
		row, allocation := len(f.free), state.Job(tenant.Job).Allocation
		f.deadlines, f.free = append(f.deadlines, tenant.Deadline), append(f.free, f.free[row-len(resources):]...)
		for column, amount := range allocation.Row(int(tenant.Share)) {
			f.free[row+int(allocation.Resources[column])] += amount
		}
	}
	if len(state.SuspendedJobs()) == 0 {
		return
	}
	// Slots that come free go first to the jobs that are suspended there.
	var owed int64
	for tenant := range state.Tenants(host) {
		owed += owedTo(state.Job(tenant.Job), tenant)
	}
	for slots := len(resources) + int(cluster.Slots); slots < len(f.free); slots += len(resources) {
		f.free[slots] = max(f.free[cluster.Slots], f.free[slots]-owed)
	}
}

// owedTo returns the slots that a suspended job takes back on a host as they come free, before anyone else can have them.
func owedTo(job *cluster.Job, tenant *cluster.Tenant) int64 {
	if job.Spec.Hold {
		return 0
	}
	return job.GivenUp(int(tenant.Share))
}
