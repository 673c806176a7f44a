package why

import (
	"fmt"
	"slices"
	"strings"

	"github.com/whypend/whypend/alloc/explain"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/units"
	"github.com/whypend/whypend/render"
	"github.com/whypend/whypend/render/internal/phrase"
	"github.com/whypend/whypend/render/why/internal/wording"
	"github.com/whypend/whypend/trace"
)

// NotPending returns the view of an answer about a job that has started, or has yet to be submitted.
func NotPending(state *cluster.State, ref cluster.Ref, past *explain.Past) render.Result {
	c := pastCase{wording.For(state), ref, state.Job(ref), past}
	v := c.view()
	c.tellApart(&v)
	return v
}

// A pastCase words the answer about one job that is not pending.
type pastCase struct {
	wording.Site
	ref  cluster.Ref
	job  *cluster.Job
	past *explain.Past
}

func (c pastCase) view() jobView {
	job, past := c.job, c.past
	v := jobView{Job: job.ID().String(), spelt: c.ID(c.ref), Name: job.Spec.Name, Queue: phrase.Queue(c.State, job, job.Allocation), Sure: true, Outlook: job.State.String()}
	switch {
	case job.State == cluster.Future:
		v.headline, v.Start = wording.Sentence(c.Named(c.ref)+" will be submitted "+c.At(job.Spec.Submit)), wording.Known(past.Start)
		v.End = c.End(job, past.Start, nil)
		v.Summary = "The forecast gives it no start; ask again once it is pending."
		if v.Start != nil {
			v.Summary, v.Caveats = "It should start "+c.At(past.Start)+".", []string{c.Assumption()}
			v.details = v.Caveats
		}
		return v
	case job.Ended() && job.Spec.Notes != nil && job.Spec.Notes.Unread != "":
		v.headline, v.Summary = wording.Sentence(c.Named(c.ref)+" is not in the queue"), wording.Sentence(job.Spec.Notes.Unread)
		return v
	case job.Allocation == nil:
		v.headline, v.Summary = wording.Sentence(c.Named(c.ref)+" was cancelled"), "It never started."
		return v
	}
	v.End = c.End(job, job.Start, job.Allocation)
	v.Start, v.Hosts, v.traceable = new(job.Start), c.State.Hardware().HostNames(job.Allocation), true
	v.headline, v.Summary, v.details = wording.Sentence(c.ran()), wording.Sentence(c.whyThen()), c.whyThere()
	v.addExposure(c.Site, job, job.Allocation)
	if job.State == cluster.Suspended || job.State == cluster.Completing {
		word := c.completing
		if job.State == cluster.Suspended {
			word = c.suspended
		}
		headline, summary := word()
		v.headline, v.Summary = wording.Sentence(headline), wording.Sentence(summary)
		v.End, v.traceable = wording.Known(job.End), false
	}
	if notes := job.Spec.Notes; notes != nil && notes.Unread != "" {
		v.Summary, v.Sure = wording.Sentence(notes.Unread), false
	}
	if past.Growth != nil {
		v.Summary, v.details = wording.Sentence(c.growth()), append([]string{v.Summary}, v.details...)
		v.Blockers = blockerViews(past.Holders)
	}
	return v
}

func (c pastCase) ran() string {
	job := c.job
	hosts := hostsOf(job)
	switch age := c.State.Now() - job.Start; {
	case job.State == cluster.Cancelled:
		return fmt.Sprintf("%s ran%s from %s until it was cancelled at %s", c.Named(c.ref), c.On(hosts), c.Clock(job.Start), c.Clock(job.End))
	case job.Ended():
		return fmt.Sprintf("%s ran%s from %s to %s", c.Named(c.ref), c.On(hosts), c.Clock(job.Start), c.Clock(job.End))
	case age > 0:
		return fmt.Sprintf("%s has been running%s for %s", c.Named(c.ref), c.On(hosts), units.RoughDuration(age))
	}
	return c.Named(c.ref) + " is running" + c.On(hosts)
}

func (c pastCase) whyThen() string {
	job, past := c.job, c.past
	waited := "it waited " + units.RoughDuration(job.Start-job.Spec.Submit)
	switch {
	case job.Session == 0:
		return c.Say("it had started before the simulation began, so whypend did not choose its {hosts}")
	case job.Start == job.Spec.Submit:
		return "it started as soon as it was submitted"
	case past.Waited == nil:
		return waited + ", and started in the first pass that saw it"
	}
	waited += ", most recently " + c.WaitedFor(past.Waited.Cause)
	if len(past.Freed) == 0 {
		return waited
	}
	return fmt.Sprintf("%s, and started as %s ended%s", waited, c.Named(past.Freed[0].Job), c.On(past.Freed[0].Hosts))
}

func (c pastCase) whyThere() []string {
	const shown = 3
	job, past := c.job, c.past
	if job.Session == 0 {
		return nil
	}
	took := c.Say("{session} %d took the first {hosts} with room, in the order of pick policy %q", job.Session, c.State.Setup().Policy.Pick)
	var passed []string
	for _, line := range past.PassedOver[:min(len(past.PassedOver), shown)] {
		passed = append(passed, line.Hosts+" ("+c.drawback(line.Reason)+")")
	}
	if len(passed) > 0 {
		took += ", passing over " + wording.List(passed)
	}
	return []string{wording.Sentence(took)}
}

// drawback words why some hosts were passed over, however many they are.
func (c pastCase) drawback(r trace.Reason) string {
	switch r.Kind {
	case trace.Short:
		return "short of " + c.Plural(r.Resource)
	case trace.Mismatch, trace.MismatchFree:
		return "no match for " + r.By
	}
	return c.Reason(r)
}

func (c pastCase) growth() string {
	short, w := c.past.Growth, c.State.Hardware()
	resource := w.Resources()[short.Resource]
	stopped := fmt.Sprintf("it is stopped, waiting to grow by %s on %s", c.Amount(resource.Name, short.More, resource.Size), w.Host(short.Host).Name)
	if short.OverCap {
		return c.Say("%s, which can never happen: it would hold %s, and the {host} has %s", stopped,
			render.Amount(short.Demand, resource.Size), render.Amount(w.Total(short.Resource, short.Host), resource.Size))
	}
	stopped += fmt.Sprintf(", where %s %s free", render.Amount(short.Free, resource.Size), wording.IsOrAre(short.Free, resource.Size))
	var holders []string
	for _, holder := range c.past.Holders {
		name := c.Named(holder.Job)
		if c.State.Job(holder.Job).WaitsToGrow() {
			name += ", which waits to grow too"
		}
		holders = append(holders, name)
	}
	if len(holders) == 0 {
		return stopped
	}
	return stopped + "; the rest is held by it and by " + wording.List(holders)
}

func (c pastCase) suspended() (headline, summary string) {
	job, now := c.job, c.State.Now()
	headline = fmt.Sprintf("%s is suspended%s, after running for %s", c.Named(c.ref), c.On(hostsOf(job)), units.RoughDuration(job.Progress(now)))
	switch resumes := c.State.ResumeTime(c.ref); {
	case job.Spec.Hold && c.Scheduler() == cluster.Slurm:
		return headline, "it keeps its memory, and waits for an administrator to run scontrol resume"
	case job.Spec.Hold:
		return headline, "it keeps its memory, and waits to be resumed by hand"
	case resumes < cluster.Forever:
		return headline, fmt.Sprintf("it keeps its memory, and resumes when the jobs that have its %s end: %s, if no others take their place",
			c.Plural(cluster.SlotsName), c.At(resumes))
	}
	return headline, fmt.Sprintf("it keeps its memory, and resumes when its %s come free, at no known time", c.Plural(cluster.SlotsName))
}

func (c pastCase) completing() (headline, summary string) {
	job := c.job
	headline = fmt.Sprintf("%s ended at %s, and is completing%s", c.Named(c.ref), c.Clock(job.End), c.On(hostsOf(job)))
	if c.State.StuckCompleting(job) {
		return headline, "it is stuck, and no job starts there meanwhile; " + wording.StuckAdvice
	}
	return headline, c.Say("its {hosts} are clearing up after it, which usually takes seconds")
}

func hostsOf(job *cluster.Job) (hosts []cluster.HostID) {
	for _, share := range job.Allocation.Shares {
		hosts = append(hosts, share.Host)
	}
	return hosts
}

// tellApart keeps what really happened to a job of a real cluster apart from what the simulation made of it.
func (c pastCase) tellApart(v *jobView) {
	job := c.job
	started := job.Allocation != nil && !job.Waits()
	notes := job.Spec.Notes
	switch {
	case notes != nil && notes.RealStart != nil:
		v.RealStart = notes.RealStart
		replayed := "In the replay: " + v.headline
		v.headline = fmt.Sprintf("Job %s really started at %s.", c.Titled(c.ref), c.Clock(*notes.RealStart))
		v.lead = []string{wording.Sentence(realWait(c.Site, job.Spec.Submit, *notes.RealStart))}
		v.details = slices.Insert(v.details, 0, replayed+" "+v.Summary)
		v.Summary = "In the replay: " + v.Summary
	case c.Scheduler() == cluster.NoScheduler || !started || notes != nil && notes.Unread != "":
	case job.Session > 0:
		v.headline, v.Summary = "In the simulation: "+v.headline, "In the simulation: "+v.Summary
	case job.State == cluster.Suspended || job.State == cluster.Completing:
	default:
		v.headline = strings.Replace(v.headline, c.ID(c.ref), c.Titled(c.ref), 1)
		v.Summary, v.Waited, v.traceable = wording.Sentence(realWait(c.Site, job.Spec.Submit, job.Start)), new(max(0, job.Start-job.Spec.Submit)), false
		if job.Ended() && job.End > c.State.Began() || job.State == cluster.Cancelled && !c.State.AsRead() {
			v.details = append(v.details, "Its start is real; its end may be the simulation's.")
		}
	}
}
