// Package fixes words the changes that would start a job sooner: what each is, what it risks, and what to type.
package fixes

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/whypend/whypend/alloc/explain"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/render"
	"github.com/whypend/whypend/render/why/internal/commands"
	"github.com/whypend/whypend/render/why/internal/wording"
	"github.com/whypend/whypend/scenarios"
	"github.com/whypend/whypend/scenarios/source"
)

// A View is a change that was simulated, and the start that it gave.
type View struct {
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

// Heading returns the line that stands above all the fixes of an answer, or in their place. It may be empty.
func Heading(answer *explain.Answer, sure bool) string {
	switch {
	case len(answer.Fixes) > 0 && answer.Fixes[0].Drastic():
		return "Only drastic changes were found."
	case len(answer.Fixes) > 0 || answer.Outlook != explain.Later || answer.Start >= cluster.Forever || answer.FewFixesTried || !sure:
		return ""
	}
	return "Just wait: no change was found that is worth making."
}

// A pendingJob words the fixes of one job.
type pendingJob struct {
	wording.Site
	answer *explain.Answer
	job    *cluster.Job
	sure   bool // whypend is sure of the answer
}

func (c pendingJob) request() *cluster.Request { return c.State.Requests(&c.job.Spec.Ask)[0] }

// Views returns the fixes of an answer, in the order of their kinds.
func Views(site wording.Site, answer *explain.Answer, sure bool) (views []View) {
	c := pendingJob{site, answer, site.State.Job(answer.Job), sure}
	for _, fix := range answer.Fixes {
		if view, safe := c.view(fix); safe {
			views = append(views, view)
		}
	}
	slices.SortStableFunc(views, func(a, b View) int { return cmp.Compare(a.kind, b.kind) })
	// A fix that sbatch cannot ask for is of no use on the real cluster, unless it is all there is to say.
	if askable := slices.DeleteFunc(slices.Clone(views), func(v View) bool { return v.unaskable }); len(askable) > 0 {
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
		resource := cmp.Or(map[explain.Action]string{
			explain.FewerTasks:   cluster.SlotsName,
			explain.FewerHosts:   cluster.LimitHosts,
			explain.FewerPerHost: "slots_per_host",
			explain.ShorterTime:  "time",
			explain.LeastTime:    "time_min",
			explain.LessOf:       s.Subject,
			explain.MoreShared:   s.Subject,
		}[s.Action], s.Resource)
		if resource != "" && s.From != s.To {
			views = append(views, changeView{resource, s.From, s.To})
		}
	}
	return views
}

// view words one fix. The real commands can take more from a job than the simulated change did, as where
// memory goes by the GPU. The fix is not safe if they leave it less than its recent runs have used.
func (c pendingJob) view(fix explain.Fix) (_ View, safe bool) {
	v, after := View{Start: fix.Start, Rough: fix.Rough, Amounts: changeViews(fix.Steps)}, c.State.Clone()
	for _, change := range fix.Changes {
		v.Commands = append(v.Commands, source.Join(scenarios.Command(after, change)...))
		_, _ = after.Apply(change) // it was applied in the same way to confirm the fix
	}
	advice := commands.Fix{Fix: fix, Before: c.State, After: after, Job: c.answer.Job, Real: c.isReal()}.Advice()
	if advice.Request != nil {
		fix.Losses = explain.Losses(after, c.request(), advice.Request)
	}
	changed := changedJob{after, after.Job(c.answer.Job), after.Requests(&after.Job(c.answer.Job).Spec.Ask)[0], fix}
	var texts []string
	for _, step := range fix.Steps {
		texts = append(texts, c.step(step, changed))
		v.Administrator = v.Administrator || c.needsAdministrator(step, fix)
	}
	// Package explain leaves every cancellation to an administrator, but an owner may cancel jobs of their own.
	v.kind = min(fix.Kind, explain.Smaller)
	if v.Administrator {
		v.kind = explain.ByAdministrator
	}
	v.Text, v.SchedulerCommands, v.unaskable = wording.List(texts)+c.losses(changed), advice.Lines, advice.Unaskable
	if advice.SubmitWith != nil {
		v.SubmitWith = wording.List(advice.SubmitWith)
	}
	v.Kind, v.heading, v.Risk, v.Evidence = v.kind.String(), c.kindHeading(v.kind), c.risk(changed), c.evidence(changed)
	v.label = c.label(v)
	v.how, v.notes = c.how(v)
	return v, advice.Request == nil || !c.answer.Undercuts(advice.Request, fix.Losses)
}

// isReal reports whether the real scheduler knows the job.
func (c pendingJob) isReal() bool { return commands.IsListed(c.State, c.job.Spec) }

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
func (c pendingJob) needsAdministrator(step explain.Step, fix explain.Fix) bool {
	if step.Action != explain.CancelJobs && step.Action != explain.Release {
		return step.ByAdministrator()
	}
	others := func(id cluster.JobID) bool {
		spec, err := c.State.FindSpec(id)
		return err != nil || spec.User != c.job.Spec.User
	}
	return slices.ContainsFunc(fix.Changes, func(change cluster.Change) bool {
		switch change := change.(type) {
		case cluster.CancelJob:
			return others(change.Job)
		case cluster.HoldJob:
			return others(change.Job) || change.Job.Number == c.job.Spec.ID && !change.Hold && wording.HeldByAdministrator(c.job.Spec)
		}
		return false
	})
}

func (c pendingJob) kindHeading(kind explain.FixKind) string {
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

func (c pendingJob) label(v View) string {
	verb := "starts"
	if !c.sure {
		verb = "might start"
	}
	label := fmt.Sprintf("%s: %s %s", v.Text, verb, c.ForecastIn(v.Start, v.Rough))
	if v.Risk+v.Evidence == "" {
		return label
	}
	return label + ". " + strings.TrimSpace(v.Risk+" "+v.Evidence)
}

// how returns the lines to type for a fix, and notes on them. It prefers the real scheduler's commands.
// On a real cluster it marks whypend's own, so that nobody takes them for the scheduler's.
func (c pendingJob) how(v View) (lines, notes []string) {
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
	if c.Scheduler() != cluster.NoScheduler {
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

// Print prints each kind under its heading, after a blank line, or nothing if there is nothing to say.
func Print(p *render.Printer, heading string, fixes []View) {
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
