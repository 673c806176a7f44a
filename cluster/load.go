package cluster

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/google/btree"
)

// overdueGrace is how long a job that is already past its end is given.
// Schedulers look for such jobs about once a minute.
const overdueGrace = 60

// New checks a description and indexes it. It keeps the description's slices,
// which must not change afterwards. A fault in one item is an *ItemError.
func New(d Description) (*State, []string, error) {
	const degree = 16
	s := &State{began: d.Now, now: d.Now, quietSince: d.Now, due: !d.Settled,
		ids: btree.NewG(degree, idBefore), pending: btree.NewG(degree, queuedBefore), caches: btree.NewG(degree, cachedBefore),
		running: btree.NewG(degree, Release.Before), events: btree.NewG(degree, eventBefore), arrivals: btree.NewG(degree, eventBefore), nextArrival: Forever}
	var err error
	if s.hardware, err = newHardware(d.Hosts, d.Resources); err != nil {
		return nil, nil, err
	}
	if s.rules, err = newRules(d.Setup, s.hardware); err != nil {
		return nil, nil, err
	}
	s.resetFree()
	s.ranking = newRanking(&d)
	l := loader{State: s}
	latest := -Forever
	for i := range d.Jobs {
		record := &d.Jobs[i]
		if err := l.add(record); err != nil {
			return nil, nil, &ItemError{KindJob, i, fmt.Errorf("job %d: %w", record.ID, err)}
		}
		if record.Submit <= s.now && record.Submit >= latest {
			latest, s.last = record.Submit, WholeJob(record.ID)
		}
	}
	if l.singletons {
		s.linkSingletons()
	}
	for i, entry := range d.Caches {
		if err := s.addCache(entry); err != nil {
			return nil, nil, &ItemError{KindCache, i, err}
		}
	}
	for _, usage := range d.Usage {
		s.addUsage(s.owners.number(Owner{User: usage.User, Account: usage.Account}), usage.Amount, usage.At)
	}
	s.resetMeters()
	s.rankNew(d.Jobs, 0)
	s.settleSuspended()
	return s, l.warnings(), nil
}

// A loader adds described jobs to a state.
type loader struct {
	*State
	resolved   map[int32]*Request // by AskID
	overdue    []JobID
	singletons bool // one has been added
}

func (l *loader) warnings() []string {
	if len(l.overdue) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("running jobs that are past their time limits are taken to end in a minute (%d, the first is job %s)",
		len(l.overdue), l.overdue[0])}
}

// add keeps the address of the record's spec, unless it has to change it.
func (l *loader) add(record *JobRecord) error {
	spec := l.complete(&record.JobSpec, record.Run)
	if err := l.checkSpec(spec); err != nil {
		return err
	}
	l.singletons = l.singletons || spec.isSingleton()
	elements := record.Elements
	if elements == nil {
		elements = []int32{NoElement}
	}
	if l.jobs.size+len(elements) > MaxJobs {
		return fmt.Errorf("more than the limit of %d jobs and elements", MaxJobs)
	}
	if l.clashes(spec.ID, record.Elements != nil) {
		return errors.New("there is already a job with that id")
	}
	template := Job{Spec: spec, AskID: l.askID(spec), OwnerID: l.owners.number(spec.Owner())}
	if record.Requeues != (Requeues{}) {
		template.Requeues = &record.Requeues
	}
	for _, element := range elements {
		template.Element = element
		ref := Ref(l.jobs.push(template))
		l.counts[Future]++
		if _, twice := l.ids.ReplaceOrInsert(idEntry{template.ID(), ref}); twice {
			return fmt.Errorf("there is already a job %s", template.ID())
		}
		switch {
		case record.Run != nil:
			if err := l.resume(ref, record); err != nil {
				return err
			}
		case record.Cancelled:
			l.setState(ref, Cancelled).End = l.now
		default:
			l.submit(ref)
		}
	}
	return nil
}

// clashes reports whether a number is taken by a plain job, or, for one, by an array.
func (s *State) clashes(number int64, array bool) bool {
	if highest, ok := s.ids.Max(); !ok || highest.id.Number < number {
		return false
	}
	for ref := range s.Elements(WholeJob(number)) {
		return !array || s.Job(ref).Element == NoElement
	}
	return false
}

// submit enters a job that has not started in the queue, now or when its time comes.
func (s *State) submit(ref Ref) {
	if at := s.Job(ref).Spec.Submit; at > s.now {
		s.setState(ref, Future)
		s.arrivals.ReplaceOrInsert(event{at: at, ref: ref})
		s.nextArrival = min(s.nextArrival, at)
		return
	}
	s.setState(ref, Pending)
	s.enqueue(ref)
}

// withdraw undoes submit.
func (s *State) withdraw(ref Ref) {
	if job := s.Job(ref); job.State == Future {
		s.arrivals.Delete(event{at: job.Spec.Submit, ref: ref})
		s.findNextArrival()
		return
	}
	s.dequeue(ref)
}

// complete fills in what a spec leaves to the cluster, copying it if it must.
func (s *State) complete(spec *JobSpec, run *RunRecord) *JobSpec {
	edit := func() *JobSpec {
		spec = new(*spec)
		return spec
	}
	if (spec.Account == "" || spec.QOS == "") && len(s.rules.Users)+len(s.rules.Associations) > 0 {
		account, qos := s.rules.DefaultsFor(cmp.Or(s.rules.users[spec.User], &User{Name: spec.User}), spec.Account, spec.Queue)
		if qos = cmp.Or(spec.QOS, qos); account != spec.Account || qos != spec.QOS {
			edit()
			spec.Account, spec.QOS = account, qos
		}
	}
	if run != nil && spec.Submit > run.Start {
		edit().Submit = run.Start
	}
	return spec
}

// checkSpec refuses what is malformed. A job that merely can never run is accepted.
func (s *State) checkSpec(spec *JobSpec) error {
	switch {
	case spec.ID < 0:
		return errors.New("an id cannot be negative")
	case spec.MinSlots < 0 || max(spec.MinSlots, spec.MaxSlots) > MaxTasks || spec.MaxSlots != 0 && spec.MaxSlots < spec.MinSlots:
		return fmt.Errorf("slots must be from 1 to %d, the lower bound first", MaxTasks)
	case spec.Time < 0 || spec.Runtime < 0 || spec.TimeMin < 0:
		return errors.New("a time limit or a run time cannot be negative")
	}
	for _, time := range [...]int64{spec.Submit, spec.Begin, spec.FinishBy, spec.TimeMin % Forever, spec.Time % Forever, spec.Runtime % Forever} {
		if time > MaxTime || time < -MaxTime {
			return errors.New("a time is past the limit of 2^40 seconds")
		}
	}
	for i, step := range spec.Grow {
		if step.After < 0 || i > 0 && step.After < spec.Grow[i-1].After {
			return errors.New("grow: steps must be in order of time, from 0 on")
		}
		for _, more := range step.More {
			if _, err := s.hardware.hostResource(more.Resource); err != nil {
				return fmt.Errorf("grow: %w", err)
			}
		}
	}
	if spec.Req == nil {
		return nil
	}
	_, _, err := spec.Req.Size(spec.MinSlots, max(spec.MinSlots, spec.MaxSlots))
	return err
}

// resume makes a described job running or ended.
func (l *loader) resume(ref Ref, record *JobRecord) error {
	run := record.Run
	switch {
	case run.Start > l.now:
		return errors.New("it is on hosts, so its start cannot be in the future")
	case run.Ended && (run.End < run.Start || run.End > l.now):
		return errors.New("its end must lie between its start and now")
	}
	request := l.requestOf(l.Job(ref), run.Queue)
	allocation, err := l.allocationOf(request, run)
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

// StuckCompleting reports whether a job is completing on a host that is stuck. Any other is done within a minute.
func (s *State) StuckCompleting(job *Job) bool {
	return job.State == Completing &&
		slices.ContainsFunc(job.Allocation.Shares, func(share Share) bool { return s.hardware.hosts[share.Host].Completing })
}

// requestOf returns a job's request in a queue, or for "" in the highest of its own.
func (l *loader) requestOf(job *Job, queue string) *Request {
	if queue != "" {
		return l.request(&job.Spec.Ask, queue)
	}
	if l.resolved == nil {
		l.resolved = map[int32]*Request{}
	}
	if l.resolved[job.AskID] == nil {
		l.resolved[job.AskID] = l.Requests(&job.Spec.Ask)[0]
	}
	return l.resolved[job.AskID]
}

// checkRoom refuses an allocation that is in place and over-commits something.
func (s *State) checkRoom(a *Allocation) error {
	w := s.hardware
	for i, share := range a.Shares {
		for column, r := range a.Resources {
			if free := s.Free(r, share.Host); free < 0 && a.Row(i)[column] > 0 && !w.hosts[share.Host].Oversubscribed && (r != Slots || !s.sharesSlots(share.Host)) {
				total, resource := w.total[r][share.Host], w.resources[r]
				return fmt.Errorf("the jobs on %s would hold %s of %s, but it has %s",
					w.hosts[share.Host].Name, resource.Format(total-free), resource.Name, resource.Format(total))
			}
		}
	}
	for _, held := range a.Shared {
		if resource := w.resources[held.Resource]; s.sharedFree[held.Resource] < 0 && s.rules.Origin.Scheduler == NoScheduler {
			return fmt.Errorf("running jobs would hold more than the %s of %s that there are", resource.Format(resource.Total), resource.Name)
		}
	}
	return nil
}

func (s *State) addCache(entry CacheEntry) error {
	host, err := s.hardware.FindHost(entry.Host)
	if err != nil {
		return err
	}
	r, err := s.hardware.hostResource(entry.Resource)
	if err != nil {
		return err
	}
	if !s.hardware.resources[r].Cache || entry.Key == "" || entry.Units <= 0 {
		return errors.New("a cache entry needs a key, some units, and a resource with cache: true")
	}
	if _, twice := s.caches.ReplaceOrInsert(Cached{host, r, entry.Key, entry.Units, entry.Used}); twice {
		return fmt.Errorf("%s already has %s cached under %q", entry.Host, entry.Resource, entry.Key)
	}
	s.note(Note{Kind: NoteCached, Job: NoJob, Host: host, Resource: r, Key: entry.Key, Units: entry.Units})
	return nil
}
