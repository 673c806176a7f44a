// Package alloc makes one decision for one job: the cluster-wide check, then
// plans, their positions, and a scan of the hosts for each position.
//
// Words used throughout:
//
//   - A part is a single requirement or one member of a compound.
//   - An offer is a host with the most tasks of a part that it holds.
//   - A plan is the sizes of a part's positions, derived from the offers.
//   - A window is the time for which a job needs its room.
//   - A hold is room on a host that a promise keeps for a job ahead.
//
// A traced position judges every host in turn, which is what its counters
// count. An untraced one looks only at the offers, which come in the same order
// and leave out only hosts that would refuse. So the two choose the same host.
package alloc

import (
	"math"

	"github.com/bits-and-blooms/bitset"

	"github.com/whypend/whypend/alloc/internal/ahead"
	"github.com/whypend/whypend/alloc/pool"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/trace"
)

// MaxPlans is the most plans that are tried for one requirement.
const MaxPlans = 1000

// Options are what an allocator is given besides its state. All may be nil.
type Options struct {
	Task       *pool.Task // where the work runs
	Selections *SelectCache
	Filter     Filter
}

// A Filter is a site's own test of hosts. It must give the same answer to the
// same question every time, and be safe for concurrent use.
type Filter interface {
	// Reject returns a reason for each of the hosts that the job must not have.
	Reject(task *pool.Task, job cluster.JobID, user, queue, requirement string, hosts []string) (map[string]string, error)
}

// An Allocator decides jobs on one state. While it is in use, that state's
// jobs start and end only through it, and no Change is applied.
type Allocator struct {
	state    *cluster.State
	hardware *cluster.Hardware
	policy   cluster.Policy
	options  Options
	allUp    bool

	shapes     []*shape // by AskID
	selections map[selectionKey]*selection
	classes    map[string]*classes
	rejections map[rejectionKey]*rejection
	sums       map[sumKey]sum
	ledger     ledger
	open       *bitset.BitSet // hosts with a free slot
	reopened   wordLog
	levels     slotLevels
	ends       ahead.Ends
	outlooks   ahead.Outlooks
	follows    []knowledge // by host: does its name continue the range of the one before?

	// epoch counts the times that room has come back. What is known not to fit
	// stays so until it changes.
	epoch    int
	moves    int // counts every change to what is free
	promises promises
	attempt  attempt
}

// New returns an allocator for a state.
func New(state *cluster.State, options Options) *Allocator {
	a := &Allocator{state: state, hardware: state.Hardware(), policy: state.Setup().Policy, options: options, epoch: 1,
		selections: map[selectionKey]*selection{}}
	a.attempt.Allocator, a.allUp = a, a.hardware.Up().Equal(a.hardware.Present())
	return a
}

// State returns the state that the allocator decides on.
func (a *Allocator) State() *cluster.State { return a.state }

// Assume is a set of changes to the world, under which a decision answers a
// question and starts nothing.
type Assume uint8

// What can be assumed.
const (
	Empty          Assume = 1 << iota // nothing is in use
	AllUp                             // no host is down or drained
	UpFirst                           // with AllUp: those that are up are scanned first
	NoReservations                    // none but the job's own, which has begun
	NoLimits
	NoShared     // there is enough of every shared resource that exists
	NoQueueRules // every queue that exists admits the job
	NoFaults
)

// A Stop is what kept a job from being placed. Of several, the highest counts.
type Stop uint8

// Only a job that is stopped for Room is promised anything.
const (
	Placed Stop = iota
	NotOffered
	OwnReservation
	SharedUsedUp
	OverLimit
	Room
	Failed // an internal error
)

// A Decision is the allocator's answer for one job.
type Decision struct {
	Stop       Stop
	Allocation *cluster.Allocation // if Placed
	TimeLimit  int64               // in the queue that it was placed in
	Reason     trace.Reason        // for any Stop but Room
	// Inexact says that a placement may exist although none was found.
	Inexact bool
	// Err is pool.ErrAbandoned if the task was given up meanwhile.
	Err error
}

// Decide looks for room for a job now, in each of its queues that admits it.
// It changes nothing. The record may be nil.
func (a *Allocator) Decide(ref cluster.Ref, assume Assume, record *trace.Record) Decision {
	job := a.state.Job(ref)
	shape := a.shapeOf(job)
	decision := Decision{Stop: NotOffered}
	byRoomAlone := assume&^NoFaults == 0 && a.options.Filter == nil && !shape.dynamic
	byWindow := false
	for _, option := range shape.options {
		if refusal := a.refusal(job, option, assume); refusal.Kind != trace.NoReason {
			decision.merge(Decision{Stop: NotOffered, Reason: refusal})
			byRoomAlone = false
			continue
		}
		t := a.begin(ref, option, assume, record)
		next := t.decide()
		if next.Stop == Placed || next.Stop == Failed {
			return next
		}
		decision.merge(next)
		byWindow = byWindow || t.byWindow
		byRoomAlone = byRoomAlone && next.Stop == Room && !next.Inexact && !t.personal
	}
	if byRoomAlone && !a.Plain() && record == nil {
		shape.failed = failure{a.epoch, a.promises.round, job.Spec.Time, !byWindow}
	}
	return decision
}

func (d *Decision) merge(other Decision) {
	if other.Stop > d.Stop || d.Stop == NotOffered && d.Reason.Kind == trace.NoReason {
		d.Stop, d.Reason = other.Stop, other.Reason
	}
	d.Inexact = d.Inexact || other.Inexact
}

// Hopeless reports, at next to no cost, that a job is sure to find no room now.
func (a *Allocator) Hopeless(w cluster.Waiting) bool {
	if int64(w.LeastSlots) > a.state.OpenSlots() {
		return true
	}
	job := a.state.Job(w.Ref)
	if slots := a.promises.profile(cluster.Slots); slots != nil && job.Spec.Time != 0 {
		return !slots.HoldsFromNow(int64(w.LeastSlots), cluster.Later(a.state.Now(), job.Spec.Time))
	}
	// A twin has failed, since when room has only shrunk, and it asked for no longer.
	failed := a.failureOf(job)
	return failed != nil && (failed.always || job.Spec.Time == failed.time || failed.time != 0 && job.Spec.Time > failed.time)
}

// NoTwinCanStart reports whether the rest of the session is sure to start no
// job with the same request, whatever its time limit; of a throttled array, no
// element with the same throttle.
func (a *Allocator) NoTwinCanStart(w cluster.Waiting) bool {
	job := a.state.Job(w.Ref)
	failed := a.failureOf(job)
	return int64(w.LeastSlots) > a.state.OpenSlots() || failed != nil && failed.always || a.throttled(job.Spec)
}

func (a *Allocator) failureOf(job *cluster.Job) *failure {
	if failed := &a.shapeOf(job).failed; failed.epoch == a.epoch && failed.round == a.promises.round {
		return failed
	}
	return nil
}

// Epoch changes whenever room comes back.
func (a *Allocator) Epoch() int { return a.epoch }

// Plain reports whether promises are for a time only, and pin no hosts.
func (a *Allocator) Plain() bool { return a.promises.plain }

// Start commits a decision that placed a job.
func (a *Allocator) Start(ref cluster.Ref, d Decision) {
	a.promises.take(d.Allocation, a.state.Now(), cluster.Later(a.state.Now(), d.TimeLimit))
	a.state.Start(ref, d.Allocation, d.TimeLimit)
	a.account(ref, d.Allocation, +1)
}

// Advance is State.Advance.
func (a *Allocator) Advance(to int64) {
	a.state.Advance(to, func(ref cluster.Ref) { a.account(ref, a.state.Job(ref).Allocation, -1) })
	for _, ref := range a.state.Growers() { // their deadlines have stopped
		a.outlooks.Drop(a.state.Job(ref).Allocation)
		a.ends.Drop()
	}
}

// Requeue is State.Requeue.
func (a *Allocator) Requeue(ref cluster.Ref, forGrowthIn cluster.ResourceID) {
	job := *a.state.Job(ref)
	a.state.Requeue(ref, forGrowthIn)
	a.account(ref, job.Allocation, -1)
	a.promises.giveBack(a, job.Allocation, job.Deadline, +1)
}

// Grow is State.Grow.
func (a *Allocator) Grow(ref cluster.Ref) {
	before := a.state.Job(ref).Allocation
	a.state.Grow(ref)
	a.ends.Drop()
	a.account(ref, before, -1)
	a.account(ref, a.state.Job(ref).Allocation, +1)
}

// Lend is State.Lend. The job still counts against its limits.
func (a *Allocator) Lend(ref cluster.Ref) (restore func()) {
	job := *a.state.Job(ref)
	takeBack := a.state.Lend(ref)
	a.touch(job.Allocation, -1)
	a.promises.giveBack(a, job.Allocation, job.Deadline, +1)
	return func() {
		takeBack()
		a.touch(job.Allocation, +1)
		a.promises.giveBack(a, job.Allocation, job.Deadline, -1)
	}
}

// account follows an allocation that the state has just taken (+1) or freed (-1).
func (a *Allocator) account(ref cluster.Ref, allocation *cluster.Allocation, sign int64) {
	a.ledger.count(a, a.state.Job(ref), allocation, sign)
	a.ends.Follow(cluster.Release{Deadline: a.state.Job(ref).Deadline, Slots: allocation.Slots, Job: ref}, sign)
	a.touch(allocation, sign)
}

func (a *Allocator) touch(allocation *cluster.Allocation, sign int64) {
	if a.moves++; sign < 0 {
		a.epoch++
		for _, share := range allocation.Shares {
			a.reopened.add(int32(share.Host >> 6))
		}
	}
	a.outlooks.Drop(allocation)
	a.redraw(allocation)
	a.levels.update(a.state, allocation)
	if a.open == nil {
		return
	}
	words := a.open.Words()
	for _, share := range allocation.Shares {
		if bit := uint64(1) << (share.Host & 63); a.state.Free(cluster.Slots, share.Host) > 0 {
			words[share.Host>>6] |= bit
		} else {
			words[share.Host>>6] &^= bit
		}
	}
}

func (a *Allocator) openHosts() []uint64 {
	if a.open == nil {
		a.open = a.newHostSet()
		for word := range a.open.Words() {
			a.open.Words()[word] = reaching(a.state.FreeBlock(cluster.Slots, word), 1, math.MaxUint64)
		}
	}
	return a.open.Words()
}

func (a *Allocator) newHostSet() *bitset.BitSet { return bitset.New(uint(a.hardware.Len())) }
