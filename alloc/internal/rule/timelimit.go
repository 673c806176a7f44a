package rule

import (
	"cmp"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/trace"
)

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

// LongestTime returns the time limit that a job with a TimeMin gets if there is room for it.
func (t *Trial) LongestTime() int64 {
	longest := min(t.Queue.TimeLimit(t.Spec), t.TimeToDeadline())
	for _, queue := range t.Queue.Queues {
		longest = min(longest, cmp.Or(queue.MaxTime, cluster.Forever))
	}
	return longest
}

// TimeToDeadline returns how long the job may run from the start of the window, or Forever.
func (t *Trial) TimeToDeadline() int64 {
	if t.Spec.FinishBy == 0 || t.Spec.FinishBy <= t.View.From {
		return cluster.Forever
	}
	return t.Spec.FinishBy - t.View.From
}

// RunFor makes it the trial of a job with another time limit.
func (t *Trial) RunFor(length int64) {
	t.View.Length = length
	t.StartAt(t.View.From)
}
