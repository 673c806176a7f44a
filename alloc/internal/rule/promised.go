package rule

import (
	"github.com/whypend/whypend/alloc/internal/request"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/trace"
)

// blockRule keeps a job off the hosts of a queue in which a job ahead waits,
// where there is no backfill. Its index is the block's.
func blockRule() hostRule {
	return hostRule{
		verdict:  trace.Shortfall,
		reads:    request.ReadsRequest,
		calendar: true,
		bears:    func(t *Trial) bool { return len(t.View.Blocks()) > 0 },
		shuts: func(t *Trial) {
			for i, block := range t.View.Blocks() {
				t.shutHosts(block.Hosts, i)
			}
		},
		reason: func(t *Trial, _ *request.Part, refusal Refusal) trace.Reason {
			return trace.Reason{Kind: trace.QueueBlocked, By: t.state.Job(t.View.Blocks()[refusal.Key.index].Job).ID().String()}
		},
	}
}

// bookedWholeRule keeps a job off a host that is promised to a job ahead at any time while it would run.
func bookedWholeRule() hostRule {
	return hostRule{
		verdict:  trace.Shortfall,
		reads:    request.ReadsTime,
		calendar: true,
		bears:    func(t *Trial) bool { return t.View.BookedWhole() },
		limit: func(t *Trial, _ *request.Part, host cluster.HostID) {
			if t.View.FirstGap(host, t.View.From) != t.View.From {
				t.room.refuse(0, 0, 0)
			}
		},
		nextChange: nextBookingEdge,
		culprit: func(t *Trial, _ *request.Part, host cluster.HostID, _ int32) int32 {
			return t.keeperOn(host, cluster.NoResource)
		},
		reason: func(t *Trial, _ *request.Part, refusal Refusal) trace.Reason {
			return t.keptBy(trace.Reason{Kind: trace.Promised}, refusal.Key.culprit)
		},
	}
}

// bookedAmountsRule leaves a job only what is not promised to jobs ahead. Its index is the need's.
func bookedAmountsRule() hostRule {
	return hostRule{
		verdict:  trace.Shortfall,
		reads:    request.ReadsTime,
		calendar: true,
		bears:    func(t *Trial) bool { return t.View.BookedInPart() },
		limit: func(t *Trial, p *request.Part, host cluster.HostID) {
			for i := 0; i < len(p.Needs) && len(t.View.Bookings(host)) > 0; i++ {
				t.room.lower(i, t.View.Unbooked(p.Needs[i].Resource, host), i)
			}
		},
		nextChange: nextBookingEdge,
		culprit: func(t *Trial, p *request.Part, host cluster.HostID, need int32) int32 {
			return t.keeperOn(host, p.Needs[need].Resource)
		},
		reason: func(t *Trial, p *request.Part, refusal Refusal) trace.Reason {
			return t.keptBy(t.about(trace.Promised, p.Needs[refusal.Key.index].Resource, refusal), refusal.Key.culprit)
		},
	}
}

func nextBookingEdge(t *Trial, host cluster.HostID) int64 {
	next := cluster.Forever
	for _, booking := range t.View.Bookings(host) {
		next = min(next, t.View.NextEdge(booking.From, booking.Until))
		if booking.From >= t.View.Until {
			break
		}
	}
	return next
}

// keeperOn returns the first promise that books some of a resource on a host
// during the window, or else the first that books anything there.
func (t *Trial) keeperOn(host cluster.HostID, r cluster.ResourceID) int32 {
	first := int32(-1)
	for _, booking := range t.View.Bookings(host) {
		switch {
		case !t.View.Overlaps(booking.From, booking.Until):
		case t.View.Promise(booking.Promise).Allocation.Amount(int(booking.Share), r) > 0:
			return booking.Promise
		case first < 0:
			first = booking.Promise
		}
	}
	return first
}

func (t *Trial) keptBy(reason trace.Reason, index int32) trace.Reason {
	promise := t.View.Promise(index)
	reason.By, reason.At = t.state.Job(promise.Job).ID().String(), promise.Start
	return reason
}
