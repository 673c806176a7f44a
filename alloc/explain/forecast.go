package explain

import (
	"slices"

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
	cutShort bool
	work     int                 // about how many jobs its sessions looked at
	requeued map[cluster.Ref]run // the first run of each job that was preempted in it
}

type run struct {
	start      int64
	allocation *cluster.Allocation
}

// promiseWork is about how many jobs a session can pass over in the time that one promise takes.
const promiseWork = 300

// runForward runs a snapshot in place until all the awaited jobs have started,
// or nothing more happens before a time.
func runForward(state *cluster.State, options alloc.Options, awaited []cluster.Ref, before int64) (future, error) {
	options.Task.Stage("forecast")
	f, clock := future{state: state}, sim.NewClock(state, options)
	lastSession, notes, total := state.Session()+MaxSessions, state.JournalLen(), len(awaited)
	var observer sched.Observer
	if total == 1 {
		// The rest of the session that starts the job is of no interest.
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
		if err := clock.Step(observer); err != nil {
			return f, err
		}
		f.work += state.Count(cluster.Pending) + promiseWork*len(clock.Allocator().Promises())
		options.Task.Progress(int64(max(0, total-state.Count(cluster.Pending))), int64(total))
	}
	f.requeued = map[cluster.Ref]run{}
	for note := range state.Journal(notes) {
		if _, seen := f.requeued[note.Job]; note.Kind == cluster.NoteRequeued && !seen {
			f.requeued[note.Job] = run{note.Start, note.Allocation}
		}
	}
	return f, nil
}

func (p *prober) forecast(awaited []cluster.Ref) (future, error) {
	return runForward(p.state.Clone(), p.options, awaited, cluster.Forever)
}

// firstRun returns when and where a job that was waiting first starts.
func (f *future) firstRun(ref cluster.Ref) run {
	if first, ok := f.requeued[ref]; ok {
		return first
	}
	if f.state == nil || f.state.Job(ref).Allocation == nil {
		return run{start: cluster.Forever}
	}
	return run{f.state.Job(ref).Start, f.state.Job(ref).Allocation}
}

func (in *inquiry) prospect(finding Finding, f future) Prospect {
	p := Prospect{finding, Later, f.firstRun(finding.Job).start}
	switch {
	case finding.Cause == Ready:
		p.Outlook, p.Start = Now, in.state.Now()
	case finding.Cause == Held:
		p.Outlook = OnHold
	case in.state.Job(finding.Job).Spec.Refused():
		p.Outlook = Never
	case p.Start < cluster.Forever:
		// A job that the forecast starts is Later, even if empty hosts would not hold it.
	case in.neverStarts(finding.Job) || !f.cutShort && !mayYetStart(f.state, finding.Job):
		p.Outlook = Never
	}
	return p
}

// mayYetStart reports whether a job that a whole forecast left pending waits
// for something whose end is not known, rather than for something that is over.
func mayYetStart(end *cluster.State, ref cluster.Ref) bool {
	setup := end.Setup()
	if end.JudgeAll(end.Job(ref).Spec.After) == cluster.Failed {
		// On a real cluster, no one knows yet whether a job will fail.
		return setup.Origin.Scheduler != cluster.NoScheduler
	}
	if name := end.Job(ref).Spec.Reservation; name != "" {
		if start, _ := setup.Reservations[end.ReservationIndex(name)].Next(end.Now()); start == cluster.Forever {
			return false
		}
	}
	return end.Count(cluster.Running) > 0 || hasUnlistedUse(setup)
}

func hasUnlistedUse(setup *cluster.Setup) bool {
	return slices.ContainsFunc(setup.Hosts, func(h cluster.Host) bool { return len(h.Unlisted) > 0 }) ||
		slices.ContainsFunc(setup.Resources, func(r cluster.Resource) bool { return r.Unlisted > 0 }) ||
		slices.ContainsFunc(setup.Limits, func(l cluster.Limit) bool { return len(l.Unlisted) > 0 })
}
