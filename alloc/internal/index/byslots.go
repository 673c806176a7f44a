package index

import (
	"cmp"

	"github.com/whypend/whypend/alloc/internal/avail"
	"github.com/whypend/whypend/alloc/internal/shortcut"
	"github.com/whypend/whypend/cluster"
)

// BySlots sorts the hosts by their free slots, so that pack and spread meet them
// in order without a sort for each job. Full hosts are left out.
type BySlots struct {
	built  bool
	of     []int16    // by host; nil if some host is too large for this index
	sets   [][]uint64 // by free slots
	counts []int      // by free slots
}

const maxSlots = 1024

// BySlots returns the hosts by their free slots. It is nil if the short cut is off, or a host is too large.
func (x *Hosts) BySlots() *BySlots {
	b := &x.bySlots
	if !b.built && !x.off.Has(shortcut.HostsBySlots) {
		b.build(x.free)
	}
	if b.of == nil {
		return nil
	}
	return b
}

func (b *BySlots) build(free avail.FreeNow) {
	b.built = true
	hardware, top := free.State.Hardware(), int64(0)
	for host := range cluster.HostID(hardware.Len()) {
		top = max(top, hardware.Total(cluster.Slots, host))
	}
	if top > maxSlots {
		return
	}
	b.of, b.sets, b.counts = make([]int16, hardware.Len()), make([][]uint64, top+1), make([]int, top+1)
	for host := range cluster.HostID(hardware.Len()) {
		b.move(free, host)
	}
}

func (b *BySlots) follow(free avail.FreeNow, allocation *cluster.Allocation) {
	for i := 0; b.of != nil && i < len(allocation.Shares); i++ {
		b.move(free, allocation.Shares[i].Host)
	}
}

func (b *BySlots) move(free avail.FreeNow, host cluster.HostID) {
	bit := uint64(1) << (host & 63)
	if old := b.of[host]; old > 0 {
		b.sets[old][host>>6] &^= bit
		b.counts[old]--
	}
	slots := int16(max(0, free.On(cluster.Slots, host)))
	b.of[host] = slots
	if slots == 0 {
		return
	}
	if b.sets[slots] == nil {
		b.sets[slots] = make([]uint64, (len(b.of)+63)/64)
	}
	b.sets[slots][host>>6] |= bit
	b.counts[slots]++
}

// Hosts returns the words of the hosts that have exactly so many slots free.
func (b *BySlots) Hosts(slots int) []uint64 { return b.sets[slots] }

// Next returns the next number of free slots that some host has, of those that
// reach a floor, going up or down from another. 0 is both the start and the end.
func (b *BySlots) Next(after int, floor int64, down bool) int {
	lowest, top, step := int(min(floor, maxSlots+1)), len(b.counts)-1, 1
	slots := max(after+1, lowest)
	if down {
		slots, step = cmp.Or(after, top+1)-1, -1
	}
	for ; slots >= lowest && slots <= top; slots += step {
		if b.counts[slots] > 0 {
			return slots
		}
	}
	return 0
}
