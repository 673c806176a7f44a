package topology

import (
	"cmp"
	"iter"
	"slices"

	"github.com/bits-and-blooms/bitset"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/trace"
)

// A treeSwitch is a switch with all the hosts below it. A leaf has level 0.
type treeSwitch struct {
	hosts *bitset.BitSet
	level int
}

func (s treeSwitch) among(all []Candidate) []Candidate {
	below, _ := divide(all, func(c Candidate) bool { return s.hosts.Test(uint(c.Host)) })
	return below
}

func (m *Map) addSwitches(switches []cluster.Switch, hardware *cluster.Hardware) {
	numbers, hasParent := map[string]int{}, map[string]bool{}
	for i, s := range switches {
		numbers[s.Name] = i
		for _, name := range s.Switches {
			hasParent[name] = true
		}
	}
	resolved := make([]treeSwitch, len(switches))
	for i, s := range switches {
		if len(s.Switches) == 0 {
			resolved[i].hosts = m.addUnit(i, s.Hosts, hardware)
		}
	}
	var resolve func(i int) treeSwitch
	resolve = func(i int) treeSwitch {
		if own := &resolved[i]; own.hosts == nil {
			own.hosts = bitset.New(uint(hardware.Len()))
			for _, name := range switches[i].Switches {
				below := resolve(numbers[name])
				own.hosts.InPlaceUnion(below.hosts)
				own.level = max(own.level, below.level+1)
			}
		}
		return resolved[i]
	}
	// A fat tree has many switches over the same hosts, and one stands for them all.
	addNew := func(list []treeSwitch, s treeSwitch) []treeSwitch {
		if slices.ContainsFunc(list, func(other treeSwitch) bool { return other.hosts.Equal(s.hosts) }) {
			return list
		}
		return append(list, s)
	}
	for i, s := range switches {
		if own := resolve(i); !hasParent[s.Name] {
			m.tops = addNew(m.tops, own)
		} else if own.level > 0 {
			m.inner = addNew(m.inner, own)
		}
	}
	// Slurm takes the highest top switch that holds a job, and of those the last.
	slices.SortStableFunc(m.tops, func(a, b treeSwitch) int { return cmp.Compare(a.level, b.level) })
	slices.Reverse(m.tops)
	slices.SortStableFunc(m.inner, func(a, b treeSwitch) int { return cmp.Compare(a.level, b.level) })
}

func (m *Map) treeChoices(all []Candidate, need Need) iter.Seq[[]Candidate] {
	return func(yield func([]Candidate) bool) {
		for _, top := range m.tops {
			if below := top.among(all); need.heldBy(below) && !m.chooseBelow(below, need, yield) {
				return
			}
		}
	}
}

// chooseBelow yields the choices under one top switch, and reports whether more are wanted.
func (m *Map) chooseBelow(all []Candidate, need Need, yield func([]Candidate) bool) bool {
	chosen := m.closest(all, need)
	if need.Switches > 0 {
		if len(groupBy(chosen, m.unit)) > need.Switches {
			required, others := divide(all, need.requires)
			chosen = need.fill(required, others, m.unit, firstWins)
		}
		if len(groupBy(chosen, m.unit)) > need.Switches {
			return true
		}
		all = inUnitsOf(chosen, all, m.unit)
	}
	return (need.OrMore || yield(chosen)) && yield(all)
}

// closest takes the lightest hosts, from the lowest switch that holds the job, and of those the one with the fewest to spare.
func (m *Map) closest(all []Candidate, need Need) []Candidate {
	taken, others := need.lightest(all)
	if len(taken) > 0 || len(m.inner) == 0 || slices.ContainsFunc(groupBy(others, m.unit), need.heldBy) {
		return need.fill(taken, others, m.unit, firstWins)
	}
	best, bestLevel := others, -1
	for _, s := range m.inner {
		if bestLevel >= 0 && s.level > bestLevel {
			break
		}
		if below := s.among(others); need.heldBy(below) && (bestLevel < 0 || len(below) < len(best)) {
			best, bestLevel = below, s.level
		}
	}
	return need.fill(nil, best, m.unit, firstWins)
}

func (m *Map) treeRefusal(all []Candidate, need Need) trace.Reason {
	tree := trace.Reason{Kind: trace.Scattered, By: "tree", Need: int64(need.Hosts)}
	switches := trace.Reason{Kind: trace.Scattered, By: "switches", Need: int64(need.Hosts), Max: int64(need.Switches)}
	fitsTree := false
	for _, top := range m.tops {
		below := top.among(all)
		fitsTree = fitsTree || need.heldBy(below)
		tree.Free = max(tree.Free, int64(len(below)))
		switches.Free = max(switches.Free, int64(inLargest(need.Switches, below, m.unit)))
	}
	if fitsTree && need.Switches > 0 {
		return switches
	}
	return tree
}
