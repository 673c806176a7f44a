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
	"github.com/whypend/whypend/render/why/internal/wording"
	"github.com/whypend/whypend/scenarios/source"
)

// A doctorView is how far whypend can be trusted on one cluster.
type doctorView struct {
	Files         []fileView         `json:"files"`
	NotModelled   []omissionView     `json:"not_modelled"`
	Gaps          []string           `json:"gaps"`
	Pending       int                `json:"pending"`
	Sure          int                `json:"sure"`
	Compared      int                `json:"compared"`
	Agree         int                `json:"agree"`
	Disagreements []disagreementView `json:"disagreements"`
	// Report is the shell commands that make a bug report.
	Report []string `json:"report"`

	scheduler         string
	asRead, anonymous bool
}

type fileView struct {
	Name  string `json:"name"`
	State string `json:"state"`
}

// An omissionView is something hidden or not modelled, with the pending jobs that
// it touches, and those of them whose answers it puts in doubt.
type omissionView struct {
	What   string `json:"what"`
	Jobs   int    `json:"jobs"`
	Unsure int    `json:"unsure"`
}

type disagreementView struct {
	Job             string `json:"job"`
	Cause           string `json:"cause"` // whypend's own
	SchedulerReason string `json:"scheduler_reason"`
}

// A DoctorSource is where a cluster was read from.
type DoctorSource struct {
	Name       string // as -f takes it
	CanCapture bool   // the capture command can copy it
}

// Doctor returns the view of how far the outcomes of all pending jobs can be trusted.
func Doctor(state *cluster.State, outcomes []explain.Outcome, from DoctorSource) render.Result {
	origin, judge := state.Setup().Origin, sure.NewJudge(state)
	v := doctorView{Gaps: origin.Gaps, Pending: len(outcomes), scheduler: sure.SchedulerName(origin.Scheduler), asRead: state.AsRead(), anonymous: from.CanCapture}
	for _, file := range origin.Files {
		v.Files = append(v.Files, fileView{file.Name, map[bool]string{false: "read", true: "missing"}[file.Missing]})
	}
	rows := map[string]int{}
	row := func(what string) *omissionView {
		if _, known := rows[what]; !known {
			rows[what], v.NotModelled = len(v.NotModelled), append(v.NotModelled, omissionView{What: what})
		}
		return &v.NotModelled[rows[what]]
	}
	for _, omission := range origin.Omissions {
		row(omission.What)
	}
	var firstUnsure string
	for _, outcome := range outcomes {
		job, verdict := state.Job(outcome.Job), judge.Verdict(outcome)
		touching := judge.Touching(outcome)
		for _, what := range touching {
			row(what).Jobs++
			if slices.Contains(verdict.Doubts, what) {
				row(what).Unsure++
			}
		}
		if verdict.Sure() {
			v.Sure++
		} else if firstUnsure == "" {
			firstUnsure = job.ID().String()
		}
		switch verdict.Agreement {
		case sure.Agrees:
			v.Agree++
		case sure.Differs:
			v.Disagreements = append(v.Disagreements, disagreementView{job.ID().String(), outcome.Cause.String(), job.Spec.Notes.Reason})
		}
	}
	v.Compared = v.Agree + len(v.Disagreements)
	slices.SortStableFunc(v.NotModelled, func(a, b omissionView) int { return cmp.Or(b.Unsure-a.Unsure, b.Jobs-a.Jobs) })

	example := cmp.Or(firstUnsure, "JOB")
	if len(v.Disagreements) > 0 {
		example = v.Disagreements[0].Job
	}
	v.Report = reportCommands(from, example)
	return v
}

// reportCommands shrinks the anonymous copy, never the original, so that no name gets into the small scenario.
func reportCommands(from DoctorSource, job string) []string {
	const folder, shrunk = "whypend-report", "whypend-report.yaml"
	if !from.CanCapture {
		return []string{source.Join("whypend", "-f", from.Name, "shrink", job, shrunk)}
	}
	return []string{
		source.Join("whypend", "-f", from.Name, "capture", folder, "--anonymize"),
		source.Join("whypend", "-f", folder, "shrink", job, shrunk),
		source.Join("tar", "-czf", folder+".tar.gz", folder, shrunk),
	}
}

// Text prints the verdict first, and how to report a wrong answer last.
func (v doctorView) Text(p *render.Printer) {
	if v.Pending == 0 {
		p.Line("%s", p.Strong("No job is pending, so there is no answer to check."))
	} else {
		p.Line("%s", p.Strong(fmt.Sprintf("whypend is sure of its answer for %d of %s.", v.Sure, render.Count(v.Pending, "pending job"))))
	}
	v.printFiles(p)
	v.printOmissions(p)
	v.printAgreement(p)
	p.Blank()
	if v.anonymous {
		p.Paragraph(0, "To report a wrong answer, run these with the id of that job. The copy has other names for users, accounts and jobs, "+
			"and keeps those of hosts and queues. Read it, and then send the archive with the answer that you expected.")
	} else {
		p.Paragraph(0, "To report a wrong answer, run this with the id of that job. "+
			"The file keeps the names that this source has, so read it before you send it.")
	}
	for _, command := range v.Report {
		p.Line("  %s", command)
	}
}

func (v doctorView) printFiles(p *render.Printer) {
	p.Blank()
	names := map[string][]string{}
	for _, file := range v.Files {
		names[file.State] = append(names[file.State], file.Name)
	}
	if len(v.Files) == 0 {
		p.Line("The source lists no files of a capture.")
	}
	for _, state := range []string{"read", "missing"} {
		if len(names[state]) > 0 {
			p.Paragraph(0, wording.Sentence(state+": "+strings.Join(names[state], ", ")))
		}
	}
	for _, gap := range v.Gaps {
		p.Paragraph(2, "Warning: "+strings.TrimSuffix(gap, ".")+".")
	}
}

func (v doctorView) printOmissions(p *render.Printer) {
	p.Blank()
	if len(v.NotModelled) == 0 {
		p.Line("whypend knows of no rule here that is hidden or not modelled.")
		return
	}
	table := render.NewTable(">JOBS TOUCHED", ">NOT SURE", "HIDDEN OR NOT MODELLED")
	for _, row := range v.NotModelled {
		table.Add(row.Jobs, row.Unsure, row.What)
	}
	p.Table(table)
}

func (v doctorView) printAgreement(p *render.Printer) {
	const shown = 10
	p.Blank()
	switch {
	case v.Compared == 0 && !v.asRead:
		p.Paragraph(0, "The cluster has been changed or run since it was read, so no cause is compared with the scheduler's reason.")
		return
	case v.Compared == 0:
		p.Line("%s gives no reason for any pending job, so no cause is compared.", v.scheduler)
		return
	}
	p.Paragraph(0, fmt.Sprintf("%s gives a reason for %s, and whypend's cause fits it for %d.", v.scheduler, render.Count(v.Compared, "pending job"), v.Agree))
	if len(v.Disagreements) == 0 {
		return
	}
	kinds, counts := kindsOfDisagreement(v.Disagreements)
	table := render.NewTable(">JOBS", "SUCH AS", "WHYPEND FINDS", "THE SCHEDULER SAYS")
	for i, d := range kinds[:min(len(kinds), shown)] {
		table.Add(counts[i], d.Job, d.Cause, d.SchedulerReason)
	}
	p.Table(table)
	if len(kinds) > shown {
		p.Line("With --json, doctor lists all %d.", len(v.Disagreements))
	}
}

// kindsOfDisagreement returns the first of the jobs that differ in the same way, and how many do.
// An array's elements would otherwise fill the screen.
func kindsOfDisagreement(all []disagreementView) (kinds []disagreementView, counts []int) {
	for _, d := range all {
		i := slices.IndexFunc(kinds, func(k disagreementView) bool { return k.Cause == d.Cause && k.SchedulerReason == d.SchedulerReason })
		if i < 0 {
			i, kinds, counts = len(kinds), append(kinds, d), append(counts, 0)
		}
		counts[i]++
	}
	return kinds, counts
}

// BeyondGaps returns those of a source's warnings that the view of Doctor does not list.
func BeyondGaps(state *cluster.State, warnings []string) []string {
	return without(warnings, state.Setup().Origin.Gaps)
}
