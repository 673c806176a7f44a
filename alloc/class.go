package alloc

import (
	"github.com/whypend/whypend/alloc/internal/avail"
	"github.com/whypend/whypend/alloc/internal/request"
	"github.com/whypend/whypend/alloc/internal/shortcut"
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
	// An assumption that changes nothing is made always, so that one answer serves with it and without.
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

// Hopeless reports, at next to no cost, that a job is sure to find no room now.
// So then is a job with the same request and a longer time limit.
func (a *Allocator) Hopeless(w cluster.Waiting) bool {
	if int64(w.LeastSlots) > a.state.OpenSlots() {
		return true
	}
	job := a.state.Job(w.Ref)
	if slots := a.promises.Profile(cluster.Slots); slots != nil && job.Spec.LeastTime() != 0 {
		return !slots.HoldsFromNow(int64(w.LeastSlots), cluster.Later(a.state.Now(), job.Spec.LeastTime()))
	}
	fails, _ := a.asItIs.failures.Cover(job, a.moment(&a.asItIs))
	return fails
}

// HopelessForOwner reports, at next to no cost, that a job is sure to fail as another of its owner's has.
func (a *Allocator) HopelessForOwner(ref cluster.Ref) bool {
	return a.asItIs.failures.CoverOwner(a.state.Job(ref), a.moment(&a.asItIs))
}

// NoTwinCanStart reports whether the rest of the session is sure to start no
// job with the same request, whatever its time limit; of a throttled array, no
// element with the same throttle.
func (a *Allocator) NoTwinCanStart(w cluster.Waiting) bool {
	job := a.state.Job(w.Ref)
	_, anyTime := a.asItIs.failures.Cover(job, a.moment(&a.asItIs))
	return int64(w.LeastSlots) > a.state.OpenSlots() || anyTime || a.rules.Throttled(job)
}

// HasVictims reports whether any running job is one that a pending job may evict.
func (a *Allocator) HasVictims(ref cluster.Ref) bool {
	return a.withoutVictimsOf(ref) != &a.asItIs
}

// HopelessByEviction reports that a job that HasVictims would find no room even
// with all of them gone. So then would a longer job with the same request and,
// if anyTime is set, a shorter one too.
func (a *Allocator) HopelessByEviction(ref cluster.Ref) (hopeless, anyTime bool) {
	if a.options.Without.Has(shortcut.VictimsFirst) {
		return false, false
	}
	x, job := a.withoutVictimsOf(ref), a.state.Job(ref)
	if known, _ := x.failures.Cover(job, a.moment(x)); !known {
		// Victims give back their shares of limits too, so limits are left to the real decision.
		decision, read := a.decideWith(x, ref, NoLimits|NoFaults, nil)
		a.remember(x, ref, &decision, read)
	}
	return x.failures.Cover(job, a.moment(x))
}

// withoutVictimsOf returns the indexes that count as gone all whom a job may evict from its highest queue.
func (a *Allocator) withoutVictimsOf(ref cluster.Ref) *indexes {
	return a.victimsIn(ref, a.queuesOf(ref)[0])
}
