package alloc

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/bits-and-blooms/bitset"

	"github.com/whypend/whypend/alloc/internal/request"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/trace"
)

// A group is candidates that may be used together under same, cu or ptile='!'.
type group struct {
	candidates candidates
	number     int32 // in the last grouping that split it. Groups are tried in this order.
	choices    []groupChoice
}

// A groupChoice is some of a grouping's groups.
type groupChoice struct {
	grouping *request.Grouping
	groups   []int32
}

func (c groupChoice) has(host cluster.HostID) bool {
	return slices.Contains(c.groups, c.grouping.Of[host])
}

// filter lets only the chosen groups' hosts through.
func (c groupChoice) filter() request.Filter {
	hosts := bitset.New(uint(len(c.grouping.Of)))
	for host := range c.grouping.Of {
		hosts.SetTo(uint(host), c.has(cluster.HostID(host)))
	}
	var values []string
	for _, group := range c.groups {
		values = append(values, cmp.Or(c.grouping.Values[group], "none"))
	}
	return request.Filter{Hosts: hosts, Reason: trace.Reason{Kind: trace.OutsideGroup, By: strings.Join(c.grouping.Names, ":") + "=" + strings.Join(values, ",")}}
}

func (g *group) room() (tasks int) {
	for _, c := range g.candidates.found {
		tasks += int(c.tasks)
	}
	return tasks
}

// tryGroups tries a part's plans in each group that has room for it. If none
// has, it tries the roomiest, so that the hosts get verdicts.
func (t *attempt) tryGroups(p *request.Part, c *candidates) bool {
	if !p.Grouped() {
		return t.tryTogether(p, c)
	}
	groups := groupsOf(t.catalog, t.state.Hardware(), p, c.all())
	roomiest, tried := &group{candidates: candidates{tile: c.tile}}, false
	// With a range of sizes, more tasks come before an earlier group.
	for _, tasks := range slices.Compact([]int{p.Max, p.Min}) {
		for i := range groups {
			g := &groups[i]
			if g.room() > roomiest.room() {
				roomiest = g
			}
			if _, roomy := t.plan.hostsFor(t.trial, p, &g.candidates, tasks); !roomy || t.plans.generated >= MaxPlans || t.failed() {
				continue
			}
			tried = true
			if t.tryGroup(p, g) {
				return true
			}
		}
	}
	// unitChoices ranks compute units by their tasks alone, so under any other bound it can miss a set that fits.
	t.result.Inexact = t.result.Inexact || p.Units.Max > 1 && (p.Span.MinHosts > 0 || p.Queue.MaxHosts > 0 || p.Required != nil || p.Pool > 0)
	return !tried && t.tryGroup(p, roomiest)
}

func (t *attempt) tryGroup(p *request.Part, g *group) bool {
	defer t.dropFilters(len(t.trial.Filters))
	// Only a traced scan looks beyond the group's own candidates.
	for i := 0; i < len(g.choices) && t.record.on(); i++ {
		t.trial.Filters = append(t.trial.Filters, g.choices[i].filter())
	}
	return t.tryTogether(p, &g.candidates)
}

const totalSlotsColumn = "maxslots"

// groupsOf divides a part's candidates into the groups that it may use, in the order in which they are tried.
func groupsOf(catalog *request.Catalog, hardware *cluster.Hardware, p *request.Part, all []candidate) []group {
	names := p.Same
	if p.Span.TileHost {
		names = append(slices.Clone(names), totalSlotsColumn)
	}
	groups := []group{{candidates: candidates{found: all, tile: p.Span.Tile}}}
	if len(names) > 0 {
		groups = groups[0].split(catalog.GroupBy(names...))
	}
	if p.Span.TileHost {
		for i := range groups {
			c := &groups[i].candidates
			c.tile = int(min(hardware.Total(cluster.Slots, c.found[0].host), cluster.MaxTasks))
		}
		slices.SortStableFunc(groups, func(a, b group) int { return cmp.Compare(b.candidates.tile, a.candidates.tile) })
	}
	if p.Units.Max == 0 {
		return groups
	}
	var chosen []group
	for _, g := range groups {
		chosen = append(chosen, g.unitChoices(p, catalog.GroupBy(p.Units.Attribute))...)
	}
	return chosen
}

// narrowed returns an empty group for those of this one's hosts that are in a choice.
func (g *group) narrowed(choice groupChoice) group {
	return group{candidates{tile: g.candidates.tile}, choice.groups[0], append(slices.Clone(g.choices), choice)}
}

// split divides a group by a further grouping.
func (g *group) split(grouping *request.Grouping) []group {
	byNumber := map[int32]group{}
	for _, c := range g.candidates.found {
		number := grouping.Of[c.host]
		smaller, seen := byNumber[number]
		if !seen {
			smaller = g.narrowed(groupChoice{grouping, []int32{number}})
		}
		smaller.candidates.found = append(smaller.candidates.found, c)
		byNumber[number] = smaller
	}
	return slices.SortedFunc(maps.Values(byNumber), func(a, b group) int { return cmp.Compare(a.number, b.number) })
}

// unitChoices returns the sets of compute units worth trying: each alone, then
// the roomiest with each other one in the last place. If any set holds an open
// split or a ptile, one of these does.
func (g *group) unitChoices(p *request.Part, byUnit *request.Grouping) []group {
	units := g.split(byUnit)
	if p.Units.Max == 1 || len(units) < 2 {
		return units
	}
	each := max(g.candidates.tile, p.Block)
	positionsIn := func(unit group) (positions int) {
		for _, c := range unit.candidates.found {
			positions += min(int(c.tasks), p.Largest) / each
		}
		return positions
	}
	ranked := slices.Clone(units)
	slices.SortStableFunc(ranked, func(a, b group) int {
		return cmp.Or(cmp.Compare(positionsIn(b), positionsIn(a)), cmp.Compare(b.room(), a.room()))
	})
	best := min(p.Units.Max, len(ranked)) - 1
	for _, last := range ranked[best:min(len(ranked), best+MaxPlans)] {
		choice := groupChoice{byUnit, []int32{last.number}}
		for _, unit := range ranked[:best] {
			choice.groups = append(choice.groups, unit.number)
		}
		slices.Sort(choice.groups)
		together := g.narrowed(choice)
		for _, c := range g.candidates.found {
			if choice.has(c.host) {
				together.candidates.found = append(together.candidates.found, c)
			}
		}
		units = append(units, together)
	}
	return units
}
