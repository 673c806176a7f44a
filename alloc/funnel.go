package alloc

import (
	"slices"

	"github.com/bits-and-blooms/bitset"

	"github.com/whypend/whypend/alloc/internal/avail"
	"github.com/whypend/whypend/alloc/internal/request"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/trace"
)

// A Survey takes a part of a job's requirement apart, to show which of its
// demands the hosts do not meet.
type Survey struct {
	Part *cluster.Part
	Term *cluster.Term // that it is a part of
	// Which of the job's queues, alternatives and members it is.
	Queue, Alternative, Member Ordinal
	// Jointly says that each member of a compound can be placed by itself. Totals
	// is then of them all, and the rest is of the first.
	Jointly bool

	Tasks, Hosts int // at its smallest size; Hosts is the fewest
	// PerHost is the tasks for which Demands are reckoned: those of its largest
	// position if the span fixes that, else of its smallest.
	PerHost int
	Split   bool           // the span leaves the split open
	Room    int            // the tasks that the hosts hold between them
	Demands []Demand       // the queue first, then the other filters, the hosts' state, and the resources
	Totals  []trace.Reason // as Allocator.Totals
	// Fault is set if no plan can be made whatever the hosts have.
	Fault trace.Reason
}

// An Ordinal is the Nth, from 1, Of some things.
type Ordinal struct{ N, Of int }

// A Demand is one thing that a part wants of a host, and the hosts that meet it.
// For a resource, the Reason's Free is the most on a host that meets those before.
type Demand struct {
	Reason trace.Reason
	Hosts  *bitset.BitSet
}

// Survey looks at the alternative and the queue in which a job comes nearest to
// fitting, and there at the first part that cannot be placed by itself. It
// reports false if the queue is unknown.
func (a *Allocator) Survey(ref cluster.Ref, assume Assume) (Survey, bool) {
	f := funnel{a, ref}
	c, found := f.nearest(assume)
	if !found {
		return Survey{}, false
	}
	t, queues := a.begin(ref, c.queue, assume|NoFaults), a.queuesOf(ref)
	parts := troubledParts(t, c.term)
	p := parts[0]
	at := p.TypicalPosition()
	s := Survey{
		Part: p.Part, Term: c.term.Term, Jointly: len(parts) > 1,
		Queue:       Ordinal{slices.Index(queues, c.queue) + 1, len(queues)},
		Alternative: Ordinal{slices.Index(c.queue.Terms, c.term) + 1, len(c.queue.Terms)},
		Member:      Ordinal{slices.Index(c.term.Parts, p) + 1, len(c.term.Parts)},
		Tasks:       p.Min, PerHost: at.Tasks, Split: !p.EvenlyCut(),
	}
	s.Hosts, _ = p.Hosts(p.Min)
	s.Fault, _ = noPlanFor(p)
	for _, host := range t.scan.begin(p).all() {
		s.Room += min(int(host.tasks), p.Largest)
	}
	s.Totals = f.totals(t, parts)
	if !s.Split && p.Pool > 0 && p.Min == p.Max {
		at.Units = (p.Pool + s.Hosts - 1) / s.Hosts
	}
	f.narrow(t, p)
	for _, demand := range t.trial.Demands(p, &at) {
		s.Demands = append(s.Demands, Demand(demand))
	}
	return s, true
}

// Totals returns a Short for each resource of what Survey looks at: the least
// that it needs in all, and the sum of what the usable, matching hosts have free.
func (a *Allocator) Totals(ref cluster.Ref, assume Assume) []trace.Reason {
	f := funnel{a, ref}
	c, found := f.nearest(assume)
	if !found {
		return nil
	}
	return f.totalsOf(c, assume)
}

// Verdict returns what one host says to a job now, and why: to the first
// position of the part, in any queue and alternative, that it comes nearest to taking.
func (a *Allocator) Verdict(ref cluster.Ref, host cluster.HostID) (verdict trace.Verdict, reasons []trace.Reason) {
	for _, c := range (funnel{a, ref}).choices(0) {
		for _, p := range c.term.Parts {
			trial, at := a.begin(ref, c.queue, NoFaults).trial, p.TypicalPosition()
			_ = a.extender.addFilter(trial, p) // the verdict tells of a filter that failed
			said, _, refusals := trial.Judge(p, host, 1, &at)
			if said == trace.Accepted {
				return said, nil
			}
			if verdict == 0 || verdict == trace.Select && said != trace.Select {
				verdict, reasons = said, nil
				for _, refusal := range refusals {
					reasons = append(reasons, trial.Reason(p, refusal, host))
				}
			}
		}
	}
	if verdict == 0 {
		return trace.Select, []trace.Reason{a.firstAdmitting(ref, 0).Unknown}
	}
	return verdict, reasons
}

// A funnel takes one job's request apart.
type funnel struct {
	allocator *Allocator
	job       cluster.Ref
}

// A choice is one alternative of a job in one of its queues.
type choice struct {
	queue *request.InQueue
	term  *request.Term
}

// choices returns those in the queues that admit the job, else those in its first.
func (f funnel) choices(assume Assume) (all []choice) {
	first := f.allocator.firstAdmitting(f.job, assume)
	for _, queue := range f.allocator.queuesOf(f.job) {
		if queue == first || f.allocator.admits(f.job, queue, assume) {
			for _, term := range queue.Terms {
				all = append(all, choice{queue, term})
			}
		}
	}
	return all
}

// nearest returns the choice that comes nearest to fitting. It passes over those
// that empty hosts could not hold, and prefers one for which enough is free in all.
func (f funnel) nearest(assume Assume) (choice, bool) {
	all := f.choices(assume)
	if len(all) == 0 {
		return choice{}, false
	}
	if len(all) == 1 {
		return all[0], true
	}
	possible := slices.DeleteFunc(slices.Clone(all), func(c choice) bool {
		t := f.allocator.begin(f.job, c.queue, assume|Empty|NoFaults)
		return slices.ContainsFunc(c.term.Parts, func(p *request.Part) bool { return failsAlone(t, p) })
	})
	if len(possible) == 0 {
		return all[0], true
	}
	for _, c := range possible {
		if !slices.ContainsFunc(f.totalsOf(c, assume), func(r trace.Reason) bool { return r.Need > r.Free }) {
			return c, true
		}
	}
	return possible[0], true
}

func failsAlone(t *attempt, p *request.Part) bool {
	defer t.trial.Claims.Truncate(0)
	return !t.placePart(p, 0)
}

// troubledParts returns the first member of a compound that cannot be placed by itself, or else all the term's parts.
func troubledParts(t *attempt, term *request.Term) []*request.Part {
	for i := 0; i < len(term.Parts) && len(term.Parts) > 1; i++ {
		if failsAlone(t, term.Parts[i]) {
			return term.Parts[i : i+1]
		}
	}
	return term.Parts
}

// narrow gives a trial the filters that a decision meets only in its plans: that
// a part must have exactly its required hosts, and the extender's.
func (f funnel) narrow(t *attempt, p *request.Part) {
	if hosts, _ := p.Hosts(p.Min); p.Required != nil && p.EvenlyCut() && int(p.Required.Count()) >= hosts {
		t.trial.Filters = append(t.trial.Filters, request.Filter{Hosts: p.Required, Reason: trace.Reason{Kind: trace.RequiredHost, By: p.Place.Include}})
	}
	_ = f.allocator.extender.addFilter(t.trial, p) // a filter that failed lets no host through, and says so
}

func (f funnel) totalsOf(c choice, assume Assume) []trace.Reason {
	t := f.allocator.begin(f.job, c.queue, assume|NoFaults)
	return f.totals(t, troubledParts(t, c.term))
}

// totals sets what some parts need between them against what the hosts of any of them have free.
func (f funnel) totals(t *attempt, parts []*request.Part) (totals []trace.Reason) {
	usable, hardware := f.usable(t, parts[0]), f.allocator.hardware
	for _, p := range parts[1:] {
		usable = usable.Union(f.usable(t, p))
	}
	for _, p := range parts {
		hosts, _ := p.Hosts(p.Min)
		for i := range p.Needs {
			need := &p.Needs[i]
			resource, sum := hardware.Resources()[need.Resource], f.allocator.sums.over(hardware, t.trial.View, usable, need.Resource)
			least := p.Least(need, p.Min, hosts)
			if need.Whole || need.Resource == cluster.Slots && p.Place.Exclusive {
				least = max(least, sum.smallest*int64(min(hosts, sum.hosts)))
			}
			if at := slices.IndexFunc(totals, func(r trace.Reason) bool { return r.Resource == resource.Name }); at >= 0 {
				totals[at].Need += least
			} else {
				totals = append(totals, trace.Reason{Kind: trace.Short, Resource: resource.Name, Size: resource.Size, Need: least, Free: sum.free})
			}
		}
	}
	return totals
}

// usable returns the hosts that a part could have, whatever is free on them.
func (f funnel) usable(t *attempt, p *request.Part) *bitset.BitSet {
	defer t.dropFilters(len(t.trial.Filters))
	f.narrow(t, p)
	usable := t.trial.Selected(p)
	for _, filter := range t.trial.Filters {
		usable = usable.Intersection(filter.Hosts)
	}
	return usable
}

// A sumCache remembers what sets of hosts have free, since distinct requests mostly share their hosts.
type sumCache struct{ known map[sumKey]sum }

// A sum is what some hosts have of a resource.
type sum struct {
	hosts          int
	free, smallest int64 // smallest is the least capacity
}

type sumKey struct {
	hosts    *bitset.BitSet
	resource cluster.ResourceID
	inUse    bool
	perSlot  int
}

func (s *sumCache) over(hardware *cluster.Hardware, view *avail.View, hosts *bitset.BitSet, r cluster.ResourceID) sum {
	key := sumKey{hosts, r, view.InUse(), view.JobsPerSlot}
	total, known := s.known[key]
	if known {
		return total
	}
	for host := range hosts.EachSet() {
		if capacity := hardware.Total(r, cluster.HostID(host)); total.hosts == 0 || capacity < total.smallest {
			total.smallest = capacity
		}
		total.hosts, total.free = total.hosts+1, total.free+max(0, view.Free(r, cluster.HostID(host)))
	}
	if s.known == nil || len(s.known) >= maxRemembered {
		s.known = map[sumKey]sum{}
	}
	s.known[key] = total
	return total
}
