package cluster

import (
	"errors"
	"fmt"
)

// schedulerLag is how late a real scheduler may act: it looks at its jobs about once a
// minute. A described job that is past its end, or completing, is given this long.
const schedulerLag = 60

// addRun makes a described job running, suspended or ended.
func (l *loader) addRun(ref Ref, record *JobRecord) error {
	run := record.Run
	switch {
	case run.Start > l.now:
		return errors.New("it is on hosts, so its start cannot be in the future")
	case run.Ended && (run.End < run.Start || run.End > l.now):
		return errors.New("its end must lie between its start and now")
	}
	request := l.requests.of(l.State, l.Job(ref), run.Queue)
	allocation, err := l.describedAllocation(request, run)
	if err != nil {
		return err
	}
	job := l.setState(ref, record.runState())
	job.Allocation, job.Start = allocation, run.Start
	job.setLimit(request.TimeLimit(job.Spec), run.Stopped)
	if run.Grown > 0 || run.Stopped > 0 {
		job.Growing = &Growing{Steps: run.Grown, Stopped: run.Stopped}
	}
	switch {
	case run.Suspended != nil:
		suspension, err := l.describedSuspension(run, allocation)
		if err != nil {
			return err
		}
		job.End, job.Deadline = max(job.End, suspension.Since), max(job.Deadline, suspension.Since)
		l.suspend(ref, suspension)
	case run.Ended:
		job.End = run.End
		if job.State == Completing && !l.StuckCompleting(job) {
			l.events.ReplaceOrInsert(event{l.now + schedulerLag, eventComplete, ref})
		}
		return nil
	case run.NoticeEnds != nil && *run.NoticeEnds < job.End:
		job.giveNotice(max(*run.NoticeEnds, l.now))
	case job.End < l.now:
		job.End, job.Deadline = l.now+schedulerLag, max(job.Deadline, l.now+schedulerLag)
		l.overdue = append(l.overdue, job.ID())
	}
	l.attach(ref)
	return l.checkRoom(allocation)
}

// runState returns the state of a job that has a Run, leaving aside whether it is suspended.
func (r *JobRecord) runState() JobState {
	switch {
	case !r.Run.Ended:
		return Running
	case r.Run.Completing:
		return Completing
	case r.Cancelled:
		return Cancelled
	}
	return Done
}

// describedSuspension checks what a described job keeps of its slots.
func (s *State) describedSuspension(run *RunRecord, a *Allocation) (*Suspension, error) {
	if since := *run.Suspended; run.Ended || since < run.Start+run.Stopped || since > s.now {
		return nil, errors.New("it must have been suspended between its start and now, and cannot have ended")
	}
	kept := map[string]int64{}
	for _, share := range run.Hosts {
		kept[share.Host] = int64(share.Kept)
	}
	suspension := &Suspension{Since: *run.Suspended}
	for i, share := range a.Shares {
		suspension.GivenUp = append(suspension.GivenUp, max(0, a.Amount(i, Slots)-kept[s.hardware.hosts[share.Host].Name]))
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
		if a.Shared, err = s.hardware.sharedAmounts(run.Shared); err != nil {
			return nil, err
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
	a = s.allocationFrom(a.Queue, a.Shares, rows, a.Shared)
	s.bindAsDescribed(a, run.Hosts)
	return a, nil
}

// bindAsDescribed gives an allocation the bindings of the shares that it was made from.
func (s *State) bindAsDescribed(a *Allocation, shares []HostShare) {
	for i := range shares {
		if !shares[i].Binding.Known() {
			continue
		}
		if a.Bindings == nil {
			a.Bindings = make([]Binding, len(a.Shares))
		}
		at, _ := a.shareOn(s.hardware.hostIDs[shares[i].Host])
		a.Bindings[at] = shares[i].Binding
	}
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

// relate fills in what the positions of one part must know of each other to divide an amount: Of, Units and Others.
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
