package alloc

import (
	"github.com/whypend/whypend/alloc/internal/avail"
	"github.com/whypend/whypend/alloc/internal/request"
	"github.com/whypend/whypend/alloc/internal/rule"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/trace"
)

// Assume is a set of changes to the world, under which a decision answers a
// question and starts nothing.
type Assume uint8

// What can be assumed.
const (
	Empty          = Assume(avail.Empty)          // nothing is in use
	AllUp          = Assume(avail.AllUp)          // no host is down or drained
	UpFirst        = Assume(avail.UpFirst)        // with AllUp: those that are up are scanned first
	NoReservations = Assume(avail.NoReservations) // none but the job's own, which has begun
	NoLimits       = Assume(avail.NoLimits)
	NoShared       = Assume(avail.NoShared)     // there is enough of every shared resource that exists
	NoQueueRules   = Assume(avail.NoQueueRules) // every queue that exists admits the job
	NoFaults       = Assume(avail.NoFaults)
)

// A Stop is what kept a job from being placed.
type Stop uint8

// The stops are in the order in which a decision meets them. Only a job that is
// stopped for Room is promised anything.
const (
	Placed Stop = iota
	NotOffered
	OwnReservation
	SharedUsedUp
	OverLimit
	Room
	Failed // an internal error
)

// outranks reports whether a stop is the one to report when a job has met both, in
// different queues or alternatives. The one that it met further along is reported.
func (s Stop) outranks(other Stop) bool { return s > other }

// stopFor returns the stop for a row of the cluster-wide check that is not met.
func stopFor(row *rule.Row) Stop {
	switch {
	case row.Kind.IsLimit():
		return OverLimit
	case row.Promised:
		return Room
	}
	return SharedUsedUp
}

// A Decision is the allocator's answer for one job.
type Decision struct {
	Stop       Stop
	Allocation *cluster.Allocation // if Placed
	TimeLimit  int64               // in the queue that it was placed in
	QOS        string              // if Placed: the one of its several that it runs under
	Reason     trace.Reason        // for any Stop but Room, and for Room where the topology is all that is in the way
	// Inexact says that a placement may exist although none was found.
	Inexact bool
	// Err is pool.ErrAbandoned if the task was given up meanwhile.
	Err error
}

// merge takes in the job's failure in one more of its queues.
func (d *Decision) merge(other *Decision) {
	if other.Stop.outranks(d.Stop) || d.Stop == NotOffered && d.Reason.Kind == trace.NoReason {
		d.Stop, d.Reason = other.Stop, other.Reason
	}
	d.Inexact = d.Inexact || other.Inexact
}

// Decide looks for room for a job now, in each of its queues that admits it.
// It changes nothing. The record may be nil.
func (a *Allocator) Decide(ref cluster.Ref, assume Assume, record *trace.Record) Decision {
	decision, read := a.decideWith(&a.asItIs, ref, assume, record)
	if assume&^NoFaults == 0 && record == nil && !a.Plain() {
		a.remember(&a.asItIs, ref, &decision, read)
	}
	return decision
}

// DecideOn is Decide on only the hosts and in the queue of an allocation. It is
// the cheap way to learn whether a placement for a like job holds for this one.
func (a *Allocator) DecideOn(ref cluster.Ref, assume Assume, allocation *cluster.Allocation) Decision {
	for _, queue := range a.queuesOf(ref) {
		if queue.QueueName != allocation.Queue || !a.admits(ref, queue, assume) {
			continue
		}
		t := a.begin(ref, queue, assume)
		t.trial.Filters = append(t.trial.Filters, request.Filter{Hosts: hostSetOf(a.hardware, allocation)})
		t.decide()
		return t.result
	}
	return Decision{Stop: NotOffered}
}

// decideWith is Decide by some indexes, which may count victims as gone. If the job
// fails, it also returns what the rules in its way have read.
func (a *Allocator) decideWith(x *indexes, ref cluster.Ref, assume Assume, record *trace.Record) (Decision, request.Reads) {
	job := a.state.Job(ref)
	decision, read := Decision{Stop: NotOffered}, a.extender.reads()
	for _, queue := range a.catalog.Of(job).Queues {
		if refusal := a.rules.Refusal(job, queue, avail.Assume(assume)); refusal.Kind != trace.NoReason {
			decision.merge(&Decision{Stop: NotOffered, Reason: refusal})
			read |= rule.QueueReads
			continue
		}
		t := a.beginWith(x, ref, queue, assume, record)
		t.lengthen()
		t.decide()
		if t.result.Stop == Placed || t.result.Stop == Failed {
			return t.result, read
		}
		decision.merge(&t.result)
		read |= t.trial.Read
	}
	return decision, read
}
