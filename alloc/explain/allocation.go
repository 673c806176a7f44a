package explain

import (
	"cmp"
	"slices"
	"strings"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/trace"
)

// accountsAndQOS adds a remedy for each other account and QOS that the user is known to have.
func (o *ownerRemedies) accountsAndQOS(answer *Answer) {
	const tried = 8
	if !answer.has(Limit) && !answer.has(Queue) {
		return
	}
	setup, spec := o.state.Setup(), o.spec
	if own := setup.AssociationOf(spec.User, spec.Account, o.request.QueueName); own != nil {
		others := slices.DeleteFunc(slices.Clone(own.QOS), func(qos string) bool { return qos == spec.QOS || strings.HasPrefix(qos, "~") })
		for _, qos := range others[:min(len(others), tried)] {
			o.add(Step{Action: OtherQOS, Subject: qos}, func(spec *cluster.JobSpec, _ int64) { spec.QOS = qos })
		}
	}
	accounts := slices.DeleteFunc(setup.AccountsOf(spec.User), func(account string) bool { return account == spec.Account })
	for _, account := range accounts[:min(len(accounts), tried)] {
		step := Step{Action: OtherAccount, Subject: account}
		if other := setup.AssociationOf(spec.User, account, o.request.QueueName); other != nil && !other.QOS.Admits(spec.QOS) {
			step.Resource = other.DefaultQOS
		}
		o.add(step, func(spec *cluster.JobSpec, _ int64) {
			spec.Account, spec.QOS = account, cmp.Or(step.Resource, spec.QOS)
		})
	}
}

// easeLimit returns the remedy for a limit in minutes, or for a minimum.
func (in *inquiry) easeLimit(reason trace.Reason) *remedy {
	if reason.Need >= cluster.MaxTotal/4 {
		return nil
	}
	index := slices.IndexFunc(in.state.Setup().Limits, func(l cluster.Limit) bool { return l.Name == reason.By })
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
	// The budget runs down while the advice is read, and nobody grants minutes.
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

// awaitsUnusedMinutes reports whether a job would start if running jobs left some of a budget unused.
// A forecast lets them use it all, but most jobs end early.
func (in *inquiry) awaitsUnusedMinutes(ref cluster.Ref) bool {
	return slices.ContainsFunc(in.turns[ref].unmet, func(r trace.Reason) bool { return r.Kind == trace.BudgetCommitted })
}
