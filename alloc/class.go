package alloc

import (
	"github.com/whypend/whypend/alloc/internal/avail"
	"github.com/whypend/whypend/alloc/internal/request"
	"github.com/whypend/whypend/cluster"
)

// A Class is jobs that get the same decision. It can be compared, and be a map's key.
type Class struct {
	jobs   request.Class
	assume Assume
}

// ClassOf returns the jobs that Decide answers as it does this one, under some
// assumptions. It follows from what the rules that bear on the job read.
func (a *Allocator) ClassOf(ref cluster.Ref, assume Assume) Class {
	job, setup := a.state.Job(ref), a.state.Setup()
	// An assumption that changes nothing is always added, so that the class is the same with it and without.
	if len(setup.Limits) == 0 {
		assume |= NoLimits
	}
	if len(setup.Reservations) == 0 && job.Spec.Reservation == "" {
		assume |= NoReservations
	}
	return Class{request.ClassOf(ref, job, a.rules.Reads(ref, avail.Assume(assume))|a.extender.reads()|a.attemptReads(job)), assume}
}

// attemptReads returns what the choice of victims and the topology read of a job.
func (a *Allocator) attemptReads(job *cluster.Job) (reads request.Reads) {
	if a.policy.Preempt == cluster.PreemptByQOS {
		reads |= request.ReadsOwner
	}
	if a.state.SwitchWaitEnds(job.Spec) > a.state.Now() {
		reads |= request.ReadsSpec
	}
	return reads
}

// TestsWhatIsFree reports whether a job's select looks at free amounts, so that
// it may match a busy host and no empty one.
func (a *Allocator) TestsWhatIsFree(ref cluster.Ref) bool {
	return a.catalog.Of(a.state.Job(ref)).TestsFree
}
