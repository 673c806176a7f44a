// Package cluster is the state of a simulated cluster: hosts, queues, limits,
// reservations and jobs, and the typed changes that alter it.
//
// A Description is what a file says, by name. New checks it and indexes it
// into a State, which is copy-on-write, so that a snapshot costs only what
// later changes. Times are whole seconds and sizes are bytes.
package cluster

import "github.com/whypend/whypend/cluster/resreq"

// Forever is the time that never comes, and the length of what never ends.
// A time added to it does not overflow.
const Forever int64 = 1 << 61

// The bounds on a cluster's size. Past one, input is refused.
const (
	MaxHosts = 1_000_000
	MaxJobs  = 5_000_000
	MaxTasks = 1<<31 - 1
	MaxTime  = 1 << 40 // of a time or a duration other than Forever
	MaxTotal = 1 << 62 // of one resource, summed over the hosts
)

// AllHosts stands for every host wherever a hostlist is expected.
const AllHosts = "all"

// A Description is a whole cluster at one moment, as a file gives it.
type Description struct {
	Setup
	Now     int64 // 0, except in a workload log, which keeps its own clock
	Settled bool  // this moment's session has run already
	Jobs    []JobRecord
	Caches  []CacheEntry
	Usage   []PastUsage
	Ranked  *Ranked // nil if priorities have yet to be worked out, and running jobs to be charged
}

// Setup is all of a cluster that does not change as jobs come and go.
type Setup struct {
	Name         string
	Origin       Origin
	Policy       Policy
	LSF          LSFSettings
	Submit       SubmitRules
	Preemption   Preemption
	Topology     Topology
	Resources    []Resource // New puts slots, mem and gpu first, declared or not
	Hosts        []Host
	Queues       []Queue // the first is the default; with none, New makes one
	Limits       []Limit
	Reservations []Reservation
	Accounts     []Account
	Users        []User
	QOS          []QOS
	Associations []Association
	Members      []Member
	// AccrualLimits bound the pending jobs that gain age at once.
	AccrualLimits []Limit
}

// Origin says where a cluster came from, so that answers can use that
// scheduler's words and own up to what was left out.
type Origin struct {
	Scheduler Scheduler
	Epoch     int64    // time 0 as Unix seconds of the site's wall clock read as UTC; 0 if undated
	Gaps      []string // what is missing or not modelled, and which answers that weakens
	Files     []InputFile
	Omissions []Omission
	Altered   bool // the cluster was changed or run between being read and being described
}

// A Scheduler is the real system that a cluster was read from.
type Scheduler uint8

// A scenario or a workload log has NoScheduler.
const (
	NoScheduler Scheduler = iota
	Slurm
	LSF
)

// LSFSettings are a site's conventions for reading requirements.
type LSFSettings struct {
	Unit    int64 // bytes in a size without a unit; 0 means a megabyte
	PerTask bool  // rusage without a scope counts for each task
}

// The built-in resources.
const (
	SlotsName = "slots"
	MemName   = "mem"
	GPUName   = "gpu"
)

// A Resource is something that jobs hold: on each host, or shared by the cluster.
type Resource struct {
	Name     string
	Size     bool  // amounts are bytes, not a count
	Shared   bool  // cluster-wide, as a licence is
	Total    int64 // of a shared resource
	Unlisted int64 // of a shared resource: in use by no listed job, for ever
	// PartOf names the resource that this is one kind of: gpu.a100 is part of
	// gpu. A host lists both amounts; a job that asks for a part holds as much
	// of the whole, and one that asks for the whole is given some of its parts.
	PartOf  string
	Cache   bool   // units stay on the host under the job's cache key
	Spill   string // the resource that takes evicted units
	Preempt bool   // on_full: preempt
	Shards  bool   // its units are equal shares of the host's GPUs
}

// An Amount is so much of a named resource.
type Amount struct {
	Resource string
	Value    int64
}

// HostState says whether a host takes new jobs.
type HostState uint8

// A draining host keeps its jobs and takes no more.
const (
	HostOK HostState = iota
	HostDrain
	HostDown
	hostRemoved // keeps its index, which ended jobs still refer to
)

// A Host is one machine. Hosts may share their slices, which are never written.
type Host struct {
	Name     string
	Total    []Amount // slots, mem, gpu and others; none of what is not named
	Unlisted []Amount // in use by no listed job, for ever
	Attrs    []Attr
	Threads  int // a core's slots, given out together; 0 means 1
	Weight   int // under PickSlurm, lighter hosts go first
	State    HostState
	Reason   string
	Status   string // of a host that is not OK: the real scheduler's word for its state
	// Completing says that it is stuck clearing up after a job, and so takes no new ones.
	Completing bool
	// Planned says that the real scheduler keeps it for a pending job that may not be listed.
	Planned bool
	// Oversubscribed lets the jobs described on it hold more than it has.
	Oversubscribed bool
	Sockets        int   // they have equal shares of its slots; 0 if they are not known
	SocketGPUs     []int // the GPUs on each socket; empty if they are tied to none
	ReadyAt        int64 // it is powering down, and takes no job before this time; 0 is no bound
}

// An Attr is a fact about a host that select can test. True is the number 1.
type Attr struct {
	Name  string
	Value resreq.Value
}

// Names is a filter. Empty, it admits everyone; "~bo" shuts bo out; with any
// plain name in it, only those are admitted.
type Names []string

// A Queue is an LSF queue or a Slurm partition.
type Queue struct {
	Name               string
	Hosts              string // a hostlist or AllHosts; empty is none
	Priority           int64
	MaxTime            int64 // 0: unlimited
	MinHosts, MaxHosts int   // 0: unbounded
	Users              Names
	Accounts           Names // an account admits those below it
	QOS                Names
	Stopped            bool
	Closed             bool // it runs its jobs, but sbatch and bsub refuse new ones
	Exclusive          bool
	NoExclusive        bool // bsub refuses -x
	Defaults           QueueDefaults
	MaxMemPerCPU       int64 // sbatch adds CPUs to stay within it
	Billing            Billing
	DenyOnLimit        bool // sbatch refuses a job that a limit would never let start
	Sharing            Sharing
	Preempted          Preemptible
	JobFactor          int64 // for PriorityWeights.Queue
}

// QueueDefaults fill what a job leaves out. Req gives each rusage item, span,
// order, same and cu that the job lacks, and its select is added to the job's.
type QueueDefaults struct {
	Time       int64
	Req        *resreq.Requirement
	CPUsPerGPU int   // read by sbatch
	MemPerGPU  int64 // read by sbatch
}

// Per says for whom a limit is counted. Values combine: PerUser|PerHost.
type Per uint8

// PerAll counts all the jobs that the limit covers together.
const (
	PerAll  Per = 0
	PerUser Per = 1 << (iota - 1)
	PerAccount
	PerQueue
	PerHost
	PerJob
)

// A Limit bounds what the jobs that pass its filters may hold at once.
type Limit struct {
	Name     string
	Per      Per
	Users    Names
	Accounts Names // an account covers those below it
	Queues   Names
	QOS      Names
	Hosts    string   // with PerHost, the hosts that it holds on; empty is all
	Max      []Amount // resources, and what LimitCounts names
	Unlisted []Amount // with PerAll: in use by no listed job, for ever
	MaxTime  int64    // of each job; 0: unbounded
	Min      []Amount // the least that each job must hold
	// MaxMinutes bounds amounts times the minutes that jobs have left to run.
	MaxMinutes []Amount
	Budget     Budget
	// MaxSubmitted, if not nil, bounds pending and running jobs together. Only sbatch reads it.
	MaxSubmitted *int
	// Jobs of these QOS, or in these queues, count on the limit but are not held to it.
	ExemptQOS, ExemptQueues Names
	Source                  LimitSource
}

// What a limit can bound besides resources.
const (
	LimitJobs  = "jobs"
	LimitHosts = "hosts"
)

// LimitCounts lists what a limit can bound besides resources. LimitHosts is distinct hosts.
func LimitCounts() []string { return []string{LimitJobs, LimitHosts, LimitBilling} }

// A Reservation keeps hosts, some of their slots, or licences for the jobs that name it. With neither
// users nor accounts it is maintenance, and no job may name it.
type Reservation struct {
	Name       string
	Hosts      string
	Start, End int64
	Every      int64 // it comes again this much later, for ever; 0: once
	Users      Names
	Accounts   Names
	Slots      int      // of each host; 0 is the whole host
	Shared     []Amount // with no hosts, its jobs may use any
	Magnetic   bool     // its users' jobs may use it unasked, if they end before it does
	Flexible   bool     // its jobs may also use other hosts, and start before or after it
	Ahead      int64    // it floats: it always begins this much later than now, whatever Start and End say
	First      bool     // the jobs that name it stand before all others in line, as in Slurm
}

// An Account is a group that jobs are charged to.
type Account struct {
	Name, Parent string
	Shares       int64 // 0 means 1
	Users        Names // who may charge jobs to it
	ShareKind    ShareKind
}

// A User holds what the cluster knows of someone. Users need not be declared.
type User struct {
	Name         string
	Account, QOS string // for a job that names none
	Shares       int64  // 0 means 1
}

// PastUsage is the slot-seconds that ended jobs have charged, as of a time.
type PastUsage struct {
	Account, User string
	Amount, At    int64
}

// A CacheEntry is units left on a host by a job with that cache key.
type CacheEntry struct {
	Host, Resource, Key string
	Units               int64
	Used                int64 // when; the least recently used goes first
}
