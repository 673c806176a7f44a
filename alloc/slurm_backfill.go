package alloc

import (
	"slices"

	"github.com/bits-and-blooms/bitset"

	"github.com/whypend/whypend/alloc/internal/avail"
	"github.com/whypend/whypend/alloc/internal/request"
	"github.com/whypend/whypend/alloc/internal/rule"
	"github.com/whypend/whypend/cluster"
)

// slurmPlanWork bounds, in promises times the hosts that a job could use, how far
// down the queue a session plans as Slurm does. That costs ten times as much as the
// earliest start, and further down small differences have upset the likeness anyway.
const slurmPlanWork = 20_000

func (a *Allocator) plansAsSlurm(ref cluster.Ref, term *request.Term) bool {
	if a.policy.Pick != cluster.PickSlurm || a.policy.Keep != cluster.KeepHosts || a.policy.Backfill != cluster.BackfillConservative {
		return false
	}
	hosts := 0
	for _, p := range term.Parts {
		hosts = max(hosts, p.Selection.Up)
	}
	return len(a.promises.Made)*hosts < slurmPlanWork && a.state.Job(ref).Spec.Reservation == ""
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
}

func (b slurmBackfill) term() *request.Term { return b.attempt.trial.Queue.Terms[b.alternative] }

// plan leaves the claims that Slurm would plan in place, and returns their start.
func (b slurmBackfill) plan(earliest, before int64) (int64, bool) {
	trial := b.attempt.trial
	from, _ := b.planEndsAround(earliest)
	for range MaxPlans {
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
	open := parts[0].Selection.Usable.Clone()
	for _, p := range parts[1:] {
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
	trial.UseCalendar(false)
	defer trial.UseCalendar(true)
	// The scan is narrowed to the open hosts that have room now, or that a job has left by then.
	ends, ended, scanned := b.releases.List(), 0, b.search.hadRoom
	scanned.ClearAll()
	for _, p := range b.term().Parts {
		for word, hosts := range open.Words() {
			scanned.Words()[word] |= t.scan.index.Roomy(p, word, hosts)
		}
	}
	fits := func(at int64) bool {
		for ; ended < len(ends) && ends[ended].Deadline <= at; ended++ {
			for _, share := range state.Job(ends[ended].Job).Allocation.Shares {
				scanned.SetTo(uint(share.Host), open.Test(uint(share.Host)))
			}
		}
		trial.StartAt(at)
		t.result = Decision{}
		return t.tryAlternative(b.alternative)
	}
	if fits(state.Now()) {
		return from, true
	}
	const firstSpan = 30
	first, last, span := cluster.Forever, cluster.Forever, int64(firstSpan)
	for i, end := range ends {
		next := cluster.Forever
		if i+1 < len(ends) {
			next = ends[i+1].Deadline
		}
		// A batch closes only after a job on the open hosts, but by the next end on any.
		onOpen := rule.UsesAny(state.Job(end.Job).Allocation, open)
		if onOpen {
			first, last = min(first, end.Deadline+firstSpan/2), end.Deadline
		}
		switch {
		case last == cluster.Forever, next < cluster.Forever && (!onOpen || next <= first+span):
			continue
		case last > by || t.failed():
			return 0, false
		case fits(last):
			return max(from, last), true
		}
		for span *= 2; next < cluster.Forever && next > first+span; {
			span *= 2
		}
	}
	return 0, false
}
