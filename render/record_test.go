package render

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/whypend/whypend/trace"
)

// A type without a case of its own would get the words of another.
func TestEveryTypeOfEntryHasItsOwnWords(t *testing.T) {
	seen := map[string]string{"": "nothing"}
	for kind, name := range trace.TypeNames() {
		if trace.Type(kind) == trace.Event { // it is its reason alone, as a host's row is
			continue
		}
		text := entryText(&trace.Entry{Type: trace.Type(kind), Number: 1, Reason: trace.Reason{Kind: trace.Short}}, 0)
		if other, taken := seen[text]; taken {
			t.Errorf("%s reads like %s: %q", name, other, text)
		}
		seen[text] = name
	}
}

func sampleRecord(refusals int) *trace.Record {
	record := (&trace.Control{LineBound: trace.MinLineBound}).NewRecord(trace.Header{Job: "7", User: "ana", Session: 1, Position: 2, Policy: "first"})
	record.Add(trace.Entry{Type: trace.PosBegin, Number: 1, Tasks: 8})
	record.Add(trace.Entry{Type: trace.PosSummary, Verdicts: trace.Select, Count: 12, Hosts: "cpu[01-12]",
		Reason: trace.Reason{Kind: trace.HostState, By: "drain", Detail: "two\nlines"}})
	for i := range refusals {
		record.Add(trace.Entry{Type: trace.PosSummary, Verdicts: trace.Shortfall, Count: 1, Hosts: fmt.Sprint("g", i),
			Reason: trace.Reason{Kind: trace.Short, Resource: "gpu", Need: 2}})
	}
	record.Add(trace.Entry{Type: trace.Host, Hosts: "g9", Verdicts: trace.Accepted})
	return record
}

func TestRecordText(t *testing.T) {
	want := `job 7 (ana)  session 1 at 0s, position 2, pick first
  position 1: 8 tasks
    12 not selected  cpu[01-12]  drained: two\nlines
     1 short         g0          gpu: needs 2, 0 free
    g9 accepted
pending.
`
	if diff := cmp.Diff(want, textOf(t, Style{}, NewRecord(sampleRecord(1)))); diff != "" {
		t.Error(diff)
	}
	text := textOf(t, Style{Width: 20}, NewRecord(sampleRecord(60)))
	if strings.Count(text, "\n") != trace.MinLineBound+3 || !strings.Contains(text, "13 more lines past the bound of 50") {
		t.Errorf("want a header, 50 entries, a count of the rest and an outcome; got\n%s", text)
	}
}

func TestAHostEntryAlwaysHasAPhase(t *testing.T) {
	got, err := json.Marshal(NewRecord(sampleRecord(0)).Entries[2])
	if want := `{"type":"host","depth":1,"path":[],"verdicts":["accepted"],"text":"g9 accepted","host":"g9","phase":null}`; err != nil || string(got) != want {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
}

func BenchmarkPrint200Records(b *testing.B) {
	record := sampleRecord(12)
	for b.Loop() {
		_ = Text(io.Discard, Style{}, drawing(func(p *Printer) {
			for range 200 {
				NewRecord(record).Text(p)
			}
		}))
	}
}

func TestRecordsViewedOneByOnePrintTheSame(t *testing.T) {
	records := []*trace.Record{sampleRecord(1), sampleRecord(3)}
	printed := func(v Advance) string {
		var out strings.Builder
		if err := JSON(&out, "step", v); err != nil {
			t.Fatal(err)
		}
		return out.String() + textOf(t, Style{}, v)
	}
	want := printed(Advance{Records: NewRecords(records).Records})
	for viewed := range records {
		if diff := cmp.Diff(want, printed(Advance{Records: NewRecords(records[:viewed]).Records}.WithRecords(records[viewed:], PrintAll))); diff != "" {
			t.Errorf("with %d viewed at once: %s", viewed, diff)
		}
	}
}
