package ahead

import "slices"

// A Hold is one promise's part of one host.
type Hold struct {
	From, Until    int64
	Promise, Share int32
}

// A Calendar is a host's holds. Where they keep the host whole they never
// overlap, and the three times tell most jobs their first gap without a look at them.
type Calendar struct {
	Holds                   []Hold // by start
	First, Last, LongestGap int64
}

// Clear drops the holds.
func (c *Calendar) Clear() { *c = Calendar{Holds: c.Holds[:0]} }

// Add enters a hold.
func (c *Calendar) Add(h Hold) {
	at := len(c.Holds)
	for at > 0 && c.Holds[at-1].From > h.From {
		at--
	}
	c.Holds = slices.Insert(c.Holds, at, h)
	c.First, c.Last, c.LongestGap = c.Holds[0].From, max(c.Last, h.Until), 0
	for i := 1; i < len(c.Holds); i++ {
		c.LongestGap = max(c.LongestGap, c.Holds[i].From-c.Holds[i-1].Until)
	}
}

// Gap returns the first start, from a time on, at which a length misses every hold.
func (c *Calendar) Gap(at, length int64) int64 {
	switch {
	case len(c.Holds) == 0 || at+length <= c.First:
		return at
	case length > c.LongestGap:
		return max(at, c.Last)
	}
	for _, h := range c.Holds {
		if h.From >= at+length {
			break
		}
		at = max(at, h.Until)
	}
	return at
}
