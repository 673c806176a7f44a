package sched

import (
	"cmp"
	"maps"
	"math/bits"
	"slices"
	"sort"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/trace"
)

// fairShare is who has used how much, as a session begins: what ended jobs were
// charged, decayed, and what running jobs have used so far.
type fairShare struct {
	state    *cluster.State
	accounts map[string]int64 // with those below them
	users    map[cluster.Owner]int64
}

func newFairShare(state *cluster.State) *fairShare {
	f := &fairShare{state, map[string]int64{}, map[cluster.Owner]int64{}}
	for past := range state.PastUsage() {
		f.users[cluster.Owner{User: past.User, Account: past.Account}] += state.Setup().Policy.Decay(past.Amount, state.Now()-past.At)
	}
	for _, job := range state.Running() {
		f.users[cluster.Owner{User: job.Spec.User, Account: job.Spec.Account}] += job.Allocation.Slots * (state.Now() - job.Start)
	}
	for owner, usage := range f.users {
		for _, account := range state.Lineage(owner.Account) {
			f.accounts[account] += usage
		}
	}
	return f
}

// standings returns the usage and shares of a job's accounts, from the top, and then of its user.
func (f *fairShare) standings(spec *cluster.JobSpec) []trace.Reason {
	var standings []trace.Reason
	add := func(who string, usage, shares int64) {
		standings = append(standings, trace.Reason{Kind: trace.FairShare, Detail: who, Need: usage, Max: max(1, shares)})
	}
	for _, name := range slices.Backward(f.state.Lineage(spec.Account)) {
		if name != "" {
			add("account "+name, f.accounts[name], cmp.Or(f.state.Account(name), &cluster.Account{}).Shares)
		}
	}
	add("user "+spec.User, f.users[cluster.Owner{User: spec.User, Account: spec.Account}], cmp.Or(f.state.User(spec.User), &cluster.User{}).Shares)
	return standings
}

// Standings returns what sets a job's place under fair share: a FairShare
// reason for each of its accounts, from the top, and one for its user.
func Standings(state *cluster.State, ref cluster.Ref) []trace.Reason {
	return newFairShare(state).standings(state.Job(ref).Spec)
}

// compareStandings compares usage for each share, without dividing.
func compareStandings(a, b trace.Reason) int {
	highA, lowA := bits.Mul64(uint64(a.Need), uint64(b.Max))
	highB, lowB := bits.Mul64(uint64(b.Need), uint64(a.Max))
	return cmp.Or(cmp.Compare(highA, highB), cmp.Compare(lowA, lowB))
}

// queue returns the pending jobs by queue priority, then standing, then as under priority order.
func (f *fairShare) queue() []cluster.Waiting {
	queue := slices.Collect(f.state.Queue())
	standings := map[int32][]trace.Reason{}
	for _, w := range queue {
		if job := f.state.Job(w.Ref); standings[job.OwnerID] == nil {
			standings[job.OwnerID] = f.standings(job.Spec)
		}
	}
	compare := func(a, b int32) int { return slices.CompareFunc(standings[a], standings[b], compareStandings) }
	owners := slices.SortedFunc(maps.Keys(standings), compare)
	ranks := make(map[int32]int, len(owners))
	for i, owner := range owners {
		if ranks[owner] = i; i > 0 && compare(owners[i-1], owner) == 0 {
			ranks[owner] = ranks[owners[i-1]]
		}
	}
	// The queue comes sorted by tier, so each tier is sorted by itself.
	for rest := queue; len(rest) > 0; {
		tier := f.state.Tier(rest[0].Ref)
		size := sort.Search(len(rest), func(i int) bool { return f.state.Tier(rest[i].Ref) != tier })
		byRank := make([][]cluster.Waiting, len(owners))
		for _, w := range rest[:size] {
			rank := ranks[f.state.Job(w.Ref).OwnerID]
			byRank[rank] = append(byRank[rank], w)
		}
		copy(rest, slices.Concat(byRank...))
		rest = rest[size:]
	}
	return queue
}
