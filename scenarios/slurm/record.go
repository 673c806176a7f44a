package slurm

import (
	"slices"
	"strings"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/scenarios/source"
)

// A layout describes one kind of scontrol's records.
type layout struct {
	noun    string // for messages
	command string // that prints it
	// keys are all that is read, and so all that Anonymize keeps. The first starts a record.
	keys []string
	// required keys are in every release's records. The closing key comes
	// late in a record, so that its absence from the last shows a cut.
	required []string
	closing  string
	// freeText keys have a value that a person wrote, and that may look like
	// more keys. It runs to the end of its line, or in a one-line
	// record to the first key at or after the given mark.
	freeText map[string]string
	// confirms is on a record's first line. It tells that line from a line of free text.
	confirms string
	none     string   // begins the sentence that stands for an empty list
	others   []string // begin the other records of the same file
	// nested records have headings and, on one line, braces after their Max and Min values.
	nested bool
	index  map[string]int
}

func (l layout) indexed() *layout {
	l.index = make(map[string]int, len(l.keys))
	for i, key := range l.keys {
		l.index[key] = i
	}
	return &l
}

// A record is one node, job, partition or the like, from text or from JSON.
type record struct {
	layout *layout
	values []string // by key; empty if the key is absent
	shares []share  // of a running job, from scontrol -d
	file   *source.File
	line   int
	err    error // the first value that could not be read
}

// A share is what a running job holds on each of some nodes.
type share struct{ nodes, cpuIDs, memory, gres string }

const null = "(null)"

func newRecord(l *layout, file *source.File, line int) *record {
	return &record{layout: l, values: make([]string, len(l.keys)), file: file, line: line}
}

func (r *record) has(key string) bool {
	i, known := r.layout.index[key]
	return known && r.values[i] != ""
}

// get returns the first of the keys that has a value.
func (r *record) get(keys ...string) string {
	for _, key := range keys {
		i, known := r.layout.index[key]
		if !known {
			continue
		}
		switch value := r.values[i]; value {
		case "", null, "N/A", "n/a", "n/s", "None", `"None"`, "NONE", "Unknown", "*":
		default:
			return value
		}
	}
	return ""
}

// name is the value of the key that starts the record.
func (r *record) name() string { return r.values[0] }

func (r *record) set(key, value string) {
	if i, known := r.layout.index[key]; known {
		if r.values[i] = value; value == "" {
			r.values[i] = null
		}
	}
}

func (r *record) fail(key, value string, err error) {
	if r.err == nil {
		r.err = r.file.Errorf(r.line, "%s %.40s: %s=%.40q: %v", r.layout.noun, r.name(), key, value, err)
	}
}

// read parses a value. No value and no bound are both 0.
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

// parseRecords reads scontrol's text, with one line to a record or many. Lines
// before the first record, such as a pasted prompt, are passed over.
func parseRecords(l *layout, file *source.File) ([]*record, error) {
	var records []*record
	var current *record
	var begun, oneLine, afterFreeText, saidNone bool
	start, margin := l.keys[0]+"=", ""
	for number, line := range file.Lines() {
		if !begun { // a paste may be indented as a whole
			margin = line[:len(line)-len(strings.TrimLeft(line, " \t"))]
		}
		line = strings.TrimPrefix(line, margin)
		switch {
		case strings.HasPrefix(line, start) && (!afterFreeText || strings.Contains(line, l.confirms) || hasKeys(line, l.required)):
			current, begun, afterFreeText = newRecord(l, file, number), true, false
			records = append(records, current)
			oneLine = hasKeys(line, l.required)
		case slices.ContainsFunc(l.others, func(other string) bool { return strings.HasPrefix(line, other) }):
			current, begun = nil, true
		case current == nil:
			saidNone = saidNone || strings.HasPrefix(line, l.none)
		}
		if current != nil && strings.TrimSpace(line) != "" {
			afterFreeText = current.parseLine(line, oneLine) || afterFreeText
		} else {
			afterFreeText = false
		}
	}
	if len(records) == 0 && !saidNone {
		return nil, notRecords(l, file)
	}
	return records, checkComplete(records)
}

func hasKeys(line string, keys []string) bool {
	return !slices.ContainsFunc(keys, func(key string) bool { return !strings.Contains(line, " "+key+"=") })
}

func notRecords(l *layout, file *source.File) error {
	for number, line := range file.Lines() {
		if line = strings.TrimSpace(line); line != "" {
			return file.Errorf(number, "expected the output of `%s`, with records that begin %s=, but found %.40q", l.command, l.keys[0], line)
		}
	}
	return file.Errorf(0, "is empty; expected the output of `%s`", l.command)
}

func checkComplete(records []*record) error {
	for i, r := range records {
		wanted := r.layout.required
		if closing := r.layout.closing; i > 0 && i == len(records)-1 &&
			!slices.ContainsFunc(records[:i], func(o *record) bool { return !o.has(closing) }) {
			wanted = append(slices.Clip(wanted), closing)
		}
		for _, key := range wanted {
			if !r.has(key) {
				return r.file.Errorf(r.line, "%s %.40s has no %s; expected the whole output of `%s`, which seems cut off",
					r.layout.noun, r.name(), key, r.layout.command)
			}
		}
	}
	return nil
}

// parseLine takes the fields of one line, and reports whether one was free
// text. Of a repeated key the first counts, since free text comes late.
func (r *record) parseLine(line string, oneLine bool) (hadFreeText bool) {
	if r.layout.nested {
		line = strings.ReplaceAll(strings.ReplaceAll(line, "{", " "), "}", " ")
	}
	for line = strings.TrimLeft(line, " \t"); line != ""; line = strings.TrimLeft(line, " \t") {
		key := leadingKey(line)
		end := valueEnd(line, len(key))
		if mark, free := r.layout.freeText[key]; free {
			hadFreeText = true
			if !oneLine {
				end = len(line)
			} else if at := strings.Index(line, mark); at > len(key) {
				end = valueEnd(line, at)
			}
		}
		if key != "" {
			value := line[len(key)+1 : max(end, len(key)+1)]
			if r.layout.nested && key[0] == 'M' {
				value, _, _ = strings.Cut(value, " ")
			}
			r.add(key, strings.TrimSpace(value))
		}
		line = line[end:]
	}
	return hadFreeText
}

// leadingKey returns the key that the text begins with, or nothing.
func leadingKey(text string) string {
	if text == "" || text[0] < 'A' || text[0] > 'Z' {
		return ""
	}
	for i := 1; i < len(text); i++ {
		switch c := text[i]; {
		case c == '=':
			return text[:i]
		case c|0x20 >= 'a' && c|0x20 <= 'z', c == '_', c == ':', c == '/':
		default:
			return ""
		}
	}
	return ""
}

// valueEnd finds the space before the next key, since values can hold spaces.
func valueEnd(line string, from int) int {
	for {
		space := strings.IndexByte(line[from:], ' ')
		if space < 0 {
			return len(line)
		}
		from += space + 1
		if leadingKey(line[from:]) != "" || strings.HasPrefix(line[from:], "NtasksPerTRES:") {
			return from - 1
		}
	}
}

func (r *record) add(key, value string) {
	if i, known := r.layout.index[key]; known {
		if r.values[i] == "" {
			r.set(key, value)
		}
		return
	}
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
	for i, value := range r.values {
		if value == "" {
			continue
		}
		if i > 0 {
			out.WriteString("   ")
		}
		out.WriteString(r.layout.keys[i] + "=" + strings.Join(strings.Fields(value), " ") + "\n")
	}
	for _, s := range r.shares {
		out.WriteString("     Nodes=" + s.nodes + " CPU_IDs=" + s.cpuIDs + " Mem=" + s.memory + " GRES=" + s.gres + "\n")
	}
	out.WriteString("\n")
}
