package cluster

import (
	"maps"
	"slices"
)

const (
	pageBits = 7
	pageSize = 1 << pageBits
)

// paged is a copy-on-write array. A clone shares every page with the original,
// and whichever of them writes to a page first copies it.
type paged[T any] struct {
	pages []*[pageSize]T
	owned []bool
	size  int
}

func (p *paged[T]) at(i int) *T { return &p.pages[i>>pageBits][i&(pageSize-1)] }

// edit returns item i for writing.
func (p *paged[T]) edit(i int) *T {
	if !p.owned[i>>pageBits] {
		p.own(i >> pageBits)
	}
	return p.at(i)
}

func (p *paged[T]) own(page int) {
	private := *p.pages[page]
	p.pages[page], p.owned[page] = &private, true
}

// grow extends the array to size items; the new ones are zero.
func (p *paged[T]) grow(size int) {
	for len(p.pages)*pageSize < size {
		p.pages = append(p.pages, new([pageSize]T))
		p.owned = append(p.owned, true)
	}
	p.size = max(p.size, size)
}

func (p *paged[T]) push(item T) int {
	p.grow(p.size + 1)
	*p.edit(p.size - 1) = item
	return p.size - 1
}

func (p *paged[T]) clone() paged[T] {
	clear(p.owned)
	return paged[T]{slices.Clone(p.pages), make([]bool, len(p.pages)), p.size}
}

// interned gives each distinct value a small number, and is copy-on-write too.
type interned[T comparable] struct {
	paged[T]
	numbers map[T]int32
	private bool // numbers belongs to this value alone
}

func (n *interned[T]) number(value T) int32 {
	if number, ok := n.numbers[value]; ok {
		return number
	}
	if !n.private {
		private := make(map[T]int32, len(n.numbers)+1)
		maps.Copy(private, n.numbers)
		n.numbers, n.private = private, true
	}
	number := int32(n.push(value))
	n.numbers[value] = number
	return number
}

func (n *interned[T]) clone() interned[T] {
	n.private = false
	return interned[T]{paged: n.paged.clone(), numbers: n.numbers}
}
