package alloc

import (
	"slices"

	"github.com/whypend/whypend/cluster"
)

// A profile is how much of a resource the whole cluster has free from now on.
type profile struct {
	resource cluster.ResourceID
	steps    []step // each lasts until the next; the last, for ever
	// lows are the steps that have less free than any before: few, and all
	// that a window from now can run into. Empty until they are asked for.
	lows []step
}

type step struct{ from, free int64 }

// least returns the least that is free during a window.
func (p *profile) least(from, until int64) int64 {
	least := p.steps[0].free
	for _, s := range p.steps[1:] {
		if s.from >= until {
			break
		}
		if s.from <= from || s.free < least {
			least = s.free
		}
	}
	return least
}

// holdsFromNow reports whether an amount is free from now until a time.
func (p *profile) holdsFromNow(amount, until int64) bool {
	if len(p.lows) == 0 {
		for _, s := range p.steps {
			if len(p.lows) == 0 || s.free < p.lows[len(p.lows)-1].free {
				p.lows = append(p.lows, s)
			}
		}
	}
	for _, low := range p.lows {
		if low.free < amount {
			return low.from >= until
		}
	}
	return true
}

// earliest returns the first time from which an amount is free for so long, or Forever.
func (p *profile) earliest(amount, length int64) int64 {
	start := cluster.Forever
	for _, s := range p.steps {
		switch {
		case s.from >= cluster.Later(start, length):
			return start
		case s.free < amount:
			start = cluster.Forever
		case start == cluster.Forever:
			start = s.from
		}
	}
	return start
}

func (p *profile) add(from, until, amount int64) {
	if amount == 0 || from >= until {
		return
	}
	p.lows = p.lows[:0]
	first, end := p.cut(from), len(p.steps)
	if until < cluster.Forever {
		end = p.cut(until)
	}
	for i := first; i < end; i++ {
		p.steps[i].free += amount
	}
}

// cut makes a step begin at a time, and returns its index.
func (p *profile) cut(at int64) int {
	i := 0
	for i < len(p.steps) && p.steps[i].from < at {
		i++
	}
	if i == len(p.steps) || p.steps[i].from > at {
		p.steps = slices.Insert(p.steps, i, step{at, p.steps[i-1].free})
	}
	return i
}

// A hold is one promise's part of one host.
type hold struct {
	from, until    int64
	promise, share int32
}

// A calendar is a host's holds. Where they keep the host whole they never
// overlap, and the three times tell most jobs their first gap without a look at them.
type calendar struct {
	holds                   []hold // by start
	first, last, longestGap int64
}

func (c *calendar) add(h hold) {
	at := len(c.holds)
	for at > 0 && c.holds[at-1].from > h.from {
		at--
	}
	c.holds = slices.Insert(c.holds, at, h)
	c.first, c.last, c.longestGap = c.holds[0].from, max(c.last, h.until), 0
	for i := 1; i < len(c.holds); i++ {
		c.longestGap = max(c.longestGap, c.holds[i].from-c.holds[i-1].until)
	}
}

// gap returns the first start, from a time on, at which a length misses every hold.
func (c *calendar) gap(at, length int64) int64 {
	switch {
	case len(c.holds) == 0 || at+length <= c.first:
		return at
	case length > c.longestGap:
		return max(at, c.last)
	}
	for _, h := range c.holds {
		if h.from >= at+length {
			break
		}
		at = max(at, h.until)
	}
	return at
}
