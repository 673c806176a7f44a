package slurm

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/scenarios/internal/scontrol"
	"github.com/whypend/whypend/scenarios/source"
)

// A layout describes one kind of record, and stores the values of all the records that are made with it.
type layout struct {
	noun    string // for messages
	command string // that prints it
	// keys are all that is read, and so all that Anonymize keeps. The first starts a record.
	keys []string
	scontrol.Format
	// closing is a key that comes late in a record. If only the last record lacks it, the file was cut off.
	closing string
	none    string // begins the sentence that stands for an empty list
	unread  string // what becomes of a record that cannot be read

	dispensable bool              // a file that cannot be read is left out, with a warning
	isTable     bool              // the file has a heading and rows, as sacctmgr -P prints them
	headings    map[string]string // of a table, where a column is not named as its key
	// parse, if it is set, reads a file that is not in scontrol's usual form.
	parse func(*layout, *source.File) ([]*record, error)

	// distinct lists the keys whose numbers or times seldom recur. It does not pay to look for an earlier copy of those.
	distinct []string

	index      *scontrol.Keys
	table      *textTable
	columns    []column // by key
	rows       uint32   // the number of records so far
	isDistinct []bool   // by key
	latest     []textID // by key: the value last set, which the next record often has too
	consulted  []bool   // by key: it has been read since a Memo last cleared this
}

// indexed returns the layout, ready to take records.
func (l layout) indexed() *layout {
	l.Start, l.unread = l.keys[0], cmp.Or(l.unread, "it is read without that")
	l.index, l.table, l.columns = scontrol.NewKeys(l.keys), newTextTable(), make([]column, len(l.keys))
	l.isDistinct, l.latest, l.consulted = make([]bool, len(l.keys)), make([]textID, len(l.keys)), make([]bool, len(l.keys))
	for _, key := range l.distinct {
		l.isDistinct[l.index.Index(key)] = true
	}
	return &l
}

// idOf enters a value of the ith key in the table.
func (l *layout) idOf(i int, value string) textID {
	switch {
	case value != "" && l.table.text(l.latest[i]) == value:
	case l.isDistinct[i] && value != "" && value[0]-'0' <= 9:
		l.latest[i] = l.table.add(printable(value))
	default:
		l.latest[i] = l.table.id(value)
	}
	return l.latest[i]
}

// A record is one node, job, partition or the like, from text or from JSON.
type record struct {
	layout *layout
	row    uint32  // in the layout's columns
	shares []share // of a running job, from scontrol -d
	file   *source.File
	line   int
	err    error // the first value that could not be read
}

// A share is what a running job holds on each of some nodes.
type share struct{ nodes, cpuIDs, memory, gres string }

// newRecord adds an empty record to a layout.
func newRecord(l *layout, file *source.File, line int) *record {
	l.rows++
	return &record{layout: l, row: l.rows - 1, file: file, line: line}
}

// idAt returns the value of the layout's ith key.
func (r *record) idAt(i int) textID { return r.layout.columns[i].at(r.row) }

func (r *record) lookUp(key string) textID {
	i := r.layout.index.Index(key)
	if i < 0 {
		return 0
	}
	r.layout.consulted[i] = true
	return r.idAt(i)
}

// has reports whether the key is there at all, with a value or with none.
func (r *record) has(key string) bool { return r.lookUp(key) != 0 }

// get returns the value of the first of the keys that has one. (null), N/A and their like are no value.
func (r *record) get(keys ...string) string {
	for _, key := range keys {
		if id := r.lookUp(key); id > r.layout.table.noValue {
			return r.layout.table.text(id)
		}
	}
	return ""
}

// raw returns a value as Slurm printed it, even one such as (null) or N/A. It is empty if the key is absent.
func (r *record) raw(key string) string { return r.layout.table.text(r.lookUp(key)) }

// name is the value of the key that starts the record.
func (r *record) name() string {
	r.layout.consulted[0] = true
	return r.layout.table.text(r.idAt(0))
}

// set ignores a key that the layout lacks.
func (r *record) set(key, value string) {
	if i := r.layout.index.Index(key); i >= 0 {
		*r.layout.columns[i].cell(r.row) = r.layout.idOf(i, value)
	}
}

// fail marks the record as one that cannot be read. The first failure is kept.
func (r *record) fail(key, value string, err error) {
	if r.err == nil {
		r.err = fmt.Errorf("%s=%.40q: %w", key, value, err)
	}
}

// fault says where and why the record could not be read.
func (r *record) fault() error {
	return source.File{Name: filepath.Base(r.file.Name)}.Errorf(r.line, "%s %.40s: %w", r.layout.noun, r.name(), r.err)
}

// read parses a value, and marks the record if that fails. A missing value and UNLIMITED both give 0.
func (r *record) read(parse func(string) (int64, error), key, value string) int64 {
	if value == "" || isUnlimited(value) || value == "Partition_Limit" {
		return 0
	}
	n, err := parse(value)
	if err != nil {
		r.fail(key, value, err)
	}
	return n
}

func (r *record) count(keys ...string) int64 {
	return min(r.read(parseCount, keys[0], r.get(keys...)), cluster.MaxTime)
}

func (r *record) memory(key string) int64 { return r.read(parseMemory, key, r.get(key)) }

func (r *record) duration(key string) int64 { return r.read(parseDuration, key, r.get(key)) }

// parseRecords reads a file in the layout's form. A record that lacks a key is marked, but a file that is cut off is an error.
func parseRecords(l *layout, file *source.File) ([]*record, error) {
	if l.isTable {
		return parseTable(l, file)
	}
	if l.parse != nil {
		return l.parse(l, file)
	}
	var records []*record
	memo, named := newLineMemo(l), &source.File{Name: file.Name} // a record must not keep the file's text alive
	for text := range scontrol.Ahead(l.Records(file.Lines())) {
		rec := newRecord(l, named, text.Line)
		for _, part := range text.Parts {
			for _, f := range memo.fieldsOf(part) {
				rec.add(f)
			}
		}
		if key := rec.missing(l.Required...); key != "" {
			rec.err = fmt.Errorf("it has no %s", key)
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
		if strings.HasPrefix(strings.TrimSpace(line), l.none) {
			return nil, nil
		}
	}
	return nil, notRecords(l, file)
}

// missing returns the first of the keys that the record lacks.
func (r *record) missing(keys ...string) string {
	for _, key := range keys {
		if !r.has(key) {
			return key
		}
	}
	return ""
}

// notRecords returns the error for a file in which no record was found.
func notRecords(l *layout, file *source.File) error {
	for number, line := range file.Lines() {
		if line = strings.TrimSpace(line); line != "" {
			return file.Errorf(number, "expected the output of `%s`, with records that begin %s=, but found %.40q", l.command, l.keys[0], line)
		}
	}
	return file.Errorf(0, "is empty; expected the output of `%s`", l.command)
}

// checkEnd fails if the last record shows that the file was cut off.
func checkEnd(records []*record) error {
	last, others := records[len(records)-1], records[:len(records)-1]
	l := last.layout
	key := last.missing(l.Required...)
	if key == "" && l.closing != "" && len(others) > 0 && !slices.ContainsFunc(others, func(o *record) bool { return !o.has(l.closing) }) {
		key = last.missing(l.closing)
	}
	if key == "" {
		return nil
	}
	return last.file.Errorf(last.line, "%s %.40s has no %s; expected the whole output of `%s`, which seems cut off", l.noun, last.name(), key, l.command)
}

// add takes a field. Of a repeated key the first counts, since free text comes late.
func (r *record) add(f field) {
	columns := r.layout.columns
	if int(f.key) >= len(columns) {
		r.addToShare(shareKeys[int(f.key)-len(columns)], r.layout.table.text(f.value))
	} else if cell := columns[f.key].cell(r.row); *cell == 0 {
		*cell = f.value
	}
}

// shareKeys are the keys of a share. The first of them begins a new one.
var shareKeys = [...]string{"Nodes", "CPU_IDs", "Mem", "GRES", "GRES_IDX"}

func (r *record) addToShare(key, value string) {
	if key == "Nodes" {
		r.shares = append(r.shares, share{nodes: value})
	}
	if len(r.shares) == 0 {
		return
	}
	switch last := &r.shares[len(r.shares)-1]; key {
	case "CPU_IDs":
		last.cpuIDs = value
	case "Mem":
		last.memory = value
	case "GRES", "GRES_IDX":
		last.gres = value
	}
}

// format writes what parseRecords reads. Each key has a line, so that no value can swallow another.
func (r *record) format(out *strings.Builder) {
	for i, key := range r.layout.keys {
		value := r.raw(key)
		if value == "" {
			continue
		}
		if i > 0 {
			out.WriteString("   ")
		}
		out.WriteString(key + "=" + strings.Join(strings.Fields(value), " ") + "\n")
	}
	for _, s := range r.shares {
		out.WriteString("     Nodes=" + s.nodes + " CPU_IDs=" + s.cpuIDs + " Mem=" + s.memory + " GRES=" + s.gres + "\n")
	}
	out.WriteString("\n")
}
