package cluster

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/bits-and-blooms/bitset"

	"github.com/whypend/whypend/cluster/nearest"
)

// DefaultQueue names the queue of a cluster that declares none.
const DefaultQueue = "default"

// rules is a checked Setup with its hostlists resolved. It is immutable.
type rules struct {
	Setup
	queueHosts       []*bitset.BitSet
	reservationHosts []*bitset.BitSet
	accounts         map[string]*Account
	users            map[string]*User
	// uniform says that no rule tells one slot from another.
	uniform bool
	uses    Uses // by the queues
	unready []Unready
}

func newRules(setup Setup, w *Hardware) (*rules, error) {
	setup.Hosts, setup.Resources = w.hosts, slices.DeleteFunc(slices.Clone(w.resources), func(r Resource) bool { return r.Name == "" })
	if int(w.present.Count()) < len(w.hosts) {
		setup.Hosts = slices.DeleteFunc(slices.Clone(w.hosts), func(h Host) bool { return h.State == hostRemoved })
	}
	if len(setup.Queues) == 0 {
		setup.Queues = []Queue{{Name: DefaultQueue, Hosts: AllHosts}}
	}
	r := &rules{Setup: setup, accounts: map[string]*Account{}, users: map[string]*User{},
		uniform: !w.threaded && len(setup.Reservations) == 0 && setup.Policy.Keep == KeepAmounts &&
			!setup.Policy.Preempt.Ranked() && setup.Topology.Flat()}
	for _, check := range []func(*Hardware) error{r.checkQueues, r.checkLimits, r.checkReservations, r.indexSharing, r.checkPeople, r.checkQOS, r.checkPreemption, r.checkTopology, r.checkAccrualLimits} {
		if err := check(w); err != nil {
			return nil, err
		}
	}
	return r, nil
}

// checkEach checks every item of a list, and that no two have one name.
func checkEach[T any](kind Kind, items []T, name func(*T) string, check func(*T) error) error {
	seen := make(map[string]bool, len(items))
	for i := range items {
		item := &items[i]
		err := check(item)
		if seen[name(item)] {
			err = fmt.Errorf("there is already a %s of that name", kind)
		}
		if err != nil {
			return &ItemError{kind, i, fmt.Errorf("%s %s: %w", kind, name(item), err)}
		}
		seen[name(item)] = true
	}
	return nil
}

func queueName(q *Queue) string             { return q.Name }
func limitName(l *Limit) string             { return l.Name }
func reservationName(r *Reservation) string { return r.Name }
func resourceName(r *Resource) string       { return r.Name }

func (r *rules) checkQueues(w *Hardware) error {
	return checkEach(KindQueue, r.Queues, queueName, func(q *Queue) error {
		set, err := w.HostSet(q.Hosts)
		r.queueHosts = append(r.queueHosts, set)
		r.uniform = r.uniform && set.IsSuperSet(w.up) && q.MinHosts == 0 && q.MaxHosts == 0 && !q.Exclusive && q.Defaults.Req == nil
		if q.MaxHosts > 0 && q.MinHosts > q.MaxHosts {
			return errors.New("min_hosts is above max_hosts")
		}
		return err
	})
}

func (r *rules) checkLimits(w *Hardware) error {
	return checkEach(KindLimit, r.Limits, limitName, func(l *Limit) error {
		r.uniform = r.uniform && l.Per&PerHost == 0
		if len(l.Min)+len(l.MaxMinutes)+len(l.Budget.Minutes) > 0 && l.Per&PerHost != 0 {
			return errors.New("min, max_minutes and budget are for a whole job, and cannot hold for each host")
		}
		if len(l.Budget.Spent) > 0 && l.Per != PerAll {
			return errors.New("what is spent of a budget can be given only with per: all")
		}
		for _, bound := range slices.Concat(l.Max, l.Min, l.MaxMinutes, l.Budget.Minutes) {
			r.uniform = r.uniform && bound.Resource != LimitHosts
			switch name := bound.Resource; {
			case w.ResourceID(name) != NoResource:
			case !slices.Contains(LimitCounts(), name):
				return fmt.Errorf("unknown resource %q%s", name, nearest.Hint(name, append(w.ResourceNames(), LimitCounts()...)))
			case name == LimitBilling && l.Per&PerHost != 0:
				return errors.New("billing is for a whole job, and cannot be limited for each host")
			}
		}
		_, err := w.HostSet(l.Hosts)
		return err
	})
}

func (r *rules) checkReservations(w *Hardware) error {
	return checkEach(KindReservation, r.Reservations, reservationName, func(v *Reservation) error {
		set, err := w.HostSet(v.Hosts)
		r.reservationHosts = append(r.reservationHosts, set)
		switch {
		case v.End <= v.Start:
			return errors.New("it must end after it starts")
		case v.Every != 0 && v.Every <= v.End-v.Start:
			return errors.New("it must end before it comes again")
		case err != nil:
			return err
		}
		return v.checkShared(w)
	})
}

func (r *rules) checkPeople(*Hardware) error {
	for i := range r.Accounts {
		r.accounts[r.Accounts[i].Name] = &r.Accounts[i]
	}
	err := checkEach(KindAccount, r.Accounts, func(a *Account) string { return a.Name }, func(a *Account) error {
		for steps := 0; a != nil; steps++ {
			if steps > len(r.Accounts) {
				return errors.New("its parents form a cycle")
			}
			a = r.accounts[a.Parent]
		}
		return nil
	})
	if err != nil {
		return err
	}
	return checkEach(KindUser, r.Users, func(u *User) string { return u.Name }, func(u *User) error {
		r.users[u.Name] = u
		return nil
	})
}

// Admits reports whether the filter lets someone through who goes by these
// names, such as an account and those above it.
func (n Names) Admits(names ...string) bool {
	listed, open := false, true
	for _, entry := range n {
		name, excluded := strings.CutPrefix(entry, "~")
		matches := slices.Contains(names, name)
		if excluded && matches {
			return false
		}
		listed, open = listed || matches, open && excluded
	}
	return listed || open
}

// Lineage returns an account and those above it, nearest first.
func (s *State) Lineage(account string) []string {
	lineage := []string{account}
	for a := s.rules.accounts[account]; a != nil && a.Parent != ""; a = s.rules.accounts[a.Parent] {
		lineage = append(lineage, a.Parent)
	}
	return lineage
}

// Account returns a declared account, or nil.
func (s *State) Account(name string) *Account { return s.rules.accounts[name] }

// User returns a declared user, or nil.
func (s *State) User(name string) *User { return s.rules.users[name] }

// QueueIndex returns a queue's place in Setup().Queues, or -1.
// The empty name is the default queue's.
func (s *State) QueueIndex(name string) int {
	if name == "" {
		return 0
	}
	return indexOf(s.rules.Queues, queueName, name)
}

// ReservationIndex returns a reservation's place in Setup().Reservations, or -1.
func (s *State) ReservationIndex(name string) int {
	return indexOf(s.rules.Reservations, reservationName, name)
}

func indexOf[T any](items []T, name func(*T) string, wanted string) int {
	for i := range items {
		if name(&items[i]) == wanted {
			return i
		}
	}
	return -1
}

// QueueHosts returns a queue's hosts, for reading only.
func (s *State) QueueHosts(index int) *bitset.BitSet { return s.rules.queueHosts[index] }

// ReservationHosts returns a reservation's hosts, for reading only.
func (s *State) ReservationHosts(index int) *bitset.BitSet { return s.rules.reservationHosts[index] }

// Covers reports whether a limit counts an owner's jobs in a queue.
func (s *State) Covers(limit *Limit, owner Owner, queue string) bool {
	return limit.Users.Admits(owner.User) && limit.Queues.Admits(queue) && limit.QOS.Admits(owner.QOS) &&
		limit.Accounts.Admits(s.Lineage(owner.Account)...)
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

// Later adds a length of time to a time, stopping at Forever.
func Later(time, length int64) int64 {
	if length >= Forever {
		return Forever
	}
	return min(time+length, Forever)
}
