package record

import (
	"cmp"
	"slices"
	"strings"

	"github.com/whypend/whypend/scenarios/source"
)

// heading returns the name of a key's column.
func (l *Layout) heading(key string) string { return cmp.Or(l.Headings[key], key) }

// columnsOf returns the key of each column of a heading, or nil if the line is no heading.
func (l *Layout) columnsOf(line string) []string {
	columns := strings.Split(line, "|")
	for i, name := range columns {
		columns[i] = ""
		for _, key := range l.Keys {
			if strings.EqualFold(l.heading(key), strings.TrimSpace(name)) {
				columns[i] = key
			}
		}
	}
	if slices.ContainsFunc(l.Required, func(key string) bool { return !slices.Contains(columns, key) }) {
		return nil
	}
	return columns
}

// parseTable makes a record of each row. Columns are found by name, since releases differ
// in them. What stands above the heading, such as a pasted prompt, is passed over.
func parseTable(l *Layout, file *source.File) (records []*Record, err error) {
	var columns []string
	for number, line := range file.Lines() {
		line = strings.TrimSpace(line)
		if !strings.Contains(line, "|") {
			continue
		}
		if columns == nil {
			columns = l.columnsOf(line)
			continue
		}
		fields := strings.Split(line, "|")
		if len(fields) != len(columns) {
			return nil, file.Errorf(number, "has %d fields; expected the %d of the heading", len(fields), len(columns))
		}
		rec := New(l, file, number)
		for i, field := range fields {
			rec.Set(columns[i], strings.TrimSpace(field))
		}
		records = append(records, rec)
	}
	if columns == nil {
		return nil, file.Errorf(0, "expected the output of `%s`, with a heading that has %s", l.Command, l.heading(l.Required[0]))
	}
	return records, nil
}

// FormatTable writes what Parse reads, for a layout that is a table.
func FormatTable(l *Layout, rows []*Record) string {
	keys := slices.DeleteFunc(slices.Clone(l.Keys), func(key string) bool { return len(rows) > 0 && !rows[0].Has(key) })
	var out strings.Builder
	writeRow := func(field func(key string) string) {
		fields := make([]string, len(keys))
		for i, key := range keys {
			fields[i] = field(key)
		}
		out.WriteString(strings.Join(fields, "|") + "\n")
	}
	writeRow(l.heading)
	for _, row := range rows {
		writeRow(func(key string) string { return row.Get(key) })
	}
	return out.String()
}
