package why

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/whypend/whypend/alloc/explain"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/render"
	"github.com/whypend/whypend/render/why/internal/commands"
	"github.com/whypend/whypend/scenarios"
	"github.com/whypend/whypend/scenarios/source"
)

// A fixView is a change that was simulated, and the start that it gave.
type fixView struct {
	Kind string `json:"kind"`
	Text string `json:"text"`
	// Risk is what the job may lose by it, and Evidence what its recent runs used.
	Risk     string      `json:"risk,omitempty"`
	Evidence string      `json:"evidence,omitempty"`
	Commands []string    `json:"commands"` // whypend's own
	Start    int64       `json:"start"`
	StartAt  render.Date `json:"start_at,omitempty"`
	Rough    bool        `json:"rough"`
	// SchedulerCommands would do the same on the real cluster. whypend never runs them.
	SchedulerCommands []string `json:"scheduler_commands"`
	// SubmitWith is what to change in the job's sbatch options, where a pending job cannot be updated.
	SubmitWith    string       `json:"submit_with,omitempty"`
	Amounts       []changeView `json:"amounts"`
	Administrator bool         `json:"administrator"`

	kind      explain.FixKind
	heading   string   // of its kind
	label     string   // Text, with when the job then starts
	how       []string // the lines to type
	notes     []string // on those lines
	unaskable bool
}

// fixesHeading is the line above all the fixes, or in their place. It may be empty.
func (c pendingCase) fixesHeading() string {
	switch answer := c.answer; {
	case len(answer.Fixes) > 0 && answer.Fixes[0].Drastic():
		return "Only drastic changes were found."
	case len(answer.Fixes) > 0 || answer.Outlook != explain.Later || answer.Start >= cluster.Forever || answer.FewFixesTried || !c.verdict.Sure():
		return ""
	}
	return "Just wait: no change was found that is worth making."
}

func (c pendingCase) fixes() (views []fixView) {
	for _, fix := range c.answer.Fixes {
		if view, safe := c.fix(fix); safe {
			views = append(views, view)
		}
	}
	slices.SortStableFunc(views, func(a, b fixView) int { return cmp.Compare(a.kind, b.kind) })
	// A fix that sbatch cannot ask for is of no use on the real cluster, unless it is all there is to say.
	if askable := slices.DeleteFunc(slices.Clone(views), func(v fixView) bool { return v.unaskable }); len(askable) > 0 {
		return askable
	}
	return views
}

// A changeView is an amount that a fix changes.
type changeView struct {
	Resource string `json:"resource"`
	From     int64  `json:"from"`
	To       int64  `json:"to"`
}

func changeViews(steps []explain.Step) (views []changeView) {
	for _, s := range steps {
		resource := cmp.Or(map[explain.Action]string{explain.FewerTasks: cluster.SlotsName, explain.FewerHosts: cluster.LimitHosts,
			explain.FewerPerHost: "slots_per_host", explain.ShorterTime: "time", explain.LeastTime: "time_min", explain.LessOf: s.Subject, explain.MoreShared: s.Subject}[s.Action], s.Resource)
		if resource != "" && s.From != s.To {
			views = append(views, changeView{resource, s.From, s.To})
		}
	}
	return views
}

// fix is not safe if its commands would take more than the simulation did, and more than recent runs can spare.
func (c pendingCase) fix(fix explain.Fix) (_ fixView, safe bool) {
	v, after := fixView{Start: fix.Start, Rough: fix.Rough, Amounts: changeViews(fix.Steps)}, c.state.Clone()
	for _, change := range fix.Changes {
		v.Commands = append(v.Commands, source.Join(scenarios.Command(after, change)...))
		_, _ = after.Apply(change) // it was applied in the same way to confirm the fix
	}
	advice := commands.Fix{Fix: fix, Before: c.state, After: after, Job: c.answer.Job, Real: c.isReal()}.Advice()
	if advice.Request != nil {
		fix.Losses = explain.Losses(after, c.request(), advice.Request)
	}
	changed := changedJob{after, after.Job(c.answer.Job), after.Requests(&after.Job(c.answer.Job).Spec.Ask)[0], fix}
	var texts []string
	for _, step := range fix.Steps {
		texts = append(texts, c.step(step, changed))
		v.Administrator = v.Administrator || c.needsAdministrator(step, fix)
	}
	v.kind = min(fix.Kind, explain.Smaller) // one may cancel jobs of one's own
	if v.Administrator {
		v.kind = explain.ByAdministrator
	}
	v.Text, v.SchedulerCommands, v.unaskable = listed(texts)+c.losses(changed), advice.Lines, advice.Unaskable
	if advice.SubmitWith != nil {
		v.SubmitWith = listed(advice.SubmitWith)
	}
	v.Kind, v.heading, v.Risk, v.Evidence = v.kind.String(), c.kindHeading(v.kind), c.risk(changed), c.evidence(changed)
	v.label = c.label(v)
	v.how, v.notes = c.how(v)
	return v, advice.Request == nil || !c.answer.Undercuts(advice.Request, fix.Losses)
}

func (c pendingCase) isReal() bool { return commands.IsListed(c.state, c.job.Spec) }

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
			ids = append(ids, render.WordsFor(j.state).Job(cancel.Job))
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
			return others(change.Job) || change.Job.Number == c.job.Spec.ID && !change.Hold && c.heldByAdministrator()
		}
		return false
	})
}

func (c pendingCase) kindHeading(kind explain.FixKind) string {
	switch {
	case kind == explain.ByAdministrator:
		return "Ask an administrator"
	case kind == explain.Smaller:
		return "A smaller job (it may fail if it needs more)"
	case c.answer.Start >= cluster.Forever:
		return "Same job"
	}
	return "Same job, sooner"
}

func (c pendingCase) label(v fixView) string {
	verb := "starts"
	if !c.verdict.Sure() {
		verb = "might start"
	}
	label := fmt.Sprintf("%s: %s %s", v.Text, verb, c.forecastFrom(v.Start, v.Rough))
	if v.Risk+v.Evidence == "" {
		return label
	}
	return label + ". " + strings.TrimSpace(v.Risk+" "+v.Evidence)
}

// how prefers the real scheduler's commands, and never lets whypend's pass for them.
func (c pendingCase) how(v fixView) (lines, notes []string) {
	const shown = 3
	lines = slices.Clone(v.SchedulerCommands)
	switch {
	case v.SubmitWith == "":
	case !c.isReal():
		lines = append(lines, "submit it with "+v.SubmitWith)
	default:
		lines = append(lines, "submit it anew with "+v.SubmitWith)
		if c.answer.Position < c.answer.Line {
			notes = append(notes, "(it then loses its place in line, and may start later than this)")
		}
	}
	if len(lines) > 0 {
		return lines, notes
	}
	prefix := ""
	if c.scheduler() != cluster.NoScheduler {
		prefix = "in whypend: "
	}
	for _, command := range v.Commands[:min(len(v.Commands), shown)] {
		lines = append(lines, prefix+command)
	}
	if more := len(v.Commands) - shown; more > 0 {
		notes = append(notes, fmt.Sprintf("and %d more, which --json lists", more))
	}
	if v.unaskable {
		notes = append(notes, "(no sbatch options were found that ask for exactly this)")
	}
	return lines, notes
}

// printFixes prints each kind under its heading, after a blank line, or nothing if there is nothing to say.
func printFixes(p *render.Printer, heading string, fixes []fixView) {
	if heading != "" || len(fixes) > 0 {
		p.Blank()
	}
	if heading != "" {
		p.Paragraph(0, heading)
	}
	for i, fix := range fixes {
		if i == 0 || fix.kind != fixes[i-1].kind {
			p.Line("%s", p.Good(fix.heading))
		}
		p.Paragraph(2, fix.label)
		for _, line := range fix.how {
			p.Line("    %s", p.Strong(line))
		}
		for _, note := range fix.notes {
			p.Paragraph(4, note)
		}
	}
}
