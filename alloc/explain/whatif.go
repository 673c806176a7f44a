package explain

import (
	"cmp"
	"slices"

	"github.com/whypend/whypend/alloc"
	"github.com/whypend/whypend/alloc/pool"
	"github.com/whypend/whypend/cluster"
)

// runOut returns a snapshot that has been run until every job has started
// that will, and whether that took fewer than MaxSessions.
func runOut(state *cluster.State, options alloc.Options) (end *cluster.State, complete bool, err error) {
	var awaited []cluster.Ref
	for ref, job := range state.Jobs() {
		if job.Waits() {
			awaited = append(awaited, ref)
		}
	}
	f, err := runForward(state.Clone(), options, awaited, cluster.Forever)
	return f.state, !f.cutShort, err
}

// A Shift is a job whose start differs between two runs. Forever is no start.
type Shift struct {
	Job           cluster.JobID
	User          string
	Before, After int64
	Added         bool // it is only in the second
	Cancelled     bool // in the second
}

// shiftsBetween compares two runs of snapshots of one state. The biggest gains come first.
func shiftsBetween(before, after *cluster.State) []Shift {
	startOf := func(job *cluster.Job) int64 {
		if job.Allocation == nil {
			return cluster.Forever
		}
		return job.Start
	}
	var shifts []Shift
	for ref, job := range after.Jobs() {
		shift := Shift{job.ID(), job.Spec.User, cluster.Forever, startOf(job), int(ref) >= before.Len(), job.State == cluster.Cancelled}
		if !shift.Added {
			shift.Before = startOf(before.Job(ref))
		}
		if shift.Added || shift.Before != shift.After {
			shifts = append(shifts, shift)
		}
	}
	slices.SortStableFunc(shifts, func(a, b Shift) int { return cmp.Compare(a.After-a.Before, b.After-b.Before) })
	return shifts
}

// WhatIf forecasts a state as it is and as some changes have made it, side by
// side, and returns the jobs that start at another time.
func WhatIf(before, after *cluster.State, options alloc.Options) (shifts []Shift, complete bool, err error) {
	states, whole := []*cluster.State{before, after}, make([]bool, 2)
	err = options.Task.Fork("forecast", len(states), func(task *pool.Task, i int) (err error) {
		options := options
		options.Task = task
		states[i], whole[i], err = runOut(states[i], options)
		return err
	})
	if err != nil {
		return nil, false, err
	}
	return shiftsBetween(states[0], states[1]), whole[0] && whole[1], nil
}
