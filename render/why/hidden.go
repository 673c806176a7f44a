package why

import (
	"slices"

	"github.com/whypend/whypend/alloc/explain"
	"github.com/whypend/whypend/cluster"
)

// This file words what can still be seen where other users' jobs are hidden.

// hiddenHosts returns those of the job's hosts that unlisted jobs use, and those that the scheduler keeps for a pending job.
func (c pendingCase) hiddenHosts() (all int, used, planned []cluster.HostID) {
	queue := c.state.QueueIndex(c.request().QueueName)
	if queue < 0 || c.scheduler() != cluster.Slurm {
		return 0, nil, nil
	}
	for id := range c.state.QueueHosts(queue).EachSet() {
		host := c.state.Hardware().Host(cluster.HostID(id))
		all++
		if len(host.Unlisted) > 0 {
			used = append(used, cluster.HostID(id))
		}
		if host.Planned {
			planned = append(planned, cluster.HostID(id))
		}
	}
	return all, used, planned
}

// hiddenJobs says what the nodes show of the jobs that are not listed, if that is why an answer about room is not sure.
func (c pendingCase) hiddenJobs() (sentences []string) {
	aboutRoom := []explain.Cause{explain.Ready, explain.Priority, explain.Fragmentation, explain.Resources, explain.Unknown}
	if c.verdict.Sure() || !slices.Contains(aboutRoom, c.verdict.Cause) {
		return nil
	}
	all, used, planned := c.hiddenHosts()
	if len(used) == 0 {
		return nil
	}
	queue := c.request().Queue
	use := c.say("Jobs that you cannot see run on %d of the %d {hosts} of {queue} %s", len(used), all, queue.Name)
	if queue.MaxTime > 0 {
		use += ", where the longest time limit is " + length(queue.MaxTime)
	}
	sentences = append(sentences, use+".")
	if len(planned) > 0 {
		sentences = append(sentences, c.say("Slurm keeps %s for a pending job (PLANNED). Any other job can start there only if it would end first, so a shorter time limit may help.", c.hosts(planned)))
	}
	return sentences
}

// withoutStart completes "the job ..." for one that may start, although the forecast never starts it.
func (c pendingCase) withoutStart() string {
	if c.awaitsUnusedMinutes() {
		return "starts only if running jobs leave enough of its allocation unused"
	}
	if _, used, _ := c.hiddenHosts(); len(used) > 0 && c.state.AsRead() && c.estimate() < cluster.Forever {
		return "may start " + c.at(c.estimate()) + ", by Slurm's estimate; whypend cannot see when the jobs in its way end"
	}
	return "has no known start: what it waits for has no known end"
}
