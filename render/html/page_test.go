package html

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/whypend/whypend/alloc"
	"github.com/whypend/whypend/alloc/explain"
	"github.com/whypend/whypend/alloc/sim"
	"github.com/whypend/whypend/alloc/sim/stats"
	"github.com/whypend/whypend/alloc/study"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/render/measure"
)

const (
	markup    = `</title></script><img src=x onerror="alert(1)">`
	hour, day = 3600, 24 * 3600
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func host(name string) cluster.Host {
	return cluster.Host{Name: name, Total: []cluster.Amount{{Resource: "slots", Value: 8}}}
}

// site has hosts of 8 slots, from n0 on.
func site(hosts int, jobs ...cluster.JobRecord) cluster.Description {
	d := cluster.Description{Jobs: jobs}
	d.Policy.Backfill = cluster.BackfillConservative
	for i := range hosts {
		d.Hosts = append(d.Hosts, host(fmt.Sprint("n", i)))
	}
	return d
}

func record(id int64, user string, slots int, submit, time int64) cluster.JobRecord {
	return cluster.JobRecord{JobSpec: cluster.JobSpec{ID: id, User: user, Submit: submit, Time: time, Ask: cluster.Ask{MinSlots: slots}}}
}

// mixed is jobs of mixed sizes on four hosts. They belong to ana, to bo and to markup, by turns.
func mixed(jobs int64) cluster.Description {
	d := site(4)
	for i := range jobs {
		d.Jobs = append(d.Jobs, record(i+1, []string{"ana", "bo", markup}[i%3], int(1+i*7%13), 100*i, 60+i*37%500))
		d.Jobs[i].Name = markup
	}
	return d
}

func load(t *testing.T, d cluster.Description) *sim.Timeline {
	t.Helper()
	state, _, err := cluster.New(d)
	must(t, err)
	return sim.NewTimeline(state)
}

func runTo(t *testing.T, timeline *sim.Timeline, until int64) *sim.Timeline {
	t.Helper()
	timeline, _, err := timeline.Advance(sim.Goal{Until: until}, alloc.Options{})
	must(t, err)
	return timeline
}

func reportOf(t *testing.T, timeline *sim.Timeline) Report {
	t.Helper()
	state := timeline.State()
	r := Report{Title: markup, State: state, View: measure.Report{Report: stats.Measure(state, stats.Options{}), Epoch: state.Setup().Origin.Epoch}}
	var err error
	r.Bars, err = study.Bars(state, alloc.Options{})
	must(t, err)
	r.Outcomes, _, err = explain.Outcomes(state, alloc.Options{})
	must(t, err)
	r.Review, err = study.NewReview(timeline, r.View.Report, alloc.Options{})
	must(t, err)
	return r
}

func reportOn(t *testing.T, d cluster.Description, until int64) Report {
	t.Helper()
	return reportOf(t, runTo(t, load(t, d), until))
}

func TestEverySlotIsDrawnOnce(t *testing.T) {
	report := reportOn(t, mixed(300), 20_000)
	runs, state := report.data().Hosts.Runs, report.State
	for i, r := range runs {
		var height float64
		for _, band := range r.Bands {
			height += band[1] - band[0]
			for _, earlier := range runs[:i] {
				for _, other := range earlier.Bands {
					if earlier.To > r.From && other[0] < band[1] && band[0] < other[1] {
						t.Fatalf("job %d covers job %d", r.Job+1, earlier.Job+1)
					}
				}
			}
		}
		if slots := state.Job(cluster.Ref(r.Job)).Spec.MinSlots; math.Round(8*height) != float64(slots) {
			t.Fatalf("job %d has %d slots, and is %v hosts high", r.Job+1, slots, height)
		}
	}
	if len(runs) != 201 {
		t.Errorf("%d runs are drawn, want 201", len(runs))
	}
}

func TestAJobOnASuspendedOnesSlotsIsDrawn(t *testing.T) {
	suspended, running := record(1, "ana", 8, -hour, day), record(2, "bo", 8, -60, hour)
	suspended.Run = &cluster.RunRecord{Start: -hour, Suspended: new(int64(-60)), Hosts: []cluster.HostShare{{Host: "n0"}}}
	running.Run = &cluster.RunRecord{Start: -60, Hosts: []cluster.HostShare{{Host: "n0"}}}
	// After two hours the first job has resumed, and is drawn in two pieces.
	for until, want := range map[int64]int{0: 2, 2 * hour: 3} {
		runs := reportOn(t, site(1, suspended, running), until).data().Hosts.Runs
		if len(runs) != want || !slices.Equal(runs[1].Bands, []band{{0, 1}}) {
			t.Errorf("at %d the runs are %+v", until, runs)
		}
	}
}

func TestALongLogStaysSmall(t *testing.T) {
	const jobs, bytesEach = 4000, 75
	var page bytes.Buffer
	must(t, reportOn(t, mixed(jobs), cluster.Forever).Write(&page))
	if page.Len() > jobs*bytesEach {
		t.Errorf("the page has %d bytes", page.Len())
	}
}

func TestTooManyJobsLeaveTheUnfinishedAndTheLongestWaits(t *testing.T) {
	d := site(1, record(1, "a", 8, 0, 50), record(2, "a", 8, 0, 10), record(3, "a", 8, 55, 10), record(4, "a", 8, 90, 50), record(5, "a", 8, 500, 1))
	if listed, unlisted := listedJobs(reportOn(t, d, 100).State, 2); !slices.Equal(listed, []cluster.Ref{3, 1}) || unlisted != 2 {
		t.Errorf("listed %v, and left out %d", listed, unlisted)
	}
}

func TestSortKeys(t *testing.T) {
	for text, want := range map[string]string{"12": "12", "17.1%": "17.1", "5m": "300", "5M": "5242880", "1.5K": "1536", "1d2h": "93600",
		"9m ±2m": "540", "-3m49s (-39%)": "-229", "+1h (+5%)": "3600", "-": "", "": "", "never": ""} {
		if got := sortKey(text); got != want {
			t.Errorf("%q sorts as %q, want %q", text, got, want)
		}
	}
}
