package alloc

import (
	"slices"

	"github.com/bits-and-blooms/bitset"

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
	c, found := a.nearestCandidate(ref, assume)
	if !found {
		return Survey{}, false
	}
	t, options := a.begin(ref, c.option, assume|NoFaults, nil), a.shapeOf(a.state.Job(ref)).options
	parts := t.troubledParts(c.term)
	p := parts[0]
	s := Survey{
		Part: p.Part, Term: c.term.Term, Jointly: len(parts) > 1,
		Queue:       Ordinal{slices.Index(options, c.option) + 1, len(options)},
		Alternative: Ordinal{slices.Index(c.option.terms, c.term) + 1, len(c.option.terms)},
		Member:      Ordinal{slices.Index(c.term.parts, p) + 1, len(c.term.parts)},
		Tasks:       p.Min, PerHost: p.typicalPosition(), Split: !p.evenlyCut(),
	}
	s.Hosts, _ = p.Hosts(p.Min)
	t.result = Decision{}
	if t.refusesToPlan(p) {
		s.Fault = t.result.Reason
	}
	for _, o := range t.all(p, t.newSupply(p)) {
		s.Room += min(int(o.tasks), p.largest)
	}
	t.surveyHosts(p, &s)
	s.Totals = t.totals(parts)
	return s, true
}

// Totals returns a Short for each resource of what Survey looks at: the least
// that it needs in all, and the sum of what the usable, matching hosts have free.
func (a *Allocator) Totals(ref cluster.Ref, assume Assume) []trace.Reason {
	c, found := a.nearestCandidate(ref, assume)
	if !found {
		return nil
	}
	return a.totalsOf(ref, c, assume)
}

func (a *Allocator) totalsOf(ref cluster.Ref, c candidate, assume Assume) []trace.Reason {
	t := a.begin(ref, c.option, assume|NoFaults, nil)
	return t.totals(t.troubledParts(c.term))
}

// A candidate is one alternative of a job in one of its queues.
type candidate struct {
	option *option
	term   *term
}

// candidates returns those of the queues that admit a job, else those of its first.
func (a *Allocator) candidates(ref cluster.Ref, assume Assume) (all []candidate) {
	job, first := a.state.Job(ref), a.firstOption(ref, assume)
	for _, option := range a.shapeOf(job).options {
		if option == first || a.admits(job, option, assume) {
			for _, term := range option.terms {
				all = append(all, candidate{option, term})
			}
		}
	}
	return all
}

// nearestCandidate passes over those that empty hosts could not hold, if any
// other is left, and prefers one for which enough is free in all.
func (a *Allocator) nearestCandidate(ref cluster.Ref, assume Assume) (candidate, bool) {
	all := a.candidates(ref, assume)
	if len(all) == 0 {
		return candidate{}, false
	}
	if len(all) == 1 {
		return all[0], true
	}
	possible := slices.DeleteFunc(slices.Clone(all), func(c candidate) bool {
		return slices.ContainsFunc(c.term.parts, a.begin(ref, c.option, assume|Empty|NoFaults, nil).failsAlone)
	})
	if len(possible) == 0 {
		return all[0], true
	}
	for _, c := range possible {
		if !slices.ContainsFunc(a.totalsOf(ref, c, assume), func(r trace.Reason) bool { return r.Need > r.Free }) {
			return c, true
		}
	}
	return possible[0], true
}

func (t *attempt) failsAlone(p *part) bool {
	defer t.unclaim(0)
	return !t.placePart(p, 0)
}

// troubledParts returns the first part that cannot be placed by itself, else all.
func (t *attempt) troubledParts(term *term) []*part {
	if len(term.parts) > 1 {
		if i := slices.IndexFunc(term.parts, t.failsAlone); i >= 0 {
			return term.parts[i : i+1]
		}
	}
	return term.parts
}

// evenlyCut reports whether the span fixes the sizes of the part's positions.
func (p *part) evenlyCut() bool {
	hosts, fixed := p.Hosts(p.Min)
	return fixed && (hosts == 1 || p.Span.Tile > 0 || hosts*p.Block >= p.Min)
}

func (p *part) typicalPosition() int {
	if hosts, _ := p.Hosts(p.Min); p.evenlyCut() && (hosts == 1 || p.Span.Tile > 0) {
		return min(p.largest, p.Min)
	}
	return p.smallest
}

func (a *Allocator) firstOption(ref cluster.Ref, assume Assume) *option {
	job := a.state.Job(ref)
	options := a.shapeOf(job).options
	return options[max(0, slices.IndexFunc(options, func(o *option) bool { return a.admits(job, o, assume) }))]
}

func (t *attempt) surveyHosts(p *part, s *Survey) {
	meet := t.hardware.Present().Clone()
	add := func(reason trace.Reason, hosts *bitset.BitSet) {
		s.Demands = append(s.Demands, Demand{reason, hosts})
		meet.InPlaceIntersection(hosts)
	}
	for _, f := range p.selection.filters {
		if f.reason.Kind == trace.Mismatch && f.reason.Resource != "" {
			var others []cluster.HostID
			for host := range meet.Difference(f.hosts).EachSet() {
				others = append(others, cluster.HostID(host))
			}
			f.reason.Detail = t.valuesOf(f.reason.Resource, others)
		}
		add(f.reason, f.hosts)
	}
	if p.required != nil && int(p.required.Count()) >= s.Hosts && !s.Split {
		add(trace.Reason{Kind: trace.RequiredHost, By: p.Place.Include}, p.required)
	}
	if t.options.Filter != nil {
		add(trace.Reason{Kind: trace.Rejected}, t.rejectionOf(p).passed)
	}
	if t.assume&AllUp == 0 {
		add(trace.Reason{Kind: trace.HostState}, t.hardware.Up())
	}
	inQueue := p.selection.filters[0].hosts
	for _, test := range p.tests {
		hosts := t.newHostSet()
		for host := range inQueue.EachSet() {
			hosts.SetTo(host, test.passes(int(host)))
		}
		add(trace.Reason{Kind: trace.MismatchFree, By: test.text}, hosts)
	}
	at := cluster.Position{Tasks: s.PerHost, Units: 1, Of: p.Min}
	if !s.Split && p.Pool > 0 && p.Min == p.Max {
		at.Units = (p.Pool + s.Hosts - 1) / s.Hosts
	}
	for i := range p.Needs {
		add(t.surveyNeed(p, i, &at, meet))
	}
}

// surveyNeed returns a part's demand for a resource, and the hosts of its queue
// that meet it. The amounts are those on the hosts that meet the demands before.
func (t *attempt) surveyNeed(p *part, i int, at *cluster.Position, meet *bitset.BitSet) (trace.Reason, *bitset.BitSet) {
	need, hosts := &p.Needs[i], t.newHostSet()
	resource := t.hardware.Resources()[need.Resource]
	reason := trace.Reason{Kind: trace.Short, Resource: resource.Name, Size: resource.Size, Need: p.floor[i]}
	if need.Whole && p.floor[i] == 0 || i == 0 && p.Place.Exclusive && t.assume&Empty == 0 {
		reason.Detail = "all"
	}
	least, noneLeft := int64(cluster.MaxTotal), meet.None()
	for id := range p.selection.filters[0].hosts.EachSet() {
		host := cluster.HostID(id)
		amount, free := p.Amount(need, host, at, p.SlotsTaken(host, at.Tasks)), max(0, t.unpromised(need.Resource, host, t.from))
		hosts.SetTo(id, amount <= free)
		if meet.Test(id) {
			reason.Free = max(reason.Free, free)
		}
		if meet.Test(id) || noneLeft {
			least = min(least, amount)
			reason.Need = least
		}
	}
	return reason, hosts
}

// totals sets what some parts need between them against what the hosts of any of them have free.
func (t *attempt) totals(parts []*part) (totals []trace.Reason) {
	usable := t.usable(parts[0])
	for _, p := range parts[1:] {
		usable = usable.Union(t.usable(p))
	}
	for _, p := range parts {
		hosts, _ := p.Hosts(p.Min)
		for i := range p.Needs {
			need := &p.Needs[i]
			resource, sum := t.hardware.Resources()[need.Resource], t.sumOver(usable, need.Resource)
			least := p.Least(need, p.Min, hosts)
			if need.Whole || i == 0 && p.Place.Exclusive {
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
func (t *attempt) usable(p *part) *bitset.BitSet {
	usable := t.selected(p)
	if t.options.Filter != nil {
		usable = usable.Intersection(t.rejectionOf(p).passed)
	}
	if hosts, _ := p.Hosts(p.Min); p.required != nil && p.evenlyCut() && int(p.required.Count()) >= hosts {
		usable = usable.Intersection(p.required)
	}
	return usable
}

// A sum is what some hosts have of a resource.
type sum struct {
	hosts          int
	free, smallest int64 // smallest is the least capacity
}

type sumKey struct {
	hosts    *bitset.BitSet
	resource cluster.ResourceID
	empty    bool
	moves    int
}

// sumOver remembers its answers, since distinct requests mostly share their hosts.
func (t *attempt) sumOver(hosts *bitset.BitSet, r cluster.ResourceID) sum {
	key := sumKey{hosts, r, t.assume&Empty != 0, t.moves}
	s, known := t.sums[key]
	if known {
		return s
	}
	for host := range hosts.EachSet() {
		if total := t.hardware.Total(r, cluster.HostID(host)); s.hosts == 0 || total < s.smallest {
			s.smallest = total
		}
		s.hosts, s.free = s.hosts+1, s.free+max(0, t.unpromised(r, cluster.HostID(host), t.from))
	}
	if t.sums == nil || len(t.sums) >= maxCachedSets {
		t.sums = map[sumKey]sum{}
	}
	t.sums[key] = s
	return s
}

// Unmet returns the rows of the cluster-wide check that a job fails, limits
// first. It returns none if any of its queues and alternatives passes.
func (a *Allocator) Unmet(ref cluster.Ref, assume Assume) (first []trace.Reason) {
	job := a.state.Job(ref)
	for _, option := range a.shapeOf(job).options {
		if !a.admits(job, option, assume) {
			continue
		}
		if !option.shared && len(a.state.Setup().Limits) == 0 {
			return nil
		}
		t := a.begin(ref, option, assume|NoFaults, nil)
		for _, term := range option.terms {
			stop, rows := t.clusterStop(term)
			if stop == Placed || stop == Room {
				return nil
			}
			if first == nil {
				first = rows
			}
		}
	}
	return first
}

// OwnReservation says why a job cannot be in the reservation that it names now, if it cannot.
func (a *Allocator) OwnReservation(ref cluster.Ref) trace.Reason {
	option := a.firstOption(ref, 0)
	if a.state.Job(ref).Spec.Reservation == "" || option.terms == nil {
		return trace.Reason{}
	}
	return a.begin(ref, option, NoLimits|NoFaults, nil).ownReservation()
}

// Verdict returns what one host says to a job now, and why: to the first
// position of the part, in any queue and alternative, that it comes nearest to taking.
func (a *Allocator) Verdict(ref cluster.Ref, host cluster.HostID) (verdict trace.Verdict, reasons []trace.Reason) {
	for _, c := range a.candidates(ref, 0) {
		for _, p := range c.term.parts {
			t := a.begin(ref, c.option, NoFaults, nil)
			if a.options.Filter != nil {
				t.fences = append(t.fences, filter{t.rejectionOf(p).passed, trace.Reason{Kind: trace.Rejected}})
			}
			said, _, found := t.judge(p, host, 1, &cluster.Position{Tasks: p.typicalPosition(), Units: 1, Of: p.Min}, nil)
			if said == trace.Accepted {
				return said, nil
			}
			if verdict == 0 || verdict == trace.Select && said != trace.Select {
				verdict, reasons = said, nil
				for _, f := range found {
					reasons = append(reasons, t.reasonOver(p, f, []cluster.HostID{host}))
				}
			}
		}
	}
	if verdict == 0 {
		return trace.Select, []trace.Reason{a.firstOption(ref, 0).unknownQueue}
	}
	return verdict, reasons
}

// LimitsOnHosts returns a row for each bound that a placement would break on each of its hosts.
func (a *Allocator) LimitsOnHosts(ref cluster.Ref, assume Assume, placement *cluster.Allocation) (rows []trace.Reason) {
	c, found := a.nearestCandidate(ref, assume|NoLimits)
	if !found {
		return nil
	}
	t, p := a.begin(ref, c.option, assume|NoFaults, nil), c.term.parts[0]
	for _, share := range placement.Shares {
		for _, f := range t.overLimits(p, share.Host, &cluster.Position{Tasks: int(share.Tasks), Units: 1, Of: p.Min}, nil) {
			rows = append(rows, t.reasonFor(p, f, share.Host))
		}
	}
	return rows
}
