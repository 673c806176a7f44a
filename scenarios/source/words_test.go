package source_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/whypend/whypend/scenarios/source"
)

func TestJoinedWordsReachAShellUnchanged(t *testing.T) {
	words := []string{"plain=1", "", "a b", "it's", `"$HOME"`, "n[1-2]", "*", "a;b|c&d", "`id`", `back\slash`, "#", "~"}
	out, err := exec.Command("sh", "-c", `printf '%s\n' `+source.Join(words...)).Output()
	if got := strings.Split(strings.TrimSuffix(string(out), "\n"), "\n"); err != nil || !slices.Equal(got, words) {
		t.Errorf("the shell read %q, %v; want %q", got, err, words)
	}
}
