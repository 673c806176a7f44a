package repl

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/whypend/whypend/alloc/pool"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/units"
	"github.com/whypend/whypend/render"
	"github.com/whypend/whypend/render/measure"
	"github.com/whypend/whypend/repl/internal/arg"
	"github.com/whypend/whypend/repl/internal/likely"
	"github.com/whypend/whypend/scenarios"
	"github.com/whypend/whypend/scenarios/live"
	"github.com/whypend/whypend/scenarios/slurm"
	"github.com/whypend/whypend/scenarios/source"
	"github.com/whypend/whypend/scenarios/swf"
)

const (
	accountingFile = "sacct.txt"
	// sliceLength is how much history one query asks for, which spares the accounting database.
	sliceLength = 24 * 3600
	// longestQuery bounds the number of queries.
	longestQuery = 366 * sliceLength
)

func likelyCommands() []command {
	historyFlag := func(flags *pflag.FlagSet) {
		flags.String("history", "", "read the last `DURATION` of the live Slurm's accounting (default 28d)")
	}
	return []command{{
		name: "learn", group: groupExplain,
		summary: "read Slurm's accounting, so that why can say when a job is likely to start",
		detail: "It asks sacct for one day at a time, and keeps what answers need in your cache folder, with no names of users, accounts or jobs. " +
			"Run it again every week or so. A capture that was made with --history needs no learn.",
		example: "learn --history 14d", flags: historyFlag, run: runLearn,
	}, {
		name: "backtest", group: groupExplain,
		summary: "test the likely start against the real waits of this site's history",
		detail: "At some past moments it forecasts from only what came before, and compares with what followed. " +
			"The history is a capture's sacct.txt, the live Slurm's accounting, or the waits in a workload log.",
		example: "backtest", flags: historyFlag, run: runBacktest,
	}}
}

func runLearn(c *call) (render.Result, error) {
	if c.ownHistory() != nil {
		return render.Say("This capture has its own history, which why uses. There is nothing to learn."), nil
	}
	if !c.isThisSlurm() {
		return nil, errors.New("learn reads the accounting of the live Slurm, but the source is another; for a capture, add --history 28d when you make it")
	}
	path, err := c.lessonsPath()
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

func runBacktest(c *call) (render.Result, error) {
	history, err := c.wholeHistory()
	if err != nil {
		return nil, err
	}
	c.task.Stage("backtest")
	test, err := likely.Test(history, c.proceed)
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

// proceed shows how far a command has come, and stops one that was interrupted.
func (c *call) proceed(done, total int) error {
	c.task.Progress(int64(done), int64(total))
	if c.task.Paused() {
		return pool.ErrPaused
	}
	return nil
}

// wholeHistory returns all the history that the source has.
func (c *call) wholeHistory() (*likely.History, error) {
	scan := c.ownHistory()
	if scan == nil && c.isThisSlurm() {
		return c.queryHistory()
	}
	if c.text("history") != "" {
		return nil, errors.New("--history needs the live Slurm, but the source is another")
	}
	if scan != nil {
		return c.readHistory(scan, cluster.Forever)
	}
	if !strings.HasSuffix(strings.TrimSuffix(strings.ToLower(c.source), ".gz"), ".swf") {
		return nil, errors.New("the source has no history; expected the live Slurm, a capture made with --history 28d, or a workload log")
	}
	file, err := source.ReadLog(c.source)
	if err != nil {
		return nil, err
	}
	history := likely.NewHistory(likely.NewSite(c.state), 0, cluster.MaxTime)
	return history, swf.ScanPastJobs(file, history.Add)
}

// ownHistory returns a function that reads a capture's own history, or nil if the source has none.
func (c *call) ownHistory() func(add func(cluster.PastJob)) error {
	info, err := os.Stat(c.source)
	if isLive(c.source) || err != nil || c.state.Setup().Origin.Scheduler != cluster.Slurm {
		return nil
	}
	if info.Mode().IsRegular() { // an archive, which cannot be read in part
		folder, _ := scenarios.ReadCapture(c.source) // it has been loaded once
		if file, found := folder.Find(accountingFile); found {
			return func(add func(cluster.PastJob)) error {
				return c.scanPastJobs(file.Name, bytes.NewReader(file.Text), add)
			}
		}
		return nil
	}
	entries, _ := os.ReadDir(c.source) // a pipe has none
	i := slices.IndexFunc(entries, func(entry os.DirEntry) bool { return strings.EqualFold(entry.Name(), accountingFile) })
	if i < 0 {
		return nil
	}
	path := filepath.Join(c.source, entries[i].Name())
	return func(add func(cluster.PastJob)) error {
		return source.Stream(path, func(in io.Reader) error { return c.scanPastJobs(path, in, add) })
	}
}

func (c *call) scanPastJobs(name string, in io.Reader, add func(cluster.PastJob)) error {
	warning, err := slurm.ScanPastJobs(name, in, add)
	if warning != "" {
		c.warn(warning)
	}
	return err
}

// readAt returns when the source was read, on the site's wall clock.
func (c *call) readAt() int64 { return c.state.Setup().Origin.Epoch + c.state.Began() }

// readHistory reads the last so many seconds of a capture's history.
func (c *call) readHistory(scan func(add func(cluster.PastJob)) error, length int64) (*likely.History, error) {
	c.task.Stage("history")
	history := likely.NewHistory(likely.NewSite(c.state), max(0, c.readAt()-length), c.readAt())
	return history, scan(history.Add)
}

// queryHistory asks the live Slurm for its history, one slice after another.
func (c *call) queryHistory() (*likely.History, error) {
	length := int64(likely.Window)
	if text := c.text("history"); text != "" {
		var err error
		if length, err = arg.Seconds(text); err != nil {
			return nil, fmt.Errorf("--history: %w", err)
		}
		if length > longestQuery {
			return nil, fmt.Errorf("--history: expected at most %s, found %q", units.Duration(longestQuery), text)
		}
	}
	c.task.Stage("history")
	first, last := c.readAt()-length, c.readAt()
	history := likely.NewHistory(likely.NewSite(c.state), first, last)
	for from := first; from < last; from += sliceLength {
		if err := c.proceed(int(from-first), int(length)); err != nil {
			return nil, err
		}
		until := min(from+sliceLength, last)
		folder, _, err := live.Capture(c.ctx, []source.Command{slurm.PastJobsCommand(from, until)})
		if err != nil {
			return nil, err
		}
		file, _ := folder.Find(accountingFile)
		err = c.scanPastJobs("sacct", bytes.NewReader(file.Text), func(job cluster.PastJob) {
			// A job is listed in every slice that it lived in. It counts in the one in which it became eligible.
			if (job.Eligible >= from || from == first) && job.Eligible < until {
				history.Add(job)
			}
		})
		if err != nil {
			return nil, err
		}
	}
	return history, nil
}
