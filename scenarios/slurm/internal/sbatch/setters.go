package sbatch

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
	"github.com/whypend/whypend/scenarios/slurm/internal/gres"
	"github.com/whypend/whypend/scenarios/slurm/internal/request"
	"github.com/whypend/whypend/scenarios/slurm/internal/values"
)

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
		n, err := values.ParseCount(value)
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
		n, err := values.ParseCount(value)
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
	if *list = strings.Join(values.List(strings.Join(strings.Fields(value), ",")), ","); *list == "" {
		return nil
	}
	_, err := hostlist.Expand(*list, cluster.MaxHosts)
	return err
}

// gpusIn reads [TYPE:]COUNT,... as a list of gres.
func gpusIn(field func(*options) *string) setter {
	return func(o *options, value string) error {
		*field(o) = "gpu:" + strings.ReplaceAll(value, ",", ",gpu:")
		if _, err := gres.Parse(*field(o)); err != nil || value == "" {
			return errors.New("expected [TYPE:]COUNT, such as 2 or a100:2")
		}
		return nil
	}
}

func memoryFor(per request.MemoryScope) setter {
	return func(o *options, value string) (err error) {
		o.Memory.Per = per
		if o.Memory.Bytes, err = values.ParseMemory(value); err != nil {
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
		if slices.ContainsFunc(values.List(strings.ToLower(value)), func(word string) bool { return slices.Contains(known, word) }) {
			return nil
		}
		return refusedValue("it takes one of " + strings.Join(known, ", "))
	}
}

func setArray(o *options, value string) (err error) {
	o.elements, o.throttle, err = values.ParseArray(value)
	return err
}

func setBegin(o *options, value string) error {
	o.begin = value
	_, _, err := values.ParseBegin(value, 0)
	return err
}

func setConstraint(o *options, value string) error {
	o.Constraint = value
	return request.CheckConstraint(value)
}

func setDependency(o *options, value string) (err error) {
	o.dependency, err = values.ParseDependency(value)
	return err
}

func setDistribution(o *options, value string) error {
	if strings.Contains(value, "arbitrary") {
		o.unmodelled = lists.AppendNew(o.unmodelled, "--distribution=arbitrary")
	}
	return nil
}

func setExclude(o *options, value string) error {
	return setNodesOrFile(&o.Exclude, &o.excludeFile, value)
}

func setExclusive(o *options, value string) error {
	switch value = strings.ToLower(value); value {
	case "", "exclusive", "allocation":
		o.Exclusive, o.ExclusiveUser = true, false
	case "user":
		o.Exclusive, o.ExclusiveUser = false, true
	case "mcs", "topo":
		o.Exclusive = value == "topo"
		o.unmodelled = lists.AppendNew(o.unmodelled, "--exclusive="+value)
	default:
		return errors.New("expected no value, or user, mcs or topo")
	}
	return nil
}

func setGres(o *options, value string) error {
	o.GresPerNode = value
	_, err := gres.Parse(value)
	return err
}

func setHint(o *options, value string) error {
	for _, hint := range values.List(strings.ToLower(value)) {
		switch hint {
		case "nomultithread", "multithread":
			o.OneThreadPerCore = hint == "nomultithread"
		case "compute_bound", "memory_bound":
			o.unmodelled = lists.AppendNew(o.unmodelled, "--hint="+hint)
		default:
			return errors.New("expected nomultithread, multithread, compute_bound or memory_bound")
		}
	}
	return nil
}

func setLicenses(o *options, value string) error {
	o.Licenses = value
	_, err := gres.ParseLicenses(strings.ReplaceAll(value, "|", ","))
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
		least, _, ok := values.ParseRange(strings.ReplaceAll(part, "*", "0"))
		if !ok || i >= len(fields) {
			return errors.New("expected SOCKETS[:CORES[:THREADS]]")
		}
		*fields[i] = least
	}
	o.OneThreadPerCore = o.OneThreadPerCore || o.threads == 1
	return nil
}

func setNodeList(o *options, value string) error {
	return setNodesOrFile(&o.Include, &o.nodeFile, value)
}

func setNodes(o *options, value string) error {
	sizes, _, stepped := strings.Cut(value, ":")
	o.MinNodes, o.MaxNodes = cluster.MaxTasks, 0
	for item := range strings.SplitSeq(sizes, ",") {
		least, most, ok := values.ParseRange(item)
		if !ok || least < 1 {
			return errors.New("expected a number of nodes or a range, such as 2 or 2-4")
		}
		o.MinNodes, o.MaxNodes = min(o.MinNodes, least), max(o.MaxNodes, most)
	}
	o.NodeCounts = ""
	if stepped || strings.Contains(sizes, ",") {
		o.NodeCounts = value
	}
	return nil
}

func setTime(o *options, value string) (err error) {
	o.timeLimit, err = values.ParseTimeLimit(value)
	return err
}

func setTimeMin(o *options, value string) (err error) {
	if o.timeMin, err = values.ParseDuration(value); err != nil {
		return refusedValue(err.Error())
	}
	return nil
}

func setTresPerTask(o *options, value string) error {
	all, err := gres.Parse(value)
	if o.GresPerTask = value; strings.Contains(value, "license/") {
		o.GresPerTask = ""
		o.unmodelled = lists.AppendNew(o.unmodelled, "--tres-per-task with licences")
	}
	for _, g := range all {
		if g.Name == "cpu" {
			o.CPUsPerTask = g.Count
		}
	}
	return err
}

func setGresFlags(o *options, value string) error {
	o.Bind = false
	for _, flag := range values.List(value) {
		switch flag {
		case "enforce-binding", "disable-binding":
			o.Bind = flag == "enforce-binding"
		default:
			o.unmodelled = append(o.unmodelled, "--gres-flags="+flag)
		}
	}
	return oneOf("disable-binding enforce-binding multiple-tasks-per-sharing one-task-per-sharing allow-task-sharing")(o, value)
}

func setPrefer(o *options, value string) error {
	o.Prefer = value
	return request.CheckConstraint(value)
}

// setRequeue is for --requeue and --no-requeue, of which the last counts.
func setRequeue(requeues bool) setter {
	return func(o *options, _ string) error {
		o.requeue = &requeues
		return nil
	}
}

func setSwitches(o *options, value string) (err error) {
	o.Switches, err = request.ParseSwitches(value)
	return err
}
