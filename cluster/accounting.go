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

// An AccountedJob is what a scheduler's accounting has recorded of one job. Its times are as a PastJob's.
type AccountedJob struct {
	ID     JobID
	Number int64 // its own number, which for an array's element is not the array's
	// State is the scheduler's word, and Hosts a hostlist. Name and Hosts are empty if they were not recorded.
	Name, User, Queue, State, Hosts string
	Submit, Eligible, Start, End    int64
}

// Started reports whether the job has had hosts.
func (j AccountedJob) Started() bool { return j.State != "" && j.Start < Forever }

// RecentRuns is the most that any of a user's recent jobs of one name used. An amount that was not measured is 0.
type RecentRuns struct {
	Count int
	Mem   int64 // on one host
	Slots int64 // kept busy, on average over a run
	Time  int64
}
