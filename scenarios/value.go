package scenarios

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"
)

// A value is a piece of a document, whether it came from YAML, JSON or a
// command, or is about to be printed as one of them.
type value struct {
	kind        valueKind
	fromCommand bool // a command gave it, so a list or a map is still unparsed text
	line        int
	key         string // its key in the map that holds it
	text        string
	items       []value
	rest        *jsonList // the items of a long JSON list, which are read on demand
}

type valueKind uint8

const (
	nullKind    valueKind = iota
	textKind              // any scalar that was read
	literalKind           // a number or a boolean to be printed without quotes
	listKind
	mapKind
)

func textValue(text string) value {
	if text == "" {
		return value{}
	}
	return value{kind: textKind, text: text}
}

func literal(text string) value { return value{kind: literalKind, text: text} }

func numberValue(n int64) value { return literal(strconv.FormatInt(n, 10)) }

// collection returns a list or a map, or null if it would be empty.
func collection(kind valueKind, items []value) value {
	if len(items) == 0 {
		return value{}
	}
	return value{kind: kind, items: items}
}

func (v value) under(key string) value {
	v.key = key
	return v
}

func (v *value) isScalar() bool { return v.kind == textKind || v.kind == literalKind }

func (v value) equal(other value) bool {
	return v.kind == other.kind && v.key == other.key && v.text == other.text &&
		slices.EqualFunc(v.items, other.items, value.equal)
}

// find returns the entry of a map, or nil.
func (v *value) find(key string) *value {
	for i := range v.items {
		if v.items[i].key == key {
			return &v.items[i]
		}
	}
	return nil
}

// expected says that v is not what its key takes.
func (v *value) expected(what string) error {
	found := "nothing"
	switch {
	case v.isScalar():
		found = fmt.Sprintf("%.60q", v.text)
	case v.kind == listKind:
		found = "a list"
	case v.kind == mapKind:
		found = "a map"
	}
	return fmt.Errorf("expected %s, found %s", what, found)
}

// parsed returns the list or map that a command spells in YAML's flow style,
// and any other value as it is.
func (v *value) parsed() (*value, error) {
	if !v.fromCommand || !strings.HasPrefix(v.text, "[") && !strings.HasPrefix(v.text, "{") {
		return v, nil
	}
	inner, err := parseYAML([]byte(v.text))
	return &inner, err
}

// entries returns the entries of a map, which have distinct keys.
func (v *value) entries() ([]value, error) {
	v, err := v.parsed()
	if err != nil {
		return nil, err
	}
	if v.kind != mapKind {
		return nil, v.expected("a map, as in {key: value}")
	}
	seen := map[string]bool{}
	for i := range v.items {
		entry := &v.items[i]
		if seen[entry.key] {
			return nil, givenTwice(entry)
		}
		seen[entry.key] = true
	}
	return v.items, nil
}

func givenTwice(entry *value) error {
	return at(entry, fmt.Errorf("key %.60q is given twice", entry.key))
}

// elements returns the items of a list and about how many there are. An item
// is valid only until the next one.
func (v *value) elements() (iter.Seq[*value], int, error) {
	v, err := v.parsed()
	switch {
	case err != nil:
		return nil, 0, err
	case v.kind != listKind:
		return nil, 0, v.expected("a list")
	case v.rest != nil:
		return v.rest.all, v.rest.count, nil
	}
	return func(yield func(*value) bool) {
		for i := range v.items {
			if !yield(&v.items[i]) {
				return
			}
		}
	}, len(v.items), nil
}

// A lineError is a fault at a line of the document being read.
type lineError struct {
	line int
	err  error
}

func (e *lineError) Error() string { return e.err.Error() }
func (e *lineError) Unwrap() error { return e.err }

// at gives err the line of v, unless a value inside v has given it one.
func at(v *value, err error) error {
	if _, placed := errors.AsType[*lineError](err); placed {
		return err
	}
	return &lineError{v.line, err}
}

// within places err at an entry of a map and names the entry.
func within(entry *value, err error) error {
	if _, labelled := errors.AsType[*itemError](err); labelled {
		return err
	}
	return at(entry, fmt.Errorf("%s: %w", printable(entry.key), err))
}

// printable returns text as it is if a message can show it, else quoted.
func printable(text string) string {
	if len(text) > 60 || hasControl(text) {
		return fmt.Sprintf("%.60q", text)
	}
	return text
}
