package alloc

import (
	"github.com/whypend/whypend/alloc/internal/request"
	"github.com/whypend/whypend/alloc/internal/rule"
	"github.com/whypend/whypend/alloc/pool"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/trace"
)

// A Filter is a site's own test of hosts. It must give the same answer to the
// same question every time, and be safe for concurrent use.
type Filter interface {
	// Reject returns a reason for each of the hosts that the job must not have.
	Reject(task *pool.Task, job cluster.JobID, user, queue, requirement string, hosts []string) (map[string]string, error)
}

// A JobFilter is a Filter that wants to know more of the job. It is asked in place of Reject.
type JobFilter interface {
	Filter
	RejectJob(task *pool.Task, job FilteredJob, hosts []string) (map[string]string, error)
}

// A FilteredJob is what a JobFilter learns of a job.
type FilteredJob struct {
	ID                              cluster.JobID
	Name, User, Account, QOS, Queue string
	// The requirement and the amounts are those of the part that is being placed. The amounts are its least, in all.
	Requirement     string
	Slots, Mem, GPU int64
	TimeLimit       int64 // Forever if it has none
}

// An extender puts questions to the site's Filter, if there is one, and remembers the answers.
type extender struct {
	filter  Filter
	task    *pool.Task
	state   *cluster.State
	answers map[extenderKey]extenderAnswer
}

type extenderKey struct {
	job  cluster.Ref
	part *request.Part
}

type extenderAnswer struct {
	filter request.Filter
	err    error
}

// maxRemembered bounds a cache of answers, which starts afresh when it is full.
const maxRemembered = 1024

// reads returns what the extender reads: a site's filter can tell any two jobs apart.
func (e *extender) reads() request.Reads {
	if e.filter == nil {
		return 0
	}
	return request.ReadsJob
}

// addFilter narrows a trial to the hosts that the site's filter lets a part
// have. If the filter fails, that is none.
func (e *extender) addFilter(trial *rule.Trial, p *request.Part) error {
	if e.filter == nil {
		return nil
	}
	answer := e.answer(trial.Job, p)
	trial.Filters = append(trial.Filters, answer.filter)
	return answer.err
}

func (e *extender) answer(ref cluster.Ref, p *request.Part) extenderAnswer {
	key := extenderKey{ref, p}
	if answer, known := e.answers[key]; known {
		return answer
	}
	e.task.Stage("extender")
	defer e.task.Stage("allocate")
	hardware := e.state.Hardware()
	reasons, err := e.ask(e.state.Job(ref), p)
	answer := extenderAnswer{request.Filter{Hosts: hardware.Present().Clone(), Reason: trace.Reason{Kind: trace.Rejected}, Details: reasons}, err}
	if err != nil {
		answer.filter.Reason, answer.filter.Details = trace.Reason{Kind: trace.Failure, Detail: err.Error()}, nil
	}
	for host := range p.Selection.Matching.EachSet() {
		if _, rejected := reasons[hardware.Host(cluster.HostID(host)).Name]; rejected || err != nil {
			answer.filter.Hosts.Clear(host)
		}
	}
	if e.answers == nil || len(e.answers) >= maxRemembered {
		e.answers = map[extenderKey]extenderAnswer{}
	}
	e.answers[key] = answer
	return answer
}

func (e *extender) ask(job *cluster.Job, p *request.Part) (map[string]string, error) {
	spec, hosts := job.Spec, e.state.Hardware().Names(p.Selection.Matching)
	filter, wantsMore := e.filter.(JobFilter)
	if !wantsMore {
		return e.filter.Reject(e.task, job.ID(), spec.User, p.QueueName, p.String(), hosts)
	}
	total := func(r cluster.ResourceID) int64 {
		amount, _ := (&cluster.Term{Parts: []*cluster.Part{p.Part}}).Total(r)
		return amount
	}
	return filter.RejectJob(e.task, FilteredJob{ID: job.ID(), Name: spec.Name, User: spec.User, Account: spec.Account, QOS: spec.QOS, Queue: p.QueueName,
		Requirement: p.String(), Slots: total(cluster.Slots), Mem: total(cluster.Mem), GPU: total(cluster.GPU),
		TimeLimit: (&cluster.Request{Queue: p.Queue}).TimeLimit(spec)}, hosts)
}
