// Package cluster is the state of a simulated cluster: hosts, queues, limits,
// reservations and jobs, and the typed changes that alter it.
//
// A Description is what a file says, by name. New checks it and indexes it
// into a State, which is copy-on-write, so that a snapshot costs only what
// later changes. Times are whole seconds and sizes are bytes.
//
// A State keeps its jobs in indexes whose keys are made from the job: the
// pending queue, the running jobs by deadline, and the events. So a job is taken
// out before it is changed, and put back afterwards: with withdraw and submit
// while it waits, and with detach and attach while it is on hosts.
package cluster

import (
	"slices"
	"strings"

	"github.com/whypend/whypend/cluster/resreq"
)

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
	Preempt bool   // a job that has no room to grow in it preempts the latest holder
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

// HostStateNames lists the spelling of each HostState, by value.
func HostStateNames() []string { return []string{"ok", "drain", "down"} }

func (s HostState) String() string { return append(HostStateNames(), "removed")[s] }

// A Host is one machine. Hosts may share their slices, which are never written.
type Host struct {
	Name     string
	Total    []Amount // slots, mem, gpu and others; it has none of a resource that is not named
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

// Names is a filter. An empty one admits everyone, and "~bo" shuts bo out. If it
// has any names without a tilde, only those are admitted.
type Names []string

// Admits reports whether the filter lets someone through who goes by these
// names, such as an account and those above it.
func (n Names) Admits(names ...string) bool {
	listed, open := false, true
	for _, entry := range n {
		name, excluded := strings.CutPrefix(entry, "~")
		matches := slices.Contains(names, name)
		if excluded && matches {
			return false
		}
		listed, open = listed || matches, open && excluded
	}
	return listed || open
}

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
