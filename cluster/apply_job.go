package cluster

import (
	"errors"
	"fmt"
)

func (c AddJob) apply(s *State) ([]string, error) {
	if c.Record.ID == 0 {
		highest, _ := s.ids.Max()
		c.Record.ID = highest.id.Number + 1
	}
	l, first := loader{State: s}, Ref(s.jobs.Len())
	if err := l.add(&c.Record); err != nil {
		return nil, fmt.Errorf("job %d: %w", c.Record.ID, err)
	}
	if l.singletons {
		s.linkSingletons()
	}
	s.rankNew([]JobRecord{c.Record}, first)
	s.last = WholeJob(c.Record.ID)
	if c.Record.Run != nil {
		for ref := range s.Elements(s.last) {
			s.trimCaches(ref)
		}
	}
	return l.warnings(), nil
}

func unfinished(job *Job) bool { return !job.Ended() }

func (c ModifyJob) apply(s *State) ([]string, error) {
	refs, err := s.findWhere(c.Job, (*Job).Waits)
	if err != nil {
		if refs, err = s.findWhere(c.Job, unfinished); err != nil {
			return nil, err
		}
	}
	c.Spec.ID = c.Job.Number
	spec := s.withDefaults(&c.Spec, nil)
	if err := s.checkSpec(spec); err != nil {
		return nil, fmt.Errorf("job %s: %w", c.Job, err)
	}
	if spec.isSingleton() || s.anySingleton(refs) {
		defer s.linkSingletons()
	}
	scores := newScorer(s)
	for _, ref := range refs {
		if s.Job(ref).Waits() {
			s.replaceSpec(ref, spec, scores)
		} else if err := s.modifyRunning(ref, spec); err != nil {
			return nil, fmt.Errorf("job %s: %w", c.Job, err)
		}
	}
	return nil, nil
}

// replaceSpec gives a waiting job another spec.
func (s *State) replaceSpec(ref Ref, spec *JobSpec, scores *scorer) {
	s.withdraw(ref)
	job := s.jobs.Edit(int(ref))
	old := job.Spec
	switch {
	case spec.Hold && !job.Spec.Hold:
		s.note(Note{Kind: NoteHeld, Job: ref})
	case !spec.Hold && job.Spec.Hold:
		s.note(Note{Kind: NoteReleased, Job: ref})
	}
	job.Spec, job.AskID, job.OwnerID = spec, s.askID(spec), s.owners.Number(spec.Owner())
	s.submit(ref)
	s.rankChanged(ref, old, scores)
}

// modifyRunning gives a running job another spec, unless that differs in something that placed the job.
func (s *State) modifyRunning(ref Ref, spec *JobSpec) error {
	job := s.jobs.Edit(int(ref))
	old, sameAsk := job.Spec, spec.Ask
	sameAsk.Req = old.Req
	if sameAsk != old.Ask || spec.Req.String() != old.Req.String() || spec.Owner() != old.Owner() || spec.Hold != old.Hold ||
		spec.Submit != old.Submit || len(spec.Grow) != len(old.Grow) {
		return errors.New("it is running, so only its name, priority, time, runtime and fails can change")
	}
	if job.State == Suspended {
		return errors.New("it is suspended, and cannot be changed until it resumes")
	}
	if job.HasNotice {
		return errors.New("it has notice that it will be preempted, and cannot be changed")
	}
	if job.WaitsToGrow() {
		return errors.New("it is waiting to grow, and cannot be changed until it has")
	}
	s.detach(ref)
	job.Spec = spec
	job.setLimit(s.request(&spec.Ask, job.Allocation.Queue).TimeLimit(spec), job.stopped())
	job.End, job.Deadline = max(job.End, s.now), max(job.Deadline, s.now)
	s.attach(ref)
	return nil
}

func (c HoldJob) apply(s *State) ([]string, error) {
	refs, err := s.findWhere(c.Job, (*Job).Waits)
	if err != nil {
		return nil, err
	}
	changed, scores := map[*JobSpec]*JobSpec{}, newScorer(s)
	for _, ref := range refs {
		old := s.Job(ref).Spec
		if old.Hold == c.Hold {
			continue
		}
		if changed[old] == nil {
			changed[old] = new(*old)
			changed[old].Hold = c.Hold
		}
		s.replaceSpec(ref, changed[old], scores)
	}
	switch {
	case len(changed) > 0:
		return nil, nil
	case c.Hold:
		return []string{fmt.Sprintf("job %s was already held", c.Job)}, nil
	}
	return []string{fmt.Sprintf("job %s was not held", c.Job)}, nil
}

func (c CancelJob) apply(s *State) ([]string, error) {
	refs, err := s.findWhere(c.Job, unfinished)
	if s.anySingleton(refs) {
		defer s.linkSingletons()
	}
	for _, ref := range refs {
		if s.Job(ref).OnHosts() {
			s.finish(ref, Cancelled)
			continue
		}
		s.withdraw(ref)
		s.setState(ref, Cancelled).End = s.now
	}
	return nil, err
}
