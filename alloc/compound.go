package alloc

import (
	"slices"

	"github.com/whypend/whypend/alloc/internal/request"
	"github.com/whypend/whypend/cluster"
)

// placeCompound places every member of a compound, each on hosts of its own.
func (t *attempt) placeCompound(term *request.Term) bool {
	t.record.compoundBegun(term)
	defer t.dropFilters(len(t.trial.Filters))
	if len(term.Same) > 0 {
		t.chooseGroup(term)
	}
	placed := t.placeOrRearrange(term)
	if !placed {
		t.record.compoundFailed(t.result.Inexact)
	}
	t.record.requirementEnded(t.outcome(placed), 0)
	return placed
}

// chooseGroup narrows the trial to the first group of hosts that holds all the
// members, or else to the first that has room for any of the first member.
func (t *attempt) chooseGroup(term *request.Term) {
	grouping, filters := t.catalog.GroupBy(term.Same...), len(t.trial.Filters)
	t.trial.Claims.Member = 1
	var groups []int32
	for _, c := range t.scan.begin(term.Parts[0]).all() {
		groups = append(groups, grouping.Of[c.host])
	}
	if len(groups) == 0 {
		return
	}
	slices.Sort(groups)
	groups = slices.Compact(groups)
	narrowTo := func(group int32) {
		t.trial.Filters = append(t.trial.Filters[:filters], groupChoice{grouping, []int32{group}}.filter())
	}
	for _, group := range groups[:min(len(groups), MaxPlans)] {
		narrowTo(group)
		if t.quietly(func() bool { return t.placeOrRearrange(term) }) {
			t.trial.Claims.Truncate(0)
			return
		}
	}
	t.result.Inexact = t.result.Inexact || len(groups) > MaxPlans
	narrowTo(groups[0])
}

// placeOrRearrange places the members in order. If one fails that would fit by
// itself, it looks for another way to share the hosts out, and goes through
// the members again with each one's hosts kept for it.
func (t *attempt) placeOrRearrange(term *request.Term) bool {
	failed := t.placeMembers(term)
	if failed < 0 {
		return true
	}
	if failed == 0 || t.result.Stop != Room || !t.quietly(func() bool { return t.rearrange(term) }) {
		return false
	}
	defer t.trial.Claims.StopKeeping()
	return t.placeMembers(term) < 0
}

// placeMembers returns the index of the member that failed, or -1.
func (t *attempt) placeMembers(term *request.Term) int {
	for i, p := range term.Parts {
		t.trial.Claims.Member = int16(i + 1)
		t.record.enterMember(i+1, len(term.Parts))
		placed := t.placePart(p, len(term.Parts)-i-1)
		t.record.leave()
		if placed && t.fault == cluster.FaultMerge {
			t.record.memberFailed(i+1, len(term.Parts), t.failInjected())
			placed = false
		}
		if !placed {
			t.rollBack(0)
			return i
		}
	}
	return -1
}

// rearrange keeps hosts for each member, if it finds a way to place them all.
//
// Members with only one plan get their hosts by bipartite matching, which finds a way
// if there is one. The other members are placed one by one: first after the matching,
// then before it, and then before it in reverse order. That can miss a way, and so a
// failure there is inexact.
func (t *attempt) rearrange(term *request.Term) bool {
	claims := &t.trial.Claims
	var fixed, flexible []int
	for i, p := range term.Parts {
		if !t.placeEach(term, []int{i}) {
			return false
		}
		claims.Truncate(0)
		if p.OnePlan() {
			fixed = append(fixed, i)
		} else {
			flexible = append(flexible, i)
		}
	}
	if !t.match(term, fixed) {
		return false
	}
	found := t.placeEach(term, flexible)
	for turn := 0; !found && turn < 2; turn++ {
		claims.Truncate(0)
		found = t.placeEach(term, flexible) && t.match(term, fixed)
		slices.Reverse(flexible)
	}
	if found {
		claims.KeepForMembers()
	}
	claims.Truncate(0)
	t.result.Inexact = t.result.Inexact || !found
	return found
}

// placeEach places some of the members, by index, and leaves their claims in place.
func (t *attempt) placeEach(term *request.Term, members []int) bool {
	for _, i := range members {
		t.trial.Claims.Member = int16(i + 1)
		if !t.placePart(term.Parts[i], 0) {
			return false
		}
	}
	return true
}

// A fixedPosition is a position of a member that has only one plan.
type fixedPosition struct {
	member     int
	tasks      int
	candidates []candidate
}

// match claims a host for every position of some members that have only one plan.
func (t *attempt) match(term *request.Term, members []int) bool {
	var positions []fixedPosition
	for _, i := range members {
		p := term.Parts[i]
		t.trial.Claims.Member = int16(i + 1)
		all := slices.Clone(t.scan.begin(p).all())
		for left := p.Min; left > 0; left -= p.Largest {
			positions = append(positions, fixedPosition{i, min(left, p.Largest), all})
		}
	}
	hosts, matched := matchHosts(positions)
	for i, host := range hosts {
		p := term.Parts[positions[i].member]
		t.trial.Claims.Member = int16(positions[i].member + 1)
		t.trial.Claims.Add(p, host, 1, &cluster.Position{Tasks: positions[i].tasks, Of: p.Min})
	}
	return matched
}

// matchHosts gives each position a host of its own, if that can be done. Where a
// position finds its hosts taken, it moves earlier ones along an augmenting path.
func matchHosts(positions []fixedPosition) ([]cluster.HostID, bool) {
	holder, visited := map[cluster.HostID]int{}, map[cluster.HostID]bool{}
	var find func(i int) bool
	find = func(i int) bool {
		for _, mayMove := range []bool{false, true} {
			for _, c := range positions[i].candidates {
				other, taken := holder[c.host]
				if int(c.tasks) < positions[i].tasks || taken != mayMove || visited[c.host] {
					continue
				}
				visited[c.host] = true
				if !taken || find(other) {
					holder[c.host] = i
					return true
				}
			}
		}
		return false
	}
	for i := range positions {
		clear(visited)
		if !find(i) {
			return nil, false
		}
	}
	hosts := make([]cluster.HostID, len(positions))
	for host, i := range holder {
		hosts[i] = host
	}
	return hosts, true
}
