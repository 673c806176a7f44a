package cluster

import (
	"errors"
	"fmt"
	"slices"

	"github.com/bits-and-blooms/bitset"

	"github.com/whypend/whypend/cluster/hostlist"
	"github.com/whypend/whypend/cluster/nearest"
	"github.com/whypend/whypend/cluster/resreq"
	"github.com/whypend/whypend/cluster/units"
)

// A HostID is a host's index. It never changes, even when hosts are removed.
type HostID int32

// A ResourceID is a resource's index.
type ResourceID int32

// The built-in resources have fixed indexes.
const (
	Slots ResourceID = iota
	Mem
	GPU
	NoResource ResourceID = -1
)

// Hardware is the hosts and resources of a cluster, in dense columns. It is
// immutable, so whatever is derived from one may be cached under its address.
type Hardware struct {
	hosts     []Host
	resources []Resource // a removed one keeps its index and has no name
	hostIDs   map[string]HostID
	total     [][]int64      // by resource, then host
	kinds     [][]ResourceID // by resource: those that are PartOf it
	present   *bitset.BitSet // not removed
	up        *bitset.BitSet // takes new jobs
	threaded  bool           // some host has several threads to a core
	hasGPUs   bool
	hasKinds  bool // some resource is part of another
}

func newHardware(hosts []Host, declared []Resource) (*Hardware, error) {
	if len(hosts) > MaxHosts {
		return nil, &ItemError{KindHost, MaxHosts, fmt.Errorf("more than the limit of %d hosts", MaxHosts)}
	}
	hw := &Hardware{hosts: hosts, hostIDs: make(map[string]HostID, len(hosts)),
		present: bitset.New(uint(len(hosts))), up: bitset.New(uint(len(hosts)))}
	if err := hw.declare(declared); err != nil {
		return nil, err
	}
	sums := make([]int64, len(hw.resources))
	for i := range hosts {
		if err := hw.addHost(HostID(i), sums); err != nil {
			return nil, &ItemError{KindHost, i, fmt.Errorf("host %s: %w", hosts[i].Name, err)}
		}
	}
	hw.hasGPUs = sums[GPU] > 0
	return hw, nil
}

func (hw *Hardware) declare(declared []Resource) error {
	hw.resources = []Resource{{Name: SlotsName}, {Name: MemName, Size: true}, {Name: GPUName}}
	for i, r := range declared {
		id := hw.ResourceID(r.Name)
		switch {
		case id > GPU || id >= 0 && slices.ContainsFunc(declared[:i], func(o Resource) bool { return o.Name == r.Name }):
			return &ItemError{KindResource, i, fmt.Errorf("resource %s is declared twice", r.Name)}
		case id >= 0 && (r.Shared || r.PartOf != ""):
			return &ItemError{KindResource, i, fmt.Errorf("%s is built in, and belongs to each host", r.Name)}
		case r.Name == LimitJobs || r.Name == LimitHosts:
			return &ItemError{KindResource, i, fmt.Errorf("a resource cannot be called %s: limits use that word", r.Name)}
		case id >= 0:
			r.Size = id == Mem
			hw.resources[id] = r
		default:
			hw.resources = append(hw.resources, r)
		}
	}
	hw.kinds = make([][]ResourceID, len(hw.resources))
	for i, r := range declared {
		if err := hw.link(r); err != nil {
			return &ItemError{KindResource, i, fmt.Errorf("resource %s: %w", r.Name, err)}
		}
	}
	hw.total = make([][]int64, len(hw.resources))
	for id, r := range hw.resources {
		if !r.Shared {
			hw.total[id] = make([]int64, len(hw.hosts))
		}
	}
	return nil
}

// link checks the resources that r refers to, and notes which one it is a kind of.
func (hw *Hardware) link(r Resource) error {
	if r.Shared && (r.Cache || r.PartOf != "") {
		return errors.New("a shared resource can be neither a cache nor a part")
	}
	if r.PartOf != "" {
		whole, err := hw.hostResource(r.PartOf)
		if err != nil {
			return err
		}
		if whole == Slots || hw.resources[whole].PartOf != "" {
			return fmt.Errorf("%s cannot have parts", r.PartOf)
		}
		hw.hasKinds = true
		hw.kinds[whole] = append(hw.kinds[whole], hw.ResourceID(r.Name))
	}
	for next, steps := r.Spill, 0; next != ""; steps++ {
		id, err := hw.hostResource(next)
		if err != nil {
			return err
		}
		if !hw.resources[id].Cache || steps > len(hw.resources) {
			return fmt.Errorf("it spills into %s, which must be another cache and must not spill back", next)
		}
		next = hw.resources[id].Spill
	}
	return nil
}

// addHost checks a host and enters it in the columns. sums has the total of each resource so far.
func (hw *Hardware) addHost(id HostID, sums []int64) error {
	host := &hw.hosts[id]
	if host.State == hostRemoved {
		return nil
	}
	if _, twice := hw.hostIDs[host.Name]; twice {
		return errors.New("there is already a host of that name")
	}
	hw.hostIDs[host.Name] = id
	hw.present.Set(uint(id))
	hw.up.SetTo(uint(id), host.State == HostOK && !host.Completing)
	hw.threaded = hw.threaded || host.Threads > 1
	for _, amount := range host.Total {
		r, err := hw.hostResource(amount.Resource)
		if err != nil {
			return err
		}
		if amount.Value < 0 || amount.Value >= MaxTotal-sums[r] {
			return fmt.Errorf("%s must be 0 or more, and below 2^62 over all hosts", amount.Resource)
		}
		hw.total[r][id] = amount.Value
		sums[r] += amount.Value
	}
	for _, amount := range host.Unlisted {
		if _, err := hw.hostResource(amount.Resource); err != nil {
			return err
		}
	}
	return host.checkSockets(hw.total[GPU][id])
}

// MaxSockets is the most sockets that a host may be described with.
const MaxSockets = 64

func (h *Host) checkSockets(gpus int64) error {
	var bound int64
	for _, count := range h.SocketGPUs {
		bound += int64(count)
	}
	switch {
	case h.Sockets > MaxSockets:
		return fmt.Errorf("sockets must be at most %d", MaxSockets)
	case len(h.SocketGPUs) > max(1, h.Sockets):
		return errors.New("socket_gpus has more numbers than the host has sockets")
	case len(h.SocketGPUs) > 0 && bound != gpus:
		return fmt.Errorf("socket_gpus adds up to %d, but the host has %d GPUs", bound, gpus)
	}
	return nil
}

// hostResource looks up a resource that must belong to hosts, and not be shared.
func (hw *Hardware) hostResource(name string) (ResourceID, error) {
	id := hw.ResourceID(name)
	if id == NoResource {
		return id, fmt.Errorf("unknown resource %q%s", name, nearest.Hint(name, hw.ResourceNames()))
	}
	if hw.resources[id].Shared {
		return id, fmt.Errorf("%s is shared by the cluster, so a host has none of its own", name)
	}
	return id, nil
}

// sharedAmounts resolves the names of amounts that must be of shared resources.
func (hw *Hardware) sharedAmounts(amounts []Amount) (held []Held, err error) {
	for _, amount := range amounts {
		id := hw.ResourceID(amount.Resource)
		if id == NoResource || !hw.resources[id].Shared {
			return nil, fmt.Errorf("%q is not a shared resource", amount.Resource)
		}
		held = append(held, Held{id, amount.Value})
	}
	return held, nil
}

// Len returns one more than the highest HostID.
func (hw *Hardware) Len() int { return len(hw.hosts) }

// Host returns a host, for reading only.
func (hw *Hardware) Host(id HostID) *Host { return &hw.hosts[id] }

// Present returns the hosts that have not been removed, for reading only.
func (hw *Hardware) Present() *bitset.BitSet { return hw.present }

// Up returns the hosts that take new jobs, for reading only.
func (hw *Hardware) Up() *bitset.BitSet { return hw.up }

// Threaded reports whether any host has several threads to a core.
func (hw *Hardware) Threaded() bool { return hw.threaded }

// FindHost looks a host up by name.
func (hw *Hardware) FindHost(name string) (HostID, error) {
	if id, ok := hw.hostIDs[name]; ok {
		return id, nil
	}
	return 0, fmt.Errorf("unknown host %q%s", name, nearest.Hint(name, hw.Names(hw.present)))
}

// Names lists the hosts of a set.
func (hw *Hardware) Names(set *bitset.BitSet) []string {
	names := make([]string, 0, set.Count())
	for id := range set.EachSet() {
		names = append(names, hw.hosts[id].Name)
	}
	return names
}

// HostSet returns the known hosts of a hostlist, for reading only, and an
// error about the first that is not known.
func (hw *Hardware) HostSet(list string) (*bitset.BitSet, error) {
	if list == AllHosts {
		return hw.present, nil
	}
	set := bitset.New(uint(len(hw.hosts)))
	if list == "" {
		return set, nil
	}
	names, err := hostlist.Expand(list, MaxHosts)
	for _, name := range names {
		if id, ok := hw.hostIDs[name]; ok {
			set.Set(uint(id))
		} else if err == nil {
			_, err = hw.FindHost(name)
		}
	}
	return set, err
}

// Resources lists the resources by ResourceID. A removed one has no name.
func (hw *Hardware) Resources() []Resource { return hw.resources }

// ResourceID returns NoResource for an unknown name.
func (hw *Hardware) ResourceID(name string) ResourceID {
	for id := range hw.resources {
		if hw.resources[id].Name == name && name != "" {
			return ResourceID(id)
		}
	}
	return NoResource
}

// ResourceNames lists the resources.
func (hw *Hardware) ResourceNames() []string {
	var names []string
	for _, r := range hw.resources {
		if r.Name != "" {
			names = append(names, r.Name)
		}
	}
	return names
}

// Total returns a host's capacity of a resource that is not shared.
func (hw *Hardware) Total(r ResourceID, host HostID) int64 { return hw.total[r][host] }

// Capacity returns the whole cluster's capacity of a resource.
func (hw *Hardware) Capacity(r ResourceID) int64 {
	sum := hw.resources[r].Total
	for _, total := range hw.total[r] {
		sum += total
	}
	return sum
}

// Format words an amount of the resource exactly.
func (r Resource) Format(amount int64) string {
	if r.Size {
		return units.Size(amount)
	}
	return fmt.Sprint(amount)
}

// Attr returns the value of an attribute, which is Missing if the host lacks it.
func (h *Host) Attr(name string) resreq.Value {
	for i := range h.Attrs {
		if h.Attrs[i].Name == name {
			return h.Attrs[i].Value
		}
	}
	return resreq.Value{}
}

// Site returns what the requirement parser must know of the cluster.
// It looks at every host, so keep the result.
func (s *Setup) Site() resreq.Site {
	kinds := map[string]resreq.NameKind{}
	var last []Attr
	for i := range s.Hosts {
		attrs := s.Hosts[i].Attrs
		if len(attrs) == 0 || len(attrs) == len(last) && &attrs[0] == &last[0] { // equal hosts share one slice
			continue
		}
		for _, attr := range attrs {
			kinds[attr.Name] = resreq.Attribute
		}
		last = attrs
	}
	for _, r := range s.Resources {
		switch {
		case r.Shared && r.Size:
			kinds[r.Name] = resreq.SharedSize
		case r.Shared:
			kinds[r.Name] = resreq.SharedCount
		case r.Size:
			kinds[r.Name] = resreq.HostSize
		default:
			kinds[r.Name] = resreq.HostCount
		}
	}
	kinds[SlotsName], kinds[MemName], kinds[GPUName] = resreq.HostCount, resreq.HostSize, resreq.HostCount
	return resreq.Site{Unit: s.LSF.Unit, PerTask: s.LSF.PerTask, Kind: func(name string) resreq.NameKind { return kinds[name] }}
}
