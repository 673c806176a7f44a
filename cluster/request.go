package cluster

import (
	"cmp"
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

func hasCompound(req *resreq.Requirement) bool {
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

// A requestCache keeps each Ask's request in its highest queue, by AskID. The zero value is empty.
type requestCache map[int32]*Request

// of returns a job's request in a queue, or for "" in the highest of the job's queues.
func (c *requestCache) of(s *State, job *Job, queue string) *Request {
	if queue != "" {
		return s.request(&job.Spec.Ask, queue)
	}
	if *c == nil {
		*c = requestCache{}
	}
	request := (*c)[job.AskID]
	if request == nil {
		request = s.Requests(&job.Spec.Ask)[0]
		(*c)[job.AskID] = request
	}
	return request
}

// Priority returns the priority of the request's queue. An unknown queue has the lowest.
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
		for _, kind := range part.hardware.kinds[need.Resource] {
			t.column(kind)
		}
	}
}

// column returns the index of a resource in Resources, to which it adds one that is new.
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
		p.addNeed(usage)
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

// addNeed adds a rusage item to what the part holds. An amount of a kind, such as gpu.a100, also counts as gpu.
func (p *Part) addNeed(usage resreq.Usage) {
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
