// Package phrase holds wording that traces and answers share.
package phrase

import (
	"cmp"
	"fmt"

	"github.com/whypend/whypend/cluster"
)

// Awaited completes "it waits for ...". The condition is one of cluster.ConditionNames.
func Awaited(job, condition string) string {
	if condition == "singleton" {
		return "its user's earlier jobs of the same name to end"
	}
	if event := map[string]string{"ok": "succeed", "any": "end", "notok": "fail", "start": "start"}[condition]; event != "" {
		return "job " + job + " to " + event
	}
	return "another job"
}

// Together words where the topology wants a job's hosts, from the By and the Max of a trace.Scattered.
func Together(rule string, size int64) string {
	switch {
	case rule == "switches" && size == 1:
		return "under one leaf switch"
	case rule == "switches":
		return fmt.Sprintf("under %d leaf switches", size)
	case rule == "segment":
		return fmt.Sprintf("in segments of %d, each in one block", size)
	case rule == "block" && size == 0:
		return "in the fewest blocks"
	case rule == "block":
		return fmt.Sprintf("in one block of %d", size)
	}
	return "under one top switch"
}

// Queue names the queue that a job's allocation is in. With no allocation it gives those that the job asks for.
func Queue(state *cluster.State, job *cluster.Job, allocation *cluster.Allocation) string {
	queue := job.Spec.Queue
	if allocation != nil {
		queue = allocation.Queue
	}
	return cmp.Or(queue, state.Setup().Queues[0].Name)
}
