package explain

import (
	"fmt"
	"slices"
	"strings"

	"github.com/whypend/whypend/alloc"
	"github.com/whypend/whypend/alloc/internal/forecast"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/hostlist"
	"github.com/whypend/whypend/trace"
)

// adminRemedies makes the remedies that change the cluster, for the obstacles that the job has.
func (in *inquiry) adminRemedies(answer *Answer, f forecast.Future) []*remedy {
	var remedies []*remedy
	_, without := in.permanent(answer.Job)
	switch w := in.state.Hardware(); {
	case answer.has(Unavailable):
		remedies = append(remedies, in.resume(in.hostsToResume(answer.Job, without|emptied)))
	case answer.has(Impossible):
		// It may fit them once the owner has changed it too.
		remedies = append(remedies, in.resume(members(w.Present().Difference(w.Up()))))
	default:
		remedies = append(remedies, in.resume(in.hostsToResume(answer.Job, without|roomOnly)))
	}
	for _, obstacle := range answer.Obstacles {
		for _, reason := range obstacle.Reasons {
			remedies = append(remedies, in.remedyFor(answer.Job, reason))
		}
		if obstacle.Fit != nil && obstacle.Cause != Unavailable {
			remedies = append(remedies, in.addHosts(obstacle.Fit))
		}
	}
	remedies = append(remedies, in.raisePriority(answer), in.cancel(answer, f))
	return slices.DeleteFunc(remedies, func(r *remedy) bool { return r == nil })
}

// hostsToResume returns the hosts that are not up in a placement that prefers those which are.
func (in *inquiry) hostsToResume(ref cluster.Ref, assume alloc.Assume) []cluster.HostID {
	placed := in.decide(ref, assume|alloc.AllUp|alloc.UpFirst)
	if placed.Stop != alloc.Placed {
		return nil
	}
	return slices.DeleteFunc(hostsOf(placed.Allocation), func(host cluster.HostID) bool { return in.state.Hardware().Up().Test(uint(host)) })
}

// resume returns a remedy that puts some hosts back in service, or nil if there are none.
func (in *inquiry) resume(ids []cluster.HostID) *remedy {
	if len(ids) == 0 {
		return nil
	}
	var hosts []cluster.Host
	var names []string
	var down int64
	for _, id := range ids {
		host := *in.state.Hardware().Host(id)
		if host.State == cluster.HostDown {
			down++
		}
		host.State, host.Reason, host.Status = cluster.HostOK, "", ""
		hosts, names = append(hosts, host), append(names, host.Name)
	}
	return fixed(Step{Action: ResumeHosts, Subject: hostlist.Fold(names), From: down, To: int64(len(hosts))}, cluster.PutHosts{Hosts: hosts})
}

// remedyFor returns the remedy that takes one reason away, or nil.
func (in *inquiry) remedyFor(ref cluster.Ref, reason trace.Reason) *remedy {
	switch w := in.state.Hardware(); reason.Kind {
	case trace.OverLimit:
		return in.raiseLimit(reason)
	case trace.OverMinutes, trace.OverBudget, trace.BudgetCommitted, trace.UnderLimit:
		return in.easeLimit(reason)
	case trace.Reserved:
		r := fixed(Step{Action: DropReservation, Subject: reason.By}, cluster.Remove{Kind: cluster.KindReservation, Name: reason.By})
		r.severity = drastic
		return r
	case trace.Short:
		resource := w.Resources()[w.ResourceID(reason.Resource)]
		if !resource.Shared {
			return nil
		}
		step := Step{Action: MoreShared, Subject: resource.Name, From: resource.Total, To: resource.Total + reason.Need - reason.Free, Size: resource.Size}
		resource.Total = step.To
		return fixed(step, cluster.PutResource{Resource: resource})
	case trace.QueueStopped, trace.QueueShutsOut, trace.QueueTime, trace.QueueMaxHosts, trace.QueueMinHosts:
		return in.openQueue(in.state.Job(ref).Spec, reason)
	}
	return nil
}

func (in *inquiry) openQueue(spec *cluster.JobSpec, reason trace.Reason) *remedy {
	queue := in.state.Setup().Queues[in.state.QueueIndex(reason.By)]
	step := Step{Action: OpenQueue, Subject: queue.Name, From: reason.Max, To: reason.Need}
	switch reason.Kind {
	case trace.QueueStopped:
		step.Resource, queue.Stopped = "state", false
	case trace.QueueTime:
		step.Resource, queue.MaxTime = "max_time", reason.Need
		if reason.Need >= cluster.Forever {
			queue.MaxTime = 0
		}
	case trace.QueueMaxHosts:
		step.Resource, queue.MaxHosts = "max_hosts", int(reason.Need)
	case trace.QueueMinHosts:
		step.Resource, queue.MinHosts = "min_hosts", int(reason.Need)
	default:
		step.Resource = "users"
		queue.Users, queue.QOS = admitting(queue.Users, spec.User), admitting(queue.QOS, spec.QOS)
		if !queue.Accounts.Admits(in.state.Lineage(spec.Account)...) {
			queue.Accounts = admitting(queue.Accounts, spec.Account)
		}
	}
	return fixed(step, cluster.PutQueue{Queue: queue})
}

// admitting returns a filter that lets one more name through.
func admitting(names cluster.Names, name string) cluster.Names {
	names = slices.DeleteFunc(slices.Clone(names), func(n string) bool { return n == "~"+name })
	if name != "" && !names.Admits(name) {
		names = append(names, name)
	}
	return names
}

func (in *inquiry) raisePriority(answer *Answer) *remedy {
	if answer.Position == 1 {
		return nil
	}
	id, top := subjectOfFixes(in.state, answer.Job), in.trial.Priority(answer.Job)
	for _, other := range in.line {
		top = max(top, in.state.Priority(other), in.trial.Priority(other))
	}
	return &remedy{step: Step{Action: RaisePriority, To: top + 1}, severity: drastic, change: func(state *cluster.State, to int64) []cluster.Change {
		return editJob(state, id, func(spec *cluster.JobSpec) {
			spec.Priority, spec.FixedPriority = to, state.Setup().Policy.Multifactor()
		})
	}}
}

// maxAffected bounds the jobs that a fix cancels, and the hosts that it adds.
const maxAffected = 400

// cancel returns a remedy that cancels the first so many of the jobs in the way.
func (in *inquiry) cancel(answer *Answer, f forecast.Future) *remedy {
	blockers := answer.Blockers
	if answer.has(Resources) || answer.has(Fragmentation) || answer.has(Topology) {
		blockers = slices.Concat(blockers, in.onItsHosts(answer, f, Holds))
	}
	var ids []cluster.JobID
	for _, blocker := range blockers {
		if blocker.Kind != cluster.KindJob || blocker.Role == Awaited || len(ids) == maxAffected {
			continue
		}
		if id := in.state.Job(blocker.Job).ID(); !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	return cancelling(ids)
}

// clearTheWay returns a remedy that cancels running jobs, and then those ahead in line.
func (in *inquiry) clearTheWay() *remedy {
	var ids []cluster.JobID
	for _, job := range in.state.Running() {
		ids = append(ids, job.ID())
	}
	for _, ref := range in.ahead() {
		ids = append(ids, in.state.Job(ref).ID())
	}
	return cancelling(ids[:min(len(ids), maxAffected)])
}

func cancelling(ids []cluster.JobID) *remedy {
	if len(ids) == 0 {
		return nil
	}
	return &remedy{step: Step{Action: CancelJobs}, severity: drastic, last: int64(len(ids) - 1),
		value: func(amount int64) int64 { return int64(len(ids)) - amount },
		change: func(_ *cluster.State, count int64) (changes []cluster.Change) {
			for _, id := range ids[:count] {
				changes = append(changes, cluster.CancelJob{Job: id})
			}
			return changes
		}}
}

// modelHost returns a host like the one that comes nearest to a job's demands,
// made large enough for its share of any part of the job.
func (in *inquiry) modelHost(fit *Fit) (model cluster.Host) {
	near := fit.Demands[0].Hosts
	for _, demand := range fit.Demands[1:] {
		if both := near.Intersection(demand.Hosts); both.Any() {
			near = both
		}
	}
	if id, found := near.NextSet(0); found {
		like := in.state.Hardware().Host(cluster.HostID(id))
		model = cluster.Host{Total: slices.Clone(like.Total), Attrs: like.Attrs, Threads: like.Threads}
	}
	enlarge := func(resource string, need int64) {
		if i := slices.IndexFunc(model.Total, func(a cluster.Amount) bool { return a.Resource == resource }); i >= 0 {
			model.Total[i].Value = max(model.Total[i].Value, need)
		} else {
			model.Total = append(model.Total, cluster.Amount{Resource: resource, Value: need})
		}
	}
	for _, demand := range fit.Demands {
		if demand.Reason.Kind == trace.Short {
			enlarge(demand.Reason.Resource, demand.Reason.Need)
		}
	}
	for _, part := range fit.Term.Parts {
		hosts, _ := part.Hosts(part.Min)
		for i, need := range part.Needs {
			least := part.Least(&part.Needs[i], part.Min, hosts)
			enlarge(in.state.Hardware().Resources()[need.Resource].Name, (least+int64(hosts)-1)/int64(hosts))
		}
	}
	return model
}

// addHosts returns a remedy that adds, to the job's queue, as many hosts as it needs.
func (in *inquiry) addHosts(fit *Fit) *remedy {
	count, _ := fit.Term.Hosts()
	if count > maxAffected || fit.Part.Queue < 0 {
		return nil
	}
	model := in.modelHost(fit)
	var put cluster.PutHosts
	var names []string
	for number := 1; len(names) < count; number++ {
		model.Name = fmt.Sprint("new", number)
		if _, err := in.state.Hardware().FindHost(model.Name); err != nil {
			put.Hosts, names = append(put.Hosts, model), append(names, model.Name)
		}
	}
	changes, list := []cluster.Change{put}, hostlist.Fold(names)
	if queue := in.state.Setup().Queues[fit.Part.Queue]; queue.Hosts != cluster.AllHosts {
		queue.Hosts = strings.TrimPrefix(queue.Hosts+","+list, ",")
		changes = append(changes, cluster.PutQueue{Queue: queue})
	}
	r := fixed(Step{Action: AddHosts, Subject: list, To: int64(len(names))}, changes...)
	r.severity = lastResort
	return r
}
