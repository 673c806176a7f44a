// Package repl is whypend's user side: one table of commands, and the Shell that
// runs them from the prompt, the command line or a script.
//
// The Shell only submits and collects. A command is a task on the worker pool
// that works on a copy of the Shell's state, so one that fails, panics or hangs
// leaves the last whole state in place, and the prompt alive.
package repl

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/whypend/whypend/alloc"
	"github.com/whypend/whypend/alloc/pool"
	"github.com/whypend/whypend/arena"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/render"
	"github.com/whypend/whypend/repl/internal/arg"
	"github.com/whypend/whypend/repl/internal/config"
	"github.com/whypend/whypend/trace"
)

// A Shell owns a simulation, its history and its kept records, and runs commands on them.
type Shell struct {
	shellState
	table    []command
	settings settings
	history  []pastCommand

	out      *bufio.Writer
	messages io.Writer
	screen   screen
	modes    terminalModes

	// Commands run on workers. A child Shell has none, and runs them within task.
	workers *workers
	task    *pool.Task
	ctx     context.Context // of the command that made a child

	config    func() (config.Config, error)
	listsOnly bool // the process runs one command, and its row is listsOnly

	selections   *alloc.SelectCache
	filter       alloc.Filter
	heldWarnings []string                // the source's warnings, held back until the first answer has been printed
	askedAt      time.Time               // when the prompt last tried to refresh its snapshot
	learned      atomic.Pointer[learned] // of the cluster that was last asked about

	shelf      trace.Shelf
	shelfMutex sync.Mutex // a task that was left behind may still read the shelf

	dir   string // of the script that is running
	depth int    // of scripts within scripts
}

const (
	errQuit        = shellError("quit")
	errInterrupted = shellError("interrupted")
	// errAnswered ends a command that has printed its own results, and is no error.
	errAnswered = shellError("answered")
	// errNoSource asks the Shell to read the source, and to run the command again.
	errNoSource = shellError("no cluster has been read")
)

// defaultUser submits the jobs of a transcript, so that it passes for everyone.
const defaultUser = "user"

func newShell(out, messages io.Writer) *Shell {
	return &Shell{
		shellState: shellState{user: defaultUser, control: trace.Control{LineBound: trace.DefaultLineBound, Chunks: arena.NewFreeList()}},
		table:      commands(),
		config:     func() (config.Config, error) { return config.Config{}, nil },
		ctx:        context.Background(),
		out:        bufio.NewWriterSize(out, 64<<10),
		messages:   messages,
		selections: &alloc.SelectCache{},
	}
}

// child returns a fresh Shell that runs its commands within a task, and writes
// all that it says to out. Its output is the same for everyone, everywhere.
func (c *call) child(task *pool.Task, dir string, out io.Writer) *Shell {
	s := newShell(out, out)
	s.task, s.ctx, s.dir, s.depth, s.filter = task, c.ctx, dir, c.depth+1, c.shell.filter
	return s
}

// inTranscript reports whether the Shell is a child, which has no workers of its own.
func (s *Shell) inTranscript() bool { return s.workers == nil }

// runLine runs the commands of a line up to the first error, which it also prints.
func (s *Shell) runLine(line string) error { return s.report(s.executeLine(line)) }

func (s *Shell) executeLine(line string) error {
	commands, err := arg.Split(line)
	for _, words := range commands {
		if err = s.executeWords(words); err != nil {
			break
		}
	}
	return err
}

func (s *Shell) executeWords(words []string) error {
	r, err := parse(s.table, words, s.settings, nil)
	if err != nil {
		return &failure{r.name(), r.json, err}
	}
	return s.execute(r)
}

// execute runs a command, prints its warnings and its result, and adopts what it changed.
func (s *Shell) execute(r request) (err error) {
	if !r.row.stateless && s.isStale() {
		s.refresh(r)
	}
	if s.isQuestion(r) {
		err = s.answerBeforeWarnings(r)
	} else {
		err = s.answer(r, nil)
	}
	if _, nested := errors.AsType[*failure](err); err != nil && !nested {
		return &failure{r.name(), r.json, err}
	}
	return err
}

// answerBeforeWarnings prints a question's answer, then the command's own warnings, and then a word on the source.
func (s *Shell) answerBeforeWarnings(r request) error {
	var own []string
	r.warnings = &own
	err := s.answer(r, &s.heldWarnings)
	ofSource := s.heldWarnings
	s.heldWarnings = nil
	s.sayWarnings(own)
	switch {
	case err == nil && s.timeline != nil:
		s.sayAfterAnswer(r, ofSource)
	case s.timeline == nil || s.timeline.State().Setup().Origin.Scheduler == cluster.NoScheduler:
		s.sayWarnings(ofSource) // a scenario's warnings may explain the error; a real cluster's would bury it
	}
	return err
}

// answer runs a command and prints its result. It reads the source if the command needs
// one, and reads it again if a reused snapshot may be too old for the job in question.
// The warnings of that reading go to ofSource or, if that is nil, are printed.
func (s *Shell) answer(r request, ofSource *[]string) error {
	result, err := s.perform(r)
	if errors.Is(err, errNoSource) && !r.row.direct {
		if err := s.readSource(r.settings, ofSource); err != nil {
			return err
		}
		result, err = s.perform(r)
	}
	if s.mayBeNewer(err) {
		if err := s.readAnew(r.settings, ofSource); err != nil {
			return err
		}
		result, err = s.perform(r)
	}
	if errors.Is(err, errAnswered) {
		return nil
	}
	if result == nil && err == nil && r.json && r.row.name != "script" {
		result = render.Verbatim{} // every command prints one object; those of a script have printed theirs
	}
	if result != nil {
		if err := s.print(r, result); err != nil {
			return err
		}
		if err != nil {
			return shown{err}
		}
	}
	if err == nil && !r.row.direct {
		s.history = append(s.history, pastCommand{r.words, s.dir, s.user})
	}
	return err
}

// perform runs a command once, prints or collects its warnings, and adopts what it changed.
// A result may come with an error: errDiffers, errQuit, or errInterrupted after a pause
// that left a whole state. A command that was stopped returns what it had found.
func (s *Shell) perform(r request) (render.Result, error) {
	ctx, cancel := context.WithCancel(s.ctx)
	defer cancel()
	c := &call{shellState: s.shellState, args: r.args, flags: r.flags, ctx: ctx,
		shell: s, settings: r.settings, depth: s.depth, dir: s.dir, history: slices.Clip(s.history), stages: &stages{}}
	// run writes these two and c. If it has not finished, only c.stages may be read.
	var result render.Result
	var withResult error
	run := func(task *pool.Task) (err error) {
		c.task = task
		if result, err = c.invoke(r.row); result != nil && (errors.Is(err, errDiffers) || errors.Is(err, errQuit)) {
			withResult, err = err, nil
		}
		return err
	}
	var err error
	interrupted := false
	switch {
	case r.row.direct:
		err = run(s.task)
	case s.inTranscript():
		err = s.task.Fork(r.row.name, 1, func(task *pool.Task, _ int) error { return run(task) })
		if s.task.Paused() {
			return nil, pool.ErrPaused // so that a script within a transcript goes no further
		}
	default:
		var finished bool
		if finished, interrupted, err = s.await(r, run, c.stages, cancel); !finished {
			return salvage(c.stages, err)
		}
	}
	if interrupted && err != nil {
		return salvage(c.stages, errInterrupted)
	}
	if r.warnings != nil {
		*r.warnings = append(*r.warnings, c.warnings...)
	} else {
		s.sayWarnings(c.warnings)
	}
	if err != nil {
		return nil, err
	}
	s.adopt(c, r.row)
	if interrupted {
		withResult = errInterrupted
	}
	return c.stages.unprinted(result), withResult
}

// salvage returns what a command that was stopped had found, if anything, with its error.
func salvage(st *stages, err error) (render.Result, error) {
	result := st.salvage(err)
	if result != nil && errors.Is(err, errInterrupted) {
		err = fmt.Errorf("%w before the answer was whole", err)
	}
	return result, err
}

func (s *Shell) adopt(c *call, row *command) {
	if row.direct {
		return // it changed nothing in its copy, and the commands of a script may have moved the Shell on since
	}
	s.shellState = c.shellState
	s.shelfMutex.Lock()
	defer s.shelfMutex.Unlock()
	for _, change := range c.shelfChanges {
		change(&s.shelf)
	}
}
