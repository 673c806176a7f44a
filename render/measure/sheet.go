package measure

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/whypend/whypend/alloc/sim/stats"
	"github.com/whypend/whypend/cluster/units"
	"github.com/whypend/whypend/render"
)

// A Sheet is a table of text, which the terminal and the HTML page both show.
type Sheet struct {
	Titles []string // as render.NewTable takes them
	Rows   [][]string
}

func (s *Sheet) add(cells ...string) { s.Rows = append(s.Rows, cells) }

// print puts a blank line before the sheet, and leaves out one that is empty.
func (s Sheet) print(p *render.Printer) {
	if len(s.Rows) == 0 {
		return
	}
	table := render.NewTable(s.Titles...)
	for _, row := range s.Rows {
		table.AddTexts(row)
	}
	p.Blank()
	p.Table(table)
}

func printFiles(p *render.Printer, files []string) {
	if len(files) > 0 {
		p.Blank()
		p.Line("wrote %s", strings.Join(files, " and "))
	}
}

// Clip cleans a name, and cuts it to so many characters.
func Clip(name string, most int) string {
	letters := []rune(render.Clean(name))
	if len(letters) > most {
		letters = append(letters[:most-1], '…')
	}
	return string(letters)
}

// Wait spells a length of time that may be a mean.
func Wait(seconds float64) string { return units.RoughDuration(int64(math.Round(seconds))) }

// Percent spells a share of 1.
func Percent(share float64) string { return fmt.Sprintf("%.1f%%", 100*share) }

func figure(x float64) string { return strconv.FormatFloat(x, 'f', 2, 64) }

func figureTitles() []string {
	return []string{">started", ">pending", ">mean wait", ">median", ">p95", ">max", ">slowdown", ">used"}
}

func figureCells(f stats.Figures) []string {
	cells := []string{strconv.Itoa(f.Jobs), strconv.Itoa(f.Pending), "-", "-", "-", "-", "-", Percent(f.Utilization)}
	if f.Jobs > 0 {
		copy(cells[2:], []string{Wait(f.MeanWait), units.RoughDuration(f.MedianWait), units.RoughDuration(f.P95Wait),
			units.RoughDuration(f.MaxWait), figure(f.Slowdown)})
	}
	return cells
}
