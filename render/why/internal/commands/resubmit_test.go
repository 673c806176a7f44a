package commands

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/whypend/whypend/alloc"
	"github.com/whypend/whypend/alloc/explain"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/scenarios"
	"github.com/whypend/whypend/scenarios/slurm"
	"github.com/whypend/whypend/scenarios/source"
)

func load(t *testing.T, scenario string) *cluster.State {
	t.Helper()
	path := filepath.Join(t.TempDir(), "site.yaml")
	if err := os.WriteFile(path, []byte("version: 1\n"+scenario), 0o600); err != nil {
		t.Fatal(err)
	}
	state, _, err := scenarios.Load(context.Background(), path, scenarios.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return state
}

func why(t *testing.T, state *cluster.State, id cluster.JobID, detail explain.Detail) *explain.Answer {
	t.Helper()
	refs, err := state.Find(id)
	if err != nil {
		t.Fatal(err)
	}
	ref := refs[slices.IndexFunc(refs, func(ref cluster.Ref) bool { return state.Job(ref).State == cluster.Pending })]
	answer, err := explain.Why(state, ref, alloc.Options{}, detail)
	if err != nil {
		t.Fatal(err)
	}
	return answer
}

func adviceFor(t *testing.T, state *cluster.State, ref cluster.Ref, fix explain.Fix, real bool) Advice {
	t.Helper()
	after := state.Clone()
	for _, change := range fix.Changes {
		if _, err := after.Apply(change); err != nil {
			t.Fatal(err)
		}
	}
	return Fix{Fix: fix, Before: state, After: after, Job: ref, Real: real}.Advice()
}

// sbatch returns the cluster with one more job, or nil if Slurm would refuse it.
func sbatch(t *testing.T, site *cluster.State, args []string) (*cluster.State, cluster.JobID) {
	t.Helper()
	job, _, err := slurm.NewSubmitter(site.Setup(), site.Now()).Submit("ana", args, nil)
	if err != nil {
		t.Fatal(args, err)
	}
	if len(job.Notes.Refused) > 0 {
		return nil, cluster.JobID{}
	}
	state := site.Clone()
	if _, err := state.Apply(cluster.AddJob{Record: job}); err != nil {
		t.Fatal(args, err)
	}
	id, _ := state.Last()
	return state, id
}

func randomSite(t *testing.T, random *rand.Rand) *cluster.State {
	t.Helper()
	pick := func(texts ...string) string { return texts[random.IntN(len(texts))] }
	text := fmt.Sprintf(`
origin: {scheduler: slurm}
policy: {backfill: conservative, pick: slurm, keep: hosts}
resources: [{name: gpu.a100, part_of: gpu}, {name: gpu.t4, part_of: gpu}, {name: ansys_flex, shared: 4}]
hosts:
  - {name: "a[1-2]", slots: 32, threads: %s, mem: 128G, gpu: 4, gpu.a100: 4, attrs: {fast: true, ib: true}}
  - {name: "t[1-2]", slots: 16, mem: 64G, gpu: 4, gpu.t4: 4, attrs: {ib: true}}
queues:
  - {name: main, max_time: 8h, %s defaults: {time: 1h, req: "rusage[mem=1000M/slot]" %s}}
  - {name: small, hosts: "t[1-2]", max_time: 1d, %s defaults: {req: "rusage[mem=4G/host]" %s}}
jobs:
`, pick("1", "2"), pick("", "max_mem_per_cpu: 4000M,"), pick("", ", cpus_per_gpu: 4", ", mem_per_gpu: 20G"),
		pick("", "max_mem_per_cpu: 4000M,"), pick("", ", cpus_per_gpu: 2"))
	for i, host := range []string{"a1", "a2", "t1", "t2"} {
		text += fmt.Sprintf("  - {id: %d, user: bo, slots: %s, req: \"rusage[mem=%s,gpu=%s] span[hosts=1]\", time: %s, running_on: %s}\n",
			i+1, pick("2", "8", "12"), pick("8G", "40G"), pick("0", "1", "2"), pick("2h", "5h"), host)
	}
	return load(t, text)
}

func randomOptions(random *rand.Rand) (args []string) {
	for _, choices := range []string{
		"- - --nodes=1 --nodes=2 --nodes=3 --nodes=2-4 --nodes=6",
		"- - - --ntasks=4 --ntasks=12 --ntasks=48 --ntasks-per-node=4 --ntasks-per-node=16",
		"- - --cpus-per-task=2 --cpus-per-task=6 --cpus-per-task=20 --cpus-per-gpu=8 --mincpus=24",
		"- - --mem=100G --mem=0 --mem=30G --mem-per-cpu=8000 --mem-per-cpu=3G --mem-per-gpu=40G",
		"- - - --gpus=12 --gpus=a100:6 --gres=gpu:4 --gres=gpu:t4:3 --gpus-per-node=a100:4 --gpus-per-task=2",
		"- - - - - - --exclusive --constraint=fast&ib --constraint=ibb --licenses=ansys@flex:6 --exclude=a1 --hint=nomultithread",
		"- --time=60 --time=600",
	} {
		words := strings.Fields(choices)
		args = append(args, words[random.IntN(len(words))])
	}
	return slices.DeleteFunc(args, func(arg string) bool { return arg == "-" })
}

// edited does as a user would: the printed options take the place of those that they name.
func edited(t *testing.T, args, phrases []string) []string {
	t.Helper()
	for _, phrase := range phrases {
		text, drop := strings.CutPrefix(phrase, "no ")
		words, err := source.Words(text)
		if err != nil {
			t.Fatal(phrase, err)
		}
		for _, word := range source.Texts(words) {
			name, _, _ := strings.Cut(word, "=")
			args = slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return arg == name || strings.HasPrefix(arg, name+"=") })
			if !drop {
				args = append(args, word)
			}
		}
	}
	return args
}

func TestAJobSubmittedAnewStartsWhenItsFixSays(t *testing.T) {
	var fixes, resubmitted int
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		site, args := randomSite(t, random), randomOptions(random)
		state, id := sbatch(t, site, args)
		if state == nil {
			continue
		}
		answer := why(t, state, id, explain.Full)
		for _, fix := range answer.Fixes {
			if slices.ContainsFunc(fix.Steps, explain.Step.ByAdministrator) {
				continue
			}
			fixes++
			phrases := adviceFor(t, state, answer.Job, fix, false).SubmitWith
			if phrases == nil {
				t.Logf("seed %d: %s has no options for %+v", seed, args, fix.Steps)
				continue
			}
			resubmitted++
			again, id := sbatch(t, site, edited(t, args, phrases))
			if again == nil {
				t.Errorf("seed %d: %s with %q is refused", seed, args, phrases)
			} else if start := why(t, again, id, explain.Verdict).Start; start != fix.Start {
				t.Errorf("seed %d: %s with %q starts at %d, not %d", seed, args, phrases, start, fix.Start)
			}
		}
	}
	t.Logf("%d of %d fixes were submitted anew", resubmitted, fixes)
	if resubmitted < 150 || resubmitted < fixes*3/4 {
		t.Error("too few fixes have options")
	}
}
