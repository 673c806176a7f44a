package cluster_test

import (
	"testing"

	"github.com/whypend/whypend/cluster"
)

// startAsSlow starts job 2 on n2 for a minute, under the second of its two QOS.
func startAsSlow(state *cluster.State) {
	const ref = 1
	term := &state.Requests(&state.Job(ref).Spec.Ask)[0].Terms[0]
	claims := []cluster.Claim{{Part: term.Parts[0], Host: 1, Position: cluster.Position{Tasks: 2}}}
	state.Start(ref, state.Allocate("low", term, claims), 60)
	state.ChooseQOS(ref, "slow")
}

func TestAJobWithAChoiceOfQOSIsChargedOnlyWhileItRuns(t *testing.T) {
	d := withFairShare(1)
	d.Policy.HalfLife = cluster.MaxTime
	state := load(t, d)
	startAsSlow(state)
	for _, now := range []int64{60, 3000} {
		state.Advance(now, func(cluster.Ref) {})
		state.BeginSession()
	}
	var charged int64
	for usage := range state.PastUsage() {
		if usage.User == "bo" {
			charged += usage.Amount
		}
	}
	if charged != 2*60 {
		t.Errorf("2 slots for a minute were charged as %d slot-seconds", charged)
	}
}

func TestARequeuedJobHasAPriorityUnderItsChosenQOS(t *testing.T) {
	state := load(t, withFairShare(cluster.MaxTime))
	before := state.Priority(1)
	startAsSlow(state)
	state.Requeue(1, cluster.NoResource)
	if after := state.Priority(1); after != before {
		t.Errorf("its priority went from %d to %d", before, after)
	}
}

func TestAnExemptionEndsAsTheChosenQOSSays(t *testing.T) {
	d := withFairShare(1)
	d.Policy.Preempt = cluster.PreemptByQOS
	d.QOS = []cluster.QOS{{Name: "fast"}, {Name: "slow", Preempted: cluster.Preemptible{Exempt: new(int64(30))}}}
	state := load(t, d)
	startAsSlow(state)
	if next := state.NextEvent(); next != 30 {
		t.Errorf("the next event is at %d, want 30", next)
	}
}

func TestJobsStopAskingAlikeWhenAQOSLiftsABound(t *testing.T) {
	d := small()
	d.Jobs[1].Ask, d.Jobs[1].QOS = d.Jobs[2].Ask, "long"
	state := load(t, d)
	alike := func() bool { return state.Job(1).AskID == state.Job(2).AskID }
	before := alike()
	apply(t, state, cluster.PutQOS{QOS: cluster.QOS{Name: "long", LiftsMaxTime: true}})
	if !before || alike() {
		t.Errorf("alike before: %v, and after: %v", before, alike())
	}
}
