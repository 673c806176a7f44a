package slurm

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"strconv"
	"strings"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/hostlist"
	"github.com/whypend/whypend/scenarios/source"
)

// JSON is turned into the records that the text would have given, so that one
// reader interprets both.

// A jsonReader also returns when the controller's data last changed, or 0.
type jsonReader func(*layout, *source.File) (records []*record, updated int64, err error)

type jsonItem interface{ fill(*record) }

// jsonList reads a document that has its items under the given key.
func jsonList[T jsonItem](key string) jsonReader {
	return func(l *layout, file *source.File) ([]*record, int64, error) {
		// A pasted prompt may stand before the document, or after it.
		start := 0
		if !bytes.HasPrefix(bytes.TrimSpace(file.Text), []byte("{")) {
			start = bytes.Index(file.Text, []byte("\n{")) + 1
		}
		var document map[string]json.RawMessage
		var items []T
		line := 0
		err := json.NewDecoder(bytes.NewReader(file.Text[start:])).Decode(&document)
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			line = 1 + bytes.Count(file.Text[:min(len(file.Text), start+int(syntax.Offset))], []byte("\n"))
		}
		if err == nil && document[key] == nil {
			err = errors.New("it has no list of " + key)
		}
		if err == nil {
			err = json.Unmarshal(document[key], &items)
		}
		if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			err = errors.New("found " + wrong.Value + " at " + key + "." + wrong.Field)
		}
		if err != nil {
			return nil, 0, file.Errorf(line, "expected the whole output of `%s --json`: %v", l.command, err)
		}
		records := make([]*record, len(items))
		for i, item := range items {
			records[i] = newRecord(l, file, 0)
			if item.fill(records[i]); records[i].get(l.keys[0]) == "" {
				return nil, 0, file.Errorf(0, "%s number %d has no name or id; expected the output of `%s --json`", l.noun, i+1, l.command)
			}
		}
		var updated value
		_ = json.Unmarshal(document["last_update"], &updated) // older releases have none
		seconds, _, _ := parseStamp(string(updated))
		return records, seconds, nil
	}
}

// A value is a field as text, whichever shape the release gives it: a string,
// a number, {"set", "infinite", "number"}, a list, or null.
type value string

func (v *value) UnmarshalJSON(data []byte) error {
	switch data[0] {
	case 'n':
	case '"':
		return json.Unmarshal(data, (*string)(v))
	case '[':
		var items []value
		err := json.Unmarshal(data, &items)
		texts := make([]string, len(items))
		for i, item := range items {
			texts[i] = string(item)
		}
		*v = value(strings.Join(texts, ","))
		return err
	case '{':
		var number struct {
			Set, Infinite bool
			Number        value
		}
		err := json.Unmarshal(data, &number)
		if number.Infinite {
			*v = "UNLIMITED"
		} else if number.Set {
			*v = number.Number
		}
		return err
	default:
		*v = value(strings.TrimSuffix(string(data), ".0"))
	}
	return nil
}

// count is a number that is set, finite and not 0.
func (v value) count() string {
	if n, err := strconv.ParseUint(string(v), 10, 64); err != nil || n == 0 || n == noValue32 || n == noValue32+1 {
		return ""
	}
	return string(v)
}

// noValue32 is Slurm's NO_VAL, and one more is its INFINITE. Old releases print them as they are.
const noValue32 = 0xfffffffe

func (v value) minutes() string {
	if v == "UNLIMITED" || v == "4294967295" || v == "-1" {
		return "UNLIMITED"
	}
	return v.count()
}

func (v value) has(word string) bool {
	return strings.Contains(","+strings.ToUpper(string(v))+",", ","+word+",")
}

// setAll sets the keys that have a value.
func setAll(r *record, values map[string]value) {
	for key, v := range values {
		if v != "" {
			r.set(key, string(v))
		}
	}
}

type jsonNode struct {
	Name, State, Features, Gres, Partitions, Reason, Weight, Tres value
	CPUs, Sockets, Cores, Threads                                 value
	StateFlags                                                    value `json:"state_flags"`
	EffectiveCPUs                                                 value `json:"effective_cpus"`
	AllocCPUs                                                     value `json:"alloc_cpus"`
	RealMemory                                                    value `json:"real_memory"`
	SpecializedMemory                                             value `json:"specialized_memory"`
	AllocMemory                                                   value `json:"alloc_memory"`
	GresUsed                                                      value `json:"gres_used"`
	TresUsed                                                      value `json:"tres_used"`
	BootTime                                                      value `json:"boot_time"`
	LastBusy                                                      value `json:"last_busy"`
}

func (n jsonNode) fill(r *record) {
	setAll(r, map[string]value{
		"NodeName": n.Name, "AvailableFeatures": n.Features, "Gres": n.Gres, "GresUsed": n.GresUsed, "Reason": n.Reason,
		"Weight": n.Weight, "CfgTRES": n.Tres, "CPUEfctv": n.EffectiveCPUs, "CPUAlloc": n.AllocCPUs,
		"Sockets": n.Sockets, "CoresPerSocket": n.Cores, "ThreadsPerCore": n.Threads,
		"RealMemory": n.RealMemory, "MemSpecLimit": n.SpecializedMemory, "AllocMem": n.AllocMemory,
		"BootTime": n.BootTime, "LastBusyTime": n.LastBusy,
	})
	r.set("CPUTot", string(n.CPUs))
	r.set("AllocTRES", string(n.TresUsed))
	r.set("Partitions", string(n.Partitions))
	r.set("State", strings.ToUpper(strings.Join(commaList(string(n.State+","+n.StateFlags)), "+")))
}

type jsonPartition struct {
	Name, Flags, State value
	Nodes              jsonPartitionNodes
	Accounts, QOS      jsonAccess
	Groups             jsonAccess
	Defaults, Maximums struct {
		Time, Job, Nodes value
		MemoryPerCPU     value `json:"partition_memory_per_cpu"`
		MemoryPerNode    value `json:"partition_memory_per_node"`
		CPUsPerNode      value `json:"cpus_per_node"`
		Shares           value
		Oversubscribe    struct{ Flags value }
	}
	Minimums  struct{ Nodes value }
	Priority  struct{ Tier value }
	Partition struct{ State value }

	// Before 23.02 the fields are not grouped.
	MaxTime     value `json:"max_time_limit"`
	DefaultTime value `json:"default_time_limit"`
	MaxNodes    value `json:"maximum_nodes_per_job"`
	Tier        value `json:"priority_tier"`
}

type jsonPartitionNodes struct{ Configured value }

func (n *jsonPartitionNodes) UnmarshalJSON(data []byte) error {
	if data[0] != '{' {
		return json.Unmarshal(data, &n.Configured)
	}
	return json.Unmarshal(data, (*struct{ Configured value })(n))
}

type jsonAccess struct{ Allowed, Deny, Assigned value }

func (a *jsonAccess) UnmarshalJSON(data []byte) error {
	if data[0] != '{' {
		return json.Unmarshal(data, &a.Assigned)
	}
	return json.Unmarshal(data, (*struct{ Allowed, Deny, Assigned value })(a))
}

func (p jsonPartition) fill(r *record) {
	setAll(r, map[string]value{
		"PartitionName": p.Name, "AllowGroups": p.Groups.Allowed, "QoS": p.QOS.Assigned,
		"AllowAccounts": p.Accounts.Allowed, "DenyAccounts": p.Accounts.Deny, "AllowQos": p.QOS.Allowed, "DenyQos": p.QOS.Deny,
		"MinNodes": p.Minimums.Nodes, "PriorityTier": p.Priority.Tier + p.Tier,
		"DefMemPerCPU": p.Defaults.MemoryPerCPU, "DefMemPerNode": p.Defaults.MemoryPerNode,
		"MaxMemPerCPU": p.Maximums.MemoryPerCPU, "MaxMemPerNode": p.Maximums.MemoryPerNode,
	})
	r.set("Nodes", string(p.Nodes.Configured))
	r.set("State", strings.ToUpper(string(p.Partition.State+p.State)))
	r.set("JobDefaults", string(p.Defaults.Job))
	r.set("MaxTime", (p.Maximums.Time + p.MaxTime).minutes())
	r.set("DefaultTime", (p.Defaults.Time + p.DefaultTime).minutes())
	r.set("MaxNodes", (p.Maximums.Nodes + p.MaxNodes).count())
	r.set("MaxCPUsPerNode", p.Maximums.CPUsPerNode.count())
	if p.Flags.has("DEFAULT") {
		r.set("Default", "YES")
	}
	switch shares := p.Maximums.Shares; {
	case shares == "0":
		r.set("OverSubscribe", "EXCLUSIVE")
	case p.Maximums.Oversubscribe.Flags.has("FORCE") && shares != "32769": // the flag's bit, and one job
		r.set("OverSubscribe", "FORCE")
	}
}

type jsonReservation struct {
	Name, Flags, Users, Groups, Accounts, Licenses value
	Start                                          value `json:"start_time"`
	End                                            value `json:"end_time"`
	Nodes                                          value `json:"node_list"`
	Cores                                          value `json:"core_count"`
}

func (v jsonReservation) fill(r *record) {
	setAll(r, map[string]value{"ReservationName": v.Name, "Flags": v.Flags, "Groups": v.Groups, "Accounts": v.Accounts, "Licenses": v.Licenses})
	r.set("StartTime", string(v.Start))
	r.set("EndTime", string(v.End))
	r.set("Nodes", string(v.Nodes))
	r.set("Users", string(v.Users))
	r.set("CoreCnt", v.Cores.count())
}

type jsonJob struct {
	Name, Account, QOS, Partition, Priority, Dependency, Features, Prefer, Licenses value
	Nodes, CPUs, Tasks, Shared, Exclusive, Contiguous, Deadline                     value

	ID             value   `json:"job_id"`
	State          value   `json:"job_state"`
	Reason         value   `json:"state_reason"`
	UserName       value   `json:"user_name"`
	UserID         value   `json:"user_id"`
	ArrayID        value   `json:"array_job_id"`
	ArrayTask      value   `json:"array_task_id"`
	ArrayTasks     value   `json:"array_task_string"`
	Throttle       value   `json:"array_max_tasks"`
	HetID          value   `json:"het_job_id"`
	Submit         value   `json:"submit_time"`
	Eligible       value   `json:"eligible_time"`
	Start          value   `json:"start_time"`
	End            value   `json:"end_time"`
	LastEvaluation value   `json:"last_sched_evaluation"`
	TimeLimit      value   `json:"time_limit"`
	TimeMin        value   `json:"time_minimum"`
	Required       value   `json:"required_nodes"`
	Excluded       value   `json:"excluded_nodes"`
	Reservation    value   `json:"resv_name"`
	NodeCount      value   `json:"node_count"`
	MaxNodes       value   `json:"max_nodes"`
	CPUsPerTask    value   `json:"cpus_per_task"`
	CPUsPerNode    value   `json:"minimum_cpus_per_node"`
	TmpDisk        value   `json:"minimum_tmp_disk_per_node"`
	Switches       value   `json:"minimum_switches"`
	TasksPerNode   value   `json:"tasks_per_node"`
	TasksPerSocket value   `json:"tasks_per_socket"`
	TasksPerCore   value   `json:"tasks_per_core"`
	Sockets        value   `json:"sockets_per_node"`
	Cores          value   `json:"cores_per_socket"`
	Threads        value   `json:"threads_per_core"`
	MemoryPerNode  value   `json:"memory_per_node"`
	MemoryPerCPU   value   `json:"memory_per_cpu"`
	MemoryPerTres  value   `json:"memory_per_tres"`
	CPUsPerTres    value   `json:"cpus_per_tres"`
	TresPerJob     value   `json:"tres_per_job"`
	TresPerNode    value   `json:"tres_per_node"`
	TresPerSocket  value   `json:"tres_per_socket"`
	TresPerTask    value   `json:"tres_per_task"`
	TresAsked      value   `json:"tres_req_str"`
	TresAllocated  value   `json:"tres_alloc_str"`
	GresDetail     []value `json:"gres_detail"`
	Resources      struct {
		Nodes          json.RawMessage
		AllocatedNodes json.RawMessage `json:"allocated_nodes"`
	} `json:"job_resources"`
}

func (j jsonJob) fill(r *record) {
	number := func(v value) value { return value(v.count()) }
	setAll(r, map[string]value{
		"JobId": j.ID, "JobName": j.Name, "UserId": cmp.Or(j.UserName, j.UserID), "Account": j.Account, "QOS": j.QOS,
		"Partition": j.Partition, "Priority": j.Priority, "Reason": j.Reason, "Dependency": j.Dependency,
		"HetJobId": number(j.HetID), "SubmitTime": number(j.Submit), "EligibleTime": number(j.Eligible),
		"StartTime": number(j.Start), "EndTime": number(j.End), "Deadline": number(j.Deadline), "LastSchedEval": number(j.LastEvaluation),
		"TimeLimit": value(j.TimeLimit.minutes()), "TimeMin": number(j.TimeMin),
		"NodeList": j.Nodes, "ReqNodeList": j.Required, "ExcNodeList": j.Excluded, "Reservation": j.Reservation,
		"NumCPUs": number(j.CPUs), "CPUs/Task": number(j.CPUsPerTask), "MinCPUsNode": number(j.CPUsPerNode),
		"NtasksPerN:B:S:C": number(j.TasksPerNode) + ":0:" + number(j.TasksPerSocket) + ":" + number(j.TasksPerCore),
		"ReqB:S:C:T":       "0:" + number(j.Sockets) + ":" + number(j.Cores) + ":" + number(j.Threads),
		"MinMemoryNode":    j.MemoryPerNode, "MinMemoryCPU": j.MemoryPerCPU, "MinTmpDiskNode": number(j.TmpDisk),
		"Features": j.Features, "Prefer": j.Prefer, "Switches": number(j.Switches),
		"ReqTRES": j.TresAsked, "AllocTRES": j.TresAllocated, "CpusPerTres": j.CPUsPerTres, "MemPerTres": j.MemoryPerTres,
		"TresPerJob": j.TresPerJob, "TresPerNode": j.TresPerNode, "TresPerSocket": j.TresPerSocket, "TresPerTask": j.TresPerTask,
	})
	r.set("NumTasks", j.Tasks.count())
	r.set("Licenses", string(j.Licenses))
	r.set("NumNodes", strings.TrimSuffix(cmp.Or(j.NodeCount.count(), "1")+"-"+j.MaxNodes.count(), "-"))
	if j.ArrayID.count() != "" {
		setAll(r, map[string]value{"ArrayJobId": j.ArrayID, "ArrayTaskId": cmp.Or(j.ArrayTasks, j.ArrayTask), "ArrayTaskThrottle": number(j.Throttle)})
	}
	state, _, _ := strings.Cut(string(j.State), ",")
	if r.set("JobState", state); j.State.has("COMPLETING") && (isPending(r) || isRunning(r)) {
		r.set("JobState", "COMPLETING")
	}
	switch {
	case j.Shared.has("USER"), j.Shared.has("MCS"), j.Shared.has("TOPO"):
		r.set("OverSubscribe", strings.ToUpper(string(j.Shared)))
	case j.Shared.has("NONE"), j.Exclusive.has("TRUE"):
		r.set("OverSubscribe", "NO")
	}
	if j.Contiguous == "true" {
		r.set("Contiguous", "1")
	}
	if isRunning(r) {
		r.shares = j.shares()
	}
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
func (j jsonJob) shares() []share {
	names, _ := hostlist.Expand(string(j.Nodes), cluster.MaxHosts)
	var newest struct{ Allocation []jsonShare }
	var byIndex map[string]jsonShare
	if json.Unmarshal(j.Resources.Nodes, &newest) != nil && json.Unmarshal(j.Resources.AllocatedNodes, &newest.Allocation) != nil {
		_ = json.Unmarshal(j.Resources.AllocatedNodes, &byIndex)
	}
	shares := make([]share, len(names))
	for i, name := range names {
		held := byIndex[strconv.Itoa(i)]
		if i < len(newest.Allocation) {
			held = newest.Allocation[i]
		}
		shares[i] = share{nodes: name, memory: cmp.Or(string(held.MemoryAllocated), numberOrField(held.Memory, "allocated"))}
		cpus, _ := strconv.Atoi(numberOrField(held.CPUs, "count"))
		if cpus == 0 { // then only the cores are listed
			cpus = strings.Count(string(held.Sockets), `"allocated`)
		}
		if cpus > 0 {
			shares[i].cpuIDs = "1-" + strconv.Itoa(cpus)
		}
		if i < len(j.GresDetail) {
			shares[i].gres = string(j.GresDetail[i])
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
