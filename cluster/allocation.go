package cluster

import (
	"cmp"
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

// A Binding is where on a host a job's share lies. An empty list is not known.
type Binding struct {
	Slots, GPUs []int // by socket
	Shards      []int // by GPU
}

// Known reports whether the binding says anything.
func (b *Binding) Known() bool { return len(b.Slots)+len(b.GPUs)+len(b.Shards) > 0 }

// Equal reports whether two bindings say the same.
func (b *Binding) Equal(other *Binding) bool {
	return slices.Equal(b.Slots, other.Slots) && slices.Equal(b.GPUs, other.GPUs) && slices.Equal(b.Shards, other.Shards)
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

// shareOn returns the index of a host's share.
func (a *Allocation) shareOn(host HostID) (share int, found bool) {
	return slices.BinarySearchFunc(a.Shares, host, func(s Share, h HostID) int { return cmp.Compare(s.Host, h) })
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

// Binding returns the binding of one of the allocation's shares.
func (a *Allocation) Binding(share int) Binding {
	if a.Bindings == nil {
		return Binding{}
	}
	return a.Bindings[share]
}

// WithoutSlots returns what a job with this allocation has the use of while it is suspended.
func (a *Allocation) WithoutSlots() *Allocation {
	c := *a
	c.Slots, c.amounts = 0, slices.Clone(a.amounts)
	for i := range c.Shares {
		c.Row(i)[0] = 0
	}
	return &c
}

// HostNames lists an allocation's hosts.
func (hw *Hardware) HostNames(a *Allocation) []string {
	names := make([]string, len(a.Shares))
	for i, share := range a.Shares {
		names[i] = hw.hosts[share.Host].Name
	}
	return names
}

// A Claim is a position of a part, and the host that takes it.
type Claim struct {
	Part *Part
	Host HostID
	Position
}

// Allocate works out what a job holds if it gets the claims of a term. It sorts the claims by host.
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

// chooseKinds decides which kinds a share gets of what it asked for without a kind,
// such as which models of GPU. It takes the free ones in the order of the resources.
func (s *State) chooseKinds(a *Allocation, share int) {
	row, host := a.Row(share), a.Shares[share].Host
	for column, whole := range a.Resources {
		kinds := s.hardware.kinds[whole]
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

// namedAmounts returns a share's amounts by name.
func (s *State) namedAmounts(a *Allocation, share int) []Amount {
	holds := []Amount{}
	for _, r := range slices.Sorted(slices.Values(a.Resources)) {
		if amount := a.Amount(share, r); amount != 0 && s.hardware.resources[r].Name != "" {
			holds = append(holds, Amount{s.hardware.resources[r].Name, amount})
		}
	}
	return holds
}

// allocationFrom makes an allocation from a row of amounts for each share. Their resources must exist.
func (s *State) allocationFrom(queue string, shares []Share, rows [][]Amount, shared []Held) *Allocation {
	columns := Term{Resources: []ResourceID{Slots}}
	for _, row := range rows {
		for _, amount := range row {
			columns.column(s.hardware.ResourceID(amount.Resource))
		}
	}
	a := &Allocation{Queue: queue, Shares: shares, Resources: columns.Resources, Shared: shared,
		amounts: make([]int64, len(shares)*len(columns.Resources))}
	for i, row := range rows {
		for _, amount := range row {
			cell := &a.Row(i)[columns.column(s.hardware.ResourceID(amount.Resource))]
			*cell = plus(*cell, amount.Value)
		}
		a.Slots += a.Row(i)[0]
	}
	return a
}
