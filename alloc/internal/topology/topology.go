// Package topology says which hosts one job may have together, and which of
// those Slurm would take, where the hosts are wired as a tree or in blocks.
//
// It looks only at how many tasks each host holds. Whether a job fits on the
// hosts that it offers is still for the allocator to say.
package topology

import (
	"cmp"
	"iter"
	"slices"

	"github.com/bits-and-blooms/bitset"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/trace"
)

// A Candidate is a host that has room.
type Candidate struct {
	Host   cluster.HostID
	Tasks  int // that the job can use there
	Weight int // lighter hosts go first
}

// A Need is what a job wants of its hosts together.
type Need struct {
	Tasks, Hosts int
	MostHosts    int            // 0 is any
	Required     *bitset.BitSet // may be nil
	OrMore       bool           // it would take more tasks if there were room
	Switches     int            // the most leaf switches; 0 is any
	Segment      int
}

// A Map is a cluster's topology, by host. A unit is a leaf switch or a base block.
type Map struct {
	unitOf []int // by host: its unit, or outside

	tops       []treeSwitch // the switches with no parent, in the order in which they are tried
	inner      []treeSwitch // those between the tops and the leaves, lowest first
	blockSizes []int        // nil for a tree
}

// outside is the unit of the hosts that the topology leaves out.
const outside = -1

// New returns nil for a flat topology.
func New(state *cluster.State) *Map {
	topology, hardware := &state.Setup().Topology, state.Hardware()
	if topology.Flat() {
		return nil
	}
	m := &Map{unitOf: slices.Repeat([]int{outside}, hardware.Len())}
	m.addSwitches(topology.Switches, hardware)
	m.addBlocks(topology, hardware)
	return m
}

// addUnit gives the hosts of a list a unit's number, and returns them. A host that is under
// several leaves keeps the first.
func (m *Map) addUnit(number int, list string, hardware *cluster.Hardware) *bitset.BitSet {
	hosts, _ := hardware.HostSet(list) // the state has accepted it
	for host := range hosts.EachSet() {
		if m.unitOf[host] == outside {
			m.unitOf[host] = number
		}
	}
	return hosts
}

// Choices yields sets of candidates, the best first. The job may have any of the hosts of one set together.
// The candidates must come as the hosts are listed.
func (m *Map) Choices(all []Candidate, need Need) iter.Seq[[]Candidate] {
	return func(yield func([]Candidate) bool) {
		wired, others := divide(all, m.isWired)
		choose := m.treeChoices
		if m.blockSizes != nil {
			choose = m.blockChoices
		}
		for set := range choose(wired, need) {
			if !yield(set) {
				return
			}
		}
		// Hosts that the topology leaves out are taken to be wired to each other.
		if need.heldBy(others) {
			yield(others)
		}
	}
}

// Refusal says why the candidates allow no choice, and how many hosts the best attempt has.
func (m *Map) Refusal(all []Candidate, need Need) trace.Reason {
	wired, _ := divide(all, m.isWired)
	if m.blockSizes != nil {
		return m.blockRefusal(wired, need)
	}
	return m.treeRefusal(wired, need)
}

func (m *Map) isWired(c Candidate) bool { return m.unitOf[c.Host] != outside }

func (m *Map) unit(c Candidate) int { return m.unitOf[c.Host] }

// divide returns the candidates that pass a test, and the others.
func divide(all []Candidate, test func(Candidate) bool) (passed, others []Candidate) {
	for _, c := range all {
		if test(c) {
			passed = append(passed, c)
		} else {
			others = append(others, c)
		}
	}
	return passed, others
}

// groupBy returns the candidates of each unit that has any, in the order of the units.
func groupBy(all []Candidate, unit func(Candidate) int) (groups [][]Candidate) {
	byUnit := func(a, b Candidate) int { return cmp.Compare(unit(a), unit(b)) }
	if !slices.IsSortedFunc(all, byUnit) {
		all = slices.Clone(all)
		slices.SortStableFunc(all, byUnit)
	}
	for len(all) > 0 {
		size := 1
		for size < len(all) && unit(all[size]) == unit(all[0]) {
			size++
		}
		groups, all = append(groups, all[:size:size]), all[size:]
	}
	return groups
}

// inUnitsOf returns the candidates that share a unit with some chosen ones.
func inUnitsOf(chosen, all []Candidate, unit func(Candidate) int) []Candidate {
	used := map[int]bool{}
	for _, c := range chosen {
		used[unit(c)] = true
	}
	within, _ := divide(all, func(c Candidate) bool { return used[unit(c)] })
	return within
}

// inLargest returns how many candidates the largest so many units have between them.
func inLargest(count int, all []Candidate, unit func(Candidate) int) (hosts int) {
	groups := groupBy(all, unit)
	slices.SortFunc(groups, func(a, b []Candidate) int { return cmp.Compare(len(b), len(a)) })
	for _, group := range groups[:min(count, len(groups))] {
		hosts += len(group)
	}
	return hosts
}

func tasksOf(set []Candidate) (tasks int) {
	for _, c := range set {
		tasks += c.Tasks
	}
	return tasks
}

// roomiest returns so many of the candidates that hold the most tasks.
func roomiest(count int, set []Candidate) []Candidate {
	set = slices.Clone(set)
	slices.SortStableFunc(set, func(a, b Candidate) int { return cmp.Compare(b.Tasks, a.Tasks) })
	return set[:min(count, len(set))]
}

func (n Need) requires(c Candidate) bool { return n.Required != nil && n.Required.Test(uint(c.Host)) }

// heldBy reports whether some candidates have the hosts, the required hosts and the tasks that the job needs.
func (n Need) heldBy(set []Candidate) bool {
	if len(set) < n.Hosts {
		return false
	}
	if n.Required != nil {
		if required, _ := divide(set, n.requires); len(required) < int(n.Required.Count()) {
			return false
		}
	}
	if n.MostHosts == 0 || len(set) <= n.MostHosts {
		return tasksOf(set) >= n.Tasks
	}
	return tasksOf(set[:n.MostHosts]) >= n.Tasks || tasksOf(roomiest(n.MostHosts, set)) >= n.Tasks
}

// lightest returns the candidates that the job takes in any case, and those among which it
// finds the rest. It takes heavier hosts only when it has all the lighter ones.
func (n Need) lightest(all []Candidate) (taken, others []Candidate) {
	taken, rest := divide(all, n.requires)
	for _, class := range groupBy(rest, func(c Candidate) int { return c.Weight }) {
		with := slices.Concat(taken, class)
		if n.heldBy(with) {
			return taken, class
		}
		taken = with
	}
	return taken, nil
}

// A tie says which of two units that fit equally well is taken. Slurm's two plugins differ in that.
type tie bool

const (
	firstWins tie = false
	lastWins  tie = true
)

// fill adds candidates to some that are taken until they hold the job, from as few units as it can. It begins
// in the units that are in use. Then it takes the smallest unit that holds the rest, or else the largest.
func (n Need) fill(taken, others []Candidate, unit func(Candidate) int, onTie tie) []Candidate {
	chosen, tasks := slices.Clone(taken), tasksOf(taken)
	done := func() bool { return tasks >= n.Tasks && n.heldBy(chosen) }
	take := func(from []Candidate) {
		for i := 0; i < len(from) && !done(); i++ {
			chosen, tasks = append(chosen, from[i]), tasks+from[i].Tasks
		}
	}
	groups := groupBy(others, unit)
	if len(taken) > 0 {
		near := inUnitsOf(taken, others, unit)
		take(near)
		groups = slices.DeleteFunc(groups, func(group []Candidate) bool { return slices.Contains(near, group[0]) })
	}
	for len(groups) > 0 && !done() {
		rest := Need{Tasks: n.Tasks - tasks, Hosts: n.Hosts - len(chosen), MostHosts: max(0, n.MostHosts-len(chosen))}
		best := rest.bestFit(groups, onTie)
		take(groups[best])
		groups = slices.Delete(groups, best, best+1)
	}
	return chosen
}

// bestFit returns the index of the smallest group that holds the job, or else of the largest.
func (n Need) bestFit(groups [][]Candidate, onTie tie) (best int) {
	bestHolds := n.heldBy(groups[0])
	for i := 1; i < len(groups); i++ {
		holds, larger := n.heldBy(groups[i]), len(groups[i])-len(groups[best])
		var better bool
		switch {
		case holds != bestHolds:
			better = holds
		case larger == 0:
			better = onTie == lastWins
		default:
			better = holds == (larger < 0)
		}
		if better {
			best, bestHolds = i, holds
		}
	}
	return best
}
