// Package alloc makes one decision for one job: the cluster-wide check, then
// plans, their positions, and a scan of the hosts for each position.
//
// Words used throughout:
//
//   - A part is a single requirement or one member of a compound.
//   - A candidate is a host, with the most tasks of a part that it holds.
//   - A plan is the sizes of a part's positions, derived from the candidates.
//   - A position is the tasks that one host is to take.
//   - A window is the time for which a job needs its room.
//
// This package holds no rule about what fits. Those are in internal/rule, and
// what makes them fast is in internal/index.
//
// For a traced job, each position has every host judged in turn, and the
// record's counters count those verdicts. An untraced job looks only at the
// candidates, which come in the same order and leave out only hosts that would
// refuse. So the two choose the same host.
package alloc

import (
	"github.com/whypend/whypend/alloc/internal/avail"
	"github.com/whypend/whypend/alloc/internal/index"
	"github.com/whypend/whypend/alloc/internal/request"
	"github.com/whypend/whypend/alloc/internal/rule"
	"github.com/whypend/whypend/alloc/internal/shortcut"
	"github.com/whypend/whypend/alloc/pool"
	"github.com/whypend/whypend/cluster"
)

// MaxPlans is the most plans that are tried for one requirement.
const MaxPlans = 1000

// Options are what an allocator is given besides its state. All may be nil.
type Options struct {
	Task       *pool.Task // where the work runs
	Selections *SelectCache
	Filter     Filter
	// Budget lets a forecast that costs too much go on roughly. Without it every forecast is exact.
	Budget bool
	// Without turns short cuts off. It is for this module's tests.
	Without shortcut.Set
}

// A SelectCache remembers which hosts match an expression, for all the
// allocators that are given it. The zero value is ready, and safe for
// concurrent use.
type SelectCache struct{ matches request.MatchCache }

// Stats returns how often a set was found, and how often it had to be made. It takes no lock.
func (c *SelectCache) Stats() (hits, misses int64) {
	return c.matches.Hits.Load(), c.matches.Misses.Load()
}

// An Allocator decides jobs on one state. While it is in use, that state's
// jobs start and end only through it, and no Change is applied.
type Allocator struct {
	state    *cluster.State
	hardware *cluster.Hardware
	policy   cluster.Policy
	options  Options

	releases *avail.Releases
	promises *avail.Promises
	catalog  *request.Catalog
	rules    *rule.Rules
	extender extender

	asItIs indexes // count every running job
	// The other indexes count some victims as gone, and are made when first needed.
	evicting    []*indexes                     // lists them all, so that each follows every start and end
	byPreemptor map[cluster.Preemptor]*indexes // all that a preemptor may evict are gone; nil if it outranks no one
	supposing   *indexes                       // the search for victims says which are gone

	suspended []suspendedJob
	gaps      *index.Gaps
	possible  []knowledge // by request.InQueue: would it fit on the emptied cluster?
	sums      sumCache

	work     int64 // see Work
	slack    int64 // see Roughen
	session  session
	gated    gatedJobs
	watchers []func(job *cluster.Job, allocation *cluster.Allocation, sign int64)
	attempt  attempt
	search   startSearch
}

// indexes are those for one way of counting what is free: as it is, or
// with some victims gone.
type indexes struct {
	victims  *avail.Victims // nil for the cluster as it is
	hosts    *index.Hosts
	failures index.Failures
}

// New returns an allocator for a state.
func New(state *cluster.State, options Options) *Allocator {
	a := &Allocator{state: state, hardware: state.Hardware(), policy: state.Setup().Policy, options: options, releases: avail.NewReleases(state)}
	a.promises = avail.NewPromises(state, a.releases)
	view := avail.NewView(state, a.releases, a.promises)
	var matches *request.MatchCache
	if options.Selections != nil {
		matches = &options.Selections.matches
	}
	a.catalog = request.NewCatalog(state, view, matches)
	a.rules = rule.New(state, view, a.catalog)
	a.extender = extender{filter: options.Filter, task: options.Task, state: state}
	a.asItIs.hosts = index.NewHosts(avail.FreeNow{State: state}, options.Without)
	a.gaps = index.NewGaps(state, a.promises, a.releases)
	a.attempt = newAttempt(a)
	a.byPreemptor = map[cluster.Preemptor]*indexes{}
	a.followSuspended()
	a.search = startSearch{attempt: &a.attempt, state: state, promises: a.promises, gaps: a.gaps, off: options.Without}
	return a
}

// State returns the state that the allocator decides on.
func (a *Allocator) State() *cluster.State { return a.state }

// Options returns what the allocator was given.
func (a *Allocator) Options() Options { return a.options }

// Epoch changes whenever room comes back.
func (a *Allocator) Epoch() int { return a.asItIs.hosts.Epoch() }

// Start commits a decision that placed a job.
func (a *Allocator) Start(ref cluster.Ref, d Decision) {
	if d.TimeLimit < cluster.Forever {
		d.TimeLimit = max(1, d.TimeLimit-a.slack)
	}
	a.promises.Started(d.Allocation, cluster.Later(a.state.Now(), d.TimeLimit))
	a.state.Start(ref, d.Allocation, d.TimeLimit)
	if d.QOS != "" && d.QOS != a.state.Job(ref).Spec.QOS {
		a.state.ChooseQOS(ref, d.QOS)
	}
	a.account(ref, d.Allocation, +1)
}

// Advance is State.Advance.
func (a *Allocator) Advance(to int64) {
	a.gaps.Clear() // the next session builds it anew, so it need not follow the jobs that end
	a.state.Advance(to, func(ref cluster.Ref) {
		a.account(ref, a.state.Job(ref).Allocation, -1)
		a.followSuspended()
	})
	for _, x := range a.evicting {
		x.victims.Lapse(x.follow)
	}
	for _, ref := range a.state.Growers() { // their time limits stand still while they wait
		a.releases.DeadlineMoved(a.state.Job(ref).Allocation)
	}
}

// Requeue is State.Requeue.
func (a *Allocator) Requeue(ref cluster.Ref, forGrowthIn cluster.ResourceID) {
	before := *a.state.Job(ref)
	a.state.Requeue(ref, forGrowthIn)
	a.accountAnew(ref, &before)
	a.followSuspended()
}

// Grow is State.Grow.
func (a *Allocator) Grow(ref cluster.Ref) {
	before := a.state.Job(ref).Allocation
	a.state.Grow(ref)
	a.releases.DeadlineMoved(before)
	a.account(ref, before, -1)
	a.account(ref, a.state.Job(ref).Allocation, +1)
}

// Lend is State.Lend. The job's share of its limits is lent too.
func (a *Allocator) Lend(ref cluster.Ref) (restore func()) {
	job := *a.state.Job(ref)
	a.rules.Usage.CountOnLimits(&job, -1)
	takeBack := a.state.Lend(ref)
	a.hostsChanged(job.Allocation, -1)
	a.promises.GiveBack(job.Allocation, job.Deadline, +1)
	return func() {
		takeBack()
		a.rules.Usage.CountOnLimits(&job, +1)
		a.hostsChanged(job.Allocation, +1)
		a.promises.GiveBack(job.Allocation, job.Deadline, -1)
	}
}

// Watch has a function called after each job has taken (+1) or freed (-1) an allocation.
func (a *Allocator) Watch(watcher func(job *cluster.Job, allocation *cluster.Allocation, sign int64)) {
	a.watchers = append(a.watchers, watcher)
}

// account follows an allocation that the state has just taken (+1) or freed (-1).
func (a *Allocator) account(ref cluster.Ref, allocation *cluster.Allocation, sign int64) {
	a.accountAs(ref, a.state.Job(ref), allocation, sign)
}

// accountAs is account for a job that may have changed since.
func (a *Allocator) accountAs(ref cluster.Ref, job *cluster.Job, allocation *cluster.Allocation, sign int64) {
	a.work += accountWork
	a.rules.Usage.Count(job, allocation, sign)
	a.releases.Count(cluster.Release{Deadline: job.Deadline, Slots: allocation.Slots, Job: ref}, sign)
	a.hostsChanged(allocation, sign)
	for _, x := range a.evicting {
		x.follow(allocation, x.victims.Count(ref, job, allocation, sign))
	}
	for _, watcher := range a.watchers {
		watcher(job, allocation, sign)
	}
}

// accountAnew follows any change to a job that was on hosts.
func (a *Allocator) accountAnew(ref cluster.Ref, before *cluster.Job) {
	a.accountAs(ref, before, before.Allocation, -1)
	a.promises.GiveBack(before.Allocation, before.Deadline, +1)
	if job := a.state.Job(ref); job.OnHosts() {
		a.accountAs(ref, job, job.Allocation, +1)
		a.promises.GiveBack(job.Allocation, job.Deadline, -1)
	}
}

func (a *Allocator) hostsChanged(allocation *cluster.Allocation, sign int64) {
	a.sums.known = nil
	a.releases.HostsChanged(allocation)
	a.gaps.Follow(allocation)
	a.asItIs.hosts.Follow(allocation, sign)
}

// queuesOf returns a job's request in each of its queues, highest priority first.
func (a *Allocator) queuesOf(ref cluster.Ref) []*request.InQueue {
	return a.catalog.Of(a.state.Job(ref)).Queues
}

// knowledge is a cached answer to a yes-or-no question.
type knowledge uint8

const (
	unknown knowledge = iota
	yes
	no
)

func knowing(fact bool) knowledge {
	if fact {
		return yes
	}
	return no
}
