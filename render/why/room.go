package why

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/whypend/whypend/alloc/explain"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/nearest"
	"github.com/whypend/whypend/cluster/resreq"
	"github.com/whypend/whypend/render"
	"github.com/whypend/whypend/trace"
)

// where leads a clause with the queue, alternative and part that a fit is of, if the job has several.
func (t wording) where(fit *explain.Fit) string {
	var lead string
	switch {
	case fit.Queue.Of > 1:
		lead = t.say("it fits in none of its {queues}; in ") + fit.Part.QueueName + ", "
	case fit.Alternative.Of > 1:
		lead = "none of its alternatives fits; "
	}
	if fit.Alternative.Of > 1 {
		lead += fmt.Sprintf("in alternative %d of %d, ", fit.Alternative.N, fit.Alternative.Of)
	}
	if fit.Member.Of > 1 && !fit.Jointly {
		lead += fmt.Sprintf("for part %d of %d, ", fit.Member.N, fit.Member.Of)
	}
	return lead
}

// usable words the hosts that a job could have, whatever is free on them.
func (t wording) usable(fit *explain.Fit) string {
	const longest = 60
	filters := slices.DeleteFunc(t.biting(fit), func(s explain.Stage) bool {
		return s.Reason.Kind == trace.Short || s.Reason.Kind == trace.MismatchFree || s.Reason.Kind == trace.HostState
	})
	if demands := t.demands(filters, 0); len(filters) > 0 && len(demands) <= longest && !fit.Jointly {
		return t.say("the {hosts} that ") + demands
	}
	return t.say("the {hosts} that it can use")
}

// takesWhole is an aside on a request for whole hosts, which its amounts do not show.
func (t wording) takesWhole(fit *explain.Fit) string {
	switch {
	case fit.Jointly:
		return ""
	case fit.Part.Place.Exclusive:
		return t.say(" (it is exclusive, so it takes whole {hosts})")
	case slices.ContainsFunc(fit.Part.Usage, func(u resreq.Usage) bool { return u.All && u.Resource == cluster.MemName }):
		return t.say(" (it takes all the memory of each {host})")
	}
	return ""
}

func (c pendingCase) impossible(r trace.Reason, fit *explain.Fit) string {
	switch {
	case r.Kind == trace.NoneFound:
		return c.say("no placement was found even on empty {hosts}, though the search for a request like this is not exhaustive")
	case r.Kind == trace.Short:
		return fmt.Sprintf("it needs %s, and the cluster has %s in all", c.amount(r.Resource, r.Need, r.Size), render.Amount(r.Max, r.Size))
	case fit == nil:
		return c.say("no {hosts} could hold it even if they were empty")
	case fit.Fault.Kind == trace.UnknownResource:
		name := fit.Fault.Resource
		return c.where(fit) + "it asks for " + c.plural(name) + ", which this cluster does not have" + nearest.Hint(name, c.state.Hardware().ResourceNames())
	case fit.Fault.Kind != trace.NoReason:
		return c.where(fit) + "it " + c.reason(fit.Fault)
	case len(fit.Conflict) > 0:
		return c.where(fit) + c.conflict(fit)
	}
	for _, total := range fit.Totals {
		if total.Need > total.Free {
			need, have := render.NeedAndFree(total)
			return fmt.Sprintf("%sit needs %s, and %s have only %s between them", c.where(fit), c.spelt(total.Resource, total.Need, total.Size, need), c.usable(fit), have)
		}
	}
	return c.where(fit) + c.say("even if they were empty, the {hosts} could not ") + c.shape(fit)
}

// shape completes "the hosts cannot ...", with what a job asks beyond what each host must have.
func (t wording) shape(fit *explain.Fit) string {
	part, all := fit.Part, t.cpus(int64(fit.Tasks))
	if len(fit.Totals) > 1 {
		var others []string
		for _, total := range fit.Totals[1:] {
			if !slices.ContainsFunc(fit.Totals, func(kind trace.Reason) bool { return t.isKindOf(kind, total) }) {
				others = append(others, t.plural(total.Resource))
			}
		}
		all += ", with the " + listed(others) + " that it needs beside them"
	}
	var queue cluster.Queue
	if part.Queue >= 0 {
		queue = t.state.Setup().Queues[part.Queue]
	}
	on := ""
	switch same := slices.Concat(fit.Term.Same, part.Same); {
	case fit.Jointly && len(fit.Term.Same) > 0:
		return t.say("give each of its parts {hosts} of its own, all with the same ") + listed(fit.Term.Same)
	case fit.Jointly:
		return t.say("give each of its parts {hosts} of its own")
	case fit.Split && fit.Room < fit.Tasks:
		return fmt.Sprintf("hold more than %d of its %s", fit.Room, all)
	case len(same) > 0:
		on = "and all have the same " + listed(same)
	case part.Units.Max > 0:
		on = fmt.Sprintf("and have at most %s of %s", render.Count(part.Units.Max, "value"), part.Units.Attribute)
	case part.Place.Include != "":
		on = "and include " + part.Place.Include
	case part.Span.MaxHosts > 0:
		on = "on " + render.Count(part.Span.MaxHosts, t.say("{host}"))
	case queue.MaxHosts > 0:
		on = t.say("on the %s that {queue} %s allows a job", render.Count(queue.MaxHosts, t.say("{host}")), queue.Name)
	default:
		on = "split as it asks"
	}
	if len(fit.Totals) > 1 {
		all += ","
	}
	return "hold its " + all + " " + on
}

// conflict words the fewest demands that cannot be met together, and the nearest miss.
func (t wording) conflict(fit *explain.Fit) string {
	demands, last := fit.Conflict[1:], fit.Conflict[len(fit.Conflict)-1]
	has := t.queueOf(fit) + " has none"
	if last.Together > 0 {
		has = fmt.Sprintf("%s has only %d", t.queueOf(fit), last.Together)
	}
	hosts := forCount(fit.Hosts, t.say("a {host}"), render.Count(fit.Hosts, t.say("{host}")))
	listsHosts := last.Reason.Kind == trace.RequiredHost || last.Reason.Kind == trace.OutsideHosts
	switch {
	case len(demands) == 0:
		return fmt.Sprintf("it needs %s, and %s", hosts, has)
	case len(demands) == 1 && listsHosts && last.Together == 0:
		return fmt.Sprintf("it asks to run on %s, outside %s", last.Reason.By, t.queueOf(fit))
	}
	return fmt.Sprintf("it needs %s that %s, and %s%s", hosts, t.demands(demands, fit.Hosts), has, t.nearestMiss(fit))
}

func (t wording) nearestMiss(fit *explain.Fit) string {
	last, ofThose := fit.Conflict[len(fit.Conflict)-1], ""
	if len(fit.Conflict) > 2 {
		ofThose = " that would otherwise do"
	}
	switch r := last.Reason; {
	case r.Kind == trace.Short && r.Free > 0 && r.Detail == "":
		_, have := render.NeedAndFree(r)
		if fit.Hosts == 1 {
			return fmt.Sprintf(": the largest%s has %s", ofThose, have)
		}
		return fmt.Sprintf(": the largest %d%s have %s or more", fit.Hosts, ofThose, have)
	case r.Kind == trace.Mismatch && r.Detail != "" && last.Together == 0 && ofThose == "":
		return t.say(": the {hosts}' %s is %s", r.Resource, strings.ReplaceAll(r.Detail, ", ", " or "))
	case r.Kind == trace.Mismatch:
		if near, found := explain.NearestAttribute(t.state, r.By); found {
			return fmt.Sprintf("; did you mean %q?", near)
		}
	}
	return ""
}

func (t wording) unavailable(fit *explain.Fit) string {
	clauses := t.stuckHosts(fit.OutOfService)
	for _, state := range []cluster.HostState{cluster.HostDown, cluster.HostDrain} {
		var hosts []cluster.HostID
		var reasons []string
		for _, id := range fit.OutOfService {
			if host := t.state.Hardware().Host(id); host.State == state {
				hosts, reasons = append(hosts, id), append(reasons, host.Reason)
			}
		}
		if len(hosts) == 0 {
			continue
		}
		clause := fmt.Sprintf("%s %s %s", t.hosts(hosts), forCount(len(hosts), "is", "are"), stateWord(state))
		if reasons = slices.Compact(reasons); len(reasons) == 1 && reasons[0] != "" {
			clause += " (" + reasons[0] + ")"
		}
		clauses = append(clauses, clause)
	}
	return t.say("it can run only with {hosts} that are out of service: ") + cmp.Or(listed(clauses), "they are down or drained")
}

func (t wording) fragmentation(fit *explain.Fit) string {
	if fit == nil {
		return t.say("enough is free in all, but not on the same {hosts}")
	}
	if text := t.stoppedBySharing(fit); text != "" {
		return text
	}
	var wanted, free, tests []string
	for _, stage := range t.lacking(fit) {
		r := stage.Reason
		if i := slices.IndexFunc(fit.Totals, func(total trace.Reason) bool { return total.Resource == r.Resource }); i >= 0 {
			wanted, free = append(wanted, t.wanted(r)), append(free, t.amount(r.Resource, fit.Totals[i].Free, r.Size))
		} else {
			tests = append(tests, r.By)
		}
	}
	suited := fit.Funnel[len(fit.Funnel)-1].Together
	if fit.Jointly || suited >= fit.Hosts || len(wanted)+len(tests) == 0 {
		return t.where(fit) + t.say("enough is free in all, but the {hosts} cannot ") + t.shape(fit)
	}
	var meets []string
	if len(wanted) > 0 {
		meets = append(meets, forCount(max(1, suited), "has ", "have ")+listed(wanted)+forCount(len(wanted), " free", " free together"))
	}
	if len(tests) > 0 {
		meets = append(meets, forCount(max(1, suited), "matches ", "match ")+listed(tests)+" with what it has free now")
	}
	clause := t.say("no one {host} ") + listed(meets)
	if suited > 0 {
		clause = fmt.Sprintf("only %s %s", render.Count(suited, t.say("{host}")), listed(meets))
	}
	if fit.Hosts > 1 {
		clause += t.say(", and it needs %d such {hosts}", fit.Hosts)
	}
	if len(free) > 0 {
		clause = fmt.Sprintf("%s have %s free in all, but %s", t.usable(fit), listed(free), clause)
	}
	return t.where(fit) + clause + t.takesWhole(fit)
}

// lacking returns the demands on what is free that some host does not meet, and
// beside them the one for GPUs, since idle GPUs are what a job's owner sees.
func (t wording) lacking(fit *explain.Fit) []explain.Stage {
	stages := slices.DeleteFunc(t.biting(fit), func(s explain.Stage) bool {
		return s.Reason.Kind != trace.Short && s.Reason.Kind != trace.MismatchFree
	})
	isGPU := func(s explain.Stage) bool {
		return s.Reason.Kind == trace.Short && s.Reason.Need > 0 && s.Reason.Detail == "" && strings.HasPrefix(s.Reason.Resource+".", cluster.GPUName+".")
	}
	if i := slices.IndexFunc(fit.Funnel, isGPU); i >= 0 && len(stages) > 0 && !slices.ContainsFunc(stages, isGPU) {
		stages = append(stages, fit.Funnel[i])
	}
	return stages
}

func (t wording) resources(short []trace.Reason, fit *explain.Fit) string {
	var needs, free []string
	for _, r := range short {
		if slices.ContainsFunc(short, func(kind trace.Reason) bool { return t.isKindOf(kind, r) }) {
			continue
		}
		need, have := render.NeedAndFree(r)
		if r.Free > 0 && len(free) == 0 {
			have = "only " + have
		}
		needs, free = append(needs, t.spelt(r.Resource, r.Need, r.Size, need)), append(free, t.spelt(r.Resource, r.Free, r.Size, have))
	}
	if fit == nil {
		return t.say("it needs %s, and the {hosts} have %s free", listed(needs), listed(free))
	}
	return fmt.Sprintf("%sit needs %s%s, and %s have %s free", t.where(fit), listed(needs), t.takesWhole(fit), t.usable(fit), listed(free))
}
