package likely

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"sort"
)

const (
	// A busy site gets fewer moments, so that they hold about jobsPlayed jobs in all.
	mostMoments, leastMoments = 120, 12
	jobsPlayed                = 600_000
	// mostCases bounds the forest's work.
	mostCases = 6000
	// casesPerUser, at one moment, keeps one user's flood from being all that is learned.
	casesPerUser = 3
	// recentKept is how many rows outlive learning, to say what users have done lately.
	recentKept = 50_000
)

// Lessons are all that answers need of a history.
type Lessons struct {
	Summary
	site   *Site
	cases  []pastCase
	recent []row
}

// A pastCase is a job at a past moment, and how much longer it waited.
type pastCase struct {
	Inputs inputs
	Queue  int32
	Wait   uint8 // a step
	Open   bool  // it still waited when the history ended
	Repeat bool  // an earlier case is of the same wait: the same user, pool and hour of submission
}

// Learn draws cases from a history.
func Learn(h *History) *Lessons {
	h.settle()
	l := &Lessons{Summary: h.summary(), site: h.site, recent: slices.Clone(h.rows[max(0, len(h.rows)-recentKept):])}
	random := rand.New(rand.NewPCG(1, 0))
	count := min(max(jobsPlayed/(h.meanAlive()+1), leastMoments), mostMoments)
	// The first day only shows how long jobs run.
	times := h.moments(h.from+min(day, (h.until-h.from)/10), h.until, count, random)
	past, seen := newReplay(h.site, h.rows, l.OneUser), map[uint64]bool{}
	for _, now := range times {
		m := past.advance(now)
		chosen := m.sample(casesPerUser, mostCases/len(times), random)
		m.describe(func(place int) bool { return chosen[place] }, func(place int, in inputs) {
			job := m.waiting[place]
			wait := mix(int64(job.User), int64(h.site.queues[job.Queue].pool), job.Eligible/hour)
			l.cases = append(l.cases, pastCase{in, job.Queue, step(min(job.Start, h.until) - now), job.Start == never, seen[wait]})
			seen[wait] = true
		})
	}
	return l
}

// meanAlive returns how many jobs ran or waited at a time.
func (h *History) meanAlive() int64 {
	var sum int64
	for _, r := range h.rows {
		sum += max(0, min(r.End, h.until)-max(r.Eligible, h.from))
	}
	return sum / max(h.until-h.from, 1)
}

// moments spreads times over a span. Each is 1 to 15 minutes after a job came
// that had to wait that long, so that young jobs are well represented.
func (h *History) moments(from, until, count int64, random *rand.Rand) []int64 {
	var times []int64
	next := 0
	for i := range count {
		after, patience := from+(until-from)*i/count, minute+random.Int64N(14*minute)
		next = max(next, sort.Search(len(h.rows), func(i int) bool { return h.rows[i].Eligible >= after }))
		rest := h.rows[next:]
		found := slices.IndexFunc(rest, func(job row) bool { return min(job.leaves(), until) > job.Eligible+patience })
		if found >= 0 {
			times = append(times, rest[found].Eligible+patience)
			next += found + 1
		}
	}
	slices.Sort(times)
	return slices.Compact(times)
}

// sample picks some waiting jobs by place: one of each user in each pool, then
// a second, and so on. It leaves out those that were cancelled before they started.
func (m *moment) sample(perUser, most int, random *rand.Rand) []bool {
	type pick struct{ place, turn int }
	var picks []pick
	turns := map[uint64]int{}
	for _, place := range random.Perm(len(m.waiting)) {
		job := m.waiting[place]
		user := mix(int64(m.owner(job)), int64(m.site.queues[job.Queue].pool))
		if cancelled := job.Start == never && job.End != never; !cancelled && turns[user] < perUser {
			picks = append(picks, pick{place, turns[user]})
			turns[user]++
		}
	}
	slices.SortStableFunc(picks, func(a, b pick) int { return cmp.Compare(a.turn, b.turn) })
	chosen := make([]bool, len(m.waiting))
	for _, p := range picks[:min(len(picks), most)] {
		chosen[p.place] = true
	}
	return chosen
}
