package slurm

import (
	"time"

	"github.com/whypend/whypend/cluster"
)

// addToBudget adds one resource of GrpTRESMins, with the site's way of counting it.
func (r *reader) addToBudget(limit *cluster.Limit, minutes cluster.Amount, spent int64) {
	budget := &limit.Budget
	budget.Minutes = append(budget.Minutes, minutes)
	if spent > 0 {
		budget.Spent = append(budget.Spent, cluster.Amount{Resource: minutes.Resource, Value: spent})
	}
	budget.Overdraws = r.config.Has("AccountingStorageEnforce") && !r.settingHas("AccountingStorageEnforce", "safe", "all")
	budget.HalfLife, budget.Resets = r.usageHalfLife(), nextReset(r.setting("PriorityUsageResetPeriod"), r.clock.epoch)
	if limit.Source.Kind == cluster.SourceQOS && hasQOSFlag(r.qosRow(limit.Source.Name), "NoDecay") {
		budget.HalfLife = 0
	}
}

// usageHalfLife is Slurm's default where the capture does not say, so that no job is told "never" on a guess.
func (r *reader) usageHalfLife() int64 {
	switch {
	case r.setting("PriorityType") == "priority/basic":
		return 0
	case !r.config.Has("PriorityDecayHalfLife"):
		return cluster.DefaultHalfLife
	}
	return r.config.Duration("PriorityDecayHalfLife")
}

// nextReset returns how long after a time of the site's wall clock usage is next cleared, or 0.
func nextReset(period string, epoch int64) int64 {
	now := time.Unix(epoch, 0).UTC()
	year, month, day := now.Date()
	switch period {
	case "daily":
		day++
	case "weekly":
		day += 7 - int(now.Weekday())
	case "monthly":
		month, day = month+1, 1
	case "quarterly":
		month, day = month+3-(month-1)%3, 1
	case "yearly":
		year, month, day = year+1, time.January, 1
	default:
		return 0
	}
	return time.Date(year, month, day, 0, 0, 0, 0, time.UTC).Unix() - epoch
}

// forgetBudgets is for a replay: what is spent today says nothing of what was left then.
func (r *reader) forgetBudgets() {
	for i := range r.out.Limits {
		if budget := &r.out.Limits[i].Budget; len(budget.Minutes) > 0 {
			*budget = cluster.Budget{}
			r.gap("the replay leaves out budgets (GrpTRESMins), as what was left of them then is not known")
		}
	}
}
