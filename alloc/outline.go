package alloc

import (
	"cmp"
	"slices"

	"github.com/whypend/whypend/cluster"
)

// An outline sums up the calendars of all hosts where holds keep them whole, so
// that a sweep finds the few that matter without a look at the others.
type outline struct {
	drawn bool // in this session
	words []outlineWord
	// tails has the hosts by their tails. An entry stays behind for a while when its host's tail moves.
	tails []tail
	// edition changes whenever a host may have come nearer the front of tails.
	edition int
	moved   []tail // a buffer
}

// An outlineWord is a word of hosts, in columns that can be compared at once.
type outlineWord struct {
	opening  [64]int64 // how long it is from now until the first hold
	laterGap [64]int64 // the longest gap that begins at a deadline or between holds
	tail     [64]int64 // the end of the last hold; with none, the first deadline
	widest   int64     // no laterGap is longer
}

type tail struct {
	at   int64
	host cluster.HostID
}

func (t tail) compareTo(at int64) int { return cmp.Compare(t.at, at) }

func (o *outline) isCurrent(t tail) bool { return o.words[t.host>>6].tail[t.host&63] == t.at }

// A bookmark is a place in an edition of the tails.
type bookmark struct{ edition, index int }

// firstTail returns the index of the first of a selection's hosts in tails.
func (o *outline) firstTail(s *selection) int {
	b := &s.firstTail
	if b.edition != o.edition {
		*b = bookmark{edition: o.edition}
	}
	for b.index < len(o.tails) && (!s.matching.Test(uint(o.tails[b.index].host)) || !o.isCurrent(o.tails[b.index])) {
		b.index++
	}
	return b.index
}

// gapped keeps those hosts of the word that have a later gap of some length.
func (w *outlineWord) gapped(hosts uint64, length int64) uint64 {
	if w.widest < length {
		return 0
	}
	w.widest = slices.Max(w.laterGap[:])
	return reaching(&w.laterGap, length, hosts)
}

// outline returns the session's, drawing it if need be.
func (a *Allocator) outline() *outline {
	o := &a.promises.outline
	if o.drawn {
		return o
	}
	if o.words == nil {
		o.words = make([]outlineWord, (a.hardware.Len()+63)/64)
	}
	o.drawn, o.tails, o.edition = true, o.tails[:0], o.edition+1
	for host := range cluster.HostID(a.hardware.Len()) {
		if _, at := a.redrawHost(host); at < cluster.Forever {
			o.tails = append(o.tails, tail{at, host})
		}
	}
	slices.SortFunc(o.tails, func(a, b tail) int { return a.compareTo(b.at) })
	return o
}

// redraw follows a change to the holds or the jobs on some hosts.
func (a *Allocator) redraw(allocation *cluster.Allocation) {
	o := &a.promises.outline
	if !o.drawn {
		return
	}
	moved := o.moved[:0]
	for _, share := range allocation.Shares {
		before, at := a.redrawHost(share.Host)
		if at < before {
			o.edition++
		}
		if at != before && at < cluster.Forever {
			moved = append(moved, tail{at, share.Host})
		}
	}
	// Most of a promise's hosts have its end for their tail, and go in together.
	for o.moved = moved; len(moved) > 0; {
		together := 1
		for together < len(moved) && moved[together].at == moved[0].at {
			together++
		}
		i, _ := slices.BinarySearchFunc(o.tails, moved[0].at+1, tail.compareTo)
		o.tails, moved = slices.Insert(o.tails, i, moved[:together]...), moved[together:]
	}
	if len(o.tails) > 2*a.hardware.Len() {
		o.tails = slices.DeleteFunc(o.tails, func(t tail) bool { return !o.isCurrent(t) })
		o.edition++
	}
}

// redrawHost returns the host's tail as it was and as it is.
func (a *Allocator) redrawHost(host cluster.HostID) (before, after int64) {
	c, w, i := &a.promises.calendars[host], &a.promises.outline.words[host>>6], host&63
	before, deadline := w.tail[i], a.deadlineAfter(host, a.state.Now())
	if len(c.Holds) == 0 {
		w.opening[i], w.laterGap[i], w.tail[i] = cluster.Forever, 0, deadline
	} else {
		w.opening[i], w.laterGap[i], w.tail[i] = c.First-a.state.Now(), max(c.LongestGap, c.First-deadline), c.Last
	}
	w.widest = max(w.widest, w.laterGap[i])
	return before, w.tail[i]
}

func (a *Allocator) deadlineAfter(host cluster.HostID, after int64) int64 {
	for tenant := range a.state.Tenants(host) {
		if tenant.Deadline > after {
			return tenant.Deadline
		}
	}
	return cluster.Forever
}
