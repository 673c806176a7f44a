package cluster

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/bits-and-blooms/bitset"
)

// Sharing is how a queue's jobs share hosts.
type Sharing struct {
	// ExclusiveUser keeps each host to one user's jobs at a time.
	ExclusiveUser bool
	// JobsPerSlot gives each slot to so many of the queue's jobs at once; 0 means 1.
	JobsPerSlot int
	// OnRequest shares only the slots of jobs that ask to Oversubscribe.
	OnRequest bool
	// SocketSlots is the most slots of one socket that the queue's jobs may hold between them; 0 is any.
	SocketSlots int
}

// A Binding is where on a host a job's share lies. An empty list is not known.
type Binding struct {
	Slots, GPUs []int // by socket
	Shards      []int // by GPU
}

// Known reports whether the binding says anything.
func (b *Binding) Known() bool { return len(b.Slots)+len(b.GPUs)+len(b.Shards) > 0 }

// Equal reports whether two bindings say the same.
func (b *Binding) Equal(other *Binding) bool {
	return slices.Equal(b.Slots, other.Slots) && slices.Equal(b.GPUs, other.GPUs) && slices.Equal(b.Shards, other.Shards)
}

// Binding returns that of one of an allocation's shares.
func (a *Allocation) Binding(share int) Binding {
	if a.Bindings == nil {
		return Binding{}
	}
	return a.Bindings[share]
}

// bindAsDescribed gives an allocation the bindings of the shares that it was made from.
func (s *State) bindAsDescribed(a *Allocation, shares []HostShare) *Allocation {
	for i := range shares {
		if !shares[i].Binding.Known() {
			continue
		}
		if a.Bindings == nil {
			a.Bindings = make([]Binding, len(a.Shares))
		}
		at, _ := slices.BinarySearchFunc(a.Shares, s.hardware.hostIDs[shares[i].Host], func(s Share, host HostID) int { return int(s.Host - host) })
		a.Bindings[at] = shares[i].Binding
	}
	return a
}

// MaxSockets is the most sockets that a host may be described with.
const MaxSockets = 64

func (h *Host) checkSockets(gpus int64) error {
	var bound int64
	for _, count := range h.SocketGPUs {
		bound += int64(count)
	}
	switch {
	case h.Sockets > MaxSockets:
		return fmt.Errorf("sockets must be at most %d", MaxSockets)
	case len(h.SocketGPUs) > max(1, h.Sockets):
		return errors.New("socket_gpus has more numbers than the host has sockets")
	case len(h.SocketGPUs) > 0 && bound != gpus:
		return fmt.Errorf("socket_gpus adds up to %d, but the host has %d GPUs", bound, gpus)
	}
	return nil
}

// Uses says which ways of sharing hosts a cluster's queues or jobs have asked
// for, so that the allocator spends nothing on the others.
type Uses struct{ ExclusiveUser, Oversubscribe, Sockets bool }

// Uses returns those of the queues, and of every job that the state has had.
func (s *State) Uses() Uses {
	queues, jobs := s.rules.uses, s.uses
	return Uses{queues.ExclusiveUser || jobs.ExclusiveUser, queues.Oversubscribe || jobs.Oversubscribe, queues.Sockets || jobs.Sockets}
}

func (s *State) noteUses(ask *Ask) {
	s.uses.ExclusiveUser = s.uses.ExclusiveUser || ask.ExclusiveUser
	s.uses.Oversubscribe = s.uses.Oversubscribe || ask.Oversubscribe
	if ask.Req != nil {
		for _, term := range ask.Req.Terms {
			for i := range term.Members {
				s.uses.Sockets = s.uses.Sockets || term.Members[i].Place.OnSockets()
			}
		}
	}
}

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

func (r *rules) indexSharing(w *Hardware) error {
	for i := range r.Queues {
		sharing := r.Queues[i].Sharing
		r.uses.ExclusiveUser = r.uses.ExclusiveUser || sharing.ExclusiveUser
		r.uses.Oversubscribe = r.uses.Oversubscribe || sharing.JobsPerSlot > 1 && !sharing.OnRequest
		r.uses.Sockets = r.uses.Sockets || sharing.SocketSlots > 0
		r.uniform = r.uniform && sharing == Sharing{}
	}
	byTime := map[int64]*bitset.BitSet{}
	for id := range w.hosts {
		at := w.hosts[id].ReadyAt
		if at == 0 {
			continue
		}
		if byTime[at] == nil {
			byTime[at] = bitset.New(uint(w.Len()))
			r.unready = append(r.unready, Unready{byTime[at], at})
		}
		byTime[at].Set(uint(id))
	}
	slices.SortFunc(r.unready, func(a, b Unready) int { return cmp.Compare(a.Until, b.Until) })
	r.uniform = r.uniform && len(r.unready) == 0
	return nil
}

// JobsPerSlot returns how many jobs may hold each slot that a job takes in the queue, which may be nil.
func (q *Queue) JobsPerSlot(ask *Ask) int {
	if q == nil || q.Sharing.OnRequest && !ask.Oversubscribe {
		return 1
	}
	return max(1, q.Sharing.JobsPerSlot)
}

// mayOversubscribe reports whether a job may start although no slot is free.
func (s *State) mayOversubscribe(ask *Ask) bool {
	if !s.rules.uses.Oversubscribe && !ask.Oversubscribe {
		return false
	}
	for name := range strings.SplitSeq(ask.Queue, ",") {
		if q := s.QueueIndex(name); q >= 0 && s.rules.Queues[q].JobsPerSlot(ask) > 1 {
			return true
		}
	}
	return false
}

// sharesSlots reports whether some queue gives a host's slots to several jobs.
func (s *State) sharesSlots(host HostID) bool {
	for i := range s.rules.Queues {
		if s.rules.Queues[i].Sharing.JobsPerSlot > 1 && s.rules.queueHosts[i].Test(uint(host)) {
			return true
		}
	}
	return false
}

// ExclusiveUser reports whether a job that runs in a queue shuts other users out of its hosts.
func (s *State) ExclusiveUser(spec *JobSpec, queue string) bool {
	if spec.ExclusiveUser || !s.rules.uses.ExclusiveUser {
		return spec.ExclusiveUser
	}
	q := s.QueueIndex(queue)
	return q >= 0 && s.rules.Queues[q].Sharing.ExclusiveUser
}
