// Package forecast runs a snapshot forward within a budget of work, alone or beside changed copies.
package forecast

import (
	"github.com/whypend/whypend/alloc"
	"github.com/whypend/whypend/alloc/pool"
	"github.com/whypend/whypend/alloc/sched"
	"github.com/whypend/whypend/alloc/sim"
	"github.com/whypend/whypend/cluster"
)

// MaxSessions is the most sessions that a forecast runs.
const MaxSessions = 100_000

// A Future is a snapshot that has been run forward.
type Future struct {
	State    *cluster.State // nil in the zero Future, in which nothing starts
	before   int64          // a rough session can overshoot this time, but no start from then on counts
	CutShort bool           // it reached MaxSessions
	Work     int            // what its sessions cost, in the units of Allocator.Work
	// Rough says that the budget ran out: the sessions from RoughFrom on were not exact.
	Rough     bool
	RoughFrom int64
	ExactWork int                   // the work before RoughFrom
	requeued  map[cluster.Ref]Start // the first run of each job that was preempted in it
}

// A Start is when and where a job starts.
type Start struct {
	Time       int64 // Forever if it does not
	Allocation *cluster.Allocation
}

// Run runs a snapshot in place until all the awaited jobs have started,
// or nothing more happens before a time.
func Run(state *cluster.State, options alloc.Options, awaited []cluster.Ref, before int64) (Future, error) {
	return runWithin(budgetFor(state, options), state, options, awaited, before)
}

// runWithin is Run with a given budget.
func runWithin(allowed budget, state *cluster.State, options alloc.Options, awaited []cluster.Ref, before int64) (Future, error) {
	options.Task.Stage("forecast")
	f, clock, waiting := Future{State: state, before: before}, sim.NewClock(state, options), countWaiting(state)
	began, lastSession, notes, total := state.Now(), state.Session()+MaxSessions, state.JournalLen(), len(awaited)
	step := clock.Step
	var observer sched.Observer
	if total == 1 && state.Setup().Policy.Preempt != cluster.PreemptByQOS {
		// The rest of the session that starts the job is of no interest, unless a job behind it may preempt it.
		job := awaited[0]
		observer.Until = func() bool { return !state.Job(job).Waits() }
	}
	for {
		for len(awaited) > 0 && !state.Job(awaited[len(awaited)-1]).Waits() {
			awaited = awaited[:len(awaited)-1]
		}
		if len(awaited) == 0 || clock.Next() >= before {
			break
		}
		if state.Session() >= lastSession {
			f.CutShort = true
			break
		}
		if options.Task.Paused() {
			return f, pool.ErrPaused
		}
		if !f.Rough && allowed.spent(clock, waiting-countWaiting(state)) {
			f.ExactWork = int(clock.Work())
			f.Rough, f.RoughFrom, step = true, clock.Next(), clock.Roughly(began, allowed.rough).Step
		}
		if err := step(observer); err != nil {
			return f, err
		}
		options.Task.Progress(int64(max(0, total-state.Count(cluster.Pending))), int64(total))
	}
	f.Work, f.requeued = int(clock.Work()), requeuedRuns(state, notes)
	return f, nil
}

// requeuedRuns returns the first run of each job that was requeued, from some place in the journal on.
func requeuedRuns(state *cluster.State, from int) map[cluster.Ref]Start {
	runs, byQOS := map[cluster.Ref]Start{}, state.Setup().Policy.Preempt == cluster.PreemptByQOS
	for note := range state.Journal(from) {
		// A job that a QOS preempts as it starts has not run. Slurm would have put the other job first.
		if _, seen := runs[note.Job]; note.Kind == cluster.NoteRequeued && !seen && (note.At > note.Start || !byQOS) {
			runs[note.Job] = Start{note.Start, note.Allocation}
		}
	}
	return runs
}

// IsRough reports whether a start is only an estimate.
func (f *Future) IsRough(start int64) bool {
	return f.Rough && start >= f.RoughFrom && start < cluster.Forever
}

// FirstStart returns when and where a job that was waiting first starts.
func (f *Future) FirstStart(ref cluster.Ref) Start {
	if first, ok := f.requeued[ref]; ok {
		return first
	}
	if f.State == nil || f.State.Job(ref).Allocation == nil || f.Rough && f.State.Job(ref).Start >= f.before {
		return Start{Time: cluster.Forever}
	}
	return Start{f.State.Job(ref).Start, f.State.Job(ref).Allocation}
}

// WasRequeued reports whether a job was preempted and put back in line.
func (f *Future) WasRequeued(ref cluster.Ref) bool {
	_, requeued := f.requeued[ref]
	return requeued
}
