package repl

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/whypend/whypend/alloc/explain"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/render"
	"github.com/whypend/whypend/render/why"
	"github.com/whypend/whypend/scenarios/source"
)

func whyCommands() []command {
	return []command{{
		name: "why", group: groupExplain, args: "[JOB]", most: 1,
		summary: "say why a job waits, when it will start, and what would start it sooner",
		detail: "Every change that it suggests has been simulated, and none is made. Of a job that has started, it says why then and why there. " +
			"With no JOB it is about your own pending jobs.",
		example: "why 104", complete: completeJobs,
		flags: func(flags *pflag.FlagSet) { flags.String("host", "", "say why the job does not get this `HOST`") },
		run:   runWhy,
	}, {
		name: "why all", group: groupExplain,
		summary: "give the cause and the start of every pending job", example: "why all",
		run: func(c *call) (render.Result, error) {
			outcomes, cutShort, err := explain.Outcomes(c.state, c.options())
			return c.withLikely(why.List(c.state, outcomes, cutShort, "No job is pending.")), err
		},
	}, {
		name: "why host", group: groupExplain, args: "HOST", least: 1, most: 1,
		summary: "say why a host's free room is not used", example: "why host gpu03", complete: completeHosts,
		run: runWhyHost,
	}, {
		name: "whatif", group: groupExplain, args: "'CMD; CMD'", least: 1, most: many,
		summary: "say who would start earlier or later after some changes",
		detail:  "The commands are those that change the cluster, such as modify, cancel, set and sbatch. The state stays as it is.",
		example: "whatif 'cancel 101; set backfill conservative'",
		run:     runWhatIf,
	}, {
		name: "doctor", group: groupExplain,
		summary: "say how far whypend's answers can be trusted on this cluster",
		detail: "It lists the files that were read and are missing, what is hidden or not modelled and how many pending jobs that touches, " +
			"and the jobs whose cause does not fit the scheduler's own reason. It ends with the commands that make a bug report.",
		example: "doctor", run: runDoctor,
	}}
}

func runWhy(c *call) (render.Result, error) {
	if len(c.args) == 0 {
		if c.text("host") != "" {
			return nil, errors.New("--host needs a JOB; for a host by itself, say why host HOST")
		}
		return c.whyMine()
	}
	ref, err := c.job(c.args[0])
	if err != nil {
		if _, noHost := c.state.Hardware().FindHost(c.args[0]); noHost == nil {
			err = fmt.Errorf("%s is a host; did you mean why host %[1]s?", c.args[0])
		}
		return nil, err
	}
	if name := c.text("host"); name != "" {
		return c.whyNot(ref, name)
	}
	return c.why(ref)
}

func (c *call) why(ref cluster.Ref) (render.Result, error) {
	if c.state.Job(ref).State != cluster.Pending {
		past, err := explain.WhyThen(c.timeline, ref, c.options())
		if err != nil {
			return nil, err
		}
		return why.NotPending(c.state, ref, past), nil
	}
	answer, err := explain.WhyInStages(c.state, ref, c.options(), c.guidanceFor(c.state.Job(ref).Spec), explain.Listener{})
	if err != nil {
		return nil, err
	}
	return c.withLikely(why.Pending(c.state, answer)), nil
}

// whyMine always gives a list, so that its JSON has one shape.
func (c *call) whyMine() (render.Result, error) {
	var mine []cluster.Ref
	for waiting := range c.state.Queue() {
		if c.state.Job(waiting.Ref).Spec.User == c.user {
			mine = append(mine, waiting.Ref)
		}
	}
	none := fmt.Sprintf("User %s has no pending job. For everyone's, say why all.", c.user)
	if len(mine) == 0 {
		return why.List(c.state, nil, false, none), nil
	}
	outcomes, cutShort, err := explain.Outcomes(c.state, c.options())
	outcomes = slices.DeleteFunc(outcomes, func(o explain.Outcome) bool { return c.state.Job(o.Job).Spec.User != c.user })
	return c.withLikely(why.List(c.state, outcomes, cutShort, none)), err
}

func (c *call) whyNot(ref cluster.Ref, name string) (render.Result, error) {
	host, err := c.state.Hardware().FindHost(name)
	if err != nil {
		return nil, err
	}
	if job := c.state.Job(ref); job.State != cluster.Pending {
		return nil, fmt.Errorf("job %s is %s, not pending; for the hosts that it passed over, say trace show %[1]s", job.ID(), job.State)
	}
	verdict, err := explain.WhyNot(c.state, ref, host, c.options())
	if err != nil {
		return nil, err
	}
	return why.JobOnHost(c.state, ref, host, verdict), nil
}

func runWhyHost(c *call) (render.Result, error) {
	host, err := c.state.Hardware().FindHost(c.args[0])
	if err != nil {
		return nil, err
	}
	answer, err := explain.WhyHost(c.state, host, c.options())
	if err != nil {
		return nil, err
	}
	return why.Host(c.state, answer), nil
}

func runDoctor(c *call) (render.Result, error) {
	outcomes, _, err := explain.Outcomes(c.state, c.options())
	if err != nil {
		return nil, err
	}
	// A scenario that was saved from a capture lists its files too, but no longer has them.
	isScenario := slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(c.source)))
	isCapture := len(c.state.Setup().Origin.Files) > 0 && !isScenario && !strings.HasPrefix(c.source, examplePrefix)
	return why.Doctor(c.state, outcomes, why.DoctorSource{Name: c.source, CanCapture: isCapture}), nil
}

func runWhatIf(c *call) (render.Result, error) {
	line := c.args[0]
	if len(c.args) > 1 { // one command, typed without the quotes
		line = source.Join(c.args...)
	}
	changed := c.state.Clone()
	warnings, err := c.applyLine(changed, line)
	if err != nil {
		return nil, err
	}
	c.warn(warnings...)
	shifts, complete, err := explain.WhatIf(c.state.Clone(), changed, c.options())
	return why.WhatIf(c.state, shifts, complete), err
}
