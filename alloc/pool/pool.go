// Package pool runs tasks on workers, and can say at any moment where each is.
//
// A Submitter puts a task in its injection queue and collects the result
// through a Handle. A running Task may fork children onto its worker's deque,
// from which other workers steal. The dispatcher watches for stalls and shuts
// the pool down; no task passes through it.
//
// No task is left waiting while a worker sleeps. Whoever queues a task then
// looks for a parked worker; a worker marks itself parked and then looks at
// the queues once more. Whichever acts second sees the other. A worker that
// takes a task and sees more wakes the next, and so does one that leaves.
//
// A goroutine cannot be killed. So nothing here ever waits for a task but its
// own parent and its own collector, and a stuck worker is replaced.
//
// All that Dump and Inspect read is atomic or immutable, so they take no lock.
// One shared channel would be shorter, but a dump could not list what waits in it.
package pool

import (
	"slices"
	"sync"
	"sync/atomic"
)

// A Pool is a set of workers and their queues. It is safe for concurrent use.
type Pool struct {
	name       string
	submitters [maxSubmitters]atomic.Pointer[Submitter]
	stages     stageNames

	roster  sync.Mutex                // held to change workers, or a worker's status
	workers atomic.Pointer[[]*worker] // by slot; replaced, never modified

	sequence     atomic.Int64
	collectParks atomic.Int64

	shutdown atomic.Bool   // the one flag on which the dispatcher and the workers leave
	watching atomic.Bool   // the dispatcher's timer is running
	bell     bell          // wakes the dispatcher
	stopped  chan struct{} // closed when the dispatcher has left
}

// New starts a pool with at least one worker. The caller must Close it.
func New(name string, workers int) *Pool {
	p := &Pool{name: name, bell: newBell(), stopped: make(chan struct{})}
	p.workers.Store(new([]*worker))
	p.roster.Lock()
	defer p.roster.Unlock()
	for range max(workers, 1) {
		p.hire()
	}
	go p.dispatch()
	return p
}

// Close is the client's disconnect: it abandons every task and sends the
// workers away. It does not wait for a running task, and may be called again.
func (p *Pool) Close() {
	p.shutdown.Store(true)
	p.bell.ring()
	<-p.stopped
}

func (p *Pool) allWorkers() []*worker { return *p.workers.Load() }

// hire starts a worker in the lowest free slot. The caller holds p.roster.
func (p *Pool) hire() {
	workers := p.allWorkers()
	slot := 0
	for slot < len(workers) && workers[slot].slot == slot {
		slot++
	}
	w := &worker{pool: p, slot: slot, bell: newBell()}
	workers = slices.Insert(slices.Clone(workers), slot, w)
	p.workers.Store(&workers)
	go w.work()
}

// replace hires a worker in place of w, which leaves when its task ends.
func (p *Pool) replace(w *worker) {
	p.roster.Lock()
	defer p.roster.Unlock()
	if p.shutdown.Load() || w.replaced.Swap(true) {
		return
	}
	w.bell.ring() // it may just have finished, and parked
	p.hire()
}

func (p *Pool) dismiss(w *worker) {
	p.roster.Lock()
	defer p.roster.Unlock()
	workers := slices.DeleteFunc(slices.Clone(p.allWorkers()), func(other *worker) bool { return other == w })
	p.workers.Store(&workers)
}

// wakeOne wakes a parked worker, if there is one.
func (p *Pool) wakeOne() {
	for _, w := range p.allWorkers() {
		if w.park.Load() == parked && w.park.CompareAndSwap(parked, waking) {
			w.bell.ring()
			return
		}
	}
}

// hasWork reports whether an idle worker would find a task.
func (p *Pool) hasWork() bool {
	return p.hasInjected() || p.oldestFork(nil) != nil
}

func (p *Pool) hasInjected() bool {
	for i := range p.submitters {
		if s := p.submitters[i].Load(); s != nil && len(s.queue) > 0 {
			return true
		}
	}
	return false
}

// A bell wakes one goroutine. A ring is kept until it is heard, so the
// listener may wake for nothing but never sleeps through one.
type bell chan struct{}

func newBell() bell { return make(bell, 1) }

func (b bell) ring() {
	select {
	case b <- struct{}{}:
	default:
	}
}
