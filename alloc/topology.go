package alloc

import (
	"cmp"
	"math"
	"slices"

	"github.com/whypend/whypend/alloc/internal/avail"
	"github.com/whypend/whypend/alloc/internal/request"
	"github.com/whypend/whypend/alloc/internal/topology"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/hostlist"
	"github.com/whypend/whypend/trace"
)

// tryTogether tries a part on those of its candidates that the topology lets it have together.
func (t *attempt) tryTogether(p *request.Part, c *candidates) bool {
	// A part that fits nowhere is tried once more, so that the hosts get their verdicts.
	if !t.topologyBears() || !t.fitsOn(p, c) {
		return t.trySizes(p, c)
	}
	return t.tryChoices(p, c)
}

// tryChoices is for a part that would fit if any hosts could be used together.
func (t *attempt) tryChoices(p *request.Part, c *candidates) bool {
	all := t.offers(p, c)
	for _, tasks := range slices.Compact([]int{p.Max, p.Min}) {
		for set := range t.topology.Choices(all, t.needOf(p, tasks)) {
			if chosen := t.narrowTo(set, c); t.fitsOn(p, chosen) {
				return t.tryOn(p, chosen)
			}
		}
	}
	reason := t.topology.Refusal(all, t.needOf(p, p.Min))
	if reason.By == "switches" {
		reason.Until = t.state.SwitchWaitEnds(t.trial.Spec)
	}
	if t.waitsForSwitches() {
		t.trial.Read |= request.ReadsSpec
	}
	t.plans.generated++
	t.record.planDiscarded(t.plans.generated, &t.plan, reason)
	t.stop(Room, reason)
	if t.result.Stop == Room { // stop keeps the reason of an earlier Room, and this one says more
		t.result.Reason = reason
	}
	// The choice goes by tasks, and does not see how much of a pooled resource each host has.
	t.result.Inexact = t.result.Inexact || p.Pool > 0 && reason.Free >= reason.Need
	return false
}

func (t *attempt) topologyBears() bool {
	return t.topology != nil && (!t.state.Setup().Topology.Optional || t.trial.Spec.Switches > 0)
}

// waitsForSwitches reports whether the job still insists on its number of switches. As in
// Slurm's plans, that is judged now and not at the window's start. On the emptied cluster
// it never insists: the question there is whether it can ever start, and the wait will pass.
func (t *attempt) waitsForSwitches() bool {
	return t.state.SwitchWaitEnds(t.trial.Spec) > t.state.Now() && !t.trial.Assume.Has(avail.Empty)
}

func (t *attempt) needOf(p *request.Part, tasks int) topology.Need {
	hosts := hostRangeOf(t.trial, p, tasks)
	need := topology.Need{Tasks: tasks, Hosts: max(hosts.least, p.FewestHosts(tasks)), MostHosts: hosts.most,
		Required: p.Required, OrMore: tasks < p.Max, Segment: t.trial.Spec.Segment}
	if t.waitsForSwitches() {
		need.Switches = t.trial.Spec.Switches
	}
	return need
}

// fitsOn reports whether some candidates hold a part, and claims nothing.
func (t *attempt) fitsOn(p *request.Part, c *candidates) bool {
	defer t.trial.Claims.Truncate(len(t.trial.Claims.List))
	return t.quietly(func() bool { return t.trySizes(p, c) })
}

// offers returns all of a part's candidates, as the hosts are listed.
func (t *attempt) offers(p *request.Part, c *candidates) []topology.Candidate {
	found, favoured := c.inAnyOrder(), t.scan.order.favoured
	all := make([]topology.Candidate, len(found))
	for i, each := range found {
		all[i] = topology.Candidate{Host: each.host, Tasks: min(int(each.tasks), cmp.Or(c.tile, p.Largest)), Weight: t.state.Hardware().Host(each.host).Weight}
		if all[i].Tasks >= p.Block {
			all[i].Tasks -= all[i].Tasks % p.Block
		}
		if favoured != nil && favoured.Test(uint(each.host)) {
			all[i].Weight = math.MinInt
		}
	}
	slices.SortFunc(all, func(a, b topology.Candidate) int { return cmp.Compare(a.Host, b.Host) })
	return all
}

// narrowTo returns the candidates that are in a set, in the order of the scan.
func (t *attempt) narrowTo(set []topology.Candidate, c *candidates) *candidates {
	hosts := newHostSet(t.state.Hardware())
	for _, each := range set {
		hosts.Set(uint(each.Host))
	}
	narrowed := &candidates{tile: c.tile}
	for _, each := range c.inAnyOrder() {
		if hosts.Test(uint(each.host)) {
			narrowed.found = append(narrowed.found, each)
		}
	}
	slices.SortFunc(narrowed.found, func(a, b candidate) int { return t.scan.order.compare(a.host, b.host) })
	return narrowed
}

func (t *attempt) tryOn(p *request.Part, chosen *candidates) bool {
	defer t.dropFilters(len(t.trial.Filters))
	// Only a traced scan looks beyond the candidates.
	if t.record.on() {
		t.trial.Filters = append(t.trial.Filters, topologyFilter(t.state.Hardware(), chosen.found, t.scan.candidates.inAnyOrder()))
	}
	return t.trySizes(p, chosen)
}

// topologyFilter refuses the candidates that were not chosen. Hosts with no room keep their own reasons.
func topologyFilter(hardware *cluster.Hardware, chosen, all []candidate) request.Filter {
	passed, names := hardware.Present().Clone(), make([]string, len(chosen))
	for _, c := range all {
		passed.Clear(uint(c.host))
	}
	for i, c := range chosen {
		passed.Set(uint(c.host))
		names[i] = hardware.Host(c.host).Name
	}
	slices.Sort(names)
	return request.Filter{Hosts: passed, Reason: trace.Reason{Kind: trace.OutsideChoice, By: hostlist.Fold(names)}}
}
