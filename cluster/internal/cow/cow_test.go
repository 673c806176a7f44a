package cow

import (
	"slices"
	"testing"
)

func TestAnArrayAndItsCloneChangeApart(t *testing.T) {
	var original Array[int]
	original.Grow(pageSize + 1)
	clone := original.Clone()
	*original.Edit(0), *clone.Edit(1) = 1, 2
	original.Push(3)
	clone.Push(4)
	got := func(a *Array[int]) []int { return []int{*a.At(0), *a.At(1), a.Block(pageSize / 64)[1]} }
	if o, c := got(&original), got(&clone); !slices.Equal(o, []int{1, 0, 3}) || !slices.Equal(c, []int{0, 2, 4}) {
		t.Errorf("the original has %v, and the clone %v", o, c)
	}
}

func TestAnInternerAndItsCloneNumberApart(t *testing.T) {
	var original Interner[string]
	original.Number("ana")
	clone := original.Clone()
	got := []int32{original.Number("bo"), clone.Number("cy"), clone.Number("bo"), clone.Number("ana")}
	if !slices.Equal(got, []int32{1, 1, 2, 0}) || *original.At(1) != "bo" || original.Len() != 2 {
		t.Errorf("got the numbers %v, and the original has %d values", got, original.Len())
	}
}
