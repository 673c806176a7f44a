package index

import (
	"github.com/whypend/whypend/alloc/internal/request"
	"github.com/whypend/whypend/alloc/internal/shortcut"
	"github.com/whypend/whypend/cluster"
)

// mostFree answers "has any host of a selection that many slots free, and that
// much of another resource?" without a scan. It is for a queue of distinct
// requests that fit nowhere, where no job's failure tells anything of the next.
//
// Within an epoch room only shrinks, so a stale table errs only towards a scan.
// It is made anew whenever enough scans have come up empty to pay for that.
type mostFree struct {
	epoch        int
	wordsScanned int       // since the table was made
	table        [][]int64 // by resource, then slots: the most free on a host with at least that many slots
}

const (
	scansPerTable = 16
	tableSlots    = 1024 // hosts with more free slots count as having this many
)

// NoneRoomy reports whether it is known that no usable host has a part's floor free now.
func (x *Hosts) NoneRoomy(p *request.Part) bool {
	m := at(&x.mostFree, p.Selection.ID)
	if m.epoch != x.epoch || m.table == nil {
		return false
	}
	slots := min(p.Floor[0], tableSlots)
	for i := range p.Needs {
		r := p.Needs[i].Resource
		if m.table[r] == nil {
			m.table[r] = x.mostFreeOf(p.Selection, r)
		}
		if m.table[r][slots] < p.Floor[i] {
			return true
		}
	}
	return false
}

// NoteEmptyScan is told of each scan that found no host with room.
func (x *Hosts) NoteEmptyScan(s *request.Selection) {
	m := at(&x.mostFree, s.ID)
	if m.epoch != x.epoch {
		*m = mostFree{epoch: x.epoch}
	}
	if m.wordsScanned >= scansPerTable*x.words() && s.Count > tableSlots && !x.off.Has(shortcut.MostFree) {
		m.table, m.wordsScanned = make([][]int64, len(x.free.State.Hardware().Resources())), 0
	}
}

func (x *Hosts) mostFreeOf(s *request.Selection, r cluster.ResourceID) []int64 {
	most := make([]int64, tableSlots+1)
	for host := range s.Usable.EachSet() {
		if slots := min(x.free.On(cluster.Slots, cluster.HostID(host)), tableSlots); slots > 0 {
			most[slots] = max(most[slots], x.free.On(r, cluster.HostID(host)))
		}
	}
	for slots := tableSlots - 1; slots >= 0; slots-- {
		most[slots] = max(most[slots], most[slots+1])
	}
	return most
}
