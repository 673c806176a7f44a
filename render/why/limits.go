package why

import (
	"fmt"
	"slices"
	"strings"

	"github.com/whypend/whypend/alloc/explain"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/render"
	"github.com/whypend/whypend/render/why/internal/commands"
	"github.com/whypend/whypend/render/why/internal/wording"
	"github.com/whypend/whypend/trace"
)

// This file words the limits that stop a job: on amounts, on minutes and on budgets, and minimums.

// limitObstacle words a limit of any kind.
func (c pendingCase) limitObstacle(r trace.Reason, never bool) string {
	limit := c.LimitNamed(r.By)
	switch r.Kind {
	case trace.OverBudget, trace.BudgetCommitted:
		return c.budget(r, limit)
	case trace.OverMinutes:
		return c.minutes(r, limit, never) + c.denied(never && limit.Per&cluster.PerJob != 0)
	case trace.UnderLimit:
		has := render.Amount(r.Free, r.Size)
		if r.Free == 0 {
			has = "none"
		}
		return fmt.Sprintf("%s is for jobs with at least %s, and this job asks for %s", wording.Holder(limit), c.Amount(r.Resource, r.Need, r.Size), has) + c.denied(never)
	}
	return c.limit(r, never) + c.denied(never)
}

func (c pendingCase) limit(r trace.Reason, never bool) string {
	if r.Kind != trace.OverLimit {
		return c.Say("it would fit but for a limit on what may run on the {hosts}")
	}
	if r.Resource == "time" {
		return fmt.Sprintf("its time limit is %s, and limit %s allows %s at most", wording.Length(r.Need), r.By, wording.Length(r.Max))
	}
	allows := fmt.Sprintf("limit %s allows %s", r.By, c.Amount(r.Resource, r.Max, r.Size))
	if r.Detail != "" {
		allows += " for " + r.Detail
	}
	perHost := c.LimitNamed(r.By).Per&cluster.PerHost != 0
	need, used := render.Amount(r.Need, r.Size), r.Max-r.Free
	switch {
	case perHost && never:
		return allows + c.Say(" on each {host}, which is too little for this job even on empty {hosts}")
	case perHost:
		return allows + c.Say(" on each {host}, and too little of that is left on the {hosts} that have room for it")
	case never:
		return fmt.Sprintf("%s, and this job alone needs %s", allows, need)
	case r.Free == 0: // more than that may be in use, if the limit was lowered
		return fmt.Sprintf("%s at once, and that is used up", allows)
	}
	return fmt.Sprintf("%s at once; %s %s in use, and this job needs %s more", allows, render.Amount(used, r.Size), wording.IsOrAre(used, r.Size), need)
}

// denied continues the sentence about a limit that the job can never meet. Under DenyOnLimit the real
// sbatch would refuse such a job. That is said only of a job which the real scheduler has not taken.
func (c pendingCase) denied(never bool) string {
	qos, queue := c.State.Setup().FindQOS(c.job.Spec.QOS), c.request().Queue
	if never && !commands.IsListed(c.State, c.job.Spec) && (qos != nil && qos.DenyOnLimit || queue != nil && queue.DenyOnLimit) {
		return ", so the real sbatch refuses it"
	}
	return ""
}

// couldUse words what the job would be charged, in enough detail to tell it from what is left.
func (c pendingCase) couldUse(r trace.Reason) string {
	need := render.Hours(r.Need, r.Size)
	switch limit := c.request().TimeLimit(c.job.Spec); {
	case limit >= cluster.Forever:
		return "this job has no time limit"
	case need == render.Hours(r.Free, r.Size):
		return "this job could use slightly more in its " + wording.Length(limit)
	default:
		return fmt.Sprintf("this job could use %s in its %s", need, wording.Length(limit))
	}
}

func (c pendingCase) minutes(r trace.Reason, limit *cluster.Limit, never bool) string {
	most := c.Hours(r.Resource, r.Max, r.Size)
	if limit.Per&cluster.PerJob != 0 {
		return fmt.Sprintf("%s allows a job %s, and %s", wording.Holder(limit), most, c.couldUse(r))
	}
	jobs := "its running jobs"
	if r.Detail != "" {
		jobs = "the running jobs of " + r.Detail
	}
	allows := fmt.Sprintf("%s lets %s have %s still to run", wording.Holder(limit), jobs, most)
	if never {
		return fmt.Sprintf("%s, and even alone %s", allows, c.couldUse(r))
	}
	return fmt.Sprintf("%s; that leaves %s now, and %s. Waiting helps: more comes free with every minute that they run",
		allows, render.Hours(r.Free, r.Size), c.couldUse(r))
}

func (c pendingCase) budget(r trace.Reason, limit *cluster.Limit) string {
	whose, left := wording.Holder(limit), c.Hours(r.Resource, max(0, r.Free), r.Size)
	if r.Kind == trace.BudgetCommitted {
		return fmt.Sprintf("%s has %s left once its running jobs have used their whole time limits, and %s. Waiting helps %s",
			whose, left, c.couldUse(r), c.relief(&limit.Budget, "if they end early"))
	}
	facts := fmt.Sprintf("%s has %s left of %s, and %s", whose, left, render.Hours(r.Max, r.Size), c.couldUse(r))
	if r.Free <= 0 {
		facts = fmt.Sprintf("%s has used all its %s", whose, c.Hours(r.Resource, r.Max, r.Size))
	}
	if r.Need > r.Max && !limit.Budget.Overdraws {
		return facts + ". Waiting cannot help, as the whole allocation is too small for it"
	}
	if relief := c.relief(&limit.Budget); relief != "" {
		return facts + ". Waiting helps " + relief
	}
	return facts + ". Waiting cannot help, as what is spent stays spent"
}

// relief lists the ways in which a budget grows back, after some others.
func (c pendingCase) relief(budget *cluster.Budget, ways ...string) string {
	if budget.HalfLife > 0 {
		ways = append(ways, "as what is spent halves every "+wording.Length(budget.HalfLife))
	}
	if budget.Resets > c.State.Now() {
		ways = append(ways, "when the count is cleared "+c.At(budget.Resets))
	}
	return strings.Join(ways, ", or ")
}

func (c pendingCase) awaitsUnusedMinutes() bool {
	return slices.ContainsFunc(c.answer.Obstacles, func(o explain.Obstacle) bool {
		return len(o.Reasons) > 0 && o.Reasons[0].Kind == trace.BudgetCommitted
	})
}
