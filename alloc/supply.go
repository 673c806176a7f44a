package alloc

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/bits-and-blooms/bitset"

	"github.com/whypend/whypend/cluster"
)

// An offer is a host and the most tasks that it holds.
type offer struct {
	host  cluster.HostID
	tasks int32
}

// A supply is a part's offers in the order of the scan, found only as they are
// asked for: a job that fits early costs little on a large cluster.
type supply struct {
	offers []offer
	tile   int // the part's, or what ptile='!' comes to for these hosts

	more     bool    // not all offers have been found
	nextWord int     // of hosts to look at, if they come as listed
	pending  uint64  // the hosts of the word before that are still to be looked at
	unsorted []offer // a heap of the rest, if they do not come as listed
	ordered  bool
}

// newSupply readies the attempt's supply for a part. It lasts until the next call.
func (t *attempt) newSupply(p *part) *supply {
	s := &t.supply
	*s = supply{offers: s.offers[:0], unsorted: s.unsorted[:0], tile: p.Span.Tile, more: true}
	t.prepareOrder(p)
	if t.present && t.assume&AllUp == 0 && t.rulesOut(p) {
		s.more = false
		return s
	}
	if t.asListed(p) {
		return s
	}
	for t.scanOn(p, s) {
	}
	s.offers, s.unsorted = s.unsorted, s.offers
	if t.policy.Pick == cluster.PickSlurm {
		t.rankAsSlurm(p, s.unsorted)
	}
	for i := len(s.unsorted)/2 - 1; i >= 0; i-- {
		t.siftDown(p, s.unsorted, i)
	}
	s.ordered, s.more = true, len(s.unsorted) > 0
	return s
}

// has reports whether there is an offer at an index, finding it if need be.
func (t *attempt) has(p *part, s *supply, index int) bool {
	for index >= len(s.offers) && s.more {
		if !s.ordered {
			s.more = t.scanOn(p, s)
			continue
		}
		last := len(s.unsorted) - 1
		s.offers = append(s.offers, s.unsorted[0])
		s.unsorted[0], s.unsorted, s.more = s.unsorted[last], s.unsorted[:last], last > 0
		t.siftDown(p, s.unsorted, 0)
	}
	return index < len(s.offers)
}

func (t *attempt) all(p *part, s *supply) []offer {
	t.has(p, s, t.hardware.Len())
	return s.offers
}

// scanOn appends the next offer among the hosts as they are listed.
func (t *attempt) scanOn(p *part, s *supply) bool {
	bound := p.largest
	if t.policy.Pick == cluster.PickSlurm {
		bound = cluster.MaxTasks // its best fit compares what hosts have, not what the job takes
	}
	for {
		for s.pending == 0 {
			word, hosts := t.nextCandidates(p, s.nextWord)
			if hosts == 0 {
				if len(s.offers) == 0 && t.present {
					t.noteEmptyScan(p.selection)
				}
				return false
			}
			s.nextWord, s.pending = word+1, hosts
		}
		host := cluster.HostID((s.nextWord-1)*64 + bits.TrailingZeros64(s.pending))
		s.pending &= s.pending - 1
		if t.spokenFor(host, 0) {
			continue
		}
		if tasks := t.capacity(p, host, bound); tasks > 0 {
			s.offers = append(s.offers, offer{host, int32(tasks)})
			return true
		}
	}
}

// nextCandidates returns the first word of hosts, from one on, that has some
// which may make an offer, and those hosts.
func (t *attempt) nextCandidates(p *part, from int) (word int, hosts uint64) {
	words := t.selected(p).Words()
	quick := t.present && t.assume&AllUp == 0
	if quick && p.drainedEpoch != t.epoch {
		if p.drained == nil {
			p.drained = make([]uint64, len(words)/64+1)
		}
		clear(p.drained)
		p.drainedEpoch = t.epoch
	}
	for word = from; word < len(words); word++ {
		if quick {
			alive := ^p.drained[word>>6] >> (word & 63)
			if alive == 0 {
				word |= 63
				continue
			}
			if word += bits.TrailingZeros64(alive); word >= len(words) {
				break
			}
			if hosts = t.reachFloor(p, word, words[word]); hosts == 0 {
				p.drained[word>>6] |= 1 << (word & 63)
			}
		} else {
			hosts = words[word]
		}
		if hosts = t.unfenced(word, hosts); hosts != 0 {
			for i := range t.closures {
				hosts &^= t.closures[i].hosts.Words()[word]
			}
			if hosts != 0 {
				return word, hosts
			}
		}
	}
	return word, 0
}

func (t *attempt) selected(p *part) *bitset.BitSet {
	if t.assume&AllUp != 0 {
		return p.selection.matching
	}
	return p.selection.usable
}

// unfenced keeps those hosts of a word that this attempt may look at.
func (t *attempt) unfenced(word int, hosts uint64) uint64 {
	for i := range t.fences {
		hosts &= t.fences[i].hosts.Words()[word]
	}
	return hosts
}

// reachFloor keeps those hosts of a word that have a part's floor free now.
func (t *attempt) reachFloor(p *part, word int, hosts uint64) uint64 {
	const few = 12 // below this many hosts, it is quicker to look at each
	hosts &= t.openHosts()[word]
	for i := range p.Needs {
		floor := p.floor[i]
		if hosts == 0 || floor == 0 || i == 0 && floor == 1 {
			continue
		}
		free := t.state.FreeBlock(p.Needs[i].Resource, word)
		if bits.OnesCount64(hosts) >= few {
			hosts &= atLeast(free, floor)
			continue
		}
		for rest := hosts; rest != 0; rest &= rest - 1 {
			if bit := bits.TrailingZeros64(rest) & 63; free[bit] < floor {
				hosts &^= 1 << bit
			}
		}
	}
	return hosts
}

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
	return t.policy.Pick == cluster.PickFirst && len(p.order) == 0 && p.required == nil && t.cached == nil && t.favoured == nil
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
