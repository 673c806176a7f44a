package record

import (
	"encoding/binary"
	"slices"
)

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
func (m *Memo[T]) Of(rec *Record, work func() *T) *T {
	const most = 1 << 14
	if known := m.known[string(m.valuesOf(rec))]; known != nil {
		return known
	}
	clear(rec.Layout.consulted)
	result := work()
	for i, consulted := range rec.Layout.consulted {
		if consulted && !slices.Contains(m.keys, i) {
			m.keys, m.known = append(m.keys, i), nil
		}
	}
	if m.known == nil || len(m.known) >= most {
		m.known = map[string]*T{}
	}
	if rec.Err == nil { // the work must mark each record that cannot be read
		m.known[string(m.valuesOf(rec))] = result
	}
	return result
}

func (m *Memo[T]) valuesOf(rec *Record) []byte {
	ids := m.buffer[:0]
	for _, i := range m.keys {
		ids = binary.LittleEndian.AppendUint32(ids, uint32(rec.idAt(i)))
	}
	m.buffer = ids
	return ids
}
