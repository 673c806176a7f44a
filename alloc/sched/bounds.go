package sched

import (
	"slices"

	"github.com/bits-and-blooms/bitset"

	"github.com/whypend/whypend/alloc"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/trace"
)

// bounds follows, through one session, which jobs backfill still looks at.
//
// Slurm has two schedulers. The main one goes down the line, and gives a queue's
// hosts up at the first job that finds no room there. Backfill goes on from
// there, but only for so many jobs of each user. A job that neither reaches
// waits, even beside idle hosts.
type bounds struct {
	allocator *alloc.Allocator
	state     *cluster.State
	policy    cluster.BackfillBounds
	kinds     []boundKind

	queues  map[string][]int // by an Ask's Queue
	stopped *bitset.BitSet   // the hosts that the main scheduler has given up
	// stoppedBy has, for each queue whose hosts are all stopped, the job that stopped the last of them; else NoJob.
	stoppedBy []cluster.Ref
}

// A boundKind is one way to count the jobs that backfill has looked at.
type boundKind struct {
	setting              string
	most                 int
	user, account, queue bool
	seen                 map[boundKey]int
}

type boundKey struct {
	user, account string
	queue         int
}

// boundsCount reports whether backfill counts the jobs that it looks at.
func boundsCount(policy *cluster.Policy) bool {
	b := &policy.Bounds
	return policy.Backfill != cluster.BackfillNone && max(b.PerUser, b.PerQueue, b.PerUserInQueue, b.PerAssoc) > 0
}

// newBounds returns nil if the policy has none.
func newBounds(allocator *alloc.Allocator) *bounds {
	state := allocator.State()
	policy := &state.Setup().Policy
	if policy.Backfill == cluster.BackfillNone || policy.Bounds == (cluster.BackfillBounds{}) {
		return nil
	}
	b := &bounds{allocator: allocator, state: state, policy: policy.Bounds, queues: map[string][]int{},
		stopped: bitset.New(uint(state.Hardware().Len())), stoppedBy: make([]cluster.Ref, len(state.Setup().Queues))}
	for _, kind := range []boundKind{
		{setting: "bf_max_job_user", most: b.policy.PerUser, user: true},
		{setting: "bf_max_job_user_part", most: b.policy.PerUserInQueue, user: true, queue: true},
		{setting: "bf_max_job_assoc", most: b.policy.PerAssoc, user: true, account: true},
		{setting: "bf_max_job_part", most: b.policy.PerQueue, queue: true},
	} {
		if kind.most > 0 {
			kind.seen = map[boundKey]int{}
			b.kinds = append(b.kinds, kind)
		}
	}
	return b
}

func (b *bounds) begin() {
	if b == nil {
		return
	}
	b.stopped.ClearAll()
	for q := range b.stoppedBy {
		b.stoppedBy[q] = cluster.NoJob
	}
	for _, kind := range b.kinds {
		clear(kind.seen)
	}
}

// counts reports whether every job that is passed over matters, even once no more promises are made.
func (b *bounds) counts() bool { return b != nil && len(b.kinds) > 0 }

func (b *bounds) queuesOf(spec *cluster.JobSpec) []int {
	queues, known := b.queues[spec.Queue]
	if !known {
		queues = b.state.QueuesOf(&spec.Ask)
		b.queues[spec.Queue] = queues
	}
	return queues
}

func (k *boundKind) keyOf(spec *cluster.JobSpec, queue int) (key boundKey) {
	if k.user {
		key.user = spec.User
	}
	if k.account {
		key.account = spec.Account
	}
	if k.queue {
		key.queue = queue
	}
	return key
}

// reached returns the bound that leaves backfill no more looks at a job in a queue, or nil.
func (b *bounds) reached(spec *cluster.JobSpec, queue int) *boundKind {
	for i := range b.kinds {
		if kind := &b.kinds[i]; kind.seen[kind.keyOf(spec, queue)] >= kind.most {
			return kind
		}
	}
	return nil
}

// ignores reports whether neither scheduler reaches a job. It then stays so for
// the session, and holds for all jobs of the same owner and queues.
func (b *bounds) ignores(ref cluster.Ref) bool {
	if !b.counts() {
		return false
	}
	spec := b.state.Job(ref).Spec
	queues := b.queuesOf(spec)
	return len(queues) > 0 && !slices.ContainsFunc(queues, func(q int) bool { return b.stoppedBy[q] == cluster.NoJob || b.reached(spec, q) == nil })
}

// reason says why a job is ignored.
func (b *bounds) reason(ref cluster.Ref) trace.Reason {
	spec := b.state.Job(ref).Spec
	queue := b.queuesOf(spec)[0]
	kind := b.reached(spec, queue)
	return trace.Reason{Kind: trace.BackfillBound, Detail: kind.setting, Max: int64(kind.most), By: b.state.Job(b.stoppedBy[queue]).ID().String()}
}

// pass counts a job that has not started, and reports whether it may have a promise.
func (b *bounds) pass(ref cluster.Ref) bool {
	if b == nil {
		return true
	}
	spec := b.state.Job(ref).Spec
	matters := b.state.Now()-spec.EligibleSince() >= b.policy.MinAge && (b.policy.MinPriority == 0 || b.state.Priority(ref) >= b.policy.MinPriority)
	if !b.counts() {
		return matters
	}
	if b.ignores(ref) || !b.allocator.WaitsForRoom(ref) {
		return false
	}
	lookedAt := false
	// As in Slurm, a job with several queues is looked at, and counted, once in each.
	for _, queue := range b.queuesOf(spec) {
		if b.reached(spec, queue) == nil {
			lookedAt = true
			for i := range b.kinds {
				b.kinds[i].seen[b.kinds[i].keyOf(spec, queue)]++
			}
		}
		if matters && spec.Reservation == "" && b.stoppedBy[queue] == cluster.NoJob {
			b.stop(queue, ref)
		}
	}
	return lookedAt && matters
}

// stop gives up a queue's hosts, as the main scheduler does at a job that finds no room there.
func (b *bounds) stop(queue int, by cluster.Ref) {
	b.stopped.InPlaceUnion(b.state.QueueHosts(queue))
	for q := range b.stoppedBy {
		if b.stoppedBy[q] == cluster.NoJob && b.stopped.IsSuperSet(b.state.QueueHosts(q)) {
			b.stoppedBy[q] = by
		}
	}
}

// Bound returns why backfill does not look at the job whose turn it is, or no reason. Call KeepPromises first.
func (s *Scheduler) Bound(ref cluster.Ref) trace.Reason {
	if !s.backfill.bounds.ignores(ref) {
		return trace.Reason{}
	}
	return s.backfill.bounds.reason(ref)
}
