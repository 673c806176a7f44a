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
	parts     [][]ResourceID // by resource: those that are PartOf it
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
	w := &Hardware{hosts: hosts, hostIDs: make(map[string]HostID, len(hosts)),
		present: bitset.New(uint(len(hosts))), up: bitset.New(uint(len(hosts)))}
	if err := w.declare(declared); err != nil {
		return nil, err
	}
	sums := make([]int64, len(w.resources))
	for i := range hosts {
		if err := w.index(HostID(i), sums); err != nil {
			return nil, &ItemError{KindHost, i, fmt.Errorf("host %s: %w", hosts[i].Name, err)}
		}
	}
	w.hasGPUs = sums[GPU] > 0
	return w, nil
}

func (w *Hardware) declare(declared []Resource) error {
	w.resources = []Resource{{Name: SlotsName}, {Name: MemName, Size: true}, {Name: GPUName}}
	for i, r := range declared {
		id := w.ResourceID(r.Name)
		switch {
		case id > GPU || id >= 0 && slices.ContainsFunc(declared[:i], func(o Resource) bool { return o.Name == r.Name }):
			return &ItemError{KindResource, i, fmt.Errorf("resource %s is declared twice", r.Name)}
		case id >= 0 && (r.Shared || r.PartOf != ""):
			return &ItemError{KindResource, i, fmt.Errorf("%s is built in, and belongs to each host", r.Name)}
		case r.Name == LimitJobs || r.Name == LimitHosts:
			return &ItemError{KindResource, i, fmt.Errorf("a resource cannot be called %s: limits use that word", r.Name)}
		case id >= 0:
			r.Size = id == Mem
			w.resources[id] = r
		default:
			w.resources = append(w.resources, r)
		}
	}
	w.parts = make([][]ResourceID, len(w.resources))
	for i, r := range declared {
		if err := w.link(r); err != nil {
			return &ItemError{KindResource, i, fmt.Errorf("resource %s: %w", r.Name, err)}
		}
	}
	w.total = make([][]int64, len(w.resources))
	for id, r := range w.resources {
		if !r.Shared {
			w.total[id] = make([]int64, len(w.hosts))
		}
	}
	return nil
}

// link checks the resources that r refers to.
func (w *Hardware) link(r Resource) error {
	if r.Shared && (r.Cache || r.PartOf != "") {
		return errors.New("a shared resource can be neither a cache nor a part")
	}
	if r.PartOf != "" {
		whole, err := w.hostResource(r.PartOf)
		if err != nil {
			return err
		}
		if whole == Slots || w.resources[whole].PartOf != "" {
			return fmt.Errorf("%s cannot have parts", r.PartOf)
		}
		w.hasKinds = true
		w.parts[whole] = append(w.parts[whole], w.ResourceID(r.Name))
	}
	for next, steps := r.Spill, 0; next != ""; steps++ {
		id, err := w.hostResource(next)
		if err != nil {
			return err
		}
		if !w.resources[id].Cache || steps > len(w.resources) {
			return fmt.Errorf("it spills into %s, which must be another cache and must not spill back", next)
		}
		next = w.resources[id].Spill
	}
	return nil
}

func (w *Hardware) index(id HostID, sums []int64) error {
	host := &w.hosts[id]
	if host.State == hostRemoved {
		return nil
	}
	if _, twice := w.hostIDs[host.Name]; twice {
		return errors.New("there is already a host of that name")
	}
	w.hostIDs[host.Name] = id
	w.present.Set(uint(id))
	w.up.SetTo(uint(id), host.State == HostOK && !host.Completing)
	w.threaded = w.threaded || host.Threads > 1
	for _, amount := range host.Total {
		r, err := w.hostResource(amount.Resource)
		if err != nil {
			return err
		}
		if amount.Value < 0 || amount.Value >= MaxTotal-sums[r] {
			return fmt.Errorf("%s must be 0 or more, and below 2^62 over all hosts", amount.Resource)
		}
		w.total[r][id] = amount.Value
		sums[r] += amount.Value
	}
	for _, amount := range host.Unlisted {
		if _, err := w.hostResource(amount.Resource); err != nil {
			return err
		}
	}
	return host.checkSockets(w.total[GPU][id])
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

func (w *Hardware) hostResource(name string) (ResourceID, error) {
	id := w.ResourceID(name)
	if id == NoResource {
		return id, fmt.Errorf("unknown resource %q%s", name, nearest.Hint(name, w.ResourceNames()))
	}
	if w.resources[id].Shared {
		return id, fmt.Errorf("%s is shared by the cluster, so a host has none of its own", name)
	}
	return id, nil
}

// Len returns one more than the highest HostID.
func (w *Hardware) Len() int { return len(w.hosts) }

// Host returns a host, for reading only.
func (w *Hardware) Host(id HostID) *Host { return &w.hosts[id] }

// Present returns the hosts that have not been removed, for reading only.
func (w *Hardware) Present() *bitset.BitSet { return w.present }

// Up returns the hosts that take new jobs, for reading only.
func (w *Hardware) Up() *bitset.BitSet { return w.up }

// Threaded reports whether any host has several threads to a core.
func (w *Hardware) Threaded() bool { return w.threaded }

// FindHost looks a host up by name.
func (w *Hardware) FindHost(name string) (HostID, error) {
	if id, ok := w.hostIDs[name]; ok {
		return id, nil
	}
	return 0, fmt.Errorf("unknown host %q%s", name, nearest.Hint(name, w.Names(w.present)))
}

// Names lists the hosts of a set.
func (w *Hardware) Names(set *bitset.BitSet) []string {
	names := make([]string, 0, set.Count())
	for id := range set.EachSet() {
		names = append(names, w.hosts[id].Name)
	}
	return names
}

// HostSet returns the known hosts of a hostlist, for reading only, and an
// error about the first that is not known.
func (w *Hardware) HostSet(list string) (*bitset.BitSet, error) {
	if list == AllHosts {
		return w.present, nil
	}
	set := bitset.New(uint(len(w.hosts)))
	if list == "" {
		return set, nil
	}
	names, err := hostlist.Expand(list, MaxHosts)
	for _, name := range names {
		if id, ok := w.hostIDs[name]; ok {
			set.Set(uint(id))
		} else if err == nil {
			_, err = w.FindHost(name)
		}
	}
	return set, err
}

// Resources lists the resources by ResourceID. A removed one has no name.
func (w *Hardware) Resources() []Resource { return w.resources }

// ResourceID returns NoResource for an unknown name.
func (w *Hardware) ResourceID(name string) ResourceID {
	for id := range w.resources {
		if w.resources[id].Name == name && name != "" {
			return ResourceID(id)
		}
	}
	return NoResource
}

// ResourceNames lists the resources.
func (w *Hardware) ResourceNames() []string {
	var names []string
	for _, r := range w.resources {
		if r.Name != "" {
			names = append(names, r.Name)
		}
	}
	return names
}

// Total returns a host's capacity of a resource that is not shared.
func (w *Hardware) Total(r ResourceID, host HostID) int64 { return w.total[r][host] }

// Capacity returns the whole cluster's capacity of a resource.
func (w *Hardware) Capacity(r ResourceID) int64 {
	sum := w.resources[r].Total
	for _, total := range w.total[r] {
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
		if len(attrs) == 0 || len(attrs) == len(last) && &attrs[0] == &last[0] {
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
