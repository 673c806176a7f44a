package why

import (
	"fmt"
	"slices"

	"github.com/whypend/whypend/alloc/explain"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/units"
	"github.com/whypend/whypend/render"
	"github.com/whypend/whypend/trace"
)

// summary states the cause.
func (c pendingCase) summary() string {
	answer := c.answer
	switch {
	case len(answer.Obstacles) == 0 && len(answer.Victims) > 0:
		return "the scheduler's next pass makes room for it by " + c.preempting(c.answer.Victims)
	case len(answer.Obstacles) == 0 && !c.verdict.Sure():
		return "nothing that whypend can see is in its way"
	case len(answer.Obstacles) == 0:
		return "nothing is in its way: the scheduler's next pass starts it"
	case answer.Obstacles[0].Never && answer.Cause != explain.Dependency && answer.Start < cluster.Forever:
		return c.say("the {hosts} would not suit it if they were empty, and do not now, but they will as other jobs come and go")
	}
	return c.obstacle(answer.Obstacles[0])
}

// also states an obstacle that stands behind the cause.
func (c pendingCase) also(o explain.Obstacle) string {
	lacksRoom := o.Cause == explain.Fragmentation || o.Cause == explain.Resources
	if lacksRoom && c.has(explain.Unavailable) {
		return sentence(c.say("also, with every {host} in service: ") + c.obstacle(o))
	}
	return sentence("also: " + c.obstacle(o))
}

func (c pendingCase) has(cause explain.Cause) bool {
	return slices.ContainsFunc(c.answer.Obstacles, func(o explain.Obstacle) bool { return o.Cause == cause })
}

func (c pendingCase) obstacle(o explain.Obstacle) string {
	var first trace.Reason
	if len(o.Reasons) > 0 {
		first = o.Reasons[0]
	}
	switch o.Cause {
	case explain.Held:
		if c.heldByAdministrator() {
			return "an administrator has put it on hold"
		}
	case explain.Dependency:
		if len(c.answer.Chain) > 0 {
			return c.dependency()
		}
	case explain.Begin:
		return "it was submitted with a begin time, which comes " + c.at(first.At)
	case explain.Deadline:
		return c.deadline(first)
	case explain.Queue:
		return c.refusal(first)
	case explain.Impossible:
		if first.Kind == trace.Scattered {
			return c.impossibleTopology(first)
		}
		return c.impossible(first, o.Fit)
	case explain.Unavailable:
		return c.unavailable(o.Fit)
	case explain.ArrayLimit:
		return c.say("array %s may run only %s at once, and others of its {elements} go first", first.By, render.Count(int(first.Max), c.say("{element}")))
	case explain.Limit:
		return c.limitObstacle(first, o.Never)
	case explain.License:
		return c.licence(first)
	case explain.Reservation:
		return c.reservation(first, o.Never)
	case explain.Priority:
		return c.priority()
	case explain.Preemption:
		return c.preemption(o.Reasons)
	case explain.Topology:
		return c.topology(first)
	case explain.Fragmentation:
		return c.fragmentation(o.Fit)
	case explain.Resources:
		return c.resources(o.Reasons, o.Fit)
	}
	return c.reason(first)
}

// heldByAdministrator goes by Slurm's reason, as nothing else tells who holds a job.
func (c pendingCase) heldByAdministrator() bool {
	return c.job.Spec.Hold && c.notes().Reason == "JobHeldAdmin"
}

func (t wording) refusal(r trace.Reason) string {
	switch r.Kind {
	case trace.QueueUnknown:
		if r.Detail != "" {
			return t.say("there is no {queue} %s; did you mean %q?", r.By, r.Detail)
		}
	case trace.QueueStopped:
		return t.say("{queue} %s is stopped, so it starts no jobs", r.By)
	case trace.QueueTime:
		return t.say("its time limit is %s, and {queue} %s allows %s at most", length(r.Need), r.By, length(r.Max))
	case trace.QueueMaxHosts:
		return t.say("it needs %s, and {queue} %s allows a job %d at most", render.Count(int(r.Need), t.say("{host}")), r.By, r.Max)
	case trace.QueueMinHosts:
		return t.say("it can use %s at most, and {queue} %s is for jobs of %d or more", render.Count(int(r.Need), t.say("{host}")), r.By, r.Max)
	}
	return t.reason(r)
}

func (t wording) limit(r trace.Reason, never bool) string {
	if r.Kind != trace.OverLimit {
		return t.say("it would fit but for a limit on what may run on the {hosts}")
	}
	if r.Resource == "time" {
		return fmt.Sprintf("its time limit is %s, and limit %s allows %s at most", length(r.Need), r.By, length(r.Max))
	}
	allows := fmt.Sprintf("limit %s allows %s", r.By, t.amount(r.Resource, r.Max, r.Size))
	if r.Detail != "" {
		allows += " for " + r.Detail
	}
	perHost := slices.ContainsFunc(t.state.Setup().Limits, func(l cluster.Limit) bool { return l.Name == r.By && l.Per&cluster.PerHost != 0 })
	need, used := render.Amount(r.Need, r.Size), r.Max-r.Free
	switch {
	case perHost && never:
		return allows + t.say(" on each {host}, which is too little for this job even on empty {hosts}")
	case perHost:
		return allows + t.say(" on each {host}, and too little of that is left on the {hosts} that have room for it")
	case never:
		return fmt.Sprintf("%s, and this job alone needs %s", allows, need)
	case r.Free == 0: // more than that may be in use, if the limit was lowered
		return fmt.Sprintf("%s at once, and that is used up", allows)
	}
	return fmt.Sprintf("%s at once; %s %s in use, and this job needs %s more", allows, render.Amount(used, r.Size), isOrAre(used, r.Size), need)
}

func (t wording) licence(r trace.Reason) string {
	if r.Kind == trace.ReservedAmount {
		return t.reservedLicence(r)
	}
	needs, all := "it needs "+t.amount(r.Resource, r.Need, r.Size), render.Amount(r.Max, r.Size)
	if r.Free <= 0 {
		return fmt.Sprintf("%s, and none of the cluster's %s is free", needs, all)
	}
	return fmt.Sprintf("%s, and only %s of the cluster's %s %s free", needs, render.Amount(r.Free, r.Size), all, isOrAre(r.Free, r.Size))
}

func (t wording) reservation(r trace.Reason, never bool) string {
	switch {
	case r.Kind == trace.ReservationInactive && r.At < cluster.Forever && never:
		return fmt.Sprintf("it belongs to reservation %s, in which it finds no place", r.By)
	case r.Kind == trace.ReservationInactive && r.At < cluster.Forever:
		return fmt.Sprintf("it belongs to reservation %s, which begins %s", r.By, t.at(r.At))
	case r.Kind == trace.ReservationInactive:
		return fmt.Sprintf("it belongs to reservation %s, which is over", r.By)
	case r.Kind == trace.ReservationUnknown && r.Detail != "":
		return fmt.Sprintf("there is no reservation %s; did you mean %q?", r.By, r.Detail)
	case r.Kind == trace.NoReason:
		return t.say("the {hosts} that have room for it are reserved")
	case r.Kind != trace.Reserved:
		return t.reason(r)
	}
	name := "reservation " + r.By
	if t.state.Setup().Reservations[t.state.ReservationIndex(r.By)].Maintenance() {
		name = "maintenance " + name
	}
	begun := r.At <= t.state.Now()
	switch {
	case begun && r.Until >= cluster.Forever:
		return t.say("it needs {hosts} that %s keeps, with no end", name)
	case never:
		return fmt.Sprintf("its time limit is %s, so it would run into %s whenever it began", length(r.Need), name)
	case r.Max > 0:
		return t.say("there is room for it, but %s keeps %s of each of its {hosts} while it would run", name, render.Count(int(r.Max), t.say("{slot}")))
	case begun:
		return t.say("there is room for it, but on {hosts} that %s keeps for %s more", name, units.RoughDuration(r.Until-t.state.Now()))
	}
	return t.say("there is room for it, but its time limit is %s, and %s takes the {hosts} %s", length(r.Need), name, t.at(r.At))
}

func (c pendingCase) priority() string {
	if c.answer.Bound.Kind == trace.BackfillBound {
		return "there is room for it, but a job ahead in line still waits, and backfill does not get as far as this one"
	}
	for _, b := range c.answer.Blockers {
		switch b.Role {
		case explain.StopsQueue:
			return fmt.Sprintf("there is room for it, but %s is ahead in line and still waits, and here no job may pass another", c.named(b.Job))
		case explain.IsPromised:
			return fmt.Sprintf("there is room for it, but its time limit is %s, and %s, which is ahead in line, is promised that room %s",
				length(c.request().TimeLimit(c.job.Spec)), c.named(b.Job), c.from(b.Start))
		case explain.Starts:
			if b.Cause == explain.Priority {
				return fmt.Sprintf("there is room for it, but %s is ahead in line and about to take it", c.named(b.Job))
			}
		}
	}
	return "there is room for it, but jobs that are ahead in line take that room or are promised it"
}
