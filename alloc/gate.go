package alloc

import (
	"slices"

	"github.com/whypend/whypend/alloc/internal/avail"
	"github.com/whypend/whypend/alloc/internal/request"
	"github.com/whypend/whypend/alloc/internal/rule"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/trace"
)

// Gated reports whether a job is kept from the allocator by a hold, a
// dependency, its begin time, its deadline or its array's throttle.
func (a *Allocator) Gated(ref cluster.Ref) bool { return a.rules.Gated(a.state.Job(ref)) }

// Gates returns every reason why a job is not offered to the allocator, in the
// order held, dependency, begin, deadline, queue, throttle.
func (a *Allocator) Gates(ref cluster.Ref) []trace.Reason { return a.rules.Gates(a.state.Job(ref)) }

// Deadline returns the reason to give for a job that does not start in time to end by its deadline.
func Deadline(spec *cluster.JobSpec) trace.Reason { return rule.DeadlineOf(spec) }

// WaitsForRoom reports whether a job passes its gates and limits, so that only room, or its turn, can be lacking.
func (a *Allocator) WaitsForRoom(ref cluster.Ref) bool {
	return !a.Gated(ref) && slices.ContainsFunc(a.queuesOf(ref), func(q *request.InQueue) bool { return a.lacksOnlyRoom(ref, q) })
}

// lacksOnlyRoom reports whether room is all that a job can lack in a queue: the
// queue admits it, it is within its limits and licences, and it could run one day.
func (a *Allocator) lacksOnlyRoom(ref cluster.Ref, queue *request.InQueue) bool {
	if !a.admits(ref, queue, 0) || !a.fitsEmptied(ref, queue) {
		return false
	}
	trial := a.begin(ref, queue, NoFaults).trial
	if _, shutOut := trial.OwnReservation(); shutOut {
		return false
	}
	return slices.ContainsFunc(queue.Terms, func(term *request.Term) bool { return len(unmetBy(trial, term)) == 0 })
}

// fitsEmptied reports whether a job would fit in a queue if nothing else were there.
func (a *Allocator) fitsEmptied(ref cluster.Ref, queue *request.InQueue) bool {
	if queue.ID < len(a.possible) && a.possible[queue.ID] != unknown {
		return a.possible[queue.ID] == yes
	}
	t := a.begin(ref, queue, Empty|NoReservations|NoLimits|NoFaults)
	t.decide()
	// The answer holds for every job with this request, unless a rule has told this job from the others.
	if !(t.trial.Read | a.extender.reads()).Has(request.ReadsJob | request.ReadsSpec | request.ReadsOwner) {
		a.possible = append(a.possible, make([]knowledge, max(0, queue.ID+1-len(a.possible)))...)
		a.possible[queue.ID] = knowing(t.result.Stop == Placed)
	}
	return t.result.Stop == Placed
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
