package study

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/whypend/whypend/alloc"
	"github.com/whypend/whypend/alloc/sim"
	"github.com/whypend/whypend/alloc/sim/stats"
	"github.com/whypend/whypend/cluster"
)

func oneSlotHost(name string, state cluster.HostState) cluster.Host {
	return cluster.Host{Name: name, State: state, Total: []cluster.Amount{{Resource: "slots", Value: 1}}}
}

// reviewAfter runs jobs on host a, makes a change at every 100 seconds, and runs on to the end.
func reviewAfter(t *testing.T, jobs []cluster.JobSpec, changes ...cluster.Change) (*Review, *cluster.State) {
	t.Helper()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	d := cluster.Description{Setup: cluster.Setup{Hosts: []cluster.Host{oneSlotHost("a", 0)}}}
	for _, spec := range jobs {
		d.Jobs = append(d.Jobs, cluster.JobRecord{JobSpec: spec})
	}
	state, _, err := cluster.New(d)
	check(err)
	timeline := sim.NewTimeline(state)
	for i, change := range changes {
		timeline, _, err = timeline.Advance(sim.Goal{Until: int64(100 * (i + 1))}, alloc.Options{})
		check(err)
		timeline, _, err = timeline.Apply(change)
		check(err)
	}
	timeline, _, err = timeline.Advance(sim.Goal{Until: cluster.Forever}, alloc.Options{})
	check(err)
	review, err := NewReview(timeline, stats.Measure(timeline.State(), stats.Options{}), alloc.Options{})
	check(err)
	return review, timeline.State()
}

func TestAReviewSplitsAWaitByCause(t *testing.T) {
	second := cluster.WholeJob(2)
	review, _ := reviewAfter(t, []cluster.JobSpec{{ID: 1, User: "u", Time: 500}, {ID: 2, User: "u", Time: 10, Submit: 10, Begin: 40}},
		cluster.HoldJob{Job: second, Hold: true}, cluster.HoldJob{Job: second})
	want := []CauseTime{{"resources", 360}, {"held", 100}, {"begin", 30}}
	if got := review.Waits[1].Causes; !slices.Equal(got, want) || review.Sampled || len(review.Waits) != 1 {
		t.Errorf("got %+v, want only %v", review, want)
	}
}

func TestAReviewKnowsWhenHostsWereOut(t *testing.T) {
	put := func(name string, state cluster.HostState) cluster.Change {
		return cluster.PutHosts{Hosts: []cluster.Host{oneSlotHost(name, state)}}
	}
	review, _ := reviewAfter(t, nil, put("a", cluster.HostDrain), put("a", cluster.HostDown), put("a", 0), put("b", 0), cluster.Remove{Kind: cluster.KindHost, Name: "a"})
	out := func(host cluster.HostID, state string, from, to int64) Outage {
		return Outage{Interval: stats.Interval{From: from, To: to}, Host: host, State: state}
	}
	want := []Outage{out(0, "drained", 100, 200), out(0, "down", 200, 300), out(1, absent, -cluster.Forever, 400), out(0, absent, 500, cluster.Forever)}
	if diff := cmp.Diff(want, review.Outages); diff != "" || !slices.Equal(review.Slots, []int64{1, 1}) {
		t.Error(diff, review.Slots)
	}
}

func TestASampleJudgesTheLongestWaitsFirst(t *testing.T) {
	// In each pair the second job waits for the first, a second longer each time.
	var jobs []cluster.JobSpec
	for i := range int64(10) {
		jobs = append(jobs, cluster.JobSpec{ID: 2*i + 1, User: "u", Submit: 1000 * i, Time: i + 1}, cluster.JobSpec{ID: 2*i + 2, User: "u", Submit: 1000 * i, Time: 1})
	}
	_, state := reviewAfter(t, jobs)
	moments := chooseMoments(state, 4) // one of which is spread evenly
	for i := range int64(10) {
		if got := hasMoment(moments, 1000*i, 1000*i+i+1); got != (i >= 7) {
			t.Errorf("the wait of %d seconds is judged: %v", i+1, got)
		}
	}
}
