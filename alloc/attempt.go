package alloc

import (
	"errors"

	"github.com/bits-and-blooms/bitset"

	"github.com/whypend/whypend/alloc/pool"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/trace"
)

// An attempt is one job being tried in one queue. An allocator has one, which
// it uses again and again, so that a decision allocates only its result.
type attempt struct {
	*Allocator
	question
	scratch
}

// A question is what an attempt is about, and how far it has come.
type question struct {
	ref    cluster.Ref
	spec   *cluster.JobSpec
	option *option
	assume Assume
	record *trace.Record
	fault  cluster.Fault

	length, from, until int64
	present             bool // the window starts now, on the cluster as it is
	unplanned           bool // it looks past promises and reservations
	meters              []*meter
	hostLimits          bool // some meter tells hosts apart
	cached, favoured    *bitset.BitSet

	result   Decision
	personal bool // it failed for a reason that a twin with another owner may not have
	byWindow bool // a promise or a reservation took room from it
	member   int16
	plans    planCounts // of the part in hand
	tally    [trace.VerdictKinds]int
	lastPlan int
	unfilled []trace.Entry // the reasons of the last unfilled position, if it is traced
}

type planCounts struct {
	generated, tried int
	unhoused         int // the tasks of the plan in hand that no offer has room for
}

// scratch is the buffers that attempts pass on to each other.
type scratch struct {
	marks         []mark // by host
	claims        []cluster.Claim
	kept, ranked  []cluster.HostID
	closures      []closure
	fences        []filter // narrow the hosts further for this attempt only
	room          []int64
	supply        supply
	plan          []position
	roomiest      []offer
	everyHost     []cluster.HostID
	stretchBuffer []stretch
	summary       summary
	sweep         sweep
	unshut        *bitset.BitSet
}

// A mark is what an attempt has noted about a host. Numbers count from 1; 0 is none.
type mark struct {
	position, keptPosition int32
	member, keptMember     int16
	rank                   int32 // under PickSlurm, the highest goes first
}

func (a *Allocator) begin(ref cluster.Ref, option *option, assume Assume, record *trace.Record) *attempt {
	t, job := &a.attempt, a.state.Job(ref)
	a.options.Task.Job(job.Spec.ID, job.Element)
	t.question = question{ref: ref, spec: job.Spec, option: option, assume: assume, record: record, length: option.TimeLimit(job.Spec)}
	if assume&NoFaults == 0 {
		t.fault = job.Spec.Fault
	}
	if assume&NoLimits == 0 {
		t.meters = a.ledger.metersOf(a, job, option.QueueName)
	}
	for _, m := range t.meters {
		t.hostLimits = t.hostLimits || m.onHost != nil
	}
	if t.personal = t.hostLimits; t.marks == nil {
		t.marks = make([]mark, a.hardware.Len())
	}
	t.fences = t.fences[:0]
	t.setWindow(a.state.Now())
	return t
}

// stopFor notes why something failed.
func (t *attempt) stopFor(stop Stop, reason trace.Reason) {
	if stop > t.result.Stop {
		t.result.Stop, t.result.Reason = stop, reason
	}
	t.personal = t.personal || stop == OverLimit
}

// fail ends the attempt with an internal error, and returns its text.
func (t *attempt) fail(text string) string {
	t.stopFor(Failed, trace.Reason{Kind: trace.Failure, Detail: text})
	return text
}

func (t *attempt) failed() bool { return t.result.Stop == Failed }

func (t *attempt) injected() string { return t.fail("injected fault: " + t.fault.String()) }

// decide tries the alternatives in order.
func (t *attempt) decide() Decision {
	switch t.fault {
	case cluster.FaultHang:
		<-t.options.Task.Abandoned()
		return Decision{Stop: Failed, Err: pool.ErrAbandoned}
	case cluster.FaultPanic:
		panic("injected fault in the decision for job " + t.state.Job(t.ref).ID().String())
	}
	if reason := t.ownReservation(); reason.Kind != trace.NoReason && t.assume&NoReservations == 0 {
		if t.record != nil {
			t.record.Add(trace.Entry{Type: trace.CheckRow, Reason: reason, Result: trace.Unmet})
			t.record.Add(trace.Entry{Type: trace.CheckEnd, Result: trace.Unmet})
		}
		return Decision{Stop: OwnReservation, Reason: reason}
	}
	terms, chosen := t.option.terms, 0
	for i := 0; i < len(terms) && chosen == 0 && !t.failed(); i++ {
		if t.tryTerm(terms[i], i+1, len(terms)) {
			chosen = i + 1
		}
	}
	if t.record != nil && len(terms) > 1 {
		t.record.Add(trace.Entry{Type: trace.AltResult, Number: chosen, Of: len(terms)})
	}
	if chosen == 0 {
		t.stopFor(NotOffered, t.option.hostBound)
		return t.result
	}
	return t.commit(terms[chosen-1])
}

// commit turns the claims into an allocation, and lets go of them.
func (t *attempt) commit(term *term) Decision {
	defer t.unclaim(0)
	if t.fault == cluster.FaultFinalize {
		if text := t.injected(); t.record != nil {
			t.record.Add(trace.Entry{Type: trace.FinalizeFailed, Number: t.lastPlan, Text: text})
			t.recordRollback(0)
		}
		return t.result
	}
	allocation := t.state.Allocate(t.option.QueueName, term.Term, t.claims)
	if t.record != nil {
		t.record.Add(trace.Entry{Type: trace.Commit, Number: t.lastPlan, Count: len(t.claims), Hosts: t.foldClaims(t.claims)})
	}
	return Decision{Allocation: allocation, TimeLimit: t.length}
}

// tryTerm leaves the claims of alternative i of n in place if it can be placed.
func (t *attempt) tryTerm(term *term, i, n int) bool {
	if t.record == nil {
		return (n == 1 || t.assume&NoQueueRules != 0 || term.hostBound().Kind == trace.NoReason) && t.placeTerm(term)
	}
	if bound := term.hostBound(); n > 1 && bound.Kind != trace.NoReason && t.assume&NoQueueRules == 0 {
		t.record.Add(trace.Entry{Type: trace.AltSkipped, Number: i, Of: n, Reason: bound})
		return false
	}
	kind := trace.PathSingle
	switch {
	case n > 1:
		kind = trace.PathAlternative
	case term.Compound:
		kind = trace.PathCompound
	}
	t.record.Enter(kind, i, n)
	defer t.record.Leave()
	return t.placeTerm(term)
}

func (t *attempt) placeTerm(term *term) bool {
	if term.Compound {
		return t.placeCompound(term)
	}
	t.member = 0
	return t.placePart(term.parts[0], 0)
}

// placePart places a single requirement or a member, which has others after it.
func (t *attempt) placePart(p *part, after int) bool {
	if t.record == nil {
		return t.checkCluster(p) && t.search(p)
	}
	t.record.Add(trace.Entry{Type: trace.ResreqBegin, Text: p.String(), Tasks: p.Min, MaxTasks: p.Max, Reason: t.inQueue()})
	placed := t.checkCluster(p) && t.search(p)
	if placed {
		after = 0
	}
	t.record.Add(trace.Entry{Type: trace.ResreqEnd, Result: t.outcome(placed), Count: after})
	return placed
}

func (t *attempt) inQueue() trace.Reason {
	if !t.option.several {
		return trace.Reason{}
	}
	return trace.Reason{Kind: trace.OutsideQueue, By: t.option.QueueName}
}

func (t *attempt) outcome(placed bool) trace.Result {
	if !placed && t.failed() {
		return trace.Errored
	}
	return resultOf(placed)
}

// search tries a part's plans until one is filled.
func (t *attempt) search(p *part) bool {
	t.plans = planCounts{}
	if t.refusesToPlan(p) {
		return false
	}
	defer t.dropFences(len(t.fences))
	if t.options.Filter != nil {
		r := t.rejectionOf(p)
		if errors.Is(r.err, pool.ErrAbandoned) {
			t.fail("given up")
			t.result.Err = r.err
			return false
		}
		t.fences = append(t.fences, filter{r.passed, trace.Reason{Kind: trace.Rejected}})
		if r.err != nil {
			t.fences[len(t.fences)-1].reason = trace.Reason{Kind: trace.Failure, Detail: r.err.Error()}
			defer t.fail(r.err.Error())
		}
	}
	supply := t.newSupply(p)
	if t.record != nil {
		t.scanOrder(p)
	}
	if t.tryGroups(p, supply) {
		return true
	}
	t.result.Inexact = t.result.Inexact || t.plans.generated >= MaxPlans
	if t.result.Stop == Placed {
		t.result.Stop = Room
	}
	if t.record != nil {
		t.recordSearchEnd()
	}
	return false
}

func (t *attempt) dropFences(keep int) { t.fences = t.fences[:keep] }

func (t *attempt) refusesToPlan(p *part) bool {
	entry := trace.Entry{Type: trace.NoPlan, Result: trace.NoneGenerated}
	switch {
	case t.fault == cluster.FaultDecline:
		entry.Result, entry.Text = trace.Declined, t.injected()
	case t.fault == cluster.FaultGenerate:
		entry.Result, entry.Text = trace.GeneratorFailed, t.injected()
	case len(p.Unknown) > 0:
		entry.Reason = trace.Reason{Kind: trace.UnknownResource, Resource: p.Unknown[0]}
	case p.missing != "":
		entry.Reason = trace.Reason{Kind: trace.RequiredHost, By: p.Place.Include, Detail: p.missing}
	case p.Span.MinHosts > (p.Max+p.Block-1)/p.Block:
		entry.Reason = trace.Reason{Kind: trace.TooFewTasks, Need: int64(p.Span.MinHosts), Free: int64(p.Max)}
	default:
		return false
	}
	t.stopFor(Room, entry.Reason)
	if t.record != nil {
		t.record.Counters.ReqsNoneGenerated++
		t.record.Add(entry)
	}
	return true
}

func (t *attempt) recordSearchEnd() {
	if t.plans.tried > 0 {
		t.record.Counters.ReqsNonePlaced++
	} else {
		t.record.Counters.ReqsAllDiscarded++
	}
	entry := trace.Entry{Type: trace.SearchEnd, Count: t.plans.generated}
	switch {
	case t.plans.generated >= MaxPlans:
		entry.Reason = trace.Reason{Kind: trace.PlanLimit, Max: MaxPlans}
	case t.result.Inexact:
		entry.Reason.Kind = trace.NoneFound
	case t.record.Level == trace.Summary:
		return
	}
	t.record.Add(entry)
}

// spokenFor reports whether a host is claimed, or kept for another member or
// for a position other than this one. Position 0 is any.
func (t *attempt) spokenFor(host cluster.HostID, position int) bool {
	m := &t.marks[host]
	return m.position != 0 || m.keptMember != 0 && m.keptMember != t.member ||
		position != 0 && m.keptPosition != 0 && int(m.keptPosition) != position
}

func (t *attempt) claim(p *part, host cluster.HostID, number int, at *cluster.Position) {
	t.marks[host].position, t.marks[host].member = int32(number), t.member
	t.claims = append(t.claims, cluster.Claim{Part: p.Part, Host: host, Position: *at})
}

// unclaim gives up all claims but the first so many.
func (t *attempt) unclaim(keep int) {
	for i := keep; i < len(t.claims); i++ {
		t.marks[t.claims[i].Host].position = 0
	}
	t.claims = t.claims[:keep]
}

func (t *attempt) rollBack(keep int) {
	if t.record != nil {
		t.recordRollback(keep)
	}
	t.unclaim(keep)
}

func (t *attempt) recordRollback(keep int) {
	if undone := t.claims[keep:]; len(undone) > 0 {
		t.record.Add(trace.Entry{Type: trace.Rollback, Count: len(undone), Hosts: t.foldClaims(undone)})
	}
}

// quietly runs a trial that leaves no mark on the record or the result.
func (t *attempt) quietly(trial func() bool) bool {
	record, result, plans, fault := t.record, t.result, t.plans, t.fault
	t.record, t.fault = nil, cluster.NoFault
	ok := trial()
	result.Inexact = result.Inexact || t.result.Inexact
	t.record, t.result, t.plans, t.fault = record, result, plans, fault
	return ok
}
