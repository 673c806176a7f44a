package rule

import (
	"slices"

	"github.com/whypend/whypend/alloc/internal/request"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/trace"
)

// A Refusal is one reason why a host refuses a position. It is small and holds
// no text, because a traced scan makes one or more for nearly every host.
type Refusal struct {
	Key        RefusalKey
	Need, Free int64
}

// A RefusalKey is equal for hosts that are refused for the same reason.
type RefusalKey struct {
	Verdict trace.Verdict
	rule    int8  // a host rule's number, or one of the constants below
	index   int32 // the rule's own number for what it refused
	culprit int32
}

// What refuses a host before the host rules see it.
const (
	bySelection int8 = -1 - iota // index is the filter's
	byState                      // index is the host's state
	byFilter                     // index is that of the trial's filter; culprit numbers the host's detail
	byClaim                      // index is the member that has claimed the host
	byKeeping                    // index is the member that it is kept for
)

// Judge gives a host its verdict for a position of a plan, and the reasons.
// They last until another host is judged or measured.
func (t *Trial) Judge(p *request.Part, host cluster.HostID, number int, at *cluster.Position) (trace.Verdict, trace.Phase, []Refusal) {
	r := &t.room
	if key, refused := t.filter(p, host); refused {
		r.refusals = append(r.refusals[:0], Refusal{Key: key})
		if key.Verdict == trace.Internal {
			return key.Verdict, trace.NoPhase, r.refusals
		}
		return key.Verdict, trace.Prefilter, r.refusals
	}
	if t.Claims.Taken(host, number) {
		r.refusals = append(r.refusals[:0], t.Claims.refusal(host))
		return trace.Claimed, trace.NoPhase, r.refusals
	}
	r.openFor(p, host, at)
	var verdict trace.Verdict
	for _, rule := range t.hostRules {
		// Of the rules that give one verdict, only the first to refuse is blamed. So a
		// promise is named only where the room would otherwise be there.
		first := len(r.refusals)
		if verdict&rule.verdict != 0 || !t.note(rule, p, host) {
			continue
		}
		if rule.verdict == trace.Select { // this verdict stands alone, with one reason
			return trace.Select, trace.PerHost, r.refusals[first : first+1]
		}
		verdict |= rule.verdict
	}
	if verdict == 0 {
		return trace.Accepted, trace.NoPhase, nil
	}
	return verdict, trace.PerHost, r.refusals
}

// JudgeBy returns the refusals of only those host rules that give a verdict.
func (t *Trial) JudgeBy(verdict trace.Verdict, p *request.Part, host cluster.HostID, at *cluster.Position) []Refusal {
	t.room.openFor(p, host, at)
	for _, rule := range t.hostRules {
		if rule.verdict == verdict {
			t.note(rule, p, host)
		}
	}
	return t.room.refusals
}

// note applies one rule to the open room, keeps its refusals, and reports whether there are any.
func (t *Trial) note(rule *hostRule, p *request.Part, host cluster.HostID) bool {
	r := &t.room
	before := len(r.refusals)
	r.rule = rule
	rule.limit(t, p, host)
	for i := before; i < len(r.refusals) && rule.culprit != nil; i++ {
		r.refusals[i].Key.culprit = rule.culprit(t, p, host, r.refusals[i].Key.index)
	}
	return len(r.refusals) > before
}

// filter returns the first filter that refuses a host, if any does.
func (t *Trial) filter(p *request.Part, host cluster.HostID) (RefusalKey, bool) {
	if !p.Selection.Matching.Test(uint(host)) {
		for i := range p.Selection.Filters {
			if !p.Selection.Filters[i].Hosts.Test(uint(host)) {
				return RefusalKey{trace.Select, bySelection, int32(i), 0}, true
			}
		}
	}
	if !t.Selected(p).Test(uint(host)) {
		return RefusalKey{trace.Select, byState, int32(t.hardware.Host(host).State), 0}, true
	}
	for i := range t.Filters {
		f := &t.Filters[i]
		switch {
		case f.Hosts.Test(uint(host)):
		case f.Reason.Kind == trace.Failure:
			return RefusalKey{trace.Internal, byFilter, int32(i), 0}, true
		case f.Details != nil:
			return RefusalKey{trace.Select, byFilter, int32(i), t.detailNumber(f.Details[t.hardware.Host(host).Name])}, true
		default:
			return RefusalKey{trace.Select, byFilter, int32(i), 0}, true
		}
	}
	return RefusalKey{}, false
}

// detailNumber returns the place of a text in t.details, to which it adds the text if need be.
func (t *Trial) detailNumber(text string) int32 {
	i := slices.Index(t.details, text)
	if i < 0 {
		i, t.details = len(t.details), append(t.details, text)
	}
	return int32(i)
}

// Reason spells out a refusal that some hosts share.
func (t *Trial) Reason(p *request.Part, refusal Refusal, hosts ...cluster.HostID) (reason trace.Reason) {
	switch key := refusal.Key; key.rule {
	case bySelection:
		reason = t.withValues(p.Selection.Filters[key.index].Reason, hosts)
	case byState:
		first := t.hardware.Host(hosts[0])
		reason = trace.Reason{Kind: trace.HostState, By: first.State.String(), Detail: first.Reason}
		if slices.ContainsFunc(hosts, func(h cluster.HostID) bool { return t.hardware.Host(h).Reason != first.Reason }) {
			reason.Detail = ""
		}
	case byFilter:
		reason = t.Filters[key.index].Reason
		if t.Filters[key.index].Details != nil {
			reason.Detail = t.details[key.culprit]
		}
	case byClaim, byKeeping:
		reason = t.Claims.reason(refusal)
	default:
		reason = t.rules.hosts[key.rule].reason(t, p, refusal)
	}
	return reason
}

// withValues adds to a mismatch what some hosts have in place of what was asked.
func (t *Trial) withValues(reason trace.Reason, hosts []cluster.HostID) trace.Reason {
	if reason.Kind == trace.Mismatch && reason.Resource != "" {
		reason.Detail = t.rules.catalog.GroupBy(reason.Resource).ValuesOn(hosts)
	}
	return reason
}

// about returns a reason of some kind for a refusal that concerns a resource.
func (t *Trial) about(kind trace.ReasonKind, r cluster.ResourceID, refusal Refusal) trace.Reason {
	resource := &t.hardware.Resources()[r]
	return trace.Reason{Kind: kind, Resource: resource.Name, Size: resource.Size, Need: refusal.Need, Free: refusal.Free}
}
