// Package study answers questions that take many runs, or a whole history:
// comparisons and sweeps of policies, where the waiting went, and the smallest
// cluster on which a job still waits for the same reason.
package study

import (
	"cmp"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/whypend/whypend/alloc"
	"github.com/whypend/whypend/alloc/pool"
	"github.com/whypend/whypend/alloc/sim"
	"github.com/whypend/whypend/alloc/sim/stats"
	"github.com/whypend/whypend/cluster"
)

// A Trial says how far each run of a study goes, and what is measured.
type Trial struct {
	Until   int64 // Forever is the last event
	Measure stats.Options
}

func (t Trial) run(state *cluster.State, options alloc.Options) (*stats.Report, error) {
	if err := sim.NewClock(state, options).RunUntil(t.Until); err != nil {
		return nil, err
	}
	return stats.Measure(state, t.Measure), nil
}

// each runs n pieces of work side by side, and publishes how many are done.
func each(stage string, n int, options alloc.Options, work func(i int, options alloc.Options) error) error {
	var done atomic.Int64
	options.Task.Progress(0, int64(n))
	return options.Task.Fork(stage, n, func(child *pool.Task, i int) error {
		if child.Paused() {
			return pool.ErrPaused
		}
		own := options
		own.Task = child
		err := work(i, own)
		options.Task.Progress(done.Add(1), int64(n))
		return err
	})
}

// A Variant is a cluster with some changes made. Compare runs its state in place.
type Variant struct {
	Name  string
	State *cluster.State
}

// An Outcome is how a variant fared.
type Outcome struct {
	Name   string        `json:"name"`
	Report *stats.Report `json:"report"`
	// Gainers and Losers are measured against the first variant, the largest change first.
	Gainers []UserShift `json:"gainers"`
	Losers  []UserShift `json:"losers"`
}

// A UserShift is a user's mean wait, and the jobs left waiting, before and after a change.
type UserShift struct {
	User          string  `json:"user"`
	Before        float64 `json:"before"`
	After         float64 `json:"after"`
	PendingBefore int     `json:"pending_before"`
	PendingAfter  int     `json:"pending_after"`
}

// mostShifted is how many gainers, and how many losers, an Outcome names.
const mostShifted = 5

// Compare runs each variant, and sets the others against the first.
func Compare(variants []Variant, trial Trial, options alloc.Options) ([]Outcome, error) {
	outcomes := make([]Outcome, len(variants))
	err := each("compare", len(variants), options, func(i int, options alloc.Options) error {
		report, err := trial.run(variants[i].State, options)
		if err != nil {
			return fmt.Errorf("%s: %w", variants[i].Name, err)
		}
		outcomes[i] = Outcome{Name: variants[i].Name, Report: report}
		return nil
	})
	if err != nil {
		return nil, err
	}
	for i := 1; i < len(outcomes); i++ {
		outcomes[i].Gainers, outcomes[i].Losers = shifts(outcomes[0].Report, outcomes[i].Report)
	}
	return outcomes, nil
}

// byHarm orders shifts from the greatest gain to the greatest loss. A job that no
// longer starts is worse than any wait, though it may well lower the mean.
func byHarm(a, b UserShift) int {
	return cmp.Or(cmp.Compare(a.PendingAfter-a.PendingBefore, b.PendingAfter-b.PendingBefore), cmp.Compare(a.After-a.Before, b.After-b.Before))
}

func shifts(before, after *stats.Report) (gainers, losers []UserShift) {
	was := map[string]stats.Group{}
	for _, user := range before.ByUser {
		was[user.Name] = user
	}
	for _, user := range after.ByUser {
		old, known := was[user.Name]
		shift := UserShift{user.Name, old.MeanWait, user.MeanWait, old.Pending, user.Pending}
		switch change := byHarm(shift, UserShift{}); {
		case known && change < 0:
			gainers = append(gainers, shift)
		case known && change > 0:
			losers = append(losers, shift)
		}
	}
	slices.SortStableFunc(gainers, byHarm)
	slices.SortStableFunc(losers, func(a, b UserShift) int { return byHarm(b, a) })
	return gainers[:min(len(gainers), mostShifted)], losers[:min(len(losers), mostShifted)]
}
