package repl

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/pflag"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/render"
	"github.com/whypend/whypend/repl/internal/edit"
)

func debugCommands() []command {
	return []command{{
		name: "pool status", group: groupDebug, summary: "show how busy the worker threads are",
		stateless: true, direct: true,
		run: onPool(func(_ *call, w *workers) (render.Result, error) { return render.NewPoolStatus(w.pool.Dump()), nil }),
	}, {
		name: "pool dump", group: groupDebug, summary: "show every worker, submitter and result slot",
		detail:    "It takes no lock, so it works while a task hangs.",
		stateless: true, direct: true,
		run: onPool(func(c *call, w *workers) (render.Result, error) {
			return render.NewPoolDump(w.pool.Dump(), c.control.Chunks.Stats(), c.shell.selections), nil
		}),
	}, {
		name: "inspect", group: groupDebug, summary: "show what each worker is doing: its stage, session and job",
		detail:    "Work that is still queued is shown in brackets. While a command runs, the signal SIGUSR2 prints this and the stacks.",
		stateless: true, direct: true,
		run: onPool(func(_ *call, w *workers) (render.Result, error) {
			return render.Inspection{Work: w.pool.Inspect()}, nil
		}),
	}, {
		name: "stacks", group: groupDebug, summary: "show each worker's Go stack",
		flags: func(flags *pflag.FlagSet) {
			flags.Bool("captured", false, "show them as they were when a pause last went unanswered")
		},
		stateless: true, direct: true, run: onPool(runStacks),
	}, {
		name: "abort", group: groupDebug, summary: "give up the commands that did not answer Ctrl-C",
		detail:    "The simulation stays as it was before them. If one of them was waiting for the extender, that program is started again.",
		stateless: true, direct: true, run: onPool(runAbort),
	}, {
		name: "fault", group: groupDebug, args: "JOB KIND", least: 2, most: 3,
		summary: "make the decision about a job go wrong",
		detail: `KIND says how:

    hang      the decision blocks until it is given up
    panic     the task panics
    decline   the allocator declines the requirement
    generate  the plan generator fails
    plan      a plan cannot be tried
    scan      a host scan stops
    claim     an accepted host cannot be claimed
    merge     a placed member cannot be merged with the others
    finalize  the allocation cannot be built
    arena     the record runs out of memory
    none      nothing goes wrong`,
		example: "fault 104 scan", changes: edit.Fault,
		complete: func(c *completion) []string {
			if len(c.args) == 0 {
				return completePendingJobs(c)
			}
			return cluster.FaultNames()
		},
	}}
}

func onPool(run func(*call, *workers) (render.Result, error)) func(*call) (render.Result, error) {
	return func(c *call) (render.Result, error) {
		if c.shell.inTranscript() {
			return nil, errors.New("a transcript cannot look at the pool, which differs from run to run")
		}
		return run(c, c.shell.workers)
	}
}

func runStacks(c *call, w *workers) (render.Result, error) {
	switch {
	case !c.on("captured"):
		return render.Stacks{Stacks: w.pool.Stacks()}, nil
	case w.captured == nil:
		return nil, errors.New("no stacks were captured: no pause has gone unanswered")
	}
	return render.Stacks{Stacks: w.captured}, nil
}

func runAbort(_ *call, w *workers) (render.Result, error) {
	if len(w.stuck) == 0 {
		return render.Say("Nothing is stuck."), nil
	}
	var lines []string
	for _, stuck := range w.stuck {
		stuck.handle.Abandon()
		lines = append(lines, fmt.Sprintf("%q", stuck.line))
	}
	w.stuck = nil
	return render.Say("Gave up %s.", strings.Join(lines, " and ")), nil
}
