package slurm

import (
	"cmp"
	"encoding/json"
	"regexp"
	"strconv"
	"strings"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/hostlist"
	"github.com/whypend/whypend/scenarios/slurm/internal/record"
	"github.com/whypend/whypend/scenarios/slurm/internal/values"
)

type jsonJob struct {
	Name, Account, QOS, Partition, Priority, Dependency, Features, Prefer, Licenses value
	Nodes, CPUs, Tasks, Shared, Exclusive, Contiguous, Deadline, Flags, Reboot      value

	ID               value   `json:"job_id"`
	State            value   `json:"job_state"`
	Reason           value   `json:"state_reason"`
	UserName         value   `json:"user_name"`
	UserID           value   `json:"user_id"`
	ArrayID          value   `json:"array_job_id"`
	ArrayTask        value   `json:"array_task_id"`
	ArrayTasks       value   `json:"array_task_string"`
	Throttle         value   `json:"array_max_tasks"`
	HetID            value   `json:"het_job_id"`
	Submit           value   `json:"submit_time"`
	Accrue           value   `json:"accrue_time"`
	Nice             value   `json:"nice"`
	Eligible         value   `json:"eligible_time"`
	Start            value   `json:"start_time"`
	End              value   `json:"end_time"`
	LastEvaluation   value   `json:"last_sched_evaluation"`
	TimeLimit        value   `json:"time_limit"`
	TimeMin          value   `json:"time_minimum"`
	Required         value   `json:"required_nodes"`
	Planned          value   `json:"scheduled_nodes"`
	Excluded         value   `json:"excluded_nodes"`
	Reservation      value   `json:"resv_name"`
	NodeCount        value   `json:"node_count"`
	MaxNodes         value   `json:"max_nodes"`
	CPUsPerTask      value   `json:"cpus_per_task"`
	CPUsPerNode      value   `json:"minimum_cpus_per_node"`
	TmpDisk          value   `json:"minimum_tmp_disk_per_node"`
	Switches         value   `json:"minimum_switches"`
	TasksPerNode     value   `json:"tasks_per_node"`
	TasksPerSocket   value   `json:"tasks_per_socket"`
	TasksPerCore     value   `json:"tasks_per_core"`
	Sockets          value   `json:"sockets_per_node"`
	Cores            value   `json:"cores_per_socket"`
	Threads          value   `json:"threads_per_core"`
	MemoryPerNode    value   `json:"memory_per_node"`
	MemoryPerCPU     value   `json:"memory_per_cpu"`
	MemoryPerTres    value   `json:"memory_per_tres"`
	CPUsPerTres      value   `json:"cpus_per_tres"`
	TresPerJob       value   `json:"tres_per_job"`
	TresPerNode      value   `json:"tres_per_node"`
	TresPerSocket    value   `json:"tres_per_socket"`
	TresPerTask      value   `json:"tres_per_task"`
	TresAsked        value   `json:"tres_req_str"`
	TresAllocated    value   `json:"tres_alloc_str"`
	TasksPerTres     value   `json:"tasks_per_tres"`
	Sizes            value   `json:"job_size_str"`
	LicensesHeld     value   `json:"licenses_allocated"`
	Preempted        value   `json:"preempt_time"`
	Suspended        value   `json:"suspend_time"`
	RanBefore        value   `json:"pre_sus_time"`
	Siblings         value   `json:"federation_siblings_active"`
	BatchFeatures    value   `json:"batch_features"`
	BurstBuffer      value   `json:"burst_buffer"`
	Segment          value   `json:"segment_size"`
	SwitchWait       value   `json:"maximum_switch_wait_time"`
	Requeue          value   `json:"requeue"`
	RequiredSwitches value   `json:"required_switches"`
	SubmitLine       value   `json:"submit_line"`
	GresDetail       []value `json:"gres_detail"`
	Resources        struct {
		Nodes          json.RawMessage
		AllocatedNodes json.RawMessage `json:"allocated_nodes"`
	} `json:"job_resources"`
}

func (j jsonJob) fill(r *record.Record, meta jsonMeta) {
	number := func(v value) value { return value(v.count()) }
	setAll(r, map[string]value{
		"JobId": j.ID, "JobName": j.Name, "UserId": cmp.Or(j.UserName, j.UserID), "Account": j.Account, "QOS": j.QOS,
		"Partition": j.Partition, "Priority": j.Priority, "Nice": j.Nice, "Reason": j.Reason, "Dependency": j.Dependency,
		"HetJobId": number(j.HetID), "SubmitTime": number(j.Submit), "EligibleTime": number(j.Eligible), "AccrueTime": number(j.Accrue),
		"StartTime": number(j.Start), "EndTime": number(j.End), "Deadline": number(j.Deadline), "LastSchedEval": number(j.LastEvaluation),
		"TimeLimit": value(j.TimeLimit.minutes()), "TimeMin": number(j.TimeMin),
		"NodeList": j.Nodes, "ReqNodeList": j.Required, "ExcNodeList": j.Excluded, "SchedNodeList": j.Planned, "Reservation": j.Reservation,
		"NumCPUs": number(j.CPUs), "CPUs/Task": number(j.CPUsPerTask), "MinCPUsNode": number(j.CPUsPerNode),
		"NtasksPerN:B:S:C": number(j.TasksPerNode) + ":0:" + number(j.TasksPerSocket) + ":" + number(j.TasksPerCore),
		"ReqB:S:C:T":       "0:" + number(j.Sockets) + ":" + number(j.Cores) + ":" + number(j.Threads),
		"MinMemoryNode":    j.MemoryPerNode, "MinMemoryCPU": j.MemoryPerCPU, "MinTmpDiskNode": number(j.TmpDisk),
		"Features": j.Features, "Prefer": j.Prefer,
		"PreemptTime": number(j.Preempted), "SuspendTime": number(j.Suspended), "SecsPreSuspend": number(j.RanBefore),
		"LicensesAlloc": j.LicensesHeld, "FedActiveSiblings": j.Siblings, "BatchFeatures": j.BatchFeatures,
		"BurstBuffer": j.BurstBuffer, "SegmentSize": number(j.Segment),
		"ReqTRES": j.TresAsked, "AllocTRES": j.TresAllocated, "CpusPerTres": j.CPUsPerTres, "MemPerTres": j.MemoryPerTres,
		"TresPerJob": j.TresPerJob, "TresPerNode": j.TresPerNode, "TresPerSocket": j.TresPerSocket, "TresPerTask": j.TresPerTask,
	})
	if switches := cmp.Or(j.Switches, j.RequiredSwitches).count(); switches != "" {
		r.Set("Switches", switches+"@0:"+cmp.Or(j.SwitchWait.count(), "0"))
	}
	r.Set("NumTasks", j.Tasks.count())
	r.Set("Licenses", string(j.Licenses))
	r.Set("NumNodes", strings.TrimSuffix(cmp.Or(j.NodeCount.count(), "1")+"-"+j.MaxNodes.count(), "-"))
	if j.ArrayID.count() != "" {
		setAll(r, map[string]value{"ArrayJobId": j.ArrayID, "ArrayTaskId": cmp.Or(j.ArrayTasks, j.ArrayTask), "ArrayTaskThrottle": number(j.Throttle)})
	}
	if tasks := j.TasksPerTres.count(); tasks != "" && tasks != "65534" && tasks != "65535" { // the 16-bit NO_VAL and INFINITE
		r.Set("NtasksPerTRES", tasks)
	}
	j.fillState(r)
	if strings.Contains(string(j.Sizes), ",") && isPending(r) {
		r.Set("NumNodes", string(j.Sizes))
	}
	if exclusive := j.exclusivity(meta); exclusive != "" {
		r.Set("Exclusive", exclusive)
	}
	for _, flag := range []struct {
		given      bool
		key, value string
	}{
		{j.Contiguous == "true", "Contiguous", "1"},
		{j.Requeue == "false", "Requeue", "0"},
		{j.Reboot == "true", "Reboot", "1"},
		{j.Shared.has("OVERSUBSCRIBE"), "OverSubscribe", "YES"},
		{j.Flags.has("GRES_BINDING_ENFORCED"), "GresEnforceBind", "Yes"},
		{j.Flags.has("SPREAD_JOB"), "SpreadJob", "Yes"},
	} {
		if flag.given {
			r.Set(flag.key, flag.value)
		}
	}
	if !isPending(r) {
		r.Shares = j.shares()
	}
}

// fillState gives the word that the text would have. JSON lists the base state, then its flags.
func (j jsonJob) fillState(r *record.Record) {
	r.Set("JobState", values.First(string(j.State)))
	if hasFailed(r) {
		r.Set("ExitCode", "1:0")
	}
	for _, flag := range []string{"COMPLETING", "STAGE_OUT", "REVOKED", "REQUEUE_HOLD", "SPECIAL_EXIT", "RESV_DEL_HOLD"} {
		if j.State.has(flag) {
			r.Set("JobState", flag)
			return
		}
	}
}

var (
	exclusiveOption = regexp.MustCompile(`\s--exclusive(?:=(\w+))?(?:\s|$)`)
	withoutScript   = regexp.MustCompile(`^(?:\S*/)?(?:srun|salloc)\s|\s--wrap[= ]`)
)

// exclusivity gives the text's Exclusive, or nothing for an ordinary job.
func (j jsonJob) exclusivity(meta jsonMeta) string {
	for _, word := range []string{"USER", "MCS", "TOPO"} {
		if j.Shared.has(word) || j.Exclusive.has(word) {
			return word
		}
	}
	if j.Shared.has("NONE") || j.Exclusive.has("TRUE") {
		return "NODE"
	}
	if !meta.omitsExclusive {
		return ""
	}
	options, _, _ := strings.Cut(string(j.SubmitLine), " --wrap")
	if given := exclusiveOption.FindStringSubmatch(options); given != nil {
		return cmp.Or(strings.ToUpper(given[1]), "NODE")
	}
	if withoutScript.MatchString(string(j.SubmitLine)) {
		return ""
	}
	return exclusiveUnknown
}

// A jsonShare is a node of job_resources, in the shape of any release.
type jsonShare struct {
	CPUs            json.RawMessage // a number, or {"count"}
	Memory          json.RawMessage // a number, or {"allocated"}
	MemoryAllocated value           `json:"memory_allocated"`
	Sockets         json.RawMessage
}

// shares reads what the job holds on each node. It is a refinement: where
// job_resources has a shape that we do not know, the job's totals are split.
func (j jsonJob) shares() []record.Share {
	names, _ := hostlist.Expand(string(j.Nodes), cluster.MaxHosts)
	var newest struct{ Allocation []jsonShare }
	var byIndex map[string]jsonShare
	if json.Unmarshal(j.Resources.Nodes, &newest) != nil && json.Unmarshal(j.Resources.AllocatedNodes, &newest.Allocation) != nil {
		_ = json.Unmarshal(j.Resources.AllocatedNodes, &byIndex)
	}
	shares := make([]record.Share, len(names))
	for i, name := range names {
		held := byIndex[strconv.Itoa(i)]
		if i < len(newest.Allocation) {
			held = newest.Allocation[i]
		}
		shares[i] = record.Share{Nodes: name, Memory: cmp.Or(string(held.MemoryAllocated), numberOrField(held.Memory, "allocated"))}
		cpus, _ := strconv.Atoi(numberOrField(held.CPUs, "count"))
		if cpus == 0 { // then only the cores are listed
			cpus = strings.Count(string(held.Sockets), `"allocated`)
		}
		if cpus > 0 {
			shares[i].CPUIDs = unknownCPUs + strconv.Itoa(1_000_000+cpus) // a range of that many
		}
		if i < len(j.GresDetail) {
			shares[i].Gres = string(j.GresDetail[i])
		}
	}
	return shares
}

func numberOrField(data json.RawMessage, field string) string {
	var fields map[string]value
	if json.Unmarshal(data, &fields) == nil {
		return string(fields[field])
	}
	return value(data).count()
}
