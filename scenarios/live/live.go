// Package live captures a running cluster by its scheduler's read-only
// commands. It also has the one way in which whypend starts a process: Tether.
package live

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/scenarios/source"
)

const commandTimeout = time.Minute

// Detect names the scheduler whose commands are on PATH. Slurm comes first,
// since its compatibility package installs a bjobs too.
func Detect() cluster.Scheduler {
	if _, err := exec.LookPath("scontrol"); err == nil {
		return cluster.Slurm
	}
	if _, err := exec.LookPath("bjobs"); err == nil {
		return cluster.LSF
	}
	return cluster.NoScheduler
}

// Capture runs each command once and returns their output as a capture folder,
// with now.txt added. The output of commands that name the same file is joined
// in their order. A command that fails, is denied, prints nothing or takes over a
// minute is an error, or a warning if it is Optional: what it lists must not be taken to be empty.
func Capture(ctx context.Context, commands []source.Command) (source.Folder, []string, error) {
	return capture(ctx, commands, commandTimeout)
}

func capture(ctx context.Context, commands []source.Command, timeout time.Duration) (source.Folder, []string, error) {
	outputs := runAll(ctx, commands, timeout)
	outputs = append(outputs, run(ctx, clockCommand(), commandTimeout))
	if err := ctx.Err(); err != nil {
		return nil, nil, err
	}

	var folder source.Folder
	var warnings []string
	for _, o := range outputs {
		switch {
		case o.err == nil:
			folder = join(folder, o.file)
		case !o.mayBeMissing():
			return nil, nil, fmt.Errorf("cannot read the cluster: %s", o.failure())
		case o.command.Weakens == "":
			warnings = append(warnings, o.failure())
		default:
			warnings = append(warnings, o.failure()+"; without it, "+o.command.Weakens)
		}
	}
	return folder, warnings, nil
}

// runAll runs commands together, so that they see nearly the same instant and share one time-out.
// Those that an output calls for start as soon as it has come.
func runAll(ctx context.Context, commands []source.Command, timeout time.Duration) []output {
	outputs := make([][]output, len(commands))
	var running sync.WaitGroup
	for i, command := range commands {
		running.Go(func() {
			first := run(ctx, command, timeout)
			outputs[i] = []output{first}
			if first.err == nil && command.Then != nil {
				outputs[i] = append(outputs[i], runAll(ctx, command.Then(first.file), timeout)...)
			}
		})
	}
	running.Wait()
	return slices.Concat(outputs...)
}

// clockCommand asks date rather than Go's clock: it reads TZ as the
// scheduler's commands do, and Go takes a TZ such as CET-1 for UTC.
func clockCommand() source.Command {
	return source.Command{
		File:     "now.txt",
		Args:     []string{"/bin/sh", "-c", "command -p date +%Y-%m-%dT%H:%M:%S"},
		Optional: true,
		Weakens:  "the time of the capture is inferred from its records",
	}
}

// join adds a file to a folder, or appends its text to the file of that name.
func join(folder source.Folder, file source.File) source.Folder {
	i := slices.IndexFunc(folder, func(f source.File) bool { return f.Name == file.Name })
	if i < 0 {
		return append(folder, file)
	}
	if text := folder[i].Text; len(text) > 0 && text[len(text)-1] != '\n' {
		folder[i].Text = append(text, '\n')
	}
	folder[i].Text = append(folder[i].Text, file.Text...)
	return folder
}

// An output is what one command gave: a file or an error.
type output struct {
	command source.Command
	file    source.File
	err     error
}

// mayBeMissing reports whether a capture can go on after this command has failed.
func (o output) mayBeMissing() bool {
	return o.command.Optional || o.command.Deniable && denial.MatchString(o.err.Error())
}

func (o output) failure() string {
	return fmt.Sprintf("`%s` failed: %v", shorten(strings.Join(o.command.Args, " "), 60), o.err)
}

func run(ctx context.Context, command source.Command, timeout time.Duration) output {
	o := output{command: command}
	var text []byte
	for _, args := range append([][]string{command.Args}, command.Older...) {
		text, o.err = execute(ctx, args, timeout)
		if o.err == nil || !invalidArgument.MatchString(o.err.Error()) {
			break
		}
	}
	if o.err == nil {
		o.file, o.err = source.New(command.File, text)
	}
	if o.err == nil && !command.Quiet && len(bytes.TrimSpace(o.file.Text)) == 0 {
		o.err = errors.New("it printed nothing")
	}
	return o
}

var (
	denial          = regexp.MustCompile(`(?i)\bdenied\b`)
	invalidArgument = regexp.MustCompile(`(?i)\binvalid (time|field)\b`)
)

// emptyList is how LSF, with an exit status of 255, says that there is nothing
// to list: "No unfinished job found", "No host group defined in the system".
var emptyList = regexp.MustCompile(`^No [\w /]*\b(job|reservation|group|limit|resource)s?\b[\w ]*\b(found|defined)\b`)

func execute(ctx context.Context, args []string, timeout time.Duration) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	var stdout, stderr bytes.Buffer
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Env, cmd.Stdout, cmd.Stderr = neutralEnvironment(os.Environ()), &stdout, &stderr
	cmd.WaitDelay = time.Second // for a child that it left behind with its output open
	kill, err := Tether(cmd)
	if errors.Is(err, exec.ErrNotFound) {
		return nil, fmt.Errorf("%s is not on PATH", args[0])
	} else if err != nil {
		return nil, err
	}
	defer kill()
	// Wait runs in a goroutine, since a process stuck on a dead file server outlasts even SIGKILL.
	exited := make(chan error, 1)
	go func() { exited <- cmd.Wait() }()
	select {
	case err = <-exited:
	case <-ctx.Done():
		return nil, fmt.Errorf("no answer in %gs; the scheduler may be busy or down", timeout.Seconds())
	}
	if errors.Is(err, exec.ErrWaitDelay) {
		err = nil
	}

	complaint := lastLine(stderr.Bytes())
	if complaint == "" && err != nil {
		complaint = lastLine(stdout.Bytes()) // scontrol prints some errors there
	}
	switch {
	case emptyList.MatchString(complaint):
		return stdout.Bytes(), nil
	case complaint != "" && (err != nil || stdout.Len() == 0): // a denial can exit with 0
		return nil, errors.New(complaint)
	}
	return stdout.Bytes(), err
}

// lastLine returns the line in which a command says why it gave up.
func lastLine(text []byte) string {
	text = bytes.TrimSpace(text)
	return shorten(string(text[bytes.LastIndexByte(text, '\n')+1:]), 200)
}

var unprintable = regexp.MustCompile(`[\s\pC]+`)

// shorten makes text one printable line of at most limit characters.
func shorten(text string, limit int) string {
	runes := []rune(unprintable.ReplaceAllString(text, " "))
	if len(runes) > limit {
		return string(runes[:limit-3]) + "..."
	}
	return string(runes)
}

// formatVariable matches the variables that change what a command lists or how
// it prints. Those that say where the cluster is (SLURM_CONF, SLURM_CLUSTERS,
// LSF_ENVDIR, LSB_SHAREDIR) must stay.
var formatVariable = regexp.MustCompile(`^(` +
	`(SCONTROL|SQUEUE|SINFO|SACCT|SPRIO)_\w*|SLURM_(JSON|YAML|DEBUG_FLAGS)|` +
	`LS[BF]_\w*(FORMAT|DISPLAY)\w*|LSB_(BJOBS_\w*|SHORT_HOSTLIST))=`)

// neutralEnvironment returns the environment without the user's format settings.
// In a federation, the two LOCAL variables leave out the other clusters' jobs.
// Where a name is there twice, the last value counts.
func neutralEnvironment(environment []string) []string {
	return append(slices.DeleteFunc(environment, formatVariable.MatchString),
		"SLURM_TIME_FORMAT=standard", "SLURM_BITSTR_LEN=0", "SCONTROL_LOCAL=1", "SACCT_LOCAL=1", "LC_ALL=C")
}
