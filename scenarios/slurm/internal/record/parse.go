package record

import (
	"fmt"
	"slices"
	"strings"

	"github.com/whypend/whypend/scenarios/internal/scontrol"
	"github.com/whypend/whypend/scenarios/source"
)

// Parse reads a file in the layout's form. A record that lacks a key is marked, but a file that is cut off is an error.
func Parse(l *Layout, file *source.File) ([]*Record, error) {
	if l.IsTable {
		return parseTable(l, file)
	}
	if l.ParseOwn != nil {
		return l.ParseOwn(l, file)
	}
	var records []*Record
	memo, named := newLineMemo(l), &source.File{Name: file.Name} // a record must not keep the file's text alive
	for text := range scontrol.Ahead(l.Records(file.Lines())) {
		rec := New(l, named, text.Line)
		for _, part := range text.Parts {
			for _, f := range memo.fieldsOf(part) {
				rec.add(f)
			}
		}
		if key := rec.missing(l.Required...); key != "" {
			rec.Err = fmt.Errorf("it has no %s", key)
		}
		records = append(records, rec)
	}
	if err := file.Err(); err != nil {
		return nil, err
	}
	if len(records) > 0 {
		return records, checkEnd(records)
	}
	for _, line := range file.Lines() {
		if strings.HasPrefix(strings.TrimSpace(line), l.None) {
			return nil, nil
		}
	}
	return nil, NoneFound(l, file)
}

// missing returns the first of the keys that the record lacks.
func (r *Record) missing(keys ...string) string {
	for _, key := range keys {
		if !r.Has(key) {
			return key
		}
	}
	return ""
}

// NoneFound returns the error for a file in which no record was found.
func NoneFound(l *Layout, file *source.File) error {
	for number, line := range file.Lines() {
		if line = strings.TrimSpace(line); line != "" {
			return file.Errorf(number, "expected the output of `%s`, with records that begin %s=, but found %.40q", l.Command, l.Keys[0], line)
		}
	}
	return file.Errorf(0, "is empty; expected the output of `%s`", l.Command)
}

// checkEnd fails if the last record shows that the file was cut off.
func checkEnd(records []*Record) error {
	last, others := records[len(records)-1], records[:len(records)-1]
	l := last.Layout
	key := last.missing(l.Required...)
	if key == "" && l.Closing != "" && len(others) > 0 && !slices.ContainsFunc(others, func(o *Record) bool { return !o.Has(l.Closing) }) {
		key = last.missing(l.Closing)
	}
	if key == "" {
		return nil
	}
	return last.File.Errorf(last.Line, "%s %.40s has no %s; expected the whole output of `%s`, which seems cut off", l.Noun, last.Name(), key, l.Command)
}

// add takes a field. Of a repeated key the first counts, since free text comes late.
func (r *Record) add(f field) {
	columns := r.Layout.columns
	if int(f.key) >= len(columns) {
		r.addToShare(shareKeys[int(f.key)-len(columns)], r.Layout.table.text(f.value))
	} else if cell := columns[f.key].cell(r.row); *cell == 0 {
		*cell = f.value
	}
}

// shareKeys are the keys of a share. The first of them begins a new one.
var shareKeys = [...]string{"Nodes", "CPU_IDs", "Mem", "GRES", "GRES_IDX"}

func (r *Record) addToShare(key, value string) {
	if key == "Nodes" {
		r.Shares = append(r.Shares, Share{Nodes: value})
	}
	if len(r.Shares) == 0 {
		return
	}
	switch last := &r.Shares[len(r.Shares)-1]; key {
	case "CPU_IDs":
		last.CPUIDs = value
	case "Mem":
		last.Memory = value
	case "GRES", "GRES_IDX":
		last.Gres = value
	}
}

// Write writes what Parse reads. Each key has a line, so that no value can swallow another.
func (r *Record) Write(out *strings.Builder) {
	for i, key := range r.Layout.Keys {
		value := r.Raw(key)
		if value == "" {
			continue
		}
		if i > 0 {
			out.WriteString("   ")
		}
		out.WriteString(key + "=" + strings.Join(strings.Fields(value), " ") + "\n")
	}
	for _, s := range r.Shares {
		out.WriteString("     Nodes=" + s.Nodes + " CPU_IDs=" + s.CPUIDs + " Mem=" + s.Memory + " GRES=" + s.Gres + "\n")
	}
	out.WriteString("\n")
}
