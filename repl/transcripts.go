package repl

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/whypend/whypend/alloc/pool"
	"github.com/whypend/whypend/render"
	"github.com/whypend/whypend/repl/internal/arg"
	"github.com/whypend/whypend/repl/internal/jobname"
	"github.com/whypend/whypend/repl/transcript"
	"github.com/whypend/whypend/scenarios/source"
)

func transcriptCommands() []command {
	return []command{{
		name: "record", group: groupAutomate, args: "FILE", least: 1, most: 1,
		summary: "write the commands so far, and their output, as a transcript",
		detail: "It runs the commands again, as test would, so that the file passes anywhere. " +
			"The output has no colour, and does not depend on the terminal's width. Paths are made relative to the file. " +
			"Commands that failed, or that write files, are left out.",
		example: "record tests/gpus.wp", complete: completeFiles,
		stateless: true, run: runRecord,
	}, {
		name: "test", group: groupAutomate, args: "PATH...", least: 1, most: many,
		summary: "run transcripts, and fail if their output has changed",
		detail: "A PATH is a transcript, or a folder to search for *.wp files. In a transcript, a line that starts with > is a command. " +
			"A line that starts with # is a comment. Any other line is the expected output.\n\n" +
			"Each file runs in a fresh shell, with paths relative to the file. The exit code is 1 if a transcript fails. " +
			"It is 2 if one is malformed, or if none is found.",
		example: "test --junit report.xml tests", complete: completeFiles,
		flags: func(flags *pflag.FlagSet) {
			flags.Bool("update", false, "rewrite the expected output, but not in a file where an expect fails")
			flags.String("run", "", "run only the files whose path matches the regular expression `PATTERN`")
			flags.String("junit", "", "also write the results as JUnit XML to `FILE`")
		},
		stateless: true, run: runTests,
	}}
}

func runTests(c *call) (render.Result, error) {
	if c.shell.inTranscript() {
		return nil, errors.New("a transcript cannot run test")
	}
	match, err := regexp.Compile(c.text("run"))
	if err != nil {
		return nil, fmt.Errorf("--run: %w", err)
	}
	suite := transcript.Suite{Match: match, Update: c.on("update"), Open: func(task *pool.Task, dir string) transcript.Runner {
		var out bytes.Buffer
		return transcriptRunner(c.child(task, dir, &out), &out)
	}}
	for _, path := range c.args {
		suite.Paths = append(suite.Paths, c.path(path))
	}
	report, err := suite.Run(c.task)
	if err == nil && c.text("junit") != "" {
		err = source.WriteFile(c.path(c.text("junit")), report.JUnit)
	}
	if err := errors.Join(err, report.Err()); err != nil {
		return nil, err
	}
	if report.Annotate = os.Getenv("GITHUB_ACTIONS") == "true"; report.Failed > 0 {
		return report, errDiffers
	}
	return report, nil
}

// transcriptRunner runs lines in a child Shell that writes to out. An error is
// output like any other, unless it comes from an expect or keeps one from running.
func transcriptRunner(s *Shell, out *bytes.Buffer) transcript.Runner {
	hasExpect := regexp.MustCompile(`(?i)(^|;)\s*expect\b`)
	if full, err := filepath.Abs(s.dir); err == nil {
		s.dir = full
	}
	relative := pathsFrom(s.dir)
	return func(line string) transcript.Reply {
		out.Reset()
		err := s.runLine(line)
		failed, _ := errors.AsType[*failure](err)
		asserts := hasExpect.MatchString(line) || failed != nil && hasExpect.MatchString(failed.command)
		switch {
		case s.task.Paused():
			return transcript.Reply{Err: pool.ErrPaused}
		case asserts && errors.Is(err, errDiffers):
			return transcript.Reply{Refuted: strings.ReplaceAll(strings.TrimSpace(out.String()), "\n", "; ")}
		case asserts && err != nil:
			return transcript.Reply{Err: err}
		}
		return transcript.Reply{Output: relative.Replace(out.String())}
	}
}

// pathsFrom rewrites the full paths in messages as seen from a folder, so that a
// transcript passes from any working folder and in any checkout.
func pathsFrom(dir string) *strings.Replacer {
	var pairs []string
	for up := ""; dir != filepath.Dir(dir); dir, up = filepath.Dir(dir), up+"../" {
		pairs = append(pairs, dir+"/", up)
	}
	return strings.NewReplacer(pairs...)
}

func runRecord(c *call) (render.Result, error) {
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
