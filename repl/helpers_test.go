package repl

import (
	"bytes"
	"context"
	"flag"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/whypend/whypend/repl/transcript"
)

var update = flag.Bool("update", false, "rewrite expected output")

// runnerIn returns a fresh shell, as test makes for a transcript in a folder.
func runnerIn(dir string) transcript.Runner {
	var out bytes.Buffer
	parent := call{ctx: context.Background(), shell: newShell(io.Discard, io.Discard)}
	return transcriptRunner(parent.child(nil, dir, &out), &out)
}

// mustRun runs commands in a fresh shell, in a folder, and fails if one of them does.
func mustRun(t *testing.T, dir, line string) string {
	t.Helper()
	output := runnerIn(dir)(line).Output
	if strings.Contains(output, "error: ") {
		t.Fatalf("%s\n%s", line, output)
	}
	return output
}

func expectSays(t *testing.T, dir, line, want string) {
	t.Helper()
	if got := mustRun(t, dir, line); !strings.Contains(got, want) {
		t.Errorf("%s does not say %q:\n%s", line, want, got)
	}
}

func expectOmits(t *testing.T, dir, line, unwanted string) {
	t.Helper()
	if got := mustRun(t, dir, line); strings.Contains(got, unwanted) {
		t.Errorf("%s says %q:\n%s", line, unwanted, got)
	}
}

func readTestFile(t *testing.T, dir, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(dir, name))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func writeTestFile(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o700); err != nil {
		t.Fatal(err)
	}
}
