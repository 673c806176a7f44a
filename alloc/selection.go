package alloc

import (
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/bits-and-blooms/bitset"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/resreq"
	"github.com/whypend/whypend/trace"
)

// A SelectCache remembers which hosts match an expression, for all the
// allocators that are given it. The zero value is ready, and safe for
// concurrent use.
type SelectCache struct {
	mutex        sync.Mutex
	sets         map[matchKey]*bitset.BitSet
	hits, misses atomic.Int64
}

// maxCachedSets bounds a SelectCache, which starts afresh when it is full.
const maxCachedSets = 1024

type matchKey struct {
	hardware   *cluster.Hardware
	expression string
	unit       int64
}

// Stats returns how often a set was found, and how often it had to be made. It takes no lock.
func (c *SelectCache) Stats() (hits, misses int64) { return c.hits.Load(), c.misses.Load() }

func (c *SelectCache) set(key matchKey, build func() *bitset.BitSet) *bitset.BitSet {
	if c == nil {
		return build()
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if set, ok := c.sets[key]; ok {
		c.hits.Add(1)
		return set
	}
	c.misses.Add(1)
	if c.sets == nil || len(c.sets) >= maxCachedSets {
		c.sets = map[matchKey]*bitset.BitSet{}
	}
	c.sets[key] = build()
	return c.sets[key]
}

// A filter lets some hosts through, and says why it stops the others.
type filter struct {
	hosts  *bitset.BitSet
	reason trace.Reason
}

// A selection is the hosts that pass a part's pre-filter.
type selection struct {
	filters   []filter       // all but the host's state, in the order in which they are blamed
	matching  *bitset.BitSet // pass every filter
	usable    *bitset.BitSet // and are up
	count     int            // of matching
	firstTail bookmark
	frontier  frontier
}

type selectionKey struct {
	queue, reservation                int
	allowed, excluded, static, inUnit string
}

func (a *Allocator) selectionFor(key selectionKey, static []*resreq.Expr) *selection {
	if s, ok := a.selections[key]; ok {
		return s
	}
	s := &selection{matching: a.hardware.Present().Clone()}
	add := func(hosts *bitset.BitSet, reason trace.Reason) {
		s.filters = append(s.filters, filter{hosts, reason})
		s.matching.InPlaceIntersection(hosts)
	}
	setup := a.state.Setup()
	add(a.state.QueueHosts(key.queue), trace.Reason{Kind: trace.OutsideQueue, By: setup.Queues[key.queue].Name})
	if key.reservation >= 0 {
		add(a.state.ReservationHosts(key.reservation), trace.Reason{Kind: trace.OutsideReservation, By: setup.Reservations[key.reservation].Name})
	}
	// A job may name hosts that the cluster lacks; it then has fewer to choose from.
	if key.allowed != "" {
		hosts, _ := a.hardware.HostSet(key.allowed)
		add(hosts, trace.Reason{Kind: trace.OutsideHosts, By: key.allowed})
	}
	if key.excluded != "" {
		hosts, _ := a.hardware.HostSet(key.excluded)
		add(hosts.Complement(), trace.Reason{Kind: trace.Excluded, By: key.excluded})
	}
	for _, expr := range static {
		reason := trace.Reason{Kind: trace.Mismatch, By: expr.String()}
		if names := expr.Names(); len(names) == 1 && names[0] != hostNameColumn {
			reason.Resource = names[0]
		}
		add(a.matches(reason.By, func() func(int) bool { return expr.Bind(a.unit(), a.column) }), reason)
	}
	if key.inUnit != "" {
		reason := trace.Reason{Kind: trace.Mismatch, By: "cu[type=" + key.inUnit + "]", Resource: key.inUnit}
		add(a.matches(reason.By, func() func(int) bool {
			value := a.column(key.inUnit)
			return func(host int) bool { return value(host).Kind != resreq.Missing }
		}), reason)
	}
	s.usable, s.count = s.matching.Intersection(a.hardware.Up()), int(s.matching.Count())
	a.selections[key] = s
	return s
}

func (a *Allocator) matches(text string, bind func() func(host int) bool) *bitset.BitSet {
	return a.options.Selections.set(matchKey{a.hardware, text, a.unit()}, func() *bitset.BitSet {
		set, match := a.newHostSet(), bind()
		for host := range a.hardware.Len() {
			if match(host) {
				set.Set(uint(host))
			}
		}
		return set
	})
}

func (a *Allocator) unit() int64 {
	if unit := a.state.Setup().LSF.Unit; unit > 0 {
		return unit
	}
	return 1 << 20
}

const hostNameColumn = "hname"

// column gives a select expression the value of a name on each host.
func (a *Allocator) column(name string) func(host int) resreq.Value {
	w := a.hardware
	if name == hostNameColumn {
		return func(host int) resreq.Value { return resreq.TextValue(w.Host(cluster.HostID(host)).Name) }
	}
	if r := w.ResourceID(name); r != cluster.NoResource {
		return a.amounts(r, a.attempt.free)
	}
	whole, isTotal := strings.CutPrefix(name, "max")
	if name == "ngpus" {
		whole, isTotal = cluster.GPUName, true
	}
	if r := w.ResourceID(whole); isTotal && r != cluster.NoResource && !w.Resources()[r].Shared {
		return a.amounts(r, w.Total)
	}
	return func(host int) resreq.Value { return w.Host(cluster.HostID(host)).Attr(name) }
}

func (a *Allocator) amounts(r cluster.ResourceID, of func(cluster.ResourceID, cluster.HostID) int64) func(int) resreq.Value {
	resource := a.hardware.Resources()[r]
	return func(host int) resreq.Value {
		var amount int64
		switch {
		case resource.Shared:
			amount = a.attempt.sharedFree(r)
		case r != cluster.Slots && a.hardware.Total(r, cluster.HostID(host)) == 0:
			return resreq.Value{}
		default:
			amount = of(r, cluster.HostID(host))
		}
		if resource.Size {
			return resreq.SizeValue(amount)
		}
		return resreq.NumberValue(float64(amount))
	}
}

// A freeTest is a conjunct of a select that looks at what is free, and so is
// judged afresh for each host.
type freeTest struct {
	passes   func(host int) bool
	resource cluster.ResourceID // the first that it names
	text     string
}

func (a *Allocator) newFreeTest(expr *resreq.Expr) (freeTest, bool) {
	for _, name := range expr.Names() {
		if r := a.hardware.ResourceID(name); r != cluster.NoResource {
			return freeTest{expr.Bind(a.unit(), a.column), r, expr.String()}, true
		}
	}
	return freeTest{}, false
}

// classes sorts hosts by their values of some names, numbering the classes in
// the order of their first hosts.
type classes struct {
	of     []int32  // by host
	values []string // by class: "a100", or "a100:r1" for two names
}

func (a *Allocator) classesBy(names ...string) *classes {
	key := strings.Join(names, ":")
	if c, ok := a.classes[key]; ok {
		return c
	}
	columns := make([]func(int) resreq.Value, len(names))
	for i, name := range names {
		columns[i] = a.column(name)
	}
	c, numbers := &classes{of: make([]int32, a.hardware.Len())}, map[string]int32{}
	values, previous, words := make([]resreq.Value, len(names)), make([]resreq.Value, len(names)), make([]string, len(names))
	for host := range c.of {
		for i, column := range columns {
			values[i] = column(host)
		}
		if host > 0 && slices.Equal(values, previous) {
			c.of[host] = c.of[host-1]
			continue
		}
		for i, value := range values {
			if words[i] = ""; value.Kind != resreq.Missing {
				words[i] = value.String()
			}
		}
		text := strings.Join(words, ":")
		if _, ok := numbers[text]; !ok {
			numbers[text], c.values = int32(len(c.values)), append(c.values, text)
		}
		c.of[host], values, previous = numbers[text], previous, values
	}
	if a.classes == nil {
		a.classes = map[string]*classes{}
	}
	a.classes[key] = c
	return c
}

// A rejection is the Filter's answer for one job and part.
type rejection struct {
	passed  *bitset.BitSet
	reasons map[string]string
	err     error
}

type rejectionKey struct {
	job  cluster.Ref
	part *part
}

func (t *attempt) rejectionOf(p *part) *rejection {
	key := rejectionKey{t.ref, p}
	if r, ok := t.rejections[key]; ok {
		return r
	}
	r := &rejection{passed: t.hardware.Present().Clone()}
	t.options.Task.Stage("extender")
	defer t.options.Task.Stage("allocate")
	r.reasons, r.err = t.options.Filter.Reject(t.options.Task, t.state.Job(t.ref).ID(), t.spec.User, p.QueueName,
		p.String(), t.hardware.Names(p.selection.matching))
	for host := range p.selection.matching.EachSet() {
		if _, rejected := r.reasons[t.hardware.Host(cluster.HostID(host)).Name]; rejected || r.err != nil {
			r.passed.Clear(host)
		}
	}
	if t.rejections == nil || len(t.rejections) >= maxCachedSets {
		t.rejections = map[rejectionKey]*rejection{}
	}
	t.rejections[key] = r
	return r
}
