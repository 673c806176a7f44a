// Package room words why the hosts cannot take a job: none suit it, they are out of service, too little is free,
// or what is free is scattered. It also makes the funnel, which counts the hosts that meet each demand of the job.
package room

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
	"github.com/whypend/whypend/render/why/internal/wording"
	"github.com/whypend/whypend/trace"
)

// Obstacle states an obstacle whose cause is Impossible, Unavailable, Topology, Fragmentation or Resources, as a clause.
func Obstacle(site wording.Site, o explain.Obstacle) string {
	var first trace.Reason
	if len(o.Reasons) > 0 {
		first = o.Reasons[0]
	}
	switch o.Cause {
	case explain.Impossible:
		if first.Kind == trace.Scattered {
			return impossibleTopology(site, first)
		}
		return impossible(site, first, o.Fit)
	case explain.Unavailable:
		return unavailable(site, o.Fit)
	case explain.Topology:
		return topology(site, first)
	case explain.Fragmentation:
		return fragmentation(site, o.Fit)
	}
	return resources(site, o.Reasons, o.Fit)
}

// where begins a clause with the queue, the alternative and the part that a fit is about, if the job has several.
func where(site wording.Site, fit *explain.Fit) string {
	var lead string
	switch {
	case fit.Queue.Of > 1:
		lead = site.Say("it fits in none of its {queues}; in ") + fit.Part.QueueName + ", "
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

// usableHosts words the hosts that a job could have, whatever is free on them.
func usableHosts(site wording.Site, fit *explain.Fit) string {
	const longest = 60
	filters := slices.DeleteFunc(unmetDemands(site, fit), func(s explain.Stage) bool {
		return s.Reason.Kind == trace.Short || s.Reason.Kind == trace.MismatchFree || s.Reason.Kind == trace.HostState
	})
	if demands := demandsText(site, filters, 0); len(filters) > 0 && len(demands) <= longest && !fit.Jointly {
		return site.Say("the {hosts} that ") + demands
	}
	return site.Say("the {hosts} that it can use")
}

// wholeHostsAside is an aside on a request for whole hosts, which its amounts do not show.
func wholeHostsAside(site wording.Site, fit *explain.Fit) string {
	switch {
	case fit.Jointly:
		return ""
	case fit.Part.Place.Exclusive:
		return site.Say(" (it is exclusive, so it takes whole {hosts})")
	case slices.ContainsFunc(fit.Part.Usage, func(u resreq.Usage) bool { return u.All && u.Resource == cluster.MemName }):
		return site.Say(" (it takes all the memory of each {host})")
	}
	return ""
}

func impossible(site wording.Site, r trace.Reason, fit *explain.Fit) string {
	switch {
	case r.Kind == trace.NoneFound:
		return site.Say("no placement was found even on empty {hosts}, though the search for a request like this is not exhaustive")
	case r.Kind == trace.Short:
		return fmt.Sprintf("it needs %s, and the cluster has %s in all", site.Amount(r.Resource, r.Need, r.Size), render.Amount(r.Max, r.Size))
	case fit == nil:
		return site.Say("no {hosts} could hold it even if they were empty")
	case fit.Fault.Kind == trace.UnknownResource:
		name := fit.Fault.Resource
		return where(site, fit) + "it asks for " + site.Plural(name) + ", which this cluster does not have" + nearest.Hint(name, site.State.Hardware().ResourceNames())
	case fit.Fault.Kind != trace.NoReason:
		return where(site, fit) + "it " + site.Reason(fit.Fault)
	case len(fit.Conflict) > 0:
		return where(site, fit) + conflict(site, fit)
	}
	for _, total := range fit.Totals {
		if total.Need > total.Free {
			need, have := render.NeedAndFree(total)
			return fmt.Sprintf("%sit needs %s, and %s have only %s between them",
				where(site, fit), site.AmountSpelt(total.Resource, total.Need, total.Size, need), usableHosts(site, fit), have)
		}
	}
	return where(site, fit) + site.Say("even if they were empty, the {hosts} could not ") + shape(site, fit)
}

// shape completes "the hosts cannot ...", with what a job asks beyond what each host must have.
func shape(site wording.Site, fit *explain.Fit) string {
	part, all := fit.Part, site.CPUs(int64(fit.Tasks))
	if len(fit.Totals) > 1 {
		var others []string
		for _, total := range fit.Totals[1:] {
			if !slices.ContainsFunc(fit.Totals, func(kind trace.Reason) bool { return site.IsKindOf(kind, total) }) {
				others = append(others, site.Plural(total.Resource))
			}
		}
		all += ", with the " + wording.List(others) + " that it needs beside them"
	}
	var queue cluster.Queue
	if part.Queue >= 0 {
		queue = site.State.Setup().Queues[part.Queue]
	}
	on := ""
	switch same := slices.Concat(fit.Term.Same, part.Same); {
	case fit.Jointly && len(fit.Term.Same) > 0:
		return site.Say("give each of its parts {hosts} of its own, all with the same ") + wording.List(fit.Term.Same)
	case fit.Jointly:
		return site.Say("give each of its parts {hosts} of its own")
	case fit.Split && fit.Room < fit.Tasks:
		return fmt.Sprintf("hold more than %d of its %s", fit.Room, all)
	case len(same) > 0:
		on = "and all have the same " + wording.List(same)
	case part.Units.Max > 0:
		on = fmt.Sprintf("and have at most %s of %s", render.Count(part.Units.Max, "value"), part.Units.Attribute)
	case part.Place.Include != "":
		on = "and include " + part.Place.Include
	case part.Span.MaxHosts > 0:
		on = "on " + render.Count(part.Span.MaxHosts, site.Say("{host}"))
	case queue.MaxHosts > 0:
		on = site.Say("on the %s that {queue} %s allows a job", render.Count(queue.MaxHosts, site.Say("{host}")), queue.Name)
	default:
		on = "split as it asks"
	}
	if len(fit.Totals) > 1 {
		all += ","
	}
	return "hold its " + all + " " + on
}

// conflict words the fewest demands that cannot be met together, and the nearest miss.
func conflict(site wording.Site, fit *explain.Fit) string {
	demands, last := fit.Conflict[1:], fit.Conflict[len(fit.Conflict)-1]
	has := QueueOf(site, fit) + " has none"
	if last.Together > 0 {
		has = fmt.Sprintf("%s has only %d", QueueOf(site, fit), last.Together)
	}
	hosts := wording.ForCount(fit.Hosts, site.Say("a {host}"), render.Count(fit.Hosts, site.Say("{host}")))
	listsHosts := last.Reason.Kind == trace.RequiredHost || last.Reason.Kind == trace.OutsideHosts
	switch {
	case len(demands) == 0:
		return fmt.Sprintf("it needs %s, and %s", hosts, has)
	case len(demands) == 1 && listsHosts && last.Together == 0:
		return fmt.Sprintf("it asks to run on %s, outside %s", last.Reason.By, QueueOf(site, fit))
	}
	return fmt.Sprintf("it needs %s that %s, and %s%s", hosts, demandsText(site, demands, fit.Hosts), has, nearestMiss(site, fit))
}

func nearestMiss(site wording.Site, fit *explain.Fit) string {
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
		return site.Say(": the {hosts}' %s is %s", r.Resource, strings.ReplaceAll(r.Detail, ", ", " or "))
	case r.Kind == trace.Mismatch:
		if near, found := explain.NearestAttribute(site.State, r.By); found {
			return fmt.Sprintf("; did you mean %q?", near)
		}
	}
	return ""
}

func unavailable(site wording.Site, fit *explain.Fit) string {
	clauses := site.StuckHosts(fit.OutOfService)
	for _, state := range []cluster.HostState{cluster.HostDown, cluster.HostDrain} {
		var hosts []cluster.HostID
		var reasons []string
		for _, id := range fit.OutOfService {
			if host := site.State.Hardware().Host(id); host.State == state {
				hosts, reasons = append(hosts, id), append(reasons, host.Reason)
			}
		}
		if len(hosts) == 0 {
			continue
		}
		clause := fmt.Sprintf("%s %s %s", site.Hosts(hosts), wording.ForCount(len(hosts), "is", "are"), wording.StateWord(state))
		if reasons = slices.Compact(reasons); len(reasons) == 1 && reasons[0] != "" {
			clause += " (" + reasons[0] + ")"
		}
		clauses = append(clauses, clause)
	}
	return site.Say("it can run only with {hosts} that are out of service: ") + cmp.Or(wording.List(clauses), "they are down or drained")
}

func fragmentation(site wording.Site, fit *explain.Fit) string {
	if fit == nil {
		return site.Say("enough is free in all, but not on the same {hosts}")
	}
	if text := stoppedBySharing(site, fit); text != "" {
		return text
	}
	var wanted, free, tests []string
	for _, stage := range lacking(site, fit) {
		r := stage.Reason
		if i := slices.IndexFunc(fit.Totals, func(total trace.Reason) bool { return total.Resource == r.Resource }); i >= 0 {
			wanted, free = append(wanted, wantedText(site, r)), append(free, site.Amount(r.Resource, fit.Totals[i].Free, r.Size))
		} else {
			tests = append(tests, r.By)
		}
	}
	suited := fit.Funnel[len(fit.Funnel)-1].Together
	if fit.Jointly || suited >= fit.Hosts || len(wanted)+len(tests) == 0 {
		return where(site, fit) + site.Say("enough is free in all, but the {hosts} cannot ") + shape(site, fit)
	}
	var meets []string
	if len(wanted) > 0 {
		meets = append(meets, wording.ForCount(max(1, suited), "has ", "have ")+wording.List(wanted)+wording.ForCount(len(wanted), " free", " free together"))
	}
	if len(tests) > 0 {
		meets = append(meets, wording.ForCount(max(1, suited), "matches ", "match ")+wording.List(tests)+" with what it has free now")
	}
	clause := site.Say("no one {host} ") + wording.List(meets)
	if suited > 0 {
		clause = fmt.Sprintf("only %s %s", render.Count(suited, site.Say("{host}")), wording.List(meets))
	}
	if fit.Hosts > 1 {
		clause += site.Say(", and it needs %d such {hosts}", fit.Hosts)
	}
	if len(free) > 0 {
		clause = fmt.Sprintf("%s have %s free in all, but %s", usableHosts(site, fit), wording.List(free), clause)
	}
	return where(site, fit) + clause + wholeHostsAside(site, fit)
}

// lacking returns the demands on what is free that some host does not meet, and
// beside them the one for GPUs, since idle GPUs are what a job's owner sees.
func lacking(site wording.Site, fit *explain.Fit) []explain.Stage {
	stages := slices.DeleteFunc(unmetDemands(site, fit), func(s explain.Stage) bool {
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

func resources(site wording.Site, short []trace.Reason, fit *explain.Fit) string {
	var needs, free []string
	for _, r := range short {
		if slices.ContainsFunc(short, func(kind trace.Reason) bool { return site.IsKindOf(kind, r) }) {
			continue
		}
		need, have := render.NeedAndFree(r)
		if r.Free > 0 && len(free) == 0 {
			have = "only " + have
		}
		needs, free = append(needs, site.AmountSpelt(r.Resource, r.Need, r.Size, need)), append(free, site.AmountSpelt(r.Resource, r.Free, r.Size, have))
	}
	if fit == nil {
		return site.Say("it needs %s, and the {hosts} have %s free", wording.List(needs), wording.List(free))
	}
	return fmt.Sprintf("%sit needs %s%s, and %s have %s free", where(site, fit), wording.List(needs), wholeHostsAside(site, fit), usableHosts(site, fit), wording.List(free))
}
