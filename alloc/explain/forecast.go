package explain

import (
	"github.com/whypend/whypend/alloc"
	"github.com/whypend/whypend/alloc/pool"
	"github.com/whypend/whypend/alloc/sched"
	"github.com/whypend/whypend/alloc/sim"
	"github.com/whypend/whypend/cluster"
)

// MaxSessions is the most sessions that a forecast runs.
const MaxSessions = 100_000

// A future is a snapshot that has been run forward.
type future struct {
	state    *cluster.State
	before   int64 // a rough session can overshoot this time, but no start from then on counts
	cutShort bool  // it reached MaxSessions
	work     int   // what its sessions cost, in the units of Allocator.Work
	// rough says that the budget ran out: the sessions from roughFrom on were not exact.
	rough     bool
	roughFrom int64
	exactWork int                 // the work before roughFrom
	requeued  map[cluster.Ref]run // the first run of each job that was preempted in it
}

// A run is when and where a job starts.
type run struct {
	start      int64
	allocation *cluster.Allocation
}

// runForward runs a snapshot in place until all the awaited jobs have started,
// or nothing more happens before a time.
func runForward(state *cluster.State, options alloc.Options, awaited []cluster.Ref, before int64) (future, error) {
	return runWithin(budgetFor(state, options), state, options, awaited, before)
}

// runWithin is runForward with a given budget.
func runWithin(allowed budget, state *cluster.State, options alloc.Options, awaited []cluster.Ref, before int64) (future, error) {
	options.Task.Stage("forecast")
	f, clock, waiting := future{state: state, before: before}, sim.NewClock(state, options), countWaiting(state)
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
			f.cutShort = true
			break
		}
		if options.Task.Paused() {
			return f, pool.ErrPaused
		}
		if !f.rough && allowed.spent(clock, waiting-countWaiting(state)) {
			f.exactWork = int(clock.Work())
			f.rough, f.roughFrom, step = true, clock.Next(), clock.Roughly(began, allowed.rough).Step
		}
		if err := step(observer); err != nil {
			return f, err
		}
		options.Task.Progress(int64(max(0, total-state.Count(cluster.Pending))), int64(total))
	}
	f.work, f.requeued = int(clock.Work()), requeuedRuns(state, notes)
	return f, nil
}

// requeuedRuns returns the first run of each job that was requeued, from some place in the journal on.
func requeuedRuns(state *cluster.State, from int) map[cluster.Ref]run {
	runs, byQOS := map[cluster.Ref]run{}, state.Setup().Policy.Preempt == cluster.PreemptByQOS
	for note := range state.Journal(from) {
		// A job that a QOS preempts as it starts has not run. Slurm would have put the other job first.
		if _, seen := runs[note.Job]; note.Kind == cluster.NoteRequeued && !seen && (note.At > note.Start || !byQOS) {
			runs[note.Job] = run{note.Start, note.Allocation}
		}
	}
	return runs
}

// isRough reports whether a start is only an estimate.
func (f *future) isRough(start int64) bool {
	return f.rough && start >= f.roughFrom && start < cluster.Forever
}

// firstRun returns when and where a job that was waiting first starts.
func (f *future) firstRun(ref cluster.Ref) run {
	if first, ok := f.requeued[ref]; ok {
		return first
	}
	if f.state == nil || f.state.Job(ref).Allocation == nil || f.rough && f.state.Job(ref).Start >= f.before {
		return run{start: cluster.Forever}
	}
	return run{f.state.Job(ref).Start, f.state.Job(ref).Allocation}
}
