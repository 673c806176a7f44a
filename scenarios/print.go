package scenarios

import (
	"bytes"
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A style is a way to print values. Both put each item of a top-level list on
// one line, so that files can be searched and compared by line; neither
// library's encoder has that layout.
type style uint8

const (
	yamlStyle style = iota
	jsonStyle
)

func (s style) document(root value) []byte {
	open, between, end := "", "\n", "\n"
	openList, betweenItems, endList := "\n  - ", "\n  - ", ""
	if s == jsonStyle {
		open, between, end = "{\n", ",\n", "\n}\n"
		openList, betweenItems, endList = " [\n  ", ",\n  ", "\n]"
	}
	out := []byte(open)
	for i, entry := range root.items {
		if i > 0 {
			out = append(out, between...)
		}
		out = append(s.text(out, entry.key), ':')
		if entry.kind != listKind {
			out = s.flow(append(out, ' '), entry)
			continue
		}
		separator := openList
		for _, item := range entry.items {
			out, separator = s.flow(append(out, separator...), item), betweenItems
		}
		out = append(out, endList...)
	}
	return append(out, end...)
}

// flow appends v on one line.
func (s style) flow(out []byte, v value) []byte {
	switch v.kind {
	case nullKind:
		return append(out, "null"...)
	case literalKind:
		return append(out, v.text...)
	case textKind:
		return s.text(out, v.text)
	}
	brackets := "[]"
	if v.kind == mapKind {
		brackets = "{}"
	}
	out = append(out, brackets[0])
	for i, item := range v.items {
		if i > 0 {
			out = append(out, ", "...)
		}
		if v.kind == mapKind {
			out = s.key(out, item.key)
		}
		out = s.flow(out, item)
	}
	return append(out, brackets[1])
}

func (s style) key(out []byte, key string) []byte {
	// YAML looks only this far for the colon of a key that is not announced.
	const longestPlainKey = 1000
	quoted := s.text(nil, key)
	if s == yamlStyle && len(quoted) > longestPlainKey {
		out = append(out, "? "...)
	}
	return append(append(out, quoted...), ": "...)
}

var (
	// plainYAML matches words, and amounts with a unit.
	plainYAML = regexp.MustCompile(`^([A-Za-z_][\w./-]*|-?([0-9.]+[dhmsKMGTPB])+)$`)
	// yamlWords are what a YAML reader would not take as text.
	yamlWords = []string{"null", "true", "false", "yes", "no", "on", "off"}
)

func (s style) text(out []byte, text string) []byte {
	if s == jsonStyle {
		buffer := bytes.NewBuffer(out)
		encoder := json.NewEncoder(buffer)
		encoder.SetEscapeHTML(false)
		_ = encoder.Encode(text) // a string, into memory
		return bytes.TrimSuffix(buffer.Bytes(), []byte("\n"))
	}
	if plainYAML.MatchString(text) && !slices.Contains(yamlWords, strings.ToLower(text)) {
		return append(out, text...)
	}
	return strconv.AppendQuote(out, text)
}
