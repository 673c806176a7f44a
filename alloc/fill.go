package alloc

import (
	"github.com/whypend/whypend/alloc/internal/avail"
	"github.com/whypend/whypend/alloc/internal/request"
	"github.com/whypend/whypend/alloc/internal/rule"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/trace"
)

// A planSource says where a plan's number of hosts comes from.
type planSource bool

const (
	// A plan from the span is discarded if its number of hosts is too large or too small for the queue.
	fromSpan planSource = false
	// A plan from the candidates is never discarded for that.
	fromCandidates planSource = true
)

// tryPlan fills the positions of t.plan, or rolls them back.
func (t *attempt) tryPlan(p *request.Part, c *candidates, source planSource) bool {
	if t.failed() || t.plans.generated >= MaxPlans {
		return false
	}
	t.trial.Work += planWork
	t.plan.tidy()
	t.plans.generated++
	whole := t.plan.whole(p)
	if reason, stop := t.discards(whole, source); stop != Placed {
		t.stop(stop, reason)
		t.record.planDiscarded(t.plans.generated, &t.plan, reason)
		return false
	}
	if text, failed := t.failOnFault(cluster.FaultPlan); failed {
		t.record.planNotTried(t.plans.generated, &t.plan, text)
		return false
	}
	t.plans.tried, t.lastPlan = t.plans.tried+1, t.plans.generated
	t.record.planBegun(t.lastPlan, &t.plan)
	earlier := len(t.trial.Claims.List)
	unfilled := t.fill(p, c, whole.Tasks)
	placed := unfilled == 0 && t.checkClaims(p, earlier)
	if !placed {
		t.rollBack(earlier)
	}
	if unfilled != 0 {
		t.stop(Room, trace.Reason{})
	}
	t.record.planEnded(t.lastPlan, t.outcome(placed), unfilled)
	return placed
}

// discards returns what rules a plan out without a scan. The Stop is Placed if nothing does.
func (t *attempt) discards(whole rule.Want, source planSource) (trace.Reason, Stop) {
	if p := whole.Part; source == fromSpan {
		if bound := p.BoundOn(whole.Hosts, whole.Hosts); bound.Kind != trace.NoReason && !t.trial.Assume.Has(avail.NoQueueRules) {
			return bound, Room
		}
		if whole.Hosts > p.Selection.Count {
			return trace.Reason{Kind: trace.TooFewHosts, Need: int64(whole.Hosts), Free: int64(p.Selection.Count)}, Room
		}
	}
	if unmet := t.trial.Unmet(whole); len(unmet) > 0 {
		return unmet[0].Reason, stopFor(&unmet[0])
	}
	return trace.Reason{}, Placed
}

// checkClaims checks what is known only once a part has its hosts: that the required
// ones are among them, and that their number and amounts are within the queue's bounds
// and the limits. The first so many claims are those of earlier members.
func (t *attempt) checkClaims(p *request.Part, earlier int) bool {
	reason, stop := trace.Reason{}, Placed
	if t.trial.Limited() {
		if unmet := t.trial.Unmet(rule.Want{Part: p}); len(unmet) > 0 {
			// On other hosts, with other cores or sizes, it might come to less.
			reason, stop, t.result.Inexact = unmet[0].Reason, stopFor(&unmet[0]), true
		}
	}
	if p.Required != nil {
		for id := range p.Required.EachSet() {
			if host := cluster.HostID(id); t.trial.Claims.Position(host) == 0 {
				reason, stop = trace.Reason{Kind: trace.RequiredHost, By: t.state.Hardware().Host(host).Name}, Room
			}
		}
	}
	if hosts := len(t.trial.Claims.List) - earlier; stop == Placed && !t.trial.Assume.Has(avail.NoQueueRules) {
		if bound := p.BoundOn(hosts, hosts); bound.Kind != trace.NoReason {
			reason, stop = bound, Room
		}
	}
	if stop != Placed {
		t.stop(stop, reason)
		t.record.unmetRow(reason)
	}
	return stop == Placed
}

// fill claims a host for each position. It returns the number of the one that it could not fill, or 0.
func (t *attempt) fill(p *request.Part, c *candidates, tasks int) int {
	number, observed := 0, t.record.on() || t.fault != cluster.NoFault
	for _, planned := range t.plan.positions {
		next := 0 // the candidates before this one have refused a position of this size
		for range planned.repeat {
			number++
			at := cluster.Position{Tasks: planned.tasks, Units: planned.units, Of: tasks}
			if number == 1 && p.Divided {
				at.Others = t.plan.afterFirst(t.state.Hardware().Len())
			}
			var host cluster.HostID
			var found bool
			if observed {
				host, found = t.findHost(p, c, number, &at, &next)
			} else {
				host, found = t.firstCandidate(p, c, number, &at, &next)
			}
			if !found {
				return number
			}
			t.trial.Claims.Add(p, host, number, &at)
		}
	}
	t.record.positionsFilled()
	return 0
}

// findHost is firstCandidate for a job that is traced or has a fault. A traced job has every host judged.
func (t *attempt) findHost(p *request.Part, c *candidates, number int, at *cluster.Position, next *int) (host cluster.HostID, found bool) {
	t.record.positionBegun(number, at)
	text, failed := t.failOnFault(cluster.FaultScan)
	result := trace.ScanError
	if !failed {
		if t.record.on() {
			host, found = t.record.judgeAll(p, number, at)
		} else {
			host, found = t.firstCandidate(p, c, number, at, next)
		}
		result = resultOf(found)
	}
	if found && t.fault == cluster.FaultClaim {
		result, text = trace.Errored, t.failInjected()
	}
	if t.record.on() {
		t.record.positionEnded(p, scanned{number, at, host, found, result, text})
	}
	return host, result == trace.Met
}

// firstCandidate returns the first candidate, from the index next on, that takes a position.
// What a host must have of a divided amount differs by position, so there each is measured anew.
func (t *attempt) firstCandidate(p *request.Part, c *candidates, number int, at *cluster.Position, next *int) (cluster.HostID, bool) {
	if p.Divided {
		*next = 0
	}
	for ; c.has(*next); *next++ {
		host := c.found[*next].host
		if int(c.found[*next].tasks) < at.Tasks || t.trial.Claims.Taken(host, number) {
			continue
		}
		if !p.Divided || t.trial.Measure(p, host) && t.trial.Fits(p, host, at) {
			return host, true
		}
	}
	return 0, false
}
