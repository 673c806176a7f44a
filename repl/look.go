package repl

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/whypend/whypend/alloc"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/render"
	"github.com/whypend/whypend/repl/internal/arg"
	"github.com/whypend/whypend/repl/internal/jobname"
)

func lookCommands() []command {
	return []command{{
		name: "status", group: groupLook, summary: "show the time, the scheduling policy, and how busy the cluster is",
		run: func(c *call) (render.Result, error) {
			return render.NewStatus(c.state, filepath.Base(c.source), c.caveats), nil
		},
	}, {
		name: "hosts", aliases: []string{"nodes", "sinfo"}, group: groupLook, listsOnly: true, args: "[HOSTLIST]", most: 1,
		summary: "list the nodes, and how much of each is in use",
		detail:  "Nodes that are alike share a line. HOSTLIST names some of them, as in gpu[01-04].",
		example: "hosts gpu[01-04]", complete: completeHosts, run: runHosts,
	}, {
		name: "jobs", aliases: []string{"squeue"}, group: groupLook, listsOnly: true,
		summary: "list the jobs, including those that have ended",
		detail:  "Tasks of an array that are alike share a line. Each flag takes a list, separated by commas.",
		example: "jobs --state pending --user ana",
		flags: func(flags *pflag.FlagSet) {
			flags.StringSliceP("user", "u", nil, "only the jobs of `USER`")
			flags.StringSliceP("state", "t", nil, "only jobs in `STATE`: "+strings.Join(jobStates(), ", "))
			flags.StringSliceP("queue", "p", nil, "only the jobs of `QUEUE`")
		},
		run: runJobs,
	}, {
		name: "job", group: groupLook, args: "JOB", least: 1, most: 1,
		summary: "show one job, and what it asks for",
		detail: "The request is shown with its defaults filled in, and with where each default came from. " +
			"Anything that whypend does not model is listed too.",
		example: "job 104", complete: completeJobs, run: runJob,
	}, {
		name: "queues", aliases: []string{"partitions"}, group: groupLook, listsOnly: true, summary: "list the partitions and their rules",
		run: func(c *call) (render.Result, error) { return render.NewQueues(c.state), nil },
	}, {
		name: "limits", group: groupLook, summary: "list the limits, and how much of each is in use",
		run: func(c *call) (render.Result, error) {
			return render.NewLimits(c.state, alloc.New(c.state, c.options()).Uses()), nil
		},
	}, {
		name: "reservations", group: groupLook, summary: "list the reservations and maintenance windows",
		run: func(c *call) (render.Result, error) { return render.NewReservations(c.state), nil },
	}}
}

// hostlist returns the argument of a command that takes [HOSTLIST].
func (c *call) hostlist() string {
	if len(c.args) == 0 {
		return cluster.AllHosts
	}
	return c.args[0]
}

func runHosts(c *call) (render.Result, error) {
	set, err := c.state.Hardware().HostSet(c.hostlist())
	if err != nil {
		return nil, err
	}
	return render.NewHosts(c.state, set), nil
}

// heldState picks the waiting jobs that are on hold, which is no state of its own.
const heldState = "held"

func jobStates() []string { return append(cluster.JobStateNames(), heldState) }

func runJobs(c *call) (render.Result, error) {
	users, queues, states := c.list("user"), c.list("queue"), c.list("state")
	for i, state := range states {
		index, err := arg.Choose("state", arg.OwnState(state), jobStates())
		if err != nil {
			return nil, err
		}
		states[i] = jobStates()[index]
	}
	inQueue := func(name string) bool { return slices.Contains(queues, name) }
	return render.NewJobs(c.state, func(job *cluster.Job, queue string) bool {
		return (len(users) == 0 || slices.Contains(users, job.Spec.User)) &&
			(len(queues) == 0 || slices.ContainsFunc(strings.Split(queue, ","), inQueue)) &&
			(len(states) == 0 || slices.Contains(states, job.State.String()) || job.Held() && slices.Contains(states, heldState))
	}), nil
}

func runJob(c *call) (render.Result, error) {
	id, err := c.finder().ID(c.args[0])
	if err != nil {
		return nil, err
	}
	if err := jobname.MustExist(c.state, id); err != nil {
		return nil, err
	}
	return render.NewJobDetail(c.state, id)
}
