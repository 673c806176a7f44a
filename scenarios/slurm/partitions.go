package slurm

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/hostlist"
	"github.com/whypend/whypend/cluster/resreq"
	"github.com/whypend/whypend/scenarios/internal/lists"
)

func (r *reader) readPartitions() {
	memory := r.schedulesMemory()
	var gaps tally
	for _, p := range r.allPartitions() {
		queue := r.readPartition(p, memory)
		if p.get("Default") == "YES" {
			r.out.Queues = slices.Insert(r.out.Queues, 0, queue)
		} else {
			r.out.Queues = append(r.out.Queues, queue)
		}
		missing := r.unlistedNodes(p)
		gaps.add(len(missing) > 0 && r.rules.ListsCloudNodes, "nodes that a partition names, but that are not listed, are left out (%s)", hostlist.Fold(missing))
		gaps.add(len(missing) > 0 && !r.rules.ListsCloudNodes,
			"nodes that are not listed are left out, though this release hides cloud nodes that it can start (%s)", hostlist.Fold(missing))
		gaps.add(p.get("AllowGroups") != "" && p.get("AllowGroups") != "ALL",
			"who is in AllowGroups is not known, so everyone may use partition %s", queue.Name)
		gaps.add(p.get("ReqResv") == "YES", "that jobs need a reservation (ReqResv) is not modelled in partition %s", queue.Name)
		gaps.add(p.get("LLN") == "YES", "LLN is not modelled: jobs may get other nodes in partition %s", queue.Name)
		gaps.add(p.get("OverTimeLimit") != "" && p.get("OverTimeLimit") != "0",
			"OverTimeLimit is not modelled: jobs may end later than forecast in partition %s", queue.Name)
	}
	gaps.report(r.gap)
	if r.defaultIsUnknown() {
		r.gap("the capture does not say which partition is the default; a job that names none is taken to go to %s", r.out.Queues[0].Name)
	}
	r.site = newSite(&r.out.Setup)
}

// listedQueues yields each partition's record, with the queue that readPartitions has made of it.
func (r *reader) listedQueues() iter.Seq2[*record, *cluster.Queue] {
	return func(yield func(*record, *cluster.Queue) bool) {
		for _, p := range r.partitions {
			i := slices.IndexFunc(r.out.Queues, func(q cluster.Queue) bool { return q.Name == p.name() })
			if !yield(p, &r.out.Queues[i]) {
				return
			}
		}
	}
}

// defaultIsUnknown reports whether no partition says if it is the default, as in JSON before 26.05.
func (r *reader) defaultIsUnknown() bool {
	return len(r.partitions) > 1 && !slices.ContainsFunc(r.partitions, func(p *record) bool { return p.has("Default") })
}

// unlistedNodes returns those of a partition's nodes that have no record.
func (r *reader) unlistedNodes(p *record) []string {
	if !r.present[nodesFile] || p.get("Nodes") == "ALL" {
		return nil
	}
	return slices.DeleteFunc(p.expand("Nodes", p.get("Nodes")), r.isListed)
}

// allPartitions adds to the listed partitions those that only nodes or jobs
// name, since the list may be missing, or leave out hidden ones.
func (r *reader) allPartitions() []*record {
	var all []*record
	listed := map[string]bool{}
	for _, p := range r.partitions {
		if !listed[p.name()] {
			listed[p.name()], all = true, append(all, p)
		}
	}
	var names []string
	members := map[string][]string{}
	meet := func(list string) []string {
		partitions := commaList(list)
		for _, name := range partitions {
			if _, met := members[name]; !met && !listed[name] {
				members[name], names = nil, append(names, name)
			}
		}
		return partitions
	}
	nodesSay := false
	for _, node := range r.nodes {
		nodesSay = nodesSay || node.has("Partitions")
		for _, name := range meet(node.get("Partitions")) {
			if !listed[name] {
				members[name] = append(members[name], node.name())
			}
		}
	}
	for job := range differingIn(r.jobs, "Partition") {
		meet(job.get("Partition"))
	}
	if len(all)+len(names) == 0 {
		names, nodesSay = []string{cluster.DefaultQueue}, false
	}
	if r.present[partitionsFile] && len(names) > 0 {
		r.gap("%s leaves out partition %s, whose limits and defaults are therefore unknown", partitionsFile, lists.SomeOf(names))
	}
	for _, name := range names {
		p := newRecord(partitionLayout(), r.config.file, 0)
		p.set("PartitionName", name)
		if p.set("Nodes", "ALL"); nodesSay {
			p.set("Nodes", hostlist.Fold(members[name]))
		}
		all = append(all, p)
	}
	return all
}

// schedulesMemory reports whether jobs hold memory. Without the configuration,
// a cluster that has CPUs in use but no memory shows that they do not.
func (r *reader) schedulesMemory() bool {
	if r.config.has("SelectTypeParameters") {
		return r.settingHas("SelectTypeParameters", "memory")
	}
	var cpusInUse, sized bool
	for _, node := range r.nodes {
		if node.memory("AllocMem") > 0 {
			return true
		}
		cpusInUse = cpusInUse || node.count("CPUAlloc") > 0
		sized = sized || node.memory("RealMemory") > megabyte
	}
	return len(r.nodes) == 0 || sized && !cpusInUse
}

func (r *reader) readPartition(p *record, schedulesMemory bool) cluster.Queue {
	queue := cluster.Queue{
		Name:     p.name(),
		Hosts:    r.knownHosts(p),
		Priority: p.count("PriorityTier", "Priority"),
		MaxTime:  p.duration("MaxTime"),
		MaxHosts: int(min(p.count("MaxNodes"), cluster.MaxTasks)),
		Accounts: allowed(p.get("AllowAccounts"), p.get("DenyAccounts")),
		QOS:      allowed(p.get("AllowQos"), p.get("DenyQos")),
		Sharing:  r.sharingOf(p),
		Exclusive: p.get("OverSubscribe", "Shared") == "EXCLUSIVE" || p.get("Exclusive") == "NODE" || p.get("Exclusive") == "TOPO" ||
			r.setting("SelectType") == "select/linear",
	}
	setPartitionState(&queue, p.get("State"))
	if least := int(min(p.count("MinNodes"), cluster.MaxTasks)); least > 1 {
		queue.MinHosts = min(least, cmp.Or(queue.MaxHosts, least))
	}
	if p.get("RootOnly") == "YES" {
		queue.Users = cluster.Names{"root"}
	}
	jobDefault := func(name string) string {
		return cmp.Or(tresValue(p.get("JobDefaults"), name), tresValue(r.config.get("JobDefaults"), name))
	}
	queue.Defaults = cluster.QueueDefaults{
		Time:       p.duration("DefaultTime"),
		CPUsPerGPU: int(min(p.read(parseCount, "JobDefaults", jobDefault("DefCpuPerGPU")), cluster.MaxTasks)),
	}
	// A bound of 0 lets no job in, where the model's 0 is no bound.
	if seconds, err := parseDuration(p.get("MaxTime")); err == nil && seconds == 0 {
		queue.MaxTime, queue.Defaults.Time = 1, cmp.Or(queue.Defaults.Time, minute)
	}
	limit := func(name string, per cluster.Per, resource string, most int64) {
		r.out.Limits = append(r.out.Limits, cluster.Limit{Name: "partition-" + queue.Name + "-" + name,
			Per: per, Queues: cluster.Names{queue.Name}, Max: []cluster.Amount{{Resource: resource, Value: most}}})
	}
	if p.get("MaxNodes") == "0" {
		limit("nodes-per-job", cluster.PerJob, cluster.LimitHosts, 0)
	}
	if cpus := p.count("MaxCPUsPerNode"); cpus > 0 || p.get("MaxCPUsPerNode") == "0" {
		limit("cpus-per-node", cluster.PerHost, cluster.SlotsName, cpus)
	}
	if schedulesMemory {
		queue.Defaults.MemPerGPU = p.read(parseMemory, "JobDefaults", jobDefault("DefMemPerGPU"))
		r.readMemoryRules(p, &queue)
	}
	return queue
}

// setPartitionState applies UP, DOWN (no job starts), DRAIN (no job is taken) or INACTIVE (both).
func setPartitionState(queue *cluster.Queue, state string) {
	queue.Stopped, queue.Closed = state == "DOWN" || state == "INACTIVE", state == "DRAIN" || state == "INACTIVE"
}

func (r *reader) readMemoryRules(p *record, queue *cluster.Queue) {
	// Each rule is for a CPU or for a node, and a partition's replaces the cluster's.
	rule := func(prefix string) (perCPU, perNode int64) {
		for _, from := range []*record{p, r.config} {
			if perCPU, perNode = from.memory(prefix+"PerCPU"), from.memory(prefix+"PerNode"); perCPU > 0 || perNode > 0 {
				break
			}
		}
		return perCPU, perNode
	}
	var mostPerNode int64
	if queue.MaxMemPerCPU, mostPerNode = rule("MaxMem"); mostPerNode > 0 {
		r.out.Limits = append(r.out.Limits, cluster.Limit{Name: "partition-" + queue.Name + "-memory-per-node", Per: perJobAndNode,
			Queues: cluster.Names{queue.Name}, Max: []cluster.Amount{{Resource: cluster.MemName, Value: mostPerNode}}})
	}
	usage := resreq.Usage{Resource: cluster.MemName, Size: true}
	switch perCPU, perNode := rule("DefMem"); {
	case perCPU > 0:
		usage.Amount, usage.Scope = perCPU, resreq.PerSlot
	case perNode > 0:
		usage.Amount = perNode
	case !r.config.has("DefMemPerNode") && !r.config.has("DefMemPerCPU"):
		// The default is unknown. It stays in the queue with an amount of 0, which still shows that memory is scheduled.
	case queue.MaxMemPerCPU > 0:
		usage.Amount, usage.Scope = queue.MaxMemPerCPU, resreq.PerSlot
	case mostPerNode > 0:
		usage.Amount = mostPerNode
	default:
		usage = allMemory()
	}
	queue.Defaults.Req = resreq.Of(resreq.Single{Usage: []resreq.Usage{usage}})
}

// allowed makes a filter of a list such as AllowAccounts or, if that admits all, of one such as DenyAccounts.
func allowed(allow, deny string) cluster.Names {
	if allow != "" && allow != "ALL" {
		return commaList(allow)
	}
	var filter cluster.Names
	for _, name := range commaList(deny) {
		filter = append(filter, "~"+name)
	}
	return filter
}

func (r *reader) readReservations() {
	var gaps tally
	taken := map[string]bool{}
	for _, rec := range r.reservations {
		flags := commaList(rec.get("Flags"))
		has := func(names ...string) bool {
			return slices.ContainsFunc(flags, func(flag string) bool { return slices.Contains(names, flag) })
		}
		start, startOK := r.moment(rec, "StartTime")
		end, endOK := r.moment(rec, "EndTime")
		v := cluster.Reservation{Hosts: r.knownHosts(rec), Start: start, End: max(end, start+1), Shared: r.reservedLicenses(rec),
			First: true, Magnetic: has("MAGNETIC"), Flexible: has("FLEX") || has("ANY_NODES") && rec.get("Nodes") != ""}
		var even bool
		if v.Slots, even = r.reservedCPUs(rec, v.Hosts); !even || !startOK || !endOK || rec.get("Nodes") == "" && len(v.Shared) == 0 {
			gaps.add(!even, "a reservation of different parts of its nodes is left out: jobs may wait for %s", rec.name())
			r.lostReservations[rec.name()] = true
			continue
		}
		v.Name = uniqueName(taken, rec.name())
		if has("TIME_FLOAT") {
			v.Start, v.End, v.Ahead = 0, cluster.Forever, min(max(1, start), cluster.MaxTime)
		}
		for flag, every := range reservationPeriods() {
			if has(flag) && v.End-v.Start < every {
				v.Every = max(v.Every, every)
			}
		}
		r.admitToReservation(&v, rec, has("MAINT"))
		r.out.Reservations = append(r.out.Reservations, v)
		gaps.add(rec.get("Groups") != "", "who is in the groups of reservation %s is not known", v.Name)
		gaps.add(has("WEEKDAY", "WEEKEND"), "only the next weekday or weekend turn of reservation %s is modelled", v.Name)
		gaps.add(has("REPLACE"), "reservation %s moves (REPLACE), but is taken to stay as it is", v.Name)
	}
	gaps.report(r.gap)
}

// reservedCPUs returns what a reservation keeps of each of its nodes, or 0 for all of
// them. Only the total is read, so it reports whether that divides evenly.
func (r *reader) reservedCPUs(rec *record, hosts string) (cpus int, even bool) {
	names, cores := rec.expand("Nodes", hosts), rec.count("CoreCnt")
	if len(names) == 0 || !rec.has("CoreIDs") && (cores == 0 || cores >= r.countCores(names)) {
		return 0, true
	}
	each, threads := cores/int64(len(names)), int64(1)
	if id, known := r.hostIDs[names[0]]; known {
		threads = int64(max(1, r.out.Hosts[id].Threads))
	}
	even = each > 0 && cores%int64(len(names)) == 0 && (!rec.has("CoreIDs") || countIndexes(rec.get("CoreIDs")) == each)
	return int(min(times(each, threads), cluster.MaxTasks)), even
}

// reservedLicenses leaves out those that the capture does not list.
func (r *reader) reservedLicenses(rec *record) (amounts []cluster.Amount) {
	licenses, err := parseLicenses(rec.get("Licenses"))
	if err != nil {
		rec.fail("Licenses", rec.get("Licenses"), err)
	}
	for _, license := range licenses {
		if name := r.site.license(license.name); r.licensed.find(name) != nil && license.count > 0 {
			amounts = lists.AddAmount(amounts, name, license.count)
		}
	}
	return amounts
}

func (r *reader) countCores(hosts []string) (cores int64) {
	for _, name := range hosts {
		if id, known := r.hostIDs[name]; known {
			cores += lists.AmountOf(r.out.Hosts[id].Total, cluster.SlotsName) / int64(max(1, r.out.Hosts[id].Threads))
		}
	}
	return cores
}

// reservationPeriods gives the seconds after which a reservation with each flag comes again.
func reservationPeriods() map[string]int64 {
	return map[string]int64{"HOURLY": hour, "DAILY": day, "WEEKLY": 7 * day}
}

// reservationFilter reads a list of users or accounts, in which a minus shuts one out.
func reservationFilter(list string) cluster.Names {
	names := commaList(list)
	for i, name := range names {
		if rest, excluded := strings.CutPrefix(name, "-"); excluded {
			names[i] = "~" + rest
		}
	}
	return names
}

// everyUser is a reservation's filter that admits everyone. An empty one would mean maintenance.
func everyUser() cluster.Names { return cluster.Names{"~nobody"} }

func (r *reader) admitToReservation(v *cluster.Reservation, rec *record, maintenance bool) {
	if users := rec.get("Users"); users != "" && (!maintenance || users != "root") {
		v.Users = reservationFilter(users)
	}
	if accounts := rec.get("Accounts"); accounts != "" && (!maintenance || accounts != "root") {
		v.Accounts = reservationFilter(accounts)
	}
	if !v.Maintenance() {
		return
	}
	if rec.get("QOS", "AllowedPartitions") != "" && !maintenance {
		v.Users = everyUser()
		r.gap("reservation %s is for some QOS or partitions, and is taken to admit any job that names it", v.Name)
		return
	}
	// It names no user or account, so it is for groups or for root. Whoever has a job in it has been let in.
	for _, job := range r.jobs {
		if job.get("Reservation") == rec.name() {
			v.Users = lists.AppendNew(v.Users, withoutID(job.get("UserId")))
		}
	}
	if v.Maintenance() && !maintenance {
		v.Users = cluster.Names{"root"}
	}
}

// uniqueName numbers a name that is taken.
func uniqueName(taken map[string]bool, base string) string {
	name := base
	for n := 2; taken[name]; n++ {
		name = fmt.Sprintf("%s-%d", base, n)
	}
	taken[name] = true
	return name
}
