package explain

import (
	"cmp"
	"slices"

	"github.com/whypend/whypend/alloc"
	"github.com/whypend/whypend/alloc/sched"
	"github.com/whypend/whypend/cluster"
)

// A Rank says where a pending job stands in line, and why.
type Rank struct {
	// State has the priorities that the next session goes by.
	State *cluster.State
	Job   cluster.Ref
	// Ahead is the jobs before it that compete for its hosts, the nearest last.
	Ahead   []cluster.Ref
	Changes []RankChange // the most useful first
}

// A RankChange is something that a job's owner can change to raise its priority.
// One of QOS, Account and Queue is set, or else it is to drop the job's nice.
type RankChange struct {
	QOS, Account, Queue string
	Priority            int64
	Passes              int // of the jobs ahead
}

// RankOf explains a pending job's priority. Each change has been tried, and leaves the job able to run.
func RankOf(given *cluster.State, options alloc.Options, ref cluster.Ref) (*Rank, error) {
	in, err := inquire(given, options, ref, nil)
	if err != nil {
		return nil, err
	}
	rank := &Rank{State: in.state.Clone(), Job: ref, Ahead: in.rivalsAhead()}
	rank.State.Rerank()
	if !rank.State.Setup().Policy.Multifactor() || rank.State.Job(ref).Spec.FixedPriority {
		return rank, nil
	}
	for _, change := range rankChanges(rank.State, rank.State.Job(ref).Spec) {
		if rank.try(&change, options) {
			rank.Changes = append(rank.Changes, change)
		}
	}
	slices.SortStableFunc(rank.Changes, func(a, b RankChange) int {
		return cmp.Or(cmp.Compare(b.Passes, a.Passes), cmp.Compare(b.Priority, a.Priority))
	})
	return rank, nil
}

// rankChanges lists what is open to a job's owner and has a weight.
func rankChanges(state *cluster.State, spec *cluster.JobSpec) (changes []RankChange) {
	const mostOfAKind = 8
	setup, queue := state.Setup(), state.Requests(&spec.Ask)[0]
	weights := &setup.Policy.Weights
	if spec.Nice > 0 {
		changes = append(changes, RankChange{})
	}
	var qos, accounts, queues []RankChange
	// Without a list of the user's QOS there is no telling which of them would be refused.
	if association := setup.AssociationOf(spec.User, spec.Account, queue.QueueName); association != nil || setup.Origin.Scheduler == cluster.NoScheduler {
		own := cmp.Or(setup.FindQOS(spec.QOS), &cluster.QOS{})
		for _, other := range setup.QOS {
			if weights.QOS > 0 && other.Priority > own.Priority && (association == nil || association.QOS.Admits(other.Name)) {
				qos = append(qos, RankChange{QOS: other.Name})
			}
		}
	}
	for _, account := range setup.AccountsOf(spec.User) {
		if weights.FairShare+weights.Assoc > 0 && account != spec.Account {
			accounts = append(accounts, RankChange{Account: account})
		}
	}
	for _, other := range setup.Queues {
		if weights.Queue > 0 && queue.Queue != nil && other.JobFactor > queue.Queue.JobFactor && other.Hosts == queue.Queue.Hosts && !other.Closed {
			queues = append(queues, RankChange{Queue: other.Name})
		}
	}
	for _, kind := range [][]RankChange{qos, accounts, queues} {
		changes = append(changes, kind[:min(len(kind), mostOfAKind)]...)
	}
	return changes
}

// try fills in what comes of a change, and reports whether it is worth telling.
func (r *Rank) try(change *RankChange, options alloc.Options) bool {
	state := r.State.Clone()
	spec := *state.Job(r.Job).Spec
	if *change == (RankChange{}) {
		spec.Nice = 0
	}
	spec.QOS, spec.Account, spec.Queue = cmp.Or(change.QOS, spec.QOS), cmp.Or(change.Account, spec.Account), cmp.Or(change.Queue, spec.Queue)
	if _, err := state.Apply(cluster.ModifyJob{Job: state.Job(r.Job).ID(), Spec: spec}); err != nil {
		return false
	}
	if change.Priority = state.Priority(r.Job); change.Priority <= r.State.Priority(r.Job) || newProber(state, options).neverStarts(r.Job) {
		return false
	}
	line := sched.Order(state)
	behind := line[slices.Index(line, r.Job)+1:]
	slices.Sort(behind)
	for _, rival := range r.Ahead {
		if _, passed := slices.BinarySearch(behind, rival); passed {
			change.Passes++
		}
	}
	return true
}
