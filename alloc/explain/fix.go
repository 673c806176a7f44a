package explain

import (
	"cmp"
	"math"
	"slices"

	"github.com/whypend/whypend/alloc/internal/forecast"
	"github.com/whypend/whypend/alloc/pool"
	"github.com/whypend/whypend/cluster"
)

// A Fix is a change that a simulation has shown to start the job sooner.
type Fix struct {
	Steps   []Step
	Changes []cluster.Change // to apply in order
	Start   int64
	Rough   bool // the start is an estimate
	Kind    FixKind
	Losses  []Loss
	// Preemptible says that it moves the job to where it may be evicted.
	Preemptible bool

	severity severity
	spec     *cluster.JobSpec // of the changed job
	request  *cluster.Request // of the changed job, in the queue where it starts
	hosts    []cluster.HostID
}

// Drastic reports whether the fix was looked for only because no milder one helps.
func (f Fix) Drastic() bool { return f.severity >= drastic }

const (
	maxHarmlessFixes = 2
	maxOwnerFixes    = 3
	maxFixes         = 4
)

// A fixer runs the searches for one job's fixes on the pool, and adds what they find to its answer.
type fixer struct {
	*inquiry
	answer    *Answer
	toBeat    int64 // a fix that does not start the job now must start it before this
	effort          // what is left of it
	rehearsal *rehearsal
}

// findFixes gives an answer its fixes; own is the job's forecast with no change. It goes through these
// rounds until one helps:
//
//  1. The owner's mild changes: singly, the harmless ones first, and then together.
//  2. The administrator's mild changes. For a cause that is the site's doing, these are always tried.
//  3. Both kinds together, then the drastic changes, and then the last resorts.
//  4. Cancelling the jobs that run or stand ahead.
func (in *inquiry) findFixes(answer *Answer, own forecast.Future, guidance Guidance) error {
	isGate := func(o Obstacle) bool { return slices.Contains([]Cause{Held, Dependency, Begin, ArrayLimit}, o.Cause) }
	if guidance.Recent != nil && slices.ContainsFunc(answer.Obstacles, func(o Obstacle) bool { return !isGate(o) }) {
		answer.Recent = guidance.Recent()
	}
	// If the job's start is rough, a fix must start it while the forecast is still exact.
	// Anything later would compare one estimate with another, at great cost.
	toBeat := answer.Start
	if own.IsRough(toBeat) {
		toBeat, own.Work, answer.FewFixesTried = own.RoughFrom, own.ExactWork, true
	}
	f := fixer{in, answer, toBeat, in.effortFor(answer, own.Work), in.newRehearsal()}
	owner, admin := in.ownerRemedies(answer, guidance), in.adminRemedies(answer, own)
	mildOwner, mildAdmin := within(owner, correction, awkward), within(admin, correction, awkward)

	combined := together(mildOwner)
	helped := f.tryHarmless(ofKind(mildOwner, Harmless))
	helped = f.try(singly(ofKind(mildOwner, Smaller))) || helped
	helped = helped || f.firstOf(combined[:1], combined[1:])
	f.toBeat = toBeat
	f.keep(maxOwnerFixes)
	if !helped || slices.Contains([]Cause{Queue, Unavailable, Limit, License}, answer.Cause) {
		helped = f.firstOf(singly(mildAdmin)) || helped
	}
	// On a real cluster, a job that has a start had better wait than have others cancelled.
	helped = helped || isReal(in.state) && answer.Start < cluster.Forever
	if !helped {
		all := slices.Concat(owner, admin)
		helped = f.firstOf([][]*remedy{mildAdmin}, together(slices.Concat(mildOwner, mildAdmin)), singly(within(all, drastic, drastic)),
			together(within(all, correction, drastic)), singly(within(all, lastResort, lastResort)), together(all))
	}
	if !helped {
		if everything := in.clearTheWay(); everything != nil {
			f.try(together(slices.Concat(mildOwner, mildAdmin, []*remedy{everything})))
		}
	}
	answer.Fixes = answer.Fixes[:min(len(answer.Fixes), maxFixes)]
	return f.err
}

// tryHarmless tries the harmless remedies with half of the searches. The remedies
// that are tried later must start the job sooner than these do.
func (f *fixer) tryHarmless(remedies []*remedy) bool {
	saved := f.searches / 2
	f.searches -= saved
	helped := f.try(singly(remedies))
	f.searches += saved
	f.keep(maxHarmlessFixes)
	for _, fix := range f.answer.Fixes {
		if fix.Kind == Harmless && fix.severity < awkward {
			f.toBeat = min(f.toBeat, fix.Start)
		}
	}
	return helped
}

// keep cuts the fixes down to the least severe. Once a misspelling is corrected, the awkward ones are dropped.
func (f *fixer) keep(most int) {
	fixes := f.answer.Fixes
	slices.SortStableFunc(fixes, byKind)
	if len(fixes) > 0 && fixes[0].severity == correction {
		fixes = slices.DeleteFunc(fixes, func(fix Fix) bool { return fix.severity >= awkward })
	}
	f.answer.Fixes = fixes[:min(len(fixes), most)]
}

// firstOf tries rounds of sets of remedies until one helps, and reports whether any did.
func (f *fixer) firstOf(rounds ...[][]*remedy) bool { return slices.ContainsFunc(rounds, f.try) }

// try looks, among sets of remedies, for what lets a job that never starts run at all, then
// for what starts the job now, and failing both for what starts it sooner.
func (f *fixer) try(sets [][]*remedy) bool {
	sets = slices.DeleteFunc(slices.Clone(sets), func(set []*remedy) bool { return len(set) == 0 })
	var cures []Fix
	if f.neverStarts(f.answer.Job) {
		cures = f.each(goal{before: cluster.Forever, atAll: true}, f.afford(f.curing(sets)))
	}
	if len(cures) > 0 && cures[len(cures)-1].Start == f.state.Now() {
		return true // even the slowest starts it now
	}
	if len(f.each(goal{before: f.state.Now() + 1}, sets))+len(cures) > 0 {
		return true
	}
	return f.toBeat > f.state.Now()+1 && len(f.each(goal{before: f.toBeat}, f.afford(f.curing(sets)))) > 0
}

// curing returns the sets of remedies that, applied in full, let the job start at some time.
// It stops at one more than can be afforded.
func (f *fixer) curing(sets [][]*remedy) (cures [][]*remedy) {
	s := search{state: f.state, options: f.options, job: f.answer.Job}
	for _, set := range sets {
		if len(cures) <= f.searches && s.start(goal{before: cluster.Forever, atAll: true}, inFull(set)) < cluster.Forever && !f.addsUselessQueue(set) {
			cures = append(cures, set)
		}
	}
	f.err = cmp.Or(f.err, s.err)
	return cures
}

// addsUselessQueue reports whether a set only adds a queue in which the job could never run.
func (f *fixer) addsUselessQueue(set []*remedy) bool {
	if len(set) != 1 || set[0].step.Action != AlsoQueue {
		return false
	}
	state, id := f.state.Clone(), f.state.Job(f.answer.Job).ID()
	spec := *state.Job(f.answer.Job).Spec
	spec.Queue = set[0].step.Subject
	_, err := state.Apply(cluster.ModifyJob{Job: id, Spec: spec})
	return err != nil || newProber(state, f.options).neverStarts(f.answer.Job)
}

// afford returns as many of some sets as may still be searched with forecasts.
func (f *fixer) afford(sets [][]*remedy) [][]*remedy {
	if len(sets) > f.searches {
		sets, f.answer.FewFixesTried = sets[:f.searches], true
	}
	f.searches -= len(sets)
	return sets
}

// each searches every set of remedies by itself, and adds what it finds to the answer, the soonest first.
func (f *fixer) each(g goal, sets [][]*remedy) (fixes []Fix) {
	allowed := f.forecasts
	switch {
	case g.atAll:
		allowed = math.MaxInt
	case g.isNow(f.state):
		allowed = f.sessions
	}
	searches, found := make([]search, len(sets)), make([]*Fix, len(sets))
	for i := range searches {
		searches[i] = search{state: f.state.Clone(), options: f.options, job: f.answer.Job, simulations: allowed, rehearsal: f.rehearsal}
	}
	f.err = cmp.Or(f.err, f.options.Task.Fork("fixes", len(sets), func(task *pool.Task, i int) error {
		searches[i].options.Task = task
		found[i] = searches[i].smallest(g, f.answer.Start, inFull(sets[i]))
		return searches[i].err
	}))
	for i, fix := range found {
		f.answer.FewFixesTried = f.answer.FewFixesTried || searches[i].ranOut
		if fix == nil {
			continue
		}
		f.assess(fix)
		if f.worthTaking(fix) {
			fixes = append(fixes, *fix)
		}
	}
	slices.SortStableFunc(fixes, func(a, b Fix) int { return cmp.Compare(a.Start, b.Start) })
	for _, fix := range fixes {
		if !slices.ContainsFunc(f.answer.Fixes, func(known Fix) bool { return slices.Equal(known.Steps, fix.Steps) }) {
			f.answer.Fixes = append(f.answer.Fixes, fix)
		}
	}
	return fixes
}

// inFull returns each remedy at its largest change.
func inFull(remedies []*remedy) []sizedRemedy {
	set := make([]sizedRemedy, len(remedies))
	for i, r := range remedies {
		set[i].remedy = r
	}
	return set
}

// within returns the remedies whose severity lies in a range.
func within(remedies []*remedy, from, to severity) []*remedy {
	return slices.DeleteFunc(slices.Clone(remedies), func(r *remedy) bool { return r.severity < from || r.severity > to })
}

func ofKind(remedies []*remedy, kind FixKind) []*remedy {
	return slices.DeleteFunc(slices.Clone(remedies), func(r *remedy) bool { return r.step.kind() != kind })
}

// singly returns a set for each remedy by itself.
func singly(remedies []*remedy) [][]*remedy { return slices.Collect(slices.Chunk(remedies, 1)) }

// together returns the sets in which remedies are combined: all that go together,
// without and then with each of the other queues. A search drops a set's last remedies first.
func together(remedies []*remedy) [][]*remedy {
	isQueue := func(r *remedy) bool { return r.step.Action == OtherQueue || r.step.Action == AlsoQueue }
	sets := [][]*remedy{slices.DeleteFunc(slices.Clone(remedies), isQueue)}
	for _, r := range remedies {
		if isQueue(r) {
			sets = append(sets, append(slices.Clone(sets[0]), r))
		}
	}
	return sets
}
