package values

import (
	"fmt"
	"strings"

	"github.com/whypend/whypend/cluster"
)

// Filter makes a filter of a list such as AllowAccounts or, if that admits all, of one such as DenyAccounts.
func Filter(allow, deny string) cluster.Names {
	if allow != "" && allow != "ALL" {
		return List(allow)
	}
	var filter cluster.Names
	for _, name := range List(deny) {
		filter = append(filter, "~"+name)
	}
	return filter
}

// ReservationFilter reads a list of users or accounts, in which a minus shuts one out.
func ReservationFilter(list string) cluster.Names {
	names := List(list)
	for i, name := range names {
		if rest, excluded := strings.CutPrefix(name, "-"); excluded {
			names[i] = "~" + rest
		}
	}
	return names
}

// EveryUser is a reservation's filter that admits everyone. An empty one would mean maintenance.
func EveryUser() cluster.Names { return cluster.Names{"~nobody"} }

// SetPartitionState applies UP, DOWN (no job starts), DRAIN (no job is taken) or INACTIVE (both).
func SetPartitionState(queue *cluster.Queue, state string) {
	queue.Stopped, queue.Closed = state == "DOWN" || state == "INACTIVE", state == "DRAIN" || state == "INACTIVE"
}

// ReservationPeriods gives the seconds after which a reservation with each flag comes again.
func ReservationPeriods() map[string]int64 {
	return map[string]int64{"HOURLY": Hour, "DAILY": Day, "WEEKLY": 7 * Day}
}

// UniqueName returns the name, with a number after it if it is taken, and marks the result as taken.
func UniqueName(taken map[string]bool, base string) string {
	name := base
	for n := 2; taken[name]; n++ {
		name = fmt.Sprintf("%s-%d", base, n)
	}
	taken[name] = true
	return name
}
