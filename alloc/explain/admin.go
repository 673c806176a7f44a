package explain

import (
	"fmt"
	"slices"
	"strings"

	"github.com/whypend/whypend/alloc"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/hostlist"
	"github.com/whypend/whypend/trace"
)

func fixed(step Step, changes ...cluster.Change) *lever {
	return &lever{step: step, change: func(*cluster.State, int64) []cluster.Change { return changes }}
}

// adminLevers makes the levers that change the cluster, for the obstacles that the job has.
func (in *inquiry) adminLevers(answer *Answer) (levers []*lever) {
	add := func(l *lever) {
		if l != nil {
			levers = append(levers, l)
		}
	}
	_, without := in.lasting(answer.Job)
	switch {
	case answer.has(Unavailable):
		add(in.resume(in.hostsToResume(answer.Job, without|emptied)))
	case answer.has(Impossible):
		down := in.state.Hardware().Present().Difference(in.state.Hardware().Up())
		var hosts []cluster.HostID
		for host := range down.EachSet() {
			hosts = append(hosts, cluster.HostID(host))
		}
		add(in.resume(hosts))
		add(in.addHosts(answer))
	default:
		add(in.resume(in.hostsToResume(answer.Job, without|alloc.NoLimits|alloc.NoShared)))
	}
	for _, obstacle := range answer.Obstacles {
		for _, reason := range obstacle.Reasons {
			add(in.remedy(answer.Job, reason))
		}
	}
	if answer.has(Priority) {
		add(in.raisePriority(answer.Job))
	}
	add(in.cancel(answer))
	return levers
}

func (in *inquiry) resume(ids []cluster.HostID) *lever {
	if len(ids) == 0 {
		return nil
	}
	var hosts []cluster.Host
	var names []string
	for _, id := range ids {
		host := *in.state.Hardware().Host(id)
		host.State, host.Reason = cluster.HostOK, ""
		hosts, names = append(hosts, host), append(names, host.Name)
	}
	return fixed(Step{Action: ResumeHosts, Subject: hostlist.Fold(names), To: int64(len(hosts))}, cluster.PutHosts{Hosts: hosts})
}

// remedy returns the lever that takes one reason away, or nil.
func (in *inquiry) remedy(ref cluster.Ref, reason trace.Reason) *lever {
	switch w := in.state.Hardware(); reason.Kind {
	case trace.OverLimit:
		return raiseLimit(reason)
	case trace.Reserved:
		l := fixed(Step{Action: DropReservation, Subject: reason.By}, cluster.Remove{Kind: cluster.KindReservation, Name: reason.By})
		l.drastic = true
		return l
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

func raiseLimit(reason trace.Reason) *lever {
	step := Step{Action: RaiseLimit, Subject: reason.By, Resource: reason.Resource, From: reason.Max, To: reason.Max + reason.Need - reason.Free, Size: reason.Size}
	if reason.Need >= cluster.Forever {
		return nil
	}
	return &lever{step: step, change: func(state *cluster.State, to int64) []cluster.Change {
		limits := state.Setup().Limits
		limit := limits[slices.IndexFunc(limits, func(l cluster.Limit) bool { return l.Name == reason.By })]
		limit.Max = slices.Clone(limit.Max)
		if i := slices.IndexFunc(limit.Max, func(a cluster.Amount) bool { return a.Resource == reason.Resource }); i >= 0 {
			limit.Max[i].Value = to
		} else {
			limit.MaxTime = to
		}
		return []cluster.Change{cluster.PutLimit{Limit: limit}}
	}}
}

func (in *inquiry) openQueue(spec *cluster.JobSpec, reason trace.Reason) *lever {
	queue := in.state.Setup().Queues[in.state.QueueIndex(reason.By)]
	step := Step{Action: OpenQueue, Subject: queue.Name, From: reason.Max, To: reason.Need}
	switch reason.Kind {
	case trace.QueueStopped:
		step.Resource, queue.Stopped = "state", false
	case trace.QueueTime:
		step.Resource, queue.MaxTime = "max_time", reason.Need%cluster.Forever
	case trace.QueueMaxHosts:
		step.Resource, queue.MaxHosts = "max_hosts", int(reason.Need)
	case trace.QueueMinHosts:
		step.Resource, queue.MinHosts = "min_hosts", int(reason.Need)
	default:
		users := slices.DeleteFunc(slices.Clone(queue.Users), func(name string) bool { return name == "~"+spec.User })
		if !users.Admits(spec.User) {
			users = append(users, spec.User)
		}
		step.Resource, queue.Users = "users", users
	}
	return fixed(step, cluster.PutQueue{Queue: queue})
}

func (in *inquiry) raisePriority(ref cluster.Ref) *lever {
	top := in.state.Job(ref).Spec.Priority
	for _, other := range in.line {
		top = max(top, in.state.Job(other).Spec.Priority)
	}
	return &lever{step: Step{Action: RaisePriority, To: top + 1}, drastic: true, change: func(state *cluster.State, to int64) []cluster.Change {
		spec := *state.Job(ref).Spec
		spec.Priority = to
		return []cluster.Change{cluster.ModifyJob{Job: state.Job(ref).ID(), Spec: spec}}
	}}
}

// cancel returns a lever that cancels the first so many of the jobs in the way.
func (in *inquiry) cancel(answer *Answer) *lever {
	var ids []cluster.JobID
	for _, blocker := range answer.Blockers {
		if blocker.Kind == cluster.KindJob && blocker.Role != Awaited {
			ids = append(ids, in.state.Job(blocker.Job).ID())
		}
	}
	if len(ids) == 0 {
		return nil
	}
	return &lever{step: Step{Action: CancelJobs}, drastic: true, last: int64(len(ids) - 1),
		value: func(notch int64) int64 { return int64(len(ids)) - notch },
		change: func(_ *cluster.State, count int64) (changes []cluster.Change) {
			for _, id := range ids[:count] {
				changes = append(changes, cluster.CancelJob{Job: id})
			}
			return changes
		}}
}

// addHosts returns a lever that adds hosts like the one that comes nearest to
// the job's demands, made large enough.
func (in *inquiry) addHosts(answer *Answer) *lever {
	survey := answer.Survey
	if survey == nil || survey.Hosts > maxBlockers*maxBlockers {
		return nil
	}
	near := survey.Demands[0].Hosts
	for _, demand := range survey.Demands[1:] {
		if both := near.Intersection(demand.Hosts); both.Any() {
			near = both
		}
	}
	model := cluster.Host{}
	if like, ok := near.NextSet(0); ok {
		like := in.state.Hardware().Host(cluster.HostID(like))
		model = cluster.Host{Total: slices.Clone(like.Total), Attrs: like.Attrs, Threads: like.Threads}
	}
	for i, total := range survey.Totals {
		need := max((total.Need+int64(survey.Hosts)-1)/int64(survey.Hosts), survey.Demands[len(survey.Demands)-len(survey.Totals)+i].Reason.Need)
		at := slices.IndexFunc(model.Total, func(a cluster.Amount) bool { return a.Resource == total.Resource })
		if at < 0 {
			at, model.Total = len(model.Total), append(model.Total, cluster.Amount{Resource: total.Resource})
		}
		model.Total[at].Value = max(model.Total[at].Value, need)
	}
	var put cluster.PutHosts
	var names []string
	for number := 1; len(names) < survey.Hosts; number++ {
		model.Name = fmt.Sprint("new", number)
		if _, err := in.state.Hardware().FindHost(model.Name); err != nil {
			put.Hosts, names = append(put.Hosts, model), append(names, model.Name)
		}
	}
	changes, list := []cluster.Change{put}, hostlist.Fold(names)
	if queue := in.state.Setup().Queues[in.state.QueueIndex(survey.Queue)]; queue.Hosts != cluster.AllHosts {
		queue.Hosts = strings.TrimPrefix(queue.Hosts+","+list, ",")
		changes = append(changes, cluster.PutQueue{Queue: queue})
	}
	l := fixed(Step{Action: AddHosts, Subject: list, To: int64(len(names))}, changes...)
	l.drastic = true
	return l
}
