package cluster

import (
	"iter"
	"math"

	"github.com/whypend/whypend/cluster/internal/cow"
)

type pastUsage struct{ amount, at int64 }

func (s *State) addUsage(payer int32, amount, at int64) {
	s.usage.Grow(int(payer) + 1)
	past := s.usage.Edit(int(payer))
	past.amount, past.at = plus(s.rules.Policy.Decay(past.amount, at-past.at), amount), at
}

// PastUsage yields what each user has been charged in each account.
func (s *State) PastUsage() iter.Seq[PastUsage] {
	return func(yield func(PastUsage) bool) {
		for payer := range s.usage.Len() {
			owner, past := s.owners.At(int32(payer)), s.usage.At(payer)
			if past.amount > 0 && !yield(PastUsage{owner.Account, owner.User, past.amount, past.at}) {
				return
			}
		}
	}
}

// ChargedUntil returns the time up to which PastUsage includes what running jobs have used.
func (s *State) ChargedUntil() int64 { return s.ranking.charged }

// Decay returns what an amount of usage is worth after some time has elapsed.
//
// math.Exp2 may differ between processors in its last bit, and so may a fused
// multiply-add. This series rounds after each step, and is the same everywhere.
func (p Policy) Decay(amount, elapsed int64) int64 {
	halfLife := p.HalfLife
	if halfLife <= 0 {
		halfLife = DefaultHalfLife
	}
	if elapsed <= 0 || amount == 0 {
		return amount
	}
	x := float64(float64(elapsed%halfLife) / float64(halfLife) * math.Ln2)
	factor := 1.0
	for term := 8.0; term > 0; term-- {
		factor = 1 - float64(factor*(x/term))
	}
	return int64(math.Round(float64(amount)*factor)) >> min(elapsed/halfLife, 63)
}

// payerOf returns the number under which an owner's usage is kept: that of the same user and account with no QOS.
func (s *State) payerOf(id int32) int32 {
	owner := *s.owners.At(id)
	if owner.QOS == "" {
		return id
	}
	return s.owners.Number(Owner{User: owner.User, Account: owner.Account})
}

// charge adds a run that stops now to its owner's usage.
func (s *State) charge(job *Job) {
	used := times(s.Billed(job.Allocation), max(0, s.now-max(job.Start, s.ranking.charged)))
	s.addUsage(s.payerOf(job.OwnerID), s.weighUsage(job.OwnerID, used), s.now)
}

// weighUsage applies the UsageFactor of an owner's QOS.
func (s *State) weighUsage(owner int32, used int64) int64 {
	if qos := s.rules.FindQOS(s.owners.At(owner).QOS); qos != nil && qos.UsageFactor != nil {
		return int64(min(float64(used)**qos.UsageFactor, MaxTotal))
	}
	return used
}

// A runningBill sums up an owner's running jobs, so that they can be charged without
// being looked at. By a time t, they have used billed*t - billedTimesSince.
type runningBill struct {
	billed           int64 // the sum of what the jobs are billed
	billedTimesSince int64 // the sum of each job's billing times the time up to which it has been charged
}

// adjustBill adds (+1) a job to its owner's runningBill, or takes it off (-1).
func (s *State) adjustBill(job *Job, sign int64) {
	if !s.ranking.chargesRunning {
		return
	}
	s.bills.Grow(int(job.OwnerID) + 1)
	bill, billed := s.bills.Edit(int(job.OwnerID)), sign*s.Billed(job.Allocation)
	bill.billed += billed
	bill.billedTimesSince += billed * max(job.Start, s.ranking.charged)
}

// resetBills decides whether running jobs are charged as they run, and if so sums them up anew.
func (s *State) resetBills() {
	policy := &s.rules.Policy
	s.bills, s.ranking.chargesRunning = cow.Array[runningBill]{}, policy.Multifactor() && policy.Weights.FairShare > 0 && policy.Weights.Algorithm != FixedShares
	if !s.ranking.chargesRunning {
		return
	}
	for _, job := range s.Running() {
		s.adjustBill(job, +1)
	}
}

func (s *State) chargeRunning() {
	for owner := range int32(s.bills.Len()) {
		if s.bills.At(int(owner)).billed <= 0 {
			continue
		}
		bill := s.bills.Edit(int(owner))
		used := max(0, bill.billed*s.now-bill.billedTimesSince)
		// It was used over an interval, and so has decayed for half of that.
		s.addUsage(s.payerOf(owner), s.rules.Policy.Decay(s.weighUsage(owner, used), used/bill.billed/2), s.now)
		bill.billedTimesSince = bill.billed * s.now
	}
	s.ranking.charged = s.now
}
