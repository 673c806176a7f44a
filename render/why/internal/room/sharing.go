package room

import (
	"fmt"

	"github.com/whypend/whypend/alloc/explain"
	"github.com/whypend/whypend/render"
	"github.com/whypend/whypend/render/why/internal/wording"
	"github.com/whypend/whypend/trace"
)

// This file words the demands that come of sharing a host, part of one, or a GPU.

// sharingPredicate is predicate for a demand of this kind. For any other the verb is empty.
func sharingPredicate(site wording.Site, r trace.Reason, hosts int) (verb, rest string) {
	is, has := wording.ForCount(hosts, "is", "are"), wording.ForCount(hosts, "has", "have")
	switch r.Kind {
	case trace.OtherUser:
		return is, site.Say("open to %s, where a {host} is for one user at a time", r.Detail)
	case trace.NotReady:
		return is, "not powering down"
	case trace.ReservationFull:
		return has, site.Say("enough {slots} left of the %d in reservation %s", r.Max, r.By)
	case trace.SocketBound:
		if r.By != "" {
			return has, site.Say("enough {slots} within the %d on each socket that {queue} %s allows", r.Max, r.By)
		}
		return has, site.Say("enough {slots} when each socket gives at most %d", r.Max)
	case trace.FarFromGPU:
		return has, site.Say("enough {slots} on the same socket as the GPUs that it would get")
	case trace.GPUInShards:
		return has, site.Amount(r.Resource, r.Need, false) + " with no shard in use"
	case trace.ShardsApart:
		return has, fmt.Sprintf("%s on one GPU that is not held whole", site.Amount(r.Resource, r.Need, false))
	}
	return "", ""
}

// stoppedBySharing words a lack of room where hosts have all the amounts, but a demand of this kind stops them.
// Otherwise it returns "".
func stoppedBySharing(site wording.Site, fit *explain.Fit) string {
	for i := len(fit.Funnel) - 1; i > 0 && !fit.Jointly; i-- {
		stage, roomy := fit.Funnel[i], fit.Funnel[i-1].Together
		stopped := roomy - stage.Together
		verb, rest := sharingPredicate(site, stage.Reason, 1)
		if verb == "" || stopped == 0 || !fit.Split && roomy < fit.Hosts {
			continue
		}
		enough := where(site, fit) + "enough is free on " + render.Count(stopped, site.Say("{host}")) + ", but "
		switch stage.Reason.Kind {
		case trace.OtherUser:
			return enough + site.Reason(stage.Reason)
		case trace.NotReady:
			return enough + wording.ForCount(stopped, "it is", "they are") + " powering down, and can be used again " + site.At(stage.Reason.At) + " at the latest"
		}
		return enough + wording.ForCount(stopped, "it does", "they do") + " not have " + rest
	}
	return ""
}
