package cluster

import "github.com/bits-and-blooms/bitset"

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
