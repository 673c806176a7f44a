package why

import (
	"fmt"
	"slices"
	"strings"

	"github.com/bits-and-blooms/bitset"

	"github.com/whypend/whypend/alloc/explain"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/units"
	"github.com/whypend/whypend/render/why/internal/wording"
	"github.com/whypend/whypend/trace"
)

// A victimView is a job that the forecast preempts for the one that is asked about.
type victimView struct {
	Job  string `json:"job"`
	Mode string `json:"mode"`
	At   int64  `json:"at"` // when it lets its room go
}

// An exposureView says who may preempt a job, and how.
type exposureView struct {
	Queues     []string `json:"queues,omitempty"`
	QOS        []string `json:"qos,omitempty"`
	Mode       string   `json:"mode"`
	Grace      int64    `json:"grace"`
	Exempt     int64    `json:"exempt"`
	NoticeEnds *int64   `json:"notice_ends,omitempty"`
}

func (c pendingCase) victimViews() (views []victimView) {
	for _, v := range c.answer.Victims {
		views = append(views, victimView{c.State.Job(v.Job).ID().String(), v.Mode.String(), v.Gone})
	}
	return views
}

// preempting words what is done to the job's victims: "suspending job 7".
func (c pendingCase) preempting() string {
	var clauses []string
	for _, way := range []struct {
		mode cluster.PreemptMode
		verb string
	}{{cluster.ModeRequeue, "stopping and requeueing"}, {cluster.ModeCancel, "cancelling"}, {cluster.ModeSuspend, "suspending"}} {
		var ids []string
		for _, v := range c.answer.Victims {
			if v.Mode == way.mode && !slices.Contains(ids, c.ID(v.Job)) {
				ids = append(ids, c.ID(v.Job))
			}
		}
		if len(ids) > 0 {
			clauses = append(clauses, way.verb+" "+wording.JobList(ids, 3))
		}
	}
	return strings.Join(clauses, ", and ")
}

// victims says what preemption does for a job that cannot start now.
func (c pendingCase) victims() (sentences []string) {
	answer := c.answer
	if len(answer.Obstacles) == 0 {
		return nil
	}
	tooFew := answer.MayPreempt && (answer.Cause == explain.Resources || answer.Cause == explain.Fragmentation)
	switch {
	case tooFew && len(answer.Victims) > 0:
		return []string{wording.Sentence("it would not fit now even with every job gone that it may preempt; in the forecast it starts by " + c.preempting())}
	case tooFew:
		return []string{"It would not fit now even with every job gone that it may preempt."}
	case len(answer.Victims) > 0:
		return []string{wording.Sentence("in the forecast it starts by " + c.preempting())}
	}
	return nil
}

// preemption states the cause Preemption. The first reason is about the last victim to go.
func (c pendingCase) preemption(reasons []trace.Reason) string {
	var ids []string
	for _, r := range reasons {
		ids = append(ids, c.Words().JobNamed(r.By))
	}
	last, which := reasons[0], "which"
	if len(reasons) > 1 {
		which = "of which job " + ids[0]
	}
	room := "it can have the room of " + wording.JobList(ids, 3) + " by preemption, "
	if len(reasons) == 1 {
		room = "it can have room by preempting job " + ids[0] + ", "
	}
	left := units.RoughDuration(last.Until - c.State.Now())
	if last.Kind == trace.StillExempt {
		return fmt.Sprintf("%s%s is exempt from that for %s more", room, which, left)
	}
	id, _ := cluster.ParseJobID(last.By) // it was spelt from one
	if ref, err := c.State.FindOne(id); err == nil && c.State.Job(ref).HasNotice {
		return fmt.Sprintf("%s%s has been given notice and runs on for %s", room, which, left)
	}
	return fmt.Sprintf("%s%s first gets %s of grace", room, which, left)
}

// addExposure tells the owner of a job that runs, or will run, that it may be preempted.
func (v *jobView) addExposure(site wording.Site, job *cluster.Job, allocation *cluster.Allocation) {
	if allocation == nil || job.Ended() {
		return
	}
	hosts := bitset.New(uint(site.State.Hardware().Len()))
	for _, share := range allocation.Shares {
		hosts.Set(uint(share.Host))
	}
	by, terms := site.State.Preemptors(job.Spec, allocation.Queue, hosts), site.State.PreemptTerms(job.Spec, allocation.Queue)
	if len(by) == 0 && !job.HasNotice {
		return
	}
	v.Preemptible = &exposureView{Mode: terms.Mode.String(), Grace: terms.Grace, Exempt: terms.Exempt}
	kind := site.Say("{queue}")
	if site.State.Setup().Policy.Preempt == cluster.PreemptByQOS {
		v.Preemptible.QOS, kind = by, "QOS"
	} else {
		v.Preemptible.Queues = by
	}
	if job.HasNotice {
		v.Preemptible.NoticeEnds = new(job.Deadline)
		v.details = append(v.details, fmt.Sprintf("It is being preempted: its grace time ends %s, and it is then %s.", site.At(job.Deadline), fate(terms.Mode)))
		return
	}
	v.details = append(v.details, exposure(site, job, kind+" "+anyOf(by), terms))
}

func exposure(site wording.Site, job *cluster.Job, by string, terms cluster.PreemptTerms) string {
	text := "A job of " + by + " may preempt it"
	switch safe := cluster.Later(job.Start, terms.Exempt) - site.State.Now(); {
	case job.Waits() && terms.Exempt > 0:
		text += " once it has run for " + wording.Length(terms.Exempt)
	case job.Waits():
		text += " once it runs"
	case safe > 0:
		text += ", though not for " + units.RoughDuration(safe) + " yet"
	}
	text += ": it is then " + fate(terms.Mode)
	if terms.Grace > 0 {
		text += ", after " + wording.Length(terms.Grace) + " of grace"
	}
	return text + "."
}

func fate(mode cluster.PreemptMode) string {
	switch mode {
	case cluster.ModeRequeue:
		return "requeued to begin again"
	case cluster.ModeSuspend:
		return "suspended for as long as that job runs"
	}
	return "cancelled"
}

// anyOf words some names of which any one will do: "a, b or c".
func anyOf(names []string) string {
	const most = 4
	if len(names) > most {
		names = append(slices.Clone(names[:most-1]), fmt.Sprintf("%d others", len(names)-most+1))
	}
	if last := len(names) - 1; last > 0 {
		return strings.Join(names[:last], ", ") + " or " + names[last]
	}
	return names[0]
}
