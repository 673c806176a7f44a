package avail

import "slices"

// A Booking is one promise's part of one host.
type Booking struct {
	From, Until int64
	Promise     int32 // its index in Promises.Made
	Share       int32 // the host's index in that promise's allocation
}

// A Calendar is a host's bookings. Bookings of a whole host never overlap, so
// First, Last and LongestGap tell most jobs their first gap without a search.
type Calendar struct {
	Bookings                []Booking // by start
	First, Last, LongestGap int64
}

func (c *Calendar) clear() { *c = Calendar{Bookings: c.Bookings[:0]} }

func (c *Calendar) add(b Booking) {
	at := len(c.Bookings)
	for at > 0 && c.Bookings[at-1].From > b.From {
		at--
	}
	c.Bookings = slices.Insert(c.Bookings, at, b)
	c.First, c.Last, c.LongestGap = c.Bookings[0].From, max(c.Last, b.Until), 0
	for i := 1; i < len(c.Bookings); i++ {
		c.LongestGap = max(c.LongestGap, c.Bookings[i].From-c.Bookings[i-1].Until)
	}
}

// FirstGap returns the first start, from a time on, at which a job of some
// length overlaps no booking.
func (c *Calendar) FirstGap(at, length int64) int64 {
	switch {
	case len(c.Bookings) == 0 || at+length <= c.First:
		return at
	case length > c.LongestGap:
		return max(at, c.Last)
	}
	for _, b := range c.Bookings {
		if b.From >= at+length {
			break
		}
		at = max(at, b.Until)
	}
	return at
}
