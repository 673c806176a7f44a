package alloc

import (
	"github.com/whypend/whypend/alloc/internal/avail"
	"github.com/whypend/whypend/alloc/internal/request"
	"github.com/whypend/whypend/alloc/internal/rule"
	"github.com/whypend/whypend/alloc/internal/shortcut"
	"github.com/whypend/whypend/alloc/internal/topology"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/trace"
)

// Assume is a set of changes to the world, under which a decision answers a
// question and starts nothing.
type Assume uint8

// What can be assumed.
const (
	Empty          = Assume(avail.Empty)          // nothing is in use
	AllUp          = Assume(avail.AllUp)          // no host is down or drained
	UpFirst        = Assume(avail.UpFirst)        // with AllUp: those that are up are scanned first
	NoReservations = Assume(avail.NoReservations) // none but the job's own, which has begun
	NoLimits       = Assume(avail.NoLimits)
	NoShared       = Assume(avail.NoShared)     // there is enough of every shared resource that exists
	NoQueueRules   = Assume(avail.NoQueueRules) // every queue that exists admits the job
	NoFaults       = Assume(avail.NoFaults)
)

// A Stop is what kept a job from being placed.
type Stop uint8

// Only a job that is stopped for Room is promised anything.
const (
	Placed Stop = iota
	NotOffered
	OwnReservation
	SharedUsedUp
	OverLimit
	Room
	Failed // an internal error
)

// outranks reports whether a stop is the one to tell when a job has met both.
// That is the one which it met further along, in another queue or alternative.
func (s Stop) outranks(other Stop) bool {
	rank := [...]int8{Placed: 0, NotOffered: 1, OwnReservation: 2, SharedUsedUp: 3, OverLimit: 4, Room: 5, Failed: 6}
	return rank[s] > rank[other]
}

// stopFor returns the stop for a row of the cluster-wide check that is not met.
func stopFor(row *rule.Row) Stop {
	switch {
	case row.Kind.IsLimit():
		return OverLimit
	case row.Promised:
		return Room
	}
	return SharedUsedUp
}

// A Decision is the allocator's answer for one job.
type Decision struct {
	Stop       Stop
	Allocation *cluster.Allocation // if Placed
	TimeLimit  int64               // in the queue that it was placed in
	QOS        string              // if Placed: the one of its several that it runs under
	Reason     trace.Reason        // for any Stop but Room, and for Room where the topology is all that is in the way
	// Inexact says that a placement may exist although none was found.
	Inexact bool
	// Err is pool.ErrAbandoned if the task was given up meanwhile.
	Err error
}

func (d *Decision) merge(other *Decision) {
	if other.Stop.outranks(d.Stop) || d.Stop == NotOffered && d.Reason.Kind == trace.NoReason {
		d.Stop, d.Reason = other.Stop, other.Reason
	}
	d.Inexact = d.Inexact || other.Inexact
}

// Decide looks for room for a job now, in each of its queues that admits it.
// It changes nothing. The record may be nil.
func (a *Allocator) Decide(ref cluster.Ref, assume Assume, record *trace.Record) Decision {
	decision, read := a.decideWith(&a.asItIs, ref, assume, record)
	if assume&^NoFaults == 0 && record == nil && !a.Plain() {
		a.remember(&a.asItIs, ref, &decision, read)
	}
	return decision
}

// decideWith also returns what the rules in the job's way have read.
func (a *Allocator) decideWith(x *indexes, ref cluster.Ref, assume Assume, record *trace.Record) (Decision, request.Reads) {
	job := a.state.Job(ref)
	decision, read := Decision{Stop: NotOffered}, a.extender.reads()
	for _, queue := range a.catalog.Of(job).Queues {
		if refusal := a.rules.Refusal(job, queue, avail.Assume(assume)); refusal.Kind != trace.NoReason {
			decision.merge(&Decision{Stop: NotOffered, Reason: refusal})
			read |= rule.QueueReads
			continue
		}
		t := a.beginWith(x, ref, queue, assume, record)
		t.lengthen()
		t.decide()
		if t.result.Stop == Placed || t.result.Stop == Failed {
			return t.result, read
		}
		decision.merge(&t.result)
		read |= t.trial.Read
	}
	return decision, read
}

// remember spares the jobs of a class the search that one of them has just made in vain.
func (a *Allocator) remember(x *indexes, ref cluster.Ref, decision *Decision, read request.Reads) {
	if decision.Stop != Placed && decision.Stop != Failed && !decision.Inexact && !a.options.Without.Has(shortcut.FailedClasses) {
		x.failures.Add(a.state.Job(ref), a.moment(x), read)
	}
}

// An attempt is one job being tried in one queue. An allocator has one, which
// it uses again and again, so that a decision allocates only its result.
type attempt struct {
	trial  *rule.Trial // has the claims
	plan   plan
	result Decision

	plans    planCounts // of the part in hand
	lastPlan int        // the number of the last plan that was tried
	faults   faults
	record   recorder
	scan     scan

	state    *cluster.State
	catalog  *request.Catalog
	extender *extender
	topology *topology.Map // nil if it is flat
}

type planCounts struct{ generated, tried int }

func newAttempt(a *Allocator) attempt {
	return attempt{state: a.state, catalog: a.catalog, extender: &a.extender, topology: topology.New(a.state), record: recorder{hardware: a.hardware, names: hostNames{hardware: a.hardware}},
		scan: scan{order: hostOrder{state: a.state, pick: a.policy.Pick}}}
}

func (a *Allocator) begin(ref cluster.Ref, queue *request.InQueue, assume Assume) *attempt {
	return a.beginWith(&a.asItIs, ref, queue, assume, nil)
}

func (a *Allocator) beginWith(x *indexes, ref cluster.Ref, queue *request.InQueue, assume Assume, record *trace.Record) *attempt {
	t, job := &a.attempt, a.state.Job(ref)
	a.options.Task.Job(job.Spec.ID, job.Element)
	t.trial = a.rules.Begin(ref, queue, avail.Assume(assume), x.victims)
	t.trial.Work += attemptWork
	t.result, t.faults = Decision{}, faults{}
	if assume&NoFaults == 0 {
		t.faults.injected = job.Spec.Fault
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
	if t.faults.stopDecision(t) {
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

// commit turns the claims into an allocation, and lets go of them.
func (t *attempt) commit(term *request.Term) {
	claims := &t.trial.Claims
	if text, failed := t.faults.at(t, cluster.FaultFinalize); failed {
		t.record.finalizeFailed(t.lastPlan, text)
		t.rollBack(0)
		return
	}
	t.result = Decision{Allocation: t.state.Allocate(t.trial.Queue.QueueName, term.Term, claims.List), TimeLimit: min(t.trial.View.Length, t.trial.TimeToDeadline())}
	t.trial.Bind(t.result.Allocation)
	t.result.QOS = t.trial.QOS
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
		if abandoned(err) {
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

func (t *attempt) dropFilters(keep int) { t.trial.Filters = t.trial.Filters[:keep] }

func (t *attempt) refusesToPlan(p *request.Part) bool {
	if result, text, failed := t.faults.beforePlans(t); failed {
		t.record.noPlan(result, trace.Reason{}, text)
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
	case p.Span.MinHosts > 1 && p.Span.MinHosts > (p.Max+p.Block-1)/p.Block:
		return trace.Reason{Kind: trace.TooFewTasks, Need: int64(p.Span.MinHosts), Free: int64(p.Max)}, true
	}
	return trace.Reason{}, false
}

// quietly runs a search that leaves no mark on the record or the result.
func (t *attempt) quietly(search func() bool) bool {
	record, result, plans, injected := t.record.record, t.result, t.plans, t.faults
	t.record.record, t.faults = nil, faults{}
	ok := search()
	result.Inexact = result.Inexact || t.result.Inexact
	t.record.record, t.result, t.plans, t.faults = record, result, plans, injected
	return ok
}
