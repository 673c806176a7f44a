// Package transcript reads, runs and rewrites transcripts: commands with the
// output that they are expected to give. It is handed the shell that runs them.
//
// A line that starts with > is a command, one that starts with # is a comment,
// and any other is output of the command above it.
package transcript

import (
	"bytes"
	"slices"
	"strings"

	"github.com/whypend/whypend/scenarios/source"
)

// A Transcript keeps every line of its file, so that a rewrite changes only output.
type Transcript struct {
	name     string
	preamble []string // comments and blank lines
	steps    []step
	crlf     bool
}

type step struct {
	line   int
	prompt string   // the command's line, as written
	body   []string // the lines up to the next command, as written
}

// Parse reads a transcript.
func Parse(file source.File) (*Transcript, error) {
	t := &Transcript{name: file.Name, crlf: bytes.Contains(file.Text, []byte("\r\n"))}
	for number, line := range file.Lines() {
		switch line = strings.TrimRight(line, "\r"); {
		case strings.HasPrefix(line, ">"):
			t.steps = append(t.steps, step{line: number, prompt: line})
		case len(t.steps) > 0:
			last := &t.steps[len(t.steps)-1]
			last.body = append(last.body, line)
		case isOutput(line):
			return nil, file.Errorf(number, `expected "> COMMAND" or a # comment before any output, but found %.40q`, line)
		default:
			t.preamble = append(t.preamble, line)
		}
	}
	if len(t.steps) == 0 {
		return nil, file.Errorf(1, `there is nothing to test; expected a line like "> load cluster.yaml"`)
	}
	return t, nil
}

// Add appends a command and its output.
func (t *Transcript) Add(command, output string) {
	t.steps = append(t.steps, step{prompt: "> " + command}.withOutput(output))
}

// String returns the text of the file.
func (t *Transcript) String() string {
	if t.crlf {
		return strings.ReplaceAll(t.text(), "\n", "\r\n")
	}
	return t.text()
}

func (t *Transcript) text() string {
	lines := slices.Clone(t.preamble)
	for _, s := range t.steps {
		lines = append(append(lines, s.prompt), s.body...)
	}
	return joinLines(lines)
}

func joinLines(lines []string) string {
	if len(lines) == 0 {
		return ""
	}
	return strings.Join(lines, "\n") + "\n"
}

func (s step) command() string { return strings.TrimSpace(s.prompt[1:]) }

func isComment(line string) bool { return strings.HasPrefix(line, "#") }

func isOutput(line string) bool { return !isComment(line) && strings.TrimSpace(line) != "" }

// expects reports whether the step's expected output is this.
func (s step) expects(output string) bool {
	var want []string
	for _, line := range s.body {
		if !isComment(line) {
			want = append(want, strings.TrimPrefix(line, `\`))
		}
	}
	return slices.Equal(tidy(want), tidy(strings.Split(output, "\n")))
}

// tidy drops what an editor may add or take away unseen: spaces that end a
// line, and blank lines at either end.
func tidy(lines []string) []string {
	for i, line := range lines {
		if lines[i] = strings.TrimRight(line, " \t\r"); strings.TrimSpace(line) == "" {
			lines[i] = ""
		}
	}
	if text := strings.Trim(strings.Join(lines, "\n"), "\n"); text != "" {
		return strings.Split(text, "\n")
	}
	return nil
}

// withOutput returns the step with other output, followed by the comments that it had.
func (s step) withOutput(output string) step {
	var body []string
	for _, line := range tidy(strings.Split(output, "\n")) {
		if strings.IndexAny(line, `#>\`) == 0 {
			line = `\` + line // or it would be read back as a comment, a command or an escape
		}
		body = append(body, line)
	}
	for i, line := range s.body {
		if isComment(line) || !slices.ContainsFunc(s.body[i:], isOutput) {
			body = append(body, line)
		}
	}
	s.body = body
	return s
}
