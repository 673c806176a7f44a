package sched

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/trace"
)

// fairShare is who has used how much, as a session begins: what ended jobs were
// charged, decayed, and what running jobs have used so far.
type fairShare struct {
	state     *cluster.State
	accounts  map[string]*standing
	payers    map[cluster.Owner]*payer
	byOwnerID []*payer
	all       []*payer

	memberShares map[cluster.Owner]int64
}

// A standing is the usage of an account, with those below it, or of a user in an account.
type standing struct {
	who           string // "user ana"
	usage, shares int64
}

// A payer is a user in an account.
type payer struct {
	path []*standing // the accounts from the top, and then the user
	// These are sums over its running jobs, from which their usage follows at any time.
	slots, slotsTimesStart int64
}

func newFairShare(state *cluster.State) *fairShare {
	f := &fairShare{state: state, accounts: map[string]*standing{}, payers: map[cluster.Owner]*payer{}, memberShares: map[cluster.Owner]int64{}}
	for _, member := range state.Setup().Members {
		f.memberShares[cluster.Owner{User: member.User, Account: member.Account}] = member.Shares
	}
	for _, job := range state.Running() {
		f.count(job, job.Allocation, +1)
	}
	return f
}

// count follows a job that has started (+1) or stopped (-1).
func (f *fairShare) count(job *cluster.Job, allocation *cluster.Allocation, sign int64) {
	p := f.payerOf(job)
	billed := sign * f.state.Billed(allocation)
	p.slots += billed
	p.slotsTimesStart += billed * max(job.Start, f.state.ChargedUntil())
}

func (f *fairShare) payerOf(job *cluster.Job) *payer {
	if missing := int(job.OwnerID) + 1 - len(f.byOwnerID); missing > 0 {
		f.byOwnerID = append(f.byOwnerID, make([]*payer, missing)...)
	}
	if f.byOwnerID[job.OwnerID] == nil {
		f.byOwnerID[job.OwnerID] = f.payer(job.Spec.User, job.Spec.Account)
	}
	return f.byOwnerID[job.OwnerID]
}

func (f *fairShare) payer(user, account string) *payer {
	key := cluster.Owner{User: user, Account: account}
	if known := f.payers[key]; known != nil {
		return known
	}
	p := &payer{}
	for _, name := range slices.Backward(f.state.Lineage(account)) {
		if name == "" {
			continue
		}
		if f.accounts[name] == nil {
			f.accounts[name] = &standing{who: "account " + name, shares: max(1, cmp.Or(f.state.Account(name), &cluster.Account{}).Shares)}
		}
		p.path = append(p.path, f.accounts[name])
	}
	shares := cmp.Or(f.memberShares[key], cmp.Or(f.state.User(user), &cluster.User{}).Shares, 1)
	p.path = append(p.path, &standing{who: "user " + user, shares: shares})
	f.payers[key], f.all = p, append(f.all, p)
	return p
}

// update works out every standing as of now.
func (f *fairShare) update() {
	now, policy := f.state.Now(), &f.state.Setup().Policy
	for _, p := range f.all {
		for _, s := range p.path {
			s.usage = 0
		}
	}
	for _, p := range f.all {
		p.charge(p.slots*now - p.slotsTimesStart)
	}
	for past := range f.state.PastUsage() {
		f.payer(past.User, past.Account).charge(policy.Decay(past.Amount, now-past.At))
	}
}

func (p *payer) charge(usage int64) {
	for _, s := range p.path {
		s.usage += usage
	}
}

// rank sorts bands by queue priority, and then by standing.
func (f *fairShare) rank(bands []*band) {
	f.update()
	compare := func(a, b *band) int {
		if a.tier != b.tier {
			return cmp.Compare(b.tier, a.tier)
		}
		return slices.CompareFunc(a.payer.path, b.payer.path, compareStandings)
	}
	slices.SortFunc(bands, compare)
	for i, b := range bands {
		b.rank = i
		if i > 0 && compare(bands[i-1], b) == 0 {
			b.rank = bands[i-1].rank
		}
	}
}

// compareStandings compares usage for each share, without dividing.
func compareStandings(a, b *standing) int {
	highA, lowA := bits.Mul64(uint64(a.usage), uint64(b.shares))
	highB, lowB := bits.Mul64(uint64(b.usage), uint64(a.shares))
	if highA != highB {
		return cmp.Compare(highA, highB)
	}
	return cmp.Compare(lowA, lowB)
}

func (p *payer) reasons() (reasons []trace.Reason) {
	for _, s := range p.path {
		reasons = append(reasons, trace.Reason{Kind: trace.FairShare, Detail: s.who, Need: s.usage, Max: s.shares})
	}
	return reasons
}

// Standings returns what sets a job's place under fair share: a FairShare
// reason for each of its accounts, from the top, and one for its user.
func Standings(state *cluster.State, ref cluster.Ref) []trace.Reason {
	f := newFairShare(state)
	f.update()
	return f.payerOf(state.Job(ref)).reasons()
}
