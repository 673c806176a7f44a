package extender

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"time"

	"github.com/whypend/whypend/scenarios/live"
	"github.com/whypend/whypend/scenarios/source"
)

const (
	longestAnswerMB = 128
	exitGrace       = 250 * time.Millisecond
)

// A process is one run of the program.
type process struct {
	input   io.WriteCloser
	output  *os.File
	answers *bufio.Scanner
	kill    func()
	exited  chan struct{}
	state   *os.ProcessState // set before exited is closed
}

// commandOf takes a file's name whole, even with spaces in it, and splits anything else into words.
func commandOf(line string) (*exec.Cmd, error) {
	if _, err := exec.LookPath(line); err == nil {
		return exec.Command(line), nil
	}
	words, err := source.Words(line)
	if err != nil || len(words) == 0 {
		return nil, cmp.Or(err, errors.New("expected a program"))
	}
	args := source.Texts(words)
	return exec.Command(args[0], args[1:]...), nil
}

func start(line string) (*process, error) {
	cmd, err := commandOf(line)
	if err != nil {
		return nil, err
	}
	if errors.Is(cmd.Err, exec.ErrNotFound) {
		return nil, fmt.Errorf("not on PATH; for a file in this folder, write ./%s", line)
	}
	// Not StdoutPipe: Wait would close that, and lose the answer of a program that has just ended.
	output, theirOutput, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer func() { _ = theirOutput.Close() }()
	cmd.Stdout, cmd.Stderr = theirOutput, os.Stderr

	p := &process{output: output, answers: bufio.NewScanner(output), exited: make(chan struct{})}
	p.answers.Buffer(nil, longestAnswerMB<<20)
	if p.input, err = cmd.StdinPipe(); err == nil {
		p.kill, err = live.Tether(cmd)
	}
	if err != nil {
		_ = output.Close()
		if path, ok := errors.AsType[*fs.PathError](err); ok {
			err = path.Err // the caller names the program
		}
		return nil, fmt.Errorf("cannot start: %w", err)
	}
	go func() {
		_ = cmd.Wait() // the state says how it ended
		p.kill()       // its children may hold the output open
		p.state = cmd.ProcessState
		close(p.exited)
	}()
	return p, nil
}

// exchange asks one question. Only stop interrupts it.
func (p *process) exchange(line []byte) (map[string]string, error) {
	// If the write fails the program has gone, and the read says what it left.
	_, _ = p.input.Write(line)
	if p.answers.Scan() {
		return parseAnswer(p.answers.Bytes())
	}
	if errors.Is(p.answers.Err(), bufio.ErrTooLong) {
		return nil, fmt.Errorf("answered with a line of over %d MB", longestAnswerMB)
	}
	if p.hangUp() {
		return nil, fmt.Errorf("ended without an answer (%v)", p.state)
	}
	return nil, errors.New("closed its output without an answer")
}

// hangUp ends the program's input, and reports whether it then exits promptly.
func (p *process) hangUp() bool {
	_ = p.input.Close()
	select {
	case <-p.exited:
		return true
	case <-time.After(exitGrace):
		return false
	}
}

// stop kills the program. It does not wait: a process stuck on a dead file
// server outlasts even SIGKILL.
func (p *process) stop() {
	p.kill()
	_ = p.input.Close()
	_ = p.output.Close()
}
