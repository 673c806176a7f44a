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
	"github.com/whypend/whypend/repl/internal/arg"
	"github.com/whypend/whypend/repl/internal/jobname"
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
		if reply.Err != nil || reply.Refuted != "" || strings.Contains("\n"+reply.Output, "\nerror: ") {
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
func (c *call) repeatableLines(dir string) (lines []string, _ error) {
	user := defaultUser // as whom the transcript acts at this point
	for _, past := range c.history {
		words := slices.Clone(past.words)
		row, args := lookUp(c.shell.table, words)
		switch {
		case writesFiles(row, args):
			continue
		case row.name == "load" && slices.ContainsFunc(args, isLive):
			return nil, errors.New("a live cluster would not give the same output again; use capture DIR, and then load DIR")
		case strings.ContainsAny(strings.Join(words, ""), "\r\n"):
			return nil, fmt.Errorf("%q holds a line break, which a transcript's command cannot", source.Join(words...))
		case row.name == "set user":
			user = past.user
		case user != past.user && dependsOnUser(row, args):
			lines, user = append(lines, source.Join("set", "user", past.user)), past.user
		}
		for i, word := range args { // which are the end of words
			if path := arg.Path(past.dir, word); readsFile(row, path) {
				args[i] = relativeTo(dir, path)
			}
		}
		lines = append(lines, source.Join(words...))
	}
	if len(lines) == 0 {
		return nil, errors.New("there is no command to record yet")
	}
	return lines, nil
}

// dependsOnUser reports whether a command may submit a job as the user, or ask about their own.
func dependsOnUser(row *command, args []string) bool {
	switch row.name {
	case "sbatch", "srun", "bsub", "plan", "free", "whatif", "compare", "sweep":
		return true
	case "add":
		return slices.Contains(args, "job")
	case "why":
		return len(args) == 0 || !jobname.LooksLikeID(args[0])
	}
	return false
}

func writesFiles(row *command, args []string) bool {
	return slices.Contains([]string{"save", "capture", "shrink", "trace export", "sweep merge", "learn", "record", "test"}, row.name) ||
		!row.rawArgs && !row.mixedArgs && slices.ContainsFunc(args, func(word string) bool {
			name, _, _ := strings.Cut(word, "=")
			return slices.Contains([]string{"--html", "--csv", "--output", "--out"}, name)
		})
}

// readsFile reports whether a command's argument, as a path, is one that it reads.
func readsFile(row *command, path string) bool {
	if !slices.Contains([]string{"load", "sbatch", "bsub", "plan", "trace import", "trace diff"}, row.name) {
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
