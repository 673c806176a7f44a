package render

import (
	"fmt"
	"slices"
	"strings"
)

// A Column is a table's column. Numbers go on the Right, and are never cut.
type Column struct {
	Title string
	Right bool
}

// A Table is rows of cells. If no column has a title, it has no heading.
type Table struct {
	Indent  int
	Columns []Column
	rows    [][]Styled
	fitted  bool     // see Fitted
	mayCut  []string // if it is fitted: the titles of the columns that may be cut
}

// NewTable returns a table with these titles. One that starts with > is of a
// column that is aligned on the right.
func NewTable(titles ...string) Table {
	var t Table
	for _, title := range titles {
		title, right := strings.CutPrefix(title, ">")
		t.Columns = append(t.Columns, Column{title, right})
	}
	return t
}

// Add appends a row of at most one cell for each column. A cell is Styled, or
// is printed as by fmt.Sprint.
func (t *Table) Add(cells ...any) {
	row := make([]Styled, len(cells))
	for i, cell := range cells {
		var ok bool
		if row[i], ok = cell.(Styled); !ok {
			row[i].text = Clean(fmt.Sprint(cell))
		}
	}
	t.rows = append(t.rows, row)
}

// AddTexts is Add for a row that is all text.
func (t *Table) AddTexts(row []string) {
	cells := make([]any, len(row))
	for i, text := range row {
		cells[i] = text
	}
	t.Add(cells...)
}

// WithoutEmptyColumns drops the columns in which every cell is empty. Each row must have a cell for each column.
func (t Table) WithoutEmptyColumns() Table {
	for i := len(t.Columns) - 1; i >= 0; i-- {
		if slices.ContainsFunc(t.rows, func(row []Styled) bool { return row[i].text != "" }) {
			continue
		}
		t.Columns = slices.Delete(t.Columns, i, i+1)
		for r, row := range t.rows {
			t.rows[r] = slices.Delete(row, i, i+1)
		}
	}
	return t
}

// Fitted returns a table that, when it is too wide, cuts only the columns with
// these titles, and then wraps its last column.
func (t Table) Fitted(mayCut ...string) Table {
	t.fitted, t.mayCut = true, mayCut
	return t
}

const (
	columnGap    = 2
	narrowestCut = 10 // a cell cut any shorter says nothing
)

// Table prints a table. If it is too wide, its widest columns of text are cut.
func (p *Printer) Table(t Table) {
	if slices.ContainsFunc(t.Columns, func(c Column) bool { return c.Title != "" }) {
		heading := make([]Styled, len(t.Columns))
		for i, column := range t.Columns {
			heading[i] = p.Strong(column.Title)
		}
		t.rows = append([][]Styled{heading}, t.rows...)
	}
	widths := t.widths(p.style.Width)
	for _, row := range t.rows {
		p.row(&t, widths, row)
	}
}

func (p *Printer) row(t *Table, widths []int, row []Styled) {
	var line strings.Builder
	line.WriteString(spaces(t.Indent))
	for i, cell := range row {
		if t.fitted && i == len(t.Columns)-1 {
			p.endRow(line.String(), t.Indent+sum(widths[:i])+i*columnGap, cell)
			return
		}
		size := width(cell.text)
		if size > widths[i] {
			cell.text = ruler().Truncate(cell.text, widths[i], "...")
			size = width(cell.text)
		}
		if padding := widths[i] - size; t.Columns[i].Right {
			line.WriteString(spaces(padding) + cell.painted() + spaces(columnGap))
		} else {
			line.WriteString(cell.painted() + spaces(padding+columnGap))
		}
	}
	p.emit(line.String())
}

// endRow prints the start of a row, and its last cell wrapped to a column.
func (p *Printer) endRow(start string, column int, last Styled) {
	for _, text := range p.wrap(last.text, column) {
		p.emit(start + Styled{text, last.color}.painted())
		start = spaces(column)
	}
}

func sum(numbers []int) (total int) {
	for _, n := range numbers {
		total += n
	}
	return total
}

func (t Table) widths(limit int) []int {
	widths := make([]int, len(t.Columns))
	for _, row := range t.rows {
		for i, cell := range row {
			widths[i] = max(widths[i], width(cell.text))
		}
	}
	total := t.Indent + sum(widths) + (len(widths)-1)*columnGap
	for ; limit > 0 && total > limit; total-- {
		widest := -1
		for i, w := range widths {
			mayCut := !t.Columns[i].Right && (!t.fitted || slices.Contains(t.mayCut, t.Columns[i].Title))
			if mayCut && w > narrowestCut && (widest < 0 || w > widths[widest]) {
				widest = i
			}
		}
		if widest < 0 {
			break
		}
		widths[widest]--
	}
	return widths
}
