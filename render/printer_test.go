package render

import (
	"errors"
	"strings"
	"testing"
)

type drawing func(*Printer)

func (d drawing) Text(p *Printer) { d(p) }

func textOf(t testing.TB, style Style, r Result) string {
	t.Helper()
	var text strings.Builder
	if err := Text(&text, style, r); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

func TestPrinter(t *testing.T) {
	table := func(p *Printer) {
		t := NewTable("HOST", ">SLOTS", "NOTE")
		t.Add(p.Good("節点"), 128, "drained for a new disk")
		t.Add("n2", 8)
		p.Table(t)
	}
	for _, tc := range []struct {
		name  string
		style Style
		draw  drawing
		want  string
	}{
		{"names cannot command the terminal", Style{}, func(p *Printer) { p.Line("%s %v", "a\x1b[2J\n\u202e", errors.New("b\r\xff")) },
			`a\x1b[2J\n\u202e b\r` + "\ufffd\n"},
		{"colour is added after padding and cleaning", Style{Color: true}, func(p *Printer) { p.Line("%-4s|", p.Bad("\a")) }, "\x1b[31m\\a  \x1b[0m|\n"},
		{"a paragraph wraps", Style{Width: 12}, func(p *Printer) { p.Paragraph(2, "one two so three unbreakable-word") },
			"  one two so\n  three\n  unbreakable-word\n"},
		{"wide characters line up", Style{}, table, "HOST  SLOTS  NOTE\n節点    128  drained for a new disk\nn2        8\n"},
		{"a table is cut to fit", Style{Width: 25}, table, "HOST  SLOTS  NOTE\n節点    128  drained f...\nn2        8\n"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			if got := textOf(t, tc.style, tc.draw); got != tc.want {
				t.Errorf("got %q, want %q", got, tc.want)
			}
		})
	}
}
