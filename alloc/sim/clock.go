// Package sim moves a cluster through time: a Clock runs sessions as events
// come, and a Timeline remembers enough to go back to any of them.
package sim

import (
	"github.com/whypend/whypend/alloc"
	"github.com/whypend/whypend/alloc/pool"
	"github.com/whypend/whypend/alloc/sched"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/trace"
)

// A Clock runs a state forward, in place. While it is in use nothing else may
// change the state.
type Clock struct {
	state     *cluster.State
	allocator *alloc.Allocator
	scheduler *sched.Scheduler
	task      *pool.Task
}

// NewClock returns a clock for a state.
func NewClock(state *cluster.State, options alloc.Options) *Clock {
	allocator := alloc.New(state, options)
	return &Clock{state, allocator, sched.New(allocator, options.Task), options.Task}
}

// Allocator returns the clock's allocator, for questions between sessions.
func (c *Clock) Allocator() *alloc.Allocator { return c.allocator }

// Promises returns all that the latest session promised. Call it before the
// clock moves again.
func (c *Clock) Promises() ([]alloc.Promise, error) {
	err := c.scheduler.KeepPromises()
	return c.allocator.Promises(), err
}

// Work returns how much the clock's sessions have cost so far, in the units of Allocator.Work.
func (c *Clock) Work() int64 { return c.scheduler.Work() }

// Bound returns why backfill does not look at the job whose turn it is, or no reason. Call Promises first.
func (c *Clock) Bound(ref cluster.Ref) trace.Reason { return c.scheduler.Bound(ref) }

// Next returns when the next session is due, or Forever if nothing more happens.
func (c *Clock) Next() int64 {
	if c.state.Due() {
		return c.state.Now()
	}
	return c.state.NextEvent()
}

// MoveTo sets the clock to a time no later than Next, and applies the events of that time.
func (c *Clock) MoveTo(time int64) { c.allocator.Advance(time) }

// Step runs one session: the one due now, else at the next event, else again now.
func (c *Clock) Step(observer sched.Observer) error {
	if next := c.Next(); next < cluster.Forever {
		c.MoveTo(next)
	}
	return c.scheduler.Run(observer)
}

// Session runs a session now, whatever is due.
func (c *Clock) Session(observer sched.Observer) error { return c.scheduler.Run(observer) }

// RunUntil runs every session up to a time and leaves the clock there, or, for
// Forever, at the last event. It returns pool.ErrPaused if its task is paused.
func (c *Clock) RunUntil(time int64) error {
	for next := c.Next(); next <= time && next < cluster.Forever; next = c.Next() {
		if c.task.Paused() {
			return pool.ErrPaused
		}
		if err := c.Step(sched.Observer{}); err != nil {
			return err
		}
	}
	if time < cluster.Forever && time > c.state.Now() {
		c.MoveTo(time)
	}
	return nil
}
