package why

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/whypend/whypend/alloc/explain"
	"github.com/whypend/whypend/alloc/study"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/units"
	"github.com/whypend/whypend/render"
	"github.com/whypend/whypend/render/why/internal/wording"
	"github.com/whypend/whypend/trace"
)

// A Finding is one part of an overview: a heading, and a table whose first rows matter most.
type Finding struct {
	Heading string
	Titles  []string // as render.NewTable takes them
	Rows    [][]string
}

// Text prints the first rows of each finding, so that it fits a screen.
func (v Overview) Text(p *render.Printer) {
	const mostRows = 4
	p.Heading(v.Headline())
	cut := false
	for _, finding := range v.Findings() {
		shown := finding.Rows[:min(len(finding.Rows), mostRows)]
		if len(shown) < len(finding.Rows) {
			finding.Heading, cut = fmt.Sprintf("%s (the first %d of %d rows)", finding.Heading, len(shown), len(finding.Rows)), true
		}
		table := render.Table{Indent: 2, Columns: make([]render.Column, len(finding.Titles))}
		for _, row := range shown {
			table.AddTexts(row)
		}
		p.Blank()
		p.Heading(finding.Heading)
		p.Table(table.Fitted())
	}
	if cut || v.Unsure > 0 || len(v.Files) > 0 {
		p.Blank()
	}
	if v.Unsure > 0 {
		p.Paragraph(0, "whypend is not sure of "+render.Count(v.Unsure, "answer")+". For the reasons, say doctor.")
	}
	if cut {
		p.Paragraph(0, "For all the rows, add --html FILE or --json.")
	}
	for _, file := range v.Files {
		p.Line("Wrote %s.", file)
	}
}

// Headline counts the jobs, and the pending ones by cause.
func (v Overview) Headline() string {
	if v.Pending == 0 {
		return fmt.Sprintf("No job is pending, and %d %s running.", v.Running, wording.ForCount(v.Running, "is", "are"))
	}
	return fmt.Sprintf("%d running, %d pending: %s.", v.Running, v.Pending, byCount(v.Causes))
}

// Findings returns those that have any rows.
func (v Overview) Findings() []Finding {
	all := []Finding{v.neverRows(), v.limitRows(), v.idleRows(), v.outageRows(), v.disagreementRows()}
	return slices.DeleteFunc(all, func(f Finding) bool { return len(f.Rows) == 0 })
}

// neverRows gives one row to the jobs of a user that have the same cause.
func (v Overview) neverRows() Finding {
	type kind struct {
		user  string
		cause explain.Cause
		sure  bool
	}
	var kinds []kind
	jobs := map[kind][]cluster.Ref{}
	for _, job := range v.Never {
		k := kind{job.User, job.cause, job.Sure}
		if jobs[k] = append(jobs[k], job.ref); len(jobs[k]) == 1 {
			kinds = append(kinds, k)
		}
	}
	slices.SortStableFunc(kinds, func(a, b kind) int { return len(jobs[b]) - len(jobs[a]) })
	f := Finding{Heading: render.Count(len(v.Never), "job") + " will never start unless something is changed", Titles: []string{"JOB", "USER", "WHY"}}
	for _, k := range kinds {
		id, why := v.site.ID(jobs[k][0]), v.site.BriefPhrase(k.cause, true)
		if more := len(jobs[k]) - 1; more > 0 {
			id += fmt.Sprint(" +", more)
		}
		if !k.sure {
			why += " (not sure)"
		}
		f.Rows = append(f.Rows, []string{id, k.user, why})
	}
	return f
}

func (v Overview) limitRows() Finding {
	f := Finding{Heading: "Who is at a limit", Titles: []string{"WHO", ">WAITING", "LIMIT"}}
	for _, row := range v.AtLimit {
		bound := cmp.Or(row.Limit, v.site.Say("a limit on each {host}"))
		if r := row.reason; r.Kind == trace.OverLimit && r.Resource != "time" {
			bound = fmt.Sprintf("%s at once (%s)", v.site.Amount(r.Resource, r.Max, r.Size), row.Limit)
		} else if row.Limit != "" {
			bound = fmt.Sprintf("its allowance of minutes (%s)", row.Limit)
		}
		f.Rows = append(f.Rows, []string{row.Who, render.Count(row.Jobs, "job"), bound})
	}
	return f
}

// idleRows has the queues in which jobs wait. GPUs come first, and a queue that has them is not asked about its slots.
func (v Overview) idleRows() Finding {
	f := Finding{Heading: "Idle while jobs wait", Titles: []string{v.site.Say("{QUEUE}"), ">IDLE", "WHY"}}
	hardware := v.site.State.Hardware()
	for _, r := range []cluster.ResourceID{cluster.GPU, cluster.Slots} {
		for i, queue := range v.Queues {
			var total int64
			var parts []string
			for _, idle := range v.Idle {
				if idle.room.Queue == i && idle.room.Resource == r {
					total, parts = total+idle.Amount, append(parts, fmt.Sprint(idle.Amount, " ", v.idlePhrase(idle.room.Reason)))
				}
			}
			if total > 0 && queue.waiting > 0 && (r == cluster.GPU || !v.allHaveGPUs(i)) {
				f.Rows = append(f.Rows, []string{queue.Queue, v.site.Amount(hardware.Resources()[r].Name, total, false), strings.Join(parts, ", ")})
			}
		}
	}
	return f
}

func (v Overview) allHaveGPUs(queue int) bool {
	for host := range v.site.State.QueueHosts(queue).EachSet() {
		if v.site.State.Hardware().Total(cluster.GPU, cluster.HostID(host)) == 0 {
			return false
		}
	}
	return true
}

func (v Overview) idlePhrase(reason study.IdleReason) string {
	return v.site.Words().Say(map[study.IdleReason]string{
		study.Offline:   "drained or down",
		study.Reserved:  "kept for a reservation",
		study.Promised:  "kept for a waiting job",
		study.NoCPUs:    "on {hosts} out of {slots}",
		study.NoMemory:  "on {hosts} out of memory",
		study.Scattered: "too scattered",
		study.AtLimit:   "wanted only by jobs at a limit",
		study.Unwanted:  "of no use to the waiting jobs",
	}[reason])
}

func (v Overview) outageRows() Finding {
	const longestList, longestReason = 20, 24
	f := Finding{Heading: v.site.Say("What drained and down {hosts} cost"), Titles: []string{v.site.Say("{HOSTS}"), "REASON", "COST"}}
	if v.Unpriced > 0 {
		f.Heading += fmt.Sprintf(" (%d more are not priced)", v.Unpriced)
	}
	for _, o := range v.Offline {
		var costs []string
		if o.Stuck > 0 {
			costs = append(costs, render.Count(o.Stuck, "job")+" cannot start")
		}
		if span := units.RoughDuration(o.Saved); o.Saved > 0 {
			if o.Rough {
				span = wording.RoughSpan(o.Saved)
			}
			costs = append(costs, fmt.Sprintf("%s of waiting, over %s", span, render.Count(o.Earlier, "job")))
		}
		f.Rows = append(f.Rows, []string{render.Shorten(o.Hosts, longestList), render.Shorten(o.Reason, longestReason), cmp.Or(strings.Join(costs, "; "), "no waiting")})
	}
	return f
}

func (v Overview) disagreementRows() Finding {
	f := Finding{Heading: v.site.SchedulerName() + " gives another reason for " + render.Count(len(v.Disagreements), "job"), Titles: []string{"JOB", "REASONS"}}
	kinds, counts := kindsOfDisagreement(v.Disagreements)
	for i, d := range kinds {
		id := v.site.Words().JobNamed(d.Job)
		if counts[i] > 1 {
			id += fmt.Sprint(" +", counts[i]-1)
		}
		f.Rows = append(f.Rows, []string{id, fmt.Sprintf("whypend finds %s, and %s says %s", d.Cause, v.site.SchedulerName(), d.SchedulerReason)})
	}
	return f
}
