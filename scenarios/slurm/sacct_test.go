package slurm

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/scenarios/slurm/internal/values"
	"github.com/whypend/whypend/scenarios/source"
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
		{User: "ana", Queue: "gpu", Eligible: 60, Start: 120, End: 180, Limit: values.Day, Slots: 8, GPUs: 2, Mem: 1536 * values.Megabyte},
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

func TestACapturedHistoryKeepsOtherJobsOnTheirNodes(t *testing.T) {
	command := HistoryCommand(values.Day)
	heading := strings.Split(command.Args[slices.Index(command.Args, "-o")+1], ",")
	history := strings.Join(heading, "|") + "\n"
	for id, nodes := range []string{"marta1", "c2"} {
		row := map[string]string{"JobIDRaw": fmt.Sprint(id + 1), "User": "marta", "Partition": "cpu", "Submit": "2030-02-28T08:00:00",
			"Start": "2030-02-28T08:10:00", "End": "2030-02-28T09:00:00", "AllocTRES": "cpu=2,node=1", "NodeList": nodes}
		fields := make([]string, len(heading))
		for i, column := range heading {
			fields[i] = row[column]
		}
		history += strings.Join(fields, "|") + "\n"
	}
	folder := siteFolder(t, func(name, text string) string {
		return replace(historyFile, "", history)(name, strings.ReplaceAll(text, "NodeName=c1", "NodeName=marta1"))
	})
	anonymous, err := Anonymize(folder)
	if err != nil {
		t.Fatal(err)
	}
	for want, folder := range map[string]source.Folder{"marta1": folder, "renamed1": anonymous} {
		d, _, err := HistoryAt(folder, 2, []int64{time.Date(2030, 2, 28, 8, 5, 0, 0, time.UTC).Unix()})
		if err != nil {
			t.Fatal(err)
		}
		wantEqual(t, []string{d.Jobs[0].Hosts, d.Jobs[1].Hosts}, []string{want, ""})
	}
}
