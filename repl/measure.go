package repl

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/pflag"

	"github.com/whypend/whypend/alloc/sim/stats"
	"github.com/whypend/whypend/alloc/study"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/units"
	"github.com/whypend/whypend/render"
	"github.com/whypend/whypend/render/html"
	"github.com/whypend/whypend/render/measure"
	"github.com/whypend/whypend/repl/internal/arg"
	"github.com/whypend/whypend/scenarios"
)

func measureCommands() []command {
	return append([]command{{
		name: "report", group: groupMeasure,
		summary: "sum up the waits and the utilization so far",
		detail: "It measures what has happened in the simulation, so use run first. Only jobs that have started have a wait. " +
			"Those that are still pending are counted separately.",
		example: "report --warmup 6h --waiting --html report.html", run: runReport,
		flags: func(flags *pflag.FlagSet) {
			declareWarmup(flags)
			flags.Bool("per-host", false, "add a row of resources for each host")
			flags.Bool("waiting", false, "also say why jobs waited and why capacity was idle; this replays the run")
			declarePage(flags)
			flags.String("csv", "", "write a row for each job to `FILE`")
		},
	}, {
		name: "timeline", group: groupMeasure, args: "[HOSTLIST]", most: 1,
		summary: "draw the running and planned jobs on each host, against time",
		detail:  "The planned jobs are those to which backfill would promise a start, if a session ran now. Hosts that look alike share a row.",
		example: "timeline gpu[01-04] --for 12h", complete: completeHosts, run: runTimeline,
		flags: func(flags *pflag.FlagSet) { flags.String("for", "", "draw the next `DURATION`") },
	}, {
		name: "compare", group: groupMeasure, args: "'CMD; CMD'...", least: 1, most: many,
		summary: "run the same jobs with and without some changes, side by side",
		detail: "Each argument is a variant: one or more changes to the cluster as it is now. " +
			"Each variant runs on a copy, and so does the unchanged cluster. The result names the users who gain and lose most. " +
			"If you have used run, rewind first.",
		example: "compare 'set backfill none' 'add host name=new[1-4] slots=32 mem=128G'", run: runCompare,
		flags: func(flags *pflag.FlagSet) {
			declareTrial(flags)
			declarePage(flags)
		},
	}, {
		name: "shrink", group: groupMeasure, args: "JOB FILE", least: 2, most: 2,
		summary: "write the smallest scenario in which a job waits for the same cause",
		detail: "It keeps dropping jobs, hosts and rules, as long as why gives the same cause and outlook. Whatever the job itself names is kept. " +
			"Users and hosts keep their names.",
		example: "shrink 104 bug.yaml", complete: completePendingJobs, run: runShrink,
	}}, sweepCommands()...)
}

func declareWarmup(flags *pflag.FlagSet) {
	flags.String("warmup", "0", "leave the first `DURATION` out of waits and averages")
}

func declareTrial(flags *pflag.FlagSet) {
	flags.String("until", "", "end each run at `TIME`, not at its last event")
	declareWarmup(flags)
}

// measuring reads --warmup, and makes the series as long as the output can draw.
func (c *call) measuring(forPage bool) (stats.Options, error) {
	warmup, err := units.ParseDuration(c.text("warmup"))
	if err != nil || warmup < 0 {
		return stats.Options{}, fmt.Errorf("--warmup: expected a duration such as 6h, found %q", c.text("warmup"))
	}
	if forPage {
		return stats.Options{Warmup: warmup, Parts: html.SeriesParts}, nil
	}
	return stats.Options{Warmup: warmup, Parts: measure.SparklineParts}, nil
}

// trial reads the flags of declareTrial, for runs from a state.
func (c *call) trial(from *cluster.State, forPage bool) (t study.Trial, err error) {
	if t.Measure, err = c.measuring(forPage); err != nil || c.text("until") == "" {
		t.Until = cluster.Forever
		return t, err
	}
	if t.Until, err = parseTime(from, c.text("until")); err != nil {
		return t, fmt.Errorf("--until: %w", err)
	}
	if t.Until <= max(from.Now(), from.Began()+t.Measure.Warmup) {
		return t, errors.New("--until: expected a time after now, and after the warm-up")
	}
	return t, nil
}

func runReport(c *call) (render.Result, error) {
	options, err := c.measuring(c.text("html") != "")
	if err != nil {
		return nil, err
	}
	if passed := c.state.Now() - c.state.Began(); options.Warmup > 0 && options.Warmup >= passed {
		c.warn(fmt.Sprintf("the warm-up leaves nothing to measure: only %s have passed", units.Duration(passed)))
	}
	options.PerHost = c.on("per-host")
	view := measure.Report{Report: stats.Measure(c.state, options), Epoch: c.state.Setup().Origin.Epoch}
	if err := c.warnOfResizing(view.Slots); err != nil {
		return nil, err
	}
	if c.on("waiting") {
		if view.Waiting, err = study.WhereWaitingWent(c.timeline, view.Report, c.options()); err != nil {
			return nil, err
		}
	}
	if err := c.writeFlagged("html", &view.Files, func(w io.Writer) error { return c.writePage(w, view) }); err != nil {
		return nil, err
	}
	err = c.writeFlagged("csv", &view.Files, func(w io.Writer) error { return measure.JobsCSV(w, c.state) })
	return view, err
}

// warnOfResizing warns if the cluster has grown or shrunk, since utilization is reckoned against the slots that it has now.
func (c *call) warnOfResizing(slots int64) error {
	putsHosts := func(change cluster.Change) bool {
		_, put := change.(cluster.PutHosts)
		removal, _ := change.(cluster.Remove)
		return put || removal.Kind == cluster.KindHost
	}
	if !slices.ContainsFunc(c.timeline.Changes(), putsHosts) {
		return nil
	}
	first, err := c.timeline.Before(1, c.options())
	if err == nil && first.Hardware().Capacity(cluster.Slots) != slots {
		c.warn(fmt.Sprintf("the cluster began with %d slots, but utilization is reckoned against today's %d", first.Hardware().Capacity(cluster.Slots), slots))
	}
	return err
}

func runTimeline(c *call) (render.Result, error) {
	hosts, err := c.state.Hardware().HostSet(c.hostlist())
	if err != nil {
		return nil, err
	}
	bars, err := study.Bars(c.state, c.options())
	if err != nil {
		return nil, err
	}
	over := stats.Interval{From: c.state.Now(), To: study.Horizon(c.state.Now(), bars)}
	if text := c.text("for"); text != "" {
		length, err := arg.Seconds(text)
		if err != nil {
			return nil, fmt.Errorf("--for: %w", err)
		}
		over.To = over.From + length
	}
	return measure.NewTimeline(c.state, bars, hosts, over), nil
}

func runCompare(c *call) (render.Result, error) {
	if c.state.Count(cluster.Future)+c.state.Count(cluster.Pending) == 0 {
		c.warn("no job is left to start, so a policy can change little; rewind goes back to the beginning")
	}
	trial, err := c.trial(c.state, c.text("html") != "")
	if err != nil {
		return nil, err
	}
	variants := []study.Variant{{Name: "as is", State: c.state.Clone()}}
	for _, line := range c.args {
		state := c.state.Clone()
		warnings, err := c.applyLine(state, line)
		if err != nil {
			return nil, fmt.Errorf("variant %q: %w", line, err)
		}
		c.warn(warnings...)
		variants = append(variants, study.Variant{Name: line, State: state})
	}
	view := measure.Comparison{Trial: &trial}
	if view.Variants, err = study.Compare(variants, trial, c.options()); err != nil {
		return nil, err
	}
	err = c.writeFlagged("html", &view.Files, func(w io.Writer) error { return html.WriteComparison(w, c.pageTitle(), c.state.Setup(), view) })
	return view, err
}

func runShrink(c *call) (render.Result, error) {
	ref, err := c.finder().One(c.args[0])
	if err != nil {
		return nil, err
	}
	shrunk, err := study.Shrink(c.state, ref, c.options())
	if err != nil {
		return nil, err
	}
	if err := scenarios.Save(c.path(c.args[1]), shrunk.Description); err != nil {
		return nil, err
	}
	if shrunk.NeedsFilter {
		c.warn("a scenario cannot hold the extender, and the job waits for this cause only if the file is loaded with the same --extender")
	}
	return measure.NewShrunk(c.state, shrunk, c.args[1]), nil
}
