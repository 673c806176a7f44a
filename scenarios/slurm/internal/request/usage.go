package request

import (
	"fmt"
	"slices"
	"strings"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/resreq"
	"github.com/whypend/whypend/scenarios/slurm/internal/gres"
	"github.com/whypend/whypend/scenarios/slurm/internal/values"
)

// hold adds to what the job holds of a resource.
func (c *component) hold(resource string, amount int64, scope resreq.Scope) {
	for i, held := range c.usage {
		if held.Resource != resource {
			continue
		}
		if held.Scope == scope {
			c.usage[i].Amount = min(held.Amount, cluster.MaxTotal-amount) + amount
		} else {
			c.leaveOut("a second way of asking for %s", resource)
		}
		return
	}
	size := resource == cluster.MemName || c.site.Resources[resource].Size
	c.usage = append(c.usage, resreq.Usage{Resource: resource, Amount: amount, Size: size, Scope: scope})
}

// holdForEachTask counts for a Slurm task, which is CPUsPerTask of our tasks.
func (c *component) holdForEachTask(resource string, amount int64) {
	switch {
	case c.tasksOnEachNode > 0:
		c.hold(resource, values.Times(amount, c.tasksOnEachNode), resreq.PerHost)
	case c.CPUsPerTask == 1:
		c.hold(resource, amount, resreq.PerTask)
	default:
		c.hold(resource, amount, resreq.PerBlock)
	}
}

func (c *component) holdMemory() {
	per, bytes := c.Memory.Per, c.Memory.Bytes
	switch {
	case !c.site.SchedulesMemory:
		// Nothing is held, but a node must still be as large as --mem.
		if per == MemoryPerNode && bytes > 0 {
			if req, _, err := resreq.Parse(fmt.Sprintf("select[maxmem>=%d]", bytes/values.Megabyte), resreq.Site{}); err == nil {
				c.needs = req.Terms[0].Members[0].Select
			}
		}
	case per == MemoryNotGiven:
		// The allocator applies the default, but would count the threads that stay unused.
		if usage, _ := DefaultMemory(c.queue); c.OneThreadPerCore && usage.Scope == resreq.PerSlot {
			c.holdMemoryForCores(usage.Amount)
		}
	case bytes == 0:
		c.usage = append(c.usage, AllMemory())
	case per == MemoryPerNode:
		c.hold(cluster.MemName, bytes, resreq.PerHost)
	case per == MemoryPerCPU && c.OneThreadPerCore:
		c.holdMemoryForCores(bytes)
	case per == MemoryPerCPU:
		c.hold(cluster.MemName, bytes, resreq.PerSlot)
	case gres.CountGPUs(c.perNode) > 0:
		c.hold(cluster.MemName, values.Times(bytes, gres.CountGPUs(c.perNode)), resreq.PerHost)
	case gres.CountGPUs(c.perTask) > 0:
		c.holdForEachTask(cluster.MemName, values.Times(bytes, gres.CountGPUs(c.perTask)))
	default:
		c.hold(cluster.MemName, bytes, resreq.PerUnit)
	}
}

// holdMemoryForCores charges for one thread of each core that the job takes.
func (c *component) holdMemoryForCores(bytes int64) {
	if c.Exclusive || c.queue.Exclusive {
		c.hold(cluster.MemName, bytes/c.site.threads(c.queue), resreq.PerSlot)
	} else {
		c.hold(cluster.MemName, bytes, resreq.PerTask)
	}
}

// AllMemory is the usage of a job that takes all the memory of each node.
func AllMemory() resreq.Usage { return resreq.Usage{Resource: cluster.MemName, Size: true, All: true} }

func (c *component) holdGres() {
	for _, g := range c.perNode {
		if resource, held := c.resourceFor(g); held {
			c.hold(resource, g.Count, resreq.PerHost)
		}
	}
	for _, g := range c.perTask {
		if resource, held := c.resourceFor(g); held {
			c.holdForEachTask(resource, g.Count)
		}
	}
	for i, g := range c.perJob {
		if i > 0 {
			c.leaveOut("a second total for the job, of %s", g.Resource())
		} else if resource, held := c.resourceFor(g); held {
			c.hold(resource, g.Count, resreq.Pooled)
		}
	}
}

// resourceFor names what a job holds for a gres, and notes what a node needs besides.
func (c *component) resourceFor(g gres.Gres) (resource string, held bool) {
	resource = g.Resource()
	if _, declared := c.site.Resources[resource]; declared || resource == cluster.GPUName {
		return resource, true
	}
	if g.IsGPU() && !c.site.typedGPUs {
		c.needs = resreq.And(c.needs, resreq.Or(resreq.Equal("model", g.Model), resreq.Equal("gpu_model", g.Model)))
		return cluster.GPUName, true
	}
	attribute := g.UnconsumedAttribute()
	for _, host := range c.site.Setup.Hosts {
		if slices.ContainsFunc(host.Attrs, func(a cluster.Attr) bool { return a.Name == attribute }) {
			c.needs = resreq.And(c.needs, resreq.Name(attribute))
			c.leaveOut("how much %s a node must have (no_consume)", g.Name)
			return "", false
		}
	}
	return resource, true
}

func (c *component) holdLicenses() {
	list, _, either := strings.Cut(c.Licenses, "|")
	licenses, err := gres.ParseLicenses(list)
	if err != nil || either {
		c.leaveOut("the choice of licences %.80q", c.Licenses)
	}
	for _, license := range licenses {
		if license.Count > 0 {
			c.hold(c.site.License(license.Name), license.Count, resreq.PerJob)
		}
	}
}
