package cluster

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/whypend/whypend/cluster/nearest"
)

// Apply makes a change, after which a session is due. After an error the state may
// be half changed, so apply to a clone and keep it only on success.
func (s *State) Apply(c Change) (warnings []string, err error) {
	s.due, s.quietSince = true, s.now
	if _, isNewJob := c.(AddJob); !isNewJob {
		s.altered = true
	}
	if warnings, err = c.apply(s); err == nil {
		s.settleSuspended()
	}
	return warnings, err
}

// put returns a copy of items with item in place of its namesake, or added.
func put[T any](items []T, name func(*T) string, item T) []T {
	items = slices.Clone(items)
	if i := indexOf(items, name, name(&item)); i >= 0 {
		items[i] = item
		return items
	}
	return append(items, item)
}

func remove[T any](kind Kind, items []T, name func(*T) string, unwanted string) ([]T, error) {
	i := indexOf(items, name, unwanted)
	if i >= 0 {
		return slices.Delete(slices.Clone(items), i, i+1), nil
	}
	var names []string
	for i := range items {
		names = append(names, name(&items[i]))
	}
	return nil, fmt.Errorf("there is no %s %q%s", kind, unwanted, nearest.Hint(unwanted, names))
}

// setRules installs a changed setup, and brings the events, the priorities and the pending queue up to date with it.
func (s *State) setRules(setup Setup) error {
	rules, err := newRules(setup, s.hardware)
	if err != nil {
		return err
	}
	upToDate := rules.sameQueueItems(s.rules)
	s.forEachExemption(s.events.Delete)
	wasMultifactor := s.rules.Policy.Multifactor()
	s.rules = rules
	s.forEachExemption(s.events.ReplaceOrInsert)
	s.rankAll(wasMultifactor)
	if !upToDate {
		queue := slices.Collect(s.Queue())
		s.pending.Clear(false)
		for _, w := range queue {
			s.pending.ReplaceOrInsert(s.queueItem(w.Ref))
		}
	}
	return nil
}

func (c SetPolicy) apply(s *State) ([]string, error) {
	setup := s.rules.Setup
	setup.Policy = c.Policy
	return nil, s.setRules(setup)
}

func (c PutQueue) apply(s *State) ([]string, error) {
	setup := s.rules.Setup
	setup.Queues = put(setup.Queues, queueName, c.Queue)
	return nil, s.setRules(setup)
}

func (c PutLimit) apply(s *State) ([]string, error) {
	setup := s.rules.Setup
	setup.Limits = put(setup.Limits, limitName, c.Limit)
	return nil, s.setRules(setup)
}

func (c PutQOS) apply(s *State) ([]string, error) {
	setup := s.rules.Setup
	lifted := setup.LiftsOf(c.QOS.Name)
	setup.QOS = put(setup.QOS, func(q *QOS) string { return q.Name }, c.QOS)
	if err := s.setRules(setup); err != nil {
		return nil, err
	}
	if setup.LiftsOf(c.QOS.Name) != lifted { // what is lifted is part of an askKey
		for ref := range s.Len() {
			job := s.jobs.Edit(ref)
			job.AskID = s.askID(job.Spec)
		}
	}
	return nil, nil
}

func (c SetShares) apply(s *State) ([]string, error) {
	setup := s.rules.Setup
	if c.User == "" {
		account := *cmp.Or(s.Account(c.Account), &Account{Name: c.Account})
		account.Shares, account.ShareKind = c.Shares, c.Kind
		setup.Accounts = put(setup.Accounts, accountName, account)
		return nil, s.setRules(setup)
	}
	member := Member{User: c.User, Account: c.Account}
	key := func(m *Member) string { return m.User + " " + m.Account }
	if i := indexOf(setup.Members, key, key(&member)); i >= 0 {
		member = setup.Members[i]
	}
	member.Shares, member.ShareKind = c.Shares, c.Kind
	setup.Members = put(setup.Members, key, member)
	return nil, s.setRules(setup)
}

func (c PutReservation) apply(s *State) ([]string, error) {
	setup := s.rules.Setup
	setup.Reservations = put(setup.Reservations, reservationName, c.Reservation)
	if err := s.setRules(setup); err != nil {
		return nil, err
	}
	start, _ := c.Reservation.Next(s.now)
	inTheWay := slices.DeleteFunc(s.jobsOn(s.ReservationHosts(s.ReservationIndex(c.Reservation.Name))), func(ref Ref) bool {
		return s.Job(ref).Deadline <= start || s.Job(ref).Spec.Reservation == c.Reservation.Name
	})
	return s.Warning("these jobs keep running into reservation "+c.Reservation.Name, inTheWay), nil
}

// Warning returns one warning that names up to ten of some jobs, or none for no jobs.
func (s *State) Warning(text string, refs []Ref) []string {
	const named = 10
	if len(refs) == 0 {
		return nil
	}
	var ids []string
	for _, ref := range refs[:min(named, len(refs))] {
		ids = append(ids, s.Job(ref).ID().String())
	}
	if len(refs) > named {
		ids = append(ids, fmt.Sprintf("and %d more", len(refs)-named))
	}
	return []string{text + ": " + strings.Join(ids, ", ")}
}

func (c Remove) apply(s *State) (warnings []string, err error) {
	setup := s.rules.Setup
	switch c.Kind {
	case KindHost:
		return s.removeHosts(c.Name)
	case KindResource:
		return nil, s.removeResource(c.Name)
	case KindJob:
		id, err := ParseJobID(c.Name)
		if err != nil {
			return nil, err
		}
		return CancelJob{id}.apply(s)
	case KindQueue:
		if setup.Queues, err = remove(c.Kind, setup.Queues, queueName, c.Name); err == nil && len(setup.Queues) == 0 {
			err = errors.New("the last queue cannot be removed")
		}
	case KindLimit:
		setup.Limits, err = remove(c.Kind, setup.Limits, limitName, c.Name)
	case KindReservation:
		setup.Reservations, err = remove(c.Kind, setup.Reservations, reservationName, c.Name)
	default:
		err = fmt.Errorf("%s cannot be removed", c.Kind.withArticle())
	}
	if err != nil {
		return nil, err
	}
	return nil, s.setRules(setup)
}
