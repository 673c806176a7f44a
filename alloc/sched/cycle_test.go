package sched_test

import (
	"slices"
	"testing"

	"github.com/whypend/whypend/alloc"
	"github.com/whypend/whypend/alloc/sched"
	"github.com/whypend/whypend/cluster"
)

func oneHost(slots int64, policy cluster.Policy) cluster.Description {
	return cluster.Description{Setup: cluster.Setup{Policy: policy,
		Hosts:  []cluster.Host{{Name: "n1", Total: []cluster.Amount{{Resource: "slots", Value: slots}}}},
		Queues: []cluster.Queue{{Name: "low", Hosts: "all"}, {Name: "high", Hosts: "all", Priority: 1}}}}
}

func job(id int64, slots int, limit int64) cluster.JobRecord {
	return cluster.JobRecord{JobSpec: cluster.JobSpec{ID: id, Time: limit, Ask: cluster.Ask{MinSlots: slots}}}
}

// running returns a job with a limit of 100 s, the younger the higher its id is.
func running(id int64, slots int) cluster.JobRecord {
	record := job(id, slots, 100)
	record.Run = &cluster.RunRecord{Start: id - 10, Hosts: []cluster.HostShare{{Host: "n1"}}}
	return record
}

// pendingAfter returns the jobs that a session leaves in the queue, in order.
func pendingAfter(t *testing.T, d cluster.Description) (ids []int64) {
	t.Helper()
	state, _, err := cluster.New(d)
	if err == nil {
		err = sched.New(alloc.New(state, alloc.Options{}), nil).Run(sched.Observer{})
	}
	if err != nil {
		t.Fatal(err)
	}
	for _, ref := range sched.Order(state) {
		ids = append(ids, state.Job(ref).Spec.ID)
	}
	return ids
}

func TestPreemptionEvictsTheFewestThenTheYoungest(t *testing.T) {
	for _, tc := range []struct {
		name  string
		slots int
		want  []int64
	}{
		{"the youngest alone makes room", 1, []int64{4}},
		{"of two that would do, the younger", 2, []int64{2}},
		{"one old job rather than three young ones", 4, []int64{1}},
		{"two, the youngest among them", 5, []int64{1, 4}},
		{"none, if all would not make room", 9, []int64{9}},
	} {
		t.Run(tc.name, func(t *testing.T) {
			d := oneHost(8, cluster.Policy{Preempt: cluster.PreemptRequeue})
			d.Jobs = []cluster.JobRecord{running(1, 4), running(2, 2), running(3, 1), running(4, 1), job(9, tc.slots, 100)}
			d.Jobs[4].Queue = "high"
			if got := pendingAfter(t, d); !slices.Equal(got, tc.want) {
				t.Errorf("pending: %v, want %v", got, tc.want)
			}
		})
	}
}

func TestAJobEvictsOnlyToRunInAQueueThatOutranksTheVictim(t *testing.T) {
	for maxTime, want := range map[int64]int64{100: 1, 50: 9} {
		d := oneHost(8, cluster.Policy{Preempt: cluster.PreemptRequeue})
		d.Queues[1].MaxTime = maxTime
		d.Jobs = []cluster.JobRecord{running(1, 8), job(9, 8, 100)}
		d.Jobs[1].Queue = "low,high"
		if got := pendingAfter(t, d); !slices.Equal(got, []int64{want}) {
			t.Errorf("with a limit of %d s in the high queue, %v are pending, want job %d", maxTime, got, want)
		}
	}
}

func TestBackfillPolicies(t *testing.T) {
	for _, tc := range []struct {
		name   string
		policy cluster.Policy
		want   []int64
	}{
		{"none", cluster.Policy{Backfill: cluster.BackfillNone}, []int64{2, 3, 4, 5, 6}},
		{"greedy", cluster.Policy{Backfill: cluster.BackfillGreedy}, []int64{2, 3, 5, 6}},
		{"easy", cluster.Policy{Backfill: cluster.BackfillEasy}, []int64{2, 3, 4}},
		{"conservative", cluster.Policy{Backfill: cluster.BackfillConservative}, []int64{2, 3, 4, 5}},
		{"conservative to a depth of 1", cluster.Policy{Backfill: cluster.BackfillConservative, Depth: 1}, []int64{2, 3, 4}},
		{"conservative within a window", cluster.Policy{Backfill: cluster.BackfillConservative, Window: 150}, []int64{2, 3, 4}},
		{"easy, keeping the host whole", cluster.Policy{Keep: cluster.KeepHosts}, []int64{2, 3, 4, 5}},
	} {
		t.Run(tc.name, func(t *testing.T) {
			// Job 4 would delay job 2, job 5 only job 3, and job 6 neither.
			d := oneHost(8, tc.policy)
			d.Jobs = []cluster.JobRecord{running(1, 5), job(2, 7, 100), job(3, 8, 100), job(4, 3, 999), job(5, 1, 999), job(6, 1, 50)}
			if got := pendingAfter(t, d); !slices.Equal(got, tc.want) {
				t.Errorf("pending: %v, want %v", got, tc.want)
			}
		})
	}
}

func TestFairShareGoesByAccountThenUser(t *testing.T) {
	d := oneHost(0, cluster.Policy{Order: cluster.OrderFairShare, HalfLife: 100})
	d.Accounts = []cluster.Account{{Name: "big", Shares: 10}, {Name: "small"}}
	d.Usage = []cluster.PastUsage{{Account: "big", User: "ana", Amount: 500}, {Account: "big", User: "bo", Amount: 800, At: -200}, {Account: "small", User: "cy", Amount: 100}}
	for id, owner := range []cluster.Owner{{User: "cy", Account: "small"}, {User: "ana", Account: "big"}, {User: "bo", Account: "big"}} {
		d.Jobs = append(d.Jobs, cluster.JobRecord{JobSpec: cluster.JobSpec{ID: int64(id + 1), User: owner.User, Account: owner.Account}})
	}
	// big has 700 for 10 shares, small 100 for 1; bo's 800 has halved twice.
	if got, want := pendingAfter(t, d), []int64{3, 2, 1}; !slices.Equal(got, want) {
		t.Errorf("the order is %v, want %v", got, want)
	}
}

func TestAVictimGivesBackItsShareOfALimit(t *testing.T) {
	d := oneHost(8, cluster.Policy{Preempt: cluster.PreemptRequeue})
	d.Limits = []cluster.Limit{{Name: "per-host", Per: cluster.PerHost, Max: []cluster.Amount{{Resource: "slots", Value: 8}}}}
	d.Jobs = []cluster.JobRecord{running(1, 8), job(2, 8, 100)}
	d.Jobs[1].Queue = "high"
	if got := pendingAfter(t, d); !slices.Equal(got, []int64{1}) {
		t.Errorf("pending: %v, want only the victim", got)
	}
}

// Job 3 is promised 4 slots at 91 s. Pinned to n1 they would keep job 4 waiting; on no host in particular they do not.
func TestAJobThatCannotBeOfferedChangesNoPromise(t *testing.T) {
	for name, gate := range map[string]func(*cluster.JobRecord){
		"held":          func(j *cluster.JobRecord) { j.Hold = true },
		"not yet due":   func(j *cluster.JobRecord) { j.Begin = 1000 },
		"unknown queue": func(j *cluster.JobRecord) { j.Queue = "none" },
		"dependent": func(j *cluster.JobRecord) {
			j.After = &cluster.Dependency{Conditions: []cluster.Condition{{Kind: cluster.AfterOK, Job: cluster.WholeJob(3)}}}
		},
	} {
		d := oneHost(4, cluster.Policy{})
		d.Hosts = append(d.Hosts, cluster.Host{Name: "n2", Total: d.Hosts[0].Total})
		d.Jobs = []cluster.JobRecord{running(1, 2), running(2, 4), job(3, 4, 100), job(4, 2, 500), job(5, 1, 100)}
		d.Jobs[1].Run, d.Jobs[4].Exclusive = &cluster.RunRecord{Start: d.Jobs[0].Run.Start, Hosts: []cluster.HostShare{{Host: "n2"}}}, true
		gate(&d.Jobs[4])
		if got := pendingAfter(t, d); !slices.Equal(got, []int64{3, 5}) {
			t.Errorf("%s: pending: %v, want 3 and 5", name, got)
		}
	}
}
