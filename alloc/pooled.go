package alloc

import (
	"cmp"
	"slices"

	"github.com/whypend/whypend/cluster"
)

// A pooledOffer is an offer and the most units of the pooled resource that its
// host gives with its smallest position.
type pooledOffer struct {
	offer
	units int
}

// tryPooled places a part that splits a total freely, as Slurm's --gpus does.
// Each host gives at least one unit and takes at least one block. Since a
// position then has two sizes, the plan keeps a host for each.
func (t *attempt) tryPooled(p *part, s *supply) bool {
	var offers []pooledOffer
	for _, o := range t.all(p, s) {
		at := cluster.Position{Tasks: max(p.smallest, min(s.tile, p.Max)), Of: p.Max}
		if t.measure(p, o.host) {
			if units := t.most(p, o.host, &at, &at.Units, 1, p.Pool); units > 0 {
				offers = append(offers, pooledOffer{o, units})
			}
		}
	}
	orders := []func(a, b pooledOffer) int{
		func(a, b pooledOffer) int { return 0 },
		func(a, b pooledOffer) int {
			return cmp.Or(cmp.Compare(b.units, a.units), cmp.Compare(b.tasks, a.tasks))
		},
		func(a, b pooledOffer) int {
			return cmp.Or(cmp.Compare(b.tasks, a.tasks), cmp.Compare(b.units, a.units))
		},
	}
	for _, order := range orders {
		slices.SortStableFunc(offers, func(a, b pooledOffer) int { return cmp.Or(membersFirst(p.required, a.host, b.host), order(a, b)) })
		if hosts := t.planPooled(p, s, offers); hosts > 0 && t.tryPinned(p, s, offers[:hosts]) {
			return true
		}
	}
	if t.plans.generated > 0 {
		return false
	}
	return t.tryPooledShortfall(p, s, offers)
}

// pooledHosts returns the numbers of hosts that a pooled part may have.
func (t *attempt) pooledHosts(p *part, s *supply) (least, most int) {
	least, most = t.hostRange(p, p.Max)
	if s.tile > 0 {
		least, most = max(least, (p.Min+s.tile-1)/s.tile), min(most, (p.Max+s.tile-1)/s.tile)
	}
	return least, min(most, p.Pool)
}

// planPooled plans for the first offers that suffice, and returns how many they are, or 0.
func (t *attempt) planPooled(p *part, s *supply, offers []pooledOffer) int {
	least, most := t.pooledHosts(p, s)
	hosts, units, blocks := 0, p.Pool, (p.Min+p.Block-1)/p.Block
	for ; hosts < least || units > 0 || blocks > 0 && s.tile == 0; hosts++ {
		if hosts >= most || hosts == len(offers) {
			return 0
		}
		units, blocks = units-offers[hosts].units, blocks-p.blocksOf(offers[hosts].offer)
	}
	units, tasks := p.Pool, max(p.Min, min(p.Max, hosts*max(s.tile, p.Block)))
	t.plan = t.plan[:0]
	for i, o := range offers[:hosts] {
		toCome := hosts - i - 1
		at := position{tasks: min(s.tile, tasks), units: min(o.units, units-toCome), repeat: 1}
		if s.tile == 0 {
			at.tasks = min(p.blocksOf(o.offer)*p.Block, tasks-toCome*p.Block)
		}
		if at.tasks <= 0 {
			return 0
		}
		t.plan, units, tasks = append(t.plan, at), units-at.units, tasks-at.tasks
	}
	return hosts
}

func (t *attempt) tryPinned(p *part, s *supply, offers []pooledOffer) bool {
	for i, o := range offers {
		t.marks[o.host].keptPosition = int32(i + 1)
	}
	placed := t.tryPlan(p, s, true)
	for _, o := range offers {
		t.marks[o.host].keptPosition = 0
	}
	return placed
}

// tryPooledShortfall is tryShortfall for a pooled part.
func (t *attempt) tryPooledShortfall(p *part, s *supply, offers []pooledOffer) bool {
	least, most := t.pooledHosts(p, s)
	slices.SortStableFunc(offers, func(a, b pooledOffer) int { return cmp.Compare(b.units, a.units) })
	offered, blocks := 0, 0
	for _, o := range offers[:max(0, min(most, len(offers)))] {
		offered += o.units
	}
	for _, o := range offers {
		blocks += p.blocksOf(o.offer)
	}
	// Some choice of hosts may hold both the units and the tasks, if neither sort found one.
	t.result.Inexact = t.result.Inexact || offered >= p.Pool && blocks*p.Block >= p.Min && len(offers) >= least && s.tile == 0
	each := max(s.tile, p.Block)
	hosts := max(1, least, min(most, len(offers)+1))
	units, tasks := p.Pool, max(p.Min, min(p.Max, hosts*each))
	t.plan = t.plan[:0]
	for i := 0; i < hosts-1 && i < len(offers); i++ {
		at := position{tasks: each, units: max(1, min(offers[i].units, units-(hosts-i-1))), repeat: 1}
		t.plan, units, tasks = append(t.plan, at), units-at.units, tasks-each
	}
	unmatched := hosts - 1 - len(t.plan)
	t.plan = append(t.plan, position{each, 1, unmatched}, position{max(1, tasks-unmatched*each), max(1, units-unmatched), 1})
	return hosts <= p.Pool && t.tryPlan(p, s, true)
}
