package repl

import (
	"strings"
	"testing"
)

func TestTraceDiffNamesTheVerdict(t *testing.T) {
	const shrink = "modify host gpu02 mem=60G; "
	for _, tc := range []struct{ name, before, after, want string }{
		{"nothing changed", "", "", "No difference in "},
		{"only the level changed", "", "trace level full; ", "No difference in "},
		{"at level summary", "", shrink, "gpu02: accepted, now short of mem (mem: needs 64G, at most 60G free)\nAfter it, the outcome changed for 1 other job."},
		{"at level full", "trace level full; ", "trace level full; " + shrink, "gpu02: accepted, now short of mem (mem: needs 64G, 60G free)"},
		{"the other way", shrink, "", "gpu02: short of mem (mem: needs 64G, at most 60G free), now accepted"},
		{"a host is drained", "", "modify host gpu02 state=drain; ", "gpu02: accepted, now not selected (drained)"},
		{"a limit is raised", "", "modify limit students max.slots=96; ", "- not met: slots: needs 32, limit students for user di leaves 0 of 64"},
		{"the order of hosts", "", "set pick spread; ", "pick spread"},
		{"a job is held", "", "hold 104; ", "+ pending, and not offered to the allocator: it is on hold"},
		{"past the bound", "trace level full; trace lines 50; add host name=x[01-60] slots=1; modify job 104 req=select[big]; add host name=z slots=16 attrs.big=true; ",
			"trace level full; trace lines 50; add host name=x[01-60] slots=1; modify job 104 req=select[big]; add host name=z slots=8 attrs.big=true; ",
			"The line bound hides the verdict"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			dir := t.TempDir()
			for file, changes := range map[string]string{"a": tc.before, "b": tc.after} {
				mustRun(t, dir, changes+"trace on all; run; trace export "+file)
			}
			expectSays(t, dir, "trace diff a b", tc.want)
		})
	}
}

func TestAnImportedRecordReadsAsBefore(t *testing.T) {
	dir := t.TempDir()
	first, second := runnerIn(dir), runnerIn(dir)
	first("load example:compound; trace level full; trace on all; step; trace export a")
	second("trace import a")
	for _, show := range []string{"trace show 2 --session 1", "trace show 2 --session 1 --json"} {
		if want, got := first(show).Output, second(show).Output; got != want || !strings.Contains(got, "rolled back big1") {
			t.Errorf("%s: got\n%swant\n%s", show, got, want)
		}
	}
}
