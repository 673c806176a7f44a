package why

import (
	"slices"

	"github.com/whypend/whypend/alloc/explain"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/render/why/internal/wording"
)

// This file words what can still be seen where other users' jobs are hidden.

// hiddenHosts returns those of the job's hosts that unlisted jobs use, and those that the scheduler keeps for a pending job.
func (c pendingCase) hiddenHosts() (all int, used, planned []cluster.HostID) {
	queue := c.State.QueueIndex(c.request().QueueName)
	if queue < 0 || c.Scheduler() != cluster.Slurm {
		return 0, nil, nil
	}
	for id := range c.State.QueueHosts(queue).EachSet() {
		host := c.State.Hardware().Host(cluster.HostID(id))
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
	use := c.Say("Jobs that you cannot see run on %d of the %d {hosts} of {queue} %s", len(used), all, queue.Name)
	if queue.MaxTime > 0 {
		use += ", where the longest time limit is " + wording.Length(queue.MaxTime)
	}
	sentences = append(sentences, use+".")
	if len(planned) > 0 {
		sentences = append(sentences, c.Say("Slurm keeps %s for a pending job (PLANNED). "+
			"Any other job can start there only if it would end first, so a shorter time limit may help.", c.Hosts(planned)))
	}
	return sentences
}

// withoutStart completes "the job ..." for one that may start, although the forecast never starts it.
func (c pendingCase) withoutStart() string {
	if c.awaitsUnusedMinutes() {
		return "starts only if running jobs leave enough of its allocation unused"
	}
	if _, used, _ := c.hiddenHosts(); len(used) > 0 && c.State.AsRead() && c.estimate() < cluster.Forever {
		return "may start " + c.At(c.estimate()) + ", by Slurm's estimate; whypend cannot see when the jobs in its way end"
	}
	return "has no known start: what it waits for has no known end"
}
