package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"
	"golang.org/x/term"
)

const (
	prompt   = "whypend> "
	patience = 30 * time.Second // only a failing test waits this long
)

// A process is whypend, and what it has written.
type process struct {
	*testing.T
	cmd    *exec.Cmd
	chunks chan string
	unread string
}

func newProcess(t *testing.T, stateHome string, args ...string) *process {
	p := &process{T: t, cmd: exec.Command("whypend", args...), chunks: make(chan string, 1<<12)}
	p.cmd.Env = append(os.Environ(), "XDG_STATE_HOME="+stateHome, "TERM=xterm", "NO_COLOR=1", "WHYPEND_CONFIG="+os.DevNull, "GORACE=atexit_sleep_ms=0")
	return p
}

func (p *process) must(err error) {
	p.Helper()
	if err != nil {
		p.Fatal(err)
	}
}

func (p *process) start(output io.Reader) {
	p.must(p.cmd.Start())
	p.Cleanup(func() { _ = p.cmd.Process.Kill() })
	go func() {
		defer close(p.chunks)
		for chunk := make([]byte, 4096); ; {
			n, err := output.Read(chunk)
			if p.chunks <- string(chunk[:n]); err != nil {
				return
			}
		}
	}()
}

// expect reads up to and including a text.
func (p *process) expect(text string) {
	p.Helper()
	for deadline := time.After(patience); ; {
		if _, rest, found := strings.Cut(p.unread, text); found {
			p.unread = rest
			return
		}
		select {
		case chunk, open := <-p.chunks:
			if p.unread += chunk; !open {
				p.Fatalf("the output ended without %q:\n%s", text, p.unread)
			}
		case <-deadline:
			p.Fatalf("no %q in:\n%s", text, p.unread)
		}
	}
}

// exitCode waits for the end; it is -1 for a death by signal.
func (p *process) exitCode() int {
	p.Helper()
	timer := time.AfterFunc(patience, func() { _ = p.cmd.Process.Kill() })
	_ = p.cmd.Wait() // the code says it
	if !timer.Stop() {
		p.Fatal("it did not exit")
	}
	return p.cmd.ProcessState.ExitCode()
}

// A terminal is whypend at its prompt, in a pseudo-terminal.
type terminal struct {
	*process
	keyboard *os.File
	modes    *term.State // before it started
}

func openTerminal(t *testing.T, stateHome string, args ...string) terminal {
	p := newProcess(t, stateHome, args...)
	master, tty, err := pty.Open()
	p.must(err)
	p.must(pty.Setsize(tty, &pty.Winsize{Rows: 40, Cols: 100}))
	modes, err := term.GetState(int(master.Fd()))
	p.must(err)
	// Only a non-blocking file can be closed, to hang up, while it is being read.
	fd, err := syscall.Dup(int(master.Fd()))
	syscall.CloseOnExec(fd)
	p.must(errors.Join(err, syscall.SetNonblock(fd, true), master.Close()))
	keyboard := os.NewFile(uintptr(fd), "pty")
	t.Cleanup(func() { _ = keyboard.Close() })
	p.cmd.Stdin, p.cmd.Stdout, p.cmd.Stderr = tty, tty, tty
	p.cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	p.start(keyboard)
	p.must(tty.Close())
	p.expect(prompt)
	return terminal{p, keyboard, modes}
}

func (t terminal) press(keys string) {
	t.Helper()
	_, err := t.keyboard.WriteString(keys)
	t.must(err)
}

// ask types a line, and reads its answer and the next prompt.
func (t terminal) ask(keys string, answer ...string) {
	t.Helper()
	t.press(keys + "\r")
	for _, text := range append(answer, prompt) {
		t.expect(text)
	}
}

func (t terminal) expectExit(code int) {
	t.Helper()
	if got := t.exitCode(); got != code {
		t.Errorf("the exit code is %d, want %d", got, code)
	}
	if modes, err := term.GetState(int(t.keyboard.Fd())); err == nil && !reflect.DeepEqual(modes, t.modes) {
		t.Errorf("the terminal's modes are %v, but were %v", modes, t.modes)
	}
}

// hungExtender returns a program that never answers, and ignores the terminal's
// signals. Its pipe opens once it has been asked, and ends when it does.
func hungExtender(t *testing.T) (program string, pipe func() *os.File) {
	dir := t.TempDir()
	program, fifo := filepath.Join(dir, "extender"), filepath.Join(dir, "pipe")
	script := fmt.Sprintf("#!/bin/sh\ntrap '' HUP INT TERM\nread -r _\nexec sleep 100 3>'%s'\n", fifo)
	if err := errors.Join(syscall.Mkfifo(fifo, 0o600), os.WriteFile(program, []byte(script), 0o700)); err != nil {
		t.Fatal(err)
	}
	return program, func() *os.File {
		file, err := os.Open(fifo)
		if err != nil {
			t.Fatal(err)
		}
		return file
	}
}

func expectEnd(t *testing.T, pipe *os.File) {
	t.Helper()
	ended := make(chan error)
	go func() {
		_, err := io.ReadAll(pipe)
		ended <- errors.Join(err, pipe.Close())
	}()
	select {
	case err := <-ended:
		if err != nil {
			t.Error(err)
		}
	case <-time.After(patience):
		t.Error("the extender was left behind")
	}
}

func TestPromptCompletesAndRemembers(t *testing.T) {
	home := t.TempDir()
	first := openTerminal(t, home, "-f", "example:demo")
	first.ask("rele\t1\t", "Released job 108")
	first.ask("jbos", `did you mean "jobs"`)
	first.ask("fault 104 panic; step", "panic", ".go:", "as it was")
	first.ask("status", "after 0 sessions")
	first.press("\x03")
	first.expect("Ctrl-D")
	first.expect(prompt)
	first.press("\x04")
	first.expectExit(0)
	if info, err := os.Stat(filepath.Join(home, "whypend")); err != nil || info.Mode().Perm() != 0o700 {
		t.Errorf("the history's folder is not private: %v, %v", info, err)
	}

	second := openTerminal(t, home, "-f", "example:demo")
	second.ask("\x1b[A", "after 0 sessions")
	second.ask("\x12relea", "Released job 108")
	second.press("quit\r")
	second.expectExit(0)
}

func TestCtrlCPausesARun(t *testing.T) {
	user := openTerminal(t, t.TempDir(), "-f", "example:demo")
	user.press("step 2000000000\r")
	user.expect("%") // the progress bar
	user.press("\x03")
	user.expect("Stopped early: paused")
	user.expect(prompt)
	user.ask("job 104", "done")
}

// The forecast of the new job hangs, so whatever is on the screen was printed before it.
func TestTheCauseComesBeforeTheForecast(t *testing.T) {
	user := openTerminal(t, t.TempDir(), "-f", "example:stuck-worker")
	user.ask("add job slots=32 time=1h", "Submitted job 5")
	user.press("why 5\r")
	user.expect("is pending.")
	user.expect("forecasting its start (")
	user.press("\x03")
	user.expect("interrupted before the answer was whole")
	user.expect(prompt)
}

func TestCtrlCOnAHangGivesThePromptBack(t *testing.T) {
	program, pipe := hungExtender(t)
	user := openTerminal(t, t.TempDir(), "-f", "example:demo", "--workers", "1", "--extender", program)
	user.press("step\r")
	extender := pipe()
	user.must(user.cmd.Process.Signal(syscall.SIGUSR2))
	user.expect("longest")
	user.expect("extender.go:")
	user.press("\x03")
	user.expect("No answer to the pause")
	user.expect("session 1, job ")
	user.expect(prompt)
	user.ask("status", "after 0 sessions")
	user.ask("inspect", "longest")
	user.ask("pool dump", "detached")
	user.ask("stacks --captured", "extender.go:")
	user.ask("abort", `Gave up "step"`)
	expectEnd(t, extender)
	user.press("\x04")
	user.expectExit(0)
}

func TestNothingIsLeftBehind(t *testing.T) {
	for name, end := range map[string]func(terminal){
		"SIGTERM": func(t terminal) { t.must(t.cmd.Process.Signal(syscall.SIGTERM)); t.expectExit(143) },
		"SIGHUP":  func(t terminal) { t.must(t.cmd.Process.Signal(syscall.SIGHUP)); t.expectExit(129) },
		"SIGKILL": func(t terminal) { t.must(t.cmd.Process.Kill()); t.exitCode() },
		"hang-up": func(t terminal) { t.must(t.keyboard.Close()); t.exitCode() },
	} {
		t.Run(name+" at the prompt", func(t *testing.T) { end(openTerminal(t, t.TempDir(), "-f", "example:demo")) })
		t.Run(name+" during a hang", func(t *testing.T) {
			program, pipe := hungExtender(t)
			user := openTerminal(t, t.TempDir(), "-f", "example:demo", "--extender", program)
			user.press("step\r")
			extender := pipe()
			end(user)
			expectEnd(t, extender)
		})
	}
}

// startHung runs a command that hangs, with no terminal. It returns the reading end of standard output.
func startHung(t *testing.T) (*process, *os.File) {
	p := newProcess(t, t.TempDir(), "-f", "example:stuck-worker", "-c", "status; run")
	output, sink, err := os.Pipe()
	p.must(err)
	p.cmd.Stdout, p.cmd.Stderr = sink, sink
	p.start(output)
	p.must(sink.Close())
	p.expect("policy")
	return p, output
}

func TestAClosedPipeEndsAHang(t *testing.T) {
	p, output := startHung(t)
	p.must(output.Close())
	if code := p.exitCode(); code != 141 {
		t.Errorf("the exit code is %d, want 141", code)
	}
}

func TestAStallIsReportedUnasked(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes ten seconds")
	}
	t.Parallel()
	p, _ := startHung(t)
	p.expect("no progress for ten seconds")
	p.expect("session 2, job 3")
	p.must(p.cmd.Process.Signal(syscall.SIGINT))
	p.expect("No answer to the pause")
	if code := p.exitCode(); code != 130 {
		t.Errorf("the exit code is %d, want 130", code)
	}
}
