package rule

import (
	"github.com/whypend/whypend/alloc/internal/request"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/trace"
)

// exclusiveUserRule keeps two users' jobs apart if either job, or its queue, wants hosts to one user.
func exclusiveUserRule() hostRule {
	return hostRule{
		verdict: trace.Shortfall,
		reads:   request.ReadsOwner | request.ReadsTime,
		bears:   func(t *Trial) bool { return t.rules.uses.ExclusiveUser && t.View.InUse() },
		limit: func(t *Trial, p *request.Part, host cluster.HostID) {
			if t.otherUsersJob(p, host) != nil {
				t.room.refuse(0, 0, 0)
			}
		},
		nextChange: nextBookingEdge,
		reason: func(t *Trial, _ *request.Part, _ Refusal) trace.Reason {
			return trace.Reason{Kind: trace.OtherUser, Detail: t.Spec.User}
		},
		demands: func(t *Trial, _ *request.Part) []trace.Reason {
			return []trace.Reason{{Kind: trace.OtherUser, Detail: t.Spec.User}}
		},
	}
}

// otherUsersJob returns a job that runs on a host or is promised part of it, and that a part may not run beside.
func (t *Trial) otherUsersJob(p *request.Part, host cluster.HostID) *cluster.Job {
	wantsAlone := t.Spec.ExclusiveUser || p.Queue.Sharing.ExclusiveUser
	for job := range t.View.Residents(host) {
		if job.Spec.User != t.Spec.User && (wantsAlone || t.state.ExclusiveUser(job.Spec, job.Allocation.Queue)) {
			return job
		}
	}
	if !t.View.BookedInPart() {
		return nil
	}
	for _, booking := range t.View.Bookings(host) {
		promise := t.View.Promise(booking.Promise)
		job := t.state.Job(promise.Job)
		if t.View.Overlaps(booking.From, booking.Until) && job.Spec.User != t.Spec.User &&
			(wantsAlone || t.state.ExclusiveUser(job.Spec, promise.Allocation.Queue)) {
			return job
		}
	}
	return nil
}
