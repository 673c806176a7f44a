package slurm

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/scenarios/internal/lists"
	"github.com/whypend/whypend/scenarios/slurm/internal/gres"
	"github.com/whypend/whypend/scenarios/slurm/internal/record"
	"github.com/whypend/whypend/scenarios/slurm/internal/request"
	"github.com/whypend/whypend/scenarios/slurm/internal/values"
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
	requests := make([]request.Request, len(job.components))
	for i, component := range job.components {
		requests[i] = r.requestOf(component, &notes)
	}
	result, err := r.site.Compile(requests...)
	if err != nil {
		job.first().Fail("NumCPUs", job.first().Get("NumCPUs"), err)
	}
	// Jobs share the list, so one that adds to it must get a copy.
	notes.Unmodelled = slices.Clip(lists.AppendNew(notes.Unmodelled, result.Unmodelled...))
	notes.Options = result.Options
	return &jobAsk{result.Ask, requests[0].Switches.Wait, notes}
}

// requestOf recovers what a job asked for from its record, which mixes the
// request with Slurm's defaults and guesses.
func (r *reader) requestOf(job *record.Record, notes *cluster.Notes) request.Request {
	tasksPer := fourNumbers(job.Get("NtasksPerN:B:S:C"))       // node, board, socket, core
	hardware := fourNumbers(job.Get("ReqB:S:C:T", "ReqS:C:T")) // boards, sockets, cores, threads
	sharing := exclusivity(job)
	q := request.Request{
		Partition:        job.Get("Partition"),
		TasksPerNode:     tasksPer[0],
		CPUsPerNode:      job.Count("MinCPUsNode"),
		GresPerNode:      job.Get("TresPerNode", "Gres"),
		GresPerTask:      job.Get("TresPerTask"),
		GresPerJob:       job.Get("TresPerJob"),
		Constraint:       job.Get("Features"),
		Include:          job.Hostlist("ReqNodeList"),
		Exclusive:        sharing == "NODE" || sharing == "TOPO",
		OneThreadPerCore: hardware[3] == 1,
		OneTaskPerCore:   tasksPer[3] == 1,
		TasksPerSocket:   tasksPer[2],
		ExclusiveUser:    sharing == "USER",
		Oversubscribe:    job.Get("OverSubscribe") == "YES",
		Bind:             strings.HasPrefix(job.Get("GresEnforceBind"), "Yes"),
		Prefer:           job.Get("Prefer"),
		Switches:         switchesOf(job),
		Segment:          min(job.Count("SegmentSize"), cluster.MaxHosts),
		TasksPerGPU:      min(job.Count("NtasksPerTRES"), cluster.MaxTasks),
	}
	// Slurm makes the running components of a heterogeneous job exclude each other's nodes.
	if isPending(job) || job.Count("HetJobId", "PackJobId") == 0 {
		q.Exclude = job.Hostlist("ExcNodeList")
	}
	if q.CPUsPerTask = job.Count("CPUs/Task"); q.CPUsPerTask <= 1 {
		q.CPUsPerTask, q.CPUsPerGPU = 0, perGPU(job.Get("CpusPerTres"))
	}
	readSize(job, &q)
	r.readMemory(job, &q)
	// Slurm has accepted the job, so a licence that is not listed is one that we lack.
	if licenses := job.Get("LicensesAlloc", "Licenses"); r.present[licensesFile] {
		q.Licenses = licenses
	} else if licenses != "" {
		notes.Unmodelled = lists.AppendNew(notes.Unmodelled, "licences, as the capture does not list them")
	}
	notes.Unmodelled = lists.AppendNew(notes.Unmodelled, unmodelledOf(job, sharing, hardware)...)
	return q
}

// unmodelledOf names what a job asks for that the model leaves out.
func unmodelledOf(job *record.Record, sharing string, hardware [4]int64) (names []string) {
	given := func(key string) bool { return job.Get(key) != "" && job.Get(key) != "0" }
	for _, option := range []struct {
		given bool
		name  string
	}{
		{given("BatchFeatures"), "--batch"},
		{given("BurstBuffer"), "burst buffers"},
		{given("Contiguous"), "--contiguous"},
		{given("CoreSpec") || given("ThreadSpec"), "--core-spec or --thread-spec"},
		{sharing == exclusiveUnknown && !isHeld(job), "whether its script says --exclusive, which this release's JSON leaves out"},
		{strings.Contains(job.Get("FedActiveSiblings"), ","), "that another cluster of the federation may start it"},
		{given("Reboot"), "--reboot"},
		{strings.Contains(job.Get("Reservation"), ","), "a choice of reservations (only the first is tried)"},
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
func exclusivity(job *record.Record) string {
	if job.Has("Exclusive") {
		return job.Get("Exclusive")
	}
	switch sharing := job.Get("OverSubscribe", "Shared"); sharing {
	case "NO", "0":
		return "NODE"
	case "USER", "MCS", "TOPO":
		return sharing
	}
	return "NO"
}

// fourNumbers reads 4:0:*:1, where * is 0. Fewer numbers are the last ones.
func fourNumbers(text string) (numbers [4]int64) {
	for i := len(numbers) - 1; i >= 0 && text != ""; i-- {
		colon := strings.LastIndexByte(text, ':')
		if n, ok := values.ParseDigits(text[colon+1:]); ok {
			numbers[i] = min(n, cluster.MaxTasks)
		}
		text = text[:max(0, colon)]
	}
	return numbers
}

// perGPU reads CpusPerTres or MemPerTres.
func perGPU(list string) int64 {
	all, _ := gres.Parse(list)
	if i := slices.IndexFunc(all, gres.Gres.IsGPU); i >= 0 {
		return min(all[i].Count, cluster.MaxTasks)
	}
	return 0
}

// readSize finds the nodes and tasks. For a pending job, a lone NumNodes is
// Slurm's guess, as is the number before a dash; TRES has the least asked for.
func readSize(job *record.Record, q *request.Request) {
	shown, most, isRange := strings.Cut(job.Get("NumNodes"), "-")
	if strings.ContainsAny(job.Get("NumNodes"), ",:") {
		if sizes, _, err := values.ParseArray(job.Get("NumNodes")); err == nil {
			shown, most, isRange = fmt.Sprint(sizes[0]), fmt.Sprint(sizes[len(sizes)-1]), true
			q.NodeCounts = job.Get("NumNodes")
		}
	}
	q.MinNodes = job.Read(values.ParseCount, "NumNodes", shown)
	q.MaxNodes = job.Read(values.ParseCount, "NumNodes", most)
	asked := job.Read(values.ParseCount, "TRES", values.Lookup(job.Get("ReqTRES", "TRES"), "node"))
	switch {
	case !isPending(job):
		q.MaxNodes = q.MinNodes
	case asked > 0:
		q.MinNodes = min(asked, cmp.Or(q.MaxNodes, asked))
	case !isRange:
		q.MinNodes = 1
	}
	q.MinNodes, q.MaxNodes = min(q.MinNodes, cluster.MaxTasks), min(q.MaxNodes, cluster.MaxTasks)

	byCPUs := job.Count("NumCPUs") / max(1, q.CPUsPerTask)
	q.Tasks = cmp.Or(job.Count("NumTasks"), byCPUs)
	if byCPUs > 0 && byCPUs < q.Tasks && q.CPUsPerTask <= 1 { // --overcommit
		q.Tasks, q.TasksPerNode = byCPUs, 0
	}
	// With no --ntasks, the record shows the tasks of the fewest nodes, and more nodes bring more.
	growsWithNodes := q.MaxNodes > q.MinNodes || q.MaxNodes == 0 && q.GresPerJob != ""
	if growsWithNodes && q.Tasks <= values.Times(max(1, q.MinNodes), max(1, q.TasksPerNode)) {
		q.Tasks = 0
	}
}

// readMemory allows for two things. A record shows the partition's memory for
// each GPU even where the job asked otherwise, and shows the default for a CPU
// or a node until Slurm has first tried a job whose memory goes by GPU.
func (r *reader) readMemory(job *record.Record, q *request.Request) {
	perCPU, perNode := job.Memory("MinMemoryCPU"), job.Memory("MinMemoryNode")
	queue := r.site.Queue(q.Partition)
	byGPU := cmp.Or(perGPU(job.Get("MemPerTres"))*values.Megabyte, queue.Defaults.MemPerGPU)
	// From 24.11 a job with memory for each GPU has this key in place of the other two, whatever it asked.
	if shown := job.Memory("MinMemoryTRES"); !values.Nearly(shown, byGPU) {
		asked, cpus := job.Read(values.ParseMemory, "ReqTRES", values.Lookup(job.Get("ReqTRES"), "mem")), job.Count("NumCPUs")
		if cpus > max(1, q.MinNodes) && values.Nearly(asked, values.Times(shown, cpus)) {
			perCPU = max(perCPU, shown)
		} else {
			perNode = max(perNode, shown)
		}
	}
	usual, _ := request.DefaultMemory(queue)
	switch shown := max(perCPU, perNode); {
	case byGPU > 0 && q.AsksForGPUs() && (shown == usual.Amount || shown == 0 && job.Get("MemPerTres") != ""):
		q.Memory = request.Memory{Per: request.MemoryPerGPU, Bytes: byGPU}
	case perCPU > 0:
		q.Memory = request.Memory{Per: request.MemoryPerCPU, Bytes: perCPU}
	case job.Get("MinMemoryNode", "MinMemoryCPU", "MinMemoryTRES") != "":
		q.Memory = request.Memory{Per: request.MemoryPerNode, Bytes: perNode}
	}
}

func switchesOf(job *record.Record) request.Switches {
	switches, err := request.ParseSwitches(cmp.Or(job.Get("Switches"), "0"))
	if err != nil {
		job.Fail("Switches", job.Get("Switches"), err)
	}
	return switches
}
