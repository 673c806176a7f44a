package resreq

import (
	"fmt"
	"strings"
	"testing"
)

func TestSize(t *testing.T) {
	for _, tc := range []struct {
		name, text string
		low, high  int
		want       string
	}{
		{"nothing stated", "", 0, 0, "1-1"},
		{"a single keeps the range", "ib", 2, 8, "2-8"},
		{"the members' sum", "1*{} + 4*{}", 0, 0, "5-5"},
		{"a range round the sum", "1*{} + 4*{}", 2, 8, "5-5"},
		{"a size that excludes the sum", "1*{} + 4*{}", 4, 4, "add up to 5 tasks, but the job has 4"},
		{"the last member takes at least one", "4*{} + {}", 0, 0, "5-5"},
		{"which raises the range", "4*{} + {}", 2, 9, "5-9"},
		{"nothing left for it", "4*{} + {}", 4, 4, "need at least 5 tasks"},
		{"alternatives of two sizes", "{8*{}} || {2*{}}", 0, 0, "2-8"},
		{"an open alternative takes the job's", "{8*{}} || {ib}", 4, 8, "4-8"},
		{"overflow", "2147483647*{} + 1*{}", 0, 0, "more than 2147483647"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			low, high, err := mustParse(t, tc.text).Size(tc.low, tc.high)
			if got := fmt.Sprintf("%d-%d", low, high); got != tc.want && (err == nil || !strings.Contains(err.Error(), tc.want)) {
				t.Errorf("got %s, %v; want %s", got, err, tc.want)
			}
		})
	}
}

func TestUnder(t *testing.T) {
	const all = "select[ib] order[mem] rusage[mem=1G/slot,gpu=1/host] span[hosts=1] same[rack] cu[type=rack]"
	defaults := mustParse(t, all).Terms[0].Members[0].Single
	for _, tc := range []struct{ name, own, want string }{
		{"nothing of its own", "", all},
		{"its own wins", "gen>1 order[slots] rusage[gpu.1g.10gb=2] span[ptile=2] same[gen] cu[type=gen]",
			"select[gen>1 && ib] order[slots] rusage[gpu.1g.10gb=2/host,mem=1G/slot] span[ptile=2] same[gen] cu[type=gen]"},
		{"every member", "1*{} + {}", "1*{" + all + "} + {" + all + "}"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			if got := mustParse(t, tc.own).Map(func(s Single) Single { return s.Under(defaults) }); got.String() != tc.want {
				t.Errorf("got  %s\nwant %s", got, tc.want)
			}
		})
	}
}

func TestMapLeavesTheOriginal(t *testing.T) {
	r := mustParse(t, "rusage[gpu=1]")
	changed := r.Map(func(s Single) Single {
		s.Usage[0].Amount = 2
		return s
	})
	if r.String() != "rusage[gpu=1/host]" || changed.String() != "rusage[gpu=2/host]" {
		t.Errorf("the original is %s and the copy %s", r, changed)
	}
}
