package rule

import (
	"github.com/whypend/whypend/alloc/internal/request"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/trace"
)

// unreadyRule keeps jobs off hosts that are powering down. Its index is that of State.Unready.
func unreadyRule() hostRule {
	reason := func(group cluster.Unready) trace.Reason { return trace.Reason{Kind: trace.NotReady, At: group.Until} }
	return hostRule{
		verdict:  trace.Shortfall,
		reads:    request.ReadsRequest,
		calendar: true,
		bears: func(t *Trial) bool {
			unready := t.state.Unready()
			return len(unready) > 0 && t.View.InUse() && unready[len(unready)-1].Until > t.state.Now()
		},
		shuts: func(t *Trial) {
			for i, group := range t.state.Unready() {
				if group.Until > t.View.From {
					t.shutHosts(group.Hosts, i)
				}
			}
		},
		nextChange: func(t *Trial, host cluster.HostID) int64 {
			if at := t.hardware.Host(host).ReadyAt; at != 0 && at > t.View.From {
				return at
			}
			return cluster.Forever
		},
		reason: func(t *Trial, _ *request.Part, refusal Refusal) trace.Reason {
			return reason(t.state.Unready()[refusal.Key.index])
		},
		demands: func(t *Trial, _ *request.Part) (demands []trace.Reason) {
			for _, group := range t.state.Unready() {
				demands = append(demands, reason(group))
			}
			return demands
		},
	}
}
