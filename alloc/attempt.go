package alloc

import (
	"errors"

	"github.com/whypend/whypend/alloc/internal/avail"
	"github.com/whypend/whypend/alloc/internal/request"
	"github.com/whypend/whypend/alloc/internal/rule"
	"github.com/whypend/whypend/alloc/internal/topology"
	"github.com/whypend/whypend/alloc/pool"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/trace"
)

// An attempt is one job being tried in one queue. An allocator has one, which
// it uses again and again, so that a decision allocates only its result.
type attempt struct {
	trial  *rule.Trial // has the claims
	plan   plan
	result Decision

	plans    planCounts    // of the part in hand
	lastPlan int           // the number of the last plan that was tried
	fault    cluster.Fault // the one that is injected; see fault.go
	record   recorder
	scan     scan

	state    *cluster.State
	catalog  *request.Catalog
	extender *extender
	topology *topology.Map // nil if it is flat
}

type planCounts struct{ generated, tried int }

func newAttempt(a *Allocator) attempt {
	return attempt{
		state: a.state, catalog: a.catalog, extender: &a.extender, topology: topology.New(a.state),
		record: recorder{hardware: a.hardware, names: hostNames{hardware: a.hardware}},
		scan:   scan{order: hostOrder{state: a.state, pick: a.policy.Pick}},
	}
}

// begin starts an untraced attempt on the cluster as it is. It lasts until the next one begins.
func (a *Allocator) begin(ref cluster.Ref, queue *request.InQueue, assume Assume) *attempt {
	return a.beginWith(&a.asItIs, ref, queue, assume, nil)
}

func (a *Allocator) beginWith(x *indexes, ref cluster.Ref, queue *request.InQueue, assume Assume, record *trace.Record) *attempt {
	t, job := &a.attempt, a.state.Job(ref)
	a.options.Task.Job(job.Spec.ID, job.Element)
	t.trial = a.rules.Begin(ref, queue, avail.Assume(assume), x.victims)
	t.trial.Work += attemptWork
	t.result, t.fault = Decision{}, cluster.NoFault
	if assume&NoFaults == 0 {
		t.fault = job.Spec.Fault
	}
	t.record.record, t.record.trial = record, t.trial
	t.scan.trial, t.scan.index = t.trial, x.hosts
	return t
}

// stop notes why something failed.
func (t *attempt) stop(stop Stop, reason trace.Reason) {
	if stop.outranks(t.result.Stop) {
		t.result.Stop, t.result.Reason = stop, reason
	}
}

// fail ends the attempt with an internal error.
func (t *attempt) fail(text string) { t.stop(Failed, trace.Reason{Kind: trace.Failure, Detail: text}) }

func (t *attempt) failed() bool { return t.result.Stop == Failed }

func (t *attempt) outcome(placed bool) trace.Result {
	if !placed && t.failed() {
		return trace.Errored
	}
	return resultOf(placed)
}

func resultOf(met bool) trace.Result {
	if met {
		return trace.Met
	}
	return trace.Unmet
}

// decide tries the alternatives in order, and leaves the answer in t.result.
func (t *attempt) decide() {
	if t.hangOrPanic() {
		return
	}
	if reason, shutOut := t.trial.OwnReservation(); shutOut {
		t.record.refusedAtOnce(reason)
		t.stop(OwnReservation, reason)
		return
	}
	terms, chosen := t.trial.Queue.Terms, 0
	for i := 0; i < len(terms) && chosen == 0 && !t.failed(); i++ {
		if t.tryAlternative(i) {
			chosen = i + 1
		}
	}
	t.record.alternativeChosen(chosen, len(terms))
	if chosen == 0 {
		t.stop(NotOffered, t.trial.Queue.HostBound)
		return
	}
	t.commit(terms[chosen-1])
}

// lengthen is for a job that would accept a shorter time limit, its TimeMin. If the job
// fits with its whole limit, the trial goes on with that. Otherwise it goes on with
// the shortest, which is what Slurm's backfill then gives the job.
func (t *attempt) lengthen() {
	if t.trial.Spec.TimeMin == 0 {
		return
	}
	least, longest := t.trial.View.Length, t.trial.LongestTime()
	if longest <= least {
		return
	}
	t.trial.RunFor(longest)
	if !t.quietly(func() bool { t.decide(); return t.result.Stop == Placed }) {
		t.trial.RunFor(least)
	}
}

// commit turns the claims into an allocation, and lets go of them.
func (t *attempt) commit(term *request.Term) {
	claims := &t.trial.Claims
	if text, failed := t.failOnFault(cluster.FaultFinalize); failed {
		t.record.finalizeFailed(t.lastPlan, text)
		t.rollBack(0)
		return
	}
	allocation := t.state.Allocate(t.trial.Queue.QueueName, term.Term, claims.List)
	t.trial.Bind(allocation)
	t.result = Decision{Allocation: allocation, TimeLimit: min(t.trial.View.Length, t.trial.TimeToDeadline()), QOS: t.trial.QOS}
	t.record.committed(t.lastPlan)
	claims.Truncate(0)
}

// rollBack gives up all claims but the first so many.
func (t *attempt) rollBack(keep int) {
	t.record.rolledBack(keep)
	t.trial.Claims.Truncate(keep)
}

// tryAlternative leaves the claims of one of the job's terms in place if it can be placed.
func (t *attempt) tryAlternative(i int) (placed bool) {
	if magnets := t.trial.Magnets(); len(magnets) > 0 {
		return t.tryEachSide(i, magnets)
	}
	terms := t.trial.Queue.Terms
	term := terms[i]
	if len(terms) > 1 && !t.trial.Assume.Has(avail.NoQueueRules) {
		if bound := term.HostBound(); bound.Kind != trace.NoReason {
			t.record.alternativeSkipped(i+1, len(terms), bound)
			return false
		}
	}
	t.record.enterTerm(term, i+1, len(terms))
	if term.Compound {
		placed = t.placeCompound(term)
	} else {
		t.trial.Claims.Member = 0
		placed = t.placePart(term.Parts[0], 0)
	}
	t.record.leave()
	return placed
}

// tryEachSide places an alternative inside the first of some magnetic reservations that holds it, or else outside them all.
func (t *attempt) tryEachSide(alternative int, magnets []int) bool {
	try := func() bool { return t.tryAlternative(alternative) }
	for _, magnet := range magnets {
		if t.quietly(func() bool { return t.trial.OnSide(magnet, try) }) {
			t.trial.Claims.Truncate(0)
			return t.trial.OnSide(magnet, try)
		}
	}
	return t.trial.OnSide(rule.Outside, try)
}

// placePart places a single requirement, or a member that has so many others after it.
func (t *attempt) placePart(p *request.Part, after int) bool {
	t.record.partBegun(p)
	placed := t.checkCluster(p) && t.search(p)
	if placed {
		after = 0
	}
	t.record.requirementEnded(t.outcome(placed), after)
	return placed
}

// checkCluster makes the cluster-wide check, at the part's smallest size.
func (t *attempt) checkCluster(p *request.Part) bool {
	want := rule.Smallest(p)
	t.record.clusterCheck(want)
	unmet := t.trial.Unmet(want)
	if len(unmet) > 0 {
		t.stop(stopFor(&unmet[0]), unmet[0].Reason)
	}
	return len(unmet) == 0
}

// search tries a part's plans until one is filled.
func (t *attempt) search(p *request.Part) bool {
	t.plans = planCounts{}
	if t.refusesToPlan(p) {
		return false
	}
	defer t.dropFilters(len(t.trial.Filters))
	if err := t.extender.addFilter(t.trial, p); err != nil {
		if errors.Is(err, pool.ErrAbandoned) {
			t.fail("given up")
			t.result.Err = err
			return false
		}
		// The scan still runs, so that the hosts get their verdicts.
		defer t.fail(err.Error())
	}
	candidates := t.scan.begin(p)
	t.record.scanBegun(&t.scan.order)
	if t.tryGroups(p, candidates) {
		return true
	}
	t.result.Inexact = t.result.Inexact || t.plans.generated >= MaxPlans
	if t.result.Stop == Placed {
		t.result.Stop = Room
	}
	t.record.searchFailed(t.plans, t.result.Inexact)
	return false
}

// dropFilters takes all but the first so many filters off the trial.
func (t *attempt) dropFilters(keep int) { t.trial.Filters = t.trial.Filters[:keep] }

// refusesToPlan reports, and records, that a part gets no plan at all.
func (t *attempt) refusesToPlan(p *request.Part) bool {
	switch t.fault {
	case cluster.FaultDecline:
		t.record.noPlan(trace.Declined, trace.Reason{}, t.failInjected())
		return true
	case cluster.FaultGenerate:
		t.record.noPlan(trace.GeneratorFailed, trace.Reason{}, t.failInjected())
		return true
	}
	reason, impossible := noPlanFor(p)
	if impossible {
		t.stop(Room, reason)
		t.record.noPlan(trace.NoneGenerated, reason, "")
	}
	return impossible
}

// noPlanFor says why no plan can be made for a part, whatever the hosts have.
func noPlanFor(p *request.Part) (trace.Reason, bool) {
	switch {
	case len(p.Unknown) > 0:
		return trace.Reason{Kind: trace.UnknownResource, Resource: p.Unknown[0]}, true
	case p.Missing != "":
		return trace.Reason{Kind: trace.RequiredHost, By: p.Place.Include, Detail: p.Missing}, true
	case p.Span.MinHosts > 1 && p.Span.MinHosts > p.BlocksNeeded(p.Max):
		return trace.Reason{Kind: trace.TooFewTasks, Need: int64(p.Span.MinHosts), Free: int64(p.Max)}, true
	}
	return trace.Reason{}, false
}

// quietly runs a search with no record and no fault, and then restores the result.
// Only the search's claims stay, and the fact that it was inexact.
func (t *attempt) quietly(search func() bool) bool {
	record, result, plans, fault := t.record.record, t.result, t.plans, t.fault
	t.record.record, t.fault = nil, cluster.NoFault
	ok := search()
	result.Inexact = result.Inexact || t.result.Inexact
	t.record.record, t.result, t.plans, t.fault = record, result, plans, fault
	return ok
}
