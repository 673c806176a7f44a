package why

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/whypend/whypend/alloc/explain"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/units"
	"github.com/whypend/whypend/render"
	"github.com/whypend/whypend/render/why/internal/commands"
	"github.com/whypend/whypend/trace"
)

// A priorityView is a pending job's priority by part, beside those of the nearest jobs ahead.
type priorityView struct {
	Job       string           `json:"job"`
	Priority  int64            `json:"priority"`
	Parts     []partView       `json:"parts"`
	JobsAhead int              `json:"jobs_ahead"`
	Ahead     []aheadView      `json:"ahead"`
	Changes   []rankChangeView `json:"changes"`
	Notes     []string         `json:"notes"`

	headline string
}

type partView struct {
	Name   string `json:"name"`
	Points int64  `json:"points"`
	// Most is the part's weight; 0 where it has none.
	Most int64 `json:"most"`

	title, because string
}

type aheadView struct {
	Job      string `json:"job"`
	User     string `json:"user"`
	Priority int64  `json:"priority"`
	// Difference is the part that does most for it, or tier, submit or, without parts, priority.
	Difference string `json:"difference"`
	Points     int64  `json:"points"`

	id, text string
}

type rankChangeView struct {
	Text     string `json:"text"`
	Priority int64  `json:"priority"`
	Passes   int    `json:"passes"`
	Command  string `json:"command"`
}

// Priority returns the view of why a job stands where it does in line.
func Priority(rank *explain.Rank) render.Result {
	const nearest = 5
	t := wording{state: rank.State}
	v := priorityView{Job: t.state.Job(rank.Job).ID().String(), Priority: t.state.Priority(rank.Job), JobsAhead: len(rank.Ahead), Notes: t.priorityNotes(rank.Job)}
	v.headline = t.say("Job %s has priority %d. No job ahead of it competes for its {hosts}.", t.id(rank.Job), v.Priority)
	if len(rank.Ahead) > 0 {
		v.headline = t.say("Job %s has priority %d, and is behind %s for its {hosts}.", t.id(rank.Job), v.Priority, render.Count(len(rank.Ahead), "job"))
	}
	for _, part := range t.parts(rank.Job) {
		if part.Points != 0 || part.Most != 0 {
			part.because = t.because(part.Name, rank.Job)
			v.Parts = append(v.Parts, part)
		}
	}
	var last int64 = -1
	for _, ref := range slices.Backward(rank.Ahead) {
		if number := t.state.Job(ref).Spec.ID; number != last && len(v.Ahead) < nearest { // one element stands for its array
			last, v.Ahead = number, append(v.Ahead, t.lead(ref, rank.Job))
		}
	}
	for _, change := range rank.Changes {
		v.Changes = append(v.Changes, t.rankChange(rank.Job, change))
	}
	return v
}

func (v priorityView) Text(p *render.Printer) {
	p.Paragraph(0, v.headline)
	if len(v.Parts) > 0 {
		table := render.NewTable("PART", ">POINTS", ">AT MOST", "FOR")
		for _, part := range v.Parts {
			most := ""
			if part.Most > 0 {
				most = fmt.Sprint(part.Most)
			}
			table.Add(part.title, part.Points, most, part.because)
		}
		p.Blank()
		p.Table(table.Fitted())
	}
	if len(v.Ahead) > 0 {
		table := render.NewTable("JUST AHEAD", "USER", ">PRIORITY", "WHAT MAKES THE DIFFERENCE")
		for _, ahead := range v.Ahead {
			table.Add(ahead.id, ahead.User, ahead.Priority, ahead.text)
		}
		p.Blank()
		p.Table(table.Fitted("USER"))
	}
	if len(v.Changes)+len(v.Notes) > 0 {
		p.Blank()
		p.Heading("What would change it")
	}
	for _, change := range v.Changes {
		p.Paragraph(2, fmt.Sprintf("%s: priority %d, which passes %s", change.Text, change.Priority, render.Count(change.Passes, "job")))
		p.Line("    %s", change.Command)
	}
	for _, note := range v.Notes {
		p.Paragraph(2, note)
	}
}

// points returns a job's parts. Where nothing has changed since the capture they are the scheduler's own.
func (t wording) points(ref cluster.Ref) cluster.Points {
	spec, weights := t.state.Job(ref).Spec, &t.state.Setup().Policy.Weights
	if spec.Notes != nil && spec.Notes.Points != nil && t.state.AsRead() {
		return *spec.Notes.Points
	}
	points := t.state.Points(ref)
	// A captured priority is rounded otherwise, and its age is up to a period old. That is nothing of the site's.
	stale := 3 + weights.Age*cmp.Or(weights.Period, cluster.DefaultPriorityPeriod)/weights.FullAge()
	if t.state.Setup().Origin.Scheduler == cluster.Slurm && max(points.Site, -points.Site) <= stale {
		points.Age, points.Site = max(0, min(points.Age+points.Site, weights.Age)), 0
	}
	return points
}

// parts returns every part, always in one order, or none for a priority that is not worked out.
func (t wording) parts(ref cluster.Ref) []partView {
	policy := &t.state.Setup().Policy
	if !policy.Multifactor() || t.state.Job(ref).Spec.FixedPriority {
		return nil
	}
	points, weights := t.points(ref), &policy.Weights
	unlessRaw := func(weight int64, raw bool) int64 {
		if raw {
			return 0
		}
		return weight
	}
	return []partView{
		{Name: "age", title: "age", Points: points.Age, Most: weights.Age},
		{Name: "fairshare", title: "fair share", Points: points.FairShare, Most: weights.FairShare},
		{Name: "size", title: "size", Points: points.Size, Most: weights.Size},
		{Name: "partition", title: t.say("{queue}"), Points: points.Queue, Most: unlessRaw(weights.Queue, weights.RawQueue)},
		{Name: "qos", title: "QOS", Points: points.QOS, Most: unlessRaw(weights.QOS, weights.RawQOS)},
		{Name: "assoc", title: "association", Points: points.Assoc, Most: unlessRaw(weights.Assoc, weights.RawAssoc)},
		{Name: "tres", title: "resources", Points: points.TRES},
		{Name: "site", title: "site", Points: points.Site},
		{Name: "nice", title: "nice", Points: -points.Nice},
	}
}

// because says what a part's points are for.
func (t wording) because(part string, ref cluster.Ref) string {
	spec, weights := t.state.Job(ref).Spec, &t.state.Setup().Policy.Weights
	switch part {
	case "age":
		from, _ := t.state.AgeSpan(ref)
		if from > t.state.Now() {
			return "its wait does not count yet"
		}
		return fmt.Sprintf("a wait of %s; %s earns all", roughly(t.state.Now()-from), units.Duration(weights.FullAge()))
	case "fairshare":
		return t.shareStandings(ref)
	case "size":
		if weights.FavorSmall {
			return "smaller jobs get more"
		}
		return "larger jobs get more"
	case "partition":
		return t.state.Requests(&spec.Ask)[0].QueueName
	case "qos":
		return spec.QOS
	case "assoc":
		return strings.TrimSuffix(spec.User+" in "+spec.Account, " in ")
	case "tres":
		return t.say("its share of what the {queue} has")
	case "site":
		return "what the weights do not account for"
	}
	return "set by its owner or an administrator"
}

// roughly drops the seconds of a long wait.
func roughly(seconds int64) string {
	if seconds > 60 {
		seconds -= seconds % 60
	}
	return units.Duration(seconds)
}

func (t wording) shareStandings(ref cluster.Ref) string {
	if t.state.Setup().Policy.Weights.Algorithm == cluster.FixedShares {
		return "recent use, as the scheduler last judged it"
	}
	var standings []string
	for _, s := range t.state.Standings(ref) {
		who := cmp.Or(s.User, "account "+s.Account)
		if len(standings) > 0 {
			who = "within it, " + who
		}
		standings = append(standings, fmt.Sprintf("%s has %.0f%% of recent use and %.0f%% of the shares", who, 100*s.Usage, 100*s.Shares))
	}
	return strings.Join(standings, "; ")
}

// lead says what puts one pending job ahead of another.
func (t wording) lead(ahead, behind cluster.Ref) aheadView {
	job := t.state.Job(ahead)
	v := aheadView{Job: job.ID().String(), id: t.id(ahead), User: job.Spec.User, Priority: t.state.Priority(ahead), Difference: "priority"}
	v.Points = v.Priority - t.state.Priority(behind)
	switch order := t.state.Setup().Policy.Order; {
	case t.state.Tier(ahead) > t.state.Tier(behind):
		v.Difference, v.Points, v.text = "tier", 0, t.say("its {queue} goes first, whatever the priority")
		return v
	case order == cluster.OrderFairShare && (job.Spec.User != t.state.Job(behind).Spec.User || job.Spec.Account != t.state.Job(behind).Spec.Account):
		v.Difference, v.Points, v.text = "fairshare", 0, "fair share"
		return v
	case v.Points <= 0 || order == cluster.OrderFCFS:
		v.Difference, v.Points, v.text = "submit", 0, "it came first"
		return v
	}
	v.text = fmt.Sprintf("priority (+%d)", v.Points)
	theirs, own, most := t.parts(ahead), t.parts(behind), int64(0)
	for i := range min(len(theirs), len(own)) {
		if more := theirs[i].Points - own[i].Points; more > most {
			most, v.Difference, v.Points, v.text = more, own[i].Name, more, fmt.Sprintf("%s (+%d)", own[i].title, more)
		}
	}
	return v
}

func (t wording) rankChange(ref cluster.Ref, change explain.RankChange) rankChangeView {
	text, field, key, value := "no nice", "Nice", "nice", "0"
	switch {
	case change.QOS != "":
		text, field, key, value = "QOS "+change.QOS, "QOS", "qos", change.QOS
	case change.Account != "":
		text, field, key, value = "account "+change.Account, "Account", "account", change.Account
	case change.Queue != "":
		text, field, key, value = t.say("{queue} %s", change.Queue), "Partition", "queue", change.Queue
	}
	words := []string{"modify", "job", t.id(ref), key + "=" + value}
	if t.scheduler() == cluster.Slurm && commands.IsListed(t.state, t.state.Job(ref).Spec) {
		words = []string{"scontrol", "update", "job", t.id(ref), field + "=" + value}
	}
	return rankChangeView{text, change.Priority, change.Passes, typed(words)}
}

// priorityNotes say what moves a job's priority by itself.
func (t wording) priorityNotes(ref cluster.Ref) (notes []string) {
	policy, spec := &t.state.Setup().Policy, t.state.Job(ref).Spec
	switch {
	case policy.Order != cluster.OrderPriority:
		return []string{"Nothing: the line does not go by priority here, but by " + policy.Order.String() + "."}
	case !policy.Multifactor():
		return []string{"No weights are known here, so a priority changes only when someone sets it."}
	case spec.FixedPriority:
		return []string{"An administrator has set this priority, and only an administrator can change it."}
	}
	weights, now := &policy.Weights, t.state.Now()
	switch from, full := t.state.AgeSpan(ref); {
	case weights.Age == 0:
	case from > now && (spec.Hold || spec.Begin > now || t.state.JudgeAll(spec.After) != cluster.Met):
		notes = append(notes, "It gains nothing for its wait until it is free to start.")
	case from > now && len(t.state.Setup().AccrualLimits) > 0:
		notes = append(notes, "Only so many jobs may gain points for their wait at once. This one will when earlier ones have started.")
	case full > now:
		daily := min(weights.Age, weights.Age*24*3600/weights.FullAge())
		notes = append(notes, fmt.Sprintf("Waiting adds %d points in a day, but other jobs may gain as much.", min(daily, weights.Age-t.points(ref).Age)))
	}
	if weights.FairShare > 0 && policy.HalfLife < cluster.MaxTime {
		notes = append(notes, fmt.Sprintf("Fair share falls while the jobs of its user and account run. Past use counts half after %s.",
			units.Duration(cmp.Or(policy.HalfLife, cluster.DefaultHalfLife))))
	}
	return notes
}

// behindBy is why's sentence on the priority of the first job that is in the way.
func (c pendingCase) behindBy() string {
	ref := c.answer.Job
	own := fmt.Sprintf("Its priority is %d", c.state.Priority(ref))
	more := fmt.Sprintf("for the parts, say priority %s.", c.id(ref))
	i := slices.IndexFunc(c.answer.Blockers, func(b explain.Blocker) bool {
		return b.Job != cluster.NoJob && b.Role != explain.Awaited && c.state.Job(b.Job).State == cluster.Pending
	})
	if i < 0 {
		return own + "; " + more
	}
	switch lead := c.lead(c.answer.Blockers[i].Job, ref); lead.Difference {
	case "tier":
		return c.say("%s, but the {queue} of job %s goes first whatever the priority; %s", own, lead.id, more)
	case "submit":
		return fmt.Sprintf("%s, and job %s has no less and came first; %s", own, lead.id, more)
	case "priority":
		return fmt.Sprintf("%s and job %s has %d; %s", own, lead.id, lead.Priority, more)
	default:
		return fmt.Sprintf("%s and job %s has %d, mostly for %s; %s", own, lead.id, lead.Priority, lead.text, more)
	}
}

// backfillBounds says how the bounds on backfill bear on a job that waits for room or for its turn.
func (c pendingCase) backfillBounds() []string {
	policy := &c.state.Setup().Policy
	if c.answer.Outlook != explain.Later || policy.Backfill == cluster.BackfillNone ||
		!slices.Contains([]explain.Cause{explain.Priority, explain.Resources, explain.Fragmentation}, c.answer.Cause) {
		return nil
	}
	bounds, waited := &policy.Bounds, c.state.Now()-c.job.Spec.EligibleSince()
	switch bound := c.answer.Bound; {
	case bound.Kind == trace.BackfillBound:
		return []string{c.say("Backfill looks at only %s (%s=%d), so idle {hosts} do not help this one yet.",
			render.BoundedJobs(bound, c.words()), bound.Detail, bound.Max)}
	case waited < bounds.MinAge:
		return []string{c.say("No {hosts} are kept for it until it has waited %s (bf_min_age_reserve), so jobs behind it may go first.", units.Duration(bounds.MinAge))}
	case c.state.Priority(c.answer.Job) < bounds.MinPriority && bounds.MinPriority > 0:
		return []string{c.say("No {hosts} are kept for it while its priority is below %d (bf_min_prio_reserve), so jobs behind it may go first.", bounds.MinPriority)}
	}
	return nil
}
