package index

import (
	"cmp"
	"slices"

	"github.com/whypend/whypend/alloc/internal/avail"
	"github.com/whypend/whypend/alloc/internal/request"
	"github.com/whypend/whypend/cluster"
)

// Gaps sums up every host's calendar, where promises keep hosts whole. With it
// the search for a start looks only at hosts that have a gap for the job, and at
// the others in the order in which they come free.
type Gaps struct {
	state    *cluster.State
	promises *avail.Promises
	releases *avail.Releases

	built bool // in this session
	words []gapWord
	// order has the hosts by when they come free. When that time moves, the old entry stays behind for a while.
	order []FreeFrom
	// edition changes whenever a host may have come nearer the front of order.
	edition int
	firsts  []firstInOrder // by selection
	moved   []FreeFrom     // a buffer
}

// A gapWord is a word of hosts, in columns that can be compared at once.
type gapWord struct {
	firstGap [64]int64 // how long it is from now until the first booking
	laterGap [64]int64 // the longest gap that begins at a deadline or between bookings
	freeFrom [64]int64 // the end of the last booking; with none, the first deadline
	widest   int64     // no laterGap is longer
}

// FreeFrom is the time at which a host's last promise ends or, with none, at which its first job does.
type FreeFrom struct {
	At   int64
	Host cluster.HostID
}

func (f FreeFrom) compareTo(at int64) int { return cmp.Compare(f.At, at) }

// A firstInOrder is where a selection's hosts begin in one edition of the order.
type firstInOrder struct{ edition, index int }

// NewGaps returns an index that is built when it is first used.
func NewGaps(state *cluster.State, promises *avail.Promises, releases *avail.Releases) *Gaps {
	return &Gaps{state: state, promises: promises, releases: releases}
}

// Clear drops the index, when a session starts or time moves on.
func (g *Gaps) Clear() { g.built = false }

func (g *Gaps) build() {
	hosts := g.state.Hardware().Len()
	if g.words == nil {
		g.words = make([]gapWord, (hosts+63)/64)
	}
	g.built, g.order, g.edition = true, g.order[:0], g.edition+1
	for host := range cluster.HostID(hosts) {
		if _, at := g.update(host); at < cluster.Forever {
			g.order = append(g.order, FreeFrom{at, host})
		}
	}
	slices.SortFunc(g.order, func(a, b FreeFrom) int { return a.compareTo(b.At) })
}

// First returns the place in Order of the first of a selection's hosts. Call it before the other queries.
func (g *Gaps) First(s *request.Selection) int {
	if !g.built {
		g.build()
	}
	first := at(&g.firsts, s.ID)
	if first.edition != g.edition {
		*first = firstInOrder{edition: g.edition}
	}
	for first.index < len(g.order) && (!s.Matching.Test(uint(g.order[first.index].Host)) || !g.Current(g.order[first.index])) {
		first.index++
	}
	return first.index
}

// Order returns the hosts by when they come free. Only entries that are Current count.
func (g *Gaps) Order() []FreeFrom { return g.order }

// Current reports whether an entry of Order is up to date.
func (g *Gaps) Current(f FreeFrom) bool { return g.FreeFrom(f.Host) == f.At }

// FreeFrom returns when a host comes free, or Forever.
func (g *Gaps) FreeFrom(host cluster.HostID) int64 { return g.words[host>>6].freeFrom[host&63] }

// WithGap keeps those hosts of a word that may take a job of some length before
// they come free: either now, if they are among the roomy ones, or in a later gap.
func (g *Gaps) WithGap(word int, hosts, roomy uint64, length int64) uint64 {
	w := &g.words[word]
	now := atLeast(&w.firstGap, length, roomy)
	if w.widest < length {
		return now
	}
	w.widest = slices.Max(w.laterGap[:]) // update only ever raises it
	return now | atLeast(&w.laterGap, length, hosts)
}

// Follow brings the index up to date after a change to the bookings or the jobs on some hosts.
func (g *Gaps) Follow(allocation *cluster.Allocation) {
	if !g.built {
		return
	}
	moved := g.moved[:0]
	for _, share := range allocation.Shares {
		before, at := g.update(share.Host)
		if at < before {
			g.edition++
		}
		if at != before && at < cluster.Forever {
			moved = append(moved, FreeFrom{at, share.Host})
		}
	}
	g.moved = moved
	// Most of a promise's hosts come free when it ends, and go in together.
	for len(moved) > 0 {
		together := 1
		for together < len(moved) && moved[together].At == moved[0].At {
			together++
		}
		i, _ := slices.BinarySearchFunc(g.order, moved[0].At+1, FreeFrom.compareTo)
		g.order, moved = slices.Insert(g.order, i, moved[:together]...), moved[together:]
	}
	if len(g.order) > 2*g.state.Hardware().Len() {
		g.order = slices.DeleteFunc(g.order, func(f FreeFrom) bool { return !g.Current(f) })
		g.edition++
	}
}

// update returns when the host came free by the old entry, and when it does by the new.
func (g *Gaps) update(host cluster.HostID) (before, after int64) {
	c, w, i, now := g.promises.Calendar(host), &g.words[host>>6], host&63, g.state.Now()
	before, deadline := w.freeFrom[i], g.releases.Next(host, now)
	if len(c.Bookings) == 0 {
		w.firstGap[i], w.laterGap[i], w.freeFrom[i] = cluster.Forever, 0, deadline
	} else {
		w.firstGap[i], w.laterGap[i], w.freeFrom[i] = c.First-now, max(c.LongestGap, c.First-deadline), c.Last
	}
	w.widest = max(w.widest, w.laterGap[i])
	return before, w.freeFrom[i]
}
