package record

import (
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
	layout *Layout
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

func newLineMemo(l *Layout) *lineMemo {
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
			m.fields = append(m.fields, field{int32(len(l.Keys) + i), l.table.id(f.Value)})
		} else if i == 0 { // an empty Nodes still begins a share
			m.fields = append(m.fields, field{key: int32(len(l.Keys))})
		}
	}
	return m.fields
}
