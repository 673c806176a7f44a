package repl

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"

	"github.com/whypend/whypend/alloc/pool"
	"github.com/whypend/whypend/render"
)

// This file shows what a slow command has found so far, and that it is still at work.

const (
	progressTick = 100 * time.Millisecond
	// An answer that comes sooner than stageDelay is printed whole, with its start in the first line.
	stageDelay    = 200 * time.Millisecond
	progressDelay = 500 * time.Millisecond
)

// A stagedResult is an answer that can be printed before it is whole.
type stagedResult interface {
	render.Result
	// After returns the result less what an earlier stage of it has printed.
	After(printed render.Result) render.Result
	// Failed returns the result with the error that kept it from becoming whole.
	Failed(err error) render.Result
}

// stages carry an answer from the task that works it out to the Shell.
type stages struct {
	mutex   sync.Mutex
	reached []render.Result
	next    string // what the task is doing now
	// fallback makes the result for a command that is stopped. It is never printed otherwise.
	fallback func(error) render.Result

	printed int // how many of the stages the Shell has printed; only the Shell touches it
}

// publish offers the answer so far, and names the work that comes next. The task must not change what the result reads.
func (c *call) publish(result render.Result, next string) {
	if c.stages != nil {
		c.stages.mutex.Lock()
		defer c.stages.mutex.Unlock()
		c.stages.reached, c.stages.next = append(c.stages.reached, result), next
	}
}

// setFallback offers an answer that is worth printing only if no better one comes.
func (c *call) setFallback(result func(error) render.Result) {
	if c.stages != nil {
		c.stages.mutex.Lock()
		defer c.stages.mutex.Unlock()
		c.stages.fallback = result
	}
}

func (st *stages) soFar() (reached []render.Result, next string) {
	st.mutex.Lock()
	defer st.mutex.Unlock()
	return st.reached, st.next
}

// unprinted returns what is left to print of a result.
func (st *stages) unprinted(result render.Result) render.Result {
	if staged, ok := result.(stagedResult); ok && st.printed > 0 {
		reached, _ := st.soFar()
		return staged.After(reached[st.printed-1])
	}
	return result
}

// salvage returns what was known when a command was stopped, or nil.
func (st *stages) salvage(err error) render.Result {
	st.mutex.Lock()
	reached, fallback := st.reached, st.fallback
	st.mutex.Unlock()
	if fallback != nil {
		return fallback(err)
	}
	if len(reached) == 0 {
		return nil
	}
	staged, ok := reached[len(reached)-1].(stagedResult)
	if !ok {
		return nil
	}
	return st.unprinted(staged.Failed(err))
}

// progress is a spinner, which becomes a bar once its task says how far it is.
type progress struct {
	shell   *Shell
	request request
	stages  *stages
	began   time.Time

	bar      *progressbar.ProgressBar
	measured bool
}

// update prints any new stage of the answer, and moves the spinner or the bar.
func (p *progress) update(handle *pool.Handle) {
	s, elapsed := p.shell, time.Since(p.began)
	reached, next := p.stages.soFar()
	if s.screen.terminal && !p.request.json && elapsed >= stageDelay && len(reached) > p.stages.printed {
		p.clear()
		_ = s.print(p.request, p.stages.unprinted(reached[len(reached)-1])) // printing the whole answer reports a failure
		p.stages.printed = len(reached)
	}
	if !s.screen.showsProgress || elapsed < progressDelay {
		return
	}
	switch {
	case isAt(s.workers.pool.Inspect(), stageAsking):
		next = "asking the scheduler"
	case next == "":
		next = p.request.row.name
	}
	done, total := handle.Progress()
	p.draw(fmt.Sprintf("%s (%.1fs)", next, elapsed.Seconds()), done, total)
}

// isAt reports whether some running task is at a stage.
func isAt(work []pool.Work, stage string) bool {
	return slices.ContainsFunc(work, func(w pool.Work) bool { return w.Stage == stage && w.State == pool.Running })
}

// draw shows the label beside a spinner or a bar. A bar that cannot be drawn harms nothing, so its errors are dropped.
func (p *progress) draw(label string, done, total int64) {
	const steps = 1000
	measured := done > 0 && done < total
	if p.bar == nil || measured != p.measured {
		p.clear()
		length := -1 // a spinner
		if measured {
			length = steps
		}
		p.bar = progressbar.NewOptions(length, progressbar.OptionSetWriter(p.shell.messages), progressbar.OptionSetWidth(20),
			progressbar.OptionSetPredictTime(false), progressbar.OptionSetElapsedTime(false), progressbar.OptionSetSpinnerChangeInterval(0))
		p.measured = measured
	}
	if measured {
		_ = p.bar.Set(min(steps-1, int(steps*float64(done)/float64(total))))
	}
	p.bar.Describe(label)
}

func (p *progress) clear() {
	if p.bar != nil {
		_ = p.bar.Clear()
		p.bar = nil
	}
}
