// Package arena keeps many small byte strings in a few reusable chunks.
//
// A trace record copies everything it mentions into an Arena of its own, so it
// outlives the cluster it describes and gives the collector nothing to scan.
package arena

import (
	"encoding/binary"
	"iter"
	"math"
)

// Text locates a string in an Arena. The zero Text is the empty string.
type Text struct{ chunk, start, size uint32 }

// An Arena is an append-only store, for one writer at a time.
type Arena struct {
	free   *FreeList
	chunks [][]byte // each a run of strings, every one after its length as a uvarint
	size   int
	limit  int
}

// New returns an empty arena that takes its chunks from free, which may be
// nil, and never holds more than limit bytes. A limit of 0 is no limit.
func New(free *FreeList, limit int) *Arena {
	if limit == 0 {
		limit = math.MaxInt
	}
	return &Arena{free: free, limit: limit}
}

// Copy stores b. It reports false, and stores nothing, if the arena may not grow.
func (a *Arena) Copy(b []byte) (Text, bool) {
	var buffer [binary.MaxVarintLen64]byte
	length := binary.AppendUvarint(buffer[:0], uint64(len(b)))
	if need := len(length) + len(b); need > a.room() && !a.grow(need) {
		return Text{}, false
	}
	last := len(a.chunks) - 1
	chunk := append(a.chunks[last], length...)
	a.chunks[last] = append(chunk, b...)
	if len(b) == 0 {
		return Text{}, true
	}
	return Text{chunk: uint32(last), start: uint32(len(chunk)), size: uint32(len(b))}, true
}

func (a *Arena) room() int {
	if len(a.chunks) == 0 {
		return 0
	}
	last := a.chunks[len(a.chunks)-1]
	return cap(last) - len(last)
}

// grow adds a chunk of at least need bytes. Each is a class larger than the
// one before, so a small record stays small and a large one has few chunks.
func (a *Arena) grow(need int) bool {
	allowed := min(a.limit-a.size, math.MaxInt32)
	if need > allowed {
		return false
	}
	class := min(max(len(a.chunks), classFor(need)), classes-1)
	size := min(max(classSize(class), need), allowed)
	a.chunks = append(a.chunks, a.free.take(size))
	a.size += size
	return true
}

// Bytes returns the string that Copy stored as t. The slice is read-only, and
// both it and t are valid until Release.
func (a *Arena) Bytes(t Text) []byte {
	if t.size == 0 {
		return nil
	}
	end := t.start + t.size
	return a.chunks[t.chunk][t.start:end:end]
}

// All yields every stored string, empty ones too, in the order of the copies.
func (a *Arena) All() iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for _, rest := range a.chunks {
			for len(rest) > 0 {
				size, start := binary.Uvarint(rest)
				end := start + int(size)
				if !yield(rest[start:end:end]) {
					return
				}
				rest = rest[end:]
			}
		}
	}
}

// Size returns the bytes in the arena's chunks. It depends only on what was
// copied, never on what the free list held.
func (a *Arena) Size() int { return a.size }

// Release returns the chunks to the free list and leaves the arena empty.
func (a *Arena) Release() {
	for _, chunk := range a.chunks {
		a.free.give(chunk)
	}
	a.chunks, a.size = nil, 0
}
