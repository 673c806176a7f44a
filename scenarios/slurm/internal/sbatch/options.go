package sbatch

import (
	"slices"
	"strings"

	"github.com/whypend/whypend/scenarios/slurm/internal/request"
	"github.com/whypend/whypend/scenarios/slurm/internal/values"
)

// options are what sbatch was told about one component of a job.
type options struct {
	request.Request
	name, account, qos, reservation string
	timeLimit, timeMin, nice        int64
	hold                            bool
	begin, deadline                 string
	elements                        []int32
	throttle                        int
	dependency                      values.Dependency
	nodeFile, excludeFile           string
	gpusPerNode, gpusPerSocket      string
	sockets, cores, threads         int64 // the least that a node must have
	requeue                         *bool
	overcommit                      bool
	given                           []setting // the last of each option
	unmodelled, refused             []string
}

func (o *options) has(name string) bool {
	return slices.ContainsFunc(o.given, func(s setting) bool { return s.option.name == name })
}

// An option is one of sbatch's, from release 17.11 to 26.05.
type option struct {
	name, short string
	value       valueRule
	set         setter // nil if its value has no effect on placement
	unmodelled  bool
	ofSite      bool // not sbatch's own
	interactive bool // of srun or salloc alone
	recent      bool // added after 22.05, so it yields an abbreviation to an older option
}

type valueRule uint8

const (
	valueRequired valueRule = iota
	valueNone
	valueOptional // only after =
)

func allOptions() []option {
	return slices.Concat(modelledOptions(), unmodelledOptions(), harmlessOptions())
}

func modelledOptions() []option {
	return []option{
		{name: "account", short: "A", set: textIn(func(o *options) *string { return &o.account })},
		{name: "array", short: "a", set: setArray},
		{name: "begin", short: "b", set: setBegin},
		{name: "constraint", short: "C", set: setConstraint},
		{name: "cpus-per-gpu", set: countIn(func(o *options) *int64 { return &o.CPUsPerGPU })},
		{name: "cpus-per-task", short: "c", set: countIn(func(o *options) *int64 { return &o.CPUsPerTask })},
		{name: "deadline", set: textIn(func(o *options) *string { return &o.deadline })},
		{name: "dependency", short: "d", set: setDependency},
		{name: "exclude", short: "x", set: setExclude},
		{name: "exclusive", value: valueOptional, set: setExclusive},
		{name: "gpus", short: "G", set: gpusIn(func(o *options) *string { return &o.GresPerJob })},
		{name: "gpus-per-node", set: gpusIn(func(o *options) *string { return &o.gpusPerNode })},
		{name: "gpus-per-task", set: gpusIn(func(o *options) *string { return &o.GresPerTask })},
		{name: "gres", set: setGres},
		{name: "gres-flags", set: setGresFlags},
		{name: "hint", set: setHint},
		{name: "hold", short: "H", value: valueNone, set: flagIn(func(o *options) *bool { return &o.hold })},
		{name: "job-name", short: "J", set: textIn(func(o *options) *string { return &o.name })},
		{name: "licenses", short: "L", set: setLicenses},
		{name: "mem", set: memoryFor(request.MemoryPerNode)},
		{name: "mem-per-cpu", set: memoryFor(request.MemoryPerCPU)},
		{name: "mem-per-gpu", set: memoryFor(request.MemoryPerGPU)},
		{name: "mincpus", set: countIn(func(o *options) *int64 { return &o.CPUsPerNode })},
		{name: "nice", value: valueOptional, set: setNice},
		{name: "no-requeue", value: valueNone, set: setRequeue(false)},
		{name: "nodefile", short: "F", set: textIn(func(o *options) *string { return &o.nodeFile })},
		{name: "nodelist", short: "w", set: setNodeList},
		{name: "nodes", short: "N", set: setNodes},
		{name: "ntasks", short: "n", set: countIn(func(o *options) *int64 { return &o.Tasks })},
		{name: "ntasks-per-core", set: onlyOne("--ntasks-per-core", func(o *options) *bool { return &o.OneTaskPerCore })},
		{name: "ntasks-per-gpu", set: countIn(func(o *options) *int64 { return &o.TasksPerGPU })},
		{name: "ntasks-per-node", set: countIn(func(o *options) *int64 { return &o.TasksPerNode })},
		{name: "ntasks-per-socket", set: countIn(func(o *options) *int64 { return &o.TasksPerSocket })},
		{name: "overcommit", short: "O", value: valueNone, set: flagIn(func(o *options) *bool { return &o.overcommit })},
		{name: "oversubscribe", short: "s", value: valueNone, set: flagIn(func(o *options) *bool { return &o.Oversubscribe })},
		{name: "partition", short: "p", set: textIn(func(o *options) *string { return &o.Partition })},
		{name: "prefer", set: setPrefer},
		{name: "qos", short: "q", set: textIn(func(o *options) *string { return &o.qos })},
		{name: "requeue", value: valueOptional, set: setRequeue(true)},
		{name: "reservation", set: textIn(func(o *options) *string { return &o.reservation })},
		{name: "segment", set: countIn(func(o *options) *int64 { return &o.Segment }), recent: true},
		{name: "switches", set: setSwitches},
		{name: "tasks-per-node", set: countIn(func(o *options) *int64 { return &o.TasksPerNode })},
		{name: "threads-per-core", set: onlyOne("--threads-per-core", func(o *options) *bool { return &o.OneThreadPerCore })},
		{name: "time", short: "t", set: setTime},
		{name: "time-min", set: setTimeMin},
		{name: "tres-per-task", set: setTresPerTask, recent: true},
	}
}

// unmodelledOptions can change where or when a job runs. Those with a setter
// still count towards the job's size.
func unmodelledOptions() []option {
	all := []option{
		{name: "batch"}, {name: "bb"}, {name: "bbf"},
		{name: "cluster-constraint"}, {name: "clusters", short: "M"}, {name: "cluster"},
		{name: "consolidate-segments", value: valueNone, recent: true},
		{name: "contiguous", value: valueNone},
		{name: "core-spec", short: "S"},
		{name: "cores-per-socket", set: countIn(func(o *options) *int64 { return &o.cores })},
		{name: "delay-boot"},
		{name: "extra", recent: true},
		{name: "extra-node-info", short: "B", set: setNodeInfo},
		{name: "gpus-per-socket", set: gpusIn(func(o *options) *string { return &o.gpusPerSocket })},
		{name: "mcs-label"}, {name: "network"},
		{name: "priority"},
		{name: "reboot", value: valueNone},
		{name: "resources", recent: true},
		{name: "resv-ports", value: valueOptional, recent: true},
		{name: "sockets-per-node", set: countIn(func(o *options) *int64 { return &o.sockets })},
		{name: "spread-job", value: valueNone},
		{name: "spread-segments", value: valueNone, recent: true},
		{name: "thread-spec"},
		{name: "tmp", set: checkSize}, {name: "uid"}, {name: "gid"},
		{name: "use-min-nodes", value: valueNone},
	}
	for i := range all {
		all[i].unmodelled = true
	}
	return all
}

func harmlessOptions() []option {
	return []option{
		{name: "acctg-freq"}, {name: "chdir", short: "D"}, {name: "workdir"}, {name: "comment"},
		{name: "checkpoint", recent: true}, {name: "checkpoint-dir", recent: true},
		{name: "container"}, {name: "container-id", recent: true}, {name: "container-type", recent: true}, {name: "cpu-freq"},
		{name: "distribution", short: "m", set: setDistribution},
		{name: "error", short: "e"}, {name: "export"}, {name: "export-file"},
		{name: "get-user-env", value: valueOptional},
		{name: "gpu-bind"}, {name: "gpu-freq"},
		{name: "help", short: "h", value: valueNone},
		{name: "ignore-pbs", value: valueNone},
		{name: "input", short: "i"}, {name: "kill-on-invalid-dep", set: oneOf("yes no")},
		{name: "mail-type", set: oneOf("none begin end fail requeue all invalid_depend stage_out time_limit time_limit_90 time_limit_80 time_limit_50 array_tasks")},
		{name: "mail-user"}, {name: "mem-bind"}, {name: "mem-update", recent: true},
		{name: "no-kill", short: "k", value: valueOptional},
		{name: "oom-kill-step", value: valueOptional, recent: true},
		{name: "open-mode", set: oneOf("append truncate a t")}, {name: "output", short: "o"},
		{name: "parsable", value: valueNone},
		{name: "power"}, {name: "profile"},
		{name: "propagate", value: valueOptional},
		{name: "quiet", short: "Q", value: valueNone},
		{name: "signal"},
		{name: "stepmgr", value: valueNone, recent: true},
		{name: "test-only", value: valueNone},
		{name: "tres-bind", recent: true},
		{name: "usage", value: valueNone},
		{name: "verbose", short: "v", value: valueNone},
		{name: "version", short: "V", value: valueNone},
		{name: "wait", short: "W", value: valueNone},
		{name: "wait-all-nodes", set: oneOf("0 1")}, {name: "wckey"}, {name: "wrap"},
	}
}

// interactiveOptions are those of srun and salloc that sbatch lacks. None bears on when the job starts.
func interactiveOptions() []option {
	all := []option{
		{name: "label", short: "l", value: valueNone}, {name: "unbuffered", short: "u", value: valueNone},
		{name: "preserve-env", short: "E", value: valueNone}, {name: "disable-status", short: "X", value: valueNone},
		{name: "kill-on-bad-exit", short: "K", value: valueOptional}, {name: "immediate", short: "I", value: valueOptional},
		{name: "relative", short: "r"}, {name: "threads", short: "T"},
	}
	for rule, names := range [...]string{
		valueRequired: "mpi cpu-bind cpu_bind accel-bind prolog epilog task-prolog task-epilog msg-timeout slurmd-debug het-group bcast-exclude",
		valueNone:     "overlap exact multi-prog quit-on-interrupt no-shell bell no-bell wait-for-children",
		valueOptional: "pty x11 bcast compress send-libs kill-command",
	} {
		for name := range strings.FieldsSeq(names) {
			all = append(all, option{name: name, value: valueRule(rule)})
		}
	}
	for i := range all {
		all[i].interactive = true
	}
	return all
}
