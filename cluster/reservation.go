package cluster

import (
	"errors"

	"github.com/bits-and-blooms/bitset"
)

// A Reservation keeps hosts, some of their slots, or licences for the jobs that name it. With neither
// users nor accounts it is maintenance, and no job may name it.
type Reservation struct {
	Name       string
	Hosts      string
	Start, End int64
	Every      int64 // it comes again this much later, for ever; 0: once
	Users      Names
	Accounts   Names
	Slots      int      // of each host; 0 is the whole host
	Shared     []Amount // with no hosts, its jobs may use any
	Magnetic   bool     // its users' jobs may use it unasked, if they end before it does
	Flexible   bool     // its jobs may also use other hosts, and start before or after it
	Ahead      int64    // it floats: it always begins this much later than now, whatever Start and End say
	First      bool     // the jobs that name it stand before all others in line, as in Slurm
}

// Next returns the first window of the reservation that ends after a time.
// With none left, both results are Forever.
func (r *Reservation) Next(after int64) (start, end int64) {
	switch {
	case r.Ahead > 0:
		return Later(after, r.Ahead), Forever
	case r.End > after:
		return r.Start, r.End
	case r.Every == 0 || after >= Forever:
		return Forever, Forever
	}
	shift := ((after-r.End)/r.Every + 1) * r.Every
	return r.Start + shift, r.End + shift
}

// Maintenance reports whether the reservation is for no one.
func (r *Reservation) Maintenance() bool { return len(r.Users)+len(r.Accounts) == 0 }

// WholeHosts reports whether the reservation keeps all of each of its hosts.
func (r *Reservation) WholeHosts() bool { return r.Slots == 0 }

// Confines reports whether the jobs that name the reservation must stay on its hosts.
func (r *Reservation) Confines() bool { return !r.Flexible && (r.Hosts != "" || len(r.Shared) == 0) }

// ReservationIndex returns a reservation's place in Setup().Reservations, or -1.
func (s *State) ReservationIndex(name string) int {
	return indexOf(s.rules.Reservations, reservationName, name)
}

// ReservationHosts returns a reservation's hosts, for reading only.
func (s *State) ReservationHosts(index int) *bitset.BitSet { return s.rules.reservationHosts[index] }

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

func (r *rules) checkReservations(hw *Hardware) error {
	return checkEach(KindReservation, r.Reservations, reservationName, func(v *Reservation) error {
		set, err := hw.HostSet(v.Hosts)
		r.reservationHosts = append(r.reservationHosts, set)
		switch {
		case v.End <= v.Start:
			return errors.New("it must end after it starts")
		case v.Every != 0 && v.Every <= v.End-v.Start:
			return errors.New("it must end before it comes again")
		case err != nil:
			return err
		}
		_, err = hw.sharedAmounts(v.Shared)
		return err
	})
}
