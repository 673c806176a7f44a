package cluster

import (
	"cmp"
	"slices"

	"github.com/bits-and-blooms/bitset"
)

// Unready is hosts that take no job before a time.
type Unready struct {
	Hosts *bitset.BitSet
	Until int64
}

// Unready lists the hosts that have a ReadyAt, soonest first, for reading only.
func (s *State) Unready() []Unready { return s.rules.unready }

// nextReady returns when more hosts next begin to take jobs, or Forever.
func (s *State) nextReady() int64 {
	for _, group := range s.rules.unready {
		if group.Until > s.now {
			return group.Until
		}
	}
	return Forever
}

// unreadyHosts groups the hosts that have a ReadyAt by that time, soonest first.
func unreadyHosts(hw *Hardware) (groups []Unready) {
	byTime := map[int64]*bitset.BitSet{}
	for id := range hw.hosts {
		at := hw.hosts[id].ReadyAt
		if at == 0 {
			continue
		}
		if byTime[at] == nil {
			byTime[at] = bitset.New(uint(hw.Len()))
			groups = append(groups, Unready{byTime[at], at})
		}
		byTime[at].Set(uint(id))
	}
	slices.SortFunc(groups, func(a, b Unready) int { return cmp.Compare(a.Until, b.Until) })
	return groups
}
