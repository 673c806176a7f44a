package render

import (
	"fmt"
	"strconv"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/trace"
)

// Hours spells an amount times minutes in hours, to a tenth while that matters. A size is counted in GiB.
func Hours(minutes int64, size bool) string {
	hours := float64(minutes) / 60
	if size {
		hours /= 1 << 30
	}
	switch {
	case minutes >= cluster.Forever:
		return "unlimited"
	case hours >= 1000 || hours == float64(int64(hours)):
		return strconv.FormatFloat(hours, 'f', 0, 64)
	}
	return strconv.FormatFloat(hours, 'f', 1, 64)
}

// minutesReason words a limit in minutes, or a minimum, for a trace.
func minutesReason(r trace.Reason) string {
	limit := "limit " + r.By + prefixed(" for ", r.Detail)
	need, free := NeedAndFree(r)
	if r.Need >= cluster.Forever {
		need = "unlimited"
	}
	if r.Free < 0 {
		free = "0"
	}
	switch most := Amount(r.Max, r.Size); r.Kind {
	case trace.UnderLimit:
		return fmt.Sprintf("%s: has %s, %s wants at least %s", r.Resource, free, limit, need)
	case trace.OverMinutes:
		return fmt.Sprintf("%s x minutes: needs %s, %s leaves %s of %s", r.Resource, need, limit, free, most)
	case trace.BudgetCommitted:
		return fmt.Sprintf("%s x minutes: needs %s, the budget of %s has %s of %s left beside running jobs", r.Resource, need, limit, free, most)
	default:
		return fmt.Sprintf("%s x minutes: needs %s, the budget of %s has %s of %s left", r.Resource, need, limit, free, most)
	}
}
