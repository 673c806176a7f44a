package alloc

import (
	"slices"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/trace"
)

// session is what the allocator knows of the session in hand, besides its promises.
type session struct {
	number     int
	slotsOnly  bool      // promises are for a number of slots, on no hosts in particular
	shown      []Promise // the promises that Promises has converted so far
	slurmLooks int       // see slurmPlanLooks
	mostShut   uint      // how many hosts the largest blocked queue has
}

// BeginSession forgets the last session's promises.
func (a *Allocator) BeginSession() {
	a.promises.Clear()
	a.gaps.Clear()
	a.session = session{number: a.session.number + 1, slotsOnly: a.onlySlotsMatter(), shown: a.session.shown[:0]}
}

// Plain reports whether promises are for a time only, and pin no hosts.
func (a *Allocator) Plain() bool { return a.session.slotsOnly }

// onlySlotsMatter reports whether the number of free slots alone decides which
// of the jobs that can be offered fit, as in a workload log.
func (a *Allocator) onlySlotsMatter() bool {
	switch {
	case a.options.Filter != nil || !a.state.Uniform():
		return false
	case a.state.Plain():
		return true
	}
	// Some job asks for more than slots. That counts only if it can be offered.
	if a.gated.joined == a.state.Joined() && !slices.ContainsFunc(a.gated.jobs, a.mayBeOffered) {
		return true
	}
	a.gated = gatedJobs{jobs: a.gated.jobs[:0]}
	for w := range a.state.Queue() {
		if a.state.Job(w.Ref).Spec.Plain() {
			continue
		}
		if a.mayBeOffered(w.Ref) {
			return false
		}
		a.gated.jobs = append(a.gated.jobs, w.Ref)
	}
	a.gated.joined = a.state.Joined()
	return true
}

// gatedJobs are all the pending jobs that ask for more than slots, at a time when
// none of them could be offered. They spare each session a walk of the queue.
type gatedJobs struct {
	jobs   []cluster.Ref
	joined int // State.Joined, when they were listed
}

// mayBeOffered reports whether a job can pass its gates in this session. A throttle, or a
// dependency on a start, can open while the session runs.
func (a *Allocator) mayBeOffered(ref cluster.Ref) bool {
	job := a.state.Job(ref)
	opensMidway := func(gate trace.Reason) bool {
		return gate.Kind == trace.Throttle || gate.Kind == trace.Dependency && job.Spec.After.WaitsForAStart()
	}
	return job.State == cluster.Pending && !slices.ContainsFunc(a.rules.Gates(job), func(gate trace.Reason) bool { return !opensMidway(gate) })
}
