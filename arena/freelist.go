package arena

import (
	"sync"
	"sync/atomic"
)

const (
	smallestChunk = 256
	classes       = 9 // doubling, up to 64 KB
	maxFreeBytes  = 32 << 20
)

func classSize(class int) int { return smallestChunk << class }

// classFor returns the smallest class that holds size bytes, or else the largest.
func classFor(size int) int {
	class := 0
	for class < classes-1 && classSize(class) < size {
		class++
	}
	return class
}

// A FreeList keeps up to 32 MB of released chunks for the next arenas.
// It is safe for concurrent use.
type FreeList struct {
	mu     sync.Mutex
	chunks [classes][][]byte

	entries, bytes, hits atomic.Int64 // written under mu, read without it
}

// Stats describes a FreeList.
type Stats struct {
	Entries int64 // chunks held
	Bytes   int64 // their total size
	Hits    int64 // chunks reused so far
}

// NewFreeList returns an empty list.
func NewFreeList() *FreeList { return &FreeList{} }

// Stats takes no lock, so its figures need not agree with each other.
func (f *FreeList) Stats() Stats {
	return Stats{Entries: f.entries.Load(), Bytes: f.bytes.Load(), Hits: f.hits.Load()}
}

// take returns an empty chunk whose capacity is exactly size.
func (f *FreeList) take(size int) []byte {
	if class := classFor(size); f != nil && classSize(class) == size {
		if chunk := f.pop(class); chunk != nil {
			return chunk
		}
	}
	return make([]byte, 0, size)
}

func (f *FreeList) pop(class int) []byte {
	f.mu.Lock()
	defer f.mu.Unlock()
	held := f.chunks[class]
	last := len(held) - 1
	if last < 0 {
		return nil
	}
	chunk := held[last]
	held[last] = nil
	f.chunks[class] = held[:last]
	f.entries.Add(-1)
	f.bytes.Add(-int64(cap(chunk)))
	f.hits.Add(1)
	return chunk
}

// give keeps chunk, unless it is of no class or the list is full.
func (f *FreeList) give(chunk []byte) {
	size := cap(chunk)
	class := classFor(size)
	if f == nil || classSize(class) != size {
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.bytes.Load()+int64(size) > maxFreeBytes {
		return
	}
	f.chunks[class] = append(f.chunks[class], chunk[:0])
	f.entries.Add(1)
	f.bytes.Add(int64(size))
}
