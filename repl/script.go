package repl

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/whypend/whypend/render"
	"github.com/whypend/whypend/scenarios/source"
)

const (
	maxScriptDepth = 16
	maxLine        = 16 << 20 // bytes
)

func scriptCommand() command {
	return command{
		name: "script", group: groupAutomate, args: "FILE", least: 1, most: 1,
		summary: "run the commands of a file",
		detail: "Paths are relative to the file. A line that ends in a backslash goes on in the next. The first error ends the script. " +
			"A script may run other scripts, up to 16 deep.\n\n" +
			"If you give no source, a script works on the demo. It then reads a live cluster only if it says load slurm or load lsf.",
		example: "script checks.txt", complete: completeFiles,
		stateless: true, direct: true, run: runScript,
	}
}

func runScript(c *call) (render.Result, error) {
	s, path := c.shell, c.path(c.args[0])
	if s.depth >= maxScriptDepth {
		return nil, fmt.Errorf("scripts may be at most %d deep", maxScriptDepth)
	}
	file, err := source.Read(path)
	if err != nil {
		return nil, err
	}
	defer func(outer settings) { s.dir, s.depth, s.settings = c.dir, c.depth, outer }(s.settings)
	s.dir, s.depth, s.settings = filepath.Dir(path), s.depth+1, c.settings
	return nil, s.executeLines(path, strings.NewReader(string(file.Text)))
}

// executeInput runs the lines of standard input as they come.
func (s *Shell) executeInput() error {
	return s.executeLines("stdin", transform.NewReader(os.Stdin, unicode.BOMOverride(unicode.UTF8.NewDecoder())))
}

// A lineError says in which line of a script a command failed.
type lineError struct {
	file string
	line int
	err  error
}

func (e *lineError) Error() string { return fmt.Sprintf("%s:%d: %v", e.file, e.line, e.err) }
func (e *lineError) Unwrap() error { return e.err }

// executeLines runs lines up to the first error.
func (s *Shell) executeLines(name string, input io.Reader) error {
	lines := bufio.NewScanner(input)
	lines.Buffer(nil, maxLine)
	number := 0
	for lines.Scan() {
		number++
		first, line := number, strings.TrimPrefix(lines.Text(), promptText)
		for strings.HasSuffix(line, `\`) && len(line) < maxLine && lines.Scan() {
			number++
			line += "\n" + lines.Text()
		}
		err := s.executeLine(strings.ReplaceAll(line, "\r", "\n")) // some files end their lines in CR alone
		if _, located := errors.AsType[*lineError](err); located {
			return err
		}
		if err != nil {
			return &lineError{name, first, err}
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return &lineError{name, number + 1, fmt.Errorf("a line may be at most %d bytes long", maxLine)}
	}
	return lines.Err()
}
