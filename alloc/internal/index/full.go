package index

import (
	"math/bits"

	"github.com/whypend/whypend/alloc/internal/request"
)

// fullBlocks remembers the words in which no host had a part's floor free. They
// are skipped until a job on one of their hosts ends.
type fullBlocks struct {
	full []uint64 // a bit for each word
	asOf int      // how much of freedBlocks it has taken in
}

func (f *fullBlocks) add(word int) { f.full[word>>6] |= 1 << (word & 63) }

// nextNotFull returns the first word, from one on, that is not known to be full.
// That may be past the last word.
func (f *fullBlocks) nextNotFull(word int) int {
	for ; word>>6 < len(f.full); word = (word | 63) + 1 {
		if others := ^f.full[word>>6] >> (word & 63); others != 0 {
			return word + bits.TrailingZeros64(others)
		}
	}
	return word
}

// freedBlocks logs the latest words in which room has come back.
type freedBlocks struct {
	count  int
	latest [256]int32
	read   bool // some part has seen the last entry, so the same word must be logged again
}

func (l *freedBlocks) add(word int32) {
	if l.count == 0 || l.latest[(l.count-1)%len(l.latest)] != word || l.read {
		l.latest[l.count%len(l.latest)] = word
		l.count, l.read = l.count+1, false
	}
}

// fullBlocksOf returns a part's full blocks, less those in which room has come back since
// it was last called. If the log no longer reaches back that far, all are forgotten.
func (x *Hosts) fullBlocksOf(p *request.Part) *fullBlocks {
	f, log := at(&x.full, p.ID), &x.freed
	if f.full == nil || log.count-f.asOf > len(log.latest) {
		f.full, f.asOf = append(f.full[:0], make([]uint64, x.words()/64+1)...), log.count
	}
	log.read = true
	for ; f.asOf < log.count; f.asOf++ {
		word := log.latest[f.asOf%len(log.latest)]
		f.full[word>>6] &^= 1 << (word & 63)
	}
	return f
}
