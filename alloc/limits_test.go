package alloc_test

import (
	"slices"
	"testing"

	"github.com/whypend/whypend/alloc"
	"github.com/whypend/whypend/alloc/explain"
	"github.com/whypend/whypend/cluster"
)

func slotsOf(n int64) []cluster.Amount { return []cluster.Amount{{Resource: "slots", Value: n}} }

// addLimitInMinutes gives some worlds a limit in minutes or a minimum, and a choice of QOS.
func (d dice) addLimitInMinutes(w *cluster.Description) {
	if !d.chance(30) {
		return
	}
	limit := oneOf(d, cluster.Limit{Per: cluster.PerUser, MaxMinutes: slotsOf(1500)}, cluster.Limit{Budget: cluster.Budget{Minutes: slotsOf(6000)}},
		cluster.Limit{Per: cluster.PerJob, Min: slotsOf(3)})
	limit.Name, limit.QOS = "allocation", cluster.Names{"paid"}
	w.Limits, w.QOS = append(w.Limits, limit), append(w.QOS, cluster.QOS{Name: "wide", LiftsMaxHosts: true})
	for i := range w.Jobs {
		w.Jobs[i].QOS = oneOf(d, "paid", "paid", "wide", "paid,free")
	}
}

func TestWhenALimitLetsAJobStart(t *testing.T) {
	const never, unknown = -1, cluster.Forever
	budget := func(minutes, spent int64) cluster.Budget {
		return cluster.Budget{Minutes: slotsOf(minutes), Spent: slotsOf(spent)}
	}
	// Job 1 runs, and has 480 minutes to go. Job 2 could use 240.
	for name, tc := range map[string]struct {
		limit cluster.Limit
		qos   string
		want  int64
	}{
		"exactly enough to run":        {cluster.Limit{MaxMinutes: slotsOf(720)}, "", 0},
		"job 1 must run down":          {cluster.Limit{MaxMinutes: slotsOf(480)}, "", hour},
		"too many for one job":         {cluster.Limit{Per: cluster.PerJob, MaxMinutes: slotsOf(239)}, "", never},
		"charged half":                 {cluster.Limit{Per: cluster.PerJob, MaxMinutes: slotsOf(120)}, "half", 0},
		"exactly enough left":          {cluster.Limit{Budget: budget(1000, 280)}, "", 0},
		"only if job 1 ends early":     {cluster.Limit{Budget: budget(1000, 281)}, "", unknown},
		"spent":                        {cluster.Limit{Budget: budget(1000, 761)}, "", never},
		"may overdraw":                 {cluster.Limit{Budget: cluster.Budget{Minutes: slotsOf(1000), Spent: slotsOf(999), Overdraws: true}}, "", 0},
		"cleared":                      {cluster.Limit{Budget: cluster.Budget{Minutes: slotsOf(1000), Spent: slotsOf(999), Resets: 9 * hour}}, "", 9 * hour},
		"halved twice":                 {cluster.Limit{Users: cluster.Names{"bo"}, Budget: cluster.Budget{Minutes: slotsOf(480), Spent: slotsOf(960), HalfLife: 24 * hour}}, "", 48 * hour},
		"too small":                    {cluster.Limit{Min: slotsOf(5)}, "", never},
		"exempt":                       {cluster.Limit{Max: slotsOf(4), ExemptQOS: cluster.Names{"wide"}}, "wide", 0},
		"the second choice has room":   {cluster.Limit{QOS: cluster.Names{"fast"}, Max: slotsOf(1)}, "fast,slow", 0},
		"neither choice has room, yet": {cluster.Limit{Max: slotsOf(4)}, "fast,slow", 2 * hour},
	} {
		var w cluster.Description
		tc.limit.Name = "limit"
		w.Hosts, w.Limits, w.QOS = []cluster.Host{{Name: "n", Total: slotsOf(16)}}, []cluster.Limit{tc.limit}, []cluster.QOS{{Name: "half", UsageFactor: new(0.5)}}
		w.Jobs = []cluster.JobRecord{
			{JobSpec: cluster.JobSpec{ID: 1, User: "ana", Ask: cluster.Ask{MinSlots: 4}, Time: 2 * hour}, Run: &cluster.RunRecord{Hosts: []cluster.HostShare{{Host: "n"}}}},
			{JobSpec: cluster.JobSpec{ID: 2, User: "bo", QOS: tc.qos, Ask: cluster.Ask{MinSlots: 4}, Time: hour}},
		}
		state := load(t, w)
		ref, _ := state.FindOne(cluster.WholeJob(2))
		answer, err := explain.Why(state, ref, alloc.Options{}, explain.Full)
		if err != nil {
			t.Fatal(err)
		}
		got := answer.Start
		if answer.Outlook == explain.Never {
			got = never
		}
		if got != tc.want {
			t.Errorf("%s: the start is %d, want %d", name, got, tc.want)
		}
	}
}

// The queue admits only the second QOS of job 2, so the limits of that one are in its way.
func TestALimitIsExplainedUnderTheQOSThatAJobWouldGet(t *testing.T) {
	var w cluster.Description
	w.Hosts, w.Queues = []cluster.Host{{Name: "n", Total: slotsOf(16)}}, []cluster.Queue{{Name: "batch", Hosts: cluster.AllHosts, QOS: cluster.Names{"slow"}}}
	w.Limits = []cluster.Limit{{Name: "limit", QOS: cluster.Names{"slow"}, Max: slotsOf(4), Budget: cluster.Budget{Minutes: slotsOf(1000)}}}
	w.Jobs = []cluster.JobRecord{
		{JobSpec: cluster.JobSpec{ID: 1, QOS: "slow", Ask: cluster.Ask{MinSlots: 4}, Time: 2 * hour}, Run: &cluster.RunRecord{Hosts: []cluster.HostShare{{Host: "n"}}}},
		{JobSpec: cluster.JobSpec{ID: 2, QOS: "fast,slow", Ask: cluster.Ask{MinSlots: 4}, Time: hour}},
	}
	state := load(t, w)
	running, pending := must(state.FindOne(cluster.WholeJob(1)))(t), must(state.FindOne(cluster.WholeJob(2)))(t)
	allocator := alloc.New(state, alloc.Options{})
	if got := allocator.SharingLimit(pending, "limit"); !slices.Equal(got, []cluster.Ref{running}) {
		t.Errorf("it shares the limit with %v, want the running job", got)
	}
	if got := allocator.Committed(pending, "limit", "slots"); got != 480 {
		t.Errorf("%d minutes are committed, want 480", got)
	}
}
