package why

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/whypend/whypend/alloc/explain"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/units"
	"github.com/whypend/whypend/render"
)

// step words one change of a fix.
func (c pendingCase) step(s explain.Step, changed changedJob) string {
	instead := " instead of " + render.Amount(s.From, s.Size)
	switch s.Action {
	case explain.Release:
		if s.Subject == c.job.ID().String() || s.Subject == fmt.Sprint(c.job.Spec.ID) {
			return "release it"
		}
		id, _ := cluster.ParseJobID(s.Subject) // it was spelt from one
		return "release job " + c.words().Job(id)
	case explain.DropBegin:
		return "no begin time"
	case explain.DropDependency:
		return "no dependency"
	case explain.RaiseThrottle:
		return c.say("%d {elements} at once%s", s.To, instead)
	case explain.LessOf:
		return c.lessOf(s)
	case explain.FewerTasks:
		return c.cpus(s.To) + instead
	case explain.FewerHosts:
		return c.amount(cluster.LimitHosts, s.To, false) + instead
	case explain.FewerPerHost:
		return c.cpus(s.To) + c.say(" a {host}") + instead
	case explain.ShorterTime:
		return "a time limit of " + length(s.To) + " instead of " + length(s.From)
	case explain.LeastTime:
		return "accept as little as " + length(s.To) + " of its " + length(s.From)
	case explain.OtherQueue:
		return c.say("{queue} %s", s.Subject)
	case explain.AlsoQueue:
		return c.say("also allow {queue} %s", s.Subject)
	case explain.LowerOwn:
		return "let it go before your " + jobList(strings.Split(s.Subject, ","), 5)
	case explain.ThrottleOwn:
		return c.say("run your array %s only %d at a time", s.Subject, s.To)
	case explain.DropConstraint:
		thing, _ := c.compiledFrom(s.Subject)
		return "no need for " + cmp.Or(thing, s.Subject)
	case explain.OtherConstraint:
		return s.Resource + " instead of " + s.Subject
	case explain.AnyKind:
		return "any " + c.plural(s.Resource) + " instead of " + c.plural(s.Subject)
	case explain.AnyHosts:
		return c.say("no list of {hosts}")
	case explain.LooserSpan:
		return c.say("its tasks free to go on any {hosts}")
	case explain.AnySwitches:
		return "no wait for few switches"
	case explain.SmallerSegments:
		return "segments of " + c.amount(cluster.LimitHosts, s.To, false) + ", which may lie in different blocks"
	case explain.NotExclusive:
		return c.say("{hosts} that other jobs may share")
	case explain.OtherAccount, explain.OtherQOS, explain.RaiseBudget, explain.RaiseMinutes, explain.LowerMinimum:
		return c.allocationStep(s)
	case explain.NoReservation:
		return "no reservation"
	case explain.OtherReservation:
		return "reservation " + s.Subject
	}
	return c.adminStep(s, changed)
}

func (t wording) lessOf(s explain.Step) string {
	if s.To == 0 {
		return "no " + t.plural(s.Subject)
	}
	from := render.Amount(s.From, s.Size)
	if s.From == 0 {
		from = "all"
	}
	exact := cluster.Resource{Size: s.Size}.Format(s.To)
	return t.spelt(s.Subject, s.To, s.Size, exact) + t.scopeWords(s.Scope) + " instead of " + from
}

func (t wording) adminStep(s explain.Step, changed changedJob) string {
	switch s.Action {
	case explain.ResumeHosts:
		return s.Subject + " back in service"
	case explain.RaiseLimit:
		if s.Resource == "time" {
			return fmt.Sprintf("limit %s raised to %s", s.Subject, length(s.To))
		}
		return fmt.Sprintf("limit %s raised to %s", s.Subject, t.amount(s.Resource, s.To, s.Size))
	case explain.MoreShared:
		return t.amount(s.Subject, s.To, s.Size) + " in all instead of " + render.Amount(s.From, s.Size)
	case explain.OpenQueue:
		return t.say("{queue} %s %s", s.Subject, t.opened(s))
	case explain.DropReservation:
		return "reservation " + s.Subject + " removed"
	case explain.RaisePriority:
		return fmt.Sprint("a priority of ", s.To)
	case explain.CancelJobs:
		return jobList(changed.cancelled(), 5) + " cancelled"
	}
	return render.Count(int(s.To), t.say("more {host}")) + " of the size that it needs"
}

func (t wording) opened(s explain.Step) string {
	switch {
	case s.Resource == "state":
		return "started"
	case s.Resource == "users":
		return "opened to it"
	case s.Resource == "max_time" && s.To >= cluster.Forever:
		return "allowing any time limit"
	case s.Resource == "max_time":
		return "allowing " + length(s.To)
	}
	return "allowing " + t.amount(cluster.LimitHosts, s.To, false)
}

// losses is an aside of all that the job loses beyond what the steps say.
func (c pendingCase) losses(changed changedJob) string {
	said := func(actions ...explain.Action) bool {
		return slices.ContainsFunc(changed.fix.Steps, func(s explain.Step) bool { return slices.Contains(actions, s.Action) })
	}
	var lost []string
	before, fixed := c.request().Terms[0].Hosts()
	if after, _ := changed.request.Terms[0].Hosts(); fixed && after < before && changed.isSingle() && !said(explain.FewerHosts, explain.LooserSpan) {
		lost = append(lost, fmt.Sprint(c.amount(cluster.LimitHosts, int64(after), false), " instead of ", before))
	}
	for _, loss := range changed.fix.Losses {
		lessOfIt := func(s explain.Step) bool {
			whole, _, _ := strings.Cut(s.Subject, ".")
			return s.Action == explain.LessOf && whole == loss.Resource
		}
		if !slices.ContainsFunc(changed.fix.Steps, lessOfIt) && (loss.Resource != cluster.SlotsName || !said(explain.FewerTasks)) {
			lost = append(lost, c.loss(loss))
		}
	}
	if len(lost) == 0 {
		return ""
	}
	return " (so " + listed(lost) + ")"
}

func (t wording) loss(l explain.Loss) string {
	return t.amount(l.Resource, l.To, l.Size) + " instead of " + render.Amount(l.From, l.Size)
}

// risk says what can go wrong that the heading of a smaller job does not.
func (c pendingCase) risk(changed changedJob) string {
	var risks []string
	fix := changed.fix
	for _, step := range fix.Steps {
		switch step.Action {
		case explain.DropDependency:
			risks = append(risks, "It then runs without the results of the job that it waits for.")
		case explain.LeastTime:
			risks = append(risks, "It may then be stopped that early, so it must finish by then or save its work.")
		case explain.NotExclusive:
			risks = append(risks, "It then has only "+c.holdings(changed.request)+".")
		case explain.AnySwitches, explain.SmallerSegments:
			risks = append(risks, c.say("Its {hosts} may then talk to each other more slowly."))
		case explain.LowerOwn, explain.ThrottleOwn:
			risks = append(risks, "That work may then start later.")
		}
	}
	if fix.Preemptible {
		risks = append(risks, "It may be preempted there.")
	}
	return strings.Join(slices.Compact(risks), " ")
}

// holdings words the CPUs of a request, and its GPUs on a cluster that has any.
func (t wording) holdings(request *cluster.Request) string {
	cpus, _ := request.Terms[0].Total(cluster.Slots)
	gpus, _ := request.Terms[0].Total(cluster.GPU)
	if t.state.Hardware().Capacity(cluster.GPU) == 0 {
		return t.cpus(cpus)
	}
	return t.cpus(cpus) + " and " + t.amount(cluster.GPUName, gpus, false)
}

// evidence says what recent runs used of the memory and the time that a fix cuts.
func (c pendingCase) evidence(changed changedJob) string {
	var facts []string
	fix, recent := changed.fix, c.answer.Recent
	before, _ := c.request().Terms[0].Hosts()
	after, _ := changed.request.Terms[0].Hosts()
	// A peak on one host says nothing for a job that keeps as much on each, and has fewer of them.
	lessOnEach := func(l explain.Loss) bool {
		return l.Resource == cluster.MemName && l.To/int64(after) < l.From/int64(before)
	}
	cutsMemory := slices.ContainsFunc(fix.Losses, lessOnEach) ||
		slices.ContainsFunc(fix.Steps, func(s explain.Step) bool { return s.Action == explain.LessOf && s.Subject == cluster.MemName })
	if recent.Mem > 0 && cutsMemory {
		facts = append(facts, "peaked at "+render.Amount(recent.Mem, true)+c.say(" a {host}"))
	}
	if recent.Time > 0 && slices.ContainsFunc(fix.Steps, func(s explain.Step) bool { return s.Action == explain.ShorterTime || s.Action == explain.LeastTime }) {
		facts = append(facts, "ran "+units.RoughDuration(recent.Time)+forCount(recent.Count, "", " at most"))
	}
	if len(facts) == 0 {
		return ""
	}
	jobs := fmt.Sprintf("%d %q jobs", recent.Count, c.job.Spec.Name)
	return fmt.Sprintf("Your last %s %s.", forCount(recent.Count, fmt.Sprintf("%q job", c.job.Spec.Name), jobs), listed(facts))
}
