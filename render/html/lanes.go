package html

import (
	"cmp"
	"slices"

	"github.com/whypend/whypend/alloc/study"
	"github.com/whypend/whypend/cluster"
)

// A block is a bar of the host chart, and where it is drawn.
type block struct {
	study.Bar
	lanes []lanes // while it is being laid out
	bands []band
}

// lanes are some neighbouring slots of a host. The simulation does not number
// slots; the chart does, so that jobs on one host do not cover each other.
type lanes struct {
	host     cluster.HostID
	from, to int64
}

// A band is a stretch of the chart's height.
type band struct{ top, bottom px }

// A rack is the free lanes of each host, in order.
type rack [][]lanes

// layOut gives each block the lowest lanes that are free when it begins. What
// an oversubscribed host has no lanes for is not drawn.
func layOut(blocks []*block, w *cluster.Hardware, rowHeight px) {
	free := make(rack, w.Len())
	for host := range cluster.HostID(w.Len()) {
		free[host] = []lanes{{host, 0, w.Total(cluster.Slots, host)}}
	}
	slices.SortStableFunc(blocks, func(a, b *block) int { return cmp.Compare(a.From, b.From) })
	ending := slices.Clone(blocks)
	slices.SortStableFunc(ending, func(a, b *block) int { return cmp.Compare(a.To, b.To) })
	for _, b := range blocks {
		for ; len(ending) > 0 && ending[0].To <= b.From; ending = ending[1:] {
			free.giveBack(ending[0])
		}
		if b.Allocation != nil {
			for i, share := range b.Allocation.Shares {
				free.take(b, share.Host, b.Allocation.Amount(i, cluster.Slots))
			}
		} else {
			for host, lacking := cluster.HostID(0), b.Slots; lacking > 0 && int(host) < len(free); host++ {
				if w.Up().Test(uint(host)) {
					lacking = free.take(b, host, lacking)
				}
			}
		}
		b.measure(w, rowHeight)
	}
}

// take returns how many of the slots it could not give.
func (r rack) take(b *block, host cluster.HostID, slots int64) int64 {
	for slots > 0 && len(r[host]) > 0 {
		first := &r[host][0]
		taken := min(slots, first.to-first.from)
		if taken > 0 {
			b.lanes = append(b.lanes, lanes{host, first.from, first.from + taken})
		}
		if slots, first.from = slots-taken, first.from+taken; first.from == first.to {
			r[host] = slices.Delete(r[host], 0, 1)
		}
	}
	return slots
}

func (r rack) giveBack(b *block) {
	for _, l := range b.lanes {
		free := r[l.host]
		i, _ := slices.BinarySearchFunc(free, l, func(a, b lanes) int { return cmp.Compare(a.from, b.from) })
		if i < len(free) && free[i].from == l.to {
			l.to = free[i].to
			free = slices.Delete(free, i, i+1)
		}
		if i > 0 && free[i-1].to == l.from {
			free[i-1].to = l.to
		} else {
			free = slices.Insert(free, i, l)
		}
		r[l.host] = free
	}
	b.lanes = nil
}

// measure turns lanes into bands, and joins those with no gap to be seen between them.
func (b *block) measure(w *cluster.Hardware, rowHeight px) {
	const unseen = 0.1
	for _, l := range b.lanes {
		y := func(lane int64) px {
			return scaled(float64(l.host)+float64(lane)/float64(w.Total(cluster.Slots, l.host)), 1, rowHeight)
		}
		if last := len(b.bands) - 1; last >= 0 && y(l.from)-b.bands[last].bottom < unseen {
			b.bands[last].bottom = y(l.to)
		} else {
			b.bands = append(b.bands, band{y(l.from), y(l.to)})
		}
	}
}
