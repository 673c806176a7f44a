package rule

import (
	"github.com/bits-and-blooms/bitset"

	"github.com/whypend/whypend/alloc/internal/request"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/trace"
)

// A Demand is one thing that a part wants of a host, and the hosts that meet it.
type Demand struct {
	Reason trace.Reason
	Hosts  *bitset.BitSet
}

// Demands returns the funnel of a position: the part's filters, the trial's, the
// hosts' state, and then the demands of the host rules. Each is judged by itself.
func (t *Trial) Demands(p *request.Part, at *cluster.Position) (demands []Demand) {
	meeting := t.hardware.Present().Clone() // all the demands so far
	add := func(d Demand) {
		demands = append(demands, d)
		meeting.InPlaceIntersection(d.Hosts)
	}
	for _, f := range p.Selection.Filters {
		var others []cluster.HostID
		if f.Reason.Resource != "" {
			for host := range meeting.Difference(f.Hosts).EachSet() {
				others = append(others, cluster.HostID(host))
			}
		}
		add(Demand{t.withValues(f.Reason, others), f.Hosts})
	}
	for _, f := range t.Filters {
		add(Demand{f.Reason, f.Hosts})
	}
	if !t.View.AllUp() {
		add(Demand{trace.Reason{Kind: trace.HostState}, t.hardware.Up()})
	}
	for _, rule := range t.hostRules {
		if rule.demands != nil {
			for _, d := range t.demandsOf(rule, p, at, meeting) {
				add(d)
			}
		}
	}
	return demands
}

// amountsSeen gathers the amounts of a demand for a resource.
type amountsSeen struct {
	// The least that is needed on any host of the queue, and on any that meets the demands before.
	least, leastOfMeeting int64
	mostFree              int64 // on a host that meets the demands before
}

// demandsOf judges every host of the part's queue by one rule.
func (t *Trial) demandsOf(rule *hostRule, p *request.Part, at *cluster.Position, meeting *bitset.BitSet) []Demand {
	inQueue := p.Selection.Filters[0].Hosts
	var demands []Demand
	var seen []amountsSeen
	for _, reason := range rule.demands(t, p) {
		demands, seen = append(demands, Demand{reason, inQueue.Clone()}), append(seen, amountsSeen{unseen, unseen, 0})
	}
	for id := range inQueue.EachSet() {
		t.room.openFor(p, cluster.HostID(id), at)
		t.note(rule, p, cluster.HostID(id))
		for _, refusal := range t.room.refusals {
			demands[refusal.Key.index].Hosts.Clear(id)
		}
		meets := meeting.Test(id)
		for i := range demands {
			if demands[i].Reason.Kind == trace.Short {
				seen[i].add(t.room.wants[i], t.room.left[i], meets)
			}
			meets = meets && demands[i].Hosts.Test(id)
		}
	}
	for i := range demands {
		seen[i].fill(&demands[i].Reason)
	}
	return demands
}

const unseen = cluster.MaxTotal + 1

func (s *amountsSeen) add(need, free int64, meets bool) {
	s.least = min(s.least, need)
	if meets {
		s.leastOfMeeting, s.mostFree = min(s.leastOfMeeting, need), max(s.mostFree, free)
	}
}

func (s *amountsSeen) fill(reason *trace.Reason) {
	switch {
	case s.leastOfMeeting != unseen:
		reason.Need, reason.Free = s.leastOfMeeting, s.mostFree
	case s.least != unseen:
		reason.Need = s.least
	}
}
