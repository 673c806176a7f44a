package alloc

import (
	"cmp"
	"slices"

	"github.com/bits-and-blooms/bitset"

	"github.com/whypend/whypend/cluster"
)

func newHostSet(hardware *cluster.Hardware) *bitset.BitSet { return bitset.New(uint(hardware.Len())) }

// hostSetOf returns the hosts of an allocation.
func hostSetOf(hardware *cluster.Hardware, allocation *cluster.Allocation) *bitset.BitSet {
	hosts := newHostSet(hardware)
	for _, share := range allocation.Shares {
		hosts.Set(uint(share.Host))
	}
	return hosts
}

// shareOn returns the index of an allocation's share on a host, and whether it has one.
func shareOn(allocation *cluster.Allocation, host cluster.HostID) (int, bool) {
	return slices.BinarySearchFunc(allocation.Shares, host, func(s cluster.Share, host cluster.HostID) int { return cmp.Compare(s.Host, host) })
}

// membersFirst compares two hosts so that one in a set, which may be nil, goes before one that is not.
func membersFirst(set *bitset.BitSet, a, b cluster.HostID) int {
	switch {
	case set == nil || set.Test(uint(a)) == set.Test(uint(b)):
		return 0
	case set.Test(uint(a)):
		return -1
	}
	return 1
}
