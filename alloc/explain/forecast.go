package explain

import (
	"cmp"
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
	f, clock, first, notes := future{state: state}, sim.NewClock(state, options), state.Session(), state.JournalLen()
	total := len(awaited)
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
		if f.cutShort = state.Session()-first >= MaxSessions; len(awaited) == 0 || clock.Next() >= before || f.cutShort {
			f.cutShort = f.cutShort && len(awaited) > 0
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
	case p.Start < cluster.Forever:
	case in.doomed(finding.Job) || !f.cutShort && !mayYetStart(f.state, finding.Job):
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

// Forecast returns a snapshot that has been run until every job has started
// that will, and whether that took fewer than MaxSessions.
func Forecast(state *cluster.State, options alloc.Options) (end *cluster.State, complete bool, err error) {
	var awaited []cluster.Ref
	for ref, job := range state.Jobs() {
		if job.Waits() {
			awaited = append(awaited, ref)
		}
	}
	f, err := runForward(state.Clone(), options, awaited, cluster.Forever)
	return f.state, !f.cutShort, err
}

// A Shift is a job whose start differs between two runs. Forever is no start.
type Shift struct {
	Job           cluster.JobID
	User          string
	Before, After int64
	Added         bool // it is only in the second
	Cancelled     bool // in the second
}

// Shifts compares two runs of snapshots of one state. The biggest gains come first.
func Shifts(before, after *cluster.State) []Shift {
	startOf := func(job *cluster.Job) int64 {
		if job.Allocation == nil {
			return cluster.Forever
		}
		return job.Start
	}
	var shifts []Shift
	for ref, job := range after.Jobs() {
		shift := Shift{job.ID(), job.Spec.User, cluster.Forever, startOf(job), int(ref) >= before.Len(), job.State == cluster.Cancelled}
		if !shift.Added {
			shift.Before = startOf(before.Job(ref))
		}
		if shift.Added || shift.Before != shift.After {
			shifts = append(shifts, shift)
		}
	}
	slices.SortStableFunc(shifts, func(a, b Shift) int { return cmp.Compare(a.After-a.Before, b.After-b.Before) })
	return shifts
}

// WhatIf forecasts a state as it is and as some changes have made it, side by
// side, and returns the jobs that start at another time.
func WhatIf(before, after *cluster.State, options alloc.Options) (shifts []Shift, complete bool, err error) {
	states, whole := []*cluster.State{before, after}, make([]bool, 2)
	err = options.Task.Fork("forecast", len(states), func(task *pool.Task, i int) (err error) {
		options := options
		options.Task = task
		states[i], whole[i], err = Forecast(states[i], options)
		return err
	})
	if err != nil {
		return nil, false, err
	}
	return Shifts(states[0], states[1]), whole[0] && whole[1], nil
}
