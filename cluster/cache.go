package cluster

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"slices"
)

// Cached is units that a job with a cache key left on a host. They count as
// free: whatever needs the room evicts them.
type Cached struct {
	Host     HostID
	Resource ResourceID
	Key      string
	Units    int64
	Used     int64
}

func cachedBefore(a, b Cached) bool {
	return cmp.Or(cmp.Compare(a.Host, b.Host), cmp.Compare(a.Resource, b.Resource), cmp.Compare(a.Key, b.Key)) < 0
}

// Caches yields every cache entry, by host.
func (s *State) Caches() iter.Seq[Cached] {
	return func(yield func(Cached) bool) { s.caches.Ascend(yield) }
}

func (s *State) addCache(entry CacheEntry) error {
	host, err := s.hardware.FindHost(entry.Host)
	if err != nil {
		return err
	}
	r, err := s.hardware.hostResource(entry.Resource)
	if err != nil {
		return err
	}
	if !s.hardware.resources[r].Cache || entry.Key == "" || entry.Units <= 0 {
		return errors.New("a cache entry needs a key, some units, and a resource with cache: true")
	}
	if _, twice := s.caches.ReplaceOrInsert(Cached{host, r, entry.Key, entry.Units, entry.Used}); twice {
		return fmt.Errorf("%s already has %s cached under %q", entry.Host, entry.Resource, entry.Key)
	}
	s.note(Note{Kind: NoteCached, Job: NoJob, Host: host, Resource: r, Key: entry.Key, Units: entry.Units})
	return nil
}

// reuseCaches hands a starting job the entries under its key, and evicts what is in its way.
func (s *State) reuseCaches(ref Ref) {
	if s.caches.Len() == 0 {
		return
	}
	job := s.Job(ref)
	for host, held := range s.cacheable(job.Allocation) {
		if entry, ok := s.caches.Delete(Cached{Host: host, Resource: held.Resource, Key: job.Spec.CacheKey}); ok {
			s.note(Note{Kind: NoteReused, Job: ref, Host: host, Resource: held.Resource, Key: entry.Key, Units: entry.Units})
		}
	}
	s.trimCaches(ref)
}

// trimCaches evicts the entries that no longer fit beside a job on its hosts.
func (s *State) trimCaches(ref Ref) {
	for host, held := range s.cacheable(s.Job(ref).Allocation) {
		s.evict(host, held.Resource, ref)
	}
}

// leaveCaches caches what an ended job held, if it has a cache key.
func (s *State) leaveCaches(ref Ref) {
	job := s.Job(ref)
	if job.Spec.CacheKey == "" {
		return
	}
	for host, held := range s.cacheable(job.Allocation) {
		s.store(Cached{host, held.Resource, job.Spec.CacheKey, held.Amount, s.now}, ref, func(old, added int64) int64 { return max(old, added) })
	}
}

// cacheable yields what an allocation holds of resources that are caches.
func (s *State) cacheable(a *Allocation) iter.Seq2[HostID, Held] {
	return func(yield func(HostID, Held) bool) {
		for column, r := range a.Resources {
			if !s.hardware.resources[r].Cache {
				continue
			}
			for i, share := range a.Shares {
				if amount := a.Row(i)[column]; amount > 0 && !yield(share.Host, Held{r, amount}) {
					return
				}
			}
		}
	}
}

// store adds a cache entry. merge combines its units with those already under its key.
func (s *State) store(entry Cached, by Ref, merge func(old, added int64) int64) {
	old, _ := s.caches.Get(entry)
	entry.Units, entry.Used = merge(old.Units, entry.Units), s.now
	s.caches.ReplaceOrInsert(entry)
	s.note(Note{Kind: NoteCached, Job: by, Host: entry.Host, Resource: entry.Resource, Key: entry.Key, Units: entry.Units - old.Units})
}

// evict makes a host's entries fit in what it has free, least recently used first.
func (s *State) evict(host HostID, r ResourceID, by Ref) {
	var entries []Cached
	excess := -max(0, s.Free(r, host))
	s.caches.AscendRange(Cached{Host: host, Resource: r}, Cached{Host: host, Resource: r + 1}, func(entry Cached) bool {
		entries, excess = append(entries, entry), excess+entry.Units
		return true
	})
	slices.SortStableFunc(entries, func(a, b Cached) int { return cmp.Compare(a.Used, b.Used) })
	spill := s.hardware.ResourceID(s.hardware.resources[r].Spill)
	for _, entry := range entries {
		if excess <= 0 {
			return
		}
		units := min(excess, entry.Units)
		excess -= units
		if entry.Units -= units; entry.Units == 0 {
			s.caches.Delete(entry)
		} else {
			s.caches.ReplaceOrInsert(entry)
		}
		spills := spill != NoResource && s.hardware.total[spill][host] > 0
		s.note(Note{Kind: NoteEvicted, Job: by, Host: host, Resource: r, Key: entry.Key, Units: units, Whole: entry.Units == 0, Spilled: spills})
		if spills {
			s.store(Cached{Host: host, Resource: spill, Key: entry.Key, Units: units}, by, plus)
			s.evict(host, spill, by)
		}
	}
}
