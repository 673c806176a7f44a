package pool

import (
	"cmp"
	"sync"
	"sync/atomic"
)

// A deque holds the children that a worker's tasks have forked. Its entries
// are whole forks, so that queueing a million children costs the same as two.
// The owner works at the bottom, on its newest fork. Thieves take from the
// top, the oldest fork, whose children are likely to be the largest.
type deque struct {
	newest atomic.Pointer[fork] // only the owner stores
	top    atomic.Int64         // children stolen
	bottom atomic.Int64         // children pushed, less those the owner took
}

// A fork is the children of one call of Fork. They start in order of index.
type fork struct {
	parent *Task
	older  *fork // the next entry towards the top of the deque
	stage  *string
	run    func(*Task, int) error
	size   int64
	// publishes says that the child's Progress is that of the whole task.
	publishes bool

	next       atomic.Int64 // the first index not taken; may pass size
	unfinished atomic.Int64

	failure  sync.Mutex
	err      error
	errIndex int
}

// Fork runs run(child, i) for every i below n, in parallel where workers are
// free, and returns the error of the lowest i that failed. A failure does not
// stop the others, so the result is the same on any number of workers.
//
// While it waits, the caller helps with these children and their descendants,
// but with nothing else: another's task could hang and take this one with it.
// A child that forks must do so on the Task that it was given.
func (t *Task) Fork(stage string, n int, run func(t *Task, i int) error) error {
	f := &fork{parent: t, run: run, size: int64(n)}
	if t == nil || n <= 0 {
		for i := range n {
			f.record(i, guarded(run, nil, i))
		}
		return f.err
	}
	f.push(stage)
	if n > 1 {
		f.callHelpers()
	}
	return f.join()
}

// Beside calls own, and meanwhile runs a child on another worker. If none is free, the child runs
// afterwards. Its Progress counts as the caller's. An error of own's goes before the child's.
func (t *Task) Beside(own func() error, stage string, child func(t *Task) error) error {
	if t == nil {
		return cmp.Or(own(), child(nil))
	}
	f := &fork{parent: t, run: func(t *Task, _ int) error { return child(t) }, size: 1, publishes: t.publishes()}
	f.push(stage)
	f.callHelpers()
	// Even after a panic the fork must be joined, or it would stay on the deque.
	err := guarded(func(*Task, int) error { return own() }, t, 0)
	return cmp.Or(err, f.join())
}

// push puts a fork on its parent's deque, where other workers can find it.
func (f *fork) push(stage string) {
	w := f.parent.worker
	f.stage, f.older = w.pool.stages.intern(stage), w.deque.newest.Load()
	f.unfinished.Store(f.size)
	w.deque.bottom.Add(f.size)
	w.deque.newest.Store(f)
}

// join runs the children that no one has taken, and waits for the others.
func (f *fork) join() error {
	w := f.parent.worker
	for i, ok := f.take(); ok; i, ok = f.take() {
		w.deque.bottom.Add(-1)
		f.runChild(w, i)
	}
	w.deque.newest.Store(f.older)
	for f.unfinished.Load() > 0 {
		if !w.steal(f) {
			w.sleep(joining, func() bool { return f.unfinished.Load() == 0 || w.pool.oldestFork(f) != nil })
		}
	}
	return f.err
}

// callHelpers wakes an idle worker, and those that wait for an ancestor of f.
func (f *fork) callHelpers() {
	f.parent.worker.pool.wakeOne()
	for above := f.parent.fork; above != nil; above = above.parent.fork {
		if w := above.parent.worker; w.park.Load() == joining {
			w.bell.ring()
		}
	}
}

func (f *fork) take() (int, bool) {
	i := f.next.Add(1) - 1
	return int(i), i < f.size
}

func (f *fork) queued() int64 { return max(f.size-f.next.Load(), 0) }

func (f *fork) runChild(w *worker, i int) {
	child := &Task{handle: f.parent.handle, fork: f}
	child.stage.Store(f.stage)
	child.session.Store(f.parent.session.Load())
	child.job.Store(f.parent.job.Load())
	child.element.Store(f.parent.element.Load())
	f.record(i, w.run(child, f.run, i))
	if owner := f.parent.worker; f.unfinished.Add(-1) == 0 && owner != w {
		owner.bell.ring()
	}
}

func (f *fork) record(i int, err error) {
	if err == nil {
		return
	}
	f.failure.Lock()
	defer f.failure.Unlock()
	if f.err == nil || i < f.errIndex {
		f.err, f.errIndex = err, i
	}
}

// steal runs one child from another worker's deque: see oldestFork.
func (w *worker) steal(within *fork) bool {
	for {
		f := w.pool.oldestFork(within)
		if f == nil {
			return false
		}
		if i, ok := f.take(); ok {
			f.parent.worker.deque.top.Add(1)
			f.runChild(w, i)
			return true
		}
	}
}

// oldestFork returns the topmost fork of the first deque that has something for
// a thief who is waiting for within, or who is idle if within is nil.
func (p *Pool) oldestFork(within *fork) *fork {
	for _, w := range p.allWorkers() {
		var oldest *fork
		for f := w.deque.newest.Load(); f != nil; f = f.older {
			if f.queued() > 0 && f.openTo(within) {
				oldest = f
			}
		}
		if oldest != nil {
			return oldest
		}
	}
	return nil
}

func (f *fork) openTo(within *fork) bool {
	if within == nil {
		// What stuck a detached task's workers would stick their replacements too.
		return !f.parent.handle.detached.Load()
	}
	for f != nil && f != within {
		f = f.parent.fork
	}
	return f != nil
}
