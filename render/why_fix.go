package render

import (
	"fmt"
	"slices"
	"strings"

	"github.com/whypend/whypend/alloc/explain"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/resreq"
	"github.com/whypend/whypend/scenarios"
	"github.com/whypend/whypend/scenarios/source"
)

// A WhyFix is a change that was simulated, and the start that it gave.
type WhyFix struct {
	Text     string   `json:"text"`
	Commands []string `json:"commands"` // whypend's own
	Start    int64    `json:"start"`
	// SchedulerCommands would do the same on the real cluster. whypend never runs them.
	SchedulerCommands []string `json:"scheduler_commands"`
	// SubmitWith is what to change in the job's sbatch options, where a pending job cannot be updated.
	SubmitWith    string `json:"submit_with,omitempty"`
	Administrator bool   `json:"administrator"`

	when string
}

func (t teller) fixes(answer *explain.Answer) (fixes []WhyFix) {
	for _, found := range answer.Fixes {
		fix := WhyFix{Start: found.Start, when: t.from(found.Start), Administrator: slices.ContainsFunc(found.Steps, explain.Step.ByAdministrator)}
		after := t.state.Clone()
		for _, change := range found.Changes {
			fix.Commands = append(fix.Commands, source.Join(scenarios.Command(after, change)...))
			_, _ = after.Apply(change) // it was applied in the same way to confirm the fix
		}
		var texts []string
		for _, step := range found.Steps {
			texts = append(texts, t.step(step, answer, found))
		}
		fix.Text = listed(texts)
		fix.SchedulerCommands, fix.SubmitWith = teller{after}.schedulerCommands(answer.Job, found)
		fixes = append(fixes, fix)
	}
	return fixes
}

func (w Why) printFixes(p *Printer) {
	for i, fix := range w.Fixes {
		switch {
		case i > 0:
		case w.fixesNow:
			p.Blank()
			p.Line("%s", p.Good("It would start now with:"))
		default:
			p.Blank()
			p.Line("%s", p.Good("It would start sooner with:"))
		}
		text := fix.Text
		if fix.Administrator {
			text += " (an administrator's change)"
		}
		if !w.fixesNow {
			text += ": starts " + fix.when
		}
		p.Paragraph(2, text)
		commands := fix.SchedulerCommands
		switch {
		case fix.SubmitWith != "":
			commands = append(slices.Clone(commands), "submit it anew with: "+fix.SubmitWith)
		case len(commands) > 0:
		case w.real:
			commands = []string{"to try it here: " + strings.Join(fix.Commands, "; ")}
		default:
			commands = fix.Commands
		}
		for _, command := range commands[:min(len(commands), 3)] {
			p.Line("      %s", p.Strong(command))
		}
		if len(commands) > 3 {
			p.Line("      and %d more, which --json lists", len(commands)-3)
		}
	}
}

func scopeWords(scope resreq.Scope) string {
	return [...]string{resreq.PerHost: " a host", resreq.PerTask: " a task", resreq.PerJob: "", resreq.PerSlot: " a CPU",
		resreq.PerBlock: " a task", resreq.Pooled: "", resreq.PerUnit: " a GPU"}[scope]
}

func (t teller) step(s explain.Step, answer *explain.Answer, fix explain.Fix) string {
	instead := " instead of " + Amount(s.From, s.Size)
	switch s.Action {
	case explain.Release:
		if s.Subject == t.state.Job(answer.Job).ID().String() {
			return "its hold released"
		}
		return "job " + s.Subject + " released"
	case explain.DropBegin:
		return "no begin time"
	case explain.DropDependency:
		return "no dependency"
	case explain.RaiseThrottle:
		return fmt.Sprintf("%d elements at once%s", s.To, instead)
	case explain.LessOf:
		if s.To == 0 {
			return "no " + t.resource(s.Subject, 2)
		}
		if s.From == 0 {
			instead = " instead of all"
		}
		return t.spelt(s.Subject, s.To, s.Size, cluster.Resource{Size: s.Size}.Format(s.To)) + scopeWords(s.Scope) + instead
	case explain.FewerTasks:
		return t.amount(cluster.SlotsName, s.To, false) + instead
	case explain.FewerHosts:
		return Count(int(s.To), "host") + instead
	case explain.FewerPerHost:
		return t.amount(cluster.SlotsName, s.To, false) + " a host" + instead
	case explain.ShorterTime:
		return "a time limit of " + timeLimit(s.To) + " instead of " + strings.TrimSuffix(timeLimit(s.From), " time")
	case explain.OtherQueue:
		return "queue " + s.Subject
	case explain.DropConstraint:
		return "no constraint " + s.Subject
	case explain.AnyKind:
		return "any " + t.resource(s.Resource, 2) + " instead of " + t.resource(s.Subject, 2)
	case explain.AnyHosts:
		return "no list of hosts"
	case explain.LooserSpan:
		return "its tasks spread over any hosts"
	case explain.NotExclusive:
		return "hosts that other jobs may share"
	case explain.NoReservation:
		return "no reservation"
	}
	return t.adminStep(s, fix)
}

func (t teller) adminStep(s explain.Step, fix explain.Fix) string {
	switch s.Action {
	case explain.ResumeHosts:
		return s.Subject + " back in service"
	case explain.RaiseLimit:
		if s.Resource == "time" {
			return fmt.Sprintf("limit %s raised to %s", s.Subject, timeLimit(s.To))
		}
		return fmt.Sprintf("limit %s raised from %s to %s", s.Subject, Amount(s.From, s.Size), t.amount(s.Resource, s.To, s.Size))
	case explain.MoreShared:
		return t.amount(s.Subject, s.To, s.Size) + " in all instead of " + Amount(s.From, s.Size)
	case explain.OpenQueue:
		return "queue " + s.Subject + map[string]string{"state": " started", "users": " opened to its user", "max_time": " allowing " + timeLimit(s.To),
			"max_hosts": " allowing " + Count(int(s.To), "host"), "min_hosts": " allowing " + Count(int(s.To), "host")}[s.Resource]
	case explain.DropReservation:
		return "reservation " + s.Subject + " removed"
	case explain.RaisePriority:
		return fmt.Sprint("a priority of ", s.To)
	case explain.CancelJobs:
		ids := cancelled(fix)
		return agreeing(len(ids), "job ", "jobs ") + listed(ids) + " cancelled"
	}
	return Count(int(s.To), "more host") + " of the size that it needs"
}

func cancelled(fix explain.Fix) (ids []string) {
	for _, change := range fix.Changes {
		if cancel, ok := change.(cluster.CancelJob); ok {
			ids = append(ids, cancel.Job.String())
		}
	}
	return ids
}
