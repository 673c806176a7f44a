package alloc

import (
	"slices"

	"github.com/whypend/whypend/alloc/internal/avail"
	"github.com/whypend/whypend/alloc/internal/request"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/trace"
)

// Gated reports whether a job is kept from the allocator by a hold, a
// dependency, its begin time or its array's throttle.
func (a *Allocator) Gated(ref cluster.Ref) bool { return a.rules.Gated(a.state.Job(ref)) }

// Gates returns every reason why a job is not offered to the allocator, in the
// order held, dependency, begin, queue, throttle.
func (a *Allocator) Gates(ref cluster.Ref) []trace.Reason { return a.rules.Gates(a.state.Job(ref)) }

// WaitsForRoom reports whether a job passes its gates and limits, so that only room, or its turn, can be lacking.
func (a *Allocator) WaitsForRoom(ref cluster.Ref) bool {
	if a.Gated(ref) {
		return false
	}
	for _, queue := range a.queuesOf(ref) {
		if a.lacksOnlyRoom(ref, queue) {
			return true
		}
	}
	return false
}

// QueueGate returns the first queue's refusal if every queue of the job refuses it.
func (a *Allocator) QueueGate(ref cluster.Ref) trace.Reason {
	if job := a.state.Job(ref); a.rules.RefusedByAll(job) {
		return a.rules.Refusal(job, a.queuesOf(ref)[0], 0)
	}
	return trace.Reason{}
}

// AllAdmit reports whether every one of a job's queues admits it.
func (a *Allocator) AllAdmit(ref cluster.Ref) bool {
	return !slices.ContainsFunc(a.queuesOf(ref), func(q *request.InQueue) bool { return !a.admits(ref, q, 0) })
}

func (a *Allocator) admits(ref cluster.Ref, queue *request.InQueue, assume Assume) bool {
	return a.rules.Admits(a.state.Job(ref), queue, avail.Assume(assume))
}

// firstAdmitting returns the first of a job's queues that admits it, else its first.
func (a *Allocator) firstAdmitting(ref cluster.Ref, assume Assume) *request.InQueue {
	queues := a.queuesOf(ref)
	return queues[max(0, slices.IndexFunc(queues, func(q *request.InQueue) bool { return a.admits(ref, q, assume) }))]
}

// OwnReservation says why a job cannot be in the reservation that it names now, if it cannot.
func (a *Allocator) OwnReservation(ref cluster.Ref) trace.Reason {
	if a.state.Job(ref).Spec.Reservation == "" {
		return trace.Reason{}
	}
	queue := a.firstAdmitting(ref, 0)
	if queue.Terms == nil {
		return trace.Reason{}
	}
	reason, _ := a.begin(ref, queue, NoLimits|NoFaults).trial.OwnReservation()
	return reason
}

// ReservationsOn returns the reservations of others that a job would run into
// if it started now on some hosts, in one of its queues.
func (a *Allocator) ReservationsOn(ref cluster.Ref, queue string, hosts []cluster.HostID) []trace.Reason {
	queues := a.queuesOf(ref)
	i := slices.IndexFunc(queues, func(q *request.InQueue) bool { return q.QueueName == queue })
	return a.begin(ref, queues[max(0, i)], NoLimits|NoFaults).trial.ReservationsOn(hosts)
}
