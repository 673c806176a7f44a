package rule

import (
	"math/bits"
	"slices"

	"github.com/whypend/whypend/alloc/internal/request"
	"github.com/whypend/whypend/cluster"
)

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
