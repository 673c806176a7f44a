package alloc

import (
	"cmp"
	"slices"

	"github.com/whypend/whypend/alloc/internal/request"
	"github.com/whypend/whypend/cluster"
)

// A pooledCandidate also has the most units of the pooled resource that its
// host gives with its smallest position.
type pooledCandidate struct {
	candidate
	units int
}

// tryPooled places a part that splits a total freely, as Slurm's --gpus does.
// Each host gives at least one unit and takes at least one block.
func (t *attempt) tryPooled(p *request.Part, c *candidates) bool {
	var pooled []pooledCandidate
	for _, one := range c.all() {
		at := cluster.Position{Tasks: max(p.Smallest, min(c.tile, p.Max)), Of: p.Max}
		if !t.trial.Measure(p, one.host) {
			continue
		}
		if units := t.trial.Most(p, one.host, &at, &at.Units, 1, p.Pool); units > 0 {
			pooled = append(pooled, pooledCandidate{one, units})
		}
	}
	hosts := hostRangeOf(t.trial, p, p.Max)
	if c.tile > 0 {
		hosts = hostRange{max(hosts.least, (p.Min+c.tile-1)/c.tile), min(hosts.most, (p.Max+c.tile-1)/c.tile)}
	}
	hosts.most = min(hosts.most, p.Pool)
	for _, order := range []func(a, b pooledCandidate) int{asScanned, mostUnitsFirst, mostTasksFirst} {
		slices.SortStableFunc(pooled, func(a, b pooledCandidate) int { return cmp.Or(membersFirst(p.Required, a.host, b.host), order(a, b)) })
		if used := t.plan.pooled(p, pooled, c.tile, hosts); used > 0 && t.tryPinned(p, c, pooled[:used]) {
			return true
		}
	}
	if t.plans.generated > 0 {
		return false
	}
	slices.SortStableFunc(pooled, func(a, b pooledCandidate) int { return cmp.Compare(b.units, a.units) })
	t.result.Inexact = t.result.Inexact || c.tile == 0 && mayHoldBoth(p, pooled, hosts)
	return t.plan.pooledShortfall(p, pooled, c.tile, hosts) && t.tryPlan(p, c, fromCandidates)
}

func asScanned(_, _ pooledCandidate) int { return 0 }

func mostUnitsFirst(a, b pooledCandidate) int {
	return cmp.Or(cmp.Compare(b.units, a.units), cmp.Compare(b.tasks, a.tasks))
}

func mostTasksFirst(a, b pooledCandidate) int {
	return cmp.Or(cmp.Compare(b.tasks, a.tasks), cmp.Compare(b.units, a.units))
}

// tryPinned tries the plan with a host kept for each position. Positions of two
// sizes, tasks and units, could otherwise take each other's hosts.
func (t *attempt) tryPinned(p *request.Part, c *candidates, pinned []pooledCandidate) bool {
	for i, one := range pinned {
		t.trial.Claims.KeepForPosition(one.host, i+1)
	}
	placed := t.tryPlan(p, c, fromCandidates)
	for _, one := range pinned {
		t.trial.Claims.KeepForPosition(one.host, 0)
	}
	return placed
}

// mayHoldBoth reports whether some choice of hosts may hold both the units and the
// tasks, although no sort found one. The candidates must come with the most units first.
func mayHoldBoth(p *request.Part, pooled []pooledCandidate, hosts hostRange) bool {
	units, blocks := 0, 0
	for i, one := range pooled {
		if i < hosts.most {
			units += one.units
		}
		blocks += p.BlocksHeld(one.tasks)
	}
	return units >= p.Pool && blocks*p.Block >= p.Min && len(pooled) >= hosts.least
}

// pooled plans for the first candidates that suffice, and returns how many they are, or 0.
func (n *plan) pooled(p *request.Part, pooled []pooledCandidate, tile int, allowed hostRange) int {
	hosts, units, blocks := 0, p.Pool, p.BlocksNeeded(p.Min)
	for ; hosts < allowed.least || units > 0 || blocks > 0 && tile == 0; hosts++ {
		if hosts >= allowed.most || hosts == len(pooled) {
			return 0
		}
		units, blocks = units-pooled[hosts].units, blocks-p.BlocksHeld(pooled[hosts].tasks)
	}
	units, tasks := p.Pool, max(p.Min, min(p.Max, hosts*max(tile, p.Block)))
	n.set()
	for i, one := range pooled[:hosts] {
		toCome := hosts - i - 1
		at := position{tasks: min(tile, tasks), units: min(one.units, units-toCome), repeat: 1}
		if tile == 0 {
			at.tasks = min(p.BlocksHeld(one.tasks)*p.Block, tasks-toCome*p.Block)
		}
		if at.tasks <= 0 {
			return 0
		}
		n.positions, units, tasks = append(n.positions, at), units-at.units, tasks-at.tasks
	}
	return hosts
}

// pooledShortfall is shortfall for a pooled part. It reports whether there is such a plan.
func (n *plan) pooledShortfall(p *request.Part, pooled []pooledCandidate, tile int, allowed hostRange) bool {
	each := max(tile, p.Block)
	hosts := max(1, allowed.least, min(allowed.most, len(pooled)+1))
	units, tasks := p.Pool, max(p.Min, min(p.Max, hosts*each))
	n.set()
	for i := 0; i < hosts-1 && i < len(pooled); i++ {
		at := position{tasks: each, units: max(1, min(pooled[i].units, units-(hosts-i-1))), repeat: 1}
		n.positions, units, tasks = append(n.positions, at), units-at.units, tasks-each
	}
	unmatched := hosts - 1 - len(n.positions)
	n.positions = append(n.positions, position{each, 1, unmatched}, position{max(1, tasks-unmatched*each), max(1, units-unmatched), 1})
	return hosts <= p.Pool
}
