package avail

import (
	"slices"

	"github.com/whypend/whypend/cluster"
)

// A Profile is how much of a resource the whole cluster has free from now on.
type Profile struct {
	resource cluster.ResourceID
	steps    []step // each lasts until the next; the last, for ever
	// lows are the steps that have less free than any before them. They are few,
	// and only they can stop a job that starts now. Empty until HoldsFromNow needs them.
	lows []step
}

type step struct{ from, free int64 }

// reset starts the profile anew, with so much of a resource free from now on.
func (p *Profile) reset(r cluster.ResourceID, now, free int64) {
	*p = Profile{r, append(p.steps[:0], step{now, free}), p.lows[:0]}
}

// release frees an amount for good. Call it after reset and before all else, in order of time.
func (p *Profile) release(at, amount int64) {
	switch last := &p.steps[len(p.steps)-1]; {
	case amount == 0:
	case at <= last.from:
		last.free += amount
	default:
		p.steps = append(p.steps, step{at, last.free + amount})
	}
}

// nextStep returns the first step after a time, or Forever.
func (p *Profile) nextStep(after int64) int64 {
	for _, s := range p.steps {
		if s.from > after {
			return s.from
		}
	}
	return cluster.Forever
}

// least returns the least that is free during a window.
func (p *Profile) least(from, until int64) int64 {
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

// HoldsFromNow reports whether an amount is free from now until a time.
func (p *Profile) HoldsFromNow(amount, until int64) bool {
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

// Earliest returns the first time from which an amount is free for so long, or Forever.
func (p *Profile) Earliest(amount, length int64) int64 {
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

// add changes what is free during a window.
func (p *Profile) add(from, until, amount int64) {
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
func (p *Profile) cut(at int64) int {
	i := 0
	for i < len(p.steps) && p.steps[i].from < at {
		i++
	}
	if i == len(p.steps) || p.steps[i].from > at {
		p.steps = slices.Insert(p.steps, i, step{at, p.steps[i-1].free})
	}
	return i
}
