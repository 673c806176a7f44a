package slurm

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/hostlist"
	"github.com/whypend/whypend/scenarios/internal/lists"
)

func isPending(job *record) bool { return job.get("JobState") == "PENDING" }

func isRunning(job *record) bool {
	state := job.get("JobState")
	return state == "RUNNING" || state == "CONFIGURING"
}

func isEnded(job *record) bool {
	switch job.get("JobState") {
	case "COMPLETED", "COMPLETING", "CANCELLED", "FAILED", "TIMEOUT", "NODE_FAIL", "PREEMPTED", "BOOT_FAIL", "DEADLINE",
		"OUT_OF_MEMORY", "STAGE_OUT", "REVOKED":
		return true
	}
	return false
}

// A listedJob is a job's record, or those of a heterogeneous job's components.
type listedJob struct {
	components []*record
	number     int64
	elements   []int32
	throttle   int
}

func (j *listedJob) first() *record { return j.components[0] }

func (r *reader) readJobs() {
	jobs, index := r.listJobs()
	var tenants []tenant
	var gaps, unmodelled tally
	for _, job := range jobs {
		rec := job.first()
		if isEnded(rec) {
			continue
		}
		if !isPending(rec) && !isRunning(rec) {
			gaps.add(true, "suspended and requeued jobs are left out, and what they hold never comes free (%s)", rec.name())
			continue
		}
		described := r.describeJob(job)
		if isPending(rec) {
			r.describeWait(&described, rec, index)
			for _, what := range described.Notes.Unmodelled {
				unmodelled.add(true, "not modelled: "+strings.ReplaceAll(what, "%", "%%")+", asked by job %s", rec.name())
			}
		} else {
			described.Notes, described.Run = nil, &cluster.RunRecord{Start: r.startOf(rec)}
			described.Elements = described.Elements[:min(1, len(described.Elements))]
			for _, component := range job.components {
				tenants = append(tenants, tenant{component, described.Run, component.expand("NodeList", component.get("NodeList"))})
			}
		}
		r.out.Jobs = append(r.out.Jobs, described)
	}
	for _, job := range jobs {
		if isEnded(job.first()) && index.awaited[job.number] {
			r.out.Jobs = append(r.out.Jobs, r.describeEnded(job))
		}
	}
	// A singleton waits for the jobs that are described before it.
	slices.SortStableFunc(r.out.Jobs, func(a, b cluster.JobRecord) int { return cmp.Compare(a.ID, b.ID) })
	gaps.report(r.gap)
	unmodelled.report(r.warn)
	r.settleHoldings(tenants)
}

// listJobs groups the components of heterogeneous jobs, and drops records that repeat an id.
func (r *reader) listJobs() ([]*listedJob, jobIndex) {
	index := jobIndex{map[int64][]*listedJob{}, map[int64]cluster.JobID{}, map[int64]bool{}}
	var jobs []*listedJob
	var gaps tally
	seen := map[cluster.JobID]bool{}
	for _, rec := range r.jobs {
		own := rec.count("JobId")
		leader := rec.count("HetJobId", "PackJobId")
		job := &listedJob{components: []*record{rec}, number: cmp.Or(leader, rec.count("ArrayJobId"), own)}
		if indexes := rec.get("ArrayTaskId"); indexes == strconv.Itoa(noValue32) {
			continue // what is left of an array's record when its waiting elements are cancelled
		} else if indexes != "" {
			if listed, _, cut := strings.Cut(indexes, "..."); cut {
				indexes = cmp.Or(listed[:max(0, strings.LastIndexByte(listed, ','))], "0")
				gaps.add(true, "the list of array elements is cut off for job %s; capture with SLURM_BITSTR_LEN=0", rec.name())
			}
			var err error
			if job.elements, job.throttle, err = parseArray(indexes); err != nil {
				rec.fail("ArrayTaskId", indexes, err)
				continue
			}
			job.throttle = cmp.Or(job.throttle, int(rec.count("ArrayTaskThrottle")))
		}
		if own != job.number {
			index.aliases[own] = cluster.WholeJob(job.number)
			if len(job.elements) == 1 {
				index.aliases[own] = cluster.JobID{Number: job.number, Element: job.elements[0]}
			}
		}
		others := index.byNumber[job.number]
		if leader != 0 && len(others) > 0 {
			others[0].addComponent(rec)
			continue
		}
		isArray := job.elements != nil
		job.elements = slices.DeleteFunc(job.elements, func(element int32) bool {
			id := cluster.JobID{Number: job.number, Element: element}
			repeated := seen[id]
			seen[id] = true
			return repeated
		})
		if len(others) > 0 && (len(job.elements) == 0 || !isArray || others[0].elements == nil) {
			gaps.add(true, "job %s is listed twice; its first record counts", rec.name())
			continue
		}
		if len(seen) > cluster.MaxJobs {
			rec.fail("ArrayTaskId", rec.get("ArrayTaskId"), fmt.Errorf("more than the limit of %d jobs and elements", cluster.MaxJobs))
			break
		}
		index.byNumber[job.number], jobs = append(others, job), append(jobs, job)
	}
	gaps.report(r.gap)
	return jobs, index
}

// addComponent keeps the components in order, and leaves out those that have ended before the others.
func (j *listedJob) addComponent(rec *record) {
	j.components = append(j.components, rec)
	slices.SortStableFunc(j.components, func(a, b *record) int { return cmp.Compare(a.count("JobId"), b.count("JobId")) })
	j.components = slices.CompactFunc(j.components, func(a, b *record) bool { return a.name() == b.name() })
	if going := slices.DeleteFunc(slices.Clone(j.components), isEnded); len(going) > 0 {
		j.components = going
	}
}

// describeJob gives what a job has in any state.
func (r *reader) describeJob(job *listedJob) cluster.JobRecord {
	rec := job.first()
	notes := &cluster.Notes{}
	requests := make([]request, len(job.components))
	for i, component := range job.components {
		requests[i] = r.requestOf(component, notes)
	}
	result, err := r.site.compile(requests...)
	if err != nil {
		rec.fail("NumCPUs", rec.get("NumCPUs"), err)
	}
	notes.Unmodelled = lists.AppendNew(notes.Unmodelled, result.unmodelled...)
	notes.Options = result.options
	spec := cluster.JobSpec{
		ID: job.number, Name: rec.get("JobName", "Name"), User: withoutID(rec.get("UserId")),
		Account: rec.get("Account"), QOS: rec.get("QOS"), Ask: result.ask,
		Priority: rec.count("Priority"), Time: rec.duration("TimeLimit"), Throttle: job.throttle, Notes: notes,
	}
	if isUnlimited(rec.get("TimeLimit")) {
		spec.Time = cluster.Forever
	}
	submit, _ := r.moment(rec, "SubmitTime")
	spec.Submit = min(0, submit)
	if name, _, _ := strings.Cut(rec.get("Reservation"), ","); r.lostReservations[name] || name != "" && !r.present[reservationsFile] {
		notes.Unmodelled = append(notes.Unmodelled, "reservation "+name)
	} else {
		spec.Reservation = name
	}
	return cluster.JobRecord{JobSpec: spec, Elements: job.elements}
}

func (r *reader) startOf(rec *record) int64 {
	start, ok := r.moment(rec, "StartTime")
	if !ok {
		start = -rec.duration("RunTime")
	}
	return min(0, start)
}

func (r *reader) describeWait(job *cluster.JobRecord, rec *record, index jobIndex) {
	if job.Notes.Reason = rec.get("Reason"); job.Notes.Reason != "BadConstraints" {
		job.Hold = rec.get("Priority") == "0"
	}
	if estimate, ok := r.moment(rec, "StartTime"); ok {
		job.Notes.Estimate = &estimate
	}
	// A job submitted a moment after now.txt was written has no begin time.
	if eligible, _ := r.moment(rec, "EligibleTime"); eligible > 0 {
		if submit, _ := r.moment(rec, "SubmitTime"); eligible > submit {
			job.Begin = eligible
		}
	}
	d, err := parseDependency(rec.get("Dependency"))
	if err != nil {
		d.unmodelled = []string{fmt.Sprintf("the dependency %.80q", rec.get("Dependency"))}
	}
	d = index.resolve(d)
	job.After = d.model()
	job.Notes.Unmodelled = lists.AppendNew(job.Notes.Unmodelled, d.unmodelled...)
}

func hasFailed(job *record) bool {
	return isEnded(job) && !slices.Contains([]string{"COMPLETED", "COMPLETING", "STAGE_OUT"}, job.get("JobState"))
}

func (r *reader) describeEnded(job *listedJob) cluster.JobRecord {
	rec := job.first()
	described := r.describeJob(job)
	described.Notes = nil
	described.Cancelled = rec.get("JobState") == "CANCELLED"
	described.Fails = hasFailed(rec) && !described.Cancelled
	if !described.Cancelled || rec.get("NodeList") != "" {
		start := r.startOf(rec)
		end, _ := r.moment(rec, "EndTime")
		described.Run = &cluster.RunRecord{Start: start, Ended: true, End: max(start, min(0, end))}
	}
	return described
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
	if licenses := job.get("Licenses"); r.present[licensesFile] {
		q.licenses = licenses
	} else if licenses != "" {
		notes.Unmodelled = lists.AppendNew(notes.Unmodelled, "licences, as the capture does not list them")
	}

	given := func(key string) bool { return job.get(key) != "" && job.get(key) != "0" }
	for _, option := range []struct {
		given bool
		name  string
	}{
		{given("Contiguous"), "--contiguous"},
		{given("CoreSpec"), "--core-spec"},
		{given("Deadline"), "--deadline"},
		{sharing == "USER" || sharing == "MCS" || sharing == "TOPO", "--exclusive=user, mcs or topo"},
		{given("TresPerSocket"), "--gpus-per-socket"},
		{tasksPer[2] > 0, "--ntasks-per-socket"},
		{strings.ContainsAny(job.get("NumNodes"), ",:"), "a list of node counts (any count in its range is taken)"},
		{given("Prefer"), "--prefer"},
		{hardware[1] > 0 || hardware[2] > 0, "--sockets-per-node or --cores-per-socket"},
		{given("Switches"), "--switches"},
		{given("TimeMin"), "--time-min"},
		{given("MinTmpDiskNode"), "--tmp"},
	} {
		if option.given {
			notes.Unmodelled = lists.AppendNew(notes.Unmodelled, option.name)
		}
	}
	return q
}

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

func (rec *record) hostlist(key string) string {
	list := rec.get(key)
	if list != "" {
		if count, err := hostlist.Count(list); err != nil || count > cluster.MaxHosts {
			rec.fail(key, list, errors.New("expected a hostlist of at most a million nodes"))
		}
	}
	return list
}

// fourNumbers reads 4:0:*:1, where * is 0. Fewer numbers are the last ones.
func fourNumbers(text string) (numbers [4]int64) {
	for i := len(numbers) - 1; i >= 0 && text != ""; i-- {
		colon := strings.LastIndexByte(text, ':')
		if n, err := parseCount(text[colon+1:]); err == nil {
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
	if sizes, _, err := parseArray(job.get("NumNodes")); err == nil && strings.ContainsAny(job.get("NumNodes"), ",:") {
		shown, most, isRange = fmt.Sprint(sizes[0]), fmt.Sprint(sizes[len(sizes)-1]), true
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
	usual, _ := defaultMemory(queue)
	switch shown := max(perCPU, perNode); {
	case byGPU > 0 && q.asksForGPUs() && (shown == usual.Amount || shown == 0 && job.get("MemPerTres") != ""):
		q.memory = memory{memoryPerGPU, byGPU}
	case perCPU > 0:
		q.memory = memory{memoryPerCPU, perCPU}
	case job.get("MinMemoryNode", "MinMemoryCPU") != "":
		q.memory = memory{memoryPerNode, perNode}
	}
}
