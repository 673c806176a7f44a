// Package sure decides how far an answer about a pending job can be trusted,
// and has the plain words for the real schedulers' reasons.
//
// An answer is sure unless something hidden or not modelled bears on it, or the
// scheduler's own reason contradicts it. The package knows no rule of any site:
// the readers list those, in Origin.Omissions and in each job's Notes.
package sure

import (
	"cmp"
	"slices"

	"github.com/whypend/whypend/alloc/explain"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/units"
	"github.com/whypend/whypend/render"
)

// A Verdict is the answer to give about a job. Its cause, outlook and start are
// whypend's own, unless the job cannot be judged or the scheduler's reason leads.
type Verdict struct {
	Cause   explain.Cause
	Also    []explain.Cause
	Outlook explain.Outlook
	Start   int64
	// Doubts is why the answer is not sure, as clauses.
	Doubts []string
	// Reason is the scheduler's, and Agreement how whypend's own causes compare with it.
	Reason    *Reason
	Agreement Agreement
	// Leads says that the answer is the scheduler's reason, which whypend cannot account for.
	Leads bool
}

// Contradicted is the doubt of an answer that Differs.
const Contradicted = "the scheduler gives a reason that whypend does not find"

// Sure reports whether nothing puts the answer in doubt.
func (v *Verdict) Sure() bool { return len(v.Doubts) == 0 }

// An Agreement is how whypend's causes compare with the scheduler's reason.
type Agreement uint8

// A job is NotCompared if the scheduler has given no reason, or gave it of another state.
const (
	NotCompared Agreement = iota
	Agrees
	Differs
)

// A Judge judges answers about one state. It works out what jobs have in common only once.
type Judge struct {
	state     *cluster.State
	origin    *cluster.Origin
	omissions []omission
	reasons   map[string]*Reason
	classes   map[classKey]*class
	plain     class                        // of every job, where nothing is omitted
	requests  map[int32][]*cluster.Request // by AskID
	queues    map[int]queueFacts
	awaited   map[cluster.Ref]bool // the results of mayYetRun
	plans     []plan               // nil until they are needed
	peers     []peers              // nil until they are needed
	overlaps  map[[2]int]bool      // whether two queues have a host in common
}

// NewJudge returns a Judge for a state, which must not change while it is in use.
func NewJudge(state *cluster.State) *Judge {
	return &Judge{state: state, origin: &state.Setup().Origin, omissions: omissionsOf(state), reasons: map[string]*Reason{},
		classes: map[classKey]*class{}, requests: map[int32][]*cluster.Request{},
		queues: map[int]queueFacts{}, awaited: map[cluster.Ref]bool{}, overlaps: map[[2]int]bool{}}
}

// SchedulerName is what to call the real scheduler at the start of a sentence.
func SchedulerName(scheduler cluster.Scheduler) string {
	return [...]string{cluster.NoScheduler: "The scheduler", cluster.Slurm: "Slurm", cluster.LSF: "LSF"}[scheduler]
}

// noNotes stands in for the notes of a job that has none.
var noNotes cluster.Notes

func notesOf(job *cluster.Job) *cluster.Notes { return cmp.Or(job.Spec.Notes, &noNotes) }

// Verdict judges what package explain found.
func (j *Judge) Verdict(o explain.Outcome) Verdict {
	job := j.state.Job(o.Job)
	v := Verdict{Cause: o.Cause, Also: o.Also, Outlook: o.Outlook, Start: o.Start, Reason: j.reason(notesOf(job).Reason)}
	switch {
	case job.Spec.Refused():
		return v
	case notesOf(job).Unread != "":
		v.Cause, v.Also, v.Outlook, v.Start = explain.Unknown, nil, explain.UnknownOutlook, cluster.Forever
		v.Doubts = []string{notesOf(job).Unread}
		return v
	case o.Cause == explain.Held: // a hold is read, not worked out
		if !v.Reason.Silent && j.state.AsRead() {
			v.Agreement = Agrees
		}
		return v
	case j.classOf(job).hostsUnknown && (o.Cause == explain.Impossible || slices.Contains(o.Also, explain.Impossible)):
		return withoutHosts(j.state, v)
	}
	v.Agreement = j.compare(o, v.Reason)
	// Nothing that the model lacks can undo an obstacle that the scheduler names too.
	confirmed := o.Outlook == explain.Never && v.Agreement == Agrees && v.Reason.Exact && v.Reason.Fits[0] == o.Cause && o.Cause != explain.Dependency
	if !confirmed {
		v.Doubts = j.modelDoubts(o)
	}
	// The scheduler's reason goes before an obstacle of whypend's own only if an omission accounts for it.
	explained := v.Reason.Exact && len(v.Doubts) > 0 && o.Outlook == explain.Later
	if doubt := cmp.Or(j.schedulerDoubt(o, v), j.planDoubt(o), j.orderDoubt(o)); doubt != "" {
		v.Doubts = append(v.Doubts, doubt)
	}
	if v.Agreement == Differs && (o.Cause == explain.Ready || explained) {
		return ledByReason(v)
	}
	return v
}

// withoutHosts keeps only the obstacles that do not depend on hosts.
func withoutHosts(state *cluster.State, v Verdict) Verdict {
	causes := slices.DeleteFunc(append([]explain.Cause{v.Cause}, v.Also...), func(c explain.Cause) bool {
		return !slices.Contains([]explain.Cause{explain.Dependency, explain.Begin, explain.Queue, explain.ArrayLimit}, c)
	})
	v.Cause, v.Also, v.Outlook, v.Start = explain.Unknown, nil, explain.UnknownOutlook, cluster.Forever
	if len(causes) > 0 {
		v.Cause, v.Also = causes[0], causes[1:]
	}
	v.Doubts = []string{render.WordsFor(state).Say("the capture lists no {host} of its {queue}")}
	return v
}

func ledByReason(v Verdict) Verdict {
	if v.Cause != explain.Ready {
		v.Also = append([]explain.Cause{v.Cause}, v.Also...)
	}
	// A reason about room is often only older than the scheduler's next pass, so whypend's own start is still worth giving.
	if v.Cause != explain.Ready || !slices.Contains(v.Reason.Fits, explain.Priority) {
		v.Start = cluster.Forever
	}
	v.Leads, v.Cause, v.Outlook = true, explain.Unknown, explain.UnknownOutlook
	if v.Reason.Exact {
		v.Cause = v.Reason.Fits[0]
	}
	return v
}

func (j *Judge) reason(text string) *Reason {
	if known := j.reasons[text]; known != nil {
		return known
	}
	reason, _ := Explain(j.origin.Scheduler, text)
	j.reasons[text] = &reason
	return &reason
}

func (j *Judge) compare(o explain.Outcome, reason *Reason) Agreement {
	fits := func(cause explain.Cause) bool { return slices.Contains(reason.Fits, cause) }
	switch {
	case reason.Silent || !j.state.AsRead():
		return NotCompared
	case fits(o.Cause) || slices.ContainsFunc(o.Also, fits):
		return Agrees
	}
	return Differs
}

// schedulerDoubt returns what the real scheduler holds against an answer, or "".
func (j *Judge) schedulerDoubt(o explain.Outcome, v Verdict) string {
	// A scheduler passes over its queue every minute or so.
	const patience = 5 * 60
	job := j.state.Job(o.Job)
	notes, waited := notesOf(job), j.state.Now()-job.Spec.Submit
	switch {
	case v.Agreement == Differs:
		return Contradicted
	case !v.Reason.Silent && len(v.Reason.Fits) == 0:
		// No change to the simulation can remove what it does not model.
		return "when the cluster was read, " + v.Reason.Meaning
	case !j.state.AsRead() || notes.Reason == "":
		return ""
	case o.Cause == explain.Ready && waited > patience:
		return "the scheduler has left it pending for " + units.RoughDuration(waited) + " without saying why"
	case o.Outlook == explain.Never && notes.Estimate != nil && !v.Reason.Exact && o.Cause != explain.Limit:
		// Slurm does plan a start for a job that a limit will stop, so that estimate proves nothing.
		return "the scheduler expects to start it"
	}
	return ""
}
