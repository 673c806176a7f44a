package index

import (
	"github.com/whypend/whypend/alloc/internal/request"
	"github.com/whypend/whypend/cluster"
)

// Failures remembers, for each request, the last job that failed. Until room
// comes back or the session ends, the jobs of its class fail too.
type Failures struct {
	byAsk []failure
	// byOwner is for failures that hold for one owner only. One for each
	// request is enough, since an owner's similar jobs mostly stand together in line.
	byOwner []failure
}

// A Moment is a stretch of one session in which no room came back.
type Moment struct{ Session, Epoch int }

type failure struct {
	moment  Moment
	time    int64 // the time limit in the job's spec
	anyTime bool  // no rule that reads the time limit was in its way
	owner   int32
}

// Add notes a job that failed, and what the rules in its way read.
func (f *Failures) Add(job *cluster.Job, now Moment, read request.Reads) {
	failed := failure{now, job.Spec.LeastTime(), !read.Has(request.ReadsTime), job.OwnerID}
	switch read &^ (request.ReadsRequest | request.ReadsTime) {
	case 0:
		*at(&f.byAsk, int(job.AskID)) = failed
	case request.ReadsOwner:
		*at(&f.byOwner, int(job.AskID)) = failed
	}
}

// Cover reports whether a job is sure to fail as an earlier one has, whoever owns it.
// If anyTime is set, every job with its request is, whatever its time limit.
func (f *Failures) Cover(job *cluster.Job, now Moment) (fails, anyTime bool) {
	if int(job.AskID) >= len(f.byAsk) || !f.byAsk[job.AskID].covers(job, now) {
		return false, false
	}
	return true, f.byAsk[job.AskID].anyTime
}

// CoverOwner reports whether a job is sure to fail as another of its owner's has.
func (f *Failures) CoverOwner(job *cluster.Job, now Moment) bool {
	return int(job.AskID) < len(f.byOwner) && f.byOwner[job.AskID].owner == job.OwnerID && f.byOwner[job.AskID].covers(job, now)
}

func (f *failure) covers(job *cluster.Job, now Moment) bool {
	// A time of 0 is the queue's default, which cannot be compared with others.
	return f.moment == now && (f.anyTime || job.Spec.LeastTime() == f.time || f.time != 0 && job.Spec.LeastTime() > f.time)
}
