package alloc_test

import (
	"cmp"
	"slices"
	"testing"

	"github.com/whypend/whypend/alloc"
	"github.com/whypend/whypend/alloc/sched"
	"github.com/whypend/whypend/alloc/sim"
	"github.com/whypend/whypend/cluster"
)

func jobLimit(jobs int64) []cluster.Amount {
	return []cluster.Amount{{Resource: cluster.LimitJobs, Value: jobs}}
}

// movePriorities gives a world weights. An hour's age is a whole number of points, so that saving rounds nothing.
func (d dice) movePriorities(w *cluster.Description) {
	w.Policy.Order = cluster.OrderPriority
	w.Policy.Weights = cluster.PriorityWeights{Age: oneOf[int64](d, 0, 7200, 14400), MaxAge: oneOf[int64](d, hour, 2*hour), FairShare: oneOf[int64](d, 0, 9000),
		Size: oneOf[int64](d, 0, 5000), Algorithm: cluster.ShareAlgorithm(d.IntN(2)), Period: oneOf[int64](d, 0, hour), AccrueAlways: d.chance(10)}
	if d.chance(40) {
		w.AccrualLimits = []cluster.Limit{{Name: "accrue", Per: oneOf(d, cluster.PerUser, cluster.PerAll), Max: jobLimit(2)}}
	}
	for i := range w.Jobs {
		w.Jobs[i].Nice = oneOf[int64](d, 0, 0, 0, -1000)
	}
}

func (d dice) boundBackfill(w *cluster.Description) {
	w.Policy.Bounds = cluster.BackfillBounds{PerUser: d.IntN(3), PerQueue: oneOf(d, 0, 0, 4), PerUserInQueue: oneOf(d, 0, 0, 1), MinAge: oneOf[int64](d, 0, hour)}
}

func (d dice) maybeRanked(w *cluster.Description) {
	if d.chance(25) {
		d.movePriorities(w)
	}
	if d.chance(15) {
		d.boundBackfill(w)
	}
}

// sortedByPriority is the plain reference for the line: every job's priority, sorted.
func sortedByPriority(state *cluster.State) (line []cluster.Ref) {
	for w := range state.Queue() {
		line = append(line, w.Ref)
	}
	slices.SortFunc(line, func(a, b cluster.Ref) int {
		x, y := state.Job(a), state.Job(b)
		return cmp.Or(cmp.Compare(state.Tier(b), state.Tier(a)), cmp.Compare(state.Priority(b), state.Priority(a)),
			cmp.Compare(x.Spec.Submit, y.Spec.Submit), x.ID().Compare(y.ID()))
	})
	return line
}

func TestEverySessionMeetsJobsInOrderOfTheirMovingPriorities(t *testing.T) {
	eachSeed(t, 100, func(t *testing.T, d dice) {
		w := d.world()
		d.movePriorities(&w)
		w.Policy.Preempt = cluster.PreemptOff
		for i := range w.Jobs {
			w.Jobs[i].Nice -= 2 // above the floor of 1, where the order of submission is only approached
		}
		state := load(t, w)
		clock := sim.NewClock(state, d.options())
		for clock.Next() < cluster.Forever {
			var met, want []cluster.Ref
			err := clock.Step(sched.Observer{Turn: func(ref cluster.Ref, position int) bool {
				if position == 1 {
					want = sortedByPriority(state)
				}
				met = append(met, ref)
				return true
			}})
			if err != nil || !slices.Equal(met, want) {
				t.Fatalf("at %d the session met %v, want %v (error %v)", state.Now(), met, want, err)
			}
		}
	})
}

func TestShortCutsChangeNoScheduleOfALongRankedQueue(t *testing.T) {
	eachSeed(t, 20, func(t *testing.T, d dice) {
		w := d.eitherWorld()
		d.backlog(&w, 300)
		d.movePriorities(&w)
		if d.chance(50) {
			d.boundBackfill(&w)
		}
		sameWithoutShortCuts(t, d, w)
	})
}

// oneHost returns a host of four slots and jobs that each want some of them for an hour.
func oneHost(policy cluster.Policy, users []string, slots ...int) cluster.Description {
	w := cluster.Description{Setup: cluster.Setup{Policy: policy, Hosts: []cluster.Host{{Name: "h", Total: amounts(4, gib, 0)}}}}
	for i, user := range users {
		w.Jobs = append(w.Jobs, cluster.JobRecord{JobSpec: cluster.JobSpec{ID: int64(i + 1), User: user, Ask: cluster.Ask{MinSlots: slots[i]}, Time: hour}})
	}
	return w
}

func expectStartHours(t *testing.T, w cluster.Description, want ...int64) {
	t.Helper()
	var got []int64
	for _, job := range runWith(t, load(t, w), alloc.Options{}).Jobs() {
		got = append(got, job.Start/hour)
	}
	if !slices.Equal(got, want) {
		t.Errorf("the jobs started after %v hours, want %v", got, want)
	}
}

func TestRunningJobsCostTheirOwnerFairShare(t *testing.T) {
	policy := cluster.Policy{Weights: cluster.PriorityWeights{FairShare: 1000}}
	expectStartHours(t, oneHost(policy, []string{"ana", "ana", "ana", "bo", "bo"}, 4, 4, 4, 4, 4), 0, 2, 4, 1, 3)
}

func TestAJobPastTheAccrualLimitGainsNoAge(t *testing.T) {
	w := oneHost(cluster.Policy{Weights: cluster.PriorityWeights{Age: 100000}}, []string{"ana", "ana", "ana", "bo"}, 4, 4, 4, 4)
	expectStartHours(t, w, 0, 1, 2, 3)
	// Job 2 takes job 1's room at once, and job 3 gets it only an hour later.
	w.AccrualLimits = []cluster.Limit{{Name: "one", Per: cluster.PerUser, Max: jobLimit(1)}}
	expectStartHours(t, w, 0, 1, 3, 2)
}

func TestAJobGainsAgeOnlyOnceItsDependencyIsMet(t *testing.T) {
	w := oneHost(cluster.Policy{Weights: cluster.PriorityWeights{Age: 100000}}, []string{"ana", "ana", "bo", "bo"}, 4, 4, 4, 4)
	w.Jobs[1].After = &cluster.Dependency{Conditions: []cluster.Condition{{Kind: cluster.AfterOK, Job: cluster.WholeJob(1)}}}
	w.Jobs[3].Submit = 90 * 60
	expectStartHours(t, w, 0, 2, 1, 3)
}

func TestBackfillLooksAtOnlySoManyJobsOfAUser(t *testing.T) {
	w := oneHost(cluster.Policy{Backfill: cluster.BackfillConservative}, []string{"cy", "ana", "ana", "bo"}, 2, 4, 1, 1)
	expectStartHours(t, w, 0, 1, 0, 0)
	w.Policy.Bounds.PerUser = 1
	expectStartHours(t, w, 0, 1, 2, 0)
}

func TestAYoungJobGetsNoPromise(t *testing.T) {
	w := oneHost(cluster.Policy{Backfill: cluster.BackfillConservative}, []string{"cy", "ana", "bo"}, 2, 4, 2)
	w.Jobs[2].Time = 3 * hour
	expectStartHours(t, w, 0, 1, 2)
	w.Policy.Bounds.MinAge = hour
	expectStartHours(t, w, 0, 3, 0)
}

func TestAGivenPriorityIsWhereAJobStartsFrom(t *testing.T) {
	w := oneHost(cluster.Policy{Weights: cluster.PriorityWeights{Age: 2400, MaxAge: 24 * hour, Size: 1000}}, []string{"cy", "ana", "ana", "ana"}, 4, 4, 4, 4)
	w.Jobs[0].Priority, w.Jobs[1].Priority, w.Jobs[2].Priority, w.Jobs[2].FixedPriority = 9000, 777, 777, true
	w.Jobs[0].Time = 2 * hour
	state := load(t, w)
	priorities := func() []int64 { return []int64{state.Priority(1), state.Priority(2), state.Priority(3)} }
	if got, want := priorities(), []int64{777, 777, 1000}; !slices.Equal(got, want) {
		t.Errorf("at first the priorities are %v, want %v", got, want)
	}
	if err := sim.NewClock(state, alloc.Options{}).RunUntil(hour); err != nil {
		t.Fatal(err)
	}
	state.Rerank()
	if got, want := priorities(), []int64{877, 777, 1100}; !slices.Equal(got, want) {
		t.Errorf("after an hour the priorities are %v, want %v", got, want)
	}
}
