package pool

import "time"

// A task that publishes nothing for stallTicks ticks has stalled.
const (
	tick       = 500 * time.Millisecond
	stallTicks = 20
)

// dispatch watches the workers until the shutdown flag is set. There is no
// other way out of its loop, and nothing in the loop waits for a task.
func (p *Pool) dispatch() {
	defer close(p.stopped)
	var timer <-chan time.Time // nil while the pool is idle
	for !p.shutdown.Load() {
		select {
		case <-p.bell:
		case <-timer:
			timer = nil
			p.reportStalls()
		}
		if timer != nil {
			continue
		}
		// A worker publishes its task and then rings unless watching is set,
		// so either it rings or busy sees the task.
		p.watching.Store(false)
		if p.busy() {
			p.watching.Store(true)
			timer = time.After(tick)
		}
	}
	for i := range p.submitters {
		if s := p.submitters[i].Load(); s != nil {
			s.Close()
		}
	}
	p.roster.Lock() // a worker being hired is in the list, or sees the flag
	defer p.roster.Unlock()
	for _, w := range p.allWorkers() {
		w.bell.ring()
	}
}

// busy reports whether a task is running that someone still wants.
func (p *Pool) busy() bool {
	for _, w := range p.allWorkers() {
		if t := w.current.Load(); t != nil && !t.handle.givenUp.Load() {
			return true
		}
	}
	return false
}

// reportStalls counts ticks rather than reading the clock, so that a process
// that was suspended does not find every task stalled.
func (p *Pool) reportStalls() {
	for _, w := range p.allWorkers() {
		t := w.current.Load()
		if w.progressed.Swap(false) || t == nil || w.park.Load() == joining {
			w.quietTicks, w.reported = 0, false
			continue
		}
		if w.quietTicks++; w.quietTicks < stallTicks || w.reported {
			continue
		}
		select {
		case t.handle.stalls <- t.describe():
			w.reported = true
		default: // an earlier report is unread; try again at the next tick
		}
	}
}
