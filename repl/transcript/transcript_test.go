package transcript

import (
	"encoding/xml"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/whypend/whypend/alloc/pool"
	"github.com/whypend/whypend/render"
	"github.com/whypend/whypend/scenarios/source"
)

// echo prints its command, with a line break for each bar.
func echo(command string) Reply {
	switch command {
	case "false":
		return Reply{Refuted: "it is false"}
	case "nonsense":
		return Reply{Err: errors.New("unknown key")}
	}
	return Reply{Output: strings.ReplaceAll(command, "|", "\n") + "\n"}
}

// suiteOf writes files, given as name and then text, in a new current folder.
func suiteOf(t *testing.T, files ...string) Suite {
	t.Helper()
	t.Chdir(t.TempDir())
	for i := 0; i < len(files); i += 2 {
		if err := errors.Join(os.MkdirAll(filepath.Dir(files[i]), 0o755), os.WriteFile(files[i], []byte(files[i+1]), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	return Suite{Paths: []string{"."}, Open: func(*pool.Task, string) Runner { return echo }}
}

func TestUpdate(t *testing.T) {
	for _, tc := range []struct {
		name, before string
		status       status
		after        string // if the file changes
	}{
		{"equal output", "# note\n> a|b\na\n# between\nb\n\n", passed, ""},
		{"what editors change", "\ufeff>a||b\r\na  \r\n\r\nb", passed, ""},
		{"missing output", "> a\n> b\n", updated, "> a\na\n> b\nb\n"},
		{"a lost blank line", "> a||b\na\nb\n", updated, "> a||b\na\n\nb\n"},
		{"comments stay", "# top\n> a\nx\n# in\ny\n\n# next\n> b\nb\n", updated, "# top\n> a\na\n# in\n\n# next\n> b\nb\n"},
		{"CRLF stays", "> a\r\nx\r\n", updated, "> a\r\na\r\n"},
		{"output that looks like more", `> #a|> b|\c` + "\n", updated, `> #a|> b|\c` + "\n\\#a\n\\> b\n\\\\c\n"},
		{"a false claim is never accepted", "> a\n> false\nit is false\n", failed, ""},
		{"nor a malformed one", "> a\n> nonsense\n", broken, ""},
	} {
		t.Run(tc.name, func(t *testing.T) {
			suite := suiteOf(t, "a.wp", tc.before)
			suite.Update = true
			report, err := suite.Run(nil)
			if err != nil || report.Cases[0].Status != tc.status {
				t.Fatalf("got %+v, %v; want status %s", report, err, tc.status)
			}
			if tc.after == "" {
				tc.after = tc.before
			}
			if got, _ := os.ReadFile("a.wp"); string(got) != tc.after {
				t.Errorf("the file is %q, want %q", got, tc.after)
			}
		})
	}
}

func TestReport(t *testing.T) {
	suite := suiteOf(t, "z.wp", "> a\na\n", "sub/b,1.WP", "# note\n> 5%\nx\x1b\n> false\n", ".git/c.wp", "junk", "notes.txt", "junk")
	suite.Paths = append(suite.Paths, "z.wp")
	report, err := suite.Run(nil)
	if err != nil {
		t.Fatal(err)
	}
	report.Annotate = true
	var text, junit strings.Builder
	if err := errors.Join(render.Text(&text, render.Style{}, report), report.JUnit(&junit)); err != nil {
		t.Fatal(err)
	}
	want := `--- FAIL: sub/b,1.WP
    sub/b,1.WP:2: 5%: the output differs
    sub/b,1.WP:4: false: it is false
    --- sub/b,1.WP (expected)
    +++ sub/b,1.WP (actual)
    @@ -1,4 +1,4 @@
     # note
     > 5%
    -x\x1b
    +5%
     > false
::error file=sub/b%2C1.WP,line=2::5%25: the output differs%0A--- sub/b,1.WP (expected)%0A+++ sub/b,1.WP (actual)%0A` +
		`@@ -1,4 +1,4 @@%0A # note%0A > 5%25%0A-x\x1b%0A+5%25%0A > false%0A
::error file=sub/b%2C1.WP,line=4::false: it is false
ok        z.wp
FAIL: 1 test passed, 1 failed
`
	if diff := cmp.Diff(want, text.String()); diff != "" {
		t.Error(diff)
	}
	var read struct {
		Suite junitSuite `xml:"testsuite"`
	}
	if err := xml.Unmarshal([]byte(junit.String()), &read); err != nil || read.Suite.Failures != 1 || !strings.Contains(read.Suite.Cases[0].Failure.Text, "+5%") {
		t.Errorf("%v, in %s", err, &junit)
	}
}

func TestSuitesThatTestNothing(t *testing.T) {
	for _, tc := range []struct{ name, file, text, match, want string }{
		{"no transcript", "README", "", "", "no *.wp file under ."},
		{"no match", "a.wp", "> a\n", "b", `matches "b"`},
		{"no command", "a.wp", "# later\n", "", "a.wp:1: there is nothing to test"},
		{"a script", "a.wp", "\nload x\n", "", `a.wp:2: expected "> COMMAND"`},
		{"a malformed claim", "a.wp", "\n> nonsense\n", "", "a.wp:2: unknown key"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			suite := suiteOf(t, tc.file, tc.text)
			suite.Match = regexp.MustCompile(tc.match)
			report, err := suite.Run(nil)
			if err = errors.Join(err, report.Err()); err == nil || !strings.Contains(err.Error(), tc.want) {
				t.Errorf("the error is %v; want one with %q", err, tc.want)
			}
		})
	}
}

// Whatever a file and its commands' output hold, an update passes and a second one changes nothing.
func FuzzUpdate(f *testing.F) {
	f.Add("# note\n> a\nx\n\n# next\n> b\r\n", "#one\n\n> two \n\\three")
	f.Fuzz(func(t *testing.T, text, output string) {
		first, err := Parse(source.File{Name: "a.wp", Text: []byte(text)})
		if err != nil {
			return
		}
		run := func(string) Reply { return Reply{Output: output} }
		_, first = first.Run(run)
		second, err := Parse(source.File{Name: "a.wp", Text: []byte(first.String())})
		if err != nil {
			t.Fatal(err)
		}
		if result, second := second.Run(run); result.Status != passed || second.String() != first.String() {
			t.Errorf("%q became %q: %+v", first, second, result)
		}
	})
}

// The sample is a promise to those who keep transcripts: it is never rewritten.
func TestVersion1IsStillRead(t *testing.T) {
	file, err := source.Read("testdata/version1.txt")
	if err != nil {
		t.Fatal(err)
	}
	sample, err := Parse(file)
	if err != nil {
		t.Fatal(err)
	}
	outputs := map[string]string{
		"load lab.yaml":              "warning: a warning is output too\nLoaded.\n",
		"expect job 1 state=running": "",
		"show":                       "# not a comment\n> not a command\n\\ a backslash\n\n  indented, after a blank line\n",
	}
	result, actual := sample.Run(func(line string) Reply {
		defer delete(outputs, line)
		return Reply{Output: outputs[line]}
	})
	if len(result.Failures) > 0 || len(outputs) > 0 || actual.String() != string(file.Text) {
		t.Errorf("failures: %v; never run: %q; written again as:\n%s", result.Failures, outputs, actual.String())
	}
}
