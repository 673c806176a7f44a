package pool

import (
	"sync/atomic"
	"time"
)

// A worker's park states.
const (
	awake   int32 = iota
	parked        // asleep, with no task
	waking        // rung, but not yet running
	joining       // asleep in Fork, until children on other workers end
)

type worker struct {
	pool      *Pool
	slot      int
	bell      bell
	deque     deque
	goroutine atomic.Int64
	park      atomic.Int32
	replaced  atomic.Bool
	current   atomic.Pointer[Task] // the innermost, when it helps in a Fork

	progressed atomic.Bool // set by the worker, cleared by the dispatcher
	quietTicks int         // the dispatcher's own
	reported   bool        // likewise: this stall has been delivered

	nextSubmitter int // the worker's own: queues are served in turn
}

func (w *worker) work() {
	p := w.pool
	w.goroutine.Store(goroutineID())
	for !p.shutdown.Load() && !w.replaced.Load() {
		if !w.runInjected() && !w.steal(nil) {
			w.sleep(parked, p.hasWork)
		}
	}
	p.dismiss(w)
	p.wakeOne() // the last ring may have been meant for a worker that stays
}

// sleep waits for the bell, unless ready holds once others can see the state.
func (w *worker) sleep(state int32, ready func() bool) {
	w.park.Store(state)
	if !ready() {
		<-w.bell
	}
	w.park.Store(awake)
}

// runInjected runs one submitted task, if any is queued.
func (w *worker) runInjected() bool {
	for range maxSubmitters {
		w.nextSubmitter = (w.nextSubmitter + 1) % maxSubmitters
		s := w.pool.submitters[w.nextSubmitter].Load()
		if s == nil {
			continue
		}
		select {
		case h := <-s.queue:
			h.worker.Store(int32(w.slot))
			t := &Task{handle: h}
			t.stage.Store(&h.stage)
			h.finish(w.run(t, func(t *Task, _ int) error { return h.run(t) }, 0))
			return true
		default:
		}
	}
	return false
}

// run runs t on top of whatever the worker is in the middle of.
func (w *worker) run(t *Task, run func(*Task, int) error, i int) error {
	p := w.pool
	t.worker, t.below, t.started = w, w.current.Load(), time.Now()
	w.noteProgress()
	w.current.Store(t)
	defer func() {
		w.current.Store(t.below)
		w.noteProgress()
	}()
	if t.below == nil {
		if p.hasWork() {
			p.wakeOne()
		}
		if !p.watching.Load() {
			p.bell.ring()
		}
	}
	if t.handle.givenUp.Load() {
		return ErrAbandoned
	}
	if t.handle.detached.Load() && !w.replaced.Load() {
		p.replace(w)
	}
	return guarded(run, t, i)
}

func (w *worker) noteProgress() {
	if !w.progressed.Load() { // a load is cheaper than a store
		w.progressed.Store(true)
	}
}
