package likely

import (
	"slices"

	"github.com/whypend/whypend/repl/internal/forest"
)

const (
	// An answer needs these numbers of separate waits: among all the cases, and in the job's own pool.
	leastWaits, leastWaitsInPool = 30, 10
	// A forest cannot answer beyond its cases. A job is beyond them if it has
	// waited, or is played to wait, four times as long as any of its pool did.
	beyondCases = 2 * perDoubling
	// edge is the share of cases below the range, and above it. At 10%, fewer than 8 in 10 real starts were in range.
	edge = 0.08
)

// A Range is the 10th, 50th and 90th percentile of a time.
type Range = [3]int64

// experience is what the cases of one pool cover.
type experience struct {
	waits     int
	age, wait int // the greatest among the cases, in steps
}

// experience returns what each pool's cases cover, and the separate waits of all pools.
func (l *Lessons) experience() (pools []experience, waits int) {
	pools = make([]experience, len(l.site.pools))
	for _, c := range l.cases {
		e := &pools[l.site.queues[c.Queue].pool]
		e.age, e.wait = max(e.age, int(c.Inputs[age])), max(e.wait, int(c.Wait), int(c.Inputs[middleFuture]))
		if !c.Repeat {
			e.waits++
			waits++
		}
	}
	return pools, waits
}

// Waits returns how many separate waits the cases are of, and whether that is enough for any answer.
func (l *Lessons) Waits() (waits int, enough bool) {
	_, waits = l.experience()
	return waits, waits >= leastWaits
}

// forecast calls found with how much longer each wanted job will wait, unless too few cases are like it.
func (l *Lessons) forecast(m *moment, wanted func(place int) bool, found func(place int, waits Range)) {
	pools, separateWaits := l.experience()
	if separateWaits < leastWaits {
		return
	}
	var trees *forest.Forest
	var previous inputs
	var waits Range
	m.describe(wanted, func(place int, in inputs) {
		e := pools[l.site.queues[m.waiting[place].Queue].pool]
		if e.waits < leastWaitsInPool || int(in[age]) > e.age+beyondCases || int(in[middleFuture]) > e.wait+beyondCases {
			return
		}
		if trees == nil || in != previous { // the jobs of a burst often have the very same inputs
			if trees == nil {
				trees = l.grow()
			}
			previous = in
			for i, step := range trees.Quantiles(previous[:], [3]float64{edge, 0.5, 1 - edge}) {
				waits[i] = min((seconds(int(step))+seconds(int(step)+1))/2, Longest)
			}
		}
		found(place, waits)
	})
}

func (l *Lessons) grow() *forest.Forest {
	cases := make([]forest.Case, len(l.cases))
	for i := range l.cases {
		c := &l.cases[i]
		cases[i] = forest.Case{Inputs: c.Inputs[:], Outcome: c.Wait, Open: c.Open}
	}
	return forest.Grow(cases, perDoubling, 1)
}

// recall returns what is known at a later time, from the lessons and from the jobs that run then.
func (l *Lessons) recall(running []*row) *recall {
	r := newReplay(l.site, l.recent, l.OneUser).recallUntil(l.Until)
	since := slices.DeleteFunc(slices.Clone(running), func(job *row) bool { return job.Start <= l.Until })
	slices.SortStableFunc(since, func(a, b *row) int { return int(a.Start - b.Start) })
	for _, job := range since {
		r.noteStart(job)
	}
	return r
}
