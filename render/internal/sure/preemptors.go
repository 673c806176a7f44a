package sure

import (
	"cmp"
	"slices"

	"github.com/whypend/whypend/alloc/explain"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/render"
)

// Under preemption by QOS, Slurm sorts a pending job before any that it may preempt, and compares
// all other pairs by priority. At some sites that is no consistent order, and then no line that
// whypend makes can follow it for every pair of jobs.

// A qosGroup is the waiting jobs of one QOS in one queue, by the first and the last of them in line.
type qosGroup struct {
	qos         string
	queue       int
	first, last cluster.Ref
}

// qosGroups leaves out the jobs that the scheduler does not put in line.
func (j *Judge) qosGroups() []qosGroup {
	if j.groups != nil {
		return j.groups
	}
	j.groups = []qosGroup{}
	for waiting := range j.state.Queue() {
		ref, job := waiting.Ref, j.state.Job(waiting.Ref)
		if job.Spec.Hold || job.Spec.Begin > j.state.Now() || j.state.JudgeAll(job.Spec.After) != cluster.Met {
			continue
		}
		for _, queue := range j.classOf(job).queues {
			i := slices.IndexFunc(j.groups, func(g qosGroup) bool { return g.queue == queue && g.qos == job.Spec.QOS })
			switch {
			case i < 0:
				j.groups = append(j.groups, qosGroup{job.Spec.QOS, queue, ref, ref})
			case j.isAhead(ref, j.groups[i].first):
				j.groups[i].first = ref
			case j.isAhead(j.groups[i].last, ref):
				j.groups[i].last = ref
			}
		}
	}
	return j.groups
}

// orderDoubt objects to an answer that rests on the order of two jobs which Slurm compares the other way round.
func (j *Judge) orderDoubt(o explain.Outcome) string {
	state := j.state
	if j.origin.Scheduler != cluster.Slurm || state.Setup().Policy.Preempt != cluster.PreemptByQOS ||
		o.Cause != explain.Priority && o.Cause != explain.Ready {
		return ""
	}
	sharesHosts := func(g qosGroup) bool {
		return slices.ContainsFunc(j.classOf(state.Job(o.Job)).queues, func(queue int) bool {
			return state.QueueHosts(queue).IntersectionCardinality(state.QueueHosts(g.queue)) > 0
		})
	}
	for _, g := range j.qosGroups() {
		for _, other := range [...]cluster.Ref{g.first, g.last} {
			ahead := j.isAhead(other, o.Job)
			if other == o.Job || ahead != (o.Cause == explain.Priority) || ahead == j.isAheadInSlurm(other, o.Job) || !sharesHosts(g) {
				continue
			}
			name := render.WordsFor(state).Job(state.Job(other).ID())
			if ahead {
				return "because of how the site's QOS preempt each other, Slurm may try it before job " + name
			}
			return "because of how the site's QOS preempt each other, Slurm may try job " + name + " before it"
		}
	}
	return ""
}

// isAheadInSlurm is isAhead by Slurm's comparison of just those two jobs.
func (j *Judge) isAheadInSlurm(a, b cluster.Ref) bool {
	state := j.state
	jobA, jobB := state.Job(a), state.Job(b)
	qosA, qosB := cmp.Or(state.Setup().FindQOS(jobA.Spec.QOS), &noQOS), cmp.Or(state.Setup().FindQOS(jobB.Spec.QOS), &noQOS)
	switch {
	case slices.Contains(qosA.Preempts, qosB.Name):
		return true
	case slices.Contains(qosB.Preempts, qosA.Name):
		return false
	case qosA.Behind == qosB.Behind:
		return j.isAhead(a, b)
	}
	return cmp.Or(cmp.Compare(j.requestsOf(jobB)[0].Priority(), j.requestsOf(jobA)[0].Priority()), j.compareInTier(a, b)) < 0
}

// noQOS stands in for a QOS that is not declared.
var noQOS cluster.QOS
