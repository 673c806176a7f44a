package render

import (
	"fmt"
	"strings"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/units"
	"github.com/whypend/whypend/render/internal/phrase"
	"github.com/whypend/whypend/trace"
)

// Reason words a reason as a clause that says what was needed and what was there.
func Reason(r trace.Reason, epoch int64) string { return ownWords().Reason(r, epoch) }

// Reason words a reason as the function Reason does, but in a site's words.
func (w Words) Reason(r trace.Reason, epoch int64) string { return w.reasonOver(r, 1, epoch) }

// reasonOver words a reason that so many hosts share. With several, its Free is the most that any of them had.
// Each topic's function ends with one kind that has no case. A test checks that no two kinds share their words.
func (w Words) reasonOver(r trace.Reason, hosts int, epoch int64) string {
	switch r.Kind.Topic() {
	case trace.AboutRoom:
		return w.roomReason(r, hosts, epoch)
	case trace.AboutHost:
		return w.hostReason(r, hosts)
	case trace.AboutPlan:
		return w.planReason(r)
	case trace.AboutGate:
		return w.gateReason(r, epoch)
	case trace.AboutEvent:
		return eventReason(r, epoch)
	}
	return ""
}

// NeedAndFree spells a reason's two amounts, exactly if they would round to the same.
func NeedAndFree(r trace.Reason) (need, free string) {
	need, free = Amount(r.Need, r.Size), Amount(r.Free, r.Size)
	if need == free && r.Need != r.Free {
		need, free = units.Size(r.Need), units.Size(r.Free)
	}
	return need, free
}

func (w Words) roomReason(r trace.Reason, hosts int, epoch int64) string {
	need, free := NeedAndFree(r)
	if hosts > 1 && r.Free > 0 {
		free = "at most " + free
	}
	short := r.Resource + ": needs " + need + ", " + free + " free"
	switch r.Kind {
	case trace.Short:
		if r.Max == 0 {
			return short
		}
		return short + " of " + Amount(r.Max, r.Size)
	case trace.Promised:
		keeper := "job " + r.By + ", promised a start at " + When(r.At, epoch)
		if r.Resource == "" {
			return "kept for " + keeper
		}
		return short + " beside " + keeper
	case trace.Reserved:
		if r.Until >= cluster.Forever {
			return fmt.Sprintf("reserved for %s from %s on", r.By, When(r.At, epoch))
		}
		return fmt.Sprintf("reserved for %s from %s to %s", r.By, When(r.At, epoch), When(r.Until, epoch))
	case trace.ReservedAmount:
		if r.Until >= cluster.Forever {
			return short + " beside reservation " + r.By
		}
		return short + " beside reservation " + r.By + ", which ends " + When(r.Until, epoch)
	case trace.ReservationFull:
		return short + " of the " + Amount(r.Max, false) + " in reservation " + r.By
	case trace.SocketBound:
		if r.By != "" {
			return short + w.Sprintf(" within the %d on each socket that {queue} %s allows", r.Max, r.By)
		}
		return short + " with at most " + Amount(r.Max, false) + " from each socket"
	case trace.FarFromGPU:
		return short + " on the sockets of free GPUs"
	case trace.GPUInShards:
		return short + " with no shard in use"
	case trace.ShardsApart:
		return short + " on any one GPU"
	case trace.OtherUser:
		return w.Say("another user has a job there, and the {host} is for one user at a time")
	case trace.NotReady:
		return "powering down, and takes no job before " + When(r.At, epoch)
	case trace.BackfillBound:
		return fmt.Sprintf("job %s is ahead and found no room, and backfill stops after %s (%s)", r.By, BoundedJobs(r, ownWords()), r.Detail)
	case trace.QueueBlocked:
		return "job " + r.By + " is ahead and found no room, and with no backfill no job may pass it"
	case trace.OverMinutes, trace.OverBudget, trace.BudgetCommitted, trace.UnderLimit:
		return minutesReason(r)
	}
	limit := "limit " + r.By + prefixed(" for ", r.Detail)
	if r.Resource == "time" {
		return fmt.Sprintf("time: needs %s, %s allows %s", timeLimit(r.Need), limit, timeLimit(r.Max))
	}
	return fmt.Sprintf("%s: needs %s, %s leaves %s of %s", r.Resource, need, limit, free, Amount(r.Max, r.Size))
}

// minutesReason words a limit in minutes, or a minimum, for a trace.
func minutesReason(r trace.Reason) string {
	limit := "limit " + r.By + prefixed(" for ", r.Detail)
	need, free := NeedAndFree(r)
	if r.Need >= cluster.Forever {
		need = "unlimited"
	}
	if r.Free < 0 {
		free = "0"
	}
	switch most := Amount(r.Max, r.Size); r.Kind {
	case trace.UnderLimit:
		return fmt.Sprintf("%s: has %s, %s wants at least %s", r.Resource, free, limit, need)
	case trace.OverMinutes:
		return fmt.Sprintf("%s x minutes: needs %s, %s leaves %s of %s", r.Resource, need, limit, free, most)
	case trace.BudgetCommitted:
		return fmt.Sprintf("%s x minutes: needs %s, the budget of %s has %s of %s left beside running jobs", r.Resource, need, limit, free, most)
	default:
		return fmt.Sprintf("%s x minutes: needs %s, the budget of %s has %s of %s left", r.Resource, need, limit, free, most)
	}
}

// BoundedJobs says how many jobs of what kind a BackfillBound reason lets backfill look at.
func BoundedJobs(bound trace.Reason, words Words) string {
	return Count(int(bound.Max), "waiting job") + words.Say(map[string]string{
		"bf_max_job_user":      " of one user",
		"bf_max_job_user_part": " of one user in a {queue}",
		"bf_max_job_assoc":     " of one user in an account",
		"bf_max_job_part":      " of one {queue}",
	}[bound.Detail])
}

func timeLimit(seconds int64) string {
	if seconds >= cluster.Forever {
		return "unlimited time"
	}
	return units.Duration(seconds)
}

func (w Words) hostReason(r trace.Reason, hosts int) string {
	switch r.Kind {
	case trace.HostState:
		state := map[string]string{"drain": "drained", "down": "down", "": "down or drained"}[r.By]
		return state + prefixed(": ", r.Detail)
	case trace.OutsideQueue:
		return w.Say("not in {queue} ") + r.By
	case trace.OutsideHosts:
		return "the job may use only " + r.By
	case trace.Excluded:
		return "the job excludes " + r.By
	case trace.OutsideReservation:
		return "not in the job's reservation " + r.By
	case trace.OutsideChoice:
		return "the topology keeps this plan to " + r.By
	case trace.OutsideGroup:
		return w.Say("this plan is for {hosts} with ") + r.By
	case trace.Mismatch:
		return mismatch(r, hosts)
	case trace.MismatchFree:
		if r.Resource == "" {
			return r.By + " is false"
		}
		if hosts > 1 && r.Free > 0 {
			return fmt.Sprintf("%s, but at most %s %s free", r.By, Amount(r.Free, r.Size), r.Resource)
		}
		return fmt.Sprintf("%s, but %s %s free", r.By, Amount(r.Free, r.Size), r.Resource)
	case trace.Rejected:
		return "rejected by the extender" + prefixed(": ", r.Detail)
	case trace.ClaimedBy:
		return "taken by " + holder(r, "earlier positions")
	case trace.KeptFor:
		return "kept for " + holder(r, "other positions")
	}
	return "error: " + r.Detail
}

func mismatch(r trace.Reason, hosts int) string {
	have := "it has"
	if hosts > 1 {
		have = "they have"
	}
	switch {
	case r.Resource == "":
		return r.By + " is false"
	case r.Detail == "":
		return r.By + ", but " + have + " no " + r.Resource
	}
	return r.By + ", but " + have + " " + r.Resource + "=" + strings.ReplaceAll(r.Detail, ", ", " or ")
}

// holder names the position or member that has a host.
func holder(r trace.Reason, several string) string {
	switch {
	case r.Max != 0:
		return fmt.Sprintf("member %d", r.Max)
	case r.Need != 0:
		return fmt.Sprintf("position %d", r.Need)
	}
	return several
}

func (w Words) planReason(r trace.Reason) string {
	switch r.Kind {
	case trace.UnknownResource:
		return "needs " + r.Resource + ", but the cluster has no such resource"
	case trace.TooFewHosts:
		return fmt.Sprintf("needs %s, %d matching", Count(int(r.Need), w.Say("{host}")), r.Free)
	case trace.TooFewTasks:
		return fmt.Sprintf("needs %s, but has only %s to put on them", Count(int(r.Need), w.Say("{host}")), Count(int(r.Free), "task"))
	case trace.RequiredHost:
		if r.Detail != "" {
			return "must run on " + r.By + w.Say(", but the cluster has no {host} ") + r.Detail
		}
		return "must run on " + r.By
	case trace.Scattered:
		return fmt.Sprintf("needs %s %s, at most %d have room there", Count(int(r.Need), w.Say("{host}")), phrase.Together(r.By, r.Max), r.Free)
	case trace.PlanLimit:
		return fmt.Sprintf("the search stops at %d plans, so a placement may still exist", r.Max)
	}
	return "the search is not exhaustive, so a placement may still exist"
}

func (w Words) gateReason(r trace.Reason, epoch int64) string {
	switch r.Kind {
	case trace.Held:
		return "it is on hold"
	case trace.Dependency:
		return "it waits for " + phrase.Awaited(w.JobNamed(r.By), r.Detail)
	case trace.DependencyNever:
		return "it waits for " + phrase.Awaited(w.JobNamed(r.By), r.Detail) + ", which can never happen"
	case trace.Begin:
		return "it may not begin before " + When(r.At, epoch)
	case trace.PastDeadline:
		return "to end by its deadline, " + When(r.Until, epoch) + ", it had to start by " + When(r.At, epoch)
	case trace.Throttle:
		return fmt.Sprintf("array %s already runs the %s that it may run at once", r.By, Count(int(r.Max), w.Say("{element}")))
	case trace.QueueUnknown:
		return w.Say("there is no {queue} ") + r.By + nearestName(r)
	case trace.QueueStopped:
		return w.Say("{queue} ") + r.By + " is stopped"
	case trace.QueueShutsOut:
		return w.Say("{queue} ") + r.By + " does not admit " + r.Detail
	case trace.QueueTime:
		return w.Sprintf("needs %s, {queue} %s allows %s", timeLimit(r.Need), r.By, timeLimit(r.Max))
	case trace.QueueMaxHosts:
		return w.Sprintf("needs %s, {queue} %s allows %d", Count(int(r.Need), w.Say("{host}")), r.By, r.Max)
	case trace.QueueMinHosts:
		return w.Sprintf("uses at most %s, {queue} %s wants at least %d", Count(int(r.Need), w.Say("{host}")), r.By, r.Max)
	case trace.AccountShutsOut:
		return "account " + r.By + " does not admit user " + r.Detail
	case trace.ReservationUnknown:
		return "there is no reservation " + r.By + nearestName(r)
	case trace.ReservationShutsOut:
		return "reservation " + r.By + " does not admit user " + r.Detail
	}
	if r.At >= cluster.Forever {
		return "reservation " + r.By + " is over"
	}
	return "reservation " + r.By + " does not begin until " + When(r.At, epoch)
}

func nearestName(r trace.Reason) string {
	if r.Detail == "" {
		return ""
	}
	return " (the nearest name is " + r.Detail + ")"
}

func eventReason(r trace.Reason, epoch int64) string {
	cached := fmt.Sprintf("%s of %s cached as %s on %s", Amount(r.Need, r.Size), r.Resource, r.By, r.Detail)
	switch r.Kind {
	case trace.FairShare:
		return fmt.Sprintf("fair share: %s has used %.1f slot-hours, with %s", r.Detail, float64(r.Need)/3600, Count(int(r.Max), "share"))
	case trace.Preempted:
		return fmt.Sprintf("preempts job %s of queue %s, which has run since %s and is requeued", r.By, r.Detail, When(r.At, epoch))
	case trace.PreemptCancels:
		return fmt.Sprintf("preempts job %s of queue %s, which has run since %s and is cancelled", r.By, r.Detail, When(r.At, epoch))
	case trace.PreemptSuspends:
		return fmt.Sprintf("preempts job %s of queue %s, which has run since %s and is suspended", r.By, r.Detail, When(r.At, epoch))
	case trace.GraceTime:
		return fmt.Sprintf("preempts job %s of queue %s, whose grace time lasts until %s", r.By, r.Detail, When(r.Until, epoch))
	case trace.StillExempt:
		return fmt.Sprintf("may preempt job %s of queue %s, but that is exempt until %s", r.By, r.Detail, When(r.Until, epoch))
	case trace.CacheReused:
		return "reuses " + cached
	case trace.CacheEvicted:
		return "evicts " + cached
	case trace.CacheSpilled:
		return "spills " + cached
	}
	return "it was already running in the input, since " + When(r.At, epoch)
}
