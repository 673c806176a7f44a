package explain

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/bits-and-blooms/bitset"

	"github.com/whypend/whypend/alloc"
	"github.com/whypend/whypend/alloc/sched"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/trace"
)

// describe adds the evidence to a verdict.
func (in *inquiry) describe(answer *Answer, f future) {
	ref, policy := answer.Job, in.state.Setup().Policy
	if policy.Order == cluster.OrderFairShare {
		answer.Standings = sched.Standings(in.state, ref)
	}
	answer.PastDepth = policy.Backfill == cluster.BackfillConservative && len(in.promises) >= sched.Depth(policy)
	_, without := in.lasting(ref)
	assume := without&alloc.NoQueueRules | alloc.NoLimits | alloc.NoShared | alloc.NoReservations
	switch {
	case answer.has(Impossible):
		assume |= alloc.Empty | alloc.AllUp
	case answer.has(Unavailable):
		assume |= alloc.Empty
	}
	if survey, ok := in.allocator.Survey(ref, assume); ok {
		answer.Survey, answer.Funnel = &survey, funnel(survey.Demands)
		if answer.has(Impossible) {
			answer.Conflict = in.conflict(&survey)
		}
	}
	if answer.has(Dependency) {
		answer.Chain = in.chain(ref)
	}
	for _, obstacle := range answer.Obstacles {
		for _, blocker := range in.blockers(answer, obstacle, without, f) {
			if !slices.ContainsFunc(answer.Blockers, func(b Blocker) bool { return b.Kind == blocker.Kind && b.Name == blocker.Name }) {
				answer.Blockers = append(answer.Blockers, blocker)
			}
		}
	}
}

func (a *Answer) has(cause Cause) bool {
	return slices.ContainsFunc(a.Obstacles, func(o Obstacle) bool { return o.Cause == cause })
}

// funnel counts hosts through some demands, the first of which is the queue.
func funnel(demands []alloc.Demand) []Stage {
	inQueue, together := demands[0].Hosts, demands[0].Hosts.Clone()
	stages := make([]Stage, len(demands))
	eligible := inQueue.Clone()
	for i, demand := range demands {
		together.InPlaceIntersection(demand.Hosts)
		stages[i] = Stage{demand.Reason, int(inQueue.IntersectionCardinality(demand.Hosts)), int(together.Count()), !demand.Hosts.IsSuperSet(eligible)}
		if demand.Reason.Kind != trace.Short {
			eligible.InPlaceIntersection(demand.Hosts)
		}
	}
	return stages
}

// conflict returns the queue and the fewest other demands that too few hosts
// meet together, or nil if enough meet them all. The Free of a last demand for
// a resource is the nearest miss: the most that enough of the others' hosts have.
func (in *inquiry) conflict(survey *alloc.Survey) []Stage {
	const maxDemands = 12
	needed := survey.Hosts
	if !survey.Split {
		needed = max(1, survey.Tasks/survey.PerHost)
	}
	queue, others := survey.Demands[0], survey.Demands[1:min(len(survey.Demands), 1+maxDemands)]
	subsets := make([]uint, 1<<len(others))
	for i := range subsets {
		subsets[i] = uint(i)
	}
	slices.SortStableFunc(subsets, func(a, b uint) int { return bits.OnesCount(a) - bits.OnesCount(b) })
	for _, subset := range subsets {
		demands, rest := []alloc.Demand{queue}, queue.Hosts.Clone()
		for i, demand := range others {
			if subset&(1<<i) != 0 {
				rest.InPlaceIntersection(demands[len(demands)-1].Hosts)
				demands = append(demands, demand)
			}
		}
		if last := &demands[len(demands)-1]; int(rest.IntersectionCardinality(last.Hosts)) < needed {
			if last.Reason.Kind == trace.Short {
				last.Reason.Free = in.nthLargest(rest, last.Reason.Resource, needed)
			}
			return funnel(demands)
		}
	}
	return nil
}

func (in *inquiry) nthLargest(hosts *bitset.BitSet, resource string, n int) int64 {
	w := in.state.Hardware()
	var totals []int64
	for host := range hosts.EachSet() {
		totals = append(totals, w.Total(w.ResourceID(resource), cluster.HostID(host)))
	}
	if slices.Sort(totals); len(totals) < n {
		return 0
	}
	return totals[len(totals)-n]
}

// chain follows a job's dependency, always by the condition that is hardest to meet.
func (in *inquiry) chain(ref cluster.Ref) (chain []Link) {
	seen := map[cluster.Ref]bool{ref: true}
	for {
		link, found := Link{}, false
		for _, condition := range in.state.Job(ref).Spec.After.Conditions {
			verdict, awaited := in.state.Judge(condition)
			if verdict != cluster.Met && (!found || in.harder(Link{Condition: condition, Job: awaited}, link)) {
				link, found = Link{Condition: condition, Job: awaited, Cause: Ready, Cycle: seen[awaited]}, true
			}
		}
		if !found {
			return chain
		}
		if link.Job != cluster.NoJob && in.state.Job(link.Job).State == cluster.Pending {
			link.Cause = causeOf(in.obstacles(link.Job))
		}
		if chain = append(chain, link); link.Cycle || link.Cause != Dependency {
			return chain
		}
		ref, seen[link.Job] = link.Job, true
	}
}

func (in *inquiry) harder(a, b Link) bool {
	if vainA, vainB := in.inVain(a.Condition), in.inVain(b.Condition); vainA || vainB {
		return !vainB
	}
	end := func(l Link) int64 {
		if job := in.state.Job(l.Job); job.State == cluster.Running {
			return job.End
		}
		return cluster.Forever
	}
	return end(a) > end(b)
}

// maxBlockers bounds the jobs or hosts that are named for one obstacle.
const maxBlockers = 20

func (in *inquiry) blockers(answer *Answer, obstacle Obstacle, without alloc.Assume, f future) (blockers []Blocker) {
	ref := answer.Job
	named := func(kind cluster.Kind, name string) {
		if name != "" {
			blockers = append(blockers, Blocker{Kind: kind, Name: name, Job: cluster.NoJob})
		}
	}
	for _, reason := range obstacle.Reasons {
		switch obstacle.Cause {
		case Queue:
			named(cluster.KindQueue, in.state.Requests(&in.state.Job(ref).Spec.Ask)[0].QueueName)
		case Limit:
			if named(cluster.KindLimit, reason.By); !obstacle.Never {
				blockers = append(blockers, in.holders(in.clock.Allocator().SharingLimit(ref, reason.By), ref)...)
			}
		case License:
			named(cluster.KindResource, reason.Resource)
			r := in.state.Hardware().ResourceID(reason.Resource)
			blockers = append(blockers, in.holders(in.running(func(job *cluster.Job) bool { return job.Allocation.Total(r) > 0 }), ref)...)
		case Reservation:
			named(cluster.KindReservation, reason.By)
		}
	}
	switch obstacle.Cause {
	case Dependency:
		blockers = in.awaited(answer)
	case ArrayLimit:
		blockers = in.holders(in.running(func(job *cluster.Job) bool { return job.Spec.ID == in.state.Job(ref).Spec.ID }), ref)
	case Unavailable:
		for _, host := range in.hostsToResume(ref, without|emptied) {
			named(cluster.KindHost, in.state.Hardware().Host(host).Name)
		}
	case Priority:
		blockers = append(in.jobsAhead(in.decide(ref, without|alloc.NoLimits|alloc.NoShared)), in.onItsHosts(answer, without, f, GoesFirst)...)
	case Fragmentation, Resources:
		blockers = append(in.onItsHosts(answer, without, f, Holds), in.onItsHosts(answer, without, f, GoesFirst)...)
	}
	return blockers[:min(len(blockers), maxBlockers)]
}

func (in *inquiry) hostsToResume(ref cluster.Ref, assume alloc.Assume) []cluster.HostID {
	placed := in.decide(ref, assume|alloc.AllUp|alloc.UpFirst)
	if placed.Stop != alloc.Placed {
		return nil
	}
	return slices.DeleteFunc(hostsOf(placed.Allocation), func(host cluster.HostID) bool { return in.state.Hardware().Up().Test(uint(host)) })
}

// running returns the jobs of a kind that run as the trial reaches the subject.
func (in *inquiry) running(wanted func(*cluster.Job) bool) (refs []cluster.Ref) {
	for ref, job := range in.trial.Running() {
		if wanted(job) {
			refs = append(refs, ref)
		}
	}
	return refs
}

func (in *inquiry) holders(refs []cluster.Ref, except cluster.Ref) (blockers []Blocker) {
	for _, ref := range refs[:min(len(refs), maxBlockers)] {
		role := Holds
		if in.state.Job(ref).Waits() {
			role = Starts
		}
		if ref != except {
			blockers = append(blockers, jobBlocker(in.trial, ref, role, nil))
		}
	}
	return blockers
}

func jobBlocker(state *cluster.State, ref cluster.Ref, role Role, hosts []cluster.HostID) Blocker {
	job := state.Job(ref)
	blocker := Blocker{cluster.KindJob, job.ID().String(), role, ref, hosts, cluster.Forever, cluster.Forever}
	if job.Allocation != nil {
		blocker.Start, blocker.End = job.Start, job.End
	}
	return blocker
}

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

// overlap returns the hosts that two allocations share. One that pins no hosts shares none.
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
func (in *inquiry) jobsAhead(alone alloc.Decision) (blockers []Blocker) {
	if alone.Stop != alloc.Placed {
		return nil
	}
	hosts, plain := hostsOf(alone.Allocation), in.clock.Allocator().Plain()
	for _, ref := range in.clock.Allocator().Blockers() {
		blockers = append(blockers, jobBlocker(in.trial, ref, StopsQueue, nil))
	}
	for _, promise := range in.promises {
		if both := overlap(promise.Allocation, hosts); promise.Start < cluster.Later(in.state.Now(), alone.TimeLimit) && (plain || both != nil) {
			blocker := jobBlocker(in.trial, promise.Job, IsPromised, both)
			blocker.Start, blocker.End = promise.Start, promise.End
			blockers = append(blockers, blocker)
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
func (in *inquiry) onItsHosts(answer *Answer, without alloc.Assume, f future, role Role) (blockers []Blocker) {
	hosts, state := answer.Hosts, f.state
	if hosts == nil {
		hosts, state = hostsOf(in.decide(answer.Job, without|emptied).Allocation), in.state
	}
	suspects := in.line[:len(in.line)-1]
	if role == Holds {
		suspects = nil
		for ref := range in.state.Running() {
			suspects = append(suspects, ref)
		}
	}
	for _, ref := range suspects {
		job := state.Job(ref)
		if job.Allocation == nil || job.End > answer.Start {
			continue
		}
		if both := overlap(job.Allocation, hosts); both != nil {
			blockers = append(blockers, jobBlocker(state, ref, role, both))
		}
	}
	slices.SortStableFunc(blockers, func(a, b Blocker) int { return cmp.Compare(b.End, a.End) })
	return blockers[:min(len(blockers), maxBlockers/2)]
}
