package html

import (
	"cmp"
	"slices"

	"github.com/whypend/whypend/alloc/explain"
	"github.com/whypend/whypend/alloc/sim/stats"
	"github.com/whypend/whypend/alloc/study"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/hostlist"
	"github.com/whypend/whypend/render/internal/phrase"
	"github.com/whypend/whypend/render/internal/sure"
)

// mostJobs keeps a page within what a browser can hold.
const mostJobs = 500_000

// A job is a row of the page's list of jobs.
type job struct {
	ID     string `json:"id"`
	User   string `json:"user"`
	Name   string `json:"name"`
	Queue  string `json:"queue"`
	State  string `json:"state"`
	Slots  int64  `json:"slots"`
	Submit int64  `json:"submit"`
	Wait   int64  `json:"wait"` // to its start, its cancellation or now

	Start     *int64 `json:"start,omitempty"`
	End       *int64 `json:"end,omitempty"` // if it has ended
	Hosts     string `json:"hosts,omitempty"`
	FromInput bool   `json:"fromInput,omitempty"` // no simulated session started it
	RealWait  *int64 `json:"realWait,omitempty"`
	// Wait includes these: runs that were cut short, and being pending before the load.
	RanBefore    int64 `json:"ranBefore,omitempty"`
	WaitedBefore int64 `json:"waitedBefore,omitempty"`

	// Of a pending job, as why gives them.
	Cause    string   `json:"cause,omitempty"`
	Doubts   []string `json:"doubts,omitempty"`
	Outlook  string   `json:"outlook,omitempty"`
	Forecast *int64   `json:"forecast,omitempty"`
	Rough    bool     `json:"rough,omitempty"`

	// Causes splits its wait since the load, and Moments is how often it was judged.
	Causes  []study.CauseTime `json:"causes,omitempty"`
	Moments int               `json:"moments,omitempty"`
}

func waitOf(job *cluster.Job, now int64) int64 {
	until := now
	if job.Allocation != nil {
		until = job.Start
	} else if job.Ended() {
		until = job.End
	}
	return max(0, until-job.Spec.Submit)
}

// listedJobs returns the jobs that have been submitted. If they are too many
// it keeps those that have not ended, and then the longest waits.
func listedJobs(state *cluster.State, most int) (listed []cluster.Ref, unlisted int) {
	for ref, job := range state.Jobs() {
		if job.State != cluster.Future {
			listed = append(listed, ref)
		}
	}
	if len(listed) <= most {
		return listed, 0
	}
	rank := func(ref cluster.Ref) int64 {
		if job := state.Job(ref); job.Ended() {
			return waitOf(job, state.Now())
		}
		return cluster.Forever
	}
	slices.SortStableFunc(listed, func(a, b cluster.Ref) int { return cmp.Compare(rank(b), rank(a)) })
	return listed[:most], len(listed) - most
}

func (r Report) jobs(listed []cluster.Ref) []job {
	rows := make([]job, len(listed))
	rowOf := make(map[cluster.Ref]*job, len(listed))
	for i, ref := range listed {
		rows[i], rowOf[ref] = r.newJob(ref), &rows[i]
	}
	for ref, life := range stats.Lives(r.State) {
		if row := rowOf[ref]; row != nil {
			row.addLife(life, r.State.Began())
		}
	}
	judge := sure.NewJudge(r.State)
	for _, outcome := range r.Outcomes {
		if row := rowOf[outcome.Job]; row != nil {
			row.addVerdict(judge.Verdict(outcome))
			row.Rough = outcome.Rough && row.Forecast != nil
		}
	}
	return rows
}

func (r Report) newJob(ref cluster.Ref) job {
	j := r.State.Job(ref)
	spec, wait := j.Spec, r.Review.Waits[ref]
	row := job{ID: j.ID().String(), User: clip(spec.User), Name: clip(spec.Name), Queue: clip(phrase.Queue(r.State, j, j.Allocation)),
		State: j.State.String(), Slots: stats.SlotsOf(r.State, j), Submit: spec.Submit, Wait: waitOf(j, r.State.Now()), Causes: wait.Causes, Moments: wait.Moments}
	if a := j.Allocation; a != nil {
		row.Start, row.FromInput = new(j.Start), j.Session == 0
		row.Hosts = clip(hostlist.Fold(r.State.Hardware().HostNames(a)))
	}
	if j.Ended() {
		row.End = new(j.End)
	}
	if spec.Notes != nil && spec.Notes.RealStart != nil {
		row.RealWait = new(max(0, *spec.Notes.RealStart-spec.Submit))
	}
	return row
}

func (j *job) addLife(life []stats.Stretch, began int64) {
	for _, s := range life {
		if s.Allocation == nil {
			j.WaitedBefore += max(0, min(s.To, began)-s.From)
		} else if j.Start == nil || s.From < *j.Start {
			j.RanBefore += s.To - s.From
		}
	}
}

func (j *job) addVerdict(v sure.Verdict) {
	j.Cause, j.Doubts, j.Outlook = v.Cause.String(), v.Doubts, v.Outlook.String()
	if v.Start < cluster.Forever {
		j.Forecast = new(v.Start)
	}
	// What cannot be judged now could not be judged in the replay either.
	if v.Cause == explain.Unknown {
		j.Causes = nil
	}
}
