package slurm

import (
	"encoding/binary"
	"hash/maphash"
	"slices"
	"strings"

	"github.com/whypend/whypend/cluster"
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

// A requestMemo knows the request of a job that agrees with an earlier one in
// every key that requestOf looks at. It finds out which those are by watching.
type requestMemo struct {
	keys  []int
	known map[string]*memoizedRequest // by the values of the keys
	name  []byte
}

type memoizedRequest struct {
	request
	notes cluster.Notes
}

// requestLike is requestOf, for notes that are empty so far.
func (r *reader) requestLike(job *record, notes *cluster.Notes) request {
	const most = 1 << 14
	m := &r.requests
	if known := m.known[string(m.nameOf(job))]; known != nil {
		*notes = known.notes
		return known.request
	}
	clear(job.layout.consulted)
	q := r.requestOf(job, notes)
	notes.Unmodelled = slices.Clip(notes.Unmodelled)
	for i, consulted := range job.layout.consulted {
		if consulted && !slices.Contains(m.keys, i) {
			m.keys, m.known = append(m.keys, i), nil
		}
	}
	if m.known == nil || len(m.known) >= most {
		m.known = map[string]*memoizedRequest{}
	}
	if job.err == nil {
		m.known[string(m.nameOf(job))] = &memoizedRequest{q, *notes}
	}
	return q
}

func (m *requestMemo) nameOf(job *record) []byte {
	name := m.name[:0]
	for _, i := range m.keys {
		name = binary.LittleEndian.AppendUint32(name, uint32(job.values[i]))
	}
	m.name = name
	return name
}
