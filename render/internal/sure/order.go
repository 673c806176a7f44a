package sure

import (
	"cmp"
	"slices"
	"strings"

	"github.com/whypend/whypend/alloc/explain"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/render"
)

// whypend's line has one place for each job. Slurm's order differs from it in two cases:
//
//   - A job with several partitions has a place in each, at that partition's tier. whypend
//     gives it only the best of those places.
//   - Under preemption by QOS, Slurm sorts a job before any that it may preempt, and compares
//     other pairs by priority. At some sites that is no consistent order.
//
// So an answer is in doubt if it rests on the order of two jobs that Slurm compares the other way round.

// An entry is a pending job in one of its queues.
type entry struct {
	job   cluster.Ref
	queue int
}

// A peerKey is equal for entries that whypend and Slurm both put in order of priority.
type peerKey struct {
	qos   string
	queue int
	tier  int64
}

// peers is the first and the last in line of the entries with one peerKey.
type peers struct{ first, last entry }

// ordersMayDiffer reports whether either of the two cases can arise.
func (j *Judge) ordersMayDiffer() bool {
	policy := &j.state.Setup().Policy
	if j.origin.Scheduler != cluster.Slurm || policy.Order != cluster.OrderPriority {
		return false
	}
	for waiting := range j.state.Queue() {
		if policy.Preempt == cluster.PreemptByQOS || strings.Contains(j.state.Job(waiting.Ref).Spec.Queue, ",") {
			return true
		}
	}
	return false
}

// allPeers leaves out the jobs that the scheduler does not put in line.
func (j *Judge) allPeers() []peers {
	if j.peers != nil {
		return j.peers
	}
	j.peers = []peers{}
	if !j.ordersMayDiffer() {
		return j.peers
	}
	index := map[peerKey]int{}
	for waiting := range j.state.Queue() {
		job := j.state.Job(waiting.Ref)
		if job.Spec.Hold || job.Spec.Begin > j.state.Now() || j.state.JudgeAll(job.Spec.After) != cluster.Met {
			continue
		}
		for _, queue := range j.classOf(job).queues {
			e, key := entry{waiting.Ref, queue}, peerKey{job.Spec.QOS, queue, j.state.Tier(waiting.Ref)}
			switch i, known := index[key]; {
			case !known:
				index[key], j.peers = len(j.peers), append(j.peers, peers{e, e})
			case j.compareInTier(e.job, j.peers[i].first.job) < 0:
				j.peers[i].first = e
			case j.compareInTier(e.job, j.peers[i].last.job) > 0:
				j.peers[i].last = e
			}
		}
	}
	return j.peers
}

// orderDoubt objects to a start now that passes a job which Slurm tries first, and to a wait behind one which Slurm tries later.
func (j *Judge) orderDoubt(o explain.Outcome) (doubt string) {
	waits := o.Cause == explain.Priority
	if !waits && o.Cause != explain.Ready {
		return ""
	}
	behindInBoth := false
	for _, p := range j.allPeers() {
		own, competes := j.entryAgainst(o, p.first.queue)
		for _, other := range [...]entry{p.first, p.last} {
			if !competes || other.job == o.Job || j.isAhead(other.job, o.Job) != waits {
				continue
			}
			switch ahead, byQOS := j.isAheadInSlurm(other, own); {
			case ahead == waits:
				behindInBoth = waits
			case byQOS:
				return j.wordOrderDoubt("because of how the site's QOS preempt each other", other.job, waits)
			case doubt == "":
				doubt = j.wordOrderDoubt("because a job with several partitions has a separate place in line for each", other.job, waits)
			}
		}
	}
	// In a long line, one job in the wrong place seldom changes the cause of those behind it.
	if behindInBoth {
		return ""
	}
	return doubt
}

func (j *Judge) wordOrderDoubt(why string, other cluster.Ref, waits bool) string {
	name := render.WordsFor(j.state).Job(j.state.Job(other).ID())
	if waits {
		return "Slurm may try this job before job " + name + ", " + why
	}
	return "Slurm may try job " + name + " before this one, " + why
}

// entryAgainst returns the entry with which a job competes for a queue's hosts, if it has one.
// For a job that starts now, only the queue that it starts in counts.
func (j *Judge) entryAgainst(o explain.Outcome, queue int) (entry, bool) {
	state := j.state
	for _, own := range j.classOf(state.Job(o.Job)).queues {
		if o.Cause == explain.Ready && o.Allocation != nil && o.Allocation.Queue != state.Setup().Queues[own].Name {
			continue
		}
		pair := [2]int{own, queue}
		overlap, known := j.overlaps[pair]
		if !known {
			overlap = state.QueueHosts(own).IntersectionCardinality(state.QueueHosts(queue)) > 0
			j.overlaps[pair] = overlap
		}
		if overlap {
			return entry{o.Job, own}, true
		}
	}
	return entry{}, false
}

// isAhead reports whether pending job a stands before b in whypend's line.
func (j *Judge) isAhead(a, b cluster.Ref) bool {
	return cmp.Or(cmp.Compare(j.state.Tier(b), j.state.Tier(a)), j.compareInTier(a, b)) < 0
}

func (j *Judge) compareInTier(a, b cluster.Ref) int {
	state := j.state
	return cmp.Or(cmp.Compare(state.Priority(b), state.Priority(a)),
		cmp.Compare(state.Job(a).Spec.Submit, state.Job(b).Spec.Submit), state.Job(a).ID().Compare(state.Job(b).ID()))
}

// isAheadInSlurm is Slurm's comparison of two entries. It also reports whether their QOS bear on the order, in Slurm or in whypend.
func (j *Judge) isAheadInSlurm(a, b entry) (ahead, byQOS bool) {
	if setup := j.state.Setup(); setup.Policy.Preempt == cluster.PreemptByQOS {
		qosA, qosB := j.qosOf(a.job), j.qosOf(b.job)
		if preempts := slices.Contains(qosA.Preempts, qosB.Name); preempts || slices.Contains(qosB.Preempts, qosA.Name) {
			return preempts, true
		}
		byQOS = qosA.Behind != qosB.Behind
	}
	return cmp.Or(cmp.Compare(j.tierInSlurm(b), j.tierInSlurm(a)), j.compareInTier(a.job, b.job)) < 0, byQOS
}

// tierInSlurm is the priority of an entry's queue, unless a reservation puts the job before all queues.
func (j *Judge) tierInSlurm(e entry) int64 {
	if tier := j.state.Tier(e.job); tier > j.requestsOf(j.state.Job(e.job))[0].Priority() {
		return tier
	}
	return j.state.Setup().Queues[e.queue].Priority
}

// noQOS stands in for a QOS that is not declared.
var noQOS cluster.QOS

func (j *Judge) qosOf(ref cluster.Ref) *cluster.QOS {
	return cmp.Or(j.state.Setup().FindQOS(j.state.Job(ref).Spec.QOS), &noQOS)
}
