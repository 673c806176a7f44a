package index

import (
	"github.com/whypend/whypend/alloc/internal/request"
	"github.com/whypend/whypend/cluster"
)

// Failures remembers, for each request, the last job that found no room. Until
// room comes back or the session ends, the jobs of its class find none either.
type Failures struct{ byAsk []failure }

// A Moment is a stretch of one session in which no room came back.
type Moment struct{ Session, Epoch int }

type failure struct {
	moment  Moment
	time    int64 // the time limit in the job's spec
	anyTime bool  // no rule that reads the time limit was in its way
}

// Add notes a job that found no room, and what the rules in its way read.
func (f *Failures) Add(job *cluster.Job, now Moment, read request.Reads) {
	if read&^(request.ReadsRequest|request.ReadsTime) == 0 {
		*at(&f.byAsk, int(job.AskID)) = failure{now, job.Spec.Time, !read.Has(request.ReadsTime)}
	}
}

// Cover reports whether a job is sure to fail too, and whether so is every job
// with its request, whatever its time limit.
func (f *Failures) Cover(job *cluster.Job, now Moment) (fails, anyTime bool) {
	if int(job.AskID) >= len(f.byAsk) || f.byAsk[job.AskID].moment != now {
		return false, false
	}
	// A time of 0 is the queue's default, which cannot be compared with others.
	last := &f.byAsk[job.AskID]
	return last.anyTime || job.Spec.Time == last.time || last.time != 0 && job.Spec.Time > last.time, last.anyTime
}
