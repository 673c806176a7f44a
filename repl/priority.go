package repl

import (
	"fmt"

	"github.com/whypend/whypend/alloc/explain"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/render"
	"github.com/whypend/whypend/render/why"
)

func priorityCommands() []command {
	return []command{{
		name: "priority", group: groupExplain, args: "JOB", least: 1, most: 1,
		summary: "say what a pending job's priority is made of, and what would raise it",
		detail:  "It gives the job's points by part, and for the nearest jobs ahead the part that makes the difference.",
		example: "priority 104", complete: completeJobs, run: runPriority,
	}}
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
