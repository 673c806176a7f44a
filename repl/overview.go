package repl

import (
	"errors"
	"io"
	"strings"

	"github.com/spf13/pflag"

	"github.com/whypend/whypend/alloc/study"
	"github.com/whypend/whypend/render"
	"github.com/whypend/whypend/render/why"
	"github.com/whypend/whypend/repl/internal/metrics"
)

func overviewCommand() command {
	return command{
		name: "overview", group: groupExplain,
		summary: "sum up the whole queue, for an administrator",
		detail: "It lists the jobs that will never start, and who has reached which limit. It says what is idle while jobs wait, and why. " +
			"It says how much waiting the drained nodes cause. " +
			"It also lists the jobs for which the scheduler gives another reason than whypend does.",
		example: "overview --html queue.html",
		flags: func(flags *pflag.FlagSet) {
			flags.Bool("prometheus", false, "print metrics in Prometheus's text format")
			flags.String("output", "", "with --prometheus, write the metrics to `FILE`")
			declarePage(flags)
		},
		run: runOverview,
	}
}

func runOverview(c *call) (render.Result, error) {
	if c.text("output") != "" && !c.on("prometheus") {
		return nil, errors.New("--output is for --prometheus; a page is written by --html FILE")
	}
	found, err := study.NewOverview(c.state, c.options())
	if err != nil {
		return nil, err
	}
	view := why.NewOverview(c.state, found)
	if err := c.writeFlagged("html", &view.Files, func(w io.Writer) error { return c.writeOverviewPage(w, view) }); err != nil {
		return nil, err
	}
	writeMetrics := func(w io.Writer) error { return metrics.Write(w, view, c.snapshotTime(), c.state.Hardware()) }
	switch {
	case !c.on("prometheus"):
		return view, nil
	case c.text("output") != "":
		return render.Say("Wrote %s.", c.text("output")), c.writeFlagged("output", &view.Files, writeMetrics)
	}
	var text strings.Builder
	err = writeMetrics(&text)
	return render.Verbatim{Content: text.String()}, err
}
