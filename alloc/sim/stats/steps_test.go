package stats

import (
	"slices"
	"testing"
)

func TestStepsAreExact(t *testing.T) {
	// One span begins before the interval, one ends as another begins, one is empty, and one runs past the end.
	steps := addUp([]span{{0, 20, 1}, {20, 30, 1}, {25, 26, 4}, {27, 27, 9}, {40, 99, 5}, {60, 70, 9}}, Interval{10, 50})
	if want := (Steps{{10, 1}, {25, 5}, {26, 1}, {30, 0}, {40, 5}}); !slices.Equal(steps, want) || steps.Peak() != want[1] {
		t.Errorf("got %v with peak %v, want %v", steps, steps.Peak(), want)
	}
}
