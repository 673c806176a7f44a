package repl

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// writeBusySite writes a capture of one full node, taken now. In its ten days of
// history every job waited about five hours, though on paper job 2 starts in one.
func writeBusySite(t *testing.T) (dir string) {
	t.Helper()
	dir, now := t.TempDir(), time.Now()
	at := func(minutes int) string {
		return now.Add(time.Duration(minutes) * time.Minute).Format("2006-01-02T15:04:05")
	}
	var history strings.Builder
	history.WriteString("JobIDRaw|User|Partition|Submit|Start|End|Timelimit|NCPUS\n")
	for i := 5; i < 120; i++ {
		fmt.Fprintf(&history, "%d|someone%d|cpu|%s|%s|%s|02:00:00|4\n", 1000-i, i%5, at(-120*i), at(-120*i+290+i%20), at(-120*i+400))
	}
	job := func(id int, state, more string) string {
		return fmt.Sprintf("JobId=%d JobName=a UserId=ana(1) Priority=9 JobState=%s TimeLimit=02:00:00 SubmitTime=%s Partition=cpu NumNodes=1 NumCPUs=4 %s\n",
			id, state, at(-5000), more)
	}
	for name, text := range map[string]string{
		"now.txt": at(0), "sacct.txt": history.String(), "nodes.txt": "NodeName=n1 CPUAlloc=4 CPUTot=4 RealMemory=1000 State=ALLOCATED Partitions=cpu\n",
		"partitions.txt": "PartitionName=cpu Default=YES Nodes=n1 State=UP\n",
		"jobs.txt": job(1, "RUNNING", "StartTime="+at(-60)+" NodeList=n1") + job(2, "PENDING", "Reason=Resources EligibleTime="+at(-10)) +
			job(3, "PENDING", "Reason=BeginTime EligibleTime="+at(600)) + job(4, "PENDING", "Reason=BurstBufferStageIn EligibleTime="+at(-10)),
	} {
		writeTestFile(t, filepath.Join(dir, name), text)
	}
	return dir
}

const likelyLine = "is likely to start in about "

func TestACapturesHistoryGivesALikelyStart(t *testing.T) {
	dir := writeBusySite(t)
	expectSays(t, dir, "load .; why 2", likelyLine)
	expectSays(t, dir, "load .; why 2", "On paper, with full time limits and no new jobs: in 1h")
	expectSays(t, dir, "load .; set user ana; why --json", `"likely":{"p10":`)
	expectSays(t, dir, "load .; backtest --json", `{"forecast":"likely","loss":0.`)
	for _, line := range []string{"why 3", "why 4", "set backfill none; why 2"} {
		expectOmits(t, dir, "load .; "+line+" --json", `"likely"`)
	}
	writeTestFile(t, filepath.Join(dir, "sacct.txt"), "nonsense\n")
	expectSays(t, dir, "load .; why 2", "warning: there is no likely start: ")
}

func TestOnlyLearnAsksForTheSitesHistory(t *testing.T) {
	dir := writeBusySite(t)
	writeTestFile(t, filepath.Join(dir, "scontrol"), "#!/bin/sh\nfor last; do :; done\ncat "+dir+"/$last.txt\n")
	writeTestFile(t, filepath.Join(dir, "sacct"), "#!/bin/sh\ncase $* in *--name=*) exit 1;; esac\necho >>"+dir+"/queries\ncat "+dir+"/sacct.txt\n")
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
	t.Setenv("HOME", dir)
	t.Setenv("XDG_CACHE_HOME", dir)
	expectSays(t, dir, "load slurm; why 2", "For likely ones, say learn.")
	expectSays(t, dir, "load slurm; learn --history 11d", "Read 115 jobs")
	expectSays(t, dir, "load slurm; why 2", likelyLine)
	if queries := readTestFile(t, dir, "queries"); len(queries) != 11 {
		t.Errorf("sacct ran %d times, want once for each of 11 days", len(queries))
	}
}
