package rule

import (
	"slices"
	"strconv"

	"github.com/whypend/whypend/alloc/internal/avail"
	"github.com/whypend/whypend/alloc/internal/request"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/trace"
)

// Gated reports whether a gate keeps a job from the allocator. It leaves the job's queues to the decision.
func (r *Rules) Gated(job *cluster.Job) bool {
	for i := range r.gates {
		if g := &r.gates[i]; !g.byQueue && g.closed(r, job) {
			return true
		}
	}
	return false
}

// Gates returns the reason of every gate that is closed to a job.
func (r *Rules) Gates(job *cluster.Job) (reasons []trace.Reason) {
	for _, g := range r.gates {
		if g.closed(r, job) {
			reasons = append(reasons, g.reason(r, job))
		}
	}
	return reasons
}

func heldGate() gate {
	return gate{
		closed: func(_ *Rules, job *cluster.Job) bool { return job.Spec.Hold },
		reason: func(*Rules, *cluster.Job) trace.Reason { return trace.Reason{Kind: trace.Held} },
	}
}

func dependencyGate() gate {
	return gate{
		closed: func(r *Rules, job *cluster.Job) bool { return job.Spec.After != nil && !r.met(job.Spec.After) },
		reason: func(r *Rules, job *cluster.Job) trace.Reason {
			reason, verdict := trace.Reason{Kind: trace.Dependency}, r.state.JudgeAll(job.Spec.After)
			if verdict == cluster.Failed {
				reason.Kind = trace.DependencyNever
			}
			for _, condition := range job.Spec.After.Conditions {
				if own, _ := r.state.Judge(condition); own == verdict {
					reason.By, reason.Detail = condition.Job.String(), condition.Kind.String()
					break
				}
			}
			return reason
		},
	}
}

// met reports whether a dependency is met. It remembers the last one that was met for good,
// because the elements of an array share theirs, and judging it may take a look at every
// element of another array.
func (r *Rules) met(after *cluster.Dependency) bool {
	if after == r.lastMet {
		return true
	}
	met := r.state.JudgeAll(after) == cluster.Met
	if met && !after.WaitsForAStart() { // a start can be undone by a requeue, an end cannot
		r.lastMet = after
	}
	return met
}

func beginGate() gate {
	return gate{
		closed: func(r *Rules, job *cluster.Job) bool { return job.Spec.Begin != 0 && job.Spec.Begin > r.state.Now() },
		reason: func(_ *Rules, job *cluster.Job) trace.Reason {
			return trace.Reason{Kind: trace.Begin, At: job.Spec.Begin}
		},
	}
}

// deadlineGate closes for good once a job could no longer end in time.
func deadlineGate() gate {
	return gate{
		closed: func(r *Rules, job *cluster.Job) bool {
			return job.Spec.FinishBy != 0 && r.state.Now() > job.Spec.LastStart()
		},
		reason: func(_ *Rules, job *cluster.Job) trace.Reason { return DeadlineOf(job.Spec) },
	}
}

// DeadlineOf returns the reason for a job that does not start in time.
func DeadlineOf(spec *cluster.JobSpec) trace.Reason {
	return trace.Reason{Kind: trace.PastDeadline, At: spec.LastStart(), Until: spec.FinishBy}
}

func throttleGate() gate {
	return gate{
		closed: (*Rules).Throttled,
		reason: func(_ *Rules, job *cluster.Job) trace.Reason {
			return trace.Reason{Kind: trace.Throttle, By: strconv.FormatInt(job.Spec.ID, 10), Max: int64(job.Spec.Throttle)}
		},
	}
}

// Throttled reports whether a job's array runs as many elements as it may.
func (r *Rules) Throttled(job *cluster.Job) bool {
	return job.Spec.Throttle > 0 && r.Usage.runningElements(job.Spec.ID) >= job.Spec.Throttle
}

// queueGate is closed if every one of a job's queues refuses it.
func queueGate() gate {
	return gate{
		byQueue: true,
		closed:  (*Rules).RefusedByAll,
		reason:  func(r *Rules, job *cluster.Job) trace.Reason { return r.Refusal(job, r.catalog.Of(job).Queues[0], 0) },
	}
}

// RefusedByAll reports whether none of a job's queues admits it.
func (r *Rules) RefusedByAll(job *cluster.Job) bool {
	return !slices.ContainsFunc(r.catalog.Of(job).Queues, func(q *request.InQueue) bool { return r.Admits(job, q, 0) })
}

// QueueReads is what Refusal reads.
const QueueReads = request.ReadsOwner | request.ReadsTime

// Admits reports whether a queue takes a job.
func (r *Rules) Admits(job *cluster.Job, q *request.InQueue, assume avail.Assume) bool {
	return r.Refusal(job, q, assume).Kind == trace.NoReason
}

// Refusal says why a queue will not take a job, if it will not.
func (r *Rules) Refusal(job *cluster.Job, q *request.InQueue, assume avail.Assume) trace.Reason {
	if q.Unknown.Kind != trace.NoReason || assume.Has(avail.NoQueueRules) {
		return q.Unknown
	}
	spec := job.Spec
	if account := r.state.Account(spec.Account); account != nil && !account.Users.Admits(spec.User) {
		return trace.Reason{Kind: trace.AccountShutsOut, By: spec.Account, Detail: spec.User}
	}
	limit := q.LeastTime(spec)
	for _, queue := range q.Queues {
		switch {
		case queue.Stopped:
			return trace.Reason{Kind: trace.QueueStopped, By: queue.Name}
		case !queue.Users.Admits(spec.User):
			return trace.Reason{Kind: trace.QueueShutsOut, By: queue.Name, Detail: "user " + spec.User}
		case len(queue.Accounts) > 0 && !queue.Accounts.Admits(r.state.Lineage(spec.Account)...):
			return trace.Reason{Kind: trace.QueueShutsOut, By: queue.Name, Detail: named("account", spec.Account)}
		case !admitsQOS(queue, spec.QOS):
			return trace.Reason{Kind: trace.QueueShutsOut, By: queue.Name, Detail: named("QOS", spec.QOS)}
		case queue.MaxTime > 0 && limit > queue.MaxTime:
			return trace.Reason{Kind: trace.QueueTime, By: queue.Name, Need: limit, Max: queue.MaxTime}
		}
	}
	return q.HostBound
}

func named(kind, name string) string {
	if name == "" {
		return "jobs with no " + kind
	}
	return kind + " " + name
}
