package explain

import (
	"testing"

	"github.com/whypend/whypend/alloc"
	"github.com/whypend/whypend/cluster"
)

func TestACycleWithAWayOutIsNoObstacle(t *testing.T) {
	after := func(numbers ...int64) *cluster.Dependency {
		d := &cluster.Dependency{Either: len(numbers) > 1}
		for _, number := range numbers {
			d.Conditions = append(d.Conditions, cluster.Condition{Kind: cluster.AfterOK, Job: cluster.WholeJob(number)})
		}
		return d
	}
	d := cluster.Description{Setup: cluster.Setup{Hosts: []cluster.Host{{Name: "a", Total: []cluster.Amount{{Resource: "slots", Value: 4}}}}}}
	// Jobs 2 and 3 wait for each other, but job 1 will also do for job 2. Jobs 4 and 5 have no such way out.
	for i, dependency := range []*cluster.Dependency{nil, after(3, 1), after(2), after(5), after(4)} {
		d.Jobs = append(d.Jobs, cluster.JobRecord{JobSpec: cluster.JobSpec{ID: int64(i + 1), User: "u", Time: 100, After: dependency}})
	}
	state, _, err := cluster.New(d)
	if err != nil {
		t.Fatal(err)
	}
	prospects, _, err := All(state, alloc.Options{})
	if err != nil {
		t.Fatal(err)
	}
	for i, want := range []int64{0, 100, 200, cluster.Forever, cluster.Forever} {
		if p := prospects[i]; p.Start != want || (p.Outlook == Never) != (want == cluster.Forever) {
			t.Errorf("job %d: %s, at %d; want a start at %d", i+1, p.Outlook, p.Start, want)
		}
	}
}
