package alloc

import (
	"slices"

	"github.com/whypend/whypend/alloc/internal/request"
	"github.com/whypend/whypend/alloc/internal/rule"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/trace"
)

// A Use is what one user, account or queue holds of one bound of a limit.
type Use struct {
	Limit, Subject, Resource string
	Used, Max                int64
}

// Uses returns what running jobs hold under each limit that counts over the
// whole cluster, in the order of the limits.
func (a *Allocator) Uses() (uses []Use) {
	for _, use := range a.rules.Usage.Uses() {
		uses = append(uses, Use(use))
	}
	return uses
}

// RunningOver returns the running jobs that count on a limit which is exceeded.
func (a *Allocator) RunningOver(limit string) (refs []cluster.Ref) {
	for ref, job := range a.state.Running() {
		if a.rules.Usage.Exceeds(job, limit) {
			refs = append(refs, ref)
		}
	}
	slices.Sort(refs)
	return refs
}

// SharingLimit returns the running jobs that count with a job on a limit, soonest deadline first.
func (a *Allocator) SharingLimit(ref cluster.Ref, limit string) []cluster.Ref {
	if trial := a.trialInFirstQueue(ref); trial != nil {
		return trial.Sharing(limit)
	}
	return nil
}

// trialInFirstQueue begins a job's trial in the first queue that admits it, or else in its first.
// That settles which of several QOS it counts under. The trial is nil if the queue does not exist.
func (a *Allocator) trialInFirstQueue(ref cluster.Ref) *rule.Trial {
	queue := a.firstAdmitting(ref, 0)
	if queue.Terms == nil {
		return nil
	}
	return a.rules.Begin(ref, queue, 0, nil)
}

// Unmet returns the rows of the cluster-wide check that a job fails, limits
// first. It returns none if any of its queues and alternatives passes.
func (a *Allocator) Unmet(ref cluster.Ref, assume Assume) (first []trace.Reason) {
	for _, queue := range a.queuesOf(ref) {
		if !a.admits(ref, queue, assume) {
			continue
		}
		trial := a.begin(ref, queue, assume|NoFaults).trial
		for _, term := range queue.Terms {
			rows := unmetBy(trial, term)
			if len(rows) == 0 {
				return nil
			}
			if first != nil {
				continue
			}
			for _, row := range rows {
				first = append(first, row.Reason)
			}
		}
	}
	return first
}

// unmetBy makes the cluster-wide check of each part of a term by itself. It
// returns the rows that fail, but for those where only a promise is in the way.
func unmetBy(trial *rule.Trial, term *request.Term) (unmet []rule.Row) {
	for _, p := range term.Parts {
		for _, row := range trial.Unmet(rule.Smallest(p)) {
			if !row.Promised {
				unmet = append(unmet, row)
			}
		}
	}
	return unmet
}

// LimitsOnHosts returns a row for each bound that a placement would break on each of its hosts.
func (a *Allocator) LimitsOnHosts(ref cluster.Ref, assume Assume, placement *cluster.Allocation) (rows []trace.Reason) {
	c, found := funnel{a, ref}.nearest(assume | NoLimits)
	if !found {
		return nil
	}
	trial, p := a.begin(ref, c.queue, assume|NoFaults).trial, c.term.Parts[0]
	for _, share := range placement.Shares {
		at := cluster.Position{Tasks: int(share.Tasks), Units: 1, Of: p.Min}
		for _, refusal := range trial.JudgeBy(trace.Limit, p, share.Host, &at) {
			rows = append(rows, trial.Reason(p, refusal, share.Host))
		}
	}
	return rows
}

// Committed returns the minutes of a job's budget that are not spent, but that running jobs may yet use.
func (a *Allocator) Committed(ref cluster.Ref, limit, resource string) int64 {
	if trial := a.trialInFirstQueue(ref); trial != nil {
		return trial.Committed(limit, resource)
	}
	return 0
}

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
