package explain

import (
	"slices"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/trace"
)

// raiseLimit returns a remedy that raises a limit by what the job lacks. Under a limit
// for each host a smaller rise may do, since the job may spread over more hosts.
func (in *inquiry) raiseLimit(reason trace.Reason) *remedy {
	if reason.Need >= cluster.Forever {
		return nil
	}
	enough := reason.Max + reason.Need - reason.Free
	r := &remedy{step: Step{Action: RaiseLimit, Subject: reason.By, Resource: reason.Resource, From: reason.Max, To: enough, Size: reason.Size}}
	index := in.limitIndex(reason.By)
	if in.state.Setup().Limits[index].Per&cluster.PerHost != 0 && !reason.Size && reason.Resource != "time" {
		r.last, r.value = enough-reason.Max-1, func(amount int64) int64 { return enough - amount }
	}
	r.change = func(state *cluster.State, to int64) []cluster.Change {
		limit := state.Setup().Limits[index]
		limit.Max = slices.Clone(limit.Max)
		if i := slices.IndexFunc(limit.Max, func(a cluster.Amount) bool { return a.Resource == reason.Resource }); i >= 0 {
			limit.Max[i].Value = to
		} else {
			limit.MaxTime = to
		}
		return []cluster.Change{cluster.PutLimit{Limit: limit}}
	}
	return r
}

// easeLimit returns the remedy for a limit in minutes, or for a minimum.
func (in *inquiry) easeLimit(reason trace.Reason) *remedy {
	if reason.Need >= cluster.MaxTotal/4 {
		return nil
	}
	index := in.limitIndex(reason.By)
	step := Step{Action: RaiseBudget, Subject: reason.By, Resource: reason.Resource, From: reason.Max, To: reason.Max + reason.Need - reason.Free, Size: reason.Size}
	amounts := func(l *cluster.Limit) *[]cluster.Amount { return &l.Budget.Minutes }
	switch reason.Kind {
	case trace.OverMinutes:
		step.Action, amounts = RaiseMinutes, func(l *cluster.Limit) *[]cluster.Amount { return &l.MaxMinutes }
	case trace.UnderLimit:
		step.Action, step.From, step.To = LowerMinimum, reason.Need, reason.Free
		amounts = func(l *cluster.Limit) *[]cluster.Amount { return &l.Min }
	case trace.OverBudget:
		step.To += in.committed(reason)
	}
	// Round up to whole hours: budgets are granted in hours, and this one runs down while the advice is read.
	if step.Action == RaiseBudget && !step.Size {
		step.To = (step.To/60 + 1) * 60
	}
	return &remedy{step: step, change: func(state *cluster.State, to int64) []cluster.Change {
		limit := state.Setup().Limits[index]
		list := amounts(&limit)
		*list = slices.Clone(*list)
		(*list)[slices.IndexFunc(*list, func(a cluster.Amount) bool { return a.Resource == reason.Resource })].Value = to
		return []cluster.Change{cluster.PutLimit{Limit: limit}}
	}}
}

// committed returns the minutes of a budget that are not spent, but that running jobs may yet use.
func (in *inquiry) committed(over trace.Reason) int64 {
	return max(0, in.clock.Allocator().Committed(in.subject, over.By, over.Resource))
}

// limitIndex returns a limit's place in Setup().Limits.
func (in *inquiry) limitIndex(name string) int {
	return slices.IndexFunc(in.state.Setup().Limits, func(l cluster.Limit) bool { return l.Name == name })
}
