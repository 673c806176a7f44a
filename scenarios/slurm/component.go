package slurm

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/hostlist"
	"github.com/whypend/whypend/cluster/resreq"
	"github.com/whypend/whypend/cluster/units"
	"github.com/whypend/whypend/scenarios/internal/lists"
)

var errTooManyCPUs = fmt.Errorf("a job may ask for at most %d CPUs", cluster.MaxTasks)

// A component is one request on its way to a single requirement. The steps of
// newComponent first fill in what Slurm would derive, then lay out the CPUs,
// and last say what is held with them.
type component struct {
	request
	site                     *site
	queue                    cluster.Queue
	perNode, perTask, perJob []gres

	minSlots, maxSlots int64
	span               resreq.Span
	tasksOnEachNode    int64 // 0 if that can differ from node to node
	usage              []resreq.Usage
	needs              *resreq.Expr   // of every node, besides the constraint
	choices            []*resreq.Expr // of the constraint
	candidates         string         // the only nodes allowed

	unmodelled, defaults []string
}

func (s *site) newComponent(r request) (*component, error) {
	c := &component{request: r, site: s, queue: s.queue(r.partition)}
	c.perNode, c.perTask, c.perJob = c.gres(r.gresPerNode), c.gres(r.gresPerTask), c.gres(r.gresPerJob)
	c.readConstraint()
	c.readPreference()
	c.tieToSockets()
	c.countNamedNodes()
	c.deriveCountsFromGPUs()
	c.applyGPUDefaults()
	c.giveCPUsToGPUs()
	c.applyMemoryBounds()
	c.layOut()
	if c.minSlots > cluster.MaxTasks {
		return nil, errTooManyCPUs
	}
	c.holdMemory()
	c.holdGres()
	c.holdLicenses()
	return c, nil
}

func (c *component) single(choice *resreq.Expr) resreq.Single {
	return resreq.Single{
		Select: resreq.And(choice, c.needs),
		Usage:  c.usage,
		Span:   c.span,
		Place: resreq.Place{
			Include:   c.include,
			Exclude:   c.exclude,
			Cores:     c.oneThreadPerCore || c.oneTaskPerCore && c.cpusPerTask == 1,
			Bind:      c.bind,
			PerSocket: c.cpusPerSocket(),
		},
	}
}

func (c *component) leaveOut(format string, args ...any) {
	c.unmodelled = lists.AppendNew(c.unmodelled, fmt.Sprintf(format, args...))
}

func (c *component) filledIn(format string, args ...any) {
	c.defaults = append(c.defaults, fmt.Sprintf(format, args...))
}

// gres reads a list. sbatch has checked its own, so one that cannot be read
// comes from a release that we do not know, and must not cost the whole capture.
func (c *component) gres(list string) []gres {
	all, err := parseGres(list)
	if err != nil {
		c.leaveOut("the generic resources %.80q", list)
	}
	return slices.DeleteFunc(all, func(g gres) bool { return g.count == 0 || g.name == "cpu" })
}

func (c *component) readConstraint() {
	parsed, err := parseConstraint(c.constraint, c.site.attribute)
	if err != nil {
		parsed.choices = []*resreq.Expr{nil}
		c.leaveOut("the constraint %.80q", c.constraint)
	} else if parsed.counted {
		c.leaveOut("the features with node counts in the constraint %.80q", c.constraint)
	}
	c.choices = parsed.choices
}

// countNamedNodes applies --nodelist. From 23.02 on it may name more nodes
// than the job takes, and is then a list to choose from.
func (c *component) countNamedNodes() {
	if c.include == "" {
		return
	}
	count, _ := hostlist.Count(c.include) // checked where it was read
	if c.maxNodes > 0 && int64(count) > c.maxNodes {
		c.candidates, c.include = c.include, ""
		return
	}
	c.minNodes = max(c.minNodes, int64(count))
}

func (c *component) deriveCountsFromGPUs() {
	onNode, forTask, inAll := countGPUs(c.perNode), countGPUs(c.perTask), countGPUs(c.perJob)
	if c.tasksPerGPU > 0 {
		switch {
		case inAll > 0:
			c.tasks = cmp.Or(c.tasks, times(inAll, c.tasksPerGPU))
		case onNode > 0:
			c.tasksPerNode = times(onNode, c.tasksPerGPU)
		case c.tasks > 0:
			c.perJob = append(c.perJob, gres{name: cluster.GPUName, count: ceilDiv(c.tasks, c.tasksPerGPU)})
		}
	}
	if inAll > 0 && forTask > 0 {
		c.tasks = cmp.Or(c.tasks, ceilDiv(inAll, forTask))
	}
	if inAll > 0 && onNode > 0 && c.maxNodes == 0 {
		c.minNodes = ceilDiv(inAll, onNode)
		c.maxNodes = c.minNodes
	}
	if onNode > 0 && forTask > 0 && c.tasks > 0 && c.maxNodes == 0 {
		c.tasksPerNode = cmp.Or(c.tasksPerNode, max(1, onNode/forTask))
	}
	// The options describe the same GPUs, so only the most exact one is kept.
	if onNode > 0 {
		c.perTask = slices.DeleteFunc(c.perTask, gres.isGPU)
	}
	if onNode > 0 || forTask > 0 {
		c.perJob = slices.DeleteFunc(c.perJob, gres.isGPU)
	}
	if c.maxNodes == 1 || c.tasks == 1 || countGPUs(c.perJob) == 1 {
		if countGPUs(c.perJob) == 1 && c.minNodes <= 1 {
			c.minNodes, c.maxNodes = 1, 1
		}
		c.perNode, c.perJob = append(c.perNode, c.perJob...), nil
	}
}

func (c *component) applyGPUDefaults() {
	if countGPUs(c.perNode)+countGPUs(c.perTask)+countGPUs(c.perJob) == 0 {
		c.cpusPerGPU = 0
		if c.memory.per == memoryPerGPU {
			c.memory = memory{}
		}
		return
	}
	defaults := c.queue.Defaults
	if c.cpusPerTask == 0 && c.cpusPerGPU == 0 && defaults.CPUsPerGPU > 0 {
		c.cpusPerGPU = int64(defaults.CPUsPerGPU)
		c.filledIn("CPUs: %d for each GPU, the default of partition %s (DefCpuPerGPU)", c.cpusPerGPU, c.queue.Name)
	}
	if c.memory.per == memoryNotGiven && defaults.MemPerGPU > 0 {
		c.memory = memory{memoryPerGPU, defaults.MemPerGPU}
		c.filledIn("memory: %s for each GPU, the default of partition %s (DefMemPerGPU)", units.Size(c.memory.bytes), c.queue.Name)
	}
}

func (c *component) giveCPUsToGPUs() {
	c.cpusPerNode = max(c.cpusPerNode, times(countGPUs(c.perNode), c.cpusPerGPU))
	c.cpusPerTask = max(1, c.cpusPerTask, times(countGPUs(c.perTask), c.cpusPerGPU))
	inAll := countGPUs(c.perJob)
	if len(c.perJob) != 1 || c.cpusPerGPU == 0 || times(inAll, c.cpusPerGPU) < c.tasks {
		return
	}
	// Each GPU with its CPUs is placed as a task would be.
	if c.tasks > 0 && c.tasks < inAll {
		c.maxNodes = min(cmp.Or(c.maxNodes, c.tasks), c.tasks)
	}
	c.tasks, c.tasksPerNode, c.cpusPerTask = inAll, 0, c.cpusPerGPU
	c.perJob[0].count = 1
	c.perTask, c.perJob = append(c.perTask, c.perJob[0]), nil
}

// applyMemoryBounds follows MaxMemPerCPU, under which Slurm adds CPUs rather than refuse.
func (c *component) applyMemoryBounds() {
	most := c.queue.MaxMemPerCPU
	if most == 0 || c.memory.bytes <= most {
		return
	}
	factor := ceilDiv(c.memory.bytes, most)
	switch {
	case c.memory.per == memoryPerCPU:
		c.cpusPerTask = times(c.cpusPerTask, factor)
		c.memory.bytes = ceilDiv(ceilDiv(c.memory.bytes, megabyte), factor) * megabyte
		c.filledIn("CPUs: raised to %d for each task, as partition %s allows %s for each CPU (MaxMemPerCPU)",
			c.cpusPerTask, c.queue.Name, units.Size(most))
	case c.memory.per == memoryPerNode && factor > max(c.cpusPerNode, times(c.cpusPerTask, max(1, c.tasksPerNode))):
		c.cpusPerNode = factor
		c.filledIn("CPUs: at least %d on each node, as partition %s allows %s for each CPU (MaxMemPerCPU)",
			factor, c.queue.Name, units.Size(most))
	}
}

// layOut turns counts of nodes, tasks and CPUs into slots and a span.
func (c *component) layOut() {
	least := max(1, c.minNodes)
	if c.tasks == 0 {
		most := max(least, c.maxNodes)
		if c.maxNodes == 0 {
			most = max(least, countGPUs(c.perJob)) // --gpus takes as many nodes as it needs
		}
		c.layOutEvenly(least, most, max(1, c.tasksPerNode))
		return
	}
	least = min(least, c.tasks)
	most := min(max(least, cmp.Or(c.maxNodes, c.tasks)), c.tasks)
	cpus := times(c.tasks, c.cpusPerTask)
	if c.tasksPerNode > 0 {
		switch nodes := ceilDiv(c.tasks, c.tasksPerNode); {
		case nodes > most:
			c.leaveOut("--ntasks-per-node, as the tasks do not fit on the nodes asked for; Slurm refuses such a job")
		case nodes < least: // Slurm gives every node room for that many
			c.layOutEvenly(least, least, c.tasksPerNode)
			return
		case c.tasks%c.tasksPerNode == 0 || nodes == 1 || c.cpusPerNode > c.cpusPerTask:
			c.layOutEvenly(nodes, nodes, min(c.tasks, c.tasksPerNode))
			return
		default:
			c.minSlots, c.maxSlots = cpus, cpus
			c.span = resreq.Span{Tile: int(times(c.tasksPerNode, c.cpusPerTask)), Block: c.block()}
			return
		}
	}
	if least == c.tasks || c.cpusPerNode > c.cpusPerTask && times(least, c.cpusPerNode) >= cpus {
		c.layOutEvenly(least, least, ceilDiv(c.tasks, least))
		return
	}
	c.minSlots, c.maxSlots, c.span.Block = cpus, cpus, c.block()
	if least > 1 || most < c.tasks {
		c.span.MinHosts, c.span.MaxHosts = int(least), int(most)
	}
	if most > 1 && c.cpusPerNode > c.cpusPerTask && c.tasksPerNode == 0 {
		c.leaveOut("the least of %d CPUs on each node", c.cpusPerNode)
	}
}

// layOutEvenly gives each of least to most nodes the same tasks.
func (c *component) layOutEvenly(least, most, tasks int64) {
	cpus := max(times(tasks, c.cpusPerTask), c.cpusPerNode)
	c.tasksOnEachNode = tasks
	c.minSlots = times(least, cpus)
	c.maxSlots = times(min(most, cluster.MaxTasks/cpus), cpus)
	switch {
	case most == 1 && c.tasksPerNode <= 1:
		c.span = resreq.Span{MinHosts: 1, MaxHosts: 1, Block: c.block()}
	case least == most && cpus%c.cpusPerTask == 0:
		c.span = resreq.Span{Tile: int(cpus), Block: c.block()}
	default: // a range of sizes steps by the block
		c.span = resreq.Span{Tile: int(cpus), Block: int(cpus)}
	}
}

func (c *component) block() int {
	if c.cpusPerTask == 1 {
		return 0
	}
	return int(c.cpusPerTask)
}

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
	size := resource == cluster.MemName || c.site.resources[resource].Size
	c.usage = append(c.usage, resreq.Usage{Resource: resource, Amount: amount, Size: size, Scope: scope})
}

// holdForEachTask counts for a Slurm task, which is cpusPerTask of our tasks.
func (c *component) holdForEachTask(resource string, amount int64) {
	switch {
	case c.tasksOnEachNode > 0:
		c.hold(resource, times(amount, c.tasksOnEachNode), resreq.PerHost)
	case c.cpusPerTask == 1:
		c.hold(resource, amount, resreq.PerTask)
	default:
		c.hold(resource, amount, resreq.PerBlock)
	}
}

func (c *component) holdMemory() {
	per, bytes := c.memory.per, c.memory.bytes
	switch {
	case !c.site.schedulesMemory:
		// Nothing is held, but a node must still be as large as --mem.
		if per == memoryPerNode && bytes > 0 {
			if req, _, err := resreq.Parse(fmt.Sprintf("select[maxmem>=%d]", bytes/megabyte), resreq.Site{}); err == nil {
				c.needs = req.Terms[0].Members[0].Select
			}
		}
	case per == memoryNotGiven:
		// The allocator applies the default, but would count the threads that stay unused.
		if usage, _ := defaultMemory(c.queue); c.oneThreadPerCore && usage.Scope == resreq.PerSlot {
			c.holdMemoryForCores(usage.Amount)
		}
	case bytes == 0:
		c.usage = append(c.usage, allMemory())
	case per == memoryPerNode:
		c.hold(cluster.MemName, bytes, resreq.PerHost)
	case per == memoryPerCPU && c.oneThreadPerCore:
		c.holdMemoryForCores(bytes)
	case per == memoryPerCPU:
		c.hold(cluster.MemName, bytes, resreq.PerSlot)
	case countGPUs(c.perNode) > 0:
		c.hold(cluster.MemName, times(bytes, countGPUs(c.perNode)), resreq.PerHost)
	case countGPUs(c.perTask) > 0:
		c.holdForEachTask(cluster.MemName, times(bytes, countGPUs(c.perTask)))
	default:
		c.hold(cluster.MemName, bytes, resreq.PerUnit)
	}
}

// holdMemoryForCores charges for one thread of each core that the job takes.
func (c *component) holdMemoryForCores(bytes int64) {
	if c.exclusive || c.queue.Exclusive {
		c.hold(cluster.MemName, bytes/c.site.threads(c.queue), resreq.PerSlot)
	} else {
		c.hold(cluster.MemName, bytes, resreq.PerTask)
	}
}

func allMemory() resreq.Usage { return resreq.Usage{Resource: cluster.MemName, Size: true, All: true} }

func (c *component) holdGres() {
	for _, g := range c.perNode {
		if resource, held := c.resourceFor(g); held {
			c.hold(resource, g.count, resreq.PerHost)
		}
	}
	for _, g := range c.perTask {
		if resource, held := c.resourceFor(g); held {
			c.holdForEachTask(resource, g.count)
		}
	}
	for i, g := range c.perJob {
		if i > 0 {
			c.leaveOut("a second total for the job, of %s", g.resource())
		} else if resource, held := c.resourceFor(g); held {
			c.hold(resource, g.count, resreq.Pooled)
		}
	}
}

// resourceFor names what a job holds for a gres, and notes what a node needs besides.
func (c *component) resourceFor(g gres) (resource string, held bool) {
	resource = g.resource()
	if _, declared := c.site.resources[resource]; declared || resource == cluster.GPUName {
		return resource, true
	}
	if g.isGPU() && !c.site.typedGPUs {
		c.needs = resreq.And(c.needs, resreq.Or(resreq.Equal("model", g.model), resreq.Equal("gpu_model", g.model)))
		return cluster.GPUName, true
	}
	attribute := g.unconsumedAttribute()
	for _, host := range c.site.setup.Hosts {
		if slices.ContainsFunc(host.Attrs, func(a cluster.Attr) bool { return a.Name == attribute }) {
			c.needs = resreq.And(c.needs, resreq.Name(attribute))
			c.leaveOut("how much %s a node must have (no_consume)", g.name)
			return "", false
		}
	}
	return resource, true
}

// unconsumedAttribute marks the nodes that have a no_consume gres.
func (g gres) unconsumedAttribute() string { return g.resource() + "_gres" }

func (c *component) holdLicenses() {
	list, _, either := strings.Cut(c.licenses, "|")
	licenses, err := parseLicenses(list)
	if err != nil || either {
		c.leaveOut("the choice of licences %.80q", c.licenses)
	}
	for _, license := range licenses {
		if license.count > 0 {
			c.hold(c.site.license(license.name), license.count, resreq.PerJob)
		}
	}
}
