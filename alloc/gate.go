package alloc

import (
	"slices"
	"strconv"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/nearest"
	"github.com/whypend/whypend/trace"
)

// Gated reports whether a job is kept from the allocator by a hold, a
// dependency, its begin time or its array's throttle.
func (a *Allocator) Gated(ref cluster.Ref) bool {
	spec := a.state.Job(ref).Spec
	return spec.Hold || a.tooEarly(spec) || a.throttled(spec) || a.state.JudgeAll(spec.After) != cluster.Met
}

func (a *Allocator) tooEarly(spec *cluster.JobSpec) bool {
	return spec.Begin != 0 && spec.Begin > a.state.Now()
}

func (a *Allocator) throttled(spec *cluster.JobSpec) bool {
	return spec.Throttle > 0 && a.ledger.runningElements(a.state, spec.ID) >= spec.Throttle
}

// Gates returns every reason why a job is not offered to the allocator, in the
// order held, dependency, begin, queue, throttle.
func (a *Allocator) Gates(ref cluster.Ref) []trace.Reason {
	job := a.state.Job(ref)
	spec := job.Spec
	var gates []trace.Reason
	if spec.Hold {
		gates = append(gates, trace.Reason{Kind: trace.Held})
	}
	if verdict := a.state.JudgeAll(spec.After); verdict != cluster.Met {
		gates = append(gates, a.dependencyGate(spec.After, verdict))
	}
	if a.tooEarly(spec) {
		gates = append(gates, trace.Reason{Kind: trace.Begin, At: spec.Begin})
	}
	if refusal := a.QueueGate(ref); refusal.Kind != trace.NoReason {
		gates = append(gates, refusal)
	}
	if a.throttled(spec) {
		gates = append(gates, trace.Reason{Kind: trace.Throttle, By: strconv.FormatInt(spec.ID, 10), Max: int64(spec.Throttle)})
	}
	return gates
}

func (a *Allocator) dependencyGate(after *cluster.Dependency, verdict cluster.Fulfilment) (gate trace.Reason) {
	if gate.Kind = trace.Dependency; verdict == cluster.Failed {
		gate.Kind = trace.DependencyNever
	}
	for _, condition := range after.Conditions {
		if own, _ := a.state.Judge(condition); own == verdict {
			gate.By, gate.Detail = condition.Job.String(), condition.Kind.String()
			break
		}
	}
	return gate
}

// AllAdmit reports whether every one of a job's queues admits it.
func (a *Allocator) AllAdmit(ref cluster.Ref) bool {
	job := a.state.Job(ref)
	return !slices.ContainsFunc(a.shapeOf(job).options, func(o *option) bool { return !a.admits(job, o, 0) })
}

// TestsWhatIsFree reports whether a job's select looks at free amounts, so that
// it may match a busy host and no empty one.
func (a *Allocator) TestsWhatIsFree(ref cluster.Ref) bool { return a.shapeOf(a.state.Job(ref)).dynamic }

// QueueGate returns the first queue's refusal if every queue of the job refuses it.
func (a *Allocator) QueueGate(ref cluster.Ref) (first trace.Reason) {
	job := a.state.Job(ref)
	for i, option := range a.shapeOf(job).options {
		refusal := a.refusal(job, option, 0)
		if i == 0 || refusal.Kind == trace.NoReason {
			first = refusal
		}
		if refusal.Kind == trace.NoReason {
			break
		}
	}
	return first
}

// refusal says why a queue will not take a job, if it will not.
func (a *Allocator) refusal(job *cluster.Job, option *option, assume Assume) trace.Reason {
	if option.unknownQueue.Kind != trace.NoReason || assume&NoQueueRules != 0 {
		return option.unknownQueue
	}
	spec := job.Spec
	if account := a.state.Account(spec.Account); account != nil && !account.Users.Admits(spec.User) {
		return trace.Reason{Kind: trace.AccountShutsOut, By: spec.Account, Detail: spec.User}
	}
	limit := option.TimeLimit(spec)
	for _, queue := range option.queues {
		switch {
		case queue.Stopped:
			return trace.Reason{Kind: trace.QueueStopped, By: queue.Name}
		case !queue.Users.Admits(spec.User):
			return trace.Reason{Kind: trace.QueueShutsOut, By: queue.Name, Detail: "user " + spec.User}
		case len(queue.Accounts) > 0 && !queue.Accounts.Admits(a.state.Lineage(spec.Account)...):
			return trace.Reason{Kind: trace.QueueShutsOut, By: queue.Name, Detail: named("account", spec.Account)}
		case !queue.QOS.Admits(spec.QOS):
			return trace.Reason{Kind: trace.QueueShutsOut, By: queue.Name, Detail: named("QOS", spec.QOS)}
		case queue.MaxTime > 0 && limit > queue.MaxTime:
			return trace.Reason{Kind: trace.QueueTime, By: queue.Name, Need: limit, Max: queue.MaxTime}
		}
	}
	return option.hostBound
}

func named(kind, name string) string {
	if name == "" {
		return "jobs with no " + kind
	}
	return kind + " " + name
}

func (a *Allocator) unknownQueue(name string) trace.Reason {
	var names []string
	for _, queue := range a.state.Setup().Queues {
		names = append(names, queue.Name)
	}
	near, _ := nearest.Name(name, names)
	return trace.Reason{Kind: trace.QueueUnknown, By: name, Detail: near}
}

// hostBound says how a part's span breaks its queue's bounds at every size, if it does.
func (p *part) hostBound() trace.Reason {
	least, _ := p.Hosts(p.Min)
	most, fixed := p.Hosts(p.Max)
	if !fixed {
		most = (p.Max + p.Block - 1) / p.Block
		if p.Span.MaxHosts > 0 {
			most = min(most, p.Span.MaxHosts)
		}
	}
	return p.boundOn(least, most)
}

func (p *part) boundOn(least, most int) trace.Reason {
	switch queue := p.queue; {
	case queue.MaxHosts > 0 && least > queue.MaxHosts:
		return trace.Reason{Kind: trace.QueueMaxHosts, By: queue.Name, Need: int64(least), Max: int64(queue.MaxHosts)}
	case most < queue.MinHosts:
		return trace.Reason{Kind: trace.QueueMinHosts, By: queue.Name, Need: int64(most), Max: int64(queue.MinHosts)}
	}
	return trace.Reason{}
}

// ownReservation says why the job cannot be in the reservation that it names at
// the window's start, if it cannot.
func (t *attempt) ownReservation() trace.Reason {
	name, reservations := t.spec.Reservation, t.state.Setup().Reservations
	if name == "" {
		return trace.Reason{}
	}
	if t.option.reservation < 0 {
		var names []string
		for _, r := range reservations {
			names = append(names, r.Name)
		}
		near, _ := nearest.Name(name, names)
		return trace.Reason{Kind: trace.ReservationUnknown, By: name, Detail: near}
	}
	r := &reservations[t.option.reservation]
	byUser := len(r.Users) > 0 && r.Users.Admits(t.spec.User)
	byAccount := len(r.Accounts) > 0 && r.Accounts.Admits(t.state.Lineage(t.spec.Account)...)
	if !byUser && !byAccount {
		return trace.Reason{Kind: trace.ReservationShutsOut, By: name, Detail: t.spec.User}
	}
	if start, _ := r.Next(t.from); start > t.from {
		return trace.Reason{Kind: trace.ReservationInactive, By: name, At: start}
	}
	return trace.Reason{}
}

func (a *Allocator) admits(job *cluster.Job, o *option, assume Assume) bool {
	return a.refusal(job, o, assume).Kind == trace.NoReason
}
