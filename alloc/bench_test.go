package alloc_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/whypend/whypend/alloc"
	"github.com/whypend/whypend/alloc/explain"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/trace"
)

// deepQueue returns a cluster with five pending jobs to a host, each with its
// own time limit. They are of 100 users, and a tenth are in a higher queue.
func deepQueue(b testing.TB, hosts int, policy cluster.Policy) *cluster.State {
	d := dice{rand.New(rand.NewPCG(1, 1)), b}
	w := cluster.Description{Setup: cluster.Setup{Hosts: d.hosts(hosts), Policy: policy,
		Queues: []cluster.Queue{{Name: "low", Hosts: cluster.AllHosts}, {Name: "high", Hosts: fmt.Sprintf("h[000-%03d]", hosts/20), Priority: 1}}}}
	asks := make([]cluster.Ask, 100)
	for i := range asks {
		asks[i] = cluster.Ask{MinSlots: 1 + d.IntN(16), Req: parse(b, &w.Setup, d.single("", "hosts=1", "ptile=4"))}
		if i%10 == 0 {
			asks[i].Queue = "high"
		}
	}
	for id := range int64(5 * hosts) {
		w.Jobs = append(w.Jobs, cluster.JobRecord{JobSpec: cluster.JobSpec{ID: id + 1, User: fmt.Sprint("user", d.IntN(100)),
			Ask: oneOf(d, asks...), Time: 600 + d.Int64N(24*hour)}})
	}
	return load(b, w)
}

func benchmarkForecast(b *testing.B, hosts int, policy cluster.Policy) {
	state := deepQueue(b, hosts, policy)
	for b.Loop() {
		if _, _, err := explain.All(state, alloc.Options{}); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkForecastOfEveryJob(b *testing.B) {
	for _, backfill := range []cluster.Backfill{cluster.BackfillNone, cluster.BackfillGreedy, cluster.BackfillEasy, cluster.BackfillConservative} {
		for _, hosts := range []int{400, 4000} {
			b.Run(fmt.Sprintf("%s/%d hosts", backfill, hosts), func(b *testing.B) {
				benchmarkForecast(b, hosts, cluster.Policy{Backfill: backfill, Depth: 20})
			})
		}
	}
}

func BenchmarkForecastOf10000Jobs(b *testing.B) {
	b.Run("plain", func(b *testing.B) { benchmarkForecast(b, 2000, cluster.Policy{}) })
	b.Run("fair share", func(b *testing.B) { benchmarkForecast(b, 2000, cluster.Policy{Order: cluster.OrderFairShare}) })
	b.Run("multifactor", func(b *testing.B) {
		benchmarkForecast(b, 2000, cluster.Policy{Weights: cluster.PriorityWeights{Age: 1000, MaxAge: 24 * hour, FairShare: 10000, Size: 1000}})
	})
	b.Run("preemption", func(b *testing.B) { benchmarkForecast(b, 2000, cluster.Policy{Preempt: cluster.PreemptRequeue}) })
}

func BenchmarkDeepSlurmQueue(b *testing.B) {
	for _, hosts := range []int{400, 4000} {
		state, line := deepSlurmQueue(b, hosts)
		options := alloc.Options{Budget: true}
		for i, place := range []string{"head", "middle", "tail"} {
			b.Run(fmt.Sprintf("%d hosts/why at the %s", hosts, place), func(b *testing.B) {
				for b.Loop() {
					if _, err := explain.Why(state, line[i*(len(line)-1)/2], options, explain.Full); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
		b.Run(fmt.Sprintf("%d hosts/why all", hosts), func(b *testing.B) {
			for b.Loop() {
				if _, _, err := explain.All(state, options); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func BenchmarkFailingScanOf100000Hosts(b *testing.B) {
	allocator := crowded(b, 100_000)
	for _, level := range []string{"off", "summary", "full"} {
		b.Run("tracing "+level, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				var record *trace.Record
				if level != "off" {
					record = newRecord(trace.Level(slices.Index(trace.LevelNames(), level)))
				}
				allocator.Forget()
				allocator.Decide(0, 0, record)
			}
		})
	}
}
