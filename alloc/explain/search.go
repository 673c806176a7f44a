package explain

import (
	"cmp"
	"slices"

	"github.com/whypend/whypend/alloc"
	"github.com/whypend/whypend/alloc/internal/forecast"
	"github.com/whypend/whypend/alloc/sched"
	"github.com/whypend/whypend/alloc/sim"
	"github.com/whypend/whypend/cluster"
)

// A search finds the smallest amounts of some remedies that help, on a snapshot of its own.
type search struct {
	state   *cluster.State
	options alloc.Options
	job     cluster.Ref

	simulations int  // how many more the search may run
	ranOut      bool // it needed more than it had
	// rehearsal, unless it is nil, stands in for sessions. Once it has, rehearsed
	// is set, and a real session must confirm the result.
	rehearsal *rehearsal
	rehearsed bool
	// placed is where the last simulation that met its goal started the job, and rough whether that was an estimate.
	placed *cluster.Allocation
	rough  bool
	err    error
}

// A goal is what a change must achieve.
type goal struct {
	before int64 // start the job before this time
	// atAll asks only that the job can start at some time, which needs no forecast.
	atAll bool
}

// isNow reports whether the goal is to start the job in the next session.
func (g goal) isNow(state *cluster.State) bool { return g.before == state.Now()+1 }

// apply returns a snapshot with the changes of some remedies made, or nil if the state refuses one.
func (s *search) apply(set []sizedRemedy) (*cluster.State, []cluster.Change) {
	state := s.state.Clone()
	var all []cluster.Change
	for _, r := range set {
		for _, change := range r.change(state, r.taken().To) {
			if _, err := state.Apply(change); err != nil {
				return nil, nil
			}
			all = append(all, change)
		}
	}
	return state, all
}

// start simulates some changes, and returns the job's start if it meets a goal, else Forever.
func (s *search) start(g goal, set []sizedRemedy) int64 {
	state, changes := s.apply(set)
	if state == nil || s.err != nil {
		return cluster.Forever
	}
	now := state.Now()
	if spec := state.Job(s.job).Spec; g.isNow(state) && s.rehearsal.covers(changes, spec) {
		if s.rehearsed = true; s.rehearsal.fits(spec) {
			return now
		}
		return cluster.Forever
	}
	probe := newProber(state, s.options)
	var hopeless bool
	if g.isNow(state) && state.Setup().Policy.Preempt == cluster.PreemptOff {
		// What does not fit with no job ahead needs no session to show that it does not start now.
		hopeless = !probe.fits(s.job, 0)
	} else {
		hopeless = probe.neverStarts(s.job)
	}
	s.err = probe.err
	switch {
	case hopeless || s.err != nil:
		return cluster.Forever
	case g.atAll:
		return now
	}
	s.simulations--
	if g.isNow(state) {
		return s.startsNow(state)
	}
	f, err := forecast.Run(state, s.options, []cluster.Ref{s.job}, g.before)
	if err != nil {
		s.err = err
		return cluster.Forever
	}
	first := f.FirstStart(s.job)
	if first.Allocation != nil {
		s.placed, s.rough = first.Allocation, f.IsRough(first.Time)
	}
	return first.Time
}

// startsNow runs a session as far as the job, and returns now if that starts it, else Forever.
func (s *search) startsNow(state *cluster.State) int64 {
	clock, reached := sim.NewClock(state, s.options), false
	clock.MoveTo(state.Now())
	s.err = clock.Session(sched.Observer{Turn: func(ref cluster.Ref, _ int) bool {
		goOn := !reached
		reached = ref == s.job
		return goOn
	}})
	if s.err != nil || state.Job(s.job).State != cluster.Running {
		return cluster.Forever
	}
	s.placed, s.rough = state.Job(s.job).Allocation, false
	return state.Now()
}

// ease makes one remedy of a set as mild as it can be, by bisection, while the set still meets a goal.
// It is given the start that the set gives so far, and returns the new one.
func (s *search) ease(g goal, set []sizedRemedy, which int, start int64) int64 {
	r := &set[which]
	good, bad := r.amount, r.last+1
	for bad-good > 1 && s.simulations > 0 {
		r.amount = good + (bad-good)/2
		if eased := s.start(g, set); eased < cluster.Forever {
			good, start = r.amount, eased
		} else {
			bad = r.amount
		}
	}
	if r.spare > 0 && good > 2*r.spare && g.isNow(s.state) && s.simulations > 0 {
		r.amount = good - r.spare
		if s.start(g, set) == start {
			good, bad = r.amount, bad-r.spare
		}
	}
	r.amount, s.ranOut = good, s.ranOut || bad-good > 1
	// The largest cut, such as a time limit of one minute, is no advice while a milder one may do.
	if good == 0 && bad > 1 && actionTable()[r.step.Action].shrinks {
		return cluster.Forever
	}
	return start
}

// smallest returns the fewest and mildest of some remedies that meet a goal, or nil unless they start the
// job before a time. A single remedy is eased only so far that the job starts as early as with all of it.
func (s *search) smallest(g goal, before int64, set []sizedRemedy) *Fix {
	start := s.start(g, set)
	if start == cluster.Forever {
		return nil
	}
	if len(set) == 1 && !g.atAll {
		g.before = start + 1
	}
	for i := len(set) - 1; i >= 0 && len(set) > 1 && s.simulations > 0; i-- {
		fewer := slices.Delete(slices.Clone(set), i, i+1)
		if with := s.start(g, fewer); with < cluster.Forever {
			set, start = fewer, with
		}
	}
	for i := range set {
		start = s.ease(g, set, i, start)
		if start == cluster.Forever {
			return nil
		}
	}
	if g.atAll {
		start = s.start(goal{before: before}, set)
	}
	if start >= before {
		return nil
	}
	state, changes := s.apply(set)
	if s.rehearsed && s.startsNow(state.Clone()) != start {
		return nil
	}
	ask := state.Job(s.job).Spec.Ask
	ask.Queue = cmp.Or(s.placed.Queue, ask.Queue)
	fix := &Fix{Changes: changes, Start: start, Rough: s.rough, severity: correction, spec: state.Job(s.job).Spec, request: state.Requests(&ask)[0], hosts: hostsOf(s.placed)}
	for _, r := range set {
		fix.Steps, fix.severity = append(fix.Steps, r.taken()), max(fix.severity, r.severityOf())
	}
	return fix
}
