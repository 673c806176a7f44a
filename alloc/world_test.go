package alloc_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/whypend/whypend/alloc"
	"github.com/whypend/whypend/alloc/internal/shortcut"
	"github.com/whypend/whypend/alloc/sched"
	"github.com/whypend/whypend/alloc/sim"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/resreq"
)

const (
	gib  = 1 << 30
	hour = 3600
)

// dice draws the parts of a random cluster. The properties of the allocator and
// of the packages built on it are tested here together, so that they share it.
type dice struct {
	*rand.Rand
	tb testing.TB
}

var long = flag.Bool("long", false, "run the property tests on three times as many seeds")

// eachSeed runs a property on a third of so many seeds, or on all of them with -long.
// It stops at the first that fails.
func eachSeed(t *testing.T, count int, property func(t *testing.T, d dice)) {
	t.Helper()
	switch {
	case testing.Short():
		count /= 10
	case !*long:
		count /= 3
	}
	for seed := range max(1, count) {
		if !t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) { property(t, dice{rand.New(rand.NewPCG(uint64(seed), 1)), t}) }) {
			return
		}
	}
}

func oneOf[T any](d dice, choices ...T) T { return choices[d.IntN(len(choices))] }

func (d dice) chance(percent int) bool { return d.IntN(100) < percent }

func amounts(slots, mem, gpu int64) []cluster.Amount {
	return []cluster.Amount{{Resource: "slots", Value: slots}, {Resource: "mem", Value: mem}, {Resource: "gpu", Value: gpu}}
}

func (d dice) hosts(count int) []cluster.Host {
	hosts := make([]cluster.Host, count)
	for i := range hosts {
		hosts[i] = cluster.Host{Name: fmt.Sprintf("h%03d", i), Total: amounts(oneOf[int64](d, 4, 8, 16), oneOf[int64](d, 16, 32, 64)*gib, oneOf[int64](d, 0, 2, 4)),
			Attrs: []cluster.Attr{{Name: "model", Value: resreq.TextValue(oneOf(d, "a", "b"))}, {Name: "rack", Value: resreq.TextValue(fmt.Sprint("r", i%3))}}}
		if d.chance(10) {
			hosts[i].State = cluster.HostDrain
		}
	}
	return hosts
}

// busyHosts have some of everything in use for ever.
func (d dice) busyHosts(count int) []cluster.Host {
	hosts := d.hosts(count)
	for i := range hosts {
		if total := hosts[i].Total; d.chance(75) {
			hosts[i].Unlisted = amounts(d.Int64N(total[0].Value+1), d.Int64N(total[1].Value/gib+1)*gib, d.Int64N(total[2].Value+1))
		}
	}
	return hosts
}

// single returns the text of a single requirement with one of some spans.
func (d dice) single(spans ...string) string {
	usage := []string{oneOf(d, "mem=0", "mem=2G/task", "mem=4G/task", "mem=12G/host"), oneOf(d, "gpu=0", "gpu=0", "gpu=1/host", "gpu=2/host")}
	text := oneOf(d, "", "", "select[model==a] ", "select[maxmem>20G && rack!=r1] ") + "rusage[" + strings.Join(usage, ",") + "]"
	if span := oneOf(d, spans...); span != "" {
		text += " span[" + span + "]"
	}
	return text
}

// anyAsk draws on the whole requirement language.
func (d dice) anyAsk(setup *cluster.Setup) cluster.Ask {
	ask := cluster.Ask{MinSlots: 1 + d.IntN(12), Exclusive: d.chance(5), Queue: oneOf(d, "low", "low", "high", "low,high")}
	text := d.single("", "", "hosts=1", "ptile=2", "ptile=4", "hosts=2", "hosts=2-3", "block=3", "stripe", "stripe=2", "ptile='!'")
	switch d.IntN(16) {
	case 0:
		ask.MinSlots, text = 0, fmt.Sprintf("2*{%s} + 5*{%s}", d.single("hosts=1", ""), d.single("ptile=3", "", "hosts=1"))+oneOf(d, "", " same[model]")
	case 1:
		text = fmt.Sprintf("{%s} || {%s}", text, d.single("", "hosts=1"))
	case 2:
		text += oneOf(d, " same[model]", " cu[type=rack:maxcus=2]", " order[-mem]", " place[include=h001]")
	case 3:
		ask.MaxSlots = ask.MinSlots + d.IntN(12)
	case 4:
		text = oneOf(d, "rusage[gpu=3/any]", "rusage[gpu=2/job]", "rusage[mem=30G/job] span[ptile=4]", "select[mem<20G]", "select[mem>20G]", "rusage[mem=all]")
	case 5, 6:
		text = oneOf(d, "rusage[tool=1]", "rusage[tool=1/host] span[ptile=4]", "rusage[mem=1G/slot] place[cores]")
	case 7:
		ask.Reservation = "course"
	case 8, 9:
		text = ""
	}
	ask.Req = parse(d.tb, setup, text)
	return ask
}

func parse(tb testing.TB, setup *cluster.Setup, text string) *resreq.Requirement {
	tb.Helper()
	req, _, err := resreq.Parse(text, setup.Site())
	if err != nil {
		tb.Fatalf("%s: %v", text, err)
	}
	return req
}

// world returns a small cluster that uses everything, with jobs to come.
func (d dice) world() cluster.Description {
	var w cluster.Description
	w.Policy = cluster.Policy{Order: cluster.Order(d.IntN(3)), Backfill: cluster.Backfill(d.IntN(4)), Pick: cluster.Pick(d.IntN(4)),
		Keep: cluster.Keep(d.IntN(2)), Preempt: oneOf(d, cluster.PreemptOff, cluster.PreemptOff, cluster.PreemptRequeue), Depth: oneOf(d, 0, 0, 3), Plans: cluster.Plans(d.IntN(3))}
	w.Hosts = d.hosts(3 + d.IntN(6))
	w.Hosts[0].Threads = oneOf(d, 0, 2)
	w.Resources = []cluster.Resource{{Name: "tool", Shared: true, Total: 3}}
	w.Queues = []cluster.Queue{{Name: "low", Hosts: cluster.AllHosts, MaxHosts: oneOf(d, 0, 0, 3)}, {Name: "high", Hosts: "h[000-002]", Priority: 5}}
	if d.chance(50) {
		w.Reservations = []cluster.Reservation{{Name: "course", Hosts: "h[001-002]", Start: 2 * hour, End: 5 * hour, Every: oneOf[int64](d, 0, 24*hour), Users: cluster.Names{"ana", "bo"}}}
	}
	if d.chance(50) {
		limit := oneOf(d,
			cluster.Limit{Per: cluster.PerUser, Max: []cluster.Amount{{Resource: "slots", Value: 14}, {Resource: "jobs", Value: 3}}},
			cluster.Limit{Per: cluster.PerUser, Max: []cluster.Amount{{Resource: "hosts", Value: 3}}},
			cluster.Limit{Per: cluster.PerUser | cluster.PerHost, Max: []cluster.Amount{{Resource: "slots", Value: 6}}})
		limit.Name = "limit"
		w.Limits = []cluster.Limit{limit}
	}
	asks := make([]cluster.Ask, 12) // fewer than the jobs, so that some jobs ask alike
	for i := range asks {
		asks[i] = d.anyAsk(&w.Setup)
	}
	for id := range int64(25) {
		job := cluster.JobRecord{JobSpec: cluster.JobSpec{ID: id + 1, User: oneOf(d, "ana", "bo", "cy"), Ask: oneOf(d, asks...),
			Submit: d.Int64N(4) * d.Int64N(3) * 1800, Time: (1 + d.Int64N(8)) * 1800, Runtime: d.Int64N(5) * 1500, Hold: d.chance(2), Fails: d.chance(10)}}
		switch d.IntN(12) {
		case 0:
			job.Elements, job.Throttle = []int32{1, 2, 3}, d.IntN(3)
		case 1:
			job.Begin = 3 * hour
		case 2:
			job.After = &cluster.Dependency{Conditions: []cluster.Condition{{Kind: cluster.ConditionKind(d.IntN(4)), Job: cluster.WholeJob(1 + d.Int64N(25))}}}
		}
		w.Jobs = append(w.Jobs, job)
	}
	d.addLimitInMinutes(&w)
	d.addPreemption(&w)
	d.addTopology(&w)
	d.maybeRanked(&w)
	return w
}

// plainWorld is like a workload log: jobs ask for slots and nothing else.
func (d dice) plainWorld() cluster.Description {
	w := d.world()
	w.Policy.Keep, w.Reservations, w.Limits, w.Queues, w.Hosts[0].Threads = cluster.KeepAmounts, nil, nil, nil, 0
	w.Policy.Preempt, w.Topology = cluster.PreemptOff, cluster.Topology{}
	for i := range w.Jobs {
		w.Jobs[i].Ask = cluster.Ask{MinSlots: 1 + d.IntN(20)}
	}
	return w
}

func (d dice) eitherWorld() cluster.Description {
	if d.chance(25) {
		return d.plainWorld()
	}
	return d.world()
}

func load(tb testing.TB, d cluster.Description) *cluster.State {
	tb.Helper()
	state, _, err := cluster.New(d)
	if err != nil {
		tb.Fatal(err)
	}
	return state
}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func advance(t *testing.T, timeline *sim.Timeline, goal sim.Goal) *sim.Timeline {
	t.Helper()
	next, _, err := timeline.Advance(goal, alloc.Options{})
	return must(next, err)(t)
}

// eachSession runs a state to its end, and calls check after every session.
func eachSession(t *testing.T, d dice, state *cluster.State, observer sched.Observer, check func(*sim.Clock)) {
	t.Helper()
	for clock := sim.NewClock(state, d.options()); clock.Next() < cluster.Forever; check(clock) {
		if err := clock.Step(observer); err != nil {
			t.Fatal(err)
		}
	}
}

func same(t *testing.T, what string, want, got *cluster.State) {
	t.Helper()
	if diff := cmp.Diff(schedule(want), schedule(got)); diff != "" {
		t.Fatalf("%s, under %+v:\n%s", what, want.Setup().Policy, diff)
	}
}

// options turn off no short cut, all of them, or a random half.
func (d dice) options() alloc.Options {
	return alloc.Options{Without: oneOf(d, shortcut.None, shortcut.All, shortcut.Set(d.Uint32())&shortcut.All)}
}

func runToEnd(tb testing.TB, state *cluster.State) *cluster.State {
	tb.Helper()
	return runWith(tb, state, alloc.Options{})
}

func runWith(tb testing.TB, state *cluster.State, options alloc.Options) *cluster.State {
	tb.Helper()
	if err := sim.NewClock(state, options).RunUntil(cluster.Forever); err != nil {
		tb.Fatal(err)
	}
	return state
}

// schedule spells out what became of every job.
func schedule(state *cluster.State) (lines []string) {
	for _, job := range state.Jobs() {
		line := fmt.Sprint(job.ID(), " ", job.State)
		if job.Allocation != nil {
			line += fmt.Sprint(" from ", job.Start, " to ", job.End, " on ", job.Allocation.Shares)
		}
		lines = append(lines, line)
	}
	return lines
}

// freeAmounts lists all that is free.
func freeAmounts(state *cluster.State) (free []int64) {
	for id, resource := range state.Hardware().Resources() {
		r := cluster.ResourceID(id)
		if resource.Shared {
			free = append(free, state.SharedFree(r))
			continue
		}
		for host := range cluster.HostID(state.Hardware().Len()) {
			free = append(free, state.Free(r, host))
		}
	}
	return free
}
