package trace

// ShelfBytes is the most memory that a Shelf's records may own.
const ShelfBytes = 256 << 20

// A Shelf keeps the newest records that fit in ShelfBytes, and releases the
// oldest, whose chunks then serve the next. The zero Shelf is empty.
type Shelf struct {
	records []*Record
	bytes   int
	dropped int
}

// Keep takes a record over.
func (s *Shelf) Keep(r *Record) {
	r.scratch = nil
	s.records, s.bytes = append(s.records, r), s.bytes+r.Bytes()
	for s.bytes > ShelfBytes && len(s.records) > 1 {
		oldest := s.records[0]
		s.records[0], s.records = nil, s.records[1:]
		s.bytes, s.dropped = s.bytes-oldest.Bytes(), s.dropped+1
		oldest.Release()
	}
}

// Records returns the kept records, oldest first, until the shelf next changes.
func (s *Shelf) Records() []*Record { return s.records }

// Bytes returns the memory that the kept records own.
func (s *Shelf) Bytes() int { return s.bytes }

// Dropped returns how many records have gone to make room.
func (s *Shelf) Dropped() int { return s.dropped }

// Discard releases the records for which unwanted is true.
func (s *Shelf) Discard(unwanted func(*Record) bool) {
	var kept []*Record
	for _, r := range s.records {
		if !unwanted(r) {
			kept = append(kept, r)
			continue
		}
		s.bytes -= r.Bytes()
		r.Release()
	}
	s.records = kept
}
