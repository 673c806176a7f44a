package alloc

import (
	"cmp"
	"slices"

	"github.com/bits-and-blooms/bitset"

	"github.com/whypend/whypend/alloc/internal/avail"
	"github.com/whypend/whypend/alloc/internal/request"
	"github.com/whypend/whypend/alloc/internal/rule"
	"github.com/whypend/whypend/cluster"
)

// A hostOrder is the order in which one part's scan meets the hosts.
type hostOrder struct {
	state *cluster.State
	pick  cluster.Pick

	// These are set for each part by prepare.
	part     *request.Part
	view     *avail.View
	favoured *bitset.BitSet // go first whatever they have free: those up, or already counted by a limit on hosts; may be nil
	cached   *bitset.BitSet // have the job's cached data; may be nil
	slurm    slurmChoice
}

func (o *hostOrder) prepare(trial *rule.Trial, p *request.Part) {
	o.part, o.view, o.favoured, o.cached = p, trial.View, nil, nil
	o.slurm.clear()
	hardware := o.state.Hardware()
	if trial.Assume.Has(avail.UpFirst) {
		o.favoured = hardware.Up().Clone()
	}
	if trial.NearHostLimit(p) {
		o.favoured = cmp.Or(o.favoured, newHostSet(hardware))
		for host := range trial.CountedHosts(p) {
			o.favoured.Set(uint(host))
		}
	}
	if key := trial.Spec.CacheKey; key != "" {
		o.cached = newHostSet(hardware)
		for entry := range o.state.Caches() {
			if entry.Key == key && request.NeedIndex(p.Needs, entry.Resource) >= 0 {
				o.cached.Set(uint(entry.Host))
			}
		}
	}
}

func (o *hostOrder) asListed() bool { return o.pick == cluster.PickFirst && o.byPickAlone() }

func (o *hostOrder) byFreeSlots() bool {
	return (o.pick == cluster.PickPack || o.pick == cluster.PickSpread) && o.byPickAlone()
}

func (o *hostOrder) byPickAlone() bool {
	return len(o.part.SortKeys) == 0 && o.part.Required == nil && o.cached == nil && o.favoured == nil
}

func (o *hostOrder) compare(a, b cluster.HostID) int {
	if c := cmp.Or(membersFirst(o.part.Required, a, b), membersFirst(o.favoured, a, b)); c != 0 {
		return c
	}
	for _, key := range o.part.SortKeys {
		if c := o.compareFree(key, a, b); c != 0 {
			return c
		}
	}
	if c := membersFirst(o.cached, a, b); c != 0 {
		return c
	}
	return cmp.Or(o.compareByPick(a, b), cmp.Compare(a, b))
}

func (o *hostOrder) compareByPick(a, b cluster.HostID) int {
	switch o.pick {
	case cluster.PickPack:
		return o.compareFree(request.SortKey{Resource: cluster.Slots, Reverse: true}, a, b)
	case cluster.PickSpread:
		return o.compareFree(request.SortKey{Resource: cluster.Slots}, a, b)
	case cluster.PickSlurm:
		return o.slurm.compare(o.state.Hardware(), a, b)
	}
	return 0
}

func (o *hostOrder) compareFree(key request.SortKey, a, b cluster.HostID) int {
	if key.Reverse {
		a, b = b, a
	}
	return cmp.Compare(o.view.Free(key.Resource, b), o.view.Free(key.Resource, a))
}

// rank must see all the candidates, as they are listed, before any are compared.
// It returns those that are known to come first, in order.
func (o *hostOrder) rank(all []candidate) []candidate {
	if o.pick != cluster.PickSlurm {
		return nil
	}
	o.slurm.choose(o.state.Hardware(), o.part, all)
	if !o.byPickAlone() {
		return nil
	}
	return o.slurm.chosen
}

func (o *hostOrder) heapify(all []candidate) {
	for i := len(all)/2 - 1; i >= 0; i-- {
		o.siftDown(all, i)
	}
}

func (o *hostOrder) siftDown(heap []candidate, i int) {
	for {
		first := i
		for child := 2*i + 1; child <= 2*i+2 && child < len(heap); child++ {
			if o.compare(heap[child].host, heap[first].host) < 0 {
				first = child
			}
		}
		if first == i {
			return
		}
		heap[i], heap[first], i = heap[first], heap[i], first
	}
}

// everyHost appends all the hosts in order, for a traced position.
func (o *hostOrder) everyHost(hosts []cluster.HostID) []cluster.HostID {
	for host := range o.state.Hardware().Present().EachSet() {
		hosts = append(hosts, cluster.HostID(host))
	}
	if !o.asListed() {
		slices.SortFunc(hosts, o.compare)
	}
	return hosts
}
