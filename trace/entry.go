package trace

import "math/bits"

// A Verdict is what a scan found on one host. Verdicts combine: a host can be
// short of memory and over a limit.
type Verdict uint8

// The verdicts, as VerdictNames spells them.
const (
	Accepted  Verdict = 1 << iota
	Select            // ruled out by the select expression, its queue or its state
	Shortfall         // too little free
	Limit             // a limit forbids it
	Claimed           // taken by an earlier position
	Internal          // not judged; says nothing about the host

	VerdictKinds = iota
)

// VerdictNames lists the spelling of each Verdict, by bit.
func VerdictNames() []string {
	return []string{"accepted", "select", "shortfall", "limit", "claimed", "internal"}
}

// Names spells each verdict of the set.
func (v Verdict) Names() []string {
	var names []string
	for ; v != 0; v &= v - 1 {
		names = append(names, VerdictNames()[bits.TrailingZeros8(uint8(v))])
	}
	return names
}

// A Phase is the step that gave a Select, Shortfall or Limit verdict.
type Phase uint8

// The phases, as PhaseNames spells them.
const (
	NoPhase   Phase = iota
	Prefilter       // facts that do not change as jobs come and go
	PerHost         // what the host has free
)

// PhaseNames lists the spelling of each Phase, by value.
func PhaseNames() []string { return []string{"", "prefilter", "perhost"} }

func (p Phase) String() string { return PhaseNames()[p] }

// A PathKind is one level of a requirement.
type PathKind uint8

// The levels, as PathNames spells them.
const (
	NoPath PathKind = iota
	PathSingle
	PathCompound
	PathAlternative
	PathMember
)

// PathNames lists the spelling of each PathKind, by value.
func PathNames() []string { return []string{"", "single", "compound", "alt", "member"} }

func (k PathKind) String() string { return PathNames()[k] }

// A PathStep is the Ith of N at one level.
type PathStep struct {
	Kind PathKind
	I, N int
}

// A Path names the requirement that an entry is about: a single one, or a
// compound or an alternative and then one of its members. Unused steps are zero.
type Path [2]PathStep

// A Type says what an entry is, and so which of its fields count.
type Type uint8

// The types, as TypeNames spells them, each with its fields.
const (
	// ResreqBegin: Text (the requirement), Tasks to MaxTasks; Of members if it
	// is a container; Reason.By is the queue if the job has a choice of several.
	ResreqBegin    Type = iota
	ResreqEnd           // Result; Count members after it were not tried
	AltSkipped          // alternative Number of Of is not tried, for Reason
	AltResult           // alternative Number of Of was chosen; 0 is none
	MemberFailed        // member Number of Of could not be merged; Text is the error
	AttemptReasons      // why a compound failed: Tally, Text (the resources) and Hosts
	CheckEnd            // Result of the cluster-wide check
	NoPlan              // Result is Declined, GeneratorFailed or NoneGenerated; Reason
	PlanBegin           // plan Number has Plan's positions; Tasks of them are the rest, for which no host has room
	PlanDiscarded       // as PlanBegin, and Reason
	PlanNotTried        // as PlanBegin; Text is the error
	PlanEnd             // plan Number's Result; Last is the unfilled position, or 0
	PosBegin            // position Number is of Tasks (and Units of a pooled resource)
	PosEnd              // position Number's Result; Hosts filled it, or Text is the error
	Host                // Hosts is one host: Verdicts, Phase, and Reason unless rows follow
	Commit              // plan Number is committed on Count Hosts
	FinalizeFailed      // plan Number's allocation was not built; Text is the error
	CheckRow            // Reason holds the amounts, whether Result is Met or Unmet
	HostRow             // one Reason of the host before; Verdicts is Shortfall or Limit
	SearchEnd           // no plan is left after Count; Reason says so if one may still exist
	// PosSummary: Count Hosts got Verdicts for Reason, whose Free is the most
	// that any had. If Verdicts is Accepted, they filled positions Number to Last.
	PosSummary
	Rollback // the claims on Count Hosts are given up
	Event    // Reason is something else that bore on the decision: fair share, preemption, a cache
)

// TypeNames lists the spelling of each Type, by value.
func TypeNames() []string {
	return []string{"resreq_begin", "resreq_end", "alt_skipped", "alt_result", "member_failed", "attempt_reasons",
		"check_end", "no_plan", "plan_begin", "plan_discarded", "plan_not_tried", "plan_end", "pos_begin", "pos_end",
		"host", "commit", "finalize_failed", "check_row", "host_row", "search_end", "pos_summary", "rollback", "event"}
}

func (t Type) String() string { return TypeNames()[t] }

// A Result is how a requirement, a check, a plan or a position ended.
type Result uint8

// The results, as ResultNames spells them.
const (
	NoResult Result = iota
	Met             // also: passed, filled
	Unmet
	Errored   // of a position: a host accepted, but could not be claimed
	ScanError // the scan could not start, or stopped
	Declined
	GeneratorFailed
	NoneGenerated
)

// ResultNames lists the spelling of each Result, by value.
func ResultNames() []string {
	return []string{"", "met", "unmet", "error", "scan_error", "declined", "generator_failed", "none_generated"}
}

func (r Result) String() string { return ResultNames()[r] }

// A Run is consecutive positions of one size.
type Run struct{ Tasks, Hosts int }

// An Entry is one line of a record. It holds facts; wording is the renderer's.
type Entry struct {
	Type  Type
	Depth int // a begin opens the next depth, and its end is at the begin's
	Path  Path

	Number, Of, Last       int
	Tasks, MaxTasks, Units int
	Result                 Result
	Plan                   []Run

	Hosts    string // a hostlist; if it ends in "...", it names only the first of Count
	Count    int
	Verdicts Verdict
	Phase    Phase
	Tally    [VerdictKinds]int
	Reason   Reason
	Text     string

	// A host that is refused for several reasons is in several PosSummary entries.
	// Recounted of Count are in an earlier one, and NewHosts lists the others.
	Recounted int
	NewHosts  string
}
