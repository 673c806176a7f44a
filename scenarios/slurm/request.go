package slurm

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/hostlist"
	"github.com/whypend/whypend/cluster/resreq"
	"github.com/whypend/whypend/scenarios/internal/lists"
)

// A request is what a job, or one component of a heterogeneous job, asks of
// the nodes, in Slurm's terms. Zero means "not given". It is comparable, so
// that jobs which ask the same are compiled once.
type request struct {
	partition                    string
	minNodes, maxNodes           int64
	tasks, cpusPerTask           int64
	tasksPerNode, tasksPerGPU    int64
	cpusPerNode, cpusPerGPU      int64 // the least
	memory                       memory
	gresPerNode, gresPerTask     string
	gresPerJob                   string
	licenses                     string
	constraint                   string
	include, exclude             string // hostlists
	exclusive                    bool
	oneThreadPerCore             bool
	oneTaskPerCore               bool
	nodeCounts, prefer           string
	tasksPerSocket               int64
	bind                         bool
	exclusiveUser, oversubscribe bool
	switches                     switchRequest
	segment                      int64
}

func (r request) asksForGPUs() bool {
	all, _ := parseGres(r.gresPerNode + "," + r.gresPerTask + "," + r.gresPerJob)
	return countGPUs(all) > 0
}

// memory is one of --mem, --mem-per-cpu and --mem-per-gpu. For a node or a
// CPU, 0 bytes is all that the node has.
type memory struct {
	per   memoryScope
	bytes int64
}

type memoryScope uint8

const (
	memoryNotGiven memoryScope = iota
	memoryPerNode
	memoryPerCPU
	memoryPerGPU
)

// compiled is a request in the allocator's terms.
type compiled struct {
	ask        cluster.Ask
	unmodelled []string
	defaults   []string // what the site filled in or changed
	options    []string // of a plain job
}

// A site is what compiling needs to know of a cluster.
type site struct {
	setup           *cluster.Setup
	resources       map[string]cluster.Resource
	typedGPUs       bool
	schedulesMemory bool
	compiled        map[request]compiled
	requirements    map[string]*resreq.Requirement // by text
}

func newSite(setup *cluster.Setup) *site {
	s := &site{
		setup:           setup,
		resources:       map[string]cluster.Resource{},
		schedulesMemory: setup.Origin.Scheduler != cluster.Slurm,
		compiled:        map[request]compiled{},
		requirements:    map[string]*resreq.Requirement{},
	}
	for _, resource := range setup.Resources {
		s.resources[resource.Name] = resource
		s.typedGPUs = s.typedGPUs || resource.PartOf == cluster.GPUName
	}
	// A capture gives its partitions a default memory exactly where Slurm counts memory.
	for _, queue := range setup.Queues {
		_, has := defaultMemory(queue)
		s.schedulesMemory = s.schedulesMemory || has
	}
	return s
}

func defaultMemory(queue cluster.Queue) (resreq.Usage, bool) {
	if req := queue.Defaults.Req; req != nil {
		for _, usage := range req.Terms[0].Members[0].Usage {
			if usage.Resource == cluster.MemName {
				return usage, true
			}
		}
	}
	return resreq.Usage{}, false
}

// queue finds the first partition of a list, or the default one. An unknown
// partition has a name and nothing else.
func (s *site) queue(partitions string) cluster.Queue {
	name := firstOf(partitions)
	for _, queue := range s.setup.Queues {
		if queue.Name == name || name == "" {
			return queue
		}
	}
	return cluster.Queue{Name: name}
}

// threads returns the most threads that a core of a partition has.
func (s *site) threads(queue cluster.Queue) int64 {
	names, _ := hostlist.Expand(queue.Hosts, cluster.MaxHosts) // the cluster's own list
	slices.Sort(names)
	most := 1
	for _, host := range s.setup.Hosts {
		if _, member := slices.BinarySearch(names, host.Name); member || queue.Hosts == cluster.AllHosts {
			most = max(most, host.Threads)
		}
	}
	return int64(most)
}

// attribute names a feature's attribute. In select, the name of a resource such as
// "gpu" means how much of it is free, so a feature with that name gets a suffix.
func (s *site) attribute(feature string) string {
	_, isResource := s.resources[feature]
	if isResource || isBuiltIn(feature) ||
		slices.Contains([]string{"hname", "maxslots", "ncpus", "maxmem", "ngpus"}, feature) {
		return feature + "_feature"
	}
	return feature
}

// license names a licence's resource, which must not be that of a node.
func (s *site) license(name string) string {
	name = resourceName(name)
	if resource, taken := s.resources[name]; taken && !resource.Shared || isReserved(name) {
		return name + "_license"
	}
	return name
}

func isBuiltIn(name string) bool {
	return name == cluster.SlotsName || name == cluster.MemName || name == cluster.GPUName
}

// isReserved reports whether the model has its own meaning for a name, which a site's resource therefore cannot take.
func isReserved(name string) bool {
	return isBuiltIn(name) || name == cluster.LimitJobs || name == cluster.LimitHosts
}

// compile is the one path from Slurm's terms to a requirement. It takes a
// plain job's request, or those of a heterogeneous job's components.
func (s *site) compile(requests ...request) (compiled, error) {
	if len(requests) > 1 {
		return s.compileHeterogeneous(requests)
	}
	r := requests[0]
	if known, ok := s.compiled[r]; ok {
		return known, nil
	}
	var c *component
	var terms sizedTerms
	for _, one := range r.bySize() {
		for _, one.licenses = range s.licenseChoices(r.licenses) {
			var err error
			if c, err = s.newComponent(one); err != nil {
				return compiled{}, err
			}
			terms.add(c)
		}
	}
	result := compiled{
		ask: cluster.Ask{
			MinSlots: int(terms.least), MaxSlots: int(terms.most), Req: s.shared(terms.requirement()),
			Queue: r.partition, Hosts: c.candidates, Exclusive: r.exclusive, Switches: r.switches.count, Segment: int(r.segment),
			ExclusiveUser: r.exclusiveUser, Oversubscribe: r.oversubscribe,
		},
		unmodelled: slices.Clip(c.unmodelled),
		defaults:   slices.Clip(c.defaults),
		options:    r.options(),
	}
	s.compiled[r] = result
	return result, nil
}

// licenseChoices splits a:1|b:2, of which either will do. Slurm refuses the
// job if any choice is more than there is, so such a choice is the only one.
func (s *site) licenseChoices(list string) []string {
	const most = 16
	choices := strings.Split(list, "|")
	if len(choices) > most {
		return []string{list}
	}
	for _, choice := range choices {
		licenses, _ := parseLicenses(choice) // what cannot be read is noted when it is compiled
		if slices.ContainsFunc(licenses, func(l gres) bool { return l.count > s.resources[s.license(l.name)].Total }) {
			return []string{choice}
		}
	}
	return choices
}

func (s *site) compileHeterogeneous(requests []request) (compiled, error) {
	if len(requests) > maxComponents {
		return compiled{}, fmt.Errorf("a heterogeneous job may have at most %d components", maxComponents)
	}
	var result compiled
	var slots int64
	term := resreq.Term{Compound: true}
	for _, r := range requests {
		c, err := s.newComponent(r)
		if err != nil {
			return compiled{}, err
		}
		if len(c.choices) > 1 || c.maxSlots > c.minSlots || c.candidates != "" || strings.Contains(r.partition, ",") {
			c.leaveOut("a choice of size, partition, nodes or [features] within a heterogeneous job")
		}
		if r.switches.count > 0 || r.segment > 0 {
			c.leaveOut("--switches or --segment within a heterogeneous job")
		}
		single := c.single(anyOf(c.choices))
		single.Place.Queue, single.Place.Exclusive = c.queue.Name, r.exclusive
		term.Members = append(term.Members, resreq.Member{Count: int(c.minSlots), Single: single})
		slots += c.minSlots
		result.ask.ExclusiveUser = result.ask.ExclusiveUser || r.exclusiveUser
		result.ask.Queue = cmp.Or(result.ask.Queue, c.queue.Name)
		result.unmodelled = lists.AppendNew(result.unmodelled, c.unmodelled...)
		result.defaults = lists.AppendNew(result.defaults, c.defaults...)
	}
	if slots > cluster.MaxTasks {
		return compiled{}, errTooManyCPUs
	}
	result.ask.MinSlots, result.ask.MaxSlots = int(slots), int(slots)
	result.ask.Req = s.shared(&resreq.Requirement{Terms: []resreq.Term{term}})
	return result, nil
}

// shared returns the one copy of a requirement, so that the allocator prepares it once for all the jobs that have it.
func (s *site) shared(req *resreq.Requirement) *resreq.Requirement {
	text := req.String()
	if _, known := s.requirements[text]; !known {
		s.requirements[text] = req
	}
	return s.requirements[text]
}
