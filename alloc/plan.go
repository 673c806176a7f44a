package alloc

import (
	"cmp"
	"slices"
	"sort"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/trace"
)

// A position is one host's worth of a plan, repeated so many times.
type position struct {
	tasks, units, repeat int
}

// trySupply tries a part's plans on a supply: its top size, then the largest
// that there is room for.
func (t *attempt) trySupply(p *part, s *supply) bool {
	if p.Pool > 0 {
		return t.tryPooled(p, s)
	}
	if t.trySize(p, s, p.Max) {
		return true
	}
	if p.Min == p.Max {
		return false
	}
	step := p.step()
	roomy := sort.Search((p.Max-p.Min)/step, func(i int) bool { return !t.allows(p, s, p.Min+i*step) })
	if roomy > 0 {
		return t.trySize(p, s, p.Min+(roomy-1)*step)
	}
	// A plan that was discarded gave the hosts no verdicts.
	return t.plans.tried == 0 && t.trySize(p, s, p.Min)
}

// allows reports whether the offers, the queue and the limits leave room for a size.
func (t *attempt) allows(p *part, s *supply, tasks int) bool {
	hosts, ok := t.hostsFor(p, s, tasks)
	_, stop := t.firstUnmet(p, size{tasks, hosts})
	return ok && stop == Placed
}

// hostsFor returns the fewest of the offers that hold a size, if they do.
func (t *attempt) hostsFor(p *part, s *supply, tasks int) (int, bool) {
	least, most := t.hostRange(p, tasks)
	if s.tile == 0 {
		if t.fillInOrder(p, s, tasks, least, most) && len(t.meters)+len(p.Shared) == 0 {
			return len(t.plan), true
		}
		return t.fewestHosts(p, s, tasks, least, most)
	}
	full, hosts := tasks/s.tile, (tasks+s.tile-1)/s.tile
	spare := hosts - full
	for i := 0; full+spare > 0 && t.has(p, s, i); i++ {
		switch offered := int(s.offers[i].tasks); {
		case offered >= s.tile && full > 0:
			full--
		case offered >= tasks%s.tile:
			spare = 0
		}
	}
	return hosts, full+spare == 0 && hosts <= most
}

// hostRange returns the numbers of hosts that the span and the queue allow for a size.
func (t *attempt) hostRange(p *part, tasks int) (least, most int) {
	least, most = max(1, p.Span.MinHosts), (tasks+p.Block-1)/p.Block
	if p.Span.Tile > 0 {
		most = tasks
	}
	if p.Span.MaxHosts > 0 {
		most = min(most, p.Span.MaxHosts)
	}
	if p.required != nil {
		least = max(least, int(p.required.Count()))
	}
	if t.assume&NoQueueRules == 0 {
		least = max(least, p.queue.MinHosts)
		most = min(most, cmp.Or(p.queue.MaxHosts, most))
	}
	return min(least, most), most
}

func (t *attempt) trySize(p *part, s *supply, tasks int) bool {
	least, most := t.hostRange(p, tasks)
	switch {
	case s.tile > 0:
		t.plan = append(t.plan[:0], position{tasks: s.tile, repeat: tasks / s.tile}, position{tasks: tasks % s.tile, repeat: 1})
		return t.tryPlan(p, s, false)
	case most == 1:
		t.plan = append(t.plan[:0], position{tasks: tasks, repeat: 1})
		return t.tryPlan(p, s, false)
	}
	if t.trySplits(p, s, tasks, least, most) {
		return true
	}
	// Whether the hosts hold a split that they have room for can still depend on
	// the split: if it decides who gets the remainder of an amount, or has a short block.
	if _, roomy := t.fewestHosts(p, s, tasks, least, most); roomy && p.divided {
		return t.tryFlatter(p, s, tasks, least, most)
	}
	t.result.Inexact = t.result.Inexact || tasks%p.Block != 0 && (least > 1 || most < (tasks+p.Block-1)/p.Block)
	return false
}

// trySplits derives plans from the offers, where the span leaves the split open.
func (t *attempt) trySplits(p *part, s *supply, tasks, least, most int) bool {
	counted := p.Span.MinHosts > 0
	tried := 0 // the hosts of the first plan
	switch {
	case p.Span.Stripe:
		if hosts := min(len(t.all(p, s)), most); hosts >= least && t.level(p, t.byRoom(p, s)[:hosts], tasks) {
			if tried = hosts; t.tryPlan(p, s, true) {
				return true
			}
		}
	case (!counted || t.policy.Pick == cluster.PickSlurm) && t.fillInOrder(p, s, tasks, least, most) && t.staysWithin(p, least):
		if tried = len(t.plan); t.tryPlan(p, s, true) {
			return true
		}
	case counted:
		if t.even(p, tasks, least); t.tryPlan(p, s, false) {
			return true
		}
	}
	hosts, roomy := t.fewestHosts(p, s, tasks, least, most)
	switch {
	case !roomy && !counted && tried == 0:
		return t.tryShortfall(p, s, tasks, most)
	case !roomy || hosts == tried:
		return false
	}
	t.even(p, tasks, hosts)
	even := slices.Clone(t.plan)
	if counted && hosts > least && t.tryPlan(p, s, false) {
		return true
	}
	t.level(p, t.byRoom(p, s)[:hosts], tasks)
	return (!counted || !slices.Equal(even, t.plan)) && t.tryPlan(p, s, true)
}

// staysWithin reports whether a plan that was filled in order keeps to the
// fewest hosts, as a span with a count of hosts wants.
func (t *attempt) staysWithin(p *part, least int) bool {
	return p.Span.MinHosts == 0 || len(t.plan) == least
}

// fillInOrder plans for each host in turn to take as many tasks as it can,
// leaving a block for each of the hosts that there must be. The plan has a
// position for each host.
func (t *attempt) fillInOrder(p *part, s *supply, tasks, least, most int) bool {
	t.plan = t.plan[:0]
	blocks, short, sorted := tasks/p.Block, tasks%p.Block, true
	for i := 0; blocks+short > 0 && len(t.plan) < most && t.has(p, s, i); i++ {
		offered, toCome := int(s.offers[i].tasks), max(0, least-len(t.plan)-1)
		taken := max(0, min(p.blocksOf(s.offers[i]), blocks-toCome+min(short, toCome, 1)))
		take := taken * p.Block
		blocks -= taken
		if short > 0 && offered-take >= short && (toCome == 0 || take == 0) {
			take, short = take+short, 0
		}
		if take > 0 {
			sorted = sorted && (len(t.plan) == 0 || take <= t.plan[len(t.plan)-1].tasks)
			t.plan = append(t.plan, position{tasks: take, repeat: 1})
		}
	}
	if !sorted {
		slices.SortFunc(t.plan, largestFirst)
	}
	return blocks+short == 0 && len(t.plan) >= least
}

func largestFirst(a, b position) int { return cmp.Compare(b.tasks, a.tasks) }

// byRoom returns the offers that hold a block: the required hosts, then the roomiest.
func (t *attempt) byRoom(p *part, s *supply) []offer {
	t.roomiest = append(t.roomiest[:0], t.all(p, s)...)
	slices.SortStableFunc(t.roomiest, func(a, b offer) int {
		return cmp.Or(membersFirst(p.required, a.host, b.host), cmp.Compare(b.tasks, a.tasks))
	})
	return t.roomiest
}

// blocksOf returns how many whole blocks of a part an offer holds.
func (p *part) blocksOf(o offer) int {
	if p.Block == 1 { // the usual case, and dividing is slow
		return min(int(o.tasks), p.largest)
	}
	return min(int(o.tasks), max(p.largest, p.Block)) / p.Block
}

func (t *attempt) fewestHosts(p *part, s *supply, tasks, least, most int) (int, bool) {
	blocks, offered := (tasks+p.Block-1)/p.Block, 0
	for _, o := range t.all(p, s) {
		offered += p.blocksOf(o)
	}
	if offered < blocks {
		return 0, false
	}
	for i, o := range t.byRoom(p, s) {
		if i == most || p.blocksOf(o) == 0 {
			break
		}
		if blocks -= p.blocksOf(o); blocks <= 0 && i+1 >= least {
			return i + 1, true
		}
	}
	return 0, false
}

func (t *attempt) even(p *part, tasks, hosts int) {
	blocks := (tasks + p.Block - 1) / p.Block
	each := blocks / hosts * p.Block
	t.plan = append(t.plan[:0], position{tasks: each + p.Block, repeat: blocks % hosts}, position{tasks: each, repeat: hosts - blocks%hosts - 1},
		position{tasks: each - (blocks*p.Block - tasks), repeat: 1})
	t.tidyPlan()
}

// level plans the most even split that some offers hold, with a block or more on each.
func (t *attempt) level(p *part, offers []offer, tasks int) bool {
	blocks := (tasks + p.Block - 1) / p.Block
	upTo := func(level int) (sum int) {
		for _, o := range offers {
			sum += min(level, p.blocksOf(o))
		}
		return sum
	}
	if len(offers) == 0 || upTo(blocks) < blocks || upTo(1) < len(offers) {
		return false
	}
	level := sort.Search(blocks, func(level int) bool { return upTo(level) >= blocks })
	extra := blocks - upTo(level-1)
	t.plan = t.plan[:0]
	for _, o := range offers {
		take := min(level-1, p.blocksOf(o))
		if extra > 0 && p.blocksOf(o) >= level {
			take, extra = level, extra-1
		}
		t.plan = append(t.plan, position{tasks: take * p.Block, repeat: 1})
	}
	slices.SortFunc(t.plan, largestFirst)
	t.plan[len(t.plan)-1].tasks -= blocks*p.Block - tasks
	t.tidyPlan()
	return true
}

// tryShortfall tries a plan that is bound to fail, so that the hosts get their
// verdicts: what they hold, then the rest.
func (t *attempt) tryShortfall(p *part, s *supply, tasks, most int) bool {
	if t.record == nil && len(t.meters)+len(p.Shared) == 0 && t.fault == cluster.NoFault && !p.divided && tasks%p.Block == 0 && !p.Span.Stripe {
		t.plans.generated, t.plans.tried = t.plans.generated+1, t.plans.tried+1
		t.stopFor(Room, trace.Reason{})
		return false
	}
	t.plan = t.plan[:0]
	for _, o := range t.byRoom(p, s) {
		if take := p.blocksOf(o) * p.Block; take < tasks && len(t.plan) < most-1 {
			t.plan, tasks = append(t.plan, position{tasks: take, repeat: 1}), tasks-take
		}
	}
	slices.SortFunc(t.plan, largestFirst)
	t.plans.unhoused = tasks
	defer func() { t.plans.unhoused = 0 }()
	for ; tasks > p.largest; tasks -= p.largest {
		if t.plan = append(t.plan, position{tasks: p.largest, repeat: 1}); len(t.plan) > len(s.offers) {
			t.plan[len(t.plan)-1].repeat, tasks = (tasks-1)/p.largest, (tasks-1)%p.largest+1
			break
		}
	}
	t.plan = append(t.plan, position{tasks: tasks, repeat: 1})
	return t.tryPlan(p, s, true)
}

// tryFlatter spreads the tasks over more and more hosts, which lightens the
// first position's share of a divided amount.
func (t *attempt) tryFlatter(p *part, s *supply, tasks, least, most int) bool {
	for hosts := least; hosts <= min(most, len(s.offers)) && t.plans.generated < MaxPlans && !t.failed(); hosts++ {
		if t.level(p, t.byRoom(p, s)[:hosts], tasks) && t.tryPlan(p, s, true) {
			return true
		}
	}
	t.result.Inexact = true
	return false
}

// tidyPlan drops empty positions and joins equal neighbours.
func (t *attempt) tidyPlan() {
	plan := t.plan[:0]
	for _, at := range t.plan {
		switch last := len(plan) - 1; {
		case at.tasks == 0 || at.repeat == 0:
		case last >= 0 && plan[last].tasks == at.tasks && plan[last].units == at.units:
			plan[last].repeat += at.repeat
		default:
			plan = append(plan, at)
		}
	}
	t.plan = plan
}
