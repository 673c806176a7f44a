package alloc

import (
	"cmp"
	"slices"

	"github.com/bits-and-blooms/bitset"

	"github.com/whypend/whypend/cluster"
)

// prepareOrder finds the hosts that go before the others whatever they have free.
func (t *attempt) prepareOrder(p *part) {
	if t.cached, t.favoured = nil, nil; t.assume&UpFirst != 0 {
		t.favoured = t.hardware.Up().Clone()
	}
	t.clearRanks()
	if key := t.spec.CacheKey; key != "" {
		t.cached = t.newHostSet()
		for entry := range t.state.Caches() {
			if entry.Key == key && needFor(p.Needs, entry.Resource) != nil {
				t.cached.Set(uint(entry.Host))
			}
		}
	}
	// Near a limit on distinct hosts, those that it already counts cost nothing.
	for _, m := range t.meters {
		for i, b := range m.bounds {
			if b.resource == hostCount && t.assume&Empty == 0 && t.left(m, i) < int64(p.Max) {
				t.favoured = cmp.Or(t.favoured, t.newHostSet())
				for host := range m.onHost {
					t.favoured.Set(uint(host))
				}
			}
		}
	}
}

func (t *attempt) asListed(p *part) bool {
	return t.policy.Pick == cluster.PickFirst && t.byPickAlone(p)
}

func (t *attempt) byPickAlone(p *part) bool {
	return len(p.order) == 0 && p.required == nil && t.cached == nil && t.favoured == nil
}

// compareHosts is the order of the scan.
func (t *attempt) compareHosts(p *part, a, b cluster.HostID) int {
	if c := cmp.Or(membersFirst(p.required, a, b), membersFirst(t.favoured, a, b)); c != 0 {
		return c
	}
	for _, key := range p.order {
		if c := t.compareFree(key, a, b); c != 0 {
			return c
		}
	}
	c := membersFirst(t.cached, a, b)
	switch pick := t.policy.Pick; {
	case c != 0:
	case pick == cluster.PickPack, pick == cluster.PickSpread:
		c = t.compareFree(sortKey{cluster.Slots, pick == cluster.PickPack}, a, b)
	case pick == cluster.PickSlurm:
		c = cmp.Or(cmp.Compare(t.marks[b].rank, t.marks[a].rank), cmp.Compare(t.hardware.Host(a).Weight, t.hardware.Host(b).Weight))
	}
	return cmp.Or(c, cmp.Compare(a, b))
}

func (t *attempt) compareFree(key sortKey, a, b cluster.HostID) int {
	if key.reverse {
		a, b = b, a
	}
	return cmp.Compare(t.unpromised(key.resource, b, t.from), t.unpromised(key.resource, a, t.from))
}

func membersFirst(set *bitset.BitSet, a, b cluster.HostID) int {
	switch {
	case set == nil || set.Test(uint(a)) == set.Test(uint(b)):
		return 0
	case set.Test(uint(a)):
		return -1
	}
	return 1
}

func (t *attempt) siftDown(p *part, heap []offer, i int) {
	for {
		first := i
		for child := 2*i + 1; child <= 2*i+2 && child < len(heap); child++ {
			if t.compareHosts(p, heap[child].host, heap[first].host) < 0 {
				first = child
			}
		}
		if first == i {
			return
		}
		heap[i], heap[first], i = heap[first], heap[i], first
	}
}

// scanOrder returns every host in the order of the scan, for a traced position.
func (t *attempt) scanOrder(p *part) []cluster.HostID {
	t.everyHost = t.everyHost[:0]
	for host := range t.hardware.Present().EachSet() {
		t.everyHost = append(t.everyHost, cluster.HostID(host))
	}
	if !t.asListed(p) {
		slices.SortFunc(t.everyHost, func(a, b cluster.HostID) int { return t.compareHosts(p, a, b) })
	}
	return t.everyHost
}

// slotLevels sorts the hosts by their free slots, so that pack and spread meet
// them in order without sorting them for each job.
type slotLevels struct {
	built  bool
	of     []int16 // by host; nil if some host is too large for this
	sets   []*bitset.BitSet
	counts []int
}

const maxLevel = 1024

// ready builds the levels if need be, and reports whether they can be used.
func (l *slotLevels) ready(a *Allocator) bool {
	if l.built {
		return l.of != nil
	}
	l.built = true
	top := int64(0)
	for host := range cluster.HostID(a.hardware.Len()) {
		top = max(top, a.hardware.Total(cluster.Slots, host))
	}
	if top > maxLevel {
		return false
	}
	l.of, l.sets, l.counts = make([]int16, a.hardware.Len()), make([]*bitset.BitSet, top+1), make([]int, top+1)
	for host := range cluster.HostID(a.hardware.Len()) {
		l.move(a.state, host)
	}
	return true
}

func (l *slotLevels) update(state *cluster.State, allocation *cluster.Allocation) {
	for i := 0; l.of != nil && i < len(allocation.Shares); i++ {
		l.move(state, allocation.Shares[i].Host)
	}
}

// move puts a host on its level. Full hosts are on none.
func (l *slotLevels) move(state *cluster.State, host cluster.HostID) {
	if old := l.of[host]; old > 0 {
		l.sets[old].Clear(uint(host))
		l.counts[old]--
	}
	level := int16(max(0, state.Free(cluster.Slots, host)))
	if l.of[host] = level; level == 0 {
		return
	}
	if l.sets[level] == nil {
		l.sets[level] = bitset.New(uint(len(l.of)))
	}
	l.sets[level].Set(uint(host))
	l.counts[level]++
}

// hosts returns the words of a level's set; for level 0, nil.
func (l *slotLevels) hosts(level int) []uint64 {
	if level == 0 {
		return nil
	}
	return l.sets[level].Words()
}

// nextLevel returns the level that the pick policy takes after one, or first
// after 0, among those with hosts that have the slots for a part. 0 is the end.
func (t *attempt) nextLevel(p *part, after int) int {
	lowest, top, step := int(min(p.floor[0], maxLevel+1)), len(t.levels.counts)-1, 1
	level := max(after+1, lowest)
	if t.policy.Pick == cluster.PickSpread {
		level, step = cmp.Or(after, top+1)-1, -1
	}
	for ; level >= lowest && level <= top; level += step {
		if t.levels.counts[level] > 0 {
			return level
		}
	}
	return 0
}
