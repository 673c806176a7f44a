package slurm

import (
	"strings"
	"testing"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/scenarios/source"
)

func strictSite() *cluster.Setup {
	return &cluster.Setup{
		Origin:    cluster.Origin{Scheduler: cluster.Slurm, Epoch: 1_800_000_000},
		Submit:    cluster.SubmitRules{MaxArraySize: 101, ListedAccounts: true, QOS: []string{"normal", "long"}},
		Resources: []cluster.Resource{{Name: "solver", Shared: true, Total: 2}},
		Accounts:  []cluster.Account{{Name: "bio"}},
		Queues:    []cluster.Queue{{Name: "cpu"}, {Name: "gpu"}, {Name: "old", Closed: true}},
	}
}

// The verdicts are those of 26.05.
func TestWhatSlurmRefusesIsNoted(t *testing.T) {
	for line, want := range map[string]string{
		"-A BIO -q LONG --array=100 --mem=1GB": "",
		"-p old,cpu --mail-type=END,BOGUS":     "",
		"-N1 --gpus-per-task=1":                "",
		"-A boi":                               `no account boi; did you mean "bio"?`,
		"-q normal,norml":                      "no QOS norml",
		"--array=101":                          "the highest allowed is 100",
		"--array=1-3 : -n1":                    "cannot be an array",
		"-p old":                               "draining",
		"-p cpu,nope":                          "no partition nope",
		"--mem=1.5G":                           "whole number",
		"--tmp=1GiB":                           "whole number",
		"--mem=1G --mem-per-cpu=1G":            "together",
		"-G1 -c2 --cpus-per-gpu=2":             "together",
		"-N2 -G1":                              "less than one GPU",
		"-G3 --gpus-per-node=2":                "no multiple",
		"-N1 -G4 --gpus-per-node=2":            "takes 2 nodes",
		"-n2 -G3 --gpus-per-task=1":            "number of tasks",
		"--gpus-per-task=1":                    "needs --ntasks",
		"--mem-per-gpu=1G":                     "needs GPUs",
		"-t10 --time-min=20":                   "longer",
		"-t10 --deadline=now+5minutes":         "deadline",
		"--mail-type=BOGUS":                    "one of",
		"-L solver:1|solver:3":                 "the cluster has 2",
		"--uid=2002":                           "only root",
	} {
		job, _, err := submit(strictSite(), line, "")
		if err != nil {
			t.Fatal(line, err)
		}
		if got := strings.Join(job.Notes.Refused, "; "); !strings.Contains(got, want) || (got == "") != (want == "") {
			t.Errorf("%s: refused for %q, want %q", line, got, want)
		}
	}
	job, _, _ := submit(strictSite(), "job.sh", "#!/bin/sh\r\n#SBATCH -A BIO\r\n")
	wantOneContaining(t, job.Notes.Refused, "DOS line ends")
	wantEqual(t, job.Account, "bio")
}

func TestASitesOwnOptionsAreLeftOut(t *testing.T) {
	const script = "#!/bin/sh\n#SBATCH --container-image ubuntu --x11 -n4\n#SBATCH --container-mounts=/a:/b -t5\n"
	job, _, err := submit(strictSite(), "--auks yes --gpu-mps job.sh", script)
	if err != nil {
		t.Fatal(err)
	}
	wantEqual(t, []int{job.MinSlots, int(job.Time), len(job.Notes.Unmodelled)}, []int{4, 300, 5})
}

func TestVariablesStandBetweenTheScriptAndTheCommandLine(t *testing.T) {
	s := NewSubmitter(strictSite(), 0)
	s.UseEnvironment(func(name string) (string, bool) {
		value, set := map[string]string{"SBATCH_PARTITION": "gpu", "SBATCH_TIMELIMIT": "9", "SBATCH_MEM_PER_CPU": "1G", "SBATCH_QOS": ""}[name]
		return value, set
	})
	job, warnings, err := s.Submit("marta", []string{"-t5", "job.sh"}, func(path string) (source.File, error) {
		return source.New(path, []byte("#!/bin/sh\n#SBATCH -p cpu --mem=2G -q long\n"))
	})
	if err != nil {
		t.Fatal(err)
	}
	wantEqual(t, []string{job.Queue, job.QOS, strings.Join(job.Notes.Options, " ")}, []string{"gpu", "long", "--mem=2G"})
	wantEqual(t, job.Time, int64(300))
	wantEqual(t, warnings, []string{"--partition=gpu, from the variable SBATCH_PARTITION"})
}

func TestACapturedPartitionThatIsInactiveTakesNoJobs(t *testing.T) {
	site := readSite(t, replace(partitionsFile, "State=UP", "State=INACTIVE")).Setup
	job, _, err := submit(&site, "-p cpu", "")
	if err != nil {
		t.Fatal(err)
	}
	wantOneContaining(t, job.Notes.Refused, "partition cpu is inactive")
}
