package slurm

import (
	"cmp"
	"iter"
	"slices"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/hostlist"
	"github.com/whypend/whypend/cluster/resreq"
	"github.com/whypend/whypend/scenarios/internal/lists"
	"github.com/whypend/whypend/scenarios/slurm/internal/bound"
	"github.com/whypend/whypend/scenarios/slurm/internal/record"
	"github.com/whypend/whypend/scenarios/slurm/internal/request"
	"github.com/whypend/whypend/scenarios/slurm/internal/values"
)

func (r *reader) readPartitions() {
	memory := r.schedulesMemory()
	var gaps tally
	for _, p := range r.allPartitions() {
		queue := r.readPartition(p, memory)
		if p.Get("Default") == "YES" {
			r.out.Queues = slices.Insert(r.out.Queues, 0, queue)
		} else {
			r.out.Queues = append(r.out.Queues, queue)
		}
		missing := r.unlistedNodes(p)
		gaps.add(len(missing) > 0 && r.rules.ListsCloudNodes, "nodes that a partition names, but that are not listed, are left out (%s)", hostlist.Fold(missing))
		gaps.add(len(missing) > 0 && !r.rules.ListsCloudNodes,
			"nodes that are not listed are left out, though this release hides cloud nodes that it can start (%s)", hostlist.Fold(missing))
		gaps.add(p.Get("AllowGroups") != "" && p.Get("AllowGroups") != "ALL",
			"who is in AllowGroups is not known, so everyone may use partition %s", queue.Name)
		gaps.add(p.Get("ReqResv") == "YES", "that jobs need a reservation (ReqResv) is not modelled in partition %s", queue.Name)
		gaps.add(p.Get("LLN") == "YES", "LLN is not modelled: jobs may get other nodes in partition %s", queue.Name)
		gaps.add(p.Get("OverTimeLimit") != "" && p.Get("OverTimeLimit") != "0",
			"OverTimeLimit is not modelled: jobs may end later than forecast in partition %s", queue.Name)
	}
	gaps.report(r.gap)
	if r.defaultIsUnknown() {
		r.gap("the capture does not say which partition is the default; a job that names none is taken to go to %s", r.out.Queues[0].Name)
	}
	r.site = request.NewSite(&r.out.Setup)
}

// listedQueues yields each partition's record, with the queue that readPartitions has made of it.
func (r *reader) listedQueues() iter.Seq2[*record.Record, *cluster.Queue] {
	return func(yield func(*record.Record, *cluster.Queue) bool) {
		for _, p := range r.partitions {
			i := slices.IndexFunc(r.out.Queues, func(q cluster.Queue) bool { return q.Name == p.Name() })
			if !yield(p, &r.out.Queues[i]) {
				return
			}
		}
	}
}

// defaultIsUnknown reports whether no partition says if it is the default, as in JSON before 26.05.
func (r *reader) defaultIsUnknown() bool {
	return len(r.partitions) > 1 && !slices.ContainsFunc(r.partitions, func(p *record.Record) bool { return p.Has("Default") })
}

// unlistedNodes returns those of a partition's nodes that have no record.
func (r *reader) unlistedNodes(p *record.Record) []string {
	if !r.present[nodesFile] || p.Get("Nodes") == "ALL" {
		return nil
	}
	return slices.DeleteFunc(p.Expand("Nodes", p.Get("Nodes")), r.isListed)
}

// allPartitions adds to the listed partitions those that only nodes or jobs
// name, since the list may be missing, or leave out hidden ones.
func (r *reader) allPartitions() []*record.Record {
	var all []*record.Record
	listed := map[string]bool{}
	for _, p := range r.partitions {
		if !listed[p.Name()] {
			listed[p.Name()], all = true, append(all, p)
		}
	}
	var names []string
	members := map[string][]string{}
	meet := func(list string) []string {
		partitions := values.List(list)
		for _, name := range partitions {
			if _, met := members[name]; !met && !listed[name] {
				members[name], names = nil, append(names, name)
			}
		}
		return partitions
	}
	nodesSay := false
	for _, node := range r.nodes {
		nodesSay = nodesSay || node.Has("Partitions")
		for _, name := range meet(node.Get("Partitions")) {
			if !listed[name] {
				members[name] = append(members[name], node.Name())
			}
		}
	}
	for job := range record.DifferingIn(r.jobs, "Partition") {
		meet(job.Get("Partition"))
	}
	if len(all)+len(names) == 0 {
		names, nodesSay = []string{cluster.DefaultQueue}, false
	}
	if r.present[partitionsFile] && len(names) > 0 {
		r.gap("%s leaves out partition %s, whose limits and defaults are therefore unknown", partitionsFile, lists.SomeOf(names))
	}
	for _, name := range names {
		p := record.New(partitionLayout(), r.config.File, 0)
		p.Set("PartitionName", name)
		if p.Set("Nodes", "ALL"); nodesSay {
			p.Set("Nodes", hostlist.Fold(members[name]))
		}
		all = append(all, p)
	}
	return all
}

// schedulesMemory reports whether jobs hold memory. Without the configuration,
// a cluster that has CPUs in use but no memory shows that they do not.
func (r *reader) schedulesMemory() bool {
	if r.config.Has("SelectTypeParameters") {
		return r.settingHas("SelectTypeParameters", "memory")
	}
	var cpusInUse, sized bool
	for _, node := range r.nodes {
		if node.Memory("AllocMem") > 0 {
			return true
		}
		cpusInUse = cpusInUse || node.Count("CPUAlloc") > 0
		sized = sized || node.Memory("RealMemory") > values.Megabyte
	}
	return len(r.nodes) == 0 || sized && !cpusInUse
}

func (r *reader) readPartition(p *record.Record, schedulesMemory bool) cluster.Queue {
	queue := cluster.Queue{
		Name:     p.Name(),
		Hosts:    r.knownHosts(p),
		Priority: p.Count("PriorityTier", "Priority"),
		MaxTime:  p.Duration("MaxTime"),
		MaxHosts: int(min(p.Count("MaxNodes"), cluster.MaxTasks)),
		Accounts: values.Filter(p.Get("AllowAccounts"), p.Get("DenyAccounts")),
		QOS:      values.Filter(p.Get("AllowQos"), p.Get("DenyQos")),
		Sharing:  r.sharingOf(p),
		Exclusive: p.Get("OverSubscribe", "Shared") == "EXCLUSIVE" || p.Get("Exclusive") == "NODE" || p.Get("Exclusive") == "TOPO" ||
			r.setting("SelectType") == "select/linear",
	}
	values.SetPartitionState(&queue, p.Get("State"))
	if least := int(min(p.Count("MinNodes"), cluster.MaxTasks)); least > 1 {
		queue.MinHosts = min(least, cmp.Or(queue.MaxHosts, least))
	}
	if p.Get("RootOnly") == "YES" {
		queue.Users = cluster.Names{"root"}
	}
	jobDefault := func(name string) string {
		return cmp.Or(values.Lookup(p.Get("JobDefaults"), name), values.Lookup(r.config.Get("JobDefaults"), name))
	}
	queue.Defaults = cluster.QueueDefaults{
		Time:       p.Duration("DefaultTime"),
		CPUsPerGPU: int(min(p.Read(values.ParseCount, "JobDefaults", jobDefault("DefCpuPerGPU")), cluster.MaxTasks)),
	}
	// A bound of 0 lets no job in, where the model's 0 is no bound.
	if seconds, err := values.ParseDuration(p.Get("MaxTime")); err == nil && seconds == 0 {
		queue.MaxTime, queue.Defaults.Time = 1, cmp.Or(queue.Defaults.Time, values.Minute)
	}
	limit := func(name string, per cluster.Per, resource string, most int64) {
		r.out.Limits = append(r.out.Limits, cluster.Limit{Name: "partition-" + queue.Name + "-" + name,
			Per: per, Queues: cluster.Names{queue.Name}, Max: []cluster.Amount{{Resource: resource, Value: most}}})
	}
	if p.Get("MaxNodes") == "0" {
		limit("nodes-per-job", cluster.PerJob, cluster.LimitHosts, 0)
	}
	if cpus := p.Count("MaxCPUsPerNode"); cpus > 0 || p.Get("MaxCPUsPerNode") == "0" {
		limit("cpus-per-node", cluster.PerHost, cluster.SlotsName, cpus)
	}
	if schedulesMemory {
		queue.Defaults.MemPerGPU = p.Read(values.ParseMemory, "JobDefaults", jobDefault("DefMemPerGPU"))
		r.readMemoryRules(p, &queue)
	}
	return queue
}

func (r *reader) readMemoryRules(p *record.Record, queue *cluster.Queue) {
	// Each rule is for a CPU or for a node, and a partition's replaces the cluster's.
	rule := func(prefix string) (perCPU, perNode int64) {
		for _, from := range []*record.Record{p, r.config} {
			if perCPU, perNode = from.Memory(prefix+"PerCPU"), from.Memory(prefix+"PerNode"); perCPU > 0 || perNode > 0 {
				break
			}
		}
		return perCPU, perNode
	}
	var mostPerNode int64
	if queue.MaxMemPerCPU, mostPerNode = rule("MaxMem"); mostPerNode > 0 {
		r.out.Limits = append(r.out.Limits, cluster.Limit{Name: "partition-" + queue.Name + "-memory-per-node", Per: bound.PerJobAndNode,
			Queues: cluster.Names{queue.Name}, Max: []cluster.Amount{{Resource: cluster.MemName, Value: mostPerNode}}})
	}
	usage := resreq.Usage{Resource: cluster.MemName, Size: true}
	switch perCPU, perNode := rule("DefMem"); {
	case perCPU > 0:
		usage.Amount, usage.Scope = perCPU, resreq.PerSlot
	case perNode > 0:
		usage.Amount = perNode
	case !r.config.Has("DefMemPerNode") && !r.config.Has("DefMemPerCPU"):
		// The default is unknown. It stays in the queue with an amount of 0, which still shows that memory is scheduled.
	case queue.MaxMemPerCPU > 0:
		usage.Amount, usage.Scope = queue.MaxMemPerCPU, resreq.PerSlot
	case mostPerNode > 0:
		usage.Amount = mostPerNode
	default:
		usage = request.AllMemory()
	}
	queue.Defaults.Req = resreq.Of(resreq.Single{Usage: []resreq.Usage{usage}})
}
