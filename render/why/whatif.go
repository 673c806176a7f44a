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
	"github.com/whypend/whypend/render/why/internal/wording"
)

// A whatIfView is how some changes move the starts of jobs.
type whatIfView struct {
	Jobs    []shiftView `json:"jobs"`
	Users   []userView  `json:"users"`
	Caveats []string    `json:"caveats"`

	now   int64
	words render.Words
}

// A shiftView is a job whose start moves. A null start is none.
type shiftView struct {
	Job      string      `json:"job"`
	User     string      `json:"user"`
	Before   *int64      `json:"before"`
	BeforeAt render.Date `json:"before_at,omitempty"`
	After    *int64      `json:"after"`
	AfterAt  render.Date `json:"after_at,omitempty"`
	Change   string      `json:"change"`
	Rough    bool        `json:"rough"`
}

// A userView sums up one user's jobs.
type userView struct {
	User    string `json:"user"`
	Earlier int    `json:"earlier"`
	Later   int    `json:"later"`
	// Seconds is the sum of the moves of jobs that start either way; below 0 is a gain.
	Seconds int64 `json:"seconds"`
}

// WhatIf returns the view of some shifts.
func WhatIf(state *cluster.State, shifts []explain.Shift, complete bool) render.Result {
	site := wording.For(state)
	view, users := whatIfView{now: state.Now(), words: site.Words(), Caveats: []string{site.Assumption()}}, map[string]*userView{}
	for _, shift := range shifts {
		view.Jobs = append(view.Jobs, shiftView{Job: shift.Job.String(), User: shift.User,
			Before: wording.Known(shift.Before), After: wording.Known(shift.After), Change: shiftWords(shift), Rough: shift.Rough})
		if shift.Added || shift.Cancelled {
			continue
		}
		user := cmp.Or(users[shift.User], &userView{User: shift.User})
		users[shift.User] = user
		if shift.After < shift.Before {
			user.Earlier++
		} else {
			user.Later++
		}
		if max(shift.Before, shift.After) < cluster.Forever {
			user.Seconds += shift.After - shift.Before
		}
	}
	for _, user := range users {
		view.Users = append(view.Users, *user)
	}
	slices.SortFunc(view.Users, func(a, b userView) int {
		return cmp.Or(cmp.Compare(a.Seconds, b.Seconds), cmp.Compare(a.User, b.User))
	})
	if slices.ContainsFunc(shifts, func(shift explain.Shift) bool { return shift.Rough }) {
		view.Caveats = append(view.Caveats, roughCaveat, "Both forecasts were made in the same way. Even so, trust the sums more than one job's move.")
	}
	if !complete {
		view.Caveats = append(view.Caveats, site.Say("A forecast stops after %d {sessions}, so later starts count as none.", explain.MaxSessions))
	}
	return view
}

func shiftWords(shift explain.Shift) string {
	switch {
	case shift.Added:
		return "new"
	case shift.Cancelled:
		return "cancelled"
	case shift.Before >= cluster.Forever:
		return "gets a start"
	case shift.After >= cluster.Forever:
		return "loses its start"
	}
	return moved(shift.After - shift.Before)
}

func moved(seconds int64) string {
	switch {
	case seconds < 0:
		return units.RoughDuration(-seconds) + " earlier"
	case seconds > 0:
		return units.RoughDuration(seconds) + " later"
	}
	return "-"
}

// Text prints the jobs that gain and lose most, and the sum for each user.
func (w whatIfView) Text(p *render.Printer) {
	if len(w.Jobs) == 0 {
		p.Line("No job would start at another time.")
		return
	}
	const ends = 10
	starts := func(at *int64, rough bool) string {
		switch {
		case at == nil:
			return "-"
		case rough && *at > w.now:
			return wording.RoughWait(*at - w.now)
		}
		return wording.Wait(*at - w.now)
	}
	jobs := render.NewTable("JOB", "USER", "STARTS", "WOULD START", "CHANGE")
	for i, job := range w.Jobs {
		if i < ends || i >= len(w.Jobs)-ends {
			jobs.Add(w.words.JobNamed(job.Job), job.User, starts(job.Before, job.Rough), starts(job.After, job.Rough), job.Change)
		} else if i == ends {
			jobs.Add("...", "", "", "", fmt.Sprintf("%d more, which --json lists", len(w.Jobs)-2*ends))
		}
	}
	p.Table(jobs)
	if len(w.Users) > 0 {
		users := render.NewTable("USER", ">EARLIER", ">LATER", "IN ALL")
		for _, user := range w.Users {
			users.Add(user.User, user.Earlier, user.Later, moved(user.Seconds))
		}
		p.Blank()
		p.Table(users)
	}
	p.Blank()
	p.Paragraph(0, strings.Join(w.Caveats, " "))
	p.Line("Nothing was changed.")
}
