package repl

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/whypend/whypend/alloc/pool"
	"github.com/whypend/whypend/render"
	"github.com/whypend/whypend/scenarios/source"
)

const (
	pauseGrace   = 2 * time.Second // for the workers to answer Ctrl-C
	timeoutGrace = time.Second     // for a command that has timed out to show that it does not hang
)

// errTimedOut is wrapped by the error of a command that ran past --timeout.
const errTimedOut = shellError("timed out")

// workers is the Shell's end of the pool.
type workers struct {
	pool      *pool.Pool
	submitter *pool.Submitter

	interrupts chan struct{} // holds one Ctrl-C
	waiting    atomic.Bool   // await is running, and will take an interrupt
	leaving    atomic.Bool   // the process is about to exit

	stuck    []stuckCommand
	captured []pool.Stack // as they were when a pause last went unanswered
}

// A stuckCommand did not answer a pause. Whatever it comes to is dropped.
type stuckCommand struct {
	line   string
	handle *pool.Handle
}

func newWorkers(count int) (*workers, error) {
	p := pool.New("whypend", count)
	submitter, err := p.Submitter()
	return &workers{pool: p, submitter: submitter, interrupts: make(chan struct{}, 1)}, err
}

// await runs a command on the pool. Unless it has finished, the caller must
// not touch what run writes.
func (s *Shell) await(r request, run func(*pool.Task) error, st *stages, cancel context.CancelFunc) (finished, interrupted bool, err error) {
	w := s.workers
	handle, err := w.submitter.Submit(r.row.name, run)
	if err != nil {
		return false, false, fmt.Errorf("%w; abort gives up the commands that are stuck", err)
	}
	w.waiting.Store(true)
	defer w.waiting.Store(false)

	var timeout, grace, tick <-chan time.Time
	if r.timeout > 0 {
		timeout = time.After(r.timeout)
	}
	if s.screen.showsProgress || s.screen.terminal {
		tick = time.After(stageDelay)
	}
	bar := progress{shell: s, request: r, stages: st, began: time.Now()}
	defer bar.clear()
	for {
		select {
		case <-handle.Done():
			if w.leaving.Load() {
				// The exit has closed the pool or the extender under the command. Its
				// result would be wrong, so print nothing until the process is gone.
				select {}
			}
			return true, interrupted, handle.Collect()
		case <-tick:
			bar.update(handle)
			tick = time.After(progressTick)
		case work := <-handle.Stalls():
			bar.clear()
			switch work.Stage {
			case stageAsking:
				s.say("The scheduler's controller is slow to answer. Still waiting, for up to a minute.")
			case stageReading:
				s.say("The source is slow to read. Still reading.")
			default:
				s.say("warning: no progress for ten seconds: %s", render.WorkInHand(work))
			}
		case <-w.interrupts:
			if interrupted { // a second Ctrl-C does not wait
				grace = time.After(0)
				continue
			}
			if s.screen.showsProgress {
				fmt.Fprint(s.messages, "\r\x1b[K") // the terminal's echo of ^C
			}
			interrupted, grace = true, time.After(pauseGrace)
			handle.Pause()
			cancel()
		case <-grace:
			bar.clear()
			s.leaveBehind(r, handle)
			return false, true, errInterrupted
		case <-timeout:
			bar.clear()
			return false, false, s.timeOut(r, handle, cancel)
		}
	}
}

// timeOut gives a command up, and says where it was. It prints Go stacks only for a hang:
// work that does not answer a pause, and is still in the same place a moment later.
func (s *Shell) timeOut(r request, handle *pool.Handle, cancel context.CancelFunc) error {
	defer handle.Abandon()
	err := fmt.Errorf("%s %w after %s", r.row.name, errTimedOut, r.timeout)
	work := s.workers.pool.Inspect()
	switch {
	case isAt(work, stageAsking):
		return fmt.Errorf("%w: the scheduler's controller is slow to answer", err)
	case isAt(work, stageReading):
		return fmt.Errorf("%w: it was still reading the source", err)
	}
	handle.Pause()
	cancel()
	select {
	case <-handle.Done():
	case <-time.After(timeoutGrace):
		samePlace := func(a, b pool.Work) bool {
			return a.Stage == b.Stage && a.Session == b.Session && a.Job == b.Job && a.Element == b.Element
		}
		if slices.EqualFunc(work, s.workers.pool.Inspect(), samePlace) {
			s.showWork()
			return err
		}
	}
	if i := slices.IndexFunc(work, func(w pool.Work) bool { return w.State == pool.Running }); i >= 0 {
		return fmt.Errorf("%w, while still at work (%s)", err, render.WorkInHand(work[i]))
	}
	return err
}

// leaveBehind says which tasks have not answered a pause, and lets the pool go on without them.
func (s *Shell) leaveBehind(r request, handle *pool.Handle) {
	w := s.workers
	w.captured = w.pool.Stacks()
	work := w.pool.Inspect()
	for _, item := range work {
		if item.State == pool.Running {
			s.say("No answer to the pause: %s.", render.WorkInHand(item))
		}
	}
	s.show(render.Inspection{Work: work})
	handle.Detach()
	w.stuck = append(w.stuck, stuckCommand{source.Join(r.words...), handle})
	if s.screen.prompts {
		s.say("The simulation is as it was before %q. Try stacks to see where it is stuck, and abort to give it up.", r.row.name)
	}
}

// collectStuck drops the results of stuck commands that have ended after all.
func (s *Shell) collectStuck() {
	s.workers.stuck = slices.DeleteFunc(s.workers.stuck, func(c stuckCommand) bool {
		select {
		case <-c.handle.Done():
			_ = c.handle.Collect() // it frees the slot; the result is for a state that may be gone
			s.say("The interrupted %q has ended, and has changed nothing in the simulation.", c.line)
			return true
		default:
			return false
		}
	})
}

// showWork prints the work in flight and the stacks. Any goroutine may call it.
func (s *Shell) showWork() {
	s.show(render.Inspection{Work: s.workers.pool.Inspect()})
	s.show(render.Stacks{Stacks: s.workers.pool.Stacks()})
}
