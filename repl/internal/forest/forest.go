// Package forest learns the spread of an outcome from examples.
//
// It is a quantile regression forest (Meinshausen, 2006) with random cuts
// (Geurts, Ernst and Wehenkel, 2006). Inputs and outcomes are bytes, on scales
// that the caller chooses. The same cases and seed give the same forest.
package forest

import "math/rand/v2"

const (
	trees     = 60
	cutsTried = 6 // at each node
	leastLeaf = 5 // cases
)

// A Case is an example. All cases have the same number of inputs.
type Case struct {
	Inputs  []uint8
	Outcome uint8
	// Open says that the outcome is only known to be at least Outcome.
	Open bool
}

// A Forest is trees whose leaves each hold some of the cases.
type Forest struct {
	roots    []int32
	nodes    []node
	outcomes []outcome // each tree's cases, leaf after leaf
}

type outcome struct {
	value uint8
	open  bool
}

// A node sends inputs of at most cut to nodes[first], and others to the node
// after that. One with a size is a leaf, and holds outcomes[first:first+size].
type node struct {
	first, size int32
	input, cut  uint8
}

// Grow learns from at least one case. In choosing cuts, and only there, an open
// case is taken to end openBy above its outcome so far.
func Grow(cases []Case, openBy int, seed uint64) *Forest {
	g := grower{cases: cases, random: rand.New(rand.NewPCG(seed, 0)), columns: make([][]uint8, len(cases[0].Inputs))}
	order := make([]int32, len(cases))
	for i, c := range cases {
		order[i] = int32(i)
		for input, value := range c.Inputs {
			g.columns[input] = append(g.columns[input], value)
		}
		guess := int64(c.Outcome)
		if c.Open {
			guess += int64(openBy)
		}
		g.guesses = append(g.guesses, guess)
	}
	for range trees {
		root := len(g.nodes)
		g.roots, g.nodes = append(g.roots, int32(root)), append(g.nodes, node{})
		// Each tree gets a random half of the cases, which is quicker and makes the trees differ more.
		g.random.Shuffle(len(order), func(i, j int) { order[i], order[j] = order[j], order[i] })
		g.grow(root, order[:(len(order)+1)/2])
	}
	return &g.Forest
}

type grower struct {
	Forest
	cases   []Case
	columns [][]uint8 // by input, then case
	guesses []int64   // by case
	random  *rand.Rand
}

// grow makes a node of some cases, which it reorders.
func (g *grower) grow(at int, members []int32) {
	split, found := g.bestCut(members)
	if !found {
		g.nodes[at] = node{first: int32(len(g.outcomes)), size: int32(len(members))}
		for _, i := range members {
			g.outcomes = append(g.outcomes, outcome{g.cases[i].Outcome, g.cases[i].Open})
		}
		return
	}
	low, column := 0, g.columns[split.input]
	for place, i := range members {
		if column[i] <= split.cut {
			members[low], members[place] = i, members[low]
			low++
		}
	}
	split.first = int32(len(g.nodes))
	g.nodes = append(g.nodes, node{}, node{})
	g.nodes[at] = split
	g.grow(int(split.first), members[:low])
	g.grow(int(split.first)+1, members[low:])
}

// bestCut tries random inputs at random members' values, and returns the cut
// that leaves the least variance. A cut that would make too small a leaf does
// not count as a try, so that inputs which never vary do no harm.
func (g *grower) bestCut(members []int32) (best node, found bool) {
	size := int64(len(members))
	if size < 2*leastLeaf {
		return node{}, false
	}
	var total int64
	for _, i := range members {
		total += g.guesses[i]
	}
	bestScore := -1.0
	for draws, tried := 0, 0; draws < 3*cutsTried && tried < cutsTried; draws++ {
		input := g.random.IntN(len(g.columns))
		column := g.columns[input]
		cut := column[members[g.random.IntN(len(members))]]
		var count, sum int64
		for _, i := range members {
			below := (int64(column[i]) - int64(cut) - 1) >> 63 // all ones or none: a branch here cannot be predicted
			count -= below
			sum += g.guesses[i] & below
		}
		if count < leastLeaf || size-count < leastLeaf {
			continue
		}
		tried++
		score := float64(sum*sum)/float64(count) + float64((total-sum)*(total-sum))/float64(size-count)
		if score > bestScore {
			best, bestScore = node{input: uint8(input), cut: cut}, score
		}
	}
	return best, bestScore >= 0
}

// Quantiles returns the outcomes below which three rising shares of the cases
// like these inputs fall. An open case counts as Kaplan and Meier count it: it
// leaves those at risk without having ended. If the cases run out before a
// share is reached, that quantile is the highest outcome among them.
func (f *Forest) Quantiles(inputs []uint8, shares [3]float64) (quantiles [3]uint8) {
	const treeWeight = 1 << 24
	var all, ended [256]int64
	var atRisk int64
	for _, root := range f.roots {
		n := f.nodes[root]
		for n.size == 0 {
			above := (int32(n.cut) - int32(inputs[n.input])) >> 31 & 1
			n = f.nodes[n.first+above]
		}
		weight := int64(treeWeight / n.size)
		atRisk += weight * int64(n.size)
		for _, o := range f.outcomes[n.first : n.first+n.size] {
			all[o.value] += weight
			if !o.open {
				ended[o.value] += weight
			}
		}
	}
	surviving, reached := 1.0, 0
	for value := 0; reached < len(shares); value++ {
		if all[value] == 0 {
			continue
		}
		surviving *= float64(atRisk-ended[value]) / float64(atRisk)
		atRisk -= all[value]
		for reached < len(shares) && (surviving <= 1-shares[reached] || atRisk == 0) {
			quantiles[reached] = uint8(value)
			reached++
		}
	}
	return quantiles
}
