package cluster

import (
	"fmt"
	"iter"
	"slices"

	"github.com/bits-and-blooms/bitset"

	"github.com/whypend/whypend/cluster/internal/cow"
)

// Free returns what a host has free of a resource that is not shared.
// On an oversubscribed host it can be negative.
func (s *State) Free(r ResourceID, host HostID) int64 { return *s.free[r].At(int(host)) }

// FreeBlock returns Free for the 64 hosts of one word of a host set, for reading only.
func (s *State) FreeBlock(r ResourceID, word int) *[64]int64 { return s.free[r].Block(word) }

// SharedFree returns what is left of a shared resource.
func (s *State) SharedFree(r ResourceID) int64 { return s.sharedFree[r] }

// OpenSlots returns the free slots of the hosts that are up.
func (s *State) OpenSlots() int64 { return s.openSlots }

// A Tenant is a running or suspended job's entry in the list of one host's jobs.
// The list is immutable, and has the soonest deadline first. Its head is stored in
// the state's array itself, so that a host with one job needs no heap allocation.
type Tenant struct {
	Deadline int64
	Job      Ref
	Share    int32 // in the job's Allocation
	next     *Tenant
}

// noTenant is the empty list, which an idle host has.
func noTenant() Tenant { return Tenant{Deadline: Forever, Job: NoJob} }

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
		return noTenant()
	}
	return *t.next
}

// Tenants yields the running and suspended jobs of a host, soonest deadline first.
func (s *State) Tenants(host HostID) iter.Seq[*Tenant] {
	return func(yield func(*Tenant) bool) {
		for t := s.tenants.At(int(host)); t != nil && t.Job != NoJob && yield(t); {
			t = t.next
		}
	}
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

// occupy takes a running job's allocation out of what is free.
func (s *State) occupy(ref Ref) {
	job := s.Job(ref)
	s.adjustFree(job.Allocation, -1)
	s.adjustGivenUp(job, +1)
	for i, share := range job.Allocation.Shares {
		cell := s.tenants.Edit(int(share.Host))
		*cell = cell.with(Tenant{Deadline: job.Deadline, Job: ref, Share: int32(i)})
	}
}

func (s *State) vacate(ref Ref) {
	allocation := s.Job(ref).Allocation
	s.adjustFree(allocation, +1)
	s.adjustGivenUp(s.Job(ref), -1)
	for _, share := range allocation.Shares {
		cell := s.tenants.Edit(int(share.Host))
		*cell = cell.without(ref)
	}
}

// Lend frees what a running job holds, to try whether another job would then fit.
// The function that it returns undoes that. Nothing else may change in between.
func (s *State) Lend(ref Ref) (restore func()) {
	s.vacate(ref)
	return func() { s.occupy(ref) }
}

func (s *State) adjustFree(a *Allocation, sign int64) {
	for column, r := range a.Resources {
		free := &s.free[r]
		for i, share := range a.Shares {
			if amount := a.amounts[i*len(a.Resources)+column]; amount != 0 {
				cell := free.Edit(int(share.Host))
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

// resetFree works out anew what is free on each host, after the hardware has changed.
func (s *State) resetFree() {
	hw := s.hardware
	s.free, s.sharedFree = make([]cow.Array[int64], len(hw.resources)), make([]int64, len(hw.resources))
	s.tenants, s.openSlots = cow.Array[Tenant]{}, 0
	s.tenants.Grow(hw.Len())
	for r, resource := range hw.resources {
		s.sharedFree[r] = resource.Total - resource.Unlisted
		s.free[r].Grow(len(hw.total[r]))
		for host, total := range hw.total[r] {
			*s.free[r].Edit(host) = total
		}
	}
	for host := range hw.hosts {
		*s.tenants.Edit(host) = noTenant()
		for _, amount := range hw.hosts[host].Unlisted {
			*s.free[hw.ResourceID(amount.Resource)].Edit(host) -= amount.Value
		}
		if hw.up.Test(uint(host)) {
			s.openSlots += max(0, s.Free(Slots, HostID(host)))
		}
	}
	for ref := range s.Running() {
		s.occupy(ref)
	}
}

// checkRoom returns an error if something that an attached job holds is over-committed.
// A capture may show more of a shared resource in use than there is, so that is let pass.
func (s *State) checkRoom(a *Allocation) error {
	hw := s.hardware
	for i, share := range a.Shares {
		for column, r := range a.Resources {
			free := s.Free(r, share.Host)
			if free >= 0 || a.Row(i)[column] <= 0 {
				continue
			}
			if allowed := hw.hosts[share.Host].Oversubscribed || r == Slots && s.sharesSlots(share.Host); !allowed {
				total, resource := hw.total[r][share.Host], hw.resources[r]
				return fmt.Errorf("the jobs on %s would hold %s of %s, but it has %s",
					hw.hosts[share.Host].Name, resource.Format(total-free), resource.Name, resource.Format(total))
			}
		}
	}
	for _, held := range a.Shared {
		if resource := hw.resources[held.Resource]; s.sharedFree[held.Resource] < 0 && s.rules.Origin.Scheduler == NoScheduler {
			return fmt.Errorf("running jobs would hold more than the %s of %s that there are", resource.Format(resource.Total), resource.Name)
		}
	}
	return nil
}
