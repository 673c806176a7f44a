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
	answer := &HostVerdict{}
	in, err := inquire(state, options, ref, func(ref cluster.Ref, allocator *alloc.Allocator) {
		answer.Verdict, answer.Reasons = allocator.Verdict(ref, host)
		answer.Holders = tenants(allocator.State(), host)
	})
	if err != nil {
		return nil, err
	}
	answer.Cause = causeOf(in.obstacles(ref))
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
	answers, err := WhyHosts(state, []cluster.HostID{host}, options)
	if err != nil {
		return nil, err
	}
	return answers[0], nil
}

// WhyHosts explains some hosts, from one session. Its work grows with the hosts times the pending jobs.
func WhyHosts(state *cluster.State, hosts []cluster.HostID, options alloc.Options) ([]*HostAnswer, error) {
	said := make([]map[cluster.Ref][]trace.Reason, len(hosts))
	for i := range said {
		said[i] = map[cluster.Ref][]trace.Reason{}
	}
	in, err := inquire(state, options, cluster.NoJob, func(ref cluster.Ref, allocator *alloc.Allocator) {
		for i, host := range hosts {
			_, said[i][ref] = allocator.Verdict(ref, host)
		}
	})
	if err != nil {
		return nil, err
	}
	findings, err := in.findings()
	if err != nil {
		return nil, err
	}
	promises, err := in.clock.Promises()
	answers := make([]*HostAnswer, len(hosts))
	for i, host := range hosts {
		answers[i] = in.hostAnswer(host, slices.Clone(findings), promises, said[i])
	}
	return answers, err
}

func (in *inquiry) hostAnswer(host cluster.HostID, findings []Finding, promises []alloc.Promise, said map[cluster.Ref][]trace.Reason) *HostAnswer {
	answer, here := &HostAnswer{Host: host, Holders: tenants(in.state, host)}, []cluster.HostID{host}
	findings = slices.DeleteFunc(findings, func(f Finding) bool {
		return f.Cause == Ready && overlap(in.trial.Job(f.Job).Allocation, here) == nil
	})
	for _, finding := range findings {
		if finding.Cause == Ready {
			answer.Incoming = append(answer.Incoming, jobBlocker(in.trial, finding.Job, Starts, here))
		} else {
			answer.count(refusalOf(finding, said[finding.Job]))
		}
	}
	for _, promise := range promises {
		if overlap(promise.Allocation, here) != nil {
			answer.Incoming = append(answer.Incoming, promiseBlocker(in.trial, promise, here))
		}
	}
	slices.SortStableFunc(answer.Incoming, func(a, b Blocker) int { return cmp.Compare(a.Start, b.Start) })
	// The jobs of other queues are often the most, and say the least.
	weight := func(r Refusal) int {
		if r.Reason.Kind == trace.OutsideQueue {
			return 0
		}
		return r.Jobs
	}
	slices.SortStableFunc(answer.Refusals, func(a, b Refusal) int { return weight(b) - weight(a) })
	answer.Stranded = in.stranded(host, findings, said)
	return answer
}

// waitsForRoom reports whether what a host has free can matter to a job.
func (f Finding) waitsForRoom() bool { return causeTable()[f.Cause].aboutRoom }

// refusalOf blames the host only if the job waits for room, or could never have it.
func refusalOf(finding Finding, said []trace.Reason) Refusal {
	refusal := Refusal{Jobs: 1, First: finding.Job}
	switch {
	case len(said) > 0 && said[0].Kind == trace.OutsideQueue:
		refusal.Reason.Kind = trace.OutsideQueue // one for all the queues
	case len(said) > 0 && finding.waitsForRoom():
		refusal.Reason = said[0]
	default:
		refusal.Cause = finding.Cause
	}
	return refusal
}

func (h *HostAnswer) count(refusal Refusal) {
	for i := range h.Refusals {
		known := &h.Refusals[i]
		if a, b := known.Reason, refusal.Reason; known.Cause == refusal.Cause && a.Kind == b.Kind && a.Resource == b.Resource && a.By == b.By {
			known.Jobs++
			known.Reason.Need = min(a.Need, b.Need)
			return
		}
	}
	h.Refusals = append(h.Refusals, refusal)
}

// stranded returns what a host has free that jobs which it turns away for a
// shortage ask for, and that none of them finds too little of.
func (in *inquiry) stranded(host cluster.HostID, findings []Finding, said map[cluster.Ref][]trace.Reason) (stranded []cluster.Held) {
	asked, short := map[cluster.ResourceID]bool{}, map[string]bool{}
	for _, finding := range findings {
		reasons := said[finding.Job]
		if !finding.waitsForRoom() || len(reasons) == 0 || reasons[0].Kind != trace.Short {
			continue
		}
		for _, r := range in.state.Requests(&in.state.Job(finding.Job).Spec.Ask)[0].Terms[0].Resources {
			asked[r] = true
		}
		for _, reason := range reasons {
			short[reason.Resource] = true
		}
	}
	for id, resource := range in.state.Hardware().Resources() {
		r := cluster.ResourceID(id)
		if asked[r] && !short[resource.Name] && !resource.Shared && resource.PartOf == "" && in.trial.Free(r, host) > 0 {
			stranded = append(stranded, cluster.Held{Resource: r, Amount: in.trial.Free(r, host)})
		}
	}
	return stranded
}
