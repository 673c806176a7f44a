package study

import (
	"github.com/whypend/whypend/alloc"
	"github.com/whypend/whypend/alloc/sched"
	"github.com/whypend/whypend/alloc/sim"
	"github.com/whypend/whypend/alloc/sim/stats"
	"github.com/whypend/whypend/cluster"
)

// A Bar is the time for which the scheduler expects a job to hold its room.
type Bar struct {
	Job        cluster.Ref
	From, To   int64 // To is its deadline, and may be Forever
	Promised   bool  // it is still pending
	Slots      int64
	Allocation *cluster.Allocation // nil for a promise that pins no hosts
}

// Bars returns the running jobs, and those that a session would start or
// promise a start now. It does not change the state.
func Bars(state *cluster.State, options alloc.Options) ([]Bar, error) {
	var bars []Bar
	for ref, job := range state.Running() {
		bars = append(bars, Bar{ref, job.Start, job.Deadline, false, job.Allocation.Slots, job.Allocation})
	}
	trial := state.Clone()
	clock := sim.NewClock(trial, options)
	if err := wholeSession(clock); err != nil {
		return nil, err
	}
	for ref, job := range trial.Running() {
		if state.Job(ref).Waits() {
			bars = append(bars, Bar{ref, job.Start, job.Deadline, true, job.Allocation.Slots, job.Allocation})
		}
	}
	promised, err := promisedBars(clock)
	return append(bars, promised...), err
}

// wholeSession runs a session in which every job has its turn. One with no
// observer ends once no slot is free, before it has promised anything.
func wholeSession(clock *sim.Clock) error {
	return clock.Session(sched.Observer{Turn: func(cluster.Ref, int) bool { return true }})
}

// promisedBars returns a bar for each promise of the clock's latest session.
func promisedBars(clock *sim.Clock) ([]Bar, error) {
	promises, err := clock.Promises()
	bars := make([]Bar, len(promises))
	for i, p := range promises {
		bars[i] = Bar{p.Job, p.Start, p.End, true, int64(max(1, clock.Allocator().State().Job(p.Job).Spec.MinSlots)), p.Allocation}
		if p.Allocation != nil {
			bars[i].Slots = p.Allocation.Slots
		}
	}
	return bars, err
}

// Horizon returns the time up to which a chart of some bars is worth drawing:
// to the last end, but not so far that a few long jobs squeeze the promises
// into a corner.
func Horizon(now int64, bars []Bar) int64 {
	const hour = 3600
	lastEnd, lastPromise := now, now
	for _, bar := range bars {
		if bar.To < cluster.Forever {
			lastEnd = max(lastEnd, bar.To)
		}
		if bar.Promised {
			lastPromise = max(lastPromise, bar.From)
		}
	}
	if lastEnd <= lastPromise {
		return lastPromise + max(hour, (lastPromise-now)/4)
	}
	return min(lastEnd, now+max(24*hour, 2*(lastPromise-now)))
}

// A Closure is a window of a reservation.
type Closure struct {
	stats.Interval
	Reservation int // its index in the Setup
}

// Closures returns the reservations' windows within an interval, a few hundred of each at most.
func Closures(state *cluster.State, within stats.Interval) []Closure {
	const mostWindows = 400
	var closures []Closure
	for i, reservation := range state.Setup().Reservations {
		start, end := reservation.Next(within.From)
		for n := 0; n < mostWindows && start < within.To; n++ {
			closures = append(closures, Closure{stats.Interval{From: max(start, within.From), To: min(end, within.To)}, i})
			start, end = reservation.Next(end)
		}
	}
	return closures
}
