package alloc

import (
	"math/bits"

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
	// level is the free slots of the hosts being looked at, if they come level by level, else 0.
	level int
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
	if t.present && t.byPickAlone(p) && t.policy.Pick != cluster.PickSlurm && t.levels.ready(t.Allocator) {
		s.level = t.nextLevel(p, 0)
		s.more = s.level > 0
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
			word, hosts := t.nextCandidates(p, s.nextWord, t.levels.hosts(s.level))
			if hosts == 0 && s.level > 0 {
				if s.level, s.nextWord = t.nextLevel(p, s.level), 0; s.level > 0 {
					continue
				}
			}
			if hosts == 0 {
				if len(s.offers) == 0 && t.present {
					t.noteEmptyScan(p.selection)
				}
				return false
			}
			s.nextWord, s.pending = word+1, hosts
		}
		host := firstHost(s.nextWord-1, s.pending)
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
// which may make an offer, and those hosts. If among is not nil, they are some of its.
func (t *attempt) nextCandidates(p *part, from int, among []uint64) (word int, hosts uint64) {
	words := t.selected(p).Words()
	quick := t.present && t.assume&AllUp == 0
	if quick {
		t.reopened.catchUp(p, len(words))
	}
	for word = from; word < len(words); word++ {
		if among != nil {
			for word < len(words) && among[word]&words[word] == 0 {
				word++
			}
			if word == len(words) {
				break
			}
		}
		if quick {
			alive := ^p.drained[word>>6] >> (word & 63)
			if alive == 0 {
				word |= 63
				continue
			}
			if word += bits.TrailingZeros64(alive); word >= len(words) {
				break
			}
			p.selection.frontier.wordsScanned++
			if hosts = t.reachFloor(p, word, words[word]); hosts == 0 {
				p.drained[word>>6] |= 1 << (word & 63)
			}
		} else {
			hosts = words[word]
		}
		if among != nil {
			hosts &= among[word]
		}
		if hosts = t.unfenced(word, hosts); hosts != 0 {
			for i := range t.closures {
				shut := hosts & t.closures[i].hosts.Words()[word]
				hosts, t.byWindow = hosts&^shut, t.byWindow || shut != 0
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
	hosts &= t.openHosts()[word]
	for i := 0; i < len(p.Needs) && hosts != 0; i++ {
		if floor := p.floor[i]; floor > 1 || floor == 1 && i > 0 {
			hosts = reaching(t.state.FreeBlock(p.Needs[i].Resource, word), floor, hosts)
		}
	}
	return hosts
}

// reaching keeps those hosts of a word whose amounts reach a floor. It does not
// branch on an amount, since which hosts have room is as good as random.
func reaching(amounts *[64]int64, floor int64, hosts uint64) (kept uint64) {
	const few = 24 // below this many hosts, it is quicker to look at each
	reaches := func(i int) uint64 { return uint64(floor-1-amounts[i&63]) >> 63 }
	if bits.OnesCount64(hosts) < few {
		for ; hosts != 0; hosts &= hosts - 1 {
			kept |= hosts & -hosts & -reaches(bits.TrailingZeros64(hosts))
		}
		return kept
	}
	for i := 60; i >= 0; i -= 4 {
		kept = kept<<4 | (reaches(i) + 2*reaches(i+1) + 4*reaches(i+2) + 8*reaches(i+3))
	}
	return kept & hosts
}
