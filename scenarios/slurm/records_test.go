package slurm

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/scenarios/slurm/internal/values"
	"github.com/whypend/whypend/scenarios/source"
)

// The records of a site with one node, on which job 1 has run for one of its four hours.
const (
	oneNode = `NodeName=n1 CoresPerSocket=8
   CPUAlloc=4 CPUTot=8
   RealMemory=16000 AllocMem=4000 Sockets=1
   State=MIXED ThreadsPerCore=1
   Partitions=main
`
	runningJob = `JobId=1 JobName=first
   UserId=bo(1002) GroupId=staff(100)
   Priority=10 Account=bio QOS=normal
   JobState=RUNNING Reason=None Dependency=(null)
   BatchFlag=1 ExitCode=0:0
   RunTime=01:00:00 TimeLimit=04:00:00
   StartTime=2030-03-01T11:00:00 EndTime=2030-03-01T15:00:00
   Partition=main
   NodeList=n1
   NumNodes=1 NumCPUs=4 NumTasks=4 CPUs/Task=1
     Nodes=n1 CPU_IDs=0-3 Mem=4000 GRES=
   MinCPUsNode=1 MinMemoryCPU=1000M
   Command=/home/bo/run.sh
   WorkDir=/home/bo
   StdOut=/home/bo/out

`
	pendingJob = `JobId=2 JobName=second
   UserId=ana(1001) GroupId=staff(100)
   Priority=10 Account=bio QOS=normal
   JobState=PENDING Reason=Resources Dependency=(null)
   BatchFlag=1 ExitCode=0:0
   RunTime=00:00:00 TimeLimit=01:00:00
   Partition=main
   NumNodes=1-1 NumCPUs=2 NumTasks=2 CPUs/Task=1
   MinCPUsNode=1 MinMemoryCPU=1000M
   Command=/home/ana/run.sh
   WorkDir=/home/ana
   StdOut=/home/ana/out
   TresPerNode=gres/gpu:1

`
)

// oneNodeSite applies pairs of old and new text.
func oneNodeSite(pairs ...string) source.Folder {
	change := strings.NewReplacer(pairs...).Replace
	return source.Folder{
		{Name: nodesFile, Text: []byte(change(oneNode))},
		{Name: jobsFile, Text: []byte(change(runningJob + pendingJob))},
		{Name: nowFile, Text: []byte("2030-03-01T12:00:00")},
	}
}

// standing loads a capture, and gives the node's free CPUs and memory and each job's state.
func standing(t *testing.T, folder source.Folder) string {
	t.Helper()
	d, _ := readFolder(t, folder)
	state, _, _ := cluster.New(d) // readFolder has checked it
	text := fmt.Sprintf("%d CPUs, %dM", state.Free(cluster.Slots, 0), state.Free(cluster.Mem, 0)/values.Megabyte)
	if state.Hardware().Host(0).Completing {
		text += ", stuck"
	}
	for _, job := range state.Jobs() {
		text += fmt.Sprintf("; %s %s", job.ID(), job.State)
		switch notes := cmp.Or(job.Spec.Notes, &cluster.Notes{}); {
		case notes.Unread != "":
			text += " (" + notes.Unread + ")"
		case job.Spec.Hold:
			text += " held"
		case job.OnHosts() && job.Deadline < cluster.Forever:
			text += fmt.Sprint(" for ", job.Deadline/values.Minute)
		}
	}
	return text
}

func TestJobStates(t *testing.T) {
	const (
		usual = "4 CPUs, 12000M; 1 running for 180; 2 pending"
		ended = "EndTime=2030-03-01T15:00:00"
	)
	idle := []string{"CPUAlloc=4", "CPUAlloc=0", "AllocMem=4000", "AllocMem=0"}
	completing := slices.Concat(idle, []string{"=RUNNING", "=COMPLETING", "MIXED", "IDLE+COMPLETING"})
	for name, tc := range map[string]struct {
		pairs []string
		want  string
	}{
		"stopped":             {[]string{"=RUNNING", "=STOPPED"}, usual},
		"being signalled":     {[]string{"=RUNNING", "=SIGNALING", "=PENDING", "=SIGNALING"}, usual},
		"requeued":            {[]string{"=PENDING", "=REQUEUED"}, usual},
		"special exit":        {[]string{"=PENDING", "=SPECIAL_EXIT"}, usual + " held"},
		"reservation deleted": {[]string{"=PENDING", "=RESV_DEL_HOLD"}, usual + " held"},
		"a skewed clock":      {[]string{"RunTime=01:00:00", "RunTime=INVALID"}, usual},
		"summer time":         {[]string{"T11:00:00", "T10:00:00"}, usual},
		"resumed":             {[]string{"T11:00:00", "T07:00:00 SuspendTime=2030-03-01T11:30:00"}, usual},
		"CPUs that are cores": {[]string{"ThreadsPerCore=1", "ThreadsPerCore=2", "0-3", "0-7"}, usual},
		"started since":       {idle, usual},
		"given notice": {[]string{ended, "EndTime=2030-03-01T12:10:00 PreemptTime=2030-03-01T11:55:00"},
			"4 CPUs, 12000M; 1 running for 10; 2 pending"},
		"ended since": {[]string{"=RUNNING", "=FAILED", ended, "EndTime=2030-03-01T11:59:59"}, "8 CPUs, 16000M; 1 done; 2 pending"},
		"suspended by hand": {[]string{"=RUNNING", "=SUSPENDED", "CPUAlloc=4", "CPUAlloc=0", "(1002) GroupId=staff(100)\n   Priority=10", "(1002)\n   Priority=0"},
			"8 CPUs, 12000M; 1 suspended held; 2 pending"},
		"suspended for a hidden job": {[]string{"=RUNNING", "=SUSPENDED"}, "4 CPUs, 12000M; 1 suspended; 2 pending"},
		"completing":                 {append([]string{ended, "EndTime=2030-03-01T11:59:30"}, completing...), "8 CPUs, 16000M; 1 completing; 2 pending"},
		"stuck completing":           {append([]string{ended, "EndTime=2030-03-01T11:30:00"}, completing...), "8 CPUs, 16000M, stuck; 1 completing; 2 pending"},
		"a cancelled array": {[]string{"JobId=2 ", "JobId=2 ArrayJobId=2 ArrayTaskId=4294967294 ", "=PENDING", "=CANCELLED"},
			"4 CPUs, 12000M; 1 running for 180; 2 cancelled"},
		"a forgotten parent": {[]string{"Resources Dependency=(null)", "Dependency Dependency=afterok:9(failed)"},
			usual + "; 9 done (Slurm no longer lists it; a dependency on it shows that it failed or was cancelled)"},
		"an unreadable pending job": {[]string{"NumCPUs=2", "NumCPUs=two"},
			usual + ` (its record cannot be read: jobs.txt:17: job 2: NumCPUs="two": expected a whole number)`},
		"an unknown state": {[]string{"=RUNNING", "=DOZING"},
			`4 CPUs, 12000M; 1 running (its record cannot be read: jobs.txt:1: job 1: JobState="DOZING": expected one of Slurm's job states); 2 pending`},
		"a missing key": {[]string{"NumNodes=1 ", ""},
			"4 CPUs, 12000M; 1 running (its record cannot be read: jobs.txt:1: job 1: it has no NumNodes); 2 pending"},
		"an unreadable id": {[]string{"JobId=1 ", "JobId=one "}, "4 CPUs, 12000M; 2 pending"},
	} {
		t.Run(name, func(t *testing.T) { wantEqual(t, standing(t, oneNodeSite(tc.pairs...)), tc.want) })
	}
}

func TestFreeTextIsNeverAField(t *testing.T) {
	want, _ := readFolder(t, oneNodeSite())
	for _, text := range []string{
		"a TresPerNode=gres/gpu:9 Reservation=none", "a\nMem=lots\nReservation=none yet", "a\n   TresPerNode=gres/gpu:9\n   Licenses=x",
		"a\n\nJobId=7 JobName=b\n   TresPerJob=gres/gpu:9\n\nJobId=8", "a\n" + strings.Replace(runningJob, "JobId=1", "JobId=7", 1),
	} {
		for _, key := range []string{"   Comment=", "   SubmitLine="} {
			before := map[string]string{"   Comment=": "   StdOut=", "   SubmitLine=": "   WorkDir="}[key]
			got, _ := readFolder(t, oneNodeSite(before, key+text+"\n"+before))
			wantEqual(t, got, want)
		}
	}
	for _, name := range []string{"a\tb", "a b\n   JobState=FAILED", "a b\nJobId=7 JobName=c"} {
		got, _ := readFolder(t, oneNodeSite("JobName=first", "JobName="+name))
		got.Jobs[0].Name = strings.Replace(got.Jobs[0].Name, "a b", "first", 1)
		wantEqual(t, got, want)
	}
	onOneLine := oneNodeSite("\n     ", " ", "\n   StdOut=", " Comment=a TresPerNode=gres/gpu:9\nMem=lots StdOut=", "\n   ", " ")
	got, _ := readFolder(t, onOneLine)
	wantEqual(t, got, want)
}

func TestAnUnreadableNodeIsSetAside(t *testing.T) {
	d, warnings := readFolder(t, siteFolder(t, replace(nodesFile, "CPUEfctv=32", "CPUEfctv=many")))
	wantOneContaining(t, warnings, `nodes.txt:26: node g1: CPUEfctv="many": expected a whole number; it is set aside`)
	wantEqual(t, d.Hosts[2].State, cluster.HostDown)
}

func TestReleases(t *testing.T) {
	for version, want := range map[string]string{
		"20.11.9": "100 [sciences ~botany ~optics] [botany optics]",
		"22.05.8": "500 [sciences ~botany ~optics] [botany optics]",
		"23.02.1": "500 [sciences] [~sciences]",
		"27.05.0": "500 [sciences] [~sciences] newer",
	} {
		d, warnings := readFolder(t, siteFolder(t, func(name, text string) string {
			switch name {
			case configFile:
				return "SLURM_VERSION = " + version + "\nSchedulerType = sched/backfill\n"
			case partitionsFile:
				return "PartitionName=cpu AllowAccounts=sciences Default=YES Nodes=c1 State=UP\nPartitionName=gpu DenyAccounts=sciences Nodes=g1 State=UP\n"
			}
			return text
		}))
		got := fmt.Sprint(d.Policy.Depth, d.Queues[0].Accounts, d.Queues[1].Accounts)
		if strings.Contains(fmt.Sprint(warnings), "is read as 26.05") {
			got += " newer"
		}
		wantEqual(t, got, want)
	}
}

func TestNewerRequests(t *testing.T) {
	const memory, plain = "MinMemoryCPU=1000M\n   Command=/home/ana", "2 rusage[mem=1000M/slot,gpu=1/host] span[hosts=1]."
	for with, want := range map[string]string{
		"MinMemoryCPU=1000M OverSubscribe=NO Exclusive=NO":            plain,
		"MinMemoryCPU=1000M OverSubscribe=NO Exclusive=NODE":          "exclusive",
		"MinMemoryCPU=1000M OverSubscribe=NO":                         "exclusive",
		"MinMemoryTRES=5G MemPerTres=gres/gpu:5120":                   "mem=5G/host",
		"MinMemoryTRES=9G MemPerTres=gres/gpu:5120 ReqTRES=mem=9G":    "mem=9G/host",
		"MinMemoryTRES=2G MemPerTres=gres/gpu:5120 ReqTRES=mem=4096M": "mem=2G/slot",
	} {
		d, _ := readFolder(t, oneNodeSite(memory, with+"\n   Command=/home/ana"))
		got := describeAsk(d.Jobs[1].Ask) + "."
		if d.Jobs[1].Exclusive {
			got = "exclusive"
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s gave %s", with, got)
		}
	}
}

func TestJSONOf2605(t *testing.T) {
	const meta = `"meta": {"plugin": {"data_parser": "data_parser/v0.0.45"}, "slurm": {"release": "26.05.5"}}`
	d, warnings := readFolder(t, source.Folder{{Name: "nodes.json", Text: []byte(newNodesJSON)},
		{Name: "partitions.json", Text: []byte(`{"partitions": [{"name": "p", "nodes": "n1", "maximums": {"shares": 0}, "partition": {"exclusive": "NO"}}]}`)},
		{Name: "jobs.json", Text: []byte(`{` + meta + `, "jobs": [
			{"job_id": 1, "job_state": ["PENDING"], "submit_line": "sbatch --exclusive job.sh"},
			{"job_id": 2, "job_state": ["PENDING"], "submit_line": "sbatch job.sh"},
			{"job_id": 3, "job_state": ["PENDING", "SPECIAL_EXIT"], "submit_line": "sbatch --wrap=x --exclusive"},
			{"job_id": 4, "job_state": ["PENDING"], "gres_detail": 7}]}`)}})
	wantEqual(t, fmt.Sprint(d.Queues[0].Exclusive, d.Jobs[0].Exclusive, d.Jobs[2].Exclusive, d.Jobs[2].Hold), "false true false true")
	wantOneContaining(t, warnings, "JSON leaves out, asked by job 2")
	wantOneContaining(t, warnings, "jobs.json: job 4: found number at gres_detail")
}

func TestAnonymizeFindsNamesInNames(t *testing.T) {
	folder := oneNodeSite("ana(1001)", "jane.smithson(1001)", "Account=bio", "Account=pi_zhang", "main", "Zhanglab", "n1", "zhang01",
		"QOS=normal", "QOS=smithson2", "gres/gpu:1", "gres/gpu:zhangs:1", "State=MIXED", "AvailableFeatures=forjane State=MIXED")
	anonymous, err := Anonymize(folder)
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range anonymous {
		for _, name := range []string{"jane", "smithson", "zhang"} {
			if strings.Contains(strings.ToLower(string(file.Text)), name) {
				t.Errorf("%s still has %s", file.Name, name)
			}
		}
	}
	wantEqual(t, standing(t, anonymous), standing(t, folder))
}

func TestAHistoryThatIsCutSaysSo(t *testing.T) {
	_, warnings, err := ReadHistory(siteFolder(t, func(_, text string) string { return strings.TrimSpace(text) }))
	if err != nil {
		t.Fatal(err)
	}
	wantOneContaining(t, warnings, "its last row may be cut off")
}
