package explain

import (
	"cmp"
	"slices"

	"github.com/whypend/whypend/alloc"
	"github.com/whypend/whypend/alloc/pool"
	"github.com/whypend/whypend/cluster"
)

// A Fix is a change that a simulation has shown to start the job sooner.
type Fix struct {
	Steps   []Step
	Changes []cluster.Change // to apply in order
	Start   int64
}

const (
	maxFixes = 4
	// fixWork bounds the forecasts of one search, in the units of future.work.
	fixWork = 60_000_000
	// forecastsPerLever is about what it takes to find one lever's notch.
	forecastsPerLever = 8
)

// A search looks for fixes on a snapshot of its own.
type search struct {
	state   *cluster.State
	options alloc.Options
	job     cluster.Ref
	err     error
}

// A goal is what a change must achieve.
type goal struct {
	before int64 // start the job before this time
	// atAll asks only that it stop being doomed, which needs no forecast.
	atAll bool
}

// apply returns a snapshot with some levers pulled, or nil if it refuses a change.
func (s *search) apply(pulls []pull) (*cluster.State, []cluster.Change) {
	state := s.state.Clone()
	var all []cluster.Change
	for _, p := range pulls {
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
func (s *search) start(g goal, pulls ...pull) int64 {
	state, _ := s.apply(pulls)
	if state == nil || s.err != nil {
		return cluster.Forever
	}
	probe, now := newProber(state, s.options), state.Now()
	// What does not fit with no job ahead needs no session to show that it does not start now.
	if g.before == now+1 && state.Setup().Policy.Preempt == cluster.PreemptOff {
		if !probe.fits(s.job, 0) {
			return cluster.Forever
		}
	} else if probe.doomed(s.job) {
		return cluster.Forever
	}
	if g.atAll {
		return now
	}
	f, err := runForward(state, s.options, []cluster.Ref{s.job}, g.before)
	if s.err = cmp.Or(err, probe.err); s.err != nil {
		return cluster.Forever
	}
	return f.firstRun(s.job).start
}

// ease moves one of some pulls to the last notch at which they still meet a goal.
func (s *search) ease(g goal, pulls []pull, which int) {
	good, bad := pulls[which].notch, pulls[which].last+1
	for bad-good > 1 {
		if pulls[which].notch = good + (bad-good)/2; s.start(g, pulls...) < cluster.Forever {
			good = pulls[which].notch
		} else {
			bad = pulls[which].notch
		}
	}
	pulls[which].notch = good
}

// smallest returns the least of some changes that does as well as all of them,
// confirmed by one more simulation, if that starts the job before a time.
func (s *search) smallest(g goal, before int64, pulls []pull) *Fix {
	if len(pulls) == 0 {
		return nil
	}
	best := s.start(g, pulls...)
	if best == cluster.Forever {
		return nil
	}
	if len(pulls) == 1 && !g.atAll {
		g.before = best + 1
	}
	for i := len(pulls) - 1; i >= 0 && len(pulls) > 1; i-- {
		if fewer := slices.Delete(slices.Clone(pulls), i, i+1); s.start(g, fewer...) < cluster.Forever {
			pulls = fewer
		}
	}
	for i := range pulls {
		s.ease(g, pulls, i)
	}
	fix := &Fix{Start: s.start(goal{before: min(before, g.before)}, pulls...)}
	if fix.Start == cluster.Forever {
		return nil
	}
	_, fix.Changes = s.apply(pulls)
	for _, p := range pulls {
		fix.Steps = append(fix.Steps, p.taken())
	}
	return fix
}

// A fixer runs searches on the pool, and gathers what they find.
type fixer struct {
	*inquiry
	answer *Answer
	levers int // that may still be tried with forecasts
}

// each searches every set of levers by itself, and reports whether any helps.
func (f *fixer) each(g goal, sets [][]*lever) bool {
	if g.before > f.state.Now()+1 && !g.atAll {
		allowed := min(len(sets), f.levers)
		f.answer.FewFixesTried = f.answer.FewFixesTried || allowed < len(sets)
		sets, f.levers = sets[:allowed], f.levers-allowed
	}
	searches, found := make([]search, len(sets)), make([]*Fix, len(sets))
	for i := range searches {
		searches[i] = search{state: f.state.Clone(), options: f.options, job: f.answer.Job}
	}
	err := f.options.Task.Fork("fixes", len(sets), func(task *pool.Task, i int) error {
		searches[i].options.Task = task
		pulls := make([]pull, len(sets[i]))
		for n, l := range sets[i] {
			pulls[n].lever = l
		}
		found[i] = searches[i].smallest(g, f.answer.Start, pulls)
		return searches[i].err
	})
	f.err = cmp.Or(f.err, err)
	found = slices.DeleteFunc(found, func(fix *Fix) bool { return fix == nil })
	slices.SortStableFunc(found, func(a, b *Fix) int { return cmp.Compare(a.Start, b.Start) })
	for _, fix := range found {
		if !slices.ContainsFunc(f.answer.Fixes, func(known Fix) bool { return slices.Equal(known.Steps, fix.Steps) }) {
			f.answer.Fixes = append(f.answer.Fixes, *fix)
		}
	}
	return len(found) > 0
}

// try looks, among sets of levers, for what lets a doomed job run at all, then
// for what starts the job now, and failing both for what starts it sooner.
func (f *fixer) try(sets [][]*lever) bool {
	cured := f.doomed(f.answer.Job) && f.each(goal{before: cluster.Forever, atAll: true}, sets)
	if cured && f.answer.Fixes[len(f.answer.Fixes)-1].Start == f.state.Now() {
		return true
	}
	return f.each(goal{before: f.state.Now() + 1}, sets) || cured || f.each(goal{before: f.answer.Start}, sets)
}

func singly(levers []*lever) [][]*lever {
	sets := make([][]*lever, len(levers))
	for i := range levers {
		sets[i] = levers[i : i+1]
	}
	return sets
}

// together returns the sets in which levers are combined: all that go together,
// without and then with each of the other queues. Later ones are dropped first.
func together(levers []*lever) [][]*lever {
	isQueue := func(l *lever) bool { return l.step.Action == OtherQueue }
	sets := [][]*lever{slices.DeleteFunc(slices.Clone(levers), isQueue)}
	for _, l := range levers {
		if isQueue(l) {
			sets = append(sets, append(slices.Clone(sets[0]), l))
		}
	}
	return sets
}

func mild(levers []*lever) []*lever {
	return slices.DeleteFunc(slices.Clone(levers), func(l *lever) bool { return l.drastic })
}

func drastic(levers []*lever) []*lever {
	return slices.DeleteFunc(slices.Clone(levers), func(l *lever) bool { return !l.drastic })
}

// findFixes tries the owner's changes singly, then together; then the
// administrator's, which are always shown for an obstacle of their making.
// Work is what the job's own forecast cost.
func (in *inquiry) findFixes(answer *Answer, work int) error {
	f := fixer{in, answer, max(1, fixWork/forecastsPerLever/max(1, work))}
	owner, admin := in.ownerLevers(answer), in.adminLevers(answer)
	first := func(rounds ...[][]*lever) bool { return slices.ContainsFunc(rounds, f.try) }
	combined := together(mild(owner))
	helped := first(singly(mild(owner)), combined[:1], combined[1:])
	answer.Fixes = answer.Fixes[:min(len(answer.Fixes), maxFixes)]
	if !helped || slices.Contains([]Cause{Queue, Unavailable, Limit, License}, answer.Cause) {
		helped = first(singly(mild(admin))) || helped
	}
	if !helped {
		first([][]*lever{mild(admin)}, singly(append(drastic(owner), drastic(admin)...)),
			together(append(mild(owner), mild(admin)...)), together(append(owner, admin...)))
	}
	answer.Fixes = answer.Fixes[:min(len(answer.Fixes), maxFixes+1)]
	return f.err
}
