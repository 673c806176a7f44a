package cluster

import (
	"errors"
	"fmt"
	"slices"
)

// overdueGrace is how long a job that is already past its end is given.
// Schedulers look for such jobs about once a minute.
const overdueGrace = 60

// addRun makes a described job running or ended.
func (l *loader) addRun(ref Ref, record *JobRecord) error {
	run := record.Run
	switch {
	case run.Start > l.now:
		return errors.New("it is on hosts, so its start cannot be in the future")
	case run.Ended && (run.End < run.Start || run.End > l.now):
		return errors.New("its end must lie between its start and now")
	}
	request := l.requestOf(l.Job(ref), run.Queue)
	allocation, err := l.describedAllocation(request, run)
	if err != nil {
		return err
	}
	state := Running
	if run.Ended {
		state = Done
	}
	if run.Ended && record.Cancelled {
		state = Cancelled
	}
	if run.Ended && run.Completing {
		state = Completing
	}
	job := l.setState(ref, state)
	job.Allocation, job.Start = allocation, run.Start
	job.setLimit(request.TimeLimit(job.Spec), run.Stopped)
	if run.Grown > 0 || run.Stopped > 0 {
		job.Growing = &Growing{Steps: run.Grown, Stopped: run.Stopped}
	}
	if run.Suspended != nil {
		suspension, err := l.describedSuspension(run, allocation)
		if err != nil {
			return err
		}
		job.End, job.Deadline = max(job.End, suspension.Since), max(job.Deadline, suspension.Since)
		l.suspend(ref, suspension)
	}
	if run.Ended {
		job.End = run.End
		if state == Completing && !l.StuckCompleting(job) {
			l.events.ReplaceOrInsert(event{l.now + overdueGrace, eventComplete, ref})
		}
		return nil
	}
	if run.NoticeEnds != nil && run.Suspended == nil && *run.NoticeEnds < job.End {
		job.giveNotice(max(*run.NoticeEnds, l.now))
	}
	if job.End < l.now {
		job.End, job.Deadline = l.now+overdueGrace, max(job.Deadline, l.now+overdueGrace)
		l.overdue = append(l.overdue, job.ID())
	}
	l.attach(ref)
	return l.checkRoom(allocation)
}

// describedSuspension checks what a described job keeps of its slots.
func (l *loader) describedSuspension(run *RunRecord, a *Allocation) (*Suspension, error) {
	if since := *run.Suspended; run.Ended || since < run.Start+run.Stopped || since > l.now {
		return nil, errors.New("it must have been suspended between its start and now, and cannot have ended")
	}
	kept := map[string]int64{}
	for _, share := range run.Hosts {
		kept[share.Host] = int64(share.Kept)
	}
	suspension := &Suspension{Since: *run.Suspended}
	for i, share := range a.Shares {
		suspension.GivenUp = append(suspension.GivenUp, max(0, a.Amount(i, Slots)-kept[l.hardware.hosts[share.Host].Name]))
	}
	return suspension, nil
}

// describedAllocation works out what a described job holds.
func (s *State) describedAllocation(request *Request, run *RunRecord) (*Allocation, error) {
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
			rows[i] = s.namedAmounts(a, i)
		}
	}
	return s.bindAsDescribed(s.allocationFrom(a.Queue, a.Shares, rows, a.Shared), run.Hosts), nil
}

// bindAsDescribed gives an allocation the bindings of the shares that it was made from.
func (s *State) bindAsDescribed(a *Allocation, shares []HostShare) *Allocation {
	for i := range shares {
		if !shares[i].Binding.Known() {
			continue
		}
		if a.Bindings == nil {
			a.Bindings = make([]Binding, len(a.Shares))
		}
		at, _ := slices.BinarySearchFunc(a.Shares, s.hardware.hostIDs[shares[i].Host], func(s Share, host HostID) int { return int(s.Host - host) })
		a.Bindings[at] = shares[i].Binding
	}
	return a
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
