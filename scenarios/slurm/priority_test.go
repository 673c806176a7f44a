package slurm

import (
	"fmt"
	"strings"
	"testing"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/scenarios/source"
)

// rankedSite has ana, who has used much, and bo, whose account has more shares.
func rankedSite(more map[string]string) source.Folder {
	association := func(account, user, parent string, shares, usage int) string {
		return fmt.Sprintf("ClusterName=lab Account=%s UserName=%s Partition= Priority=0 ID=1\n SharesRaw/Norm/Level/Factor=%d/0.50/2/0.25\n"+
			" UsageRaw/Norm/Efctv=%d.50/1.00/1.00\n ParentAccount=%s DefAssoc=Yes\n GrpTRES=cpu=N(0)\n MaxJobs= MaxJobsAccrue=2(1)\n", account, user, shares, usage, parent)
	}
	files := map[string]string{
		nowFile:   "2030-01-20T12:00:00\n",
		nodesFile: "NodeName=n1 CoresPerSocket=4\n CPUAlloc=0 CPUTot=4 RealMemory=1000 State=IDLE Partitions=batch\n AllocTRES=\n",
		configFile: "PriorityType = priority/multifactor\nPriorityWeightAge = 2400\nPriorityMaxAge = 1-00:00:00\nPriorityWeightFairShare = 10000\n" +
			"SchedulerType = sched/backfill\nSchedulerParameters = bf_max_job_user_part=4,bf_min_age_reserve=600\n",
		jobsFile: "JobId=7 JobName=a\n UserId=ana(1) Priority=5290 Nice=50 Account=physics\n JobState=PENDING Reason=Priority TimeLimit=01:00:00\n" +
			" SubmitTime=2030-01-20T06:00:00 EligibleTime=2030-01-20T06:00:00\n AccrueTime=2030-01-20T09:00:00\n Partition=batch\n NumNodes=1 NumCPUs=1\n Licenses=(null)\n",
		accountingFile: accountingHeader + "\n" + association("root", "", "", 1, 9000) + association("physics", "", "root(1)", 1, 9000) +
			association("physics", "ana(1)", "", 1, 9000) + association("biology", "", "root(1)", 50, 0) + association("biology", "bo(2)", "", sharesAsParent, 0),
	}
	var folder source.Folder
	for _, name := range Files() {
		text, replaced := more[name]
		if !replaced {
			text = files[name]
		}
		if text != "" {
			folder = append(folder, source.File{Name: name, Text: []byte(text)})
		}
	}
	return folder
}

func loadRanked(t *testing.T, folder source.Folder) (*cluster.State, []string) {
	t.Helper()
	d, warnings, err := Read(folder)
	if err != nil {
		t.Fatal(err)
	}
	state, _, err := cluster.New(d)
	if err != nil {
		t.Fatal(err)
	}
	return state, warnings
}

func priorityOfNewJob(t *testing.T, state *cluster.State, user string, args ...string) int64 {
	t.Helper()
	job, _, err := NewSubmitter(state.Setup(), 0).Submit(user, args, nil)
	if err == nil {
		_, err = state.Apply(cluster.AddJob{Record: job})
	}
	if err != nil {
		t.Fatal(err)
	}
	return state.Priority(cluster.Ref(state.Len() - 1))
}

func TestACapturedPriorityIsSlurmsAndANewJobGetsWhatTheWeightsGive(t *testing.T) {
	anonymous, err := Anonymize(rankedSite(nil))
	if err != nil {
		t.Fatal(err)
	}
	for _, folder := range []source.Folder{anonymous, rankedSite(nil)} {
		state, _ := loadRanked(t, folder)
		if got, want := state.Points(0), (cluster.Points{Age: 300, FairShare: 5000, Site: 40, Nice: 50}); got != want || state.Priority(0) != 5290 {
			t.Errorf("job 7 has %d, from %+v; want 5290, from %+v", state.Priority(0), got, want)
		}
		setup := state.Setup()
		if want := (cluster.BackfillBounds{PerUserInQueue: 4, MinAge: 600}); setup.Policy.Bounds != want || len(setup.AccrualLimits) != 2 {
			t.Errorf("the bounds are %+v and the accrual limits %+v", setup.Policy.Bounds, setup.AccrualLimits)
		}
		if got := priorityOfNewJob(t, state, setup.Members[1].User, "--nice=100"); got != 9900 {
			t.Errorf("bo's new job has priority %d, want 9900", got)
		}
	}
}

func TestWithoutTheTreeFairShareIsWhatSshareAndSprioSay(t *testing.T) {
	state, _ := loadRanked(t, rankedSite(map[string]string{
		accountingFile: "",
		sshareFile:     "Account|User|RawShares|FairShare\r\n biology||50|\r\n  biology|bo|1|0.812500\r\n",
		sprioFile:      "JOBID|PARTITION|USER|ACCOUNT|PRIORITY|SITE|AGE|FAIRSHARE|PARTITION|NICE|TRES\n7|batch|ana|physics|5290|0|300|5000|33|50|cpu=3,mem=4\n",
	}))
	if got, want := *state.Job(0).Spec.Notes.Points, (cluster.Points{Age: 300, FairShare: 5000, Queue: 33, TRES: 7, Nice: 50}); got != want {
		t.Errorf("sprio's parts are %+v, want %+v", got, want)
	}
	if ana, bo := priorityOfNewJob(t, state, "ana"), priorityOfNewJob(t, state, "bo", "-A", "biology"); ana != 5000 || bo != 8125 {
		t.Errorf("new jobs have priorities %d and %d, want 5000 and 8125", ana, bo)
	}
}

func TestSprioInAnotherFormatIsLeftOut(t *testing.T) {
	state, warnings := loadRanked(t, rankedSite(map[string]string{sprioFile: "  JOBID PARTITION   PRIORITY\n      7 batch           5290\n"}))
	if said := strings.Join(warnings, "\n"); !strings.Contains(said, "sprio -o") || state.Priority(0) != 5290 {
		t.Errorf("the priority is %d, with these warnings:\n%s", state.Priority(0), said)
	}
}
