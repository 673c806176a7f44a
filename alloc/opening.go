package alloc

import (
	"slices"

	"github.com/whypend/whypend/cluster"
)

// PlanOpening asks the clock for a session at the moment when a limit in
// minutes lets a pending job through, which can be when nothing else happens.
// The scheduler calls it after each session.
func (a *Allocator) PlanOpening() {
	// Slurm counts minutes this seldom, so an event that comes as soon will do.
	const soon = 5 * 60
	a.state.WakeAt(0)
	metered := slices.ContainsFunc(a.state.Setup().Limits, func(l cluster.Limit) bool { return len(l.MaxMinutes)+len(l.Budget.Minutes) > 0 })
	if !metered {
		return
	}
	if next := a.state.NextEvent(); next > a.state.Now()+soon {
		a.state.WakeAt(a.rules.NextOpening(next))
	}
}
