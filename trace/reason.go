package trace

// A Reason keeps the facts of a refusal, so that they can be worded, compared
// and subtracted. Its Kind says which fields count.
type Reason struct {
	Kind       ReasonKind
	Resource   string
	Size       bool // the amounts are bytes
	Need, Free int64
	Max        int64
	By         string // the job, limit, queue, reservation or expression at fault
	Detail     string
	At, Until  int64
}

// A ReasonKind is one way to be refused.
type ReasonKind uint8

// The kinds, as ReasonNames spells them, each with its fields.
const (
	NoReason ReasonKind = iota

	// Too little room.

	Short        // Need of Resource, Free free, of a capacity of Max
	Promised     // as Short; Free is what is left beside job By's promised start At. No Resource: the host is kept whole
	Reserved     // reservation By holds it from At to Until
	QueueBlocked // job By found no room ahead, and with no backfill none may pass it
	OverLimit    // limit By leaves Free of its Max for Detail ("user ana"); Resource may be jobs, hosts or time

	// A host that will not do.

	HostState          // By is drain or down, for the reason Detail
	OutsideQueue       // By
	OutsideHosts       // the job is allowed hosts By only
	Excluded           // the job excludes hosts By
	OutsideReservation // By
	OutsideGroup       // this plan is for hosts where By ("rack=r1")
	Mismatch           // expression By is false; Detail lists their values of Resource, "" if they have none
	MismatchFree       // expression By is false; Free of Resource is free
	Rejected           // by the extender, which said Detail
	ClaimedBy          // position Need took it, in member Max if that is another member
	KeptFor            // it is kept for position Need, or for member Max
	Failure            // Detail is the error

	// A plan that will not do.

	UnknownResource // Resource
	TooFewHosts     // Need hosts, but Free match
	TooFewTasks     // Need hosts, but the Free tasks do not go round
	RequiredHost    // host By must be among those chosen
	NoneFound       // the search was not exhaustive
	PlanLimit       // the search stopped at Max plans

	// A job that is not offered to the allocator.

	Held
	Dependency      // on job By, of kind Detail
	DependencyNever // as Dependency, and it can never be met
	Begin           // At
	Throttle        // array By may run Max elements at once
	QueueUnknown    // By; Detail is the nearest name
	QueueStopped    // By
	QueueShutsOut   // queue By does not admit Detail ("user ana")
	QueueTime       // queue By allows Max seconds; Need
	QueueMaxHosts   // queue By allows Max hosts; Need
	QueueMinHosts   // queue By wants at least Max hosts; the job has at most Need
	AccountShutsOut // account By does not admit user Detail

	// The job's own reservation.

	ReservationUnknown  // By; Detail is the nearest name
	ReservationShutsOut // By does not admit user Detail
	ReservationInactive // By begins At; if it is over, At is 2^61

	// Events.

	FairShare    // Detail ("user ana") has used Need slot-seconds, with Max shares
	Preempted    // job By, of queue Detail and running since At, is requeued
	CacheReused  // Need of Resource under key By, on host Detail
	CacheEvicted // as CacheReused
	CacheSpilled // as CacheEvicted, and the units went to the resource's spill
	RunningSince // the job was already running in the input, since At
)

// ReasonNames lists the spelling of each ReasonKind, by value.
func ReasonNames() []string {
	return []string{"", "short", "promised", "reserved", "queue_blocked", "over_limit",
		"host_state", "outside_queue", "outside_hosts", "excluded", "outside_reservation", "outside_group", "mismatch", "mismatch_free",
		"rejected", "claimed_by", "kept_for", "failure",
		"unknown_resource", "too_few_hosts", "too_few_tasks", "required_host", "none_found", "plan_limit",
		"held", "dependency", "dependency_never", "begin", "throttle", "queue_unknown", "queue_stopped", "queue_shuts_out",
		"queue_time", "queue_max_hosts", "queue_min_hosts", "account_shuts_out",
		"reservation_unknown", "reservation_shuts_out", "reservation_inactive",
		"fair_share", "preempted", "cache_reused", "cache_evicted", "cache_spilled", "running_since"}
}

func (k ReasonKind) String() string { return ReasonNames()[k] }
