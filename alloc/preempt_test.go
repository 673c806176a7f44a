package alloc_test

import (
	"slices"
	"testing"

	"github.com/whypend/whypend/alloc"
	"github.com/whypend/whypend/alloc/sched"
	"github.com/whypend/whypend/alloc/sim"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/resreq"
)

func (d dice) preemptible() cluster.Preemptible {
	return cluster.Preemptible{Mode: cluster.PreemptMode(d.IntN(5)), Grace: oneOf[int64](d, 0, 0, 700), Exempt: oneOf(d, nil, nil, new(int64(2000)))}
}

// addPreemption gives some worlds one of Slurm's two kinds.
func (d dice) addPreemption(w *cluster.Description) {
	if d.chance(25) {
		d.setPreemption(w)
	}
}

func (d dice) setPreemption(w *cluster.Description) {
	w.Policy.Preempt = oneOf(d, cluster.PreemptByQueue, cluster.PreemptByQOS)
	w.Preemption = cluster.Preemption{Mode: oneOf(d, cluster.ModeDefault, cluster.ModeSuspend), RequeueDelay: oneOf[int64](d, 0, 121), YoungestFirst: d.chance(30)}
	w.Queues[0].Preempted = d.preemptible()
	if w.Policy.Preempt == cluster.PreemptByQOS {
		w.QOS = []cluster.QOS{{Name: "spot", Preempted: d.preemptible()}, {Name: "normal", Priority: 1, Preempts: []string{"spot"}, Preempted: d.preemptible()},
			{Name: "urgent", Priority: 2, Preempts: []string{"normal", "spot"}}}
		if d.chance(50) {
			w.QOS[0].Behind, w.QOS[1].Behind = 2, 1
		}
	}
	for i := range w.Jobs {
		w.Jobs[i].NoRequeue = d.chance(10)
		if w.Policy.Preempt == cluster.PreemptByQOS {
			w.Jobs[i].QOS = oneOf(d, "spot", "normal", "urgent")
		}
	}
}

func (d dice) preemptingWorld() cluster.Description {
	w := d.world()
	d.setPreemption(&w)
	return w
}

func TestShortCutsChangeNoScheduleWithPreemption(t *testing.T) {
	eachSeed(t, 150, func(t *testing.T, d dice) { sameWithoutShortCuts(t, d, d.preemptingWorld()) })
}

// An allocator follows every suspension, notice and lapse of an exemption, so one that has seen them all decides as a new one does.
func TestAnAllocatorKeepsUpWithPreemption(t *testing.T) {
	eachSeed(t, 60, func(t *testing.T, d dice) {
		state := load(t, d.preemptingWorld())
		afresh := state.Clone()
		for sim.NewClock(afresh, alloc.Options{}).Next() < cluster.Forever {
			if err := sim.NewClock(afresh, alloc.Options{}).Step(sched.Observer{}); err != nil {
				t.Fatal(err)
			}
		}
		same(t, "a new allocator for each session changed the schedule", afresh, runToEnd(t, state))
	})
}

func TestVictimsAreTreatedOnTheirTerms(t *testing.T) {
	seen := map[cluster.PreemptMode]int{}
	eachSeed(t, 150, func(t *testing.T, d dice) {
		state, notes := load(t, d.preemptingWorld()), 0
		starts := map[cluster.Ref]int64{}
		observer := sched.Observer{Turn: func(cluster.Ref, int) bool {
			for note := range state.Journal(notes) {
				if note.Kind != cluster.NotePreempted {
					continue
				}
				seen[note.Mode]++
				victim, by := state.Job(note.Job).Spec, state.Job(note.By).Spec
				terms, highest := state.PreemptTerms(victim, note.Allocation.Queue), &state.Setup().Queues[state.QueuesOf(&by.Ask)[0]]
				if !state.Outranks(state.PreemptorIn(highest, by.QOS), note.Allocation.Queue, victim.QOS) || note.Mode != terms.Mode || terms.Mode == cluster.ModeOff ||
					note.At < starts[note.Job]+terms.Exempt || note.Until != note.At+terms.Grace && state.Job(note.Job).Requeues == nil {
					t.Fatalf("job %d preempts job %d, whose terms are %+v: %+v", by.ID, victim.ID, terms, note)
				}
			}
			notes = state.JournalLen()
			return true
		}}
		eachSession(t, d, state, observer, func(*sim.Clock) {
			observer.Turn(cluster.NoJob, 0)
			for ref, job := range state.Running() {
				starts[ref] = job.Start
			}
		})
		if suspended := state.Count(cluster.Suspended); suspended > 0 {
			t.Fatalf("%d jobs never resume", suspended)
		}
	})
	if seen[cluster.ModeRequeue] == 0 || seen[cluster.ModeCancel] == 0 || seen[cluster.ModeSuspend] == 0 {
		t.Fatalf("some mode never came up: %v", seen)
	}
}

// The reference cancels jobs for real, and then searches every placement.
func TestVictimsAreFoundIfThereAreAnyAndEachIsNeeded(t *testing.T) {
	found := 0
	eachSeed(t, 500, func(t *testing.T, d dice) {
		w := cluster.Description{Setup: cluster.Setup{Hosts: d.hosts(2 + d.IntN(3)), Policy: cluster.Policy{Preempt: cluster.PreemptByQueue, Pick: cluster.Pick(d.IntN(4))},
			Queues: []cluster.Queue{{Name: "low", Hosts: cluster.AllHosts}, {Name: "high", Hosts: cluster.AllHosts, Priority: 1}}}}
		ask := func(queue string, most int) cluster.Ask {
			return cluster.Ask{Queue: queue, MinSlots: 1 + d.IntN(most), Req: parse(t, &w.Setup, d.single("", "hosts=1", "ptile=2"))}
		}
		for id := range int64(12) {
			w.Jobs = append(w.Jobs, cluster.JobRecord{JobSpec: cluster.JobSpec{ID: id + 1, Ask: ask(oneOf(d, "low", "low", "low", "high"), 5)}})
		}
		state := runToEnd(t, load(t, w))
		must(state.Apply(cluster.AddJob{Record: cluster.JobRecord{JobSpec: cluster.JobSpec{ID: 99, Ask: ask("high", 8)}}}))(t)
		subject := must(state.FindOne(cluster.WholeJob(99)))(t)
		fitsWithout := func(gone ...cluster.Ref) bool {
			emptier, spec := state.Clone(), state.Job(subject).Spec
			for _, ref := range gone {
				must(emptier.Apply(cluster.CancelJob{Job: state.Job(ref).ID()}))(t)
			}
			member := spec.Req.Terms[0].Members[0]
			member.Count = spec.MinSlots
			return reference{emptier}.exists([]resreq.Member{member}, make([]bool, len(w.Hosts)))
		}
		var low, victims []cluster.Ref
		for ref, job := range state.Running() {
			if job.Allocation.Queue == "low" {
				low = append(low, ref)
			}
		}
		for _, victim := range alloc.New(state, d.options()).Victims(subject, 0) {
			victims = append(victims, victim.Job)
		}
		if helps := !fitsWithout() && fitsWithout(low...); helps != (len(victims) > 0) || helps && !fitsWithout(victims...) {
			t.Fatalf("preemption helps: %t, but the victims are %v", helps, victims)
		}
		for i, victim := range victims {
			if found++; !slices.Contains(low, victim) || fitsWithout(slices.Delete(slices.Clone(victims), i, i+1)...) {
				t.Fatalf("of %v, %d may not or need not go", victims, victim)
			}
		}
	})
	if found == 0 {
		t.Fatal("no job had a victim")
	}
}
