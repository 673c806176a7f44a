package repl

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/whypend/whypend/render"
	"github.com/whypend/whypend/repl/transcript"
	"github.com/whypend/whypend/scenarios"
	"github.com/whypend/whypend/scenarios/source"
)

// checkTranscript runs a transcript in a fresh shell, and returns its text as it should be.
func checkTranscript(t *testing.T, name, text string) string {
	t.Helper()
	parsed, err := transcript.Parse(source.File{Name: name, Text: []byte(text)})
	if err != nil {
		t.Fatal(err)
	}
	result, actual := parsed.Run(runnerIn(filepath.Dir(name)))
	if *update && result.Updatable() {
		return actual.String()
	}
	if len(result.Failures) > 0 {
		var report strings.Builder
		_ = render.Text(&report, render.Style{}, result)
		t.Errorf("if this is meant, go test ./repl -update accepts it:\n%s", &report)
	}
	return text
}

// checkFiles gives the text of each file that the patterns match to check, and keeps what that returns.
func checkFiles(t *testing.T, check func(t *testing.T, name, text string) string, patterns ...string) {
	t.Helper()
	for _, pattern := range patterns {
		names, _ := filepath.Glob(pattern)
		if len(names) == 0 {
			t.Errorf("no file matches %s", pattern)
		}
		for _, name := range names {
			t.Run(filepath.Base(name), func(t *testing.T) {
				t.Parallel()
				text, err := os.ReadFile(name)
				if err != nil {
					t.Fatal(err)
				}
				if checked := check(t, name, string(text)); checked != string(text) {
					if err := os.WriteFile(name, []byte(checked), 0o600); err != nil {
						t.Fatal(err)
					}
				}
			})
		}
	}
}

func TestTranscripts(t *testing.T) {
	checkFiles(t, checkTranscript, "../scenarios/examples/*.wp", "../cmd/whypend/testdata/*.wp")
}

func TestEveryExampleHasATranscript(t *testing.T) {
	for _, example := range scenarios.Examples() {
		text, err := os.ReadFile("../scenarios/examples/" + example.Name + ".wp")
		if err != nil || !strings.Contains(string(text), "> load example:"+example.Name) {
			t.Errorf("no transcript loads example:%s: %v", example.Name, err)
		}
	}
}

func TestWhatEachExampleSuggestsCanBeRun(t *testing.T) {
	checkFiles(t, func(t *testing.T, name, text string) string {
		try := regexp.MustCompile(`(?m)^# Try: (.*)$`).FindStringSubmatch(text)
		switch {
		case try == nil:
			t.Error(`it has no "# Try:" line`)
		case !strings.Contains(text, "fault: hang"):
			mustRun(t, "", "load "+name+"; "+try[1])
		}
		return text
	}, "../scenarios/examples/*.yaml")
}

func TestTheLibraryPageShowsTheCompiledExample(t *testing.T) {
	page, err := os.ReadFile("../docs/library.md")
	code, codeErr := os.ReadFile("../scenarios/example_test.go")
	if _, example, _ := bytes.Cut(code, []byte("func ExampleLoad")); err != nil || codeErr != nil || len(example) == 0 || !bytes.Contains(page, example) {
		t.Error("docs/library.md does not show ExampleLoad as it is", err, codeErr)
	}
}

// Every block of the manual that is fenced as whypend is a transcript.
func TestManualExamples(t *testing.T) {
	block := regexp.MustCompile("(?ms)^```whypend\r?\n(.*?)^```")
	checkFiles(t, func(t *testing.T, name, text string) string {
		checked, done := "", 0
		for _, match := range block.FindAllStringSubmatchIndex(text, -1) {
			start, end := match[2], match[3]
			if filepath.Base(name) == "guide-admin.md" && strings.Contains(text[start:end], "\nerror: ") && !*update {
				t.Errorf("a recipe fails:\n%s", text[start:end])
			}
			// Blank lines above the block give its lines the numbers that they have on the page.
			above := strings.Repeat("\n", strings.Count(text[:start], "\n"))
			checked += text[done:start] + strings.TrimPrefix(checkTranscript(t, name, above+text[start:end]), above)
			done = end
		}
		return checked + text[done:]
	}, "../*.md", "../docs/*.md")
}

func TestARecordedTranscriptPassesFromItsOwnFolder(t *testing.T) {
	dir := t.TempDir()
	if err := os.Mkdir(filepath.Join(dir, "tests"), 0o700); err != nil {
		t.Fatal(err)
	}
	runnerIn(dir)("load example:backfill; save lab.yaml")
	run := runnerIn(dir)
	run("no such command")
	said := run("load lab.yaml; step; save later.yaml; expect job 4 state=running; record tests/a.wp").Output
	name := filepath.Join(dir, "tests", "a.wp")
	text, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(said)
	}
	if !strings.HasPrefix(string(text), "> load ../lab.yaml\n") || !strings.Contains(string(text), "job 4 (di) started") || strings.Contains(string(text), "later") {
		t.Errorf("the transcript is\n%s", text)
	}
	checkTranscript(t, name, string(text))
}

func TestOnlyAnExpectCanFailWhateverTheOutput(t *testing.T) {
	for _, tc := range []struct {
		line               string
		refuted, malformed bool
	}{
		{line: "expect job 104 state=pending"},
		{line: "job 9999"},
		{line: "expect job 104 state=running", refuted: true},
		{line: "step; expect record 104 outcome.placed=true", refuted: true},
		{line: "expect job 104 sate=pending", malformed: true},
		{line: "expect job 9999 state=pending", malformed: true},
		{line: "expect jbo 104 state=pending", malformed: true},
		{line: "load missing.yaml; expect job 104 state=pending", malformed: true},
	} {
		t.Run(tc.line, func(t *testing.T) {
			if reply := runnerIn("")(tc.line); (reply.Refuted != "") != tc.refuted || (reply.Err != nil) != tc.malformed {
				t.Errorf("got %+v", reply)
			}
		})
	}
}

func TestATranscriptHasNoEnvironment(t *testing.T) {
	t.Setenv("SBATCH_PARTITION", "gpu")
	reply := runnerIn("../cmd/whypend/testdata")("load why/slurm.yaml; sbatch -t 10")
	if !strings.Contains(reply.Output, "to partition cpu") || strings.Contains(reply.Output, "SBATCH") {
		t.Error(reply.Output)
	}
}
