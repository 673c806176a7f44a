package cluster

import "strings"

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

// Uses says which ways of sharing hosts a cluster's queues or jobs have asked
// for, so that the allocator spends nothing on the others.
type Uses struct{ ExclusiveUser, Oversubscribe, Sockets bool }

// Uses returns the ways of sharing that the queues use, or that any job of the state has asked for.
func (s *State) Uses() Uses {
	queues, jobs := s.rules.uses, s.uses
	return Uses{queues.ExclusiveUser || jobs.ExclusiveUser, queues.Oversubscribe || jobs.Oversubscribe, queues.Sockets || jobs.Sockets}
}

func usesOf(queues []Queue) (uses Uses) {
	for i := range queues {
		sharing := queues[i].Sharing
		uses.ExclusiveUser = uses.ExclusiveUser || sharing.ExclusiveUser
		uses.Oversubscribe = uses.Oversubscribe || sharing.JobsPerSlot > 1 && !sharing.OnRequest
		uses.Sockets = uses.Sockets || sharing.SocketSlots > 0
	}
	return uses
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
