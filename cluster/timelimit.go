package cluster

import "cmp"

// LeastTime returns the shortest time limit that the job will take; 0 for its queue's default.
func (s *JobSpec) LeastTime() int64 {
	if s.TimeMin == 0 {
		return s.Time
	}
	return min(s.TimeMin, cmp.Or(s.Time, Forever))
}

// LeastTime returns the time for which a job must find room in the request's queue.
func (r *Request) LeastTime(spec *JobSpec) int64 {
	if spec.TimeMin == 0 {
		return r.TimeLimit(spec)
	}
	return spec.LeastTime()
}

// LastStart returns the last time at which the job can start and still end by
// its FinishBy, or Forever. A job with no limit of its own makes do with a minute.
func (s *JobSpec) LastStart() int64 {
	const minute = 60
	if s.FinishBy == 0 {
		return Forever
	}
	if least := s.LeastTime(); least > 0 && least < Forever {
		return s.FinishBy - least
	}
	return s.FinishBy - minute
}

// expiry is the event at which a job becomes too late for its FinishBy. It calls a
// session, because the room that was promised to the job comes free.
func (s *JobSpec) expiry(ref Ref) event { return event{s.LastStart() + 1, eventSession, ref} }
