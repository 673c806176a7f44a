package measure

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/whypend/whypend/alloc/study"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/render"
)

// A Comparison is the view of one workload under several variants.
type Comparison struct {
	Variants []study.Outcome `json:"variants"`
	Files    []string        `json:"files,omitempty"` // that were written
	Trial    *study.Trial    `json:"-"`               // nil if it is not known
}

// Label returns the short name of the variant at an index.
func (Comparison) Label(i int) string {
	if i == 0 {
		return "as is"
	}
	return "(" + strconv.Itoa(i) + ")"
}

// Figures has a column for each variant.
func (c Comparison) Figures() Sheet {
	s := Sheet{Titles: []string{""}}
	for _, title := range figureTitles() {
		s.add(strings.TrimPrefix(title, ">"))
	}
	for i, variant := range c.Variants {
		s.Titles = append(s.Titles, ">"+c.Label(i))
		for row, cell := range figureCells(variant.Report.Figures) {
			s.Rows[row] = append(s.Rows[row], cell)
		}
	}
	return s
}

// Shifts has the users who gain and lose most by the variant at an index.
func (c Comparison) Shifts(i int) Sheet {
	s := Sheet{Titles: []string{"under " + c.Label(i), "user", ">mean wait", ">was", ">left pending", ">was"}}
	list := func(verb string, shifts []study.UserShift) {
		for _, u := range shifts {
			s.add(verb, u.User, Wait(u.After), Wait(u.Before), strconv.Itoa(u.PendingAfter), strconv.Itoa(u.PendingBefore))
		}
	}
	list("gains", c.Variants[i].Gainers)
	list("loses", c.Variants[i].Losers)
	return s
}

// Caveat warns if the variants' waits are not those of the same jobs.
func (c Comparison) Caveat() string {
	if !slices.ContainsFunc(c.Variants, func(v study.Outcome) bool { return v.Report.Pending != c.Variants[0].Report.Pending }) {
		return ""
	}
	return "The variants leave different numbers of jobs pending, and only started jobs have a wait, so a lower wait may not be better."
}

// Text prints the variants side by side, and who gains and loses by each.
func (c Comparison) Text(p *render.Printer) {
	for i := 1; i < len(c.Variants); i++ {
		p.Line("%s  %s", p.Strong(c.Label(i)), c.Variants[i].Name)
	}
	c.Figures().print(p)
	if caveat := c.Caveat(); caveat != "" {
		p.Blank()
		p.Paragraph(0, caveat)
	}
	for i := 1; i < len(c.Variants); i++ {
		shifts := c.Shifts(i)
		if shifts.print(p); len(shifts.Rows) == 0 {
			p.Blank()
			p.Line("Under %s no user's mean wait changes.", c.Label(i))
		}
	}
	printFiles(p, c.Files)
}

// A Sweep is the view of a finished sweep.
type Sweep struct {
	study.Grid
	Rows    int             `json:"rows"`
	Resumed int             `json:"resumed"` // rows that an earlier attempt had finished
	Means   []study.Summary `json:"means"`
	Files   []string        `json:"files,omitempty"` // that were written
	Trial   *study.Trial    `json:"-"`               // nil if it is not known
}

// Text prints a line for each combination of settings.
func (s Sweep) Text(p *render.Printer) {
	p.Paragraph(0, s.Headline())
	s.Figures().print(p)
	printFiles(p, s.Files)
}

// Headline says how many runs there were.
func (s Sweep) Headline() string {
	line := render.Count(s.Rows, "run")
	if s.Resumed > 0 {
		line += fmt.Sprintf(", %d of them kept from an earlier attempt", s.Resumed)
	}
	if len(s.Seeds) > 1 {
		line += fmt.Sprintf("; means over %d seeds, with 95%% confidence intervals", len(s.Seeds))
	}
	return line
}

// Figures has a row for each combination of settings.
func (s Sweep) Figures() Sheet {
	var sheet Sheet
	for _, axis := range s.Axes {
		sheet.Titles = append(sheet.Titles, axis.Name)
	}
	sheet.Titles = append(sheet.Titles, ">mean wait", ">p95 wait", ">slowdown", ">used", ">pending")
	for _, m := range s.Means {
		sheet.add(append(slices.Clone(m.Values), withMargin(m.MeanWait, Wait), withMargin(m.P95Wait, Wait),
			withMargin(m.Slowdown, figure), withMargin(m.Utilization, Percent), fmt.Sprintf("%.6g", m.Pending.Mean))...)
	}
	return sheet
}

func withMargin(e study.Estimate, spell func(float64) string) string {
	if e.Margin == nil {
		return spell(e.Mean)
	}
	return spell(e.Mean) + " ±" + spell(*e.Margin)
}

// A Size is how much a cluster has in it.
type Size struct {
	Hosts int `json:"hosts"`
	Jobs  int `json:"jobs"`
	Rules int `json:"rules"` // queues, limits and reservations
}

func (s Size) String() string {
	return fmt.Sprintf("%s, %s and %s", render.Count(s.Hosts, "host"), render.Count(s.Jobs, "job"), render.Count(s.Rules, "rule"))
}

// Shrunk is the view of a cluster that was shrunk around a job.
type Shrunk struct {
	Job     string `json:"job"`
	Cause   string `json:"cause"`
	Outlook string `json:"outlook"`
	File    string `json:"file"`
	Before  Size   `json:"before"`
	After   Size   `json:"after"`
	Trials  int    `json:"trials"`
	Minimal bool   `json:"minimal"`
}

// NewShrunk returns the view of what was left of a state, and written to a file.
func NewShrunk(state *cluster.State, s *study.Shrunk, file string) Shrunk {
	size := func(setup *cluster.Setup, jobs int) Size {
		return Size{len(setup.Hosts), jobs, len(setup.Queues) + len(setup.Limits) + len(setup.Reservations)}
	}
	left := 0
	for _, job := range s.Jobs {
		left += max(1, len(job.Elements))
	}
	return Shrunk{state.Job(s.Answer.Job).ID().String(), s.Answer.Cause.String(), s.Answer.Outlook.String(), file,
		size(state.Setup(), state.Len()), size(&s.Setup, left), s.Trials, s.Minimal}
}

// Text says what is left.
func (s Shrunk) Text(p *render.Printer) {
	p.Line("wrote %s: %s, from %s", s.File, s.After, s.Before)
	p.Line("Job %s still has cause %s and outlook %s there; its start may differ.", s.Job, s.Cause, s.Outlook)
	if !s.Minimal {
		p.Line("%s", p.Warn(fmt.Sprintf("Stopped at the limit of %d trials; load the file and shrink again to go on.", study.MaxShrinkTrials)))
	}
}
