package alloc

import (
	"slices"

	"github.com/bits-and-blooms/bitset"

	"github.com/whypend/whypend/alloc/internal/ahead"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/trace"
)

// A closure shuts hosts for the whole window: a reservation, or a job that
// blocks its queue.
type closure struct {
	hosts       *bitset.BitSet
	reservation int // its index, or -1
	job         cluster.Ref
}

// setWindow makes the attempt one to start at a time.
func (t *attempt) setWindow(from int64) {
	t.from, t.until = from, cluster.Later(from, t.length)
	t.present = from == t.state.Now() && t.assume&Empty == 0
	if t.closures = t.closures[:0]; t.unplanned {
		return
	}
	for i := range t.state.Setup().Reservations {
		if start, _ := t.reservationAfter(i, from); start < t.until {
			t.closures = append(t.closures, closure{t.state.ReservationHosts(i), i, cluster.NoJob})
		}
	}
	if t.assume&Empty == 0 {
		t.closures = append(t.closures, t.promises.blocks...)
	}
}

// reservationAfter returns the next window in which a reservation shuts the job out.
func (t *attempt) reservationAfter(i int, from int64) (start, end int64) {
	if i == t.option.reservation || t.assume&NoReservations != 0 {
		return cluster.Forever, cluster.Forever
	}
	return t.state.Setup().Reservations[i].Next(from)
}

func (t *attempt) closureReason(c closure) trace.Reason {
	if c.reservation < 0 {
		return trace.Reason{Kind: trace.QueueBlocked, By: t.state.Job(c.job).ID().String()}
	}
	start, end := t.reservationAfter(c.reservation, t.from)
	return trace.Reason{Kind: trace.Reserved, By: t.state.Setup().Reservations[c.reservation].Name, At: start, Until: end}
}

// holdsOn returns a host's holds, by start.
func (t *attempt) holdsOn(host cluster.HostID) []ahead.Hold {
	if len(t.promises.held) == 0 || t.unplanned || t.assume&Empty != 0 {
		return nil
	}
	return t.promises.calendars[host].Holds
}

// firstHold returns the first hold on a host that overlaps the window, or nil.
func (t *attempt) firstHold(host cluster.HostID) *ahead.Hold {
	holds := t.holdsOn(host)
	for i := range holds {
		if holds[i].From >= t.until {
			break
		}
		if holds[i].Until > t.from {
			return &holds[i]
		}
	}
	return nil
}

// unpromised returns what a host has free at a time, if running jobs use their whole limits.
func (t *attempt) unpromised(r cluster.ResourceID, host cluster.HostID, at int64) int64 {
	if t.assume&Empty != 0 {
		return t.hardware.Total(r, host)
	}
	if at <= t.state.Now() {
		return t.state.Free(r, host)
	}
	return t.outlooks.FreeAt(t.state, host, at)[r]
}

// free returns the least that a host has free during the window, beside the
// amounts that are promised. It can fall only where a hold begins.
func (t *attempt) free(r cluster.ResourceID, host cluster.HostID) int64 {
	least := t.unpromised(r, host, t.from)
	if t.policy.Keep == cluster.KeepHosts {
		return least
	}
	holds := t.holdsOn(host)
	for i := range holds {
		if holds[i].From >= t.until {
			break
		}
		if holds[i].Until <= t.from {
			continue
		}
		at := max(holds[i].From, t.from)
		free := t.unpromised(r, host, at)
		for j := 0; j < len(holds) && holds[j].From <= at; j++ {
			if holds[j].Until > at {
				free -= t.promises.made[holds[j].Promise].Allocation.Amount(int(holds[j].Share), r)
			}
		}
		least = min(least, free)
	}
	return least
}

// sharedFree returns the least that the cluster has free during the window, of
// a shared resource or of slots.
func (t *attempt) sharedFree(r cluster.ResourceID) int64 {
	switch profile := t.promises.profile(r); {
	case t.assume&Empty != 0:
		return t.hardware.Resources()[r].Total
	case profile != nil:
		return profile.Least(t.from, t.until)
	}
	return t.state.SharedFree(r)
}

// measure fills t.room with what the part may take of each of its needs on a
// host that passes its filters and closures. It returns false if the host is
// out whatever the amounts.
func (t *attempt) measure(p *part, host cluster.HostID) bool {
	held := len(t.holdsOn(host)) > 0
	if t.byWindow = t.byWindow || held; t.firstGap(host, t.from) != t.from {
		return false
	}
	for i := range p.tests {
		if !p.tests[i].passes(int(host)) {
			return false
		}
	}
	t.room = slices.Grow(t.room[:0], len(p.Needs))[:len(p.Needs)]
	var later []int64
	direct := t.assume&Empty == 0 && (!held || t.policy.Keep == cluster.KeepHosts)
	if direct && !t.present {
		later = t.outlooks.FreeAt(t.state, host, t.from)
	}
	for i := range p.Needs {
		switch r := p.Needs[i].Resource; {
		case later != nil:
			t.room[i] = max(0, later[r])
		case direct:
			t.room[i] = max(0, t.state.Free(r, host))
		default:
			t.room[i] = max(0, t.free(r, host))
		}
		if t.room[i] < p.floor[i] {
			return false
		}
	}
	return !t.hostLimits || t.limitRoom(p, host)
}

func (t *attempt) limitRoom(p *part, host cluster.HostID) bool {
	allowed := true
	t.hostBounds(host, func(m *meter, i int, left int64) {
		allowed = allowed && (m.bounds[i].resource >= 0 || left > 0)
		for n := range p.Needs {
			if p.Needs[n].Resource == m.bounds[i].resource {
				t.room[n] = min(t.room[n], left)
			}
		}
	})
	return allowed
}

// fits reports whether a position fits in t.room.
func (t *attempt) fits(p *part, host cluster.HostID, at *cluster.Position) bool {
	slots := p.SlotsTaken(host, at.Tasks)
	if slots > t.room[0] {
		return false
	}
	for i := 1; i < len(p.Needs); i++ {
		if p.Amount(&p.Needs[i], host, at, slots) > t.room[i] {
			return false
		}
	}
	return true
}

// most returns the largest value from 0 to high that *field can have while the
// position fits, given that it fits at low, if at all.
func (t *attempt) most(p *part, host cluster.HostID, at *cluster.Position, field *int, low, high int) int {
	if *field = high; high >= low && t.fits(p, host, at) {
		return high
	}
	if *field = low; high <= low || !t.fits(p, host, at) {
		return 0
	}
	for high-low > 1 {
		if *field = low + (high-low)/2; t.fits(p, host, at) {
			low = *field
		} else {
			high = *field
		}
	}
	return low
}

// capacity returns the most tasks, up to a bound, that a host holds; 0 if it
// does not hold the part's smallest position.
func (t *attempt) capacity(p *part, host cluster.HostID, bound int) int {
	if p.bare && t.present && !t.hostLimits && len(t.promises.held) == 0 {
		if free := t.state.Free(cluster.Slots, host); free >= int64(p.smallest) {
			return int(min(int64(bound), free))
		}
		return 0
	}
	if !t.measure(p, host) {
		return 0
	}
	at := cluster.Position{Units: 1, Of: p.Max}
	return t.most(p, host, &at, &at.Tasks, p.smallest, int(min(int64(bound), t.room[0])))
}
