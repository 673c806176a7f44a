// Package avail says what is free: now, as running jobs end, and beside the
// promises of a session. It decides nothing.
//
// The rules see all of that through a View. No other code asks whether hosts
// are assumed to be empty, or whether promises count.
package avail

import (
	"github.com/bits-and-blooms/bitset"

	"github.com/whypend/whypend/cluster"
)

// Assume is a set of changes to the world. Package alloc exports and describes them.
type Assume uint8

// What can be assumed.
const (
	Empty Assume = 1 << iota
	AllUp
	UpFirst
	NoReservations
	NoLimits
	NoShared
	NoQueueRules
	NoFaults
)

// Has reports whether something is assumed.
func (a Assume) Has(what Assume) bool { return a&what != 0 }

// A View is what the cluster has free during a window: the time for which one
// job needs its room. An allocator has one View, and opens it anew for each question.
type View struct {
	From, Until, Length int64
	// JobsPerSlot is how many jobs may hold each slot that the job takes.
	JobsPerSlot int

	state    *cluster.State
	hardware *cluster.Hardware
	releases *Releases
	promises *Promises
	queue    *cluster.Queue // whose jobs share slots

	now          FreeNow
	empty, allUp bool
	booked       bool // some host has a booking that counts
}

// NewView returns a view that is yet to be opened.
func NewView(state *cluster.State, releases *Releases, promises *Promises) *View {
	return &View{state: state, hardware: state.Hardware(), releases: releases, promises: promises, now: FreeNow{State: state}}
}

// Open sets the view up for a job of some length that starts now. Victims, if
// there are any, count as gone.
func (v *View) Open(assume Assume, length int64, victims *Victims) {
	v.empty, v.allUp, v.Length, v.now.Victims = assume.Has(Empty), assume.Has(AllUp), length, victims
	v.CountBookings(true)
	v.StartAt(v.state.Now())
}

// StartAt moves the window.
func (v *View) StartAt(from int64) { v.From, v.Until = from, cluster.Later(from, v.Length) }

// CountBookings says whether hosts' bookings count. On empty hosts they never do.
func (v *View) CountBookings(count bool) { v.booked = count && !v.empty && len(v.promises.Booked) > 0 }

// InUse reports whether running jobs count.
func (v *View) InUse() bool { return !v.empty }

// Present reports whether the window starts now, on hosts that are as busy as they are.
func (v *View) Present() bool { return !v.empty && v.From == v.state.Now() }

// Up returns the hosts that take jobs.
func (v *View) Up() *bitset.BitSet {
	if v.allUp {
		return v.hardware.Present()
	}
	return v.hardware.Up()
}

// AllUp reports whether down and drained hosts count as up.
func (v *View) AllUp() bool { return v.allUp }

// Overlaps reports whether the window overlaps a stretch of time.
func (v *View) Overlaps(from, until int64) bool { return from < v.Until && until > v.From }

// NextEdge returns the next start at which the window comes to overlap a
// stretch of time, or stops overlapping it. With none it returns Forever.
func (v *View) NextEdge(from, until int64) int64 {
	switch {
	case from >= cluster.Forever || until <= v.From:
		return cluster.Forever
	case from >= v.Until:
		return from - v.Length + 1
	}
	return until
}

// Free returns what running jobs leave of a resource on a host when the window
// starts. On an oversubscribed host it can be negative.
func (v *View) Free(r cluster.ResourceID, host cluster.HostID) int64 {
	return v.FreeAt(r, host, v.From)
}

// FreeOf sets each amount to the Free of the need at its index.
func (v *View) FreeOf(needs []cluster.Need, host cluster.HostID, amounts []int64) {
	switch {
	case v.empty || v.now.Victims != nil || v.JobsPerSlot > 1:
		for i := range needs {
			amounts[i] = v.Free(needs[i].Resource, host)
		}
	case v.From <= v.state.Now():
		for i := range needs {
			amounts[i] = v.state.Free(needs[i].Resource, host)
		}
	default:
		free := v.releases.freeAt(host, v.From)
		for i := range needs {
			amounts[i] = free[needs[i].Resource]
		}
	}
}

// FreeAt is Free for some other time.
func (v *View) FreeAt(r cluster.ResourceID, host cluster.HostID, at int64) int64 {
	if r == cluster.Slots && v.JobsPerSlot > 1 {
		return v.sharedSlots(host, at)
	}
	return v.freeAt(r, host, at)
}

// freeAt is FreeAt for a job that shares no slots.
func (v *View) freeAt(r cluster.ResourceID, host cluster.HostID, at int64) int64 {
	switch {
	case v.empty:
		return v.hardware.Total(r, host)
	case at <= v.state.Now():
		return v.now.On(r, host)
	case v.now.Victims != nil:
		return v.now.Victims.freeAt(r, host, at)
	}
	return v.releases.freeAt(host, at)[r]
}

// FirstFree returns a lower bound for the time at which running jobs leave a host so much of each need.
func (v *View) FirstFree(needs []cluster.Need, amounts []int64, host cluster.HostID) int64 {
	if v.empty || v.now.Victims != nil || v.JobsPerSlot > 1 {
		return v.state.Now()
	}
	return v.releases.firstFree(needs, amounts, host)
}

// NextRelease returns the first time after another at which a job leaves a host, or Forever.
func (v *View) NextRelease(host cluster.HostID, after int64) int64 {
	if v.empty {
		return cluster.Forever
	}
	return v.releases.Next(host, after)
}

// BookedWhole reports whether any host is kept whole for a promise.
func (v *View) BookedWhole() bool { return v.booked && v.promises.wholeHosts }

// BookedInPart reports whether any host has amounts that are kept for a promise.
func (v *View) BookedInPart() bool { return v.booked && !v.promises.wholeHosts }

// Bookings returns those of a host, by start.
func (v *View) Bookings(host cluster.HostID) []Booking {
	if !v.booked {
		return nil
	}
	return v.promises.calendars[host].Bookings
}

// FirstGap returns the first start, from a time on, at which no booking keeps a host whole.
func (v *View) FirstGap(host cluster.HostID, at int64) int64 {
	if !v.BookedWhole() {
		return at
	}
	return v.promises.calendars[host].FirstGap(at, v.Length)
}

// Promise returns the promise that a booking belongs to.
func (v *View) Promise(index int32) *Promise { return &v.promises.Made[index] }

// Unbooked returns the least that a host has free during the window, beside the
// amounts that are booked. What is free can fall only where a booking begins, so only
// those times are looked at.
func (v *View) Unbooked(r cluster.ResourceID, host cluster.HostID) int64 {
	least := v.Free(r, host)
	if v.promises.wholeHosts {
		return least
	}
	bookings := v.Bookings(host)
	for i := range bookings {
		if bookings[i].From >= v.Until {
			break
		}
		if bookings[i].Until <= v.From {
			continue
		}
		at := max(bookings[i].From, v.From)
		free := v.FreeAt(r, host, at)
		for j := 0; j < len(bookings) && bookings[j].From <= at; j++ {
			if bookings[j].Until > at {
				free -= v.Promise(bookings[j].Promise).Allocation.Amount(int(bookings[j].Share), r)
			}
		}
		least = min(least, free)
	}
	return least
}

// Blocks returns the queues' hosts that jobs ahead have shut.
func (v *View) Blocks() []Block {
	if v.empty {
		return nil
	}
	return v.promises.Blocks
}

// SlotsPromised reports whether promises keep slots out of the cluster's total, on no host in particular.
func (v *View) SlotsPromised() bool { return !v.empty && v.promises.Profile(cluster.Slots) != nil }

// ClusterFree returns what the whole cluster has of a shared resource, or of
// slots: the least that is free during the window, and what is free now.
func (v *View) ClusterFree(r cluster.ResourceID) (least, now int64) {
	resource := &v.hardware.Resources()[r]
	if v.empty {
		return resource.Total, resource.Total
	}
	least, now = v.state.SharedFree(r), v.state.SharedFree(r)
	if !resource.Shared {
		now = v.state.OpenSlots()
	}
	if profile := v.promises.Profile(r); profile != nil {
		least = profile.least(v.From, v.Until)
	}
	if victims := v.now.Victims; victims != nil {
		// This is too much if a victim would have ended within the window anyway.
		least, now = least+victims.total[r], now+victims.total[r]
	}
	return least, now
}

// Keeper returns the first promise that keeps some of the cluster's total of a resource during the window.
func (v *View) Keeper(r cluster.ResourceID) (first Promise, found bool) {
	for _, promise := range v.promises.Made {
		keeps := promise.Allocation == nil || promise.Allocation.Total(r) > 0
		if keeps && v.Overlaps(promise.Start, promise.End) && (!found || promise.Start < first.Start) {
			first, found = promise, true
		}
	}
	return first, found
}

// NextClusterChange returns the next start at which ClusterFree may differ, or Forever.
func (v *View) NextClusterChange() int64 {
	next := cluster.Forever
	for _, profile := range v.promises.profiles {
		next = min(next, profile.nextStep(v.From))
	}
	return next
}
