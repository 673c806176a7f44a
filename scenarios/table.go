package scenarios

import (
	"cmp"
	"fmt"
	"math/bits"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/nearest"
)

// A key is one row of a table.
type key[T any] struct {
	name, doc string
	read      func(r *reader, item *T, v *value) error // null clears
	write     func(w *writer, item *T) value           // nil for a shorthand
	schema    func() *jsonschema.Schema
	required  bool
	fixed     bool // modify cannot change it
}

// field returns the key that keeps its value where place says.
func field[T, V any](name, doc string, c codec[V], place func(*T) *V) key[T] {
	return key[T]{
		name: name, doc: doc, schema: c.schema,
		read: func(r *reader, item *T, v *value) (err error) {
			*place(item), err = c.readOrZero(r, v)
			return err
		},
		write: func(w *writer, item *T) value { return c.write(w, *place(item)) },
	}
}

// identity marks a key that must be given and never changes.
func (k key[T]) identity() key[T] {
	k.required, k.fixed = true, true
	return k
}

func (k key[T]) unmodifiable() key[T] {
	k.fixed = true
	return k
}

// A table lists the keys of one kind of item. It is all that the reader, the
// writer, the commands and the schema know of that kind. Keys are read in the
// table's order, so a key may rely on those above it.
type table[T any] struct {
	noun    string
	keys    []key[T]
	index   map[string]int
	initial T // an item with no keys
	// inline, if set, is the key whose entries may also stand among the item's
	// own keys: a host's amounts.
	inline string
}

const maxKeys = 64 // apply keeps a bit of a uint64 for each

func newTable[T any](noun string, initial T, keys ...key[T]) *table[T] {
	t := &table[T]{noun: noun, keys: keys, initial: initial, index: map[string]int{}}
	for i, k := range keys {
		t.index[k.name] = i
	}
	return t
}

// withAmounts lets resources be keys. The key "amounts" takes those whose
// names are keys of the table already.
func (t *table[T]) withAmounts(c codec[[]cluster.Amount], place func(*T) *[]cluster.Amount) *table[T] {
	t.inline = "amounts"
	t.index[t.inline] = len(t.keys)
	t.keys = append(t.keys, field(t.inline, "Amounts of resources whose names cannot stand as keys here.", c, place))
	return t
}

func (t *table[T]) names() []string {
	names := make([]string, len(t.keys))
	for i, k := range t.keys {
		names[i] = k.name
	}
	return names
}

// place returns the row of a key, or -1 and the name of an inline resource.
func (t *table[T]) place(r *reader, name string) (int, string, error) {
	for range 2 { // as it is written, then in lower case
		if i, ok := t.index[name]; ok {
			return i, name, nil
		}
		if t.inline != "" && r.resources[name] != nil {
			return -1, name, nil
		}
		name = strings.ToLower(name)
	}
	return 0, "", fmt.Errorf("unknown key %.60q%s", name, t.hint(r, name))
}

// hint ends the message for an unknown key.
func (t *table[T]) hint(r *reader, name string) string {
	const mostListed = 16
	names := t.names()
	if t.inline != "" {
		return cmp.Or(nearest.Hint(name, append(r.resourceNames(), names...)), "; a resource must be declared first")
	}
	listed := strings.Join(names[:min(len(names), mostListed)], ", ")
	if len(names) > mostListed {
		listed += " and more"
	}
	return cmp.Or(nearest.Hint(name, names), "; the keys are "+listed)
}

// read fills an item from a map that describes all of it.
func (t *table[T]) read(r *reader, item *T, v *value) error {
	v, err := v.parsed()
	if err != nil {
		return err
	}
	if v.kind != mapKind {
		return at(v, v.expected("a map, as in {key: value}"))
	}
	given, err := t.apply(r, item, v.items)
	if err != nil {
		return err
	}
	for i := range t.keys {
		if t.keys[i].required && given&(1<<i) == 0 {
			return at(v, fmt.Errorf("missing key %q", t.keys[i].name))
		}
	}
	return nil
}

// apply sets the item's keys from the entries, in the table's order. It returns a
// bit for each row that got a value other than null.
//
// Amounts may stand among the keys or under the inline key. Both are gathered on
// r.inline, which serves nested items as a stack, and are read last as one map.
func (t *table[T]) apply(r *reader, item *T, entries []value) (given uint64, err error) {
	var found [maxKeys]*value
	var rows uint64
	inlineStart := len(r.inline)
	defer func() { r.inline = r.inline[:inlineStart] }()
	for i := range entries {
		entry := &entries[i]
		row, name, err := t.place(r, entry.key)
		switch {
		case err != nil:
			return 0, at(entry, err)
		case row < 0:
			r.inline = append(r.inline, entry.under(name))
		case found[row] != nil:
			return 0, givenTwice(entry)
		default:
			found[row] = entry
			rows |= 1 << row
		}
	}
	for ; rows != 0; rows &= rows - 1 {
		row := bits.TrailingZeros64(rows)
		if t.keys[row].name == t.inline {
			nested, err := found[row].entries()
			if err != nil && found[row].kind != nullKind {
				return 0, within(found[row], err)
			}
			r.inline = append(r.inline, nested...)
			given |= 1 << row
			continue
		}
		if err := t.keys[row].read(r, item, found[row]); err != nil {
			return 0, within(found[row], err)
		}
		if found[row].kind != nullKind {
			given |= 1 << row
		}
	}
	if row := len(t.keys) - 1; len(r.inline) > inlineStart || t.inline != "" && found[row] != nil {
		return given, t.keys[row].read(r, item, &value{kind: mapKind, items: r.inline[inlineStart:]})
	}
	return given, nil
}

// encode returns the value of each key, by row.
func (t *table[T]) encode(w *writer, item *T) []value {
	values := make([]value, len(t.keys))
	for i := range t.keys {
		if k := &t.keys[i]; k.write != nil {
			values[i] = k.write(w, item)
		}
		values[i].key = t.keys[i].name
	}
	return values
}

// write returns the map of the item's keys that differ from defaults, which is
// the initial item encoded.
func (t *table[T]) write(w *writer, item *T, defaults []value) value {
	var entries []value
	for i, v := range t.encode(w, item) {
		if v.equal(defaults[i]) {
			continue
		}
		if v.key != t.inline {
			entries = append(entries, v)
			continue
		}
		var inline, nested []value
		for _, amount := range v.items {
			if t.canInline(w, amount.key) {
				inline = append(inline, amount)
			} else {
				nested = append(nested, amount)
			}
		}
		if nested != nil {
			inline = append(inline, collection(mapKind, nested).under(t.inline))
		}
		entries = slices.Insert(entries, min(1, len(entries)), inline...)
	}
	return value{kind: mapKind, items: entries}
}

// canInline reports whether an amount can stand among the keys and be read back as one.
func (t *table[T]) canInline(w *writer, resource string) bool {
	_, isKey := t.index[resource]
	_, declared := w.isSize[resource]
	return declared && !isKey
}

// record returns the codec of one item, as the value of a key.
func (t *table[T]) record() codec[T] {
	return codec[T]{
		read: func(r *reader, v *value) (T, error) {
			item := t.initial
			err := t.read(r, &item, v)
			return item, err
		},
		write: func(w *writer, item T) value {
			return collection(mapKind, t.write(w, &item, t.encode(w, &t.initial)).items)
		},
		schema: t.schema,
	}
}

// list returns the codec of a list of items. If not nil, added is called after
// each item, with the list that ends in it, and returns the list to go on with.
func (t *table[T]) list(added func(r *reader, items []T, line int) ([]T, error)) codec[[]T] {
	return codec[[]T]{
		read: func(r *reader, v *value) ([]T, error) {
			elements, count, err := v.elements()
			if err != nil {
				return nil, err
			}
			items := slices.Grow([]T(nil), min(count, cluster.MaxJobs))
			for element := range elements {
				items = append(items, t.initial)
				r.line = element.line
				err := t.read(r, &items[len(items)-1], element)
				if err == nil && added != nil {
					items, err = added(r, items, element.line)
				}
				if err != nil {
					return nil, at(element, &itemError{t.label(element), err})
				}
			}
			return items, nil
		},
		write: func(w *writer, items []T) value {
			if len(items) == 0 {
				return value{}
			}
			defaults, values := t.encode(w, &t.initial), make([]value, len(items))
			for i := range items {
				values[i] = t.write(w, &items[i], defaults)
			}
			return collection(listKind, values)
		},
		schema: func() *jsonschema.Schema { return listSchema(t.schema()) },
	}
}

// label names an item in a message, by its first key if that is given.
func (t *table[T]) label(v *value) string {
	if first := v.find(t.keys[0].name); first != nil && first.isScalar() && t.keys[0].fixed {
		return t.noun + " " + printable(first.text)
	}
	return t.noun
}

// An itemError is a fault in an item of a list. Its label says enough, so the
// list's key is left out of the message.
type itemError struct {
	label string
	err   error
}

func (e *itemError) Error() string { return e.label + ": " + e.err.Error() }
func (e *itemError) Unwrap() error { return e.err }
