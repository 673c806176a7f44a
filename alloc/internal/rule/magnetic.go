package rule

import (
	"github.com/whypend/whypend/alloc/internal/avail"
	"github.com/whypend/whypend/alloc/internal/request"
	"github.com/whypend/whypend/trace"
)

// A magnetic reservation draws in jobs that do not name it. Such a job runs wholly
// inside it or wholly outside, so the allocator tries each side in turn.

// The sides that are not a reservation's index.
const (
	// eitherSide leaves open every reservation that would draw the job in, until a side is chosen.
	eitherSide = -2
	// Outside is in none of them.
	Outside = -1
)

// MayBeDrawnIn reports whether some magnetic reservation is for the job's owner.
func (t *Trial) MayBeDrawnIn() bool {
	if !t.rules.reserves.magnetic || t.Spec.Reservation != "" || t.Assume.Has(avail.NoReservations) {
		return false
	}
	for i := range t.state.Setup().Reservations {
		if r := &t.state.Setup().Reservations[i]; r.Magnetic && t.state.LetsIn(r, t.Spec) {
			return true
		}
	}
	return false
}

// drawsIn reports whether a reservation takes the job in unasked: it must last for all of the window.
func (t *Trial) drawsIn(reservation int) bool {
	r := &t.state.Setup().Reservations[reservation]
	if !r.Magnetic || t.Spec.Reservation != "" {
		return false
	}
	start, end := r.Next(t.View.From)
	return start <= t.View.From && t.View.Until <= end && t.state.LetsIn(r, t.Spec)
}

// Magnets returns the reservations that would draw the job in, unless a side has been chosen.
func (t *Trial) Magnets() (magnets []int) {
	if !t.rules.reserves.magnetic || t.side != eitherSide || t.Assume.Has(avail.NoReservations) {
		return nil
	}
	for i := range t.state.Setup().Reservations {
		if t.drawsIn(i) {
			magnets = append(magnets, i)
		}
	}
	return magnets
}

// OnSide runs a search with the job inside one of its Magnets, or Outside.
func (t *Trial) OnSide(side int, search func() bool) bool {
	filters := len(t.Filters)
	t.Read |= request.ReadsOwner | request.ReadsTime
	if side != Outside {
		if r := &t.state.Setup().Reservations[side]; r.Confines() {
			t.Filters = append(t.Filters, request.Filter{Hosts: t.state.ReservationHosts(side), Reason: trace.Reason{Kind: trace.OutsideReservation, By: r.Name}})
		}
	}
	t.side = side
	t.findShutHosts()
	found := search()
	t.side, t.Filters = eitherSide, t.Filters[:filters]
	t.findShutHosts()
	return found
}
