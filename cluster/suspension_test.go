package cluster_test

import (
	"fmt"
	"testing"

	"github.com/whypend/whypend/cluster"
)

// preempted has job 1, with 3,000 s to go, suspended on n1 for job 2, which has one of its slots until 600.
func preempted() cluster.Description {
	d := small()
	d.Jobs = d.Jobs[:2]
	d.Jobs[0].Run = &cluster.RunRecord{Start: -700, Suspended: new(int64(-100)), Hosts: []cluster.HostShare{{Host: "n1", Kept: 3}}}
	d.Jobs[1].MinSlots, d.Jobs[1].Time = 1, 700
	d.Jobs[1].Run = &cluster.RunRecord{Start: -100, Hosts: []cluster.HostShare{{Host: "n1"}}}
	return d
}

// course lists job 1's state, its end and n1's free slots, now and after each event.
func course(state *cluster.State) (text string) {
	for {
		job := state.Job(0)
		text += fmt.Sprintf("%d: %s to %d, %d free. ", state.Now(), job.State, min(job.Deadline, 9999), state.Free(cluster.Slots, 0))
		if state.NextEvent() == cluster.Forever {
			return text
		}
		state.Advance(state.NextEvent(), func(cluster.Ref) {})
	}
}

func TestSuspension(t *testing.T) {
	for _, tc := range []struct {
		name   string
		edit   func(*cluster.Description)
		change cluster.Change
		want   string
	}{
		{name: "it resumes when its slots come free",
			want: "0: suspended to 3600, 0 free. 600: running to 3600, 0 free. 3600: done to 3600, 4 free. "},
		{name: "it resumes at once if the other job is cancelled", change: cluster.CancelJob{Job: cluster.WholeJob(2)},
			want: "0: running to 3000, 0 free. 3000: done to 3000, 4 free. "},
		{name: "cancelled, it frees only what it kept", change: cluster.CancelJob{Job: cluster.WholeJob(1)},
			want: "0: cancelled to 3600, 3 free. 600: cancelled to 3600, 4 free. "},
		{name: "on hold it stays suspended", edit: func(d *cluster.Description) { d.Jobs[0].Hold, d.Jobs[0].Run.Hosts[0].Kept = true, 0 },
			want: "0: suspended to 9999, 3 free. 600: suspended to 9999, 4 free. "},
		{name: "an older neighbour's slots are not its own", edit: func(d *cluster.Description) {
			neighbour := d.Jobs[1]
			neighbour.ID, neighbour.Time, neighbour.Run = 3, 1000, &cluster.RunRecord{Start: -900, Hosts: []cluster.HostShare{{Host: "n1"}}}
			d.Hosts[0].Total, d.Jobs = slots(5), append(d.Jobs, neighbour)
		}, want: "0: suspended to 3600, 0 free. 100: suspended to 3600, 1 free. 600: running to 3600, 1 free. 3600: done to 3600, 5 free. "},
	} {
		t.Run(tc.name, func(t *testing.T) {
			d := preempted()
			if tc.edit != nil {
				tc.edit(&d)
			}
			state := load(t, d)
			if tc.change != nil {
				if _, err := state.Apply(tc.change); err != nil {
					t.Fatal(err)
				}
			}
			described := load(t, state.Describe())
			if got := course(state); got != tc.want {
				t.Errorf("got %s", got)
			}
			if got := course(described); got != tc.want && tc.change == nil {
				t.Errorf("after Describe, got %s", got)
			}
		})
	}
}

func TestSuspendMakesRoom(t *testing.T) {
	state := load(t, small())
	state.Suspend(0, []int64{4})
	if job := state.Job(0); job.State != cluster.Suspended || state.Free(cluster.Slots, 0) != 4 || job.Allocation.Slots != 4 {
		t.Errorf("job 1 is %s, and n1 has %d free", job.State, state.Free(cluster.Slots, 0))
	}
}

func TestCompleting(t *testing.T) {
	for stuck, want := range map[bool]string{false: "done, met, 8 open", true: "completing, unmet, 4 open"} {
		d := small()
		d.Hosts[0].Completing = stuck
		d.Jobs[0].Run.Ended, d.Jobs[0].Run.Completing = true, true
		state := load(t, d)
		state.Advance(min(state.NextEvent(), 3600), func(cluster.Ref) {})
		verdict, _ := state.Judge(cluster.Condition{Kind: cluster.AfterAny, Job: cluster.WholeJob(1)})
		if got := fmt.Sprintf("%s, %s, %d open", state.Job(0).State, []string{"met", "unmet"}[verdict], state.OpenSlots()); got != want {
			t.Errorf("stuck=%v: got %s", stuck, got)
		}
	}
}
