package lsf

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/whypend/whypend/scenarios/source"
)

// A line is a line of output that is neither blank nor a prompt.
type line struct {
	number int
	text   string
}

func (l line) indented() bool { return l.text[0] == ' ' || l.text[0] == '\t' }

var (
	prompt      = regexp.MustCompile(`^(\(\S+\) )?(\[.*\]|\S*|\S+@\S+ \S+) ?[$#%>](\s|$)`)
	nothingHere = regexp.MustCompile(`(?i)^\s*(no\s|.*\bno \w+( \w+)* (found|defined|configured)\b)`)
)

// outputLines returns what a command printed: nothing, if that was only a
// sentence such as "No reservation found".
func outputLines(file source.File) []line {
	var lines []line
	for number, text := range file.Lines() {
		if strings.TrimSpace(text) != "" && !prompt.MatchString(text) {
			lines = append(lines, line{number, text})
		}
	}
	if len(lines) == 1 && nothingHere.MatchString(lines[0].text) {
		return nil
	}
	return lines
}

// wrongOutput is the error for a file that holds something else.
func wrongOutput(file source.File, lines []line, command, mark string) error {
	if len(lines) == 0 {
		return file.Errorf(0, "is empty; expected the output of `%s`, with %s", command, mark)
	}
	return file.Errorf(lines[0].number, "expected the output of `%s`, with %s; found %.40q", command, mark, strings.TrimSpace(lines[0].text))
}

// A layout describes a command that prints a table.
type layout struct {
	command  string
	required []string // columns
	optional []string
	// cells splits a line into at least one cell for each column of the header.
	// It returns nil to skip the line. Without it, cells are words.
	cells func(l line, header []string) []string
}

// A row holds, by header, the cells that are read. "-" is kept as "".
type row struct {
	line int
	cell map[string]string
}

func (t layout) columns() []string { return slices.Concat(t.required, t.optional) }

func (t layout) isHeader(l line) bool {
	words := strings.Fields(l.text)
	return !slices.ContainsFunc(t.required, func(column string) bool { return !slices.Contains(words, column) })
}

func (t layout) parse(file source.File, lines []line) ([]row, error) {
	if len(lines) == 0 {
		return nil, nil
	}
	start := slices.IndexFunc(lines, t.isHeader)
	if start < 0 {
		return nil, wrongOutput(file, lines, t.command, "the columns "+strings.Join(t.required, ", "))
	}
	header, wanted := strings.Fields(lines[start].text), t.columns()
	var rows []row
	for _, l := range lines[start+1:] {
		cells := strings.Fields(l.text)
		if slices.Equal(cells, header) {
			continue
		}
		if t.cells != nil {
			if cells = t.cells(l, header); cells == nil {
				continue
			}
		}
		if len(cells) < len(header) {
			return nil, file.Errorf(l.number, "expected a whole row of `%s`, with %d columns; is the file cut short?", t.command, len(header))
		}
		r := row{l.number, map[string]string{}}
		for i, column := range header {
			if slices.Contains(wanted, column) && cells[i] != "-" {
				r.cell[column] = cells[i]
			}
		}
		rows = append(rows, r)
	}
	return rows, nil
}

func (t layout) print(out *bytes.Buffer, rows []row) {
	columns := t.columns()
	fmt.Fprintln(out, strings.Join(columns, "  "))
	for _, r := range rows {
		cells := make([]string, len(columns))
		for i, column := range columns {
			cells[i] = cmp.Or(r.cell[column], "-")
		}
		fmt.Fprintln(out, strings.Join(cells, "  "))
	}
}

// restInLast splits a line into words, and gives the last column all that remain.
func restInLast(l line, header []string) []string {
	words, last := strings.Fields(l.text), len(header)-1
	if len(words) <= last {
		return words
	}
	return append(words[:last], strings.Join(words[last:], " "))
}

// checkNumbers makes sure that the columns hold whole numbers, or nothing.
func checkNumbers(file source.File, rows []row, columns ...string) error {
	for _, r := range rows {
		for _, column := range columns {
			if _, ok := parseWhole(r.cell[column]); !ok && r.cell[column] != "" {
				return file.Errorf(r.line, "expected a whole number or - under %s; found %.40q", column, r.cell[column])
			}
		}
	}
	return nil
}

// number returns a cell that checkNumbers has passed, and whether it is there.
func (r row) number(column string) (int64, bool) {
	n, ok := parseWhole(r.cell[column])
	return int64(n), ok
}

// slotsInUse counts the slots of a host's or a queue's started jobs.
func (r row) slotsInUse() (total int64) {
	for _, column := range []string{"RUN", "SSUSP", "USUSP", "SUSP"} {
		n, _ := r.number(column)
		total += n
	}
	return total
}
