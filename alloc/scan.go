package alloc

import (
	"slices"

	"github.com/whypend/whypend/alloc/internal/index"
	"github.com/whypend/whypend/alloc/internal/request"
	"github.com/whypend/whypend/alloc/internal/rule"
	"github.com/whypend/whypend/cluster"
)

// A candidate is a host and the most tasks that it holds.
type candidate struct {
	host  cluster.HostID
	tasks int32
}

// candidates are those of a part, in the order of the scan. They are found only
// as they are asked for, so a job that fits early costs little on a large cluster.
type candidates struct {
	found []candidate
	tile  int   // the part's, or what ptile='!' comes to for these hosts
	more  *scan // nil once all are found
}

// has reports whether there is a candidate at an index, finding it if need be.
func (c *candidates) has(i int) bool { return i < len(c.found) || c.findUpTo(i) }

func (c *candidates) findUpTo(i int) bool {
	for i >= len(c.found) && c.more != nil {
		if next, ok := c.more.next(); ok {
			c.found = append(c.found, next)
		} else {
			c.more = nil
		}
	}
	return i < len(c.found)
}

func (c *candidates) all() []candidate {
	c.has(cluster.MaxHosts)
	return c.found
}

// inAnyOrder returns all the candidates, without sorting those that are still on the scan's heap.
func (c *candidates) inAnyOrder() []candidate {
	if c.more != nil && c.more.fromHeap {
		c.more.makeHeap()
		return slices.Concat(c.found, c.more.heap)
	}
	return c.all()
}

// A scan is the untraced search for a part's candidates.
type scan struct {
	trial *rule.Trial
	index *index.Hosts
	order hostOrder

	part       *request.Part
	candidates candidates
	indexed    bool // the index can tell which hosts have room
	empty      bool // no host has had room so far
	nextWord   int
	pending    uint64 // the hosts of the word before nextWord that are yet to be measured

	// Hosts come as they are listed, or by their free slots, or else out of a heap.
	bySlots  *index.BySlots
	slots    int // with bySlots: the free slots of the hosts being looked at
	heap     []candidate
	fromHeap bool
	// Most jobs take only the leading candidates, which need no sorting. So heap is made one
	// only when others are asked for. Until then it has all the candidates, as they are listed.
	leading  []candidate
	returned int // of the leading ones
	isHeap   bool
}

// begin returns a part's candidates. They last until the next call.
func (s *scan) begin(p *request.Part) *candidates {
	view := s.trial.View
	s.part, s.indexed, s.empty = p, view.Present() && !view.AllUp() && !p.Oversubscribes, true
	s.nextWord, s.pending, s.bySlots, s.fromHeap = 0, 0, nil, false
	s.candidates = candidates{found: s.candidates.found[:0], tile: p.Span.Tile, more: s}
	s.order.prepare(s.trial, p)
	switch {
	case s.indexed && s.index.NoneRoomy(p):
		s.candidates.more = nil
	case s.order.asListed():
	case s.indexed && s.order.byFreeSlots() && s.index.BySlots() != nil:
		s.bySlots, s.slots = s.index.BySlots(), 0
		if !s.nextSlots() {
			s.candidates.more = nil
		}
	default:
		s.heap = s.heap[:0]
		for c, ok := s.nextListed(); ok; c, ok = s.nextListed() {
			s.heap = append(s.heap, c)
		}
		s.leading, s.returned = s.order.rank(s.heap), 0
		s.fromHeap, s.isHeap = true, false
	}
	return &s.candidates
}

// makeHeap makes a heap of the candidates that next has not returned yet.
func (s *scan) makeHeap() {
	if s.isHeap {
		return
	}
	if s.returned > 0 {
		ranks := s.order.slurm.ranks
		lowest := ranks[s.leading[s.returned-1].host]
		s.heap = slices.DeleteFunc(s.heap, func(c candidate) bool { return ranks[c.host] >= lowest })
	}
	s.order.heapify(s.heap)
	s.isHeap = true
}

func (s *scan) next() (candidate, bool) {
	switch {
	case !s.fromHeap:
		return s.nextListed()
	case !s.isHeap && s.returned < len(s.leading):
		s.returned++
		return s.leading[s.returned-1], true
	}
	if s.makeHeap(); len(s.heap) == 0 {
		return candidate{}, false
	}
	first, last := s.heap[0], len(s.heap)-1
	s.heap[0], s.heap = s.heap[last], s.heap[:last]
	s.order.siftDown(s.heap, 0)
	return first, true
}

// nextListed returns the next candidate among the hosts as they are listed.
func (s *scan) nextListed() (candidate, bool) {
	bound := s.part.Largest
	if s.order.pick == cluster.PickSlurm {
		bound = cluster.MaxTasks // its best fit compares what hosts have, not what the job takes
	}
	for s.pending != 0 || s.nextHosts() {
		host := index.FirstHost(s.nextWord-1, s.pending)
		s.pending &= s.pending - 1
		if s.trial.Claims.Taken(host, 0) {
			continue
		}
		if tasks := s.trial.Capacity(s.part, host, bound); tasks > 0 {
			s.empty = false
			return candidate{host, int32(tasks)}, true
		}
	}
	if s.empty && s.indexed {
		s.index.NoteEmptyScan(s.part.Selection)
	}
	return candidate{}, false
}

// nextHosts moves on to the next word that has hosts worth measuring, and reports whether there is one.
func (s *scan) nextHosts() bool {
	for {
		word, hosts := s.nextSelected()
		if hosts == 0 {
			if s.bySlots != nil && s.nextSlots() {
				continue
			}
			return false
		}
		s.nextWord, s.pending = word+1, s.trial.Unshut(word, s.trial.Filtered(word, hosts))
		if s.pending != 0 {
			return true
		}
	}
}

func (s *scan) nextSelected() (word int, hosts uint64) {
	switch {
	case s.bySlots != nil:
		return s.index.NextRoomy(s.part, s.nextWord, s.bySlots.Hosts(s.slots))
	case s.indexed:
		return s.index.NextRoomy(s.part, s.nextWord, nil)
	}
	words := s.trial.Selected(s.part).Words()
	for word = s.nextWord; word < len(words); word++ {
		if words[word] != 0 {
			return word, words[word]
		}
	}
	return word, 0
}

// nextSlots moves on to the hosts with the next number of free slots, and reports whether there are any.
func (s *scan) nextSlots() bool {
	s.slots, s.nextWord = s.bySlots.Next(s.slots, s.part.Floor[0], s.order.pick == cluster.PickSpread), 0
	return s.slots > 0
}
