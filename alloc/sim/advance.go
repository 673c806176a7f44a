package sim

import (
	"errors"
	"slices"

	"github.com/whypend/whypend/alloc"
	"github.com/whypend/whypend/alloc/sched"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/trace"
)

// A Goal says how far to advance.
type Goal struct {
	Sessions int   // how many to run; if 0, Until is the goal
	Until    int64 // exactly this time; Forever is the last event
	Breaks   []Break
	Control  *trace.Control // what to record on the way; may be nil
}

// A Break stops an advance early: when a job starts, or, if Wait is above 0,
// when any job that is not held has waited longer than that.
type Break struct {
	Job  cluster.JobID
	Wait int64
}

// A Halt says why an advance ended before its goal. The zero Halt means that it reached the goal.
type Halt struct {
	Paused bool
	Break  *Break
	Job    cluster.JobID // that set the break off
}

// Advance runs sessions. A pause is no error: the timeline is whole between sessions.
func (t *Timeline) Advance(goal Goal, options alloc.Options) (*Timeline, Halt, error) {
	state, next := t.State(), t.next()
	if goal.Sessions == 0 && goal.Until < state.Now() {
		return nil, Halt{}, errors.New("that time has passed; rewind goes back")
	}
	options.Task.Stage("allocate")
	clock, first, began := NewClock(state, options), state.Session(), state.Now()
	var halt Halt
	for halt == (Halt{}) {
		due := clock.Next()
		if goal.Sessions > 0 && state.Session()-first == goal.Sessions {
			break
		}
		if halt.Paused = options.Task.Paused(); halt.Paused {
			break
		}
		var crossing int64
		if halt, crossing = goal.nextLongWait(state, due); halt.Break != nil && crossing < due {
			clock.MoveTo(crossing)
			break
		}
		if goal.Sessions == 0 && (due > goal.Until || due == cluster.Forever) {
			if goal.Until < cluster.Forever {
				clock.MoveTo(goal.Until)
			}
			break
		}
		if err := clock.Step(sched.Observer{Control: goal.Control}); err != nil {
			return nil, Halt{}, err
		}
		if started := goal.started(state); started.Break != nil {
			halt = started
		}
		next.checkpoint(state)
		options.Task.Progress(goal.progress(state, first, began))
	}
	next.head, next.steps = &frozen{state: state}, append(next.steps, step{session: state.Session(), time: state.Now()})
	return next, halt, nil
}

func (g *Goal) progress(state *cluster.State, firstSession int, began int64) (done, total int64) {
	switch {
	case g.Sessions > 0:
		return int64(state.Session() - firstSession), int64(g.Sessions)
	case g.Until < cluster.Forever:
		return state.Now() - began, g.Until - began
	}
	return int64(state.Count(cluster.Done) + state.Count(cluster.Cancelled)), int64(state.Len())
}

// nextLongWait returns the first break on a wait that goes off after now, by the next session.
func (g *Goal) nextLongWait(state *cluster.State, due int64) (halt Halt, at int64) {
	if at = due; g.Sessions == 0 {
		at = min(due, g.Until)
	}
	for i := range g.Breaks {
		if g.Breaks[i].Wait == 0 || at == cluster.Forever {
			continue
		}
		for w := range state.Queue() {
			job := state.Job(w.Ref)
			crossing := job.Spec.Submit + g.Breaks[i].Wait + 1
			if !job.Spec.Hold && crossing > state.Now() && (crossing < at || crossing == at && halt.Break == nil) {
				halt, at = Halt{Break: &g.Breaks[i], Job: job.ID()}, crossing
			}
		}
	}
	return halt, at
}

// started returns the first break whose job the latest session started.
func (g *Goal) started(state *cluster.State) Halt {
	for i := range g.Breaks {
		if g.Breaks[i].Wait > 0 {
			continue
		}
		for _, ref := range slices.Backward(slices.Collect(state.Elements(g.Breaks[i].Job))) {
			if job := state.Job(ref); job.State == cluster.Running && int(job.Session) == state.Session() {
				return Halt{Break: &g.Breaks[i], Job: job.ID()}
			}
		}
	}
	return Halt{}
}
