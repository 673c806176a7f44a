package claim

import (
	"encoding"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/whypend/whypend/render"
	"github.com/whypend/whypend/repl/internal/arg"
)

// A selection is what a key names: some values of one type. The zero reflect.Value stands for null.
type selection struct {
	name    string // of the innermost field
	kind    reflect.Type
	values  []reflect.Value
	shape   shape
	ofHosts bool // they come from a list of hosts, so a hostlist may name them
}

// A shape says how a claim applies to a selection's values.
type shape uint8

const (
	some  shape = iota // at least one value must meet the claim; outside a list there is only one
	every              // every value must meet the claim
	whole              // the claim lists all the values, in order
)

func lookUp(view render.Result, key string) (s selection, err error) {
	s.kind, s.values = reflect.TypeOf(view), []reflect.Value{reflect.ValueOf(view)}
	for word := range strings.SplitSeq(key, ".") {
		if s, err = s.pointee().step(word); err != nil {
			return s, err
		}
	}
	if s = s.pointee(); s.isList() {
		s = s.elements(whole)
	}
	if !s.isObject() {
		return s, nil
	}
	// A host or a blocker goes by its name.
	if named, err := s.step("name"); err == nil {
		return named, nil
	}
	return s, fmt.Errorf("%s has several fields; add a dot and one of: %s", key, strings.Join(slices.Sorted(maps.Keys(s.fields())), ", "))
}

func (s selection) step(word string) (selection, error) {
	if s.isList() {
		return s.stepIntoList(word)
	}
	if !s.isObject() {
		return s, fmt.Errorf("unknown key %q: %s has no fields", word, s.name)
	}
	fields := s.fields()
	field, known := fields[word]
	if !known {
		return s, fmt.Errorf("unknown key %q%s", word, arg.Hint(word, slices.Sorted(maps.Keys(fields))))
	}
	s.name = word
	return s.mapped(field.Type, func(v reflect.Value) reflect.Value {
		v, _ = v.FieldByIndexErr(field.Index) // null, if it is in an embedded pointer that is nil
		return v
	}), nil
}

func (s selection) stepIntoList(word string) (selection, error) {
	if index, err := strconv.Atoi(word); err == nil && index >= 0 {
		return s.mapped(s.kind.Elem(), func(list reflect.Value) (element reflect.Value) {
			if index < list.Len() {
				element = list.Index(index)
			}
			return element
		}), nil
	}
	switch word {
	case "length":
		s.name = word
		return s.mapped(reflect.TypeFor[int](), func(list reflect.Value) reflect.Value { return reflect.ValueOf(list.Len()) }), nil
	case "any":
		return s.elements(some), nil
	case "all":
		return s.elements(every), nil
	}
	if s = s.elements(whole); !s.isObject() {
		return s, fmt.Errorf("unknown key %q after the list %s; expected an index, length, any or all", word, s.name)
	}
	return s.step(word)
}

func (s selection) mapped(kind reflect.Type, change func(reflect.Value) reflect.Value) selection {
	s.kind, s.values = kind, slices.Clone(s.values)
	for i, value := range s.values {
		if value.IsValid() {
			s.values[i] = change(value)
		}
	}
	return s
}

func (s selection) pointee() selection {
	if s.kind.Kind() != reflect.Pointer {
		return s
	}
	return s.mapped(s.kind.Elem(), reflect.Value.Elem)
}

func (s selection) elements(as shape) selection {
	all := selection{name: s.name, kind: s.kind.Elem(), shape: as, ofHosts: s.name == "hosts"}
	for _, list := range s.values {
		for i := 0; list.IsValid() && i < list.Len(); i++ {
			all.values = append(all.values, list.Index(i))
		}
	}
	return all.pointee()
}

func (s selection) isList() bool { return s.kind.Kind() == reflect.Slice && !marshalsItself(s.kind) }

func (s selection) isObject() bool { return s.kind.Kind() == reflect.Struct && !marshalsItself(s.kind) }

func marshalsItself(t reflect.Type) bool {
	return t.Implements(reflect.TypeFor[json.Marshaler]()) || t.Implements(reflect.TypeFor[encoding.TextMarshaler]())
}

// fields returns an object's fields by their names in JSON.
func (s selection) fields() map[string]reflect.StructField {
	fields := map[string]reflect.StructField{}
	for _, field := range reflect.VisibleFields(s.kind) {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" && name != "-" {
			fields[name] = field
		}
	}
	return fields
}
