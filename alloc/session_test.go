package alloc_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/whypend/whypend/alloc"
	"github.com/whypend/whypend/alloc/explain"
	"github.com/whypend/whypend/alloc/sched"
	"github.com/whypend/whypend/alloc/sim"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/trace"
)

func TestTracingChangesNoDecision(t *testing.T) {
	eachSeed(t, 500, func(t *testing.T, d dice) {
		state := load(t, d.eitherWorld())
		traced := state.Clone()
		control := &trace.Control{All: true, Level: trace.Level(d.IntN(2)), LineBound: 50, Deliver: (*trace.Record).Release}
		eachSession(t, d, traced, sched.Observer{Control: control}, func(*sim.Clock) {})
		same(t, "tracing changed the schedule", runToEnd(t, state), traced)
	})
}

func TestNothingIsOverCommittedAndAllComesBack(t *testing.T) {
	eachSeed(t, 300, func(t *testing.T, d dice) {
		state := load(t, d.world())
		empty := freeAmounts(state)
		eachSession(t, d, state, sched.Observer{}, func(clock *sim.Clock) {
			if slices.Min(freeAmounts(state)) < 0 {
				t.Fatalf("over-committed at %d: %v", state.Now(), freeAmounts(state))
			}
			if over := alloc.New(state, alloc.Options{}).RunningOver("limit"); len(over) > 0 {
				t.Fatalf("jobs %v run over the limit at %d", over, state.Now())
			}
		})
		if !slices.Equal(empty, freeAmounts(state)) {
			t.Fatalf("%d jobs ran, and %v is free of %v", state.Count(cluster.Done), freeAmounts(state), empty)
		}
	})
}

func TestNoJobOverlapsAReservationThatExcludesIt(t *testing.T) {
	eachSeed(t, 300, func(t *testing.T, d dice) {
		state := runToEnd(t, load(t, d.world()))
		for i, r := range state.Setup().Reservations {
			for _, job := range state.Jobs() {
				// As in Slurm, a suspension can push a job's end into a reservation.
				if job.Allocation == nil || job.Growing != nil && job.Growing.Stopped > 0 {
					continue
				}
				start, _ := r.Next(job.Start)
				for _, share := range job.Allocation.Shares {
					inside := state.ReservationHosts(i).Test(uint(share.Host))
					if own := job.Spec.Reservation == r.Name; own && (!inside || start > job.Start) || !own && inside && start < job.Deadline {
						t.Fatalf("job %s runs from %d to %d on host %d", job.ID(), job.Start, job.Deadline, share.Host)
					}
				}
			}
		}
	})
}

// orderly returns a world in which no job can come to stand ahead of one that waits.
func (d dice) orderly(backfill cluster.Backfill) cluster.Description {
	w := d.eitherWorld()
	w.Policy.Order, w.Policy.Backfill, w.Policy.Preempt, w.Policy.Depth, w.Limits = cluster.OrderFCFS, backfill, cluster.PreemptOff, 0, nil
	w.Jobs = slices.DeleteFunc(w.Jobs, func(job cluster.JobRecord) bool {
		part := load(d.tb, cluster.Description{Setup: w.Setup}).Requests(&job.Ask)[0].Terms[0].Parts[0]
		// Room that appears early can undo a select on what is free, and a licence lets a job pass.
		return job.After != nil || job.Switches != 0 || job.Begin != 0 || job.Throttle != 0 || job.Reservation != "" || len(part.Shared) > 0 || slices.Contains(part.Select.Names(), "mem")
	})
	return w
}

func TestEasyStartsTheFirstWaitingJobByItsPromise(t *testing.T) {
	promised := 0
	eachSeed(t, 300, func(t *testing.T, d dice) {
		state, latest := load(t, d.orderly(cluster.BackfillEasy)), map[cluster.Ref]int64{}
		eachSession(t, d, state, sched.Observer{}, func(clock *sim.Clock) {
			for _, promise := range must(clock.Promises())(t) {
				if known, ok := latest[promise.Job]; !ok || promise.Start < known {
					latest[promise.Job] = promise.Start
				}
			}
		})
		for ref, start := range latest {
			if promised++; state.Job(ref).Allocation == nil || state.Job(ref).Start > start {
				t.Fatalf("job %s (%s) was promised %d, and is %s since %d", state.Job(ref).ID(), state.Job(ref).Spec.Req, start, state.Job(ref).State, state.Job(ref).Start)
			}
		}
	})
	if promised == 0 {
		t.Fatal("no job was promised anything")
	}
}

// What runs after a session and all that it promised must fit together at every moment.
func TestConservativeStartsNothingThatDelaysAPromise(t *testing.T) {
	eachSeed(t, 200, func(t *testing.T, d dice) {
		state := load(t, d.orderly(cluster.BackfillConservative))
		eachSession(t, d, state, sched.Observer{}, func(clock *sim.Clock) {
			promises := must(clock.Promises())(t)
			for _, at := range promises {
				if over := overbooked(state, promises, at.Start); len(over) > 0 {
					t.Fatalf("at %d, session %d has overbooked %v", at.Start, state.Session(), over)
				}
			}
		})
	})
}

type hostResource struct {
	host     cluster.HostID
	resource cluster.ResourceID
}

func overbooked(state *cluster.State, promises []alloc.Promise, at int64) []hostResource {
	const wholeCluster = -1
	w, left := state.Hardware(), map[hostResource]int64{}
	take := func(a *cluster.Allocation) {
		for i, share := range a.Shares {
			for _, r := range a.Resources {
				left[hostResource{share.Host, r}] -= a.Amount(i, r)
			}
			left[hostResource{wholeCluster, cluster.Slots}] -= a.Amount(i, cluster.Slots)
		}
	}
	for host := range w.Up().EachSet() {
		for r := range cluster.GPU + 1 {
			left[hostResource{cluster.HostID(host), r}] = w.Total(r, cluster.HostID(host))
		}
		left[hostResource{wholeCluster, cluster.Slots}] += w.Total(cluster.Slots, cluster.HostID(host))
	}
	for _, job := range state.Running() {
		if job.Deadline > at {
			take(job.Allocation)
		}
	}
	for _, promise := range promises {
		switch {
		case promise.Start > at || promise.End <= at:
		case promise.Allocation != nil:
			take(promise.Allocation)
		default:
			left[hostResource{wholeCluster, cluster.Slots}] -= int64(state.Job(promise.Job).Spec.MinSlots)
		}
	}
	maps.DeleteFunc(left, func(_ hostResource, amount int64) bool { return amount >= 0 })
	return slices.Collect(maps.Keys(left))
}

// With the job alone in the queue and every job run to its limit, its start is the earliest there is.
func TestAPromiseIsTheEarliestStart(t *testing.T) {
	eachSeed(t, 300, func(t *testing.T, d dice) {
		w := d.orderly(cluster.BackfillGreedy)
		for i := range w.Jobs {
			w.Jobs[i].Runtime, w.Jobs[i].Submit, w.Jobs[i].Hold = 0, 0, false
		}
		state := advance(t, sim.NewTimeline(load(t, w)), sim.Goal{Sessions: 1}).State()
		for _, ref := range sched.Order(state) {
			alone := state.Clone()
			for _, other := range sched.Order(state) {
				if other != ref {
					must(alone.Apply(cluster.CancelJob{Job: state.Job(other).ID()}))(t)
				}
			}
			earliest, _ := alloc.New(alone, alloc.Options{}).Earliest(ref, 0)
			if job := runToEnd(t, alone).Job(ref); job.Allocation != nil && job.Start != earliest || job.Allocation == nil && earliest != cluster.Forever {
				t.Fatalf("job %s (%d tasks, %s) is %s since %d, but its earliest start is %d", job.ID(), job.Spec.MinSlots, job.Spec.Req, job.State, job.Start, earliest)
			}
		}
	})
}

func TestRewindUndoAndSaveKeepTheFuture(t *testing.T) {
	toEnd := sim.Goal{Until: cluster.Forever}
	eachSeed(t, 150, func(t *testing.T, d dice) {
		early := advance(t, sim.NewTimeline(load(t, d.eitherWorld())), sim.Goal{Until: d.Int64N(3 * hour)})
		changed, _, err := early.Apply(cluster.AddJob{Record: cluster.JobRecord{JobSpec: cluster.JobSpec{User: "di", Time: hour, Submit: early.State().Now()}}})
		whole := advance(t, must(changed, err)(t), toEnd)
		want, from := whole.State(), changed.State()
		bySession := must(whole.RewindToSession(from.Session()+1+d.IntN(want.Session()-from.Session()), alloc.Options{}))(t)
		same(t, "after a rewind to a session", want, advance(t, bySession, toEnd).State())
		byTime := must(whole.RewindToTime(from.Now()+d.Int64N(want.Now()-from.Now()+1), alloc.Options{}))(t)
		same(t, "after a rewind to a time", want, advance(t, byTime, toEnd).State())
		same(t, "after undoing a rewind", want, must(byTime.Undo(alloc.Options{}))(t).State())
		same(t, "after two undos", early.State(), must(must(whole.Undo(alloc.Options{}))(t).Undo(alloc.Options{}))(t).State())
		same(t, "after describing and loading", want, runToEnd(t, load(t, byTime.State().Describe())))
	})
}

func TestCheckpointsOfALongRunLeadBackToEverySession(t *testing.T) {
	w := cluster.Description{Setup: cluster.Setup{Hosts: []cluster.Host{{Name: "n", Total: amounts(2, 0, 0)}}}}
	for id := range int64(12_000) {
		w.Jobs = append(w.Jobs, cluster.JobRecord{JobSpec: cluster.JobSpec{ID: id, Submit: id * 10, Time: 15}})
	}
	start := sim.NewTimeline(load(t, w))
	whole := advance(t, start, sim.Goal{Until: cluster.Forever})
	for _, session := range []int{1, 256, 257, 16_384, 23_999} {
		same(t, "rewound", advance(t, start, sim.Goal{Sessions: session}).State(), must(whole.RewindToSession(session, alloc.Options{}))(t).State())
	}
}

func TestAReconstructedRecordEqualsTheLiveOne(t *testing.T) {
	eachSeed(t, 60, func(t *testing.T, d dice) {
		var live []*trace.Record
		control := trace.Control{All: true, Level: trace.Level(d.IntN(2)), Deliver: func(r *trace.Record) { live = append(live, r) }}
		start := sim.NewTimeline(load(t, d.eitherWorld()))
		advance(t, start, sim.Goal{Until: cluster.Forever, Control: &control})
		untraced := advance(t, start, sim.Goal{Until: cluster.Forever})
		for range 10 {
			want := oneOf(d, live...)
			// A job that is preempted has a second turn in that session.
			turns := must(untraced.Reconstruct(cluster.JobID(want.Selector), want.Session, control, alloc.Options{}))(t)
			got := turns[max(0, slices.IndexFunc(turns, func(r *trace.Record) bool { return r.Position == want.Position }))]
			if got.Kind != trace.Reconstructed {
				t.Fatalf("its kind is %s", got.Kind)
			}
			got.Kind, got.Was = got.Was, want.Was
			if diff := cmp.Diff(want.Header, got.Header) + cmp.Diff(slices.Collect(want.Entries()), slices.Collect(got.Entries())); diff != "" {
				t.Fatal(diff)
			}
		}
	})
}

func firstStart(state *cluster.State, ref cluster.Ref, notes int) int64 {
	for note := range state.Journal(notes) {
		ran := note.At > note.Start || state.Setup().Policy.Preempt != cluster.PreemptByQOS
		if note.Kind == cluster.NoteRequeued && note.Job == ref && ran {
			return note.Start
		}
	}
	if job := state.Job(ref); job.Allocation != nil {
		return job.Start
	}
	return cluster.Forever
}

func TestWhyForetellsTheRunAndItsFixesWork(t *testing.T) {
	eachSeed(t, 120, func(t *testing.T, d dice) {
		state := advance(t, sim.NewTimeline(load(t, d.eitherWorld())), sim.Goal{Until: d.Int64N(2 * hour)}).State()
		must(state.Apply(cluster.SetPolicy{Policy: state.Setup().Policy}))(t) // so that a session is due, as after a load
		before, end := state.Clone(), runToEnd(t, state.Clone())
		prospects, _, err := explain.All(state, alloc.Options{})
		for _, prospect := range must(prospects, err)(t) {
			job := state.Job(prospect.Job)
			// A job that waits for a budget may yet start, if others end before their limits.
			allocated := strings.HasPrefix(job.Spec.QOS, "paid")
			mustStart := prospect.Outlook == explain.Later && !allocated
			if real := firstStart(end, prospect.Job, state.JournalLen()); prospect.Start != real || real == cluster.Forever && mustStart {
				t.Fatalf("job %s (%s): %+v, but it starts at %d", job.ID(), job.Spec.Req, prospect, real)
			}
			if !d.chance(30) {
				continue
			}
			answer := must(explain.Why(state, prospect.Job, alloc.Options{}, explain.Full))(t)
			if answer.Prospect != prospect {
				t.Fatalf("job %s (%s): asked alone %+v, among all %+v", job.ID(), job.Spec.Req, answer.Prospect, prospect)
			}
			// Fixes start from the largest cut, which a limit's minimum can refuse.
			if answer.Outlook != explain.Now && len(answer.Fixes) == 0 && !allocated {
				t.Errorf("job %s (%d tasks, %s) has no fix: %+v", job.ID(), job.Spec.MinSlots, job.Spec.Req, answer.Obstacles)
			}
			for _, fix := range answer.Fixes {
				fixed := state.Clone()
				must(sim.ApplyAll(fixed, fix.Changes))(t)
				if real := firstStart(runToEnd(t, fixed), prospect.Job, state.JournalLen()); real != fix.Start || real >= answer.Start {
					t.Fatalf("job %s: %+v promises %d instead of %d, and gives %d", job.ID(), fix.Steps, fix.Start, answer.Start, real)
				}
			}
		}
		same(t, "explaining changed the state", before, state)
	})
}
