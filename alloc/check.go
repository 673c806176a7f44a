package alloc

import (
	"slices"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/trace"
)

// A size is what a part would take, for the checks that do not look at hosts.
// With no tasks, only the claims already made count, and count exactly.
type size struct{ tasks, hosts int }

// wanted returns the least that the job would hold of a resource if the part
// were added to its claims.
func (t *attempt) wanted(p *part, r cluster.ResourceID, s size) (total int64) {
	for first := 0; first < len(t.claims); {
		claimed, sum := t.claims[first].Part, size{}
		for ; first < len(t.claims) && t.claims[first].Part == claimed; first++ {
			c := &t.claims[first]
			sum.tasks, sum.hosts = sum.tasks+c.Tasks, sum.hosts+1
			if need := needFor(claimed.Needs, r); need != nil {
				total += claimed.Amount(need, c.Host, &c.Position, claimed.SlotsTaken(c.Host, c.Tasks))
			}
		}
		if need := needFor(claimed.Shared, r); need != nil {
			total += claimed.Least(need, sum.tasks, sum.hosts)
		}
	}
	need := needFor(p.Needs, r)
	if need == nil {
		need = needFor(p.Shared, r)
	}
	if need != nil && s.tasks > 0 {
		total += max(p.Least(need, s.tasks, s.hosts), t.leastOnWholeHosts(p, r)*int64(min(s.hosts, p.selection.count)))
	}
	return total
}

// leastOnWholeHosts returns the least of a resource that a part which takes
// whole hosts, or all of something, holds on any host that is large enough for it.
func (a *Allocator) leastOnWholeHosts(p *part, r cluster.ResourceID) int64 {
	if !p.Place.Exclusive && !slices.ContainsFunc(p.Needs, func(n cluster.Need) bool { return n.Whole }) {
		return 0
	}
	if p.onWholeHosts == nil {
		p.onWholeHosts = map[cluster.ResourceID]int64{}
		at := cluster.Position{Tasks: p.smallest, Units: 1, Of: p.Max}
		for id := range p.selection.matching.EachSet() {
			host := cluster.HostID(id)
			amount := func(n *cluster.Need) int64 { return p.Amount(n, host, &at, p.SlotsTaken(host, at.Tasks)) }
			if slices.ContainsFunc(p.Needs, func(n cluster.Need) bool { return amount(&n) > a.hardware.Total(n.Resource, host) }) {
				continue
			}
			for i := range p.Needs {
				if least, seen := p.onWholeHosts[p.Needs[i].Resource]; !seen || amount(&p.Needs[i]) < least {
					p.onWholeHosts[p.Needs[i].Resource] = amount(&p.Needs[i])
				}
			}
		}
	}
	return min(p.onWholeHosts[r], cluster.MaxTotal/cluster.MaxHosts)
}

func needFor(needs []cluster.Need, r cluster.ResourceID) *cluster.Need {
	for i := range needs {
		if needs[i].Resource == r {
			return &needs[i]
		}
	}
	return nil
}

// newHosts returns the fewest hosts that the job would add to those that a meter counts.
func (t *attempt) newHosts(m *meter, s size) int64 {
	if t.assume&Empty != 0 {
		return int64(len(t.claims) + s.hosts)
	}
	added, reusable := 0, len(m.onHost)
	for i := range t.claims {
		if m.onHost[t.claims[i].Host] == nil {
			added++
		} else {
			reusable--
		}
	}
	return int64(added + max(0, s.hosts-reusable))
}

// rows calls row for each limit and shared resource that bears on the part.
// A row is met if its Need is no more than its Free.
func (t *attempt) rows(p *part, s size, row func(trace.Reason, Stop)) {
	for _, m := range t.meters {
		if m.limit.MaxTime > 0 {
			row(trace.Reason{Kind: trace.OverLimit, By: m.limit.Name, Detail: "each job", Resource: "time",
				Need: t.length, Free: m.limit.MaxTime, Max: m.limit.MaxTime}, OverLimit)
		}
		for i, b := range m.bounds {
			var need int64
			switch {
			case m.perHost:
			case b.resource == jobCount:
				need = 1
			case b.resource == hostCount:
				need = t.newHosts(m, s)
			default:
				need = t.wanted(p, b.resource, s)
			}
			if need > 0 {
				row(t.limitRow(m, i, need, t.left(m, i)), OverLimit)
			}
		}
	}
	for i := range p.Shared {
		if r := p.Shared[i].Resource; t.assume&NoShared == 0 {
			row(t.clusterRow(r, t.wanted(p, r, s)))
		}
	}
	// Where promises pin no hosts, they are kept out of the cluster's total.
	if t.promises.profile(cluster.Slots) != nil && t.assume&Empty == 0 {
		if slots, stop := t.clusterRow(cluster.Slots, int64(s.tasks)); slots.Kind == trace.Promised {
			row(slots, stop)
		}
	}
}

// clusterRow compares a need with what the whole cluster has free for the window.
func (t *attempt) clusterRow(r cluster.ResourceID, need int64) (trace.Reason, Stop) {
	resource, freeNow := &t.hardware.Resources()[r], t.state.OpenSlots()
	if resource.Shared {
		freeNow = t.state.SharedFree(r)
	}
	row := trace.Reason{Kind: trace.Short, Resource: resource.Name, Size: resource.Size, Need: need, Free: t.sharedFree(r), Max: resource.Total}
	if need <= row.Free || need > freeNow || t.assume&Empty != 0 {
		return row, SharedUsedUp
	}
	t.byWindow = true
	if keeper, ok := t.promises.keeperOf(r, t.from, t.until); ok {
		row.Kind, row.By, row.At = trace.Promised, t.state.Job(keeper.Job).ID().String(), keeper.Start
	}
	return row, Room
}

// firstUnmet returns the first row that rules a size out; the Stop is Placed if none does.
func (t *attempt) firstUnmet(p *part, s size) (first trace.Reason, stop Stop) {
	if len(t.meters)+len(p.Shared)+len(t.promises.profiles) == 0 {
		return first, Placed
	}
	t.rows(p, s, func(row trace.Reason, rowStop Stop) {
		if stop == Placed && row.Need > row.Free {
			first, stop = row, rowStop
		}
	})
	return first, stop
}

// checkCluster makes the cluster-wide check, at the part's smallest size.
func (t *attempt) checkCluster(p *part) bool {
	hosts, _ := p.Hosts(p.Min)
	row, stop := t.firstUnmet(p, size{p.Min, hosts})
	if t.record != nil {
		t.rows(p, size{p.Min, hosts}, func(row trace.Reason, _ Stop) {
			t.record.Add(trace.Entry{Type: trace.CheckRow, Reason: row, Result: resultOf(row.Need <= row.Free)})
		})
		t.record.Add(trace.Entry{Type: trace.CheckEnd, Result: resultOf(stop == Placed)})
	}
	t.stopFor(stop, row)
	return stop == Placed
}

func resultOf(met bool) trace.Result {
	if met {
		return trace.Met
	}
	return trace.Unmet
}

// clusterStop makes the cluster-wide check of each part of a term by itself,
// and returns the rows that fail for a limit or a shared resource.
func (t *attempt) clusterStop(term *term) (first Stop, unmet []trace.Reason) {
	for _, p := range term.parts {
		hosts, _ := p.Hosts(p.Min)
		t.rows(p, size{p.Min, hosts}, func(row trace.Reason, stop Stop) {
			if row.Need > row.Free && (first == Placed || first == Room) {
				first = stop
			}
			if row.Need > row.Free && stop != Room {
				unmet = append(unmet, row)
			}
		})
	}
	return first, unmet
}
