package live

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"testing"
	"time"

	"go.uber.org/goleak"
)

// stubborn ignores the signals that it can, and so does its child. Both keep
// standard output open for as long as they live.
const stubborn = `trap '' HUP INT TERM; sleep 60 & echo ready; wait`

const parentVariable = "WHYPEND_TEST_TETHER_PARENT"

func TestMain(m *testing.M) {
	if os.Getenv(parentVariable) == "" {
		goleak.VerifyTestMain(m)
		return
	}
	cmd := exec.Command("/bin/sh", "-c", stubborn)
	cmd.Stdout = os.Stdout
	if kill, err := Tether(cmd); err == nil {
		defer kill()
		_ = cmd.Wait()
	}
}

func TestNoProcessIsLeft(t *testing.T) {
	for _, tc := range []struct {
		name  string
		cmd   *exec.Cmd
		start func(*exec.Cmd) (end func(), err error)
	}{
		{"after kill", exec.Command("/bin/sh", "-c", stubborn), Tether},
		{"after SIGKILL of the parent", exec.Command(os.Args[0]), func(cmd *exec.Cmd) (func(), error) {
			cmd.Env = append(os.Environ(), parentVariable+"=1")
			return func() { _ = cmd.Process.Kill() }, cmd.Start()
		}},
	} {
		t.Run(tc.name, func(t *testing.T) {
			output, theirs, err := os.Pipe()
			must(t, err)
			defer func() { _ = output.Close() }()
			must(t, output.SetDeadline(time.Now().Add(20*time.Second)))
			tc.cmd.Stdout = theirs
			end, err := tc.start(tc.cmd)
			must(t, err)
			must(t, theirs.Close())
			_, err = bufio.NewReader(output).ReadString('\n')
			end()
			must(t, err)
			if _, err := io.ReadAll(output); err != nil {
				t.Errorf("a process still holds the pipe: %v", err)
			}
			_ = tc.cmd.Wait()
		})
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
