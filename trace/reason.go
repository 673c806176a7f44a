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

	Short        // Need of Resource, Free free; Max is the total of a shared resource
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

	// Released values never change, so a new kind goes here, whatever its topic. Give it a row in reasonRows.

	OverMinutes     // as OverLimit, of Resource times the minutes that jobs have left to run
	OverBudget      // as OverLimit, in minutes of Resource; Free is what is not spent, and is negative if more has been
	BudgetCommitted // as OverBudget, where enough is not spent; Free is what running jobs cannot use
	UnderLimit      // limit By wants a job to hold Need of Resource, and it has Free
	OtherUser       // the host is for one user at a time, and a user other than Detail has it
	NotReady        // the host is powering down, and takes no job before At
	ReservedAmount  // as Short; Free is what is left beside reservation By, from At to Until
	ReservationFull // as Short, of the Max slots that the job's own reservation By has on the host
	SocketBound     // as Short, with at most Max from each socket: a bound of queue By, or else the job's own
	FarFromGPU      // as Short; Free is the slots on the sockets of free GPUs
	GPUInShards     // as Short; Free is the GPUs with no shard in use
	ShardsApart     // as Short; Free is the most shards on one GPU
	PastDeadline    // to end by Until, the job must start by At
	PreemptCancels  // as Preempted, and the job is cancelled
	PreemptSuspends // as Preempted, and the job is suspended
	GraceTime       // job By, of queue Detail and running since At, is preempted when its notice ends, at Until
	StillExempt     // as GraceTime, and it cannot be preempted before Until
	// Scattered is Need hosts, of which at most Free lie as the topology wants. By is that rule:
	// "tree", Max "switches" until Until, a "block" of Max hosts, or each "segment" of Max hosts.
	Scattered
	OutsideChoice // the topology keeps this plan to hosts By
	BackfillBound // backfill looks at only Max jobs by the setting Detail, and job By is ahead and found no room

	reasonKinds = iota
)

// A Topic is what a kind of reason is about.
type Topic uint8

// The topics. NoReason has none.
const (
	NoTopic    Topic = iota
	AboutRoom        // too little room
	AboutHost        // a host that will not do
	AboutPlan        // a plan that will not do
	AboutGate        // a job that is not offered to the allocator, or not let into its reservation
	AboutEvent       // something that happened
)

type reasonRow struct {
	name  string
	topic Topic
}

func reasonRows() [reasonKinds]reasonRow {
	return [reasonKinds]reasonRow{
		Short:               {"short", AboutRoom},
		Promised:            {"promised", AboutRoom},
		Reserved:            {"reserved", AboutRoom},
		QueueBlocked:        {"queue_blocked", AboutRoom},
		OverLimit:           {"over_limit", AboutRoom},
		OverMinutes:         {"over_minutes", AboutRoom},
		OverBudget:          {"over_budget", AboutRoom},
		BudgetCommitted:     {"budget_committed", AboutRoom},
		UnderLimit:          {"under_limit", AboutRoom},
		HostState:           {"host_state", AboutHost},
		OutsideQueue:        {"outside_queue", AboutHost},
		OutsideHosts:        {"outside_hosts", AboutHost},
		Excluded:            {"excluded", AboutHost},
		OutsideReservation:  {"outside_reservation", AboutHost},
		OutsideGroup:        {"outside_group", AboutHost},
		Mismatch:            {"mismatch", AboutHost},
		MismatchFree:        {"mismatch_free", AboutHost},
		Rejected:            {"rejected", AboutHost},
		ClaimedBy:           {"claimed_by", AboutHost},
		KeptFor:             {"kept_for", AboutHost},
		Failure:             {"failure", AboutHost},
		UnknownResource:     {"unknown_resource", AboutPlan},
		TooFewHosts:         {"too_few_hosts", AboutPlan},
		TooFewTasks:         {"too_few_tasks", AboutPlan},
		RequiredHost:        {"required_host", AboutPlan},
		NoneFound:           {"none_found", AboutPlan},
		PlanLimit:           {"plan_limit", AboutPlan},
		Held:                {"held", AboutGate},
		Dependency:          {"dependency", AboutGate},
		DependencyNever:     {"dependency_never", AboutGate},
		Begin:               {"begin", AboutGate},
		Throttle:            {"throttle", AboutGate},
		QueueUnknown:        {"queue_unknown", AboutGate},
		QueueStopped:        {"queue_stopped", AboutGate},
		QueueShutsOut:       {"queue_shuts_out", AboutGate},
		QueueTime:           {"queue_time", AboutGate},
		QueueMaxHosts:       {"queue_max_hosts", AboutGate},
		QueueMinHosts:       {"queue_min_hosts", AboutGate},
		AccountShutsOut:     {"account_shuts_out", AboutGate},
		ReservationUnknown:  {"reservation_unknown", AboutGate},
		ReservationShutsOut: {"reservation_shuts_out", AboutGate},
		ReservationInactive: {"reservation_inactive", AboutGate},
		FairShare:           {"fair_share", AboutEvent},
		Preempted:           {"preempted", AboutEvent},
		CacheReused:         {"cache_reused", AboutEvent},
		CacheEvicted:        {"cache_evicted", AboutEvent},
		CacheSpilled:        {"cache_spilled", AboutEvent},
		PreemptCancels:      {"preempt_cancels", AboutEvent},
		PreemptSuspends:     {"preempt_suspends", AboutEvent},
		GraceTime:           {"grace_time", AboutEvent},
		StillExempt:         {"still_exempt", AboutEvent},
		Scattered:           {"scattered", AboutPlan},
		OutsideChoice:       {"outside_choice", AboutHost},
		RunningSince:        {"running_since", AboutEvent},
		OtherUser:           {"other_user", AboutRoom},
		NotReady:            {"not_ready", AboutRoom},
		ReservedAmount:      {"reserved_amount", AboutRoom},
		ReservationFull:     {"reservation_full", AboutRoom},
		SocketBound:         {"socket_bound", AboutRoom},
		FarFromGPU:          {"far_from_gpu", AboutRoom},
		GPUInShards:         {"gpu_in_shards", AboutRoom},
		ShardsApart:         {"shards_apart", AboutRoom},
		PastDeadline:        {"past_deadline", AboutGate},
		BackfillBound:       {"backfill_bound", AboutRoom},
	}
}

// ReasonNames lists the spelling of each ReasonKind, by value.
func ReasonNames() (names []string) {
	for _, row := range reasonRows() {
		names = append(names, row.name)
	}
	return names
}

func (k ReasonKind) String() string { return reasonRows()[k].name }

// Topic returns what the kind is about.
func (k ReasonKind) Topic() Topic { return reasonRows()[k].topic }

// IsLimit reports whether the reason's By is a limit.
func (k ReasonKind) IsLimit() bool {
	return k == OverLimit || k == OverMinutes || k == OverBudget || k == BudgetCommitted || k == UnderLimit
}
