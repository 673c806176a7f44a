package cluster_test

import (
	"testing"

	"github.com/whypend/whypend/cluster"
)

func apply(t *testing.T, state *cluster.State, changes ...cluster.Change) {
	t.Helper()
	for _, change := range changes {
		if _, err := state.Apply(change); err != nil {
			t.Fatalf("%+v: %v", change, err)
		}
	}
}

func TestTheQueueFollowsAReservationThatGoesFirst(t *testing.T) {
	first := cluster.Reservation{Name: "r", Hosts: "n2", End: 7200, Users: cluster.Names{"ana"}, First: true}
	d := small()
	d.Jobs[1].Reservation = first.Name
	state := load(t, d)
	for _, step := range []struct {
		change cluster.Change
		want   string
	}{
		{cluster.PutReservation{Reservation: first}, "2 3[1] 3[2]; 4"},
		{cluster.Remove{Kind: cluster.KindReservation, Name: first.Name}, "3[1] 3[2] 2; 4"},
		{cluster.PutReservation{Reservation: first}, "2 3[1] 3[2]; 4"},
		{cluster.CancelJob{Job: cluster.WholeJob(2)}, "3[1] 3[2]; 4"},
	} {
		apply(t, state, step.change)
		if got := picture(state); got != step.want {
			t.Errorf("after %+v: got %q, want %q", step.change, got, step.want)
		}
	}
}

func TestAJobNeedsNoFreeSlotOnceItsQueueSharesThem(t *testing.T) {
	d := small()
	d.Jobs = d.Jobs[:2]
	state, shared := load(t, d), d.Queues[0]
	shared.Sharing.JobsPerSlot = 2
	apply(t, state, cluster.PutQueue{Queue: shared})
	if got := state.Read(&cluster.Cursor{}, make([]cluster.Waiting, 0, 1)); got[0].LeastSlots != 0 {
		t.Errorf("job 2 needs %d free slots", got[0].LeastSlots)
	}
}
