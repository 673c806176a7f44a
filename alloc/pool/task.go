package pool

import (
	"sync/atomic"
	"time"
)

// A Task is a running function's view of the pool. Every method is safe on
// nil, where there is no pool: Fork runs inline and the rest do nothing.
//
// Stage, Session, Job and Progress publish what the task is doing. Each counts
// as progress, and is cheap enough to call for every job.
type Task struct {
	handle  *Handle
	fork    *fork // that it is a child of; nil for a submitted task
	worker  *worker
	below   *Task // the one that its worker returns to
	started time.Time

	stage   atomic.Pointer[string]
	session atomic.Int64
	job     atomic.Int64
	element atomic.Int32
}

// Stage publishes the kind of work in hand.
func (t *Task) Stage(stage string) {
	if t == nil {
		return
	}
	if *t.stage.Load() != stage {
		t.stage.Store(t.worker.pool.stages.intern(stage))
	}
	t.worker.noteProgress()
}

// Session publishes the scheduling session in hand; 0 is none.
func (t *Task) Session(number int) {
	if t == nil {
		return
	}
	t.session.Store(int64(number))
	t.worker.noteProgress()
}

// Job publishes the job in hand; number 0 is none.
func (t *Task) Job(number int64, element int32) {
	if t == nil {
		return
	}
	t.job.Store(number)
	if t.element.Load() != element {
		t.element.Store(element)
	}
	t.worker.noteProgress()
}

// Progress publishes how far the submitted task has come, for Handle.Progress.
// In a child of Fork, whose share of the whole is unknown, it only counts as progress.
func (t *Task) Progress(done, total int64) {
	if t == nil {
		return
	}
	if t.publishes() {
		t.handle.progressTotal.Store(total)
		t.handle.progressDone.Store(done)
	}
	t.worker.noteProgress()
}

func (t *Task) publishes() bool { return t.fork == nil || t.fork.publishes }

// Paused reports whether the task was paused or abandoned. It should then
// return ErrPaused at the next point where its state is whole.
func (t *Task) Paused() bool { return t != nil && t.handle.paused.Load() }

// Abandoned returns a channel that is closed when the task is given up.
// Whatever waits for the outside world should wait for this too.
func (t *Task) Abandoned() <-chan struct{} {
	if t == nil {
		return nil
	}
	return t.handle.abandoned
}

// stageNames holds recent stage names. A string can be published atomically
// only through a pointer, and making one each time would allocate.
type stageNames struct {
	names [64]atomic.Pointer[string]
	added atomic.Uint32
}

func (s *stageNames) intern(stage string) *string {
	for i := range s.names {
		name := s.names[i].Load()
		if name == nil {
			break
		}
		if *name == stage {
			return name
		}
	}
	name := new(stage)
	s.names[(s.added.Add(1)-1)%uint32(len(s.names))].Store(name)
	return name
}
