package why

import (
	"fmt"

	"github.com/whypend/whypend/alloc/explain"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/units"
	"github.com/whypend/whypend/render"
	"github.com/whypend/whypend/trace"
)

// NotPending returns the view of an answer about a job that has started, or has yet to be submitted.
func NotPending(state *cluster.State, ref cluster.Ref, past *explain.Past) render.Result {
	t := wording{state}
	v := t.notPending(ref, past)
	t.tellApart(&v, ref)
	return v
}

func (t wording) notPending(ref cluster.Ref, past *explain.Past) jobView {
	state, job := t.state, t.state.Job(ref)
	v := jobView{Job: job.ID().String(), spelt: t.id(ref), Name: job.Spec.Name, Queue: t.queueName(job, job.Allocation), Sure: true, Outlook: job.State.String()}
	switch {
	case job.State == cluster.Future:
		v.headline, v.Start = sentence(t.named(ref)+" will be submitted "+t.at(job.Spec.Submit)), known(past.Start)
		v.End = t.end(job, past.Start, nil)
		v.Summary = "The forecast gives it no start; ask again once it is pending."
		if v.Start != nil {
			v.Summary, v.Caveats = "It should start "+t.at(past.Start)+".", []string{t.assumption()}
			v.details = v.Caveats
		}
		return v
	case job.Ended() && job.Spec.Notes != nil && job.Spec.Notes.Unread != "":
		v.headline, v.Summary = sentence(t.named(ref)+" is not in the queue"), sentence(job.Spec.Notes.Unread)
		return v
	case job.Allocation == nil:
		v.headline, v.Summary = sentence(t.named(ref)+" was cancelled"), "It never started."
		return v
	}
	v.End = t.end(job, job.Start, job.Allocation)
	v.Start, v.Hosts, v.traceable = new(job.Start), state.Hardware().HostNames(job.Allocation), true
	v.headline, v.Summary, v.details = sentence(t.ran(ref)), sentence(t.whyThen(job, past)), t.whyThere(job, past)
	t.addExposure(&v, job, job.Allocation)
	if job.State == cluster.Suspended || job.State == cluster.Completing {
		v.headline, v.Summary = t.interrupted(ref)
		v.End, v.traceable = known(job.End), false
	}
	if notes := job.Spec.Notes; notes != nil && notes.Unread != "" {
		v.Summary, v.Sure = sentence(notes.Unread), false
	}
	if past.Growth != nil {
		v.Summary, v.details = sentence(t.growth(past)), append([]string{v.Summary}, v.details...)
		v.Blockers = blockerViews(past.Holders)
	}
	return v
}

func (t wording) ran(ref cluster.Ref) string {
	job := t.state.Job(ref)
	hosts := hostsOf(job)
	switch age := t.state.Now() - job.Start; {
	case job.State == cluster.Cancelled:
		return fmt.Sprintf("%s ran%s from %s until it was cancelled at %s", t.named(ref), t.on(hosts), t.clock(job.Start), t.clock(job.End))
	case job.Ended():
		return fmt.Sprintf("%s ran%s from %s to %s", t.named(ref), t.on(hosts), t.clock(job.Start), t.clock(job.End))
	case age > 0:
		return fmt.Sprintf("%s has been running%s for %s", t.named(ref), t.on(hosts), units.RoughDuration(age))
	}
	return t.named(ref) + " is running" + t.on(hosts)
}

func (t wording) whyThen(job *cluster.Job, past *explain.Past) string {
	waited := "it waited " + units.RoughDuration(job.Start-job.Spec.Submit)
	switch {
	case job.Session == 0:
		return t.say("it had started before the simulation began, so whypend did not choose its {hosts}")
	case job.Start == job.Spec.Submit:
		return "it started as soon as it was submitted"
	case past.Waited == nil:
		return waited + ", and started in the first pass that saw it"
	}
	waited += ", most recently " + t.waitedFor(past.Waited.Cause)
	if len(past.Freed) == 0 {
		return waited
	}
	return fmt.Sprintf("%s, and started as %s ended%s", waited, t.named(past.Freed[0].Job), t.on(past.Freed[0].Hosts))
}

// waitedFor completes "it waited ...".
func (t wording) waitedFor(cause explain.Cause) string {
	return [...]string{
		explain.Held:          "on hold",
		explain.Dependency:    "for another job",
		explain.Begin:         "for its begin time",
		explain.Deadline:      "past its deadline",
		explain.Queue:         t.say("because its {queue} refused it"),
		explain.Impossible:    t.say("because no {hosts} suited it"),
		explain.Unavailable:   t.say("for {hosts} that were down or drained"),
		explain.ArrayLimit:    "for its turn in its array",
		explain.Limit:         "because of a limit",
		explain.License:       "for a licence",
		explain.Reservation:   "because of a reservation",
		explain.Priority:      "behind other jobs",
		explain.Fragmentation: "for room in the right shape",
		explain.Resources:     "for room",
		explain.Preemption:    "for the jobs that it preempted",
		explain.Topology:      "for room that lay close together",
	}[cause]
}

func (t wording) whyThere(job *cluster.Job, past *explain.Past) []string {
	const shown = 3
	if job.Session == 0 {
		return nil
	}
	took := t.say("{session} %d took the first {hosts} with room, in the order of pick policy %q", job.Session, t.state.Setup().Policy.Pick)
	var passed []string
	for _, line := range past.PassedOver[:min(len(past.PassedOver), shown)] {
		passed = append(passed, line.Hosts+" ("+t.drawback(line.Reason)+")")
	}
	if len(passed) > 0 {
		took += ", passing over " + listed(passed)
	}
	return []string{sentence(took)}
}

// drawback words why some hosts were passed over, however many they are.
func (t wording) drawback(r trace.Reason) string {
	switch r.Kind {
	case trace.Short:
		return "short of " + t.plural(r.Resource)
	case trace.Mismatch, trace.MismatchFree:
		return "no match for " + r.By
	}
	return t.reason(r)
}

func (t wording) growth(past *explain.Past) string {
	short, w := past.Growth, t.state.Hardware()
	resource := w.Resources()[short.Resource]
	stopped := fmt.Sprintf("it is stopped, waiting to grow by %s on %s", t.amount(resource.Name, short.More, resource.Size), w.Host(short.Host).Name)
	if short.OverCap {
		return t.say("%s, which can never happen: it would hold %s, and the {host} has %s", stopped,
			render.Amount(short.Demand, resource.Size), render.Amount(w.Total(short.Resource, short.Host), resource.Size))
	}
	stopped += fmt.Sprintf(", where %s %s free", render.Amount(short.Free, resource.Size), isOrAre(short.Free, resource.Size))
	var holders []string
	for _, holder := range past.Holders {
		name := t.named(holder.Job)
		if t.state.Job(holder.Job).WaitsToGrow() {
			name += ", which waits to grow too"
		}
		holders = append(holders, name)
	}
	if len(holders) == 0 {
		return stopped
	}
	return stopped + "; the rest is held by it and by " + listed(holders)
}
