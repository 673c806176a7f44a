package pool

import (
	"fmt"
	"runtime/debug"
)

type sentinel string

func (s sentinel) Error() string { return string(s) }

const (
	// ErrPaused is what a task returns when it stops because Paused is true.
	ErrPaused = sentinel("paused")
	// ErrAbandoned is the result of work that was given up.
	ErrAbandoned = sentinel("abandoned")

	errClosed       = sentinel("the worker pool is closed")
	errNoSubmitter  = sentinel("the worker pool has no free submitter slot")
	errNoResultSlot = sentinel("the worker pool has no free result slot: collect earlier tasks first")
)

// A *PanicError is the result of a task that panicked.
type PanicError struct {
	Value string
	Stack string
}

func (e *PanicError) Error() string { return "panic: " + e.Value }

// guarded calls run, and turns a panic into its error.
func guarded(run func(*Task, int) error, t *Task, i int) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = &PanicError{Value: fmt.Sprint(value), Stack: string(debug.Stack())}
		}
	}()
	return run(t, i)
}
