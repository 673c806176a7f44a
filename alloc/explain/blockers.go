package explain

import (
	"cmp"
	"slices"

	"github.com/whypend/whypend/alloc"
	"github.com/whypend/whypend/alloc/internal/forecast"
	"github.com/whypend/whypend/cluster"
)

// A Blocker is something in a job's way, by name.
type Blocker struct {
	Kind  cluster.Kind
	Name  string
	Role  Role
	Cause Cause // the first obstacle that it is part of
	// Of a job: which, where it is in the way, and when it starts and ends.
	Job        cluster.Ref
	Hosts      []cluster.HostID
	Start, End int64
}

// A Role is how a job is in the way.
type Role uint8

// The roles. A blocker that is not a job has NoRole.
const (
	NoRole      Role = iota
	Holds            // it runs, and holds room, a licence, or part of a limit
	Starts           // it stands ahead, and the next session starts it
	IsPromised       // it stands ahead, and room is kept for it
	StopsQueue       // it stands ahead, and with no backfill none may pass it
	GoesFirst        // the forecast runs it on the job's hosts before the job
	Awaited          // the job depends on it
	IsPreempted      // the job preempts it, but it has a grace time or is still exempt
)

// maxBlockers bounds the jobs or hosts that are named for one obstacle.
const maxBlockers = 20

// nameBlockers lists what is in the way for each obstacle in turn, and nothing twice.
func (in *inquiry) nameBlockers(answer *Answer, f forecast.Future) {
	for _, obstacle := range answer.Obstacles {
		blockers := in.blockers(answer, obstacle, f)
		for _, blocker := range blockers[:min(len(blockers), maxBlockers)] {
			blocker.Cause = obstacle.Cause
			if !slices.ContainsFunc(answer.Blockers, func(b Blocker) bool { return b.Kind == blocker.Kind && b.Name == blocker.Name }) {
				answer.Blockers = append(answer.Blockers, blocker)
			}
		}
	}
}

func (in *inquiry) blockers(answer *Answer, obstacle Obstacle, f forecast.Future) (blockers []Blocker) {
	ref, w := answer.Job, in.state.Hardware()
	name := func(kind cluster.Kind, name string) {
		if name != "" {
			blockers = append(blockers, Blocker{Kind: kind, Name: name, Job: cluster.NoJob})
		}
	}
	switch obstacle.Cause {
	case Dependency:
		return in.awaited(answer)
	case Queue:
		name(cluster.KindQueue, in.state.Requests(&in.state.Job(ref).Spec.Ask)[0].QueueName)
	case Unavailable:
		for _, host := range obstacle.Fit.OutOfService {
			name(cluster.KindHost, w.Host(host).Name)
		}
	case ArrayLimit:
		return in.holders(in.running(func(job *cluster.Job) bool { return job.Spec.ID == in.state.Job(ref).Spec.ID }))
	case Limit:
		for _, reason := range obstacle.Reasons {
			name(cluster.KindLimit, reason.By)
		}
		if !obstacle.Never {
			blockers = append(blockers, in.holders(in.clock.Allocator().SharingLimit(ref, obstacle.Reasons[0].By))...)
		}
	case License:
		for _, reason := range obstacle.Reasons {
			name(cluster.KindResource, reason.Resource)
		}
		r := w.ResourceID(obstacle.Reasons[0].Resource)
		blockers = append(blockers, in.holders(in.running(func(job *cluster.Job) bool { return job.Allocation.Total(r) > 0 }))...)
	case Reservation:
		for _, reason := range obstacle.Reasons {
			name(cluster.KindReservation, reason.By)
		}
	case Priority:
		return append(in.jobsAhead(ref), in.onItsHosts(answer, f, GoesFirst)...)
	case Preemption:
		return append(in.delayingVictims(obstacle), in.onItsHosts(answer, f, GoesFirst)...)
	case Fragmentation, Resources, Topology:
		holders := in.onItsHosts(answer, f, Holds)
		return append(holders[:min(len(holders), maxBlockers/2)], in.onItsHosts(answer, f, GoesFirst)...)
	}
	return blockers
}

// running returns the wanted ones of the jobs that run as the trial reaches the subject.
func (in *inquiry) running(wanted func(*cluster.Job) bool) (refs []cluster.Ref) {
	for ref, job := range in.trial.Running() {
		if wanted(job) {
			refs = append(refs, ref)
		}
	}
	return refs
}

func (in *inquiry) holders(refs []cluster.Ref) (blockers []Blocker) {
	for _, ref := range refs {
		role := Holds
		if in.state.Job(ref).Waits() {
			role = Starts
		}
		blockers = append(blockers, jobBlocker(in.trial, ref, role, nil))
	}
	return blockers
}

func jobBlocker(state *cluster.State, ref cluster.Ref, role Role, hosts []cluster.HostID) Blocker {
	job := state.Job(ref)
	blocker := Blocker{Kind: cluster.KindJob, Name: job.ID().String(), Role: role,
		Job: ref, Hosts: hosts, Start: cluster.Forever, End: cluster.Forever}
	if job.Allocation != nil {
		blocker.Start, blocker.End = job.Start, job.End
	}
	return blocker
}

func promiseBlocker(state *cluster.State, promise alloc.Promise, hosts []cluster.HostID) Blocker {
	blocker := jobBlocker(state, promise.Job, IsPromised, hosts)
	blocker.Start, blocker.End = promise.Start, promise.End
	return blocker
}

// awaited returns the jobs of the chain, its last first, and then the others that the subject depends on.
func (in *inquiry) awaited(answer *Answer) (blockers []Blocker) {
	add := func(condition cluster.Condition, ref cluster.Ref) {
		blocker := Blocker{Kind: cluster.KindJob, Role: Awaited, Job: cluster.NoJob}
		if ref != cluster.NoJob {
			blocker = jobBlocker(in.state, ref, Awaited, nil)
		}
		blocker.Name = condition.Job.String()
		blockers = append(blockers, blocker)
	}
	for _, link := range slices.Backward(answer.Chain) {
		add(link.Condition, link.Job)
	}
	for _, condition := range in.state.Job(answer.Job).Spec.After.Conditions {
		if verdict, ref := in.state.Judge(condition); verdict != cluster.Met {
			add(condition, ref)
		}
	}
	return blockers
}

// overlap returns those of some hosts, which are in order, that an allocation has. The allocation may be nil.
func overlap(a *cluster.Allocation, hosts []cluster.HostID) (both []cluster.HostID) {
	if a == nil {
		return nil
	}
	for _, share := range a.Shares {
		if _, found := slices.BinarySearch(hosts, share.Host); found {
			both = append(both, share.Host)
		}
	}
	return both
}

// jobsAhead returns the jobs that take, or are promised, the room that the subject would have had alone.
func (in *inquiry) jobsAhead(subject cluster.Ref) (blockers []Blocker) {
	_, without := in.permanent(subject)
	alone := in.decide(subject, without|roomOnly)
	if alone.Stop != alloc.Placed {
		return nil
	}
	hosts, plain := hostsOf(alone.Allocation), in.clock.Allocator().Plain()
	for _, ref := range in.clock.Allocator().Blockers() {
		blockers = append(blockers, jobBlocker(in.trial, ref, StopsQueue, nil))
	}
	for _, promise := range in.promises {
		both, inTime := overlap(promise.Allocation, hosts), promise.Start < cluster.Later(in.state.Now(), alone.TimeLimit)
		if inTime && (plain || both != nil) {
			blockers = append(blockers, promiseBlocker(in.trial, promise, both))
		}
	}
	slices.SortStableFunc(blockers, func(a, b Blocker) int { return cmp.Compare(a.Start, b.Start) })
	for _, ref := range in.line {
		if job := in.trial.Job(ref); job.State == cluster.Running {
			if both := overlap(job.Allocation, hosts); both != nil {
				blockers = append(blockers, jobBlocker(in.trial, ref, Starts, both))
			}
		}
	}
	return blockers
}

// onItsHosts returns the jobs that must leave the hosts where the forecast
// starts a job, the last to leave first: those that run now (Holds), or those
// ahead of it that come in between (GoesFirst). With no forecast start, it returns those
// that run where the job would go on the emptied cluster.
func (in *inquiry) onItsHosts(answer *Answer, f forecast.Future, role Role) (blockers []Blocker) {
	hosts, state := answer.Hosts, f.State
	if hosts == nil {
		_, without := in.permanent(answer.Job)
		hosts, state = hostsOf(in.decide(answer.Job, without|emptied).Allocation), in.state
	}
	suspects := in.ahead()
	if role == Holds {
		suspects = nil
		for ref := range in.state.Running() {
			suspects = append(suspects, ref)
		}
	}
	for _, ref := range suspects {
		job := state.Job(ref)
		// One that the forecast preempts does not leave the hosts as its record says.
		if f.WasRequeued(ref) || answer.preempts(ref) || job.Allocation == nil || job.End > answer.Start {
			continue
		}
		if both := overlap(job.Allocation, hosts); both != nil {
			blockers = append(blockers, jobBlocker(state, ref, role, both))
		}
	}
	slices.SortStableFunc(blockers, func(a, b Blocker) int { return cmp.Compare(b.End, a.End) })
	return blockers
}
