package cluster

import (
	"cmp"
	"fmt"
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
	derived, err := s.allocationOf(request, run)
	// Which model an untyped GPU gets depends on what was free at the time.
	exact := err != nil || a.Bindings != nil || job.Suspension != nil || slices.ContainsFunc(a.Resources, func(r ResourceID) bool { return s.hardware.resources[r].PartOf != "" && a.Total(r) > 0 })
	for n, i := range listed {
		exact = exact || !slices.Equal(s.holds(a, i), s.holds(derived, n))
	}
	for n, i := range listed {
		if exact {
			run.Hosts[n].Holds, run.Hosts[n].Binding = s.holds(a, i), a.Binding(i)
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

// allocationOf works out what a described job holds.
func (s *State) allocationOf(request *Request, run *RunRecord) (*Allocation, error) {
	term := &request.Terms[0]
	claims, err := s.claimsOf(term, run.Hosts)
	if err != nil {
		return nil, err
	}
	stated := map[HostID][]Amount{}
	for i, share := range run.Hosts {
		for _, amount := range share.Holds {
			if _, err := s.hardware.hostResource(amount.Resource); err != nil {
				return nil, err
			}
		}
		if share.Holds != nil {
			stated[claims[i].Host] = share.Holds
		}
	}
	a := s.Allocate(request.QueueName, term, claims)
	for i := 1; i < len(a.Shares); i++ {
		if a.Shares[i].Host == a.Shares[i-1].Host {
			return nil, fmt.Errorf("host %s is named twice", s.hardware.hosts[a.Shares[i].Host].Name)
		}
	}
	if run.Shared != nil {
		a.Shared = nil
		for _, amount := range run.Shared {
			r := s.hardware.ResourceID(amount.Resource)
			if r == NoResource || !s.hardware.resources[r].Shared {
				return nil, fmt.Errorf("%q is not a shared resource", amount.Resource)
			}
			a.Shared = append(a.Shared, Held{r, amount.Value})
		}
	}
	if len(stated) == 0 {
		return a, nil
	}
	rows := make([][]Amount, len(a.Shares))
	for i, share := range a.Shares {
		if rows[i] = stated[share.Host]; rows[i] == nil {
			rows[i] = s.holds(a, i)
		}
	}
	return s.bindAsDescribed(s.tabulate(a.Queue, a.Shares, rows, a.Shared), run.Hosts), nil
}

// claimsOf shares a described job's hosts out among its parts, in order.
func (s *State) claimsOf(term *Term, shares []HostShare) ([]Claim, error) {
	claims := make([]Claim, len(shares))
	total, _ := term.Total(Slots)
	left, tile := int(total), term.Parts[0].Span.Tile
	tiled := tile > 0 && len(term.Parts) == 1 && (left+tile-1)/tile == len(shares)
	part, given := 0, 0
	for i, share := range shares {
		host, err := s.hardware.FindHost(share.Host)
		if err != nil {
			return nil, err
		}
		tasks := share.Slots
		switch remaining := len(shares) - i; {
		case tasks < 0 || tasks > MaxTasks:
			return nil, fmt.Errorf("its slots on %s must be from 1 to %d", share.Host, MaxTasks)
		case tasks > 0:
		case tiled:
			tasks = min(tile, left)
		default:
			tasks = max(1, (left+remaining-1)/remaining)
		}
		if given >= term.Parts[part].Min && part+1 < len(term.Parts) {
			part, given = part+1, 0
		}
		claims[i] = Claim{term.Parts[part], host, Position{Tasks: tasks}}
		left, given = left-tasks, given+tasks
	}
	for first := 0; first < len(claims); {
		end := first + 1
		for end < len(claims) && claims[end].Part == claims[first].Part {
			end++
		}
		relate(claims[first:end])
		first = end
	}
	return claims, nil
}

// relate tells the claims of one part about each other, for the amounts that they divide.
func relate(claims []Claim) {
	sum, others := 0, make([]int, len(claims))
	for i := range claims {
		sum, others[i] = sum+claims[i].Tasks, claims[i].Tasks
	}
	pool := claims[0].Part.Pool
	for i := range claims {
		claims[i].Of, claims[i].Units = sum, (pool+len(claims)-1-i)/len(claims)
	}
	claims[0].Others = others[1:]
}
