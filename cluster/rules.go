package cluster

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/bits-and-blooms/bitset"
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
	behind           map[string]int // see behindByQOS
	uniform          bool           // see isUniform
	uses             Uses           // by the queues
	unready          []Unready
}

func newRules(setup Setup, hw *Hardware) (*rules, error) {
	setup.Hosts, setup.Resources = hw.hosts, slices.DeleteFunc(slices.Clone(hw.resources), func(r Resource) bool { return r.Name == "" })
	if int(hw.present.Count()) < len(hw.hosts) {
		setup.Hosts = slices.DeleteFunc(slices.Clone(hw.hosts), func(h Host) bool { return h.State == hostRemoved })
	}
	if len(setup.Queues) == 0 {
		setup.Queues = []Queue{{Name: DefaultQueue, Hosts: AllHosts}}
	}
	r := &rules{Setup: setup, accounts: map[string]*Account{}, users: map[string]*User{}, uses: usesOf(setup.Queues), unready: unreadyHosts(hw)}
	// The checks also fill in the host sets and the maps. None depends on another.
	if err := cmp.Or(r.checkQueues(hw), r.checkLimits(hw), r.checkReservations(hw), r.checkAccounts(), r.checkUsers(),
		r.checkQOS(), r.checkPreemption(), r.checkTopology(hw), r.checkAccrualLimits()); err != nil {
		return nil, err
	}
	r.behind, r.uniform = r.behindByQOS(), r.isUniform(hw)
	return r, nil
}

// isUniform reports whether no rule tells one slot from another.
func (r *rules) isUniform(hw *Hardware) bool {
	for i := range r.Queues {
		q := &r.Queues[i]
		if !r.queueHosts[i].IsSuperSet(hw.up) || q.MinHosts != 0 || q.MaxHosts != 0 || q.Exclusive || q.Defaults.Req != nil || q.Sharing != (Sharing{}) {
			return false
		}
	}
	for i := range r.Limits {
		l := &r.Limits[i]
		if l.Per&PerHost != 0 || slices.ContainsFunc(l.bounds(), func(bound Amount) bool { return bound.Resource == LimitHosts }) {
			return false
		}
	}
	return !hw.threaded && len(r.Reservations) == 0 && len(r.unready) == 0 && r.Topology.Flat() &&
		r.Policy.Keep == KeepAmounts && !r.Policy.Preempt.Ranked()
}

// checkEach checks every item of a list, and that no two have one name.
func checkEach[T any](kind Kind, items []T, name func(*T) string, check func(*T) error) error {
	seen := make(map[string]bool, len(items))
	for i := range items {
		item := &items[i]
		err := check(item)
		if seen[name(item)] {
			err = fmt.Errorf("there is already %s of that name", kind.withArticle())
		}
		if err != nil {
			return &ItemError{kind, i, fmt.Errorf("%s %s: %w", kind, name(item), err)}
		}
		seen[name(item)] = true
	}
	return nil
}

func accountName(a *Account) string         { return a.Name }
func queueName(q *Queue) string             { return q.Name }
func limitName(l *Limit) string             { return l.Name }
func reservationName(r *Reservation) string { return r.Name }
func resourceName(r *Resource) string       { return r.Name }

func (r *rules) checkQueues(hw *Hardware) error {
	return checkEach(KindQueue, r.Queues, queueName, func(q *Queue) error {
		set, err := hw.HostSet(q.Hosts)
		r.queueHosts = append(r.queueHosts, set)
		if q.MaxHosts > 0 && q.MinHosts > q.MaxHosts {
			return errors.New("min_hosts is above max_hosts")
		}
		return err
	})
}

// QueueIndex returns a queue's place in Setup().Queues, or -1.
// The empty name is the default queue's.
func (s *State) QueueIndex(name string) int {
	if name == "" {
		return 0
	}
	return indexOf(s.rules.Queues, queueName, name)
}

// QueuesOf returns the indexes of those of an Ask's queues that exist, highest priority first.
func (s *State) QueuesOf(ask *Ask) []int { return s.appendQueues(nil, ask) }

func (s *State) appendQueues(queues []int, ask *Ask) []int {
	for name := range strings.SplitSeq(ask.Queue, ",") {
		if q := s.QueueIndex(name); q >= 0 {
			queues = append(queues, q)
		}
	}
	if len(queues) > 1 {
		slices.SortStableFunc(queues, func(a, b int) int { return cmp.Compare(s.rules.Queues[b].Priority, s.rules.Queues[a].Priority) })
	}
	return queues
}

// QueueHosts returns a queue's hosts, for reading only.
func (s *State) QueueHosts(index int) *bitset.BitSet { return s.rules.queueHosts[index] }

func indexOf[T any](items []T, name func(*T) string, wanted string) int {
	for i := range items {
		if name(&items[i]) == wanted {
			return i
		}
	}
	return -1
}
