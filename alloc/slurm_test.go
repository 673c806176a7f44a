package alloc_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/whypend/whypend/alloc"
	"github.com/whypend/whypend/alloc/sched"
	"github.com/whypend/whypend/alloc/sim"
	"github.com/whypend/whypend/cluster"
)

func slurmPolicy() cluster.Policy {
	return cluster.Policy{Pick: cluster.PickSlurm, Keep: cluster.KeepHosts, Backfill: cluster.BackfillConservative}
}

func TestSlurmsChoiceOfNodes(t *testing.T) {
	for _, tc := range []struct {
		name    string
		free    []int64 // slots, of hosts that have 4
		weights []int
		tasks   int
		req     string
		want    []string
	}{
		{"the smallest stretch that holds the job", []int64{4, 4, 4, 0, 4, 4}, nil, 8, "span[ptile=4]", []string{"n5", "n6"}},
		{"the largest stretch, if none holds it", []int64{4, 4, 0, 4, 4, 4, 0, 4}, nil, 16, "span[ptile=4]", []string{"n4", "n5", "n6", "n8"}},
		{"the tightest fit for one host", []int64{4, 2, 3}, nil, 2, "span[hosts=1]", []string{"n2"}},
		{"a lighter host before a tighter one", []int64{2, 4}, []int{10, 1}, 2, "span[hosts=1]", []string{"n2"}},
		{"the neighbours of a required host", []int64{4, 4, 0, 4, 4, 4}, nil, 8, "span[ptile=4] place[include=n5]", []string{"n4", "n5"}},
	} {
		t.Run(tc.name, func(t *testing.T) {
			setup := cluster.Setup{Policy: slurmPolicy()}
			for i, free := range tc.free {
				setup.Hosts = append(setup.Hosts, cluster.Host{Name: fmt.Sprint("n", i+1), Total: amounts(4, 0, 0), Unlisted: amounts(4-free, 0, 0)})
				if tc.weights != nil {
					setup.Hosts[i].Weight = tc.weights[i]
				}
			}
			state := withJob(t, setup, tc.tasks, 0, tc.req)
			decision := alloc.New(state, alloc.Options{}).Decide(0, 0, nil)
			if decision.Stop != alloc.Placed {
				t.Fatalf("not placed: %+v", decision)
			}
			if got := state.Hardware().HostNames(decision.Allocation); !slices.Equal(got, tc.want) {
				t.Errorf("it takes %v, want %v", got, tc.want)
			}
		})
	}
}

// fullUntil returns a cluster in which each host has one slot, taken until some
// time, and a pending job of an hour for each of some numbers of hosts.
func fullUntil(policy cluster.Policy, ends []int64, pending []int) cluster.Description {
	w := cluster.Description{Setup: cluster.Setup{Policy: policy}}
	for i, end := range ends {
		name := fmt.Sprint("n", i+1)
		w.Hosts = append(w.Hosts, cluster.Host{Name: name, Total: amounts(1, 0, 0)})
		w.Jobs = append(w.Jobs, cluster.JobRecord{JobSpec: cluster.JobSpec{ID: int64(100 + i), Time: end},
			Run: &cluster.RunRecord{Hosts: []cluster.HostShare{{Host: name}}}})
	}
	for i, hosts := range pending {
		w.Jobs = append(w.Jobs, cluster.JobRecord{JobSpec: cluster.JobSpec{ID: int64(i + 1), Time: hour, Ask: cluster.Ask{MinSlots: hosts}}})
	}
	return w
}

func promisedStarts(t *testing.T, w cluster.Description) (starts []int64) {
	t.Helper()
	clock := sim.NewClock(load(t, w), alloc.Options{})
	if err := clock.Step(sched.Observer{Turn: func(cluster.Ref, int) bool { return true }}); err != nil {
		t.Fatal(err)
	}
	for _, promise := range must(clock.Promises())(t) {
		starts = append(starts, promise.Start)
	}
	return starts
}

func TestSlurmsBackfillPlans(t *testing.T) {
	for _, tc := range []struct {
		name            string
		ends            []int64
		pending         []int
		slurm, earliest []int64
	}{
		{"ends far apart give the earliest start", []int64{1000, 5000}, []int{1}, []int64{1000}, []int64{1000}},
		{"ends within the first span go together", []int64{1000, 1020}, []int{1}, []int64{1020}, []int64{1000}},
		{"the span doubles until it takes in the next end", []int64{1000, 1100, 1130}, []int{2}, []int64{1130}, []int64{1100}},
		{"a late plan delays the next", []int64{1000, 1020}, []int{1, 2}, []int64{1020, 1020 + hour}, []int64{1000, 1000 + hour}},
	} {
		t.Run(tc.name, func(t *testing.T) {
			policy := slurmPolicy()
			if got := promisedStarts(t, fullUntil(policy, tc.ends, tc.pending)); !slices.Equal(got, tc.slurm) {
				t.Errorf("Slurm's plans start at %v, want %v", got, tc.slurm)
			}
			policy.Pick = cluster.PickFirst
			if got := promisedStarts(t, fullUntil(policy, tc.ends, tc.pending)); !slices.Equal(got, tc.earliest) {
				t.Errorf("the earliest starts are %v, want %v", got, tc.earliest)
			}
		})
	}
}

func TestLaterReleasesPlanSooner(t *testing.T) {
	for _, tc := range []struct {
		name    string
		ends    []int64
		pending []int
		want    map[cluster.Plans]int64 // the last plan's start
	}{
		{"25.05 waits only for the job's own hosts", []int64{1000, 1020}, []int{1},
			map[cluster.Plans]int64{cluster.Plans2205: 1020, cluster.Plans2411: 1020, cluster.Plans2505: 1000}},
		// The first plan ends at 4600. By then the batch that holds the end at 4500 reaches to 4700.
		{"24.11 takes earlier ends away at once", []int64{1000, 4500, 4700}, []int{1, 2},
			map[cluster.Plans]int64{cluster.Plans2205: 4700, cluster.Plans2411: 4600, cluster.Plans2505: 4600}},
	} {
		for plans, want := range tc.want {
			policy := slurmPolicy()
			policy.Plans = plans
			if got := promisedStarts(t, fullUntil(policy, tc.ends, tc.pending)); got[len(got)-1] != want {
				t.Errorf("%s: %s plans %v, want the last at %d", tc.name, cluster.PlansNames()[plans], got, want)
			}
		}
	}
}

func TestHostsThatNoJobCanUseMoveNoPlan(t *testing.T) {
	w := fullUntil(slurmPolicy(), []int64{1000, 1020, 9000, 9020}, []int{2, 1})
	w.Jobs[len(w.Jobs)-2].Time, w.Jobs[len(w.Jobs)-1].Time = 10*hour, 10*hour
	for i := range 20_000 {
		w.Hosts = append(w.Hosts, cluster.Host{Name: fmt.Sprint("down", i), Total: amounts(1, 0, 0), State: cluster.HostDown})
	}
	if got, want := promisedStarts(t, w), []int64{1020, 9020}; !slices.Equal(got, want) {
		t.Errorf("the plans start at %v, want %v", got, want)
	}
}
