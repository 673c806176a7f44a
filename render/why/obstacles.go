package why

import (
	"fmt"
	"slices"

	"github.com/whypend/whypend/alloc/explain"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/units"
	"github.com/whypend/whypend/render"
	"github.com/whypend/whypend/render/why/internal/room"
	"github.com/whypend/whypend/render/why/internal/wording"
	"github.com/whypend/whypend/trace"
)

// summary states the cause.
func (c pendingCase) summary() string {
	answer := c.answer
	switch {
	case len(answer.Obstacles) == 0 && len(answer.Victims) > 0:
		return "the scheduler's next pass makes room for it by " + c.preempting()
	case len(answer.Obstacles) == 0 && !c.verdict.Sure():
		return "nothing that whypend can see is in its way"
	case len(answer.Obstacles) == 0:
		return "nothing is in its way: the scheduler's next pass starts it"
	case answer.Obstacles[0].Never && answer.Cause != explain.Dependency && answer.Start < cluster.Forever:
		return c.Say("the {hosts} would not suit it if they were empty, and do not now, but they will as other jobs come and go")
	}
	return c.obstacle(answer.Obstacles[0])
}

// also states an obstacle that stands behind the cause.
func (c pendingCase) also(o explain.Obstacle) string {
	lacksRoom := o.Cause == explain.Fragmentation || o.Cause == explain.Resources
	if lacksRoom && c.has(explain.Unavailable) {
		return wording.Sentence(c.Say("also, with every {host} in service: ") + c.obstacle(o))
	}
	return wording.Sentence("also: " + c.obstacle(o))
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
		if wording.HeldByAdministrator(c.job.Spec) {
			return "an administrator has put it on hold"
		}
	case explain.Dependency:
		if len(c.answer.Chain) > 0 {
			return c.dependency()
		}
	case explain.Begin:
		return "it was submitted with a begin time, which comes " + c.At(first.At)
	case explain.Deadline:
		return c.deadline(first)
	case explain.Queue:
		return c.refusal(first)
	case explain.Impossible, explain.Unavailable, explain.Topology, explain.Fragmentation, explain.Resources:
		return room.Obstacle(c.Site, o)
	case explain.ArrayLimit:
		return c.Say("array %s may run only %s at once, and others of its {elements} go first", first.By, render.Count(int(first.Max), c.Say("{element}")))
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
	}
	return c.Reason(first)
}

func (c pendingCase) refusal(r trace.Reason) string {
	switch r.Kind {
	case trace.QueueUnknown:
		if r.Detail != "" {
			return c.Say("there is no {queue} %s; did you mean %q?", r.By, r.Detail)
		}
	case trace.QueueStopped:
		return c.Say("{queue} %s is stopped, so it starts no jobs", r.By)
	case trace.QueueTime:
		return c.Say("its time limit is %s, and {queue} %s allows %s at most", wording.Length(r.Need), r.By, wording.Length(r.Max))
	case trace.QueueMaxHosts:
		return c.Say("it needs %s, and {queue} %s allows a job %d at most", render.Count(int(r.Need), c.Say("{host}")), r.By, r.Max)
	case trace.QueueMinHosts:
		return c.Say("it can use %s at most, and {queue} %s is for jobs of %d or more", render.Count(int(r.Need), c.Say("{host}")), r.By, r.Max)
	}
	return c.Reason(r)
}

func (c pendingCase) licence(r trace.Reason) string {
	if r.Kind == trace.ReservedAmount {
		return c.reservedLicence(r)
	}
	needs, all := "it needs "+c.Amount(r.Resource, r.Need, r.Size), render.Amount(r.Max, r.Size)
	if r.Free <= 0 {
		return fmt.Sprintf("%s, and none of the cluster's %s is free", needs, all)
	}
	return fmt.Sprintf("%s, and only %s of the cluster's %s %s free", needs, render.Amount(r.Free, r.Size), all, wording.IsOrAre(r.Free, r.Size))
}

func (c pendingCase) reservation(r trace.Reason, never bool) string {
	switch {
	case r.Kind == trace.ReservationInactive && r.At < cluster.Forever && never:
		return fmt.Sprintf("it belongs to reservation %s, in which it finds no place", r.By)
	case r.Kind == trace.ReservationInactive && r.At < cluster.Forever:
		return fmt.Sprintf("it belongs to reservation %s, which begins %s", r.By, c.At(r.At))
	case r.Kind == trace.ReservationInactive:
		return fmt.Sprintf("it belongs to reservation %s, which is over", r.By)
	case r.Kind == trace.ReservationUnknown && r.Detail != "":
		return fmt.Sprintf("there is no reservation %s; did you mean %q?", r.By, r.Detail)
	case r.Kind == trace.NoReason:
		return c.Say("the {hosts} that have room for it are reserved")
	case r.Kind != trace.Reserved:
		return c.Reason(r)
	}
	name := "reservation " + r.By
	if c.State.Setup().Reservations[c.State.ReservationIndex(r.By)].Maintenance() {
		name = "maintenance " + name
	}
	begun := r.At <= c.State.Now()
	switch {
	case begun && r.Until >= cluster.Forever:
		return c.Say("it needs {hosts} that %s keeps, with no end", name)
	case never:
		return fmt.Sprintf("its time limit is %s, so it would run into %s whenever it began", wording.Length(r.Need), name)
	case r.Max > 0:
		return c.Say("there is room for it, but %s keeps %s of each of its {hosts} while it would run", name, render.Count(int(r.Max), c.Say("{slot}")))
	case begun:
		return c.Say("there is room for it, but on {hosts} that %s keeps for %s more", name, units.RoughDuration(r.Until-c.State.Now()))
	}
	return c.Say("there is room for it, but its time limit is %s, and %s takes the {hosts} %s", wording.Length(r.Need), name, c.At(r.At))
}

func (c pendingCase) priority() string {
	if c.answer.Bound.Kind == trace.BackfillBound {
		return "there is room for it, but a job ahead in line still waits, and backfill does not get as far as this one"
	}
	for _, b := range c.answer.Blockers {
		switch b.Role {
		case explain.StopsQueue:
			return fmt.Sprintf("there is room for it, but %s is ahead in line and still waits, and here no job may pass another", c.Named(b.Job))
		case explain.IsPromised:
			return fmt.Sprintf("there is room for it, but its time limit is %s, and %s, which is ahead in line, is promised that room %s",
				wording.Length(c.request().TimeLimit(c.job.Spec)), c.Named(b.Job), c.In(b.Start))
		case explain.Starts:
			if b.Cause == explain.Priority {
				return fmt.Sprintf("there is room for it, but %s is ahead in line and about to take it", c.Named(b.Job))
			}
		}
	}
	return "there is room for it, but jobs that are ahead in line take that room or are promised it"
}

func (c pendingCase) reservedLicence(r trace.Reason) string {
	needs := "it needs " + c.Amount(r.Resource, r.Need, r.Size)
	if r.Free == 0 {
		return fmt.Sprintf("%s, and reservation %s keeps all that are free", needs, r.By)
	}
	return fmt.Sprintf("%s, and reservation %s keeps all but %s of those that are free", needs, r.By, render.Amount(r.Free, r.Size))
}

func (c pendingCase) deadline(r trace.Reason) string {
	if r.At < c.State.Now() {
		return "it can no longer end by its deadline, so it will be dropped from the queue"
	}
	return fmt.Sprintf("to meet its deadline it must start %s at the latest, and it will not if running jobs use their whole time limits", c.At(r.At))
}

// waitsForRoom reports whether a cause is one of those that pass as other jobs end and take their turn.
func waitsForRoom(cause explain.Cause) bool {
	return cause == explain.Priority || cause == explain.Fragmentation || cause == explain.Resources
}
