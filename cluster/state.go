package cluster

import (
	"slices"

	"github.com/google/btree"

	"github.com/whypend/whypend/cluster/internal/cow"
)

// State is all that a cluster's future depends on. One goroutine at a time may
// use it; Clone counts as writing.
type State struct {
	hardware *Hardware
	rules    *rules

	began, now int64
	quietSince int64 // when a job last came, started or ended, or a change was applied
	wake       int64 // see WakeAt
	session    int
	due        bool // something has changed since the last session
	altered    bool // a change other than AddJob has been applied

	free       []cow.Array[int64] // by resource, then host
	sharedFree []int64            // by resource
	openSlots  int64              // free on the hosts that are up
	tenants    cow.Array[Tenant]  // by host
	caches     *btree.BTreeG[Cached]

	jobs   cow.Array[Job] // by Ref
	ids    *btree.BTreeG[idEntry]
	counts [jobStates]int
	last   JobID                // see Last
	asks   cow.Interner[askKey] // gives the AskIDs
	owners cow.Interner[Owner]  // gives the OwnerIDs
	uses   Uses                 // what the jobs have asked for

	usage   cow.Array[pastUsage]   // by payerOf
	bills   cow.Array[runningBill] // by OwnerID
	ranks   cow.Array[jobRank]     // by Ref, under multifactor priority
	ranking ranking

	pending     *btree.BTreeG[queueItem]
	joined      cow.Array[Ref] // the jobs that have entered the queue, in that order
	joinedAhead int            // how many of those went in before its end
	conditional int            // how many pending jobs are JobSpec.conditional
	notPlain    int            // how many pending jobs ask for more than a number of slots

	running   *btree.BTreeG[Release]
	growers   []Ref // waiting to grow, oldest job first; replaced, never written
	suspended []Ref // in the order of compareSuspended; replaced, never written

	// Arrivals are kept apart from the other events, which are few and change often.
	events, arrivals *btree.BTreeG[event]
	nextArrival      int64 // Forever if there is none

	journal cow.Array[Note]
}

// Clone returns a snapshot. Either copy may then change without the other
// seeing it, each on its own goroutine.
func (s *State) Clone() *State {
	c := *s
	c.free = make([]cow.Array[int64], len(s.free))
	for r := range s.free {
		c.free[r] = s.free[r].Clone()
	}
	c.sharedFree = slices.Clone(s.sharedFree)
	c.tenants, c.jobs, c.usage, c.journal = s.tenants.Clone(), s.jobs.Clone(), s.usage.Clone(), s.journal.Clone()
	c.ranks, c.bills = s.ranks.Clone(), s.bills.Clone()
	c.asks, c.owners, c.joined = s.asks.Clone(), s.owners.Clone(), s.joined.Clone()
	c.ids, c.pending, c.caches = s.ids.Clone(), s.pending.Clone(), s.caches.Clone()
	c.running, c.events, c.arrivals = s.running.Clone(), s.events.Clone(), s.arrivals.Clone()
	return &c
}

// Setup returns the hosts and rules, for reading only.
func (s *State) Setup() *Setup { return &s.rules.Setup }

// Hardware returns the hosts and resources, by index.
func (s *State) Hardware() *Hardware { return s.hardware }

// Now returns the clock's time.
func (s *State) Now() int64 { return s.now }

// Began returns the time at which the state was loaded.
func (s *State) Began() int64 { return s.began }

// Session returns the number of the latest session; the first is 1.
func (s *State) Session() int { return s.session }

// Due reports whether a load, a change or an event awaits its session.
func (s *State) Due() bool { return s.due }

// BeginSession counts a session. The scheduler calls it.
func (s *State) BeginSession() {
	s.session++
	s.due = false
	s.Rerank()
}

// CallSession makes another session due now. The scheduler calls it when it has
// freed room that the jobs which it had passed over may want.
func (s *State) CallSession() { s.due = true }

// AsRead reports whether the cluster still is as its scheduler saw it, new jobs
// aside. Only then do that scheduler's reasons describe it.
func (s *State) AsRead() bool {
	return !s.altered && !s.rules.Origin.Altered && s.session == 0 && s.now == s.began
}

// Count returns how many jobs and elements are in a state.
func (s *State) Count(state JobState) int { return s.counts[state] }

// Len returns one more than the highest Ref.
func (s *State) Len() int { return s.jobs.Len() }

// Job returns a job, for reading only, and only until the state next changes.
func (s *State) Job(ref Ref) *Job { return s.jobs.At(int(ref)) }

// Last returns the job that was submitted most recently, if any was.
func (s *State) Last() (JobID, bool) { return s.last, s.counts[Future] < s.jobs.Len() }

// Plain reports whether only the number of free slots decides which pending
// jobs fit, as in a workload log. A promise is then for a time, not for hosts.
func (s *State) Plain() bool { return s.Uniform() && s.notPlain == 0 }

// Uniform reports whether no rule tells one slot from another.
func (s *State) Uniform() bool { return s.rules.uniform && !s.uses.ExclusiveUser }
