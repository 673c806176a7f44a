package resreq

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/whypend/whypend/cluster/nearest"
)

const (
	maxCount    = 1<<31 - 1
	maxWarnings = 20
)

// A scanner reads the tokens that its caller asks for: where one ends depends
// on the section, so there is no token stream. The first failure is kept and
// moves it to the end of the text, where every loop stops; callers therefore
// need not check for errors as they go.
type scanner struct {
	text     string
	at       int
	err      error
	warnings []string
}

// peek skips blanks and returns the next byte, or 0 at the end.
func (s *scanner) peek() byte {
	for ; s.at < len(s.text); s.at++ {
		if c := s.text[s.at]; !isBlank(c) {
			return c
		}
	}
	return 0
}

// mark returns where the next token starts.
func (s *scanner) mark() int {
	s.peek()
	return s.at
}

func (s *scanner) sees(token string) bool { return strings.HasPrefix(s.text[s.mark():], token) }

func (s *scanner) accept(token string) bool {
	if !s.sees(token) {
		return false
	}
	s.at += len(token)
	return true
}

func (s *scanner) expect(token, purpose string) {
	if !s.accept(token) {
		s.failExpected(strconv.Quote(token) + " " + purpose)
	}
}

// take consumes the longest run of bytes of one class.
func (s *scanner) take(class func(byte) bool) string {
	start := s.mark()
	for s.at < len(s.text) && class(s.text[s.at]) {
		s.at++
	}
	return s.text[start:s.at]
}

// word reads quoted text, or else a run of bytes that may not be empty.
func (s *scanner) word(what string) string {
	if isQuote(s.peek()) {
		return s.quoted()
	}
	word := s.take(isWordByte)
	if word == "" {
		s.failExpected(what)
	}
	return word
}

// name is like word, but refuses empty quotes.
func (s *scanner) name(what string) string {
	start := s.mark()
	name := s.word(what)
	if name == "" {
		s.failAt(start, "expected %s, found empty quotes", what)
	}
	return name
}

// quoted reads text between quotes, in which a doubled quote stands for one.
func (s *scanner) quoted() string {
	start := s.at
	mark := s.text[start : start+1]
	for s.at++; ; s.at++ {
		length := strings.Index(s.text[s.at:], mark)
		if length < 0 {
			s.failAt(start, "the quote is never closed")
			return ""
		}
		if s.at += length + 1; !strings.HasPrefix(s.text[s.at:], mark) {
			return strings.ReplaceAll(s.text[start+1:s.at-1], mark+mark, mark)
		}
	}
}

// count reads a whole number from 1 up.
func (s *scanner) count(what string) int {
	start := s.mark()
	n, err := strconv.Atoi(s.take(isDigit))
	if err != nil || n < 1 || n > maxCount {
		s.rewind(start)
		s.failExpected(fmt.Sprintf("a number of %s from 1 to %d", what, maxCount))
	}
	return n
}

// skipTo consumes text up to one of the bytes in stops that stands outside
// all brackets, or up to a closing bracket that it did not open.
func (s *scanner) skipTo(stops string) string {
	start := s.mark()
	for depth := 0; s.at < len(s.text); s.at++ {
		switch c := s.text[s.at]; {
		case depth == 0 && (c == ']' || c == ')' || strings.IndexByte(stops, c) >= 0):
			return s.text[start:s.at]
		case c == '[' || c == '(':
			depth++
		case c == ']' || c == ')':
			depth--
		}
	}
	return s.text[start:]
}

func (s *scanner) rewind(to int) {
	if s.err == nil {
		s.at = to
	}
}

func (s *scanner) failAt(at int, format string, args ...any) {
	if s.err == nil {
		column := utf8.RuneCountInString(s.text[:at]) + 1
		s.err = fmt.Errorf("requirement %.60q, column %d: %s", s.text, column, fmt.Sprintf(format, args...))
	}
	s.at = len(s.text)
}

func (s *scanner) failExpected(what string) {
	if start := s.mark(); start < len(s.text) {
		s.failAt(start, "expected %s, found %.20q", what, s.text[start:])
	} else {
		s.failAt(start, "expected %s, found the end", what)
	}
}

func (s *scanner) failUnknown(at int, what, word string, known ...string) {
	hint := nearest.Hint(word, known)
	if hint == "" {
		hint = "; expected one of " + strings.Join(known, ", ")
	}
	s.failAt(at, "unknown %s %.40q%s", what, word, hint)
}

func (s *scanner) warn(format string, args ...any) {
	if len(s.warnings) > maxWarnings {
		return
	}
	warning := fmt.Sprintf(format, args...)
	switch {
	case slices.Contains(s.warnings, warning):
	case len(s.warnings) == maxWarnings:
		s.warnings = append(s.warnings, "the requirement has more warnings, which are left out")
	default:
		s.warnings = append(s.warnings, warning)
	}
}

func isBlank(c byte) bool { return c == ' ' || ('\t' <= c && c <= '\r') }
func isDigit(c byte) bool { return '0' <= c && c <= '9' }
func isQuote(c byte) bool { return c == '\'' || c == '"' }

func isLetter(c byte) bool {
	return ('a' <= c && c <= 'z') || ('A' <= c && c <= 'Z') || c == '_'
}

// isNameByte admits the bytes of a number, and of a name in an expression.
func isNameByte(c byte) bool { return isLetter(c) || isDigit(c) || c == '.' }

// isWordByte admits the bytes of a word where no subtraction can be meant.
func isWordByte(c byte) bool { return isNameByte(c) || c == '-' }

func consistsOf(text string, class func(byte) bool) bool {
	for i := range len(text) {
		if !class(text[i]) {
			return false
		}
	}
	return text != ""
}

func isIdentifier(text string) bool { return consistsOf(text, isNameByte) && isLetter(text[0]) }

func quote(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

// quoteWord returns text in a form that scanner.word reads back.
func quoteWord(text string) string {
	if consistsOf(text, isWordByte) && (text[0] != '-' || numeral(text).Kind != Missing) {
		return text
	}
	return quote(text)
}
