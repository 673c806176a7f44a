// Package rule holds every rule that can keep a job from starting, each written once.
//
// There are three lists, each in the order of blame. Gates say whether a job is
// offered to the allocator at all. Cluster rules bound what it may hold in total.
// Host rules bound what it may take on one host.
//
// The host rules have four readers: the untraced scan (Measure), the trace
// (Judge), the funnel (Demands) and the search for a start (NextChange). A new
// rule is one more row, and all four follow.
package rule

import (
	"github.com/whypend/whypend/alloc/internal/avail"
	"github.com/whypend/whypend/alloc/internal/request"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/trace"
)

func gates() []gate {
	return []gate{heldGate(), dependencyGate(), beginGate(), deadlineGate(), queueGate(), throttleGate()}
}

func clusterRules() []clusterRule {
	return []clusterRule{minimumRule(), limitRule(), minutesRule(), sharedRule(), reservedSharedRule(), promisedSlotsRule()}
}

// capacityRule sets the amounts in the room, so every rule that lowers them comes after it.
func hostRules() []hostRule {
	return []hostRule{freeTestRule(), capacityRule(), shardRule(), socketRule(), exclusiveUserRule(), ownSlotsRule(), unreadyRule(),
		reservationRule(), magneticRule(), reservedSlotsRule(), blockRule(), bookedWholeRule(), bookedAmountsRule(), hostLimitRule()}
}

// A gate keeps a job from the allocator.
type gate struct {
	// byQueue says that a decision asks it again for each of the job's queues.
	byQueue bool
	closed  func(r *Rules, job *cluster.Job) bool
	reason  func(r *Rules, job *cluster.Job) trace.Reason
}

// A clusterRule compares what a job would hold in all with what it may.
type clusterRule struct {
	reads request.Reads
	// bears reports whether the rule can matter to a trial. One that cannot costs nothing more.
	bears func(t *Trial) bool
	// check calls addRow for each amount that the rule bounds.
	check func(t *Trial, want Want)
}

// A hostRule bounds what a job may take on one host. Only verdict, bears, reason
// and one of shuts and limit are required.
type hostRule struct {
	verdict trace.Verdict
	reads   request.Reads
	// calendar says that the rule keeps hosts for others at certain times.
	calendar bool
	// bears reports whether the rule can matter to a trial. One that cannot costs nothing more.
	bears func(t *Trial) bool

	// A rule numbers its refusals as it likes. That number, its "index", comes back to culprit and reason.

	// limit lowers amounts in the trial's room, or refuses the host.
	limit func(t *Trial, p *request.Part, host cluster.HostID)
	// shuts is for a rule that refuses whole sets of hosts. It calls shutHosts
	// for each set that is shut during the window.
	shuts func(t *Trial)
	// nextChange returns the next start at which the rule's answer may differ, or Forever.
	nextChange func(t *Trial, host cluster.HostID) int64

	// culprit tells apart refusals that have the same index, such as by who keeps the host.
	culprit func(t *Trial, p *request.Part, host cluster.HostID, index int32) int32
	reason  func(t *Trial, p *request.Part, refusal Refusal) trace.Reason
	// demands returns the rule's rows of the funnel, by the index of its refusals.
	demands func(t *Trial, p *request.Part) []trace.Reason

	number int8 // its place in the list
}

// Rules applies the rules to the jobs of one state.
type Rules struct {
	// Usage must be told of every job that starts or stops.
	Usage Usage

	state   *cluster.State
	view    *avail.View
	catalog *request.Catalog

	// What the cluster uses, so that a rule which it does not use costs nothing.
	uses     cluster.Uses
	reserves reserves
	shards   []cluster.ResourceID

	gates   []gate
	cluster []clusterRule
	hosts   []hostRule
	trial   Trial
	lastMet *cluster.Dependency
}

// New returns the rules for a state.
func New(state *cluster.State, view *avail.View, catalog *request.Catalog) *Rules {
	r := &Rules{Usage: Usage{state: state}, state: state, view: view, catalog: catalog, gates: gates(), cluster: clusterRules(), hosts: hostRules()}
	r.uses, r.reserves, r.shards = state.Uses(), reservesOf(state.Setup()), shardResources(state.Hardware())
	for i := range r.cluster {
		r.cluster[i].reads = r.cluster[i].reads.OrEverything()
	}
	for i := range r.hosts {
		rule := &r.hosts[i]
		rule.number, rule.reads = int8(i), rule.reads.OrEverything()
		if rule.shuts != nil {
			rule.limit = refuseIfShut
		}
	}
	r.trial = Trial{View: view, rules: r, state: state, hardware: state.Hardware()}
	r.trial.Claims.marks = make([]mark, state.Hardware().Len())
	return r
}

// Reads returns all that the rules which bear on a job read, under some assumptions.
func (r *Rules) Reads(ref cluster.Ref, assume avail.Assume) (reads request.Reads) {
	job := r.state.Job(ref)
	for _, queue := range r.catalog.Of(job).Queues {
		if !r.Admits(job, queue, assume) {
			reads |= QueueReads
			continue
		}
		t := r.Begin(ref, queue, assume, nil)
		for _, rule := range t.clusterRules {
			reads |= rule.reads
		}
		for _, rule := range t.hostRules {
			reads |= rule.reads
		}
		if t.needsOwnReservation() {
			reads |= ownReservationReads
		}
	}
	return reads
}
