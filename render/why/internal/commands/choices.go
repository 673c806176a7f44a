package commands

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/whypend/whypend/alloc/explain"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/resreq"
	"github.com/whypend/whypend/cluster/units"
)

func number(n int64) string { return strconv.FormatInt(n, 10) }

// size spells bytes as sbatch wants them: a whole number, and one letter.
func size(bytes int64) string {
	if text := units.Size(bytes / megabyte * megabyte); !strings.Contains(text, ".") {
		return text
	}
	return number(bytes/megabyte) + "M"
}

// whole returns gpu for gpu.a100.
func whole(resource string) string {
	name, _, _ := strings.Cut(resource, ".")
	return name
}

func isMemory(name string) bool { return strings.HasPrefix(name, "mem") }

func isGres(name string) bool {
	return name == "gres" || name == "tres-per-task" || strings.HasPrefix(name, "gpus")
}

// choices lists the edits that may lead from the options to the wanted part:
// new values for those that are given, then their removal, then new options.
func (r *restater) choices(given options, was, part *cluster.Part) options {
	want := shapeOf(part)
	var changes, drops, additions options
	offer := func(name, value string) {
		o := option{name: name, value: value}
		switch {
		case value == "" || value == "0" || value == given.value(name) || slices.Contains(changes, o) || slices.Contains(additions, o):
		case isMemory(name) && sameSize(value, given.value(name)):
		case given.has(name):
			changes = append(changes, o)
		case slices.Contains(strings.Fields("nodes ntasks ntasks-per-node cpus-per-task mincpus mem mem-per-cpu gres"), name):
			additions = append(additions, o)
		}
	}
	// Under MaxMemPerCPU, Slurm has multiplied the CPUs that were asked for, and divided the memory.
	cpus, raised := int64(min(part.Block, part.Min)), int64(1)
	if asked := given.count("cpus-per-task", 1); given.has("mem-per-cpu") && int64(was.Block)%asked == 0 {
		raised = int64(was.Block) / asked
	}
	if want.tile > 0 || part.Span.MinHosts > 0 {
		offer("nodes", hostRange(want))
	}
	offer("nodes", number(want.minHosts))
	for _, each := range []int64{cpus, given.count("cpus-per-task", 1)} {
		offer("ntasks", number(want.minSlots/each))
		offer("ntasks-per-node", number(want.tile/each))
		offer("tasks-per-node", number(want.tile/each))
	}
	offer("cpus-per-task", number(cpus/raised))
	offer("cpus-per-task", number(cpus))
	offer("mincpus", number(want.tile))

	memory := want.total(cluster.MemName)
	offer("mem", size(memory/want.minHosts))
	offer("mem-per-cpu", size(memory/want.minSlots*raised))
	offer("mem-per-cpu", size(memory/want.minSlots))
	if gpus := want.gpus(); gpus > 0 {
		offer("mem-per-gpu", size(memory/gpus))
		offer("cpus-per-gpu", number(want.minSlots/gpus))
	}
	for _, o := range given {
		if isGres(o.name) {
			offer(o.name, r.recount(o, given, want, want.minSlots/cpus))
		}
		if !slices.Contains([]string{"constraint", "licenses", "nodelist", "exclude", "exclusive", "hint", "threads-per-core", "ntasks-per-core"}, o.name) {
			drops = append(drops, dropped(o.name))
		}
	}
	for _, name := range []string{"gpus", "gpus-per-task"} {
		if given.has(name) && !given.has("gres") {
			offer("gres", r.recount(option{name: "gres", value: "gpu:" + given.value(name)}, given, want, 1))
		}
	}
	return slices.Concat(changes, drops, additions)
}

func sameSize(a, b string) bool {
	first, firstErr := units.ParseSize(a, megabyte)
	second, secondErr := units.ParseSize(b, megabyte)
	return firstErr == nil && secondErr == nil && first == second
}

func hostRange(s shape) string {
	if s.maxHosts > s.minHosts {
		return fmt.Sprint(s.minHosts, "-", s.maxHosts)
	}
	return number(s.minHosts)
}

// recount returns a list of generic resources with the counts and the types of a shape.
func (r *restater) recount(o option, given options, want shape, tasks int64) string {
	prefix, per := "", want.minHosts
	if strings.HasPrefix(o.name, "gpus") {
		prefix = "gpu:"
	}
	switch o.name {
	case "gpus":
		per = 1
	case "gpus-per-task", "tres-per-task":
		per = tasks
	case "gpus-per-socket":
		per *= given.count("sockets-per-node", 1)
	}
	var items []string
	for _, item := range splitOutside(o.value, ",") {
		asked := r.alone("gres", prefix+item)
		resource, name := asked.resource(), withoutCount(prefix+item)
		lostType := slices.ContainsFunc(asked.tests, func(test string) bool { return !slices.Contains(want.tests, test) })
		if lostType || r.has(explain.AnyKind) && want.total(resource) == 0 {
			resource, name = whole(resource), name[:max(0, strings.LastIndexByte(name, ':'))]
		}
		switch count := want.total(resource) / per; {
		case name == "cpu":
			items = append(items, "cpu="+number(want.minSlots/tasks))
		case resource == "" || count == asked.total(resource): // what is not modelled stays
			items = append(items, item)
		case count > 0 && o.name == "tres-per-task":
			items = append(items, name+"="+number(count))
		case count > 0:
			items = append(items, strings.TrimPrefix(name+":"+number(count), prefix))
		}
	}
	return strings.Join(items, ",")
}

// withoutCount returns gpu:a100 for gpu:a100:2.
func withoutCount(item string) string {
	at := strings.LastIndexAny(item, ":=")
	if _, err := units.ParseSize(item[at+1:], 1); at < 0 || err != nil {
		return item
	}
	return item[:at]
}

// spell returns the plainest options for a part, less what its queue fills in.
func (r *restater) spell(part *cluster.Part, ask cluster.Ask) (all options) {
	s := shapeOf(part)
	add := func(given bool, name, value string) {
		if given && all.has(name) {
			value = all.value(name) + "," + value
		}
		if given {
			all = all.with(option{name: name, value: value})
		}
	}
	cpus := int64(min(part.Block, part.Min))
	add(s.tile > 0 || part.Span.MinHosts > 0, "nodes", hostRange(s))
	add(s.minSlots == s.maxSlots, "ntasks", number(s.minSlots/cpus))
	add(part.Span.Tile > part.Block, "ntasks-per-node", number(s.tile/cpus))
	add(cpus > 1, "cpus-per-task", number(cpus))
	var own []resreq.Usage
	if ask.Req != nil {
		own = ask.Req.Terms[0].Members[0].Usage
	}
	for _, usage := range own {
		item := strings.Replace(usage.Resource, ".", ":", 1) + ":" + number(usage.Amount)
		if usage.Resource == cluster.MemName {
			add(true, map[resreq.Scope]string{resreq.PerHost: "mem", resreq.PerSlot: "mem-per-cpu"}[usage.Scope], size(usage.Amount))
			continue
		}
		add(usage.Scope == resreq.PerHost, "gres", item)
		add(usage.Scope == resreq.PerJob, "licenses", item)
		add(usage.Scope == resreq.Pooled, "gpus", strings.TrimPrefix(item, "gpu:"))
		add(usage.Scope == resreq.PerTask || usage.Scope == resreq.PerBlock, "gpus-per-task", strings.TrimPrefix(item, "gpu:"))
	}
	var tests []*resreq.Expr
	for _, test := range part.Select.Conjuncts() {
		// Where memory is not scheduled, --mem only selects the nodes.
		least, isMemory := strings.CutPrefix(test.String(), "maxmem>=")
		add(isMemory, "mem", least)
		if !isMemory {
			tests = append(tests, test)
		}
	}
	add(tests != nil, "constraint", strings.NewReplacer(" && ", "&", " || ", "|", "'", "", "_feature", "").Replace(resreq.And(tests...).String()))
	add(s.include+ask.Hosts != "", "nodelist", cmp.Or(s.include, ask.Hosts))
	add(part.Place.Exclude != "", "exclude", part.Place.Exclude)
	add(s.exclusive, "exclusive", "")
	add(s.cores, "threads-per-core", "1")
	return all
}
