package alloc_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/whypend/whypend/alloc"
	"github.com/whypend/whypend/alloc/explain"
	"github.com/whypend/whypend/cluster"
)

// backlog returns a cluster with five pending jobs to a host, each with its own time limit.
func backlog(b *testing.B, hosts int, policy cluster.Policy) *cluster.State {
	d := dice{rand.New(rand.NewPCG(1, 1)), b}
	w := cluster.Description{Setup: cluster.Setup{Hosts: d.hosts(hosts), Policy: policy}}
	asks := make([]cluster.Ask, 100)
	for i := range asks {
		asks[i] = cluster.Ask{MinSlots: 1 + d.IntN(16), Req: parse(b, &w.Setup, d.single("", "hosts=1", "ptile=4"))}
	}
	for id := range int64(5 * hosts) {
		w.Jobs = append(w.Jobs, cluster.JobRecord{JobSpec: cluster.JobSpec{ID: id + 1, Ask: oneOf(d, asks...), Time: 600 + d.Int64N(24*hour)}})
	}
	return load(b, w)
}

func BenchmarkForecastOfEveryJob(b *testing.B) {
	for _, backfill := range []cluster.Backfill{cluster.BackfillNone, cluster.BackfillGreedy, cluster.BackfillEasy, cluster.BackfillConservative} {
		for _, hosts := range []int{400, 4000} {
			b.Run(fmt.Sprintf("%s/%d hosts", backfill, hosts), func(b *testing.B) {
				state := backlog(b, hosts, cluster.Policy{Backfill: backfill, Depth: 20})
				for b.Loop() {
					if _, _, err := explain.All(state, alloc.Options{}); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
