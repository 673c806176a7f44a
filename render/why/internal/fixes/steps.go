package fixes

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/whypend/whypend/alloc/explain"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/units"
	"github.com/whypend/whypend/render"
	"github.com/whypend/whypend/render/why/internal/wording"
)

// step words one change of a fix.
func (c pendingJob) step(s explain.Step, changed changedJob) string {
	instead := " instead of " + render.Amount(s.From, s.Size)
	switch s.Action {
	case explain.Release:
		if s.Subject == c.job.ID().String() || s.Subject == fmt.Sprint(c.job.Spec.ID) {
			return "release it"
		}
		id, _ := cluster.ParseJobID(s.Subject) // it was spelt from one
		return "release job " + c.Words().Job(id)
	case explain.DropBegin:
		return "no begin time"
	case explain.DropDependency:
		return "no dependency"
	case explain.RaiseThrottle:
		return c.Say("%d {elements} at once%s", s.To, instead)
	case explain.LessOf:
		return c.lessOf(s)
	case explain.FewerTasks:
		return c.CPUs(s.To) + instead
	case explain.FewerHosts:
		return c.Amount(cluster.LimitHosts, s.To, false) + instead
	case explain.FewerPerHost:
		return c.CPUs(s.To) + c.Say(" a {host}") + instead
	case explain.ShorterTime:
		return "a time limit of " + wording.Length(s.To) + " instead of " + wording.Length(s.From)
	case explain.LeastTime:
		return "accept as little as " + wording.Length(s.To) + " of its " + wording.Length(s.From)
	case explain.OtherQueue:
		return c.Say("{queue} %s", s.Subject)
	case explain.AlsoQueue:
		return c.Say("also allow {queue} %s", s.Subject)
	case explain.LowerOwn:
		return "let it go before your " + wording.JobList(strings.Split(s.Subject, ","), 5)
	case explain.ThrottleOwn:
		return c.Say("run your array %s only %d at a time", s.Subject, s.To)
	case explain.DropConstraint:
		thing, _ := c.CompiledFrom(s.Subject)
		return "no need for " + cmp.Or(thing, s.Subject)
	case explain.OtherConstraint:
		return s.Resource + " instead of " + s.Subject
	case explain.AnyKind:
		return "any " + c.Plural(s.Resource) + " instead of " + c.Plural(s.Subject)
	case explain.AnyHosts:
		return c.Say("no list of {hosts}")
	case explain.LooserSpan:
		return c.Say("its tasks free to go on any {hosts}")
	case explain.AnySwitches:
		return "no wait for few switches"
	case explain.SmallerSegments:
		return "segments of " + c.Amount(cluster.LimitHosts, s.To, false) + ", which may lie in different blocks"
	case explain.NotExclusive:
		return c.Say("{hosts} that other jobs may share")
	case explain.OtherAccount, explain.OtherQOS, explain.RaiseBudget, explain.RaiseMinutes, explain.LowerMinimum:
		return c.allocationStep(s)
	case explain.NoReservation:
		return "no reservation"
	case explain.OtherReservation:
		return "reservation " + s.Subject
	}
	return c.adminStep(s, changed)
}

func (c pendingJob) lessOf(s explain.Step) string {
	if s.To == 0 {
		return "no " + c.Plural(s.Subject)
	}
	from := render.Amount(s.From, s.Size)
	if s.From == 0 {
		from = "all"
	}
	exact := cluster.Resource{Size: s.Size}.Format(s.To)
	return c.AmountSpelt(s.Subject, s.To, s.Size, exact) + c.Per(s.Scope) + " instead of " + from
}

// allocationStep words the steps that are about accounts, QOS and minutes.
func (c pendingJob) allocationStep(s explain.Step) string {
	switch whose := wording.Holder(c.LimitNamed(s.Subject)); s.Action {
	case explain.OtherQOS:
		return "QOS " + s.Subject
	case explain.OtherAccount:
		if s.Resource != "" {
			return fmt.Sprintf("account %s with its QOS %s, if the work may be charged to it", s.Subject, s.Resource)
		}
		return fmt.Sprintf("account %s, if the work may be charged to it", s.Subject)
	case explain.RaiseBudget:
		return fmt.Sprintf("%s for %s instead of %s", c.Hours(s.Resource, s.To, s.Size), whose, render.Hours(s.From, s.Size))
	case explain.RaiseMinutes:
		return fmt.Sprintf("%s raised to %s", whose, c.Hours(s.Resource, s.To, s.Size))
	default:
		return fmt.Sprintf("%s opened to jobs with %s", whose, c.Amount(s.Resource, s.To, s.Size))
	}
}

func (c pendingJob) adminStep(s explain.Step, changed changedJob) string {
	switch s.Action {
	case explain.ResumeHosts:
		return s.Subject + " back in service"
	case explain.RaiseLimit:
		if s.Resource == "time" {
			return fmt.Sprintf("limit %s raised to %s", s.Subject, wording.Length(s.To))
		}
		return fmt.Sprintf("limit %s raised to %s", s.Subject, c.Amount(s.Resource, s.To, s.Size))
	case explain.MoreShared:
		return c.Amount(s.Subject, s.To, s.Size) + " in all instead of " + render.Amount(s.From, s.Size)
	case explain.OpenQueue:
		return c.Say("{queue} %s %s", s.Subject, c.opened(s))
	case explain.DropReservation:
		return "reservation " + s.Subject + " removed"
	case explain.RaisePriority:
		return fmt.Sprint("a priority of ", s.To)
	case explain.CancelJobs:
		return wording.JobList(changed.cancelled(), 5) + " cancelled"
	}
	return render.Count(int(s.To), c.Say("more {host}")) + " of the size that it needs"
}

func (c pendingJob) opened(s explain.Step) string {
	switch {
	case s.Resource == "state":
		return "started"
	case s.Resource == "users":
		return "opened to it"
	case s.Resource == "max_time" && s.To >= cluster.Forever:
		return "allowing any time limit"
	case s.Resource == "max_time":
		return "allowing " + wording.Length(s.To)
	}
	return "allowing " + c.Amount(cluster.LimitHosts, s.To, false)
}

// losses words, in brackets, what the job loses beyond what the steps say.
func (c pendingJob) losses(changed changedJob) string {
	said := func(actions ...explain.Action) bool {
		return slices.ContainsFunc(changed.fix.Steps, func(s explain.Step) bool { return slices.Contains(actions, s.Action) })
	}
	var lost []string
	before, fixed := c.request().Terms[0].Hosts()
	if after, _ := changed.request.Terms[0].Hosts(); fixed && after < before && changed.isSingle() && !said(explain.FewerHosts, explain.LooserSpan) {
		lost = append(lost, fmt.Sprint(c.Amount(cluster.LimitHosts, int64(after), false), " instead of ", before))
	}
	for _, loss := range changed.fix.Losses {
		lessOfIt := func(s explain.Step) bool {
			whole, _, _ := strings.Cut(s.Subject, ".")
			return s.Action == explain.LessOf && whole == loss.Resource
		}
		if !slices.ContainsFunc(changed.fix.Steps, lessOfIt) && (loss.Resource != cluster.SlotsName || !said(explain.FewerTasks)) {
			lost = append(lost, c.Loss(loss))
		}
	}
	if len(lost) == 0 {
		return ""
	}
	return " (so " + wording.List(lost) + ")"
}

// risk says what can go wrong with a fix, beyond what the heading of its kind says.
func (c pendingJob) risk(changed changedJob) string {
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
			risks = append(risks, c.Say("Its {hosts} may then talk to each other more slowly."))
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
func (c pendingJob) holdings(request *cluster.Request) string {
	cpus, _ := request.Terms[0].Total(cluster.Slots)
	gpus, _ := request.Terms[0].Total(cluster.GPU)
	if c.State.Hardware().Capacity(cluster.GPU) == 0 {
		return c.CPUs(cpus)
	}
	return c.CPUs(cpus) + " and " + c.Amount(cluster.GPUName, gpus, false)
}

// evidence says what recent runs used of the memory and the time that a fix cuts.
func (c pendingJob) evidence(changed changedJob) string {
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
		facts = append(facts, "peaked at "+render.Amount(recent.Mem, true)+c.Say(" a {host}"))
	}
	if recent.Time > 0 && slices.ContainsFunc(fix.Steps, func(s explain.Step) bool { return s.Action == explain.ShorterTime || s.Action == explain.LeastTime }) {
		facts = append(facts, "ran "+units.RoughDuration(recent.Time)+wording.ForCount(recent.Count, "", " at most"))
	}
	if len(facts) == 0 {
		return ""
	}
	jobs := fmt.Sprintf("%d %q jobs", recent.Count, c.job.Spec.Name)
	return fmt.Sprintf("Your last %s %s.", wording.ForCount(recent.Count, fmt.Sprintf("%q job", c.job.Spec.Name), jobs), wording.List(facts))
}
