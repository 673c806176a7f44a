package scenarios

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/hostlist"
	"github.com/whypend/whypend/cluster/nearest"
	"github.com/whypend/whypend/cluster/units"
)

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

// errMalformed asks scalar for its usual message.
var errMalformed = errors.New("malformed value")

func hasControl(text string) bool { return strings.ContainsFunc(text, unicode.IsControl) }

func parseName(r *reader, text string) (string, error) {
	if name, ok := r.names[text]; ok {
		return name, nil
	}
	name, err := parseUniqueName(r, text)
	if err == nil {
		r.names[name] = name
	}
	return name, err
}

// parseUniqueName is parseName for what is not worth interning.
func parseUniqueName(_ *reader, text string) (string, error) {
	if hasControl(text) {
		return "", fmt.Errorf("%.60q holds a control character", text)
	}
	return strings.Clone(text), nil
}

var (
	nameCodec = scalar("a name", parseName, textValue)

	// Prose may be folded over lines, but is shown on one.
	proseCodec = scalar("text", func(r *reader, text string) (string, error) {
		return parseName(r, oneLine(text))
	}, func(text string) value { return textValue(oneLine(text)) })

	flagCodec = scalar("true or false", func(_ *reader, text string) (bool, error) {
		switch strings.ToLower(text) {
		case "true", "yes", "on":
			return true, nil
		case "false", "no", "off":
			return false, nil
		}
		return false, errMalformed
	}, func(on bool) value { return literal(strconv.FormatBool(on)) }).describedBy(flagSchema)

	sizeCodec = scalar("a size, as in 64G", func(_ *reader, text string) (int64, error) {
		return units.ParseSize(text, 0)
	}, func(bytes int64) value { return textValue(units.Size(bytes)) })

	// lengthCodec is a duration. Its zero is a key left out.
	lengthCodec = scalar("a duration, as in 90m", parseLength, spellLength)

	// boundCodec is a duration whose zero means no bound.
	boundCodec = scalar("a duration or unlimited", func(r *reader, text string) (int64, error) {
		seconds, err := parseLength(r, text)
		return seconds % cluster.Forever, err
	}, func(seconds int64) value { return spellLength(seconds % cluster.Forever) })

	momentCodec = scalar("a time, as in 6h", func(r *reader, text string) (int64, error) {
		if isForever(text) {
			return cluster.Forever, nil
		}
		return ParseTime(text, r.now, r.setup.Origin.Epoch)
	}, func(moment int64) value {
		if moment >= cluster.Forever {
			return textValue("never")
		}
		return textValue(units.Duration(moment))
	})

	dateCodec = scalar("a date, as in 2026-03-01T08:00:00", func(_ *reader, text string) (int64, error) {
		if seconds, ok := parseDate(text); ok {
			return seconds, nil
		}
		return 0, errMalformed
	}, func(seconds int64) value {
		if seconds == 0 {
			return value{}
		}
		return textValue(time.Unix(seconds, 0).UTC().Format(dateLayouts[0]))
	})

	countCodec    = whole[int](0, math.MaxInt32)
	sharesCodec   = whole[int64](0, math.MaxInt32)
	priorityCodec = whole[int64](-cluster.MaxTotal, cluster.MaxTotal)
	totalCodec    = whole[int64](0, cluster.MaxTotal)
)

func (c codec[V]) describedBy(schema func() *jsonschema.Schema) codec[V] {
	c.schema = schema
	return c
}

func oneLine(text string) string {
	if hasControl(text) {
		text = strings.Join(strings.FieldsFunc(text, unicode.IsControl), " ")
	}
	return strings.TrimSpace(text)
}

func parseWhole(text string, least, most int64) (int64, error) {
	n, err := strconv.ParseInt(strings.TrimSuffix(text, ".0"), 10, 64)
	switch {
	case errors.Is(err, strconv.ErrSyntax):
		return 0, fmt.Errorf("expected a whole number, found %.60q", text)
	case n < least:
		return 0, fmt.Errorf("expected at least %d, found %.60s", least, text)
	case n > most || err != nil:
		return 0, fmt.Errorf("expected at most %d, found %.60s", most, text)
	}
	return n, nil
}

func whole[N int | int64](least, most int64) codec[N] {
	return scalar("a whole number", func(_ *reader, text string) (N, error) {
		n, err := parseWhole(text, least, most)
		return N(n), err
	}, func(n N) value { return numberValue(int64(n)) })
}

func parseChoice(text string, names []string) (int, error) {
	if i := slices.Index(names, strings.ToLower(text)); i >= 0 {
		return i, nil
	}
	return 0, fmt.Errorf("expected one of %s, found %.60q%s", strings.Join(names, ", "), text, nearest.Hint(text, names))
}

// choice returns the codec of a value that indexes names.
func choice[E ~uint8](names ...string) codec[E] {
	return scalar("one of "+strings.Join(names, ", "), func(_ *reader, text string) (E, error) {
		i, err := parseChoice(text, names)
		return E(i), err
	}, func(e E) value { return textValue(names[e]) }).describedBy(func() *jsonschema.Schema { return choiceSchema(names) })
}

// either returns the codec of a boolean with two names of its own.
func either(no, yes string) codec[bool] {
	return convert(choice[uint8](no, yes),
		func(i uint8) (bool, error) { return i == 1, nil },
		func(on bool) uint8 {
			if on {
				return 1
			}
			return 0
		})
}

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

// optional returns a codec whose nil is a key left out.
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

func isForever(text string) bool {
	return strings.EqualFold(text, "unlimited") || strings.EqualFold(text, "never")
}

func parseLength(_ *reader, text string) (int64, error) {
	if isForever(text) {
		return cluster.Forever, nil
	}
	seconds, err := parseSeconds(text)
	if seconds < 0 {
		return 0, fmt.Errorf("expected a duration that is not negative, found %.60q", text)
	}
	return seconds, err
}

func spellLength(seconds int64) value {
	switch {
	case seconds == 0:
		return value{}
	case seconds >= cluster.Forever:
		return textValue("unlimited")
	}
	return textValue(units.Duration(seconds))
}

func parseSeconds(text string) (int64, error) {
	seconds, err := units.ParseDuration(text)
	if err == nil && (seconds > cluster.MaxTime || seconds < -cluster.MaxTime) {
		return 0, fmt.Errorf("%.60q is longer than %s", text, units.RoughDuration(cluster.MaxTime))
	}
	return seconds, err
}

var dateLayouts = [...]string{"2006-01-02T15:04:05", "2006-01-02T15:04", time.DateTime, "2006-01-02 15:04", time.DateOnly}

func parseDate(text string) (int64, bool) {
	if strings.Count(text, "-") != 2 {
		return 0, false
	}
	for _, layout := range dateLayouts {
		if date, err := time.Parse(layout, text); err == nil {
			return date.Unix(), true
		}
	}
	return 0, false
}

// ParseTime reads a time on a cluster's clock: 6h, +6h for six hours from now,
// or a date if the clock has an epoch.
func ParseTime(text string, now, epoch int64) (int64, error) {
	if date, ok := parseDate(text); ok {
		if epoch == 0 {
			return 0, fmt.Errorf("%q is a date, but this cluster's clock has none; expected a time like 6h or +6h", text)
		}
		return date - epoch, nil
	}
	text, relative := strings.CutPrefix(text, "+")
	seconds, err := parseSeconds(text)
	if relative {
		seconds += now
	}
	return seconds, err
}

// words returns the codec of a list of c's values. With a separator, one piece
// of text may hold several.
func words(c codec[string], separator string) codec[[]string] {
	return codec[[]string]{
		read: func(r *reader, v *value) (list []string, err error) {
			if v, err = v.opened(); err != nil {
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

// joined lets c's text also be given as a list of its parts between commas.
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

var (
	namesCodec = convert(words(nameCodec, ","),
		func(list []string) (cluster.Names, error) { return list, nil },
		func(names cluster.Names) []string { return names })

	linesCodec = words(proseCodec, "")

	hostlistCodec = joined(scalar("a hostlist, as in n[01-04]", func(r *reader, text string) (string, error) {
		if _, err := hostlist.Count(text); err != nil {
			return "", err
		}
		return parseName(r, text)
	}, textValue))
)
