package sched

import (
	"math"

	"github.com/whypend/whypend/alloc/internal/request"
	"github.com/whypend/whypend/cluster"
)

// A long line is sorted into classes of jobs that ask alike. When one job fails,
// the walk skips those of its class that must fail too. Without that a forecast
// would be quadratic: a session for each job that ends, and a turn for every job in each.

const (
	noClass = 0
	// Sorting into classes pays only for a long line that is walked again and again.
	longLine       = 256
	sessionsToSort = 4
	// A band gets a queue for each class only if its classes have this many jobs on average.
	jobsForAQueue = 16
)

func (l *line) sortIntoClasses() {
	l.readAll()
	l.classes, l.failsFrom, l.sortedAt = map[request.Class]int32{}, make([]int64, noClass+1), l.state.Count(cluster.Pending)
	for _, b := range l.bands {
		b.all.dropGone()
		seen := map[int32]bool{}
		for i := range b.all.jobs {
			l.classify(&b.all.jobs[i])
			seen[b.all.jobs[i].class] = true
		}
		b.byClass, b.classes = nil, nil
		if len(b.all.jobs) < jobsForAQueue*len(seen) {
			continue
		}
		b.byClass = map[int32]*queue{}
		for _, e := range b.all.jobs {
			b.queueFor(e).insert(e)
		}
		for _, q := range b.classes {
			q.link()
		}
	}
}

// classify puts a job with those that ask alike, whatever their time limits.
func (l *line) classify(e *entry) {
	job, reads := l.state.Job(e.Ref), request.ReadsRequest
	if job.Spec.LeastTime() == 0 {
		reads |= request.ReadsTime // a default cannot be compared with other limits
	}
	if l.state.Setup().Policy.Preempt == cluster.PreemptByQOS {
		reads |= request.ReadsOwner // its QOS decides whom it may preempt
	}
	if sharesGates(job) {
		reads |= request.ReadsSpec
	}
	key := request.ClassOf(e.Ref, job, reads)
	class, known := l.classes[key]
	if !known {
		class = int32(len(l.failsFrom))
		l.classes[key], l.failsFrom = class, append(l.failsFrom, math.MaxInt64)
	}
	e.class, e.time = class, job.Spec.LeastTime()
}

// sharesGates reports whether a job is an element of an array whose gates open
// and close for all its elements at once, and never open during a session.
func sharesGates(job *cluster.Job) bool {
	spec := job.Spec
	if job.Element == cluster.NoElement || !spec.Hold && spec.After == nil && spec.Begin == 0 && spec.Throttle == 0 {
		return false
	}
	return !spec.After.WaitsForAStart()
}

func (b *band) queueFor(e entry) *queue {
	q := b.byClass[e.class]
	if q == nil {
		q = &queue{band: b, class: e.class}
		b.byClass[e.class], b.classes = q, append(b.classes, q)
	}
	return q
}

// fail notes that the jobs of a class with some time limit, or a longer one, fail in this session.
func (l *line) fail(class int32, from int64) {
	l.failsFrom[class], l.failed = from, append(l.failed, class)
}

func (l *line) forgetFailures() {
	for _, class := range l.failed {
		l.failsFrom[class] = math.MaxInt64
	}
	l.failed = l.failed[:0]
}
