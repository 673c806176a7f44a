package source

import (
	"fmt"
	"slices"
	"strings"
)

// A Word is one word of a line. It is Bare if no part of it was quoted or escaped.
type Word struct {
	Text string
	Bare bool
}

// Words splits a line as a shell does, leaves comments out, and expands nothing.
// An unquoted ";" or end of line becomes the word ";".
//
// A shell's parser will not do: people write the schedulers' own operators bare,
// as in -C intel&ib and -w done(prep), and here those are plain text.
func Words(line string) ([]Word, error) {
	var words []Word
	var text strings.Builder
	inWord, bare := false, true
	end := func() {
		if inWord {
			words = append(words, Word{text.String(), bare})
		}
		text.Reset()
		inWord, bare = false, true
	}
	for i := 0; i < len(line); i++ {
		switch c := line[i]; {
		case c == '#' && !inWord:
			i += strings.IndexAny(line[i:]+"\n", "\r\n") - 1
		case strings.HasPrefix(line[i:], "\\\n"):
			i++
		case c == '\\' && i+1 < len(line):
			i++
			text.WriteByte(line[i])
			inWord, bare = true, false
		case c == '\'' || c == '"':
			length := unquote(line[i:], &text)
			if length == 0 {
				return nil, fmt.Errorf("expected a closing %c after %.30s", c, line[i:])
			}
			i, inWord, bare = i+length-1, true, false
		case c == ';' || c == '\n' || c == '\r':
			end()
			words = append(words, Word{";", true})
		case c == ' ' || c == '\t':
			end()
		default:
			text.WriteByte(c)
			inWord = true
		}
	}
	end()
	return words, nil
}

// unquote copies what lies between the quote that begins a text and its match,
// and returns their whole length, or 0 if there is no match.
func unquote(quoted string, text *strings.Builder) int {
	for i := 1; i < len(quoted); i++ {
		switch {
		case quoted[i] == quoted[0]:
			return i + 1
		case quoted[0] == '"' && quoted[i] == '\\' && i+1 < len(quoted) && strings.IndexByte("\"\\$`", quoted[i+1]) >= 0:
			i++
		}
		text.WriteByte(quoted[i])
	}
	return 0
}

// Texts returns the text of each word.
func Texts(words []Word) []string {
	texts := make([]string, len(words))
	for i, word := range words {
		texts[i] = word.Text
	}
	return texts
}

// Join quotes words into a line that Words, and any shell, splits into the same words.
func Join(words ...string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,:/@%"
	quoted := slices.Clone(words)
	for i, word := range words {
		if word == "" || strings.Trim(word, plain) != "" {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}
