package request

import (
	"sync"
	"sync/atomic"

	"github.com/bits-and-blooms/bitset"

	"github.com/whypend/whypend/cluster"
)

// A MatchCache remembers which hosts match an expression, for any number of
// catalogs. The zero value is ready, and safe for concurrent use.
type MatchCache struct {
	mutex        sync.Mutex
	sets         map[matchKey]*bitset.BitSet
	Hits, Misses atomic.Int64
}

// maxMatches bounds a MatchCache, which starts afresh when it is full.
const maxMatches = 1024

type matchKey struct {
	hardware   *cluster.Hardware
	expression string
	unit       int64
}

func (c *MatchCache) set(key matchKey, build func() *bitset.BitSet) *bitset.BitSet {
	if c == nil {
		return build()
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if set, ok := c.sets[key]; ok {
		c.Hits.Add(1)
		return set
	}
	c.Misses.Add(1)
	if c.sets == nil || len(c.sets) >= maxMatches {
		c.sets = map[matchKey]*bitset.BitSet{}
	}
	c.sets[key] = build()
	return c.sets[key]
}
