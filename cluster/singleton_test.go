package cluster

import (
	"slices"
	"testing"
)

// chain has a running job, and then singletons of the same user and name, listed last one first.
func chain(t *testing.T, singletons int64) *State {
	t.Helper()
	d := Description{Setup: Setup{Hosts: []Host{{Name: "n1", Total: []Amount{{SlotsName, 8}}}}}}
	for id := singletons + 1; id > 1; id-- {
		d.Jobs = append(d.Jobs, JobRecord{JobSpec: JobSpec{ID: id, User: "ana", Name: "md", After: &Dependency{Conditions: []Condition{{Kind: Singleton}}}}})
	}
	d.Jobs = append(d.Jobs, JobRecord{JobSpec: JobSpec{ID: 1, User: "ana", Name: "md", Time: 60}, Run: &RunRecord{Hosts: []HostShare{{Host: "n1"}}}},
		JobRecord{JobSpec: JobSpec{ID: singletons + 2, User: "bo", Name: "md", After: &Dependency{Conditions: []Condition{{Kind: Singleton}}}}})
	s, _, err := New(d)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func freeToStart(s *State) (ids []int64) {
	for _, job := range s.Jobs() {
		if job.Waits() && s.JudgeAll(job.Spec.After) == Met {
			ids = append(ids, job.Spec.ID)
		}
	}
	return ids
}

func TestAChainOfSingletonsGrowsInStep(t *testing.T) {
	for _, job := range chain(t, 100).Jobs() {
		if after := job.Spec.After; after != nil && len(after.Conditions) > 2 {
			t.Fatalf("job %s has %d conditions", job.ID(), len(after.Conditions))
		}
	}
}

func TestASingletonWaitsForAllBeforeIt(t *testing.T) {
	s := chain(t, 4)
	for _, step := range []struct {
		change Change
		free   []int64
	}{
		{CancelJob{Job: WholeJob(3)}, []int64{6}},
		{ModifyJob{Job: WholeJob(2), Spec: JobSpec{User: "ana", Name: "md"}}, []int64{2, 6}},
		{CancelJob{Job: WholeJob(2)}, []int64{6}},
		{CancelJob{Job: WholeJob(1)}, []int64{4, 6}},
		{AddJob{Record: JobRecord{JobSpec: JobSpec{User: "ana", Name: "md", After: &Dependency{Conditions: []Condition{{Kind: Singleton}}}}}}, []int64{4, 6}},
		{CancelJob{Job: WholeJob(5)}, []int64{4, 6}},
		{CancelJob{Job: WholeJob(4)}, []int64{6, 7}},
	} {
		if _, err := step.change.apply(s); err != nil {
			t.Fatal(err)
		}
		if got := freeToStart(s); !slices.Equal(got, step.free) {
			t.Fatalf("after %+v, jobs %v may start; want %v", step.change, got, step.free)
		}
	}
}
