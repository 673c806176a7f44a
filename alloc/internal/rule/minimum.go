package rule

import (
	"slices"

	"github.com/whypend/whypend/alloc/internal/request"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/trace"
)

// minimumRule stops a job that would hold less than a limit's Min. It leaves
// compounds alone, since the check sees only some of their members.
func minimumRule() clusterRule {
	return clusterRule{
		reads: request.ReadsOwner,
		bears: func(t *Trial) bool {
			return t.Limited() && len(t.limits.minimums) > 0 && !slices.ContainsFunc(t.Queue.Terms, func(term *request.Term) bool { return term.Compound })
		},
		check: func(t *Trial, want Want) {
			for _, m := range t.limits.minimums {
				if want.Tasks > 0 && t.mayComeToMore(want.Part, &m.counter) {
					continue // it is checked again once it has its hosts
				}
				if holds := m.least(t, &tally{}, want); t.rows.wanted(m.min, holds) {
					t.addRow(Row{Reason: trace.Reason{Kind: trace.UnderLimit, By: m.limit, Resource: m.name, Size: m.size, Need: m.min, Free: holds}})
				}
			}
		},
	}
}

// A minimum is the least that a limit wants each job to hold of one thing.
type minimum struct {
	counter
	limit string
	min   int64
}

// mayComeToMore reports whether a part's amount depends on the hosts that it gets.
func (t *Trial) mayComeToMore(p *request.Part, c *counter) bool {
	if p.Place.Exclusive {
		return true
	}
	if c.resource != cluster.NoResource && request.NeedIndex(p.Needs, c.resource) < 0 && request.NeedIndex(p.Shared, c.resource) < 0 {
		return t.hardware.Resources()[c.resource].PartOf != "" // a job that asks for any GPU may get one of this kind
	}
	_, fixed := p.Hosts(p.Min)
	return !fixed || p.Min < p.Max || t.hardware.Threaded() || slices.ContainsFunc(p.Needs, func(need cluster.Need) bool { return need.Whole })
}
