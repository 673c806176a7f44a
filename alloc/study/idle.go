package study

import (
	"cmp"
	"iter"
	"slices"

	"github.com/bits-and-blooms/bitset"

	"github.com/whypend/whypend/alloc"
	"github.com/whypend/whypend/alloc/explain"
	"github.com/whypend/whypend/alloc/sim/stats"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/trace"
)

// Idle splits a resource's capacity, in shares that add up to 1. An idle unit
// counts under the first of the reasons that applies.
type Idle struct {
	Resource string  `json:"resource"`
	Used     float64 `json:"used"`
	Offline  float64 `json:"offline"`  // its host is down or drained
	Reserved float64 `json:"reserved"` // in a reservation, or kept from a job by one to come
	Promised float64 `json:"promised"` // kept for a job that waits for more
	Stranded float64 `json:"stranded"` // a job that waits for room could use its host, but not what is left there
	Unwanted float64 `json:"unwanted"` // no job that waits for room could use it
}

func (d *Idle) shares() [6]*float64 {
	return [...]*float64{&d.Used, &d.Offline, &d.Reserved, &d.Promised, &d.Stranded, &d.Unwanted}
}

// add counts the amounts of one moment for some seconds.
func (d *Idle) add(amounts Idle, seconds int64) {
	for i, share := range d.shares() {
		*share += float64(*amounts.shares()[i] * float64(seconds))
	}
}

// finish turns unit-seconds into shares.
func (d *Idle) finish() {
	var total float64
	for _, share := range d.shares() {
		total += *share
	}
	for _, share := range d.shares() {
		*share /= max(1, total)
	}
}

// An IdleReason says why a free unit is not used.
type IdleReason uint8

// The reasons, as IdleReasonNames spells them. NoCPUs, NoMemory and Scattered
// are the kinds of Idle.Stranded, and AtLimit is a kind of Idle.Unwanted.
const (
	Offline IdleReason = iota
	Reserved
	Promised
	NoCPUs    // the jobs that could use it find too few free slots beside it
	NoMemory  // or too little memory
	Scattered // or too few of it on one host, or too few such hosts
	AtLimit   // only jobs that wait for a limit could use it
	Unwanted
)

// IdleReasonNames lists the spelling of each IdleReason, by value.
func IdleReasonNames() []string {
	return []string{"offline", "reserved", "promised", "no_cpus", "no_memory", "scattered", "limit", "unwanted"}
}

func (r IdleReason) String() string { return IdleReasonNames()[r] }

// idleResources are those whose idleness is explained.
func idleResources(w *cluster.Hardware) []cluster.ResourceID {
	return slices.DeleteFunc([]cluster.ResourceID{cluster.Slots, cluster.GPU}, func(r cluster.ResourceID) bool { return w.Capacity(r) == 0 })
}

// splitIdle returns the amounts of slots and of GPUs just after a session.
func splitIdle(allocator *alloc.Allocator, findings []explain.Finding, promises []Bar) (split []Idle) {
	state := allocator.State()
	w := state.Hardware()
	for _, r := range idleResources(w) {
		d := Idle{Resource: w.Resources()[r].Name, Used: float64(w.Capacity(r))}
		shares := map[IdleReason]*float64{Offline: &d.Offline, Reserved: &d.Reserved, Promised: &d.Promised, Scattered: &d.Stranded, Unwanted: &d.Unwanted}
		eachIdle(state, demandFor(allocator, findings, r), promises, r, func(_ cluster.HostID, reason IdleReason, amount int64) {
			*shares[reason] += float64(amount)
			d.Used -= float64(amount)
		})
		split = append(split, d)
	}
	return split
}

// eachIdle visits what is free of a resource on each host. It calls all that is
// stranded Scattered, and all that no job waits to use Unwanted.
func eachIdle(state *cluster.State, d demand, promises []Bar, r cluster.ResourceID, visit func(cluster.HostID, IdleReason, int64)) {
	pinned, floating := keptByPromises(state, promises, r)
	for id := range state.Hardware().Present().EachSet() {
		host := cluster.HostID(id)
		free, reason := max(0, state.Free(r, host)), Unwanted
		switch {
		case !state.Hardware().Up().Test(id):
			reason = Offline
		case d.reserved.Test(id):
			reason = Reserved
		case d.wanted.Test(id) && state.Setup().Policy.Backfill == cluster.BackfillNone:
			reason = Promised
		default:
			anywhere := min(free, floating)
			kept := min(free, anywhere+pinned[host])
			if floating, free = floating-anywhere, free-kept; kept > 0 {
				visit(host, Promised, kept)
			}
			if d.wanted.Test(id) {
				reason = Scattered
			}
		}
		if free > 0 {
			visit(host, reason, free)
		}
	}
}

// A demand is where pending jobs could use what is free of a resource.
type demand struct {
	wanted   *bitset.BitSet // by a job that waits for room, were the hosts empty
	reserved *bitset.BitSet // kept idle by reservations
}

func demandFor(allocator *alloc.Allocator, findings []explain.Finding, r cluster.ResourceID) demand {
	state := allocator.State()
	d, shutOut := demand{&bitset.BitSet{}, &bitset.BitSet{}}, &bitset.BitSet{}
	idle := idleHosts(state, r)
	for f := range distinct(allocator, findings) {
		switch job := state.Job(f.Job); {
		case f.Cause == explain.Reservation && job.Spec.Reservation == "":
			shutOut.InPlaceUnion(usableAmong(allocator, f.Job, idle.Difference(shutOut)))
		case waitsForRoom(f) && !d.wanted.IsSuperSet(idle) && slices.Contains(stats.Wants(state, job), r):
			d.wanted.InPlaceUnion(usableAmong(allocator, f.Job, idle.Difference(d.wanted)))
		}
	}
	for i, reservation := range state.Setup().Reservations {
		if start, _ := reservation.Next(state.Now()); start <= state.Now() {
			d.reserved.InPlaceUnion(state.ReservationHosts(i))
		} else if start < cluster.Forever {
			d.reserved.InPlaceUnion(state.ReservationHosts(i).Intersection(shutOut))
		}
	}
	return d
}

func waitsForRoom(f explain.Finding) bool {
	return slices.Contains([]explain.Cause{explain.Priority, explain.Preemption, explain.Topology, explain.Fragmentation, explain.Resources}, f.Cause)
}

// distinct yields only the first of the jobs that have the same cause and could use the same hosts.
func distinct(allocator *alloc.Allocator, findings []explain.Finding) iter.Seq[explain.Finding] {
	type alike struct {
		class alloc.Class
		cause explain.Cause
	}
	return func(yield func(explain.Finding) bool) {
		seen := map[alike]bool{}
		for _, f := range findings {
			key := alike{allocator.ClassOf(f.Job, emptied), f.Cause}
			if !seen[key] && !yield(f) {
				return
			}
			seen[key] = true
		}
	}
}

const emptied = alloc.Empty | alloc.NoReservations

// idleHosts returns the hosts that are up and have some of a resource free.
func idleHosts(state *cluster.State, r cluster.ResourceID) *bitset.BitSet {
	hosts := &bitset.BitSet{}
	for id := range state.Hardware().Up().EachSet() {
		if state.Free(r, cluster.HostID(id)) > 0 {
			hosts.Set(id)
		}
	}
	return hosts
}

// usableAmong returns those of some hosts that could take part of a job if they were empty.
// A survey looks at every host of a queue, so it is made only if the job's queues have one of these.
func usableAmong(allocator *alloc.Allocator, ref cluster.Ref, hosts *bitset.BitSet) *bitset.BitSet {
	state, inQueues := allocator.State(), &bitset.BitSet{}
	for _, request := range state.Requests(&state.Job(ref).Spec.Ask) {
		for _, term := range request.Terms {
			for _, part := range term.Parts {
				if part.Queue >= 0 {
					inQueues.InPlaceUnion(state.QueueHosts(part.Queue))
				}
			}
		}
	}
	if inQueues.InPlaceIntersection(hosts); inQueues.None() {
		return inQueues
	}
	survey, _ := allocator.Survey(ref, emptied) // some queue of the job is known
	usable := inQueues.Clone()
	for _, demand := range survey.Demands {
		usable.InPlaceIntersection(demand.Hosts)
	}
	// A survey covers one queue, one alternative and one member. If the job has others, the remaining hosts are asked one by one.
	if survey.Queue.Of > 1 || survey.Alternative.Of > 1 || survey.Member.Of > 1 {
		for id := range inQueues.Difference(usable).EachSet() {
			usable.SetTo(id, suitsWhenEmpty(allocator, ref, cluster.HostID(id)))
		}
	}
	return usable
}

// suitsWhenEmpty reports whether a host matches a job and is large enough for it.
func suitsWhenEmpty(allocator *alloc.Allocator, ref cluster.Ref, host cluster.HostID) bool {
	w := allocator.State().Hardware()
	verdict, reasons := allocator.Verdict(ref, host)
	tooSmall := func(r trace.Reason) bool {
		return r.Kind == trace.Short && r.Need > w.Total(w.ResourceID(r.Resource), host)
	}
	return verdict&(trace.Select|trace.Internal) == 0 && !slices.ContainsFunc(reasons, tooSmall)
}

// A swing is a change, at some time, in what promises need beyond what running jobs give back.
type swing struct{ at, by int64 }

// peak returns the most that the swings ever add up to: what must come from units that are idle now.
func peak(swings []swing) (most int64) {
	slices.SortFunc(swings, func(a, b swing) int { return cmp.Or(cmp.Compare(a.at, b.at), cmp.Compare(a.by, b.by)) })
	var level int64
	for _, s := range swings {
		level += s.by
		most = max(most, level)
	}
	return most
}

// keptByPromises returns how much that is idle now the promises need: on the
// hosts that they pin, and anywhere.
func keptByPromises(state *cluster.State, promises []Bar, r cluster.ResourceID) (pinned map[cluster.HostID]int64, floating int64) {
	var anywhere []swing
	onHost := map[cluster.HostID][]swing{}
	for _, p := range promises {
		if p.Allocation == nil {
			anywhere = append(anywhere, swing{p.From, p.Slots}, swing{p.To, -p.Slots})
			continue
		}
		for i, share := range p.Allocation.Shares {
			amount := p.Allocation.Amount(i, r)
			if state.Setup().Policy.Keep == cluster.KeepHosts {
				amount = state.Hardware().Total(r, share.Host)
			}
			onHost[share.Host] = append(onHost[share.Host], swing{p.From, amount}, swing{p.To, -amount})
		}
	}
	pinned = map[cluster.HostID]int64{}
	for host, swings := range onHost {
		for tenant := range state.Tenants(host) {
			swings = append(swings, swing{tenant.Deadline, -state.Job(tenant.Job).Allocation.Amount(int(tenant.Share), r)})
		}
		pinned[host] = peak(swings)
	}
	if len(anywhere) == 0 || r != cluster.Slots {
		return pinned, 0
	}
	for _, job := range state.Running() {
		anywhere = append(anywhere, swing{job.Deadline, -job.Allocation.Slots})
	}
	return pinned, peak(anywhere)
}
