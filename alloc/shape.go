package alloc

import (
	"slices"

	"github.com/bits-and-blooms/bitset"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/resreq"
	"github.com/whypend/whypend/trace"
)

// A shape is an Ask made ready for the allocator, and what twins learn from each other.
type shape struct {
	options []*option
	// dynamic says that a select tests what is free, so that a job can come to
	// fit as room shrinks, and a twin's failure proves nothing.
	dynamic bool
	failed  failure
}

// A failure is the last time that a job of a shape found no room.
type failure struct {
	epoch, round int
	time         int64 // its spec's time limit
	always       bool  // no promise or reservation was in its way, so a shorter job fails too
}

// An option is a shape in one of its queues.
type option struct {
	*cluster.Request
	terms        []*term
	queues       []*cluster.Queue // its own and its members'
	reservation  int              // the index of the one that it names, or -1
	unknownQueue trace.Reason
	hostBound    trace.Reason // if every term breaks a queue's bounds on hosts
	shared       bool         // it asks for a shared resource
	several      bool         // its shape has other options
	possible     knowledge    // would it fit on the emptied cluster?
}

type knowledge uint8

const (
	unknown knowledge = iota
	yes
	no
)

func knowing(fact bool) knowledge {
	if fact {
		return yes
	}
	return no
}

type term struct {
	*cluster.Term
	parts []*part
}

type part struct {
	*cluster.Part
	queue     *cluster.Queue
	selection *selection
	tests     []freeTest
	required  *bitset.BitSet // nil if no host is
	missing   string         // a required host that the cluster lacks
	order     []sortKey
	text      string // for records

	smallest, largest int                          // of its positions
	floor             []int64                      // by need: no position holds less
	onWholeHosts      map[cluster.ResourceID]int64 // for leastOnWholeHosts
	bare              bool                         // a task takes a slot, and nothing else about a host matters
	divided           bool                         // an amount is split among the positions, so an offer alone does not settle a fit

	// drained has a bit for each word of hosts in which none reached the floor, as of a place in the wordLog.
	drained     []uint64
	drainedAsOf int
}

type sortKey struct {
	resource cluster.ResourceID
	reverse  bool
}

func (a *Allocator) shapeOf(job *cluster.Job) *shape {
	if int(job.AskID) >= len(a.shapes) {
		a.shapes = append(a.shapes, make([]*shape, int(job.AskID)+1-len(a.shapes))...)
	}
	if a.shapes[job.AskID] == nil {
		a.shapes[job.AskID] = a.newShape(&job.Spec.Ask)
	}
	return a.shapes[job.AskID]
}

func (a *Allocator) newShape(ask *cluster.Ask) *shape {
	s := &shape{}
	requests := a.state.Requests(ask)
	for _, request := range requests {
		o := a.newOption(ask, request)
		o.several = len(requests) > 1
		s.options = append(s.options, o)
		for _, term := range o.terms {
			s.dynamic = s.dynamic || slices.ContainsFunc(term.parts, func(p *part) bool { return len(p.tests) > 0 })
		}
	}
	return s
}

func (a *Allocator) newOption(ask *cluster.Ask, request *cluster.Request) *option {
	o := &option{Request: request, reservation: -1}
	if request.Queue == nil {
		o.unknownQueue = a.unknownQueue(request.QueueName)
		return o
	}
	if ask.Reservation != "" {
		o.reservation = a.state.ReservationIndex(ask.Reservation)
	}
	withinBounds := false
	for i := range request.Terms {
		t := &term{Term: &request.Terms[i]}
		for _, source := range t.Parts {
			if source.Queue < 0 {
				o.unknownQueue, o.terms = a.unknownQueue(source.QueueName), nil
				return o
			}
			p := a.newPart(ask, source, o.reservation)
			o.shared = o.shared || len(p.Shared) > 0
			if t.parts = append(t.parts, p); !slices.Contains(o.queues, p.queue) {
				o.queues = append(o.queues, p.queue)
			}
		}
		o.terms = append(o.terms, t)
		if bound := t.hostBound(); bound.Kind == trace.NoReason {
			withinBounds = true
		} else if o.hostBound.Kind == trace.NoReason {
			o.hostBound = bound
		}
	}
	if withinBounds {
		o.hostBound = trace.Reason{}
	}
	return o
}

func (t *term) hostBound() trace.Reason {
	for _, p := range t.parts {
		if bound := p.hostBound(); bound.Kind != trace.NoReason {
			return bound
		}
	}
	return trace.Reason{}
}

func (a *Allocator) newPart(ask *cluster.Ask, source *cluster.Part, reservation int) *part {
	p := &part{Part: source, queue: &a.state.Setup().Queues[source.Queue]}
	var static []*resreq.Expr
	for _, conjunct := range p.Select.Conjuncts() {
		if test, ok := a.newFreeTest(conjunct); ok {
			p.tests = append(p.tests, test)
		} else {
			static = append(static, conjunct)
		}
	}
	p.selection = a.selectionFor(selectionKey{source.Queue, reservation, ask.Hosts, p.Place.Exclude,
		resreq.And(static...).String(), p.Units.Attribute}, static)
	if p.Place.Include != "" {
		var err error
		if p.required, err = a.hardware.HostSet(p.Place.Include); err != nil {
			p.missing = err.Error()
		}
	}
	for _, key := range p.Order {
		if r := a.hardware.ResourceID(key.Resource); r != cluster.NoResource && !a.hardware.Resources()[r].Shared {
			p.order = append(p.order, sortKey{r, key.Reverse})
		}
	}
	p.smallest, p.largest = p.positionBounds()
	p.bare = len(p.Needs) == 1 && len(p.tests) == 0 && !p.Place.Exclusive && !a.hardware.Threaded()
	p.floor = make([]int64, len(p.Needs))
	for i := range p.Needs {
		need := p.Needs[i]
		p.divided = p.divided || need.Per[resreq.PerJob] > 0 || p.Pool > 0
		need.Per[resreq.PerJob], need.Per[resreq.PerUnit] = 0, 0
		p.floor[i] = max(p.Least(&need, p.smallest, 1), p.Needs[i].Per[resreq.PerUnit])
	}
	return p
}

// step is what a range of sizes goes up by.
func (p *part) step() int {
	if p.Min%p.Block == 0 && p.Max%p.Block == 0 {
		return p.Block
	}
	return 1
}

func (p *part) positionBounds() (smallest, largest int) {
	span := p.Span
	unit := p.Block
	if span.Tile > 0 {
		unit = span.Tile
	}
	switch {
	case span.MaxHosts == 1 && span.Tile == 0:
		return p.Min, p.Max
	case span.TileHost:
		smallest = 1
	case p.Min == p.Max:
		smallest = (p.Min-1)%unit + 1
	default:
		smallest = min(unit, p.step())
		if unit%smallest != 0 {
			smallest = 1
		}
	}
	switch {
	case span.Tile > 0:
		return smallest, min(span.Tile, p.Max)
	case span.StripeMax > 0:
		return min(smallest, span.StripeMax), min(span.StripeMax, p.Max)
	}
	return smallest, p.Max
}

// fixed reports whether a part has but one plan, whichever hosts are free.
func (p *part) fixed() bool {
	hosts, known := p.Hosts(p.Min)
	return p.Min == p.Max && known && (hosts == 1 || p.Span.Tile > 0) && !p.grouped() && p.required == nil && !p.divided
}

func (p *part) grouped() bool { return len(p.Same) > 0 || p.Units.Max > 0 || p.Span.TileHost }

func (p *part) String() string {
	if p.text == "" {
		p.text = p.Single.String()
	}
	return p.text
}
