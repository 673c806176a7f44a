package rule

import (
	"slices"
	"strings"

	"github.com/whypend/whypend/cluster"
)

// A limitIndex finds the few limits that may cover a job. A large site has one
// for each account, and trying them all for every user would take seconds.
type limitIndex struct {
	byUser, byAccount map[string][]int
	general           []int // name no user and no account, or only to exempt them
}

func newLimitIndex(limits []cluster.Limit) limitIndex {
	x := limitIndex{byUser: map[string][]int{}, byAccount: map[string][]int{}}
	for i := range limits {
		if !fileUnder(x.byUser, limits[i].Users, i) && !fileUnder(x.byAccount, limits[i].Accounts, i) {
			x.general = append(x.general, i)
		}
	}
	return x
}

// fileUnder lists a limit under each name that a filter admits, and reports whether there is any.
func fileUnder(index map[string][]int, filter cluster.Names, limit int) (filed bool) {
	for _, name := range filter {
		if !strings.HasPrefix(name, "~") {
			index[name], filed = append(index[name], limit), true
		}
	}
	return filed
}

// mayCover returns the indexes of the limits that may cover a job, in order.
func (x *limitIndex) mayCover(state *cluster.State, spec *cluster.JobSpec) []int {
	limits := slices.Concat(x.general, x.byUser[spec.User])
	for _, account := range state.Lineage(spec.Account) {
		limits = append(limits, x.byAccount[account]...)
	}
	slices.Sort(limits)
	return slices.Compact(limits)
}
