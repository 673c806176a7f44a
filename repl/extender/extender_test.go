package extender

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/whypend/whypend/alloc/pool"
	"github.com/whypend/whypend/cluster"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// scripted starts an extender that logs each request and then runs reply.
func scripted(t *testing.T, reply string) *Extender {
	t.Helper()
	program := filepath.Join(t.TempDir(), "filter")
	script := "#!/bin/sh\nwhile read -r request; do\nprintf '%s\\n' \"$request\" >> \"$0.log\"\n" + reply + "\ndone\n"
	must(t, os.WriteFile(program, []byte(script), 0o755))
	e, err := Start(program)
	must(t, err)
	t.Cleanup(e.Close)
	return e
}

func requests(e *Extender) []string {
	log, _ := os.ReadFile(e.program + ".log") // there is none before the first request
	return strings.Fields(string(log))
}

func awaitRequests(t *testing.T, e *Extender, n int) {
	t.Helper()
	for deadline := time.Now().Add(20 * time.Second); len(requests(e)) < n; time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("request %d never came", n)
		}
	}
}

func askFor(e *Extender, task *pool.Task, job int64) (map[string]string, error) {
	return e.Reject(task, cluster.WholeJob(job), "ana", "gpu", "", []string{"n1", "n2"})
}

func TestAnswersAreRemembered(t *testing.T) {
	for _, tc := range []struct{ name, reply, want string }{
		{"a rejection", `echo '{"reject": {"n1": "bad fan"}}'`, "map[n1:bad fan] <nil>"},
		{"no rejection, with CRLF", `printf '{"reject": {}}\r\n'`, "map[] <nil>"},
		{"an empty object", `echo '{}'`, "map[] <nil>"},
		{"an empty reason", `echo '{"reject": {"n1": ""}}'`, "map[n1:no reason given] <nil>"},
		{"an answer and then an exit", `printf '{"reject": {"n2": "x"}}'; exit`, "map[n2:x] <nil>"},
		{"nonsense", "echo nonsense", `filter: answered "nonsense"; expected {"reject"`},
		{"null", "echo null", `answered "null"`},
		{"a misspelt key", `echo '{"rejected": {"n1": "x"}}'`, "expected"},
		{"a list of hosts", `echo '{"reject": ["n1"]}'`, "expected"},
		{"death", "exit 3", "ended without an answer (exit status 3)"},
		{"death, with a child on the pipe", "sleep 60 & exit 3", "ended without an answer (exit status 3)"},
		{"a closed output", "exec sleep 60 >&-", "closed its output"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			e := scripted(t, tc.reply)
			var askers sync.WaitGroup
			for range 4 {
				askers.Go(func() {
					if got := fmt.Sprint(askFor(e, nil, 7)); !strings.Contains(got, tc.want) {
						t.Errorf("got %s, want %s", got, tc.want)
					}
				})
			}
			askers.Wait()
			if got := requests(e); len(got) != 1 {
				t.Errorf("asked %q, want one request", got)
			}
		})
	}
}

func TestEachArgumentMakesANewQuestion(t *testing.T) {
	e := scripted(t, "echo {}")
	element := cluster.JobID{Number: 12, Element: 3}
	questions := []struct {
		job                      cluster.JobID
		user, queue, requirement string
		hosts                    []string
	}{
		{element, "ana", "gpu", "", []string{"n1", "n2"}},
		{cluster.WholeJob(12), "ana", "gpu", "", []string{"n1", "n2"}},
		{element, "bo", "gpu", "", []string{"n1", "n2"}},
		{element, "ana", "cpu", "", []string{"n1", "n2"}},
		{element, "ana", "gpu", "select[ib]", []string{"n1", "n2"}},
		{element, "ana", "gpu", "", []string{"n1n2"}},
	}
	for _, q := range append(questions, questions...) {
		_, err := e.Reject(nil, q.job, q.user, q.queue, q.requirement, q.hosts)
		must(t, err)
	}
	const first = `{"job":{"id":"12[3]","user":"ana","queue":"gpu","name":"","account":"","qos":"","time":null,"request":{"slots":0,"mem":0,"gpu":0,"requirement":""}},"hosts":["n1","n2"]}`
	if got := requests(e); len(got) != len(questions) || got[0] != first {
		t.Errorf("asked %q, want %d requests starting with %s", got, len(questions), first)
	}
}

func TestAStrayLineDoesNotAnswerTheNextQuestion(t *testing.T) {
	e := scripted(t, `case $request in *'"1"'*) echo hello; echo '{"reject": {"n1": "for job 1"}}';; *) echo {};; esac`)
	if _, err := askFor(e, nil, 1); err == nil {
		t.Error("a greeting passed for an answer")
	}
	if rejected, err := askFor(e, nil, 2); len(rejected) != 0 || err != nil {
		t.Errorf("job 2 got %v, %v", rejected, err)
	}
}

func TestAHungQuestion(t *testing.T) {
	e := scripted(t, `case $request in *'"2"'*) [ -e "$0.hung" ] || { : > "$0.hung"; echo hung >> "$0.log"; sleep 60; };; esac; echo {}`)
	p := pool.New("test", 2)
	defer p.Close()
	submitter, err := p.Submitter()
	must(t, err)
	// start asks on the pool, and returns a function that abandons the question.
	start := func(job int64) (abandon func()) {
		started, result := make(chan struct{}), make(chan error, 1)
		h, err := submitter.Submit("ask", func(task *pool.Task) error {
			close(started)
			_, err := askFor(e, task, job)
			result <- err
			return nil
		})
		must(t, err)
		<-started
		return func() {
			h.Abandon()
			if err := <-result; !errors.Is(err, pool.ErrAbandoned) {
				t.Errorf("job %d: got %v, want it abandoned", job, err)
			}
		}
	}

	_, err = askFor(e, nil, 1)
	must(t, err)
	abandonHung := start(2)
	awaitRequests(t, e, 3)
	_, err = askFor(e, nil, 1) // remembered, so it does not wait
	must(t, err)
	start(3)() // abandoned while it waits its turn
	abandonHung()
	_, err = askFor(e, nil, 2) // forgotten, and a new process answers
	must(t, err)
}

func TestCloseEndsAHungQuestion(t *testing.T) {
	e := scripted(t, "sleep 60")
	result := make(chan error)
	go func() {
		_, err := askFor(e, nil, 1)
		result <- err
	}()
	awaitRequests(t, e, 1)
	e.Close()
	_, later := askFor(e, nil, 2)
	if hung := <-result; !errors.Is(hung, errClosed) || !errors.Is(later, errClosed) {
		t.Errorf("the hung question got %v and a later one %v", hung, later)
	}
}

func TestStartSaysWhatIsWrong(t *testing.T) {
	plain := filepath.Join(t.TempDir(), "plain")
	must(t, os.WriteFile(plain, nil, 0o644))
	for _, tc := range []struct{ name, program, want string }{
		{"a bare name", "site-filter.py", "write ./site-filter.py"},
		{"no such file", plain + "x", "cannot start: no such file"},
		{"not executable", plain, "cannot start: permission denied"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			if _, err := Start(tc.program); !strings.Contains(fmt.Sprint(err), tc.want) {
				t.Errorf("got %v, want %s", err, tc.want)
			}
		})
	}
}

func TestTheExample(t *testing.T) {
	if _, err := exec.LookPath("python3"); err != nil {
		t.Skip(err)
	}
	e, err := Start("../../docs/examples/extender.py")
	must(t, err)
	defer e.Close()
	for user, want := range map[string]map[string]string{"ana": {"gpu01": "kept for bo"}, "bo": {}} {
		got, err := e.Reject(nil, cluster.WholeJob(1), user, "gpu", "", []string{"gpu01", "gpu03"})
		if err != nil || !maps.Equal(got, want) {
			t.Errorf("%s: got %v, %v; want %v", user, got, err, want)
		}
	}
}

func FuzzParseAnswer(f *testing.F) {
	for _, seed := range []string{`{"reject": {"n1": "bad fan", "n2": null}}`, `{}`, `{"reject": null}`, `[1]`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, line []byte) {
		rejected, err := parseAnswer(line)
		if err != nil {
			return
		}
		printed, err := json.Marshal(map[string]map[string]string{"reject": rejected})
		must(t, err)
		if again, err := parseAnswer(printed); err != nil || !maps.Equal(again, rejected) {
			t.Errorf("%s reads back as %v, %v", printed, again, err)
		}
	})
}
