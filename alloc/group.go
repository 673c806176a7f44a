package alloc

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/trace"
)

// A group is the offers of hosts that may be used together under same, cu or ptile='!'.
type group struct {
	supply
	first  int32 // its class: groups go in the order of their first hosts
	fences []classFence
}

// A classFence admits the hosts of some classes.
type classFence struct {
	names   []string
	classes *classes
	admits  []int32
}

func (t *attempt) fenceOf(f classFence) filter {
	hosts := t.newHostSet()
	for host, class := range f.classes.of {
		if slices.Contains(f.admits, class) {
			hosts.Set(uint(host))
		}
	}
	var values []string
	for _, class := range f.admits {
		values = append(values, cmp.Or(f.classes.values[class], "none"))
	}
	return filter{hosts, trace.Reason{Kind: trace.OutsideGroup, By: strings.Join(f.names, ":") + "=" + strings.Join(values, ",")}}
}

const totalSlotsColumn = "maxslots"

// tryGroups tries a part's plans in each group that has room for it. If none
// has, it tries the roomiest, so that the hosts get verdicts.
func (t *attempt) tryGroups(p *part, s *supply) bool {
	if !p.grouped() {
		return t.trySupply(p, s)
	}
	groups := t.groupsOf(p, t.all(p, s))
	roomiest, tried := &group{supply: supply{tile: s.tile}}, false
	// With a range of sizes, more tasks come before an earlier group.
	for _, tasks := range slices.Compact([]int{p.Max, p.Min}) {
		for i := range groups {
			g := &groups[i]
			if g.room() > roomiest.room() {
				roomiest = g
			}
			if _, roomy := t.hostsFor(p, &g.supply, tasks); roomy && t.plans.generated < MaxPlans && !t.failed() {
				if tried = true; t.tryGroup(p, g) {
					return true
				}
			}
		}
	}
	t.result.Inexact = t.result.Inexact || p.Units.Max > 1 && (p.Span.MinHosts > 0 || p.queue.MaxHosts > 0 || p.required != nil || p.Pool > 0)
	return !tried && t.tryGroup(p, roomiest)
}

func (g *group) room() (tasks int) {
	for _, o := range g.offers {
		tasks += int(o.tasks)
	}
	return tasks
}

func (t *attempt) tryGroup(p *part, g *group) bool {
	defer t.dropFences(len(t.fences))
	if t.record != nil {
		for _, fence := range g.fences {
			t.fences = append(t.fences, t.fenceOf(fence))
		}
	}
	return t.trySupply(p, &g.supply)
}

func (t *attempt) groupsOf(p *part, offers []offer) []group {
	names := p.Same
	if p.Span.TileHost {
		names = append(slices.Clone(names), totalSlotsColumn)
	}
	groups := []group{{supply: supply{offers: offers, tile: p.Span.Tile}}}
	if len(names) > 0 {
		groups = t.split(groups[0], names)
	}
	if p.Span.TileHost {
		for i := range groups {
			groups[i].tile = int(min(t.hardware.Total(cluster.Slots, groups[i].offers[0].host), cluster.MaxTasks))
		}
		slices.SortStableFunc(groups, func(a, b group) int { return cmp.Compare(b.tile, a.tile) })
	}
	if p.Units.Max == 0 {
		return groups
	}
	var chosen []group
	for _, g := range groups {
		chosen = append(chosen, t.unitChoices(p, g)...)
	}
	return chosen
}

// split divides a group by its hosts' values of some names.
func (t *attempt) split(whole group, names []string) []group {
	classes, byClass := t.classesBy(names...), map[int32]group{}
	for _, o := range whole.offers {
		class := classes.of[o.host]
		g, seen := byClass[class]
		if !seen {
			g = group{supply{tile: whole.tile}, class, append(slices.Clone(whole.fences), classFence{names, classes, []int32{class}})}
		}
		g.offers = append(g.offers, o)
		byClass[class] = g
	}
	return slices.SortedFunc(maps.Values(byClass), func(a, b group) int { return cmp.Compare(a.first, b.first) })
}

// unitChoices returns the sets of compute units worth trying: each alone, then
// the roomiest with each other in the last place. If any set holds a free split
// or a ptile, one of these does.
func (t *attempt) unitChoices(p *part, whole group) []group {
	units := t.split(whole, []string{p.Units.Attribute})
	if p.Units.Max == 1 || len(units) < 2 {
		return units
	}
	each := max(whole.tile, p.Block)
	worth := func(g group) (positions int) {
		for _, o := range g.offers {
			positions += min(int(o.tasks), p.largest) / each
		}
		return positions
	}
	ranked := slices.Clone(units)
	slices.SortStableFunc(ranked, func(a, b group) int { return cmp.Or(cmp.Compare(worth(b), worth(a)), cmp.Compare(b.room(), a.room())) })
	best := min(p.Units.Max, len(ranked)) - 1
	for _, last := range ranked[best:min(len(ranked), best+MaxPlans)] {
		fence := last.fences[len(last.fences)-1]
		fence.admits = []int32{last.first}
		for _, g := range ranked[:best] {
			fence.admits = append(fence.admits, g.first)
		}
		slices.Sort(fence.admits)
		choice := group{supply: supply{tile: whole.tile}, fences: append(slices.Clone(whole.fences), fence)}
		for _, o := range whole.offers {
			if slices.Contains(fence.admits, fence.classes.of[o.host]) {
				choice.offers = append(choice.offers, o)
			}
		}
		units = append(units, choice)
	}
	return units
}
