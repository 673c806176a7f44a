package sim

import (
	"fmt"

	"github.com/whypend/whypend/alloc"
	"github.com/whypend/whypend/alloc/sched"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/trace"
)

// DecidingSession returns the session that best explains a job: the one that
// started it, or, while it waits, the latest, or the next if one is due. It is 0
// for a job that was on its hosts in the input.
func DecidingSession(state *cluster.State, ref cluster.Ref) int {
	switch job := state.Job(ref); {
	case job.Allocation != nil:
		return int(job.Session)
	case state.Due() || state.Session() == 0:
		return state.Session() + 1
	}
	return state.Session()
}

// Before returns the state just before a session, with that moment's events
// applied. The session may be the next one, which has not run.
func (t *Timeline) Before(session int, options alloc.Options) (*cluster.State, error) {
	state := t.State()
	if session < 1 || session > state.Session()+1 {
		return nil, fmt.Errorf("there is no session %d; the latest is %d", session, state.Session())
	}
	if session <= state.Session() {
		steps := append(t.stepsBefore(session), step{session: session - 1, time: timeOfSession})
		var err error
		if state, _, err = t.replay(steps, options); err != nil {
			return nil, err
		}
	}
	if clock := NewClock(state, options); clock.Next() < cluster.Forever {
		clock.MoveTo(clock.Next())
	}
	return state, nil
}

// Reconstruct returns the records that tracing a job, or a whole array, would
// have caught in a session. Session 0 is its DecidingSession. Of the control
// block only the level, the bounds and the chunks count.
func (t *Timeline) Reconstruct(id cluster.JobID, session int, control trace.Control, options alloc.Options) ([]*trace.Record, error) {
	head := t.State()
	ref, err := head.FindOne(id)
	if err != nil {
		return nil, err
	}
	if session == 0 {
		session = DecidingSession(head, ref)
	}
	var records []*trace.Record
	control.All, control.Selectors = false, []trace.Selector{trace.Selector(id)}
	control.Deliver = func(r *trace.Record) {
		r.Kind, r.Was = trace.Reconstructed, r.Kind
		records = append(records, r)
	}
	if session == 0 {
		job := head.Job(ref)
		header := sched.Header(head, job.ID(), job.Spec.User)
		header.Session, header.Time, header.Outcome = 0, job.Start, sched.Outcome(head, job.Allocation)
		header.Reason = trace.Reason{Kind: trace.RunningSince, At: job.Start}
		control.Deliver(control.NewRecord(header))
		return records, nil
	}
	state, err := t.Before(session, options)
	if err != nil {
		return nil, err
	}
	if err := NewClock(state, options).Session(sched.Observer{Control: &control}); err != nil {
		return nil, err
	}
	if len(records) == 0 {
		return nil, fmt.Errorf("job %s was not pending in session %d", id, session)
	}
	return records, nil
}

// Replay goes through the whole timeline again, and calls visit with a clock
// after each session, each change and each move of the clock. The visitor must
// not move the clock or change its state.
func (t *Timeline) Replay(options alloc.Options, visit func(*Clock) error) error {
	state := t.checkpoints[0].state.thaw()
	options.Task.Stage("replay")
	for _, s := range t.steps {
		if err := s.replay(state, options, nil, visit); err != nil {
			return err
		}
	}
	return nil
}

// Retrace goes through the whole timeline again, and records what a control
// block asks for. It returns the sessions that were the first after some change.
func (t *Timeline) Retrace(control *trace.Control, options alloc.Options) (afterChanges []int, err error) {
	state := t.checkpoints[0].state.thaw()
	options.Task.Stage("replay")
	for _, s := range t.steps {
		if len(s.changes) > 0 {
			afterChanges = append(afterChanges, state.Session()+1)
		}
		if err := s.replay(state, options, control, func(*Clock) error { return nil }); err != nil {
			return nil, err
		}
	}
	return afterChanges, nil
}
