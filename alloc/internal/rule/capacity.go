package rule

import (
	"github.com/whypend/whypend/alloc/internal/request"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/trace"
)

// capacityRule gives a job no more than running jobs leave. Its index is the need's.
func capacityRule() hostRule {
	return hostRule{
		verdict: trace.Shortfall,
		reads:   request.ReadsRequest,
		bears:   func(*Trial) bool { return true },
		limit: func(t *Trial, p *request.Part, host cluster.HostID) {
			left, wants := t.room.left, t.room.wants
			t.View.FreeOf(p.Needs, host, left)
			for i := range left {
				left[i] = max(0, left[i])
				if left[i] < wants[i] {
					t.room.refuse(i, wants[i], left[i])
				}
			}
		},
		nextChange: func(t *Trial, host cluster.HostID) int64 { return t.View.NextRelease(host, t.View.From) },
		reason: func(t *Trial, p *request.Part, refusal Refusal) trace.Reason {
			return t.about(trace.Short, p.Needs[refusal.Key.index].Resource, refusal)
		},
		demands: func(t *Trial, p *request.Part) (demands []trace.Reason) {
			for i, need := range p.Needs {
				reason := t.about(trace.Short, need.Resource, Refusal{Need: p.Floor[i]})
				if need.Whole && p.Floor[i] == 0 || need.Resource == cluster.Slots && p.Place.Exclusive && t.View.InUse() {
					reason.Detail = "all"
				}
				demands = append(demands, reason)
			}
			return demands
		},
	}
}

// freeTestRule applies the conjuncts of a select that look at free amounts. Its index is the test's.
func freeTestRule() hostRule {
	return hostRule{
		verdict: trace.Select,
		reads:   request.ReadsLessFree | request.ReadsTime,
		bears:   func(t *Trial) bool { return t.Queue.TestsFree },
		limit: func(t *Trial, p *request.Part, host cluster.HostID) {
			for i := range p.Tests {
				if test := &p.Tests[i]; !test.Passes(int(host)) {
					t.room.refuse(i, 0, t.rules.catalog.TestedAmount(test.Resource, host))
				}
			}
		},
		reason: func(t *Trial, p *request.Part, refusal Refusal) trace.Reason {
			test := &p.Tests[refusal.Key.index]
			reason := t.about(trace.MismatchFree, test.Resource, refusal)
			reason.By = test.Text
			return reason
		},
		demands: func(_ *Trial, p *request.Part) (demands []trace.Reason) {
			for _, test := range p.Tests {
				demands = append(demands, trace.Reason{Kind: trace.MismatchFree, By: test.Text})
			}
			return demands
		},
	}
}
