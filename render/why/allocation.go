package why

import (
	"fmt"
	"slices"
	"strings"

	"github.com/whypend/whypend/alloc/explain"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/render"
	"github.com/whypend/whypend/render/why/internal/commands"
	"github.com/whypend/whypend/trace"
)

// This file words allocations: budgets, limits in minutes, and minimums.

func (t wording) limitNamed(name string) *cluster.Limit {
	limits := t.state.Setup().Limits
	if i := slices.IndexFunc(limits, func(l cluster.Limit) bool { return l.Name == name }); i >= 0 {
		return &limits[i]
	}
	return &cluster.Limit{Name: name}
}

// holder names whose limit it is, as its users know it.
func holder(limit *cluster.Limit) string {
	switch limit.Source.Kind {
	case cluster.SourceQOS:
		return "QOS " + limit.Source.Name
	case cluster.SourceAccount:
		return "account " + limit.Source.Name
	case cluster.SourceUser, cluster.SourceUserGroup:
		return "its user's share of account " + limit.Source.Name
	}
	return "limit " + limit.Name
}

// hours words an amount times minutes: "310 GPU-hours".
func (t wording) hours(resource string, minutes int64, size bool) string {
	unit := t.resource(resource, 1) + "-hours"
	switch {
	case size:
		unit = "GB-hours of " + t.plural(resource)
	case resource == cluster.LimitBilling:
		unit = "billing-hours"
	case resource == cluster.LimitJobs:
		unit = "hours of running"
	}
	return render.Hours(minutes, size) + " " + unit
}

// limitObstacle words a limit of any kind.
func (c pendingCase) limitObstacle(r trace.Reason, never bool) string {
	limit := c.limitNamed(r.By)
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
		return fmt.Sprintf("%s is for jobs with at least %s, and this job asks for %s", holder(limit), c.amount(r.Resource, r.Need, r.Size), has) + c.denied(never)
	}
	return c.limit(r, never) + c.denied(never)
}

// denied continues the sentence about a limit that a job which the real scheduler has not seen can never meet.
func (c pendingCase) denied(never bool) string {
	qos, queue := c.state.Setup().FindQOS(c.job.Spec.QOS), c.request().Queue
	if never && !commands.IsListed(c.state, c.job.Spec) && (qos != nil && qos.DenyOnLimit || queue != nil && queue.DenyOnLimit) {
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
		return "this job could use slightly more in its " + length(limit)
	default:
		return fmt.Sprintf("this job could use %s in its %s", need, length(limit))
	}
}

func (c pendingCase) minutes(r trace.Reason, limit *cluster.Limit, never bool) string {
	most := c.hours(r.Resource, r.Max, r.Size)
	if limit.Per&cluster.PerJob != 0 {
		return fmt.Sprintf("%s allows a job %s, and %s", holder(limit), most, c.couldUse(r))
	}
	jobs := "its running jobs"
	if r.Detail != "" {
		jobs = "the running jobs of " + r.Detail
	}
	allows := fmt.Sprintf("%s lets %s have %s still to run", holder(limit), jobs, most)
	if never {
		return fmt.Sprintf("%s, and even alone %s", allows, c.couldUse(r))
	}
	return fmt.Sprintf("%s; that leaves %s now, and %s. Waiting helps: more comes free with every minute that they run",
		allows, render.Hours(r.Free, r.Size), c.couldUse(r))
}

func (c pendingCase) budget(r trace.Reason, limit *cluster.Limit) string {
	whose, left := holder(limit), c.hours(r.Resource, max(0, r.Free), r.Size)
	if r.Kind == trace.BudgetCommitted {
		return fmt.Sprintf("%s has %s left once its running jobs have used their whole time limits, and %s. Waiting helps %s",
			whose, left, c.couldUse(r), c.relief(&limit.Budget, "if they end early"))
	}
	facts := fmt.Sprintf("%s has %s left of %s, and %s", whose, left, render.Hours(r.Max, r.Size), c.couldUse(r))
	if r.Free <= 0 {
		facts = fmt.Sprintf("%s has used all its %s", whose, c.hours(r.Resource, r.Max, r.Size))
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
func (t wording) relief(budget *cluster.Budget, ways ...string) string {
	if budget.HalfLife > 0 {
		ways = append(ways, "as what is spent halves every "+length(budget.HalfLife))
	}
	if budget.Resets > t.state.Now() {
		ways = append(ways, "when the count is cleared "+t.at(budget.Resets))
	}
	return strings.Join(ways, ", or ")
}

// allocationStep words the steps that are about accounts, QOS and minutes.
func (t wording) allocationStep(s explain.Step) string {
	switch whose := holder(t.limitNamed(s.Subject)); s.Action {
	case explain.OtherQOS:
		return "QOS " + s.Subject
	case explain.OtherAccount:
		if s.Resource != "" {
			return fmt.Sprintf("account %s with its QOS %s, if the work may be charged to it", s.Subject, s.Resource)
		}
		return fmt.Sprintf("account %s, if the work may be charged to it", s.Subject)
	case explain.RaiseBudget:
		return fmt.Sprintf("%s for %s instead of %s", t.hours(s.Resource, s.To, s.Size), whose, render.Hours(s.From, s.Size))
	case explain.RaiseMinutes:
		return fmt.Sprintf("%s raised to %s", whose, t.hours(s.Resource, s.To, s.Size))
	default:
		return fmt.Sprintf("%s opened to jobs with %s", whose, t.amount(s.Resource, s.To, s.Size))
	}
}

func (c pendingCase) awaitsUnusedMinutes() bool {
	return slices.ContainsFunc(c.answer.Obstacles, func(o explain.Obstacle) bool {
		return len(o.Reasons) > 0 && o.Reasons[0].Kind == trace.BudgetCommitted
	})
}
