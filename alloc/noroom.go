package alloc

import "github.com/whypend/whypend/cluster"

// A frontier answers "has any host of a selection that many slots free and that
// much of another resource?" without a scan. It is for queues of distinct
// requests that fit nowhere, where twins are no help.
//
// Within an epoch room only shrinks, so an old frontier errs only towards a
// scan. It is made anew whenever enough scans have come up empty to pay for it.
type frontier struct {
	epoch        int
	wordsScanned int       // since it was made
	most         [][]int64 // by resource, then slots: the most free on a host with at least that many slots
}

const (
	scansPerFrontier = 16
	frontierSlots    = 1024 // hosts with more free slots count as having this many
)

// rulesOut reports whether no usable host reaches a part's floor.
func (a *Allocator) rulesOut(p *part) bool {
	f := &p.selection.frontier
	if f.epoch != a.epoch || f.most == nil {
		return false
	}
	slots := min(p.floor[0], frontierSlots)
	for i := range p.Needs {
		r := p.Needs[i].Resource
		if f.most[r] == nil {
			f.most[r] = a.mostFree(p.selection, r)
		}
		if f.most[r][slots] < p.floor[i] {
			return true
		}
	}
	return false
}

func (a *Allocator) noteEmptyScan(s *selection) {
	f := &s.frontier
	if f.epoch != a.epoch {
		*f = frontier{epoch: a.epoch}
	}
	if f.wordsScanned >= scansPerFrontier*len(s.usable.Words()) && s.count > frontierSlots {
		f.most, f.wordsScanned = make([][]int64, len(a.hardware.Resources())), 0
	}
}

func (a *Allocator) mostFree(s *selection, r cluster.ResourceID) []int64 {
	most := make([]int64, frontierSlots+1)
	for host := range s.usable.EachSet() {
		if slots := min(a.state.Free(cluster.Slots, cluster.HostID(host)), frontierSlots); slots > 0 {
			most[slots] = max(most[slots], a.state.Free(r, cluster.HostID(host)))
		}
	}
	for slots := frontierSlots - 1; slots >= 0; slots-- {
		most[slots] = max(most[slots], most[slots+1])
	}
	return most
}

func (p *part) isDrained(word int) bool { return p.drained[word>>6]&(1<<(word&63)) != 0 }

// A wordLog is the latest words of hosts on which room has come back.
type wordLog struct {
	count  int
	latest [256]int32
	read   bool // some part has seen the last entry, so the same word must be logged again
}

func (l *wordLog) add(word int32) {
	if l.count == 0 || l.latest[(l.count-1)%len(l.latest)] != word || l.read {
		l.latest[l.count%len(l.latest)] = word
		l.count, l.read = l.count+1, false
	}
}

// catchUp takes the words that have reopened since a part last looked out of its drained ones.
func (l *wordLog) catchUp(p *part, words int) {
	if p.drained == nil || l.count-p.drainedAsOf > len(l.latest) {
		p.drained, p.drainedAsOf = append(p.drained[:0], make([]uint64, words/64+1)...), l.count
	}
	for l.read = true; p.drainedAsOf < l.count; p.drainedAsOf++ {
		word := l.latest[p.drainedAsOf%len(l.latest)]
		p.drained[word>>6] &^= 1 << (word & 63)
	}
}
