package stats_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/whypend/whypend/alloc"
	"github.com/whypend/whypend/alloc/sim"
	"github.com/whypend/whypend/alloc/sim/stats"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/resreq"
)

type spec = cluster.JobSpec

func amount(resource string, n int64) cluster.Amount {
	return cluster.Amount{Resource: resource, Value: n}
}

func hosts(count int, total ...cluster.Amount) cluster.Setup {
	var setup cluster.Setup
	for i := range count {
		setup.Hosts = append(setup.Hosts, cluster.Host{Name: fmt.Sprint("n", i+1), Total: total})
	}
	return setup
}

// load numbers the jobs from 1.
func load(t testing.TB, setup cluster.Setup, jobs ...spec) *cluster.State {
	t.Helper()
	d := cluster.Description{Setup: setup}
	for i, job := range jobs {
		job.ID = int64(i + 1)
		d.Jobs = append(d.Jobs, cluster.JobRecord{JobSpec: job})
	}
	state, _, err := cluster.New(d)
	if err != nil {
		t.Fatal(err)
	}
	return state
}

func run(t testing.TB, state *cluster.State, until int64, changes ...cluster.Change) *cluster.State {
	t.Helper()
	if _, err := sim.ApplyAll(state, changes); err != nil {
		t.Fatal(err)
	}
	if err := sim.NewClock(state, alloc.Options{}).RunUntil(until); err != nil {
		t.Fatal(err)
	}
	return state
}

func ask(t testing.TB, setup cluster.Setup, slots int, req string) cluster.Ask {
	t.Helper()
	parsed, _, err := resreq.Parse(req, setup.Site())
	if err != nil {
		t.Fatal(err)
	}
	return cluster.Ask{MinSlots: slots, Req: parsed}
}

func equal(t *testing.T, want, got any) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateApprox(1e-9, 0)); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

func TestFigures(t *testing.T) {
	realStart := &cluster.Notes{RealStart: new(int64(150))}
	// One slot: ana's jobs start at 100 and 200, bo's at 300; the last never can.
	state := run(t, load(t, hosts(1, amount("slots", 1)),
		spec{User: "ana", Submit: 100, Time: 100}, spec{User: "ana", Submit: 100, Time: 100, Notes: realStart},
		spec{User: "bo", Submit: 100, Time: 5}, spec{User: "bo", Submit: 100, Ask: cluster.Ask{MinSlots: 3}}), 1000)
	equal(t, stats.Interval{From: 100, To: 1000}, stats.Measure(state, stats.Options{}).Interval)
	equal(t, stats.Group{Name: "3-4", Figures: stats.Figures{Pending: 1}}, stats.Measure(state, stats.Options{}).BySize[1])
	// With nothing left to wait, the time after the last end does not count.
	run(t, state, 1000, cluster.CancelJob{Job: cluster.WholeJob(4)})
	r := stats.Measure(state, stats.Options{Parts: 2})
	equal(t, stats.Interval{From: 100, To: 305}, r.Interval)
	equal(t, stats.Figures{Waits: stats.Waits{Jobs: 3, MeanWait: 100, MedianWait: 100, P95Wait: 200, MaxWait: 200},
		Slowdown: (1 + 2 + 20.5) / 3, Utilization: 1, RealMeanWait: new(50.0)}, r.Figures)
	equal(t, &stats.Waits{Jobs: 1, MeanWait: 50, MedianWait: 50, P95Wait: 50, MaxWait: 50}, r.Real)
	equal(t, stats.Group{Name: "bo", Figures: stats.Figures{Waits: stats.Waits{Jobs: 1, MeanWait: 200, MedianWait: 200, P95Wait: 200, MaxWait: 200},
		Slowdown: 20.5, Utilization: 5.0 / 205}}, r.ByUser[1])
	equal(t, []stats.Bin{{From: 0, Jobs: 1}, {From: 1}, {From: 60, Jobs: 2}, {From: 600}}, r.Distribution[:4])
	equal(t, []float64{1, 1}, r.Busy)
	equal(t, stats.Waits{Jobs: 2, MeanWait: 150, MedianWait: 100, P95Wait: 200, MaxWait: 200}, stats.Measure(state, stats.Options{Warmup: 150}).Waits)
}

func TestSeries(t *testing.T) {
	s := stats.NewSeries(stats.Interval{From: -10, To: 30}, 4)
	s.Add(-20, 25, 2)
	s.Add(2, 7, 4)
	equal(t, []float64{1, 2, 1, 0.5}, s.Means(2))
}

func TestWhatAPoolsQueueCounts(t *testing.T) {
	blocker := spec{Time: 40}
	afterFirst := &cluster.Dependency{Conditions: []cluster.Condition{{Job: cluster.WholeJob(1)}}}
	second := cluster.WholeJob(2)
	for _, tc := range []struct {
		name   string
		job    spec
		at10   []cluster.Change
		queued float64 // seconds
	}{
		{"a wait for room", spec{Time: 1}, nil, 40},
		{"not a hold", spec{Time: 1, Hold: true}, nil, 0},
		{"from a release", spec{Time: 1, Hold: true}, []cluster.Change{cluster.HoldJob{Job: second}}, 30},
		{"up to a hold", spec{Time: 1}, []cluster.Change{cluster.HoldJob{Job: second, Hold: true}}, 10},
		{"up to a cancellation", spec{Time: 1}, []cluster.Change{cluster.CancelJob{Job: second}}, 10},
		{"not a dependency", spec{Time: 1, After: afterFirst}, nil, 0},
		{"not a rejected job", spec{Ask: cluster.Ask{MinSlots: 2}}, nil, 0},
	} {
		t.Run(tc.name, func(t *testing.T) {
			state := run(t, load(t, hosts(1, amount("slots", 1)), blocker, tc.job), 10)
			equal(t, tc.queued/100, stats.Measure(run(t, state, 100, tc.at10...), stats.Options{}).Pools[0].MeanQueue)
		})
	}
}

// busyCluster has caches that spill, growth, both kinds of preemption and a licence.
func busyCluster(t *testing.T, seed uint64) *cluster.State {
	random := rand.New(rand.NewPCG(seed, 0))
	setup := hosts(3, amount("slots", 4), amount("scratch", 10), amount("disk", 12))
	setup.Policy.Preempt = cluster.PreemptRequeue
	setup.Queues = []cluster.Queue{{Name: "low", Hosts: "all"}, {Name: "high", Hosts: "all", Priority: 1}}
	setup.Resources = []cluster.Resource{{Name: "scratch", Cache: true, Spill: "disk", Preempt: true}, {Name: "disk", Cache: true}, {Name: "lic", Shared: true, Total: 3}}
	var jobs []spec
	for i := range int64(120) {
		job := spec{Submit: 3 * i, Time: 5 + random.Int64N(20),
			Ask: ask(t, setup, 1+random.IntN(5), fmt.Sprintf("rusage[scratch=%d/host,lic=%d/job]", 1+random.IntN(6), random.IntN(2)))}
		job.CacheKey, job.Queue = fmt.Sprint("k", random.IntN(5)), setup.Queues[random.IntN(2)].Name
		if random.IntN(4) == 0 {
			job.Grow = []cluster.Growth{{After: 2, More: []cluster.Amount{amount("scratch", 3)}}}
		}
		jobs = append(jobs, job)
	}
	return load(t, setup, jobs...)
}

// The report retells the run afterwards. Here the state is watched each second
// instead, and the two must agree in every row.
func TestUnitsAreConserved(t *testing.T) {
	const horizon = 400
	var seen stats.Pool
	for seed := range uint64(10) {
		state := busyCluster(t, seed)
		w := state.Hardware()
		type cell struct {
			resource string
			host     int
		}
		used, cached := map[cell]float64{}, map[cell]float64{}
		for now := range int64(horizon) {
			run(t, state, now)
			left := map[cell]int64{}
			for r, resource := range w.Resources()[:5] {
				for host := range w.Len() {
					free := state.Free(cluster.ResourceID(r), cluster.HostID(host))
					left[cell{resource.Name, host}] = free
					used[cell{resource.Name, host}] += float64(w.Total(cluster.ResourceID(r), cluster.HostID(host)) - free)
				}
			}
			for entry := range state.Caches() {
				at := cell{w.Resources()[entry.Resource].Name, int(entry.Host)}
				cached[at] += float64(entry.Units)
				if left[at] -= entry.Units; left[at] < 0 {
					t.Fatalf("seed %d, %ds: %v holds and caches more than it has", seed, now, at)
				}
			}
		}
		for _, row := range stats.Measure(run(t, state, horizon), stats.Options{PerHost: true}).Pools {
			if row.Index != nil {
				at := cell{row.Name, *row.Index}
				equal(t, []float64{used[at] / horizon, cached[at] / horizon}, []float64{row.MeanUsed, row.MeanCached})
				seen.Spills, seen.Preemptions = seen.Spills+row.Spills, seen.Preemptions+row.Preemptions
			}
		}
	}
	if seen.Spills == 0 || seen.Preemptions == 0 {
		t.Errorf("the workload made %d spills and %d preemptions, and so tests too little", seen.Spills, seen.Preemptions)
	}
}

// The mean queue must be the rate of admissions times their mean wait. For
// slots it must also be what was seen pending from session to session.
func TestLittlesLaw(t *testing.T) {
	for seed := range uint64(10) {
		state, pendingSeconds := busyCluster(t, seed), int64(0)
		for run(t, state, 0); state.NextEvent() < cluster.Forever; run(t, state, state.NextEvent()) {
			pendingSeconds += int64(state.Count(cluster.Pending)) * (state.NextEvent() - state.Now())
		}
		if len(state.Growers()) > 0 {
			continue // it has stalled, and the law is for queues that drain
		}
		if state.Count(cluster.Pending) > 0 {
			t.Fatalf("seed %d: the queue did not drain", seed)
		}
		pools, seconds := stats.Measure(state, stats.Options{PerHost: true}).Pools, float64(state.Now())
		equal(t, float64(pendingSeconds)/seconds, pools[cluster.Slots].MeanQueue)
		for _, row := range pools {
			equal(t, float64(row.Admissions)/seconds*row.MeanWait, row.MeanQueue)
		}
	}
}

func TestGrowthAtTheEnd(t *testing.T) {
	setup := hosts(1, amount("slots", 3), amount("scratch", 10))
	setup.Resources = []cluster.Resource{{Name: "scratch"}}
	holder := func(more int64) spec {
		job := spec{Time: 100, Ask: ask(t, setup, 1, "rusage[scratch=4/host]")}
		if more > 0 {
			job.Grow = []cluster.Growth{{After: 1, More: []cluster.Amount{amount("scratch", more)}}}
		}
		return job
	}
	for _, tc := range []struct {
		name    string
		jobs    []spec
		growing int
		stalled bool
		over    *stats.OverCap
	}{
		{"every holder waits", []spec{holder(3), holder(3)}, 2, true, nil},
		{"one will end", []spec{holder(3), holder(0)}, 1, false, nil},
		{"past the capacity", []spec{holder(7)}, 1, true, &stats.OverCap{Resource: "scratch", Demand: 11, Job: cluster.WholeJob(1), Host: "n1", Capacity: 10}},
	} {
		t.Run(tc.name, func(t *testing.T) {
			pools := stats.Measure(run(t, load(t, setup, tc.jobs...), 10), stats.Options{PerHost: true}).Pools
			for _, row := range slices.DeleteFunc(pools, func(p stats.Pool) bool { return p.Name != "scratch" }) {
				equal(t, []any{tc.growing, tc.stalled, tc.over}, []any{row.GrowingAtEnd, row.GrowingStalled, row.OverCap})
			}
		})
	}
}

// poisson returns jobs of one slot with exponential gaps and run times.
func poisson(count int, meanGap, meanRun float64) []spec {
	random, jobs, clock := rand.New(rand.NewPCG(1, 2)), make([]spec, count), 0.0
	for i := range jobs {
		clock += random.ExpFloat64() * meanGap
		jobs[i] = spec{User: fmt.Sprint("u", i%500), Submit: int64(clock), Time: 1 + int64(random.ExpFloat64()*meanRun)}
	}
	return jobs
}

func TestErlangC(t *testing.T) {
	const servers, meanRun, meanGap = 4, 7000.0, 2500.0
	offered, erlangB := meanRun/meanGap, 1.0
	for n := 1.0; n <= servers; n++ {
		erlangB = offered * erlangB / (n + offered*erlangB)
	}
	waitChance := erlangB / (1 - offered/servers*(1-erlangB))
	want := waitChance * meanRun / (servers - offered)
	state := run(t, load(t, hosts(servers, amount("slots", 1)), poisson(200_000, meanGap, meanRun)...), cluster.Forever)
	r := stats.Measure(state, stats.Options{Warmup: 100 * meanRun})
	t.Logf("mean wait %.0f s, Erlang C %.0f s", r.MeanWait, want)
	if math.Abs(r.MeanWait/want-1) > 0.05 || math.Abs(r.Utilization-offered/servers) > 0.01 {
		t.Errorf("mean wait %.0f and utilization %.3f, want about %.0f and %.3f", r.MeanWait, r.Utilization, want, offered/servers)
	}
}

func BenchmarkMeasure(b *testing.B) {
	state := run(b, load(b, hosts(4, amount("slots", 1)), poisson(77_000, 2500, 7000)...), cluster.Forever)
	for b.Loop() {
		stats.Measure(state, stats.Options{Parts: 60})
	}
}
