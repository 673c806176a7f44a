package cluster_test

import (
	"slices"
	"testing"

	"github.com/whypend/whypend/cluster"
)

// withFairShare has ana's job 1 running, and bo's job 2 and ana's array 3 pending, all with a QOS.
func withFairShare(period int64) cluster.Description {
	d := small()
	d.Policy.Weights = cluster.PriorityWeights{FairShare: 1000, Period: period}
	d.Jobs[0].QOS, d.Jobs[2].QOS = "fast", "fast"
	d.Jobs[1].User, d.Jobs[1].QOS = "bo", "fast,slow"
	return d
}

func TestStandingsCountAJobThatEndedSinceTheLastCalculation(t *testing.T) {
	state := load(t, withFairShare(cluster.MaxTime))
	state.Advance(3600, func(cluster.Ref) {})
	want := []cluster.Standing{{User: "ana", Shares: 0.5, Usage: 1}}
	if got := state.Standings(2); !slices.Equal(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
