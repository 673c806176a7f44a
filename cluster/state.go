package cluster

import (
	"cmp"
	"fmt"
	"iter"
	"math"
	"slices"

	"github.com/google/btree"
)

// A Ref is a job's index in a State and in its snapshots.
type Ref int32

// NoJob is the Ref of no job.
const NoJob Ref = -1

// An Owner is whom a job counts against.
type Owner struct{ User, Account, QOS string }

// A Job is one job or array element, as it stands now.
type Job struct {
	Spec    *JobSpec
	Element int32
	// AskID and OwnerID are small numbers, equal for equal Asks and Owners.
	AskID, OwnerID int32
	State          JobState
	HasNotice      bool        // it is preempted at its Deadline
	Session        int32       // that started it; 0 if it was running in the input
	Requeues       *Requeues   // nil if it was never preempted
	Allocation     *Allocation // nil until it starts
	Start          int64
	End            int64 // of a running job, when it will really end, or Forever
	Deadline       int64 // when its time limit runs out, which is all that a scheduler knows
	Growing        *Growing
	Suspension     *Suspension // nil unless it is suspended
}

// ID returns the name that users know the job by.
func (j *Job) ID() JobID { return JobID{j.Spec.ID, j.Element} }

// Waits reports whether the job has yet to start.
func (j *Job) Waits() bool { return j.State == Future || j.State == Pending }

// Held reports whether the job waits on hold. One whose record could not be
// read is kept out of the line in the same way, but nobody has held it.
func (j *Job) Held() bool {
	return j.Waits() && j.Spec.Hold && (j.Spec.Notes == nil || j.Spec.Notes.Unread == "")
}

// Ended reports whether the job is done, cancelled or completing.
func (j *Job) Ended() bool { return j.State == Done || j.State == Cancelled || j.State == Completing }

// OnHosts reports whether the job is running or suspended, and so holds something.
func (j *Job) OnHosts() bool { return j.State == Running || j.State == Suspended }

// Owner returns whom the job counts against.
func (s *JobSpec) Owner() Owner { return Owner{s.User, s.Account, s.QOS} }

// State is all that a cluster's future depends on. One goroutine at a time may
// use it; Clone counts as writing.
type State struct {
	hardware *Hardware
	rules    *rules

	began, now int64
	quietSince int64 // when a job last came, started or ended
	wake       int64 // see WakeAt
	session    int
	due        bool // something has changed since the last session
	altered    bool // it has had a change other than a new job

	free       []paged[int64] // by resource, then host
	sharedFree []int64        // by resource
	openSlots  int64          // free on the hosts that are up
	tenants    paged[Tenant]  // by host
	caches     *btree.BTreeG[Cached]

	jobs    paged[Job]
	asks    interned[askKey]
	uses    Uses // by the asks
	owners  interned[Owner]
	usage   paged[pastUsage] // by the number of an Owner with no QOS
	ranks   paged[jobRank]   // by Ref, under multifactor priority
	ranking ranking
	meters  paged[meter] // by OwnerID
	ids     *btree.BTreeG[idEntry]
	pending *btree.BTreeG[queueItem]
	running *btree.BTreeG[Release]
	// Arrivals are kept apart from the other events, which are few and change often.
	events, arrivals *btree.BTreeG[event]
	nextArrival      int64 // Forever if there is none
	growers          []Ref // waiting to grow, oldest job first; replaced, never written
	suspended        []Ref // replaced, never written
	counts           [jobStates]int
	joined           paged[Ref] // the jobs that have entered the queue, in that order
	cutIn            int        // counts those of them that did not go to its end
	conditional      int        // pending jobs with a dependency, a begin time or a throttle
	shaped           int        // pending jobs that ask for more than a number of slots
	last             JobID
	journal          paged[Note]
}

type idEntry struct {
	id  JobID
	ref Ref
}

// Compare orders job ids by number, then element.
func (id JobID) Compare(other JobID) int {
	return cmp.Or(cmp.Compare(id.Number, other.Number), cmp.Compare(id.Element, other.Element))
}

func idBefore(a, b idEntry) bool {
	return a.id.Number < b.id.Number || a.id.Number == b.id.Number && a.id.Element < b.id.Element
}

// Clone returns a snapshot. Either copy may then change without the other
// seeing it, each on its own goroutine.
func (s *State) Clone() *State {
	c := *s
	c.free = make([]paged[int64], len(s.free))
	for r := range s.free {
		c.free[r] = s.free[r].clone()
	}
	c.sharedFree = slices.Clone(s.sharedFree)
	c.tenants, c.jobs, c.usage, c.journal = s.tenants.clone(), s.jobs.clone(), s.usage.clone(), s.journal.clone()
	c.ranks, c.meters = s.ranks.clone(), s.meters.clone()
	c.asks, c.owners, c.joined = s.asks.clone(), s.owners.clone(), s.joined.clone()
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

// Count returns how many jobs and elements are in a state.
func (s *State) Count(state JobState) int { return s.counts[state] }

// Len returns one more than the highest Ref.
func (s *State) Len() int { return s.jobs.size }

// Job returns a job, for reading only, and only until the state next changes.
func (s *State) Job(ref Ref) *Job { return s.jobs.at(int(ref)) }

// Jobs yields every job in the order of their ids.
func (s *State) Jobs() iter.Seq2[Ref, *Job] {
	return func(yield func(Ref, *Job) bool) {
		s.ids.Ascend(func(e idEntry) bool { return yield(e.ref, s.Job(e.ref)) })
	}
}

// Elements yields the job that an id names, or each element of a whole array,
// the last one first: it is the likeliest to be unfinished.
func (s *State) Elements(id JobID) iter.Seq[Ref] {
	return func(yield func(Ref) bool) {
		top := id
		if id.Element == NoElement {
			top.Element = math.MaxInt32
		}
		s.ids.DescendLessOrEqual(idEntry{id: top}, func(e idEntry) bool {
			return e.id.Compare(id) >= 0 && yield(e.ref)
		})
	}
}

// Find returns the jobs that an id names, in order.
func (s *State) Find(id JobID) ([]Ref, error) {
	refs := slices.Collect(s.Elements(id))
	if len(refs) == 0 {
		return nil, fmt.Errorf("there is no job %s", id)
	}
	slices.Reverse(refs)
	return refs, nil
}

// FindOne returns the job that an id names. For a whole array that is its
// first waiting element, else its first running one, else its first.
func (s *State) FindOne(id JobID) (Ref, error) {
	refs, err := s.Find(id)
	if err != nil {
		return NoJob, err
	}
	for _, wanted := range []func(*Job) bool{(*Job).Waits, (*Job).OnHosts} {
		if i := slices.IndexFunc(refs, func(ref Ref) bool { return wanted(s.Job(ref)) }); i >= 0 {
			return refs[i], nil
		}
	}
	return refs[0], nil
}

// FindSpec returns the spec of the job that FindOne gives.
func (s *State) FindSpec(id JobID) (JobSpec, error) {
	ref, err := s.FindOne(id)
	if err != nil {
		return JobSpec{}, err
	}
	return *s.Job(ref).Spec, nil
}

// JobsNamed returns the jobs and whole arrays that have a name.
func (s *State) JobsNamed(name string) []JobID {
	var ids []JobID
	for _, job := range s.Jobs() {
		if job.Spec.Name == name {
			ids = append(ids, WholeJob(job.Spec.ID))
		}
	}
	return slices.Compact(ids)
}

// Last returns the job that was submitted most recently, if any was.
func (s *State) Last() (JobID, bool) { return s.last, s.counts[Future] < s.jobs.size }

// Free returns what a host has free of a resource that is not shared.
// On an oversubscribed host it can be negative.
func (s *State) Free(r ResourceID, host HostID) int64 { return *s.free[r].at(int(host)) }

// FreeBlock returns Free for the 64 hosts of one word of a host set, for reading only.
func (s *State) FreeBlock(r ResourceID, word int) *[64]int64 {
	first := word * 64
	return (*[64]int64)(s.free[r].pages[first>>pageBits][first&(pageSize-1):])
}

// SharedFree returns what is left of a shared resource.
func (s *State) SharedFree(r ResourceID) int64 { return s.sharedFree[r] }

// OpenSlots returns the free slots of the hosts that are up.
func (s *State) OpenSlots() int64 { return s.openSlots }

// Plain reports whether only the number of free slots decides which pending
// jobs fit, as in a workload log. A promise is then for a time, not for hosts.
func (s *State) Plain() bool { return s.Uniform() && s.shaped == 0 }

// Uniform reports whether no rule tells one slot from another.
func (s *State) Uniform() bool { return s.rules.uniform && !s.uses.ExclusiveUser }
