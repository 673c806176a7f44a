package sharetree

import (
	"math"
	"testing"
)

// site builds a tree, and adds each user's usage to the accounts above.
type site struct {
	*Tree
	usage []int64
}

func newSite() *site { return &site{New(), make([]int64, 32)} }

func (s *site) user(account int32, shares, used int64) int32 {
	id := s.AddUser(account, shares)
	for node := id; node != None; node = s.Parent(node) {
		s.usage[node] += used
	}
	return id
}

func expectRanks(t *testing.T, s *site, ranks map[int32]int) {
	t.Helper()
	factors := s.FairTree(s.usage)
	for user, rank := range ranks {
		if want := float64(rank) / float64(s.users); factors[user] != want {
			t.Errorf("user %d has factor %v, want %v", user, factors[user], want)
		}
	}
}

func TestAnAccountsStandingGoesBeforeItsUsers(t *testing.T) {
	s := newSite()
	heavy, light := s.AddAccount(Top, 40), s.AddAccount(Top, 20)
	expectRanks(t, s, map[int32]int{s.user(light, 1, 0): 4, s.user(light, 1, 300): 3, s.user(heavy, 1, 10): 2, s.user(heavy, 1, 900): 1})
}

func TestTies(t *testing.T) {
	s := newSite()
	a, b, used := s.AddAccount(Top, 1), s.AddAccount(Top, 1), s.AddAccount(Top, 1)
	expectRanks(t, s, map[int32]int{
		s.user(Top, 1, 0): 6, s.user(a, 1, 0): 6, s.user(b, 5, 0): 6, // nobody here has used anything
		s.user(used, AsParent, 700): 3, s.user(used, 1, 10): 2, s.user(used, 0, 0): 1,
	})
}

func TestClassicDrawsAUserTowardsTheAccount(t *testing.T) {
	s := newSite()
	a, b := s.AddAccount(Top, 1), s.AddAccount(Top, 1)
	idle, busy, other := s.user(a, 1, 0), s.user(a, 1, 500), s.user(b, 1, 500)
	factors := s.Classic(s.usage, func(x float64) float64 { return math.Exp2(-x) })
	for user, want := range map[int32]float64{idle: 0.5, busy: 0.25, other: 0.5} {
		if factors[user] != want {
			t.Errorf("user %d has factor %v, want %v", user, factors[user], want)
		}
	}
}
