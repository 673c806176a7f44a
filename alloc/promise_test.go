package alloc_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/whypend/whypend/alloc"
	"github.com/whypend/whypend/alloc/sched"
	"github.com/whypend/whypend/alloc/sim"
	"github.com/whypend/whypend/cluster"
)

// A tiledJob wants so many hosts of a model, each with so many slots and so much memory.
type tiledJob struct {
	hosts      int
	slots, mem int64
	model      string
}

// The search for a start lets hosts sleep and remembers what they will have free. This looks at every host at every time.
func TestAPromiseOfWholeHostsIsTheEarliestBesideThoseBeforeIt(t *testing.T) {
	checked := 0
	eachSeed(t, 10, func(t *testing.T, d dice) {
		w := cluster.Description{Setup: cluster.Setup{Hosts: d.hosts(oneOf(d, 20, 70)),
			Policy: cluster.Policy{Backfill: cluster.BackfillConservative, Keep: cluster.KeepHosts, Pick: cluster.Pick(d.IntN(3))}}}
		wants := make([]tiledJob, 100)
		for id := range wants {
			want := tiledJob{oneOf(d, 1, 1, 2, 5), oneOf[int64](d, 2, 4, 8), oneOf[int64](d, 4, 16, 30) * gib, oneOf(d, "a", "b")}
			text := fmt.Sprintf("select[model==%s] rusage[mem=%dG/host] span[ptile=%d]", want.model, want.mem/gib, want.slots)
			wants[id] = want
			w.Jobs = append(w.Jobs, cluster.JobRecord{JobSpec: cluster.JobSpec{ID: int64(id + 1), Time: (1 + d.Int64N(40)) * 600,
				Runtime: d.Int64N(2) * 2000, Ask: cluster.Ask{MinSlots: want.hosts * int(want.slots), Req: parse(t, &w.Setup, text)}}})
		}
		state := load(t, w)
		eachSession(t, d, state, sched.Observer{}, func(clock *sim.Clock) {
			promises := must(clock.Promises())(t)
			for i, promise := range promises {
				spec := state.Job(promise.Job).Spec
				if want := earliestByLooking(state, promises[:i], wants[spec.ID-1], spec.Time); promise.Start != want {
					t.Fatalf("session %d promises job %d a start at %d, want %d", state.Session(), spec.ID, promise.Start, want)
				}
				checked++
			}
		})
	})
	if checked == 0 {
		t.Fatal("no job was promised anything")
	}
}

func earliestByLooking(state *cluster.State, ahead []alloc.Promise, want tiledJob, length int64) int64 {
	times, holds := []int64{state.Now()}, map[cluster.HostID][]alloc.Promise{}
	for _, job := range state.Running() {
		times = append(times, job.Deadline)
	}
	for _, promise := range ahead {
		times = append(times, promise.End)
		for _, share := range promise.Allocation.Shares {
			holds[share.Host] = append(holds[share.Host], promise)
		}
	}
	slices.Sort(times)
	for _, at := range slices.Compact(times) {
		found := 0
		for i := range state.Hardware().Up().EachSet() {
			host := cluster.HostID(i)
			held := slices.ContainsFunc(holds[host], func(p alloc.Promise) bool { return p.Start < at+length && p.End > at })
			if !held && state.Hardware().Host(host).Attrs[0].Value.String() == want.model &&
				freeAt(state, cluster.Slots, host, at) >= want.slots && freeAt(state, cluster.Mem, host, at) >= want.mem {
				found++
			}
		}
		if found >= want.hosts {
			return at
		}
	}
	return cluster.Forever
}

func freeAt(state *cluster.State, r cluster.ResourceID, host cluster.HostID, at int64) int64 {
	free := state.Hardware().Total(r, host)
	for tenant := range state.Tenants(host) {
		if tenant.Deadline > at {
			free -= state.Job(tenant.Job).Allocation.Amount(int(tenant.Share), r)
		}
	}
	return free
}
