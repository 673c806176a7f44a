package trace_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/whypend/whypend/arena"
	"github.com/whypend/whypend/trace"
)

func TestEveryFieldOfAnEntrySurvivesTheArena(t *testing.T) {
	entry := trace.Entry{Type: trace.AttemptReasons, Depth: 2, Path: trace.Path{{trace.PathAlternative, 1, 2}, {trace.PathMember, 3, 4}},
		Number: 5, Of: 6, Last: 7, Tasks: 8, MaxTasks: 9, Units: 10, Result: trace.Unmet, Plan: []trace.Run{{11, 12}, {13, 14}},
		Hosts: "n[1-2]", Count: 15, Verdicts: trace.Shortfall | trace.Limit, Phase: trace.PerHost, Tally: [...]int{1, 2, 3, 4, 5, 6}, Text: "mem",
		Reason: trace.Reason{trace.OverLimit, "mem", true, 1 << 40, -1, 16, "cap", "user ana", -17, 1 << 61}}
	want := []trace.Entry{entry, {}, entry}
	if diff := cmp.Diff(want, slices.Collect(trace.Restore(trace.Header{}, want, nil).Entries())); diff != "" {
		t.Error(diff)
	}
}

func TestEveryValueHasAName(t *testing.T) {
	for want, got := range map[string]string{"event": trace.Event.String(), "finalize_failed": trace.FinalizeFailed.String(),
		"running_since": trace.RunningSince.String(), "held": trace.Held.String(), "none_generated": trace.NoneGenerated.String(),
		"reconstructed": trace.Reconstructed.String(), "select,internal": strings.Join((trace.Select | trace.Internal).Names(), ",")} {
		if got != want {
			t.Errorf("%q is spelt %q", want, got)
		}
	}
}

func TestEntriesPastTheBoundOrTheArenaAreCounted(t *testing.T) {
	control := trace.Control{LineBound: trace.MinLineBound}
	bounded, starved := control.NewRecord(trace.Header{}), control.NewRecord(trace.Header{})
	starved.Starve()
	for range 60 {
		bounded.Add(trace.Entry{Type: trace.Host})
		starved.Add(trace.Entry{Type: trace.Host})
	}
	if bounded.Len() != 50 || bounded.Counters.OmittedLines != 10 || bounded.Incomplete {
		t.Errorf("under the bound: %d stored, %+v", bounded.Len(), bounded.Header)
	}
	if starved.Len() != 0 || starved.Counters.OmittedLines != 60 || !starved.Incomplete {
		t.Errorf("with no arena: %d stored, %+v", starved.Len(), starved.Header)
	}
}

func TestTheShelfDropsTheOldestAndTheirChunksAreReused(t *testing.T) {
	control, text := trace.Control{Chunks: arena.NewFreeList()}, strings.Repeat("x", 8<<10)
	var shelf trace.Shelf
	const records = 80
	for session := range records {
		record := control.NewRecord(trace.Header{Session: session})
		for range 500 {
			record.Add(trace.Entry{Text: text})
		}
		shelf.Keep(record)
	}
	kept := shelf.Records()
	if shelf.Bytes() > trace.ShelfBytes || shelf.Dropped() == 0 || kept[0].Session != shelf.Dropped() || kept[len(kept)-1].Session != records-1 {
		t.Errorf("%d bytes are kept, of sessions %d on; %d were dropped", shelf.Bytes(), kept[0].Session, shelf.Dropped())
	}
	if control.Chunks.Stats().Hits == 0 {
		t.Error("no chunk was reused")
	}
}
