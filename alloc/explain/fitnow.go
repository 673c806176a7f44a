package explain

import (
	"cmp"

	"github.com/whypend/whypend/alloc"
	"github.com/whypend/whypend/alloc/sched"
	"github.com/whypend/whypend/alloc/sim"
	"github.com/whypend/whypend/cluster"
)

// FitNow reports, for each of some new jobs, whether it would have room now if it alone were submitted.
// One session answers for them all: they go in on hold, and each is decided at its place in line.
func FitNow(given *cluster.State, options alloc.Options, jobs []cluster.JobRecord) ([]bool, error) {
	state, index := given.Clone(), map[cluster.Ref]int{}
	for i, job := range jobs {
		job.Hold = true
		if _, err := state.Apply(cluster.AddJob{Record: job}); err != nil {
			return nil, err
		}
		id, _ := state.Last()
		ref, _ := state.FindOne(id) // it has just been added
		index[ref] = i
	}
	clock, fits := sim.NewClock(state, options), make([]bool, len(jobs))
	clock.MoveTo(state.Now())
	var failure error
	err := clock.Session(sched.Observer{Turn: func(ref cluster.Ref, _ int) bool {
		if i, isNew := index[ref]; isNew {
			_, failure = clock.Promises() // so that those owed to the jobs ahead are made
			fits[i] = clock.Allocator().Decide(ref, alloc.NoFaults, nil).Stop == alloc.Placed
			delete(index, ref)
		}
		return len(index) > 0 && failure == nil
	}})
	return fits, cmp.Or(err, failure)
}
