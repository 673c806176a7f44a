package sure

import (
	"fmt"
	"testing"

	"github.com/whypend/whypend/alloc/explain"
	"github.com/whypend/whypend/cluster"
)

// BenchmarkVerdicts judges 200,000 jobs of 500 users, on a site with a dozen omissions.
func BenchmarkVerdicts(b *testing.B) {
	d := cluster.Description{Setup: cluster.Setup{
		Origin: cluster.Origin{Scheduler: cluster.Slurm},
		Hosts:  []cluster.Host{{Name: "n1", Total: []cluster.Amount{{Resource: cluster.SlotsName, Value: 64}}}},
	}}
	for i := range 12 {
		d.Origin.Omissions = append(d.Origin.Omissions,
			cluster.Omission{What: fmt.Sprint("rule ", i), Doubts: cluster.AnswerNoRoom, Users: cluster.Names{fmt.Sprint("u", i)}})
	}
	outcomes := make([]explain.Outcome, 200_000)
	for i := range outcomes {
		d.Jobs = append(d.Jobs, cluster.JobRecord{JobSpec: cluster.JobSpec{
			ID: int64(i + 1), User: fmt.Sprint("u", i%500), Ask: cluster.Ask{MinSlots: 1 + i%37}, Notes: &cluster.Notes{Reason: "Priority"},
		}})
		outcomes[i].Job, outcomes[i].Cause, outcomes[i].Outlook = cluster.Ref(i), explain.Resources, explain.Later
	}
	state, _, err := cluster.New(d)
	if err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		judge := NewJudge(state)
		for _, outcome := range outcomes {
			judge.Verdict(outcome)
		}
	}
}
