package record

import (
	"strings"
	"testing"
)

func TestATextOfAnyLengthComesBack(t *testing.T) {
	table, kept := newTextTable(), map[textID]string{}
	for _, length := range []int{1, 255, 256, blockBytes / 2, blockBytes/2 + 1, blockBytes - 3, blockBytes - 2, 2, blockBytes - 1, 3, 3 * blockBytes, 4} {
		text := strings.Repeat("x", length)
		kept[table.id(text)] = text
	}
	kept[table.id("a\tb\xff")], kept[table.id("\x1b")] = "a b\ufffd", null
	for id, want := range kept {
		if got := table.text(id); got != want {
			t.Errorf("%.10q of %d bytes came back as %.10q of %d", want, len(want), got, len(got))
		}
	}
}
