package cluster

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/whypend/whypend/cluster/resreq"
)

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

// Notes are what the real scheduler and the readers know of a job. They shape
// how an answer is told, and never where a job runs.
type Notes struct {
	Reason     string   // the real scheduler's reason for the wait
	Estimate   *int64   // the real scheduler's estimate of the start
	PlannedOn  string   // the hostlist that the real scheduler keeps for it from the Estimate on
	Eligible   *int64   // when a hold, a dependency or a begin time let it go, if that was after its submission
	RealStart  *int64   // in a replayed history, when it really started
	Unread     string   // why little is known of it, as a clause; its other fields are then no more than guesses
	Unmodelled []string // what the job asks for that the simulation leaves out
	Defaults   []string // what the submit command filled in, and from where
	Refused    []string // why the real submit command would not take it
	OtherIDs   []string // the real scheduler's other ids for it, such as an array element's own number
	Options    []string // what it asks of the hosts, as options of the submit command: "--gpus=a100:2", "-R=span[hosts=1]"
	Points     *Points  // the real scheduler's parts of its priority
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

// An Owner is whom a job counts against.
type Owner struct{ User, Account, QOS string }

// Owner returns whom the job counts against.
func (s *JobSpec) Owner() Owner { return Owner{s.User, s.Account, s.QOS} }

// Plain reports whether the Ask is for a number of slots and nothing else.
func (a *Ask) Plain() bool {
	return a.Req == nil && a.MaxSlots <= max(1, a.MinSlots) && a.Hosts == "" && a.Reservation == "" && !a.Exclusive && a.Fault == NoFault
}

// conditional reports whether a dependency, a begin time, a deadline or a throttle bears on when the job may start.
func (s *JobSpec) conditional() bool {
	return s.After != nil || s.Begin != 0 || s.FinishBy != 0 || s.Throttle > 0
}

// Refused reports whether the real scheduler would not have taken the job.
// Such a job is kept on hold, and a release lets it run as if it were corrected.
func (s *JobSpec) Refused() bool { return s.Hold && s.Notes != nil && len(s.Notes.Refused) > 0 }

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

// An askKey is what jobs with one AskID have in common: an Ask, and the bounds of a queue that their QOS lifts.
type askKey struct {
	Ask
	Lifts
}

func (s *State) askID(spec *JobSpec) int32 {
	s.noteUses(&spec.Ask)
	return s.asks.Number(askKey{spec.Ask, s.rules.LiftsOf(spec.QOS)})
}

// withDefaults fills in the user's default account and QOS, and moves a submit time
// that is after the job's start back to it. It returns a copy if it changes anything.
func (s *State) withDefaults(spec *JobSpec, run *RunRecord) *JobSpec {
	edit := func() *JobSpec {
		spec = new(*spec)
		return spec
	}
	if (spec.Account == "" || spec.QOS == "") && len(s.rules.Users)+len(s.rules.Associations) > 0 {
		account, qos := s.rules.DefaultsFor(cmp.Or(s.rules.users[spec.User], &User{Name: spec.User}), spec.Account, spec.Queue)
		if qos = cmp.Or(spec.QOS, qos); account != spec.Account || qos != spec.QOS {
			edit()
			spec.Account, spec.QOS = account, qos
		}
	}
	if run != nil && spec.Submit > run.Start {
		edit().Submit = run.Start
	}
	return spec
}

// checkSpec refuses what is malformed. A job that merely can never run is accepted.
func (s *State) checkSpec(spec *JobSpec) error {
	switch {
	case spec.ID < 0:
		return errors.New("an id cannot be negative")
	case spec.MinSlots < 0 || max(spec.MinSlots, spec.MaxSlots) > MaxTasks || spec.MaxSlots != 0 && spec.MaxSlots < spec.MinSlots:
		return fmt.Errorf("slots must be from 1 to %d, the lower bound first", MaxTasks)
	case spec.Time < 0 || spec.Runtime < 0 || spec.TimeMin < 0:
		return errors.New("a time limit or a run time cannot be negative")
	}
	// The durations may be Forever, which the remainder turns into 0.
	for _, time := range [...]int64{spec.Submit, spec.Begin, spec.FinishBy, spec.TimeMin % Forever, spec.Time % Forever, spec.Runtime % Forever} {
		if time > MaxTime || time < -MaxTime {
			return errors.New("a time is past the limit of 2^40 seconds")
		}
	}
	for i, step := range spec.Grow {
		if step.After < 0 || i > 0 && step.After < spec.Grow[i-1].After {
			return errors.New("grow: steps must be in order of time, from 0 on")
		}
		for _, more := range step.More {
			if _, err := s.hardware.hostResource(more.Resource); err != nil {
				return fmt.Errorf("grow: %w", err)
			}
		}
	}
	if spec.Req == nil {
		return nil
	}
	_, _, err := spec.Req.Size(spec.MinSlots, max(spec.MinSlots, spec.MaxSlots))
	return err
}
