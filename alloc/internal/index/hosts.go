// Package index makes the allocator fast. An index only skips: it leaves out
// hosts or jobs that the rules would refuse, and never holds a rule of its own.
// Every one can be turned off, and the decisions then stay the same.
package index

import (
	"math"
	"math/bits"

	"github.com/whypend/whypend/alloc/internal/avail"
	"github.com/whypend/whypend/alloc/internal/request"
	"github.com/whypend/whypend/alloc/internal/shortcut"
	"github.com/whypend/whypend/cluster"
)

// Hosts finds the hosts that have a part's floor free now. It works on words of
// a host set, which hold 64 hosts each.
type Hosts struct {
	free avail.FreeNow
	off  shortcut.Set

	open     []uint64 // the hosts with a free slot
	freed    freedBlocks
	full     []fullBlocks // by part
	mostFree []mostFree   // by selection
	bySlots  BySlots
	// epoch counts the times that room has come back. What is known not to fit stays so until it changes.
	epoch int
}

// NewHosts returns an index of what is free now.
func NewHosts(free avail.FreeNow, off shortcut.Set) *Hosts {
	return &Hosts{free: free, off: off, epoch: 1}
}

// Epoch changes whenever room comes back.
func (x *Hosts) Epoch() int { return x.epoch }

// Follow brings the index up to date after an allocation was taken (+1) or freed (-1).
func (x *Hosts) Follow(allocation *cluster.Allocation, sign int64) {
	if sign < 0 {
		x.epoch++
		last := int32(-1)
		for _, share := range allocation.Shares {
			if word := int32(share.Host >> 6); word != last {
				x.freed.add(word)
				last = word
			}
		}
	}
	x.bySlots.follow(x.free, allocation)
	if x.open == nil {
		return
	}
	for shares := allocation.Shares; len(shares) > 0; {
		word := shares[0].Host >> 6
		free, open := x.free.Block(cluster.Slots, int(word)), x.open[word]
		for ; len(shares) > 0 && shares[0].Host>>6 == word; shares = shares[1:] {
			if i := shares[0].Host & 63; free[i] > 0 {
				open |= 1 << i
			} else {
				open &^= 1 << i
			}
		}
		x.open[word] = open
	}
}

// Forget drops all that is known about where there is no room. It is for benchmarks of a full scan.
func (x *Hosts) Forget() {
	x.epoch++
	x.freed.count += len(x.freed.latest) + 1
}

func (x *Hosts) words() int { return (x.free.State.Hardware().Len() + 63) / 64 }

// Roomy keeps those hosts of a word that may have a part's floor free now.
func (x *Hosts) Roomy(p *request.Part, word int, hosts uint64) uint64 {
	if x.off.Has(shortcut.HostBlocks) || p.Oversubscribes {
		return hosts
	}
	if x.open == nil {
		x.open = make([]uint64, x.words())
		for word := range x.open {
			x.open[word] = atLeast(x.free.Block(cluster.Slots, word), 1, math.MaxUint64)
		}
	}
	hosts &= x.open[word]
	for i := 0; i < len(p.Needs) && hosts != 0; i++ {
		// The first need is slots, and open has tested for one of those.
		if floor := p.Floor[i]; floor > 1 || floor == 1 && i > 0 {
			hosts = atLeast(x.free.Block(p.Needs[i].Resource, word), floor, hosts)
		}
	}
	return hosts
}

// NextRoomy returns the first word, from one on, in which some of a part's usable
// hosts are Roomy, and those hosts. If among is not nil, only its hosts count.
// With no such word the hosts are 0.
func (x *Hosts) NextRoomy(p *request.Part, from int, among []uint64) (word int, hosts uint64) {
	usable, full, scanned := p.Selection.Usable.Words(), x.fullBlocksOf(p), 0
	for word = from; word < len(usable) && hosts == 0; word++ {
		word = full.nextNotFull(word)
		if word >= len(usable) || among != nil && among[word]&usable[word] == 0 {
			continue
		}
		scanned++
		hosts = x.Roomy(p, word, usable[word])
		if hosts == 0 && !x.off.Has(shortcut.FullBlocks) {
			full.add(word)
		}
		if among != nil {
			hosts &= among[word]
		}
	}
	at(&x.mostFree, p.Selection.ID).wordsScanned += scanned
	return word - 1, hosts
}

// EachRoomy sets each word of a set to those of a part's usable hosts that are Roomy.
func (x *Hosts) EachRoomy(p *request.Part, set []uint64) {
	clear(set)
	for word, hosts := x.NextRoomy(p, 0, nil); hosts != 0; word, hosts = x.NextRoomy(p, word+1, nil) {
		set[word] = hosts
	}
}

// atLeast keeps those hosts of a word whose amounts reach a floor. It does not
// branch on an amount, because the processor cannot predict which hosts have room.
func atLeast(amounts *[64]int64, floor int64, hosts uint64) (kept uint64) {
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

// FirstHost returns the first of some hosts of a word.
func FirstHost(word int, hosts uint64) cluster.HostID {
	return cluster.HostID(word*64 + bits.TrailingZeros64(hosts))
}

// at returns an item of a slice, which it lengthens if need be.
func at[T any](items *[]T, i int) *T {
	if i >= len(*items) {
		*items = append(*items, make([]T, i+1-len(*items))...)
	}
	return &(*items)[i]
}
