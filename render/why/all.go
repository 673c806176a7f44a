package why

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/whypend/whypend/alloc/explain"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/render"
	"github.com/whypend/whypend/render/internal/sure"
	"github.com/whypend/whypend/scenarios/source"
)

// An allView is the prospects of many jobs.
type allView struct {
	Jobs    []prospectView `json:"jobs"`
	Caveats []string       `json:"caveats"`

	now   int64
	none  string
	notes []string // the caveats, cut down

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
	End      *int64      `json:"end"`
	Likely   *likelyView `json:"likely,omitempty"`

	ref    cluster.Ref
	phrase string
}

// All is List for bare prospects. Without their other obstacles and their hosts, it judges less well which are sure.
func All(state *cluster.State, prospects []explain.Prospect, cutShort bool, none string) render.Result {
	outcomes := make([]explain.Outcome, len(prospects))
	for i, prospect := range prospects {
		outcomes[i].Prospect = prospect
	}
	return List(state, outcomes, cutShort, none)
}

// List returns the view of some outcomes; none is what to say if there are none.
func List(state *cluster.State, outcomes []explain.Outcome, cutShort bool, none string) render.Result {
	t, judge := wording{state}, sure.NewJudge(state)
	all := allView{Jobs: make([]prospectView, len(outcomes)), now: state.Now(), none: none, Caveats: []string{t.assumption()}}
	for i, o := range outcomes {
		job, verdict := state.Job(o.Job), judge.Verdict(o)
		all.Jobs[i] = prospectView{
			Job: job.ID().String(), Name: job.Spec.Name, User: job.Spec.User, Queue: t.queueName(job, o.Allocation), Position: o.Position,
			Sure: verdict.Sure(), Outlook: verdict.Outlook.String(), Cause: verdict.Cause.String(),
			Start: known(verdict.Start), End: t.end(job, verdict.Start, o.Allocation), ref: o.Job, phrase: t.phrase(verdict),
		}
		if learnable(job, &verdict) {
			all.learnable = append(all.learnable, o.Job)
		}
	}
	if cutShort {
		all.Caveats = append(all.Caveats, fmt.Sprintf("The forecast stops after %d sessions, so later starts are unknown.", explain.MaxSessions))
	}
	all.notes = slices.Concat(all.Caveats, t.gaps())
	all.Caveats = append(all.Caveats, state.Setup().Origin.Gaps...)
	return all
}

// phrase completes "the job ...".
func (t wording) phrase(verdict sure.Verdict) string {
	switch {
	case verdict.Leads:
		return "waits because, " + t.schedulerName() + " says, " + verdict.Reason.Meaning
	case verdict.Cause == explain.Ready && !verdict.Sure():
		return "has room, and may start"
	}
	return causePhrase(verdict.Cause)
}

// starts words when a job starts, with a question mark if that is not sure.
func (row prospectView) starts(p *render.Printer, now int64) render.Styled {
	switch {
	case !row.Sure && row.Start != nil && *row.Start == now:
		return p.Warn("maybe now?")
	case !row.Sure && row.Start != nil:
		return p.Warn(wait(*row.Start-now) + "?")
	case !row.Sure && row.Outlook == explain.Never.String():
		return p.Warn("none found?")
	case !row.Sure:
		return p.Warn("unknown?")
	case row.Start != nil && *row.Start == now:
		return p.Good("now")
	case row.Start != nil:
		return p.Plain(wait(*row.Start - now))
	case row.Outlook == explain.Later.String():
		return p.Warn("unknown")
	}
	return p.Bad(row.Outlook)
}

// Text prints a line for each job, and a tally by cause.
func (a allView) Text(p *render.Printer) {
	if len(a.Jobs) == 0 {
		p.Line("%s", a.none)
		return
	}
	table, tally := render.NewTable(">#", "JOB", "USER", "STARTS", "CAUSE", "THE JOB"), map[string]int{}
	if a.anyLikely {
		table = render.NewTable(">#", "JOB", "USER", "LIKELY IN", "ON PAPER", "CAUSE", "THE JOB")
	}
	var unsure int
	for _, row := range a.Jobs {
		if !row.Sure {
			unsure++
		}
		if a.anyLikely {
			table.Add(row.Position, row.Job, row.User, row.likely(a.now), row.starts(p, a.now), row.Cause, row.phrase)
		} else {
			table.Add(row.Position, row.Job, row.User, row.starts(p, a.now), row.Cause, row.phrase)
		}
		tally[row.Cause]++
	}
	p.Table(table)
	var counts []string
	for _, cause := range slices.SortedFunc(maps.Keys(tally), func(x, y string) int { return cmp.Or(tally[y]-tally[x], cmp.Compare(x, y)) }) {
		counts = append(counts, fmt.Sprint(tally[cause], " ", cause))
	}
	p.Blank()
	p.Paragraph(0, render.Count(len(a.Jobs), "pending job")+": "+strings.Join(counts, ", ")+".")
	if unsure > 0 {
		p.Paragraph(0, "A question mark says that whypend is not sure: "+render.Count(unsure, "answer")+". For the reasons, say doctor.")
	}
	for _, note := range a.notes {
		p.Paragraph(0, note)
	}
	p.Line("%s", p.Dim("For the details and what would help: why "+source.Join(a.Jobs[0].Job)))
}
