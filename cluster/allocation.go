package cluster

import (
	"cmp"
	"iter"
	"slices"
)

// An Allocation is what a job holds. It is immutable.
type Allocation struct {
	Queue     string
	Shares    []Share      // in the order of the hosts
	Resources []ResourceID // the columns of amounts; slots first
	Shared    []Held
	Bindings  []Binding // by share; nil if none is known
	Slots     int64     // over all its hosts
	amounts   []int64   // a row for each share
}

// A Share is a job's tasks on one host.
type Share struct {
	Host  HostID
	Tasks int32
}

// Held is an amount of a resource.
type Held struct {
	Resource ResourceID
	Amount   int64
}

// Row returns the amounts of a share, in the order of Resources.
func (a *Allocation) Row(share int) []int64 {
	return a.amounts[share*len(a.Resources):][:len(a.Resources)]
}

// Amount returns what a share holds of a resource.
func (a *Allocation) Amount(share int, r ResourceID) int64 {
	if column := slices.Index(a.Resources, r); column >= 0 {
		return a.amounts[share*len(a.Resources)+column]
	}
	return 0
}

// Total returns what the job holds of a resource, shared or on all its hosts.
func (a *Allocation) Total(r ResourceID) int64 {
	var total int64
	if column := slices.Index(a.Resources, r); column >= 0 {
		for i := column; i < len(a.amounts); i += len(a.Resources) {
			total += a.amounts[i]
		}
	}
	for _, held := range a.Shared {
		if held.Resource == r {
			total += held.Amount
		}
	}
	return total
}

// HostNames lists an allocation's hosts.
func (w *Hardware) HostNames(a *Allocation) []string {
	names := make([]string, len(a.Shares))
	for i, share := range a.Shares {
		names[i] = w.hosts[share.Host].Name
	}
	return names
}

// A Claim is a position of a part, and the host that takes it.
type Claim struct {
	Part *Part
	Host HostID
	Position
}

// Allocate works out what the claims of a term come to. It sorts them by host.
func (s *State) Allocate(queue string, term *Term, claims []Claim) *Allocation {
	for i := 1; i < len(claims); i++ {
		if claims[i].Host < claims[i-1].Host {
			slices.SortFunc(claims, func(a, b Claim) int { return cmp.Compare(a.Host, b.Host) })
			break
		}
	}
	a := &Allocation{Queue: queue, Resources: term.Resources,
		Shares: make([]Share, len(claims)), amounts: make([]int64, len(claims)*len(term.Resources))}
	for i := range claims {
		c, row := &claims[i], a.amounts[i*len(term.Resources):]
		slots := c.Part.SlotsTaken(c.Host, c.Tasks)
		a.Shares[i], row[0], a.Slots = Share{c.Host, int32(c.Tasks)}, slots, a.Slots+slots
		for n := 1; n < len(c.Part.Needs); n++ {
			need := &c.Part.Needs[n]
			row[need.column] = c.Part.Amount(need, c.Host, &c.Position, slots)
		}
		if s.hardware.hasKinds {
			s.chooseKinds(a, i)
		}
	}
	for _, part := range term.Parts {
		if len(part.Shared) == 0 {
			continue
		}
		tasks, hosts := 0, 0
		for i := range claims {
			if claims[i].Part == part {
				tasks, hosts = tasks+claims[i].Tasks, hosts+1
			}
		}
		for n := range part.Shared {
			a.Shared = append(a.Shared, Held{part.Shared[n].Resource, part.Least(&part.Shared[n], tasks, hosts)})
		}
	}
	return a
}

// chooseKinds gives a share that asks for any GPU some that are of a model.
func (s *State) chooseKinds(a *Allocation, share int) {
	row, host := a.Row(share), a.Shares[share].Host
	for column, whole := range a.Resources {
		kinds := s.hardware.parts[whole]
		untyped := row[column]
		for _, kind := range kinds {
			untyped -= a.Amount(share, kind)
		}
		for _, kind := range kinds {
			held := &row[slices.Index(a.Resources, kind)]
			more := max(0, min(untyped, s.Free(kind, host)-*held))
			*held, untyped = *held+more, untyped-more
		}
	}
}

// A Tenant is a running job on a host. A host's tenants form an immutable
// list, soonest deadline first, whose head lies in the host's own cell so that
// a host with one job costs no allocation.
type Tenant struct {
	Deadline int64
	Job      Ref
	Share    int32 // in the job's Allocation
	next     *Tenant
}

// endOfTenants is the cell of an idle host.
func endOfTenants() Tenant { return Tenant{Deadline: Forever, Job: NoJob} }

func (t Tenant) with(added Tenant) Tenant {
	switch {
	case t.Job == NoJob:
		return added
	case added.Deadline < t.Deadline || added.Deadline == t.Deadline && added.Job < t.Job:
		rest := t
		added.next = &rest
		return added
	}
	rest := t.rest().with(added)
	t.next = &rest
	return t
}

func (t Tenant) without(job Ref) Tenant {
	if t.Job == job || t.Job == NoJob {
		return t.rest()
	}
	rest := t.rest().without(job)
	if t.next = nil; rest.Job != NoJob {
		t.next = new(rest)
	}
	return t
}

func (t Tenant) rest() Tenant {
	if t.next == nil {
		return endOfTenants()
	}
	return *t.next
}

// Tenants yields the running jobs of a host, soonest deadline first.
func (s *State) Tenants(host HostID) iter.Seq[*Tenant] {
	return func(yield func(*Tenant) bool) {
		for t := s.tenants.at(int(host)); t != nil && t.Job != NoJob && yield(t); {
			t = t.next
		}
	}
}

// occupy takes a running job's allocation out of what is free.
func (s *State) occupy(ref Ref) {
	job := s.Job(ref)
	s.adjustFree(job.Allocation, -1)
	s.adjustGivenUp(job, +1)
	for i, share := range job.Allocation.Shares {
		cell := s.tenants.edit(int(share.Host))
		*cell = cell.with(Tenant{Deadline: job.Deadline, Job: ref, Share: int32(i)})
	}
}

func (s *State) vacate(ref Ref) {
	allocation := s.Job(ref).Allocation
	s.adjustFree(allocation, +1)
	s.adjustGivenUp(s.Job(ref), -1)
	for _, share := range allocation.Shares {
		cell := s.tenants.edit(int(share.Host))
		*cell = cell.without(ref)
	}
}

func (s *State) adjustFree(a *Allocation, sign int64) {
	for column, r := range a.Resources {
		free := &s.free[r]
		for i, share := range a.Shares {
			if amount := a.amounts[i*len(a.Resources)+column]; amount != 0 {
				cell := free.edit(int(share.Host))
				before := *cell
				*cell += sign * amount
				if r == Slots && s.hardware.up.Test(uint(share.Host)) {
					s.openSlots += max(0, *cell) - max(0, before)
				}
			}
		}
	}
	for _, held := range a.Shared {
		s.sharedFree[held.Resource] += sign * held.Amount
	}
}

// resetFree makes the columns anew, for new hardware.
func (s *State) resetFree() {
	w := s.hardware
	s.free, s.sharedFree = make([]paged[int64], len(w.resources)), make([]int64, len(w.resources))
	s.tenants, s.openSlots = paged[Tenant]{}, 0
	s.tenants.grow(w.Len())
	for r, resource := range w.resources {
		s.sharedFree[r] = resource.Total - resource.Unlisted
		s.free[r].grow(len(w.total[r]))
		for host, total := range w.total[r] {
			*s.free[r].at(host) = total
		}
	}
	for host := range w.hosts {
		*s.tenants.at(host) = endOfTenants()
		for _, amount := range w.hosts[host].Unlisted {
			*s.free[w.ResourceID(amount.Resource)].at(host) -= amount.Value
		}
		if w.up.Test(uint(host)) {
			s.openSlots += max(0, s.Free(Slots, HostID(host)))
		}
	}
	for ref := range s.Running() {
		s.occupy(ref)
	}
}
