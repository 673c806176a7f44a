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
	Queue        string
	Member, Of   int // 0 unless it is a member of a compound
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

// A Demand is one thing that a part wants of a host, and the hosts that meet it.
// For a resource, the Reason's Free is the most on a host that meets those before.
type Demand struct {
	Reason trace.Reason
	Hosts  *bitset.BitSet
}

// Survey looks at the first part of a job that cannot be placed by itself, else
// at its first, in its first queue that admits it. It reports false if the
// queue is unknown.
func (a *Allocator) Survey(ref cluster.Ref, assume Assume) (Survey, bool) {
	option := a.firstOption(ref, assume)
	if option.terms == nil {
		return Survey{}, false
	}
	t, term := a.begin(ref, option, assume|NoFaults, nil), option.terms[0]
	index := t.troubledPart(term)
	p := term.parts[index]
	s := Survey{Queue: p.QueueName, Tasks: p.Min, PerHost: p.typicalPosition(), Split: !p.evenlyCut()}
	if term.Compound {
		s.Member, s.Of = index+1, len(term.parts)
	}
	s.Hosts, _ = p.Hosts(p.Min)
	if t.result = (Decision{}); t.refusesToPlan(p) {
		s.Fault = t.result.Reason
	}
	for _, o := range t.all(p, t.newSupply(p)) {
		s.Room += min(int(o.tasks), p.largest)
	}
	t.surveyHosts(p, &s)
	s.Totals = t.totals(p)
	return s, true
}

func (t *attempt) troubledPart(term *term) int {
	return max(0, slices.IndexFunc(term.parts, func(p *part) bool {
		defer t.unclaim(0)
		return len(term.parts) == 1 || !t.placePart(p, 0)
	}))
}

// Totals returns a Short for each resource of the part that Survey looks at:
// the least that it needs in all, and the sum of what the usable, matching hosts
// have free. Of several queues and alternatives it takes the first for which
// those have enough of everything, else the first.
func (a *Allocator) Totals(ref cluster.Ref, assume Assume) (first []trace.Reason) {
	job := a.state.Job(ref)
	for _, option := range a.shapeOf(job).options {
		if !a.admits(job, option, assume) {
			continue
		}
		t := a.begin(ref, option, assume|NoFaults, nil)
		for _, term := range option.terms {
			totals := t.totals(term.parts[t.troubledPart(term)])
			if !slices.ContainsFunc(totals, func(r trace.Reason) bool { return r.Need > r.Free }) {
				return totals
			}
			if first == nil {
				first = totals
			}
		}
	}
	return first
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
		need, hosts := &p.Needs[i], t.newHostSet()
		resource := t.hardware.Resources()[need.Resource]
		reason := trace.Reason{Kind: trace.Short, Resource: resource.Name, Size: resource.Size, Need: cluster.MaxTotal}
		if need.Whole && p.floor[i] == 0 || i == 0 && p.Place.Exclusive {
			reason.Detail = "all"
		}
		for id := range inQueue.EachSet() {
			host := cluster.HostID(id)
			amount, free := p.Amount(need, host, &at, p.SlotsTaken(host, at.Tasks)), max(0, t.unpromised(need.Resource, host, t.from))
			if hosts.SetTo(id, amount <= free); meet.Test(id) {
				reason.Need, reason.Free = min(reason.Need, amount), max(reason.Free, free)
			}
		}
		if reason.Need == cluster.MaxTotal {
			reason.Need = p.floor[i]
			if first, ok := inQueue.NextSet(0); ok {
				reason.Need = p.Amount(need, cluster.HostID(first), &at, p.SlotsTaken(cluster.HostID(first), at.Tasks))
			}
		}
		add(reason, hosts)
	}
}

func (t *attempt) totals(p *part) []trace.Reason {
	hosts, _ := p.Hosts(p.Min)
	usable := t.selected(p)
	if t.options.Filter != nil {
		usable = usable.Intersection(t.rejectionOf(p).passed)
	}
	if p.required != nil && p.evenlyCut() && int(p.required.Count()) >= hosts {
		usable = usable.Intersection(p.required)
	}
	totals := make([]trace.Reason, len(p.Needs))
	for i := range p.Needs {
		need := &p.Needs[i]
		resource, sum := t.hardware.Resources()[need.Resource], t.sumOver(usable, need.Resource)
		totals[i] = trace.Reason{Kind: trace.Short, Resource: resource.Name, Size: resource.Size, Need: p.Least(need, p.Min, hosts), Free: sum.free}
		if need.Whole || i == 0 && p.Place.Exclusive {
			totals[i].Need = max(totals[i].Need, sum.smallest*int64(min(hosts, sum.hosts)))
		}
	}
	return totals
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

// Verdict returns what one host says to the first position of a job now, and why.
func (a *Allocator) Verdict(ref cluster.Ref, host cluster.HostID) (trace.Verdict, []trace.Reason) {
	option := a.firstOption(ref, 0)
	if option.terms == nil {
		return trace.Select, []trace.Reason{option.unknownQueue}
	}
	t, p := a.begin(ref, option, NoFaults, nil), option.terms[0].parts[0]
	if a.options.Filter != nil {
		t.fences = append(t.fences, filter{t.rejectionOf(p).passed, trace.Reason{Kind: trace.Rejected}})
	}
	verdict, _, found := t.judge(p, host, 1, &cluster.Position{Tasks: p.typicalPosition(), Units: 1, Of: p.Min}, nil)
	var reasons []trace.Reason
	for _, f := range found {
		reasons = append(reasons, t.reasonOver(p, f, []cluster.HostID{host}))
	}
	return verdict, reasons
}
