package explain

import (
	"cmp"
	"slices"

	"github.com/whypend/whypend/alloc"
	"github.com/whypend/whypend/alloc/internal/forecast"
	"github.com/whypend/whypend/cluster"
)

// A Shift is a job whose start differs between two runs. Forever is no start.
type Shift struct {
	Job           cluster.JobID
	User          string
	Before, After int64
	Added         bool // it is only in the second
	Cancelled     bool // in the second
	Rough         bool // one of the starts is only an estimate
}

// WhatIf forecasts a state as it is and as some changes have made it, side by side,
// and returns the jobs that start at another time. The biggest gains come first.
func WhatIf(before, after *cluster.State, options alloc.Options) (shifts []Shift, complete bool, err error) {
	pairs, err := forecast.Compare(before, []*cluster.State{after}, options)
	if err != nil {
		return nil, false, err
	}
	pair := &pairs[0]
	for ref, job := range pair.After.State.Jobs() {
		shift := Shift{Job: job.ID(), User: job.Spec.User, Added: int(ref) >= before.Len(), Cancelled: job.State == cluster.Cancelled}
		shift.Before, shift.After, shift.Rough = pair.Starts(ref)
		if shift.Added || shift.Before != shift.After {
			shifts = append(shifts, shift)
		}
	}
	slices.SortStableFunc(shifts, func(a, b Shift) int { return cmp.Compare(a.After-a.Before, b.After-b.Before) })
	return shifts, !pair.Before.CutShort && !pair.After.CutShort, nil
}
