package slurm

import (
	"encoding/binary"
	"hash/maphash"
	"slices"
	"strings"

	"github.com/whypend/whypend/scenarios/internal/scontrol"
)

// A field is a KEY=VALUE that a layout has a use for.
type field struct {
	key   int32 // among the layout's keys, and then among shareKeys
	value textID
}

// A lineMemo keeps the fields of the lines that recur, which on a large site most do. It changes no result.
type lineMemo struct {
	layout *layout
	seed   maphash.Seed
	slots  []memoizedLine // by hash
	seen   []uint16       // by hash: the top bits of the hash of the latest line that found no slot

	cut    []scontrol.Field
	fields []field
}

type memoizedLine struct {
	text   string
	fields []field
}

func newLineMemo(l *layout) *lineMemo {
	slots := 1 << 8
	if l.Job {
		slots = 1 << 13
	}
	return &lineMemo{layout: l, seed: maphash.MakeSeed(), slots: make([]memoizedLine, slots), seen: make([]uint16, slots)}
}

// fieldsOf returns a slice that lasts until the next call.
func (m *lineMemo) fieldsOf(part scontrol.Part) []field {
	if part.OneLine {
		return m.read(part)
	}
	hash := maphash.String(m.seed, part.Text)
	at, check := hash&uint64(len(m.slots)-1), uint16(hash>>48)
	slot := &m.slots[at]
	if slot.text == part.Text {
		return slot.fields
	}
	fields := m.read(part)
	// A line gets a slot when it comes a second time, so that those with ids and times push nothing out.
	if m.seen[at] == check {
		*slot = memoizedLine{strings.Clone(part.Text), slices.Clone(fields)}
	}
	m.seen[at] = check
	return fields
}

func (m *lineMemo) read(part scontrol.Part) []field {
	l := m.layout
	m.cut, m.fields = l.AppendFields(m.cut[:0], part), m.fields[:0]
	for _, f := range m.cut {
		if i := l.index.Index(f.Key); i >= 0 {
			m.fields = append(m.fields, field{int32(i), l.idOf(i, f.Value)})
		} else if i := slices.Index(shareKeys[:], f.Key); i >= 0 && f.Value != "" {
			m.fields = append(m.fields, field{int32(len(l.keys) + i), l.table.id(f.Value)})
		} else if i == 0 { // an empty Nodes still begins a share
			m.fields = append(m.fields, field{key: int32(len(l.keys))})
		}
	}
	return m.fields
}

// A Memo keeps what has been worked out from some records of one layout, and gives it
// again for any record that agrees with one of them in every key that the work reads.
//
// It learns those keys by watching the work. A function that depends on nothing else of
// a record reads the same keys, and gets the same result, for one with the same values.
// When the work reads a key that it has not read before, the Memo starts afresh.
type Memo[T any] struct {
	keys   []int
	known  map[string]*T // by the values of the keys
	buffer []byte        // for valuesOf
}

// Of returns the result of work, which it calls only for a record unlike the earlier ones.
// Records share the result, so it is for reading only.
func (m *Memo[T]) Of(rec *record, work func() *T) *T {
	const most = 1 << 14
	if known := m.known[string(m.valuesOf(rec))]; known != nil {
		return known
	}
	clear(rec.layout.consulted)
	result := work()
	for i, consulted := range rec.layout.consulted {
		if consulted && !slices.Contains(m.keys, i) {
			m.keys, m.known = append(m.keys, i), nil
		}
	}
	if m.known == nil || len(m.known) >= most {
		m.known = map[string]*T{}
	}
	if rec.err == nil { // the work must mark each record that cannot be read
		m.known[string(m.valuesOf(rec))] = result
	}
	return result
}

func (m *Memo[T]) valuesOf(rec *record) []byte {
	ids := m.buffer[:0]
	for _, i := range m.keys {
		ids = binary.LittleEndian.AppendUint32(ids, uint32(rec.idAt(i)))
	}
	m.buffer = ids
	return ids
}
