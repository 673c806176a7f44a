// Package render words records, answers and tables, as text for people and as
// JSON for programs. It decides nothing.
//
// Each thing that a command can show is a view: a Result that has copied what
// it needs, so that it outlives the state it came from.
package render

import (
	"bufio"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode"

	"github.com/fatih/color"
	"github.com/mattn/go-runewidth"
)

// A Style is what the output can show.
type Style struct {
	Color bool
	Width int // in columns; 0 is no limit
}

// A Result is a view. Its exported fields are its JSON.
type Result interface {
	Text(p *Printer)
}

// Text writes a result for people.
func Text(w io.Writer, style Style, r Result) error {
	p := &Printer{out: bufio.NewWriter(w), style: style}
	r.Text(p)
	return p.out.Flush()
}

// A Message is a result that is one line, unless a terminal is too narrow for it.
type Message struct {
	Message string `json:"message"`
}

// Say returns a Message.
func Say(format string, args ...any) Result { return Message{fmt.Sprintf(format, args...)} }

// Text prints the message.
func (m Message) Text(p *Printer) { p.Paragraph(0, m.Message) }

// A Printer writes lines. Whatever it is given is cleaned, so that no name from
// a file can move the cursor or start a line of its own.
type Printer struct {
	out   *bufio.Writer // keeps the first error for Flush
	style Style
}

// Line prints one line. An argument may be Styled.
func (p *Printer) Line(format string, args ...any) {
	safe := make([]any, len(args))
	for i, arg := range args {
		switch arg.(type) {
		case Styled, int, int64:
			safe[i] = arg
		default:
			safe[i] = cleaned{arg}
		}
	}
	p.emit(fmt.Sprintf(format, safe...))
}

// emit prints a line that is already clean.
func (p *Printer) emit(line string) {
	_, _ = p.out.WriteString(strings.TrimRight(line, " "))
	_ = p.out.WriteByte('\n')
}

// Blank prints an empty line.
func (p *Printer) Blank() { p.emit("") }

// Width returns the columns that a line may take, or 0 if the output is no terminal.
func (p *Printer) Width() int { return p.style.Width }

// Paragraph prints indented text, broken between words to fit the width.
func (p *Printer) Paragraph(indent int, text string) {
	for _, line := range p.wrap(Clean(text), indent) {
		p.emit(spaces(indent) + line)
	}
}

// Heading prints a paragraph that stands out.
func (p *Printer) Heading(text string) {
	for _, line := range p.wrap(Clean(text), 0) {
		p.Line("%s", p.Strong(line))
	}
}

// Hanging prints a dim label, and a paragraph beside it.
func (p *Printer) Hanging(label, text string) {
	start, column := p.Dim(label).painted()+spaces(columnGap), width(label)+columnGap
	p.endRow(start, column, p.Plain(text))
}

// fact prints a labelled value. An empty one is left out.
func (p *Printer) fact(label, value string) {
	if value != "" {
		p.beside(p.Dim(label), 15, value)
	}
}

// beside prints a label, and text that starts in a column and wraps to it.
func (p *Printer) beside(label Styled, column int, text string) {
	for _, line := range p.wrap(Clean(text), column) {
		p.emit(fmt.Sprintf("  %-*s %s", column-3, label, line))
		label = Styled{}
	}
}

// definition prints a term with its meaning beside it or, if there is no room, under it.
func (p *Printer) definition(term, meaning string) {
	const column = 28
	if width(term) > column-4 {
		p.Line("  %s", term)
		term = ""
	}
	p.beside(p.Plain(term), column, meaning)
}

// prose prints each line as a paragraph. An indented line is an example, and is not wrapped.
func (p *Printer) prose(indent int, text string) {
	for line := range strings.SplitSeq(text, "\n") {
		if strings.HasPrefix(line, " ") {
			p.Line("%s%s", spaces(indent), strings.TrimPrefix(line, "  "))
		} else {
			p.Paragraph(indent, line)
		}
	}
}

// wrap breaks clean text into lines that fit to the right of a column.
func (p *Printer) wrap(text string, column int) (lines []string) {
	line, used := []string(nil), column
	for word := range strings.SplitSeq(text, " ") {
		size := width(word)
		if p.style.Width > 0 && len(line) > 0 && used+size > p.style.Width {
			lines, line, used = append(lines, strings.Join(line, " ")), line[:0], column
		}
		line, used = append(line, word), used+size+1
	}
	return append(lines, strings.Join(line, " "))
}

// Shorten cleans text, and cuts it to so many columns.
func Shorten(text string, columns int) string { return ruler().Truncate(Clean(text), columns, "...") }

// Styled is text with a colour, for use as an argument of Line or as a cell.
type Styled struct {
	text  string          // clean
	color color.Attribute // Reset is none
}

// Good marks what went well.
func (p *Printer) Good(s string) Styled { return p.styled(s, color.FgGreen) }

// Bad marks what failed.
func (p *Printer) Bad(s string) Styled { return p.styled(s, color.FgRed) }

// Warn marks what needs attention.
func (p *Printer) Warn(s string) Styled { return p.styled(s, color.FgYellow) }

// Dim marks what matters least.
func (p *Printer) Dim(s string) Styled { return p.styled(s, color.Faint) }

// Strong marks a heading or the answer.
func (p *Printer) Strong(s string) Styled { return p.styled(s, color.Bold) }

// Plain marks nothing, for a place where other text has a colour.
func (p *Printer) Plain(s string) Styled { return p.styled(s, color.Reset) }

func (p *Printer) styled(s string, attribute color.Attribute) Styled {
	if !p.style.Color {
		attribute = color.Reset
	}
	return Styled{Clean(s), attribute}
}

// Format pads before it colours, so that %-10s lines up.
func (s Styled) Format(f fmt.State, verb rune) {
	s.text = fmt.Sprintf(fmt.FormatString(f, verb), s.text)
	_, _ = io.WriteString(f, s.painted())
}

func (s Styled) painted() string {
	if s.color == color.Reset || s.text == "" {
		return s.text
	}
	paint := color.New(s.color)
	paint.EnableColor()
	return paint.Sprint(s.text)
}

// A cleaned is an argument of Line that is cleaned once it has been formatted.
type cleaned struct{ value any }

func (c cleaned) Format(f fmt.State, verb rune) {
	_, _ = io.WriteString(f, Clean(fmt.Sprintf(fmt.FormatString(f, verb), c.value)))
}

// Clean writes out, as \n or \x1b, each character that a terminal would obey
// rather than show. A tab becomes a space.
func Clean(s string) string {
	if isPlain(s) {
		return s
	}
	var clean strings.Builder
	for _, r := range s {
		switch {
		case r == '\t':
			clean.WriteByte(' ')
		case isObeyed(r):
			clean.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		default:
			clean.WriteRune(r)
		}
	}
	return clean.String()
}

func isObeyed(r rune) bool {
	return unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// isPlain reports whether text is printable ASCII, as nearly all is.
func isPlain(s string) bool {
	for i := range len(s) {
		if s[i] < ' ' || s[i] > '~' {
			return false
		}
	}
	return true
}

// ruler measures text in the same way in every locale, which runewidth's own functions do not.
func ruler() *runewidth.Condition { return &runewidth.Condition{StrictEmojiNeutral: true} }

func width(s string) int {
	if isPlain(s) {
		return len(s)
	}
	return ruler().StringWidth(s)
}

func spaces(n int) string { return strings.Repeat(" ", max(0, n)) }
