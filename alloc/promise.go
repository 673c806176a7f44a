package alloc

import (
	"slices"

	"github.com/whypend/whypend/alloc/internal/avail"
	"github.com/whypend/whypend/alloc/internal/index"
	"github.com/whypend/whypend/alloc/internal/request"
	"github.com/whypend/whypend/alloc/internal/rule"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/trace"
)

// A Promise is a start that later jobs of the same session must not delay.
type Promise struct {
	Job        cluster.Ref
	Start, End int64
	Allocation *cluster.Allocation // nil if it pins no hosts
}

// Meets reports whether a promise that pins hosts takes any of an allocation's before a time.
func (p *Promise) Meets(allocation *cluster.Allocation, before int64) bool {
	return p.Start < before && slices.ContainsFunc(p.Allocation.Shares, func(share cluster.Share) bool {
		_, found := slices.BinarySearchFunc(allocation.Shares, share.Host, func(s cluster.Share, host cluster.HostID) int { return int(s.Host - host) })
		return found
	})
}

// session is what the allocator knows of the session in hand, besides its promises.
type session struct {
	number     int
	slotsOnly  bool      // promises are for a number of slots, on no hosts in particular
	shown      []Promise // as many of the promises as Promises has returned
	slurmLooks int       // see slurmPlanLooks
	mostShut   uint      // the hosts of the largest queue that is blocked
}

// BeginSession forgets the last session's promises.
func (a *Allocator) BeginSession() {
	a.promises.Clear()
	a.gaps.Clear()
	a.session = session{number: a.session.number + 1, slotsOnly: a.onlySlotsMatter(), shown: a.session.shown[:0]}
}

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

// mayBeOffered reports whether a job can pass its gates in this session.
func (a *Allocator) mayBeOffered(ref cluster.Ref) bool {
	job := a.state.Job(ref)
	opensMidway := func(gate trace.Reason) bool {
		return gate.Kind == trace.Throttle || gate.Kind == trace.Dependency && job.Spec.After.WaitsForAStart()
	}
	return job.State == cluster.Pending && !slices.ContainsFunc(a.rules.Gates(job), func(gate trace.Reason) bool { return !opensMidway(gate) })
}

func (a *Allocator) moment(x *indexes) index.Moment {
	return index.Moment{Session: a.session.number, Epoch: x.hosts.Epoch()}
}

// Plain reports whether promises are for a time only, and pin no hosts.
func (a *Allocator) Plain() bool { return a.session.slotsOnly }

// Promises returns those made in this session, until the next begins.
func (a *Allocator) Promises() []Promise {
	for _, promise := range a.promises.Made[len(a.session.shown):] {
		a.session.shown = append(a.session.shown, Promise(promise))
	}
	return a.session.shown
}

// Promise keeps the earliest start of a job that finds no room now. It reports
// false for a job that waits for anything else, or has no known start.
func (a *Allocator) Promise(ref cluster.Ref) (bool, error) {
	if a.Gated(ref) {
		return false, nil
	}
	before := cluster.Forever
	if a.policy.Window > 0 {
		before = a.state.Now() + a.policy.Window + 1
	}
	if a.session.slotsOnly {
		return slices.ContainsFunc(a.queuesOf(ref), func(q *request.InQueue) bool {
			return a.lacksOnlyRoom(ref, q) && a.promises.BookSlots(ref, int64(q.Terms[0].Parts[0].Min), q.LeastTime(a.state.Job(ref).Spec), before)
		}), nil
	}
	if !slices.ContainsFunc(a.queuesOf(ref), func(q *request.InQueue) bool { return a.lacksOnlyRoom(ref, q) }) {
		return false, nil
	}
	start, decision := a.earliest(ref, NoFaults, before, true)
	if decision.Stop != Placed {
		return false, decision.Err
	}
	a.promises.Book(avail.Promise{Job: ref, Start: start, End: cluster.Later(start, decision.TimeLimit), Allocation: decision.Allocation})
	a.gaps.Follow(decision.Allocation)
	return true, nil
}

// Block shuts the hosts of a job's queues for the rest of the session, if the
// job waits for room. It reports whether any host is left open.
func (a *Allocator) Block(ref cluster.Ref) bool {
	for _, queue := range a.queuesOf(ref) {
		if a.Gated(ref) || !a.lacksOnlyRoom(ref, queue) || a.heldByRules(ref) {
			continue
		}
		for _, part := range queue.Terms[0].Parts {
			hosts := a.state.QueueHosts(part.Part.Queue)
			a.promises.Block(hosts, ref)
			a.session.mostShut = max(a.session.mostShut, hosts.Count())
		}
	}
	return a.session.mostShut == 0 || a.session.mostShut < a.hardware.Present().Count()
}

// heldByRules reports whether a job is over a limit that shows only on the
// hosts, or limits and reservations would keep it off even the emptied cluster.
func (a *Allocator) heldByRules(ref cluster.Ref) bool {
	setup := a.state.Setup()
	if len(setup.Limits) > 0 && a.Decide(ref, NoLimits|NoFaults, nil).Stop == Placed {
		return true
	}
	if len(setup.Limits)+len(setup.Reservations) == 0 {
		return false
	}
	start, _ := a.Earliest(ref, Empty|NoFaults)
	return start == cluster.Forever
}

// Blockers returns the jobs that Block has acted on in this session.
func (a *Allocator) Blockers() []cluster.Ref {
	var refs []cluster.Ref
	for _, block := range a.promises.Blocks {
		refs = append(refs, block.Job)
	}
	return slices.Compact(refs)
}

// lacksOnlyRoom reports whether room is all that a job can lack in a queue: the
// queue admits it, it is within its limits and licences, and it could run one day.
func (a *Allocator) lacksOnlyRoom(ref cluster.Ref, queue *request.InQueue) bool {
	if !a.rules.Admits(a.state.Job(ref), queue, 0) || !a.fitsEmptied(ref, queue) {
		return false
	}
	trial := a.begin(ref, queue, NoFaults).trial
	if _, shutOut := trial.OwnReservation(); shutOut {
		return false
	}
	return slices.ContainsFunc(queue.Terms, func(term *request.Term) bool { return len(unmetBy(trial, term)) == 0 })
}

// fitsEmptied reports whether a job would fit in a queue if nothing else were there.
func (a *Allocator) fitsEmptied(ref cluster.Ref, queue *request.InQueue) bool {
	if queue.ID < len(a.possible) && a.possible[queue.ID] != unknown {
		return a.possible[queue.ID] == yes
	}
	t := a.begin(ref, queue, Empty|NoReservations|NoLimits|NoFaults)
	t.decide()
	if !(t.trial.Read | a.extender.reads()).Has(request.ReadsJob | request.ReadsSpec | request.ReadsOwner) {
		a.possible = append(a.possible, make([]knowledge, max(0, queue.ID+1-len(a.possible)))...)
		a.possible[queue.ID] = knowing(t.result.Stop == Placed)
	}
	return t.result.Stop == Placed
}

// unmetBy makes the cluster-wide check of each part of a term by itself. It
// returns the rows that fail, but for those where only a promise is in the way.
func unmetBy(trial *rule.Trial, term *request.Term) (unmet []rule.Row) {
	for _, p := range term.Parts {
		for _, row := range trial.Unmet(rule.Smallest(p)) {
			if !row.Promised {
				unmet = append(unmet, row)
			}
		}
	}
	return unmet
}
