package repl

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/whypend/whypend/alloc/sim"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/units"
	"github.com/whypend/whypend/render"
	"github.com/whypend/whypend/repl/internal/arg"
	"github.com/whypend/whypend/scenarios"
	"github.com/whypend/whypend/trace"
)

const timeDetail = "TIME is a time on the simulation's clock, such as 6h, or a time from now, such as +6h. On a capture it may also be a date. "

func timeCommands() []command {
	return []command{{
		name: "step", group: groupTime, args: "[N]", most: 1,
		summary: "run one scheduling session, or N",
		detail: "A session is one pass of the scheduler over the pending jobs. After a load or a change, a session is due at once. " +
			"Otherwise the clock first moves to the next event, such as a job's end. If there is no such event, the session runs now.",
		example: "step 3", flags: declareRecords, run: runStep,
	}, {
		name: "run", group: groupTime, args: "[until TIME | for DURATION]", most: 3,
		summary: "run the simulation to its last event, or to a time",
		detail:  timeDetail + "Ctrl-C stops it between two sessions. Another run goes on from there.",
		example: "run for 6h", complete: completeWords("until", "for"), flags: declareRecords, run: runRun,
	}, {
		name: "break", aliases: []string{"break list"}, group: groupTime, args: "[job JOB | wait DURATION]", most: 2,
		summary: "make step and run stop when a job starts, or has waited too long",
		detail: "With job, they stop when that job starts. With wait, they stop when any job has waited that long. " +
			"The wait of a held job does not count. With no arguments, it lists the breaks.",
		example: "break wait 2h", run: runBreak,
		complete: func(c *completion) []string {
			if len(c.args) == 1 && c.args[0] == "job" {
				return completePendingJobs(c)
			}
			return completeWords("job", "wait", "list")(c)
		},
	}, {
		name: "break clear", group: groupTime, args: "[N]", most: 1,
		summary: "remove every break, or the Nth", stateless: true, run: runBreakClear,
	}, {
		name: "undo", group: groupTime,
		summary: "take back the latest change, step, run, rewind or load",
		detail:  fmt.Sprintf("You can repeat it, back through at most %d loads. The trace records of the sessions that it takes back are dropped.", undoableLoads),
		run:     runUndo,
	}, {
		name: "rewind", group: groupTime, args: "[TIME | by DURATION | --session N]", most: 3,
		summary: "go back to a time, to a session, or to the start",
		detail: "The simulation returns to how it was at the end of that time or session. " +
			"Later changes are dropped, and so are the trace records of later sessions.",
		example: "rewind 2h", complete: completeWords("by", "session"),
		flags: func(flags *pflag.FlagSet) {
			flags.Int("session", 0, "go back to just after session `N`; 0 is the start")
		},
		run: runRewind,
	}}
}

func parseTime(state *cluster.State, text string) (int64, error) {
	return scenarios.ParseTime(text, state.Now(), state.Setup().Origin.Epoch)
}

func runStep(c *call) (_ render.Result, err error) {
	goal := sim.Goal{Sessions: 1}
	if len(c.args) > 0 {
		if goal.Sessions, err = arg.Number(c.args[0], 1, math.MaxInt32); err != nil {
			return nil, err
		}
	}
	return c.advance(goal)
}

func runRun(c *call) (_ render.Result, err error) {
	goal := sim.Goal{Until: cluster.Forever}
	switch {
	case len(c.args) == 0:
	case len(c.args) > 1 && c.args[0] == "until":
		goal.Until, err = parseTime(c.state, strings.Join(c.args[1:], " "))
	case len(c.args) == 2 && c.args[0] == "for" && strings.TrimRight(c.args[1], "s") == "0":
		goal.Until = c.state.Now()
	case len(c.args) == 2 && c.args[0] == "for":
		goal.Until, err = arg.Seconds(c.args[1])
		goal.Until += c.state.Now()
	default:
		err = errors.New(`expected "run", "run until TIME" or "run for DURATION"`)
	}
	if err != nil {
		return nil, err
	}
	return c.advance(goal)
}

func declareRecords(flags *pflag.FlagSet) {
	flags.String("records", "", "print `WHICH` trace records: all, changes or none")
}

// printing reads --records. By default the records that changed are printed; but if all jobs are traced, only if those are few.
func (c *call) printing() (render.Printing, error) {
	switch {
	case c.flags.Changed("records"):
		i, err := arg.Choose("choice of --records", c.text("records"), render.PrintingNames())
		return render.Printing(i), err
	case c.control.All:
		return render.PrintFewChanges, nil
	}
	return render.PrintChanges, nil
}

func (c *call) advance(goal sim.Goal) (render.Result, error) {
	printing, err := c.printing()
	if err != nil {
		return nil, err
	}
	var made trace.Shelf // the Shell's own must not see them unless the command succeeds
	if control := c.control; control.All || len(control.Selectors) > 0 {
		control.Deliver = made.Keep
		goal.Control = &control
	}
	goal.Breaks = c.breaks
	timeline, halt, err := c.timeline.Advance(goal, c.options())
	if err != nil {
		return nil, err
	}
	c.timeline = timeline
	after, records := timeline.State(), made.Records()
	if after.Session() > c.state.Session() {
		records = append(c.recordsOfMissingJobs(), records...)
	}
	if made.Dropped() > 0 {
		c.warn(fmt.Sprintf("the oldest %s did not fit in %s; trace show reconstructs any of them",
			render.Count(made.Dropped(), "record"), units.Size(trace.ShelfBytes)))
	}
	c.keep(records...)
	return render.NewAdvance(c.state, after, halt, nil).WithRecords(records, printing), nil
}

func runBreak(c *call) (_ render.Result, err error) {
	var added sim.Break
	switch {
	case len(c.args) == 0:
		return render.NewBreaks(c.breaks), nil
	case len(c.args) == 2 && c.args[0] == "wait":
		added.Wait, err = arg.Seconds(c.args[1])
	case len(c.args) == 2 && (c.args[0] == "job" || c.args[0] == "start"):
		added.Job, err = c.waitingJob(c.args[1])
	default:
		err = errors.New(`expected "break job JOB", "break wait DURATION", "break list" or "break clear"`)
	}
	if err != nil {
		return nil, err
	}
	if !slices.Contains(c.breaks, added) {
		c.breaks = append(slices.Clip(c.breaks), added)
	}
	return render.NewBreaks(c.breaks), nil
}

// waitingJob reads a JOB that must exist, and warns if it is past starting.
func (c *call) waitingJob(word string) (cluster.JobID, error) {
	ref, err := c.finder().One(word)
	if err != nil {
		return cluster.JobID{}, err
	}
	id, err := c.finder().ID(word)
	if job := c.state.Job(ref); !job.Waits() {
		c.warn(fmt.Sprintf("job %s is already %s", id, job.State))
	}
	return id, err
}

func runBreakClear(c *call) (render.Result, error) {
	if len(c.args) == 0 || len(c.breaks) == 0 {
		c.breaks = nil
		return render.NewBreaks(nil), nil
	}
	n, err := arg.Number(c.args[0], 1, len(c.breaks))
	if err != nil {
		return nil, err
	}
	c.breaks = slices.Delete(slices.Clone(c.breaks), n-1, n)
	return render.NewBreaks(c.breaks), nil
}

func runUndo(c *call) (render.Result, error) {
	timeline, err := c.timeline.Undo(c.options())
	if last := len(c.replaced) - 1; errors.Is(err, sim.ErrNothingToUndo) && last >= 0 {
		inherited := c.inherited
		c.discard(func(r *trace.Record) bool { return !inherited[r] })
		c.loaded, c.replaced = c.replaced[last], c.replaced[:last]
		if c.timeline == nil {
			return render.Say("Undid the load."), nil
		}
		return render.NewMoment("Undid the load", c.timeline.State()), nil
	}
	if err != nil {
		return nil, err
	}
	return c.goBack("Undone", timeline), nil
}

func runRewind(c *call) (render.Result, error) {
	timeline, err := c.rewound(c.args)
	if err != nil {
		return nil, err
	}
	return c.goBack("Rewound", timeline), nil
}

func (c *call) rewound(args []string) (*sim.Timeline, error) {
	if len(args) > 0 && args[0] == "to" {
		args = args[1:]
	}
	var time int64
	var err error
	switch {
	case len(args) == 0:
		return c.timeline.RewindToSession(c.number("session"), c.options())
	case c.flags.Changed("session"):
		return nil, errors.New("give either a time or a session")
	case len(args) == 2 && args[0] == "session":
		session, err := arg.Number(args[1], 0, c.state.Session())
		if err != nil {
			return nil, err
		}
		return c.timeline.RewindToSession(session, c.options())
	case len(args) == 2 && args[0] == "by":
		time, err = arg.Seconds(args[1])
		time = c.state.Now() - time
	default:
		time, err = parseTime(c.state, strings.Join(args, " "))
	}
	if err != nil {
		return nil, err
	}
	if epoch := c.state.Setup().Origin.Epoch; time < c.state.Began() || time > c.state.Now() {
		return nil, fmt.Errorf("expected a time from %s to %s, found %s",
			render.When(c.state.Began(), epoch), render.When(c.state.Now(), epoch), render.When(time, epoch))
	}
	return c.timeline.RewindToTime(time, c.options())
}

// goBack adopts an earlier timeline, and forgets the sessions that no longer happened.
func (c *call) goBack(verb string, timeline *sim.Timeline) render.Result {
	c.timeline = timeline
	state := timeline.State()
	if kept, inherited := state.Session(), c.inherited; kept < c.state.Session() {
		c.missed = slices.DeleteFunc(slices.Clone(c.missed), func(m missedJob) bool { return m.session > kept })
		c.discard(func(r *trace.Record) bool { return r.Session > kept && !inherited[r] })
	}
	return render.NewMoment(verb, state)
}
