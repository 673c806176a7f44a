package forecast

import (
	"math"

	"github.com/whypend/whypend/alloc"
	"github.com/whypend/whypend/alloc/sim"
	"github.com/whypend/whypend/cluster"
)

// A budget is what one forecast may spend, in the units of Allocator.Work. Work
// is counted and not timed, so the same input always gives the same answer.
type budget struct {
	exact     int64 // for exact sessions, besides workForAStart for each job that starts
	roughFrom int64 // sessions from this time on are rough, whatever is left
	rough     int64 // for the promises of rough sessions
}

const (
	// smallQueue is the most waiting jobs whose forecast is exact whatever it costs.
	smallQueue = 500
	exactWork  = 1_000_000
	// workForAStart is allowed for each job that starts, since a rough forecast would spend it too.
	// So a policy that makes few promises stays exact on a queue of any length.
	workForAStart = 250
	// A large cluster gets more for its rough promises, in step with what it takes to load it.
	roughWork, roughWorkForAJob = 1_800_000, 2
)

func budgetFor(state *cluster.State, options alloc.Options) budget {
	if !IsBudgeted(state, options) {
		return budget{exact: math.MaxInt64, roughFrom: cluster.Forever}
	}
	return budget{exactWork, cluster.Forever, roughWork + roughWorkForAJob*int64(countWaiting(state)+state.Count(cluster.Running))}
}

// IsBudgeted reports whether a state's forecasts may turn rough.
func IsBudgeted(state *cluster.State, options alloc.Options) bool {
	return options.Budget && countWaiting(state) > smallQueue
}

func countWaiting(state *cluster.State) int {
	return state.Count(cluster.Pending) + state.Count(cluster.Future)
}

// spent reports whether a clock's next session must be rough, given how many jobs have started.
func (b budget) spent(clock *sim.Clock, started int) bool {
	return clock.Work()-workForAStart*int64(started) > b.exact || clock.Next() >= b.roughFrom
}
