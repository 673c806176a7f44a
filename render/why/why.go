// Package why words the answers of package explain: why a job waits, why it
// started, why a host is idle, and what a change would do.
//
// Most functions here return a clause, which begins in lower case and has no
// full stop, so that it can stand alone or after "Also:". The headline and the
// summary are for someone who knows no scheduler terms.
//
// Parts that stand alone are under internal: wording (names, times and amounts), room (why
// the hosts cannot take a job), priority, fixes, and commands (a fix as Slurm or LSF takes it).
package why

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/whypend/whypend/alloc/explain"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/render"
	"github.com/whypend/whypend/render/internal/phrase"
	"github.com/whypend/whypend/render/internal/sure"
	"github.com/whypend/whypend/render/why/internal/fixes"
	"github.com/whypend/whypend/render/why/internal/priority"
	"github.com/whypend/whypend/render/why/internal/room"
	"github.com/whypend/whypend/render/why/internal/wording"
	"github.com/whypend/whypend/scenarios/source"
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
	Fixes    []fixes.View  `json:"fixes"`
	Amounts  []amountView  `json:"amounts"` // what it needs, and what is left
	Funnel   []room.Stage  `json:"funnel"`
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

	spelt        string       // the job's id, as the site spells it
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
	c, outcome := newPendingCase(state, answer), answer.Outcome()
	v := jobView{
		Job: c.job.ID().String(), Name: c.job.Spec.Name, Queue: phrase.Queue(c.State, c.job, outcome.Allocation),
		Sure: c.verdict.Sure(), Doubts: c.verdict.Doubts, Outlook: c.verdict.Outlook.String(), Cause: new(c.verdict.Cause.String()),
		Position: &answer.Position, Start: wording.Known(c.verdict.Start), End: c.End(c.job, c.verdict.Start, outcome.Allocation),
		Rough:           answer.Rough && c.verdict.Start == answer.Start,
		SchedulerReason: c.notes().Reason, SchedulerEstimate: c.notes().Estimate, headline: c.headline(), pending: &c, subject: c.subject(), spelt: c.ID(answer.Job),
	}
	for _, cause := range c.verdict.Also {
		v.Also = append(v.Also, cause.String())
	}
	switch {
	case c.job.Spec.Refused():
		c.addRefusal(&v)
	case c.verdict.Leads:
		v.Summary = fmt.Sprintf("%s says that %s (%s).", c.SchedulerName(), c.verdict.Reason.Meaning, c.notes().Reason)
		v.lead, v.details = c.ledByReason(), append(c.hiddenJobs(), c.doubts()...)
		v.Caveats = slices.Concat(v.lead, c.doubts())
	case c.verdict.Outlook == explain.UnknownOutlook:
		v.Summary, v.details = wording.Sentence(c.verdict.Doubts[0]), slices.Concat(c.knownObstacles(), c.schedulerSays(), c.gaps())
	default:
		c.addGrounds(&v)
	}
	v.Caveats = append(v.Caveats, state.Setup().Origin.Gaps...)
	return v
}

// knownObstacles states the obstacles that stand even though the job cannot be judged.
func (c pendingCase) knownObstacles() (sentences []string) {
	for _, obstacle := range c.answer.Obstacles {
		if obstacle.Cause == c.verdict.Cause || slices.Contains(c.verdict.Also, obstacle.Cause) {
			sentences = append(sentences, wording.Sentence(c.obstacle(obstacle)))
		}
	}
	return sentences
}

// addGrounds completes the view of an answer that is whypend's own.
func (c pendingCase) addGrounds(v *jobView) {
	v.Summary, v.traceable = wording.Sentence(c.summary()), true
	v.Hosts, v.Blockers = c.HostNames(c.answer.Hosts), blockerViews(c.answer.Blockers)
	var also []string
	for i, obstacle := range c.answer.Obstacles {
		v.Amounts = append(v.Amounts, amountViews(obstacle)...)
		if v.Funnel == nil && obstacle.Fit != nil {
			v.Funnel, v.showFunnel = room.Funnel(c.Site, obstacle), i == 0
		}
		if i > 0 {
			also = append(also, c.also(obstacle))
		}
	}
	v.Caveats = slices.Concat(c.caveats(), c.doubts())
	v.details = slices.Concat(c.chain(), c.memoryNote(), c.backfillBounds(), c.inTheWay(), c.hiddenJobs(), c.victims(), also, c.place(), c.schedulerSays(), v.Caveats)
	v.Preempts = c.victimViews()
	if c.answer.Start < cluster.Forever {
		v.addExposure(c.Site, c.job, c.answer.Outcome().Allocation)
	}
	v.Fixes, v.fixesHeading = fixes.Views(c.Site, c.answer, v.Sure), fixes.Heading(c.answer, v.Sure)
	if v.Sure {
		v.details = append(v.details, c.gaps()...)
	}
}

func blockerViews(blockers []explain.Blocker) (views []blockerView) {
	for _, blocker := range blockers {
		views = append(views, blockerView{blocker.Kind.String(), blocker.Name})
	}
	return views
}

// A pendingCase words the answer about one pending job.
type pendingCase struct {
	wording.Site
	answer  *explain.Answer
	job     *cluster.Job
	judge   *sure.Judge
	verdict sure.Verdict
}

func newPendingCase(state *cluster.State, answer *explain.Answer) pendingCase {
	judge := sure.NewJudge(state)
	return pendingCase{wording.For(state), answer, state.Job(answer.Job), judge, judge.Verdict(answer.Outcome())}
}

func (c pendingCase) request() *cluster.Request { return c.State.Requests(&c.job.Spec.Ask)[0] }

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
		about = append(about, c.Say("{queue} ")+queue)
	}
	// A place in line means something only to a job that waits for room.
	if waitsForRoom(c.verdict.Cause) {
		about = append(about, c.Say("%s in line for its {hosts}", ordinal(c.answer.Rivals+1)))
	}
	if len(about) == 0 {
		return "Job " + c.Titled(c.answer.Job)
	}
	return fmt.Sprintf("Job %s (%s)", c.Titled(c.answer.Job), strings.Join(about, ", "))
}

// outlook completes "the job ...". It says "can start now" and "never" only of an answer that is sure.
func (c pendingCase) outlook() string {
	switch answer, verdict := c.answer, c.verdict; {
	case verdict.Leads:
		return "waits because, " + c.SchedulerName() + " says, " + verdict.Reason.Meaning
	case verdict.Outlook == explain.UnknownOutlook:
		return "has no forecast"
	case verdict.Outlook == explain.Now && verdict.Sure():
		return "can start now, on " + c.Hosts(answer.Hosts)
	case verdict.Outlook == explain.Now:
		return "has room on " + c.Hosts(answer.Hosts) + ", but whypend is not sure that it will start"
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

// startWords says when and where the forecast starts the job. A rough forecast does not know where.
func (c pendingCase) startWords() string {
	if c.answer.Rough {
		return c.ForecastIn(c.answer.Start, true)
	}
	return c.At(c.answer.Start) + ", on " + c.Hosts(c.answer.Hosts)
}

func ordinal(n int) string {
	suffix := "th"
	if last := n % 10; last >= 1 && last <= 3 && n%100/10 != 1 {
		suffix = [...]string{"st", "nd", "rd"}[last-1]
	}
	return fmt.Sprint(n, suffix)
}

// Priority returns the view of why a job stands where it does in line.
func Priority(rank *explain.Rank) render.Result { return priority.View(rank) }

// addRefusal completes the view of a job that the real scheduler would not have taken.
func (c pendingCase) addRefusal(v *jobView) {
	reasons := c.notes().Refused
	v.headline = fmt.Sprintf("Job %s would be refused when it is submitted.", c.ID(c.answer.Job))
	v.Summary = wording.Sentence(reasons[0])
	for _, reason := range reasons[1:] {
		v.Caveats = append(v.Caveats, wording.Sentence("also: "+reason))
	}
	v.details = append(slices.Clone(v.Caveats), "Correct that and submit it again. To see how it would fare as it is, say "+
		source.Join("release", fmt.Sprint(c.job.Spec.ID))+".")
}
