package why

import (
	"fmt"
	"slices"
	"strings"

	"github.com/whypend/whypend/alloc/explain"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/resreq"
	"github.com/whypend/whypend/cluster/units"
	"github.com/whypend/whypend/render"
	"github.com/whypend/whypend/render/why/internal/priority"
	"github.com/whypend/whypend/render/why/internal/room"
	"github.com/whypend/whypend/render/why/internal/wording"
	"github.com/whypend/whypend/trace"
)

// memoryNote explains an amount of memory that is in the way, if the job's owner never wrote it.
func (c pendingCase) memoryNote() (sentences []string) {
	if len(c.answer.Obstacles) == 0 || c.answer.Obstacles[0].Fit == nil {
		return nil
	}
	fit := c.answer.Obstacles[0].Fit
	isMemory := func(u resreq.Usage) bool { return u.Resource == cluster.MemName }
	at := slices.IndexFunc(fit.Part.Usage, isMemory)
	if at < 0 || fit.Jointly || !c.lacks(cluster.MemName) {
		return nil
	}
	usage := fit.Part.Usage[at]
	if each := c.Per(usage.Scope); !usage.All && usage.Scope != resreq.PerHost && each != "" && fit.Tasks > 1 {
		sentences = append(sentences, fmt.Sprintf("Its memory adds up: it asks for %s%s.", render.Amount(usage.Amount, true), each))
	}
	if !slices.ContainsFunc(ownUsage(c.job.Spec), isMemory) {
		sentences = append(sentences, "It names no memory itself, so it has the default of "+room.QueueOf(c.Site, fit)+".")
	}
	return sentences
}

// ownUsage returns what a job asks for itself, without its queue's defaults.
func ownUsage(spec *cluster.JobSpec) (usage []resreq.Usage) {
	if spec.Req != nil {
		for _, term := range spec.Req.Terms {
			for _, member := range term.Members {
				usage = append(usage, member.Usage...)
			}
		}
	}
	return usage
}

// lacks reports whether a resource is what the cause is about.
func (c pendingCase) lacks(resource string) bool {
	o := c.answer.Obstacles[0]
	if o.Cause != explain.Fragmentation && slices.ContainsFunc(o.Reasons, func(r trace.Reason) bool { return r.Resource == resource }) {
		return true
	}
	return o.Fit != nil && slices.ContainsFunc(o.Fit.Funnel, func(s explain.Stage) bool { return s.Reason.Resource == resource && s.Bites })
}

// inTheWay names the jobs behind the cause: the first of each role in full.
func (c pendingCase) inTheWay() (sentences []string) {
	const others = 3
	if c.answer.Outlook != explain.Later {
		return nil
	}
	for _, role := range []explain.Role{explain.Holds, explain.Starts, explain.IsPromised, explain.GoesFirst} {
		var blockers []explain.Blocker
		var ids []string
		for _, b := range c.answer.Blockers {
			if b.Role == role && b.Cause == c.answer.Cause {
				blockers, ids = append(blockers, b), append(ids, c.ID(b.Job))
			}
		}
		// The summary has named the first job that is ahead.
		if len(ids) == 0 || len(ids) == 1 && c.answer.Cause == explain.Priority && role != explain.GoesFirst && c.answer.Blockers[0].Name == blockers[0].Name {
			continue
		}
		clause := c.blocker(blockers[0])
		if len(ids) > 1 {
			clause += "; also in its way: " + wording.JobList(ids[1:], others)
		}
		sentences = append(sentences, wording.Sentence(clause))
	}
	return sentences
}

func (c pendingCase) blocker(b explain.Blocker) string {
	job, where := c.Named(b.Job), c.On(b.Hosts)
	switch {
	case b.Role == explain.Starts:
		return job + " is ahead in line, and about to start" + where
	case b.Role == explain.IsPromised:
		return fmt.Sprintf("%s is ahead in line, and is promised a start%s %s", job, where, c.In(b.Start))
	case b.Role == explain.GoesFirst:
		return fmt.Sprintf("%s is ahead in line, and should start%s %s", job, where, c.In(b.Start))
	case len(b.Hosts) == 0: // it holds part of a limit or a licence, and any other holder's end would do as well
		return fmt.Sprintf("%s holds %s %s", job, c.Holding(b, c.lacks), c.Until(b.Job, b.End))
	}
	return fmt.Sprintf("it waits for %s, which holds %s%s %s", job, c.Holding(b, c.lacks), where, c.Until(b.Job, b.End))
}

// place says what sets a job's place in line, where jobs ahead matter.
func (c pendingCase) place() []string {
	ahead := func(b explain.Blocker) bool {
		isInLine := !slices.Contains([]explain.Role{explain.NoRole, explain.Holds, explain.Awaited, explain.IsPreempted}, b.Role)
		return isInLine && b.Cause == c.answer.Cause && b.Cause != explain.ArrayLimit
	}
	if c.answer.Outlook != explain.Later || c.answer.Cause != explain.Priority && !slices.ContainsFunc(c.answer.Blockers, ahead) {
		return nil
	}
	if c.State.Setup().Policy.Multifactor() {
		return []string{priority.Behind(c.Site, c.answer)}
	}
	by := "time of submission"
	switch c.State.Setup().Policy.Order {
	case cluster.OrderPriority:
		by = c.Say("{queue} priority (its own: %d), job priority (%d), then age", c.request().Priority(), c.job.Spec.Priority)
		if setup := c.State.Setup(); setup.Policy.Preempt == cluster.PreemptByQOS && slices.ContainsFunc(setup.QOS, func(q cluster.QOS) bool { return q.Behind > 0 }) {
			by = "QOS (those that may be preempted go last), " + by
		}
	case cluster.OrderFairShare:
		var standings []string
		for _, r := range c.answer.Standings {
			standings = append(standings, fmt.Sprintf("%s has used %.1f %s-hours, with %s",
				r.Detail, float64(r.Need)/3600, c.Resource(cluster.SlotsName, 1), render.Count(int(r.Max), "share")))
		}
		by = "fair share: " + strings.Join(standings, "; ")
	}
	return []string{fmt.Sprintf("The line of %s goes by %s.", render.Count(c.answer.Line, "job"), by)}
}

// backfillBounds says how the bounds on backfill bear on a job that waits for room or for its turn.
func (c pendingCase) backfillBounds() []string {
	policy := &c.State.Setup().Policy
	if c.answer.Outlook != explain.Later || policy.Backfill == cluster.BackfillNone || !waitsForRoom(c.answer.Cause) {
		return nil
	}
	bounds, waited := &policy.Bounds, c.State.Now()-c.job.Spec.EligibleSince()
	switch bound := c.answer.Bound; {
	case bound.Kind == trace.BackfillBound:
		return []string{c.Say("Backfill looks at only %s (%s=%d), so idle {hosts} do not help this one yet.",
			render.BoundedJobs(bound, c.Words()), bound.Detail, bound.Max)}
	case waited < bounds.MinAge:
		return []string{c.Say("No {hosts} are kept for it until it has waited %s (bf_min_age_reserve), so jobs behind it may go first.", units.Duration(bounds.MinAge))}
	case c.State.Priority(c.answer.Job) < bounds.MinPriority && bounds.MinPriority > 0:
		return []string{c.Say("No {hosts} are kept for it while its priority is below %d (bf_min_prio_reserve), so jobs behind it may go first.", bounds.MinPriority)}
	}
	return nil
}
