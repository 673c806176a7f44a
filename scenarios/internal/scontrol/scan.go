// Package scontrol cuts the text that scontrol prints into records and fields.
//
// scontrol quotes nothing. What people wrote (names, comments, command lines)
// is printed as it is, and can hold newlines, blank lines and text that looks
// like more fields, or like a whole record. Only where such text stands tells it from the real fields.
package scontrol

import (
	"iter"
	"slices"
	"strings"
)

// A Format describes one kind of record.
type Format struct {
	Start    string   // the key that begins a record
	Confirms string   // text that a real record's first line also has
	Required []string // keys that every release prints; the last is on the first line only in the form of scontrol -o
	Others   []string // the text that begins the file's other kinds of record
	// FreeText keys have a value that a person wrote. It runs to the end of its line.
	FreeText []string
	// Nested records have headings and, on one line, braces after their Max and Min values.
	Nested bool
	// Job records have two passages of free text, whose ends are known: see jobs.go.
	Job bool

	freeText *Keys
}

// A Field is one KEY=VALUE.
type Field struct{ Key, Value string }

// A Part is a stretch of a record that has fields: mostly, one of its lines.
type Part struct {
	Text    string
	OneLine bool // it is from a record on one line, where more fields can follow free text
}

// A Record is the parts that begin at a line. The slice is reused for the next record.
type Record struct {
	Line  int
	Parts []Part
}

// A chunk is the lines from one that begins like a record up to the next such.
type chunk struct {
	number     int
	lines      []string
	afterBlank bool
}

// Records yields the records of some lines, whether each takes one line or
// many. It keeps the lines of at most two records at a time. What is no record, such as a prompt, is passed over.
func (f *Format) Records(lines iter.Seq2[int, string]) iter.Seq[Record] {
	return func(yield func(Record) bool) {
		f.freeText = NewKeys(f.FreeText)
		var record chunk
		var parts []Part
		flush := func() bool {
			if len(record.lines) == 0 {
				return true
			}
			parts = f.parts(parts[:0], record.lines)
			return yield(Record{record.number, parts})
		}
		for next, isLast := range f.chunks(lines) {
			if len(record.lines) > 0 && f.isTextOf(record.lines, *next, isLast) {
				record.lines = append(record.lines, next.lines...)
				continue
			}
			if !flush() {
				return
			}
			record, *next = *next, record // they trade buffers
		}
		flush()
	}
}

// chunks cuts the lines into chunks, and yields each with whether it is the last.
func (f *Format) chunks(lines iter.Seq2[int, string]) iter.Seq2[*chunk, bool] {
	return func(yield func(*chunk, bool) bool) {
		var current chunk
		var begun, blank bool
		start, margin := f.Start+"=", ""
		for number, line := range lines {
			if !begun { // a paste may be indented as a whole
				margin = line[:len(line)-len(trimLeft(line))]
			}
			if margin != "" {
				line = strings.TrimPrefix(line, margin)
			}
			if len(current.lines) > 0 && line != "" && line[0] == ' ' && line[len(line)-1] > ' ' { // an indented line with text, as most are
				current.lines, blank = append(current.lines, line), false
				continue
			}
			starts := strings.HasPrefix(line, start)
			if starts || slices.ContainsFunc(f.Others, func(other string) bool { return strings.HasPrefix(line, other) }) {
				if len(current.lines) > 0 && !yield(&current, false) {
					return
				}
				current, begun = chunk{number, current.lines[:0], blank}, true
			}
			if blank = trimLeft(line) == ""; starts || len(current.lines) > 0 && !blank {
				current.lines = append(current.lines, line)
			}
		}
		if len(current.lines) > 0 {
			yield(&current, true)
		}
	}
}

// isTextOf reports whether a chunk is more of a record's free text.
func (f *Format) isTextOf(record []string, next chunk, isLast bool) bool {
	switch {
	case len(f.FreeText) == 0:
		return false
	case f.Job && !next.afterBlank && inPassage(record):
		return true
	case hasAll(next.lines, f.Required), !slices.ContainsFunc(f.FreeText, func(key string) bool { return has(record, key) }):
		return false
	case !strings.Contains(next.lines[0], f.Confirms):
		return true
	}
	// It lacks some fields, so it is free text, or else a damaged record.
	if f.Job {
		return !has(next.lines, ownerKey) && (!isLast || has(next.lines, "WorkDir") || has(next.lines, "StdOut"))
	}
	return !next.afterBlank && !isLast
}

func hasAll(lines, keys []string) bool {
	return !slices.ContainsFunc(keys, func(key string) bool { return !has(lines, key) })
}

// has reports whether a key stands in some lines. It tries their starts first, which is quick and finds most.
func has(lines []string, key string) bool {
	return slices.ContainsFunc(lines, func(line string) bool { return beginsWith(line, key) }) ||
		slices.ContainsFunc(lines, func(line string) bool { return indexOfKey(line, key) >= 0 })
}

func beginsWith(line, key string) bool {
	line = trimLeft(line)
	return len(line) > len(key) && line[len(key)] == '=' && line[:len(key)] == key
}

// indexOfKey returns where a key first stands in a line, or -1.
func indexOfKey(line, key string) int {
	for from := 0; ; from++ {
		at := strings.Index(line[from:], key)
		if at < 0 {
			return -1
		}
		from += at
		if strings.HasPrefix(line[from+len(key):], "=") && (from == 0 || line[from-1] == ' ' || line[from-1] == '\t') {
			return from
		}
	}
}

func (f *Format) isOneLine(lines []string) bool { return hasAll(lines[:1], f.Required) }

func (f *Format) parts(parts []Part, lines []string) []Part {
	switch {
	case f.Job:
		return f.jobParts(parts, lines)
	case f.isOneLine(lines) && !f.Nested:
		return append(parts, Part{lines[0], true})
	}
	for _, line := range f.ownLines(lines) {
		if f.Nested {
			line = strings.ReplaceAll(strings.ReplaceAll(line, "{", " "), "}", " ")
		} else if leadingKey(line) == "" {
			continue
		}
		parts = append(parts, Part{Text: line})
	}
	return parts
}

// ownLines returns the lines that scontrol wrote, without their indentation. It indents all but
// the first, so a line that is not indented is free text, unless a paste has lost all indentation.
func (f *Format) ownLines(lines []string) []string {
	isIndented := func(line string) bool { return line[0] == ' ' || line[0] == '\t' }
	isForeign := func(line string) bool { return !isIndented(line) }
	late := f.Required[len(f.Required)-1]
	if slices.ContainsFunc(lines[1:], isForeign) && slices.ContainsFunc(lines, func(line string) bool { return isIndented(line) && indexOfKey(line, late) >= 0 }) {
		lines = lines[:1+len(slices.DeleteFunc(lines[1:], isForeign))]
	}
	for i, line := range lines {
		lines[i] = trimLeft(line)
	}
	return lines
}

// AppendFields appends the fields of a part that Records gave.
func (f *Format) AppendFields(fields []Field, part Part) []Field {
	line := trimLeft(part.Text)
	for key := leadingKey(line); line != ""; {
		end, next := valueEnd(line, len(key))
		if end < len(line) && f.freeText.Index(key) >= 0 {
			switch signature := strings.IndexByte(line, ']'); { // a node's reason ends in [user@time]
			case !part.OneLine:
				end = len(line)
			case key == "Reason" && signature > 0:
				end, next = valueEnd(line, signature)
			}
		}
		if key != "" {
			value := line[len(key)+1 : max(end, len(key)+1)]
			if f.Nested && key[0] == 'M' {
				value, _, _ = strings.Cut(value, " ")
			}
			fields = append(fields, Field{key, strings.TrimSpace(value)})
		}
		line, key = trimLeft(line[end:]), next
	}
	return fields
}

func trimLeft(line string) string {
	for line != "" && (line[0] == ' ' || line[0] == '\t') {
		line = line[1:]
	}
	return line
}

// leadingKey returns the key that the text begins with, or nothing.
func leadingKey(text string) string {
	if text == "" || text[0] < 'A' || text[0] > 'Z' {
		return ""
	}
	for i := 1; i < len(text); i++ {
		switch c := text[i]; {
		case (c|0x20)-'a' < 26: // a letter
		case c == '=':
			return text[:i]
		case c == '_', c == ':', c == '/':
		default:
			return ""
		}
	}
	return ""
}

// valueEnd finds the space before the next key, since values can hold spaces. It returns that key too.
func valueEnd(line string, from int) (end int, next string) {
	for {
		space := strings.IndexByte(line[from:], ' ')
		if space < 0 {
			return len(line), ""
		}
		from += space + 1
		if next = leadingKey(line[from:]); next != "" || strings.HasPrefix(line[from:], "NtasksPerTRES:") {
			return from - 1, next
		}
	}
}
