package render

import (
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/trace"
)

// sharingReason words the reasons that come of sharing a host, part of one, or a GPU. For any other it returns nothing.
func (w Words) sharingReason(r trace.Reason, hosts int, epoch int64) string {
	need, free := NeedAndFree(r)
	if hosts > 1 && r.Free > 0 {
		free = "at most " + free
	}
	short := r.Resource + ": needs " + need + ", " + free + " free "
	switch r.Kind {
	case trace.OtherUser:
		return w.Say("another user has a job there, and the {host} is for one user at a time")
	case trace.NotReady:
		return "powering down, and takes no job before " + When(r.At, epoch)
	case trace.ReservedAmount:
		if r.Until >= cluster.Forever {
			return short + "beside reservation " + r.By
		}
		return short + "beside reservation " + r.By + ", which ends " + When(r.Until, epoch)
	case trace.ReservationFull:
		return short + "of the " + Amount(r.Max, false) + " in reservation " + r.By
	case trace.SocketBound:
		if r.By != "" {
			return short + w.Sprintf("within the %d on each socket that {queue} %s allows", r.Max, r.By)
		}
		return short + "with at most " + Amount(r.Max, false) + " from each socket"
	case trace.FarFromGPU:
		return short + "on the sockets of free GPUs"
	case trace.GPUInShards:
		return short + "with no shard in use"
	case trace.ShardsApart:
		return short + "on any one GPU"
	case trace.PastDeadline:
		return "to end by its deadline, " + When(r.Until, epoch) + ", it had to start by " + When(r.At, epoch)
	}
	return ""
}
