package repl

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/whypend/whypend/render"
	"github.com/whypend/whypend/repl/transcript"
	"github.com/whypend/whypend/scenarios/source"
)

func recordCommand() command {
	return command{
		name: "record", group: groupAutomate, args: "FILE", least: 1, most: 1,
		summary: "write the commands so far, and their output, as a transcript",
		detail: "The commands are run again as test would run them, so the file passes anywhere: without colour or a terminal's width, " +
			"and with paths relative to it. Commands that failed, or that write files, are left out.",
		example: "record tests/gpus.wp", complete: completeFiles,
		stateless: true, run: recordHistory,
	}
}

func recordHistory(c *call) (render.Result, error) {
	path := c.path(c.args[0])
	if !strings.EqualFold(filepath.Ext(path), ".wp") {
		return nil, fmt.Errorf("%s: a transcript's name must end in .wp, or test would not find it", path)
	}
	lines, err := c.repeatableLines(filepath.Dir(path))
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	var recorded transcript.Transcript
	shell := c.child(c.task, filepath.Dir(path), &out)
	run := transcriptRunner(shell, &out)
	for _, line := range lines {
		reply := run(line)
		if reply.Err != nil || reply.Refuted != "" {
			return nil, fmt.Errorf("%q fails when it is run again: %s", line, strings.TrimSpace(out.String()))
		}
		recorded.Add(line, reply.Output)
	}
	if c.timeline != nil && shell.timeline != nil && c.timeline.State().Session() != shell.timeline.State().Session() {
		c.warn("the transcript ends in another session than this one: a run was interrupted, or a file has changed")
	}
	if c.shell.filter != nil {
		c.warn("a transcript cannot start a program, so it passes only if test is given the same --extender")
	}
	return render.Say("Wrote %s to %s.", render.Count(len(lines), "command"), c.args[0]), recorded.Save(path)
}

// repeatableLines returns the history as a transcript in a folder would have it.
func (c *call) repeatableLines(dir string) (lines []string, err error) {
	userIsSet := false
	for _, past := range c.history {
		commands, err := split(past.line)
		if err != nil || len(commands) != 1 {
			continue
		}
		words := commands[0]
		row, args := lookUp(c.shell.table, words)
		if row == nil || writesFiles(row, args) {
			continue
		}
		if row.name == "load" && (slices.Contains(args, "slurm") || slices.Contains(args, "lsf")) {
			return nil, errors.New("a live cluster would not give the same output again; use capture DIR, and then load DIR")
		}
		if strings.ContainsAny(past.line, "\r\n") {
			return nil, fmt.Errorf("%q holds a line break, which a transcript's command cannot", past.line)
		}
		// Jobs go in under the user's own name here, and under "user" in a test.
		submits := row.rawArgs || strings.HasPrefix(past.line, "add job")
		if userIsSet = userIsSet || strings.HasPrefix(past.line, "set user "); submits && !userIsSet {
			lines, userIsSet = append(lines, source.Join("set", "user", loginName())), true
		}
		for i, arg := range args {
			if readsFile(row, resolve(past.dir, arg)) {
				args[i] = relativeTo(dir, resolve(past.dir, arg))
			}
		}
		lines = append(lines, source.Join(words...))
	}
	if len(lines) == 0 {
		return nil, errors.New("there is no command to record yet")
	}
	return lines, nil
}

func writesFiles(row *command, args []string) bool {
	return slices.Contains([]string{"save", "capture", "shrink", "trace export", "record", "test"}, row.name) ||
		slices.ContainsFunc(args, func(arg string) bool {
			name, _, _ := strings.Cut(arg, "=")
			return name == "--html" || name == "--csv" || name == "--output"
		})
}

// readsFile reports whether a command's argument, as a path, is one that it reads.
func readsFile(row *command, path string) bool {
	if !slices.Contains([]string{"load", "sbatch", "bsub", "trace import", "trace diff"}, row.name) {
		return false
	}
	info, err := os.Stat(path)
	return err == nil && (row.name == "load" || !info.IsDir())
}

func relativeTo(dir, path string) string {
	from, fromErr := filepath.Abs(dir)
	to, toErr := filepath.Abs(path)
	relative, err := filepath.Rel(from, to)
	if errors.Join(fromErr, toErr, err) != nil {
		return path
	}
	if relative == "slurm" || relative == "lsf" { // which would mean the live cluster
		return "./" + relative
	}
	return relative
}
