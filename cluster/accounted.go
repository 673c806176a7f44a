package cluster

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
