package study

import (
	"cmp"
	"slices"

	"github.com/bits-and-blooms/bitset"

	"github.com/whypend/whypend/alloc"
	"github.com/whypend/whypend/alloc/explain"
	"github.com/whypend/whypend/alloc/sim/stats"
	"github.com/whypend/whypend/cluster"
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

// splitIdle returns the amounts of slots and of GPUs just after a session.
func splitIdle(allocator *alloc.Allocator, findings []explain.Finding, promises []Bar) []Idle {
	state := allocator.State()
	w := state.Hardware()
	var split []Idle
	for _, r := range []cluster.ResourceID{cluster.Slots, cluster.GPU} {
		if w.Capacity(r) == 0 {
			continue
		}
		d := Idle{Resource: w.Resources()[r].Name}
		wanted, reserved := hostsWanted(allocator, findings, r)
		pinned, floating := keptByPromises(state, promises, r)
		for id := range w.Present().EachSet() {
			host := cluster.HostID(id)
			free := max(0, state.Free(r, host))
			d.Used += float64(w.Total(r, host) - free)
			switch {
			case !w.Up().Test(id):
				d.Offline += float64(free)
			case reserved.Test(id):
				d.Reserved += float64(free)
			case wanted.Test(id) && state.Setup().Policy.Backfill == cluster.BackfillNone:
				d.Promised += float64(free)
			default:
				anywhere := min(free, floating)
				kept := min(free, anywhere+pinned[host])
				floating, d.Promised = floating-anywhere, d.Promised+float64(kept)
				if wanted.Test(id) {
					d.Stranded += float64(free - kept)
				} else {
					d.Unwanted += float64(free - kept)
				}
			}
		}
		split = append(split, d)
	}
	return split
}

// hostsWanted returns the hosts on which some job that waits for room could use
// a resource, were they empty, and those that reservations keep idle.
func hostsWanted(allocator *alloc.Allocator, findings []explain.Finding, r cluster.ResourceID) (wanted, reserved *bitset.BitSet) {
	state := allocator.State()
	wanted, reserved = &bitset.BitSet{}, &bitset.BitSet{}
	type alike struct {
		class alloc.Class
		cause explain.Cause
	}
	seen, shutOut := map[alike]bool{}, &bitset.BitSet{}
	for _, f := range findings {
		job := state.Job(f.Job)
		waitsForRoom := f.Cause == explain.Priority || f.Cause == explain.Fragmentation || f.Cause == explain.Resources || f.Cause == explain.Topology
		key := alike{allocator.ClassOf(f.Job, emptied), f.Cause}
		switch {
		case seen[key]:
		case f.Cause == explain.Reservation && job.Spec.Reservation == "":
			shutOut.InPlaceUnion(usableHosts(allocator, f.Job))
		case waitsForRoom && !wanted.IsSuperSet(state.Hardware().Present()) && slices.Contains(stats.Wants(state, job), r):
			wanted.InPlaceUnion(usableHosts(allocator, f.Job))
		}
		seen[key] = true
	}
	for i, reservation := range state.Setup().Reservations {
		if start, _ := reservation.Next(state.Now()); start <= state.Now() {
			reserved.InPlaceUnion(state.ReservationHosts(i))
		} else if start < cluster.Forever {
			reserved.InPlaceUnion(state.ReservationHosts(i).Intersection(shutOut))
		}
	}
	return wanted, reserved
}

const emptied = alloc.Empty | alloc.NoReservations

// usableHosts returns the hosts that could take some of a job if they were empty.
func usableHosts(allocator *alloc.Allocator, ref cluster.Ref) *bitset.BitSet {
	survey, _ := allocator.Survey(ref, emptied)
	hosts := allocator.State().Hardware().Present().Clone()
	for _, demand := range survey.Demands {
		hosts.InPlaceIntersection(demand.Hosts)
	}
	return hosts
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
