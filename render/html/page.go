// Package html draws a report or a comparison as one page that needs no network.
//
// Charts are SVG, written by html/template, which keeps names as text. The
// page's script only filters and switches the theme, so all of it reads without one.
package html

import (
	"embed"
	"fmt"
	"html/template"
	"io"
	"strings"

	"github.com/whypend/whypend/alloc/study"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/render"
	"github.com/whypend/whypend/render/measure"
)

//go:embed page.html page.css page.js
var files embed.FS

// SeriesParts is the length of the series that a page draws well.
const SeriesParts = 250

// These bound a page's size, with the host chart's own.
const (
	mostRows    = 1000 // of one table
	widestName  = 80
	longestText = 12_000 // bytes of one answer or trace
)

// A Report is what the page of one simulation shows.
type Report struct {
	Title   string
	View    measure.Report
	State   *cluster.State
	Bars    []study.Bar
	Pending []Pending // the first in line
}

// A Pending is a job that waits, with its answer and its trace.
type Pending struct {
	Job, User, Name string
	Cause           string
	Why, Trace      render.Result // Trace may be nil
}

type page struct {
	Title, Headline string
	Tiles           []tile
	Variants        []string
	Summary         *table
	Notes           []string
	Users           []string // for the filter; with none there is no filter
	Hosts           *hostChart
	Charts          []lineChart
	Waits           *barChart
	Pending         []pendingJob
	PendingNote     string
	Sections        []section
}

type tile struct{ Value, Label string }

type pendingJob struct{ Job, User, Name, Cause, Why, Trace string }

type section struct {
	Title  string
	Tables []table
	Notes  []string
}

type table struct {
	Columns []render.Column
	Rows    [][]string
	Users   bool // its first column is users, and is filtered
	Omitted int
}

func newTable(s measure.Sheet) table {
	t := table{Columns: render.NewTable(s.Titles...).Columns}
	for _, row := range s.Rows[:min(len(s.Rows), mostRows)] {
		cells := make([]string, len(t.Columns))
		for i, cell := range row {
			cells[i] = clip(cell)
		}
		t.Rows = append(t.Rows, cells)
	}
	t.Omitted = len(s.Rows) - len(t.Rows)
	return t
}

func clip(name string) string { return measure.Clip(name, widestName) }

func (p page) write(w io.Writer) error {
	t, err := template.ParseFS(files, "page.html", "page.css", "page.js")
	if err != nil {
		return err
	}
	return t.ExecuteTemplate(w, "page.html", p)
}

// Write writes the page.
func (r Report) Write(w io.Writer) error {
	view, setup := r.View, r.State.Setup()
	p := page{Title: clip(r.Title), Notes: view.Troubles(), Hosts: newHostChart(r),
		Headline: fmt.Sprintf("%s; order %s, backfill %s. %s", render.Count(len(setup.Hosts), "host"), setup.Policy.Order, setup.Policy.Backfill, view.Headline()),
		Tiles:    []tile{{measure.Percent(view.Utilization), "of " + render.Count(int(view.Slots), "slot") + " used"}, {fmt.Sprint(view.Jobs), "started"}, {fmt.Sprint(view.Pending), "pending"}}}
	if view.Jobs > 0 {
		p.Tiles = append(p.Tiles, tile{measure.Wait(view.MeanWait), "mean wait"}, tile{measure.Wait(float64(view.P95Wait)), "95th percentile"},
			tile{fmt.Sprintf("%.2f", view.Slowdown), "bounded slowdown"})
		p.Waits = newBarChart([]study.Outcome{{Report: view.Report}})
	}
	if view.Real != nil {
		p.Tiles = append(p.Tiles, tile{measure.Wait(view.Real.MeanWait), "real mean wait"})
	}
	p.Charts = timeCharts([]study.Outcome{{Report: view.Report}}, timeAxis{chartInterval(r), view.Epoch})
	for _, user := range view.ByUser[:min(len(view.ByUser), mostRows)] {
		p.Users = append(p.Users, clip(user.Name))
	}
	for _, job := range r.Pending {
		p.Pending = append(p.Pending, pendingJob{job.Job, clip(job.User), clip(job.Name), job.Cause, text(job.Why), text(job.Trace)})
	}
	if pending := r.State.Count(cluster.Pending); pending > len(r.Pending) {
		p.PendingNote = fmt.Sprintf("%d of %d are explained: the first in line, and one element of an array. why JOB explains any other.", len(r.Pending), pending)
	}
	p.Sections = r.sections()
	return p.write(w)
}

func (r Report) sections() []section {
	view := r.View
	var sections []section
	if view.Waiting != nil {
		sections = append(sections, section{"Where the waiting went", []table{newTable(view.Causes()), newTable(view.Idle())}, []string{view.WaitingMethod()}})
	}
	users := newTable(view.Groups("user", view.ByUser))
	users.Users = true
	return append(sections,
		section{"Resource pools", []table{newTable(view.PoolRows()), newTable(view.PoolEvents())}, []string{"Used, holders, queue and cached are averages over time."}},
		section{"By queue and by size", []table{newTable(view.Groups("queue", view.ByQueue)), newTable(view.Groups("slots", view.BySize))}, nil},
		section{"By user", []table{users}, nil},
		section{"What is not modelled", nil, r.State.Setup().Origin.Gaps})
}

func text(r render.Result) string {
	if r == nil {
		return ""
	}
	var b strings.Builder
	_ = render.Text(&b, render.Style{Width: 120}, r) // a Builder does not fail
	if all := b.String(); len(all) > longestText {
		return all[:strings.LastIndexByte(all[:longestText], '\n')+1] + "(cut short)"
	}
	return b.String()
}

// WriteComparison writes the page of a comparison on a cluster.
func WriteComparison(w io.Writer, title string, setup *cluster.Setup, c measure.Comparison) error {
	p := page{Title: clip(title), Headline: "The same workload under each of these variants."}
	labelled := make([]study.Outcome, len(c.Variants))
	shifts := section{Title: "Who gains and loses most"}
	for i, variant := range c.Variants {
		labelled[i] = study.Outcome{Name: c.Label(i), Report: variant.Report}
		if p.Variants = append(p.Variants, c.Label(i)); i > 0 {
			p.Variants[i] += " " + render.Clean(variant.Name)
			shifts.Tables = append(shifts.Tables, newTable(c.Shifts(i)))
		}
	}
	if caveat := c.Caveat(); caveat != "" {
		p.Notes = []string{caveat}
	}
	p.Charts, p.Waits = timeCharts(labelled, timeAxis{labelled[0].Report.Interval, setup.Origin.Epoch}), newBarChart(labelled)
	p.Summary = new(newTable(c.Figures()))
	p.Sections = []section{shifts, {"What is not modelled", nil, setup.Origin.Gaps}}
	return p.write(w)
}

// Empty reports whether the section has nothing to show.
func (s section) Empty() bool {
	for _, t := range s.Tables {
		if len(t.Rows) > 0 {
			return false
		}
	}
	return len(s.Tables) > 0 || len(s.Notes) == 0
}
