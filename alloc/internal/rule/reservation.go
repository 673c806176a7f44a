package rule

import (
	"slices"

	"github.com/whypend/whypend/alloc/internal/avail"
	"github.com/whypend/whypend/alloc/internal/request"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/nearest"
	"github.com/whypend/whypend/trace"
)

// reservationRule keeps a job off hosts that are reserved for others at any time
// while it would run. Its index is the reservation's.
func reservationRule() hostRule {
	return hostRule{
		verdict:  trace.Shortfall,
		reads:    request.ReadsTime,
		calendar: true,
		bears: func(t *Trial) bool {
			return len(t.state.Setup().Reservations) > 0 && !t.Assume.Has(avail.NoReservations)
		},
		shuts: func(t *Trial) {
			for i := range t.state.Setup().Reservations {
				if t.View.Overlaps(t.NextReserved(i, t.View.From)) {
					t.shutHosts(t.state.ReservationHosts(i), i)
				}
			}
		},
		nextChange: func(t *Trial, host cluster.HostID) int64 {
			next := cluster.Forever
			for i := range t.state.Setup().Reservations {
				if t.state.ReservationHosts(i).Test(uint(host)) {
					next = min(next, t.View.NextEdge(t.NextReserved(i, t.View.From)))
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
	if reservation == t.Queue.Reservation || t.Assume.Has(avail.NoReservations) {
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
	byUser := len(r.Users) > 0 && r.Users.Admits(t.Spec.User)
	byAccount := len(r.Accounts) > 0 && r.Accounts.Admits(t.state.Lineage(t.Spec.Account)...)
	if !byUser && !byAccount {
		return trace.Reason{Kind: trace.ReservationShutsOut, By: name, Detail: t.Spec.User}
	}
	if start, _ := r.Next(t.View.From); start > t.View.From {
		return trace.Reason{Kind: trace.ReservationInactive, By: name, At: start}
	}
	return trace.Reason{}
}
