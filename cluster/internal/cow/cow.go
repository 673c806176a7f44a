// Package cow has the copy-on-write containers that make a snapshot cheap.
// Clone writes to the original, so it counts as a change. After it, the two
// copies may be used on different goroutines.
package cow

import (
	"maps"
	"slices"
)

const (
	pageBits = 7
	pageSize = 1 << pageBits
)

// An Array keeps its items in pages. A clone shares every page with the
// original, and whichever of them writes to a page first copies it.
// The zero Array is empty.
type Array[T any] struct {
	pages []*[pageSize]T
	owned []bool // by page: no other Array has it
	size  int
}

// Len returns the number of items.
func (a *Array[T]) Len() int { return a.size }

// At returns item i, for reading only.
func (a *Array[T]) At(i int) *T { return &a.pages[i>>pageBits][i&(pageSize-1)] }

// Block returns the 64 items from 64*n on, for reading only. Those past Len are zero.
func (a *Array[T]) Block(n int) *[64]T {
	first := n * 64
	return (*[64]T)(a.pages[first>>pageBits][first&(pageSize-1):])
}

// Edit returns item i for writing.
func (a *Array[T]) Edit(i int) *T {
	if !a.owned[i>>pageBits] {
		a.own(i >> pageBits)
	}
	return a.At(i)
}

func (a *Array[T]) own(page int) {
	private := *a.pages[page]
	a.pages[page], a.owned[page] = &private, true
}

// Grow extends the array to size items; the new ones are zero.
func (a *Array[T]) Grow(size int) {
	for len(a.pages)*pageSize < size {
		a.pages = append(a.pages, new([pageSize]T))
		a.owned = append(a.owned, true)
	}
	a.size = max(a.size, size)
}

// Push appends an item, and returns its index.
func (a *Array[T]) Push(item T) int {
	a.Grow(a.size + 1)
	*a.Edit(a.size - 1) = item
	return a.size - 1
}

// Clone copies only the table of pages.
func (a *Array[T]) Clone() Array[T] {
	clear(a.owned)
	return Array[T]{slices.Clone(a.pages), make([]bool, len(a.pages)), a.size}
}

// An Interner numbers distinct values from 0, in the order in which it meets them.
// The zero Interner is empty.
type Interner[T comparable] struct {
	values  Array[T]
	numbers map[T]int32
	owned   bool // no other Interner has the map
}

// Len returns the number of values.
func (n *Interner[T]) Len() int { return n.values.size }

// At returns the value that has a number, for reading only.
func (n *Interner[T]) At(number int32) *T { return n.values.At(int(number)) }

// Number returns a value's number, which is the next one if the value is new.
func (n *Interner[T]) Number(value T) int32 {
	if number, ok := n.numbers[value]; ok {
		return number
	}
	if !n.owned {
		private := make(map[T]int32, len(n.numbers)+1)
		maps.Copy(private, n.numbers)
		n.numbers, n.owned = private, true
	}
	number := int32(n.values.Push(value))
	n.numbers[value] = number
	return number
}

// Clone returns a copy that shares the map until one of the two meets a new value.
func (n *Interner[T]) Clone() Interner[T] {
	n.owned = false
	return Interner[T]{values: n.values.Clone(), numbers: n.numbers}
}
