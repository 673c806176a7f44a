package repl

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestTabCompletes(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.MkdirAll(filepath.Join("my site", "capture"), 0o700); err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	s := newShell(&out, &out)
	if err := s.runLine("load example:demo"); err != nil {
		t.Fatal(err)
	}
	for _, tc := range []struct{ name, typed, want string }{
		{"a command", "reser", "vations "},
		{"a second word", "trace le", "vel "},
		{"after a semicolon", "step; rew", "ind "},
		{"pending jobs", "hold 10", "4 |5 |6 |7 |8 "},
		{"held jobs", "release 1", "08 "},
		{"a job after a flag", "trace show --session 2 9", "8 |9 "},
		{"a selector", "trace on job 9", "9 "},
		{"hosts", "hosts gpu0", "1 |2 |3 |4 "},
		{"a kind", "modify li", "mit "},
		{"a name", "modify limit ", "students "},
		{"a key", "modify job 104 slo", "ts="},
		{"a policy value", "set backfill c", "onservative "},
		{"set user and the keys", "set u", "ser "},
		{"a flag", "jobs --sta", "te "},
		{"a flag's value", "jobs --state p", "ending "},
		{"an example", "load example:dem", "o "},
		{"a folder with a space", "load my", `\ site/`},
		{"inside it", `load my\ site/c`, "apture/"},
		{"too many arguments", "job 104 1", ""},
		{"an unknown command", "frob ", ""},
	} {
		t.Run(tc.name, func(t *testing.T) {
			endings, _ := (&tabKey{s}).Do([]rune(tc.typed), len(tc.typed))
			var got []string
			for _, ending := range endings {
				got = append(got, string(ending))
			}
			if got := strings.Join(got, "|"); got != tc.want {
				t.Errorf("%q completes with %q, want %q", tc.typed, got, tc.want)
			}
		})
	}
}

func TestTabWorksAfterEveryCommand(t *testing.T) {
	s := newShell(io.Discard, io.Discard)
	if err := s.runLine("load example:demo"); err != nil {
		t.Fatal(err)
	}
	for _, row := range s.table {
		for _, args := range []string{" ", " 104 "} {
			typed := row.name + args + "no-such-word"
			if endings, _ := (&tabKey{s}).Do([]rune(typed), len(typed)); len(endings) > 0 {
				t.Errorf("%q completes with %q", typed, endings)
			}
		}
	}
}
