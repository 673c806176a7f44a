// Package stats measures what has happened in a simulation, from a state's
// jobs and its journal. It replays nothing.
//
// Every figure is the same on every machine: floats are added in the order of
// the jobs, and no product is left for the compiler to fuse with a sum.
package stats

import (
	"github.com/whypend/whypend/cluster"
)

// Options say what to measure.
type Options struct {
	Warmup  int64 // seconds from the load that averages and waits leave out
	PerHost bool  // add a pool row for each host
	Parts   int   // of the series over time
}

// A Report is the figures of a simulation, up to its clock.
type Report struct {
	// Interval runs from the first submission, but not from before the load or
	// the end of the warm-up, to the last end, or to the clock while jobs run or wait.
	Interval
	Time   int64 `json:"time"`
	Warmup int64 `json:"warmup"`
	Slots  int64 `json:"slots"`
	Figures
	// Inherited counts those of the started jobs that were started in the input.
	Inherited int `json:"inherited"`
	// Real holds the real waits of the started jobs that have one.
	Real *Waits `json:"real"`

	// Distribution counts the started jobs by the length of their waits.
	Distribution []Bin `json:"wait_distribution"`

	ByQueue []Group `json:"by_queue"`
	ByUser  []Group `json:"by_user"`
	BySize  []Group `json:"by_size"`

	// Busy is the utilization and Queued the pending jobs, in equal parts of the Interval.
	Busy   []float64 `json:"utilization_series"`
	Queued []float64 `json:"pending_series"`

	Pools []Pool `json:"pools"`

	waits, runs []span // that the series and the steps are made of
}

// Measure reports on a state, in time that grows with its jobs and not with its sessions.
func Measure(state *cluster.State, options Options) *Report {
	measured := Interval{min(state.Began()+options.Warmup, state.Now()), state.Now()}
	r := &Report{Interval: busyInterval(state, measured), Time: state.Now(), Warmup: options.Warmup,
		Slots: state.Hardware().Capacity(cluster.Slots)}
	history, groups := newHistory(state), newGroups(state)
	pools := newPools(history, measured, options.PerHost)
	r.waits, r.runs = make([]span, 0, state.Len()), make([]span, 0, state.Len()+1)
	// With no time to average over, utilization is that of the moment.
	seconds := max(1, r.Length())
	for ref, life := range history.lives {
		job := state.Job(ref)
		var used float64
		for _, s := range life {
			if s.Allocation == nil {
				r.waits = append(r.waits, span{s.From, s.To, 1})
				continue
			}
			r.runs = append(r.runs, span{s.From, s.To, s.Allocation.Slots})
			used += area(s.Allocation.Slots, r.Overlap(s.From, s.To))
		}
		if r.Length() == 0 && job.State == cluster.Running {
			used = float64(job.Allocation.Slots)
		}
		started := job.Allocation != nil && (options.Warmup == 0 || job.Start >= state.Began()+options.Warmup)
		if started && job.Session == 0 {
			r.Inherited++
		}
		groups.add(job, pools.slotsOf(job), started, used)
		pools.add(job, life)
	}
	groups.finish(r, area(r.Slots, seconds))
	r.Pools = pools.finish()
	unlisted := pools.rows[cluster.Slots].unlisted
	r.runs = append(r.runs, span{r.From, r.To, unlisted})
	r.Utilization += ratio(float64(unlisted), float64(r.Slots))
	r.Busy, r.Queued = means(r.runs, r.Interval, options.Parts, r.Slots), means(r.waits, r.Interval, options.Parts, 1)
	return r
}

// busyInterval leaves out of an interval the time before the first job and after the last.
func busyInterval(state *cluster.State, measured Interval) Interval {
	first, last := measured.To, measured.From
	for ref := range cluster.Ref(state.Len()) {
		job := state.Job(ref)
		if first > measured.From {
			first = min(first, job.Spec.Submit)
		}
		if job.Allocation != nil {
			last = max(last, job.End)
		}
	}
	if state.Count(cluster.Pending) > 0 {
		last = measured.To
	}
	first = max(first, measured.From)
	return Interval{first, max(first, min(last, measured.To))}
}
