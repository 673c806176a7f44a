package rule

import (
	"slices"

	"github.com/whypend/whypend/alloc/internal/avail"
	"github.com/whypend/whypend/alloc/internal/request"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/trace"
)

// This file has the rules for reservations of less than whole hosts: of some slots, and of licences.

// reservedSlotsRule leaves a job only the slots that are not reserved for
// others while it would run. Its index is that of the last such reservation.
func reservedSlotsRule() hostRule {
	return hostRule{
		verdict: trace.Shortfall,
		reads:   request.ReadsOwner | request.ReadsTime,
		bears:   func(t *Trial) bool { return t.rules.reserves.slots && !t.Assume.Has(avail.NoReservations) },
		limit: func(t *Trial, _ *request.Part, host cluster.HostID) {
			// The room can fall only where a reservation begins.
			for i := range t.state.Setup().Reservations {
				if start, end := t.nextSlotsReserved(i, host, t.View.From); t.View.Overlaps(start, end) {
					t.room.lower(0, t.unreservedSlots(host, max(start, t.View.From)), i)
				}
			}
		},
		nextChange: func(t *Trial, host cluster.HostID) int64 {
			next := cluster.Forever
			for i := range t.state.Setup().Reservations {
				if start, end := t.nextSlotsReserved(i, host, t.View.From); t.state.Setup().Reservations[i].Ahead == 0 {
					next = min(next, t.View.NextEdge(start, end))
				}
			}
			return next
		},
		reason: func(t *Trial, _ *request.Part, refusal Refusal) trace.Reason {
			return t.reservedAmount(int(refusal.Key.index), t.about(trace.ReservedAmount, cluster.Slots, refusal))
		},
	}
}

func (t *Trial) reservedAmount(reservation int, reason trace.Reason) trace.Reason {
	r := &t.state.Setup().Reservations[reservation]
	reason.Kind, reason.By = trace.ReservedAmount, r.Name
	reason.At, reason.Until = r.Next(t.View.From)
	return reason
}

// nextSlotsReserved is NextReserved for a reservation of some of a host's slots.
func (t *Trial) nextSlotsReserved(reservation int, host cluster.HostID, after int64) (start, end int64) {
	if t.state.Setup().Reservations[reservation].WholeHosts() || !t.state.ReservationHosts(reservation).Test(uint(host)) {
		return cluster.Forever, cluster.Forever
	}
	return t.nextForOthers(reservation, after)
}

// unreservedSlots returns what a host has free at a time, less what others' reservations then keep idle.
func (t *Trial) unreservedSlots(host cluster.HostID, at int64) int64 {
	free := t.View.FreeAt(cluster.Slots, host, at)
	for i := range t.state.Setup().Reservations {
		if start, end := t.nextSlotsReserved(i, host, t.View.From); start <= at && at < end {
			free -= t.idleSlotsOf(i, host, at)
		}
	}
	return free
}

// idleSlotsOf returns a reservation's slots on a host that its own jobs do not hold at a time.
func (t *Trial) idleSlotsOf(reservation int, host cluster.HostID, at int64) int64 {
	r := &t.state.Setup().Reservations[reservation]
	idle := int64(r.Slots)
	for job, share := range t.View.TenantsAt(host, at) {
		if job.Spec.Reservation == r.Name {
			idle -= job.Allocation.Amount(share, cluster.Slots)
		}
	}
	return max(0, idle)
}

// ownSlotsRule holds the jobs of a reservation to the slots that it has.
func ownSlotsRule() hostRule {
	reason := func(t *Trial, refusal Refusal) trace.Reason {
		r, reason := &t.state.Setup().Reservations[t.Queue.Reservation], t.about(trace.ReservationFull, cluster.Slots, refusal)
		reason.By, reason.Max = r.Name, int64(r.Slots)
		return reason
	}
	return hostRule{
		verdict: trace.Shortfall,
		reads:   request.ReadsRequest,
		bears: func(t *Trial) bool {
			if t.Queue.Reservation < 0 {
				return false
			}
			r := &t.state.Setup().Reservations[t.Queue.Reservation]
			return !r.WholeHosts() && r.Confines()
		},
		limit: func(t *Trial, _ *request.Part, host cluster.HostID) {
			t.room.lower(0, t.idleSlotsOf(t.Queue.Reservation, host, t.View.From), 0)
		},
		reason:  func(t *Trial, _ *request.Part, refusal Refusal) trace.Reason { return reason(t, refusal) },
		demands: func(t *Trial, _ *request.Part) []trace.Reason { return []trace.Reason{reason(t, Refusal{})} },
	}
}

// reservedSharedRule leaves a job only the licences that are not reserved for others while it would run.
func reservedSharedRule() clusterRule {
	return clusterRule{
		reads: request.ReadsOwner | request.ReadsTime,
		bears: func(t *Trial) bool {
			return t.rules.reserves.shared && t.Queue.Shared && !t.Assume.Has(avail.NoShared|avail.NoReservations)
		},
		check: func(t *Trial, want Want) {
			for _, need := range want.Part.Shared {
				row := t.clusterRow(need.Resource, t.Claims.least(want, need.Resource))
				if !row.Met() {
					continue // sharedRule has said so
				}
				if idle, last := t.idleShared(need.Resource, row.Free-row.Need); idle > 0 && t.rows.wanted(row.Need, row.Free-idle) {
					row.Free = max(0, row.Free-idle)
					t.addRow(Row{Reason: t.reservedAmount(last, row.Reason)})
				}
			}
		},
	}
}

// idleShared returns how much of a shared resource others' reservations keep beyond what
// their jobs hold, and the last of them. If they keep no more than can be spared it returns 0.
func (t *Trial) idleShared(r cluster.ResourceID, spare int64) (idle int64, last int) {
	reservations, name := t.state.Setup().Reservations, t.hardware.Resources()[r].Name
	kept := map[string]int64{}
	for i := range reservations {
		at := slices.IndexFunc(reservations[i].Shared, func(a cluster.Amount) bool { return a.Resource == name })
		if at >= 0 && t.View.Overlaps(t.nextForOthers(i, t.View.From)) {
			amount := min(reservations[i].Shared[at].Value, t.hardware.Resources()[r].Total)
			kept[reservations[i].Name], idle, last = amount, idle+amount, i
		}
	}
	if idle <= spare {
		return 0, 0
	}
	for _, job := range t.state.Running() {
		if left := kept[job.Spec.Reservation]; left > 0 && t.View.InUse() {
			held := min(left, job.Allocation.Total(r))
			kept[job.Spec.Reservation], idle = left-held, idle-held
		}
	}
	return idle, last
}
