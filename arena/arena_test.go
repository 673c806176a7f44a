package arena_test

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/whypend/whypend/arena"
)

// fill copies strings of every size class, and checks that they read back.
func fill(t *testing.T, a *arena.Arena, seed uint64) {
	t.Helper()
	random := rand.New(rand.NewPCG(seed, 0))
	var want [][]byte
	var texts []arena.Text
	for i := range 200 {
		b := bytes.Repeat([]byte{byte(i)}, random.IntN(1<<random.IntN(18)))
		text, ok := a.Copy(b)
		if !ok {
			t.Errorf("seed %d: an arena with no limit refused %d bytes", seed, len(b))
			return
		}
		want, texts = append(want, b), append(texts, text)
	}
	for i, text := range texts {
		if got := a.Bytes(text); !bytes.Equal(got, want[i]) || cap(got) != len(got) {
			t.Errorf("seed %d: string %d has changed, or can be appended to", seed, i)
		}
	}
	if !slices.EqualFunc(slices.Collect(a.All()), want, bytes.Equal) {
		t.Errorf("seed %d: All differs from what was copied", seed)
	}
}

func TestSharedFreeListChangesNeitherTextNorSize(t *testing.T) {
	free := arena.NewFreeList()
	var users sync.WaitGroup
	for user := range uint64(4) {
		users.Go(func() {
			reused := arena.New(free, 0)
			for round := range uint64(5) {
				fresh := arena.New(nil, 0)
				fill(t, fresh, user*10+round)
				fill(t, reused, user*10+round)
				if fresh.Size() != reused.Size() {
					t.Errorf("Size is %d with a free list and %d without", reused.Size(), fresh.Size())
				}
				reused.Release()
			}
		})
	}
	users.Wait()
	if free.Stats().Hits == 0 {
		t.Error("no chunk was reused")
	}
}

func TestLimit(t *testing.T) {
	for _, tc := range []struct {
		name                string
		limit, size, copies int
	}{
		{"too small for one", 9, 9, 0},
		{"below the smallest chunk", 100, 9, 10},
		{"cuts the second chunk short", 356, 9, 35},
		{"a string larger than any class", 200_000, 90_000, 2},
	} {
		t.Run(tc.name, func(t *testing.T) {
			a := arena.New(arena.NewFreeList(), tc.limit)
			for range 100 {
				a.Copy(make([]byte, tc.size))
			}
			if copies := len(slices.Collect(a.All())); copies != tc.copies || a.Size() > tc.limit {
				t.Errorf("%d copies in %d bytes, want %d within %d", copies, a.Size(), tc.copies, tc.limit)
			}
		})
	}
}

func TestReleaseFeedsTheNextArena(t *testing.T) {
	free := arena.NewFreeList()
	a := arena.New(free, 0)
	a.Copy([]byte("n01"))
	a.Release()
	a.Release()
	if got, want := free.Stats(), (arena.Stats{Entries: 1, Bytes: 256}); got != want || a.Size() != 0 {
		t.Errorf("after Release: %+v and size %d, want %+v and 0", got, a.Size(), want)
	}
	arena.New(free, 0).Copy([]byte("n02"))
	if got, want := free.Stats(), (arena.Stats{Hits: 1}); got != want {
		t.Errorf("after reuse: %+v, want %+v", got, want)
	}
}

func TestFreeListIsBounded(t *testing.T) {
	free := arena.NewFreeList()
	a := arena.New(free, 0)
	for block := make([]byte, 60_000); a.Size() < 40<<20; {
		a.Copy(block)
	}
	a.Release()
	if got := free.Stats().Bytes; got != 32<<20 {
		t.Errorf("the list holds %d bytes, want 32 MB", got)
	}
}
