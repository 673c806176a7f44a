package alloc

import (
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/trace"
)

// A finding is one reason why a host refuses a position. It is small and holds
// no text, because a traced scan makes one or more for nearly every host.
type finding struct {
	cause
	need, free int64
}

// A cause is what hosts with the same finding have in common.
type cause struct {
	kind    trace.ReasonKind
	verdict trace.Verdict
	source  source
	index   int32 // in the list that source names
	which   int32 // tells causes of one source apart: a promise, a bound, a position
}

type source uint8

const (
	fromFilter source = iota
	fromFence
	fromState
	fromMark
	fromTest
	fromClosure
	fromNeed
	fromWholeHold
	fromMeter
)

// judge gives one host its verdict for a position, and leaves the reasons in found.
func (t *attempt) judge(p *part, host cluster.HostID, number int, at *cluster.Position, found []finding) (trace.Verdict, trace.Phase, []finding) {
	if c, stopped := t.prefilter(p, host); stopped {
		if c.verdict == trace.Internal {
			return c.verdict, trace.NoPhase, append(found, finding{cause: c})
		}
		return c.verdict, trace.Prefilter, append(found, finding{cause: c})
	}
	if t.spokenFor(host, number) {
		m := t.marks[host]
		c := cause{trace.ClaimedBy, trace.Claimed, fromMark, int32(m.member), 0}
		if m.position == 0 {
			c.kind, c.index = trace.KeptFor, int32(m.keptMember)
		}
		return trace.Claimed, trace.NoPhase, append(found, finding{c, int64(max(m.position, m.keptPosition)), 0})
	}
	for i := range p.tests {
		if test := &p.tests[i]; !test.passes(int(host)) {
			f := finding{cause: cause{trace.MismatchFree, trace.Select, fromTest, int32(i), 0}}
			if t.hardware.Resources()[test.resource].Shared {
				f.free = t.sharedFree(test.resource)
			} else {
				f.free = t.free(test.resource, host)
			}
			return trace.Select, trace.PerHost, append(found, f)
		}
	}
	found = t.shortfalls(p, host, at, found)
	if t.hostLimits {
		found = t.overLimits(p, host, at, found)
	}
	if len(found) == 0 {
		return trace.Accepted, trace.NoPhase, found
	}
	return found[0].verdict | found[len(found)-1].verdict, trace.PerHost, found
}

func (t *attempt) prefilter(p *part, host cluster.HostID) (cause, bool) {
	if !p.selection.matching.Test(uint(host)) {
		for i := range p.selection.filters {
			if f := &p.selection.filters[i]; !f.hosts.Test(uint(host)) {
				return cause{f.reason.Kind, trace.Select, fromFilter, int32(i), 0}, true
			}
		}
	}
	if !t.selected(p).Test(uint(host)) {
		return cause{trace.HostState, trace.Select, fromState, int32(t.hardware.Host(host).State), 0}, true
	}
	for i := range t.fences {
		if f := &t.fences[i]; !f.hosts.Test(uint(host)) {
			c := cause{f.reason.Kind, trace.Select, fromFence, int32(i), 0}
			switch c.kind {
			case trace.Failure:
				c.verdict = trace.Internal
			case trace.Rejected:
				c.which = t.summary.textNumber(t.rejectionOf(p).reasons[t.hardware.Host(host).Name])
			}
			return c, true
		}
	}
	return cause{}, false
}

// shortfalls finds what a host lacks. Who keeps it is told only where the room
// would otherwise be there.
func (t *attempt) shortfalls(p *part, host cluster.HostID, at *cluster.Position, found []finding) []finding {
	slots, hold := p.SlotsTaken(host, at.Tasks), t.firstHold(host)
	for i := range p.Needs {
		r, need := p.Needs[i].Resource, p.Amount(&p.Needs[i], host, at, slots)
		if free := max(0, t.unpromised(r, host, t.from)); need > free {
			found = append(found, finding{cause{trace.Short, trace.Shortfall, fromNeed, int32(i), 0}, need, free})
		}
	}
	if len(found) > 0 {
		return found
	}
	for i := range t.closures {
		if t.closures[i].hosts.Test(uint(host)) {
			return append(found, finding{cause: cause{trace.Reserved, trace.Shortfall, fromClosure, int32(i), 0}})
		}
	}
	if hold == nil {
		return found
	}
	if t.policy.Keep == cluster.KeepHosts {
		return append(found, finding{cause: cause{trace.Promised, trace.Shortfall, fromWholeHold, 0, hold.Promise}})
	}
	for i := range p.Needs {
		r, need := p.Needs[i].Resource, p.Amount(&p.Needs[i], host, at, slots)
		if free := max(0, t.free(r, host)); need > free {
			found = append(found, finding{cause{trace.Promised, trace.Shortfall, fromNeed, int32(i), t.keeperOn(host, r)}, need, free})
		}
	}
	return found
}

// keeperOn returns the first promise that holds some of a resource on a host during the window.
func (t *attempt) keeperOn(host cluster.HostID, r cluster.ResourceID) int32 {
	for _, h := range t.holdsOn(host) {
		if h.From < t.until && h.Until > t.from && t.promises.made[h.Promise].Allocation.Amount(int(h.Share), r) > 0 {
			return h.Promise
		}
	}
	return t.firstHold(host).Promise
}

func (t *attempt) overLimits(p *part, host cluster.HostID, at *cluster.Position, found []finding) []finding {
	t.hostBounds(host, func(m *meter, i int, left int64) {
		need := int64(1)
		if r := m.bounds[i].resource; r >= 0 {
			if need = 0; needFor(p.Needs, r) != nil {
				need = p.Amount(needFor(p.Needs, r), host, at, p.SlotsTaken(host, at.Tasks))
			}
		}
		for n := range t.meters {
			if t.meters[n] == m && need > left {
				found = append(found, finding{cause{trace.OverLimit, trace.Limit, fromMeter, int32(n), int32(i)}, need, left})
			}
		}
	})
	return found
}

// reasonFor spells a finding out. The host is one that has it.
func (t *attempt) reasonFor(p *part, f finding, host cluster.HostID) trace.Reason {
	reason := trace.Reason{Kind: f.kind, Need: f.need, Free: f.free}
	about := func(r cluster.ResourceID) {
		reason.Resource, reason.Size = t.hardware.Resources()[r].Name, t.hardware.Resources()[r].Size
	}
	switch f.source {
	case fromFilter:
		return p.selection.filters[f.index].reason
	case fromFence:
		if reason = t.fences[f.index].reason; f.kind == trace.Rejected {
			reason.Detail = t.summary.texts[f.which]
		}
	case fromClosure:
		return t.closureReason(t.closures[f.index])
	case fromMeter:
		return t.limitRow(t.meters[f.index], int(f.which), f.need, f.free)
	case fromState:
		reason.By, reason.Detail = t.hardware.Host(host).State.String(), t.hardware.Host(host).Reason
	case fromMark:
		if int16(f.index) != t.member {
			reason.Max = int64(f.index)
		}
	case fromTest:
		reason.By = p.tests[f.index].text
		about(p.tests[f.index].resource)
	case fromNeed:
		about(p.Needs[f.index].Resource)
	}
	if f.kind == trace.Promised {
		promise := &t.promises.made[f.which]
		reason.By, reason.At = t.state.Job(promise.Job).ID().String(), promise.Start
	}
	return reason
}
