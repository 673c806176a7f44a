package slurm

import (
	"fmt"
	"slices"
	"strings"

	"github.com/whypend/whypend/scenarios/slurm/internal/values"
	"github.com/whypend/whypend/scenarios/source"
)

// A sacctTable splits sacct's parsable output by its heading.
type sacctTable struct {
	file     *source.File
	columns  []string
	freeText int // the column that can hold the separator, and takes the fields that are too many
	fields   []string

	rows, unread int
	firstUnread  error
}

// setAside counts a row that cannot be read.
func (t *sacctTable) setAside(fault error) {
	if t.unread++; t.firstUnread == nil {
		t.firstUnread = fault
	}
}

// outcome names the rows that were set aside: in a warning, or in an error if they were all.
func (t *sacctTable) outcome() (warning string, err error) {
	switch t.unread {
	case 0:
		return "", t.checkHeading()
	case t.rows:
		return "", t.firstUnread
	case 1:
		return fmt.Sprintf("%s; that row is left out", t.firstUnread), nil
	}
	return fmt.Sprintf("%s; it is the first of %d rows that cannot be read, and are left out", t.firstUnread, t.unread), nil
}

// split returns a line's fields, which last until the next call, or nil if it is no row or is set aside.
func (t *sacctTable) split(number int, line string) ([]string, error) {
	line = strings.TrimSpace(line)
	fields := t.fields[:0]
	for field := range strings.SplitSeq(line, "|") {
		fields = append(fields, field)
	}
	t.fields = fields
	switch {
	case len(fields) == 1 && (t.columns == nil || !strings.ContainsAny(line[:min(1, len(line))], "0123456789")):
		return nil, nil // blank, or a pasted prompt
	case t.columns == nil:
		return nil, t.readHeading(line)
	}
	t.rows++
	if extra := len(fields) - len(t.columns); extra > 0 && t.freeText >= 0 {
		end := t.freeText + extra + 1
		fields = slices.Replace(fields, t.freeText, end, strings.Join(fields[t.freeText:end], "|"))
	}
	if len(fields) != len(t.columns) {
		t.setAside(t.file.Errorf(number, "has %d fields; expected the %d of the heading", len(fields), len(t.columns)))
		return nil, nil
	}
	return fields, nil
}

func (t *sacctTable) readHeading(line string) error {
	if !strings.Contains(strings.ToLower(line), "jobid") || strings.Contains(line, " ") && strings.Contains(line, "sacct") {
		return nil
	}
	keys := historyLayout().Keys
	t.columns = strings.Split(line, "|")
	for i, name := range t.columns {
		if at := slices.IndexFunc(keys, func(key string) bool { return strings.EqualFold(key, name) }); at >= 0 {
			t.columns[i] = keys[at]
		}
	}
	t.freeText = t.column("Constraints", "JobName")
	return t.checkHeading()
}

// column returns the index of the first of some columns that the table has, or -1.
func (t *sacctTable) column(names ...string) int {
	for _, name := range names {
		if i := slices.Index(t.columns, name); i >= 0 {
			return i
		}
	}
	return -1
}

func (t *sacctTable) checkHeading() error {
	for _, needed := range [][]string{{"JobID", "JobIDRaw"}, {"Submit"}, {"Start"}, {"End", "Elapsed"}, {"AllocTRES", "ReqTRES", "NCPUS", "AllocCPUS", "ReqCPUS"}} {
		if t.column(needed...) < 0 {
			return t.file.Errorf(0, "has no column %s; expected the output of `%s`", needed[0], strings.Join(HistoryCommand(7*values.Day).Args, " "))
		}
	}
	return nil
}
