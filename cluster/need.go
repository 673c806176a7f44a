package cluster

import (
	"math/bits"

	"github.com/whypend/whypend/cluster/resreq"
)

// A Need is what a part holds of one resource: the sum of an amount for each scope.
type Need struct {
	Resource ResourceID
	Per      [resreq.PerUnit + 1]int64 // by scope; Pooled counts as one PerUnit
	Whole    bool                      // no less than the host's capacity
	simple   bool                      // only PerHost and PerTask are set
	column   int                       // in its Term's Resources
}

// A Position is the tasks that one host takes.
type Position struct {
	Tasks int
	Units int // of the pooled resource
	Of    int // the tasks of the whole part
	// Others holds, on a plan's first position only, the tasks of the rest.
	Others []int
}

// SlotsTaken returns the slots that so many tasks take on a host: whole cores,
// or the whole host.
func (p *Part) SlotsTaken(host HostID, tasks int) int64 {
	slots := int64(tasks)
	if p.hardware.threaded {
		switch threads := int64(p.hardware.hosts[host].Threads); {
		case threads <= 1:
		case p.Place.Cores:
			slots *= threads
		default:
			slots = (slots + threads - 1) / threads * threads
		}
	}
	if p.Place.Exclusive {
		return max(slots, p.hardware.total[Slots][host])
	}
	return slots
}

// Amount returns what a position holds of a need on a host, given SlotsTaken.
// It never falls as the position gets more tasks. The allocator relies on that
// when it describes a host by the most tasks that fit there.
func (p *Part) Amount(need *Need, host HostID, at *Position, slots int64) int64 {
	amount := plus(need.Per[resreq.PerHost], times(need.Per[resreq.PerTask], int64(at.Tasks)))
	if need.simple {
		return amount
	}
	amount = plus(amount, times(need.Per[resreq.PerSlot], slots))
	amount = plus(amount, times(need.Per[resreq.PerUnit], int64(at.Units)))
	if each := need.Per[resreq.PerBlock]; each != 0 {
		amount = plus(amount, times(each, int64((at.Tasks+p.Block-1)/p.Block)))
	}
	if total := need.Per[resreq.PerJob]; total != 0 {
		amount = plus(amount, at.shareOf(total))
	}
	if need.Whole {
		return max(amount, p.hardware.total[need.Resource][host])
	}
	return amount
}

// shareOf divides a total in proportion to the tasks; the first position takes the remainder.
func (at *Position) shareOf(total int64) int64 {
	share := func(tasks int) int64 {
		high, low := bits.Mul64(uint64(total), uint64(min(tasks, at.Of)))
		quotient, _ := bits.Div64(high, low, uint64(at.Of))
		return int64(quotient)
	}
	if at.Others == nil {
		return share(at.Tasks)
	}
	rest := total
	for _, tasks := range at.Others {
		rest -= share(tasks)
	}
	return rest
}

// Least returns a lower bound on what so many tasks hold of a need, when they are
// spread over so many hosts. It is exact for a shared resource.
func (p *Part) Least(need *Need, tasks, hosts int) int64 {
	if need.simple {
		return plus(times(need.Per[resreq.PerHost], int64(hosts)), times(need.Per[resreq.PerTask], int64(tasks)))
	}
	counts := [len(need.Per)]int{resreq.PerHost: hosts, resreq.PerTask: tasks, resreq.PerJob: 1, resreq.PerSlot: tasks,
		resreq.PerBlock: (tasks + p.Block - 1) / p.Block, resreq.PerUnit: p.Pool}
	var sum int64
	for scope, each := range need.Per {
		if each != 0 {
			sum = plus(sum, times(each, int64(counts[scope])))
		}
	}
	return sum
}

// Hosts returns the fewest hosts that so many tasks can be spread over, and
// whether the span fixes that number.
func (p *Part) Hosts(tasks int) (least int, fixed bool) {
	switch span := p.Span; {
	case span.Tile > 0 && p.Pool > 0 && p.Min < p.Max:
		return (p.Min + span.Tile - 1) / span.Tile, false
	case span.Tile > 0:
		return (tasks + span.Tile - 1) / span.Tile, true
	case span.MinHosts > 0:
		return span.MinHosts, span.MinHosts == span.MaxHosts
	}
	return 1, tasks <= p.Block
}

// Total returns what the term holds of a resource at its smallest size, and
// whether that is so on any hosts that it may get.
func (t *Term) Total(r ResourceID) (total int64, exact bool) {
	exact = true
	for _, p := range t.Parts {
		hosts, fixed := p.Hosts(p.Min)
		for _, needs := range [][]Need{p.Needs, p.Shared} {
			for i := range needs {
				if need := &needs[i]; need.Resource == r {
					total = plus(total, p.Least(need, p.Min, hosts))
					dependsOnHosts := need.Whole && r != GPU || !fixed && p.Span.MinHosts == 0 && need.Per[resreq.PerHost] > 0
					exact = exact && !dependsOnHosts
				}
			}
		}
	}
	return total, exact
}

// Hosts returns the fewest hosts of the term at its smallest size, and whether
// its spans say so.
func (t *Term) Hosts() (total int, stated bool) {
	stated = true
	for _, p := range t.Parts {
		hosts, fixed := p.Hosts(p.Min)
		total, stated = total+hosts, stated && (fixed || p.Span.MinHosts > 0)
	}
	return total, stated
}
