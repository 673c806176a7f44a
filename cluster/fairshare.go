package cluster

import (
	"cmp"
	"slices"

	"github.com/whypend/whypend/cluster/internal/sharetree"
)

// A ShareAlgorithm is how shares and usage become a fair-share factor.
type ShareAlgorithm uint8

// The algorithms, as ShareAlgorithmNames spells them.
const (
	FairTree ShareAlgorithm = iota
	ClassicShares
	FixedShares // the factors stay as Ranked gives them, for a site that hides its usage
)

// ShareAlgorithmNames lists the spelling of each ShareAlgorithm, by value.
func ShareAlgorithmNames() []string { return []string{"tree", "classic", "fixed"} }

// A ShareKind says whether an account or a member has shares of its own.
type ShareKind uint8

// The kinds, as ShareKindNames spells them.
const (
	OwnShares    ShareKind = iota
	ParentShares           // it has the standing of the account above it
	NoShares
)

// ShareKindNames lists the spelling of each ShareKind, by value.
func ShareKindNames() []string { return []string{"own", "parent", "none"} }

// Ranked says how far priorities and usage had been worked out when a cluster was described.
type Ranked struct {
	At      int64 // of the last calculation of priorities
	Charged int64 // the usage includes what running jobs had used by this time
	Factors []ShareFactor
}

// A ShareFactor is a member's fair-share factor, from 0 to 1, until the next calculation.
type ShareFactor struct {
	User, Account string
	Factor        float64
}

// ranking is the last calculation of priorities. Its slices are replaced, never written.
type ranking struct {
	at             int64         // when it was made
	charged        int64         // see ChargedUntil
	chargesRunning bool          // running jobs are charged at each calculation, so the state keeps their bills
	stated         []ShareFactor // from the description; they stand in for calculated factors
	tree           *memberTree
	factors        []float64 // by node of the tree
}

func newRanking(d *Description) ranking {
	if d.Ranked == nil {
		return ranking{at: d.Now, charged: -Forever}
	}
	return ranking{at: min(d.Ranked.At, d.Now), charged: min(d.Ranked.Charged, d.Now), stated: d.Ranked.Factors}
}

// RankedAt returns when priorities were last worked out.
func (s *State) RankedAt() int64 { return s.ranking.at }

// RerankIsDue reports whether the next session will work priorities out anew.
func (s *State) RerankIsDue() bool {
	policy := &s.rules.Policy
	return policy.Multifactor() && policy.Weights.Age+policy.Weights.FairShare > 0 && s.counts[Pending] > 0 &&
		s.now >= s.ranking.at+cmp.Or(policy.Weights.Period, DefaultPriorityPeriod)
}

// Rerank works ages and fair share out anew, if that is due. It does not touch a pending job.
func (s *State) Rerank() {
	if !s.RerankIsDue() {
		return
	}
	s.ranking.at = s.now
	if s.ranking.chargesRunning {
		s.chargeRunning()
		s.ranking.stated = nil
		s.workOutFairShare()
	}
}

// FairSharePoints returns what fair share gives the jobs with an OwnerID.
func (s *State) FairSharePoints(owner int32) int64 {
	if s.rules.Policy.Weights.FairShare == 0 {
		return 0
	}
	return pointsFor(float64(s.rules.Policy.Weights.FairShare), s.ranking.factors[s.ranking.tree.leafOf[owner]])
}

func (s *State) workOutFairShare() {
	r, weights := &s.ranking, &s.rules.Policy.Weights
	r.tree = s.memberTree()
	switch {
	case weights.FairShare == 0 || weights.Algorithm == FixedShares:
		r.factors = make([]float64, len(r.tree.nodes))
	case weights.Algorithm == ClassicShares:
		r.factors = r.tree.shape.Classic(s.usageByNode(r.tree), halvedBy)
	default:
		r.factors = r.tree.shape.FairTree(s.usageByNode(r.tree))
	}
	for _, stated := range r.stated {
		if leaf, known := r.tree.leaves[Owner{User: stated.User, Account: stated.Account}]; known {
			r.factors[leaf] = stated.Factor
		}
	}
}

// halvedBy returns 2 to the power of -x, the same on every processor.
func halvedBy(x float64) float64 {
	const one, step = 1 << 40, 1 << 20
	return float64(Policy{HalfLife: step}.Decay(one, int64(min(x, 64)*step))) / one
}

// usageByNode returns the usage of each member and account.
func (s *State) usageByNode(tree *memberTree) []int64 {
	usage := make([]int64, len(tree.nodes))
	for payer := range s.usage.Len() {
		past := s.usage.At(payer)
		amount := s.rules.Policy.Decay(past.amount, s.now-past.at)
		for node := tree.leafOf[payer]; amount > 0 && node != sharetree.None; node = tree.shape.Parent(node) {
			usage[node] = plus(usage[node], amount)
		}
	}
	return usage
}

// A Standing compares an account, or a user in one, with its siblings under the same parent.
type Standing struct {
	User, Account string
	Shares, Usage float64 // as fractions of what all the siblings have together
}

// Standings returns how a job's accounts, from the top, and its user stand under multifactor priority.
func (s *State) Standings(ref Ref) (standings []Standing) {
	tree := s.memberTree()
	usage := s.usageByNode(tree)
	for node := tree.leafOf[s.Job(ref).OwnerID]; node != sharetree.Top; node = tree.shape.Parent(node) {
		if shares, used, competes := tree.shape.Parts(node, usage); competes {
			standings = append(standings, Standing{tree.nodes[node].User, tree.nodes[node].Account, shares, used})
		}
	}
	slices.Reverse(standings)
	return standings
}

func (s *State) describeRanking() *Ranked {
	r, policy := &s.ranking, &s.rules.Policy
	if !policy.Multifactor() && r.charged == -Forever {
		return nil
	}
	ranked := &Ranked{At: r.at, Charged: max(r.charged, s.now-MaxTime), Factors: r.stated}
	// The factors are stated, because working them out anew on loading would
	// count the jobs that have ended since the last calculation.
	if r.chargesRunning && s.now > s.began {
		ranked.Factors = nil
		for node, who := range r.tree.nodes {
			if who.User != "" {
				ranked.Factors = append(ranked.Factors, ShareFactor{who.User, who.Account, r.factors[node]})
			}
		}
	}
	return ranked
}
