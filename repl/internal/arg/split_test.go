package arg

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/whypend/whypend/scenarios/source"
)

func TestSplit(t *testing.T) {
	for _, tc := range []struct {
		name, line string
		want       [][]string
		fault      string
	}{
		{name: "a blank line", line: "  \t"},
		{name: "a comment", line: "# step; run"},
		{name: "two commands and a comment", line: "step 2;why 12[3] # so?", want: [][]string{{"step", "2"}, {"why", "12[3]"}}},
		{name: "quotes keep a semicolon", line: `whatif 'hold 1; cancel 2'`, want: [][]string{{"whatif", "hold 1; cancel 2"}}},
		{name: "a quoted value", line: `modify job 1 req="select[a > 1]"`, want: [][]string{{"modify", "job", "1", "req=select[a > 1]"}}},
		{name: "nothing is expanded", line: "load ~/$X*{a,b}", want: [][]string{{"load", "~/$X*{a,b}"}}},
		{name: "a continued line", line: "sbatch -N2 \\\n -t 5", want: [][]string{{"sbatch", "-N2", "-t", "5"}}},
		{name: "bsub's script", line: "bsub -n 4 < 'my job'", want: [][]string{{"bsub", "-n", "4", "<", "my job"}}},
		{name: "a bare constraint", line: "sbatch -C (a&b)|[c|d]", want: [][]string{{"sbatch", "-C", "(a&b)|[c|d]"}}},
		{name: "expect's comparisons", line: "expect job 7 start<2h end>=1h; run", want: [][]string{{"expect", "job", "7", "start<2h", "end>=1h"}, {"run"}}},
		{name: "a pipe", line: "jobs | head", fault: "no pipes"},
		{name: "a redirection", line: "jobs > out", fault: "no pipes"},
		{name: "the background", line: "run &", fault: "no pipes"},
		{name: "an open quote", line: "job 'a", fault: "closing ' after 'a"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			got, err := Split(tc.line)
			if (err != nil) != (tc.fault != "") || err != nil && !strings.Contains(err.Error(), tc.fault) {
				t.Fatalf("got error %v, want %q", err, tc.fault)
			}
			if diff := cmp.Diff(tc.want, got); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func FuzzSplit(f *testing.F) {
	for _, seed := range []string{"step; run", `a 'b c' "d'e" \; # f`, "bsub -n 4 < x", "expect job 1 a<2 b>=3", "'if' x=1 ''", "a $(b) `c` <<E\nE"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, line string) {
		commands, _ := Split(line)
		for _, words := range commands {
			if again, err := Split(source.Join(words...)); err != nil || len(again) != 1 || !slices.Equal(again[0], words) {
				t.Errorf("%q joins as %s, which splits as %q, %v", words, source.Join(words...), again, err)
			}
		}
	})
}
