package sure

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/whypend/whypend/alloc/explain"
	"github.com/whypend/whypend/cluster"
)

// The list is every code that Slurm 26.05 can print.
func TestEverySlurmCodeHasWords(t *testing.T) {
	list, err := os.ReadFile("testdata/slurm-codes.txt")
	if err != nil {
		t.Fatal(err)
	}
	codes := strings.Fields(string(list))
	if len(codes) < 200 {
		t.Fatalf("only %d codes", len(codes))
	}
	for _, code := range codes {
		reason, known := Explain(cluster.Slurm, code)
		if !known || reason.LookAt == "" || strings.Contains(reason.Meaning, code) || strings.Contains(reason.Meaning, "  ") {
			t.Errorf("%s: %+v", code, reason)
		}
	}
}

func TestReasonsInPlainWords(t *testing.T) {
	for _, c := range []struct {
		scheduler   cluster.Scheduler
		text, words string
		fits        explain.Cause
	}{
		{cluster.Slurm, "AssocGrpBillingMinutes", "its account has too few billing minutes left", explain.Limit},
		{cluster.Slurm, "AssocGrpCPURunMinutesLimit", "more CPU minutes than its account allows at once", explain.Limit},
		{cluster.Slurm, "AssocMaxJobsLimit", "running jobs that its account sets for one user", explain.Limit},
		{cluster.Slurm, "QOSMaxWallDurationPerJobLimit", "time that its QOS sets for one job", explain.Limit},
		{cluster.Slurm, "MaxNodePerAccount", "nodes that its QOS sets for one account", explain.Limit},
		{cluster.Slurm, "QOSMinCpuNotSatisfied", "less than the minimum of CPUs", explain.Limit},
		{cluster.Slurm, "MaxMemPerLimit", "memory for a CPU or a node", explain.Limit},
		{cluster.Slurm, "ReqNodeNotAvail,_Reserved_for_maintenance", "maintenance", explain.Reservation},
		{cluster.Slurm, "ReqNodeNotAvail, UnavailableNodes:c[1-2]", "down, drained", explain.Unavailable},
		{cluster.Slurm, "Job's_account_not_permitted_to_use_this_partition_(a_allows_b_not_c)", "account may not use", explain.Queue},
		{cluster.LSF, "Job dependency condition not satisfied", "another job", explain.Dependency},
		{cluster.LSF, "User has reached the per-user job slot limit of the queue", "its user", explain.Limit},
		{cluster.LSF, "The CPU utilization (ut) is beyond threshold: 2 hosts; Job slot limit reached: 9 hosts", "load", explain.Resources},
	} {
		reason, known := Explain(c.scheduler, c.text)
		if !known || !strings.Contains(reason.Meaning, c.words) || !slices.Contains(reason.Fits, c.fits) || slices.Contains(reason.Fits, explain.Ready) {
			t.Errorf("%s: %+v; want %q, fitting %s", c.text, reason, c.words, c.fits)
		}
	}
	if reason, known := Explain(cluster.Slurm, "QOSMaxNonsense"); known || len(reason.Fits) > 0 || reason.Silent {
		t.Errorf("an unknown code is taken for %+v", reason)
	}
}
