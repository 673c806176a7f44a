package scenarios

import (
	"math"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

const smallWorkload = `
workload:
  seed: 7
  rate: 6/h
  count: 4
  users: [ana, bo]
  mix:
    - {slots: 2, runtime: {exponential: 1h}}
    - {user: cy, time: 2h, runtime: {uniform: [10m, 1h]}}
`

// These jobs are a promise: a study must repeat on any machine and any release.
func TestASeedFixesTheJobs(t *testing.T) {
	const want = `version: 1
jobs:
  - {id: 1, user: cy, time: 2h, runtime: 30m58s, submit: 9m13s}
  - {id: 2, user: bo, slots: 2, runtime: 30m49s, submit: 13m39s}
  - {id: 3, user: cy, time: 2h, runtime: 51m11s, submit: 22m57s}
  - {id: 4, user: bo, slots: 2, runtime: 1h58m11s, submit: 26m14s}
`
	path := tempFile(t, "s.yaml", smallWorkload)
	if diff := cmp.Diff(want, saved(mustLoad(t, path, Options{}))); diff != "" {
		t.Error(diff)
	}
	if saved(mustLoad(t, path, Options{Seed: new(uint64(7))})) != want || saved(mustLoad(t, path, Options{Seed: new(uint64(8))})) == want {
		t.Error("Options.Seed does not take the place of the file's seed")
	}
}

func TestWorkloadFollowsItsDistributions(t *testing.T) {
	jobs := loadText(t, `
workload:
  rate: 1/100s
  duration: 2000000s
  mix:
    - {weight: 3, name: exponential, runtime: {exponential: 1000s}}
    - {name: uniform, runtime: {uniform: [100s, 300s]}}
`).Describe().Jobs
	count, sum := map[string]float64{}, map[string]float64{}
	var longRuns, longGaps float64
	for i, j := range jobs {
		count[j.Name]++
		sum[j.Name] += float64(j.Runtime)
		if j.Runtime > 2000 {
			longRuns++
		}
		if i > 0 && j.Submit-jobs[i-1].Submit > 100 {
			longGaps++
		}
	}
	for name, figures := range map[string][2]float64{
		"arrivals":         {float64(len(jobs)), 20000},
		"gaps over a mean": {longGaps / float64(len(jobs)), math.Exp(-1)},
		"weights":          {count["exponential"] / count["uniform"], 3},
		"exponential mean": {sum["exponential"] / count["exponential"], 1000},
		"exponential tail": {longRuns / count["exponential"], math.Exp(-2)},
		"uniform mean":     {sum["uniform"] / count["uniform"], 200},
	} {
		if got, want := figures[0], figures[1]; math.Abs(got/want-1) > 0.05 {
			t.Errorf("%s: got %g, want about %g", name, got, want)
		}
	}
}

func TestLoadFactorMovesOnlyFutureJobs(t *testing.T) {
	path := tempFile(t, "s.yaml", "jobs: [{submit: -1h}, {submit: 2h, begin: 3h, deadline: 5h}]")
	got := saved(mustLoad(t, path, Options{LoadFactor: 4}))
	if !strings.HasSuffix(got, "{id: 1, submit: -1h}\n  - {id: 2, deadline: 3h30m, begin: 1h30m, submit: 30m}\n") {
		t.Error(got)
	}
	if _, _, err := Load(t.Context(), path, Options{LoadFactor: -1}); err == nil {
		t.Error("a negative factor was accepted")
	}
}

func TestWorkloadRunsOnAnotherSourcesHosts(t *testing.T) {
	work := tempFile(t, "work.yaml", twoHosts+"jobs: [{id: 9, mem: 1G}]"+smallWorkload)
	state, warnings, err := Load(t.Context(), "testdata/version1.yaml", Options{Workload: work})
	if err != nil {
		t.Fatal(err)
	}
	d := state.Describe()
	if len(d.Hosts) != 3 || len(d.Jobs) != 5 || d.Jobs[0].ID != 9 || d.Settled || strings.Contains(saved(state), "unlisted") {
		t.Error(saved(state))
	}
	if len(warnings) != 1 || !strings.Contains(warnings[0], "work.yaml:1: hosts is ignored") {
		t.Errorf("warnings: %q", warnings)
	}
}
