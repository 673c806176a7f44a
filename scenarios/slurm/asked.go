package slurm

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/hostlist"
	"github.com/whypend/whypend/scenarios/internal/lists"
)

// A jobAsk is what a listed job asks for, in the model's terms.
type jobAsk struct {
	ask        cluster.Ask
	switchWait int64
	notes      cluster.Notes
}

// askOf returns what a job asks for. Jobs that ask alike share the result, so it is for reading only.
func (r *reader) askOf(job *listedJob) *jobAsk {
	if len(job.components) > 1 {
		return r.compileAsk(job)
	}
	return r.asks.Of(job.first(), func() *jobAsk { return r.compileAsk(job) })
}

func (r *reader) compileAsk(job *listedJob) *jobAsk {
	var notes cluster.Notes
	requests := make([]request, len(job.components))
	for i, component := range job.components {
		requests[i] = r.requestOf(component, &notes)
	}
	result, err := r.site.compile(requests...)
	if err != nil {
		job.first().fail("NumCPUs", job.first().get("NumCPUs"), err)
	}
	// Jobs share the list, so one that adds to it must get a copy.
	notes.Unmodelled = slices.Clip(lists.AppendNew(notes.Unmodelled, result.unmodelled...))
	notes.Options = result.options
	return &jobAsk{result.ask, requests[0].switches.wait, notes}
}

// requestOf recovers what a job asked for from its record, which mixes the
// request with Slurm's defaults and guesses.
func (r *reader) requestOf(job *record, notes *cluster.Notes) request {
	tasksPer := fourNumbers(job.get("NtasksPerN:B:S:C"))       // node, board, socket, core
	hardware := fourNumbers(job.get("ReqB:S:C:T", "ReqS:C:T")) // boards, sockets, cores, threads
	sharing := exclusivity(job)
	q := request{
		partition:        job.get("Partition"),
		tasksPerNode:     tasksPer[0],
		cpusPerNode:      job.count("MinCPUsNode"),
		gresPerNode:      job.get("TresPerNode", "Gres"),
		gresPerTask:      job.get("TresPerTask"),
		gresPerJob:       job.get("TresPerJob"),
		constraint:       job.get("Features"),
		include:          job.hostlist("ReqNodeList"),
		exclusive:        sharing == "NODE" || sharing == "TOPO",
		oneThreadPerCore: hardware[3] == 1,
		oneTaskPerCore:   tasksPer[3] == 1,
		tasksPerSocket:   tasksPer[2],
		exclusiveUser:    sharing == "USER",
		oversubscribe:    job.get("OverSubscribe") == "YES",
		bind:             strings.HasPrefix(job.get("GresEnforceBind"), "Yes"),
		prefer:           job.get("Prefer"),
		switches:         switchesOf(job),
		segment:          min(job.count("SegmentSize"), cluster.MaxHosts),
		tasksPerGPU:      min(job.count("NtasksPerTRES"), cluster.MaxTasks),
	}
	// Slurm makes the running components of a heterogeneous job exclude each other's nodes.
	if isPending(job) || job.count("HetJobId", "PackJobId") == 0 {
		q.exclude = job.hostlist("ExcNodeList")
	}
	if q.cpusPerTask = job.count("CPUs/Task"); q.cpusPerTask <= 1 {
		q.cpusPerTask, q.cpusPerGPU = 0, perGPU(job.get("CpusPerTres"))
	}
	readSize(job, &q)
	r.readMemory(job, &q)
	// Slurm has accepted the job, so a licence that is not listed is one that we lack.
	if licenses := job.get("LicensesAlloc", "Licenses"); r.present[licensesFile] {
		q.licenses = licenses
	} else if licenses != "" {
		notes.Unmodelled = lists.AppendNew(notes.Unmodelled, "licences, as the capture does not list them")
	}
	notes.Unmodelled = lists.AppendNew(notes.Unmodelled, unmodelledOf(job, sharing, hardware)...)
	return q
}

// unmodelledOf names what a job asks for that the model leaves out.
func unmodelledOf(job *record, sharing string, hardware [4]int64) (names []string) {
	given := func(key string) bool { return job.get(key) != "" && job.get(key) != "0" }
	for _, option := range []struct {
		given bool
		name  string
	}{
		{given("BatchFeatures"), "--batch"},
		{given("BurstBuffer"), "burst buffers"},
		{given("Contiguous"), "--contiguous"},
		{given("CoreSpec") || given("ThreadSpec"), "--core-spec or --thread-spec"},
		{sharing == exclusiveUnknown && !isHeld(job), "whether its script says --exclusive, which this release's JSON leaves out"},
		{strings.Contains(job.get("FedActiveSiblings"), ","), "that another cluster of the federation may start it"},
		{given("Reboot"), "--reboot"},
		{strings.Contains(job.get("Reservation"), ","), "a choice of reservations (only the first is tried)"},
		{given("ResvPorts"), "--resv-ports"},
		{given("SpreadJob"), "--spread-job"},
		{sharing == "MCS" || sharing == "TOPO", "--exclusive=mcs or topo"},
		{given("TresPerSocket"), "--gpus-per-socket"},
		{hardware[1] > 0 || hardware[2] > 0, "--sockets-per-node or --cores-per-socket"},
		{given("MinTmpDiskNode"), "--tmp"},
	} {
		if option.given {
			names = append(names, option.name)
		}
	}
	return names
}

// exclusiveUnknown is our own value of Exclusive, for a record that cannot say.
const exclusiveUnknown = "UNKNOWN"

// exclusivity says with whom a job will not share nodes, in the words of 26.05: NO, NODE, USER, MCS or TOPO.
// Before that release OverSubscribe said it, and its NO meant whole nodes.
func exclusivity(job *record) string {
	if job.has("Exclusive") {
		return job.get("Exclusive")
	}
	switch sharing := job.get("OverSubscribe", "Shared"); sharing {
	case "NO", "0":
		return "NODE"
	case "USER", "MCS", "TOPO":
		return sharing
	}
	return "NO"
}

// hostlist returns a list of nodes as it is written, once it has checked it.
func (r *record) hostlist(key string) string {
	list := r.get(key)
	if list != "" {
		if count, err := hostlist.Count(list); err != nil || count > cluster.MaxHosts {
			r.fail(key, list, errors.New("expected a hostlist of at most a million nodes"))
			return ""
		}
	}
	return list
}

// fourNumbers reads 4:0:*:1, where * is 0. Fewer numbers are the last ones.
func fourNumbers(text string) (numbers [4]int64) {
	for i := len(numbers) - 1; i >= 0 && text != ""; i-- {
		colon := strings.LastIndexByte(text, ':')
		if n, ok := parseDigits(text[colon+1:]); ok {
			numbers[i] = min(n, cluster.MaxTasks)
		}
		text = text[:max(0, colon)]
	}
	return numbers
}

// perGPU reads CpusPerTres or MemPerTres.
func perGPU(list string) int64 {
	all, _ := parseGres(list)
	if i := slices.IndexFunc(all, gres.isGPU); i >= 0 {
		return min(all[i].count, cluster.MaxTasks)
	}
	return 0
}

// readSize finds the nodes and tasks. For a pending job, a lone NumNodes is
// Slurm's guess, as is the number before a dash; TRES has the least asked for.
func readSize(job *record, q *request) {
	shown, most, isRange := strings.Cut(job.get("NumNodes"), "-")
	if strings.ContainsAny(job.get("NumNodes"), ",:") {
		if sizes, _, err := parseArray(job.get("NumNodes")); err == nil {
			shown, most, isRange = fmt.Sprint(sizes[0]), fmt.Sprint(sizes[len(sizes)-1]), true
			q.nodeCounts = job.get("NumNodes")
		}
	}
	q.minNodes = job.read(parseCount, "NumNodes", shown)
	q.maxNodes = job.read(parseCount, "NumNodes", most)
	asked := job.read(parseCount, "TRES", tresValue(job.get("ReqTRES", "TRES"), "node"))
	switch {
	case !isPending(job):
		q.maxNodes = q.minNodes
	case asked > 0:
		q.minNodes = min(asked, cmp.Or(q.maxNodes, asked))
	case !isRange:
		q.minNodes = 1
	}
	q.minNodes, q.maxNodes = min(q.minNodes, cluster.MaxTasks), min(q.maxNodes, cluster.MaxTasks)

	byCPUs := job.count("NumCPUs") / max(1, q.cpusPerTask)
	q.tasks = cmp.Or(job.count("NumTasks"), byCPUs)
	if byCPUs > 0 && byCPUs < q.tasks && q.cpusPerTask <= 1 { // --overcommit
		q.tasks, q.tasksPerNode = byCPUs, 0
	}
	// With no --ntasks, the record shows the tasks of the fewest nodes, and more nodes bring more.
	growsWithNodes := q.maxNodes > q.minNodes || q.maxNodes == 0 && q.gresPerJob != ""
	if growsWithNodes && q.tasks <= times(max(1, q.minNodes), max(1, q.tasksPerNode)) {
		q.tasks = 0
	}
}

// readMemory allows for two things. A record shows the partition's memory for
// each GPU even where the job asked otherwise, and shows the default for a CPU
// or a node until Slurm has first tried a job whose memory goes by GPU.
func (r *reader) readMemory(job *record, q *request) {
	perCPU, perNode := job.memory("MinMemoryCPU"), job.memory("MinMemoryNode")
	queue := r.site.queue(q.partition)
	byGPU := cmp.Or(perGPU(job.get("MemPerTres"))*megabyte, queue.Defaults.MemPerGPU)
	// From 24.11 a job with memory for each GPU has this key in place of the other two, whatever it asked.
	if shown := job.memory("MinMemoryTRES"); !nearly(shown, byGPU) {
		asked, cpus := job.read(parseMemory, "ReqTRES", tresValue(job.get("ReqTRES"), "mem")), job.count("NumCPUs")
		if cpus > max(1, q.minNodes) && nearly(asked, times(shown, cpus)) {
			perCPU = max(perCPU, shown)
		} else {
			perNode = max(perNode, shown)
		}
	}
	usual, _ := defaultMemory(queue)
	switch shown := max(perCPU, perNode); {
	case byGPU > 0 && q.asksForGPUs() && (shown == usual.Amount || shown == 0 && job.get("MemPerTres") != ""):
		q.memory = memory{memoryPerGPU, byGPU}
	case perCPU > 0:
		q.memory = memory{memoryPerCPU, perCPU}
	case job.get("MinMemoryNode", "MinMemoryCPU", "MinMemoryTRES") != "":
		q.memory = memory{memoryPerNode, perNode}
	}
}

// nearly allows for the rounding of a size such as 7.50G.
func nearly(a, b int64) bool { return max(a-b, b-a) <= max(a, b)/200 }
