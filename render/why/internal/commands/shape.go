package commands

import (
	"cmp"
	"slices"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/resreq"
)

// A shape is what a part of a request asks for, in a form that is the same for
// all the ways of asking for it.
type shape struct {
	layout
	amounts map[holding]int64 // allOfIt for mem=all
	tests   []string          // of select, sorted
}

type layout struct {
	minSlots, maxSlots, minHosts, maxHosts int64
	tile, block                            int64 // with an even split, the tile is each host's slots, and the block 0
	include                                string
	exclusive, cores                       bool
}

type holding struct {
	resource string
	scope    resreq.Scope
}

const allOfIt = -1

func shapeOf(part *cluster.Part) shape {
	s := shape{layout: layoutOf(part), amounts: map[holding]int64{}, tests: testsOf(part)}
	block, pool := int64(min(part.Block, part.Min)), int64(part.Pool)
	for _, usage := range part.Usage {
		scope, amount := usage.Scope, usage.Amount
		switch {
		case usage.All:
			scope, amount = resreq.PerHost, allOfIt
		case s.block == 0 && scope == resreq.PerTask:
			scope, amount = resreq.PerHost, amount*s.tile
		case s.block == 0 && scope == resreq.PerBlock:
			scope, amount = resreq.PerHost, amount*((s.tile+block-1)/block)
		case s.block == 1 && scope == resreq.PerBlock:
			scope = resreq.PerTask
		case s.maxHosts == 1 && scope == resreq.Pooled:
			scope = resreq.PerHost
		case s.maxHosts == 1 && scope == resreq.PerUnit:
			scope, amount = resreq.PerHost, amount*pool
		}
		if amount != 0 {
			s.amounts[holding{usage.Resource, scope}] += amount
		}
	}
	return s
}

func layoutOf(part *cluster.Part) layout {
	least, most, span := int64(part.Min), int64(part.Max), part.Span
	l := layout{minSlots: least, maxSlots: most, tile: int64(span.Tile), block: min(int64(part.Block), least),
		include: part.Place.Include, exclusive: part.Place.Exclusive, cores: part.Place.Cores}
	tasks := (most + l.block - 1) / l.block
	l.minHosts, l.maxHosts = max(1, int64(span.MinHosts)), min(cmp.Or(int64(span.MaxHosts), tasks), tasks)
	if l.tile > 0 {
		l.tile = min(l.tile, least)
		l.minHosts, l.maxHosts = (least+l.tile-1)/l.tile, (most+l.tile-1)/l.tile
	}
	if part.Pool > 0 { // each host has one unit at least
		l.maxHosts = max(l.minHosts, min(l.maxHosts, int64(part.Pool)))
		if l.tile > 0 {
			l.maxSlots = min(most, l.maxHosts*l.tile)
		}
	}
	if l.tile == 0 && least == most && (l.maxHosts == 1 || l.minHosts == tasks) {
		l.tile = least / l.minHosts
	}
	if l.tile > 0 && least%l.tile == 0 {
		l.block = 0
	}
	return l
}

func testsOf(part *cluster.Part) (tests []string) {
	for _, test := range part.Select.Conjuncts() {
		tests = append(tests, test.String())
	}
	slices.Sort(tests)
	return slices.Compact(tests)
}

// equals reports whether two shapes ask for the same. The memory may be a little less than is wanted,
// since --mem-per-gpu rounds it down to whole megabytes for each GPU.
func (s shape) equals(want shape) bool {
	const rounding = 16 * megabyte
	return s.layout == want.layout && slices.Equal(s.tests, want.tests) &&
		s.holdsAs(want, func(got, wanted int64) bool { return got <= wanted && got > wanted-rounding })
}

// within reports whether s differs only in having fewer slots or less memory.
func (s shape) within(want shape) bool {
	smaller := s.minSlots <= want.minSlots && s.maxSlots <= want.maxSlots && s.block == want.block
	s.minSlots, s.maxSlots, s.tile = want.minSlots, want.maxSlots, want.tile
	return smaller && s.layout == want.layout && slices.Equal(s.tests, want.tests) &&
		s.holdsAs(want, func(got, wanted int64) bool { return got <= wanted })
}

func (s shape) holdsAs(want shape, memoryFits func(got, wanted int64) bool) bool {
	for key, got := range s.amounts {
		wanted := want.amounts[key]
		if got != wanted && (key.resource != cluster.MemName || got == allOfIt || !memoryFits(got, wanted)) {
			return false
		}
	}
	return len(s.amounts) == len(want.amounts)
}

// total returns what the shape holds of a resource at its smallest size. A demand for all that a host has counts as 0.
func (s shape) total(resource string) (total int64) {
	for key, amount := range s.amounts {
		if key.resource != resource || amount == allOfIt {
			continue
		}
		switch key.scope {
		case resreq.PerHost:
			amount *= s.minHosts
		case resreq.PerTask, resreq.PerSlot:
			amount *= s.minSlots
		case resreq.PerBlock:
			amount *= s.minSlots / s.block
		case resreq.PerUnit:
			amount *= s.gpus()
		}
		total += amount
	}
	return total
}

// gpus counts the GPUs of every model.
func (s shape) gpus() (count int64) {
	for key := range s.amounts {
		if whole(key.resource) == cluster.GPUName && key.scope != resreq.PerUnit {
			count += s.total(key.resource)
		}
	}
	return count
}

// resource returns what a shape holds besides memory, if that is one thing.
func (s shape) resource() (name string) {
	for key := range s.amounts {
		if key.resource != cluster.MemName {
			name = cmp.Or(name, key.resource)
		}
	}
	return name
}
