package slurm

import (
	"encoding/json"
	"strconv"
	"strings"

	"github.com/whypend/whypend/scenarios/slurm/internal/record"
	"github.com/whypend/whypend/scenarios/slurm/internal/values"
)

type jsonNode struct {
	Name, State, Features, Gres, Partitions, Reason, Weight, Tres value
	CPUs, Sockets, Cores, Threads, Owner                          value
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

func (n jsonNode) fill(r *record.Record, meta jsonMeta) {
	setAll(r, map[string]value{
		"NodeName": n.Name, "AvailableFeatures": n.Features, "Gres": n.Gres, "GresUsed": n.GresUsed, "Reason": n.Reason,
		"Weight": n.Weight, "CfgTRES": n.Tres, "CPUEfctv": n.EffectiveCPUs, "CPUAlloc": n.AllocCPUs,
		"Sockets": n.Sockets, "CoresPerSocket": n.Cores, "ThreadsPerCore": n.Threads,
		"RealMemory": n.RealMemory, "MemSpecLimit": n.SpecializedMemory, "AllocMem": n.AllocMemory,
		"BootTime": n.BootTime, "LastBusyTime": n.LastBusy,
	})
	if n.Owner != "" {
		r.Set("Owner", string(n.Owner)+"()") // as the text has it, but for the number
	}
	if meta.version != 0 {
		r.Set("Version", meta.version.String())
	}
	r.Set("CPUTot", string(n.CPUs))
	r.Set("AllocTRES", string(n.TresUsed))
	r.Set("Partitions", string(n.Partitions))
	r.Set("State", strings.ToUpper(strings.Join(values.List(string(n.State+","+n.StateFlags)), "+")))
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
		CPUsPerSocket    value `json:"cpus_per_socket"`
		Shares           value
		Oversubscribe    struct{ Flags value }
	}
	Minimums struct{ Nodes value }
	Priority struct {
		Tier      value
		JobFactor value `json:"job_factor"`
	}
	Partition   struct{ State, Exclusive, Oversubscribe value }
	PreemptMode value `json:"preempt_mode"`
	GraceTime   value `json:"grace_time"`

	// Before 23.02 the fields are not grouped.
	MaxTime     value `json:"max_time_limit"`
	DefaultTime value `json:"default_time_limit"`
	MaxNodes    value `json:"maximum_nodes_per_job"`
	Tier        value `json:"priority_tier"`
	JobFactor   value `json:"priority_job_factor"`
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

func (p jsonPartition) fill(r *record.Record, _ jsonMeta) {
	setAll(r, map[string]value{
		"PartitionName": p.Name, "AllowGroups": p.Groups.Allowed, "QoS": p.QOS.Assigned,
		"AllowAccounts": p.Accounts.Allowed, "DenyAccounts": p.Accounts.Deny, "AllowQos": p.QOS.Allowed, "DenyQos": p.QOS.Deny,
		"MinNodes": p.Minimums.Nodes, "PriorityTier": p.Priority.Tier + p.Tier, "PriorityJobFactor": p.Priority.JobFactor + p.JobFactor,
		"DefMemPerCPU": p.Defaults.MemoryPerCPU, "DefMemPerNode": p.Defaults.MemoryPerNode,
		"MaxMemPerCPU": p.Maximums.MemoryPerCPU, "MaxMemPerNode": p.Maximums.MemoryPerNode,
	})
	r.Set("Nodes", string(p.Nodes.Configured))
	r.Set("State", strings.ToUpper(string(p.Partition.State+p.State)))
	r.Set("JobDefaults", string(p.Defaults.Job))
	r.Set("MaxTime", (p.Maximums.Time + p.MaxTime).minutes())
	r.Set("DefaultTime", (p.Defaults.Time + p.DefaultTime).minutes())
	r.Set("MaxNodes", (p.Maximums.Nodes + p.MaxNodes).count())
	r.Set("MaxCPUsPerNode", p.Maximums.CPUsPerNode.count())
	r.Set("MaxCPUsPerSocket", p.Maximums.CPUsPerSocket.count())
	for key, bound := range map[string]value{"MaxTime": p.Maximums.Time, "MaxNodes": p.Maximums.Nodes} {
		if bound == "0" {
			r.Set(key, "0")
		}
	}
	for flag, key := range map[string]string{"DEFAULT": "Default", "ROOT_ONLY": "RootOnly", "REQ_RESV": "ReqResv", "LLN": "LLN"} {
		if p.Flags.has(flag) {
			r.Set(key, "YES")
		}
	}
	setAll(r, map[string]value{"PreemptMode": p.PreemptMode, "GraceTime": p.GraceTime, "Exclusive": p.Partition.Exclusive})
	switch shares := p.Maximums.Shares; {
	case p.Partition.Exclusive != "": // from 26.05, where shares means nothing
		r.Set("OverSubscribe", string(p.Partition.Oversubscribe))
	case shares == "0":
		r.Set("OverSubscribe", "EXCLUSIVE")
	case p.Maximums.Oversubscribe.Flags.has("FORCE") && shares != "32769": // the flag's bit, and one job
		count, _ := strconv.Atoi(string(shares)) // 0 leaves Slurm's default
		r.Set("OverSubscribe", strings.TrimSuffix("FORCE:"+strconv.Itoa(count&^(1<<15)), ":0"))
	}
}

type jsonReservation struct {
	Name, Flags, Users, Groups, Accounts, Licenses, QOS value
	Partitions                                          value `json:"allowed_partitions"`
	Start                                               value `json:"start_time"`
	End                                                 value `json:"end_time"`
	Nodes                                               value `json:"node_list"`
	Cores                                               value `json:"core_count"`
}

func (v jsonReservation) fill(r *record.Record, _ jsonMeta) {
	setAll(r, map[string]value{"ReservationName": v.Name, "Flags": v.Flags, "Groups": v.Groups, "Accounts": v.Accounts, "Licenses": v.Licenses,
		"QOS": v.QOS, "AllowedPartitions": v.Partitions})
	r.Set("StartTime", string(v.Start))
	r.Set("EndTime", string(v.End))
	r.Set("Nodes", string(v.Nodes))
	r.Set("Users", string(v.Users))
	r.Set("CoreCnt", v.Cores.count())
}
