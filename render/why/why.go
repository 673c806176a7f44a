// Package why words the answers of package explain: why a job waits, why it
// started, why a host is idle, and what a change would do.
//
// Most functions here return a clause, which begins in lower case and has no
// full stop, so that it can stand alone or after "Also:". The headline and the
// summary are for someone who knows no scheduler terms.
package why

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/whypend/whypend/alloc/explain"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/render"
	"github.com/whypend/whypend/render/internal/sure"
)

// A jobView is the answer about one job.
type jobView struct {
	Job      string        `json:"job"`
	Name     string        `json:"name"`
	Queue    string        `json:"queue"`
	Sure     bool          `json:"sure"`
	Doubts   []string      `json:"doubts"` // why it is not sure
	Outlook  string        `json:"outlook"`
	Cause    *string       `json:"cause"`
	Also     []string      `json:"also"`
	Summary  string        `json:"summary"`
	Position *int          `json:"position"`
	Start    *int64        `json:"start"`
	StartAt  render.Date   `json:"start_at,omitempty"`
	End      *int64        `json:"end"`
	EndAt    render.Date   `json:"end_at,omitempty"`
	Rough    bool          `json:"rough"`
	Likely   *likelyView   `json:"likely,omitempty"`
	Hosts    []string      `json:"hosts"`
	Blockers []blockerView `json:"blockers"`
	Fixes    []fixView     `json:"fixes"`
	Amounts  []amountView  `json:"amounts"` // what it needs, and what is left
	Funnel   []stageView   `json:"funnel"`
	// Preempts is the jobs that it stops in order to start, and Preemptible who may stop it.
	Preempts    []victimView  `json:"preempts,omitempty"`
	Preemptible *exposureView `json:"preemptible,omitempty"`
	// Caveats is what the answer assumes, and what it could not take into account.
	Caveats []string `json:"caveats"`
	// The real scheduler's own answer.
	SchedulerReason     string      `json:"scheduler_reason,omitempty"`
	SchedulerEstimate   *int64      `json:"scheduler_estimate,omitempty"`
	SchedulerEstimateAt render.Date `json:"scheduler_estimate_at,omitempty"`
	// Of a job that has started on a real cluster: how long it really waited, and what most likely held it.
	Waited        *int64              `json:"waited,omitempty"`
	Reconstructed *reconstructionView `json:"reconstructed,omitempty"`
	RealStart     *int64              `json:"real_start,omitempty"` // in a replay
	// Error is why the answer is not whole: the command was interrupted, or timed out.
	Error string `json:"error,omitempty"`

	spelt        string       // the job's id, in the site's way
	subject      string       // how the headline of a pending job begins
	printed      *jobView     // an earlier stage of this answer, which is on the screen
	pending      *pendingCase // nil for a job in another state
	headline     string
	lead         []string // if there are any, the sentences that follow the headline in place of the summary
	showFunnel   bool
	details      []string // the caveats too, cut down to fit a screen
	fixesHeading string
	traceable    bool // trace show has something to say of the job
}

type blockerView struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
}

// An amountView is the numbers of one obstacle. Sizes are bytes and times are seconds.
type amountView struct {
	Cause    string `json:"cause"`
	Resource string `json:"resource"`
	By       string `json:"by,omitempty"`
	Need     int64  `json:"need"`
	Free     int64  `json:"free"`
	Max      int64  `json:"max"`
}

func amountViews(obstacle explain.Obstacle) (views []amountView) {
	for _, r := range obstacle.Reasons {
		if r.Resource != "" && r.Need > 0 {
			views = append(views, amountView{obstacle.Cause.String(), r.Resource, r.By, r.Need, r.Free, r.Max})
		}
	}
	return views
}

// Pending returns the view of an answer about a pending job.
func Pending(state *cluster.State, answer *explain.Answer) render.Result {
	return pendingView(state, answer)
}

func pendingView(state *cluster.State, answer *explain.Answer) jobView {
	outcome := answer.Outcome()
	c := pendingCase{wording{state}, answer, state.Job(answer.Job), sure.NewJudge(state).Verdict(outcome)}
	v := jobView{
		Job: c.job.ID().String(), Name: c.job.Spec.Name, Queue: c.queueName(c.job, outcome.Allocation),
		Sure: c.verdict.Sure(), Doubts: c.verdict.Doubts, Outlook: c.verdict.Outlook.String(), Cause: new(c.verdict.Cause.String()),
		Position: &answer.Position, Start: known(c.verdict.Start), End: c.end(c.job, c.verdict.Start, outcome.Allocation),
		Rough:           answer.Rough && c.verdict.Start == answer.Start,
		SchedulerReason: c.notes().Reason, SchedulerEstimate: c.notes().Estimate, headline: c.headline(), pending: &c, subject: c.subject(), spelt: c.id(answer.Job),
	}
	for _, cause := range c.verdict.Also {
		v.Also = append(v.Also, cause.String())
	}
	switch {
	case c.job.Spec.Refused():
		c.addRefusal(&v)
	case c.verdict.Leads:
		v.Summary = fmt.Sprintf("%s says that %s (%s).", c.schedulerName(), c.verdict.Reason.Meaning, c.notes().Reason)
		v.lead, v.details = c.ledByReason(), append(c.hiddenJobs(), c.doubts()...)
		v.Caveats = slices.Concat(v.lead, c.doubts())
	case c.verdict.Outlook == explain.UnknownOutlook:
		v.Summary, v.details = sentence(c.verdict.Doubts[0]), slices.Concat(c.knownObstacles(), c.schedulerSays(), c.gaps())
	default:
		c.addGrounds(&v)
	}
	v.Caveats = append(v.Caveats, state.Setup().Origin.Gaps...)
	return v
}

// knownObstacles states those that stand even though the job cannot be judged.
func (c pendingCase) knownObstacles() (sentences []string) {
	for _, obstacle := range c.answer.Obstacles {
		if obstacle.Cause == c.verdict.Cause || slices.Contains(c.verdict.Also, obstacle.Cause) {
			sentences = append(sentences, sentence(c.obstacle(obstacle)))
		}
	}
	return sentences
}

// addGrounds completes the view of an answer that is whypend's own.
func (c pendingCase) addGrounds(v *jobView) {
	v.Summary, v.traceable = sentence(c.summary()), true
	v.Hosts, v.Blockers = c.hostNames(c.answer.Hosts), blockerViews(c.answer.Blockers)
	var also []string
	for i, obstacle := range c.answer.Obstacles {
		v.Amounts = append(v.Amounts, amountViews(obstacle)...)
		if v.Funnel == nil && obstacle.Fit != nil {
			v.Funnel, v.showFunnel = append(c.funnel(obstacle.Fit), c.topologyStage(obstacle)...), i == 0
		}
		if i > 0 {
			also = append(also, c.also(obstacle))
		}
	}
	v.Caveats = slices.Concat(c.caveats(), c.doubts())
	v.details = slices.Concat(c.chain(), c.memoryNote(), c.backfillBounds(), c.inTheWay(), c.hiddenJobs(), c.victims(), also, c.place(), c.schedulerSays(), v.Caveats)
	v.Preempts = c.victimViews()
	if c.answer.Start < cluster.Forever {
		c.addExposure(v, c.job, c.answer.Outcome().Allocation)
	}
	v.Fixes, v.fixesHeading = c.fixes(), c.fixesHeading()
	if v.Sure {
		v.details = append(v.details, c.gaps()...)
	}
}

// queueName returns the queue that a job runs in, or without an allocation those that it names.
func (t wording) queueName(job *cluster.Job, allocation *cluster.Allocation) string {
	if allocation != nil {
		return cmp.Or(allocation.Queue, t.state.Setup().Queues[0].Name)
	}
	return cmp.Or(job.Spec.Queue, t.state.Setup().Queues[0].Name)
}

// end returns a start plus the job's time limit, or nil if either is unknown.
func (t wording) end(job *cluster.Job, start int64, allocation *cluster.Allocation) *int64 {
	if start >= cluster.Forever {
		return nil
	}
	var request cluster.Request // only its queue counts, which may set the limit
	first, _, _ := strings.Cut(t.queueName(job, allocation), ",")
	if queue := t.state.QueueIndex(first); queue >= 0 {
		request.Queue = &t.state.Setup().Queues[queue]
	}
	return known(cluster.Later(start, request.TimeLimit(job.Spec)))
}

func blockerViews(blockers []explain.Blocker) (views []blockerView) {
	for _, blocker := range blockers {
		views = append(views, blockerView{blocker.Kind.String(), blocker.Name})
	}
	return views
}

// A pendingCase words the answer about one pending job.
type pendingCase struct {
	wording
	answer  *explain.Answer
	job     *cluster.Job
	verdict sure.Verdict
}

func (c pendingCase) request() *cluster.Request { return c.state.Requests(&c.job.Spec.Ask)[0] }

func (c pendingCase) notes() cluster.Notes {
	if c.job.Spec.Notes == nil {
		return cluster.Notes{}
	}
	return *c.job.Spec.Notes
}

func (c pendingCase) headline() string { return c.subject() + " " + c.outlook() + "." }

func (c pendingCase) subject() string {
	var about []string
	if c.job.Spec.User != "" {
		about = append(about, c.job.Spec.User)
	}
	if queue := cmp.Or(c.job.Spec.Queue, c.request().QueueName); queue != cluster.DefaultQueue {
		about = append(about, c.say("{queue} ")+queue)
	}
	// A place in line means something only to a job that waits for room.
	if slices.Contains([]explain.Cause{explain.Priority, explain.Fragmentation, explain.Resources}, c.verdict.Cause) {
		about = append(about, c.say("%s in line for its {hosts}", ordinal(c.answer.Rivals+1)))
	}
	if len(about) == 0 {
		return "Job " + c.titled(c.answer.Job)
	}
	return fmt.Sprintf("Job %s (%s)", c.titled(c.answer.Job), strings.Join(about, ", "))
}

// outlook completes "the job ...". It says "can start now" and "never" only of an answer that is sure.
func (c pendingCase) outlook() string {
	switch answer, verdict := c.answer, c.verdict; {
	case verdict.Leads:
		return "waits because, " + c.schedulerName() + " says, " + verdict.Reason.Meaning
	case verdict.Outlook == explain.UnknownOutlook:
		return "has no forecast"
	case verdict.Outlook == explain.Now && verdict.Sure():
		return "can start now, on " + c.hosts(answer.Hosts)
	case verdict.Outlook == explain.Now:
		return "has room on " + c.hosts(answer.Hosts) + ", but whypend is not sure that it will start"
	case verdict.Outlook == explain.OnHold:
		return "will not start until it is released"
	case verdict.Outlook == explain.Never && verdict.Sure():
		return "will never start unless something is changed"
	case verdict.Outlook == explain.Never:
		return "has no start that whypend can find"
	case answer.CutShort:
		return "does not start as far ahead as the forecast reaches"
	case answer.Start >= cluster.Forever:
		return c.withoutStart()
	case !verdict.Sure():
		return "may start " + c.startWords() + ", but whypend is not sure"
	}
	return "should start " + c.startWords()
}
