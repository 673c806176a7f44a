package repl

import (
	"bytes"
	"errors"
	"io"

	"github.com/whypend/whypend/cluster/hostlist"
	"github.com/whypend/whypend/render"
	"github.com/whypend/whypend/scenarios/source"
	"github.com/whypend/whypend/trace"
	"github.com/whypend/whypend/trace/diff"
)

// exportCommands are those by which a CI job notices that a decision has changed.
func exportCommands() []command {
	return []command{{
		name: "trace export", group: groupTrace, args: "FILE", least: 1, most: 1,
		summary: "write the kept records to a file",
		detail:  "The file is in JSON lines, and holds the facts without their wording. trace diff and trace import read it.",
		example: "trace export before.jsonl", complete: completeFiles,
		stateless: true, run: runTraceExport,
	}, {
		name: "trace import", group: groupTrace, args: "FILE", least: 1, most: 1,
		summary: "read the records that trace export wrote",
		detail:  "They join the kept records. trace list and trace show can show them without their cluster.",
		example: "trace import before.jsonl", complete: completeFiles,
		stateless: true, run: runTraceImport,
	}, {
		name: "trace diff", group: groupTrace, args: "A B", least: 2, most: 2,
		summary: "find the first decision that differs between two exports",
		detail: "It pairs the records by job and session. It names the first decision that differs, and the verdict that caused the difference. " +
			"It also names the jobs whose start changed after that. The exit code is 1 if any fact differs.",
		example: "trace diff before.jsonl after.jsonl", complete: completeFiles,
		stateless: true, run: runTraceDiff,
	}}
}

func runTraceExport(c *call) (render.Result, error) {
	shelf, unlock := c.lockShelf()
	defer unlock()
	records := shelf.Records()
	if len(records) == 0 {
		return nil, errors.New(`there is no record to export; say "trace on all" before step or run`)
	}
	if dropped := shelf.Dropped(); dropped > 0 {
		c.warn("the export lacks the oldest " + render.Count(dropped, "record") + ", which went to make room")
	}
	err := source.WriteFile(c.path(c.args[0]), func(w io.Writer) error { return diff.Export(w, records) })
	return render.Say("Wrote %s to %s.", render.Count(len(records), "record"), c.args[0]), err
}

func (c *call) readExport(name string) ([]*trace.Record, error) {
	file, err := source.Read(c.path(name))
	if err != nil {
		return nil, err
	}
	return diff.Import(file.Name, bytes.NewReader(file.Text))
}

func runTraceImport(c *call) (render.Result, error) {
	records, err := c.readExport(c.args[0])
	if err != nil {
		return nil, err
	}
	c.keep(records...)
	return render.Say("Read %s from %s; trace list and trace show JOB show them.", render.Count(len(records), "record"), c.args[0]), nil
}

func runTraceDiff(c *call) (render.Result, error) {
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
