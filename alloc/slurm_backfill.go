package alloc

import (
	"slices"

	"github.com/bits-and-blooms/bitset"

	"github.com/whypend/whypend/alloc/internal/avail"
	"github.com/whypend/whypend/alloc/internal/request"
	"github.com/whypend/whypend/alloc/internal/rule"
	"github.com/whypend/whypend/cluster"
)

// slurmPlanLooks bounds how far down the queue a session plans as Slurm does,
// which can cost a hundred times as much as the earliest start. Each start that
// is tried counts as a look at every running job, promise and usable host.
// Further down the queue, small differences have added up, and the plans no longer
// match Slurm's anyway.
const slurmPlanLooks = 300_000

func (a *Allocator) plansAsSlurm(ref cluster.Ref) bool {
	return a.attempt.scan.order.pick == cluster.PickSlurm && a.policy.Keep == cluster.KeepHosts && a.policy.Backfill == cluster.BackfillConservative &&
		a.session.slurmLooks < slurmPlanLooks && a.state.Job(ref).Spec.Reservation == "" && !a.attempt.trial.MayBeDrawnIn()
}

// slurmBackfill plans one alternative of a job as Slurm's backfill does.
//
// Slurm's plans are often later than they could be, and what it backfills
// follows from them, so a forecast has to plan as it does. It takes the hosts
// that no plan needs from some time on, and asks when running jobs leave enough
// of those. If another plan ends before that, it begins again from there.
type slurmBackfill struct {
	attempt     *attempt
	promises    *avail.Promises
	releases    *avail.Releases
	search      *startSearch // has just found the earliest start
	alternative int
	looks       *int // of this session
}

func (a *Allocator) slurmBackfill(alternative int) slurmBackfill {
	return slurmBackfill{attempt: &a.attempt, promises: a.promises, releases: a.releases, search: &a.search, alternative: alternative, looks: &a.session.slurmLooks}
}

func (b slurmBackfill) term() *request.Term { return b.attempt.trial.Queue.Terms[b.alternative] }

// plan leaves the claims that Slurm would plan in place, and returns their start.
func (b slurmBackfill) plan(earliest, before int64) (int64, bool) {
	trial := b.attempt.trial
	from, _ := b.planEndsAround(earliest)
	for range MaxPlans {
		looks := len(b.releases.List()) + len(b.promises.Made) + b.term().Parts[0].Selection.Up
		*b.looks, trial.Work = *b.looks+looks, trial.Work+searchWork+int64(looks/looksForAUnit)
		_, later := b.planEndsAround(from)
		start, found := b.willRun(from, min(later, before-1))
		switch {
		case !found && later < before && !b.attempt.failed():
			from = later
			continue
		case !found:
			return 0, false
		}
		trial.StartAt(start)
		if !slices.ContainsFunc(trial.Claims.List, func(c cluster.Claim) bool { return trial.KeptForOthers(b.term().Parts[0], c.Host) }) {
			return start, true
		}
		trial.Claims.Truncate(0)
		from = start
	}
	return 0, false
}

// planEndsAround returns the last time up to one given, and the first after it,
// at which a plan or a reservation lets go of hosts that the job could use.
func (b slurmBackfill) planEndsAround(at int64) (last, next int64) {
	state, trial := b.attempt.state, b.attempt.trial
	last, next = state.Now(), cluster.Forever
	note := func(end int64) {
		if end <= at {
			last = max(last, end)
		} else {
			next = min(next, end)
		}
	}
	for _, term := range trial.Queue.Terms {
		for _, p := range term.Parts {
			for i := range b.promises.Made {
				if promise := &b.promises.Made[i]; promise.End > last && promise.End < next && rule.UsesAny(promise.Allocation, p.Selection.Usable) {
					note(promise.End)
				}
			}
		}
	}
	for i := range state.Setup().Reservations {
		_, end := trial.NextReserved(i, at-1)
		note(end)
	}
	return last, next
}

// openHosts returns the hosts that the job could use and that are not kept for others during the window.
func (b slurmBackfill) openHosts() *bitset.BitSet {
	trial, parts := b.attempt.trial, b.term().Parts
	open := b.search.spare
	open.ClearAll()
	for _, p := range parts {
		open.InPlaceUnion(p.Selection.Usable)
	}
	for word, hosts := range open.Words() {
		open.Words()[word] = trial.Unshut(word, hosts)
	}
	for _, host := range b.promises.Booked {
		if open.Test(uint(host)) && trial.View.FirstGap(host, trial.View.From) != trial.View.From {
			open.Clear(uint(host))
		}
	}
	return open
}

// willRun places the job on the hosts that are open from a time on, as soon as
// running jobs leave room, but no later than a bound. Like Slurm's test of that
// name it lets jobs end in batches, over spans that double, and looks only after each.
func (b slurmBackfill) willRun(from, by int64) (int64, bool) {
	t, trial, state := b.attempt, b.attempt.trial, b.attempt.state
	trial.StartAt(from)
	open := b.openHosts()
	if open.None() {
		return 0, false
	}
	trial.UseCalendar(false)
	defer trial.UseCalendar(true)
	// The scan is narrowed to the open hosts that have room now, or that a job has left by then.
	scanned := b.search.hadRoom.Words()
	clear(scanned)
	for _, p := range b.term().Parts {
		for word, hosts := range open.Words() {
			scanned[word] |= t.scan.index.Roomy(p, word, hosts)
		}
	}
	openWords := open.Words()
	plans, ends := state.Setup().Policy.Plans, b.releases.List()
	firstLook := state.Now()
	if plans.EndsEarlierJobsAtOnce() {
		firstLook = from
		for ; len(ends) > 0 && ends[0].Deadline <= from; ends = ends[1:] {
			b.leave(&ends[0], openWords, scanned)
		}
	}
	if b.fitsAt(firstLook) {
		return from, true
	}
	const firstSpan = 30
	// A batch reaches to origin+span. last is the latest end on the open hosts so far, and
	// unseen says that the job has not been tried since.
	origin, last, span, unseen := cluster.Forever, cluster.Forever, int64(firstSpan), false
	for i := range ends {
		if !b.leave(&ends[i], openWords, scanned) {
			continue
		}
		origin, last, unseen = min(origin, ends[i].Deadline+firstSpan/2), ends[i].Deadline, true
		// A batch can close only after a job on the open hosts. Whether it does depends on the next end on any host.
		if i+1 == len(ends) || ends[i+1].Deadline <= origin+span && (ends[i+1].Deadline <= by || !plans.EndsEarlierJobsAtOnce()) {
			continue
		}
		if last > by || t.failed() {
			return 0, false
		}
		if b.fitsAt(last) {
			return b.startAfter(from, last), true
		}
		for unseen, span = false, 2*span; ends[i+1].Deadline > origin+span; {
			span *= 2
		}
	}
	if !unseen || last > by || t.failed() || !b.fitsAt(last) {
		return 0, false
	}
	return b.startAfter(from, last), true
}

// leave adds to the scanned hosts those open ones that a job leaves, and reports whether there are any.
func (b slurmBackfill) leave(end *avail.End, open, scanned []uint64) bool {
	if end.Host >= 0 {
		left := open[end.Host>>6] & (1 << (end.Host & 63))
		scanned[end.Host>>6] |= left
		return left != 0
	}
	var all uint64
	for _, share := range b.attempt.state.Job(end.Job).Allocation.Shares {
		left := open[share.Host>>6] & (1 << (share.Host & 63))
		scanned[share.Host>>6] |= left
		all |= left
	}
	return all != 0
}

func (b slurmBackfill) fitsAt(at int64) bool {
	b.attempt.trial.StartAt(at)
	b.attempt.result = Decision{}
	return b.attempt.tryAlternative(b.alternative)
}

// startAfter returns the start that Slurm plans for the claims, once a batch has made room for them.
func (b slurmBackfill) startAfter(from, batchEnd int64) int64 {
	state := b.attempt.state
	if !state.Setup().Policy.Plans.WaitsOnlyForOwnHosts() {
		return max(from, batchEnd)
	}
	for _, claim := range b.attempt.trial.Claims.List {
		for tenant := range state.Tenants(claim.Host) {
			if tenant.Deadline <= batchEnd {
				from = max(from, tenant.Deadline)
			}
		}
	}
	return from
}
