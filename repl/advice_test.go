package repl

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// writeTightSite writes a capture in which job 2 asks for 60G, and 40G is free for ten hours.
func writeTightSite(t *testing.T, recent string) (dir string) {
	t.Helper()
	dir = t.TempDir()
	const job = "Priority=9 TimeLimit=10:00:00 SubmitTime=2030-03-01T11:00:00 Partition=cpu NumNodes=1 NumCPUs=1 "
	for name, text := range map[string]string{
		"now.txt":        "2030-03-01T12:00:00",
		"nodes.txt":      "NodeName=n1 CPUAlloc=1 CPUTot=4 RealMemory=102400 AllocMem=61440 State=MIXED Partitions=cpu\n",
		"partitions.txt": "PartitionName=cpu Default=YES Nodes=n1 State=UP\n",
		"jobs.txt": "JobId=1 JobName=other UserId=ana(1) JobState=RUNNING " + job + "MinMemoryNode=60G StartTime=2030-03-01T12:00:00 NodeList=n1\n" +
			"JobId=2 JobName=secret UserId=ana(1) JobState=PENDING Reason=Resources " + job + "MinMemoryNode=60G\n",
		"recent.txt": "JobIDRaw|User|State|Elapsed|NNodes|AllocTRES|TotalCPU|MaxRSS|TRESUsageInTot|JobName\n" + recent,
	} {
		writeTestFile(t, filepath.Join(dir, name), text)
	}
	return dir
}

const (
	finishedRun = "7|ana|COMPLETED|02:00:00|1|cpu=1,mem=60G|01:59:00|||secret\n"
	modestRuns  = finishedRun + "7.batch||COMPLETED|02:00:00|1|cpu=1,mem=60G|59:00.120|32505856K|mem=32505856K|batch\n" +
		"8|ana|COMPLETED|01:00:00|1|cpu=1,mem=90G|00:00:00|||another\n8.batch||COMPLETED|01:00:00|1||00:00:00|80G||batch\n"
	lessMemory = "40G of memory a node instead of 60G"
	evidence   = `job peaked at 31G a node.`
)

func TestNoFixGoesBelowWhatRecentJobsUsed(t *testing.T) {
	expectSays(t, writeTightSite(t, modestRuns), "load .; why 2", lessMemory+`: starts now. Your last "secret" `+evidence)
	for _, runs := range []string{
		finishedRun + "7.batch||COMPLETED|02:00:00|1||00:00:00|39G||batch\n", // too close
		finishedRun + "7.0||COMPLETED|02:00:00|2||00:00:00|3G|cpu=00:01:00,mem=96G|tasks\n",
		"7|ana|OUT_OF_MEMORY|00:00:09|1|cpu=1,mem=50G|00:00:00|||secret\n",
	} {
		expectOmits(t, writeTightSite(t, runs), "load .; why 2", lessMemory)
	}
	expectSays(t, writeTightSite(t, "7|ana|cut\n"), "load .; why 2", "recent.txt:2: has 3 fields")
}

func TestACaptureKeepsRecentJobsWithoutTheirNames(t *testing.T) {
	dir := writeTightSite(t, modestRuns)
	writeTestFile(t, filepath.Join(dir, "scontrol"), "#!/bin/sh\nfor last; do :; done\ncat "+dir+"/$last.txt\n")
	writeTestFile(t, filepath.Join(dir, "sacct"), "#!/bin/sh\necho \"$@\" >>"+dir+"/queries\ncat "+dir+"/recent.txt\n")
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
	mustRun(t, dir, "load slurm; set user ana; capture live")
	if queries := readTestFile(t, dir, "queries"); strings.Count(queries, "\n") != 1 || !strings.Contains(queries, "--user=ana --name=secret ") {
		t.Errorf("want one query, for the user's pending jobs; got %q", queries)
	}
	if readTestFile(t, dir, "live/recent.txt") != readTestFile(t, dir, "recent.txt") {
		t.Error("the capture lacks sacct's output")
	}
	expectSays(t, dir, "load .; capture anonymous --anonymize; load anonymous; why 2", evidence)
	if text := readTestFile(t, dir, "anonymous/recent.txt"); strings.Contains(text, "ana") || strings.Contains(text, "secret") {
		t.Errorf("a name is left:\n%s", text)
	}
}
