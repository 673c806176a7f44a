package slurm

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/scenarios/source"
)

func siteWithTables(t *testing.T) source.Folder {
	return append(siteFolder(t, nil),
		source.File{Name: qosFile, Text: []byte("$ sacctmgr -P show qos\nname|Priority|Flags|MaxSubmitPU|MinTRES\nSpare|7|PartitionTimeLimit|2|mem=2G\n")},
		source.File{Name: associationsFile, Text: []byte("Account|User|QOS|Def QOS\nbio|ana|spare|\n")})
}

func TestSacctmgrTablesAreReadAndSurviveAnonymizing(t *testing.T) {
	anonymous, err := Anonymize(siteWithTables(t))
	if err != nil {
		t.Fatal(err)
	}
	if file, _ := anonymous.Find(associationsFile); strings.Contains(string(file.Text), "|ana|") {
		t.Errorf("a name is left in %s", file.Text)
	}
	for _, folder := range []source.Folder{siteWithTables(t), anonymous} {
		d, _ := readFolder(t, folder)
		qos := d.FindQOS("spare")
		wantEqual(t, fmt.Sprint(qos.Priority, qos.LiftsMaxTime, d.Associations[0].DefaultQOS == "spare"), "7 true true")
	}
}

func TestTooManySubmittedJobsAreRefused(t *testing.T) {
	d, _ := readFolder(t, siteWithTables(t))
	state, _, _ := cluster.New(d)
	for array, want := range map[string]int{"1-2": 0, "1-3": 1} {
		job, _, err := NewSubmitter(state.Setup(), 0).Submit("ana", []string{"-A", "bio", "--array=" + array}, nil)
		if err != nil {
			t.Fatal(err)
		}
		wantEqual(t, len(CheckSubmitLimits(state, &job)), want)
	}
}

func TestUsageIsClearedAtTheStartOfTheNextPeriod(t *testing.T) {
	now := time.Date(2030, time.November, 13, 10, 0, 0, 0, time.UTC).Unix() // a Wednesday
	for period, want := range map[string]string{"daily": "2030-11-14", "weekly": "2030-11-17", "monthly": "2030-12-01", "quarterly": "2031-01-01", "none": "2030-11-13"} {
		wantEqual(t, time.Unix(now+nextReset(period, now), 0).UTC().Format(time.DateOnly), want)
	}
}
