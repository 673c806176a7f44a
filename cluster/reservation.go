package cluster

import "fmt"

// WholeHosts reports whether the reservation keeps all of each of its hosts.
func (r *Reservation) WholeHosts() bool { return r.Slots == 0 }

// Confines reports whether the jobs that name the reservation must stay on its hosts.
func (r *Reservation) Confines() bool { return !r.Flexible && (r.Hosts != "" || len(r.Shared) == 0) }

// LetsIn reports whether a job's owner may use a reservation.
func (s *State) LetsIn(r *Reservation, spec *JobSpec) bool {
	return len(r.Users) > 0 && r.Users.Admits(spec.User) || len(r.Accounts) > 0 && r.Accounts.Admits(s.Lineage(spec.Account)...)
}

// goesFirst reports whether a job's reservation puts it before the jobs of every queue.
func (s *State) goesFirst(spec *JobSpec) bool {
	if spec.Reservation == "" {
		return false
	}
	i := s.ReservationIndex(spec.Reservation)
	return i >= 0 && s.rules.Reservations[i].First
}

// firstReservations names the reservations whose jobs go first.
func (r *rules) firstReservations() (names []string) {
	for i := range r.Reservations {
		if r.Reservations[i].First {
			names = append(names, r.Reservations[i].Name)
		}
	}
	return names
}

func (r *Reservation) checkShared(w *Hardware) error {
	for _, amount := range r.Shared {
		if id := w.ResourceID(amount.Resource); id == NoResource || !w.resources[id].Shared {
			return fmt.Errorf("%q is not a shared resource", amount.Resource)
		}
	}
	return nil
}
