package cluster

import (
	"cmp"
	"slices"
)

// Describe returns a description from which New makes a state with the same future.
func (s *State) Describe() Description {
	d := Description{Setup: s.rules.Setup, Now: s.now, Settled: !s.due && s.nextWake() == Forever, Usage: slices.Collect(s.PastUsage())}
	d.Ranked = s.describeRanking()
	d.Origin.Altered = d.Origin.Scheduler != NoScheduler && !s.AsRead()
	slices.SortFunc(d.Usage, func(a, b PastUsage) int {
		return cmp.Or(cmp.Compare(a.Account, b.Account), cmp.Compare(a.User, b.User))
	})
	for entry := range s.Caches() {
		d.Caches = append(d.Caches, CacheEntry{s.hardware.hosts[entry.Host].Name, s.hardware.resources[entry.Resource].Name,
			entry.Key, entry.Units, entry.Used})
	}
	l := loader{State: s}
	var previous *Job
	var previousRef Ref
	for ref, job := range s.Jobs() {
		if previous != nil && previous.Spec == job.Spec && previous.State == job.State && s.sameRank(previousRef, ref) &&
			job.Allocation == nil && previous.Allocation == nil && job.Requeues == previous.Requeues {
			record := &d.Jobs[len(d.Jobs)-1]
			record.Elements = append(record.Elements, job.Element)
			continue
		}
		d.Jobs, previous, previousRef = append(d.Jobs, l.describe(job)), job, ref
		s.describeRank(ref, &d.Jobs[len(d.Jobs)-1])
	}
	return d
}

func (l *loader) describe(job *Job) JobRecord {
	record := JobRecord{JobSpec: *job.Spec, Cancelled: job.State == Cancelled}
	if job.Element != NoElement {
		record.Elements = []int32{job.Element}
	}
	if job.Requeues != nil {
		record.Requeues = *job.Requeues
	}
	if job.Allocation == nil {
		return record
	}
	g := job.growing()
	run := &RunRecord{Start: job.Start, Ended: job.Ended(), Completing: job.State == Completing, Grown: g.Steps, Stopped: g.Stopped}
	if record.Run = run; l.requestOf(job, "").QueueName != job.Allocation.Queue {
		run.Queue = job.Allocation.Queue
	}
	request := l.requestOf(job, run.Queue)
	deadline := job.Deadline
	switch {
	case job.Ended():
		run.End = job.End
	case job.Suspension != nil:
		run.Suspended, deadline = new(job.Suspension.Since), g.deadline
	case job.HasNotice && !g.Waits:
		run.NoticeEnds, deadline = new(job.Deadline), Later(job.Start+run.Stopped, request.TimeLimit(job.Spec))
	case g.Waits:
		run.Stopped, deadline = g.Stopped+l.now-g.Since, Later(g.deadline, l.now-g.Since)
	}
	// Its limit may have come from a default that has changed since.
	if !run.Ended && deadline != Later(job.Start+run.Stopped, request.TimeLimit(job.Spec)) {
		if record.Time = Forever; deadline < Forever {
			record.Time = deadline - job.Start - run.Stopped
		}
	}
	l.describeHosts(run, request, job)
	return record
}

// describeHosts spells out what a job holds only where its requirement does not say so.
func (s *State) describeHosts(run *RunRecord, request *Request, job *Job) {
	a := job.Allocation
	var listed []int
	for i, share := range a.Shares {
		if host := &s.hardware.hosts[share.Host]; host.State != hostRemoved {
			run.Hosts, listed = append(run.Hosts, HostShare{Host: host.Name, Slots: int(share.Tasks)}), append(listed, i)
		}
	}
	derived, err := s.describedAllocation(request, run)
	// Which model an untyped GPU gets depends on what was free at the time.
	exact := err != nil || a.Bindings != nil || job.Suspension != nil || slices.ContainsFunc(a.Resources, func(r ResourceID) bool { return s.hardware.resources[r].PartOf != "" && a.Total(r) > 0 })
	for n, i := range listed {
		exact = exact || !slices.Equal(s.namedAmounts(a, i), s.namedAmounts(derived, n))
	}
	for n, i := range listed {
		if exact {
			run.Hosts[n].Holds, run.Hosts[n].Binding = s.namedAmounts(a, i), a.Binding(i)
		}
		if job.Suspension != nil {
			run.Hosts[n].Kept = int(a.Amount(i, Slots) - job.Suspension.GivenUp[i])
		}
	}
	if err != nil || !slices.Equal(a.Shared, derived.Shared) {
		run.Shared = []Amount{}
		for _, held := range a.Shared {
			if name := s.hardware.resources[held.Resource].Name; name != "" {
				run.Shared = append(run.Shared, Amount{name, held.Amount})
			}
		}
	}
}
