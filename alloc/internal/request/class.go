package request

import "github.com/whypend/whypend/cluster"

// Reads is what a rule looks at, besides the request and the cluster. Each rule
// declares it, and which jobs are alike follows from that.
type Reads uint8

// What a rule can read.
const (
	// ReadsRequest is for a rule that reads nothing else.
	ReadsRequest Reads = 1 << iota
	// ReadsOwner is the job's user, account and QOS.
	ReadsOwner
	// ReadsTime is the job's time limit. What the rule refuses, it must also refuse a longer job.
	ReadsTime
	// ReadsSpec is anything else in the job's spec, which the elements of an array share.
	ReadsSpec
	// ReadsJob is the job itself, so that no other is like it.
	ReadsJob
	// ReadsLessFree marks a rule that may accept a host once it has less free.
	// A refusal by such a rule says nothing about the next job.
	ReadsLessFree
)

// OrEverything makes a rule that declares nothing read everything, so that it is slow rather than wrong.
func (r Reads) OrEverything() Reads {
	if r == 0 {
		return ReadsJob | ReadsLessFree
	}
	return r
}

// Has reports whether any of some things is read.
func (r Reads) Has(what Reads) bool { return r&what != 0 }

// A Class is jobs that get the same answer from rules that read certain things.
type Class struct {
	ask, owner int32
	job        cluster.Ref
	time       int64
	spec       *cluster.JobSpec
}

// ClassOf returns a job's class under rules that read certain things.
func ClassOf(ref cluster.Ref, job *cluster.Job, reads Reads) Class {
	class := Class{ask: job.AskID, owner: -1, job: cluster.NoJob, time: -1}
	if reads.Has(ReadsOwner) {
		class.owner = job.OwnerID
	}
	if reads.Has(ReadsTime) {
		class.time = job.Spec.LeastTime()
	}
	if reads.Has(ReadsSpec) {
		class.spec = job.Spec
	}
	if reads.Has(ReadsJob) {
		class.job = ref
	}
	return class
}
