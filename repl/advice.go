package repl

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/spf13/pflag"

	"github.com/whypend/whypend/alloc/explain"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/nearest"
	"github.com/whypend/whypend/render"
	"github.com/whypend/whypend/render/why"
	"github.com/whypend/whypend/repl/internal/arg"
	"github.com/whypend/whypend/repl/internal/trial"
	"github.com/whypend/whypend/scenarios/lsf"
	"github.com/whypend/whypend/scenarios/slurm"
	"github.com/whypend/whypend/scenarios/source"
)

func adviceCommands() []command {
	return []command{{
		name: "plan", group: groupExplain, args: "[OPTIONS] [SCRIPT]", least: 1, most: many,
		summary: "before you submit a job, find where it would finish first",
		detail: "Give it the options that you would give sbatch, srun or salloc, or bsub on LSF. The program's name may come first. " +
			"The job is tried in every partition and QOS that you may use. Each --or adds a variant of the job, which is tried in the same places. " +
			"Nothing is submitted.",
		example: "plan --gres=gpu:4 -t 12:00:00 --or '--gres=gpu:2 -t 24:00:00'", complete: completeFiles,
		flags: func(flags *pflag.FlagSet) {
			flags.StringArray("or", nil, "also try the job with these `OPTIONS` in place of its own")
		},
		mixedArgs: true, run: runPlan,
	}, {
		name: "free", group: groupExplain, args: "[QUEUE]", most: 1,
		summary: "list the largest jobs that would start now for you",
		detail: "It allows for your limits, for reservations, and for the nodes that backfill keeps for waiting jobs. " +
			"Each job comes with the options that submit it.",
		example: "free gpu", run: runFree,
	}, {
		name: "priority", group: groupExplain, args: "JOB", least: 1, most: 1,
		summary: "say what a pending job's priority is made of, and what would raise it",
		detail: "It splits the job's priority into its factors, such as age and fair share. " +
			"For the nearest jobs ahead, it names the factor that puts them ahead.",
		example: "priority 104", complete: completeJobs, run: runPriority,
	}}
}

// guidance is what every fix, plan and offer must respect.
func (c *call) guidance() explain.Guidance {
	settings, _ := c.shell.config() // reading the source has reported bad settings
	return explain.Guidance{NeverSuggest: settings.NeverSuggest}
}

// guidanceFor adds the recent runs of a job, which are read only if a fix needs them.
func (c *call) guidanceFor(spec *cluster.JobSpec) explain.Guidance {
	guidance := c.guidance()
	guidance.Recent = func() cluster.RecentRuns { return c.accounting().Recent(spec) }
	return guidance
}

// trialSite returns the cluster as the user's jobs would meet it. Only the first job's warnings are kept, as the others repeat them.
func (c *call) trialSite(bsub bool) *trial.Site {
	scheduler := cluster.Slurm
	if bsub {
		scheduler = cluster.LSF
	}
	e := c.newEdit(c.state, nil, c.user)
	submit, warn := e.Submitter(scheduler), sync.OnceFunc(func() { c.warn(e.Warnings...) })
	site := &trial.Site{State: c.state, Options: c.options(), User: c.user, Bsub: bsub}
	site.Submit = func(args []string) (cluster.JobRecord, error) {
		record, err := submit(args)
		if err == nil {
			warn()
		}
		return record, err
	}
	site.Queues, site.Unknown = c.guidance().OpenQueues(c.state, c.user)
	return site
}

func runPlan(c *call) (render.Result, error) {
	program, args := "", c.args
	if slices.Contains([]string{"sbatch", "srun", "salloc", "bsub"}, args[0]) {
		program, args = args[0], args[1:]
	}
	var alternatives [][]string
	texts, _ := c.flags.GetStringArray("or") // the row declares it
	for _, text := range texts {
		words, err := source.Words(text)
		if err != nil {
			return nil, fmt.Errorf("--or: %w", err)
		}
		alternatives = append(alternatives, source.Texts(words))
	}
	site := c.trialSite(program == "bsub" || program == "" && c.state.Setup().Origin.Scheduler == cluster.LSF)
	trials, err := c.plan(site, program, args, alternatives)
	if err != nil {
		return nil, err
	}
	return why.Plan(c.state, trials, site.Unknown), nil
}

func (c *call) plan(site *trial.Site, program string, args []string, alternatives [][]string) ([]why.Trial, error) {
	if site.Bsub {
		line, err := lsf.ParseCommandLine(args)
		if err != nil {
			return nil, err
		}
		return trial.Plan(site, line, alternatives)
	}
	line, err := slurm.ParseCommandLine(program, args, arg.ExistsIn(c.dir))
	if err != nil {
		return nil, err
	}
	return trial.Plan(site, line, alternatives)
}

func runFree(c *call) (render.Result, error) {
	program := "sbatch"
	if c.state.Setup().Origin.Scheduler == cluster.LSF {
		program = "bsub"
	}
	if len(c.state.Setup().Hosts) == 0 {
		return nil, errors.New(render.WordsFor(c.state).Say("the source lists no {hosts}, so what is free is not known"))
	}
	site := c.trialSite(program == "bsub")
	if len(c.args) > 0 {
		queue, err := c.findQueue(c.args[0])
		if err != nil {
			return nil, err
		}
		site.Queues, site.Unknown = []*cluster.Queue{queue}, nil
	}
	trials, err := trial.Free(site)
	return why.Free(c.state, c.user, program, site.Queues, trials, site.Unknown), err
}

func (c *call) findQueue(name string) (*cluster.Queue, error) {
	queues := c.state.Setup().Queues
	if i := c.state.QueueIndex(name); i >= 0 {
		return &queues[i], nil
	}
	var names []string
	for _, queue := range queues {
		names = append(names, queue.Name)
	}
	return nil, errors.New(render.WordsFor(c.state).Sprintf("there is no {queue} %q%s", name, nearest.Hint(name, names)))
}

func runPriority(c *call) (render.Result, error) {
	ref, err := c.finder().One(c.args[0])
	if err != nil {
		return nil, err
	}
	if job := c.state.Job(ref); job.State != cluster.Pending {
		return nil, fmt.Errorf("job %s is %s, and priority orders only pending jobs; try why %[1]s", c.args[0], job.State)
	}
	rank, err := explain.RankOf(c.state, c.options(), ref)
	if err != nil {
		return nil, err
	}
	return why.Priority(rank), nil
}
