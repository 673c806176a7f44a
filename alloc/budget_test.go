package alloc_test

import (
	"slices"
	"testing"

	"github.com/whypend/whypend/alloc"
	"github.com/whypend/whypend/alloc/explain"
	"github.com/whypend/whypend/alloc/sim"
	"github.com/whypend/whypend/cluster"
)

// deepSlurmQueue returns a full cluster under Slurm's backfill, and its pending jobs in line.
func deepSlurmQueue(tb testing.TB, hosts int) (*cluster.State, []cluster.Ref) {
	state := deepQueue(tb, hosts, cluster.Policy{Backfill: cluster.BackfillConservative, Keep: cluster.KeepHosts, Pick: cluster.PickSlurm, Depth: 500})
	timeline, _, err := sim.NewTimeline(state).Advance(sim.Goal{Sessions: 1}, alloc.Options{})
	if err != nil {
		tb.Fatal(err)
	}
	var line []cluster.Ref
	for waiting := range timeline.State().Queue() {
		line = append(line, waiting.Ref)
	}
	return timeline.State(), line
}

func TestPastTheBudgetStartsAreRoughAndFixesAreExact(t *testing.T) {
	state, line := deepSlurmQueue(t, 300)
	options := alloc.Options{Budget: true}
	prospects, _, err := explain.All(state, options)
	must(prospects, err)(t)
	if !slices.ContainsFunc(prospects, func(p explain.Prospect) bool { return p.Rough }) {
		t.Fatal("the budget did not run out, so nothing is tested")
	}
	firstRough := cluster.Forever
	for _, p := range prospects {
		if p.Outlook == explain.Later && p.Start == cluster.Forever {
			t.Fatalf("job %s has no start", state.Job(p.Job).ID())
		}
		if p.Rough {
			firstRough = min(firstRough, p.Start)
		}
	}
	played := advance(t, sim.NewTimeline(state.Clone()), sim.Goal{Until: firstRough}).State()
	for _, p := range prospects {
		if job := played.Job(p.Job); p.Outlook == explain.Later && !p.Rough && (job.Allocation == nil || job.Start != p.Start) {
			t.Fatalf("job %s is forecast exactly for %d, but starts at %d", job.ID(), p.Start, job.Start)
		}
	}
	fixes := 0
	for _, ref := range []cluster.Ref{line[len(line)/2], line[len(line)-2], line[len(line)-1]} {
		for _, fix := range must(explain.Why(state, ref, options, explain.Full))(t).Fixes {
			changed := state.Clone()
			must(sim.ApplyAll(changed, fix.Changes))(t)
			if job := advance(t, sim.NewTimeline(changed), sim.Goal{Until: fix.Start}).State().Job(ref); !fix.Rough && job.Waits() {
				t.Errorf("job %s does not start by %d after %+v", job.ID(), fix.Start, fix.Steps)
			}
			fixes++
		}
	}
	if fixes == 0 {
		t.Error("no job deep in the line has a fix")
	}
}
