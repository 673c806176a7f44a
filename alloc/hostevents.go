package alloc

import "github.com/whypend/whypend/cluster"

// A hostEvent is the next start at which a host must be measured again for a part.
type hostEvent struct {
	at    int64
	host  cluster.HostID
	tasks int32 // that it holds until then
	part  int32
}

// hostEvents is a heap, with the soonest first. container/heap would cost an indirect call for each comparison.
type hostEvents []hostEvent

// first returns the time of the first event, or Forever.
func (h hostEvents) first() int64 {
	if len(h) == 0 {
		return cluster.Forever
	}
	return h[0].at
}

func (h hostEvents) order() {
	for i := len(h)/2 - 1; i >= 0; i-- {
		h.siftDown(i)
	}
}

// fixFirst moves the first event to its place after its time has changed, or drops it if that never comes.
func (h *hostEvents) fixFirst() {
	if events := *h; events[0].at >= cluster.Forever {
		last := len(events) - 1
		events[0], *h = events[last], events[:last]
	}
	h.siftDown(0)
}

func (h hostEvents) siftDown(i int) {
	for {
		child := 2*i + 1
		if child >= len(h) {
			return
		}
		if child+1 < len(h) && h[child+1].at < h[child].at {
			child++
		}
		if h[i].at <= h[child].at {
			return
		}
		h[i], h[child], i = h[child], h[i], child
	}
}
