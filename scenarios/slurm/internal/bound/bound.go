// Package bound describes the numbers that limit a QOS or an association,
// and puts each in its place in one of the model's limits.
package bound

import (
	"slices"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/scenarios/slurm/internal/values"
)

// A Bound is one number of a QOS or an association.
type Bound struct {
	Kind
	Value, Used int64
}

// A Kind is what a bound limits. A QOS overrides only the bounds of the same kind.
type Kind struct {
	Per      cluster.Per
	Resource string // or WallTime
	Measure  Measure
}

// A Measure is what a bound says of its resource.
type Measure uint8

const (
	MostHeld      Measure = iota // as in GrpTRES and MaxJobs
	LeastHeld                    // MinTRES
	MinutesToRun                 // GrpTRESRunMins
	MinutesSpent                 // GrpTRESMins
	MostSubmitted                // MaxSubmitJobs
)

// WallTime stands in for a resource in a bound on a job's time limit. No real resource has a space in its name.
const WallTime = "wall time"

// Cleared is the value that takes a bound away.
const Cleared = -1

// PerJobAndNode counts what one job has on one node.
const PerJobAndNode = cluster.PerJob | cluster.PerHost

// PerName is the part of a limit's name that says what it is counted for.
func PerName(per cluster.Per) string {
	return map[cluster.Per]string{cluster.PerAll: "group", cluster.PerUser: "per-user", cluster.PerAccount: "per-account",
		cluster.PerJob: "per-job", PerJobAndNode: "per-node"}[per]
}

// amountsOf returns the list of a limit that holds a measure's bounds.
func amountsOf(limit *cluster.Limit, m Measure) *[]cluster.Amount {
	switch m {
	case LeastHeld:
		return &limit.Min
	case MinutesToRun:
		return &limit.MaxMinutes
	case MinutesSpent:
		return &limit.Budget.Minutes
	}
	return &limit.Max
}

// Has reports whether a limit has a bound on a kind's resource and measure.
func Has(limit *cluster.Limit, kind Kind) bool {
	switch {
	case kind.Resource == WallTime:
		return limit.MaxTime > 0
	case kind.Measure == MostSubmitted:
		return limit.MaxSubmitted != nil
	}
	return slices.ContainsFunc(*amountsOf(limit, kind.Measure), func(a cluster.Amount) bool { return a.Resource == kind.Resource })
}

// Put sets or clears one bound, and writes to none of the limit's slices.
func Put(limit *cluster.Limit, b Bound) {
	switch {
	case b.Resource == WallTime && b.Value == Cleared:
		limit.MaxTime = 0
	case b.Resource == WallTime:
		limit.MaxTime = min(max(1, values.Times(b.Value, values.Minute)), cluster.MaxTime)
	case b.Measure == MostSubmitted && b.Value == Cleared:
		limit.MaxSubmitted = nil
	case b.Measure == MostSubmitted:
		limit.MaxSubmitted = new(int(min(b.Value, cluster.MaxTasks)))
	default:
		amounts := amountsOf(limit, b.Measure)
		*amounts = slices.Clone(*amounts)
		switch at := slices.IndexFunc(*amounts, func(a cluster.Amount) bool { return a.Resource == b.Resource }); {
		case at < 0:
			*amounts = append(*amounts, cluster.Amount{Resource: b.Resource, Value: b.Value})
		case b.Value == Cleared:
			*amounts = slices.Delete(*amounts, at, at+1)
		default:
			(*amounts)[at].Value = b.Value
		}
	}
}
