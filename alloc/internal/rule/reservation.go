package rule

import (
	"slices"

	"github.com/whypend/whypend/alloc/internal/avail"
	"github.com/whypend/whypend/alloc/internal/request"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/nearest"
	"github.com/whypend/whypend/trace"
)

// reserves says which kinds of reservation a cluster has.
type reserves struct{ hosts, magnetic, slots, shared bool }

func reservesOf(setup *cluster.Setup) (kinds reserves) {
	for i := range setup.Reservations {
		r := &setup.Reservations[i]
		kinds = reserves{kinds.hosts || !r.Magnetic, kinds.magnetic || r.Magnetic, kinds.slots || !r.WholeHosts(), kinds.shared || len(r.Shared) > 0}
	}
	return kinds
}

// reservationRule keeps a job off hosts that are reserved for others at any time
// while it would run. Its index is the reservation's.
func reservationRule() hostRule { return reservedHostsRule(false, request.ReadsTime) }

// magneticRule is reservationRule for the magnetic ones, where it also matters whose the job is.
func magneticRule() hostRule { return reservedHostsRule(true, request.ReadsOwner|request.ReadsTime) }

func reservedHostsRule(magnetic bool, reads request.Reads) hostRule {
	return hostRule{
		verdict:  trace.Shortfall,
		reads:    reads,
		calendar: true,
		bears: func(t *Trial) bool {
			kinds := t.rules.reserves
			return (magnetic && kinds.magnetic || !magnetic && kinds.hosts) && !t.Assume.Has(avail.NoReservations)
		},
		shuts: func(t *Trial) {
			for i := range t.state.Setup().Reservations {
				if t.state.Setup().Reservations[i].Magnetic == magnetic && t.View.Overlaps(t.NextReserved(i, t.View.From)) {
					t.shutHosts(t.state.ReservationHosts(i), i)
				}
			}
		},
		nextChange: func(t *Trial, host cluster.HostID) int64 {
			next := cluster.Forever
			for i := range t.state.Setup().Reservations {
				r := &t.state.Setup().Reservations[i]
				if r.Magnetic != magnetic || r.Ahead > 0 || !t.state.ReservationHosts(i).Test(uint(host)) {
					continue
				}
				start, end := r.Next(t.View.From)
				if i != t.Queue.Reservation {
					next = min(next, t.View.NextEdge(start, end))
				}
				if magnetic && start > t.View.From { // it may draw the job in then
					next = min(next, start)
				}
			}
			return next
		},
		reason: func(t *Trial, _ *request.Part, refusal Refusal) trace.Reason {
			start, end := t.NextReserved(int(refusal.Key.index), t.View.From)
			return trace.Reason{Kind: trace.Reserved, By: t.state.Setup().Reservations[refusal.Key.index].Name, At: start, Until: end}
		},
	}
}

// NextReserved returns the first stretch, of those that end after a time, in
// which a reservation shuts the job out. With none, both results are Forever.
func (t *Trial) NextReserved(reservation int, after int64) (start, end int64) {
	if !t.state.Setup().Reservations[reservation].WholeHosts() {
		return cluster.Forever, cluster.Forever
	}
	return t.nextForOthers(reservation, after)
}

// nextForOthers is NextReserved, whatever the reservation keeps.
func (t *Trial) nextForOthers(reservation int, after int64) (start, end int64) {
	drawnIn := (t.side == eitherSide || t.side == reservation) && t.drawsIn(reservation)
	if reservation == t.Queue.Reservation || drawnIn || t.Assume.Has(avail.NoReservations) {
		return cluster.Forever, cluster.Forever
	}
	return t.state.Setup().Reservations[reservation].Next(after)
}

// ReservationsOn returns a reason for each reservation that shuts any of some hosts
// during the window. Its Need is the window's length.
func (t *Trial) ReservationsOn(hosts []cluster.HostID) (reasons []trace.Reason) {
	for _, shut := range t.shut {
		reason := shut.rule.reason(t, nil, Refusal{Key: RefusalKey{index: shut.index}})
		if reason.Kind == trace.Reserved && slices.ContainsFunc(hosts, func(host cluster.HostID) bool { return shut.hosts.Test(uint(host)) }) {
			reason.Need = t.View.Length
			reasons = append(reasons, reason)
		}
	}
	for i, r := range t.state.Setup().Reservations {
		for _, host := range hosts {
			if start, end := t.nextSlotsReserved(i, host, t.View.From); t.View.Overlaps(start, end) {
				reasons = append(reasons, trace.Reason{Kind: trace.Reserved, By: r.Name, At: start, Until: end, Need: t.View.Length, Max: int64(r.Slots)})
				break
			}
		}
	}
	return reasons
}

const ownReservationReads = request.ReadsOwner

func (t *Trial) needsOwnReservation() bool {
	return t.Spec.Reservation != "" && !t.Assume.Has(avail.NoReservations)
}

// OwnReservation says why the job cannot be in the reservation that it names
// when the window starts, if it cannot.
func (t *Trial) OwnReservation() (trace.Reason, bool) {
	if !t.needsOwnReservation() {
		return trace.Reason{}, false
	}
	reason := t.judgeOwnReservation()
	if reason.Kind == trace.NoReason {
		return reason, false
	}
	t.Read |= ownReservationReads
	return reason, true
}

func (t *Trial) judgeOwnReservation() trace.Reason {
	name, reservations := t.Spec.Reservation, t.state.Setup().Reservations
	if t.Queue.Reservation < 0 {
		var names []string
		for _, r := range reservations {
			names = append(names, r.Name)
		}
		near, _ := nearest.Name(name, names)
		return trace.Reason{Kind: trace.ReservationUnknown, By: name, Detail: near}
	}
	r := &reservations[t.Queue.Reservation]
	if !t.state.LetsIn(r, t.Spec) {
		return trace.Reason{Kind: trace.ReservationShutsOut, By: name, Detail: t.Spec.User}
	}
	if start, _ := r.Next(t.View.From); start > t.View.From && !r.Flexible {
		if r.Ahead > 0 { // it never begins
			start = cluster.Forever
		}
		return trace.Reason{Kind: trace.ReservationInactive, By: name, At: start}
	}
	return trace.Reason{}
}
