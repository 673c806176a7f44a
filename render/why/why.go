// Package why words the answers of package explain: why a job waits, why it
// started, why a host is idle, and what a change would do.
//
// Most functions here return a clause, which begins in lower case and has no
// full stop, so that it can stand alone or after "Also:". The headline and the
// summary are for someone who knows no scheduler terms.
package why

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/whypend/whypend/alloc/explain"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/render"
	"github.com/whypend/whypend/scenarios/source"
	"github.com/whypend/whypend/trace"
)

// A jobView is the answer about one job.
type jobView struct {
	Job      string        `json:"job"`
	Outlook  string        `json:"outlook"`
	Cause    *string       `json:"cause"`
	Also     []string      `json:"also"`
	Summary  string        `json:"summary"`
	Position *int          `json:"position"`
	Start    *int64        `json:"start"`
	Hosts    []string      `json:"hosts"`
	Blockers []blockerView `json:"blockers"`
	Fixes    []fixView     `json:"fixes"`
	Funnel   []stageView   `json:"funnel"`
	// Caveats is what the answer assumes, and what it could not take into account.
	Caveats []string `json:"caveats"`
	// The real scheduler's own answer, which ours never draws on.
	SchedulerReason   string `json:"scheduler_reason,omitempty"`
	SchedulerEstimate *int64 `json:"scheduler_estimate,omitempty"`

	headline     string
	showFunnel   bool
	details      []string // the caveats too, cut down to fit a screen
	fixesHeading string
	traceable    bool // trace show has something to say of the job
}

type blockerView struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
}

// Pending returns the view of an answer about a pending job.
func Pending(state *cluster.State, answer *explain.Answer) render.Result {
	c := pendingCase{wording{state}, answer, state.Job(answer.Job)}
	v := jobView{
		Job: c.job.ID().String(), Outlook: answer.Outlook.String(), Cause: new(answer.Cause.String()),
		Position: &answer.Position, Start: known(answer.Start), Hosts: c.hostNames(answer.Hosts),
		Blockers: blockerViews(answer.Blockers), headline: c.headline(), traceable: true,
	}
	var also []string
	for i, obstacle := range answer.Obstacles {
		if v.Funnel == nil && obstacle.Fit != nil {
			v.Funnel, v.showFunnel = c.funnel(obstacle.Fit), i == 0
		}
		if i > 0 {
			v.Also = append(v.Also, obstacle.Cause.String())
			also = append(also, c.also(obstacle))
		}
	}
	v.Summary = sentence(c.summary())
	if notes := c.job.Spec.Notes; notes != nil {
		v.SchedulerReason, v.SchedulerEstimate = notes.Reason, notes.Estimate
	}
	caveats := c.caveats()
	v.Caveats = slices.Concat(caveats, state.Setup().Origin.Gaps)
	v.details = slices.Concat(c.chain(), c.memoryNote(), c.inTheWay(), also, c.place(), c.schedulerSays(), caveats, c.gaps())
	if !c.hostsUnknown() { // any fix would be to invent them
		v.Fixes, v.fixesHeading = c.fixes(), c.fixesHeading()
	}
	return v
}

func blockerViews(blockers []explain.Blocker) (views []blockerView) {
	for _, blocker := range blockers {
		views = append(views, blockerView{blocker.Kind.String(), blocker.Name})
	}
	return views
}

// Text prints two sentences that answer the question, and then the grounds.
func (v jobView) Text(p *render.Printer) {
	p.Line("%s", p.Strong(v.headline))
	p.Paragraph(0, v.Summary)
	if v.showFunnel && len(v.Funnel) > 1 {
		p.Blank()
		printFunnel(p, v.Funnel)
	}
	if len(v.details) > 0 {
		p.Blank()
	}
	for _, detail := range v.details {
		p.Paragraph(0, detail)
	}
	if len(v.Fixes) > 0 {
		p.Blank()
		p.Line("%s", p.Good(v.fixesHeading))
		printFixes(p, v.Fixes)
	}
	if v.traceable {
		p.Line("%s", p.Dim("The evidence: "+source.Join("trace", "show", v.Job)))
	}
}

// A pendingCase words the answer about one pending job.
type pendingCase struct {
	wording
	answer *explain.Answer
	job    *cluster.Job
}

func (c pendingCase) request() *cluster.Request { return c.state.Requests(&c.job.Spec.Ask)[0] }

func (c pendingCase) notes() cluster.Notes {
	if c.job.Spec.Notes == nil {
		return cluster.Notes{}
	}
	return *c.job.Spec.Notes
}

func (c pendingCase) headline() string {
	var about []string
	if c.job.Spec.User != "" {
		about = append(about, c.job.Spec.User)
	}
	if queue := cmp.Or(c.job.Spec.Queue, c.request().QueueName); queue != cluster.DefaultQueue {
		about = append(about, "queue "+queue)
	}
	about = append(about, ordinal(c.answer.Position)+" in line")
	return fmt.Sprintf("Job %s (%s) %s.", c.job.ID(), strings.Join(about, ", "), c.outlook())
}

func (c pendingCase) outlook() string {
	switch answer := c.answer; {
	case answer.Outlook == explain.Now:
		return "can start now, on " + c.hosts(answer.Hosts)
	case answer.Outlook == explain.OnHold:
		return "will not start until it is released"
	case c.hostsUnknown():
		return "has no forecast"
	case answer.Outlook == explain.Never && c.inDoubt():
		return "has no start that whypend can find"
	case answer.Outlook == explain.Never:
		return "will never start unless something is changed"
	case answer.CutShort:
		return "does not start as far ahead as the forecast reaches"
	case answer.Start >= cluster.Forever:
		return "has no known start: what it waits for has no known end"
	}
	return fmt.Sprintf("should start %s, on %s", c.at(c.answer.Start), c.hosts(c.answer.Hosts))
}

// hostsUnknown reports whether a capture lists no host of the job's queue.
func (c pendingCase) hostsUnknown() bool {
	queue := c.state.QueueIndex(c.request().QueueName)
	return c.scheduler() != cluster.NoScheduler && queue >= 0 && c.state.QueueHosts(queue).None() && c.has(explain.Impossible)
}

// inDoubt reports whether "never" may be only what the search or the capture missed.
func (c pendingCase) inDoubt() bool {
	for _, reason := range c.answer.Obstacles[0].Reasons {
		if reason.Kind == trace.NoneFound {
			return true
		}
	}
	return len(c.notes().Unmodelled) > 0 || c.notes().Estimate != nil && len(c.state.Setup().Origin.Gaps) > 0
}
