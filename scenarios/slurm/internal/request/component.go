package request

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/hostlist"
	"github.com/whypend/whypend/cluster/resreq"
	"github.com/whypend/whypend/cluster/units"
	"github.com/whypend/whypend/scenarios/internal/lists"
	"github.com/whypend/whypend/scenarios/slurm/internal/gres"
	"github.com/whypend/whypend/scenarios/slurm/internal/values"
)

var errTooManyCPUs = fmt.Errorf("a job may ask for at most %d CPUs", cluster.MaxTasks)

// A component is one request on its way to a single requirement. The steps of
// newComponent first fill in what Slurm would derive, then lay out the CPUs,
// and last say what is held with them.
type component struct {
	Request
	site                     *Site
	queue                    cluster.Queue
	perNode, perTask, perJob []gres.Gres

	minSlots, maxSlots int64
	span               resreq.Span
	tasksOnEachNode    int64 // 0 if that can differ from node to node
	usage              []resreq.Usage
	needs              *resreq.Expr   // of every node, besides the constraint
	choices            []*resreq.Expr // of the constraint
	candidates         string         // the only nodes allowed

	unmodelled, defaults []string
}

func (s *Site) newComponent(r Request) (*component, error) {
	c := &component{Request: r, site: s, queue: s.Queue(r.Partition)}
	c.perNode, c.perTask, c.perJob = c.gres(r.GresPerNode), c.gres(r.GresPerTask), c.gres(r.GresPerJob)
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
			Include:   c.Include,
			Exclude:   c.Exclude,
			Cores:     c.OneThreadPerCore || c.OneTaskPerCore && c.CPUsPerTask == 1,
			Bind:      c.Bind,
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
func (c *component) gres(list string) []gres.Gres {
	all, err := gres.Parse(list)
	if err != nil {
		c.leaveOut("the generic resources %.80q", list)
	}
	return slices.DeleteFunc(all, func(g gres.Gres) bool { return g.Count == 0 || g.Name == "cpu" })
}

func (c *component) readConstraint() {
	parsed, err := parseConstraint(c.Constraint, c.site.Attribute)
	if err != nil {
		parsed.choices = []*resreq.Expr{nil}
		c.leaveOut("the constraint %.80q", c.Constraint)
	} else if parsed.counted {
		c.leaveOut("the features with node counts in the constraint %.80q", c.Constraint)
	}
	c.choices = parsed.choices
}

// countNamedNodes applies --nodelist. From 23.02 on it may name more nodes
// than the job takes, and is then a list to choose from.
func (c *component) countNamedNodes() {
	if c.Include == "" {
		return
	}
	count, _ := hostlist.Count(c.Include) // checked where it was read
	if c.MaxNodes > 0 && int64(count) > c.MaxNodes {
		c.candidates, c.Include = c.Include, ""
		return
	}
	c.MinNodes = max(c.MinNodes, int64(count))
}

func (c *component) deriveCountsFromGPUs() {
	onNode, forTask, inAll := gres.CountGPUs(c.perNode), gres.CountGPUs(c.perTask), gres.CountGPUs(c.perJob)
	if c.TasksPerGPU > 0 {
		switch {
		case inAll > 0:
			c.Tasks = cmp.Or(c.Tasks, values.Times(inAll, c.TasksPerGPU))
		case onNode > 0:
			c.TasksPerNode = values.Times(onNode, c.TasksPerGPU)
		case c.Tasks > 0:
			c.perJob = append(c.perJob, gres.Gres{Name: cluster.GPUName, Count: values.CeilDiv(c.Tasks, c.TasksPerGPU)})
		}
	}
	if inAll > 0 && forTask > 0 {
		c.Tasks = cmp.Or(c.Tasks, values.CeilDiv(inAll, forTask))
	}
	if inAll > 0 && onNode > 0 && c.MaxNodes == 0 {
		c.MinNodes = values.CeilDiv(inAll, onNode)
		c.MaxNodes = c.MinNodes
	}
	if onNode > 0 && forTask > 0 && c.Tasks > 0 && c.MaxNodes == 0 {
		c.TasksPerNode = cmp.Or(c.TasksPerNode, max(1, onNode/forTask))
	}
	// The options describe the same GPUs, so only the most exact one is kept.
	if onNode > 0 {
		c.perTask = slices.DeleteFunc(c.perTask, gres.Gres.IsGPU)
	}
	if onNode > 0 || forTask > 0 {
		c.perJob = slices.DeleteFunc(c.perJob, gres.Gres.IsGPU)
	}
	if c.MaxNodes == 1 || c.Tasks == 1 || gres.CountGPUs(c.perJob) == 1 {
		if gres.CountGPUs(c.perJob) == 1 && c.MinNodes <= 1 {
			c.MinNodes, c.MaxNodes = 1, 1
		}
		c.perNode, c.perJob = append(c.perNode, c.perJob...), nil
	}
}

func (c *component) applyGPUDefaults() {
	if gres.CountGPUs(c.perNode)+gres.CountGPUs(c.perTask)+gres.CountGPUs(c.perJob) == 0 {
		c.CPUsPerGPU = 0
		if c.Memory.Per == MemoryPerGPU {
			c.Memory = Memory{}
		}
		return
	}
	defaults := c.queue.Defaults
	if c.CPUsPerTask == 0 && c.CPUsPerGPU == 0 && defaults.CPUsPerGPU > 0 {
		c.CPUsPerGPU = int64(defaults.CPUsPerGPU)
		c.filledIn("CPUs: %d for each GPU, the default of partition %s (DefCpuPerGPU)", c.CPUsPerGPU, c.queue.Name)
	}
	if c.Memory.Per == MemoryNotGiven && defaults.MemPerGPU > 0 {
		c.Memory = Memory{MemoryPerGPU, defaults.MemPerGPU}
		c.filledIn("memory: %s for each GPU, the default of partition %s (DefMemPerGPU)", units.Size(c.Memory.Bytes), c.queue.Name)
	}
}

func (c *component) giveCPUsToGPUs() {
	c.CPUsPerNode = max(c.CPUsPerNode, values.Times(gres.CountGPUs(c.perNode), c.CPUsPerGPU))
	c.CPUsPerTask = max(1, c.CPUsPerTask, values.Times(gres.CountGPUs(c.perTask), c.CPUsPerGPU))
	inAll := gres.CountGPUs(c.perJob)
	if len(c.perJob) != 1 || c.CPUsPerGPU == 0 || values.Times(inAll, c.CPUsPerGPU) < c.Tasks {
		return
	}
	// Each GPU with its CPUs is placed as a task would be.
	if c.Tasks > 0 && c.Tasks < inAll {
		c.MaxNodes = min(cmp.Or(c.MaxNodes, c.Tasks), c.Tasks)
	}
	c.Tasks, c.TasksPerNode, c.CPUsPerTask = inAll, 0, c.CPUsPerGPU
	c.perJob[0].Count = 1
	c.perTask, c.perJob = append(c.perTask, c.perJob[0]), nil
}

// applyMemoryBounds follows MaxMemPerCPU, under which Slurm adds CPUs rather than refuse.
func (c *component) applyMemoryBounds() {
	most := c.queue.MaxMemPerCPU
	if most == 0 || c.Memory.Bytes <= most {
		return
	}
	factor := values.CeilDiv(c.Memory.Bytes, most)
	switch {
	case c.Memory.Per == MemoryPerCPU:
		c.CPUsPerTask = values.Times(c.CPUsPerTask, factor)
		c.Memory.Bytes = values.CeilDiv(values.CeilDiv(c.Memory.Bytes, values.Megabyte), factor) * values.Megabyte
		c.filledIn("CPUs: raised to %d for each task, as partition %s allows %s for each CPU (MaxMemPerCPU)",
			c.CPUsPerTask, c.queue.Name, units.Size(most))
	case c.Memory.Per == MemoryPerNode && factor > max(c.CPUsPerNode, values.Times(c.CPUsPerTask, max(1, c.TasksPerNode))):
		c.CPUsPerNode = factor
		c.filledIn("CPUs: at least %d on each node, as partition %s allows %s for each CPU (MaxMemPerCPU)",
			factor, c.queue.Name, units.Size(most))
	}
}

// layOut turns counts of nodes, tasks and CPUs into slots and a span.
func (c *component) layOut() {
	least := max(1, c.MinNodes)
	if c.Tasks == 0 {
		most := max(least, c.MaxNodes)
		if c.MaxNodes == 0 {
			most = max(least, gres.CountGPUs(c.perJob)) // --gpus takes as many nodes as it needs
		}
		c.layOutEvenly(least, most, max(1, c.TasksPerNode))
		return
	}
	least = min(least, c.Tasks)
	most := min(max(least, cmp.Or(c.MaxNodes, c.Tasks)), c.Tasks)
	cpus := values.Times(c.Tasks, c.CPUsPerTask)
	if c.TasksPerNode > 0 {
		switch nodes := values.CeilDiv(c.Tasks, c.TasksPerNode); {
		case nodes > most:
			c.leaveOut("--ntasks-per-node, as the tasks do not fit on the nodes asked for; Slurm refuses such a job")
		case nodes < least: // Slurm gives every node room for that many
			c.layOutEvenly(least, least, c.TasksPerNode)
			return
		case c.Tasks%c.TasksPerNode == 0 || nodes == 1 || c.CPUsPerNode > c.CPUsPerTask:
			c.layOutEvenly(nodes, nodes, min(c.Tasks, c.TasksPerNode))
			return
		default:
			c.minSlots, c.maxSlots = cpus, cpus
			c.span = resreq.Span{Tile: int(values.Times(c.TasksPerNode, c.CPUsPerTask)), Block: c.block()}
			return
		}
	}
	if least == c.Tasks || c.CPUsPerNode > c.CPUsPerTask && values.Times(least, c.CPUsPerNode) >= cpus {
		c.layOutEvenly(least, least, values.CeilDiv(c.Tasks, least))
		return
	}
	c.minSlots, c.maxSlots, c.span.Block = cpus, cpus, c.block()
	if least > 1 || most < c.Tasks {
		c.span.MinHosts, c.span.MaxHosts = int(least), int(most)
	}
	if most > 1 && c.CPUsPerNode > c.CPUsPerTask && c.TasksPerNode == 0 {
		c.leaveOut("the least of %d CPUs on each node", c.CPUsPerNode)
	}
}

// layOutEvenly gives each of least to most nodes the same tasks.
func (c *component) layOutEvenly(least, most, tasks int64) {
	cpus := max(values.Times(tasks, c.CPUsPerTask), c.CPUsPerNode)
	c.tasksOnEachNode = tasks
	c.minSlots = values.Times(least, cpus)
	c.maxSlots = values.Times(min(most, cluster.MaxTasks/cpus), cpus)
	switch {
	case most == 1 && c.TasksPerNode <= 1:
		c.span = resreq.Span{MinHosts: 1, MaxHosts: 1, Block: c.block()}
	case least == most && cpus%c.CPUsPerTask == 0:
		c.span = resreq.Span{Tile: int(cpus), Block: c.block()}
	default: // a range of sizes steps by the block
		c.span = resreq.Span{Tile: int(cpus), Block: int(cpus)}
	}
}

func (c *component) block() int {
	if c.CPUsPerTask == 1 {
		return 0
	}
	return int(c.CPUsPerTask)
}

// readPreference puts the features of --prefer before those of the constraint. Slurm tries them in its place.
func (c *component) readPreference() {
	if c.Prefer == "" {
		return
	}
	parsed, err := parseConstraint(c.Prefer, c.site.Attribute)
	if err != nil || parsed.counted {
		c.leaveOut("--prefer=%.80s", c.Prefer)
		return
	}
	c.choices = append(parsed.choices, c.choices...)
}

// tieToSockets applies --gres-flags=enforce-binding and --ntasks-per-socket, and notes what cannot be.
func (c *component) tieToSockets() {
	if c.NodeCounts != "" {
		c.leaveOut("a list of node counts (any count in its range is taken)")
	}
	c.Bind = c.Bind && c.AsksForGPUs()
	if !c.Bind && c.TasksPerSocket == 0 {
		return
	}
	if !slices.ContainsFunc(c.site.Setup.Hosts, func(h cluster.Host) bool { return h.Sockets > 0 }) {
		c.leaveOut("--gres-flags=enforce-binding or --ntasks-per-socket, as it is not known which sockets are in use")
		c.Bind, c.TasksPerSocket = false, 0
	}
}

func (c *component) cpusPerSocket() int {
	return int(min(values.Times(c.TasksPerSocket, c.CPUsPerTask), cluster.MaxTasks))
}
