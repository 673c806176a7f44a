package main

import (
	"os"
	"os/exec"
	"strings"
	"testing"
)

// The first release wrote these samples. They are never written anew. The
// scenario, the exported trace and the transcript have theirs beside their readers.
func TestVersion1FilesStillOpen(t *testing.T) {
	samples := t.TempDir() // a merge writes beside its shards
	if err := os.CopyFS(samples, os.DirFS("testdata/version1")); err != nil {
		t.Fatal(err)
	}
	for _, tc := range []struct{ command, want string }{
		{"load capture; status", "6 nodes"},
		{"load capture; why all", "no free licence"},
		{"sweep merge rows.csv", "4 runs"},
	} {
		command := exec.Command("whypend", "-c", tc.command)
		command.Dir = samples
		out, err := command.CombinedOutput()
		if err != nil || !strings.Contains(string(out), tc.want) {
			t.Errorf("%s: %v; want %q in:\n%s", tc.command, err, tc.want, out)
		}
	}
}
