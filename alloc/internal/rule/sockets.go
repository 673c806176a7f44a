package rule

import (
	"math/bits"
	"slices"

	"github.com/whypend/whypend/alloc/internal/request"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/trace"
)

// The indexes of socketRule's refusals, in the order in which it applies its bounds.
const (
	byQueueBound = iota
	byOwnBound
	byBinding
)

// socketRule leaves a job the slots that it can have socket by socket: within its
// queue's bound and its own, and, if it is bound to its GPUs, on their sockets.
func socketRule() hostRule {
	return hostRule{
		verdict: trace.Shortfall,
		reads:   request.ReadsRequest,
		bears:   func(t *Trial) bool { return t.Queue.OnSockets },
		limit: func(t *Trial, p *request.Part, host cluster.HostID) {
			s := t.socketsOf(p, host)
			if p.Queue.Sharing.SocketSlots > 0 {
				t.room.lower(0, sum(s.slots)-s.unboundInQueue, byQueueBound)
			}
			if p.Place.Exclusive || t.hardware.Host(host).Sockets == 0 {
				return // it takes every socket, or they are not known
			}
			if s.limitEach(p, host) {
				t.room.lower(0, sum(s.slots), byOwnBound)
			}
			if need := request.NeedIndex(p.Needs, cluster.GPU); p.Place.Bind && need >= 0 && s.tied() {
				t.lowerToNear(p, host, s, need)
			}
		},
		reason: func(t *Trial, p *request.Part, refusal Refusal) trace.Reason {
			reason := socketDemands(t, p)[refusal.Key.index]
			reason.Need, reason.Free = refusal.Need, refusal.Free
			return reason
		},
		demands: socketDemands,
	}
}

func socketDemands(_ *Trial, p *request.Part) []trace.Reason {
	return []trace.Reason{
		byQueueBound: {Kind: trace.SocketBound, Resource: cluster.SlotsName, By: p.Queue.Name, Max: int64(p.Queue.Sharing.SocketSlots)},
		byOwnBound:   {Kind: trace.SocketBound, Resource: cluster.SlotsName, Max: int64(p.Place.PerSocket)},
		byBinding:    {Kind: trace.FarFromGPU, Resource: cluster.SlotsName},
	}
}

// lowerToNear leaves a job only the slots that it can have on the sockets of its GPUs. The need is that for GPUs.
func (t *Trial) lowerToNear(p *request.Part, host cluster.HostID, s *sockets, need int) {
	fewest, most := p.Floor[need], p.Floor[need]
	if at := (cluster.Position{Tasks: p.Largest, Units: max(1, p.Pool), Of: p.Max}); !p.Needs[need].Whole {
		most = p.Amount(&p.Needs[need], host, &at, p.SlotsTaken(host, at.Tasks))
	}
	var near int64
	s.eachNear(fewest, most, p.SlotsTaken(host, p.Block), func(_ uint, slots int64) { near = max(near, slots) })
	t.room.lower(0, near, byBinding)
}

// sockets is what a host's sockets have free when the window starts.
type sockets struct {
	slots, gpus []int64
	all         []int // the GPUs that each has
	// unboundInQueue is the slots of the queue's jobs whose sockets are not known.
	unboundInQueue int64
	inQueue        []int64 // the slots of the queue's other jobs, by socket
}

// socketsOf returns what a host's sockets have free, with the slots held to the queue's bound.
// It counts only the jobs whose sockets are known; capacityRule counts the others.
// The result lasts until the next call.
func (t *Trial) socketsOf(p *request.Part, host cluster.HostID) *sockets {
	s, h := &t.sockets, t.hardware.Host(host)
	count := int64(max(1, h.Sockets))
	*s = sockets{slots: s.slots[:0], gpus: s.gpus[:0], inQueue: s.inQueue[:0], all: h.SocketGPUs}
	for i := range count {
		s.slots, s.inQueue = append(s.slots, (t.hardware.Total(cluster.Slots, host)+count-1-i)/count), append(s.inQueue, 0)
	}
	for _, gpus := range h.SocketGPUs {
		s.gpus = append(s.gpus, int64(gpus))
	}
	for job, share := range t.View.Tenants(host) {
		binding, sameQueue := job.Allocation.Binding(share), job.Allocation.Queue == p.Queue.Name
		addCounts(s.gpus, binding.GPUs, -1)
		if job.State == cluster.Suspended {
			continue
		}
		if t.View.JobsPerSlot == 1 {
			addCounts(s.slots, binding.Slots, -1)
		}
		if sameQueue && len(binding.Slots) == 0 {
			s.unboundInQueue += job.Allocation.Amount(share, cluster.Slots)
		} else if sameQueue {
			addCounts(s.inQueue, binding.Slots, +1)
		}
	}
	for i := range s.slots {
		if bound := int64(p.Queue.Sharing.SocketSlots); bound > 0 {
			s.slots[i] = min(s.slots[i], bound-s.inQueue[i])
		}
		s.slots[i] = max(0, s.slots[i])
	}
	return s
}

func addCounts(to []int64, counts []int, sign int64) {
	for i := range min(len(to), len(counts)) {
		to[i] += sign * int64(counts[i])
	}
}

func sum(amounts []int64) (total int64) {
	for _, amount := range amounts {
		total += amount
	}
	return total
}

// limitEach applies a part's own bound for each socket, and reports whether it has one.
func (s *sockets) limitEach(p *request.Part, host cluster.HostID) bool {
	for i := 0; i < len(s.slots) && p.Place.PerSocket > 0; i++ {
		s.slots[i] = min(s.slots[i], p.SlotsTaken(host, p.Place.PerSocket))
	}
	return p.Place.PerSocket > 0
}

// tied reports whether the host's GPUs are tied to sockets, and to few enough that every set of them can be tried.
func (s *sockets) tied() bool {
	const mostSockets = 8
	return len(s.gpus) > 0 && len(s.gpus) <= mostSockets && slices.Max(s.all) > 0
}

// eachNear visits every set of sockets, as a mask, from which a job could take between
// fewest and most GPUs, one at least from each, with the slots that it could have there.
// A task takes so many slots, all on one socket, unless its GPUs cannot lie on one.
func (s *sockets) eachNear(fewest, most, task int64, visit func(set uint, slots int64)) {
	onOne := int64(slices.Max(s.all))
	spanned := (fewest + onOne - 1) / onOne
	for set := uint(1); set < 1<<len(s.gpus); set++ {
		size := int64(bits.OnesCount(set))
		var gpus, slots int64
		usable := size <= most
		for i := range s.gpus {
			if set&(1<<i) == 0 {
				continue
			}
			usable, gpus, slots = usable && s.gpus[i] > 0 && s.slots[i] > 0, gpus+s.gpus[i], slots+s.slots[i]
			if size > spanned {
				slots -= s.slots[i] % task
			}
		}
		if usable && gpus >= fewest {
			visit(set, slots)
		}
	}
}
