package cluster

import (
	"errors"
	"fmt"

	"github.com/google/btree"
)

// New checks a description and indexes it. It keeps the description's slices,
// which must not change afterwards. A fault in one item is an *ItemError.
func New(d Description) (*State, []string, error) {
	s := newState(&d)
	var err error
	if s.hardware, err = newHardware(d.Hosts, d.Resources); err != nil {
		return nil, nil, err
	}
	if s.rules, err = newRules(d.Setup, s.hardware); err != nil {
		return nil, nil, err
	}
	s.resetFree()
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
		s.addUsage(s.owners.Number(Owner{User: usage.User, Account: usage.Account}), usage.Amount, usage.At)
	}
	s.resetBills()
	s.rankNew(d.Jobs, 0)
	s.settleSuspended()
	return s, l.warnings(), nil
}

// newState returns a state at the description's time that has nothing in it yet.
func newState(d *Description) *State {
	const degree = 16
	return &State{
		began: d.Now, now: d.Now, quietSince: d.Now, due: !d.Settled, nextArrival: Forever,
		ranking:  newRanking(d),
		ids:      btree.NewG(degree, idBefore),
		pending:  btree.NewG(degree, queuedBefore),
		running:  btree.NewG(degree, Release.Before),
		events:   btree.NewG(degree, eventBefore),
		arrivals: btree.NewG(degree, eventBefore),
		caches:   btree.NewG(degree, cachedBefore),
	}
}

// A loader adds described jobs to a state.
type loader struct {
	*State
	requests   requestCache
	overdue    []JobID // running jobs that are past their ends
	singletons bool    // a singleton has been added
}

func (l *loader) warnings() []string {
	if len(l.overdue) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("running jobs that are past their time limits are taken to end in a minute (%d, the first is job %s)",
		len(l.overdue), l.overdue[0])}
}

// add adds a record's job, or each of its elements. They point into the record, which must not change afterwards.
func (l *loader) add(record *JobRecord) error {
	spec := l.withDefaults(&record.JobSpec, record.Run)
	if err := l.checkSpec(spec); err != nil {
		return err
	}
	l.singletons = l.singletons || spec.isSingleton()
	elements := record.Elements
	if elements == nil {
		elements = []int32{NoElement}
	}
	if l.jobs.Len()+len(elements) > MaxJobs {
		return fmt.Errorf("more than the limit of %d jobs and elements", MaxJobs)
	}
	if l.clashes(spec.ID, record.Elements != nil) {
		return errors.New("there is already a job with that id")
	}
	template := Job{Spec: spec, AskID: l.askID(spec), OwnerID: l.owners.Number(spec.Owner())}
	if record.Requeues != (Requeues{}) {
		template.Requeues = &record.Requeues
	}
	for _, element := range elements {
		template.Element = element
		ref := Ref(l.jobs.Push(template))
		l.counts[Future]++
		if _, twice := l.ids.ReplaceOrInsert(idEntry{template.ID(), ref}); twice {
			return fmt.Errorf("there is already a job %s", template.ID())
		}
		switch {
		case record.Run != nil:
			if err := l.addRun(ref, record); err != nil {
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

// clashes reports whether a job number is taken. Only records of one array may share a number.
func (s *State) clashes(number int64, array bool) bool {
	if highest, ok := s.ids.Max(); !ok || highest.id.Number < number {
		return false
	}
	for ref := range s.Elements(WholeJob(number)) {
		return !array || s.Job(ref).Element == NoElement
	}
	return false
}
