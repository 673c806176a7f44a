package slurm

import (
	"cmp"
	"strings"
	"unicode"
)

// A textTable holds each value of a file's records once. Most values recur, so a record
// is a row of small numbers, which takes little memory and which the collector passes over.
type textTable struct {
	texts []string
	ids   map[string]textID
}

// A textID is a place in a textTable. 0 is the value of a key that is absent.
type textID uint32

const null = "(null)"

// noValues are the ways in which Slurm says that a key has no value. A table begins with them.
var noValues = [...]string{"", null, "N/A", "n/a", "n/s", "None", `"None"`, "NONE", "Unknown", "*"}

func (id textID) isValue() bool { return int(id) >= len(noValues) }

func newTextTable() *textTable {
	t := &textTable{ids: map[string]textID{}}
	for i, text := range noValues {
		t.texts, t.ids[text] = append(t.texts, text), textID(i)
	}
	t.ids[""] = t.ids[null]
	return t
}

// id keeps a copy of a new text, so that the file's own can be dropped.
func (t *textTable) id(text string) textID {
	id, known := t.ids[text]
	if known {
		return id
	}
	if clean := printable(text); clean != text {
		return t.id(cmp.Or(clean, null))
	}
	id, text = textID(len(t.texts)), strings.Clone(text)
	t.texts, t.ids[text] = append(t.texts, text), id
	return id
}

// keep returns the table's copy of a text.
func (t *textTable) keep(text string) string {
	if text == "" {
		return ""
	}
	id := t.id(text)
	return t.texts[id]
}

// printable replaces the tabs, newlines, escapes and stray bytes that Slurm lets into a name.
func printable(text string) string {
	for i := range len(text) {
		if text[i] < ' ' || text[i] > '~' {
			return strings.TrimSpace(strings.Join(strings.FieldsFunc(string([]rune(text)), unicode.IsControl), " "))
		}
	}
	return text
}
