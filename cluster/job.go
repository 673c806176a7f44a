package cluster

import "slices"

// A Ref is a job's index in a State and in its snapshots.
type Ref int32

// NoJob is the Ref of no job.
const NoJob Ref = -1

// withRef returns a sorted copy of a list with one more job. Snapshots share the list itself.
func withRef(refs []Ref, added Ref, compare func(a, b Ref) int) []Ref {
	refs = append(slices.Clone(refs), added)
	slices.SortFunc(refs, compare)
	return refs
}

// withoutRef returns a copy of a list without a job.
func withoutRef(refs []Ref, removed Ref) []Ref {
	return slices.DeleteFunc(slices.Clone(refs), func(ref Ref) bool { return ref == removed })
}

// A Job is one job or array element, as it stands now.
type Job struct {
	Spec    *JobSpec
	Element int32
	// AskID and OwnerID are small numbers, equal for equal Asks and Owners.
	AskID, OwnerID int32
	State          JobState
	HasNotice      bool        // it is in its grace time, and is preempted at its Deadline
	Session        int32       // the session that started it; 0 if it was running in the input
	Requeues       *Requeues   // nil if it was never requeued
	Allocation     *Allocation // nil until it starts
	Start          int64
	End            int64       // of a running job, when it will really end, or Forever
	Deadline       int64       // when its time limit runs out, which is all that a scheduler knows
	Growing        *Growing    // nil until it waits to grow or is suspended
	Suspension     *Suspension // nil unless it is suspended
}

// ID returns the name that users know the job by.
func (j *Job) ID() JobID { return JobID{j.Spec.ID, j.Element} }

// Waits reports whether the job has yet to start.
func (j *Job) Waits() bool { return j.State == Future || j.State == Pending }

// Held reports whether the job waits on hold. A job whose record could not be
// read also has Hold set, so that it does not start, but it does not count as held.
func (j *Job) Held() bool {
	return j.Waits() && j.Spec.Hold && (j.Spec.Notes == nil || j.Spec.Notes.Unread == "")
}

// Ended reports whether the job is done, cancelled or completing.
func (j *Job) Ended() bool { return j.State == Done || j.State == Cancelled || j.State == Completing }

// OnHosts reports whether the job is running or suspended, and so holds something.
func (j *Job) OnHosts() bool { return j.State == Running || j.State == Suspended }

// StuckCompleting reports whether a job is completing on a host that is stuck.
// Any other completing job is done within a minute.
func (s *State) StuckCompleting(job *Job) bool {
	return job.State == Completing &&
		slices.ContainsFunc(job.Allocation.Shares, func(share Share) bool { return s.hardware.hosts[share.Host].Completing })
}

// JobState is where a job is in its life.
type JobState uint8

// The states, as JobStateNames spells them. Their order means nothing.
const (
	Future JobState = iota // until its submit time
	Pending
	Running
	Done
	Cancelled
	Suspended  // see Suspension
	Completing // it has ended and holds nothing, but its hosts are still clearing up after it
)

const jobStates = int(Completing) + 1

// JobStateNames lists the spelling of each JobState, by value.
func JobStateNames() []string {
	return []string{"future", "pending", "running", "done", "cancelled", "suspended", "completing"}
}

func (s JobState) String() string { return JobStateNames()[s] }

func (s *State) setState(ref Ref, state JobState) *Job {
	job := s.jobs.Edit(int(ref))
	s.counts[job.State]--
	s.counts[state]++
	job.State = state
	return job
}

// A JobRecord describes a job, or those elements of an array that are in one
// state. Records with the same ID have different elements.
type JobRecord struct {
	JobSpec
	Elements []int32 // nil for a job that is no array
	Run      *RunRecord
	// Cancelled, with no Run, describes a job that never started.
	Cancelled bool
	Requeues  Requeues
	// Accrued is when a waiting job began to gain age. With nil, it begins once it is eligible.
	Accrued *int64
}

// Requeues is what a job keeps from the runs that were cut short.
type Requeues struct {
	AtHead   bool  // it goes before every other pending job
	Progress int64 // the most seconds that it had run when it was preempted
	Stuck    int   // how often it was preempted without having run longer than Progress
}

// A RunRecord says where and when a described job runs, or ran.
type RunRecord struct {
	Queue string // the one of its queues that it runs in; empty is the highest
	Start int64
	Ended bool
	End   int64
	Hosts []HostShare // empty if the job's hosts are not in the cluster
	// Shared, if not nil, is what it holds of shared resources, in place of
	// what its requirement says.
	Shared  []Amount
	Grown   int   // the steps of Grow that are behind it, and counted in what it holds
	Stopped int64 // seconds spent waiting to grow or in earlier suspensions, which do not count as running
	// Suspended, if not nil, is when it was suspended. On hold, the job does not resume by itself.
	Suspended  *int64
	Completing bool // of a job that has ended
	// NoticeEnds, if not nil, is when its grace time ends and it is preempted.
	NoticeEnds *int64
}

// A HostShare is a described job's part on one host.
type HostShare struct {
	Host  string
	Slots int // 0 on every host: split the job's slots by its ptile, or evenly
	// Holds, if not nil, is all that it holds there, in place of what its requirement
	// says. It includes the slots, and gpu as well as a kind such as gpu.a100.
	Holds []Amount
	Kept  int // with Holds, of a suspended job: those of its slots that no other job has taken
	// Binding counts only beside Holds.
	Binding Binding
}
