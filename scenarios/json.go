package scenarios

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

// parseJSON returns the document in text. encoding/json checks the syntax, so
// the walk that follows only has to find where values begin and end. The lists
// at the top level are left unread: a large scenario is never held as a tree.
func parseJSON(text []byte) (value, error) {
	if !json.Valid(text) {
		err := json.Unmarshal(text, new(json.RawMessage))
		line := 0
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			line = 1 + bytes.Count(text[:max(syntax.Offset-1, 0)], []byte("\n"))
		}
		if strings.HasSuffix(err.Error(), "exceeded max depth") {
			return value{}, &lineError{line, errTooDeep}
		}
		return value{}, &lineError{line, fmt.Errorf("not valid JSON: %w%s", err, pasteHint(text, line))}
	}
	walker := jsonWalker{text: string(text), line: 1}
	return walker.value(0), nil
}

// A jsonWalker is a place in valid JSON.
type jsonWalker struct {
	text   string
	offset int
	line   int
	open   []value // the items so far of the lists and maps being read
	closed []value // the items of those that are complete
}

// A jsonList is an unread list.
type jsonList struct {
	start jsonWalker // just after the bracket
	count int        // for sizing a slice only
}

func (l *jsonList) all(yield func(*value) bool) {
	w := l.start
	var item value
	for w.peek() != ']' {
		w.closed = w.closed[:0]
		if item = w.value(2); !yield(&item) {
			return
		}
	}
}

// peek moves to the next value or closing bracket and returns its first byte.
func (w *jsonWalker) peek() byte {
	for ; ; w.offset++ {
		switch c := w.text[w.offset]; c {
		case '\n':
			w.line++
		case ' ', '\t', '\r', ',', ':':
		default:
			return c
		}
	}
}

func (w *jsonWalker) value(depth int) value {
	switch first := w.peek(); {
	case first == '"':
		v := textValue(w.quoted())
		v.line = w.line
		return v
	case first == '{':
		return w.collection(mapKind, '}', depth)
	case first == '[' && depth == 1:
		return w.skipList()
	case first == '[':
		return w.collection(listKind, ']', depth)
	}
	start := w.offset
	for w.offset < len(w.text) && !endsLiteral(w.text[w.offset]) {
		w.offset++
	}
	if text := w.text[start:w.offset]; text != "null" {
		return value{kind: textKind, line: w.line, text: text}
	}
	return value{line: w.line}
}

func endsLiteral(c byte) bool { return c <= ' ' || c == ',' || c == ']' || c == '}' }

func (w *jsonWalker) collection(kind valueKind, closing byte, depth int) value {
	line, first := w.line, len(w.open)
	w.offset++
	for w.peek() != closing {
		key := ""
		if kind == mapKind {
			key = w.quoted()
		}
		item := w.value(depth + 1)
		item.key = key
		w.open = append(w.open, item)
	}
	w.offset++
	start := len(w.closed)
	w.closed = append(w.closed, w.open[first:]...)
	w.open = w.open[:first]
	return value{kind: kind, line: line, items: w.closed[start:len(w.closed):len(w.closed)]}
}

// quoted reads a string. The result may share the memory of the whole file.
func (w *jsonWalker) quoted() string {
	start := w.offset
	if escaped := w.skipQuoted(); !escaped {
		return w.text[start+1 : w.offset-1]
	}
	var text string
	_ = json.Unmarshal([]byte(w.text[start:w.offset]), &text) // known to be valid
	return text
}

func (w *jsonWalker) skipQuoted() (escaped bool) {
	text, i := w.text, w.offset+1
	for ; text[i] != '"'; i++ {
		if text[i] == '\\' {
			escaped = true
			i++
		}
	}
	w.offset = i + 1
	return escaped
}

func (w *jsonWalker) skipList() value {
	w.offset++
	list := &jsonList{start: jsonWalker{text: w.text, offset: w.offset, line: w.line}}
	for depth := 1; depth > 0; {
		switch w.text[w.offset] {
		case '"':
			w.skipQuoted()
			continue
		case '[', '{':
			if depth++; depth == 2 {
				list.count++
			}
		case ']', '}':
			depth--
		}
		w.offset++
	}
	skipped := w.text[list.start.offset:w.offset]
	w.line += strings.Count(skipped, "\n")
	const shortestItem = len(`{"id":1},`)
	list.count = min(list.count, len(skipped)/shortestItem)
	return value{kind: listKind, line: list.start.line, rest: list}
}
