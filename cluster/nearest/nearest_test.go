package nearest_test

import (
	"strings"
	"testing"

	"github.com/whypend/whypend/cluster/nearest"
)

func TestHint(t *testing.T) {
	names := []string{"slots", "why", "mem", "reservation", "host", "hosts"}
	for _, tc := range []struct{ name, word, want string }{
		{"a missing letter", "slot", `; did you mean "slots"?`},
		{"swapped letters", "wyh", `; did you mean "why"?`},
		{"letter case", "MEM", `; did you mean "mem"?`},
		{"two slips in a long word", "resrvaton", `; did you mean "reservation"?`},
		{"the nearest, not the first", "hostss", `; did you mean "hosts"?`},
		{"the first among equals", "hostz", `; did you mean "host"?`},
		{"another word", "gpu", ""},
		{"empty", "", ""},
		{"huge", strings.Repeat("slots", 1e5), ""},
	} {
		t.Run(tc.name, func(t *testing.T) {
			if got := nearest.Hint(tc.word, names); got != tc.want {
				t.Errorf("got %q, want %q", got, tc.want)
			}
		})
	}
}
