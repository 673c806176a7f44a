// Package resreq is the resource requirement language: LSF's, with the few
// additions that Slurm's options need. Every way to ask for resources compiles
// to a Requirement, so the allocator knows nothing of either scheduler.
//
// A Requirement is immutable once built; jobs with the same text share one.
package resreq

// A Requirement holds one term, or alternatives to try in order.
// The nil Requirement asks for nothing but slots.
type Requirement struct {
	Terms []Term
}

// A Term is a single requirement, or members that must all be placed.
type Term struct {
	Members []Member // exactly one, with no count, unless Compound
	// Compound is set for the "N*{...} + {...}" form, even with one member.
	Compound bool
	Same     []string // attributes on which the hosts of all members agree
}

// A Member is a number of tasks under a single requirement.
type Member struct {
	Count int // 0: the tasks that the other members leave
	Single
}

// A Single requirement says which hosts will do, what is held on them, and how
// the tasks are spread.
type Single struct {
	Select *Expr // nil matches every host
	Order  []OrderKey
	Usage  []Usage
	Span   Span
	Same   []string
	Units  ComputeUnits
	Place  Place
}

// An OrderKey sorts hosts by what they have free of a resource, most first.
type OrderKey struct {
	Resource string
	Reverse  bool
}

// A Usage is an amount of a resource that is held for the whole run.
type Usage struct {
	Resource string
	Amount   int64 // bytes for a size
	Size     bool  // the amount is printed with a unit
	All      bool  // mem=all: the host's whole capacity; Amount is 0
	Scope    Scope
}

// A Scope is what a Usage's amount is counted for.
type Scope uint8

// The first three scopes are LSF's; the others are Slurm's.
const (
	PerHost  Scope = iota // /host
	PerTask               // /task
	PerJob                // /job: shared out in proportion to the tasks
	PerSlot               // /slot: each slot taken, after rounding to cores or a whole host
	PerBlock              // /block: each Span.Block tasks, which is one Slurm task
	Pooled                // /any: a total, split in any way, at least one on each host
	PerUnit               // /unit: each unit of the Pooled resource
)

// A Span says how tasks are spread over hosts. The zero Span allows any split.
// Block combines with the others: span[hosts=3:block=4].
type Span struct {
	MinHosts, MaxHosts int  // hosts=N-M; both 0 if open
	Tile               int  // ptile=N
	TileHost           bool // ptile='!'
	Block              int  // block=N
	Stripe             bool // stripe, stripe=N
	StripeMax          int
}

// ComputeUnits bounds how many values of an attribute the hosts may have.
// The zero value is no cu section.
type ComputeUnits struct {
	Attribute string
	Max       int // 0: any number
}

// Place is the place[...] section, whypend's own, for what a Slurm job or one
// component of it can ask and LSF's language cannot say.
type Place struct {
	Queue     string // queue=NAME: the hosts of this queue, not the job's
	Include   string // include=HOSTLIST: hosts that must be among those chosen
	Exclude   string // exclude=HOSTLIST
	Exclusive bool   // exclusive: idle hosts only, and all their slots and GPUs
	Cores     bool   // cores: each task takes all the threads of a core
	Bind      bool   // bind: its slots must be on the sockets of its GPUs
	PerSocket int    // socket=N: the most tasks on one socket; 0 is any
}

// OnSockets reports whether it matters which sockets a job's slots are on.
func (p *Place) OnSockets() bool { return p.Bind || p.PerSocket > 0 }
