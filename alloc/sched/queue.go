package sched

import (
	"cmp"
	"slices"

	"github.com/whypend/whypend/cluster"
)

// An entry is a job in line.
type entry struct {
	cluster.Waiting
	place int64 // rises along its band
	time  int64 // the limit in its spec; set with class
	class int32
	// toShorter lets the walk jump over jobs that fail as this one does: no entry
	// before the one so many further on has a shorter time limit.
	toShorter int32
	gone      bool // it has started, been parked or changed band
}

func comparePlace(e entry, place int64) int { return cmp.Compare(e.place, place) }

// A queue is all of a band's jobs, or those of one class, by place. It is part of the
// line, and not one of the cluster's queues.
type queue struct {
	jobs  []entry
	band  *band
	class int32 // noClass for all the jobs

	// A job that leaves is only marked as gone, since taking it out would move all the others.
	gone   int
	untidy bool
	late   []entry // have joined, and are not yet among jobs
}

// after returns the index of the first entry behind a place.
func (q *queue) after(place int64) int {
	i, _ := slices.BinarySearchFunc(q.jobs, place+1, comparePlace)
	return i
}

func (q *queue) insert(e entry) {
	e.toShorter = 1
	if last := len(q.jobs) - 1; last < 0 || q.jobs[last].place < e.place {
		if len(q.jobs) == cap(q.jobs) { // append grows a long slice by only a quarter, and would copy a deep queue many times
			q.jobs = slices.Grow(q.jobs, len(q.jobs))
		}
		q.jobs = append(q.jobs, e)
		return
	}
	q.jobs = slices.Insert(q.jobs, q.after(e.place), e)
	q.link()
}

// takeInLate merges the late entries in, all in one pass.
func (q *queue) takeInLate() {
	slices.SortFunc(q.late, func(a, b entry) int { return comparePlace(a, b.place) })
	old := len(q.jobs)
	q.jobs = append(q.jobs, q.late...)
	i := old - 1
	for j := len(q.late) - 1; j >= 0; {
		if i >= 0 && q.jobs[i].place > q.late[j].place {
			q.jobs[i+j+1], i = q.jobs[i], i-1
		} else {
			q.jobs[i+j+1], j = q.late[j], j-1
		}
	}
	if i < old-1 || len(q.late) > 1 {
		q.link()
	}
	q.late = nil
}

// find returns a job's entry, if it is still at a place.
func (q *queue) find(place int64, ref cluster.Ref) (entry, bool) {
	i := q.after(place) - 1
	if i < 0 || q.jobs[i].Ref != ref || q.jobs[i].gone {
		return entry{}, false
	}
	return q.jobs[i], true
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
		q.dropGone()
	}
	q.untidy = false
}

func (q *queue) dropGone() {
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
