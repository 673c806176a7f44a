package scenarios

import (
	"errors"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// A codec reads, writes and describes one type of value.
type codec[V any] struct {
	read   func(r *reader, v *value) (V, error) // v is never null
	write  func(w *writer, x V) value
	schema func() *jsonschema.Schema
}

func (c codec[V]) readOrZero(r *reader, v *value) (x V, err error) {
	if v.kind == nullKind {
		return x, nil
	}
	return c.read(r, v)
}

func (c codec[V]) describedBy(schema func() *jsonschema.Schema) codec[V] {
	c.schema = schema
	return c
}

// scalar returns the codec of a value that is spelt as one piece of text.
func scalar[V any](what string, parse func(r *reader, text string) (V, error), spell func(V) value) codec[V] {
	return codec[V]{
		read: func(r *reader, v *value) (x V, err error) {
			text := strings.TrimSpace(v.text)
			if text == "" {
				return x, v.expected(what)
			}
			if x, err = parse(r, text); errors.Is(err, errMalformed) {
				return x, v.expected(what)
			}
			return x, err
		},
		write:  func(_ *writer, x V) value { return spell(x) },
		schema: scalarSchema,
	}
}

// errMalformed is what a parse function returns to have scalar say what was expected.
var errMalformed = errors.New("malformed value")

// convert returns a codec of V that is spelt as c spells S.
func convert[S, V any](c codec[S], from func(S) (V, error), to func(V) S) codec[V] {
	return codec[V]{
		read: func(r *reader, v *value) (x V, err error) {
			spelt, err := c.read(r, v)
			if err != nil {
				return x, err
			}
			return from(spelt)
		},
		write:  func(w *writer, x V) value { return c.write(w, to(x)) },
		schema: c.schema,
	}
}

// optional returns the codec of a pointer, which is nil if its key is left out.
func optional[V any](c codec[V]) codec[*V] {
	pointer := convert(c, func(x V) (*V, error) { return &x, nil }, func(x *V) V { return *x })
	pointer.write = func(w *writer, x *V) value {
		if x == nil {
			return value{}
		}
		return c.write(w, *x)
	}
	return pointer
}

// words returns the codec of a list of c's values. With a separator, one piece
// of text may hold several.
func words(c codec[string], separator string) codec[[]string] {
	return codec[[]string]{
		read: func(r *reader, v *value) (list []string, err error) {
			if v, err = v.parsed(); err != nil {
				return nil, err
			}
			if v.isScalar() {
				v = split(v.text, separator)
			}
			elements, _, err := v.elements()
			if err != nil {
				return nil, err
			}
			for element := range elements {
				word, err := c.read(r, element)
				if err != nil {
					return nil, err
				}
				list = append(list, word)
			}
			return list, nil
		},
		write: func(w *writer, list []string) value {
			var items []value
			for _, word := range list {
				if item := c.write(w, word); item.kind != nullKind {
					items = append(items, item)
				}
			}
			return collection(listKind, items)
		},
		schema: func() *jsonschema.Schema { return anyOf(c.schema(), listSchema(c.schema())) },
	}
}

func split(text, separator string) *value {
	list := &value{kind: listKind, items: []value{textValue(text)}}
	if separator != "" {
		list.items = nil
		for word := range strings.SplitSeq(text, separator) {
			list.items = append(list.items, textValue(strings.TrimSpace(word)))
		}
	}
	return list
}

// joined lets a value whose text has commas also be given as a list: [a, b] for "a,b".
func joined[V any](c codec[V]) codec[V] {
	parts, read := words(nameCodec, ""), c.read
	c.schema = parts.schema
	c.read = func(r *reader, v *value) (x V, err error) {
		if v.kind != listKind {
			return read(r, v)
		}
		list, err := parts.read(r, v)
		if err != nil || len(list) == 0 {
			return x, err
		}
		text := textValue(strings.Join(list, ","))
		return read(r, &text)
	}
	return c
}
