package alloc

import (
	"cmp"
	"slices"
	"sort"

	"github.com/whypend/whypend/alloc/internal/avail"
	"github.com/whypend/whypend/alloc/internal/request"
	"github.com/whypend/whypend/alloc/internal/rule"
)

// A plan splits a part's tasks into positions. Its methods only do arithmetic
// on the candidates; they claim nothing.
type plan struct {
	positions []position
	// unplaced is the tasks that no candidate has room for, in a plan that is bound to fail.
	unplaced int
	roomiest []candidate // a buffer
}

// A position is one host's worth of a plan, repeated so many times.
type position struct {
	tasks, units, repeat int
}

// A hostRange is the numbers of hosts that a part may have.
type hostRange struct{ least, most int }

// hostRangeOf returns what the span and the queue allow for a size.
func hostRangeOf(trial *rule.Trial, p *request.Part, tasks int) hostRange {
	least, most := max(1, p.Span.MinHosts), p.BlocksNeeded(tasks)
	if p.Span.Tile > 0 {
		most = tasks
	}
	if p.Span.MaxHosts > 0 {
		most = min(most, p.Span.MaxHosts)
	}
	if p.Required != nil {
		least = max(least, int(p.Required.Count()))
	}
	if !trial.Assume.Has(avail.NoQueueRules) {
		least = max(least, p.Queue.MinHosts)
		most = min(most, cmp.Or(p.Queue.MaxHosts, most))
	}
	return hostRange{min(least, most), most}
}

func (n *plan) set(positions ...position) { n.positions = append(n.positions[:0], positions...) }

func (n *plan) add(tasks int) { n.positions = append(n.positions, position{tasks: tasks, repeat: 1}) }

func (n *plan) sort() {
	slices.SortFunc(n.positions, func(a, b position) int { return cmp.Compare(b.tasks, a.tasks) })
}

// tidy drops empty positions and joins equal neighbours.
func (n *plan) tidy() {
	kept := n.positions[:0]
	for _, at := range n.positions {
		switch last := len(kept) - 1; {
		case at.tasks == 0 || at.repeat == 0:
		case last >= 0 && kept[last].tasks == at.tasks && kept[last].units == at.units:
			kept[last].repeat += at.repeat
		default:
			kept = append(kept, at)
		}
	}
	n.positions = kept
}

// whole returns the plan's tasks and hosts.
func (n *plan) whole(p *request.Part) rule.Want {
	want := rule.Want{Part: p}
	for _, at := range n.positions {
		want.Tasks, want.Hosts = want.Tasks+at.tasks*at.repeat, want.Hosts+at.repeat
	}
	return want
}

// afterFirst returns the tasks of each position but the first. It repeats none more often than there are hosts.
func (n *plan) afterFirst(hosts int) (tasks []int) {
	for _, at := range n.positions {
		for range min(at.repeat, hosts) {
			tasks = append(tasks, at.tasks)
		}
	}
	return tasks[1:]
}

// inOrder plans for each candidate in turn to take as many tasks as it can,
// leaving a block for each of the hosts that there must be. The plan has a
// position for each host. It reports whether all the tasks found room.
func (n *plan) inOrder(p *request.Part, c *candidates, tasks int, hosts hostRange) bool {
	n.set()
	// short is the tasks of a last block that is not full.
	blocks, short, sorted := tasks/p.Block, tasks%p.Block, true
	for i := 0; blocks+short > 0 && len(n.positions) < hosts.most && c.has(i); i++ {
		// toCome is how many more hosts there must be. Each needs a block, though the short one will do for one.
		room, toCome := c.found[i].tasks, max(0, hosts.least-len(n.positions)-1)
		taken := max(0, min(p.BlocksHeld(room), blocks-toCome+min(short, toCome, 1)))
		take := taken * p.Block
		blocks -= taken
		if short > 0 && int(room)-take >= short && (toCome == 0 || take == 0) {
			take, short = take+short, 0
		}
		if take > 0 {
			sorted = sorted && (len(n.positions) == 0 || take <= n.positions[len(n.positions)-1].tasks)
			n.add(take)
		}
	}
	if !sorted {
		n.sort()
	}
	return blocks+short == 0 && len(n.positions) >= hosts.least
}

// even plans the same number of blocks, give or take one, on each of so many hosts.
func (n *plan) even(p *request.Part, tasks, hosts int) {
	blocks := p.BlocksNeeded(tasks)
	each := blocks / hosts * p.Block
	n.set(position{tasks: each + p.Block, repeat: blocks % hosts}, position{tasks: each, repeat: hosts - blocks%hosts - 1},
		position{tasks: each - (blocks*p.Block - tasks), repeat: 1})
	n.tidy()
}

// level plans the most even split that the roomiest so many candidates hold,
// with a block or more on each. It reports whether they hold any.
func (n *plan) level(p *request.Part, c *candidates, hosts, tasks int) bool {
	chosen, blocks := n.byRoom(p, c)[:hosts], p.BlocksNeeded(tasks)
	upTo := func(level int) (sum int) {
		for _, host := range chosen {
			sum += min(level, p.BlocksHeld(host.tasks))
		}
		return sum
	}
	if hosts == 0 || upTo(blocks) < blocks || upTo(1) < hosts {
		return false
	}
	// Each host takes up to level-1 blocks, and the first few that have room take one more.
	level := sort.Search(blocks, func(level int) bool { return upTo(level) >= blocks })
	extra := blocks - upTo(level-1)
	n.set()
	for _, host := range chosen {
		take := min(level-1, p.BlocksHeld(host.tasks))
		if extra > 0 && p.BlocksHeld(host.tasks) >= level {
			take, extra = level, extra-1
		}
		n.add(take * p.Block)
	}
	n.sort()
	n.positions[len(n.positions)-1].tasks -= blocks*p.Block - tasks
	n.tidy()
	return true
}

// shortfall plans for what the candidates hold, and then for the rest. Such a
// plan fails, and is tried only so that the hosts get their verdicts.
func (n *plan) shortfall(p *request.Part, c *candidates, tasks, mostHosts int) {
	n.set()
	for _, host := range n.byRoom(p, c) {
		if take := p.BlocksHeld(host.tasks) * p.Block; take < tasks && len(n.positions) < mostHosts-1 {
			n.add(take)
			tasks -= take
		}
	}
	n.sort()
	n.unplaced = tasks
	for ; tasks > p.Largest; tasks -= p.Largest {
		n.add(p.Largest)
		if len(n.positions) > len(c.found) { // no host is left, so one repeated position stands for the rest
			n.positions[len(n.positions)-1].repeat, tasks = (tasks-1)/p.Largest, (tasks-1)%p.Largest+1
			break
		}
	}
	n.add(tasks)
}

// byRoom returns the candidates with the required hosts first, and then the roomiest.
func (n *plan) byRoom(p *request.Part, c *candidates) []candidate {
	n.roomiest = append(n.roomiest[:0], c.all()...)
	slices.SortStableFunc(n.roomiest, func(a, b candidate) int {
		return cmp.Or(membersFirst(p.Required, a.host, b.host), cmp.Compare(b.tasks, a.tasks))
	})
	return n.roomiest
}

// fewestHosts returns how few candidates hold so many tasks in an open split, if they do.
func (n *plan) fewestHosts(p *request.Part, c *candidates, tasks int, hosts hostRange) (int, bool) {
	blocks, room := p.BlocksNeeded(tasks), 0
	for _, host := range c.all() {
		room += p.BlocksHeld(host.tasks)
	}
	if room < blocks {
		return 0, false
	}
	for i, host := range n.byRoom(p, c) {
		if i == hosts.most || p.BlocksHeld(host.tasks) == 0 {
			break
		}
		blocks -= p.BlocksHeld(host.tasks)
		if blocks <= 0 && i+1 >= hosts.least {
			return i + 1, true
		}
	}
	return 0, false
}

// hostsFor returns how many candidates it takes to hold so many tasks, if they do.
func (n *plan) hostsFor(trial *rule.Trial, p *request.Part, c *candidates, tasks int) (int, bool) {
	allowed := hostRangeOf(trial, p, tasks)
	if c.tile == 0 {
		// The exact number matters only to a limit or a shared resource.
		held := n.inOrder(p, c, tasks, allowed)
		if held && !trial.Limited() && len(p.Shared) == 0 {
			return len(n.positions), true
		}
		// fewestHosts counts whole blocks, and so misses a split in which a host takes a short one besides.
		if fewest, roomy := n.fewestHosts(p, c, tasks, allowed); roomy {
			return fewest, true
		}
		return len(n.positions), held
	}
	full, hosts := tasks/c.tile, (tasks+c.tile-1)/c.tile
	partial := hosts - full // 1 if the last tile is not full
	for i := 0; full+partial > 0 && c.has(i); i++ {
		switch room := int(c.found[i].tasks); {
		case room >= c.tile && full > 0:
			full--
		case room >= tasks%c.tile:
			partial = 0
		}
	}
	return hosts, full+partial == 0 && hosts <= allowed.most
}
