package slurm

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/hostlist"
	"github.com/whypend/whypend/scenarios/internal/lists"
)

// options are what sbatch was told about one component of a job.
type options struct {
	request
	name, account, qos, reservation string
	timeLimit, timeMin, nice        int64
	hold                            bool
	begin, deadline                 string
	elements                        []int32
	throttle                        int
	dependency                      dependency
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

func sbatchOptions() []option {
	return slices.Concat(modelledOptions(), unmodelledOptions(), harmlessOptions())
}

func modelledOptions() []option {
	return []option{
		{name: "account", short: "A", set: textIn(func(o *options) *string { return &o.account })},
		{name: "array", short: "a", set: setArray},
		{name: "begin", short: "b", set: setBegin},
		{name: "constraint", short: "C", set: setConstraint},
		{name: "cpus-per-gpu", set: countIn(func(o *options) *int64 { return &o.cpusPerGPU })},
		{name: "cpus-per-task", short: "c", set: countIn(func(o *options) *int64 { return &o.cpusPerTask })},
		{name: "deadline", set: textIn(func(o *options) *string { return &o.deadline })},
		{name: "dependency", short: "d", set: setDependency},
		{name: "exclude", short: "x", set: setExclude},
		{name: "exclusive", value: valueOptional, set: setExclusive},
		{name: "gpus", short: "G", set: gpusIn(func(o *options) *string { return &o.gresPerJob })},
		{name: "gpus-per-node", set: gpusIn(func(o *options) *string { return &o.gpusPerNode })},
		{name: "gpus-per-task", set: gpusIn(func(o *options) *string { return &o.gresPerTask })},
		{name: "gres", set: setGres},
		{name: "gres-flags", set: setGresFlags},
		{name: "hint", set: setHint},
		{name: "hold", short: "H", value: valueNone, set: flagIn(func(o *options) *bool { return &o.hold })},
		{name: "job-name", short: "J", set: textIn(func(o *options) *string { return &o.name })},
		{name: "licenses", short: "L", set: setLicenses},
		{name: "mem", set: memoryFor(memoryPerNode)},
		{name: "mem-per-cpu", set: memoryFor(memoryPerCPU)},
		{name: "mem-per-gpu", set: memoryFor(memoryPerGPU)},
		{name: "mincpus", set: countIn(func(o *options) *int64 { return &o.cpusPerNode })},
		{name: "nice", value: valueOptional, set: setNice},
		{name: "no-requeue", value: valueNone, set: setRequeue(false)},
		{name: "nodefile", short: "F", set: textIn(func(o *options) *string { return &o.nodeFile })},
		{name: "nodelist", short: "w", set: setNodeList},
		{name: "nodes", short: "N", set: setNodes},
		{name: "ntasks", short: "n", set: countIn(func(o *options) *int64 { return &o.tasks })},
		{name: "ntasks-per-core", set: onlyOne("--ntasks-per-core", func(o *options) *bool { return &o.oneTaskPerCore })},
		{name: "ntasks-per-gpu", set: countIn(func(o *options) *int64 { return &o.tasksPerGPU })},
		{name: "ntasks-per-node", set: countIn(func(o *options) *int64 { return &o.tasksPerNode })},
		{name: "ntasks-per-socket", set: countIn(func(o *options) *int64 { return &o.tasksPerSocket })},
		{name: "overcommit", short: "O", value: valueNone, set: flagIn(func(o *options) *bool { return &o.overcommit })},
		{name: "oversubscribe", short: "s", value: valueNone, set: flagIn(func(o *options) *bool { return &o.oversubscribe })},
		{name: "partition", short: "p", set: textIn(func(o *options) *string { return &o.partition })},
		{name: "prefer", set: setPrefer},
		{name: "qos", short: "q", set: textIn(func(o *options) *string { return &o.qos })},
		{name: "requeue", value: valueOptional, set: setRequeue(true)},
		{name: "reservation", set: textIn(func(o *options) *string { return &o.reservation })},
		{name: "segment", set: countIn(func(o *options) *int64 { return &o.segment }), recent: true},
		{name: "switches", set: setSwitches},
		{name: "tasks-per-node", set: countIn(func(o *options) *int64 { return &o.tasksPerNode })},
		{name: "threads-per-core", set: onlyOne("--threads-per-core", func(o *options) *bool { return &o.oneThreadPerCore })},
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

// A setter checks an option's value, and puts it in its place.
type setter = func(o *options, value string) error

func textIn(field func(*options) *string) setter {
	return func(o *options, value string) error {
		*field(o) = value
		return nil
	}
}

func flagIn(field func(*options) *bool) setter {
	return func(o *options, _ string) error {
		*field(o) = true
		return nil
	}
}

func countIn(field func(*options) *int64) setter {
	return func(o *options, value string) error {
		n, err := parseCount(value)
		if err != nil || n < 1 || n > cluster.MaxTasks {
			return fmt.Errorf("expected a whole number from 1 to %d", cluster.MaxTasks)
		}
		*field(o) = n
		return nil
	}
}

// onlyOne is for a count of threads or tasks on a core, of which only 1 is modelled.
func onlyOne(name string, field func(*options) *bool) setter {
	return func(o *options, value string) error {
		n, err := parseCount(value)
		if *field(o) = n == 1; n > 1 {
			o.unmodelled = lists.AppendNew(o.unmodelled, name+" above 1")
		}
		return err
	}
}

// setNodesOrFile sets a list of nodes. As for sbatch, a value with a slash is the name of a file that has them.
func setNodesOrFile(list, file *string, value string) error {
	if *file = ""; strings.Contains(value, "/") {
		*file = value
		return nil
	}
	if *list = strings.Join(commaList(strings.Join(strings.Fields(value), ",")), ","); *list == "" {
		return nil
	}
	_, err := hostlist.Expand(*list, cluster.MaxHosts)
	return err
}

// gpusIn reads [TYPE:]COUNT,... as a list of gres.
func gpusIn(field func(*options) *string) setter {
	return func(o *options, value string) error {
		*field(o) = "gpu:" + strings.ReplaceAll(value, ",", ",gpu:")
		if _, err := parseGres(*field(o)); err != nil || value == "" {
			return errors.New("expected [TYPE:]COUNT, such as 2 or a100:2")
		}
		return nil
	}
}

func memoryFor(per memoryScope) setter {
	return func(o *options, value string) (err error) {
		o.memory.per = per
		if o.memory.bytes, err = parseMemory(value); err != nil {
			return err
		}
		return checkSize(o, value)
	}
}

// A refusedValue says what is wrong with a value that whypend can read and the real sbatch refuses.
type refusedValue string

func (r refusedValue) Error() string { return string(r) }

var wholeSize = regexp.MustCompile(`(?i)^\d+([KMGT]B?)?$`)

func checkSize(_ *options, value string) error {
	if !wholeSize.MatchString(value) {
		return refusedValue("a size is a whole number with K, M, G or T, such as 1536M")
	}
	return nil
}

// oneOf checks an option that has no other effect. As for sbatch, one known word in a list is enough.
func oneOf(words string) setter {
	return func(_ *options, value string) error {
		known := strings.Fields(words)
		if slices.ContainsFunc(commaList(strings.ToLower(value)), func(word string) bool { return slices.Contains(known, word) }) {
			return nil
		}
		return refusedValue("it takes one of " + strings.Join(known, ", "))
	}
}

func setArray(o *options, value string) (err error) {
	o.elements, o.throttle, err = parseArray(value)
	return err
}

func setBegin(o *options, value string) error {
	o.begin = value
	_, _, err := parseBegin(value, 0)
	return err
}

func setConstraint(o *options, value string) error {
	o.constraint = value
	return checkConstraint(value)
}

func setDependency(o *options, value string) (err error) {
	o.dependency, err = parseDependency(value)
	return err
}

func setDistribution(o *options, value string) error {
	if strings.Contains(value, "arbitrary") {
		o.unmodelled = lists.AppendNew(o.unmodelled, "--distribution=arbitrary")
	}
	return nil
}

func setExclude(o *options, value string) error {
	return setNodesOrFile(&o.exclude, &o.excludeFile, value)
}

func setExclusive(o *options, value string) error {
	switch value = strings.ToLower(value); value {
	case "", "exclusive", "allocation":
		o.exclusive, o.exclusiveUser = true, false
	case "user":
		o.exclusive, o.exclusiveUser = false, true
	case "mcs", "topo":
		o.exclusive = value == "topo"
		o.unmodelled = lists.AppendNew(o.unmodelled, "--exclusive="+value)
	default:
		return errors.New("expected no value, or user, mcs or topo")
	}
	return nil
}

func setGres(o *options, value string) error {
	o.gresPerNode = value
	_, err := parseGres(value)
	return err
}

func setHint(o *options, value string) error {
	for _, hint := range commaList(strings.ToLower(value)) {
		switch hint {
		case "nomultithread", "multithread":
			o.oneThreadPerCore = hint == "nomultithread"
		case "compute_bound", "memory_bound":
			o.unmodelled = lists.AppendNew(o.unmodelled, "--hint="+hint)
		default:
			return errors.New("expected nomultithread, multithread, compute_bound or memory_bound")
		}
	}
	return nil
}

func setLicenses(o *options, value string) error {
	o.licenses = value
	_, err := parseLicenses(strings.ReplaceAll(value, "|", ","))
	return err
}

func setNice(o *options, value string) (err error) {
	if o.nice, err = strconv.ParseInt(cmp.Or(value, "100"), 10, 32); err != nil {
		return errors.New("expected a whole number")
	}
	return nil
}

func setNodeInfo(o *options, value string) error {
	fields := []*int64{&o.sockets, &o.cores, &o.threads}
	for i, part := range strings.Split(value, ":") {
		least, _, ok := parseRange(strings.ReplaceAll(part, "*", "0"))
		if !ok || i >= len(fields) {
			return errors.New("expected SOCKETS[:CORES[:THREADS]]")
		}
		*fields[i] = least
	}
	o.oneThreadPerCore = o.oneThreadPerCore || o.threads == 1
	return nil
}

func setNodeList(o *options, value string) error {
	return setNodesOrFile(&o.include, &o.nodeFile, value)
}

func setNodes(o *options, value string) error {
	sizes, _, stepped := strings.Cut(value, ":")
	o.minNodes, o.maxNodes = cluster.MaxTasks, 0
	for item := range strings.SplitSeq(sizes, ",") {
		least, most, ok := parseRange(item)
		if !ok || least < 1 {
			return errors.New("expected a number of nodes or a range, such as 2 or 2-4")
		}
		o.minNodes, o.maxNodes = min(o.minNodes, least), max(o.maxNodes, most)
	}
	o.nodeCounts = ""
	if stepped || strings.Contains(sizes, ",") {
		o.nodeCounts = value
	}
	return nil
}

func setTime(o *options, value string) (err error) {
	o.timeLimit, err = parseTimeLimit(value)
	return err
}

func setTimeMin(o *options, value string) (err error) {
	if o.timeMin, err = parseDuration(value); err != nil {
		return refusedValue(err.Error())
	}
	return nil
}

func setTresPerTask(o *options, value string) error {
	all, err := parseGres(value)
	if o.gresPerTask = value; strings.Contains(value, "license/") {
		o.gresPerTask = ""
		o.unmodelled = lists.AppendNew(o.unmodelled, "--tres-per-task with licences")
	}
	for _, g := range all {
		if g.name == "cpu" {
			o.cpusPerTask = g.count
		}
	}
	return err
}
