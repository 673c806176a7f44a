package alloc

import (
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/trace"
)

// Preempt is State.Preempt.
func (a *Allocator) Preempt(ref, by cluster.Ref) {
	before := *a.state.Job(ref)
	a.state.Preempt(ref, by)
	a.accountAnew(ref, &before)
	a.followSuspended()
}

// DecideSuspending is Decide with the slots of some victims free. If that places
// the job they are suspended, and the job must be started. Then call PlanResumes.
func (a *Allocator) DecideSuspending(ref cluster.Ref, victims []Victim, record *trace.Record) Decision {
	a.supposeGone(victims...)
	decision, _ := a.decideWith(a.supposed(), ref, 0, record)
	a.supposeBack(victims...)
	if decision.Stop != Placed {
		return decision
	}
	for _, v := range victims {
		before := *a.state.Job(v.Job)
		if givenUp, more := a.slotsToGiveUp(&before, decision.Allocation); more {
			a.state.SuspendFor(v.Job, ref, givenUp)
			if before.State == cluster.Running {
				a.suspended = append(a.suspended, suspendedJob{v.Job, before})
			}
			a.followSuspended()
		}
	}
	return decision
}

// slotsToGiveUp returns, for each share of a victim, the slots that it must have given up
// for an allocation to fit on that host. It reports whether any is more than it has so far.
func (a *Allocator) slotsToGiveUp(victim *cluster.Job, wanted *cluster.Allocation) (givenUp []int64, more bool) {
	for i, share := range victim.Allocation.Shares {
		slots := victim.GivenUp(i)
		if at, shared := shareOn(wanted, share.Host); shared {
			lacking := max(0, wanted.Amount(at, cluster.Slots)-a.state.Free(cluster.Slots, share.Host))
			slots = min(slots+lacking, victim.Allocation.Amount(i, cluster.Slots))
		}
		givenUp, more = append(givenUp, slots), more || slots > victim.GivenUp(i)
	}
	return givenUp, more
}

// PlanResumes is State.PlanResumes.
func (a *Allocator) PlanResumes() {
	a.state.PlanResumes()
	a.followSuspended()
}

// A suspendedJob is a copy of a suspended job, as the allocator last accounted for it.
type suspendedJob struct {
	ref cluster.Ref
	job cluster.Job
}

// followSuspended accounts anew for the suspended jobs that have taken slots back, resumed, or got
// another deadline. The state does those things by itself whenever a job ends.
func (a *Allocator) followSuspended() {
	for i := range a.suspended {
		old := &a.suspended[i]
		if job := a.state.Job(old.ref); job.OnHosts() && (job.Suspension != old.job.Suspension || job.Deadline != old.job.Deadline) {
			a.accountAnew(old.ref, &old.job)
		}
	}
	a.suspended = a.suspended[:0]
	for _, ref := range a.state.SuspendedJobs() {
		a.suspended = append(a.suspended, suspendedJob{ref, *a.state.Job(ref)})
	}
}
