package sched

import (
	"slices"

	"github.com/whypend/whypend/cluster"
)

// An entry is a job in line.
type entry struct {
	cluster.Waiting
	place int64 // rises along the state's queue
	time  int64 // the limit in its spec; set with class
	class int32
	// toShorter is how many entries further on the next one with a shorter time limit may be.
	toShorter int32
	gone      bool // it has started
}

// A queue is all of a band's jobs, or those of one class, by place.
type queue struct {
	jobs  []entry
	band  *band
	class int32 // noClass for all the jobs

	// A job that starts is only marked, since taking it out would move all the others.
	gone   int
	untidy bool
}

// after returns the index of the first entry behind a place.
func (q *queue) after(place int64) int {
	i, _ := slices.BinarySearchFunc(q.jobs, place+1, comparePlace)
	return i
}

func (q *queue) insert(e entry) {
	e.toShorter = 1
	if last := len(q.jobs) - 1; last < 0 || q.jobs[last].place < e.place {
		q.jobs = append(q.jobs, e)
		return
	}
	q.jobs = slices.Insert(q.jobs, q.after(e.place), e)
	q.link()
}

// remove marks a job as gone. It reports whether that has made the queue untidy.
func (q *queue) remove(e entry) bool {
	// A job that is gone may have left its place to a later one, which is then the last there.
	q.jobs[q.after(e.place)-1].gone = true
	wasTidy := !q.untidy
	q.gone, q.untidy = q.gone+1, true
	return wasTidy
}

// tidy drops the marked jobs at the head, and the others once they are enough to pay for it.
func (q *queue) tidy() {
	for len(q.jobs) > 0 && q.jobs[0].gone {
		q.jobs, q.gone = q.jobs[1:], q.gone-1
	}
	if q.gone*q.gone > 4*len(q.jobs) {
		q.dropStarted()
	}
	q.untidy = false
}

func (q *queue) dropStarted() {
	q.jobs, q.gone = slices.DeleteFunc(q.jobs, func(e entry) bool { return e.gone }), 0
	q.link()
}

// link sets toShorter, in a queue of one class.
func (q *queue) link() {
	for i := len(q.jobs) - 1; i >= 0 && q.class != noClass; i-- {
		next := i + 1
		for next < len(q.jobs) && q.jobs[next].time >= q.jobs[i].time {
			next += int(q.jobs[next].toShorter)
		}
		q.jobs[i].toShorter = int32(next - i)
	}
}
