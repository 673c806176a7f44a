package cluster

import (
	"cmp"
	"slices"
)

// Describe returns a description from which New makes a state with the same future.
func (s *State) Describe() Description {
	d := Description{Setup: s.rules.Setup, Now: s.now, Settled: !s.due && s.nextWake() == Forever,
		Jobs: s.describeJobs(), Usage: slices.Collect(s.PastUsage()), Ranked: s.describeRanking()}
	d.Origin.Altered = d.Origin.Scheduler != NoScheduler && !s.AsRead()
	slices.SortFunc(d.Usage, func(a, b PastUsage) int {
		return cmp.Or(cmp.Compare(a.Account, b.Account), cmp.Compare(a.User, b.User))
	})
	for entry := range s.Caches() {
		d.Caches = append(d.Caches, CacheEntry{s.hardware.hosts[entry.Host].Name, s.hardware.resources[entry.Resource].Name,
			entry.Key, entry.Units, entry.Used})
	}
	return d
}

func (s *State) describeJobs() (records []JobRecord) {
	var requests requestCache
	recorded := NoJob // the first job of the last record
	for ref, job := range s.Jobs() {
		if recorded != NoJob && s.sameRecord(recorded, ref) {
			record := &records[len(records)-1]
			record.Elements = append(record.Elements, job.Element)
			continue
		}
		records, recorded = append(records, s.describeJob(job, &requests)), ref
		s.describeRank(ref, &records[len(records)-1])
	}
	return records
}

// sameRecord reports whether two jobs are elements of an array that one record can describe.
func (s *State) sameRecord(a, b Ref) bool {
	x, y := s.Job(a), s.Job(b)
	return x.Spec == y.Spec && x.State == y.State && x.Allocation == nil && y.Allocation == nil && x.Requeues == y.Requeues && s.sameRank(a, b)
}

func (s *State) describeJob(job *Job, requests *requestCache) JobRecord {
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
	record.Run = run
	if requests.of(s, job, "").QueueName != job.Allocation.Queue {
		run.Queue = job.Allocation.Queue
	}
	request := requests.of(s, job, run.Queue)
	deadline, limit := job.Deadline, request.TimeLimit(job.Spec)
	switch {
	case job.Ended():
		run.End = job.End
	case job.Suspension != nil:
		run.Suspended, deadline = new(job.Suspension.Since), g.deadline
	case g.Waits:
		run.Stopped, deadline = g.Stopped+s.now-g.Since, Later(g.deadline, s.now-g.Since)
	case job.HasNotice:
		run.NoticeEnds, deadline = new(job.Deadline), Later(job.Start+run.Stopped, limit)
	}
	// The job may have got its limit from a default that has changed since. The record must then state it.
	if !run.Ended && deadline != Later(job.Start+run.Stopped, limit) {
		record.Time = Forever
		if deadline < Forever {
			record.Time = deadline - job.Start - run.Stopped
		}
	}
	s.describeHosts(run, request, job)
	return record
}

// describeHosts spells out what a job holds only where its requirement does not say so.
func (s *State) describeHosts(run *RunRecord, request *Request, job *Job) {
	a := job.Allocation
	var listed []int // the index in a.Shares of each of run.Hosts
	for i, share := range a.Shares {
		if host := &s.hardware.hosts[share.Host]; host.State != hostRemoved {
			run.Hosts, listed = append(run.Hosts, HostShare{Host: host.Name, Slots: int(share.Tasks)}), append(listed, i)
		}
	}
	derived, err := s.describedAllocation(request, run)
	// Which kind of GPU a job gets depends on what was free at the time, so it cannot be derived.
	holdsKind := func(r ResourceID) bool { return s.hardware.resources[r].PartOf != "" && a.Total(r) > 0 }
	spellOut := err != nil || a.Bindings != nil || job.Suspension != nil || slices.ContainsFunc(a.Resources, holdsKind)
	for n, i := range listed {
		spellOut = spellOut || !slices.Equal(s.namedAmounts(a, i), s.namedAmounts(derived, n))
	}
	for n, i := range listed {
		if spellOut {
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
