package slurm

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/whypend/whypend/cluster"
)

// afterScontrol applies lines of scontrol to testdata/site, and returns the warnings of the last.
func afterScontrol(t *testing.T, lines ...string) (*cluster.State, []string, error) {
	t.Helper()
	state, _, _ := cluster.New(readSite(t, nil)) // readSite has checked it
	find := func(ids string) ([]cluster.Ref, error) {
		id, err := cluster.ParseJobID(ids)
		return slices.Collect(state.Elements(id)), err
	}
	var warnings []string
	for _, line := range lines {
		result, err := Scontrol(state, strings.Fields(line), find)
		if err != nil {
			return nil, nil, err
		}
		for _, change := range result.Changes {
			if _, err := state.Apply(change); err != nil {
				t.Fatal(line, err)
			}
		}
		warnings = result.Warnings
	}
	return state, warnings, nil
}

func TestASignAddsToAReservationsUsersOrTakesFromThem(t *testing.T) {
	for _, tc := range []struct{ before, update, want string }{
		{"ana,bo", "Users=cy", "[cy]"},
		{"ana,bo", "Users+=cy,ana", "[ana bo cy]"},
		{"ana,bo,cy", "Users-=bo,cy", "[ana]"},
		{"-ana", "Users-=bo,cy", "[~ana ~bo ~cy]"},
		{"-ana,-bo", "Users+=bo", "[~ana]"},
		{"-ana", "Users+=ana", "[~nobody]"},
	} {
		state, _, err := afterScontrol(t, "create ReservationName=r Nodes=g1 Duration=60 Users="+tc.before, "update ReservationName=r "+tc.update)
		if err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprint(state.Setup().Reservations[state.ReservationIndex("r")].Users); got != tc.want {
			t.Errorf("%s made %s of %s, want %s", tc.update, got, tc.before, tc.want)
		}
	}
}

func TestAPartitionsAccountsAreGivenWhole(t *testing.T) {
	if _, _, err := afterScontrol(t, "update PartitionName=cpu AllowAccounts+=optics"); err == nil || !strings.Contains(err.Error(), "whole list") {
		t.Errorf("got %v", err)
	}
}

// specOf returns the spec of a job, or of an array's first element.
func specOf(state *cluster.State, number int64) *cluster.JobSpec {
	return state.Job(slices.Collect(state.Elements(cluster.WholeJob(number)))[0]).Spec
}

func TestAnUpdateOwnsUpToWhatIsNotModelled(t *testing.T) {
	for update, want := range map[string]string{"Dependency=after:10+60": "the delay in a dependency", "Features=intel*2": "node counts"} {
		state, warnings, err := afterScontrol(t, "update JobId=18 "+update)
		if err != nil {
			t.Fatal(err)
		}
		wantOneContaining(t, warnings, want)
		wantOneContaining(t, specOf(state, 18).Notes.Unmodelled, want)
	}
}
