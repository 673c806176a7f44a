package request

import (
	"cmp"
	"slices"
	"strings"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/hostlist"
	"github.com/whypend/whypend/cluster/resreq"
	"github.com/whypend/whypend/scenarios/slurm/internal/gres"
	"github.com/whypend/whypend/scenarios/slurm/internal/values"
)

// A Site is what compiling needs to know of a cluster.
type Site struct {
	Setup           *cluster.Setup
	Resources       map[string]cluster.Resource
	typedGPUs       bool
	SchedulesMemory bool
	compiled        map[Request]Compiled
	requirements    map[string]*resreq.Requirement // by text
}

func NewSite(setup *cluster.Setup) *Site {
	s := &Site{
		Setup:           setup,
		Resources:       map[string]cluster.Resource{},
		SchedulesMemory: setup.Origin.Scheduler != cluster.Slurm,
		compiled:        map[Request]Compiled{},
		requirements:    map[string]*resreq.Requirement{},
	}
	for _, resource := range setup.Resources {
		s.Resources[resource.Name] = resource
		s.typedGPUs = s.typedGPUs || resource.PartOf == cluster.GPUName
	}
	// A capture gives its partitions a default memory exactly where Slurm counts memory.
	for _, queue := range setup.Queues {
		_, has := DefaultMemory(queue)
		s.SchedulesMemory = s.SchedulesMemory || has
	}
	return s
}

// DefaultMemory returns the memory of a job that asks for none in a partition, if that has a default.
func DefaultMemory(queue cluster.Queue) (resreq.Usage, bool) {
	if req := queue.Defaults.Req; req != nil {
		for _, usage := range req.Terms[0].Members[0].Usage {
			if usage.Resource == cluster.MemName {
				return usage, true
			}
		}
	}
	return resreq.Usage{}, false
}

// Queue finds the first partition of a list, or the default one. An unknown
// partition has a name and nothing else.
func (s *Site) Queue(partitions string) cluster.Queue {
	name := values.First(partitions)
	for _, queue := range s.Setup.Queues {
		if queue.Name == name || name == "" {
			return queue
		}
	}
	return cluster.Queue{Name: name}
}

// threads returns the most threads that a core of a partition has.
func (s *Site) threads(queue cluster.Queue) int64 {
	names, _ := hostlist.Expand(queue.Hosts, cluster.MaxHosts) // the cluster's own list
	slices.Sort(names)
	most := 1
	for _, host := range s.Setup.Hosts {
		if _, member := slices.BinarySearch(names, host.Name); member || queue.Hosts == cluster.AllHosts {
			most = max(most, host.Threads)
		}
	}
	return int64(most)
}

// Attribute names a feature's attribute. In select, the name of a resource such as
// "gpu" means how much of it is free, so a feature with that name gets a suffix.
func (s *Site) Attribute(feature string) string {
	_, isResource := s.Resources[feature]
	if isResource || isBuiltIn(feature) ||
		slices.Contains([]string{"hname", "maxslots", "ncpus", "maxmem", "ngpus"}, feature) {
		return feature + "_feature"
	}
	return feature
}

// License names a licence's resource, which must not be that of a node.
func (s *Site) License(name string) string {
	name = gres.ResourceName(name)
	if resource, taken := s.Resources[name]; taken && !resource.Shared || IsReserved(name) {
		return name + "_license"
	}
	return name
}

func isBuiltIn(name string) bool {
	return name == cluster.SlotsName || name == cluster.MemName || name == cluster.GPUName
}

// IsReserved reports whether the model has its own meaning for a name, which a site's resource therefore cannot take.
func IsReserved(name string) bool {
	return isBuiltIn(name) || name == cluster.LimitJobs || name == cluster.LimitHosts
}

// ResourceOfTRES returns the resource that a name such as cpu or gres/gpu:a100 counts, and whether the site has it.
func (s *Site) ResourceOfTRES(tres string) (string, bool) {
	switch kind, name, _ := strings.Cut(tres, "/"); kind {
	case "cpu":
		return cluster.SlotsName, true
	case "mem":
		return cluster.MemName, true
	case "node":
		return cluster.LimitHosts, true
	case "billing":
		return cluster.LimitBilling, true
	case "gres", "license":
		resource := gres.ResourceName(strings.Replace(name, ":", ".", 1))
		if kind == "license" {
			resource = s.License(name)
		}
		_, declared := s.Resources[resource]
		return resource, declared || resource == cluster.GPUName
	}
	return "", false
}

// ByPriority puts a job's several QOS in the order in which Slurm tries them.
func (s *Site) ByPriority(qos string) string {
	if !strings.Contains(qos, ",") {
		return qos
	}
	priority := func(name string) int64 { return cmp.Or(s.Setup.FindQOS(name), &cluster.QOS{}).Priority }
	choices := values.List(qos)
	slices.SortStableFunc(choices, func(a, b string) int { return cmp.Compare(priority(b), priority(a)) })
	return strings.Join(choices, ",")
}
