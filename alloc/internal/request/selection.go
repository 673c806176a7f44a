package request

import (
	"github.com/bits-and-blooms/bitset"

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

// matching returns the hosts that pass a test, from the cache if that knows the test's text.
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
