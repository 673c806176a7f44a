package alloc_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/whypend/whypend/alloc"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/resreq"
	"github.com/whypend/whypend/trace"
)

func withJob(tb testing.TB, setup cluster.Setup, least, most int, req string) *cluster.State {
	tb.Helper()
	job := cluster.JobSpec{ID: 1, Ask: cluster.Ask{MinSlots: least, MaxSlots: most, Req: parse(tb, &setup, req)}}
	return load(tb, cluster.Description{Setup: setup, Jobs: []cluster.JobRecord{{JobSpec: job}}})
}

func newRecord(level trace.Level) *trace.Record {
	return (&trace.Control{Level: level}).NewRecord(trace.Header{})
}

func sharesOf(d alloc.Decision) []cluster.Share {
	if d.Allocation == nil {
		return nil
	}
	return d.Allocation.Shares
}

// Each cluster has a queue of jobs, so that the allocator's caches come into play.
func TestDecisionsAndCountersAreTheReferences(t *testing.T) {
	eachSeed(t, 120, func(t *testing.T, d dice) {
		w := cluster.Description{Setup: cluster.Setup{Hosts: d.busyHosts(oneOf(d, 3, 8, 70, 140)), Policy: cluster.Policy{Pick: cluster.Pick(d.IntN(3))}}}
		for id := range int64(30) {
			ask := cluster.Ask{MinSlots: 1 + d.IntN(20), Req: parse(t, &w.Setup, d.single("", "hosts=1", "ptile=3", "ptile=8"))}
			if id > 0 && d.chance(40) {
				ask = oneOf(d, w.Jobs...).Ask
			}
			w.Jobs = append(w.Jobs, cluster.JobRecord{JobSpec: cluster.JobSpec{ID: id, Ask: ask}})
		}
		state := load(t, w)
		allocator := alloc.New(state, d.options())
		for ref := range cluster.Ref(state.Len()) {
			spec, before := state.Job(ref).Spec, freeAmounts(state)
			want, counters := reference{state}.decide(spec.Req.Terms[0].Members[0].Single, spec.MinSlots)
			record := newRecord(trace.Level(d.IntN(2)))
			plain, traced := allocator.Decide(ref, 0, nil), allocator.Decide(ref, 0, record)
			record.Counters.OmittedLines = 0
			if !slices.Equal(sharesOf(plain), want) || !slices.Equal(sharesOf(traced), want) || record.Counters != counters {
				t.Fatalf("%d tasks, %s:\nuntraced %v\ntraced %v %+v\nreference %v %+v", spec.MinSlots, spec.Req, sharesOf(plain), sharesOf(traced), record.Counters, want, counters)
			}
			if !slices.Equal(before, freeAmounts(state)) {
				t.Fatal("a decision changed the state")
			}
			if plain.Stop == alloc.Placed {
				allocator.Start(ref, plain)
			}
		}
	})
}

// Hosts with many slots or much memory, but not both, are what the index of the most free is for.
func TestManyDistinctFailuresRuleNothingOutThatFits(t *testing.T) {
	eachSeed(t, 3, func(t *testing.T, d dice) {
		var w cluster.Description
		for i := range 1100 {
			slots := 1 + d.Int64N(60)
			w.Hosts = append(w.Hosts, cluster.Host{Name: fmt.Sprint("n", i), Total: amounts(slots, (64-slots)*gib, 0)})
		}
		for id := range int64(200) {
			slots := 1 + d.IntN(60)
			req := parse(t, &w.Setup, fmt.Sprintf("rusage[mem=%dG] span[hosts=1]", 64-slots+d.IntN(3)))
			w.Jobs = append(w.Jobs, cluster.JobRecord{JobSpec: cluster.JobSpec{ID: id, Ask: cluster.Ask{MinSlots: slots, Req: req}}})
		}
		state := load(t, w)
		allocator := alloc.New(state, alloc.Options{})
		for ref := range cluster.Ref(state.Len()) {
			spec := state.Job(ref).Spec
			want, _ := reference{state}.decide(spec.Req.Terms[0].Members[0].Single, spec.MinSlots)
			decision := allocator.Decide(ref, 0, nil)
			if !slices.Equal(sharesOf(decision), want) {
				t.Fatalf("job %d: got %v, want %v", spec.ID, sharesOf(decision), want)
			}
			if want != nil {
				allocator.Start(ref, decision)
			}
		}
	})
}

func TestASingleRequirementIsPlacedIfItCanBe(t *testing.T) {
	eachSeed(t, 3000, func(t *testing.T, d dice) {
		tasks := 1 + d.IntN(9)
		text := d.single("", "hosts=1", "hosts=2", "hosts=2-4", "ptile=2", "ptile=4", "block=3", "stripe", "stripe=2") +
			oneOf(d, "", "", " same[model]", " cu[type=rack:maxcus=1]", " cu[type=rack:maxcus=2]", " place[include=h001]")
		state := withJob(t, cluster.Setup{Hosts: d.busyHosts(2 + d.IntN(4)), Policy: cluster.Policy{Pick: cluster.Pick(d.IntN(4))}}, tasks, 0, text)
		single, r := state.Job(0).Spec.Req.Terms[0].Members[0].Single, reference{state}
		decision := alloc.New(state, d.options()).Decide(0, 0, nil)
		placed := make([]int, state.Hardware().Len())
		for _, share := range sharesOf(decision) {
			placed[share.Host] = int(share.Tasks)
		}
		exists := r.exists([]resreq.Member{{Count: tasks, Single: single}}, make([]bool, len(placed)))
		switch {
		case decision.Stop == alloc.Placed && (!r.legal(single, placed) || decision.Allocation.Slots != int64(tasks)):
			t.Fatalf("%d tasks, %s: illegal placement %v", tasks, text, placed)
		case decision.Stop != alloc.Placed && exists && !decision.Inexact:
			t.Fatalf("%d tasks, %s: not placed, though it can be; free: %v", tasks, text, freeAmounts(state))
		}
	})
}

func TestACompoundOfFixedPositionsIsPlacedIfItCanBe(t *testing.T) {
	eachSeed(t, 600, func(t *testing.T, d dice) {
		text := fmt.Sprintf("1*{%s} + 3*{%s} + 4*{%s}", d.single(""), d.single("hosts=1", "ptile=2"), d.single("hosts=1", "ptile=3"))
		state := withJob(t, cluster.Setup{Hosts: d.hosts(4 + d.IntN(3))}, 0, 0, text)
		decision := alloc.New(state, d.options()).Decide(0, 0, nil)
		exists := reference{state}.exists(state.Job(0).Spec.Req.Terms[0].Members, make([]bool, state.Hardware().Len()))
		if (decision.Stop == alloc.Placed) != exists || decision.Inexact {
			t.Fatalf("%s: got %+v, but a placement exists: %v", text, decision, exists)
		}
	})
}

func TestPlans(t *testing.T) {
	for _, tc := range []struct {
		name        string
		least, most int
		req         string
		inUse       []int64 // slots, of three hosts with 16, 64G and 4 GPUs
		want        [][]int // the plans, in order; the last is placed
		mem         int64
	}{
		{"an open split fills each host", 40, 0, "", nil, [][]int{{16, 16, 8}}, 0},
		{"ptile leaves a remainder", 16, 0, "rusage[mem=8G] span[ptile=6]", nil, [][]int{{6, 6, 4}}, 24},
		{"memory bounds a host's tasks", 16, 0, "rusage[mem=8G/task]", nil, [][]int{{8, 8}}, 128},
		{"an amount for the job is divided", 12, 0, "rusage[mem=30G/job] span[ptile=8]", nil, [][]int{{8, 4}}, 30},
		{"a range falls to what there is room for", 6, 8, "span[ptile=4]", []int64{12, 13, 16}, [][]int{{4, 4}, {4, 3}}, 0},
		{"a host count is even first", 4, 0, "span[hosts=2]", []int64{13, 15, 16}, [][]int{{2, 2}, {3, 1}}, 0},
		{"whole hosts", 40, 0, "span[ptile='!']", nil, [][]int{{16, 16, 8}}, 0},
		{"blocks", 18, 0, "span[block=6]", nil, [][]int{{12, 6}}, 0},
		{"stripes", 4, 0, "span[stripe]", nil, [][]int{{2, 1, 1}}, 0},
		{"the last member takes the rest", 9, 0, "1*{rusage[mem=60G]} + {span[ptile=4]}", nil, [][]int{{1}, {4, 4}}, 60},
		{"alternatives go in order", 24, 0, "{span[hosts=1]} || {span[ptile=12]}", nil, [][]int{{24}, {12, 12}}, 0},
		{"pooled GPUs take the fewest hosts", 1, 6, "rusage[gpu=6/any,mem=1G/unit] span[ptile=1]", nil, [][]int{{1, 1}}, 6},
	} {
		t.Run(tc.name, func(t *testing.T) {
			var setup cluster.Setup
			for i := range 3 {
				setup.Hosts = append(setup.Hosts, cluster.Host{Name: fmt.Sprint("n", i), Total: amounts(16, 64*gib, 4)})
				if tc.inUse != nil {
					setup.Hosts[i].Unlisted = amounts(tc.inUse[i], 0, 0)
				}
			}
			record := newRecord(trace.Summary)
			decision := alloc.New(withJob(t, setup, tc.least, tc.most, tc.req), alloc.Options{}).Decide(0, 0, record)
			var plans [][]int
			for entry := range record.Entries() {
				if entry.Type == trace.PlanBegin {
					var plan []int
					for _, run := range entry.Plan {
						plan = append(plan, slices.Repeat([]int{run.Tasks}, run.Hosts)...)
					}
					plans = append(plans, plan)
				}
			}
			if diff := cmp.Diff(tc.want, plans); diff != "" || decision.Stop != alloc.Placed {
				t.Fatalf("stop %d; plans (-want +got):\n%s", decision.Stop, diff)
			}
			if got := decision.Allocation.Total(cluster.Mem); got != tc.mem*gib {
				t.Errorf("it holds %d bytes, want %dG", got, tc.mem)
			}
		})
	}
}

// crowded returns hosts that have the slots or the memory for a position, but
// never both, except for one that is claimed and rolled back.
func crowded(tb testing.TB, hosts int) *alloc.Allocator {
	var setup cluster.Setup
	for i := range hosts {
		setup.Hosts = append(setup.Hosts, cluster.Host{Name: fmt.Sprintf("n%06d", i), Total: amounts(32, 256*gib, 0), Unlisted: amounts(int64(i%2)*30, int64(1-i%2)*250*gib, 0)})
	}
	setup.Hosts[hosts/2].Unlisted = nil
	setup.Limits = []cluster.Limit{{Name: "cpus", Per: cluster.PerUser, Max: amounts(64, 1024*gib, 0)}}
	return alloc.New(withJob(tb, setup, 16, 0, "rusage[mem=64G] span[ptile=8]"), alloc.Options{})
}

func TestNoHookAllocatesWhenTracingIsOff(t *testing.T) {
	allocator := crowded(t, 500)
	if allocations := testing.AllocsPerRun(20, func() {
		if allocator.Decide(0, 0, nil).Stop != alloc.Room {
			t.Fatal("the job should find no room")
		}
	}); allocations != 0 {
		t.Errorf("a failing decision makes %v allocations", allocations)
	}
}
