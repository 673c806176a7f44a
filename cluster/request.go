package cluster

import (
	"cmp"
	"math/bits"
	"slices"
	"strings"

	"github.com/whypend/whypend/cluster/resreq"
)

// A Request is an Ask in one queue: its defaults filled in, its names resolved.
type Request struct {
	QueueName string
	Queue     *Queue // nil if there is none of that name
	Terms     []Term // alternatives
}

// A Term is the parts that must all be placed, on different hosts.
type Term struct {
	Parts    []*Part
	Compound bool
	Same     []string
	// Resources are those that an allocation for it has a column for; slots first.
	Resources []ResourceID
}

// A Part is a single requirement or a member, with its number of tasks.
type Part struct {
	resreq.Single
	Min, Max  int
	QueueName string // a member may have a queue of its own
	Queue     int    // index in Setup().Queues, or -1
	Block     int    // at least 1
	Needs     []Need // of each host; slots first
	Shared    []Need
	Pool      int      // the total of the resource that is split freely; 0 if none is
	Unknown   []string // resources that it asks for and the cluster lacks

	hardware *Hardware
}

// A Need is what a part holds of one resource: the sum of an amount for each scope.
type Need struct {
	Resource ResourceID
	Per      [resreq.PerUnit + 1]int64 // by scope; Pooled counts as one PerUnit
	Whole    bool                      // no less than the host's capacity
	simple   bool                      // only PerHost and PerTask are set
	column   int                       // in its Term's Resources
}

// A Position is the tasks that one host takes.
type Position struct {
	Tasks int
	Units int // of the pooled resource
	Of    int // the tasks of the whole part
	// Others holds, on a plan's first position only, the tasks of the rest.
	Others []int
}

func hasCounts(req *resreq.Requirement) bool {
	return slices.ContainsFunc(req.Terms, func(t resreq.Term) bool { return t.Compound })
}

// Requests resolves an Ask in each of its queues, highest priority first.
func (s *State) Requests(ask *Ask) []*Request {
	var requests []*Request
	for name := range strings.SplitSeq(ask.Queue, ",") {
		requests = append(requests, s.request(ask, name))
	}
	slices.SortStableFunc(requests, func(a, b *Request) int { return cmp.Compare(b.Priority(), a.Priority()) })
	return requests
}

// Priority returns its queue's priority. An unknown queue has the lowest.
func (r *Request) Priority() int64 {
	if r.Queue == nil {
		return -Forever
	}
	return r.Queue.Priority
}

// TimeLimit returns the limit that a job has in the request's queue.
func (r *Request) TimeLimit(spec *JobSpec) int64 {
	if spec.Time != 0 || r.Queue == nil {
		return cmp.Or(spec.Time, Forever)
	}
	return cmp.Or(r.Queue.Defaults.Time, r.Queue.MaxTime, Forever)
}

func (s *State) request(ask *Ask, queue string) *Request {
	request := &Request{QueueName: queue}
	if q := s.QueueIndex(queue); q >= 0 {
		request.Queue, request.QueueName = &s.rules.Queues[q], s.rules.Queues[q].Name
	}
	terms := []resreq.Term{{Members: make([]resreq.Member, 1)}}
	if ask.Req != nil {
		terms = ask.Req.Terms
	}
	least, most := ask.MinSlots, max(ask.MinSlots, ask.MaxSlots)
	if low, high, err := ask.Req.Size(least, most); err == nil {
		least, most = low, high
	}
	for _, source := range terms {
		term := Term{Compound: source.Compound, Same: source.Same, Resources: []ResourceID{Slots}}
		counted := 0
		for _, member := range source.Members {
			counted += member.Count
		}
		for _, member := range source.Members {
			part := s.part(member.Single, request.QueueName, ask.Exclusive)
			part.Min, part.Max = cmp.Or(member.Count, max(1, least-counted)), cmp.Or(member.Count, max(1, most-counted))
			part.Min = min(max(part.Min, (part.Span.MinHosts-1)*part.Block+1), part.Max) // a task for each host
			term.add(part)
		}
		request.Terms = append(request.Terms, term)
	}
	return request
}

func (t *Term) add(part *Part) {
	t.Parts = append(t.Parts, part)
	for i := range part.Needs {
		need := &part.Needs[i]
		need.column = t.column(need.Resource)
		for _, kind := range part.hardware.parts[need.Resource] {
			t.column(kind)
		}
	}
}

func (t *Term) column(r ResourceID) int {
	if !slices.Contains(t.Resources, r) {
		t.Resources = append(t.Resources, r)
	}
	return slices.Index(t.Resources, r)
}

func (s *State) part(single resreq.Single, queue string, exclusive bool) *Part {
	p := &Part{QueueName: cmp.Or(single.Place.Queue, queue), hardware: s.hardware, Needs: make([]Need, 1, 1+len(single.Usage))}
	if p.Queue = s.QueueIndex(p.QueueName); p.Queue >= 0 {
		q := &s.rules.Queues[p.Queue]
		exclusive = exclusive || q.Exclusive
		if q.Defaults.Req != nil {
			single = single.Under(q.Defaults.Req.Terms[0].Members[0].Single)
		}
	}
	single.Place.Exclusive = single.Place.Exclusive || exclusive
	p.Single, p.Block = single, max(1, single.Span.Block)
	p.Needs[0].Per[resreq.PerSlot] = 1
	for _, usage := range single.Usage {
		p.hold(usage)
	}
	if single.Place.Exclusive && s.hardware.hasGPUs {
		needOf(&p.Needs, GPU).Whole = true
	}
	for i := range p.Needs {
		n := &p.Needs[i]
		n.simple = !n.Whole && n.Per == [len(n.Per)]int64{resreq.PerHost: n.Per[resreq.PerHost], resreq.PerTask: n.Per[resreq.PerTask]}
	}
	return p
}

func (p *Part) hold(usage resreq.Usage) {
	if usage.Amount == 0 && !usage.All {
		return
	}
	id := p.hardware.ResourceID(usage.Resource)
	if id == NoResource {
		p.Unknown = append(p.Unknown, usage.Resource)
		return
	}
	resource, needs := p.hardware.resources[id], &p.Needs
	if resource.Shared {
		needs = &p.Shared
	}
	if usage.Scope == resreq.Pooled {
		if resource.Shared {
			usage.Scope = resreq.PerJob
		} else {
			p.Pool, usage.Scope, usage.Amount = int(min(usage.Amount, MaxTasks)), resreq.PerUnit, 1
		}
	}
	for _, r := range []ResourceID{id, p.hardware.ResourceID(resource.PartOf)} {
		if r != NoResource {
			need := needOf(needs, r)
			need.Per[usage.Scope] = plus(need.Per[usage.Scope], usage.Amount)
			need.Whole = need.Whole || usage.All && r == id
		}
	}
}

func needOf(needs *[]Need, r ResourceID) *Need {
	for i := range *needs {
		if (*needs)[i].Resource == r {
			return &(*needs)[i]
		}
	}
	*needs = append(*needs, Need{Resource: r})
	return &(*needs)[len(*needs)-1]
}

// times and plus stop at MaxTotal, which is more than any cluster has.
func times(amount, n int64) int64 {
	high, low := bits.Mul64(uint64(amount), uint64(n))
	if high != 0 || low > MaxTotal {
		return MaxTotal
	}
	return int64(low)
}

func plus(a, b int64) int64 { return int64(min(uint64(a)+uint64(b), MaxTotal)) }

// SlotsTaken returns the slots that so many tasks take on a host: whole cores,
// or the whole host.
func (p *Part) SlotsTaken(host HostID, tasks int) int64 {
	slots := int64(tasks)
	if p.hardware.threaded {
		switch threads := int64(p.hardware.hosts[host].Threads); {
		case threads <= 1:
		case p.Place.Cores:
			slots *= threads
		default:
			slots = (slots + threads - 1) / threads * threads
		}
	}
	if p.Place.Exclusive {
		return max(slots, p.hardware.total[Slots][host])
	}
	return slots
}

// Amount returns what a position holds of a need on a host, given SlotsTaken.
// It never falls as the position grows, which is what lets the allocator sum a
// host up as the most tasks that it holds.
func (p *Part) Amount(need *Need, host HostID, at *Position, slots int64) int64 {
	amount := plus(need.Per[resreq.PerHost], times(need.Per[resreq.PerTask], int64(at.Tasks)))
	if need.simple {
		return amount
	}
	amount = plus(amount, times(need.Per[resreq.PerSlot], slots))
	amount = plus(amount, times(need.Per[resreq.PerUnit], int64(at.Units)))
	if each := need.Per[resreq.PerBlock]; each != 0 {
		amount = plus(amount, times(each, int64((at.Tasks+p.Block-1)/p.Block)))
	}
	if total := need.Per[resreq.PerJob]; total != 0 {
		amount = plus(amount, at.shareOf(total))
	}
	if need.Whole {
		return max(amount, p.hardware.total[need.Resource][host])
	}
	return amount
}

// shareOf divides a total in proportion to the tasks; the first position takes the remainder.
func (at *Position) shareOf(total int64) int64 {
	share := func(tasks int) int64 {
		high, low := bits.Mul64(uint64(total), uint64(min(tasks, at.Of)))
		quotient, _ := bits.Div64(high, low, uint64(at.Of))
		return int64(quotient)
	}
	if at.Others == nil {
		return share(at.Tasks)
	}
	rest := total
	for _, tasks := range at.Others {
		rest -= share(tasks)
	}
	return rest
}

// Least returns no more than so many tasks hold of a need, on that many hosts
// of any kind. It is exact for a shared resource.
func (p *Part) Least(need *Need, tasks, hosts int) int64 {
	if need.simple {
		return plus(times(need.Per[resreq.PerHost], int64(hosts)), times(need.Per[resreq.PerTask], int64(tasks)))
	}
	counts := [len(need.Per)]int{resreq.PerHost: hosts, resreq.PerTask: tasks, resreq.PerJob: 1, resreq.PerSlot: tasks,
		resreq.PerBlock: (tasks + p.Block - 1) / p.Block, resreq.PerUnit: p.Pool}
	var sum int64
	for scope, each := range need.Per {
		if each != 0 {
			sum = plus(sum, times(each, int64(counts[scope])))
		}
	}
	return sum
}

// Hosts returns the fewest hosts that so many tasks can be spread over, and
// whether the span fixes that number.
func (p *Part) Hosts(tasks int) (least int, fixed bool) {
	switch span := p.Span; {
	case span.Tile > 0 && p.Pool > 0 && p.Min < p.Max:
		return (p.Min + span.Tile - 1) / span.Tile, false
	case span.Tile > 0:
		return (tasks + span.Tile - 1) / span.Tile, true
	case span.MinHosts > 0:
		return span.MinHosts, span.MinHosts == span.MaxHosts
	}
	return 1, tasks <= p.Block
}

// Total returns what the term holds of a resource at its smallest size, and
// whether that is so on any hosts that it may get.
func (t *Term) Total(r ResourceID) (total int64, exact bool) {
	exact = true
	for _, p := range t.Parts {
		hosts, fixed := p.Hosts(p.Min)
		for _, needs := range [][]Need{p.Needs, p.Shared} {
			for i := range needs {
				if need := &needs[i]; need.Resource == r {
					total = plus(total, p.Least(need, p.Min, hosts))
					open := need.Whole && r != GPU || !fixed && p.Span.MinHosts == 0 && need.Per[resreq.PerHost] > 0
					exact = exact && !open
				}
			}
		}
	}
	return total, exact
}

// Hosts returns the fewest hosts of the term at its smallest size, and whether
// its spans say so.
func (t *Term) Hosts() (total int, stated bool) {
	stated = true
	for _, p := range t.Parts {
		hosts, fixed := p.Hosts(p.Min)
		total, stated = total+hosts, stated && (fixed || p.Span.MinHosts > 0)
	}
	return total, stated
}
