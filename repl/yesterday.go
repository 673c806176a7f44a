package repl

import (
	"errors"
	"fmt"

	"github.com/whypend/whypend/alloc/explain"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/render"
	"github.com/whypend/whypend/render/why"
	"github.com/whypend/whypend/repl/internal/jobname"
	"github.com/whypend/whypend/scenarios"
	"github.com/whypend/whypend/scenarios/live"
	"github.com/whypend/whypend/scenarios/slurm"
	"github.com/whypend/whypend/scenarios/source"
)

// This file asks Slurm's accounting about a job that no longer waits.

const errNoAccounting = shellError("this snapshot has no accounting; capture with --history 7d")

// shortestWait is the least that is worth a reconstruction: a scheduler takes about so long to get to a job.
const shortestWait = 60

// accounting returns the capture if it has a history, else the output of some commands of the live Slurm.
func (c *call) accounting(commands ...source.Command) (source.Folder, error) {
	switch {
	case c.ownHistory() != nil:
		return scenarios.ReadCapture(c.source)
	case !c.isThisSlurm():
		return nil, errNoAccounting
	}
	c.task.Stage(stageAsking)
	defer c.task.Stage("history")
	folder, _, err := live.Capture(c.ctx, commands)
	return folder, err
}

func (c *call) findInAccounting(id cluster.JobID) (record cluster.AccountedJob, found bool, err error) {
	folder, err := c.accounting(slurm.AccountedCommand(id))
	if err != nil {
		return record, false, err
	}
	return slurm.FindAccounted(folder, id)
}

// hasAccounting reports whether the cluster is a Slurm's present, of whose past accounting may tell.
func (c *call) hasAccounting() bool {
	return c.state.Setup().Origin.Scheduler == cluster.Slurm && !c.loadOptions.Replay
}

// whyAccounted answers for a job that the snapshot does not have.
func (c *call) whyAccounted(unknown jobname.UnknownID) (render.Result, error) {
	name := render.WordsFor(c.state).Job(unknown.ID)
	record, found, err := c.findInAccounting(unknown.ID)
	switch {
	case errors.Is(err, errNoAccounting):
		return nil, fmt.Errorf("there is no job %s, and %w", name, err)
	case err != nil:
		return nil, fmt.Errorf("there is no job %s in the queue, and accounting cannot be asked: %w", name, err)
	case !found:
		return nil, fmt.Errorf("there is no job %s, in the queue or in accounting", name)
	}
	yesterday, err := c.reconstruct(record)
	return why.Accounted(c.state, yesterday), err
}

// withHindsight adds what most likely held a job that had really started when the snapshot was taken.
func (c *call) withHindsight(answer render.Result, job *cluster.Job) (render.Result, error) {
	if !c.hasAccounting() || job.Session > 0 || job.Allocation == nil || job.Start-job.Spec.Submit < shortestWait {
		return answer, nil
	}
	c.reach(answer, "reconstructing its wait")
	id := job.ID()
	if notes := job.Spec.Notes; notes != nil && id.Element != cluster.NoElement && len(notes.OtherIDs) == 1 {
		if own, err := cluster.ParseJobID(notes.OtherIDs[0]); err == nil {
			id = own // a capture's history may know an element only by its own number
		}
	}
	record, found, err := c.findInAccounting(id)
	yesterday := why.Yesterday{Lacking: "accounting does not list it"}
	if err != nil {
		yesterday.Lacking = err.Error()
	} else if found {
		if yesterday, err = c.reconstruct(record); err != nil {
			return nil, err
		}
	}
	return yesterday.AddTo(c.state, answer), c.ctx.Err()
}

// reconstruct fails only if it is interrupted: the recorded facts are an answer without it.
func (c *call) reconstruct(record cluster.AccountedJob) (why.Yesterday, error) {
	yesterday := why.Yesterday{Record: record}
	if !record.Started() || record.Start-record.Eligible < shortestWait {
		return yesterday, nil
	}
	var err error
	if yesterday.Hindsight, err = c.hindsight(record); err != nil {
		yesterday.Lacking = err.Error()
	}
	return yesterday, c.ctx.Err()
}

func (c *call) hindsight(record cluster.AccountedJob) (*explain.Hindsight, error) {
	moments := explain.MomentsOfWait(record.Eligible, record.Start)
	folder, err := c.accounting(slurm.MomentsCommands(moments)...)
	if err != nil {
		return nil, err
	}
	history, warning, err := slurm.HistoryAt(folder, record.Number, moments)
	if err != nil {
		return nil, err
	}
	if warning != "" {
		c.warn(warning)
	}
	for i := range moments {
		moments[i] -= history.Origin.Epoch
	}
	options := c.options()
	options.Filter = nil // the extender judges today's jobs
	return explain.Reconstruct(history, record.Number, moments, options)
}
