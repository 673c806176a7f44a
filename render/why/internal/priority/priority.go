// Package priority words what a pending job's priority is made of, and what puts other jobs ahead of it.
package priority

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
	"github.com/whypend/whypend/render/why/internal/wording"
	"github.com/whypend/whypend/scenarios/source"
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
	// tierOf is what gives it the higher tier: its QOS or its queue.
	tierOf string
}

type rankChangeView struct {
	Text     string `json:"text"`
	Priority int64  `json:"priority"`
	Passes   int    `json:"passes"`
	Command  string `json:"command"`
}

// View returns the view of why a job stands where it does in line.
func View(rank *explain.Rank) render.Result {
	const nearest = 5
	site := wording.For(rank.State)
	v := priorityView{Job: site.State.Job(rank.Job).ID().String(), Priority: site.State.Priority(rank.Job), JobsAhead: len(rank.Ahead), Notes: notesOn(site, rank.Job)}
	v.headline = site.Say("Job %s has priority %d. No job ahead of it competes for its {hosts}.", site.ID(rank.Job), v.Priority)
	if len(rank.Ahead) > 0 {
		v.headline = site.Say("Job %s has priority %d, and is behind %s for its {hosts}.", site.ID(rank.Job), v.Priority, render.Count(len(rank.Ahead), "job"))
	}
	for _, part := range partsOf(site, rank.Job) {
		if part.Points != 0 || part.Most != 0 {
			part.because = pointsFor(site, part.Name, rank.Job)
			v.Parts = append(v.Parts, part)
		}
	}
	var last int64 = -1
	for _, ref := range slices.Backward(rank.Ahead) {
		if number := site.State.Job(ref).Spec.ID; number != last && len(v.Ahead) < nearest { // one element stands for its array
			last, v.Ahead = number, append(v.Ahead, leadOver(site, ref, rank.Job))
		}
	}
	for _, change := range rank.Changes {
		v.Changes = append(v.Changes, rankChange(site, rank.Job, change))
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

// pointsOf returns a job's parts. Where nothing has changed since the capture they are the scheduler's own.
func pointsOf(site wording.Site, ref cluster.Ref) cluster.Points {
	spec, weights := site.State.Job(ref).Spec, &site.State.Setup().Policy.Weights
	if spec.Notes != nil && spec.Notes.Points != nil && site.State.AsRead() {
		return *spec.Notes.Points
	}
	points := site.State.Points(ref)
	// Slurm rounds in its own way, and its points for age are up to one period old. A remainder that
	// is small enough to come of that is counted as age, and is not shown as the site's part.
	stale := 3 + weights.Age*cmp.Or(weights.Period, cluster.DefaultPriorityPeriod)/weights.FullAge()
	if site.Scheduler() == cluster.Slurm && max(points.Site, -points.Site) <= stale {
		points.Age, points.Site = max(0, min(points.Age+points.Site, weights.Age)), 0
	}
	return points
}

// partsOf returns every part, always in one order, or none for a priority that is not worked out.
func partsOf(site wording.Site, ref cluster.Ref) []partView {
	policy := &site.State.Setup().Policy
	if !policy.Multifactor() || site.State.Job(ref).Spec.FixedPriority {
		return nil
	}
	points, weights := pointsOf(site, ref), &policy.Weights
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
		{Name: "partition", title: site.Say("{queue}"), Points: points.Queue, Most: unlessRaw(weights.Queue, weights.RawQueue)},
		{Name: "qos", title: "QOS", Points: points.QOS, Most: unlessRaw(weights.QOS, weights.RawQOS)},
		{Name: "assoc", title: "association", Points: points.Assoc, Most: unlessRaw(weights.Assoc, weights.RawAssoc)},
		{Name: "tres", title: "resources", Points: points.TRES},
		{Name: "site", title: "site", Points: points.Site},
		{Name: "nice", title: "nice", Points: -points.Nice},
	}
}

// pointsFor says what a part's points are for.
func pointsFor(site wording.Site, part string, ref cluster.Ref) string {
	spec, weights := site.State.Job(ref).Spec, &site.State.Setup().Policy.Weights
	switch part {
	case "age":
		from, _ := site.State.AgeSpan(ref)
		if from > site.State.Now() {
			return "its wait does not count yet"
		}
		return fmt.Sprintf("a wait of %s; %s earns all", toTheMinute(site.State.Now()-from), units.Duration(weights.FullAge()))
	case "fairshare":
		return shareStandings(site, ref)
	case "size":
		if weights.FavorSmall {
			return "smaller jobs get more"
		}
		return "larger jobs get more"
	case "partition":
		return site.State.Requests(&spec.Ask)[0].QueueName
	case "qos":
		return spec.QOS
	case "assoc":
		return strings.TrimSuffix(spec.User+" in "+spec.Account, " in ")
	case "tres":
		return site.Say("its share of what the {queue} has")
	case "site":
		return "what the weights do not account for"
	}
	return "set by its owner or an administrator"
}

// toTheMinute drops the seconds of a long wait.
func toTheMinute(seconds int64) string {
	if seconds > 60 {
		seconds -= seconds % 60
	}
	return units.Duration(seconds)
}

func shareStandings(site wording.Site, ref cluster.Ref) string {
	if site.State.Setup().Policy.Weights.Algorithm == cluster.FixedShares {
		return "recent use, as the scheduler last judged it"
	}
	var standings []string
	for _, s := range site.State.Standings(ref) {
		who := cmp.Or(s.User, "account "+s.Account)
		if len(standings) > 0 {
			who = "within it, " + who
		}
		standings = append(standings, fmt.Sprintf("%s has %.0f%% of recent use and %.0f%% of the shares", who, 100*s.Usage, 100*s.Shares))
	}
	return strings.Join(standings, "; ")
}

// leadOver says what puts one pending job ahead of another.
func leadOver(site wording.Site, ahead, behind cluster.Ref) aheadView {
	job := site.State.Job(ahead)
	v := aheadView{Job: job.ID().String(), id: site.ID(ahead), User: job.Spec.User, Priority: site.State.Priority(ahead), Difference: "priority"}
	v.Points = v.Priority - site.State.Priority(behind)
	switch order := site.State.Setup().Policy.Order; {
	case site.State.Tier(ahead) > site.State.Tier(behind):
		v.tierOf = site.Say("{queue}")
		if qosBehind(site, ahead) < qosBehind(site, behind) {
			v.tierOf = "QOS"
		}
		v.Difference, v.Points, v.text = "tier", 0, "its "+v.tierOf+" goes first, whatever the priority"
		return v
	case order == cluster.OrderFairShare && (job.Spec.User != site.State.Job(behind).Spec.User || job.Spec.Account != site.State.Job(behind).Spec.Account):
		v.Difference, v.Points, v.text = "fairshare", 0, "fair share"
		return v
	case v.Points <= 0 || order == cluster.OrderFCFS:
		v.Difference, v.Points, v.text = "submit", 0, "it came first"
		return v
	}
	v.text = fmt.Sprintf("priority (+%d)", v.Points)
	theirs, own, most := partsOf(site, ahead), partsOf(site, behind), int64(0)
	for i := range min(len(theirs), len(own)) {
		if more := theirs[i].Points - own[i].Points; more > most {
			most, v.Difference, v.Points, v.text = more, own[i].Name, more, fmt.Sprintf("%s (+%d)", own[i].title, more)
		}
	}
	return v
}

func qosBehind(site wording.Site, ref cluster.Ref) int {
	if qos := site.State.Setup().FindQOS(site.State.Job(ref).Spec.QOS); qos != nil && site.State.Setup().Policy.Preempt == cluster.PreemptByQOS {
		return qos.Behind
	}
	return 0
}

func rankChange(site wording.Site, ref cluster.Ref, change explain.RankChange) rankChangeView {
	text, field, key, value := "no nice", "Nice", "nice", "0"
	switch {
	case change.QOS != "":
		text, field, key, value = "QOS "+change.QOS, "QOS", "qos", change.QOS
	case change.Account != "":
		text, field, key, value = "account "+change.Account, "Account", "account", change.Account
	case change.Queue != "":
		text, field, key, value = site.Say("{queue} %s", change.Queue), "Partition", "queue", change.Queue
	}
	words := []string{"modify", "job", site.ID(ref), key + "=" + value}
	if site.Scheduler() == cluster.Slurm && commands.IsListed(site.State, site.State.Job(ref).Spec) {
		words = []string{"scontrol", "update", "job", site.ID(ref), field + "=" + value}
	}
	return rankChangeView{text, change.Priority, change.Passes, source.Join(words...)}
}

// notesOn returns sentences on what moves a job's priority with no change to the job.
func notesOn(site wording.Site, ref cluster.Ref) (notes []string) {
	policy, spec := &site.State.Setup().Policy, site.State.Job(ref).Spec
	switch {
	case policy.Order != cluster.OrderPriority:
		return []string{"Nothing: the line does not go by priority here, but by " + policy.Order.String() + "."}
	case !policy.Multifactor():
		return []string{"No weights are known here, so a priority changes only when someone sets it."}
	case spec.FixedPriority:
		return []string{"An administrator has set this priority, and only an administrator can change it."}
	}
	weights, now := &policy.Weights, site.State.Now()
	switch from, full := site.State.AgeSpan(ref); {
	case weights.Age == 0:
	case from > now && (spec.Hold || spec.Begin > now || site.State.JudgeAll(spec.After) != cluster.Met):
		notes = append(notes, "It gains nothing for its wait until it is free to start.")
	case from > now && len(site.State.Setup().AccrualLimits) > 0:
		notes = append(notes, "Only so many jobs may gain points for their wait at once. This one will when earlier ones have started.")
	case full > now:
		daily := min(weights.Age, weights.Age*24*3600/weights.FullAge())
		notes = append(notes, fmt.Sprintf("Waiting adds %d points in a day, but other jobs may gain as much.", min(daily, weights.Age-pointsOf(site, ref).Age)))
	}
	if weights.FairShare > 0 && policy.HalfLife < cluster.MaxTime {
		notes = append(notes, fmt.Sprintf("Fair share falls while the jobs of its user and account run. Past use counts half after %s.",
			units.Duration(cmp.Or(policy.HalfLife, cluster.DefaultHalfLife))))
	}
	return notes
}

// Behind returns a sentence that compares a job's priority with that of the first pending job in its way.
func Behind(site wording.Site, answer *explain.Answer) string {
	ref := answer.Job
	own := fmt.Sprintf("Its priority is %d", site.State.Priority(ref))
	more := fmt.Sprintf("for the parts, say priority %s.", site.ID(ref))
	i := slices.IndexFunc(answer.Blockers, func(b explain.Blocker) bool {
		return b.Job != cluster.NoJob && b.Role != explain.Awaited && site.State.Job(b.Job).State == cluster.Pending
	})
	if i < 0 {
		return own + "; " + more
	}
	switch lead := leadOver(site, answer.Blockers[i].Job, ref); lead.Difference {
	case "tier":
		return fmt.Sprintf("%s, but the %s of job %s goes first whatever the priority; %s", own, lead.tierOf, lead.id, more)
	case "submit":
		return fmt.Sprintf("%s, and job %s has no less and came first; %s", own, lead.id, more)
	case "priority":
		return fmt.Sprintf("%s and job %s has %d; %s", own, lead.id, lead.Priority, more)
	default:
		return fmt.Sprintf("%s and job %s has %d, mostly for %s; %s", own, lead.id, lead.Priority, lead.text, more)
	}
}
