package repl

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"
	"syscall"

	"github.com/whypend/whypend/alloc/pool"
	"github.com/whypend/whypend/render"
)

// This file prints results, warnings and errors.

// A failure is a command's error, with what it takes to print it.
type failure struct {
	command string
	json    bool
	err     error
}

func (f *failure) Error() string { return f.err.Error() }

func (f *failure) Unwrap() error { return f.err }

// shown wraps the error of a command that has printed a result all the same.
// In JSON that result is its one object, so the error gets none.
type shown struct{ error }

func (s shown) Unwrap() error { return s.error }

func (s *Shell) print(r request, result render.Result) error {
	var out io.Writer = s.out
	if s.screen.prompts {
		out = &interruptible{Writer: out, interrupts: s.workers.interrupts}
	}
	var err error
	if r.json {
		var epoch int64
		if s.timeline != nil && r.row.name != "watch" { // watch reads clusters of its own
			epoch = s.timeline.State().Setup().Origin.Epoch
		}
		err = render.DatedJSON(out, r.name(), result, epoch)
	} else {
		err = render.Text(out, s.screen.style(r.color), result)
	}
	if err = cmp.Or(s.out.Flush(), err); err != nil && !errors.Is(err, errInterrupted) {
		return fmt.Errorf("cannot write the output: %w", err)
	}
	return err
}

// say writes one message to standard error.
func (s *Shell) say(format string, args ...any) { s.show(message(fmt.Sprintf(format, args...))) }

func (s *Shell) sayWarnings(warnings []string) {
	for _, warning := range warnings {
		s.say("warning: %s", warning)
	}
}

// A message wraps on a terminal, and is one line anywhere else.
type message string

func (m message) Text(p *render.Printer) { p.Paragraph(0, string(m)) }

// show prints a view on standard error. Any goroutine may call it.
func (s *Shell) show(result render.Result) {
	var style render.Style
	if s.screen.showsProgress {
		style.Width = terminalWidth(syscall.Stderr)
	}
	_ = render.Text(s.messages, style, result) // there is nowhere else to complain
}

// report prints an error, and returns it.
func (s *Shell) report(err error) error {
	if err == nil || errors.Is(err, errQuit) {
		return err
	}
	f, ok := errors.AsType[*failure](err)
	if !ok {
		f = &failure{json: s.settings.json}
	}
	_, hasResult := errors.AsType[shown](err)
	if f.json && !hasResult {
		_ = render.JSONError(s.out, f.command, err) // the message below says it too
		_ = s.out.Flush()
	}
	text := err.Error()
	switch crash, crashed := errors.AsType[*pool.PanicError](err); {
	case hasResult && (text == string(errDiffers) || text == string(errInterrupted)):
		// The result has said it.
	case text == string(errInterrupted):
		s.say("Interrupted.")
	case crashed && !s.inTranscript():
		s.say("error: %s", text)
		for line := range strings.Lines(crash.Stack) {
			fmt.Fprintln(s.messages, " ", render.Clean(strings.TrimRight(line, "\n")))
		}
		s.say("The simulation is as it was before the command.")
	default:
		s.say("error: %s", shorten(text))
	}
	return err
}

// shorten drops the middle of a message that quotes too much of its input.
func shorten(text string) string {
	const end = 600
	if len(text) <= 2*end {
		return text
	}
	return strings.ToValidUTF8(text[:end]+" ... "+text[len(text)-end:], "")
}

// interruptible lets Ctrl-C cut a long output short. A short one is always whole.
type interruptible struct {
	io.Writer
	interrupts <-chan struct{}
	begun      bool
}

func (w *interruptible) Write(text []byte) (int, error) {
	if w.begun && len(w.interrupts) > 0 {
		_, _ = io.WriteString(w.Writer, "\n")
		return 0, errInterrupted
	}
	w.begun = true
	return w.Writer.Write(text)
}
