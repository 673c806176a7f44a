package rule

import (
	"iter"
	"slices"

	"github.com/whypend/whypend/alloc/internal/request"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/trace"
)

// limitRule keeps what a user, an account, a queue or a job holds within its limits.
func limitRule() clusterRule {
	return clusterRule{
		reads: request.ReadsOwner | request.ReadsTime,
		bears: (*Trial).Limited,
		check: func(t *Trial, want Want) {
			for _, b := range t.limits.total {
				if need, left := b.least(t, b.tally, want), t.left(b); need > 0 && t.rows.wanted(need, left) {
					t.addRow(Row{Reason: b.reason(need, left)})
				}
			}
		},
	}
}

// hostLimitRule applies the limits that tell hosts apart: those for each host,
// and those on the number of distinct hosts. Its index is the bound's, in limits.onHosts.
func hostLimitRule() hostRule {
	return hostRule{
		verdict: trace.Limit,
		reads:   request.ReadsOwner,
		bears:   func(t *Trial) bool { return t.Limited() && len(t.limits.onHosts) > 0 },
		limit: func(t *Trial, p *request.Part, host cluster.HostID) {
			for i, b := range t.limits.onHosts {
				left, holds := t.leftOn(b, host)
				switch need := request.NeedIndex(p.Needs, b.resource); {
				case !holds:
				case need >= 0:
					t.room.lower(need, left, i)
				case b.resource == cluster.NoResource && left == 0:
					t.room.refuse(i, 1, 0)
				}
			}
		},
		reason: func(t *Trial, _ *request.Part, refusal Refusal) trace.Reason {
			return t.limits.onHosts[refusal.Key.index].reason(refusal.Need, refusal.Free)
		},
	}
}

// Limited reports whether any limit covers the job.
func (t *Trial) Limited() bool { return t.limits != nil }

// left returns what running jobs leave of a bound.
func (t *Trial) left(b *bound) int64 {
	if !t.View.InUse() {
		return b.max
	}
	return max(0, b.max-b.held)
}

func (t *Trial) hostsInUse(counted *tally) map[cluster.HostID]*hostUse {
	if !t.View.InUse() {
		return nil
	}
	return counted.onHost
}

// leftOn returns what a bound leaves on a host, and whether it holds there at
// all. A bound on distinct hosts holds only on a host that would be a new one.
func (t *Trial) leftOn(b *bound, host cluster.HostID) (left int64, holds bool) {
	use := t.hostsInUse(b.tally)[host]
	switch {
	case !b.tally.perHost:
		return t.left(b), use == nil
	case use != nil:
		return max(0, b.max-use.held[b.index]), b.tally.holdsOn(host)
	}
	return b.max, b.tally.holdsOn(host)
}

func (b *bound) reason(need, left int64) trace.Reason {
	reason := trace.Reason{Kind: trace.OverLimit, By: b.tally.limit.Name, Detail: b.tally.subject, Resource: b.name, Size: b.size, Need: need, Free: left, Max: b.max}
	if b.eachJob {
		reason.Detail = eachJobSubject
	}
	return reason
}

// NearHostLimit reports whether a limit on distinct hosts leaves fewer than a part could use.
func (t *Trial) NearHostLimit(p *request.Part) bool {
	for i := 0; t.Limited() && t.View.InUse() && i < len(t.limits.onHosts); i++ {
		if t.isNear(t.limits.onHosts[i], p) {
			return true
		}
	}
	return false
}

func (t *Trial) isNear(b *bound, p *request.Part) bool {
	return b.distinctHosts && t.left(b) < int64(p.Max)
}

// CountedHosts yields, in no order, the hosts that the limits of NearHostLimit count already.
// Taking one of those uses up no more of the limit.
func (t *Trial) CountedHosts(p *request.Part) iter.Seq[cluster.HostID] {
	return func(yield func(cluster.HostID) bool) {
		for _, b := range t.limits.onHosts {
			for host := range b.tally.onHost {
				if t.isNear(b, p) && !yield(host) {
					return
				}
			}
		}
	}
}

// talliesNamed returns the tallies that the job counts on under the limit of some name.
func (t *Trial) talliesNamed(limit string) []*tally {
	if !t.Limited() {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(t.limits.tallies), func(counted *tally) bool { return counted.limit.Name != limit })
}

// Sharing returns the running jobs that count on a limit together with the job, soonest deadline first.
func (t *Trial) Sharing(limit string) (refs []cluster.Ref) {
	for _, counted := range t.talliesNamed(limit) {
		for ref, other := range t.state.Running() {
			if slices.Contains(t.rules.Usage.talliesOf(other, other.Allocation.Queue), counted) {
				refs = append(refs, ref)
			}
		}
	}
	return refs
}
