package explain

import (
	"cmp"
	"math"
	"slices"

	"github.com/whypend/whypend/alloc/pool"
	"github.com/whypend/whypend/cluster"
)

// A Fix is a change that a simulation has shown to start the job sooner.
type Fix struct {
	Steps   []Step
	Changes []cluster.Change // to apply in order
	Start   int64

	appeal appeal
}

// Drastic reports whether the fix was looked for only because no milder one helps.
func (f Fix) Drastic() bool { return f.appeal >= drastic }

const (
	maxOwnerFixes = 3
	maxFixes      = 4

	// fixWork is what the forecasts for one job's fixes may cost, in the units of
	// future.work. Where that is too little, they cost a few times the job's own.
	fixWork = 30_000_000
	// forecastsPerSearch is about what it takes to find one lever's notch.
	forecastsPerSearch = 8
	// fewestSearches and fewestHalvings are what is left where forecasts are costly.
	fewestSearches, fewestHalvings = 2, 2
)

// A fixer runs searches on the pool, and gathers what they find.
type fixer struct {
	*inquiry
	answer   *Answer
	searches int  // that may still run forecasts
	costly   bool // even one whole search would cost more than fixWork
}

// findFixes tries the owner's changes singly, then together; then the
// administrator's, which are always shown for an obstacle of their making;
// then drastic ones, then everything at once, and last an emptied cluster.
func (in *inquiry) findFixes(answer *Answer, own future) error {
	// With no forecast of its own to go by: each job ahead is a session, and a promise in each.
	work := cmp.Or(own.work, answer.Position*answer.Position*promiseWork/2)
	affordable := fixWork / forecastsPerSearch / work
	f := fixer{in, answer, max(fewestSearches, affordable), affordable == 0}
	owner, admin := in.ownerLevers(answer), in.adminLevers(answer, own)
	mildOwner, mildAdmin := within(owner, meant, awkward), within(admin, meant, awkward)

	combined := together(mildOwner)
	helped := f.firstOf(singly(mildOwner), combined[:1], combined[1:])
	f.keep(maxOwnerFixes)
	if !helped || slices.Contains([]Cause{Queue, Unavailable, Limit, License}, answer.Cause) {
		helped = f.firstOf(singly(mildAdmin)) || helped
	}
	if !helped {
		all := slices.Concat(owner, admin)
		helped = f.firstOf([][]*lever{mildAdmin}, together(slices.Concat(mildOwner, mildAdmin)), singly(within(all, drastic, drastic)),
			together(within(all, meant, drastic)), singly(within(all, absurd, absurd)), together(all))
	}
	if !helped {
		if everything := in.clearTheWay(); everything != nil {
			f.try(together(slices.Concat(mildOwner, mildAdmin, []*lever{everything})))
		}
	}
	answer.Fixes = answer.Fixes[:min(len(answer.Fixes), maxFixes)]
	return f.err
}

// keep cuts the fixes down to the most appealing. Once a slip is corrected, awkward ones are beside the point.
func (f *fixer) keep(most int) {
	fixes := f.answer.Fixes
	slices.SortStableFunc(fixes, func(a, b Fix) int { return cmp.Compare(a.appeal, b.appeal) })
	if len(fixes) > 0 && fixes[0].appeal == meant {
		fixes = slices.DeleteFunc(fixes, func(fix Fix) bool { return fix.appeal >= awkward })
	}
	f.answer.Fixes = fixes[:min(len(fixes), most)]
}

// firstOf tries rounds of sets of levers until one helps, and reports whether any did.
func (f *fixer) firstOf(rounds ...[][]*lever) bool { return slices.ContainsFunc(rounds, f.try) }

// try looks, among sets of levers, for what lets a doomed job run at all, then
// for what starts the job now, and failing both for what starts it sooner.
func (f *fixer) try(sets [][]*lever) bool {
	sets = slices.DeleteFunc(slices.Clone(sets), func(set []*lever) bool { return len(set) == 0 })
	var cures []Fix
	if f.doomed(f.answer.Job) {
		cures = f.each(goal{before: cluster.Forever, atAll: true}, f.afford(f.curing(sets)))
	}
	if len(cures) > 0 && cures[len(cures)-1].Start == f.state.Now() {
		return true // even the slowest starts it now
	}
	if len(f.each(goal{before: f.state.Now() + 1}, sets))+len(cures) > 0 {
		return true
	}
	return len(f.each(goal{before: f.answer.Start}, f.afford(f.curing(sets)))) > 0
}

// curing returns the sets of levers that, pulled all the way, leave the job not doomed.
func (f *fixer) curing(sets [][]*lever) [][]*lever {
	s := search{state: f.state, options: f.options, job: f.answer.Job}
	sets = slices.DeleteFunc(slices.Clone(sets), func(set []*lever) bool {
		return s.start(goal{before: cluster.Forever, atAll: true}, pulled(set)) == cluster.Forever
	})
	f.err = cmp.Or(f.err, s.err)
	return sets
}

// afford returns as many of some sets as may still be searched with forecasts.
func (f *fixer) afford(sets [][]*lever) [][]*lever {
	if len(sets) > f.searches {
		sets, f.answer.FewFixesTried = sets[:f.searches], true
	}
	f.searches -= len(sets)
	return sets
}

// each searches every set of levers by itself, and adds what it finds to the answer, the soonest first.
func (f *fixer) each(g goal, sets [][]*lever) (fixes []Fix) {
	halvings := math.MaxInt
	if f.costly && !g.atAll && g.before > f.state.Now()+1 {
		halvings = fewestHalvings
	}
	searches, found := make([]search, len(sets)), make([]*Fix, len(sets))
	for i := range searches {
		searches[i] = search{state: f.state.Clone(), options: f.options, job: f.answer.Job, halvings: halvings}
	}
	f.err = cmp.Or(f.err, f.options.Task.Fork("fixes", len(sets), func(task *pool.Task, i int) error {
		searches[i].options.Task = task
		found[i] = searches[i].smallest(g, f.answer.Start, pulled(sets[i]))
		return searches[i].err
	}))
	for i, fix := range found {
		if fix != nil {
			fixes = append(fixes, *fix)
			f.answer.FewFixesTried = f.answer.FewFixesTried || searches[i].rough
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

// pulled returns some levers pulled all the way.
func pulled(levers []*lever) []pull {
	pulls := make([]pull, len(levers))
	for i, l := range levers {
		pulls[i].lever = l
	}
	return pulls
}

func within(levers []*lever, from, to appeal) []*lever {
	return slices.DeleteFunc(slices.Clone(levers), func(l *lever) bool { return l.appeal < from || l.appeal > to })
}

func singly(levers []*lever) [][]*lever { return slices.Collect(slices.Chunk(levers, 1)) }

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
