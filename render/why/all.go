package why

import (
	"slices"

	"github.com/whypend/whypend/alloc/explain"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/render"
	"github.com/whypend/whypend/render/internal/phrase"
	"github.com/whypend/whypend/render/internal/sure"
	"github.com/whypend/whypend/render/why/internal/wording"
)

// An allView is the prospects of many jobs.
type allView struct {
	Jobs    []prospectView `json:"jobs"`
	Caveats []string       `json:"caveats"`
	Error   string         `json:"error,omitempty"`

	site  wording.Site
	none  string
	notes []string // the caveats that the text prints
	long  bool     // it has a row for each job or array, even if they overflow a screen

	learnable []cluster.Ref // the jobs that may have a likely start
	anyLikely bool
}

// A prospectView is one job's prospect.
type prospectView struct {
	Job      string      `json:"job"`
	Name     string      `json:"name"`
	User     string      `json:"user"`
	Queue    string      `json:"queue"`
	Position int         `json:"position"`
	Sure     bool        `json:"sure"`
	Outlook  string      `json:"outlook"`
	Cause    string      `json:"cause"`
	Start    *int64      `json:"start"`
	StartAt  render.Date `json:"start_at,omitempty"`
	End      *int64      `json:"end"`
	EndAt    render.Date `json:"end_at,omitempty"`
	Rough    bool        `json:"rough"`
	Likely   *likelyView `json:"likely,omitempty"`

	ref   cluster.Ref
	cause explain.Cause
	leads bool // the scheduler's reason is the answer
}

// All returns the view of a Listing of bare prospects. Without their other obstacles and their hosts, it judges less well which are sure.
func All(state *cluster.State, prospects []explain.Prospect, cutShort bool, none string) render.Result {
	outcomes := make([]explain.Outcome, len(prospects))
	for i, prospect := range prospects {
		outcomes[i].Prospect = prospect
	}
	return Listing{Outcomes: outcomes, CutShort: cutShort, None: none}.View(state)
}

// A Listing is what goes into a list of jobs.
type Listing struct {
	Outcomes []explain.Outcome
	CutShort bool
	Causes   []explain.Cause // if there are any, only the jobs with one of them are listed
	Others   []cluster.Ref   // jobs that were asked about, and are not pending
	None     string          // what to say if there are no jobs
	Error    string          // what stopped the forecast, if the outcomes have none
	Long     bool            // do not fold it to fit a screen
}

// View returns the view of the list.
func (l Listing) View(state *cluster.State) render.Result {
	site, judge := wording.For(state), sure.NewJudge(state)
	all := allView{Jobs: make([]prospectView, 0, len(l.Outcomes)), site: site, none: l.None, long: l.Long, Error: l.Error, Caveats: []string{site.Assumption()}}
	for _, o := range l.Outcomes {
		job, verdict := state.Job(o.Job), judge.Verdict(o)
		if len(l.Causes) > 0 && !slices.Contains(l.Causes, verdict.Cause) {
			continue
		}
		all.Jobs = append(all.Jobs, prospectView{
			Job: job.ID().String(), Name: job.Spec.Name, User: job.Spec.User, Queue: phrase.Queue(site.State, job, o.Allocation), Position: o.Position,
			Sure: verdict.Sure(), Outlook: verdict.Outlook.String(), Cause: verdict.Cause.String(),
			Start: wording.Known(verdict.Start), End: site.End(job, verdict.Start, o.Allocation), Rough: o.Rough && verdict.Start == o.Start,
			ref: o.Job, cause: verdict.Cause, leads: verdict.Leads,
		})
		if learnable(job, &verdict) {
			all.learnable = append(all.learnable, o.Job)
		}
	}
	for _, ref := range l.Others {
		all.Jobs = append(all.Jobs, notPendingRow(site, ref))
	}
	if slices.ContainsFunc(all.Jobs, func(job prospectView) bool { return job.Rough }) {
		all.Caveats = append(all.Caveats, roughCaveat)
	}
	if l.CutShort {
		all.Caveats = append(all.Caveats, site.Say("The forecast stops after %d {sessions}, so later starts are unknown.", explain.MaxSessions))
	}
	if l.Error != "" {
		all.Caveats = []string{"The forecast was stopped, so only the causes are known."}
	}
	all.notes = slices.Clone(all.Caveats)
	all.Caveats = append(all.Caveats, state.Setup().Origin.Gaps...)
	return all
}

func notPendingRow(site wording.Site, ref cluster.Ref) prospectView {
	job := site.State.Job(ref)
	row := prospectView{
		Job: job.ID().String(), Name: job.Spec.Name, User: job.Spec.User, Queue: phrase.Queue(site.State, job, job.Allocation),
		Sure: true, Outlook: job.State.String(), ref: ref,
	}
	if job.Allocation != nil {
		row.Start, row.End = new(job.Start), site.End(job, job.Start, job.Allocation)
	}
	return row
}
