package why

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/whypend/whypend/alloc/explain"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/render"
	"github.com/whypend/whypend/render/why/internal/commands"
	"github.com/whypend/whypend/scenarios"
	"github.com/whypend/whypend/scenarios/source"
)

// A fixView is a change that was simulated, and the start that it gave.
type fixView struct {
	Text     string   `json:"text"`
	Commands []string `json:"commands"` // whypend's own
	Start    int64    `json:"start"`
	// SchedulerCommands would do the same on the real cluster. whypend never runs them.
	SchedulerCommands []string `json:"scheduler_commands"`
	// SubmitWith is what to change in the job's sbatch options, where a pending job cannot be updated.
	SubmitWith    string `json:"submit_with,omitempty"`
	Administrator bool   `json:"administrator"`

	label     string   // Text, with who can make the change and when the job then starts
	how       []string // the lines to type
	unaskable bool
}

func (c pendingCase) allFixesStartNow() bool {
	return !slices.ContainsFunc(c.answer.Fixes, func(f explain.Fix) bool { return f.Start != c.state.Now() })
}

func (c pendingCase) fixesHeading() string {
	heading := "It would start with:"
	switch {
	case c.allFixesStartNow():
		heading = "It would start now with:"
	case c.answer.Start < cluster.Forever:
		heading = "It would start sooner with:"
	}
	if len(c.answer.Fixes) > 0 && c.answer.Fixes[0].Drastic() {
		return "Only drastic changes were found. " + heading
	}
	return heading
}

func (c pendingCase) fixes() (views []fixView) {
	for _, fix := range c.answer.Fixes {
		v, after := fixView{Start: fix.Start}, c.state.Clone()
		for _, change := range fix.Changes {
			v.Commands = append(v.Commands, source.Join(scenarios.Command(after, change)...))
			_, _ = after.Apply(change) // it was applied in the same way to confirm the fix
		}
		changed := changedJob{after, after.Job(c.answer.Job), after.Requests(&after.Job(c.answer.Job).Spec.Ask)[0], fix}
		var texts []string
		for _, step := range fix.Steps {
			texts = append(texts, c.step(step, changed))
			v.Administrator = v.Administrator || c.needsAdministrator(step, fix)
		}
		advice := commands.Fix{Fix: fix, Before: c.state, After: after, Job: c.answer.Job, Real: c.isReal()}.Advice()
		v.Text, v.SchedulerCommands, v.unaskable = listed(texts), advice.Lines, advice.Unaskable
		if advice.SubmitWith != nil {
			v.SubmitWith = listed(advice.SubmitWith)
		}
		v.label, v.how = c.label(v), c.how(v)
		views = append(views, v)
	}
	// A fix that sbatch cannot ask for is of no use on the real cluster, unless it is all there is to say.
	if askable := slices.DeleteFunc(slices.Clone(views), func(v fixView) bool { return v.unaskable }); len(askable) > 0 {
		return askable
	}
	return views
}

// isReal reports whether the real scheduler knows the job. One that was
// submitted here has an id that may be another job's there.
func (c pendingCase) isReal() bool {
	return c.notes().Reason != "" || c.job.Spec.Submit < c.state.Began()
}

// A changedJob is a job as a fix leaves it.
type changedJob struct {
	state   *cluster.State
	job     *cluster.Job
	request *cluster.Request
	fix     explain.Fix
}

// isSingle reports whether the job's request has one part.
func (j changedJob) isSingle() bool { return len(j.request.Terms) == 1 && !j.request.Terms[0].Compound }

func (j changedJob) cancelled() (ids []string) {
	for _, change := range j.fix.Changes {
		if cancel, ok := change.(cluster.CancelJob); ok {
			ids = append(ids, cancel.Job.String())
		}
	}
	return ids
}

// needsAdministrator reports whether a step is beyond the job's owner, who may
// cancel and release only jobs of their own.
func (c pendingCase) needsAdministrator(step explain.Step, fix explain.Fix) bool {
	if step.Action != explain.CancelJobs && step.Action != explain.Release {
		return step.ByAdministrator()
	}
	others := func(id cluster.JobID) bool {
		spec, err := c.state.FindSpec(id)
		return err != nil || spec.User != c.job.Spec.User
	}
	return slices.ContainsFunc(fix.Changes, func(change cluster.Change) bool {
		switch change := change.(type) {
		case cluster.CancelJob:
			return others(change.Job)
		case cluster.HoldJob:
			return others(change.Job) || change.Job == c.job.ID() && c.heldByAdministrator()
		}
		return false
	})
}

func (c pendingCase) label(v fixView) string {
	label := v.Text
	if v.Administrator {
		label += " (by an administrator)"
	}
	if !c.allFixesStartNow() {
		label += ": " + c.from(v.Start)
	}
	return label
}

// how prefers the real scheduler's commands, and never lets whypend's pass for them.
func (c pendingCase) how(v fixView) []string {
	const shown = 3
	lines := slices.Clone(v.SchedulerCommands)
	if v.SubmitWith != "" {
		lines = append(lines, "submit it anew with "+v.SubmitWith)
	}
	if v.SubmitWith != "" && c.isReal() && c.answer.Position < c.answer.Line {
		lines = append(lines, "(it then loses its place in line, and may start later than this)")
	}
	if len(lines) > 0 {
		return lines
	}
	prefix := ""
	if c.scheduler() != cluster.NoScheduler {
		prefix = "in whypend: "
	}
	if v.unaskable {
		lines = append(lines, "(no sbatch options were found that ask for exactly this)")
	}
	for _, command := range v.Commands[:min(len(v.Commands), shown)] {
		lines = append(lines, prefix+command)
	}
	if more := len(v.Commands) - shown; more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more, which --json lists", more))
	}
	return lines
}

// printFixes sets each fix's command beside it where both fit a line, else under it.
func printFixes(p *render.Printer, fixes []fixView) {
	const screen, indent, gap = 100, 2, 4
	fits := func(fix fixView, column int) bool {
		return len(fix.how) == 1 && indent+max(column, len(fix.label))+gap+len(fix.how[0]) <= screen
	}
	column := 0
	for _, fix := range fixes {
		if fits(fix, 0) {
			column = max(column, len(fix.label))
		}
	}
	for _, fix := range fixes {
		if fits(fix, column) {
			p.Line("  %-*s    %s", column, fix.label, p.Strong(fix.how[0]))
			continue
		}
		p.Paragraph(indent, fix.label)
		for _, line := range fix.how {
			p.Line("      %s", p.Strong(line))
		}
	}
}

// step completes "it would start with ...".
func (c pendingCase) step(s explain.Step, changed changedJob) string {
	instead := " instead of " + render.Amount(s.From, s.Size)
	switch s.Action {
	case explain.Release:
		if s.Subject == c.job.ID().String() {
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
		return c.lessOf(s)
	case explain.FewerTasks:
		return c.cpus(s.To) + instead + c.onFewerHosts(changed)
	case explain.FewerHosts:
		return render.Count(int(s.To), "host") + instead
	case explain.FewerPerHost:
		return c.cpus(s.To) + " a host" + instead
	case explain.ShorterTime:
		return "a time limit of " + length(s.To) + " instead of " + length(s.From)
	case explain.OtherQueue:
		return "queue " + s.Subject
	case explain.DropConstraint:
		thing, _ := c.compiledFrom(s.Subject)
		return "no need for " + cmp.Or(thing, s.Subject)
	case explain.OtherConstraint:
		return s.Resource + " instead of " + s.Subject
	case explain.AnyKind:
		return "any " + c.plural(s.Resource) + " instead of " + c.plural(s.Subject)
	case explain.AnyHosts:
		return "no list of hosts"
	case explain.LooserSpan:
		return "its tasks free to go on any hosts"
	case explain.NotExclusive:
		return "hosts that other jobs may share"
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

// onFewerHosts is an aside for a job whose span ties its hosts to its tasks.
func (c pendingCase) onFewerHosts(changed changedJob) string {
	before, fixed := c.request().Terms[0].Hosts()
	if after, _ := changed.request.Terms[0].Hosts(); fixed && after < before && changed.isSingle() {
		return " (on " + render.Count(after, "host") + ")"
	}
	return ""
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
		return "queue " + s.Subject + " " + opened(s)
	case explain.DropReservation:
		return "reservation " + s.Subject + " removed"
	case explain.RaisePriority:
		return fmt.Sprint("a priority of ", s.To)
	case explain.CancelJobs:
		return jobList(changed.cancelled(), 5) + " cancelled"
	}
	return render.Count(int(s.To), "more host") + " of the size that it needs"
}

func opened(s explain.Step) string {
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
	return "allowing " + render.Count(int(s.To), "host")
}
