package request

import (
	"cmp"
	"slices"
	"strings"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/resreq"
)

// A Grouping sorts hosts into groups by their values of some names. The groups
// are numbered in the order of their first hosts.
type Grouping struct {
	Names  []string
	Of     []int32  // by host
	Values []string // by group: "a100", or "a100:r1" for two names
}

// GroupBy returns the grouping by some names.
func (c *Catalog) GroupBy(names ...string) *Grouping {
	key := strings.Join(names, ":")
	if g, ok := c.groupings[key]; ok {
		return g
	}
	columns := make([]func(int) resreq.Value, len(names))
	for i, name := range names {
		columns[i] = c.column(name)
	}
	g, numbers := &Grouping{Names: slices.Clone(names), Of: make([]int32, c.hardware.Len())}, map[string]int32{}
	values, previous := make([]resreq.Value, len(names)), make([]resreq.Value, len(names))
	for host := range g.Of {
		for i, column := range columns {
			values[i] = column(host)
		}
		if host > 0 && slices.Equal(values, previous) {
			g.Of[host] = g.Of[host-1]
			continue
		}
		text := spell(values)
		if _, ok := numbers[text]; !ok {
			numbers[text], g.Values = int32(len(g.Values)), append(g.Values, text)
		}
		g.Of[host], values, previous = numbers[text], previous, values
	}
	c.groupings[key] = g
	return g
}

func spell(values []resreq.Value) string {
	words := make([]string, len(values))
	for i, value := range values {
		if value.Kind != resreq.Missing {
			words[i] = value.String()
		}
	}
	return strings.Join(words, ":")
}

// ValuesOn lists the first few values that some hosts have; "" if none has one.
func (g *Grouping) ValuesOn(hosts []cluster.HostID) string {
	const shown = 4
	var seen []int32
	for i := 0; i < len(hosts) && len(seen) <= shown; i++ {
		if group := g.Of[hosts[i]]; !slices.Contains(seen, group) {
			seen = append(seen, group)
		}
	}
	if len(seen) == 1 {
		return g.Values[seen[0]]
	}
	var values []string
	for _, group := range seen {
		values = append(values, cmp.Or(g.Values[group], "none"))
	}
	if len(values) > shown {
		values[shown] = "..."
	}
	return strings.Join(values, ", ")
}
