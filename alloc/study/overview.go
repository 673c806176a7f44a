package study

import (
	"cmp"
	"slices"
	"strings"

	"github.com/bits-and-blooms/bitset"

	"github.com/whypend/whypend/alloc"
	"github.com/whypend/whypend/alloc/explain"
	"github.com/whypend/whypend/alloc/sim"
	"github.com/whypend/whypend/alloc/sim/stats"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/trace"
)

// An Overview is the whole queue at one moment, as an administrator asks about it.
type Overview struct {
	Outcomes []explain.Outcome
	Idle     []IdleRoom
	Offline  []OfflineCost // the most costly first
	// Unpriced is how many more hosts are offline, whose return was not simulated.
	Unpriced int
}

// An IdleRoom is what is free in a queue for one reason. A host counts in each of its queues.
type IdleRoom struct {
	Queue    int
	Resource cluster.ResourceID
	Reason   IdleReason
	Amount   int64
}

// An OfflineCost is some offline hosts, and what their return would do for the jobs that wait.
type OfflineCost struct {
	Hosts   []cluster.HostID
	Saved   int64 // seconds of waiting, summed over the jobs that start either way
	Earlier int   // jobs
	Stuck   int   // jobs that start only once the hosts are back
	Rough   bool
}

// NewOverview judges every pending job and every free slot and GPU. It does not change the state.
func NewOverview(state *cluster.State, options alloc.Options) (o *Overview, err error) {
	o = &Overview{}
	if o.Outcomes, _, err = explain.Outcomes(state, options); err != nil {
		return nil, err
	}
	if err := o.findIdle(state.Clone(), options); err != nil {
		return nil, err
	}
	return o, o.priceOutages(state, options)
}

func (o *Overview) findIdle(state *cluster.State, options alloc.Options) error {
	clock := sim.NewClock(state, options)
	clock.MoveTo(state.Now())
	if err := wholeSession(clock); err != nil {
		return err
	}
	promises, err := promisedBars(clock)
	if err != nil {
		return err
	}
	var findings []explain.Finding
	for _, outcome := range o.Outcomes {
		if outcome.Outlook != explain.Never {
			findings = append(findings, outcome.Finding)
		}
	}
	amounts := map[IdleRoom]int64{}
	for _, r := range idleResources(state.Hardware()) {
		judge := newIdleJudge(clock.Allocator(), findings, r)
		eachIdle(state, demandFor(clock.Allocator(), findings, r), promises, r, func(host cluster.HostID, reason IdleReason, amount int64) {
			reason = judge.refine(host, reason)
			for queue := range state.Setup().Queues {
				if state.QueueHosts(queue).Test(uint(host)) {
					amounts[IdleRoom{Queue: queue, Resource: r, Reason: reason}] += amount
				}
			}
		})
	}
	for room, amount := range amounts {
		room.Amount = amount
		o.Idle = append(o.Idle, room)
	}
	slices.SortFunc(o.Idle, func(a, b IdleRoom) int {
		return cmp.Or(a.Queue-b.Queue, cmp.Compare(a.Resource, b.Resource), cmp.Compare(b.Amount, a.Amount), cmp.Compare(a.Reason, b.Reason))
	})
	return nil
}

// An idleJudge tells the kinds of stranded and of unwanted room apart.
type idleJudge struct {
	allocator *alloc.Allocator
	resource  string
	waiting   []cluster.Ref    // distinct jobs that wait for room, the first in line first
	usable    []*bitset.BitSet // by each of them
	limited   *bitset.BitSet   // usable by jobs that wait for a limit
}

// These bound the distinct jobs that an idleJudge looks at, and those of them that it asks one host about.
const mostDistinct, mostAsked = 500, 8

func newIdleJudge(allocator *alloc.Allocator, findings []explain.Finding, r cluster.ResourceID) *idleJudge {
	state, looked := allocator.State(), 0
	idle := idleHosts(state, r)
	j := &idleJudge{allocator: allocator, resource: state.Hardware().Resources()[r].Name, limited: &bitset.BitSet{}}
	for f := range distinct(allocator, findings) {
		if !waitsForRoom(f) && f.Cause != explain.Limit || !slices.Contains(stats.Wants(state, state.Job(f.Job)), r) {
			continue
		}
		if looked++; looked > mostDistinct {
			break
		}
		if hosts := usableAmong(allocator, f.Job, idle); f.Cause == explain.Limit {
			j.limited.InPlaceUnion(hosts)
		} else {
			j.waiting, j.usable = append(j.waiting, f.Job), append(j.usable, hosts)
		}
	}
	return j
}

// refine makes the reason that eachIdle gave for a host more exact.
func (j *idleJudge) refine(host cluster.HostID, reason IdleReason) IdleReason {
	if reason == Unwanted && j.limited.Test(uint(host)) {
		return AtLimit
	}
	for i, asked := 0, 0; reason == Scattered && i < len(j.waiting) && asked < mostAsked; i++ {
		if j.usable[i].Test(uint(host)) {
			_, refusals := j.allocator.Verdict(j.waiting[i], host)
			reason, asked = j.lacking(refusals), asked+1
		}
	}
	return reason
}

// lacking names what a job finds too little of on a host that has enough of the resource itself.
func (j *idleJudge) lacking(refusals []trace.Reason) IdleReason {
	short := func(resource string) bool {
		return slices.ContainsFunc(refusals, func(r trace.Reason) bool {
			whole, _, _ := strings.Cut(r.Resource, ".")
			return r.Kind == trace.Short && whole == resource
		})
	}
	switch {
	case short(j.resource):
	case short(cluster.SlotsName):
		return NoCPUs
	case short(cluster.MemName):
		return NoMemory
	}
	return Scattered
}
