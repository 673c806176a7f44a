package repl

import (
	"cmp"
	"io"
	"path/filepath"
	"slices"

	"github.com/spf13/pflag"

	"github.com/whypend/whypend/alloc/explain"
	"github.com/whypend/whypend/alloc/pool"
	"github.com/whypend/whypend/alloc/sched"
	"github.com/whypend/whypend/alloc/sim"
	"github.com/whypend/whypend/alloc/sim/stats"
	"github.com/whypend/whypend/alloc/study"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/render"
	"github.com/whypend/whypend/render/html"
	"github.com/whypend/whypend/render/measure"
	"github.com/whypend/whypend/render/why"
	"github.com/whypend/whypend/trace"
)

// This file gathers what the HTML pages of report and overview show.

// A page explains the first jobs in line, each with a trace of at most pageTraceLines.
// An answer takes several forecasts, so a page explains fewer jobs on a large cluster:
// explainedBudget divided by the number of hosts and unfinished jobs, within the two bounds.
const (
	mostExplained   = 50
	fewestExplained = 5
	explainedBudget = 100_000
	pageTraceLines  = 60
)

func declarePage(flags *pflag.FlagSet) {
	flags.String("html", "", "write a page with charts to `FILE`")
}

func (c *call) pageTitle() string { return cmp.Or(c.state.Setup().Name, filepath.Base(c.source)) }

// writePage writes the page of the cluster as it stands, with any sections of the caller's above the charts.
func (c *call) writePage(w io.Writer, view measure.Report, top ...html.Section) (err error) {
	page := html.Report{Title: c.pageTitle(), View: view, State: c.state, Top: top}
	if page.Review, err = study.NewReview(c.timeline, view.Report, c.options()); err != nil {
		return err
	}
	if page.Outcomes, _, err = explain.Outcomes(c.state, c.options()); err != nil {
		return err
	}
	if page.Bars, err = study.Bars(c.state, c.options()); err != nil {
		return err
	}
	if page.Pending, err = c.explainFirstInLine(); err != nil {
		return err
	}
	return page.Write(w)
}

func (c *call) writeOverviewPage(w io.Writer, view why.Overview) error {
	top := []html.Section{{Title: "The queue now", Notes: []string{view.Headline()}}}
	for _, finding := range view.Findings() {
		top = append(top, html.Section{Title: finding.Heading, Sheets: []measure.Sheet{{Titles: finding.Titles, Rows: finding.Rows}}})
	}
	report := measure.Report{Report: stats.Measure(c.state, stats.Options{Parts: html.SeriesParts}), Epoch: c.state.Setup().Origin.Epoch}
	return c.writePage(w, report, top...)
}

// explainFirstInLine gives the answer of why, and a trace, for the first pending jobs. An array counts once.
func (c *call) explainFirstInLine() ([]html.Pending, error) {
	size := c.state.Hardware().Len() + c.state.Len() - c.state.Count(cluster.Done)
	line := slices.CompactFunc(sched.Order(c.state), func(a, b cluster.Ref) bool { return c.state.Job(a).Spec == c.state.Job(b).Spec })
	line = line[:min(len(line), max(fewestExplained, min(mostExplained, explainedBudget/(size+1))))]
	traces := map[string]render.Result{}
	control := trace.Control{LineBound: pageTraceLines, Deliver: func(record *trace.Record) {
		view := render.NewRecord(record)
		traces[view.Job] = view
	}}
	snapshots := make([]*cluster.State, len(line))
	for i, ref := range line {
		snapshots[i], control.Selectors = c.state.Clone(), append(control.Selectors, trace.Selector(c.state.Job(ref).ID()))
	}
	if err := sim.NewClock(c.state.Clone(), c.options()).Session(sched.Observer{Control: &control}); err != nil {
		return nil, err
	}
	pending := make([]html.Pending, len(line))
	return pending, c.task.Fork("why", len(line), func(task *pool.Task, i int) error {
		options := c.options()
		options.Task = task
		answer, err := explain.WhyInStages(snapshots[i], line[i], options, c.guidance(), explain.Listener{})
		if err != nil {
			return err
		}
		job := snapshots[i].Job(line[i])
		pending[i] = html.Pending{Job: job.ID().String(), User: job.Spec.User, Name: job.Spec.Name, Cause: answer.Cause.String(),
			Why: why.Pending(snapshots[i], answer), Trace: traces[job.ID().String()]}
		return nil
	})
}
