package explain

import (
	"cmp"
	"slices"

	"github.com/whypend/whypend/alloc"
	"github.com/whypend/whypend/alloc/pool"
	"github.com/whypend/whypend/cluster"
)

// runOut runs a snapshot of a state until every job has started that will.
func runOut(allowed budget, state *cluster.State, options alloc.Options) (future, error) {
	var awaited []cluster.Ref
	for ref, job := range state.Jobs() {
		if job.Waits() {
			awaited = append(awaited, ref)
		}
	}
	return runWithin(allowed, state.Clone(), options, awaited, cluster.Forever)
}

// A Shift is a job whose start differs between two runs. Forever is no start.
type Shift struct {
	Job           cluster.JobID
	User          string
	Before, After int64
	Added         bool // it is only in the second
	Cancelled     bool // in the second
	Rough         bool // one of the starts is only an estimate
}

// shiftsBetween compares two runs of snapshots of one state. The biggest gains come first.
func shiftsBetween(first, second future) []Shift {
	before, after := first.state, second.state
	startOf := func(job *cluster.Job) int64 {
		if job.Allocation == nil {
			return cluster.Forever
		}
		return job.Start
	}
	var shifts []Shift
	for ref, job := range after.Jobs() {
		shift := Shift{job.ID(), job.Spec.User, cluster.Forever, startOf(job), int(ref) >= before.Len(), job.State == cluster.Cancelled, false}
		if !shift.Added {
			shift.Before = startOf(before.Job(ref))
		}
		shift.Rough = first.isRough(shift.Before) || second.isRough(shift.After)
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
	states, futures, allowed := [2]*cluster.State{before, after}, [2]future{}, budgetFor(before, options)
	if !isBudgeted(before, options) {
		allowed = budgetFor(after, options)
	}
	err = options.Task.Fork("forecast", len(states), func(task *pool.Task, i int) (err error) {
		options := options
		options.Task = task
		futures[i], err = runOut(allowed, states[i], options)
		return err
	})
	// Both must turn rough at the same time, or the difference between the two methods would pass for an effect of the changes.
	for i, other := range [2]future{futures[1], futures[0]} {
		if err == nil && other.rough && (!futures[i].rough || futures[i].roughFrom > other.roughFrom) {
			allowed.roughFrom = other.roughFrom
			futures[i], err = runOut(allowed, states[i], options)
		}
	}
	if err != nil {
		return nil, false, err
	}
	return shiftsBetween(futures[0], futures[1]), !futures[0].cutShort && !futures[1].cutShort, nil
}
