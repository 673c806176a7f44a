package study_test

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/whypend/whypend/alloc"
	"github.com/whypend/whypend/alloc/explain"
	"github.com/whypend/whypend/alloc/pool"
	"github.com/whypend/whypend/alloc/sim"
	"github.com/whypend/whypend/alloc/sim/stats"
	"github.com/whypend/whypend/alloc/study"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/scenarios"
)

// load reads an example, or the text of a scenario.
func load(t testing.TB, source string) *cluster.State {
	t.Helper()
	if !strings.HasPrefix(source, "example:") {
		path := filepath.Join(t.TempDir(), "cluster.yaml")
		must(t, os.WriteFile(path, []byte(source), 0o600))
		source = path
	}
	state, _, err := scenarios.Load(t.Context(), source, scenarios.Options{})
	must(t, err)
	return state
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal(t *testing.T, want, got any) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateApprox(1e-4, 1e-9)); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

func waiting(t *testing.T, source string, until int64) (*stats.Report, *study.Waiting) {
	t.Helper()
	timeline, _, err := sim.NewTimeline(load(t, source)).Advance(sim.Goal{Until: until}, alloc.Options{})
	must(t, err)
	report := stats.Measure(timeline.State(), stats.Options{})
	w, err := study.WhereWaitingWent(timeline, report, alloc.Options{})
	must(t, err)
	return report, w
}

func TestWhereWaitingWent(t *testing.T) {
	for _, tc := range []struct {
		name, scenario string
		causes         []study.CauseTime
		idle           study.Idle
	}{
		{"a promise keeps what it needs, and the rest is stranded", `
hosts: [{name: n1, slots: 8}]
jobs: [{id: 1, slots: 5, time: 100s}, {id: 2, slots: 7, time: 1h}, {id: 3, slots: 2, time: 1h}]`,
			[]study.CauseTime{{Cause: "priority", Seconds: 100}, {Cause: "resources", Seconds: 100}},
			study.Idle{Used: 5.0 / 8, Promised: 2.0 / 8, Stranded: 1.0 / 8}},
		{"memory strands slots, but only on hosts that the job could use", `
policy: {backfill: greedy}
hosts: [{name: n1, slots: 4, mem: 8G}, {name: n2, slots: 2, mem: 1G}, {name: n3, slots: 2, state: down}]
jobs: [{id: 1, req: "rusage[mem=8G/host]", time: 1h}, {id: 2, req: "rusage[mem=8G/host]", time: 1h, submit: 30s}, {id: 3, hold: true}]`,
			[]study.CauseTime{{Cause: "held", Seconds: 100}, {Cause: "resources", Seconds: 70}},
			study.Idle{Used: 1.0 / 8, Offline: 2.0 / 8, Stranded: 0.7 * 3 / 8, Unwanted: (2 + 0.3*3) / 8}},
		{"maintenance to come keeps hosts empty", `
hosts: [{name: n1, slots: 4}]
reservations: [{name: m, hosts: all, start: 10m, end: 20m}]
jobs: [{id: 1, time: 5m}, {id: 2, time: 1h}]`,
			[]study.CauseTime{{Cause: "reservation", Seconds: 100}}, study.Idle{Used: 0.25, Reserved: 0.75}},
	} {
		t.Run(tc.name, func(t *testing.T) {
			_, w := waiting(t, tc.scenario, 100)
			tc.idle.Resource = "slots"
			equal(t, &study.Waiting{Interval: stats.Interval{To: 100}, Spacing: 1, Causes: tc.causes, Idle: []study.Idle{tc.idle}}, w)
		})
	}
}

func TestWaitingAddsUpToTheReport(t *testing.T) {
	for _, tc := range []struct {
		duration  string
		sampled   bool
		tolerance float64
	}{{"2d", false, 1e-9}, {"20d", true, 0.02}} {
		t.Run(tc.duration, func(t *testing.T) {
			report, w := waiting(t, `
hosts: [{name: "n[1-2]", slots: 4}]
workload: {seed: 1, rate: 5/h, duration: `+tc.duration+`, users: [ana], mix: [{slots: 1, time: 4h, runtime: {exponential: 1h}}, {slots: 3, time: 30m}]}`, cluster.Forever)
			var seconds float64
			for _, c := range w.Causes {
				seconds += float64(c.Seconds)
			}
			want := report.MeanWait * float64(report.Jobs)
			if w.Spacing > 1 != tc.sampled || math.Abs(seconds/want-1) > tc.tolerance || math.Abs(w.Idle[0].Used-report.Utilization) > tc.tolerance {
				t.Errorf("every %d s: %.0f s pending and %.4f used; the report has %.0f and %.4f", w.Spacing, seconds, w.Idle[0].Used, want, report.Utilization)
			}
		})
	}
}

func TestCompare(t *testing.T) {
	base := load(t, `
policy: {backfill: none}
hosts: [{name: n1, slots: 4}]
jobs: [{id: 1, user: ana, slots: 3, time: 100s}, {id: 2, user: bo, slots: 4, time: 10s}, {id: 3, user: cy, time: 300s}]`)
	variant := func(name string, change cluster.Change) study.Variant {
		state := base.Clone()
		_, err := state.Apply(change)
		must(t, err)
		return study.Variant{Name: name, State: state}
	}
	outcomes, err := study.Compare([]study.Variant{{Name: "as is", State: base.Clone()},
		variant("greedy", cluster.SetPolicy{Policy: cluster.Policy{Backfill: cluster.BackfillGreedy}}),
		variant("held", cluster.HoldJob{Job: cluster.WholeJob(3), Hold: true})}, study.Trial{Until: cluster.Forever}, alloc.Options{})
	must(t, err)
	equal(t, []study.UserShift{{User: "cy", Before: 110}}, outcomes[1].Gainers)
	equal(t, []study.UserShift{{User: "bo", Before: 100, After: 300}}, outcomes[1].Losers)
	// A job that never starts has no wait, and that is no gain.
	equal(t, []study.UserShift{{User: "cy", Before: 110, PendingAfter: 1}}, outcomes[2].Losers)
}

func TestGrid(t *testing.T) {
	grid := study.Grid{Axes: []study.Axis{{Name: "a", Values: []string{"x", "y"}}, {Name: "b", Values: []string{"1", "2", "3"}}}, Seeds: []uint64{7, 9}}
	values, seed := grid.Point(9)
	equal(t, []any{12, []string{"y", "2"}, uint64(9)}, []any{grid.Len(), values, *seed})
	if (study.Grid{Axes: slices.Repeat(grid.Axes, 40)}).Check() == nil {
		t.Error("a grid of 6^40 rows was accepted")
	}
}

func TestConfidenceIntervals(t *testing.T) {
	// The waits are 0 and 2 by turns; t is from a printed table.
	for seeds, t95 := range map[int]float64{2: 12.706, 10: 2.262, 14: 2.160, 30: 2.045} {
		rows := make([]study.Row, seeds)
		for i := range rows {
			rows[i].MeanWait = float64(i % 2 * 2)
		}
		got := study.Grid{Seeds: make([]uint64, seeds)}.Summarize(rows)[0].MeanWait
		if want := t95 / math.Sqrt(float64(seeds-1)); got.Mean != 1 || math.Abs(*got.Margin/want-1) > 1e-3 {
			t.Errorf("%d seeds: %v ± %v, want 1 ± %v", seeds, got.Mean, *got.Margin, want)
		}
	}
}

func TestSweepOnAPool(t *testing.T) {
	workers := pool.New("test", 4)
	defer workers.Close()
	submitter, err := workers.Submitter()
	must(t, err)
	sweep := func(task *pool.Task, rows ...int) ([]study.Row, error) {
		var finished []study.Row
		err := study.Sweep{
			Trial: study.Trial{Until: 24 * 3600},
			Prepare: func(row int) (*cluster.State, error) {
				if row < 0 {
					return nil, os.ErrInvalid
				}
				state, _, err := scenarios.Load(t.Context(), "example:study", scenarios.Options{Seed: new(uint64(row))})
				return state, err
			},
			Finished: func(row study.Row) error { finished = append(finished, row); return nil },
		}.Run(rows, alloc.Options{Task: task})
		slices.SortFunc(finished, func(a, b study.Row) int { return a.Row - b.Row })
		return finished, err
	}
	var parallel []study.Row
	handle, err := submitter.Submit("sweep", func(task *pool.Task) (err error) {
		parallel, err = sweep(task, 0, 2, 3, 5)
		return err
	})
	must(t, err)
	must(t, handle.Collect())
	if inline, err := sweep(nil, 0, 2, 3, 5); err != nil || len(inline) != 4 || !slices.Equal(inline, parallel) {
		t.Errorf("on one worker %v, %v; on four %v", inline, err, parallel)
	}
	if rows, err := sweep(nil, 0, -1, 2); len(rows) != 1 || !errors.Is(err, os.ErrInvalid) {
		t.Errorf("after a failure: %d rows and %v, want 1 and that failure", len(rows), err)
	}
}

func verdict(t *testing.T, state *cluster.State, id cluster.JobID) string {
	t.Helper()
	ref, err := state.FindOne(id)
	must(t, err)
	answer, err := explain.Why(state, ref, alloc.Options{}, explain.Verdict)
	must(t, err)
	return fmt.Sprint(answer.Cause, " ", answer.Outlook)
}

func TestShrinkKeepsEveryExamplesVerdicts(t *testing.T) {
	for _, example := range scenarios.Examples() {
		state := load(t, "example:"+example.Name)
		if example.Name == "stuck-worker" {
			continue // its decision hangs on purpose
		}
		for _, w := range slices.Collect(state.Queue()) {
			id := state.Job(w.Ref).ID()
			t.Run(example.Name+"/"+id.String(), func(t *testing.T) {
				shrunk, err := study.Shrink(state, w.Ref, alloc.Options{})
				must(t, err)
				equal(t, verdict(t, state, id), verdict(t, load(t, string(scenarios.Marshal(shrunk.Description))), id))
			})
		}
	}
}

// crowd is many hosts that each have one GPU free, and a queue of jobs that want two on a host.
func crowd(t testing.TB, hosts int) *cluster.State {
	var text strings.Builder
	fmt.Fprintf(&text, "hosts: [{name: 'n[1-%d]', slots: 8, gpu: 2, attrs: {rack: r1, ib: true}}]\n", hosts)
	text.WriteString("queues: [{name: a, hosts: 'n[1-90]'}, {name: b, hosts: all}]\nlimits: [{name: l, per: user, max: {jobs: 100000}}]\njobs:\n")
	for i := 1; i <= hosts; i++ {
		fmt.Fprintf(&text, "- {id: %d, queue: b, req: 'rusage[gpu=1/host]', time: %dm, running_on: n%d}\n", i, 60+i, i)
		fmt.Fprintf(&text, "- {id: %d, queue: b, req: 'select[ib] rusage[gpu=2/host]', time: 1h}\n", hosts+i)
	}
	return load(t, text.String())
}

func TestShrinkLeavesOnlyWhatMatters(t *testing.T) {
	state := crowd(t, 100)
	ref, err := state.FindOne(cluster.WholeJob(150))
	must(t, err)
	s, err := study.Shrink(state, ref, alloc.Options{})
	must(t, err)
	equal(t, []any{explain.Fragmentation, true, 2, 3, 1, 0, 1},
		[]any{s.Answer.Cause, s.Minimal, len(s.Hosts), len(s.Jobs), len(s.Queues), len(s.Limits), len(s.Hosts[0].Attrs)})
}

func BenchmarkShrink(b *testing.B) {
	state := crowd(b, 5000)
	for b.Loop() {
		_, err := study.Shrink(state, cluster.Ref(state.Len()-1), alloc.Options{})
		must(b, err)
	}
}
