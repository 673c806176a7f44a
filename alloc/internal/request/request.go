// Package request prepares what jobs ask for, once for all the jobs that ask alike.
//
// From the top down: a Prepared request has an InQueue for each of its queues,
// that has a Term for each alternative, and a Term has a Part for each member.
package request

import (
	"slices"

	"github.com/whypend/whypend/alloc/internal/avail"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/nearest"
	"github.com/whypend/whypend/trace"
)

// A Catalog holds the prepared requests of one state. It numbers what it makes
// from 0, so that an index can keep its own facts about each in a slice.
type Catalog struct {
	state    *cluster.State
	hardware *cluster.Hardware
	view     *avail.View // what a select on free amounts reads
	matches  *MatchCache // may be nil

	prepared      []*Prepared // by AskID
	selections    map[selectionKey]*Selection
	groupings     map[string]*Grouping
	queues, parts int
}

// NewCatalog returns an empty catalog.
func NewCatalog(state *cluster.State, view *avail.View, matches *MatchCache) *Catalog {
	return &Catalog{state: state, hardware: state.Hardware(), view: view, matches: matches,
		selections: map[selectionKey]*Selection{}, groupings: map[string]*Grouping{}}
}

// Prepared is a cluster.Ask with its names resolved to sets of hosts.
type Prepared struct {
	Queues []*InQueue // highest priority first
	// TestsFree says that a select looks at free amounts, so that the job can
	// come to fit as room shrinks.
	TestsFree bool
}

// InQueue is a request in one of its queues.
type InQueue struct {
	*cluster.Request
	ID          int
	Terms       []*Term
	Queues      []*cluster.Queue // its own and its members'
	Reservation int              // the index of the one that it names, or -1
	Unknown     trace.Reason     // set if a queue does not exist
	HostBound   trace.Reason     // set if every term breaks a queue's bounds on hosts
	Shared      bool             // it asks for a shared resource
	TestsFree   bool
	OnSockets   bool // it matters which sockets its slots are on
	OneOfMany   bool // the request has other queues
}

// A Term is one alternative: parts that must all be placed, on different hosts.
type Term struct {
	*cluster.Term
	Parts []*Part
}

// Of returns a job's request.
func (c *Catalog) Of(job *cluster.Job) *Prepared {
	if int(job.AskID) < len(c.prepared) && c.prepared[job.AskID] != nil {
		return c.prepared[job.AskID]
	}
	return c.prepare(job)
}

func (c *Catalog) prepare(job *cluster.Job) *Prepared {
	p, requests := &Prepared{}, c.state.Requests(&job.Spec.Ask)
	for _, request := range requests {
		q := c.inQueue(&job.Spec.Ask, request, c.state.Setup().LiftsOf(job.Spec.QOS))
		q.OneOfMany = len(requests) > 1
		p.Queues, p.TestsFree = append(p.Queues, q), p.TestsFree || q.TestsFree
	}
	if missing := int(job.AskID) + 1 - len(c.prepared); missing > 0 {
		c.prepared = append(c.prepared, make([]*Prepared, missing)...)
	}
	c.prepared[job.AskID] = p
	return p
}

func (c *Catalog) inQueue(ask *cluster.Ask, request *cluster.Request, lifts cluster.Lifts) *InQueue {
	q := &InQueue{Request: request, ID: c.queues, Reservation: -1}
	c.queues++
	if request.Queue == nil {
		q.Unknown = c.unknownQueue(request.QueueName)
		return q
	}
	if ask.Reservation != "" {
		q.Reservation = c.state.ReservationIndex(ask.Reservation)
	}
	for i := range request.Terms {
		term := &Term{Term: &request.Terms[i]}
		for _, source := range term.Term.Parts {
			if source.Queue < 0 {
				q.Unknown, q.Terms = c.unknownQueue(source.QueueName), nil
				return q
			}
			p := c.newPart(ask, source, q.Reservation)
			p.Queue = lifts.From(p.Queue)
			term.Parts = append(term.Parts, p)
			p.Oversubscribes = request.Queue.JobsPerSlot(ask) > 1
			q.OnSockets = q.OnSockets || p.Place.OnSockets() || p.Queue.Sharing.SocketSlots > 0
			q.Shared, q.TestsFree = q.Shared || len(p.Shared) > 0, q.TestsFree || len(p.Tests) > 0
			if !slices.Contains(q.Queues, p.Queue) {
				q.Queues = append(q.Queues, p.Queue)
			}
		}
		q.Terms = append(q.Terms, term)
	}
	if !slices.ContainsFunc(q.Terms, func(t *Term) bool { return t.HostBound().Kind == trace.NoReason }) {
		q.HostBound = q.Terms[0].HostBound()
	}
	return q
}

func (c *Catalog) unknownQueue(name string) trace.Reason {
	var names []string
	for _, queue := range c.state.Setup().Queues {
		names = append(names, queue.Name)
	}
	near, _ := nearest.Name(name, names)
	return trace.Reason{Kind: trace.QueueUnknown, By: name, Detail: near}
}

// HostBound says how a term breaks a queue's bounds on hosts at every size, if it does.
func (t *Term) HostBound() trace.Reason {
	for _, p := range t.Parts {
		if bound := p.hostBound(); bound.Kind != trace.NoReason {
			return bound
		}
	}
	return trace.Reason{}
}
