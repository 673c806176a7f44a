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
	"github.com/whypend/whypend/scenarios/source"
)

// An allView is the prospects of many jobs.
type allView struct {
	Jobs    []prospectView `json:"jobs"`
	Caveats []string       `json:"caveats"`

	now   int64
	none  string
	notes []string // the caveats, cut down
}

// A prospectView is one job's prospect.
type prospectView struct {
	Job      string `json:"job"`
	User     string `json:"user"`
	Position int    `json:"position"`
	Outlook  string `json:"outlook"`
	Cause    string `json:"cause"`
	Start    *int64 `json:"start"`

	phrase string
}

// All returns the view of some prospects; none is what to say if there are none.
func All(state *cluster.State, prospects []explain.Prospect, cutShort bool, none string) render.Result {
	t := wording{state}
	all := allView{Jobs: make([]prospectView, len(prospects)), now: state.Now(), none: none, Caveats: []string{t.assumption()}}
	for i, p := range prospects {
		job := state.Job(p.Job)
		all.Jobs[i] = prospectView{job.ID().String(), job.Spec.User, p.Position, p.Outlook.String(), p.Cause.String(), known(p.Start), causePhrase(p.Cause)}
	}
	if cutShort {
		all.Caveats = append(all.Caveats, fmt.Sprintf("The forecast stops after %d sessions, so later starts are unknown.", explain.MaxSessions))
	}
	all.notes = slices.Concat(all.Caveats, t.gaps())
	all.Caveats = append(all.Caveats, state.Setup().Origin.Gaps...)
	return all
}

// Text prints a line for each job, and a tally by cause.
func (a allView) Text(p *render.Printer) {
	if len(a.Jobs) == 0 {
		p.Line("%s", a.none)
		return
	}
	table, tally := render.NewTable(">#", "JOB", "USER", "STARTS", "CAUSE", "THE JOB"), map[string]int{}
	for _, row := range a.Jobs {
		starts := p.Bad(row.Outlook)
		switch {
		case row.Start != nil && *row.Start == a.now:
			starts = p.Good("now")
		case row.Start != nil:
			starts = p.Plain(wait(*row.Start - a.now))
		case row.Outlook == explain.Later.String():
			starts = p.Warn("unknown")
		}
		table.Add(row.Position, row.Job, row.User, starts, row.Cause, row.phrase)
		tally[row.Cause]++
	}
	p.Table(table)
	var counts []string
	for _, cause := range slices.SortedFunc(maps.Keys(tally), func(x, y string) int { return cmp.Or(tally[y]-tally[x], cmp.Compare(x, y)) }) {
		counts = append(counts, fmt.Sprint(tally[cause], " ", cause))
	}
	p.Blank()
	p.Paragraph(0, render.Count(len(a.Jobs), "pending job")+": "+strings.Join(counts, ", ")+".")
	for _, note := range a.notes {
		p.Paragraph(0, note)
	}
	p.Line("%s", p.Dim("For the details and what would help: why "+source.Join(a.Jobs[0].Job)))
}
