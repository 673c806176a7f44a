package explain

import (
	"cmp"
	"slices"

	"github.com/whypend/whypend/alloc"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/trace"
)

// A HostVerdict is what one host says to a job's first position, as the next
// session reaches the job.
type HostVerdict struct {
	Verdict trace.Verdict
	Reasons []trace.Reason
	Holders []Blocker // the jobs that run there
	Cause   Cause     // of the job
}

// WhyNot explains what a host says to a pending job.
func WhyNot(state *cluster.State, ref cluster.Ref, host cluster.HostID, options alloc.Options) (*HostVerdict, error) {
	in, err := newInquiry(state, options, ref)
	if err != nil {
		return nil, err
	}
	answer := &HostVerdict{Cause: causeOf(in.obstacles(ref))}
	// A job that the trial started is asked about as things stood before it.
	allocator := in.clock.Allocator()
	if answer.Cause == Ready {
		allocator = in.allocator
	}
	answer.Verdict, answer.Reasons = allocator.Verdict(ref, host)
	answer.Holders = tenants(allocator.State(), host)
	return answer, in.err
}

func tenants(state *cluster.State, host cluster.HostID) (blockers []Blocker) {
	for tenant := range state.Tenants(host) {
		blockers = append(blockers, jobBlocker(state, tenant.Job, Holds, []cluster.HostID{host}))
	}
	return blockers
}

// A HostAnswer explains why a host's free room is not used.
type HostAnswer struct {
	Host     cluster.HostID
	Holders  []Blocker // the jobs that run there
	Incoming []Blocker // that the next session starts there, or promises it to
	// Refusals sorts the jobs that stay pending by why they do not take the room, the most first.
	Refusals []Refusal
	// Stranded is what is free, and wanted by pending jobs that the host
	// refuses only for lack of something else.
	Stranded []cluster.Held
}

// A Refusal is some pending jobs that do not use a host for one reason.
type Refusal struct {
	Jobs  int
	First cluster.Ref
	// Reason is the host's; of amounts, its Need is the least that any asks.
	// With none, the host would do, and the jobs wait for Cause.
	Reason trace.Reason
	Cause  Cause
}

// WhyHost explains a host.
func WhyHost(state *cluster.State, host cluster.HostID, options alloc.Options) (*HostAnswer, error) {
	in, err := newInquiry(state, options, cluster.NoJob)
	if err != nil {
		return nil, err
	}
	findings, err := in.findings()
	promises, unkept := in.clock.Promises()
	if err = cmp.Or(err, unkept); err != nil {
		return nil, err
	}
	answer, here := &HostAnswer{Host: host, Holders: tenants(in.state, host)}, []cluster.HostID{host}
	wanted := map[cluster.ResourceID]bool{} // false for one that some job finds too little of
	for _, finding := range findings {
		if finding.Cause != Ready {
			in.refuse(answer, finding, wanted)
		} else if overlap(in.trial.Job(finding.Job).Allocation, here) != nil {
			answer.Incoming = append(answer.Incoming, jobBlocker(in.trial, finding.Job, Starts, here))
		}
	}
	for _, promise := range promises {
		if overlap(promise.Allocation, here) != nil {
			blocker := jobBlocker(in.trial, promise.Job, IsPromised, here)
			blocker.Start, blocker.End = promise.Start, promise.End
			answer.Incoming = append(answer.Incoming, blocker)
		}
	}
	slices.SortStableFunc(answer.Incoming, func(a, b Blocker) int { return cmp.Compare(a.Start, b.Start) })
	slices.SortStableFunc(answer.Refusals, func(a, b Refusal) int { return b.Jobs - a.Jobs })
	for r := range cluster.ResourceID(len(in.state.Hardware().Resources())) {
		if wanted[r] && in.trial.Free(r, host) > 0 && in.state.Hardware().Resources()[r].PartOf == "" {
			answer.Stranded = append(answer.Stranded, cluster.Held{Resource: r, Amount: in.trial.Free(r, host)})
		}
	}
	return answer, nil
}

// refuse counts one job, and notes what it would use of the host but for a shortage of something else.
func (in *inquiry) refuse(answer *HostAnswer, finding Finding, wanted map[cluster.ResourceID]bool) {
	refusal := Refusal{Jobs: 1, First: finding.Job, Cause: finding.Cause}
	_, reasons := in.clock.Allocator().Verdict(finding.Job, answer.Host)
	if len(reasons) > 0 && (finding.Cause >= Reservation || reasons[0].Kind == trace.OutsideQueue) {
		refusal.Reason, refusal.Cause = reasons[0], Ready
	}
	if refusal.Reason.Kind == trace.OutsideQueue {
		refusal.Reason.By = ""
	}
	if w := in.state.Hardware(); refusal.Reason.Kind == trace.Short {
		for _, need := range in.state.Requests(&in.state.Job(finding.Job).Spec.Ask)[0].Terms[0].Parts[0].Needs {
			lacks := func(r trace.Reason) bool { return r.Resource == w.Resources()[need.Resource].Name }
			if ample, seen := wanted[need.Resource]; ample || !seen {
				wanted[need.Resource] = !slices.ContainsFunc(reasons, lacks)
			}
		}
	}
	for i := range answer.Refusals {
		known := &answer.Refusals[i]
		if a, b := known.Reason, refusal.Reason; known.Cause == refusal.Cause && a.Kind == b.Kind && a.Resource == b.Resource && a.By == b.By {
			known.Jobs, known.Reason.Need = known.Jobs+1, min(a.Need, b.Need)
			return
		}
	}
	answer.Refusals = append(answer.Refusals, refusal)
}
