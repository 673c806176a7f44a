package rule

import (
	"cmp"

	"github.com/whypend/whypend/cluster"
)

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

// RunFor gives the trial's window another length.
func (t *Trial) RunFor(length int64) {
	t.View.Length = length
	t.StartAt(t.View.From)
}
