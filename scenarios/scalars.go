package scenarios

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/hostlist"
	"github.com/whypend/whypend/cluster/nearest"
	"github.com/whypend/whypend/cluster/units"
)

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

	countCodec    = whole[int](0, math.MaxInt32)
	sharesCodec   = whole[int64](0, math.MaxInt32)
	priorityCodec = whole[int64](-cluster.MaxTotal, cluster.MaxTotal)
	totalCodec    = whole[int64](0, cluster.MaxTotal)
)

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

// parseDecimal reads a number from 0 to most, which may have a fraction.
func parseDecimal(text string, most float64) (float64, error) {
	number, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsNaN(number) || number < 0 || number > most {
		return 0, errMalformed
	}
	return number, nil
}

func spellDecimal(number float64) string { return strconv.FormatFloat(number, 'f', -1, 64) }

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

// countsCodec is for a number for each socket, or for each GPU.
var countsCodec = joined(scalar("whole numbers, as in 2,2", func(_ *reader, text string) (counts []int, err error) {
	for word := range strings.SplitSeq(text, ",") {
		count, err := parseWhole(strings.TrimSpace(word), 0, cluster.MaxTasks)
		if err != nil {
			return nil, err
		}
		counts = append(counts, int(count))
	}
	return counts, nil
}, func(counts []int) value {
	words := make([]string, len(counts))
	for i, count := range counts {
		words[i] = strconv.Itoa(count)
	}
	return textValue(strings.Join(words, ","))
}))
