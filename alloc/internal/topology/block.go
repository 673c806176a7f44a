package topology

import (
	"cmp"
	"iter"
	"slices"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/trace"
)

func (m *Map) addBlocks(topology *cluster.Topology, hardware *cluster.Hardware) {
	if len(topology.Blocks) == 0 {
		return
	}
	smallest := cluster.MaxHosts
	for i, block := range topology.Blocks {
		if size := int(m.addUnit(i, block.Hosts, hardware).Count()); size > 0 {
			smallest = min(smallest, size)
		}
	}
	m.blockSizes = topology.BlockSizes
	if len(m.blockSizes) > 0 {
		return
	}
	for blocks := 1; blocks < 2*len(topology.Blocks); blocks *= 2 {
		m.blockSizes = append(m.blockSizes, blocks*smallest)
	}
}

// A blockRule says where so many hosts may lie: in one block, and there in
// at most so many blocks of the next size down.
type blockRule struct {
	size         int // of the block; 0 if the job is larger than any
	block, lower func(Candidate) int
	mostLower    int
}

func (m *Map) ruleFor(hosts int) blockRule {
	ofSize := func(size int) func(Candidate) int {
		return func(c Candidate) int { return m.unit(c) / (size / m.blockSizes[0]) }
	}
	level, _ := slices.BinarySearch(m.blockSizes, hosts)
	lowerSize := m.blockSizes[max(0, level-1)]
	rule := blockRule{block: func(Candidate) int { return 0 }, lower: ofSize(lowerSize), mostLower: (hosts + lowerSize - 1) / lowerSize}
	if level < len(m.blockSizes) {
		rule.size, rule.block = m.blockSizes[level], ofSize(m.blockSizes[level])
	}
	return rule
}

func (n Need) segmented() bool { return n.Segment > 0 && n.Segment < n.Hosts }

func (m *Map) blockChoices(all []Candidate, need Need) iter.Seq[[]Candidate] {
	return func(yield func([]Candidate) bool) {
		if need.segmented() {
			if chosen := m.segments(all, need); len(chosen) == need.Hosts {
				yield(chosen)
			}
			return
		}
		for chosen, allowed := range m.inOneBlock(all, need) {
			if !yield(chosen) || !yield(allowed) {
				return
			}
		}
	}
}

// inOneBlock yields, for each block that holds the job, the hosts that Slurm would take and those that would do
// as well. The block with the lightest host comes first, then the one with the fewest to spare, then the last.
func (m *Map) inOneBlock(all []Candidate, need Need) iter.Seq2[[]Candidate, []Candidate] {
	return func(yield func(chosen, allowed []Candidate) bool) {
		rule := m.ruleFor(need.Hosts)
		blocks := slices.DeleteFunc(groupBy(all, rule.block), func(block []Candidate) bool { return !need.heldBy(block) })
		lightest := func(block []Candidate) int {
			return slices.MinFunc(block, func(a, b Candidate) int { return cmp.Compare(a.Weight, b.Weight) }).Weight
		}
		slices.Reverse(blocks)
		slices.SortStableFunc(blocks, func(a, b []Candidate) int {
			return cmp.Or(cmp.Compare(lightest(a), lightest(b)), cmp.Compare(len(a), len(b)))
		})
		for _, block := range blocks {
			required, others := divide(block, need.requires)
			fewest := need.fill(required, others, rule.lower, lastWins)
			if len(groupBy(fewest, rule.lower)) > rule.mostLower {
				continue
			}
			allowed := inUnitsOf(fewest, block, rule.lower)
			taken, others := need.lightest(allowed)
			if !yield(need.fill(taken, others, m.unit, lastWins), allowed) {
				return
			}
		}
	}
}

// segments places one segment after another, each as a job of its own, and returns the hosts of those that found a place.
func (m *Map) segments(all []Candidate, need Need) (chosen []Candidate) {
	if need.Hosts%need.Segment != 0 {
		return nil
	}
	if need.Required != nil { // Slurm then wants every host named
		all, _ = divide(all, need.requires)
	}
	count := need.Hosts / need.Segment
	each := Need{Tasks: (need.Tasks + count - 1) / count, Hosts: need.Segment, MostHosts: need.Segment}
	for range count {
		var segment []Candidate
		for first := range m.inOneBlock(all, each) {
			segment = roomiest(need.Segment, first)
			break
		}
		if segment == nil {
			break
		}
		chosen = append(chosen, segment...)
		_, all = divide(all, func(c Candidate) bool { return slices.Contains(segment, c) })
	}
	return chosen
}

func (m *Map) blockRefusal(all []Candidate, need Need) trace.Reason {
	if need.segmented() {
		return trace.Reason{Kind: trace.Scattered, By: "segment", Need: int64(need.Hosts), Max: int64(need.Segment), Free: int64(len(m.segments(all, need)))}
	}
	rule := m.ruleFor(need.Hosts)
	reason := trace.Reason{Kind: trace.Scattered, By: "block", Need: int64(need.Hosts), Max: int64(rule.size)}
	for _, block := range groupBy(all, rule.block) {
		reason.Free = max(reason.Free, int64(inLargest(rule.mostLower, block, rule.lower)))
	}
	return reason
}
