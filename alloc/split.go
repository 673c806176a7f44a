package alloc

import (
	"slices"
	"sort"

	"github.com/whypend/whypend/alloc/internal/request"
	"github.com/whypend/whypend/alloc/internal/rule"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/trace"
)

// trySizes tries a part at its top size, and then at the largest that there is room for.
func (t *attempt) trySizes(p *request.Part, c *candidates) bool {
	if p.Pool > 0 {
		return t.tryPooled(p, c)
	}
	if t.trySize(p, c, p.Max) {
		return true
	}
	if p.Min == p.Max {
		return false
	}
	step := p.Step()
	// allowed counts the smaller sizes that the hosts and the limits leave room for.
	allowed := sort.Search((p.Max-p.Min)/step, func(i int) bool {
		hosts, held := t.plan.hostsFor(t.trial, p, c, p.Min+i*step)
		return !held || len(t.trial.Unmet(rule.Want{Part: p, Tasks: p.Min + i*step, Hosts: hosts})) > 0
	})
	if allowed > 0 {
		return t.trySize(p, c, p.Min+(allowed-1)*step)
	}
	// If every plan so far was discarded, the smallest size is tried so that the hosts get their verdicts.
	return t.plans.tried == 0 && t.trySize(p, c, p.Min)
}

func (t *attempt) trySize(p *request.Part, c *candidates, tasks int) bool {
	hosts := hostRangeOf(t.trial, p, tasks)
	switch {
	case c.tile > 0:
		t.plan.set(position{tasks: c.tile, repeat: tasks / c.tile}, position{tasks: tasks % c.tile, repeat: 1})
		return t.tryPlan(p, c, fromSpan)
	case hosts.most == 1:
		t.plan.set(position{tasks: tasks, repeat: 1})
		return t.tryPlan(p, c, fromSpan)
	}
	if t.trySplits(p, c, tasks, hosts) {
		return true
	}
	// Hosts that have room for the tasks can still refuse one split and take another:
	// the split decides who gets the remainder of a divided amount, or a short block.
	if p.Divided {
		if _, roomy := t.plan.fewestHosts(p, c, tasks, hosts); roomy {
			return t.tryFlatter(p, c, tasks, hosts)
		}
	}
	// With a short block and a bound on the hosts, some split that was not tried may fit.
	t.result.Inexact = t.result.Inexact || tasks%p.Block != 0 && (hosts.least > 1 || hosts.most < p.BlocksNeeded(tasks))
	return false
}

// trySplits derives plans from the candidates, where the span leaves the split open.
//
// The first plan is the one that the span prefers: a stripe over as many hosts as
// there are, each host filled in the order of the scan, or an even split over the
// hosts that the span counts. If that fails, the fewest hosts that have room are tried.
func (t *attempt) trySplits(p *request.Part, c *candidates, tasks int, hosts hostRange) bool {
	counted := p.Span.MinHosts > 0 // the span gives a number of hosts, and wants the fewest
	fillsInOrder := !counted || t.scan.order.pick == cluster.PickSlurm
	firstHosts := 0 // of the first plan, if that comes from the candidates
	switch {
	case p.Span.Stripe:
		if most := min(len(c.all()), hosts.most); most >= hosts.least && t.plan.level(p, c, most, tasks) {
			firstHosts = most
		}
	case fillsInOrder && t.plan.inOrder(p, c, tasks, hosts) && (!counted || len(t.plan.positions) == hosts.least):
		firstHosts = len(t.plan.positions)
	case counted:
		t.plan.even(p, tasks, hosts.least)
		if t.tryPlan(p, c, fromSpan) {
			return true
		}
	}
	if firstHosts > 0 && t.tryPlan(p, c, fromCandidates) {
		return true
	}
	fewest, roomy := t.plan.fewestHosts(p, c, tasks, hosts)
	switch {
	case !roomy && !counted && firstHosts == 0:
		return t.tryShortfall(p, c, tasks, hosts.most)
	case !roomy || fewest == firstHosts:
		return false
	}
	// A counted span gets the even split first, and the level one only if that differs.
	t.plan.even(p, tasks, fewest)
	even := slices.Clone(t.plan.positions)
	if counted && fewest > hosts.least && t.tryPlan(p, c, fromSpan) {
		return true
	}
	t.plan.level(p, c, fewest, tasks)
	return (!counted || !slices.Equal(even, t.plan.positions)) && t.tryPlan(p, c, fromCandidates)
}

// tryShortfall tries a plan that is bound to fail. Where no record, limit or
// fault could tell the difference, it fails at once.
func (t *attempt) tryShortfall(p *request.Part, c *candidates, tasks, mostHosts int) bool {
	unobserved := !t.record.on() && !t.trial.Limited() && len(p.Shared) == 0 && t.fault == cluster.NoFault
	if unobserved && !p.Divided && tasks%p.Block == 0 && !p.Span.Stripe {
		t.plans.generated, t.plans.tried = t.plans.generated+1, t.plans.tried+1
		t.stop(Room, trace.Reason{})
		return false
	}
	t.plan.shortfall(p, c, tasks, mostHosts)
	placed := t.tryPlan(p, c, fromCandidates)
	t.plan.unplaced = 0
	return placed
}

// tryFlatter spreads the tasks over more and more hosts, which lightens the
// first position's share of a divided amount.
func (t *attempt) tryFlatter(p *request.Part, c *candidates, tasks int, hosts hostRange) bool {
	for n := hosts.least; n <= min(hosts.most, len(c.found)) && t.plans.generated < MaxPlans && !t.failed(); n++ {
		if t.plan.level(p, c, n, tasks) && t.tryPlan(p, c, fromCandidates) {
			return true
		}
	}
	t.result.Inexact = true
	return false
}
