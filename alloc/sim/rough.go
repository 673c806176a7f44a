package sim

import (
	"github.com/whypend/whypend/alloc/sched"
	"github.com/whypend/whypend/cluster"
)

// A RoughClock runs a state forward at a small part of the cost, and its starts
// are only estimates. It is the same scheduler with the same rules, but:
//
//   - Sessions come at steps that grow with the time played, and not at each event.
//   - Each session makes only as many promises as a budget of work allows.
//   - Hosts are taken as they are listed.
//
// Room that comes free between two sessions stands idle until the next, for half
// a step on average. So each job is let run for half a step less than its limit.
type RoughClock struct {
	*Clock
	began   int64 // when the forecast began
	work    int64 // what is left for promises
	typical int64 // the mean time limit of the jobs that have started lately

	started, seconds int64 // the jobs that the last session started, and the sum of their limits
}

const (
	// A step is the time played so far, divided by this.
	stepsToDouble = 12
	// A step is at most a typical job's time divided by this, or short jobs would hold their room for too long.
	stepsForAJob = 3
	// A session may spend the work that is left, divided by this. Early sessions
	// get the most, since an hour's error matters most for an early start.
	sessionsToSpend = 60
)

// Roughly returns a clock that carries on from this one, given when the
// forecast began and how much work it may spend on promises.
func (c *Clock) Roughly(began, work int64) *RoughClock {
	r := &RoughClock{Clock: c, began: began, work: work, typical: cluster.Forever}
	c.allocator.Watch(func(job *cluster.Job, _ *cluster.Allocation, sign int64) {
		if sign > 0 && job.End < cluster.Forever {
			r.started, r.seconds = r.started+1, r.seconds+job.End-job.Start+r.step()/2
		}
	})
	return r
}

func (r *RoughClock) step() int64 {
	return min((r.state.Now()-r.began)/stepsToDouble, r.typical/stepsForAJob)
}

// Step runs one session: a step from now, or at the next event if that is later. There must be a next event.
func (r *RoughClock) Step(observer sched.Observer) error {
	until := r.state.Now() + r.step()
	r.MoveTo(r.Next())
	for r.state.NextEvent() <= until {
		r.MoveTo(r.state.NextEvent())
	}
	r.allocator.Roughen(r.step() / 2)
	r.scheduler.LimitPromises(r.work / sessionsToSpend)
	err := r.scheduler.Run(observer)
	r.work -= r.scheduler.PromiseWork()
	if r.started > 0 {
		mean := r.seconds / r.started
		if r.typical == cluster.Forever {
			r.typical = mean
		}
		r.typical, r.started, r.seconds = (3*r.typical+mean)/4, 0, 0
	}
	return err
}
