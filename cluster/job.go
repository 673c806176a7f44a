package cluster

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/whypend/whypend/cluster/resreq"
)

// NoElement is the Element of a job that is no array, and of a whole array.
const NoElement = -1

// A JobID names a job, a whole array, or one element of an array.
type JobID struct {
	Number  int64
	Element int32
}

// WholeJob returns the id of a plain job or of a whole array.
func WholeJob(number int64) JobID { return JobID{number, NoElement} }

func (id JobID) String() string {
	number := strconv.FormatInt(id.Number, 10)
	if id.Element == NoElement {
		return number
	}
	return number + "[" + strconv.Itoa(int(id.Element)) + "]"
}

// ParseJobID reads 7, 12[3] or 12_3.
func ParseJobID(text string) (JobID, error) {
	number, element, isElement := strings.Cut(text, "_")
	if inner, closed := strings.CutSuffix(text, "]"); closed && strings.Contains(inner, "[") {
		number, element, isElement = strings.Cut(inner, "[")
	}
	n, err := strconv.ParseUint(number, 10, 62)
	id := WholeJob(int64(n))
	if err == nil && isElement {
		n, err = strconv.ParseUint(element, 10, 31)
		id.Element = int32(n)
	}
	if err != nil {
		return JobID{}, fmt.Errorf("%.40q is not a job id; expected one like 7, 12[3] or 12_3", text)
	}
	return id, nil
}

// An Ask is the part of a job that decides where it fits. The allocator
// prepares an Ask once, for all the jobs that have an equal one.
type Ask struct {
	MinSlots, MaxSlots int // tasks, one slot each; 0 means 1, or the members' sum
	Req                *resreq.Requirement
	Queue              string // empty is the default; "a,b" is either
	Hosts              string // a hostlist of the only hosts allowed
	Reservation        string
	CacheKey           string
	Exclusive          bool
	ExclusiveUser      bool // no other user's job may be on its hosts
	Oversubscribe      bool // it shares its slots, in a queue that allows that on request
	Fault              Fault
	Switches           int // the most leaf switches that it waits for; 0 is any
	Segment            int // the hosts of each piece that must lie in one block; 0 is all of it
}

// A Fault makes a job's decision go wrong, so that the error paths can be seen.
type Fault uint8

// The faults, as FaultNames spells them.
const (
	NoFault       Fault = iota
	FaultHang           // the decision blocks until it is given up
	FaultPanic          // the task panics
	FaultDecline        // the allocator declines the requirement
	FaultGenerate       // the plan generator fails
	FaultPlan           // a plan cannot be tried
	FaultScan           // a host scan stops
	FaultClaim          // an accepted host cannot be claimed
	FaultMerge          // a placed member cannot be merged with the others
	FaultFinalize       // the allocation cannot be built
	FaultArena          // the record's arena may not grow
)

// FaultNames lists the spelling of each Fault, by value.
func FaultNames() []string {
	return []string{"none", "hang", "panic", "decline", "generate", "plan", "scan", "claim", "merge", "finalize", "arena"}
}

func (f Fault) String() string { return FaultNames()[f] }

// A JobSpec is a job as it was submitted. In a State it is immutable, and the
// elements of an array share one.
type JobSpec struct {
	ID                       int64
	Name, User, Account, QOS string
	Ask
	Priority int64
	Submit   int64
	Begin    int64 // not before this time; 0 is no bound
	Time     int64 // the limit; 0: the queue's default; Forever: unlimited
	Runtime  int64 // 0: the limit
	TimeMin  int64 // the shortest limit that it takes to start sooner; 0: only its own
	FinishBy int64 // its deadline: it starts only if it can end by then; 0 is no bound
	Throttle int   // the most elements of its array that run at once; 0: any
	Hold     bool
	Fails    bool // it ends badly
	After    *Dependency
	Grow     []Growth // in order of After
	Notes    *Notes

	NoRequeue  bool  // it is cancelled where it would be requeued
	SwitchWait int64 // how long it waits for its Switches; 0 is the longest allowed

	// These two count only under multifactor priority.
	Nice          int64
	FixedPriority bool // Priority stays as it is
}

// Notes are what the real scheduler and the readers know of a job. They shape how an answer is told, and never where a job runs.
type Notes struct {
	Reason     string   // the real scheduler's reason for the wait
	Estimate   *int64   // the real scheduler's estimate of the start
	PlannedOn  string   // the hostlist that the real scheduler keeps for it from then
	Eligible   *int64   // when a hold, a dependency or a begin time let it go, if that was after it came
	RealStart  *int64   // in a replayed history, when it really started
	Unread     string   // why little is known of it, as a clause; its other fields are then no more than guesses
	Unmodelled []string // what the job asks for that the simulation leaves out
	Defaults   []string // what the submit command filled in, and from where
	Refused    []string // why the real submit command would not take it
	OtherIDs   []string // that the real scheduler also knows it by, such as an array element's own number
	Options    []string // what it asks of the hosts, as that command's options: "--gpus=a100:2", "-R=span[hosts=1]"
	Points     *Points  // the real scheduler's parts of its priority
}

// A Dependency is what must have happened before a job may start.
type Dependency struct {
	Conditions []Condition
	Either     bool // one condition is enough
}

// A Condition is on one job, or on all the elements of an array. One on an
// unknown job is never met.
type Condition struct {
	Kind ConditionKind
	Job  JobID
}

// A ConditionKind is what a Condition waits for.
type ConditionKind uint8

// The kinds, as ConditionNames spells them. A Singleton is given AfterAny
// on the earlier, unfinished jobs of its user and name, and is itself always met.
const (
	AfterOK ConditionKind = iota
	AfterAny
	AfterNotOK
	AfterStart
	Singleton
)

// ConditionNames lists the spelling of each ConditionKind, by value.
func ConditionNames() []string { return []string{"ok", "any", "notok", "start", "singleton"} }

func (k ConditionKind) String() string { return ConditionNames()[k] }

// A Growth asks for more on each of a job's hosts after so much running.
type Growth struct {
	After int64
	More  []Amount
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

// A JobRecord describes a job, or those elements of an array that are in one
// state. Records with the same ID have different elements.
type JobRecord struct {
	JobSpec
	Elements []int32 // nil for a job that is no array
	Run      *RunRecord
	// Cancelled with no Run is a job that never started.
	Cancelled bool
	Requeues  Requeues
	// Accrued is since when a waiting job gains age. With nil it does once it may.
	Accrued *int64
}

// Requeues is what being preempted has left on a job.
type Requeues struct {
	AtHead   bool  // it goes before every other pending job
	Progress int64 // the most seconds that it had run when it was preempted
	Stuck    int   // times that it was preempted without passing Progress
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
	// Suspended, if not nil, is since when. On hold, the job does not resume by itself.
	Suspended  *int64
	Completing bool // of a job that has ended
	// NoticeEnds, if not nil, is when it is preempted, having been given notice.
	NoticeEnds *int64
}

// A HostShare is a described job's part on one host.
type HostShare struct {
	Host  string
	Slots int // 0 on every host: split the job's slots by its ptile, or evenly
	// Holds, if not nil, is all that it holds there, slots and the whole of
	// each part included, in place of what its requirement says.
	Holds []Amount
	Kept  int // with Holds, of a suspended job: those of its slots that no other job has taken
	// Binding counts only beside Holds.
	Binding Binding
}
