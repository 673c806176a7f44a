// Package sched runs one scheduling session: it walks the pending queue once,
// in policy order, and starts what the allocator finds room for.
package sched

import (
	"math"

	"github.com/whypend/whypend/alloc"
	"github.com/whypend/whypend/alloc/internal/shortcut"
	"github.com/whypend/whypend/alloc/pool"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/trace"
)

// A Scheduler runs sessions on an allocator's state.
type Scheduler struct {
	allocator *alloc.Allocator
	state     *cluster.State
	policy    cluster.Policy
	task      *pool.Task
	off       shortcut.Set
	mayEvict  bool // the policy and the queues let some job evict another

	line       *line // made by the first session
	turns      cursor
	backfill   backfill
	accrual    *accrual // nil unless age counts
	lastWalk   walkEnd
	turnsGiven int64

	// These describe the session in hand.
	Observer
	position  int
	preempted int // counts the jobs that have been stopped, or given notice, for another
}

// An Observer watches a session. It changes no decision that is made.
type Observer struct {
	Control *trace.Control
	// Turn is called before each pending job is considered; false ends the
	// session there. Jobs that come after the last free slot get their turns too.
	Turn func(ref cluster.Ref, position int) bool
	// Until is called after each start; true ends the session there.
	Until func() bool
}

// watchesEachJob reports whether every job must get its turn, even one that is known to fail.
func (o *Observer) watchesEachJob() bool { return o.Control != nil || o.Turn != nil }

// New returns a scheduler. The task, which may be nil, is told how far it is.
func New(allocator *alloc.Allocator, task *pool.Task) *Scheduler {
	state := allocator.State()
	setup := state.Setup()
	s := &Scheduler{allocator: allocator, state: state, policy: setup.Policy, task: task, off: allocator.Options().Without}
	s.mayEvict = anyMayPreempt(state)
	s.backfill = backfill{allocator: allocator, policy: s.policy, off: s.off, bounds: newBounds(allocator)}
	return s
}

// Run runs one session now. Its only error is that the task was given up.
func (s *Scheduler) Run(observer Observer) error {
	defer s.allocator.PlanOpening()
	s.state.BeginSession()
	s.task.Session(s.state.Session())
	s.Observer, s.position = observer, 0
	s.allocator.BeginSession()
	if observer.Control != nil {
		s.allocator.ShowHosts(observer.Control.Hosts)
	}
	serveGrowth(s.allocator)
	if s.line == nil {
		s.makeLine()
	}
	s.accrual.update()
	defer s.accrual.update() // each job that starts leaves room under the accrual limits
	s.beginWalk()
	return s.walk()
}

// makeLine makes the line, and has the allocator tell it of each start and end that moves a priority.
func (s *Scheduler) makeLine() {
	s.line = newLine(s.state)
	if s.line.shares != nil {
		s.allocator.Watch(s.line.shares.count)
	}
	if s.accrual = newAccrual(s.state, s.line.multifactor); s.accrual != nil {
		s.allocator.Watch(s.accrual.wake)
	}
}

// beginWalk brings the line up to date, and puts the cursors where the walk begins.
func (s *Scheduler) beginWalk() {
	skip := !s.watchesEachJob()
	if !skip {
		s.line.unparkAll()
	}
	byClass := skip && !s.off.Has(shortcut.ClassQueues)
	s.line.beginSession(byClass)
	s.backfill.begin(s.line, byClass)
	s.turns.begin(s.line, skip)
	if skip && s.lastWalk.epoch != 0 && s.lastWalk == s.walkEnd(s.lastWalk.place) {
		s.turns.resumeAfter(s.lastWalk.place)
	}
	s.lastWalk = walkEnd{}
}

// walk gives the pending jobs their turns, less those that are known to fail.
func (s *Scheduler) walk() error {
	watched := s.watchesEachJob()
	for {
		s.backfill.pause()
		if !watched {
			s.turns.mostSlots = s.mostSlots()
			if s.backfill.stopped || s.turns.mostSlots == 0 {
				return nil
			}
		}
		next, ok := s.turns.peek()
		if !ok {
			s.backfill.walkedTo(cluster.NoJob)
			s.lastWalk = s.walkEnd(s.line.lastPlace)
			return nil
		}
		if s.backfill.skips && s.backfill.bounds.ignores(next.Ref) {
			s.turns.skipAlike()
			continue
		}
		s.backfill.walkedTo(next.Ref)
		s.position, s.turnsGiven = s.position+1, s.turnsGiven+1
		if s.Turn != nil && !s.Turn(next.Ref, s.position) {
			return nil
		}
		started, err := s.consider(next)
		if err != nil {
			return err
		}
		if started && s.Until != nil && s.Until() {
			s.backfill.pause()
			return nil
		}
	}
}

// mostSlots returns the most slots that a job could get now.
func (s *Scheduler) mostSlots() int32 {
	if s.mayEvict {
		return math.MaxInt32
	}
	if s.state.OpenSlots() == 0 && s.state.Uses().Oversubscribe {
		return 1 // a job that shares slots needs none free
	}
	return int32(min(s.state.OpenSlots(), math.MaxInt32))
}

// A walkEnd is what a walk that came to the end of the line leaves for the next.
// Half of a workload log's sessions are for an arrival and nothing else. While
// the walkEnd stays the same, such a session need look only at the new jobs.
type walkEnd struct {
	epoch, cutIn int
	place        int64
}

// walkEnd is zero unless the pending jobs are as in a workload log. There only
// room that comes back, or a job that cuts in, changes what is promised to whom.
func (s *Scheduler) walkEnd(place int64) walkEnd {
	logLike := s.allocator.Plain() && s.state.Plain() && s.state.Unconditional() && len(s.state.Setup().Limits) == 0
	if !logLike || s.policy.Window > 0 || s.line.banded() || s.backfill.bounds != nil || s.mayEvict || s.off.Has(shortcut.NewJobsOnly) {
		return walkEnd{}
	}
	return walkEnd{s.allocator.Epoch(), s.state.CutIn(), place}
}

// consider gives the job at the cursor its turn, and moves on.
func (s *Scheduler) consider(next entry) (started bool, err error) {
	var record *trace.Record
	if s.Control != nil {
		record = s.newRecord(next.Ref)
	}
	evicts := s.mayEvict && s.allocator.HasVictims(next.Ref)
	preemptedBefore := s.preempted
	mayStart := record != nil
	if !mayStart {
		mayStart, err = s.mayStart(next, evicts)
	}
	if mayStart {
		started, err = s.decide(next.Ref, evicts, record)
	}
	if record != nil && err == nil {
		s.Control.Deliver(record)
	}
	if started {
		s.turns.remove()
		s.accrual.started(next.Ref)
	} else if next.class != noClass {
		s.learnFrom(next, evicts)
	}
	s.turns.advance()
	if s.preempted > preemptedBefore {
		// Room has come back, so jobs that the walk meant to skip may fit after all.
		s.line.forgetFailures()
		s.turns.resumeAfter(next.place)
	}
	return started, err
}

// mayStart rules out, with as few promises as it can, a job that cannot start.
func (s *Scheduler) mayStart(next entry, evicts bool) (bool, error) {
	if s.backfill.stopped || !evicts && (s.allocator.Hopeless(next.Waiting) || s.allocator.HopelessForOwner(next.Ref)) || s.allocator.Gated(next.Ref) {
		return false, nil
	}
	if !evicts {
		return s.backfill.mayFitBeside(next.Waiting)
	}
	if hopeless, _ := s.allocator.HopelessByEviction(next.Ref); hopeless {
		return false, nil
	}
	if err := s.backfill.promiseAll(); err != nil {
		return false, err
	}
	// The new promises may have taken the room.
	hopeless, _ := s.allocator.HopelessByEviction(next.Ref)
	return !hopeless, nil
}

// decide asks the allocator, with every promise to the jobs ahead in place.
func (s *Scheduler) decide(ref cluster.Ref, evicts bool, record *trace.Record) (bool, error) {
	if err := s.backfill.promiseAll(); err != nil {
		return false, err
	}
	if record != nil && s.recordNoDecision(ref, record) || s.backfill.stopped || s.backfill.bounds.ignores(ref) {
		return false, nil
	}
	var decision alloc.Decision
	preemptedBefore := s.preempted
	if evicts {
		decision = s.decidePreempting(ref, record)
	} else {
		decision = s.allocator.Decide(ref, 0, record)
	}
	if record != nil && s.mayEvict && decision.Stop == alloc.Room && s.policy.Preempt.Ranked() {
		s.recordExempt(ref, record)
	}
	notes := s.state.JournalLen()
	if decision.Stop == alloc.Placed {
		s.allocator.Start(ref, decision)
	}
	if s.preempted > preemptedBefore {
		s.afterPreempting(decision.Stop == alloc.Placed)
	}
	if record != nil {
		s.recordOutcome(record, decision, notes)
	}
	return decision.Stop == alloc.Placed, decision.Err
}

// learnFrom tells the line which jobs of a class will fail as this one has.
func (s *Scheduler) learnFrom(failed entry, evicts bool) {
	var hopeless, anyTime bool
	switch job := s.state.Job(failed.Ref); {
	case s.allocator.Gated(failed.Ref):
		anyTime = sharesGates(job)
		if awaited := pendingBlocker(s.state, job); awaited != cluster.NoJob && !anyTime && !s.watchesEachJob() {
			s.turns.park(awaited)
		}
	case evicts:
		hopeless, anyTime = s.allocator.HopelessByEviction(failed.Ref)
	default:
		anyTime = s.allocator.NoTwinCanStart(failed.Waiting)
		hopeless = !anyTime && s.allocator.Hopeless(failed.Waiting)
	}
	if anyTime {
		s.line.fail(failed.class, 0)
	} else if hopeless {
		s.line.fail(failed.class, failed.time)
	}
}

// turnWork is what a job's turn costs besides its decision, in the units of Allocator.Work.
const turnWork = 2

// Work returns how much the scheduler and its allocator have done so far, in the units of Allocator.Work.
func (s *Scheduler) Work() int64 { return s.allocator.Work() + turnWork*s.turnsGiven }

// PromiseWork returns how much of that went into the latest session's promises.
func (s *Scheduler) PromiseWork() int64 { return s.backfill.work }

// LimitPromises makes each later session stop making promises once they have
// cost so much work. Its decisions are then no longer exact.
func (s *Scheduler) LimitPromises(work int64) { s.backfill.mostWork = max(1, work) }

// KeepPromises makes the promises that the session has deferred so far, for a caller that
// wants to see them. The state must not have changed since.
func (s *Scheduler) KeepPromises() error { return s.backfill.promiseAll() }
