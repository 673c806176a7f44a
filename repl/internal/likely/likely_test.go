package likely

import (
	"bytes"
	"encoding/gob"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/scenarios"
)

// testState has 32 slots in queue cpu, 8 of them in queue own too, and apart from those 4 GPUs in queue gpu.
func testState(t testing.TB, more string) *cluster.State {
	t.Helper()
	path, text := filepath.Join(t.TempDir(), "site.yaml"), `
hosts:
  - {name: "c[1-4]", slots: 8}
  - {name: g1, slots: 64, gpu: 4}
queues:
  - {name: cpu, hosts: "c[1-4]"}
  - {name: own, hosts: c1}
  - {name: gpu, hosts: g1}
`+more
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	state, _, err := scenarios.Load(t.Context(), path, scenarios.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return state
}

// busyJobs returns what four servers in each of two queues make of random
// arrivals. The GPUs are so loaded that jobs wait hours, and the CPUs so that few wait.
func busyJobs(days int64) (jobs []cluster.PastJob) {
	random := rand.New(rand.NewPCG(7, 7))
	free := map[string][]int64{"cpu": make([]int64, 4), "gpu": make([]int64, 4)}
	for at := int64(0); at < days*day; at += random.Int64N(hour) {
		job := cluster.PastJob{User: fmt.Sprint("user", random.IntN(6)), Queue: "cpu", Eligible: at, Limit: 4 * hour, Slots: 8}
		if random.IntN(2) == 0 {
			job.Queue, job.Limit, job.Slots, job.GPUs = "gpu", 5*hour, 1, 1
		}
		servers := free[job.Queue]
		slices.Sort(servers)
		job.Start = max(at, servers[0])
		job.End = job.Start + job.Limit/2 + random.Int64N(job.Limit/2)
		servers[0] = job.End
		jobs = append(jobs, job)
	}
	return jobs
}

func historyOf(site *Site, jobs []cluster.PastJob, until int64) *History {
	h := NewHistory(site, 0, until)
	for _, job := range jobs {
		h.Add(job)
	}
	return h
}

// anotherFuture changes all that happens after a time, and nothing before.
func anotherFuture(jobs []cluster.PastJob, now int64) (changed []cluster.PastJob) {
	for _, job := range jobs {
		if job.Start > now {
			job.Start += 9 * hour
		}
		if job.End > now {
			job.End += 11 * hour
		}
		if job.Eligible > now {
			job.User, job.Limit = "newcomer", minute
		}
		changed = append(changed, job)
	}
	return changed
}

func TestItCannotSeeTheFuture(t *testing.T) {
	site, jobs := NewSite(testState(t, "")), busyJobs(20)
	seenAt := func(jobs []cluster.PastJob, now int64) (described []inputs, trials []trial) {
		h := historyOf(site, jobs, 30*day)
		h.settle()
		m := newReplay(site, h.rows, false).advance(now)
		m.describe(func(int) bool { return true }, func(_ int, in inputs) { described = append(described, in) })
		for _, tried := range h.try(now, slices.Repeat([]bool{true}, len(m.waiting))) {
			trials = append(trials, *tried)
		}
		return described, trials
	}
	answered := 0
	for now := int64(10 * day); now < 19*day; now += 29 * hour {
		described, trials := seenAt(jobs, now)
		otherDescribed, otherTrials := seenAt(anotherFuture(jobs, now), now)
		if !slices.Equal(described, otherDescribed) || !slices.Equal(trials, otherTrials) {
			t.Errorf("at %d, a later change altered the answers:\n%v\n%v", now, trials, otherTrials)
		}
		if len(trials) == 0 || !trials[0].answered {
			continue
		}
		answered++
		if _, afterChange := seenAt(anotherFuture(jobs, now-day), now); slices.Equal(trials, afterChange) {
			t.Errorf("at %d, an earlier change did not alter the answers", now)
		}
	}
	if answered < 3 {
		t.Errorf("only %d moments had an answer", answered)
	}
}

func TestItBeatsTheOtherForecasts(t *testing.T) {
	b, err := Test(historyOf(NewSite(testState(t, "")), busyJobs(20), 30*day), func(int, int) error { return nil })
	if err != nil || b.Tested < 60 || b.Likely.Loss > 0.8*min(b.History.Loss, b.Paper.Loss) || b.Likely.InRange < 0.7 {
		t.Errorf("the backtest is %+v, %v", b, err)
	}
}

func TestALongHistoryLosesItsEarliestDays(t *testing.T) {
	h := historyOf(NewSite(testState(t, "")), busyJobs(20), 30*day)
	before := len(h.rows)
	h.shorten()
	if len(h.rows) > before*3/4 || h.from < 4*day || h.from > 6*day || slices.ContainsFunc(h.rows, func(r row) bool { return r.End <= h.from }) {
		t.Errorf("%d of %d rows are left, from time %d", len(h.rows), before, h.from)
	}
}

func TestPlays(t *testing.T) {
	site := NewSite(testState(t, ""))
	job := func(queue string, slots, gpus, limit int64) cluster.PastJob {
		return cluster.PastJob{Queue: queue, Slots: slots, GPUs: gpus, Limit: limit * hour, Start: never, End: never}
	}
	for name, c := range map[string]struct {
		running cluster.PastJob
		waiting []cluster.PastJob
		hours   []int64
	}{
		"GPUs are scarce where slots are not": {job("gpu", 1, 4, 2), []cluster.PastJob{job("gpu", 1, 1, 1), job("gpu", 1, 0, 1)}, []int64{2, 0}},
		"pools are apart":                     {job("cpu", 32, 0, 3), []cluster.PastJob{job("cpu", 1, 0, 1), job("gpu", 8, 1, 1)}, []int64{3, 0}},
		"queues that share hosts compete":     {job("cpu", 32, 0, 3), []cluster.PastJob{job("own", 1, 0, 1)}, []int64{3}},
		"a queue has only its own hosts":      {job("own", 8, 0, 5), []cluster.PastJob{job("own", 1, 0, 1), job("cpu", 8, 0, 9)}, []int64{5, 0}},
		"only a short job is backfilled": {
			job("cpu", 24, 0, 4), []cluster.PastJob{job("cpu", 32, 0, 2), job("cpu", 8, 0, 9), job("cpu", 8, 0, 1)}, []int64{4, 6, 0},
		},
	} {
		c.running.Start = 0
		h := historyOf(site, append(c.waiting, c.running), day)
		var hours []int64
		for _, starts := range newReplay(site, h.rows, false).advance(0).play() {
			hours = append(hours, (seconds(int(starts[0]))+hour/2)/hour)
		}
		if !slices.Equal(hours, c.hours) {
			t.Errorf("%s: the jobs start after %v hours, want %v", name, hours, c.hours)
		}
	}
}

// present20 is the cluster on day 20, with its GPUs taken for four hours more.
const present20 = `
origin: {epoch: "1970-01-21T00:00:00"}
jobs:
  - {id: 1, user: user1, queue: gpu, req: "rusage[gpu=4]", time: 5h, submit: -1h, start: -1h, running_on: g1}
`

func gpuJob(id int, keys string) string {
	return fmt.Sprintf("  - {id: %d, user: user2, queue: gpu, req: \"rusage[gpu=1]\", time: 5h, %s}\n", id, keys)
}

func startsOf(state *cluster.State, lessons *Lessons) map[string]Range {
	byID := map[string]Range{}
	var pending []cluster.Ref
	for waiting := range state.Queue() {
		pending = append(pending, waiting.Ref)
	}
	for ref, times := range lessons.Starts(state, pending) {
		byID[state.Job(ref).ID().String()] = times
	}
	return byID
}

func learnAndAnswer(t *testing.T, scenario string, jobs []cluster.PastJob) map[string]Range {
	t.Helper()
	state := testState(t, scenario)
	return startsOf(state, Learn(historyOf(NewSite(state), jobs, 20*day)))
}

func TestOnlyEligibleJobsLikeThePastAreAnswered(t *testing.T) {
	starts := learnAndAnswer(t, present20+gpuJob(2, "submit: -10m")+gpuJob(3, "hold: true")+gpuJob(4, "begin: 2h")+gpuJob(5, `after: "ok:1"`)+
		gpuJob(6, `array: "1-3%1"`)+gpuJob(7, "submit: -19d")+gpuJob(8, "submit: -19d, notes: {eligible: -10m}"), busyJobs(20))
	var answered []string
	for id := range starts {
		answered = append(answered, id)
	}
	if slices.Sort(answered); !slices.Equal(answered, []string{"2", "6[1]", "8"}) {
		t.Errorf("the jobs with an answer are %v", answered)
	}
	if r := starts["2"]; r[0] > r[1] || r[1] > r[2] || r[1] < hour || r[1] > 5*hour {
		t.Errorf("job 2 starts at %v, want a median of 1h to 5h", r)
	}
}

func TestTooFewWaitsGiveNoAnswer(t *testing.T) {
	jobs := busyJobs(20)
	if starts := learnAndAnswer(t, present20+gpuJob(2, "submit: -10m"), jobs[len(jobs)-25:]); len(starts) > 0 {
		t.Errorf("from 25 jobs: %v", starts)
	}
	jobs = slices.DeleteFunc(jobs, func(job cluster.PastJob) bool { return job.Queue == "gpu" })
	if starts := learnAndAnswer(t, present20+gpuJob(2, "submit: -10m"), jobs); len(starts) > 0 {
		t.Errorf("from the jobs of another pool: %v", starts)
	}
}

func TestOneUsersHistoryAnswersOnlyForThem(t *testing.T) {
	jobs := slices.DeleteFunc(busyJobs(20), func(job cluster.PastJob) bool { return job.User != "user2" })
	starts := learnAndAnswer(t, present20+gpuJob(2, "submit: -10m")+strings.Replace(gpuJob(3, "submit: -10m"), "user2", "user3", 1), jobs)
	if _, mine := starts["2"]; !mine || len(starts) != 1 {
		t.Errorf("the answers are %v", starts)
	}
}

func TestNoStartRunsIntoMaintenance(t *testing.T) {
	withMaintenanceAt := func(start int64) (Range, bool) {
		reservation := fmt.Sprintf("reservations: [{name: m, hosts: all, start: %ds, end: 20d}]", start)
		times, found := learnAndAnswer(t, reservation+present20+gpuJob(2, "submit: -10m"), busyJobs(20))["2"]
		return times, found
	}
	free, _ := withMaintenanceAt(19 * day)
	if times, found := withMaintenanceAt(3 * hour); found {
		t.Errorf("a job that cannot end before maintenance starts at %v", times)
	}
	if times, _ := withMaintenanceAt(free[1] + 5*hour); times != (Range{free[0], free[1], 20 * day}) {
		t.Errorf("the range %v becomes %v, want it to reach the end of maintenance", free, times)
	}
}

func TestTheCacheGivesTheSameAnswers(t *testing.T) {
	state := testState(t, present20+gpuJob(2, "submit: -10m"))
	lessons := Learn(historyOf(NewSite(state), busyJobs(20), 20*day))
	var file, newer bytes.Buffer
	if err := lessons.Write(&file); err != nil {
		t.Fatal(err)
	}
	if bytes.Contains(file.Bytes(), []byte("user")) {
		t.Error("the file names users")
	}
	again, err := Read(bytes.NewReader(file.Bytes()), NewSite(state))
	if want := startsOf(state, lessons); err != nil || len(want) != 1 || !reflect.DeepEqual(startsOf(state, again), want) {
		t.Errorf("the answers are no longer %v: %v", want, err)
	}
	if _, err := Read(bytes.NewReader(file.Bytes()[:file.Len()/2]), NewSite(state)); err == nil {
		t.Error("half a file was read")
	}
	_ = gob.NewEncoder(&newer).Encode(cacheVersion + 1)
	if _, err := Read(&newer, NewSite(state)); err == nil || !strings.Contains(err.Error(), "another release") {
		t.Errorf("another version gives %v", err)
	}
}

func BenchmarkLearn(b *testing.B) {
	site, jobs := NewSite(testState(b, "")), busyJobs(28)
	for b.Loop() {
		Learn(historyOf(site, jobs, 28*day)).grow()
	}
}
