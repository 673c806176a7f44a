package record

import (
	"cmp"
	"strings"
	"unicode"
)

// A textTable holds the values of a file's records, most of them once. The columns
// then hold only numbers, which take little memory and which the collector passes over.
type textTable struct {
	blocks  []string        // each text in a block follows two bytes that give its length
	last    strings.Builder // the block that is being filled
	ids     map[string]textID
	noValue textID // the ids up to this one are those of (null), N/A and their like
}

// A textID is a block and a place in it. 0 is the value of a key that is absent.
type textID uint32

const (
	null = "(null)"

	blockBytes = 1 << 16
	wholeBlock = blockBytes - 1 // as a length: the text is too long to share its block
)

func newTextTable() *textTable {
	t := &textTable{blocks: []string{""}, ids: map[string]textID{}}
	t.add("")
	for _, text := range []string{null, "N/A", "n/a", "n/s", "None", `"None"`, "NONE", "Unknown", "*"} {
		t.noValue = t.id(text)
	}
	t.ids[""] = t.ids[null]
	return t
}

func (t *textTable) text(id textID) string {
	rest := t.blocks[id/blockBytes][id%blockBytes:]
	if length := int(rest[0]) | int(rest[1])<<8; length != wholeBlock {
		return rest[2 : 2+length]
	}
	return rest[2:]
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
	t.ids[t.text(id)] = id
	return id
}

// add takes a text without looking for an earlier copy.
func (t *textTable) add(text string) textID {
	if t.last.Len()+2+len(text) > blockBytes {
		t.last.Reset()
		t.last.Grow(blockBytes)
		t.blocks = append(t.blocks, "")
	}
	block, place, length := len(t.blocks)-1, t.last.Len(), min(len(text), wholeBlock)
	t.last.WriteByte(byte(length))
	t.last.WriteByte(byte(length >> 8))
	t.last.WriteString(text)
	t.blocks[block] = t.last.String()
	return textID(block*blockBytes + place)
}

// printable replaces the tabs, newlines, escapes and stray bytes that Slurm lets into a name.
func printable(text string) string {
	for i := range len(text) {
		if text[i]-' ' > '~'-' ' {
			return strings.TrimSpace(strings.Join(strings.FieldsFunc(string([]rune(text)), unicode.IsControl), " "))
		}
	}
	return text
}
