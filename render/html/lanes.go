package html

import (
	"cmp"
	"math"
	"slices"

	"github.com/bits-and-blooms/bitset"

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

// A band is the top and the bottom of a stretch of the chart's height. Each host is 1 high.
type band [2]float64

// freeLanes has the lanes of each host that no block takes, from the lowest.
type freeLanes [][]lanes

// layOut gives each block the lowest lanes that are free when it begins. A host can have too few, as when a
// job runs on the slots of a suspended one. The rest of the block is then drawn over the host's last lanes.
func layOut(blocks []*block, slots []int64, up *bitset.BitSet) {
	free := make(freeLanes, len(slots))
	for host := range cluster.HostID(len(slots)) {
		free[host] = []lanes{{host, 0, slots[host]}}
	}
	slices.SortStableFunc(blocks, func(a, b *block) int { return cmp.Compare(a.From, b.From) })
	ending := slices.Clone(blocks)
	slices.SortStableFunc(ending, func(a, b *block) int { return cmp.Compare(a.To, b.To) })
	for _, b := range blocks {
		for ; len(ending) > 0 && ending[0].To <= b.From; ending = ending[1:] {
			free.giveBack(ending[0])
		}
		var over []lanes
		if b.Allocation != nil {
			for i, share := range b.Allocation.Shares {
				if lacking := free.take(b, share.Host, b.Allocation.Amount(i, cluster.Slots)); lacking > 0 && slots[share.Host] > 0 {
					over = append(over, lanes{share.Host, max(0, slots[share.Host]-lacking), slots[share.Host]})
				}
			}
		} else {
			for host, lacking := cluster.HostID(0), b.Slots; lacking > 0 && int(host) < len(free); host++ {
				if up.Test(uint(host)) {
					lacking = free.take(b, host, lacking)
				}
			}
		}
		b.bands = bandsOf(slices.Concat(b.lanes, over), slots)
	}
}

// take gives a block free lanes of a host, and returns how many of the slots it could not give.
func (f freeLanes) take(b *block, host cluster.HostID, slots int64) int64 {
	for slots > 0 && len(f[host]) > 0 {
		first := &f[host][0]
		taken := min(slots, first.to-first.from)
		if taken > 0 {
			b.lanes = append(b.lanes, lanes{host, first.from, first.from + taken})
		}
		if slots, first.from = slots-taken, first.from+taken; first.from == first.to {
			f[host] = slices.Delete(f[host], 0, 1)
		}
	}
	return slots
}

func (f freeLanes) giveBack(b *block) {
	for _, l := range b.lanes {
		free := f[l.host]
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
		f[l.host] = free
	}
	b.lanes = nil
}

// bandsOf rounds the edges, to keep the page small.
func bandsOf(taken []lanes, slots []int64) (bands []band) {
	const precision = 10_000
	for _, l := range taken {
		y := func(lane int64) float64 {
			return (float64(int64(l.host)*precision) + math.Round(float64(lane*precision)/float64(slots[l.host]))) / precision
		}
		bands = appendBand(bands, band{y(l.from), y(l.to)})
	}
	return bands
}

// appendBand joins a band to the last one, if it begins where that ends.
func appendBand(bands []band, next band) []band {
	if last := len(bands) - 1; last >= 0 && bands[last][1] == next[0] {
		bands[last][1] = next[1]
		return bands
	}
	return append(bands, next)
}
