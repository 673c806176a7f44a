package alloc

import (
	"github.com/whypend/whypend/alloc/internal/index"
	"github.com/whypend/whypend/alloc/internal/request"
	"github.com/whypend/whypend/alloc/internal/shortcut"
	"github.com/whypend/whypend/cluster"
)

// The methods in this file tell the scheduler, without a search, that a job will fail.
// False means only that this is not known.

// remember spares the jobs of a class the search that one of them has just made in vain.
func (a *Allocator) remember(x *indexes, ref cluster.Ref, decision *Decision, read request.Reads) {
	if decision.Stop != Placed && decision.Stop != Failed && !decision.Inexact && !a.options.Without.Has(shortcut.FailedClasses) {
		x.failures.Add(a.state.Job(ref), a.moment(x), read)
	}
}

func (a *Allocator) moment(x *indexes) index.Moment {
	return index.Moment{Session: a.session.number, Epoch: x.hosts.Epoch()}
}

// Hopeless reports, at next to no cost, that a job is sure to find no room now.
// A job with the same request and a longer time limit then finds none either.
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

// NoTwinCanStart reports whether the rest of the session is sure to start no job
// with the same request, whatever its time limit. For an element of a throttled
// array, that holds only for the other elements.
func (a *Allocator) NoTwinCanStart(w cluster.Waiting) bool {
	job := a.state.Job(w.Ref)
	_, anyTime := a.asItIs.failures.Cover(job, a.moment(&a.asItIs))
	return int64(w.LeastSlots) > a.state.OpenSlots() || anyTime || a.rules.Throttled(job)
}

// HopelessByEviction reports that a job that HasVictims would find no room even
// with all of them gone. A longer job with the same request would then find none
// either. If anyTime is set, nor would a shorter one.
func (a *Allocator) HopelessByEviction(ref cluster.Ref) (hopeless, anyTime bool) {
	if a.options.Without.Has(shortcut.VictimsFirst) || a.rightsDependOnChoice(ref) {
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
