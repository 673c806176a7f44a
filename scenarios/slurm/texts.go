package slurm

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
)

// A textTable holds each value of a file's records once. Most values recur, so a record
// is a row of small numbers, which takes little memory and which the collector passes over.
type textTable struct {
	texts []string
	ids   map[string]textID
	block strings.Builder // holds the latest texts, which saves an allocation for each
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
	id = t.add(text)
	t.ids[t.texts[id]] = id
	return id
}

// add takes a printable text without looking for an earlier copy.
func (t *textTable) add(text string) textID {
	if len(t.texts) == cap(t.texts) { // append alone would copy a long table many more times
		t.texts = slices.Grow(t.texts, len(t.texts))
	}
	t.texts = append(t.texts, t.copyOf(text))
	return textID(len(t.texts) - 1)
}

func (t *textTable) copyOf(text string) string {
	const blockBytes = 16 << 10
	if t.block.Cap()-t.block.Len() < len(text) {
		t.block.Reset()
		t.block.Grow(max(len(text), blockBytes))
	}
	t.block.WriteString(text)
	return t.block.String()[t.block.Len()-len(text):]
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
