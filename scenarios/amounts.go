package scenarios

import (
	"encoding/binary"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/nearest"
	"github.com/whypend/whypend/cluster/resreq"
	"github.com/whypend/whypend/cluster/units"
)

// A measure is what a reader knows of a resource. Whether it is a size or a
// count is open until the first amount other than 0.
type measure struct {
	name          string
	size, settled bool
}

func (m *measure) parse(v *value) (int64, error) {
	if !v.isScalar() {
		return 0, v.expected("an amount")
	}
	hasUnit := units.HasSizeUnit(v.text)
	if !m.settled && v.text != "0" {
		m.size, m.settled = hasUnit, true
	}
	switch {
	case m.size:
		return units.ParseSize(v.text, 0)
	case hasUnit:
		return 0, v.expected("a count with no unit")
	}
	return parseWhole(v.text, 0, cluster.MaxTotal)
}

func spellAmount(amount int64, size bool) value {
	if size && amount != 0 {
		return textValue(units.Size(amount))
	}
	return numberValue(amount)
}

func (r *reader) resourceNames() []string { return slices.Sorted(maps.Keys(r.resources)) }

// amountRules say what a map of amounts may hold besides declared resources.
type amountRules struct {
	counts   []string // names that are not resources
	dropZero bool     // 0 is the same as leaving it out
}

func (rules amountRules) codec() codec[[]cluster.Amount] {
	return codec[[]cluster.Amount]{
		read: rules.read,
		write: func(w *writer, amounts []cluster.Amount) value {
			var entries []value
			for _, amount := range amounts {
				if amount.Value != 0 || !rules.dropZero {
					entries = append(entries, spellAmount(amount.Value, w.isSize[amount.Resource]).under(amount.Resource))
				}
			}
			return collection(mapKind, entries)
		},
		schema: func() *jsonschema.Schema { return mapSchema(scalarSchema()) },
	}
}

// read returns a slice that is never nil, and is shared with equal ones.
func (rules amountRules) read(r *reader, v *value) ([]cluster.Amount, error) {
	entries, err := v.entries()
	if err != nil {
		return nil, err
	}
	amounts := make([]cluster.Amount, 0, 8)
	for i := range entries {
		entry := &entries[i]
		if entry.kind == nullKind {
			continue
		}
		m, err := rules.measure(r, entry.key)
		if err != nil {
			return nil, at(entry, err)
		}
		amount, err := m.parse(entry)
		if err != nil {
			return nil, within(entry, err)
		}
		amounts = dropEarlier(r, amounts, m.name, func(a cluster.Amount) string { return a.Resource })
		if amount != 0 || !rules.dropZero {
			amounts = append(amounts, cluster.Amount{Resource: m.name, Value: amount})
		}
	}
	signature := r.signature[:0]
	for _, amount := range amounts {
		signature = binary.AppendVarint(append(append(signature, amount.Resource...), 0), amount.Value)
	}
	r.signature = signature
	shared, ok := r.amounts[string(signature)]
	if !ok {
		shared = slices.Clip(append([]cluster.Amount{}, amounts...))
		r.amounts[string(signature)] = shared
	}
	return shared, nil
}

// dropEarlier removes a resource that a map has already given under another
// name, as {cpu: 1, slots: 2} does. In a command that is no mistake: the new
// value is laid over the old map.
func dropEarlier[T any](r *reader, items []T, resource string, nameOf func(T) string) []T {
	i := slices.IndexFunc(items, func(item T) bool { return nameOf(item) == resource })
	if i < 0 {
		return items
	}
	if r.state == nil {
		r.warn(resource + " is given under two names; the last one counts")
	}
	return slices.Delete(items, i, i+1)
}

// measure finds a resource by its own name, or else by Slurm's word for it.
func (rules amountRules) measure(r *reader, name string) (*measure, error) {
	if m := r.resources[name]; m != nil {
		return m, nil
	}
	if i := slices.Index(rules.counts, name); i >= 0 {
		return &measure{name: rules.counts[i], settled: true}, nil
	}
	slurmWords := map[string]string{"cpu": cluster.SlotsName, "cpus": cluster.SlotsName, "memory": cluster.MemName,
		"gres/gpu": cluster.GPUName, "node": cluster.LimitHosts, "nodes": cluster.LimitHosts}
	if own := slurmWords[strings.ToLower(name)]; r.resources[own] != nil || slices.Contains(rules.counts, own) {
		return rules.measure(r, own)
	}
	return nil, fmt.Errorf("unknown resource %.60q%s", name, nearest.Hint(name, append(r.resourceNames(), rules.counts...)))
}

var weightsCodec = codec[[]cluster.Weight]{
	read: readWeights,
	write: func(_ *writer, weights []cluster.Weight) value {
		var entries []value
		for _, weight := range weights {
			entries = append(entries, literal(strconv.FormatFloat(weight.PerUnit, 'f', -1, 64)).under(weight.Resource))
		}
		return collection(mapKind, entries)
	},
	schema: func() *jsonschema.Schema { return mapSchema(scalarSchema()) },
}

func readWeights(r *reader, v *value) (weights []cluster.Weight, err error) {
	entries, err := v.entries()
	for i := range entries {
		entry := &entries[i]
		if entry.kind == nullKind {
			continue
		}
		m, err := amountRules{}.measure(r, entry.key)
		if err != nil {
			return nil, at(entry, err)
		}
		perUnit, err := strconv.ParseFloat(entry.text, 64)
		if err != nil || math.IsNaN(perUnit) || perUnit < 0 || perUnit > cluster.MaxTotal {
			return nil, within(entry, entry.expected("a weight such as 0.25"))
		}
		weights = dropEarlier(r, weights, m.name, func(w cluster.Weight) string { return w.Resource })
		weights = append(weights, cluster.Weight{Resource: m.name, PerUnit: perUnit})
	}
	return weights, err
}

var attrsCodec = codec[[]cluster.Attr]{
	read: readAttrs,
	write: func(_ *writer, attrs []cluster.Attr) value {
		entries := make([]value, len(attrs))
		for i, attr := range attrs {
			entries[i] = spellAttr(attr.Value).under(attr.Name)
		}
		return collection(mapKind, entries)
	},
	schema: func() *jsonschema.Schema {
		return mapSchema(anyOf(scalarSchema(), flagSchema(), plainTextKeys.schema()))
	},
}

// plainTextKeys spell text that would otherwise read as a number or a size.
var plainTextKeys = newTable("attribute", "",
	field("text", "The attribute's value, taken as text whatever it looks like.", nameCodec, func(text *string) *string { return text }))

func readAttrs(r *reader, v *value) ([]cluster.Attr, error) {
	signature, plain := r.signature[:0], v.kind == mapKind
	for i := range v.items {
		entry := &v.items[i]
		signature = append(binary.AppendUvarint(signature, uint64(len(entry.key))), entry.key...)
		signature = append(binary.AppendUvarint(signature, uint64(len(entry.text))), entry.text...)
		plain = plain && entry.isScalar() && !entry.typed
	}
	r.signature = signature
	if attrs, ok := r.attrs[string(signature)]; ok && plain {
		return attrs, nil
	}
	entries, err := v.entries()
	if err != nil {
		return nil, err
	}
	var attrs []cluster.Attr
	for i := range entries {
		if entries[i].kind == nullKind {
			continue
		}
		attr, err := readAttr(r, &entries[i])
		if err != nil {
			return nil, within(&entries[i], err)
		}
		attrs = append(attrs, attr)
	}
	if plain {
		r.attrs[string(signature)] = attrs
	}
	return attrs, nil
}

func readAttr(r *reader, entry *value) (attr cluster.Attr, err error) {
	if attr.Name, err = parseName(r, entry.key); err != nil {
		return attr, err
	}
	if entry, err = entry.opened(); err != nil {
		return attr, err
	}
	if entry.kind == mapKind {
		text, err := plainTextKeys.record().read(r, entry)
		attr.Value = resreq.TextValue(text)
		return attr, err
	}
	text, err := nameCodec.read(r, entry)
	attr.Value = attrValue(text)
	return attr, err
}

var decimal = regexp.MustCompile(`^-?[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]+)?$`)

// attrValue goes by the text alone, since JSON has to quote a size and people
// quote numbers.
func attrValue(text string) resreq.Value {
	switch {
	case strings.EqualFold(text, "true"):
		return resreq.NumberValue(1)
	case strings.EqualFold(text, "false"):
		return resreq.NumberValue(0)
	case decimal.MatchString(text):
		if number, err := strconv.ParseFloat(text, 64); err == nil {
			return resreq.NumberValue(number)
		}
	case units.HasSizeUnit(text):
		if bytes, err := units.ParseSize(text, 0); err == nil {
			return resreq.SizeValue(bytes)
		}
	}
	return resreq.TextValue(text)
}

func spellAttr(attr resreq.Value) value {
	switch {
	case attr.Kind == resreq.Number && attr.Number == 1:
		return literal("true")
	case attr.Kind == resreq.Number && !math.IsInf(attr.Number, 0):
		return literal(strconv.FormatFloat(attr.Number, 'f', -1, 64))
	case attr.Kind == resreq.Size && attr.Number == 0:
		return textValue("0K")
	case attr.Kind == resreq.Size:
		return textValue(units.Size(int64(attr.Number)))
	case attr.Kind == resreq.Text && (attr.Text == "" || attrValue(attr.Text) != attr):
		return value{kind: mapKind, items: []value{textValue(attr.Text).under("text")}}
	}
	return textValue(attr.Text)
}
