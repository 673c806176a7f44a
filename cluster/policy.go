package cluster

// Policy is how the scheduler behaves. The zero Policy is the default one.
type Policy struct {
	Order    Order
	Backfill Backfill
	Pick     Pick
	Preempt  Preempt
	Keep     Keep
	Depth    int   // the most promises in a session; 0 means DefaultDepth
	Window   int64 // no start is promised that is further off; 0 is any
	Plans    Plans // which release of Slurm it plans like, where it plans as Slurm does
	HalfLife int64 // of fair-share usage; 0 means DefaultHalfLife

	Weights PriorityWeights // under OrderPriority
	Bounds  BackfillBounds
}

// Values of Policy.Depth and Policy.HalfLife.
const (
	DefaultDepth    = 1000
	DepthAll        = MaxJobs
	DefaultHalfLife = 7 * 24 * 3600
)

// BackfillBounds keep backfill from some jobs. Each is off at 0.
type BackfillBounds struct {
	// Backfill looks at only so many waiting jobs of each user, queue and so on.
	// A job past that starts only if no job ahead of it waits for its queue's hosts.
	PerUser, PerQueue, PerUserInQueue, PerAssoc int
	// A job that has been eligible for less time, or has a lower priority, gets no promise.
	MinAge, MinPriority int64
}

// Order is the order of the pending queue.
type Order uint8

// The orders, as OrderNames spells them.
const (
	OrderPriority Order = iota
	OrderFCFS
	OrderFairShare
)

// OrderNames lists the spelling of each Order, by value.
func OrderNames() []string { return []string{"priority", "fcfs", "fairshare"} }

func (o Order) String() string { return OrderNames()[o] }

// Backfill is what a session does about a job that finds no room.
type Backfill uint8

// The backfill policies, as BackfillNames spells them.
const (
	BackfillEasy Backfill = iota
	BackfillNone
	BackfillGreedy
	BackfillConservative
)

// BackfillNames lists the spelling of each Backfill, by value.
func BackfillNames() []string { return []string{"easy", "none", "greedy", "conservative"} }

func (b Backfill) String() string { return BackfillNames()[b] }

// Pick is the order in which hosts are scanned.
type Pick uint8

// The pick policies, as PickNames spells them.
const (
	PickFirst Pick = iota
	PickPack
	PickSpread
	PickSlurm
)

// PickNames lists the spelling of each Pick, by value.
func PickNames() []string { return []string{"first", "pack", "spread", "slurm"} }

func (p Pick) String() string { return PickNames()[p] }

// Preempt says whom a job may preempt: no one, the jobs of lower queues, or those that its QOS lists.
type Preempt uint8

// The preemption policies, as PreemptNames spells them.
const (
	PreemptOff Preempt = iota
	PreemptRequeue
	PreemptByQueue // Slurm's preempt/partition_prio
	PreemptByQOS   // Slurm's preempt/qos
)

// PreemptNames lists the spelling of each Preempt, by value.
func PreemptNames() []string { return []string{"off", "requeue", "queue", "qos"} }

func (p Preempt) String() string { return PreemptNames()[p] }

// Ranked reports whether the policy is one of Slurm's two, under which queues or
// QOS say how their jobs are preempted, and promises count possible victims as gone.
func (p Preempt) Ranked() bool { return p == PreemptByQueue || p == PreemptByQOS }

// Keep is what a promise holds.
type Keep uint8

// What a promise can hold, as KeepNames spells it.
const (
	KeepAmounts Keep = iota
	KeepHosts
)

// KeepNames lists the spelling of each Keep, by value.
func KeepNames() []string { return []string{"amounts", "hosts"} }

func (k Keep) String() string { return KeepNames()[k] }

// Plans is the first release of Slurm whose backfill plans in a certain way.
type Plans uint8

// The ways, as PlansNames spells them.
const (
	Plans2205 Plans = iota
	Plans2411
	Plans2505
)

// PlansNames lists the spelling of each Plans, by value.
func PlansNames() []string { return []string{"slurm-22.05", "slurm-24.11", "slurm-25.05"} }

// EndsEarlierJobsAtOnce reports whether, at each start that it tries, backfill
// first takes away all the running jobs that end before it.
func (p Plans) EndsEarlierJobsAtOnce() bool { return p == Plans2411 || p == Plans2505 }

// WaitsOnlyForOwnHosts reports whether a plan starts once the jobs on its own
// hosts have ended, and not all the jobs of their batch.
func (p Plans) WaitsOnlyForOwnHosts() bool { return p == Plans2505 }
