package repl

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"unicode"

	"github.com/whypend/whypend/alloc/pool"
	"github.com/whypend/whypend/repl/internal/arg"
)

// FuzzSession checks that no scenario that loads, and no change to it, makes
// the core panic or lets a control character through.
func FuzzSession(f *testing.F) {
	changes := []string{
		"sbatch -N2 -c8 --mem=64G --gres=gpu:2 -t 4:00:00 --array=1-3%2",
		"bsub -n 4,16 -R '2*{select[mem>0]} + 2*{span[ptile=1]}' -W 2:00",
		"add job id=900 slots=2-8 mem=1G after=ok:1", "modify job 2 time=1h", "cancel 1_2", "hold 3[1]",
		"add limit name=few per=user max.slots=2", "set backfill conservative", "set preempt requeue",
	}
	paths, _ := filepath.Glob("../scenarios/examples/*.yaml")
	for i, path := range append(paths, "../scenarios/testdata/version1.yaml") {
		text, err := os.ReadFile(path)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(withoutComments(text), changes[i%len(changes)])
	}
	path := filepath.Join(f.TempDir(), "s.yaml")
	injected := regexp.MustCompile(`(?i)\b(hang|panic)\b`)
	f.Fuzz(func(t *testing.T, scenario []byte, change string) {
		if injected.Match(scenario) || injected.MatchString(change) {
			return // an injected fault is meant to panic or to hang
		}
		if err := os.WriteFile(path, scenario, 0o600); err != nil {
			t.Fatal(err)
		}
		var out bytes.Buffer
		parent := call{ctx: context.Background(), shell: newShell(io.Discard, io.Discard)}
		shell := parent.child(nil, filepath.Dir(path), &out)
		run := func(words ...string) bool {
			err := shell.report(shell.executeWords(words))
			if crash, crashed := errors.AsType[*pool.PanicError](err); crashed {
				t.Fatalf("%q: %v\n%s", words, err, crash.Stack)
			}
			if i := bytes.IndexFunc(out.Bytes(), func(r rune) bool { return r != '\n' && unicode.IsControl(r) }); i >= 0 {
				t.Fatalf("%q printed a control character: %q", words, out.Bytes()[:i+1])
			}
			out.Reset()
			return err == nil && isSmall(shell)
		}
		if !run("load", path) {
			return
		}
		if commands, _ := arg.Split(change); len(commands) == 1 {
			if row, _ := lookUp(shell.table, commands[0]); row != nil && row.group == groupChange && !run(commands[0]...) && !isSmall(shell) {
				return
			}
		}
		for _, line := range []string{"why all", "why last", "trace on all", "step", "trace off", "step 3", "why all", "why 2", "report", "undo"} {
			run(strings.Fields(line)...)
		}
	})
}

func isSmall(shell *Shell) bool {
	state := shell.timeline.State()
	return state.Len()+len(state.Setup().Hosts) <= 200
}

// withoutComments leaves the fuzzer only bytes that matter.
func withoutComments(text []byte) []byte {
	return regexp.MustCompile(`(?m)^#.*\n`).ReplaceAll(text, nil)
}
