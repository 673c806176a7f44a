package pool

import (
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A State says what a piece of Work is doing.
type State string

// The states of Work.
const (
	Running   State = "running"
	Waiting   State = "waiting" // in Fork, for its children
	Queued    State = "queued"
	Abandoned State = "abandoned" // given up, but its function has not returned
)

// Work is a task in flight, or a group of queued ones.
type Work struct {
	Stage   string `json:"stage"`
	State   State  `json:"state"`
	Count   int64  `json:"count"`   // 1, but for the queued children of a fork
	Worker  int    `json:"worker"`  // -1 if queued
	Session int    `json:"session"` // 0 if none
	Job     int64  `json:"job"`     // 0 if none
	Element int32  `json:"element"` // as passed to Task.Job
	Millis  int64  `json:"ms"`      // since the task started
	Longest bool   `json:"longest"` // of the Running ones
}

// Inspect lists each worker's tasks, outermost first, and then the queued
// work. It takes no lock.
func (p *Pool) Inspect() []Work {
	work := []Work{}
	for _, w := range p.allWorkers() {
		first := len(work)
		for t := w.current.Load(); t != nil; t = t.below {
			work = append(work, t.describe())
		}
		slices.Reverse(work[first:])
	}
	markLongest(work)
	for _, w := range p.allWorkers() {
		for f := w.deque.newest.Load(); f != nil; f = f.older {
			if count := f.queued(); count > 0 && !f.parent.handle.givenUp.Load() {
				parent := f.parent.describe()
				work = append(work, Work{
					Stage: *f.stage, State: Queued, Count: count, Worker: none,
					Session: parent.Session, Job: parent.Job, Element: parent.Element,
				})
			}
		}
	}
	for _, h := range p.handles() {
		if h.worker.Load() == none {
			work = append(work, Work{Stage: h.stage, State: Queued, Count: 1, Worker: none})
		}
	}
	return work
}

func markLongest(work []Work) {
	var longest *Work
	for i := range work {
		if w := &work[i]; w.State == Running && (longest == nil || w.Millis > longest.Millis) {
			longest = w
		}
	}
	if longest != nil {
		longest.Longest = true
	}
}

func (t *Task) describe() Work {
	state := Running
	if t.handle.givenUp.Load() {
		state = Abandoned
	} else if t.worker.current.Load() != t || t.worker.park.Load() == joining {
		state = Waiting
	}
	return Work{
		Stage:   *t.stage.Load(),
		State:   state,
		Count:   1,
		Worker:  t.worker.slot,
		Session: int(t.session.Load()),
		Job:     t.job.Load(),
		Element: t.element.Load(),
		Millis:  time.Since(t.started).Milliseconds(),
	}
}

// A Stack is one worker's Go stack.
type Stack struct {
	Worker int    `json:"worker"`
	Work   *Work  `json:"work"` // its innermost task; nil if it is idle
	Text   string `json:"stack"`
}

// Stacks returns every worker's stack. It stops the whole program for a moment.
func (p *Pool) Stacks() []Stack {
	texts := map[int64]string{}
	for text := range strings.SplitSeq(allStacks(), "\n\n") {
		texts[goroutineOf(text)] = strings.TrimSpace(text)
	}
	stacks := []Stack{}
	for _, w := range p.allWorkers() {
		stack := Stack{Worker: w.slot, Text: texts[w.goroutine.Load()]}
		if t := w.current.Load(); t != nil {
			stack.Work = new(t.describe())
		}
		stacks = append(stacks, stack)
	}
	return stacks
}

func allStacks() string {
	for size := 64 << 10; ; size *= 2 {
		buffer := make([]byte, size)
		if n := runtime.Stack(buffer, true); n < size {
			return string(buffer[:n])
		}
	}
}

// goroutineID returns the caller's number. The runtime tells it only in a stack trace.
func goroutineID() int64 {
	var buffer [64]byte
	return goroutineOf(string(buffer[:runtime.Stack(buffer[:], false)]))
}

// goroutineOf reads the 7 of "goroutine 7 [running]:", or returns -1.
func goroutineOf(stack string) int64 {
	number, _, _ := strings.Cut(strings.TrimPrefix(stack, "goroutine "), " ")
	id, err := strconv.ParseInt(number, 10, 64)
	if err != nil {
		return none
	}
	return id
}
