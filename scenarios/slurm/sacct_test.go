package slurm

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/whypend/whypend/cluster"
)

const pastHeading = "JobIDRaw|User|Partition|Submit|Eligible|Start|End|Timelimit|NCPUS|AllocTRES|ReqTRES|Constraints\r\n"

func TestScanPastJobs(t *testing.T) {
	text := "$ sacct -a -X -P\n" + strings.ToLower(pastHeading) + strings.ReplaceAll(`
1|ana|gpu|@00:00|@01:00|@02:00|@03:00|1-00:00:00|8|cpu=8,gres/gpu:a100=2,gres/gpu=2,gres/gpumem=9G,mem=1.50G|cpu=4|a|b
1.batch||||||||8|||
2|bo|cpu,gpu|@00:00|@00:00|Unknown|Unknown|Partition_Limit|0||cpu=4,gres/gpu:t4=1|
3|bo|cpu|@00:00|Unknown|Unknown|Unknown|10:00|1|||
4|bo|cpu|@00:00|@00:00|@05:00|@05:00|10:00|3|||
`, "@", "1970-01-01T00:")
	var got []cluster.PastJob
	text += "5|bo\n6|bo|cpu|9|9|9|9|1:x|1|||\n7|bo|cpu|9|9|9|9|1:x|1|||\n"
	warning, err := ScanPastJobs("sacct.txt", strings.NewReader(text), func(job cluster.PastJob) { got = append(got, job) })
	if err != nil || !strings.HasPrefix(warning, "sacct.txt:9: has 2 fields") || !strings.Contains(warning, "first of 3 rows") {
		t.Fatal(warning, err)
	}
	const never = cluster.Forever
	want := []cluster.PastJob{
		{User: "ana", Queue: "gpu", Eligible: 60, Start: 120, End: 180, Limit: day, Slots: 8, GPUs: 2, Mem: 1536 * megabyte},
		{User: "bo", Queue: "cpu,gpu", Start: never, End: never, Limit: never, Slots: 4, GPUs: 1},
		{User: "bo", Queue: "cpu", Start: never, End: 300, Limit: 600, Slots: 3},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestScanPastJobsNamesWhatIsWrong(t *testing.T) {
	for text, want := range map[string]string{
		"":                  "sacct.txt: has no column JobID",
		pastHeading + "1|a": "sacct.txt:2: has 2 fields",
		pastHeading + "1|ana|cpu|9|9|soon|9|10:00|1|||": `sacct.txt:2: Start="soon": expected a time`,
	} {
		if _, err := ScanPastJobs("sacct.txt", strings.NewReader(text), func(cluster.PastJob) {}); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q gives %v, want %s", text, err, want)
		}
	}
}

func TestScanPastJobsReadsLinesThatEndInCR(t *testing.T) {
	const rows = 50_000 // more than the longest line
	text, count := strings.TrimSuffix(pastHeading, "\n")+strings.Repeat("1|ana|cpu|9|9|9|9|10:00|1|||\r", rows), 0
	if _, err := ScanPastJobs("sacct.txt", strings.NewReader(text), func(cluster.PastJob) { count++ }); err != nil || count != rows {
		t.Errorf("got %d jobs and %v", count, err)
	}
}
