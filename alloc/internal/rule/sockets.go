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
	inQueue        []int64
}

// socketsOf counts only the jobs whose sockets are known, and capacityRule the others.
// The slots are within the queue's bound. The result lasts until the next call.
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
		add(s.gpus, binding.GPUs, -1)
		if job.State == cluster.Suspended {
			continue
		}
		if t.View.JobsPerSlot == 1 {
			add(s.slots, binding.Slots, -1)
		}
		if sameQueue && len(binding.Slots) == 0 {
			s.unboundInQueue += job.Allocation.Amount(share, cluster.Slots)
		} else if sameQueue {
			add(s.inQueue, binding.Slots, +1)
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

func add(to []int64, counts []int, sign int64) {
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
// A task lies on one socket, unless its GPUs cannot.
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

// Bind says where on each host an allocation that starts now will lie, if any rule asks that.
// The trial's claims must be in the order of its shares.
func (t *Trial) Bind(allocation *cluster.Allocation) {
	if !t.rules.uses.Sockets && len(t.rules.shards) == 0 || !t.View.Present() {
		return
	}
	for i, claim := range t.Claims.List {
		var binding cluster.Binding
		if shard, split := t.shardsOf(claim.Host); split && allocation.Amount(i, shard) > 0 {
			use := t.shardUse(claim.Host, shard)
			binding.Shards = use.take(allocation.Amount(i, shard))
		}
		if t.rules.uses.Sockets && t.hardware.Host(claim.Host).Sockets > 1 && !claim.Part.Place.Exclusive {
			p := t.partOf(claim.Part)
			binding.Slots, binding.GPUs = t.socketsOf(p, claim.Host).take(p, claim.Host, allocation.Amount(i, cluster.Slots), allocation.Amount(i, cluster.GPU))
		}
		if !binding.Known() {
			continue
		}
		if allocation.Bindings == nil {
			allocation.Bindings = make([]cluster.Binding, len(allocation.Shares))
		}
		allocation.Bindings[i] = binding
	}
}

func (t *Trial) partOf(source *cluster.Part) *request.Part {
	for _, term := range t.Queue.Terms {
		if i := slices.Index(term.Term.Parts, source); i >= 0 {
			return term.Parts[i]
		}
	}
	return nil
}

// take chooses slots and GPUs, by socket. Bound or not, a job gets the fewest
// sockets on which the two are together, and far slots only if there are none such.
func (s *sockets) take(p *request.Part, host cluster.HostID, slots, gpus int64) (slotsOn, gpusOn []int) {
	s.limitEach(p, host)
	var near uint
	if gpus > 0 && s.tied() {
		s.eachNear(gpus, gpus, p.SlotsTaken(host, p.Block), func(set uint, room int64) {
			if room >= slots && (near == 0 || bits.OnesCount(set) < bits.OnesCount(near)) {
				near = set
			}
		})
	}
	if gpus > 0 {
		gpusOn = deal(s.gpus, near, gpus)
	}
	for i, count := range gpusOn {
		if count > 0 {
			near |= 1 << i
		}
	}
	return deal(s.slots, near, slots), gpusOn
}

// deal takes an amount evenly from a set of sockets. What they lack comes from the
// others: from the fullest that has all of it, or else from the emptiest first.
func deal(free []int64, set uint, amount int64) []int {
	taken := make([]int, len(free))
	take := func(i int, most int64) {
		most = max(0, min(most, amount, free[i]-int64(taken[i])))
		taken[i], amount = taken[i]+int(most), amount-most
	}
	order := make([]int, len(free))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return int(free[a] - free[b]) })
	left := int64(bits.OnesCount(set))
	for _, i := range order {
		if set&(1<<i) != 0 {
			take(i, (amount+left-1)/left)
			left--
		}
	}
	for _, i := range order {
		if free[i]-int64(taken[i]) >= amount {
			take(i, amount)
		}
	}
	for _, i := range slices.Backward(order) {
		take(i, amount)
	}
	return taken
}
