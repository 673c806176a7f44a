package main

import (
	"errors"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

var update = flag.Bool("update", false, "rewrite expected output")

// TestMain puts this binary on PATH as whypend.
func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"whypend": main}) }

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:           "testdata",
		UpdateScripts: *update,
		Setup: func(env *testscript.Env) error {
			// A real scheduler on the developer's PATH must stay out of reach.
			whypend, err := exec.LookPath("whypend")
			env.Setenv("PATH", filepath.Dir(whypend)+string(os.PathListSeparator)+filepath.Join(env.WorkDir, "bin"))
			env.Setenv("USER", "ana")
			env.Setenv("WHYPEND_CONFIG", os.DevNull) // nor may the machine's own settings count
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			return err
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits},
	})
}

// exits is "exits CODE PROGRAM ARGS...".
func exits(ts *testscript.TestScript, _ bool, args []string) {
	code, err := 0, ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code, err = exit.ExitCode(), nil
	}
	if ts.Check(err); strconv.Itoa(code) != args[0] {
		ts.Fatalf("the exit code is %d, want %s", code, args[0])
	}
}
