package explain

import (
	"cmp"
	"slices"

	"github.com/whypend/whypend/alloc"
	"github.com/whypend/whypend/alloc/sched"
	"github.com/whypend/whypend/alloc/sim"
	"github.com/whypend/whypend/cluster"
)

// A search finds the smallest amounts of some remedies that help, on a snapshot of its own.
type search struct {
	state   *cluster.State
	options alloc.Options
	job     cluster.Ref
	// simulations is how many more the search may run. It ranOut if it wanted more.
	simulations int
	ranOut      bool
	// rehearsal, unless it is nil, stands in for sessions. The search has then rehearsed, and must confirm its result.
	rehearsal *rehearsal
	rehearsed bool
	// placed is where the last trial that met its goal started the job, and rough whether that was an estimate.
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

// apply returns a snapshot with the changes of some trials made, or nil if the state refuses one.
func (s *search) apply(trials []trial) (*cluster.State, []cluster.Change) {
	state := s.state.Clone()
	var all []cluster.Change
	for _, p := range trials {
		for _, change := range p.change(state, p.taken().To) {
			if _, err := state.Apply(change); err != nil {
				return nil, nil
			}
			all = append(all, change)
		}
	}
	return state, all
}

// start simulates some changes, and returns the job's start if it meets a goal, else Forever.
func (s *search) start(g goal, trials []trial) int64 {
	state, changes := s.apply(trials)
	if state == nil || s.err != nil {
		return cluster.Forever
	}
	now := state.Now()
	if spec := state.Job(s.job).Spec; g.before == now+1 && s.rehearsal.covers(changes, spec) {
		if s.rehearsed = true; s.rehearsal.fits(spec) {
			return now
		}
		return cluster.Forever
	}
	probe := newProber(state, s.options)
	var hopeless bool
	if g.before == now+1 && state.Setup().Policy.Preempt == cluster.PreemptOff {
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
	if g.before == now+1 {
		return s.startsNow(state)
	}
	f, err := runForward(state, s.options, []cluster.Ref{s.job}, g.before)
	if err != nil {
		s.err = err
		return cluster.Forever
	}
	first := f.firstRun(s.job)
	if first.allocation != nil {
		s.placed, s.rough = first.allocation, f.isRough(first.start)
	}
	return first.start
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

// ease moves one of some trials, which give a start, to the last amount at which
// they still meet a goal, and returns the start that they then give.
func (s *search) ease(g goal, trials []trial, which int, start int64) int64 {
	p := &trials[which]
	good, bad := p.amount, p.last+1
	for bad-good > 1 && s.simulations > 0 {
		p.amount = good + (bad-good)/2
		if eased := s.start(g, trials); eased < cluster.Forever {
			good, start = p.amount, eased
		} else {
			bad = p.amount
		}
	}
	if p.spare > 0 && good > 2*p.spare && g.before == s.state.Now()+1 && s.simulations > 0 {
		p.amount = good - p.spare
		if s.start(g, trials) == start {
			good, bad = p.amount, bad-p.spare
		}
	}
	p.amount, s.ranOut = good, s.ranOut || bad-good > 1
	// The largest cut, such as a time limit of one minute, is no advice while a milder one may do.
	if good == 0 && bad > 1 && actionTable()[p.step.Action].shrinks {
		return cluster.Forever
	}
	return start
}

// smallest returns the least of some changes that meets a goal, if it starts the
// job before a time. A single change gives up nothing of the best start that it can get.
func (s *search) smallest(g goal, before int64, trials []trial) *Fix {
	start := s.start(g, trials)
	if start == cluster.Forever {
		return nil
	}
	if len(trials) == 1 && !g.atAll {
		g.before = start + 1
	}
	for i := len(trials) - 1; i >= 0 && len(trials) > 1 && s.simulations > 0; i-- {
		fewer := slices.Delete(slices.Clone(trials), i, i+1)
		if with := s.start(g, fewer); with < cluster.Forever {
			trials, start = fewer, with
		}
	}
	for i := range trials {
		start = s.ease(g, trials, i, start)
		if start == cluster.Forever {
			return nil
		}
	}
	if g.atAll {
		start = s.start(goal{before: before}, trials)
	}
	if start >= before {
		return nil
	}
	state, changes := s.apply(trials)
	if s.rehearsed && s.startsNow(state.Clone()) != start {
		return nil
	}
	ask := state.Job(s.job).Spec.Ask
	ask.Queue = cmp.Or(s.placed.Queue, ask.Queue)
	fix := &Fix{Changes: changes, Start: start, Rough: s.rough, severity: correction, spec: state.Job(s.job).Spec, request: state.Requests(&ask)[0], hosts: hostsOf(s.placed)}
	for _, p := range trials {
		fix.Steps, fix.severity = append(fix.Steps, p.taken()), max(fix.severity, p.severityOf())
	}
	return fix
}
