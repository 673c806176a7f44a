package scenarios

import (
	"encoding/binary"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/nearest"
	"github.com/whypend/whypend/cluster/units"
)

// A measure says whether a resource's amounts are sizes or counts. Unless the
// resource is declared a size, its first amount other than 0 settles that.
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

var slurmWords = map[string]string{
	"cpu": cluster.SlotsName, "cpus": cluster.SlotsName, "memory": cluster.MemName,
	"gres/gpu": cluster.GPUName, "node": cluster.LimitHosts, "nodes": cluster.LimitHosts,
}

// measure finds a resource by its own name, or else by Slurm's word for it.
func (rules amountRules) measure(r *reader, name string) (*measure, error) {
	if m := r.resources[name]; m != nil {
		return m, nil
	}
	if i := slices.Index(rules.counts, name); i >= 0 {
		return &measure{name: rules.counts[i], settled: true}, nil
	}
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
			entries = append(entries, literal(spellDecimal(weight.PerUnit)).under(weight.Resource))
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
		perUnit, err := parseDecimal(entry.text, cluster.MaxTotal)
		if err != nil {
			return nil, within(entry, entry.expected("a weight such as 0.25"))
		}
		weights = dropEarlier(r, weights, m.name, func(w cluster.Weight) string { return w.Resource })
		weights = append(weights, cluster.Weight{Resource: m.name, PerUnit: perUnit})
	}
	return weights, err
}
