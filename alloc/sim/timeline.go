package sim

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/whypend/whypend/alloc"
	"github.com/whypend/whypend/alloc/pool"
	"github.com/whypend/whypend/alloc/sched"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/trace"
)

// A Timeline is a state and how it came about: a list of steps, and a few
// checkpoints from which any moment can be replayed.
//
// It is immutable and safe for concurrent use. A command makes a new one, so a
// command that fails, panics or hangs leaves the old one whole.
type Timeline struct {
	head        *frozen
	steps       []step
	checkpoints []checkpoint
	spacing     int // sessions between checkpoints
	undo        *undoPoint
}

// A step is some changes, or a stretch of sessions. It ended at a session and a time.
type step struct {
	changes []cluster.Change
	session int
	time    int64
}

// timeOfSession, as a step's time, is wherever the step's last session leaves the clock.
const timeOfSession = -cluster.Forever

// A checkpoint is the state after the steps before an index, and some sessions of the next.
type checkpoint struct {
	step    int
	session int
	time    int64
	state   *frozen
}

// An undoPoint is the steps that a timeline had before a command.
type undoPoint struct {
	steps  []step
	before *undoPoint
}

const (
	maxCheckpoints = 64
	firstSpacing   = 256
)

// frozen is a state that is only ever cloned. Cloning writes, hence the lock.
type frozen struct {
	mutex sync.Mutex
	state *cluster.State
}

func (f *frozen) thaw() *cluster.State {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	return f.state.Clone()
}

// NewTimeline begins at a state, which it takes over.
func NewTimeline(state *cluster.State) *Timeline {
	head := &frozen{state: state}
	return &Timeline{head: head, checkpoints: []checkpoint{{0, state.Session(), state.Now(), head}}, spacing: firstSpacing}
}

// State returns a snapshot of the latest state, for the caller to keep or change.
func (t *Timeline) State() *cluster.State { return t.head.thaw() }

// next returns a copy that is one command further.
func (t *Timeline) next() *Timeline {
	return &Timeline{t.head, slices.Clip(t.steps), slices.Clip(t.checkpoints), t.spacing, &undoPoint{t.steps, t.undo}}
}

// Apply makes all of some changes, or none.
func (t *Timeline) Apply(changes ...cluster.Change) (*Timeline, []string, error) {
	state := t.State()
	warnings, err := ApplyAll(state, changes)
	if err != nil {
		return nil, nil, err
	}
	next := t.next()
	next.head, next.steps = &frozen{state: state}, append(next.steps, step{changes, state.Session(), state.Now()})
	return next, warnings, nil
}

// ApplyAll applies changes to a state in place. Beside their own warnings it
// names the running jobs that a new limit finds over it.
func ApplyAll(state *cluster.State, changes []cluster.Change) (warnings []string, err error) {
	for _, change := range changes {
		more, err := state.Apply(change)
		if err != nil {
			return nil, err
		}
		warnings = append(warnings, more...)
		if put, ok := change.(cluster.PutLimit); ok {
			over := alloc.New(state, alloc.Options{}).RunningOver(put.Limit.Name)
			warnings = append(warnings, state.Warning("these jobs keep running, though they are over limit "+put.Limit.Name, over)...)
		}
	}
	return warnings, nil
}

// checkpoint saves a state from within the step that is being taken, if a checkpoint is due.
// Once there are too many, every second one goes.
func (t *Timeline) checkpoint(state *cluster.State) {
	if state.Session() < t.checkpoints[len(t.checkpoints)-1].session+t.spacing {
		return
	}
	t.checkpoints = append(t.checkpoints, checkpoint{len(t.steps), state.Session(), state.Now(), &frozen{state: state.Clone()}})
	if len(t.checkpoints) <= maxCheckpoints {
		return
	}
	var thinned []checkpoint
	for i := 0; i < len(t.checkpoints); i += 2 {
		thinned = append(thinned, t.checkpoints[i])
	}
	t.checkpoints, t.spacing = thinned, 2*t.spacing
}

// ErrNothingToUndo is Undo's error at the start of a timeline.
const ErrNothingToUndo = timelineError("nothing to undo")

type timelineError string

func (e timelineError) Error() string { return string(e) }

// Undo takes back the latest Apply, Advance or rewind.
func (t *Timeline) Undo(options alloc.Options) (*Timeline, error) {
	if t.undo == nil {
		return nil, ErrNothingToUndo
	}
	return t.withSteps(t.undo.steps, t.undo.before, options)
}

// RewindToSession goes back to just after a session; 0 is the start.
func (t *Timeline) RewindToSession(session int, options alloc.Options) (*Timeline, error) {
	if latest := t.State().Session(); session < 0 || session > latest {
		return nil, fmt.Errorf("there is no session %d; the latest is %d", session, latest)
	}
	var steps []step
	if session > 0 {
		steps = append(t.stepsBefore(session), step{session: session, time: timeOfSession})
	}
	return t.withSteps(steps, t.next().undo, options)
}

// stepsBefore returns a copy of the steps before the one that ran a session.
func (t *Timeline) stepsBefore(session int) []step {
	return slices.Clone(t.steps[:slices.IndexFunc(t.steps, func(s step) bool { return s.session >= session })])
}

// RewindToTime goes back to a time, after all that happened then.
func (t *Timeline) RewindToTime(time int64, options alloc.Options) (*Timeline, error) {
	if state := t.State(); time < state.Began() || time > state.Now() {
		return nil, errors.New("that time is not in the past of this simulation")
	}
	steps := slices.Clone(t.steps)
	if i := slices.IndexFunc(steps, func(s step) bool { return s.time > time }); i >= 0 {
		steps = steps[:i+1]
		steps[i].time = time
	}
	return t.withSteps(steps, t.next().undo, options)
}

// withSteps returns the timeline of some steps, which agree with this one's as far as both go.
func (t *Timeline) withSteps(steps []step, undo *undoPoint, options alloc.Options) (*Timeline, error) {
	state, checkpoints, err := t.replay(steps, options)
	if err != nil {
		return nil, err
	}
	if last := len(steps) - 1; last >= 0 && steps[last].changes == nil {
		steps = append(slices.Clip(steps[:last]), step{session: state.Session(), time: state.Now()})
	}
	return &Timeline{&frozen{state: state}, steps, checkpoints, t.spacing, undo}, nil
}

// replay returns the state after some steps, and the checkpoints that lie on the
// way. The last step may stop early: at its session or its time, whichever comes first.
func (t *Timeline) replay(steps []step, options alloc.Options) (*cluster.State, []checkpoint, error) {
	usable := 1
	for ; usable < len(t.checkpoints); usable++ {
		c := t.checkpoints[usable]
		if c.step >= len(steps) || c.session > steps[c.step].session || c.time > steps[c.step].limit() {
			break
		}
	}
	from := t.checkpoints[usable-1]
	state := from.state.thaw()
	options.Task.Stage("replay")
	for _, s := range steps[from.step:] {
		if err := s.replay(state, options, nil, func(*Clock) error { return nil }); err != nil {
			return nil, nil, err
		}
	}
	return state, slices.Clip(t.checkpoints[:usable]), nil
}

// limit returns the latest time at which a session of the step can run.
func (s step) limit() int64 {
	if s.time == timeOfSession {
		return cluster.Forever
	}
	return s.time
}

// replay takes a step again, in place. It calls visit after each session, and at the end.
func (s step) replay(state *cluster.State, options alloc.Options, control *trace.Control, visit func(*Clock) error) error {
	if _, err := ApplyAll(state, s.changes); err != nil {
		return err
	}
	clock := NewClock(state, options)
	for state.Session() < s.session && (clock.Next() <= s.limit() || clock.Next() == cluster.Forever) {
		if options.Task.Paused() {
			return pool.ErrPaused
		}
		if err := clock.Step(sched.Observer{Control: control}); err != nil {
			return err
		}
		if err := visit(clock); err != nil {
			return err
		}
	}
	if s.time > state.Now() {
		clock.MoveTo(s.time)
	}
	return visit(clock)
}

// Changes returns every change that has been applied, oldest first.
func (t *Timeline) Changes() []cluster.Change {
	var changes []cluster.Change
	for _, s := range t.steps {
		changes = append(changes, s.changes...)
	}
	return changes
}
