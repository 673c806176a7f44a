package slurm

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/scenarios/slurm/internal/values"
	"github.com/whypend/whypend/scenarios/source"
)

// submit runs sbatch for marta, with the script as the file job.sh.
func submit(setup *cluster.Setup, line, script string) (cluster.JobRecord, []string, error) {
	return NewSubmitter(setup, 0).Submit("marta", strings.Fields(line), func(path string) (source.File, error) {
		if path != "job.sh" {
			return source.File{}, os.ErrNotExist
		}
		return source.New(path, []byte(script))
	})
}

// describeAsk gives a job's slots and its requirement.
func describeAsk(ask cluster.Ask) string {
	slots := fmt.Sprint(ask.MinSlots)
	if ask.MaxSlots != ask.MinSlots {
		slots += fmt.Sprint("-", ask.MaxSlots)
	}
	return strings.TrimSpace(slots + " " + ask.Req.String())
}

func wantOneContaining(t *testing.T, texts []string, want string) {
	t.Helper()
	if !slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(text, want) }) {
		t.Errorf("none of %q has %q", texts, want)
	}
}

func TestOptionsBecomeARequirement(t *testing.T) {
	site := readSite(t, nil).Setup
	for _, tc := range []struct {
		name, line, want string
		onSite           bool
	}{
		{name: "nothing", want: "1 span[hosts=1]"},
		{name: "tasks go anywhere", line: "-n6 -c2", want: "12 span[block=2]"},
		{name: "one task on each node", line: "-N2-4 -c3", want: "6-12 span[ptile=3:block=3]"},
		{name: "tasks over nodes", line: "-N3 -n7", want: "7 span[hosts=3]"},
		{name: "no more nodes than tasks", line: "-N8 -n2", want: "2 span[ptile=1]"},
		{name: "a last node that is not full", line: "-n5 --ntasks-per-node=2", want: "5 span[ptile=2]"},
		{name: "abbreviations", line: "--nodes 2 --tasks-per-n=4 --cpus-per-t 2", want: "16 span[ptile=8:block=2]"},
		{name: "least CPUs", line: "-N2 --mincpus=6", want: "12 span[ptile=6]"},
		{name: "named nodes set the count", line: "-w n[1-2]", want: "2 span[ptile=1] place[include=n[1-2]]"},
		{name: "all memory", line: "--mem=0", want: "1 rusage[mem=all/host] span[hosts=1]"},
		{name: "the last memory option counts", line: "--mem=1G --mem-per-cpu=2gb", want: "1 rusage[mem=2G/slot] span[hosts=1]"},
		{name: "GPUs for each task", line: "-n4 -c2 --gpus-per-task=1 --mem-per-gpu=8G", want: "8 rusage[mem=8G/block,gpu=1/block] span[block=2]"},
		{name: "a total of GPUs", line: "-G6 --mem-per-gpu=1G", want: "1-6 rusage[mem=1G/unit,gpu=6/any] span[ptile=1:block=1]"},
		{name: "a total on one node", line: "-N1 -G3", want: "1 rusage[gpu=3/host] span[hosts=1]"},
		{name: "CPUs for each GPU", line: "-G6 --cpus-per-gpu=2", want: "12 rusage[gpu=1/block] span[block=2]"},
		{name: "the same GPUs twice", line: "--gres=gpu:4 --gpus-per-node=4", want: "1 rusage[gpu=4/host] span[hosts=1]"},
		{name: "a GPU type as an attribute", line: "--gres=gpu:t4", want: "1 select[model==t4 || gpu_model==t4] rusage[gpu=1/host] span[hosts=1]"},
		{name: "features go from left to right", line: "-n2 -C a|b&c", want: "2 select[(a || b) && c]"},
		{name: "features that all nodes share", line: "-n2 -C ib&[r1|r2]", want: "2 {select[ib && r1]} || {select[ib && r2]}"},
		{name: "a GPU type as a resource", onSite: true, line: "-p gpu -c1 --mem=1G --gres=gpu:1g.10gb:2,scratch:100G",
			want: "1 rusage[mem=1G/host,gpu.1g.10gb=2/host,scratch=100G/host] span[hosts=1]"},
		{name: "a feature named like a resource", onSite: true, line: "-n2 -C gpu", want: "2 select[gpu_feature]"},
		{name: "a partition's GPU defaults", onSite: true, line: "-p gpu --gres=gpu:2", want: "8 rusage[mem=40000M/host,gpu=2/host] span[hosts=1]"},
		{name: "memory for a node adds CPUs", onSite: true, line: "--mem=18000", want: "5 rusage[mem=18000M/host] span[hosts=1]"},
		{name: "memory for a CPU adds CPUs", onSite: true, line: "-n2 --mem-per-cpu=6000", want: "4 rusage[mem=3000M/slot] span[block=2]"},
		{name: "idle threads pay no memory", onSite: true, line: "-n2 --hint=nomultithread", want: "2 rusage[mem=1000M/task] place[cores]"},
		{name: "nor on a whole node", onSite: true, line: "-n2 --hint=nomultithread --exclusive", want: "2 rusage[mem=500M/slot] place[cores]"},
		{name: "a licence", onSite: true, line: "-n2 -L solver@host:2", want: "2 rusage[solver_host=2/job]"},
		{name: "components", onSite: true, line: "-n4 : -p gpu -n2 --exclusive",
			want: "6 4*{place[queue=cpu]} + 2*{place[queue=gpu:exclusive]}"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			setup := &cluster.Setup{}
			if tc.onSite {
				setup = &site
			}
			job, _, err := submit(setup, tc.line, "")
			if got := describeAsk(job.Ask); err != nil || got != tc.want {
				t.Errorf("sbatch %s = %s, %v; want %s", tc.line, got, err, tc.want)
			}
		})
	}
}

func TestScript(t *testing.T) {
	script := "#!/bin/sh\r\n#SBATCH -J 'two words' -t 2-12 # why\r\n\r\n# note\r\n  #SBATCH -n9\r\n##SBATCH -n9\r\n" +
		"#SBATCH --array=[1-5:2]%2 -n4 --mem 4G -d afterok:7:8_2\r\nhostname\r\n#SBATCH -n9\r\n"
	job, warnings, err := submit(&cluster.Setup{}, "--mem-per-cpu=1G job.sh -n9", script)
	if err != nil {
		t.Fatal(err)
	}
	got := fmt.Sprintln(job.Name, job.Time/values.Hour, job.Elements, job.Throttle, job.After.Conditions, describeAsk(job.Ask))
	if want := "two words 60 [1 3 5] 2 [{ok 7} {ok 8[2]}] 4 rusage[mem=1G/slot]\n"; got != want {
		t.Errorf("got %swant %s", got, want)
	}
	wantOneContaining(t, warnings, "job.sh:5: sbatch ignores an indented")
	wantOneContaining(t, warnings, "job.sh:9: sbatch ignores this #SBATCH")
	wantOneContaining(t, warnings, `"-n9" follows the script's name`)

	job, _, err = submit(&cluster.Setup{}, "job.sh", "#!/bin/sh\n#SBATCH -n2\n#SBATCH hetjob\n#SBATCH -n3\n")
	if err != nil || job.MinSlots != 5 || len(job.Req.Terms[0].Members) != 2 {
		t.Errorf("hetjob gave %s, %v", describeAsk(job.Ask), err)
	}
}

func TestMalformedSubmissions(t *testing.T) {
	for _, tc := range []struct{ line, script, want string }{
		{line: "--ntask-per-node=2", want: `did you mean "ntasks-per-node"`},
		{line: "--ex=1", want: "ambiguous"},
		{line: "-Z", want: "unknown"},
		{line: "-n", want: "needs an argument"},
		{line: "--hold=yes", want: "takes no value"},
		{line: "-n0", want: "from 1 to"},
		{line: "-N4-2", want: "range"},
		{line: "-t 1h", want: "expected a time"},
		{line: "--mem=lots", want: "expected a size"},
		{line: "--gres=gpu:a:b:1", want: "NAME[:TYPE][:COUNT]"},
		{line: "-C a&(b", want: "expected features"},
		{line: "-d later:3", want: "expected conditions"},
		{line: "-b soon", want: "now+2hours"},
		{line: "-a 0-99999999", want: "at most 5000000"},
		{line: "-n 2000000 -c 2000000", want: "at most 2147483647 CPUs"},
		{line: "job.sh", want: "job.sh: is empty"},
		{line: "job.sh", script: "#!/bin/sh\n#SBATCH -t 5 minutes\n", want: "job.sh:2: expected an option"},
		{line: "job.sh", script: "#!/bin/sh\n\n#SBATCH -J 'open\n", want: "job.sh:3: the quote"},
	} {
		t.Run(tc.want, func(t *testing.T) {
			if _, _, err := submit(&cluster.Setup{}, tc.line, tc.script); err == nil || !strings.Contains(err.Error(), tc.want) {
				t.Errorf("sbatch %s: %v; want %q", tc.line, err, tc.want)
			}
		})
	}
}

func TestSubmissionOwnsUp(t *testing.T) {
	site := readSite(t, nil).Setup
	job, warnings, err := submit(&site, "--contiguous --requeue --mail-type=END", "")
	if err != nil || !slices.Equal(warnings, []string{"not modelled: --contiguous"}) || !slices.Equal(job.Notes.Unmodelled, []string{"--contiguous"}) {
		t.Fatalf("warnings %q, error %v", warnings, err)
	}
	for _, want := range []string{"account: botany", "QOS: normal", "partition: cpu", "1000M for each CPU", "2d, the most that limit qos-normal-per-job"} {
		wantOneContaining(t, job.Notes.Defaults, want)
	}
	if job.Time != 2*values.Day {
		t.Errorf("the time limit is %d, not the QOS's", job.Time)
	}

	site = readSite(t, replace(configFile, "DefMemPerCPU            = 2000", "DefMemPerNode = UNLIMITED")).Setup
	_, warnings, _ = submit(&site, "-p gpu", "")
	wantOneContaining(t, warnings, "takes all the memory")
}

func TestBegin(t *testing.T) {
	site := readSite(t, nil).Setup // at noon on 1 March 2030
	for text, want := range map[string]int64{
		"now": 0, "now+90": 90, "now+2hours": 2 * values.Hour, "now+1day": values.Day, "16:00": 4 * values.Hour, "9:00AM": 21 * values.Hour, "teatime": 4 * values.Hour,
		"tomorrow": 12 * values.Hour, "2030-03-02T13:00": 25 * values.Hour, "03/03/30": 36 * values.Hour, "2020-01-01": 0,
	} {
		if job, _, err := submit(&site, "--begin="+text, ""); job.Begin != want || err != nil {
			t.Errorf("--begin=%s gave %d, %v; want %d", text, job.Begin, err, want)
		}
	}
}
