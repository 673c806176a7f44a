package hostlist_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/whypend/whypend/cluster/hostlist"
)

func TestExpandAndFold(t *testing.T) {
	for _, tc := range []struct{ name, list, names, folded string }{
		{"empty", "", "", ""},
		{"one host has no brackets", "n[7]", "n7", "n7"},
		{"a gap splits the range", "n[1-2,4]", "n1 n2 n4", "n[1-2,4]"},
		{"padding is kept", "n[09-10]", "n09 n10", "n[09-10]"},
		{"numbers may grow", "n[9-10]", "n9 n10", "n[9-10]"},
		{"other padding is another range", "n1,n02", "n1 n02", "n[1,02]"},
		{"order and repeats are kept", "n2,login, n1 n1", "n2 login n1 n1", "n2,login,n[1,1]"},
		{"a suffix", "n[1-2]-ib", "n1-ib n2-ib", "n[1-2]-ib"},
		{"two ranges", "r[1-2]n[1-2]", "r1n1 r1n2 r2n1 r2n2", "r1n[1-2],r2n[1-2]"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			names, err := hostlist.Expand(tc.list, 4)
			if got := strings.Join(names, " "); err != nil || got != tc.names {
				t.Errorf("Expand = %q, %v; want %q", got, err, tc.names)
			}
			if got := hostlist.Fold(names); got != tc.folded {
				t.Errorf("Fold = %q, want %q", got, tc.folded)
			}
		})
	}
}

func TestErrors(t *testing.T) {
	for _, tc := range []struct{ name, list, want string }{
		{"unclosed", "n[1-2", `expected "]"`},
		{"unopened", "n1]", `"]" without "["`},
		{"backwards", "n[5-2]", "runs backwards"},
		{"letters", "n[a-c]", "expected a number"},
		{"empty brackets", "n[]", "expected a number"},
		{"over the limit", "n[1-1000000000]", "the limit is 1000"},
		{"a long name", strings.Repeat("n[1]", 1e5), "longer than 255"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			_, err := hostlist.Expand(tc.list, 1000)
			if err == nil || !strings.Contains(err.Error(), tc.want) || len(err.Error()) > 200 {
				t.Errorf("error is %.300v, want a short one with %q", err, tc.want)
			}
		})
	}
}

func TestCountSaturates(t *testing.T) {
	if got, err := hostlist.Count(strings.Repeat("[1-999999999999999999]", 5) + ",n1"); got != math.MaxInt32 || err != nil {
		t.Errorf("Count = %d, %v", got, err)
	}
}

func TestFoldRunsJoinsNeighbours(t *testing.T) {
	got := hostlist.FoldRuns([]hostlist.Run{{"n01", "n09"}, {"n10", "n12"}, {"n20", "n20"}, {"login", "login"}})
	if want := "n[01-12,20],login"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func FuzzExpand(f *testing.F) {
	f.Add("r[1-2]n[08-11,099-100]-ib,login")
	f.Add("n999999999999999999,n1000000000000000000")
	f.Fuzz(func(t *testing.T, list string) {
		names, err := hostlist.Expand(list, 1000)
		if err != nil {
			return
		}
		if count, _ := hostlist.Count(list); count != len(names) {
			t.Errorf("Count(%q) = %d, but it has %d names", list, count, len(names))
		}
		folded := hostlist.Fold(names)
		if again, err := hostlist.Expand(folded, 1000); err != nil || !slices.Equal(again, names) {
			t.Errorf("%q folds to %q, which is %q, %v", names, folded, again, err)
		}
	})
}
