package why

import (
	"fmt"

	"github.com/whypend/whypend/alloc/explain"
	"github.com/whypend/whypend/render"
	"github.com/whypend/whypend/trace"
)

// This file words the obstacles that come of sharing a host, part of one, or a GPU, and deadlines.

// sharingPredicate is predicate for those demands. For any other the verb is empty.
func (t wording) sharingPredicate(r trace.Reason, hosts int) (verb, rest string) {
	is, has := forCount(hosts, "is", "are"), forCount(hosts, "has", "have")
	switch r.Kind {
	case trace.OtherUser:
		return is, t.say("open to %s, where a {host} is for one user at a time", r.Detail)
	case trace.NotReady:
		return is, "not powering down"
	case trace.ReservationFull:
		return has, t.say("enough {slots} left of the %d in reservation %s", r.Max, r.By)
	case trace.SocketBound:
		if r.By != "" {
			return has, t.say("enough {slots} within the %d on each socket that {queue} %s allows", r.Max, r.By)
		}
		return has, t.say("enough {slots} when each socket gives at most %d", r.Max)
	case trace.FarFromGPU:
		return has, t.say("enough {slots} on the same socket as the GPUs that it would get")
	case trace.GPUInShards:
		return has, t.amount(r.Resource, r.Need, false) + " with no shard in use"
	case trace.ShardsApart:
		return has, fmt.Sprintf("%s on one GPU that is not held whole", t.amount(r.Resource, r.Need, false))
	}
	return "", ""
}

// stoppedBySharing words a lack of room if one of those demands stops hosts that have all the amounts. Otherwise it returns nothing.
func (t wording) stoppedBySharing(fit *explain.Fit) string {
	for i := len(fit.Funnel) - 1; i > 0 && !fit.Jointly; i-- {
		stage, roomy := fit.Funnel[i], fit.Funnel[i-1].Together
		stopped := roomy - stage.Together
		verb, rest := t.sharingPredicate(stage.Reason, 1)
		if verb == "" || stopped == 0 || !fit.Split && roomy < fit.Hosts {
			continue
		}
		enough := t.where(fit) + "enough is free on " + render.Count(stopped, t.say("{host}")) + ", but "
		switch stage.Reason.Kind {
		case trace.OtherUser:
			return enough + t.say("another user has a job there, and the {host} is for one user at a time")
		case trace.NotReady:
			return enough + forCount(stopped, "it is", "they are") + " powering down, and can be used again " + t.at(stage.Reason.At) + " at the latest"
		}
		return enough + forCount(stopped, "it does", "they do") + " not have " + rest
	}
	return ""
}

func (t wording) reservedLicence(r trace.Reason) string {
	needs := "it needs " + t.amount(r.Resource, r.Need, r.Size)
	if r.Free == 0 {
		return fmt.Sprintf("%s, and reservation %s keeps all that are free", needs, r.By)
	}
	return fmt.Sprintf("%s, and reservation %s keeps all but %s of those that are free", needs, r.By, render.Amount(r.Free, r.Size))
}

func (t wording) deadline(r trace.Reason) string {
	if r.At < t.state.Now() {
		return "it can no longer end by its deadline, so it will be dropped from the queue"
	}
	return fmt.Sprintf("to meet its deadline it must start %s at the latest, and it will not if running jobs use their whole time limits", t.at(r.At))
}
