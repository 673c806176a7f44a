package cluster

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/bits-and-blooms/bitset"

	"github.com/whypend/whypend/cluster/hostlist"
	"github.com/whypend/whypend/cluster/nearest"
)

// Apply makes a change, and a session due. After an error the state may be
// half changed, so apply to a clone and keep it only on success.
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

// setRules installs a changed setup, and sorts the queue anew if that is needed.
func (s *State) setRules(setup Setup) error {
	rules, err := newRules(setup, s.hardware)
	if err != nil {
		return err
	}
	sorted := rules.sameQueueItems(s.rules)
	s.forEachExemption(s.events.Delete)
	wasMultifactor := s.rules.Policy.Multifactor()
	s.rules = rules
	s.forEachExemption(s.events.ReplaceOrInsert)
	s.rankAll(wasMultifactor)
	if !sorted {
		queue := slices.Collect(s.Queue())
		s.pending.Clear(false)
		for _, w := range queue {
			s.pending.ReplaceOrInsert(s.queueItem(w.Ref))
		}
	}
	return nil
}

func (s *State) setHardware(setup Setup, hosts []Host, resources []Resource) error {
	w, err := newHardware(hosts, resources)
	if err != nil {
		return err
	}
	s.hardware = w
	if err := s.setRules(setup); err != nil {
		return err
	}
	s.resetFree()
	for _, job := range s.Running() {
		if err := s.checkRoom(job.Allocation); err != nil {
			return err
		}
	}
	for _, entry := range slices.Collect(s.Caches()) {
		if w.hosts[entry.Host].State == hostRemoved || !w.resources[entry.Resource].Cache {
			s.caches.Delete(entry)
			s.note(Note{Kind: NoteCached, Job: NoJob, Host: entry.Host, Resource: entry.Resource, Key: entry.Key, Units: -entry.Units})
		} else {
			s.evict(entry.Host, entry.Resource, NoJob)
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
			job := s.jobs.edit(ref)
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
		setup.Accounts = put(setup.Accounts, func(a *Account) string { return a.Name }, account)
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

func (c PutResource) apply(s *State) ([]string, error) {
	if old := s.hardware.ResourceID(c.Resource.Name); old != NoResource && s.hardware.resources[old].Shared != c.Resource.Shared {
		return nil, fmt.Errorf("resource %s cannot change between shared and per host; remove it and add it again", c.Resource.Name)
	}
	return nil, s.setHardware(s.rules.Setup, s.hardware.hosts, put(s.hardware.resources, resourceName, c.Resource))
}

func (c PutHosts) apply(s *State) ([]string, error) {
	hosts := slices.Clone(s.hardware.hosts)
	drained, down := bitset.New(uint(len(hosts))), bitset.New(uint(len(hosts)))
	for _, host := range c.Hosts {
		id, known := s.hardware.hostIDs[host.Name]
		if !known {
			hosts = append(hosts, host)
			continue
		}
		drained.SetTo(uint(id), host.State == HostDrain && hosts[id].State != HostDrain)
		down.SetTo(uint(id), host.State == HostDown && hosts[id].State != HostDown)
		hosts[id] = host
	}
	warnings := append(s.requeueFrom(down), s.Warning("these jobs keep running on the drained hosts", s.jobsOn(drained))...)
	return warnings, s.setHardware(s.rules.Setup, hosts, s.hardware.resources)
}

func (s *State) jobsOn(hosts *bitset.BitSet) []Ref {
	var refs []Ref
	for host := range hosts.EachSet() {
		for tenant := range s.Tenants(HostID(host)) {
			refs = append(refs, tenant.Job)
		}
	}
	slices.Sort(refs)
	return slices.Compact(refs)
}

func (s *State) requeueFrom(hosts *bitset.BitSet) []string {
	refs := s.jobsOn(hosts)
	for _, ref := range refs {
		s.Requeue(ref, NoResource)
	}
	return s.Warning("these jobs lose their hosts and go back to the queue", refs)
}

// Warning returns one warning that names the first of some jobs, or none for no jobs.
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
		err = fmt.Errorf("a %s cannot be removed", c.Kind)
	}
	if err != nil {
		return nil, err
	}
	return nil, s.setRules(setup)
}

func (s *State) removeHosts(list string) ([]string, error) {
	gone, err := s.hardware.HostSet(list)
	if err != nil {
		return nil, err
	}
	hosts := slices.Clone(s.hardware.hosts)
	for id := range gone.EachSet() {
		hosts[id] = Host{Name: hosts[id].Name, State: hostRemoved}
	}
	trim := func(list *string) {
		if set, _ := s.hardware.HostSet(*list); *list != AllHosts && set.IntersectionCardinality(gone) > 0 {
			*list = hostlist.Fold(s.hardware.Names(set.Difference(gone)))
		}
	}
	setup := s.rules.Setup
	setup.Queues, setup.Reservations, setup.Limits = slices.Clone(setup.Queues), slices.Clone(setup.Reservations), nil
	for i := range setup.Queues {
		trim(&setup.Queues[i].Hosts)
	}
	for i := range setup.Reservations {
		trim(&setup.Reservations[i].Hosts)
	}
	setup.Topology = setup.Topology.WithHostlists(trim)
	for _, limit := range s.rules.Limits {
		everywhere := limit.Hosts == ""
		if trim(&limit.Hosts); everywhere || limit.Hosts != "" {
			setup.Limits = append(setup.Limits, limit)
		}
	}
	return s.requeueFrom(gone), s.setHardware(setup, hosts, s.hardware.resources)
}

func (s *State) removeResource(name string) error {
	if _, err := remove(KindResource, s.rules.Resources, resourceName, name); err != nil {
		return err
	}
	id := s.hardware.ResourceID(name)
	if id <= GPU {
		return fmt.Errorf("%s is built in, and cannot be removed", name)
	}
	named := func(a Amount) bool { return a.Resource == name }
	for _, job := range s.Jobs() {
		grows := slices.ContainsFunc(job.Spec.Grow, func(g Growth) bool { return slices.ContainsFunc(g.More, named) })
		if grows || job.OnHosts() && job.Allocation.Total(id) > 0 {
			return fmt.Errorf("job %s holds %s, or grows in it", job.ID(), name)
		}
	}
	hosts, resources := slices.Clone(s.hardware.hosts), slices.Clone(s.hardware.resources)
	for i := range hosts {
		hosts[i].Total = slices.DeleteFunc(slices.Clone(hosts[i].Total), named)
		hosts[i].Unlisted = slices.DeleteFunc(slices.Clone(hosts[i].Unlisted), named)
	}
	resources[id] = Resource{Shared: resources[id].Shared}
	return s.setHardware(s.rules.Setup, hosts, resources)
}
