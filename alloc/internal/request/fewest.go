package request

import (
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/resreq"
)

// hostSizes is the most that any one of a part's hosts has, when it is empty.
type hostSizes struct{ tasks, units int }

// FewestHosts returns on how few of the part's largest hosts so many tasks would fit.
func (p *Part) FewestHosts(tasks int) int {
	hosts, fixed := p.Hosts(tasks)
	if fixed {
		return hosts
	}
	if p.largest == (hostSizes{}) {
		p.largest = p.largestHosts()
	}
	return max(hosts, (tasks+p.largest.tasks-1)/p.largest.tasks, (p.Pool+p.largest.units-1)/p.largest.units)
}

func (p *Part) largestHosts() hostSizes {
	most := hostSizes{tasks: 1, units: 1}
	for id := range p.Selection.Matching.EachSet() {
		host := cluster.HostID(id)
		tasks, units := min(p.hardware.Total(cluster.Slots, host), int64(p.Largest)), int64(cluster.MaxTasks)
		if p.Place.Cores {
			tasks = min(tasks, p.hardware.Total(cluster.Slots, host)/int64(max(1, p.hardware.Host(host).Threads)))
		}
		for i := range p.Needs {
			need := &p.Needs[i]
			total := p.hardware.Total(need.Resource, host)
			if each := need.Per[resreq.PerTask] + need.Per[resreq.PerSlot]; each > 0 {
				tasks = min(tasks, total/each)
			}
			if each := need.Per[resreq.PerBlock]; each > 0 {
				tasks = min(tasks, min(total/each, cluster.MaxTasks)*int64(p.Block))
			}
			if each := need.Per[resreq.PerUnit]; each > 0 {
				units = min(units, total/each)
			}
		}
		most = hostSizes{max(most.tasks, p.BlocksHeld(int32(tasks))*p.Block), max(most.units, int(units))}
	}
	return most
}
