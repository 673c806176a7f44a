package slurm

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/scenarios/slurm/internal/values"
	"github.com/whypend/whypend/scenarios/source"
)

// largeSite writes a capture with four running jobs on each node, ten pending ones for each, and an account for every two.
func largeSite(tb testing.TB, nodes int) (dir string, size int64) {
	tb.Helper()
	random, now := rand.New(rand.NewPCG(1, 2)), time.Date(2030, 1, 20, 12, 0, 0, 0, time.UTC)
	stamp := func(ago int) string { return now.Add(-time.Duration(ago) * time.Second).Format(values.StampLayout) }
	var nodeText, jobText, accountText strings.Builder
	for node := range nodes {
		fmt.Fprintf(&nodeText, "NodeName=n%05d CoresPerSocket=32\n   CPUAlloc=64 CPUTot=64\n   RealMemory=262144 AllocMem=4096\n"+
			"   State=ALLOCATED ThreadsPerCore=1\n   Partitions=cpu\n   AllocTRES=cpu=64,mem=4G\n\n", node)
	}
	accounts := max(1, nodes/2)
	accountText.WriteString(accountingHeader + "\n")
	for account := range accounts {
		fmt.Fprintf(&accountText, "ClusterName=c Account=a%d UserName= Partition=\n    ParentAccount=root(1)\n    GrpTRES=cpu=4096(128)\n"+
			"ClusterName=c Account=a%[1]d UserName=u%[1]d(1000) Partition=\n    GrpTRES=cpu=N(0)\n    MaxJobs=100(8)\n", account)
	}
	for job := range 14 * nodes {
		submitted, cpus := 7200+random.IntN(3*values.Day), 1<<random.IntN(7)
		state, started, node, detail := "PENDING Reason=Priority", "Unknown", "", ""
		if job < 4*nodes {
			state, started, node, cpus = "RUNNING Reason=None", stamp(3600), fmt.Sprintf("n%05d", job/4), 16
			detail = fmt.Sprintf("     Nodes=%s CPU_IDs=%d-%d Mem=1024 GRES=\n", node, job%4*16, job%4*16+15)
		}
		fmt.Fprintf(&jobText, `JobId=%[1]d JobName=run%[2]d
   UserId=u%[2]d(1000) GroupId=u%[2]d(1000) MCS_label=N/A
   Priority=%[3]d Nice=0 Account=a%[2]d QOS=normal
   JobState=%[4]s Dependency=(null)
   Requeue=1 Restarts=0 BatchFlag=1 Reboot=0 ExitCode=0:0
   RunTime=01:00:00 TimeLimit=%[5]d:00:00 TimeMin=N/A
   SubmitTime=%[6]s EligibleTime=%[6]s
   AccrueTime=%[6]s
   StartTime=%[7]s EndTime=Unknown Deadline=N/A
   SuspendTime=None SecsPreSuspend=0 LastSchedEval=2030-01-20T12:00:00 Scheduler=Main
   Partition=cpu AllocNode:Sid=login:%[3]d
   ReqNodeList=(null) ExcNodeList=(null)
   NodeList=%[8]s
   NumNodes=1 NumCPUs=%[9]d NumTasks=1 CPUs/Task=%[9]d ReqB:S:C:T=0:0:*:*
   TRES=cpu=%[9]d,mem=1G,node=1,billing=%[9]d
   Socks/Node=* NtasksPerN:B:S:C=0:0:*:* CoreSpec=*
%[10]s   MinCPUsNode=%[9]d MinMemoryNode=1G MinTmpDiskNode=0
   Features=(null) DelayBoot=00:00:00
   OverSubscribe=OK Contiguous=0 Licenses=(null) Network=(null)
   Command=/home/u%[2]d/job.sh
   WorkDir=/home/u%[2]d
   StdErr=/home/u%[2]d/slurm-%[1]d.out
   StdIn=/dev/null
   StdOut=/home/u%[2]d/slurm-%[1]d.out

`, job+1, random.IntN(accounts), 1+random.IntN(9999), state, 10+random.IntN(14), stamp(submitted), started, node, cpus, detail)
	}
	dir = tb.TempDir()
	for name, text := range map[string]string{nodesFile: nodeText.String(), jobsFile: jobText.String(), accountingFile: accountText.String()} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			tb.Fatal(err)
		}
		size += int64(len(text))
	}
	return dir, size
}

func loadSite(tb testing.TB, dir string) *cluster.State {
	tb.Helper()
	folder, err := source.OpenFolder(dir, Files(), jobsFile)
	if err != nil {
		tb.Fatal(err)
	}
	description, _, err := Read(folder)
	if err != nil {
		tb.Fatal(err)
	}
	state, _, err := cluster.New(description)
	if err != nil {
		tb.Fatal(err)
	}
	return state
}

// TestAlikeJobsKeepTheirOwnValues would fail if a memo gave a job what belongs to another.
func TestAlikeJobsKeepTheirOwnValues(t *testing.T) {
	dir, _ := largeSite(t, 50)
	state := loadSite(t, dir)
	text, err := os.ReadFile(filepath.Join(dir, jobsFile))
	if err != nil || state.Count(cluster.Running) != 200 || state.Count(cluster.Pending) != 500 {
		t.Fatalf("got %d running, %d pending and %v", state.Count(cluster.Running), state.Count(cluster.Pending), err)
	}
	records := strings.Split(string(text), "\n\n")
	for _, job := range state.Jobs() {
		spec := job.Spec
		for _, want := range []string{
			fmt.Sprintf(" NumCPUs=%d ", spec.MinSlots), " UserId=" + spec.User + "(", fmt.Sprintf(" TimeLimit=%d:", spec.Time/values.Hour),
			fmt.Sprintf(" Priority=%d Nice=0 Account=%s ", spec.Priority, spec.Account),
		} {
			if !strings.Contains(records[spec.ID-1], want) {
				t.Fatalf("job %d was read as%s", spec.ID, want)
			}
		}
	}
}

func BenchmarkLoadCapture(b *testing.B) {
	for _, nodes := range []int{2_000, 10_000} {
		b.Run(fmt.Sprint(nodes, "-nodes"), func(b *testing.B) {
			dir, size := largeSite(b, nodes)
			b.SetBytes(size)
			b.ReportAllocs()
			for b.Loop() {
				loadSite(b, dir)
			}
		})
	}
}
