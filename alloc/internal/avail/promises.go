package avail

import (
	"slices"

	"github.com/bits-and-blooms/bitset"

	"github.com/whypend/whypend/cluster"
)

// A Promise is a start that later jobs of the same session must not delay.
type Promise struct {
	Job        cluster.Ref
	Start, End int64
	Allocation *cluster.Allocation // nil if it pins no hosts
}

// A Block is a queue's hosts, shut by a job that found no room where there is no backfill.
type Block struct {
	Hosts *bitset.BitSet
	Job   cluster.Ref
}

// Promises is what one session keeps for the jobs that it could not start.
type Promises struct {
	Made   []Promise
	Blocks []Block
	// Booked lists the hosts that have a booking.
	Booked []cluster.HostID

	state      *cluster.State
	releases   *Releases
	wholeHosts bool       // a booking keeps all of its host, as Slurm's plans do
	allUp      bool       // no host is down or drained
	calendars  []Calendar // by host
	// profiles are for what is promised out of the cluster's total: shared
	// resources, and slots where promises pin no hosts.
	profiles []*Profile
	spare    []*Profile // from earlier sessions, to be used again
}

// NewPromises returns an empty set of promises.
func NewPromises(state *cluster.State, releases *Releases) *Promises {
	hardware := state.Hardware()
	return &Promises{state: state, releases: releases, wholeHosts: state.Setup().Policy.Keep == cluster.KeepHosts,
		allUp: hardware.Up().Equal(hardware.Present())}
}

// Clear forgets all promises, as a new session does.
func (p *Promises) Clear() {
	for _, host := range p.Booked {
		p.calendars[host].clear()
	}
	p.spare = append(p.spare, p.profiles...)
	p.Made, p.Blocks, p.Booked, p.profiles = p.Made[:0], nil, p.Booked[:0], p.profiles[:0]
}

// Calendar returns a host's bookings. Some host must be booked.
func (p *Promises) Calendar(host cluster.HostID) *Calendar { return &p.calendars[host] }

// Book enters a promise that pins hosts.
func (p *Promises) Book(promise Promise) {
	if p.calendars == nil {
		p.calendars = make([]Calendar, p.state.Hardware().Len())
	}
	for i, share := range promise.Allocation.Shares {
		calendar := &p.calendars[share.Host]
		if len(calendar.Bookings) == 0 {
			p.Booked = append(p.Booked, share.Host)
		}
		calendar.add(Booking{From: promise.Start, Until: promise.End, Promise: int32(len(p.Made)), Share: int32(i)})
	}
	// Slurm's plans keep nodes and nothing else.
	if !p.wholeHosts {
		for _, held := range promise.Allocation.Shared {
			p.profileOf(held.Resource).add(promise.Start, promise.End, -held.Amount)
		}
	}
	p.Made = append(p.Made, promise)
}

// BookSlots promises a job a number of the cluster's slots, at the earliest
// start before a time. It reports whether there is such a start.
func (p *Promises) BookSlots(job cluster.Ref, slots, length, before int64) bool {
	profile := p.profileOf(cluster.Slots)
	start := profile.Earliest(slots, length)
	if start >= before {
		return false
	}
	promise := Promise{Job: job, Start: start, End: cluster.Later(start, length)}
	profile.add(start, promise.End, -slots)
	p.Made = append(p.Made, promise)
	return true
}

// Block shuts some hosts for the rest of the session.
func (p *Promises) Block(hosts *bitset.BitSet, job cluster.Ref) {
	if !slices.ContainsFunc(p.Blocks, func(b Block) bool { return b.Hosts == hosts }) {
		p.Blocks = append(p.Blocks, Block{hosts, job})
	}
}

// Started counts a job that starts now against what is promised out of the cluster's totals.
func (p *Promises) Started(allocation *cluster.Allocation, deadline int64) {
	for _, profile := range p.profiles {
		profile.add(p.state.Now(), deadline, -allocation.Total(profile.resource))
	}
}

// GiveBack counts a running job as gone (+1), or as there again (-1).
func (p *Promises) GiveBack(allocation *cluster.Allocation, deadline, sign int64) {
	for _, profile := range p.profiles {
		profile.add(p.state.Now(), deadline, sign*p.usable(allocation, profile.resource))
	}
}

// Profile returns what the cluster has of a resource beside the promises, or
// nil if none of it is promised out of the cluster's total.
func (p *Promises) Profile(r cluster.ResourceID) *Profile {
	for _, profile := range p.profiles {
		if profile.resource == r {
			return profile
		}
	}
	return nil
}

// usable returns how much of a resource others can have once an allocation ends.
func (p *Promises) usable(allocation *cluster.Allocation, r cluster.ResourceID) int64 {
	if r != cluster.Slots {
		return allocation.Total(r)
	}
	slots := allocation.Slots
	for i, share := range allocation.Shares {
		if !p.state.Hardware().Up().Test(uint(share.Host)) {
			slots -= allocation.Row(i)[0]
		}
	}
	return slots
}

// profileOf returns a resource's profile, making it from the running jobs if need be.
func (p *Promises) profileOf(r cluster.ResourceID) *Profile {
	if existing := p.Profile(r); existing != nil {
		return existing
	}
	if len(p.spare) == 0 {
		p.spare = append(p.spare, &Profile{})
	}
	made := p.spare[len(p.spare)-1]
	p.spare = p.spare[:len(p.spare)-1]
	free := p.state.SharedFree(r)
	if r == cluster.Slots {
		free = p.state.OpenSlots()
	}
	made.reset(r, p.state.Now(), free)
	for _, release := range p.releases.List() {
		amount := release.Slots
		if r != cluster.Slots || !p.allUp {
			amount = p.usable(p.state.Job(release.Job).Allocation, r)
		}
		made.release(release.Deadline, amount)
	}
	p.profiles = append(p.profiles, made)
	return made
}
