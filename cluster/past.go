package cluster

// A PastJob is one row of a site's accounting or of a workload log. Its times
// are on the clock of Origin.Epoch, and Forever for what has not happened.
type PastJob struct {
	User, Queue string
	// Eligible is when nothing but the scheduler held it back any more.
	Eligible int64
	// A job that was cancelled while it waited has an End and no Start.
	Start, End       int64
	Limit            int64
	Slots, GPUs, Mem int64
}

// EligibleSince returns when a job's wait for the scheduler began, or will begin.
func (s *JobSpec) EligibleSince() int64 {
	since := s.Submit
	if s.Begin != 0 {
		since = max(since, s.Begin)
	}
	if s.Notes != nil && s.Notes.Eligible != nil {
		since = max(since, *s.Notes.Eligible)
	}
	return since
}

// RecentRuns is the most that any of a user's recent jobs of one name used. An amount that was not measured is 0.
type RecentRuns struct {
	Count int
	Mem   int64 // on one host
	Slots int64 // kept busy, on average over a run
	Time  int64
}
