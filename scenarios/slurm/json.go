package slurm

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/whypend/whypend/scenarios/slurm/internal/release"
	"github.com/whypend/whypend/scenarios/source"
)

// JSON is turned into the records that the text would have given, so that one
// reader interprets both.

type jsonReader func(*layout, *source.File) ([]*record, jsonMeta, error)

// jsonMeta is what a document says beside its list. Any of it may be missing.
type jsonMeta struct {
	updated int64 // when the controller's data last changed
	version release.Version
	// omitsExclusive says that jobs do not tell whether they want whole nodes. That goes
	// by the release, unless an older schema was asked for.
	omitsExclusive bool
}

func readMeta(document map[string]json.RawMessage) (meta jsonMeta) {
	var updated value
	var about struct {
		Slurm  struct{ Release value }
		Plugin struct {
			Parser value `json:"data_parser"`
		}
	}
	_ = json.Unmarshal(document["last_update"], &updated) // older releases have none
	_ = json.Unmarshal(document["meta"], &about)          // nor has a document that was cut down by hand
	meta.updated, _, _ = parseStamp(string(updated))
	meta.version = release.Parse(string(about.Slurm.Release))
	_, schema, named := strings.Cut(string(about.Plugin.Parser), "v0.0.")
	meta.omitsExclusive = meta.version != 0 && release.Of(meta.version).JSONOmitsExclusive && (!named || schema >= "45")
	return meta
}

type jsonItem interface{ fill(*record, jsonMeta) }

// jsonList reads a document that has its items under the given key.
func jsonList[T jsonItem](key string) jsonReader {
	return func(l *layout, file *source.File) ([]*record, jsonMeta, error) {
		// A pasted prompt may stand before the document, or after it.
		start := 0
		if !bytes.HasPrefix(bytes.TrimSpace(file.Text), []byte("{")) {
			start = bytes.Index(file.Text, []byte("\n{")) + 1
		}
		var document map[string]json.RawMessage
		line := 0
		err := json.NewDecoder(bytes.NewReader(file.Text[start:])).Decode(&document)
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			line = 1 + bytes.Count(file.Text[:min(len(file.Text), start+int(syntax.Offset))], []byte("\n"))
		}
		if err == nil && !bytes.HasPrefix(document[key], []byte("[")) {
			err = errors.New("it has no list of " + key)
		}
		if err != nil {
			return nil, jsonMeta{}, file.Errorf(line, "expected the whole output of `%s --json`: %v", l.command, err)
		}
		meta := readMeta(document)
		records := decodeItems[T](l, &source.File{Name: file.Name}, document[key], meta)
		if len(records) > 0 && !slices.ContainsFunc(records, func(r *record) bool { return r.name() != "" }) {
			return nil, meta, file.Errorf(0, "no %s has a name or an id; expected the output of `%s --json`", l.noun, l.command)
		}
		return records, meta, nil
	}
}

// decodeItems reads a well-formed list, one item at a time, so that a field of an unknown shape costs only its own item.
func decodeItems[T jsonItem](l *layout, file *source.File, list []byte, meta jsonMeta) (records []*record) {
	decoder := json.NewDecoder(bytes.NewReader(list))
	_, _ = decoder.Token() // the opening bracket
	for decoder.More() {
		var item T
		rec := newRecord(l, file, 0)
		rec.err = decoder.Decode(&item)
		if wrong, ok := errors.AsType[*json.UnmarshalTypeError](rec.err); ok {
			rec.err = errors.New("found " + wrong.Value + " at " + cmp.Or(wrong.Field, "its place in the list"))
		}
		item.fill(rec, meta)
		if rec.name() == "" && rec.err == nil {
			rec.err = errors.New("it has no name or id")
		}
		records = append(records, rec)
	}
	return records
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

// count returns a number that is set, finite and not 0, and else nothing.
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

func (n jsonNode) fill(r *record, meta jsonMeta) {
	setAll(r, map[string]value{
		"NodeName": n.Name, "AvailableFeatures": n.Features, "Gres": n.Gres, "GresUsed": n.GresUsed, "Reason": n.Reason,
		"Weight": n.Weight, "CfgTRES": n.Tres, "CPUEfctv": n.EffectiveCPUs, "CPUAlloc": n.AllocCPUs,
		"Sockets": n.Sockets, "CoresPerSocket": n.Cores, "ThreadsPerCore": n.Threads,
		"RealMemory": n.RealMemory, "MemSpecLimit": n.SpecializedMemory, "AllocMem": n.AllocMemory,
		"BootTime": n.BootTime, "LastBusyTime": n.LastBusy,
	})
	if n.Owner != "" {
		r.set("Owner", string(n.Owner)+"()") // as the text has it, but for the number
	}
	if meta.version != 0 {
		r.set("Version", meta.version.String())
	}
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

func (p jsonPartition) fill(r *record, _ jsonMeta) {
	setAll(r, map[string]value{
		"PartitionName": p.Name, "AllowGroups": p.Groups.Allowed, "QoS": p.QOS.Assigned,
		"AllowAccounts": p.Accounts.Allowed, "DenyAccounts": p.Accounts.Deny, "AllowQos": p.QOS.Allowed, "DenyQos": p.QOS.Deny,
		"MinNodes": p.Minimums.Nodes, "PriorityTier": p.Priority.Tier + p.Tier, "PriorityJobFactor": p.Priority.JobFactor + p.JobFactor,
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
	r.set("MaxCPUsPerSocket", p.Maximums.CPUsPerSocket.count())
	for key, bound := range map[string]value{"MaxTime": p.Maximums.Time, "MaxNodes": p.Maximums.Nodes} {
		if bound == "0" {
			r.set(key, "0")
		}
	}
	for flag, key := range map[string]string{"DEFAULT": "Default", "ROOT_ONLY": "RootOnly", "REQ_RESV": "ReqResv", "LLN": "LLN"} {
		if p.Flags.has(flag) {
			r.set(key, "YES")
		}
	}
	setAll(r, map[string]value{"PreemptMode": p.PreemptMode, "GraceTime": p.GraceTime, "Exclusive": p.Partition.Exclusive})
	switch shares := p.Maximums.Shares; {
	case p.Partition.Exclusive != "": // from 26.05, where shares means nothing
		r.set("OverSubscribe", string(p.Partition.Oversubscribe))
	case shares == "0":
		r.set("OverSubscribe", "EXCLUSIVE")
	case p.Maximums.Oversubscribe.Flags.has("FORCE") && shares != "32769": // the flag's bit, and one job
		count, _ := strconv.Atoi(string(shares)) // 0 leaves Slurm's default
		r.set("OverSubscribe", strings.TrimSuffix("FORCE:"+strconv.Itoa(count&^(1<<15)), ":0"))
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

func (v jsonReservation) fill(r *record, _ jsonMeta) {
	setAll(r, map[string]value{"ReservationName": v.Name, "Flags": v.Flags, "Groups": v.Groups, "Accounts": v.Accounts, "Licenses": v.Licenses,
		"QOS": v.QOS, "AllowedPartitions": v.Partitions})
	r.set("StartTime", string(v.Start))
	r.set("EndTime", string(v.End))
	r.set("Nodes", string(v.Nodes))
	r.set("Users", string(v.Users))
	r.set("CoreCnt", v.Cores.count())
}
