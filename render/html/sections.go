package html

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/whypend/whypend/alloc/sim/stats"
	"github.com/whypend/whypend/cluster/units"
	"github.com/whypend/whypend/render"
	"github.com/whypend/whypend/render/measure"
)

const mostRows = 1000 // of one table

// A Section is a heading, some tables that can be sorted, and notes under them.
// It is left out if it has tables and all are empty.
type Section struct {
	Title  string
	Sheets []measure.Sheet
	Notes  []string
}

type section struct {
	Title  string
	Tables []table
	Bars   []barGroup
	Notes  []string
}

func newSections(given ...Section) []section {
	var sections []section
	for _, g := range given {
		s := section{Title: g.Title, Notes: g.Notes}
		for _, sheet := range g.Sheets {
			if len(sheet.Rows) > 0 {
				s.Tables = append(s.Tables, newTable(sheet))
			}
		}
		if len(s.Tables) > 0 || len(g.Sheets) == 0 && len(g.Notes) > 0 {
			sections = append(sections, s)
		}
	}
	return sections
}

type table struct {
	Columns []render.Column
	Rows    [][]cell
	Omitted int
	Fixed   bool // its rows are unlike each other, so sorting means nothing
}

type cell struct {
	Text  string
	Right bool
	Key   string // the number that it sorts by, if it has one
}

func newTable(s measure.Sheet) table {
	const longestCell = 400
	t := table{Columns: render.NewTable(s.Titles...).Columns}
	for _, row := range s.Rows[:min(len(s.Rows), mostRows)] {
		cells := make([]cell, len(t.Columns))
		for i, text := range row {
			cells[i] = cell{Text: measure.Clip(text, longestCell), Right: t.Columns[i].Right}
			if cells[i].Right {
				cells[i].Key = sortKey(text)
			}
		}
		t.Rows = append(t.Rows, cells)
	}
	t.Omitted = len(s.Rows) - len(t.Rows)
	return t
}

// sortKey reads the number, share, duration or size that a cell begins with.
func sortKey(text string) string {
	word, _, _ := strings.Cut(strings.TrimPrefix(text, "+"), " ")
	word = strings.TrimSuffix(word, "%")
	if _, err := strconv.ParseFloat(word, 64); err == nil {
		return word
	}
	// 5m is a duration, and 5M a size.
	n, err := units.ParseDuration(word)
	if word != strings.ToLower(word) {
		n, err = units.ParseSize(word, 1)
	}
	if err != nil {
		return ""
	}
	return strconv.FormatInt(n, 10)
}

// A barGroup is a label and its bars, which lie flat so that the text fits at any width.
type barGroup struct {
	Label string
	Bars  []bar
}

// A bar's lengths are in percent of the longest.
type bar struct {
	Colour         int
	Text           string
	Length         float64
	Low, Uncertain float64 // where its confidence interval begins, and how long that is
}

// waitBars draws the distribution of waits, in a colour for each report. There is none if no job started.
func waitBars(reports ...*stats.Report) []section {
	if !slices.ContainsFunc(reports, func(r *stats.Report) bool { return r.Jobs > 0 }) {
		return nil
	}
	bins, most, last := reports[0].Distribution, 1, 0
	for _, r := range reports {
		for i, bin := range r.Distribution {
			if bin.Jobs > 0 {
				most, last = max(most, bin.Jobs), max(last, i)
			}
		}
	}
	s := section{Title: "Started jobs, by their wait"}
	for i := range last + 1 {
		group := barGroup{Label: binLabel(bins, i)}
		for n, r := range reports {
			jobs := r.Distribution[i].Jobs
			b := bar{Colour: n % colours, Text: strconv.Itoa(jobs), Length: 100 * float64(jobs) / float64(most)}
			if len(reports) > 1 {
				b.Text = fmt.Sprintf("%s: %d", measure.Comparison{}.Label(n), jobs)
			}
			group.Bars = append(group.Bars, b)
		}
		s.Bars = append(s.Bars, group)
	}
	return []section{s}
}

func binLabel(bins []stats.Bin, i int) string {
	switch i {
	case 0:
		return "no wait"
	case len(bins) - 1:
		return units.Duration(bins[i].From) + " or more"
	}
	return units.Duration(bins[i].From) + " to " + units.Duration(bins[i+1].From)
}
