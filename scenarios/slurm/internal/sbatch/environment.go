package sbatch

import (
	"fmt"
	"slices"
	"strings"
)

// A variable of the environment gives one of sbatch's options.
type variable struct{ name, option string }

// variables lists those that can change where or when a job runs, or its name.
// Of two for one option, the later counts.
func variables() []variable {
	return []variable{
		{"SBATCH_ACCOUNT", "account"}, {"SBATCH_ARRAY_INX", "array"}, {"SBATCH_BATCH", "batch"},
		{"SBATCH_BURST_BUFFER", "bb"}, {"SBATCH_CLUSTERS", "clusters"}, {"SLURM_CLUSTERS", "clusters"},
		{"SBATCH_CLUSTER_CONSTRAINT", "cluster-constraint"}, {"SBATCH_CONSTRAINT", "constraint"},
		{"SBATCH_CORE_SPEC", "core-spec"}, {"SBATCH_CPUS_PER_GPU", "cpus-per-gpu"}, {"SBATCH_DELAY_BOOT", "delay-boot"},
		{"SBATCH_DISTRIBUTION", "distribution"}, {"SBATCH_EXCLUSIVE", "exclusive"},
		{"SBATCH_GPUS", "gpus"}, {"SBATCH_GPUS_PER_NODE", "gpus-per-node"}, {"SBATCH_GPUS_PER_SOCKET", "gpus-per-socket"},
		{"SBATCH_GPUS_PER_TASK", "gpus-per-task"}, {"SBATCH_GRES", "gres"}, {"SBATCH_GRES_FLAGS", "gres-flags"},
		{"SBATCH_HINT", "hint"}, {"SLURM_HINT", "hint"}, {"SBATCH_JOB_NAME", "job-name"},
		{"SBATCH_MEM_PER_CPU", "mem-per-cpu"}, {"SBATCH_MEM_PER_GPU", "mem-per-gpu"}, {"SBATCH_MEM_PER_NODE", "mem"},
		{"SBATCH_NETWORK", "network"}, {"SBATCH_OVERCOMMIT", "overcommit"}, {"SBATCH_PARTITION", "partition"},
		{"SBATCH_QOS", "qos"}, {"SBATCH_REQ_SWITCH", "switches"}, {"SBATCH_RESERVATION", "reservation"},
		{"SBATCH_SEGMENT_SIZE", "segment"}, {"SBATCH_SPREAD_JOB", "spread-job"}, {"SBATCH_THREAD_SPEC", "thread-spec"},
		{"SBATCH_THREADS_PER_CORE", "threads-per-core"}, {"SBATCH_TIMELIMIT", "time"},
		{"SBATCH_TRES_PER_TASK", "tres-per-task"}, {"SBATCH_USE_MIN_NODES", "use-min-nodes"},
	}
}

// UseEnvironment makes variables such as SBATCH_PARTITION count, as they do for
// the real sbatch: over a script's options and under the command line's. It
// returns the names of those that are set.
func (s *Submitter) UseEnvironment(lookup func(name string) (string, bool)) (names []string) {
	p := s.parser
	p.environment = nil
	for _, v := range variables() {
		value, set := lookup(v.name)
		option := p.options[v.option]
		off := option.value == valueNone && (value == "0" || strings.EqualFold(value, "no"))
		if set && !off && (value != "" || option.value != valueRequired) {
			p.environment = append(p.environment, setting{option: option, value: value, variable: v.name})
			names = append(names, v.name)
		}
	}
	return names
}

// inherited returns the settings of the environment that count. A variable yields to the same
// option on the command line. It yields to an option that excludes it even in the script.
func (p *argumentParser) inherited(scripted, given []setting) []setting {
	return slices.DeleteFunc(slices.Clone(p.environment), func(from setting) bool {
		name := from.option.name
		isRival := func(s setting) bool { return s.option.name != name && Overrides(s.option.name, name) }
		return slices.ContainsFunc(slices.Concat(scripted, given), isRival) ||
			slices.ContainsFunc(given, func(s setting) bool { return s.option.name == name })
	})
}

// describeVariable says where a setting of the environment came from.
func (s setting) describeVariable() string {
	return fmt.Sprintf("%.80s, from the variable %s", s, s.variable)
}
