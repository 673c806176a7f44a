package commands

import (
	"slices"
	"strings"
	"testing"

	"github.com/whypend/whypend/alloc/explain"
	"github.com/whypend/whypend/cluster"
)

// printed returns all that is printed for the fixes of job 2.
func printed(t *testing.T, scenario string) (lines []string) {
	t.Helper()
	state := load(t, scenario)
	answer := why(t, state, cluster.WholeJob(2), explain.Full)
	if len(answer.Fixes) == 0 {
		t.Fatal("no fix")
	}
	for _, fix := range answer.Fixes {
		advice := adviceFor(t, state, answer.Job, fix, true)
		lines = slices.Concat(lines, advice.Lines, advice.SubmitWith)
	}
	return lines
}

func TestSlurmUpdatesTheOptionThatTheJobGave(t *testing.T) {
	const site = `
origin: {scheduler: slurm}
resources: [{name: ansys_flex, shared: 2}]
hosts: [{name: "n[1-2]", slots: 16, mem: 64G, gpu: 4, attrs: {nps=4: true}}]
queues: [{name: main, max_time: 1h, defaults: {req: "rusage[mem=1G/slot]"}}]
`
	const newer = "submit: {updates: [MemPerTres, TresPerTask]}\n"
	for _, tc := range []struct{ release, options, want string }{
		{"", "--gpus=12", "scontrol update job 2 TresPerJob=gres:gpu:8"},
		{newer, "--gpus=12", "scontrol update job 2 TresPerJob=gres/gpu:8"},
		{newer, "--gres=gpu:2 --mem-per-gpu=50G", "scontrol update job 2 MemPerTres=gres/gpu:32768"},
		{"", "--gres=gpu:2 --mem-per-gpu=50G", "--mem-per-gpu=32G"},
		{newer, "-N1 -n2 --gpus-per-task=3", "scontrol update job 2 TresPerTask=gres/gpu:2"},
		{"", "--gres=gpu:6 --cpus-per-gpu=2", "scontrol update job 2 Gres=gpu:4"},
		{newer, "--gres=gpu:2 --cpus-per-gpu=12", "--cpus-per-gpu=8"},
		{"", "--licenses=ansys@flex:3", "scontrol update job 2 Licenses=ansys@flex:2"},
		{"", "--constraint=nps=4&fast", "scontrol update job 2 Features=nps=4"},
		{"", "-c20", "scontrol update job 2 NumTasks=1 CPUsPerTask=16 MinCPUsNode=16 NumCPUs=16"},
		{"", "--array=1-9 -t 120", "scontrol update job 2 TimeLimit=01:00:00"},
	} {
		got := printed(t, tc.release+site+"jobs: [{id: 2, sbatch: '"+strings.ReplaceAll(tc.options, "nps=4&fast", `"nps=4&fast"`)+"'}]")
		if !slices.Contains(got, tc.want) {
			t.Errorf("%s: got %q, want %q", tc.options, got, tc.want)
		}
	}
}

func TestFewerCPUsComeWithLessMemoryUnderMaxMemPerCPU(t *testing.T) {
	got := printed(t, `
origin: {scheduler: slurm}
hosts: [{name: n1, slots: 16, mem: 100G}]
queues: [{name: main, max_mem_per_cpu: 4G, defaults: {req: "rusage[mem=1G/slot]"}}]
jobs: [{id: 1, slots: 6, time: 1h, running_on: n1}, {id: 2, sbatch: "-c16 --mem=60G"}]`)
	if want := "scontrol update job 2 MinMemoryNode=40960 NumTasks=1 CPUsPerTask=10 MinCPUsNode=10 NumCPUs=10"; !slices.Contains(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAnArraysRunningElementsAreLeftAlone(t *testing.T) {
	got := printed(t, `
origin: {scheduler: slurm}
hosts: [{name: "n[1-2]", slots: 1}]
queues: [{name: a, hosts: n1}, {name: b, hosts: n2}]
jobs: [{id: 2, array: "1", time: 1h, running_on: n1}, {id: 2, array: "2-4,7", time: 1h}]`)
	if want := "scontrol update job '2_[2-4,7]' Partition=a,b"; !slices.Contains(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestNoCommandIsPrintedThatWouldFail(t *testing.T) {
	host := func(scheduler, state, status string) string {
		return "origin: {scheduler: " + scheduler + "}\nhosts: [{name: n1, slots: 1, state: " + state + ", status: " + status + "}]\njobs: [{id: 2}]"
	}
	const reserved = `
origin: {scheduler: slurm}
hosts: [{name: n1, slots: 2}]
reservations: [{name: class, hosts: n1, start: 0, end: unlimited, users: [bo]}]
jobs:
  - {id: 2, user: ana}
`
	for scenario, want := range map[string]string{
		host("slurm", "down", "DOWN"):                "scontrol update NodeName=n1 State=RESUME",
		host("slurm", "down", "DOWN+NOT_RESPONDING"): "",
		host("slurm", "drain", "IDLE+INVALID_REG"):   "",
		host("lsf", "drain", "closed_Adm"):           "badmin hopen n1",
		host("lsf", "drain", "closed_Busy"):          "",
		reserved:                                     "scontrol delete ReservationName=class",
		reserved + "  - {id: 1, user: bo, reservation: class, time: 1h, running_on: n1}": "",
	} {
		if got := strings.Join(printed(t, scenario), "; "); got != want {
			t.Errorf("%s\ngot %q, want %q", scenario, got, want)
		}
	}
}

func TestBmodKeepsWhatIsNotModelled(t *testing.T) {
	for _, tc := range []struct{ modelled, given, want string }{
		{"rusage[mem=80G]", "select[tmp > 5] rusage[mem=80.00:duration=1h] affinity[core(1)*1]",
			"bmod -R 'select[tmp > 5] rusage[mem=64:duration=1h] affinity[core(1)*1]' 2"},
		{"select[avx]", "select[((avx) && (tmp > 5)) && (type == local)] order[r15s:pg]",
			"bmod -R 'select[((tmp > 5)) && (type == local)] order[r15s:pg]' 2"},
	} {
		got := printed(t, "origin: {scheduler: lsf}\nlsf: {unit: GB}\nhosts: [{name: h1, slots: 4, mem: 64G}]\n"+
			"jobs: [{id: 2, req: '"+tc.modelled+"', notes: {options: ['-R="+tc.given+"']}}]")
		if !slices.Contains(got, tc.want) {
			t.Errorf("got %q, want %q", got, tc.want)
		}
	}
}

// The id of a job that was submitted to the simulation may be another job's on the real cluster.
func TestOnlyJobsThatTheSchedulerKnowsAreCancelled(t *testing.T) {
	const site = `
hosts: [{name: n1, slots: 1}]
jobs:
  - {id: 1, time: 1h, running_on: n1}
  - {id: 2, notes: {reason: Resources}}
  - {id: 3}
  - {id: 4, notes: {reason: Priority}}`
	for _, tc := range []struct {
		scheduler string
		cancelled int64
		want      string
	}{{"slurm", 1, "scancel 1"}, {"slurm", 2, "scancel 2"}, {"slurm", 3, ""}, {"lsf", 2, "bkill 2"}, {"lsf", 3, ""}} {
		state := load(t, "origin: {scheduler: "+tc.scheduler+"}"+site)
		fix := explain.Fix{Steps: []explain.Step{{Action: explain.CancelJobs}}, Changes: []cluster.Change{cluster.CancelJob{Job: cluster.WholeJob(tc.cancelled)}}}
		advice := adviceFor(t, state, why(t, state, cluster.WholeJob(4), explain.Verdict).Job, fix, true)
		if got := strings.Join(advice.Lines, "; "); got != tc.want {
			t.Errorf("%s, job %d: got %q, want %q", tc.scheduler, tc.cancelled, got, tc.want)
		}
	}
}
