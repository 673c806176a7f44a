package sched

import (
	"cmp"

	"github.com/whypend/whypend/alloc"
	"github.com/whypend/whypend/alloc/internal/shortcut"
	"github.com/whypend/whypend/cluster"
)

// Depth returns for how many jobs a session keeps room at most.
func Depth(policy cluster.Policy) int {
	switch policy.Backfill {
	case cluster.BackfillGreedy:
		return 0
	case cluster.BackfillEasy:
		return 1
	case cluster.BackfillNone:
		return cluster.DepthAll
	}
	return cmp.Or(policy.Depth, cluster.DefaultDepth)
}

// backfill keeps room for the jobs that a session has passed over.
//
// A promise matters only to a later job that would otherwise start, and most
// sessions have few of those. So promises are deferred: a second cursor trails
// the walk, and makes them, in order, only when a later job fits without them.
// It always catches up before a job starts or is traced. That gives the same
// decisions as making each promise at once, because a job that does not fit
// beside some promises does not fit beside more.
type backfill struct {
	allocator *alloc.Allocator
	policy    cluster.Policy
	off       shortcut.Set

	bounds *bounds // nil if it looks at every job
	skips  bool    // the jobs that the bounds ignore get no turn, since no observer wants one

	deferred cursor
	left     int  // promises that may still be made
	stopped  bool // with no backfill: no host is left open

	// mostWork bounds what a session's promises may cost; 0 is any. The first is always made.
	mostWork, work int64

	// The walk is at this job, or with NoJob past the last. Between turns it is paused.
	walkAt cluster.Ref
	paused bool
}

func (b *backfill) begin(l *line, skips bool) {
	b.skips = skips
	b.bounds.begin()
	b.deferred.begin(l, false)
	b.left, b.stopped, b.paused, b.work = Depth(b.policy), false, true, 0
}

func (b *backfill) walkedTo(ref cluster.Ref) { b.walkAt, b.paused = ref, false }

func (b *backfill) pause() { b.paused = true }

// nextDeferred returns the first job that was passed over and has not had its promise.
func (b *backfill) nextDeferred() (cluster.Ref, bool) {
	if b.paused || b.left == 0 && !b.bounds.counts() || b.stopped || b.deferred.line == nil {
		return cluster.NoJob, false
	}
	// A job that the bounds ignore needs no promises before it. The second cursor may have
	// skipped it, and would then not stop there.
	if b.skips && b.walkAt != cluster.NoJob && b.bounds.ignores(b.walkAt) {
		return cluster.NoJob, false
	}
	next, ok := b.deferred.peek()
	return next.Ref, ok && next.Ref != b.walkAt
}

// promise gives the job that nextDeferred returned what the policy keeps for it.
func (b *backfill) promise(ref cluster.Ref) error {
	if b.skips && b.bounds.ignores(ref) {
		b.deferred.skipAlike()
		return nil
	}
	b.deferred.advance()
	if !b.bounds.pass(ref) || b.left == 0 {
		return nil
	}
	if b.policy.Backfill == cluster.BackfillNone {
		b.stopped = !b.allocator.Block(ref)
		return nil
	}
	before := b.allocator.Work()
	made, err := b.allocator.Promise(ref)
	b.work += b.allocator.Work() - before
	if made {
		b.left--
	}
	if b.mostWork > 0 && b.work > b.mostWork && len(b.allocator.Promises()) > 0 {
		b.left = 0
	}
	return err
}

func (b *backfill) promiseAll() error {
	for ref, ok := b.nextDeferred(); ok; ref, ok = b.nextDeferred() {
		if err := b.promise(ref); err != nil {
			return err
		}
	}
	return nil
}

// mayFitBeside makes deferred promises for as long as a job fits beside those
// made so far. True means only that it may fit.
func (b *backfill) mayFitBeside(w cluster.Waiting) (bool, error) {
	if b.off.Has(shortcut.DeferredPromises) {
		return true, nil
	}
	a := b.allocator
	// Only a long list of promises that pin hosts is worth a trial decision.
	tryFirst := b.policy.Backfill == cluster.BackfillConservative && !a.Plain() && !a.TestsWhatIsFree(w.Ref) && !b.off.Has(shortcut.TrialDecisions)
	var trial alloc.Decision
	stale := tryFirst // the trial must be made again, because a new promise meets its hosts
	for ref, ok := b.nextDeferred(); ok; ref, ok = b.nextDeferred() {
		if stale {
			trial = a.Decide(w.Ref, alloc.NoFaults, nil)
			if trial.Stop != alloc.Placed && !trial.Inexact {
				return false, trial.Err
			}
		}
		before := len(a.Promises())
		if err := b.promise(ref); err != nil || a.Hopeless(w) {
			return false, err
		}
		stale = false
		if promises := a.Promises(); trial.Allocation != nil && len(promises) > before {
			stale = promises[len(promises)-1].Meets(trial.Allocation, cluster.Later(a.State().Now(), trial.TimeLimit))
		}
	}
	return true, nil
}
