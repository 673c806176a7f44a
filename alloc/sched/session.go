// Package sched runs one scheduling session: it walks the pending queue once,
// in policy order, and starts what the allocator finds room for.
//
// A promise matters only to a later job that would otherwise start, and most
// sessions have few of those. So a job that does not start is only noted as
// owed a promise. The promises are made, in order, when a later job fits
// without them, and always before a job starts or is traced. That gives the
// decisions of making each promise at once, because a job that does not fit
// beside some promises does not fit beside more.
package sched

import (
	"cmp"
	"slices"

	"github.com/whypend/whypend/alloc"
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

	batch    []cluster.Waiting
	passed   []cluster.Waiting // backs owed
	lastWalk walkMark
	lanes    lanes
	session
}

type session struct {
	Observer
	cursor   cluster.Cursor
	position int
	owed     []cluster.Waiting // the jobs so far that did not start; from lanes, some that did as well
	promises int               // that may still be made
	settled  int               // of owed
	stopped  bool              // no host is left open
	shares   *fairShare
	victims  victims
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

// New returns a scheduler. The task, which may be nil, is told how far it is.
func New(allocator *alloc.Allocator, task *pool.Task) *Scheduler {
	state := allocator.State()
	return &Scheduler{allocator: allocator, state: state, policy: state.Setup().Policy, task: task}
}

// Run runs one session now. Its only error is that the task was given up.
func (s *Scheduler) Run(observer Observer) error {
	s.state.BeginSession()
	s.task.Session(s.state.Session())
	s.session = session{Observer: observer, promises: Depth(s.policy)}
	s.allocator.BeginSession()
	if observer.Control != nil {
		s.allocator.ShowHosts(observer.Control.Hosts)
	}
	s.serveGrowth()
	inOrder := s.policy.Order != cluster.OrderFairShare && s.policy.Preempt == cluster.PreemptOff
	unwatched := observer.Control == nil && observer.Turn == nil
	if inOrder && unwatched && s.lanes.refresh(s.state) {
		s.lastWalk = walkMark{}
		return s.walkLanes()
	}
	goOn, err := s.considerEach(s.resume(inOrder && unwatched))
	for goOn {
		batch := s.nextBatch()
		if len(batch) == 0 {
			break
		}
		goOn, err = s.considerEach(batch)
	}
	if inOrder && err == nil {
		s.lastWalk = walkMark{known: true, cutIn: s.state.CutIn()}
		if goOn {
			s.lastWalk.epoch = s.plainEpoch()
		}
	}
	return err
}

// A walkMark is what a walk in the queue's own order leaves for the next.
type walkMark struct {
	known bool // the jobs that it passed over head the queue, until one cuts in
	cutIn int
	epoch int // plainEpoch, if it came to the end
}

// plainEpoch is zero unless the pending jobs are as in a workload log, where only
// room that comes back, or a job that cuts in, changes what is promised to whom.
func (s *Scheduler) plainEpoch() int {
	if !s.state.Plain() || !s.allocator.Plain() || !s.state.Unconditional() || len(s.state.Setup().Limits) > 0 || s.policy.Window > 0 {
		return 0
	}
	return s.allocator.Epoch()
}

// resume takes over from the last walk, if it may, and returns the jobs that go
// before the cursor. That spares reading them from the queue again. Half of a log's
// sessions are for an arrival and nothing else, and need not look at them at all.
func (s *Scheduler) resume(may bool) (first []cluster.Waiting) {
	walk, last := s.lastWalk, len(s.passed)-1
	if may && last >= 0 && walk.known && walk.cutIn == s.state.CutIn() {
		s.cursor, first = s.state.CursorAt(s.passed[last].Ref), s.passed[:last]
	}
	// passed is refilled in place, and never overtakes the walk through first.
	if s.passed = s.passed[:0]; len(first) > 0 && walk.epoch != 0 && walk.epoch == s.plainEpoch() {
		s.passed, first = first, nil
	}
	s.owed, s.lastWalk = s.passed, walkMark{}
	return first
}

// considerEach gives some jobs their turns, and reports whether the session goes on.
func (s *Scheduler) considerEach(batch []cluster.Waiting) (bool, error) {
	watched := s.Control != nil || s.Turn != nil
	byRoom := !watched && s.policy.Preempt == cluster.PreemptOff // a job that is too wide can be passed at a glance
	for i := range batch {
		w := &batch[i]
		s.position++
		if !watched && s.stopped || byRoom && s.state.OpenSlots() == 0 {
			s.passed = append(s.passed, batch[i:]...) // for the next walk; they are owed nothing
			return false, nil
		}
		if byRoom && int64(w.LeastSlots) > s.state.OpenSlots() {
			s.owe(*w)
			continue
		}
		if s.Turn != nil && !s.Turn(w.Ref, s.position) {
			return false, nil
		}
		if started, err := s.consider(*w); err != nil || started && s.Until != nil && s.Until() {
			return false, err
		}
	}
	return true, nil
}

func (s *Scheduler) owe(w cluster.Waiting) {
	s.passed = append(s.passed, w)
	s.owed = s.passed
}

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

// nextBatch returns the next pending jobs of the walk. Jobs may start in between.
func (s *Scheduler) nextBatch() []cluster.Waiting {
	const batchSize = 128
	if s.policy.Order == cluster.OrderFairShare && s.shares == nil {
		s.shares = newFairShare(s.state)
		return s.shares.queue()
	}
	for s.shares == nil {
		if s.batch = s.state.Read(&s.cursor, slices.Grow(s.batch[:0], batchSize)); len(s.batch) == 0 {
			break
		}
		if len(s.victims.evicted) > 0 {
			s.batch = slices.DeleteFunc(s.batch, s.victims.includes)
		}
		if len(s.batch) > 0 {
			return s.batch
		}
	}
	evicted := s.victims.evicted
	s.victims.evicted = nil
	return evicted
}

// Order returns the pending jobs as a session would meet them now.
func Order(state *cluster.State) []cluster.Ref {
	refs := make([]cluster.Ref, 0, state.Count(cluster.Pending))
	s := Scheduler{state: state, policy: state.Setup().Policy}
	for batch := s.nextBatch(); len(batch) > 0; batch = s.nextBatch() {
		for _, w := range batch {
			refs = append(refs, w.Ref)
		}
	}
	return refs
}

func (s *Scheduler) consider(w cluster.Waiting) (bool, error) {
	var record *trace.Record
	if s.Control != nil {
		record = s.newRecord(w.Ref)
	}
	started, err := s.tryToStart(w, record)
	if !started {
		s.owe(w)
	}
	if record != nil && err == nil {
		s.Control.Deliver(record)
	}
	return started, err
}

func (s *Scheduler) tryToStart(w cluster.Waiting, record *trace.Record) (bool, error) {
	preempts := s.policy.Preempt == cluster.PreemptRequeue && s.hasVictims(w.Ref)
	if record == nil && (s.stopped || !preempts && s.allocator.Hopeless(w) || s.allocator.Gated(w.Ref)) {
		return false, nil
	}
	if record == nil && !preempts {
		if fits, err := s.fitsBesidePromises(w); !fits {
			return false, err
		}
	}
	if err := s.settle(len(s.owed)); err != nil {
		return false, err
	}
	if record != nil && s.recordNoDecision(w.Ref, record) || s.stopped {
		return false, nil
	}
	if preempts {
		s.preemptFor(w.Ref, record)
	}
	decision := s.allocator.Decide(w.Ref, 0, record)
	notes := s.state.JournalLen()
	if decision.Stop == alloc.Placed {
		s.allocator.Start(w.Ref, decision)
	}
	if record != nil {
		s.recordOutcome(record, decision, notes)
	}
	return decision.Stop == alloc.Placed, decision.Err
}

// fitsBesidePromises makes owed promises for as long as a job fits beside those
// made so far. True means only that it may fit.
func (s *Scheduler) fitsBesidePromises(w cluster.Waiting) (bool, error) {
	// Only a long list of promises that pin hosts is worth a trial decision.
	worthTrials := s.policy.Backfill == cluster.BackfillConservative && !s.allocator.Plain() && !s.allocator.TestsWhatIsFree(w.Ref)
	var trial alloc.Decision
	for stale := true; s.settled < len(s.owed) && s.promises > 0; {
		if worthTrials && stale {
			trial = s.allocator.Decide(w.Ref, alloc.NoFaults, nil)
			if trial.Stop != alloc.Placed && !trial.Inexact {
				return false, trial.Err
			}
		}
		before := len(s.allocator.Promises())
		if err := s.settle(s.settled + 1); err != nil || s.allocator.Hopeless(w) {
			return false, err
		}
		made := s.allocator.Promises()[before:]
		stale = len(made) > 0 && trial.Stop == alloc.Placed && made[0].Meets(trial.Allocation, cluster.Later(s.state.Now(), trial.TimeLimit))
	}
	return true, nil
}

// settle gives the owed jobs before an index what the policy keeps for them.
func (s *Scheduler) settle(upTo int) error {
	for ; s.settled < upTo && s.promises > 0 && !s.stopped; s.settled++ {
		ref := s.owed[s.settled].Ref
		if s.state.Job(ref).State != cluster.Pending {
			continue
		}
		if s.policy.Backfill == cluster.BackfillNone {
			s.stopped = !s.allocator.Block(ref)
			continue
		}
		made, err := s.allocator.Promise(ref)
		if err != nil {
			return err
		}
		if made {
			s.promises--
		}
	}
	if s.settled < upTo {
		s.settled = len(s.owed)
	}
	return nil
}

// KeepPromises makes all that the session has owed so far, for a caller that
// wants to see them. Nothing may have changed since.
func (s *Scheduler) KeepPromises() error { return s.settle(len(s.owed)) }
