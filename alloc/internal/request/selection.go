package request

import (
	"cmp"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/bits-and-blooms/bitset"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/resreq"
	"github.com/whypend/whypend/trace"
)

// A Filter is a rule whose answer does not depend on what is free: the hosts
// that pass it, and the reason that the others are given.
type Filter struct {
	Hosts  *bitset.BitSet
	Reason trace.Reason
	// Details, if not nil, gives each host's reason a Detail of its own, by the host's name.
	Details map[string]string
}

// A Selection is the hosts that pass the filters that follow from a request.
type Selection struct {
	ID       int
	Filters  []Filter       // in the order of blame; the first is the queue
	Matching *bitset.BitSet // pass every filter
	Usable   *bitset.BitSet // and are up
	Count    int            // of Matching
	Up       int            // of Usable
}

type selectionKey struct {
	queue, reservation                int
	allowed, excluded, static, inUnit string
}

func (c *Catalog) selectionFor(key selectionKey, static []*resreq.Expr) *Selection {
	if s, ok := c.selections[key]; ok {
		return s
	}
	s := &Selection{ID: len(c.selections), Matching: c.hardware.Present().Clone()}
	add := func(hosts *bitset.BitSet, reason trace.Reason) {
		s.Filters = append(s.Filters, Filter{Hosts: hosts, Reason: reason})
		s.Matching.InPlaceIntersection(hosts)
	}
	setup := c.state.Setup()
	add(c.state.QueueHosts(key.queue), trace.Reason{Kind: trace.OutsideQueue, By: setup.Queues[key.queue].Name})
	if key.reservation >= 0 && setup.Reservations[key.reservation].Confines() {
		add(c.state.ReservationHosts(key.reservation), trace.Reason{Kind: trace.OutsideReservation, By: setup.Reservations[key.reservation].Name})
	}
	// A job may name hosts that the cluster lacks; it then has fewer to choose from.
	if key.allowed != "" {
		hosts, _ := c.hardware.HostSet(key.allowed)
		add(hosts, trace.Reason{Kind: trace.OutsideHosts, By: key.allowed})
	}
	if key.excluded != "" {
		hosts, _ := c.hardware.HostSet(key.excluded)
		add(hosts.Complement(), trace.Reason{Kind: trace.Excluded, By: key.excluded})
	}
	for _, expr := range static {
		reason := trace.Reason{Kind: trace.Mismatch, By: expr.String()}
		if names := expr.Names(); len(names) == 1 && names[0] != hostNameColumn {
			reason.Resource = names[0]
		}
		add(c.matching(reason.By, func() func(int) bool { return expr.Bind(c.unit(), c.column) }), reason)
	}
	if key.inUnit != "" {
		reason := trace.Reason{Kind: trace.Mismatch, By: "cu[type=" + key.inUnit + "]", Resource: key.inUnit}
		add(c.matching(reason.By, func() func(int) bool {
			value := c.column(key.inUnit)
			return func(host int) bool { return value(host).Kind != resreq.Missing }
		}), reason)
	}
	s.Usable, s.Count = s.Matching.Intersection(c.hardware.Up()), int(s.Matching.Count())
	s.Up = int(s.Usable.Count())
	c.selections[key] = s
	return s
}

func (c *Catalog) matching(text string, bind func() func(host int) bool) *bitset.BitSet {
	return c.matches.set(matchKey{c.hardware, text, c.unit()}, func() *bitset.BitSet {
		set, match := bitset.New(uint(c.hardware.Len())), bind()
		for host := range c.hardware.Len() {
			if match(host) {
				set.Set(uint(host))
			}
		}
		return set
	})
}

func (c *Catalog) unit() int64 { return cmp.Or(max(0, c.state.Setup().LSF.Unit), 1<<20) }

const hostNameColumn = "hname"

// column gives a select expression the value of a name on each host.
func (c *Catalog) column(name string) func(host int) resreq.Value {
	w := c.hardware
	if name == hostNameColumn {
		return func(host int) resreq.Value { return resreq.TextValue(w.Host(cluster.HostID(host)).Name) }
	}
	if r := w.ResourceID(name); r != cluster.NoResource {
		return c.amounts(r, c.TestedAmount)
	}
	whole, isTotal := strings.CutPrefix(name, "max")
	if name == "ngpus" {
		whole, isTotal = cluster.GPUName, true
	}
	if r := w.ResourceID(whole); isTotal && r != cluster.NoResource && !w.Resources()[r].Shared {
		return c.amounts(r, w.Total)
	}
	return func(host int) resreq.Value { return w.Host(cluster.HostID(host)).Attr(name) }
}

// TestedAmount returns the amount that a resource's name stands for in a select.
func (c *Catalog) TestedAmount(r cluster.ResourceID, host cluster.HostID) int64 {
	if c.hardware.Resources()[r].Shared {
		least, _ := c.view.ClusterFree(r)
		return least
	}
	return c.view.Unbooked(r, host)
}

func (c *Catalog) amounts(r cluster.ResourceID, of func(cluster.ResourceID, cluster.HostID) int64) func(int) resreq.Value {
	resource := c.hardware.Resources()[r]
	return func(id int) resreq.Value {
		switch host := cluster.HostID(id); {
		case !resource.Shared && r != cluster.Slots && c.hardware.Total(r, host) == 0:
			return resreq.Value{}
		case resource.Size:
			return resreq.SizeValue(of(r, host))
		default:
			return resreq.NumberValue(float64(of(r, host)))
		}
	}
}

// A FreeTest is a conjunct of a select that looks at what is free. Unlike a
// Filter, it is judged afresh for each host.
type FreeTest struct {
	Passes   func(host int) bool
	Resource cluster.ResourceID // the first that it names
	Text     string
}

func (c *Catalog) newFreeTest(expr *resreq.Expr) (FreeTest, bool) {
	for _, name := range expr.Names() {
		if r := c.hardware.ResourceID(name); r != cluster.NoResource {
			return FreeTest{expr.Bind(c.unit(), c.column), r, expr.String()}, true
		}
	}
	return FreeTest{}, false
}

// A MatchCache remembers which hosts match an expression, for any number of
// catalogs. The zero value is ready, and safe for concurrent use.
type MatchCache struct {
	mutex        sync.Mutex
	sets         map[matchKey]*bitset.BitSet
	Hits, Misses atomic.Int64
}

// maxMatches bounds a MatchCache, which starts afresh when it is full.
const maxMatches = 1024

type matchKey struct {
	hardware   *cluster.Hardware
	expression string
	unit       int64
}

func (c *MatchCache) set(key matchKey, build func() *bitset.BitSet) *bitset.BitSet {
	if c == nil {
		return build()
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if set, ok := c.sets[key]; ok {
		c.Hits.Add(1)
		return set
	}
	c.Misses.Add(1)
	if c.sets == nil || len(c.sets) >= maxMatches {
		c.sets = map[matchKey]*bitset.BitSet{}
	}
	c.sets[key] = build()
	return c.sets[key]
}
