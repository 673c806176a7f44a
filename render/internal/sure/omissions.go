package sure

import (
	"slices"

	"github.com/bits-and-blooms/bitset"

	"github.com/whypend/whypend/alloc/explain"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/hostlist"
	"github.com/whypend/whypend/cluster/resreq"
	"github.com/whypend/whypend/render"
)

// An omission is a cluster.Omission with its hosts looked up.
type omission struct {
	cluster.Omission
	hosts *bitset.BitSet // nil for any
}

// permanent is the answers whose outlook is never.
const permanent = cluster.AnswerRefused | cluster.AnswerNoHosts | cluster.AnswerBarred

func omissionsOf(state *cluster.State) (omissions []omission) {
	origin := state.Setup().Origin
	for _, o := range origin.Omissions {
		var hosts *bitset.BitSet
		if o.Hosts != "" && o.Hosts != cluster.AllHosts {
			hosts = bitset.New(uint(state.Hardware().Len()))
			names, _ := hostlist.Expand(o.Hosts, cluster.MaxHosts) // its reader has checked the list
			for _, name := range names {
				if host, err := state.Hardware().FindHost(name); err == nil {
					hosts.Set(uint(host))
				}
			}
		}
		omissions = append(omissions, omission{o, hosts})
	}
	// A scenario that the first release saved has gaps, and does not say whom they touch.
	if len(origin.Files)+len(origin.Omissions) == 0 {
		for _, gap := range origin.Gaps {
			omissions = append(omissions, omission{Omission: cluster.Omission{What: gap, Doubts: cluster.AnswerReady}})
		}
	}
	return omissions
}

// A classKey is equal for jobs that the same omissions touch, hosts aside.
type classKey struct {
	ask, owner  int32
	unsubmitted bool
}

// A class is what is known of the jobs with one classKey.
type class struct {
	omissions    []*omission
	queues       []int
	hostsUnknown bool // the capture lists no host of any of their queues
	queueFacts        // over all their queues
}

// queueFacts counts a queue's hosts, and those of them on which something is in use by no listed job.
type queueFacts struct{ hosts, unlisted int }

func (j *Judge) queue(index int) queueFacts {
	facts, known := j.queues[index]
	if !known {
		for host := range j.state.QueueHosts(index).EachSet() {
			facts.hosts++
			if len(j.state.Hardware().Host(cluster.HostID(host)).Unlisted) > 0 {
				facts.unlisted++
			}
		}
		j.queues[index] = facts
	}
	return facts
}

func (j *Judge) requestsOf(job *cluster.Job) []*cluster.Request {
	if j.requests[job.AskID] == nil {
		j.requests[job.AskID] = j.state.Requests(&job.Spec.Ask)
	}
	return j.requests[job.AskID]
}

func (j *Judge) classOf(job *cluster.Job) *class {
	if j.origin.Scheduler == cluster.NoScheduler && len(j.omissions) == 0 {
		return &j.plain
	}
	key := classKey{job.AskID, job.OwnerID, notesOf(job).Reason == "" && job.Spec.Submit >= j.state.Began()}
	if known := j.classes[key]; known != nil {
		return known
	}
	c, requests := &class{}, j.requestsOf(job)
	for _, request := range requests {
		if request.Queue != nil {
			index := j.state.QueueIndex(request.QueueName)
			facts := j.queue(index)
			c.queues = append(c.queues, index)
			c.hosts, c.unlisted = c.hosts+facts.hosts, c.unlisted+facts.unlisted
			c.hostsUnknown = c.hosts == 0 && j.origin.Scheduler != cluster.NoScheduler
		}
	}
	for i := range j.omissions {
		o := &j.omissions[i]
		touchesRequest := func(r *cluster.Request) bool { return j.touchesRequest(o, r) }
		if (key.unsubmitted || !o.Unsubmitted) && j.touchesOwner(o, job.Spec) && slices.ContainsFunc(requests, touchesRequest) {
			c.omissions = append(c.omissions, o)
		}
	}
	j.classes[key] = c
	return c
}

func (j *Judge) touchesOwner(o *omission, spec *cluster.JobSpec) bool {
	return o.QOS.Admits(spec.QOS) && o.Reservations.Admits(spec.Reservation) && o.Users.Admits(spec.User) &&
		(len(o.Accounts) == 0 || o.Accounts.Admits(j.state.Lineage(spec.Account)...))
}

func (j *Judge) touchesRequest(o *omission, request *cluster.Request) bool {
	return o.Queues.Admits(request.QueueName) && slices.ContainsFunc(request.Terms, func(term cluster.Term) bool {
		return o.Resource == "" || slices.ContainsFunc(term.Parts, func(part *cluster.Part) bool {
			return slices.ContainsFunc(part.Usage, func(u resreq.Usage) bool { return u.Resource == o.Resource })
		})
	})
}

// touchesPlacement applies the filters that depend on where the forecast starts a job.
func (j *Judge) touchesPlacement(o *omission, outcome explain.Outcome) bool {
	var shares []cluster.Share
	if outcome.Allocation != nil {
		shares = outcome.Allocation.Shares
	}
	job := j.state.Job(outcome.Job)
	if o.MultiHost && len(shares) < 2 {
		if least, _ := j.requestsOf(job)[0].Terms[0].Hosts(); len(shares) == 1 || least < 2 {
			return false
		}
	}
	if o.hosts != nil && outcome.Cause == explain.Priority { // the room that it fits now may be on any host of its queues
		return slices.ContainsFunc(j.classOf(job).queues, func(queue int) bool {
			return j.state.QueueHosts(queue).IntersectionCardinality(o.hosts) > 0
		})
	}
	return o.hosts == nil || slices.ContainsFunc(shares, func(s cluster.Share) bool { return o.hosts.Test(uint(s.Host)) })
}

// Touching returns what is hidden or not modelled and bears on a job, whether or not it could overturn the answer.
func (j *Judge) Touching(outcome explain.Outcome) []string {
	return j.touching(outcome, func(*omission) bool { return true })
}

// MovingTheStart returns the omissions that bear on a job's forecast start, though they cannot overturn its cause.
func (j *Judge) MovingTheStart(outcome explain.Outcome) (clauses []string) {
	for _, o := range j.classOf(j.state.Job(outcome.Job)).omissions {
		if o.Doubts == 0 && j.touchesPlacement(o, outcome) {
			clauses = append(clauses, o.What)
		}
	}
	return clauses
}

func (j *Judge) touching(outcome explain.Outcome, counts func(*omission) bool) (clauses []string) {
	job := j.state.Job(outcome.Job)
	for _, o := range j.classOf(job).omissions {
		if counts(o) && j.touchesPlacement(o, outcome) && !slices.Contains(clauses, o.What) {
			clauses = append(clauses, o.What)
		}
	}
	for _, what := range notesOf(job).Unmodelled {
		if j.origin.Scheduler != cluster.LSF { // LSF's reader writes whole clauses
			what = "whypend does not model " + what
		}
		clauses = append(clauses, what)
	}
	return clauses
}

// kindOf returns the kind of an answer, or 0 for one that no omission can overturn.
func kindOf(o explain.Outcome) cluster.Answers {
	never := o.Outlook == explain.Never
	switch o.Cause {
	case explain.Ready:
		return cluster.AnswerReady
	case explain.Queue:
		return cluster.AnswerRefused
	case explain.Impossible, explain.Unavailable:
		return cluster.AnswerNoHosts
	case explain.Dependency, explain.Begin, explain.ArrayLimit:
		if never {
			return 0
		}
		return cluster.AnswerGated
	}
	switch {
	case never:
		return cluster.AnswerBarred
	case o.Cause == explain.Limit || o.Cause == explain.License:
		return cluster.AnswerLimited
	case o.Cause == explain.Priority:
		return cluster.AnswerBehind
	}
	return cluster.AnswerNoRoom
}

// modelDoubts returns what the capture and the model lack that could overturn an answer.
func (j *Judge) modelDoubts(o explain.Outcome) []string {
	// Hidden jobs on a few hosts of many move no cause, and hardly a start.
	const hostsPerUnlisted = 10
	kind, c := kindOf(o), j.classOf(j.state.Job(o.Job))
	doubts := j.touching(o, func(omitted *omission) bool { return omitted.Doubts&kind != 0 })
	if kind == cluster.AnswerNoRoom && c.unlisted > 0 && (o.Start >= cluster.Forever || c.unlisted*hostsPerUnlisted >= c.hosts) {
		doubts = append(doubts, render.WordsFor(j.state).Say("jobs that are not listed hold part of its {queue}'s {hosts}, and their ends are unknown"))
	}
	if o.Outlook == explain.Never && o.Inexact {
		doubts = append(doubts, "the search for a placement is not exhaustive")
	}
	if o.Outlook == explain.Never && o.Cause == explain.Dependency && j.awaitsOneThatMayRun(o.Job) {
		doubts = append(doubts, "whypend is not sure of a job that it depends on")
	}
	return doubts
}

// awaitsOneThatMayRun reports whether a job depends on a pending one whose never would not be sure.
func (j *Judge) awaitsOneThatMayRun(ref cluster.Ref) bool {
	after := j.state.Job(ref).Spec.After
	return after != nil && slices.ContainsFunc(after.Conditions, func(c cluster.Condition) bool {
		verdict, awaited := j.state.Judge(c)
		return verdict == cluster.Unmet && j.mayYetRun(awaited)
	})
}

func (j *Judge) mayYetRun(ref cluster.Ref) bool {
	job := j.state.Job(ref)
	if may, known := j.awaited[ref]; known || !job.Waits() || job.Held() {
		return may
	}
	j.awaited[ref] = false // a job in a cycle never runs
	c, notes := j.classOf(job), notesOf(job)
	j.awaited[ref] = c.hostsUnknown || notes.Unread != "" || len(notes.Unmodelled) > 0 || notes.Estimate != nil && !j.reason(notes.Reason).Exact ||
		slices.ContainsFunc(c.omissions, func(o *omission) bool { return o.Doubts&permanent != 0 }) || j.awaitsOneThatMayRun(ref)
	return j.awaited[ref]
}
