package slurm

import (
	"fmt"
	"slices"
	"strings"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/scenarios/internal/lists"
)

// lowerNames puts accounts and QOS in lower case. Slurm matches them in any
// case, and prints some as they were typed.
func (c *capture) lowerNames() {
	keys := []string{"Account", "QOS", "QoS", "AllowAccounts", "DenyAccounts", "AllowQos", "DenyQos", "Accounts", "ParentAccount", "DefAccount",
		"DefaultQOS", "Preempt"}
	for _, records := range [][]*record{c.jobs, c.partitions, c.reservations, c.users, c.associations, c.qos, c.qosRows, c.associationRows} {
		for _, key := range keys {
			if len(records) == 0 || !slices.Contains(records[0].layout.keys, key) {
				continue
			}
			for _, rec := range records {
				if name := rec.get(key); name != "ALL" && name != strings.ToLower(name) {
					rec.set(key, strings.ToLower(name))
				}
			}
		}
	}
}

// readSubmitRules takes only what the capture states, since a refusal must be certain.
func (r *reader) readSubmitRules() {
	rules := &r.out.Submit
	rules.MaxArraySize = int(min(r.config.count("MaxArraySize"), cluster.MaxTasks))
	// A fix prints scontrol update only if that is sure to work, so the release must be stated, not guessed.
	if r.setting("SLURM_VERSION") != "" {
		rules.Updates = r.rules.Updates
	}
	rules.ListedAccounts = len(r.associations) > 0 && r.settingIsOn("AccountingStorageEnforce", "none")
	if r.settingHas("AccountingStorageEnforce", "qos", "all") {
		for _, rec := range r.qos {
			rules.QOS = lists.AppendNew(rules.QOS, withoutID(rec.name()))
		}
	}
}

// options spells a listed job's request as the sbatch options that give it.
func (r request) options() (options []string) {
	add := func(given bool, format string, args ...any) {
		if given {
			options = append(options, fmt.Sprintf(format, args...))
		}
	}
	add(r.maxNodes > r.minNodes && r.nodeCounts == "", "--nodes=%d-%d", max(1, r.minNodes), r.maxNodes)
	add(r.maxNodes == r.minNodes && r.maxNodes > 0, "--nodes=%d", r.maxNodes)
	add(r.tasks > 1, "--ntasks=%d", r.tasks)
	add(r.tasksPerNode > 0, "--ntasks-per-node=%d", r.tasksPerNode)
	add(r.tasksPerGPU > 0, "--ntasks-per-gpu=%d", r.tasksPerGPU)
	add(r.cpusPerTask > 0, "--cpus-per-task=%d", r.cpusPerTask)
	add(r.cpusPerGPU > 0, "--cpus-per-gpu=%d", r.cpusPerGPU)
	add(r.cpusPerNode > times(max(1, r.cpusPerTask), max(1, r.tasksPerNode)), "--mincpus=%d", r.cpusPerNode)
	add(r.memory.per == memoryPerNode, "--mem=%dM", r.memory.bytes/megabyte)
	add(r.memory.per == memoryPerCPU, "--mem-per-cpu=%dM", r.memory.bytes/megabyte)
	add(r.memory.per == memoryPerGPU, "--mem-per-gpu=%dM", r.memory.bytes/megabyte)
	addGres := func(list, forGPUs, forAny string) {
		all, _ := parseGres(list) // what cannot be read is noted when it is compiled
		all = slices.DeleteFunc(all, func(g gres) bool { return g.name == "cpu" })
		if text := formatGres(all); len(all) == 1 && all[0].isGPU() && forGPUs != "" {
			add(true, "%s=%s", forGPUs, strings.TrimPrefix(text, "gpu:"))
		} else {
			add(text != "" && forAny != "", "%s=%s", forAny, text)
		}
	}
	addGres(r.gresPerNode, "", "--gres")
	addGres(r.gresPerTask, "--gpus-per-task", "--tres-per-task")
	addGres(r.gresPerJob, "--gpus", "")
	add(r.licenses != "", "--licenses=%s", r.licenses)
	add(r.constraint != "", "--constraint=%s", r.constraint)
	add(r.include != "", "--nodelist=%s", r.include)
	add(r.exclude != "", "--exclude=%s", r.exclude)
	add(r.exclusive, "--exclusive")
	add(r.oneThreadPerCore, "--threads-per-core=1")
	add(r.oneTaskPerCore, "--ntasks-per-core=1")
	add(r.nodeCounts != "", "--nodes=%s", r.nodeCounts)
	add(r.prefer != "", "--prefer=%s", r.prefer)
	add(r.tasksPerSocket > 0, "--ntasks-per-socket=%d", r.tasksPerSocket)
	add(r.bind, "--gres-flags=enforce-binding")
	add(r.exclusiveUser, "--exclusive=user")
	add(r.oversubscribe, "--oversubscribe")
	return slices.Clip(options)
}
