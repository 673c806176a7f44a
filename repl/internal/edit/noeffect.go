package edit

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/bits-and-blooms/bitset"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/hostlist"
	"github.com/whypend/whypend/render"
)

// ChangesNothing is the warning about changes that leave the cluster as it was.
const ChangesNothing = "this changes nothing: everything has these values already"

// WithoutEffect returns a warning for each change that cannot move any job. Without
// one, whatif or compare would answer "no difference", and the user would take that for a finding.
func WithoutEffect(before, after *cluster.State, changes []cluster.Change) (warnings []string) {
	if !slices.ContainsFunc(changes, func(c cluster.Change) bool { return alters(before, c) }) && reflect.DeepEqual(before.Setup(), after.Setup()) {
		return []string{ChangesNothing}
	}
	for _, change := range changes {
		if text := whyNoEffect(before, after, change); text != "" && !slices.Contains(warnings, text) {
			warnings = append(warnings, text)
		}
	}
	return warnings
}

// alters reports whether a change does something that the setup does not show.
func alters(state *cluster.State, change cluster.Change) bool {
	switch c := change.(type) {
	case cluster.AddJob, cluster.HoldJob, cluster.CancelJob:
		return true
	case cluster.ModifyJob:
		spec, _ := state.FindSpec(c.Job) // a job that was added meanwhile has none, and so differs
		return !reflect.DeepEqual(spec, c.Spec)
	}
	return false
}

func whyNoEffect(before, after *cluster.State, change cluster.Change) string {
	words, setup := render.WordsFor(after), after.Setup()
	weighsShares := setup.Policy.Order == cluster.OrderFairShare || setup.Policy.Multifactor() && setup.Policy.Weights.FairShare > 0
	switch c := change.(type) {
	case cluster.PutHosts:
		if outside := inNoQueue(before, after, c.Hosts); outside != "" {
			return words.Errorf("no job can use %s: they are in no {queue}; add {host} like=NAME joins the {queues} of another", outside).Error()
		}
	case cluster.PutLimit:
		if !coversAnyJob(after, &c.Limit) {
			return fmt.Sprintf("limit %s covers none of the unfinished jobs", c.Limit.Name)
		}
	case cluster.PutReservation:
		if r := c.Reservation; r.End <= after.Now() && r.Every == 0 && r.Ahead == 0 {
			return fmt.Sprintf("reservation %s has no effect: it has ended already", r.Name)
		}
	case cluster.PutQOS:
		if !setup.Policy.Multifactor() || setup.Policy.Weights.QOS == 0 {
			return "the priority of a QOS has no effect while PriorityWeightQOS is 0"
		}
	case cluster.SetShares:
		if !weighsShares {
			return "shares have no effect while PriorityWeightFairshare is 0"
		}
	case cluster.SetPolicy:
		return whyPolicyHasNoEffect(&before.Setup().Policy, setup, weighsShares)
	}
	return ""
}

// inNoQueue returns those of some hosts that are new, and that no queue has.
func inNoQueue(before, after *cluster.State, hosts []cluster.Host) string {
	members := bitset.New(0)
	for i := range after.Setup().Queues {
		members.InPlaceUnion(after.QueueHosts(i))
	}
	var names []string
	for _, host := range hosts {
		if id, err := after.Hardware().FindHost(host.Name); err == nil && int(id) >= before.Hardware().Len() && !members.Test(uint(id)) {
			names = append(names, host.Name)
		}
	}
	return hostlist.Fold(names)
}

// coversAnyJob reports whether a limit applies to an unfinished job. With no job at all it says yes, as there is nothing to warn of.
func coversAnyJob(state *cluster.State, limit *cluster.Limit) bool {
	for _, job := range state.Jobs() {
		for _, queue := range state.QueuesOf(&job.Spec.Ask) {
			if !job.Ended() && state.Covers(limit, job.Spec.Owner(), state.Setup().Queues[queue].Name) {
				return true
			}
		}
	}
	return state.Len() == 0
}

func whyPolicyHasNoEffect(old *cluster.Policy, setup *cluster.Setup, weighsShares bool) string {
	now := &setup.Policy
	promises := now.Backfill == cluster.BackfillEasy || now.Backfill == cluster.BackfillConservative
	differs := func(of func(q cluster.Queue) int64) bool {
		return slices.ContainsFunc(setup.Queues, func(q cluster.Queue) bool { return of(q) != of(setup.Queues[0]) })
	}
	switch {
	case !reflect.DeepEqual(now.Weights, old.Weights) && now.Order != cluster.OrderPriority:
		return fmt.Sprintf("priority weights have no effect under order %s", now.Order)
	case now.Weights.QOS != old.Weights.QOS && !slices.ContainsFunc(setup.QOS, func(q cluster.QOS) bool { return q.Priority > 0 }):
		return "that weight has no effect: no QOS has a priority"
	case now.Weights.Queue != old.Weights.Queue && !differs(func(q cluster.Queue) int64 { return q.JobFactor }):
		return "that weight has no effect: PriorityJobFactor is the same everywhere"
	case now.HalfLife != old.HalfLife && !weighsShares:
		return "the half-life has no effect while fair share has no part in the order"
	case !promises && (now.Depth != old.Depth || now.Window != old.Window || now.Keep != old.Keep || now.Bounds != old.Bounds):
		return fmt.Sprintf("that has no effect under backfill %s, which makes no promises", now.Backfill)
	case now.Preempt != old.Preempt && (now.Preempt == cluster.PreemptRequeue || now.Preempt == cluster.PreemptByQueue) &&
		!differs(func(q cluster.Queue) int64 { return q.Priority }):
		return "no job can preempt another: all queues have the same priority"
	case now.Preempt != old.Preempt && now.Preempt == cluster.PreemptByQOS && !slices.ContainsFunc(setup.QOS, func(q cluster.QOS) bool { return len(q.Preempts) > 0 }):
		return "no job can preempt another: no QOS lists one that it preempts"
	}
	return ""
}
