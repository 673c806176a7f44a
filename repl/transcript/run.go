package transcript

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/whypend/whypend/alloc/pool"
	"github.com/whypend/whypend/scenarios/source"
)

// A Reply is what a command did. An ordinary error is part of its Output.
type Reply struct {
	Output string
	// Refuted is the message of an assertion that does not hold. No output can make up for it.
	Refuted string
	// Err says that the test cannot go on: it is malformed, or was interrupted.
	Err error
}

// A Runner runs the commands of one transcript, in a shell of its own.
type Runner func(command string) Reply

// Run runs the commands. It also returns the transcript with the output that they gave.
func (t *Transcript) Run(run Runner) (Case, *Transcript) {
	result, actual := Case{Name: t.name, Status: passed}, *t
	actual.steps = slices.Clone(t.steps)
	for i, s := range t.steps {
		reply, failure := run(s.command()), Failure{Line: s.line, Command: s.command()}
		switch {
		case reply.Err != nil:
			failure.Message = reply.Err.Error()
			result.Status, result.Failures = broken, append(result.Failures, failure)
			return result, t
		case reply.Refuted != "":
			failure.Message, result.refuted = reply.Refuted, true
		case !s.expects(reply.Output):
			failure.Message, actual.steps[i] = "the output differs", s.withOutput(reply.Output)
		default:
			continue
		}
		result.Status, result.Failures = failed, append(result.Failures, failure)
	}
	result.Diff = t.diff(&actual)
	return result, &actual
}

// diff compares each command's output by itself, so that no hunk pairs one command's lines with another's.
func (t *Transcript) diff(actual *Transcript) string {
	var edits []udiff.Edit
	offset := len(joinLines(t.preamble))
	for i, s := range t.steps {
		offset += len(s.prompt) + 1
		expected := joinLines(s.body)
		for _, edit := range udiff.Lines(expected, joinLines(actual.steps[i].body)) {
			edits = append(edits, udiff.Edit{Start: offset + edit.Start, End: offset + edit.End, New: edit.New})
		}
		offset += len(expected)
	}
	// It fails only for edits that overlap.
	text, _ := udiff.ToUnified(t.name+" (expected)", t.name+" (actual)", t.text(), edits, udiff.DefaultContextLines)
	return text
}

// Updatable reports whether the case failed by its output alone.
func (c Case) Updatable() bool { return c.Status == failed && !c.refuted }

// A Suite is a set of transcript files to run.
type Suite struct {
	Paths  []string       // files, and folders to search for *.wp
	Match  *regexp.Regexp // of a file's path; nil is every file
	Update bool
	// Open returns a fresh shell whose relative paths start from a folder.
	Open func(task *pool.Task, dir string) Runner
}

// Run runs each file as a child of a task, and reports them in the order of their names.
func (s Suite) Run(task *pool.Task) (Report, error) {
	transcripts, err := s.read()
	if err != nil {
		return Report{}, err
	}
	cases := make([]Case, len(transcripts))
	err = task.Fork("test", len(transcripts), func(task *pool.Task, i int) error {
		t := transcripts[i]
		result, actual := t.Run(s.Open(task, filepath.Dir(t.name)))
		if cases[i] = result; task.Paused() {
			return pool.ErrPaused
		}
		if !s.Update || !result.Updatable() {
			return nil
		}
		cases[i] = Case{Name: t.name, Status: updated}
		return actual.Save(t.name)
	})
	if err != nil {
		return Report{}, err
	}
	return newReport(cases), nil
}

// Save writes the transcript, whole or not at all.
func (t *Transcript) Save(path string) error {
	return source.WriteFile(path, func(w io.Writer) error {
		_, err := io.WriteString(w, t.String())
		return err
	})
}

func (s Suite) read() ([]*Transcript, error) {
	var names []string
	for _, path := range s.Paths {
		found, err := find(path)
		if err != nil {
			return nil, err
		}
		names = append(names, found...)
	}
	if len(names) == 0 {
		return nil, fmt.Errorf("there is no *.wp file under %s", strings.Join(s.Paths, ", "))
	}
	slices.Sort(names)
	var transcripts []*Transcript
	for _, name := range slices.Compact(names) {
		if s.Match != nil && !s.Match.MatchString(name) {
			continue
		}
		file, err := source.Read(name)
		if err != nil {
			return nil, err
		}
		t, err := Parse(file)
		if err != nil {
			return nil, err
		}
		transcripts = append(transcripts, t)
	}
	if len(transcripts) == 0 {
		return nil, fmt.Errorf("no *.wp file's path matches %q", s.Match)
	}
	return transcripts, nil
}

// find returns a file itself, or the transcripts in a folder that are not hidden.
func find(root string) (names []string, err error) {
	if info, err := os.Stat(root); err != nil || !info.IsDir() {
		return []string{filepath.Clean(root)}, nil // reading it says what is wrong
	}
	// The separator makes the walk follow a root that is a symbolic link.
	root += string(filepath.Separator)
	err = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		hidden := path != root && strings.HasPrefix(filepath.Base(path), ".")
		switch {
		case err != nil:
			return err
		case hidden && entry.IsDir():
			return filepath.SkipDir
		case !hidden && !entry.IsDir() && strings.EqualFold(filepath.Ext(path), ".wp"):
			names = append(names, path)
		}
		return nil
	})
	return names, err
}
