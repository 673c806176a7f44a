package repl

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"

	"github.com/spf13/pflag"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/units"
	"github.com/whypend/whypend/render"
	"github.com/whypend/whypend/render/measure"
	"github.com/whypend/whypend/render/why"
	"github.com/whypend/whypend/repl/internal/accounting"
	"github.com/whypend/whypend/repl/internal/arg"
	"github.com/whypend/whypend/repl/internal/likely"
	"github.com/whypend/whypend/scenarios/source"
)

func likelyCommands() []command {
	historyFlag := func(flags *pflag.FlagSet) {
		flags.String("history", "", "read the last `DURATION` of the live Slurm's accounting (default 28d)")
	}
	return []command{{
		name: "learn", group: groupExplain,
		summary: "read past jobs, so that why can say when a job is likely to start",
		detail: "It asks sacct for one day at a time, and keeps a summary in your cache folder. The summary names no user, account or job. " +
			"Run it again every week or so. You do not need it for a capture that was made with --history.",
		example: "learn --history 14d", flags: historyFlag, run: runLearn,
	}, {
		name: "backtest", group: groupExplain,
		summary: "test whypend's likely starts against this site's real waits",
		detail: "It picks some moments in the past. At each, it forecasts from only what was known then, and compares that with the real waits. " +
			"The past jobs come from the live Slurm's accounting, a capture's sacct.txt, or a workload log.",
		example: "backtest", flags: historyFlag, run: runBacktest,
	}}
}

func runLearn(c *call) (render.Result, error) {
	past := c.accounting()
	if past.HasOwnHistory() {
		return render.Say("This capture has its own history, which why uses. There is nothing to learn."), nil
	}
	if !past.IsLive() {
		return nil, errors.New("learn reads the accounting of the live Slurm, but the source is another; for a capture, add --history 28d when you make it")
	}
	path, err := past.LessonsPath()
	if err != nil {
		return nil, err
	}
	history, err := c.queryHistory()
	if err != nil {
		return nil, err
	}
	lessons := likely.Learn(history)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	if err := source.WriteFile(path, lessons.Write); err != nil {
		return nil, err
	}
	c.shell.learned.Store(nil)
	waits, enough := lessons.Waits()
	return measure.Learned{History: historyView(lessons.Summary), Waits: waits, Enough: enough, File: path}, nil
}

func historyView(s likely.Summary) measure.History {
	return measure.History{Jobs: s.Jobs, Seconds: max(0, s.Until-s.From), OneUser: s.OneUser}
}

// queryHistory asks the live Slurm for as much history as --history says.
func (c *call) queryHistory() (*likely.History, error) {
	text := c.text("history")
	if text == "" {
		return c.accounting().Query(likely.Window)
	}
	length, err := arg.Seconds(text)
	if err != nil {
		return nil, fmt.Errorf("--history: %w", err)
	}
	if length > accounting.LongestQuery {
		return nil, fmt.Errorf("--history: expected at most %s, found %q", units.Duration(accounting.LongestQuery), text)
	}
	return c.accounting().Query(length)
}

// wholeHistory returns all the history that the source has.
func (c *call) wholeHistory() (*likely.History, error) {
	switch {
	case c.accounting().IsLive():
		return c.queryHistory()
	case c.text("history") != "":
		return nil, errors.New("--history needs the live Slurm, but the source is another")
	}
	return c.accounting().Stored()
}

func runBacktest(c *call) (render.Result, error) {
	history, err := c.wholeHistory()
	if err != nil {
		return nil, err
	}
	c.task.Stage("backtest")
	test, err := likely.Test(history, c.accounting().Proceed)
	if err != nil {
		return nil, err
	}
	if test.Tested == 0 {
		return nil, fmt.Errorf("there is nothing to test: in the later part of this history of %s, none waited for over a minute and then started",
			render.Count(test.Jobs, "job"))
	}
	row := func(name string, s likely.Score) measure.ForecastScore {
		return measure.NewForecastScore(name, s.Loss, s.InRange, s.Within2x)
	}
	return measure.Backtest{
		Rows:    []measure.ForecastScore{row("start", test.Paper), row("history", test.History), row("likely", test.Likely)},
		History: historyView(test.Summary), Moments: test.Moments, Tested: test.Tested, Unanswered: test.Unanswered, StillWaiting: test.StillWaiting,
	}, nil
}

// learned is what is known of one cluster's history, so that a second question need not read it again.
type learned struct {
	source  string
	readAt  int64
	lessons *likely.Lessons // nil if there is no history
}

// lessons returns what the source's history teaches, or nil. Any goroutine may call it.
// History that cannot be read is a warning, since why can do without.
func (s *Shell) lessons(past accounting.Reader) *likely.Lessons {
	if known := s.learned.Load(); known != nil && known.source == past.Source && known.readAt == past.ReadAt() {
		return known.lessons
	}
	lessons, err := past.Lessons()
	if err != nil {
		past.Warn("there is no likely start: " + err.Error())
	}
	s.learned.Store(&learned{past.Source, past.ReadAt(), lessons})
	return lessons
}

// learnAhead reads the history on another core, if the queue is so deep that the forecast takes as long.
// withLikely waits for it, and then finds the lessons in the Shell.
func (c *call) learnAhead() {
	const deepQueue = 5000
	if c.state.Count(cluster.Pending) < deepQueue || runtime.GOMAXPROCS(0) == 1 {
		return
	}
	var warnings []string
	past, done := c.accounting(), make(chan []string, 1)
	past.Task, past.State, past.Warn = nil, c.state.Clone(), func(more ...string) { warnings = append(warnings, more...) }
	c.learning = done
	go func() {
		c.shell.lessons(past)
		done <- warnings
	}()
}

// withLikely adds likely starts to an answer of why.
func (c *call) withLikely(answer render.Result) render.Result {
	return why.WithLikely(c.state, answer, func(jobs []cluster.Ref) why.Likely {
		if c.learning != nil {
			c.warn(<-c.learning...)
			c.learning = nil
		}
		past := c.accounting()
		found, lessons := why.Likely{CanLearn: past.IsLive()}, c.shell.lessons(past)
		if lessons != nil {
			found.Starts, found.OneUser = lessons.Starts(c.state, jobs), lessons.OneUser
			found.Span, found.Age = max(1, lessons.Until-lessons.From), past.ReadAt()-lessons.Until
		}
		return found
	})
}
