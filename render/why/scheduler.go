package why

import (
	"fmt"
	"strings"

	"github.com/whypend/whypend/alloc/explain"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/render/internal/sure"
	"github.com/whypend/whypend/render/why/internal/wording"
)

// This file words the real scheduler's own answer about a job.

// lookAt words what to look at for the scheduler's reason, with the job's id as that scheduler spells it.
func (c pendingCase) lookAt() string {
	spelt := c.ID(c.answer.Job)
	if c.job.Element != cluster.NoElement && c.Scheduler() == cluster.LSF {
		spelt = "'" + spelt + "'"
	}
	return "Look at " + strings.ReplaceAll(c.verdict.Reason.LookAt, "JOB", spelt) + "."
}

// ledByReason returns the sentences that follow a headline which is the scheduler's reason.
func (c pendingCase) ledByReason() []string {
	own := "whypend itself finds nothing in its way, and so cannot say when it will start."
	if c.answer.Cause != explain.Ready {
		own = "whypend does not find that obstacle, and so cannot say when the job will start. " + wording.Sentence("besides, "+c.summary())
	}
	says := fmt.Sprintf("%s calls that %q", c.SchedulerName(), c.notes().Reason)
	if estimate := c.estimate(); estimate < cluster.Forever {
		says += ", and it expects a start " + c.In(estimate)
	}
	return []string{says + ". " + own, c.lookAt()}
}

// estimate returns the start that the scheduler expects, or Forever.
func (c pendingCase) estimate() int64 {
	if at := c.notes().Estimate; at != nil && *at > c.State.Now() {
		return *at
	}
	return cluster.Forever
}

// schedulerSays sets the real scheduler's reason and estimate beside whypend's answer.
func (c pendingCase) schedulerSays() []string {
	text, reason := c.notes().Reason, c.verdict.Reason
	switch {
	case text == "":
		return nil
	case !c.State.AsRead():
		return []string{fmt.Sprintf("%s said %q when the cluster was read.", c.SchedulerName(), text)}
	}
	says := fmt.Sprintf("%s says %q", c.SchedulerName(), text)
	// Where whypend's answer is the same, it has said all that the plain words would.
	adds := c.verdict.Agreement != sure.Agrees || c.answer.Cause == explain.Held && !strings.HasPrefix(text, "JobHeld") && c.Scheduler() == cluster.Slurm
	adds = adds && !reason.Silent
	if adds {
		says += " (" + reason.Meaning + ")"
	}
	if estimate := c.estimate(); estimate < cluster.Forever {
		says += " and expects a start " + c.In(estimate) + c.besideForecast(estimate)
	}
	if adds {
		return []string{says + ". " + c.lookAt()}
	}
	return []string{says + "."}
}

// besideForecast continues the sentence of the scheduler's estimate, if that is far from whypend's.
func (c pendingCase) besideForecast(estimate int64) string {
	const slack = 5 * 60
	switch start := c.verdict.Start; {
	case c.verdict.Outlook == explain.Never && c.verdict.Sure():
		return ", which it cannot meet as the job stands"
	case start >= cluster.Forever || max(estimate-start, start-estimate) <= max(slack, (start-c.State.Now())/10):
		return ""
	case estimate < start:
		return ", sooner than this forecast"
	}
	return ", later than this forecast"
}
