package request

import (
	"slices"

	"github.com/bits-and-blooms/bitset"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/resreq"
	"github.com/whypend/whypend/trace"
)

// A Part is a single requirement, or one member of a compound.
type Part struct {
	*cluster.Part
	ID        int
	Queue     *cluster.Queue
	Selection *Selection
	Tests     []FreeTest
	Required  *bitset.BitSet // the hosts that it must have; nil if there are none
	Missing   string         // a required host that the cluster lacks
	SortKeys  []SortKey

	Smallest, Largest int     // the tasks of its positions
	Floor             []int64 // by need: no position holds less
	// Divided says that an amount is split among the positions. What a host must
	// have then depends on the whole plan, and not only on its own tasks.
	Divided bool
	// SlotsOnly says that a task takes one slot of any host, and nothing else.
	SlotsOnly bool
	// Oversubscribes says that it may fit on a host that has no slot free.
	Oversubscribes bool

	hardware     *cluster.Hardware
	text         string
	largest      hostSizes
	onWholeHosts map[cluster.ResourceID]int64
}

// A SortKey is an item of order[]: hosts with the most free go first, unless it is reversed.
type SortKey struct {
	Resource cluster.ResourceID
	Reverse  bool
}

func (c *Catalog) newPart(ask *cluster.Ask, source *cluster.Part, reservation int) *Part {
	p := &Part{Part: source, ID: c.parts, Queue: &c.state.Setup().Queues[source.Queue], hardware: c.hardware}
	c.parts++
	var static []*resreq.Expr
	for _, conjunct := range p.Select.Conjuncts() {
		if test, ok := c.newFreeTest(conjunct); ok {
			p.Tests = append(p.Tests, test)
		} else {
			static = append(static, conjunct)
		}
	}
	p.Selection = c.selectionFor(selectionKey{source.Queue, reservation, ask.Hosts, p.Place.Exclude,
		resreq.And(static...).String(), p.Units.Attribute}, static)
	if p.Place.Include != "" {
		var err error
		p.Required, err = c.hardware.HostSet(p.Place.Include)
		if err != nil {
			p.Missing = err.Error()
		}
	}
	for _, key := range p.Order {
		if r := c.hardware.ResourceID(key.Resource); r != cluster.NoResource && !c.hardware.Resources()[r].Shared {
			p.SortKeys = append(p.SortKeys, SortKey{r, key.Reverse})
		}
	}
	p.Smallest, p.Largest = p.positionBounds()
	p.SlotsOnly = len(p.Needs) == 1 && !p.Place.Exclusive && !c.hardware.Threaded()
	p.Floor = make([]int64, len(p.Needs))
	for i := range p.Needs {
		need := p.Needs[i]
		p.Divided = p.Divided || need.Per[resreq.PerJob] > 0 || p.Pool > 0
		need.Per[resreq.PerJob], need.Per[resreq.PerUnit] = 0, 0
		p.Floor[i] = max(p.Least(&need, p.Smallest, 1), p.Needs[i].Per[resreq.PerUnit])
	}
	return p
}

// Step is what a range of sizes goes up by.
func (p *Part) Step() int {
	if p.Min%p.Block == 0 && p.Max%p.Block == 0 {
		return p.Block
	}
	return 1
}

// positionBounds returns the fewest and the most tasks that a position can have, in any plan.
func (p *Part) positionBounds() (smallest, largest int) {
	span := p.Span
	unit := p.Block
	if span.Tile > 0 {
		unit = span.Tile
	}
	switch {
	case span.MaxHosts == 1 && span.Tile == 0:
		return p.Min, p.Max
	case span.TileHost:
		smallest = 1
	case p.Min == p.Max:
		smallest = (p.Min-1)%unit + 1
	default:
		smallest = min(unit, p.Step())
		if unit%smallest != 0 {
			smallest = 1
		}
	}
	switch {
	case span.Tile > 0:
		return smallest, min(span.Tile, p.Max)
	case span.StripeMax > 0:
		return min(smallest, span.StripeMax), min(span.StripeMax, p.Max)
	}
	return smallest, p.Max
}

// OnePlan reports whether the part has but one plan, whichever hosts are free.
func (p *Part) OnePlan() bool {
	hosts, known := p.Hosts(p.Min)
	return p.Min == p.Max && known && (hosts == 1 || p.Span.Tile > 0) && !p.Grouped() && p.Required == nil && !p.Divided
}

// Grouped reports whether the part's hosts must have something in common.
func (p *Part) Grouped() bool { return len(p.Same) > 0 || p.Units.Max > 0 || p.Span.TileHost }

// EvenlyCut reports whether the span fixes the sizes of the part's positions.
func (p *Part) EvenlyCut() bool {
	hosts, fixed := p.Hosts(p.Min)
	return fixed && (hosts == 1 || p.Span.Tile > 0 || hosts*p.Block >= p.Min)
}

// TypicalPosition returns the position by which one host is judged outside a
// plan: the largest if the span fixes that, else the smallest.
func (p *Part) TypicalPosition() cluster.Position {
	at := cluster.Position{Tasks: p.Smallest, Units: 1, Of: p.Min}
	if hosts, _ := p.Hosts(p.Min); p.EvenlyCut() && (hosts == 1 || p.Span.Tile > 0) {
		at.Tasks = min(p.Largest, p.Min)
	}
	return at
}

// BlocksNeeded returns how many blocks so many tasks make. The last may be short.
func (p *Part) BlocksNeeded(tasks int) int { return (tasks + p.Block - 1) / p.Block }

// BlocksHeld returns how many whole blocks fit on a host that has room for so many tasks.
func (p *Part) BlocksHeld(tasks int32) int {
	if p.Block == 1 { // the usual case, and dividing is slow
		return min(int(tasks), p.Largest)
	}
	return min(int(tasks), max(p.Largest, p.Block)) / p.Block
}

// hostBound says how the span breaks the queue's bounds at every size, if it does.
func (p *Part) hostBound() trace.Reason {
	least, _ := p.Hosts(p.Min)
	most, fixed := p.Hosts(p.Max)
	if !fixed {
		most = p.BlocksNeeded(p.Max)
		if p.Span.MaxHosts > 0 {
			most = min(most, p.Span.MaxHosts)
		}
	}
	return p.BoundOn(least, most)
}

// BoundOn says how a range of numbers of hosts lies outside the queue's bounds, if it does.
func (p *Part) BoundOn(least, most int) trace.Reason {
	switch queue := p.Queue; {
	case queue.MaxHosts > 0 && least > queue.MaxHosts:
		return trace.Reason{Kind: trace.QueueMaxHosts, By: queue.Name, Need: int64(least), Max: int64(queue.MaxHosts)}
	case most < queue.MinHosts:
		return trace.Reason{Kind: trace.QueueMinHosts, By: queue.Name, Need: int64(most), Max: int64(queue.MinHosts)}
	}
	return trace.Reason{}
}

// NeedIndex returns the place of a resource among some needs, or -1.
func NeedIndex(needs []cluster.Need, r cluster.ResourceID) int {
	for i := range needs {
		if needs[i].Resource == r {
			return i
		}
	}
	return -1
}

// LeastOnWholeHosts is for a part that takes whole hosts, or all of something.
// It returns the least of a resource that the part holds on any host that is
// large enough for it. For any other part it returns 0.
func (p *Part) LeastOnWholeHosts(r cluster.ResourceID) int64 {
	if !p.Place.Exclusive && !slices.ContainsFunc(p.Needs, func(n cluster.Need) bool { return n.Whole }) {
		return 0
	}
	if p.onWholeHosts == nil {
		p.onWholeHosts = map[cluster.ResourceID]int64{}
		at := cluster.Position{Tasks: p.Smallest, Units: 1, Of: p.Max}
		for id := range p.Selection.Matching.EachSet() {
			host := cluster.HostID(id)
			amount := func(n *cluster.Need) int64 { return p.Amount(n, host, &at, p.SlotsTaken(host, at.Tasks)) }
			if slices.ContainsFunc(p.Needs, func(n cluster.Need) bool { return amount(&n) > p.hardware.Total(n.Resource, host) }) {
				continue
			}
			for i := range p.Needs {
				if least, seen := p.onWholeHosts[p.Needs[i].Resource]; !seen || amount(&p.Needs[i]) < least {
					p.onWholeHosts[p.Needs[i].Resource] = amount(&p.Needs[i])
				}
			}
		}
	}
	// The caller multiplies it by a number of hosts, which must not overflow.
	return min(p.onWholeHosts[r], cluster.MaxTotal/cluster.MaxHosts)
}

func (p *Part) String() string {
	if p.text == "" {
		p.text = p.Single.String()
	}
	return p.text
}
