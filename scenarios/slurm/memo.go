package slurm

import (
	"encoding/binary"
	"hash/maphash"
	"slices"
	"strings"

	"github.com/whypend/whypend/scenarios/internal/scontrol"
)

// The records of a large site are much alike. The two memos here save reading
// the same thing twice, and change no result.

// A field is a KEY=VALUE that a layout has a use for.
type field struct {
	key   int32 // among the layout's keys, and then among shareKeys
	value textID
}

// A lineMemo keeps the fields of the lines that recur, which most do.
type lineMemo struct {
	layout *layout
	seed   maphash.Seed
	slots  []memoizedLine // by hash
	seen   []uint16       // by hash: more of the hash of the latest line that had no slot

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
		} else if i == 0 {
			m.fields = append(m.fields, field{key: int32(len(l.keys))})
		}
	}
	return m.fields
}

// A requestMemo knows what a job asks for if it agrees with an earlier job in every
// key that askOf looks at. It learns which keys those are from layout.consulted.
type requestMemo struct {
	keys   []int
	known  map[string]*jobAsk // by the values of the keys
	values []byte             // a buffer for valuesOf
}

// memoizedAskOf returns what askOf does. The result is for reading only.
func (r *reader) memoizedAskOf(job *listedJob) *jobAsk {
	const most = 1 << 14
	if len(job.components) > 1 {
		return r.askOf(job)
	}
	m, rec := &r.requests, job.first()
	if known := m.known[string(m.valuesOf(rec))]; known != nil {
		return known
	}
	clear(rec.layout.consulted)
	asked := r.askOf(job)
	for i, consulted := range rec.layout.consulted {
		if consulted && !slices.Contains(m.keys, i) {
			m.keys, m.known = append(m.keys, i), nil
		}
	}
	if m.known == nil || len(m.known) >= most {
		m.known = map[string]*jobAsk{}
	}
	if rec.err == nil {
		m.known[string(m.valuesOf(rec))] = asked
	}
	return asked
}

func (m *requestMemo) valuesOf(job *record) []byte {
	values := m.values[:0]
	for _, i := range m.keys {
		values = binary.LittleEndian.AppendUint32(values, uint32(job.idAt(i)))
	}
	m.values = values
	return values
}
