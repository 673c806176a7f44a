package forecast

import (
	"slices"

	"github.com/whypend/whypend/alloc"
	"github.com/whypend/whypend/alloc/pool"
	"github.com/whypend/whypend/cluster"
)

// A Pair is the futures of a cluster as it is and after some changes.
type Pair struct{ Before, After Future }

// Starts returns when a job last starts on each side, or Forever, and whether either time is only an estimate.
func (p *Pair) Starts(ref cluster.Ref) (before, after int64, rough bool) {
	startIn := func(state *cluster.State) int64 {
		if int(ref) >= state.Len() || state.Job(ref).Allocation == nil {
			return cluster.Forever
		}
		return state.Job(ref).Start
	}
	before, after = startIn(p.Before.State), startIn(p.After.State)
	return before, after, p.Before.IsRough(before) || p.After.IsRough(after)
}

// Compare forecasts a state and some changed copies side by side, and returns a Pair for each copy.
//
// The two sides of a pair must turn rough at the same time, or the difference between the two methods would
// pass for an effect of the changes. So the side that stayed exact for longer is run again, to turn rough
// with the other. The pairs that need no such run of the unchanged state share one forecast of it.
func Compare(state *cluster.State, changed []*cluster.State, options alloc.Options) ([]Pair, error) {
	states := slices.Concat([]*cluster.State{state}, changed)
	budgeted := slices.IndexFunc(states, func(s *cluster.State) bool { return IsBudgeted(s, options) })
	allowed := budgetFor(states[max(0, budgeted)], options)
	futures, orders := make([]Future, len(states)), make([]order, len(states))
	for i := range states {
		orders[i] = order{states[i].Clone(), allowed, &futures[i]}
	}
	if err := runAll(orders, options); err != nil {
		return nil, err
	}
	pairs := make([]Pair, len(changed))
	var again []order
	for i := range pairs {
		p := &pairs[i]
		p.Before, p.After = futures[0], futures[1+i]
		switch allowed.roughFrom = min(p.Before.exactUntil(), p.After.exactUntil()); {
		case p.Before.exactUntil() > allowed.roughFrom:
			again = append(again, order{state.Clone(), allowed, &p.Before})
		case p.After.exactUntil() > allowed.roughFrom:
			again = append(again, order{changed[i].Clone(), allowed, &p.After})
		}
	}
	return pairs, runAll(again, options)
}

// exactUntil returns when the future turned rough, or Forever.
func (f *Future) exactUntil() int64 {
	if f.Rough {
		return f.RoughFrom
	}
	return cluster.Forever
}

// An order is a forecast to make, and where to put it.
type order struct {
	snapshot *cluster.State
	allowed  budget
	result   *Future
}

func runAll(orders []order, options alloc.Options) error {
	return options.Task.Fork("forecast", len(orders), func(task *pool.Task, i int) (err error) {
		own := options
		own.Task = task
		*orders[i].result, err = runOut(orders[i].allowed, orders[i].snapshot, own)
		return err
	})
}

// runOut runs a snapshot in place until every job has started that will.
func runOut(allowed budget, state *cluster.State, options alloc.Options) (Future, error) {
	var awaited []cluster.Ref
	for ref, job := range state.Jobs() {
		if job.Waits() {
			awaited = append(awaited, ref)
		}
	}
	return runWithin(allowed, state, options, awaited, cluster.Forever)
}
