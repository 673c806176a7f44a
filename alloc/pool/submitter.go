package pool

import "sync/atomic"

const (
	maxSubmitters = 8
	queueLength   = 16 // of each submitter's injection queue
	resultSlots   = 64 // for each submitter
)

// A Submitter hands tasks to the pool. It is safe for concurrent use.
type Submitter struct {
	pool        *Pool
	slot        int
	queue       chan *Handle
	results     [resultSlots]atomic.Pointer[Handle] // from Submit until Collect or Abandon
	fullWaiters atomic.Int32
	closed      atomic.Bool
}

// Submitter takes one of the pool's eight submitter slots.
func (p *Pool) Submitter() (*Submitter, error) {
	for slot := range p.submitters {
		s := &Submitter{pool: p, slot: slot, queue: make(chan *Handle, queueLength)}
		if !p.submitters[slot].CompareAndSwap(nil, s) {
			continue
		}
		// Register, then check: either the dispatcher sees s, or s sees the flag.
		if p.shutdown.Load() {
			s.Close()
			return nil, errClosed
		}
		return s, nil
	}
	return nil, errNoSubmitter
}

// Close abandons the submitter's unfinished tasks and frees its slot.
func (s *Submitter) Close() {
	s.closed.Store(true)
	for i := range s.results {
		if h := s.results[i].Load(); h != nil {
			h.Abandon()
		}
	}
	s.pool.submitters[s.slot].CompareAndSwap(s, nil)
}

// Submit queues run, and waits while the injection queue is full. The task
// holds one of 64 result slots until it is collected or abandoned. Having none
// free is an error, since only the caller could end a wait for one.
func (s *Submitter) Submit(stage string, run func(*Task) error) (*Handle, error) {
	h := &Handle{
		submitter: s,
		stage:     stage,
		run:       run,
		sequence:  s.pool.sequence.Add(1),
		done:      make(chan struct{}),
		abandoned: make(chan struct{}),
		stalls:    make(chan Work, 1),
	}
	h.worker.Store(none)
	for !s.results[h.slot].CompareAndSwap(nil, h) {
		if h.slot++; h.slot == resultSlots {
			return nil, errNoResultSlot
		}
	}
	// Register, then check: either Close sees h, or h sees that it was called.
	if s.closed.Load() || !s.inject(h) {
		h.Abandon()
		return nil, errClosed
	}
	s.pool.wakeOne()
	return h, nil
}

func (s *Submitter) inject(h *Handle) bool {
	select {
	case s.queue <- h:
		return true
	default:
	}
	s.fullWaiters.Add(1)
	defer s.fullWaiters.Add(-1)
	select {
	case s.queue <- h:
		return true
	case <-h.abandoned:
		return false
	}
}

// A Handle is the submitter's end of a task. It is safe for concurrent use.
// What is asked of it is asked of all the task's descendants too.
type Handle struct {
	submitter *Submitter
	slot      int // in submitter.results
	sequence  int64
	stage     string
	run       func(*Task) error

	worker atomic.Int32
	result atomic.Pointer[error] // set once
	done   chan struct{}
	waited atomic.Bool

	paused    atomic.Bool
	detached  atomic.Bool
	givenUp   atomic.Bool
	abandoned chan struct{} // closed by whoever sets givenUp

	stalls                      chan Work
	progressDone, progressTotal atomic.Int64
}

// Done returns a channel that is closed once Collect will not wait.
func (h *Handle) Done() <-chan struct{} {
	if h.result.Load() == nil && !h.waited.Swap(true) {
		h.submitter.pool.collectParks.Add(1)
	}
	return h.done
}

// Collect waits for the task, frees its result slot and returns its error.
func (h *Handle) Collect() error {
	<-h.Done()
	h.freeSlot()
	return *h.result.Load()
}

// Pause asks the task to stop at its next safe point: see Task.Paused.
func (h *Handle) Pause() { h.paused.Store(true) }

// Detach replaces the workers that are running the task, so that later tasks
// do not wait behind it. The task goes on, on those workers alone, and can
// still be inspected, collected or abandoned.
func (h *Handle) Detach() {
	// A worker publishes its task and then reads this flag, so one of us sees the other.
	h.detached.Store(true)
	p := h.submitter.pool
	for _, w := range p.allWorkers() {
		if t := w.current.Load(); t != nil && t.handle == h {
			p.replace(w)
		}
	}
}

// Abandon gives the task up without waiting for it: its workers are replaced,
// its result slot is freed, and its parts that have not started never will.
// Unless it had finished, its result is ErrAbandoned. It may still be running,
// so the caller must not touch what it writes.
func (h *Handle) Abandon() {
	if h.givenUp.Swap(true) {
		return
	}
	h.finish(ErrAbandoned)
	h.Pause()
	h.Detach()
	close(h.abandoned)
	h.freeSlot()
}

// Progress returns what the task last passed to Task.Progress.
func (h *Handle) Progress() (done, total int64) {
	return h.progressDone.Load(), h.progressTotal.Load()
}

// Stalls delivers each part of the task that has published nothing for ten
// seconds: once, and again only if it goes on and then stalls anew.
func (h *Handle) Stalls() <-chan Work { return h.stalls }

func (h *Handle) finish(err error) {
	if h.result.CompareAndSwap(nil, &err) {
		close(h.done)
	}
}

func (h *Handle) freeSlot() { h.submitter.results[h.slot].CompareAndSwap(h, nil) }

// poolSlot numbers the result slots of all submitters in one series.
func (h *Handle) poolSlot() int { return h.submitter.slot*resultSlots + h.slot }
