package repl

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/spf13/pflag"

	"github.com/whypend/whypend/alloc/pool"
	"github.com/whypend/whypend/cluster/hostlist"
	"github.com/whypend/whypend/render"
	"github.com/whypend/whypend/repl/transcript"
	"github.com/whypend/whypend/scenarios/source"
	"github.com/whypend/whypend/trace"
	"github.com/whypend/whypend/trace/diff"
)

// regressionCommands are those by which a CI job notices that a decision has changed.
func regressionCommands() []command {
	return append(expectCommands(), recordCommand(), command{
		name: "test", group: groupAutomate, args: "PATH...", least: 1, most: many,
		summary: "run transcripts, and fail if their output has changed",
		detail: "A PATH is a transcript, or a folder to search for *.wp files. In a transcript a line that starts with > is a command, " +
			"one that starts with # is a comment, and any other is the output expected. Each file runs in a fresh shell, " +
			"with paths relative to it. The exit code is 1 if one fails, and 2 if one is malformed or none is found.",
		example: "test --junit report.xml tests", complete: completeFiles,
		flags: func(flags *pflag.FlagSet) {
			flags.Bool("update", false, "rewrite the expected output, but not in a file where an expect fails")
			flags.String("run", "", "run only the files whose path matches the regular expression `PATTERN`")
			flags.String("junit", "", "also write the results as JUnit XML to `FILE`")
		},
		stateless: true, run: runTests,
	}, command{
		name: "trace export", group: groupTrace, args: "FILE", least: 1, most: 1,
		summary: "write the kept records to a file",
		detail:  "The file is JSON lines of facts, without wording, for trace diff and trace import.",
		example: "trace export before.jsonl", complete: completeFiles,
		stateless: true, run: exportRecords,
	}, command{
		name: "trace import", group: groupTrace, args: "FILE", least: 1, most: 1,
		summary: "add the records of an export to those kept",
		detail:  "trace list and trace show then show them, without their cluster.",
		example: "trace import before.jsonl", complete: completeFiles,
		stateless: true, run: importRecords,
	}, command{
		name: "trace diff", group: groupTrace, args: "A B", least: 2, most: 2,
		summary: "find the first decision that differs between two exports",
		detail: "It pairs records by job and session, and names the first decision that diverges, the verdict that caused it, " +
			"and the jobs whose start changed after it. The exit code is 1 if any fact differs.",
		example: "trace diff before.jsonl after.jsonl", complete: completeFiles,
		stateless: true, run: diffRecords,
	})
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

func exportRecords(c *call) (result render.Result, err error) {
	err = c.readRecords(func(records []*trace.Record) error {
		if len(records) == 0 {
			return errors.New(`there is no record to export; say "trace on all" before step or run`)
		}
		if dropped := c.shell.shelf.Dropped(); dropped > 0 {
			c.warn("the export lacks the oldest " + render.Count(dropped, "record") + ", which went to make room")
		}
		result = render.Say("Wrote %s to %s.", render.Count(len(records), "record"), c.args[0])
		return source.WriteFile(c.path(c.args[0]), func(w io.Writer) error { return diff.Export(w, records) })
	})
	return result, err
}

func (c *call) readExport(name string) ([]*trace.Record, error) {
	file, err := source.Read(c.path(name))
	if err != nil {
		return nil, err
	}
	return diff.Import(file.Name, bytes.NewReader(file.Text))
}

func importRecords(c *call) (render.Result, error) {
	records, err := c.readExport(c.args[0])
	if err != nil {
		return nil, err
	}
	c.keep(records...)
	return render.Say("Read %s from %s; trace list and trace show JOB show them.", render.Count(len(records), "record"), c.args[0]), nil
}

func diffRecords(c *call) (render.Result, error) {
	before, err := c.readExport(c.args[0])
	if err != nil {
		return nil, err
	}
	after, err := c.readExport(c.args[1])
	if err != nil {
		return nil, err
	}
	view := render.NewTraceDiff(diff.Compare(before, after, expandHosts))
	if !view.Same {
		return view, errDiffers
	}
	return view, nil
}

// expandHosts lists a hostlist's names. Text that is not one is a name itself.
func expandHosts(list string) []string {
	const most = 1_000_000
	names, err := hostlist.Expand(list, most)
	if err != nil {
		return []string{list}
	}
	return names
}
