// Package lists keeps the short lists that the Slurm and LSF readers build up,
// in which a name or a resource stands once, in the order first met.
package lists

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/whypend/whypend/cluster"
)

// AppendNew appends the items that the list lacks.
func AppendNew[T comparable](list []T, items ...T) []T {
	for _, item := range items {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}

// AmountOf returns how much of a resource the list has, which may be none.
func AmountOf(amounts []cluster.Amount, resource string) int64 {
	if i := indexOf(amounts, resource); i >= 0 {
		return amounts[i].Value
	}
	return 0
}

// AddAmount adds to a list in place. A sum that would overflow stops at the largest int64.
func AddAmount(amounts []cluster.Amount, resource string, value int64) []cluster.Amount {
	i := indexOf(amounts, resource)
	if i < 0 {
		return append(amounts, cluster.Amount{Resource: resource, Value: value})
	}
	amounts[i].Value += min(value, math.MaxInt64-amounts[i].Value)
	return amounts
}

func indexOf(amounts []cluster.Amount, resource string) int {
	return slices.IndexFunc(amounts, func(a cluster.Amount) bool { return a.Resource == resource })
}

// SomeOf lists the first few names, for a message.
func SomeOf(names []string) string {
	const shown = 3
	text := fmt.Sprintf("%.200s", strings.Join(names[:min(shown, len(names))], ", "))
	if len(names) > shown {
		text += fmt.Sprintf(" and %d more", len(names)-shown)
	}
	return text
}
