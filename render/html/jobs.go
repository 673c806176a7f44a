package html

import (
	"cmp"
	"slices"

	"github.com/whypend/whypend/alloc/sim/stats"
	"github.com/whypend/whypend/alloc/study"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/hostlist"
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

	Cause   string `json:"cause,omitempty"`   // now, if it is pending
	Promise *int64 `json:"promise,omitempty"` // the start that it has been promised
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
	causes, promises := map[cluster.Ref]string{}, map[cluster.Ref]*int64{}
	for _, finding := range r.Causes {
		causes[finding.Job] = finding.Cause.String()
	}
	for _, bar := range r.Bars {
		if bar.Promised {
			promises[bar.Job] = new(bar.From)
		}
	}
	ran, waited := map[cluster.Ref]int64{}, map[cluster.Ref]int64{}
	for ref, life := range stats.Lives(r.State) {
		j := r.State.Job(ref)
		for _, s := range life {
			if s.Allocation == nil && s.From < r.State.Began() {
				waited[ref] += min(s.To, r.State.Began()) - s.From
			} else if s.Allocation != nil && (j.Allocation == nil || s.From < j.Start) {
				ran[ref] += s.To - s.From
			}
		}
	}
	rows := make([]job, len(listed))
	for i, ref := range listed {
		j := r.State.Job(ref)
		spec, wait := j.Spec, r.Review.Waits[ref]
		row := job{ID: j.ID().String(), User: clip(spec.User), Name: clip(spec.Name), Queue: clip(cmp.Or(spec.Queue, r.State.Setup().Queues[0].Name)),
			State: j.State.String(), Submit: spec.Submit, Wait: waitOf(j, r.State.Now()),
			Slots: stats.SlotsOf(r.State, j), Cause: causes[ref], Promise: promises[ref], Causes: wait.Causes, Moments: wait.Moments,
			RanBefore: ran[ref], WaitedBefore: waited[ref]}
		if a := j.Allocation; a != nil {
			row.Start, row.FromInput, row.Queue = new(j.Start), j.Session == 0, clip(a.Queue)
			row.Hosts = clip(hostlist.Fold(r.State.Hardware().HostNames(a)))
		}
		if j.Ended() {
			row.End = new(j.End)
		}
		if spec.Notes != nil && spec.Notes.RealStart != nil {
			row.RealWait = new(max(0, *spec.Notes.RealStart-spec.Submit))
		}
		rows[i] = row
	}
	return rows
}
