package alloc

import (
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/trace"
)

// tryPlan fills t.plan's positions, or rolls them back. A plan that is derived
// from the offers is never discarded for having more positions than there are hosts.
func (t *attempt) tryPlan(p *part, s *supply, derived bool) bool {
	if t.failed() || t.plans.generated >= MaxPlans {
		return false
	}
	t.tidyPlan()
	t.plans.generated++
	var whole size
	for _, at := range t.plan {
		whole.tasks, whole.hosts = whole.tasks+at.tasks*at.repeat, whole.hosts+at.repeat
	}
	if reason, stop := t.discards(p, whole, derived); stop != Placed {
		if t.stopFor(stop, reason); t.record != nil {
			t.record.Counters.PlansDiscarded++
			t.recordPlan(trace.Entry{Type: trace.PlanDiscarded, Reason: reason})
		}
		return false
	}
	if t.fault == cluster.FaultPlan {
		if text := t.injected(); t.record != nil {
			t.recordPlan(trace.Entry{Type: trace.PlanNotTried, Text: text})
		}
		return false
	}
	t.plans.tried, t.lastPlan = t.plans.tried+1, t.plans.generated
	if t.record != nil {
		t.record.Counters.PlansTried++
		t.recordPlan(trace.Entry{Type: trace.PlanBegin, Tasks: t.plans.unhoused})
	}
	earlier := len(t.claims)
	unfilled := t.fill(p, s, whole)
	placed := unfilled == 0 && t.holdsUp(p, earlier)
	if !placed {
		t.rollBack(earlier)
	}
	if unfilled != 0 {
		t.stopFor(Room, trace.Reason{})
	}
	if t.record != nil {
		t.record.Add(trace.Entry{Type: trace.PlanEnd, Number: t.lastPlan, Result: t.outcome(placed), Last: unfilled})
	}
	return placed
}

func (t *attempt) recordPlan(entry trace.Entry) {
	entry.Number = t.plans.generated
	for _, at := range t.plan {
		if last := len(entry.Plan) - 1; last >= 0 && entry.Plan[last].Tasks == at.tasks {
			entry.Plan[last].Hosts += at.repeat
		} else {
			entry.Plan = append(entry.Plan, trace.Run{Tasks: at.tasks, Hosts: at.repeat})
		}
	}
	t.record.Add(entry)
}

// discards returns what rules a plan out without a scan.
func (t *attempt) discards(p *part, whole size, derived bool) (trace.Reason, Stop) {
	if bound := p.boundOn(whole.hosts, whole.hosts); bound.Kind != trace.NoReason && t.assume&NoQueueRules == 0 && !derived {
		return bound, Room
	}
	if whole.hosts > p.selection.count && !derived {
		return trace.Reason{Kind: trace.TooFewHosts, Need: int64(whole.hosts), Free: int64(p.selection.count)}, Room
	}
	return t.firstUnmet(p, whole)
}

// holdsUp checks what is known only once a part has its hosts: that the
// required ones are among them, and that what they come to is within the limits.
func (t *attempt) holdsUp(p *part, earlier int) bool {
	reason, stop := trace.Reason{}, Placed
	if len(t.meters) > 0 {
		// On other hosts, with other cores or sizes, it might come to less.
		reason, stop = t.firstUnmet(p, size{})
		t.result.Inexact = t.result.Inexact || stop != Placed
	}
	if p.required != nil {
		for host := range p.required.EachSet() {
			if m := t.marks[host]; m.position == 0 || m.member != t.member {
				reason, stop = trace.Reason{Kind: trace.RequiredHost, By: t.hardware.Host(cluster.HostID(host)).Name}, Room
			}
		}
	}
	if hosts := len(t.claims) - earlier; stop == Placed && t.assume&NoQueueRules == 0 {
		if reason = p.boundOn(hosts, hosts); reason.Kind != trace.NoReason {
			stop = Room
		}
	}
	if t.stopFor(stop, reason); stop != Placed && t.record != nil {
		t.record.Add(trace.Entry{Type: trace.CheckRow, Reason: reason, Result: trace.Unmet})
	}
	return stop == Placed
}

// fill claims a host for each position, and returns the number of the one that
// it could not fill, or 0.
func (t *attempt) fill(p *part, s *supply, whole size) int {
	number, filled := 0, len(t.claims) // claims from filled on are not yet in a summary
	for _, planned := range t.plan {
		next := 0 // offers before this one have refused a position of this size
		for range planned.repeat {
			number++
			at := cluster.Position{Tasks: planned.tasks, Units: planned.units, Of: whole.tasks}
			if number == 1 && p.divided {
				at.Others = t.otherPositions()
			}
			var host cluster.HostID
			var result trace.Result
			if t.record != nil {
				host, result = t.scanTraced(p, number, &at, &filled)
			} else {
				host, result = t.scanOffers(p, s, number, &at, &next)
			}
			if result != trace.Met {
				return number
			}
			t.claim(p, host, number, &at)
		}
	}
	if t.record != nil {
		t.recordFilled(filled)
	}
	return 0
}

func (t *attempt) otherPositions() []int {
	var tasks []int
	for _, at := range t.plan {
		for range min(at.repeat, t.hardware.Len()) {
			tasks = append(tasks, at.tasks)
		}
	}
	return tasks[1:]
}

// scanOffers finds a position's host among the offers.
func (t *attempt) scanOffers(p *part, s *supply, number int, at *cluster.Position, next *int) (cluster.HostID, trace.Result) {
	if t.fault == cluster.FaultScan {
		t.injected()
		return 0, trace.ScanError
	}
	if p.divided {
		*next = 0
	}
	for ; t.has(p, s, *next); *next++ {
		o := s.offers[*next]
		if int(o.tasks) < at.Tasks || t.spokenFor(o.host, number) {
			continue
		}
		if p.divided && (!t.measure(p, o.host) || !t.fits(p, o.host, at)) {
			continue
		}
		if t.fault == cluster.FaultClaim {
			t.injected()
			return 0, trace.Errored
		}
		return o.host, trace.Met
	}
	return 0, trace.Unmet
}
