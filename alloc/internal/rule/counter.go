package rule

import (
	"github.com/whypend/whypend/cluster"
)

// A counter is one kind of thing that a limit can count.
type counter struct {
	name string
	size bool // its amounts are bytes
	// resource is what it counts, if that is a resource; else NoResource.
	resource cluster.ResourceID
	// eachJob says that jobs do not add up: the bound holds for each alone.
	eachJob bool
	// distinctHosts says that jobs which share a host count it once.
	distinctHosts bool

	// used returns what a running job uses.
	used func(job *cluster.Job, a *cluster.Allocation) int64
	// usedOn returns what it uses on one of its hosts. Nil is nothing.
	usedOn func(a *cluster.Allocation, share int) int64
	// least returns the least that the job on trial would add to what a tally counts.
	least func(t *Trial, counted *tally, want Want) int64
}

// counterFor returns the counter for a name in a limit's Max.
func counterFor(state *cluster.State, name string) counter {
	for _, c := range []counter{jobsCounter(), hostsCounter(), billingCounter(state)} {
		if c.name == name && state.Hardware().ResourceID(name) == cluster.NoResource {
			return c
		}
	}
	return resourceCounter(state.Hardware(), name)
}

func resourceCounter(hardware *cluster.Hardware, name string) counter {
	r := hardware.ResourceID(name)
	return counter{
		name: name, size: r != cluster.NoResource && hardware.Resources()[r].Size, resource: r,
		used:   func(_ *cluster.Job, a *cluster.Allocation) int64 { return a.Total(r) },
		usedOn: func(a *cluster.Allocation, share int) int64 { return a.Amount(share, r) },
		least:  func(t *Trial, _ *tally, want Want) int64 { return t.Claims.least(want, r) },
	}
}

func jobsCounter() counter {
	return counter{
		name: cluster.LimitJobs, resource: cluster.NoResource,
		used:   func(*cluster.Job, *cluster.Allocation) int64 { return 1 },
		usedOn: func(*cluster.Allocation, int) int64 { return 1 },
		least:  func(*Trial, *tally, Want) int64 { return 1 },
	}
}

func hostsCounter() counter {
	return counter{
		name: cluster.LimitHosts, resource: cluster.NoResource, distinctHosts: true,
		used: func(_ *cluster.Job, a *cluster.Allocation) int64 { return int64(len(a.Shares)) },
		least: func(t *Trial, counted *tally, want Want) int64 {
			inUse := t.hostsInUse(counted)
			added, reusable := 0, len(inUse)
			for i := range t.Claims.List {
				if inUse[t.Claims.List[i].Host] == nil {
					added++
				} else {
					reusable--
				}
			}
			return int64(added + max(0, want.Hosts-reusable))
		},
	}
}

func billingCounter(state *cluster.State) counter {
	return counter{
		name: cluster.LimitBilling, resource: cluster.NoResource,
		used: func(_ *cluster.Job, a *cluster.Allocation) int64 { return state.Billed(a) },
		least: func(t *Trial, _ *tally, want Want) int64 {
			return t.Queue.Queue.Billing.Of(t.hardware, func(r cluster.ResourceID) int64 { return t.Claims.least(want, r) })
		},
	}
}

// timeCounter counts a limit's MaxTime.
func timeCounter() counter {
	return counter{
		name: "time", resource: cluster.NoResource, eachJob: true,
		used:  func(*cluster.Job, *cluster.Allocation) int64 { return 0 },
		least: func(t *Trial, _ *tally, _ Want) int64 { return t.View.Length },
	}
}
