package rule

import (
	"slices"

	"github.com/whypend/whypend/alloc/internal/request"
	"github.com/whypend/whypend/cluster"
)

// A room is what the rules leave of each of a part's needs on one host.
type room struct {
	left  []int64 // by need
	wants []int64 // by need: less than this refuses the host
	rule  *hostRule

	lowered, refused bool
	noting           bool // each refusal is kept, for the trace or the funnel
	refusals         []Refusal
	amounts          []int64 // a buffer for wants
}

func (r *room) open(wants []int64, noting bool) {
	r.left, r.wants = slices.Grow(r.left[:0], len(wants))[:len(wants)], wants
	r.lowered, r.refused, r.noting, r.refusals = false, false, noting, r.refusals[:0]
}

// openFor opens the room for one position on a host, and keeps each refusal.
func (r *room) openFor(p *request.Part, host cluster.HostID, at *cluster.Position) {
	slots := p.SlotsTaken(host, at.Tasks)
	r.amounts = r.amounts[:0]
	for i := range p.Needs {
		r.amounts = append(r.amounts, p.Amount(&p.Needs[i], host, at, slots))
	}
	r.open(r.amounts, true)
}

// lower leaves no more than an amount of a need. The index comes back in the refusal, if there is one.
func (r *room) lower(need int, left int64, index int) {
	left = max(0, left)
	if left < r.left[need] {
		r.left[need], r.lowered = left, true
	}
	if left < r.wants[need] {
		r.refuse(index, r.wants[need], left)
	}
}

// refuse rules the host out.
func (r *room) refuse(index int, need, free int64) {
	r.lowered, r.refused = true, true
	if r.noting {
		r.refusals = append(r.refusals, Refusal{RefusalKey{r.rule.verdict, r.rule.number, int32(index), 0}, need, free})
	}
}

// Measure applies the host rules to a host that passes the filters. It reports
// false if they refuse the part's smallest position. Otherwise Fits and Most
// then answer for that host.
func (t *Trial) Measure(p *request.Part, host cluster.HostID) bool {
	r := &t.room
	r.open(p.Floor, false)
	for _, rule := range t.hostRules {
		r.rule = rule
		rule.limit(t, p, host)
		if r.lowered {
			t.Read, r.lowered = t.Read|rule.reads, false
			if r.refused {
				return false
			}
		}
	}
	return true
}

// Fits reports whether a position fits on the host that was measured last.
func (t *Trial) Fits(p *request.Part, host cluster.HostID, at *cluster.Position) bool {
	left, slots := t.room.left, p.SlotsTaken(host, at.Tasks)
	if slots > left[0] {
		return false
	}
	for i := 1; i < len(p.Needs); i++ {
		if p.Amount(&p.Needs[i], host, at, slots) > left[i] {
			return false
		}
	}
	return true
}

// Most returns the largest value from low to high that a field of a position can
// have while it Fits, or 0. A position that does not fit never fits once it is larger.
func (t *Trial) Most(p *request.Part, host cluster.HostID, at *cluster.Position, field *int, low, high int) int {
	*field = high
	if high >= low && t.Fits(p, host, at) {
		return high
	}
	*field = low
	if high <= low || !t.Fits(p, host, at) {
		return 0
	}
	for high-low > 1 {
		*field = low + (high-low)/2
		if t.Fits(p, host, at) {
			low = *field
		} else {
			high = *field
		}
	}
	return low
}

// Capacity returns the most tasks, up to a bound, that a host holds; 0 if it
// does not hold the part's smallest position.
func (t *Trial) Capacity(p *request.Part, host cluster.HostID, bound int) int {
	t.Work++
	// In a workload log only capacity bears, and a task is a slot. This saves such a replay a tenth of its time.
	if p.SlotsOnly && len(t.hostRules) == 1 {
		if free := t.View.Free(cluster.Slots, host); free >= int64(p.Smallest) {
			return int(min(int64(bound), free))
		}
		return 0
	}
	if !t.Measure(p, host) {
		return 0
	}
	at := cluster.Position{Units: 1, Of: p.Max}
	return t.Most(p, host, &at, &at.Tasks, p.Smallest, int(min(int64(bound), t.room.left[0])))
}
