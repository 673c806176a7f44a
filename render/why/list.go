package why

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/whypend/whypend/alloc/explain"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/units"
	"github.com/whypend/whypend/render"
	"github.com/whypend/whypend/render/why/internal/wording"
	"github.com/whypend/whypend/scenarios/source"
)

// This file prints a list of jobs.

// screenRows is how many rows fit a small terminal, with the lines around them.
const screenRows = 16

// Text prints a row for each job or array, and then what the rows leave unsaid.
func (a allView) Text(p *render.Printer) {
	if len(a.Jobs) == 0 {
		p.Paragraph(0, a.none)
		return
	}
	rows := a.rows()
	shown, folds := rows, p.Width() > 0 && !a.long && len(rows) > screenRows
	if folds {
		shown = foldAlike(rows)
	}
	var hidden int
	if folds && len(shown) > screenRows {
		for _, r := range shown[screenRows:] {
			hidden += len(r.jobs)
		}
		shown = shown[:screenRows]
	}
	p.Table(a.table(p, shown))
	switch {
	case hidden > 0:
		p.Paragraph(0, "... and "+render.Count(hidden, "more job")+". Add --long for all of them.")
	case len(shown) < len(rows):
		p.Paragraph(0, "Like jobs share a row. Add --long for a row each.")
	}
	p.Blank()
	for _, note := range slices.Concat(a.chains(rows), a.tally(len(shown) < len(rows)), a.notes) {
		p.Paragraph(0, note)
	}
	// The first job that waits is the one to ask about.
	example := rows[max(0, slices.IndexFunc(rows, func(r *row) bool { return r.first().cause != explain.Ready }))]
	p.Line("%s", p.Dim("For the details and what would help: "+source.Join("why", a.site.ID(example.first().ref))))
}

func (a *allView) table(p *render.Printer, rows []*row) render.Table {
	table := render.NewTable("JOB", "NAME", "USER", a.site.Say("{QUEUE}"), "STARTS IN", "ENDS IN", "WHY")
	oneUser := !slices.ContainsFunc(a.Jobs, func(job prospectView) bool { return job.User != a.Jobs[0].User })
	for _, r := range rows {
		job, id := r.first(), a.rowID(r)
		user, queue := job.User, job.Queue
		if oneUser {
			user = ""
		}
		if queue == cluster.DefaultQueue {
			queue = ""
		}
		if r.follows != nil {
			id = " " + id
		}
		table.Add(id, render.Shorten(job.Name, wording.LongestName), user, queue, a.starts(p, r.soonest()), a.ends(r), a.briefCause(r))
	}
	return table.WithoutEmptyColumns().Fitted("NAME", "USER", a.site.Say("{QUEUE}"))
}

// rowID names a row's jobs so that why takes the name back: 12_[1-5,9], or "7 +3" for four jobs.
func (a *allView) rowID(r *row) string {
	const longest = 12
	first := a.site.State.Job(r.first().ref).ID()
	var elements []int32
	for _, job := range r.jobs {
		id := a.site.State.Job(job.ref).ID()
		if id.Number != first.Number {
			return fmt.Sprintf("%s +%d", a.site.Words().Job(first), len(r.jobs)-1)
		}
		elements = append(elements, id.Element)
	}
	if len(elements) == 1 {
		return a.site.Words().Job(first)
	}
	slices.Sort(elements)
	ranges := render.Ranges(elements)
	if cut := strings.LastIndexByte(ranges[:min(len(ranges), longest)], ','); len(ranges) > longest && cut > 0 {
		ranges = ranges[:cut] + "..."
	}
	return a.site.Words().Array(first.Number, ranges)
}

// starts words how soon a job starts, with a question mark if that is not sure.
func (a *allView) starts(p *render.Printer, job *prospectView) render.Styled {
	now := a.site.State.Now()
	switch {
	case a.site.State.Job(job.ref).State != cluster.Pending:
		return p.Dim("-")
	case job.Likely != nil:
		return p.Plain(job.likely(now))
	case job.Start == nil && !job.Sure && job.Outlook == explain.Never.String():
		return p.Warn("never?")
	case job.Start == nil && !job.Sure:
		return p.Warn("unknown?")
	case job.Start == nil && (job.Outlook == explain.Later.String() || job.Outlook == explain.UnknownOutlook.String()):
		return p.Warn("unknown")
	case job.Start == nil:
		return p.Bad(job.Outlook)
	case *job.Start == now && job.Sure:
		return p.Good("now")
	case *job.Start == now:
		return p.Warn("now?")
	}
	text := a.span(job, *job.Start)
	if a.anyLikely {
		text += " on paper"
	}
	if !job.Sure {
		return p.Warn(text + "?")
	}
	return p.Plain(text)
}

// span words how far off one of a job's forecast times is.
func (a *allView) span(job *prospectView, at int64) string {
	if job.Rough {
		return wording.RoughSpan(at - a.site.State.Now())
	}
	return units.RoughDuration(at - a.site.State.Now())
}

// ends words how soon the last of a row's jobs has run to its time limit.
func (a *allView) ends(r *row) string {
	switch job := r.last(); {
	case job == nil || a.site.State.Job(job.ref).Ended():
		return "-"
	case job.Likely != nil:
		return "~" + roundLength(job.Likely.P50+*job.End-*job.Start-a.site.State.Now())
	default:
		return a.span(job, *job.End)
	}
}

// briefCause says in a few words why a row's jobs wait.
func (a *allView) briefCause(r *row) string {
	first := r.first()
	switch job := a.site.State.Job(first.ref); {
	case job.State != cluster.Pending:
		return "it is " + job.State.String()
	case job.Spec.Refused():
		return "would be refused"
	case first.leads:
		return a.site.SchedulerName() + " says " + job.Spec.Notes.Reason
	case r.awaited != cluster.NoJob:
		// Of a whole array, any element may be the one that is still awaited.
		awaited := a.site.State.Job(r.awaited)
		if awaited.Ended() {
			return fmt.Sprint(awaited.Spec.ID, " ", ending(awaited))
		}
		return fmt.Sprint("after ", awaited.Spec.ID)
	}
	return a.site.BriefPhrase(first.cause, first.Outlook == explain.Never.String())
}

// chains returns a sentence or two on each of the first few chains of dependent jobs.
func (a *allView) chains(rows []*row) (stories []string) {
	const most = 2
	for _, head := range rows {
		if head.follows != nil || len(head.next) == 0 || len(stories) == most {
			continue
		}
		whole, followers := &row{}, -1
		for queue := []*row{head}; len(queue) > 0; queue = append(queue[1:], queue[0].next...) {
			whole.jobs, followers = append(whole.jobs, queue[0].jobs...), followers+1
		}
		job := head.first()
		standing := a.site.CausePhrase(job.cause)
		switch {
		case a.site.State.Job(job.ref).State != cluster.Pending:
			continue
		case job.leads:
			standing = "waits for a reason of " + a.site.SchedulerName() + "'s own"
		case head.awaited != cluster.NoJob:
			standing = "waits for job " + a.site.ID(head.awaited)
		}
		story := fmt.Sprintf("%s %s on job %s, which %s.", render.Count(followers, "job"), wording.ForCount(followers, "depends", "depend"), a.site.Titled(job.ref), standing)
		if last := whole.last(); last != nil && !a.anyLikely {
			story += " The last should end in " + a.span(last, *last.End) + "."
		}
		stories = append(stories, story)
	}
	return stories
}

// tally counts the jobs, by cause too if some have no row of their own.
func (a *allView) tally(byCause bool) (sentences []string) {
	var pending, unsure int
	causes := map[string]int{}
	for _, job := range a.Jobs {
		if a.site.State.Job(job.ref).State == cluster.Pending {
			pending++
			causes[job.Cause]++
		}
		if !job.Sure {
			unsure++
		}
	}
	if byCause {
		sentences = append(sentences, render.Count(pending, "pending job")+": "+byCount(causes)+".")
	}
	if unsure > 0 {
		sentences = append(sentences, "A question mark says that whypend is not sure: "+render.Count(unsure, "answer")+". For the reasons, say doctor.")
	}
	return sentences
}

// byCount lists some causes with their counts, the most first.
func byCount(causes map[string]int) string {
	var counts []string
	for _, cause := range slices.SortedFunc(maps.Keys(causes), func(x, y string) int { return cmp.Or(causes[y]-causes[x], cmp.Compare(x, y)) }) {
		counts = append(counts, fmt.Sprint(causes[cause], " ", cause))
	}
	return strings.Join(counts, ", ")
}
