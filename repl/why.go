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
	"github.com/whypend/whypend/repl/internal/arg"
	"github.com/whypend/whypend/repl/internal/jobname"
	"github.com/whypend/whypend/scenarios/source"
)

func whyCommands() []command {
	return []command{{
		name: "why", group: groupExplain, args: "[JOB...]", most: many,
		summary: "say why a job waits, when it will start, and what would start it sooner",
		detail: "With no JOB, it lists your own pending jobs. With several, it gives a row to each.\n\n" +
			"Every change that it suggests has been tried in the simulation. None is made on the real cluster.\n\n" +
			"For a job that has started, it says how long the job waited, and for what. " +
			"If the job has left the queue, whypend looks it up with sacct.",
		example: "why 104", complete: completeJobs,
		flags: func(flags *pflag.FlagSet) {
			flags.String("host", "", "say why the job does not get this `HOST`")
			flags.StringSliceP("user", "u", nil, "list the pending jobs of `USER`, or prefer theirs when JOB is a name")
			declareLong(flags)
		},
		run: runWhy,
	}, {
		name: "why all", group: groupExplain,
		summary: "say why each pending job waits, and when it will start",
		detail:  "Each flag takes a list, separated by commas.",
		example: "why all --queue gpu --cause limit",
		flags: func(flags *pflag.FlagSet) {
			flags.StringSliceP("user", "u", nil, "only the jobs of `USER`")
			flags.StringSliceP("queue", "p", nil, "only those that wait in `QUEUE`")
			flags.StringSlice("cause", nil, "only those that wait for `CAUSE`")
			declareLong(flags)
		},
		run: runWhyAll,
	}, {
		name: "why host", aliases: []string{"why node"}, group: groupExplain, args: "HOSTLIST", least: 1, most: 1,
		summary: "say why no job is using a node's free resources", example: "why host gpu[01-04]", complete: completeHosts,
		run: runWhyHost,
	}, overviewCommand(), watchCommand(), {
		name: "whatif", group: groupExplain, args: "'CMD; CMD'", least: 1, most: many,
		summary: "say who would start earlier or later after some changes",
		detail: "Each CMD is a command that changes the cluster, such as sbatch, cancel, scontrol, sacctmgr, modify or set. " +
			"The changes are tried on a copy, so even the simulation stays as it is.",
		example: "whatif 'cancel 101; set backfill conservative'",
		run:     runWhatIf,
	}, {
		name: "doctor", group: groupExplain,
		summary: "say how far whypend's answers can be trusted on this cluster",
		detail: "It lists the files that were read, and those that are missing. " +
			"It says what is hidden from you or not modelled, and how many pending jobs that affects. " +
			"It lists the jobs for which whypend and the scheduler give different reasons. It ends with the commands that make a bug report.",
		example: "doctor", run: runDoctor,
	}}
}

func declareLong(flags *pflag.FlagSet) {
	flags.Bool("long", false, "print a row for every job and array, even if they overflow the screen")
}

func runWhy(c *call) (render.Result, error) {
	users := c.list("user")
	words, host := jobname.SplitIDs(c.args), c.text("host")
	switch {
	case host != "" && len(words) != 1:
		return nil, errors.New("--host needs one JOB; for a host by itself, say why host HOST")
	case len(words) == 0 && len(users) == 0:
		return c.whyOfUsers([]string{c.user})
	case len(words) == 0:
		return c.whyOfUsers(users)
	}
	asked := c.finder()
	if len(users) > 0 {
		asked.User = users[0]
	}
	var refs []cluster.Ref
	for _, word := range words {
		named, err := asked.All(word)
		unknown, isUnknown := errors.AsType[jobname.UnknownID](err)
		switch mayHaveLeft := isUnknown && host == "" && c.hasAccounting(); {
		case c.mayBeNewer(err):
			return nil, err
		case mayHaveLeft && len(words) == 1:
			return c.whyAccounted(unknown)
		case mayHaveLeft: // the first steps of a pipeline may be done
			c.warn(fmt.Sprintf("job %s is not in the queue; to look for it in accounting, say why %[1]s", word))
		case err != nil:
			if _, hostErr := c.state.Hardware().FindHost(word); hostErr == nil {
				err = render.WordsFor(c.state).Errorf("%s is a {host}; did you mean why {host} %[1]s?", word)
			}
			return nil, err
		}
		refs = append(refs, named...)
	}
	if len(refs) == 0 {
		return nil, errors.New("none of these jobs is in the queue")
	}
	ref, isOne := asked.AsOne(refs)
	switch {
	case !isOne && host != "":
		return nil, errors.New("--host needs one JOB, but several have that name")
	case !isOne || len(words) > 1:
		return c.whySeveral(refs)
	case host != "":
		return c.whyNot(ref, host)
	}
	return c.why(ref)
}

func (c *call) why(ref cluster.Ref) (render.Result, error) {
	if c.state.Job(ref).State != cluster.Pending {
		past, err := explain.WhyThen(c.timeline, ref, c.options())
		if err != nil {
			return nil, err
		}
		return c.withHindsight(why.NotPending(c.state, ref, past), c.state.Job(ref))
	}
	c.learnAhead()
	answer, err := explain.WhyInStages(c.state, ref, c.options(), c.guidanceFor(c.state.Job(ref).Spec), explain.Listener{
		Cause: func(a *explain.Answer) { c.publish(why.Unforecast(c.state, a), "forecasting its start") },
		Start: func(a *explain.Answer) {
			c.publish(c.withLikely(why.WithoutFixes(c.state, a)), "trying what would start it sooner")
		},
	})
	if err != nil {
		return nil, err
	}
	return c.withLikely(why.Pending(c.state, answer)), nil
}

func runWhyAll(c *call) (render.Result, error) {
	listing, users := why.Listing{None: "No job is pending."}, c.list("user")
	var queues []int
	for _, name := range c.list("queue") {
		if _, err := c.findQueue(name); err != nil {
			return nil, err
		}
		queues = append(queues, c.state.QueueIndex(name))
	}
	for _, name := range c.list("cause") {
		cause, err := arg.Choose("cause", name, explain.CauseNames())
		if err != nil {
			return nil, err
		}
		listing.Causes = append(listing.Causes, explain.Cause(cause))
	}
	if len(users)+len(queues)+len(listing.Causes) > 0 {
		listing.None = "No such job is pending."
	}
	return c.whyList(func(ref cluster.Ref) bool {
		spec := c.state.Job(ref).Spec
		return (len(users) == 0 || slices.Contains(users, spec.User)) &&
			(len(queues) == 0 || slices.ContainsFunc(c.state.QueuesOf(&spec.Ask), func(q int) bool { return slices.Contains(queues, q) }))
	}, listing)
}

// whyOfUsers lists the pending jobs of some users. Even one job is a list, so that the JSON has one shape.
func (c *call) whyOfUsers(users []string) (render.Result, error) {
	none := fmt.Sprintf("User %s has no pending job. For everyone's, say why all.", strings.Join(users, " or "))
	isTheirs := func(ref cluster.Ref) bool { return slices.Contains(users, c.state.Job(ref).Spec.User) }
	if c.shared {
		none = fmt.Sprintf("User %s had no pending job when the site's snapshot was taken. For one that is newer, give its id.", strings.Join(users, " or "))
	} else if c.mayBeNewer(errNoOwnJob) && !c.anyPending(isTheirs) {
		return nil, errNoOwnJob
	}
	return c.whyList(isTheirs, why.Listing{None: none})
}

func (c *call) anyPending(wanted func(cluster.Ref) bool) bool {
	for waiting := range c.state.Queue() {
		if wanted(waiting.Ref) {
			return true
		}
	}
	return false
}

func (c *call) whySeveral(refs []cluster.Ref) (render.Result, error) {
	var listing why.Listing
	asked := map[cluster.Ref]bool{}
	for _, ref := range refs {
		if !asked[ref] && c.state.Job(ref).State != cluster.Pending {
			listing.Others = append(listing.Others, ref)
		}
		asked[ref] = true
	}
	return c.whyList(func(ref cluster.Ref) bool { return asked[ref] }, listing)
}

// whyList completes a listing with the pending jobs that are wanted. With none, it runs no forecast.
func (c *call) whyList(wanted func(cluster.Ref) bool, listing why.Listing) (render.Result, error) {
	listing.Long = c.on("long")
	if !c.anyPending(wanted) {
		return listing.View(c.state), nil
	}
	c.learnAhead()
	unwanted := func(o explain.Outcome) bool { return !wanted(o.Job) }
	outcomes, cutShort, err := explain.OutcomesInStages(c.state, c.options(), func(causes []explain.Outcome) {
		known, state := listing, c.state.Clone()
		known.Outcomes = slices.DeleteFunc(causes, unwanted)
		c.setFallback(func(err error) render.Result {
			known.Error = err.Error()
			return known.View(state)
		})
	})
	if err != nil {
		return nil, err
	}
	listing.Outcomes, listing.CutShort = slices.DeleteFunc(outcomes, unwanted), cutShort
	return c.withLikely(listing.View(c.state)), nil
}

func (c *call) whyNot(ref cluster.Ref, name string) (render.Result, error) {
	host, err := c.state.Hardware().FindHost(name)
	if err != nil {
		return nil, err
	}
	if job := c.state.Job(ref); job.State != cluster.Pending {
		return nil, render.WordsFor(c.state).Errorf("job %s is %s, not pending; for the {hosts} that it passed over, say trace show %[1]s", job.ID(), job.State)
	}
	verdict, err := explain.WhyNot(c.state, ref, host, c.options())
	if err != nil {
		return nil, err
	}
	return why.JobOnHost(c.state, ref, host, verdict), nil
}

func runWhyHost(c *call) (render.Result, error) {
	// mostVerdicts bounds the hosts times the pending jobs, and so the time and the memory.
	const mostVerdicts = 2_000_000
	hardware := c.state.Hardware()
	if host, err := hardware.FindHost(c.args[0]); err == nil {
		answer, err := explain.WhyHost(c.state, host, c.options())
		if err != nil {
			return nil, err
		}
		return why.Host(c.state, answer), nil
	}
	set, err := hardware.HostSet(c.args[0])
	if err != nil {
		return nil, err
	}
	var hosts []cluster.HostID
	for id := range set.EachSet() {
		hosts = append(hosts, cluster.HostID(id))
	}
	if most := max(1, mostVerdicts/(1+c.state.Count(cluster.Pending))); len(hosts) > most || len(hosts) == 0 {
		return nil, render.WordsFor(c.state).Errorf("expected 1 to %d {hosts} with this many pending jobs; overview sums up all of them", most)
	}
	answers, err := explain.WhyHosts(c.state, hosts, c.options())
	if err != nil {
		return nil, err
	}
	return why.Hosts(c.state, answers), nil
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
