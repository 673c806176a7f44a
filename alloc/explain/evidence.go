package explain

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/bits-and-blooms/bitset"

	"github.com/whypend/whypend/alloc"
	"github.com/whypend/whypend/alloc/internal/forecast"
	"github.com/whypend/whypend/alloc/sched"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/trace"
)

// A Fit sets a job's demands against the hosts of its queue.
type Fit struct {
	alloc.Survey
	Emptied bool // the hosts were taken to be empty
	Funnel  []Stage
	// Conflict is, for Impossible, the fewest demands that too few hosts meet together.
	Conflict []Stage
	// OutOfService is, for Unavailable, the hosts that would do but are down or drained.
	OutOfService []cluster.HostID
}

// A Stage is a demand, and the hosts of the queue that meet it.
type Stage struct {
	Reason          trace.Reason
	Alone, Together int // Together: with the demands before it
	// Bites says that it stops a host which no earlier demand, amounts aside, has stopped.
	Bites bool
}

// describeCause adds the evidence that needs no forecast.
func (in *inquiry) describeCause(answer *Answer) {
	ref, policy := answer.Job, in.state.Setup().Policy
	if policy.Order == cluster.OrderFairShare {
		answer.Standings = sched.Standings(in.state, ref)
	}
	answer.Rivals, answer.Bound = len(in.rivalsAhead()), in.bound
	answer.PastDepth = policy.Backfill == cluster.BackfillConservative && len(in.promises) >= sched.Depth(policy)
	for note := range in.trial.Journal(in.notes) {
		if note.Kind == cluster.NotePreempted && note.By == ref {
			answer.Preempts = append(answer.Preempts, note.Job)
		}
	}
	answer.MayPreempt = policy.Preempt.Ranked() && in.allocator.MayPreemptOnItsHosts(ref)
	_, without := in.permanent(ref)
	for i := range answer.Obstacles {
		switch o := &answer.Obstacles[i]; o.Cause {
		case Dependency:
			answer.Chain = in.chain(ref)
			answer.Root = in.rootOf(answer.Chain)
		case Impossible, Unavailable, Fragmentation, Resources, Topology:
			o.Fit = in.fit(ref, o.Cause, without)
		}
	}
}

// describeWait names what is in the way until the job starts, as far as the future shows it.
func (in *inquiry) describeWait(answer *Answer, f forecast.Future) {
	if o := answer.obstacle(Reservation); o != nil {
		_, without := in.permanent(answer.Job)
		in.blameReservation(answer, o, without)
	}
	answer.Victims = in.victims(answer, f)
	in.nameBlockers(answer, f)
}

// fit surveys a job under the assumptions that suit its cause. It returns nil if the job's queue is unknown.
func (in *inquiry) fit(ref cluster.Ref, cause Cause, without alloc.Assume) *Fit {
	assume := without | roomOnly | alloc.NoReservations
	switch cause {
	case Impossible:
		assume |= alloc.Empty | alloc.AllUp
	case Unavailable:
		assume = assume&^alloc.AllUp | alloc.Empty
	}
	survey, known := in.allocator.Survey(ref, assume)
	if !known {
		return nil
	}
	fit := &Fit{Survey: survey, Emptied: assume&alloc.Empty != 0, Funnel: funnel(survey.Demands)}
	switch {
	case cause == Impossible && !survey.Jointly:
		fit.Conflict = in.conflict(&survey)
	case cause == Unavailable:
		fit.OutOfService = in.outOfService(ref, &survey, without)
	}
	return fit
}

// outOfService returns the hosts that a placement would use, and the others that are as good.
func (in *inquiry) outOfService(ref cluster.Ref, survey *alloc.Survey, without alloc.Assume) []cluster.HostID {
	hosts := survey.Demands[0].Hosts.Difference(in.state.Hardware().Up())
	for _, demand := range survey.Demands {
		if demand.Reason.Kind != trace.HostState {
			hosts.InPlaceIntersection(demand.Hosts)
		}
	}
	needed := in.hostsToResume(ref, without|emptied)
	// Where the job insists on certain hosts, or splits unevenly, another may not stand in.
	if survey.Part.Place.Include != "" || survey.Split {
		return needed
	}
	for _, host := range needed {
		hosts.Set(uint(host))
	}
	return members(hosts)
}

func members(set *bitset.BitSet) (hosts []cluster.HostID) {
	for host := range set.EachSet() {
		hosts = append(hosts, cluster.HostID(host))
	}
	return hosts
}

// blameReservation puts first, of the reservations of others that are in a job's
// way, the last to end before the forecast starts it.
func (in *inquiry) blameReservation(answer *Answer, o *Obstacle, without alloc.Assume) {
	if o.Never || len(o.Reasons) > 0 && o.Reasons[0].Kind != trace.Reserved {
		return
	}
	free := in.decide(answer.Job, without|roomOnly|alloc.NoReservations)
	o.Reasons = in.allocator.ReservationsOn(answer.Job, free.Allocation.Queue, append(hostsOf(free.Allocation), answer.Hosts...))
	end := func(r trace.Reason) int64 {
		if r.Until > answer.Start {
			return -1
		}
		return r.Until
	}
	slices.SortStableFunc(o.Reasons, func(a, b trace.Reason) int { return cmp.Compare(end(b), end(a)) })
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

// nthLargest returns the most of a resource that n of some hosts each have.
func (in *inquiry) nthLargest(hosts *bitset.BitSet, resource string, n int) int64 {
	w := in.state.Hardware()
	var totals []int64
	for host := range hosts.EachSet() {
		totals = append(totals, w.Total(w.ResourceID(resource), cluster.HostID(host)))
	}
	slices.Sort(totals)
	if len(totals) < n {
		return 0
	}
	return totals[len(totals)-n]
}
