package diff

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/whypend/whypend/trace"
)

type contents struct {
	Header  trace.Header
	Entries []trace.Entry
}

func contentsOf(records []*trace.Record) (all []contents) {
	for _, r := range records {
		all = append(all, contents{r.Header, slices.Collect(r.Entries())})
	}
	return all
}

// everyFact is a record in which no field is zero.
func everyFact() *trace.Record {
	reason := trace.Reason{Kind: trace.Promised, Resource: "mem", Size: true, Need: 1, Free: 2, Max: 3, By: "4", Detail: "<five>", At: 6, Until: 7}
	entry := trace.Entry{Type: trace.AttemptReasons, Depth: 2, Path: trace.Path{{Kind: trace.PathAlternative, I: 1, N: 2}, {Kind: trace.PathMember, I: 3, N: 4}},
		Number: 5, Of: 6, Last: 7, Tasks: 8, MaxTasks: 9, Units: 10, Result: trace.ScanError, Plan: []trace.Run{{Tasks: 11, Hosts: 12}},
		Hosts: "n[1-2]", Count: 13, Verdicts: trace.Shortfall | trace.Limit, Phase: trace.PerHost, Tally: [...]int{1, 2, 3, 4, 5, 6}, Reason: reason, Text: "text"}
	return trace.Restore(trace.Header{Job: "12[3]", Selector: trace.Selector{Number: 12, Element: 3}, User: "ana", Kind: trace.Reconstructed,
		Was: trace.InternalError, Reason: reason, Level: trace.Full, Session: 1, Time: 2, Epoch: 3, Position: 4, Policy: "pack", LineBound: 50, Incomplete: true,
		Counters: trace.Counters{PlansTried: 1, PlansDiscarded: 2, ReqsNoneGenerated: 3, ReqsAllDiscarded: 4, ReqsNonePlaced: 5, HostEvals: entry.Tally, OmittedLines: 6},
		Outcome:  trace.Outcome{Placed: true, Hosts: []string{"n1"}, HostsTotal: 2, Reasons: []trace.Entry{entry}}}, []trace.Entry{entry}, nil)
}

func exportText(t testing.TB, records ...*trace.Record) string {
	t.Helper()
	var text strings.Builder
	if err := Export(&text, records); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

// The sample is a promise to those who have kept exports: it is never rewritten.
func TestVersion1IsStillRead(t *testing.T) {
	sample, err := os.ReadFile("testdata/version1.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"the stored sample":         string(sample),
		"with CRLF and blank lines": strings.ReplaceAll(string(sample), "\n", "\r\n\r\n"),
		"with a later field":        strings.Replace(string(sample), `"user"`, `"later":[1],"user"`, 1),
		"a fresh export":            exportText(t, everyFact()),
	} {
		t.Run(name, func(t *testing.T) {
			records, err := Import("a.jsonl", strings.NewReader(text))
			if err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(contentsOf([]*trace.Record{everyFact()}), contentsOf(records)); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestBadExports(t *testing.T) {
	good := exportText(t, everyFact())
	for _, tc := range []struct{ name, text, want string }{
		{"empty", "\n", "a.jsonl:1: the file is empty"},
		{"another file", `{"command":"step"}`, "a.jsonl:1: expected a file written by trace export"},
		{"a later version", strings.Replace(good, `"version":1`, `"version":2`, 1), "a.jsonl:1: the export is of version 2"},
		{"cut within a line", good[:len(good)/2], "a.jsonl:2: expected a record as one line of JSON"},
		{"cut between lines", good[:strings.Index(good, "\n")], "a.jsonl:1: the file ends after 0 of its 1 records"},
		{"an unknown kind", strings.ReplaceAll(good, "promised", "pledged"), `a.jsonl:2: unknown reason "pledged"`},
		{"a word for a number", strings.Replace(good, `"session":1`, `"session":"1"`, 1), "a.jsonl:2: expected a record, but found string"},
		{"a vast depth", strings.ReplaceAll(good, `"depth":2`, `"depth":9999999999`), "a.jsonl:2: depth is"},
		{"no job", good + "{}", "a.jsonl:3: "},
	} {
		t.Run(tc.name, func(t *testing.T) {
			if _, err := Import("a.jsonl", strings.NewReader(tc.text)); err == nil || !strings.HasPrefix(err.Error(), tc.want) {
				t.Errorf("the error is %v; want %q", err, tc.want)
			}
		})
	}
}

// decision records a job of one position that goes to a host, or with "" to none, after some hosts were short.
func decision(job string, session int, short, host string) *trace.Record {
	r := (&trace.Control{}).NewRecord(trace.Header{Job: job, Session: session, Time: int64(session), Position: int(job[0])})
	r.Add(trace.Entry{Type: trace.PlanBegin, Number: 1})
	r.Add(trace.Entry{Type: trace.PosBegin, Number: 1})
	if short != "" {
		r.Add(trace.Entry{Type: trace.PosSummary, Verdicts: trace.Shortfall, Hosts: short, Reason: trace.Reason{Kind: trace.Short}})
	}
	if host != "" {
		r.Add(trace.Entry{Type: trace.PosEnd, Number: 1, Result: trace.Met, Hosts: host})
		r.Outcome = trace.Outcome{Placed: true, Hosts: []string{host}, HostsTotal: 1}
	}
	return r
}

func cutShort(r *trace.Record) *trace.Record {
	r.Counters.OmittedLines = r.Len() - 2
	return trace.Restore(r.Header, slices.Collect(r.Entries())[:2], nil)
}

func splitHosts(list string) []string { return strings.Split(list, ",") }

func gist(r Report) string {
	if r.First == nil {
		return fmt.Sprintf("same, %d cut", r.Cut)
	}
	text := fmt.Sprintf("job %s, %d later", r.First.Either().Job, len(r.Later))
	if host := r.First.Host; host != nil {
		text += fmt.Sprintf(", %s now accepted: %t", host.Host, host.NowAccepted)
	}
	if r.First.SameOutcome {
		text += ", same outcome"
	}
	return text + [...]string{"", ", hidden by the bound", ", hidden by the summary"}[r.First.Hidden]
}

func TestCompare(t *testing.T) {
	type run = []*trace.Record
	for _, tc := range []struct {
		name          string
		before, after run
		want          string
	}{
		{"the order of the file does not count", run{decision("1", 1, "", "a"), decision("2", 1, "a", "")},
			run{decision("2", 1, "a", ""), decision("1", 1, "", "a")}, "same, 0 cut"},
		{"a host is lost", run{decision("1", 1, "a", "b")}, run{decision("1", 1, "a,b", "")}, "job 1, 0 later, b now accepted: false"},
		{"a host is gained", run{decision("1", 1, "a,b", "c")}, run{decision("1", 1, "a", "b")}, "job 1, 0 later, b now accepted: true"},
		{"an outcome goes before an earlier reason", run{decision("1", 1, "a", ""), decision("2", 1, "", "a"), decision("1", 2, "", "a")},
			run{decision("1", 1, "b", ""), decision("2", 1, "a", "b"), decision("1", 3, "", "a")}, "job 2, 1 later, a now accepted: false"},
		{"only a reason", run{decision("1", 1, "a", "")}, run{decision("1", 1, "b", "")}, "job 1, 0 later, same outcome"},
		{"a record is missing", run{decision("1", 1, "", "a")}, nil, "job 1, 0 later"},
		{"another order of hosts", run{decision("1", 1, "", "a")}, run{decision("1", 1, "", "b")}, "job 1, 0 later"},
		{"a cut hostlist", run{decision("1", 1, "", "b")}, run{decision("1", 1, "a,...", "c")}, "job 1, 0 later, hidden by the summary"},
		{"a bound hides the verdict", run{decision("1", 1, "", "a")}, run{cutShort(decision("1", 1, "a", "b"))}, "job 1, 0 later, hidden by the bound"},
		{"a bound is no difference", run{decision("1", 1, "a", "b")}, run{cutShort(decision("1", 1, "a", "b"))}, "same, 1 cut"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			if got := gist(Compare(tc.before, tc.after, splitHosts)); got != tc.want {
				t.Errorf("got %q, want %q", got, tc.want)
			}
		})
	}
}

func FuzzImport(f *testing.F) {
	f.Add([]byte(exportText(f, everyFact(), decision("1", 1, "a", "b"))))
	f.Fuzz(func(t *testing.T, text []byte) {
		first, err := Import("a.jsonl", bytes.NewReader(text))
		if err != nil {
			return
		}
		second, err := Import("b.jsonl", strings.NewReader(exportText(t, first...)))
		if err != nil {
			t.Fatal(err)
		}
		if report := Compare(first, second, splitHosts); report.First != nil {
			t.Errorf("it reads back different: %s", gist(report))
		}
		Compare(first, []*trace.Record{decision("1", 1, "", "a")}, splitHosts)
	})
}
