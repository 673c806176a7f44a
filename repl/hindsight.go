package repl

import (
	"errors"
	"fmt"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/render"
	"github.com/whypend/whypend/render/why"
	"github.com/whypend/whypend/repl/internal/accounting"
	"github.com/whypend/whypend/repl/internal/jobname"
)

// This file answers why for a job that no longer waits, from Slurm's accounting.

// shortestWait is the least wait, in seconds, that is worth a reconstruction. A scheduler takes about so long to get to any job.
const shortestWait = 60

// hasAccounting reports whether accounting may know of jobs from before the snapshot.
// That takes a cluster read from Slurm, and not a replay, whose past jobs are yet to come.
func (c *call) hasAccounting() bool {
	return c.state.Setup().Origin.Scheduler == cluster.Slurm && !c.loadOptions.Replay
}

// whyAccounted answers for a job that the snapshot does not have.
func (c *call) whyAccounted(unknown jobname.UnknownID) (render.Result, error) {
	name := render.WordsFor(c.state).Job(unknown.ID)
	record, found, err := c.accounting().Find(unknown.ID)
	switch {
	case errors.Is(err, accounting.ErrNone):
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
	c.publish(answer, "reconstructing its wait")
	id := job.ID()
	if notes := job.Spec.Notes; notes != nil && id.Element != cluster.NoElement && len(notes.OtherIDs) == 1 {
		if own, err := cluster.ParseJobID(notes.OtherIDs[0]); err == nil {
			id = own // a capture's history may know an element only by its own number
		}
	}
	record, found, err := c.accounting().Find(id)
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

// reconstruct adds to a job's recorded facts what most likely held it. It fails
// only if it is interrupted, since the facts are an answer by themselves.
func (c *call) reconstruct(record cluster.AccountedJob) (why.Yesterday, error) {
	yesterday := why.Yesterday{Record: record}
	if !record.Started() || record.Start-record.Eligible < shortestWait {
		return yesterday, nil
	}
	var err error
	if yesterday.Hindsight, err = c.accounting().Hindsight(record, c.options()); err != nil {
		yesterday.Lacking = err.Error()
	}
	return yesterday, c.ctx.Err()
}
