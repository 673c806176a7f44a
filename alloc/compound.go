package alloc

import (
	"slices"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/trace"
)

func (t *attempt) placeCompound(term *term) bool {
	if t.record != nil {
		entry := trace.Entry{Type: trace.ResreqBegin, Of: len(term.parts), Reason: t.inQueue()}
		for _, p := range term.parts {
			entry.Tasks, entry.MaxTasks = entry.Tasks+p.Min, entry.MaxTasks+p.Max
		}
		t.record.Add(entry)
		t.tally, t.unfilled = t.record.Counters.HostEvals, nil
	}
	defer t.dropFences(len(t.fences))
	if len(term.Same) > 0 {
		t.chooseClass(term)
	}
	placed := t.placeOrRearrange(term)
	if t.record != nil {
		if !placed {
			t.recordAttemptReasons()
		}
		t.record.Add(trace.Entry{Type: trace.ResreqEnd, Result: t.outcome(placed)})
	}
	return placed
}

// chooseClass fences the attempt in to the first class of hosts that holds all
// the members, or else to the first that has any of the first member's.
func (t *attempt) chooseClass(term *term) {
	classes, fences := t.classesBy(term.Same...), len(t.fences)
	t.member = 1
	var candidates []int32
	for _, o := range t.all(term.parts[0], t.newSupply(term.parts[0])) {
		candidates = append(candidates, classes.of[o.host])
	}
	slices.Sort(candidates)
	if candidates = slices.Compact(candidates); len(candidates) == 0 {
		return
	}
	fenceIn := func(class int32) {
		t.fences = append(t.fences[:fences], t.fenceOf(classFence{term.Same, classes, []int32{class}}))
	}
	for _, class := range candidates[:min(len(candidates), MaxPlans)] {
		fenceIn(class)
		if t.quietly(func() bool { return t.placeOrRearrange(term) }) {
			t.unclaim(0)
			return
		}
	}
	t.result.Inexact = t.result.Inexact || len(candidates) > MaxPlans
	fenceIn(candidates[0])
}

// placeOrRearrange places the members in order. If one fails that would fit by
// itself, it looks for another way to share the hosts out, and goes through
// them again with each member's hosts kept for it.
func (t *attempt) placeOrRearrange(term *term) bool {
	failed := t.placeMembers(term)
	if failed < 0 {
		return true
	}
	if failed == 0 || t.result.Stop != Room || !t.quietly(func() bool { return t.rearrange(term) }) {
		return false
	}
	placed := t.placeMembers(term) < 0
	for _, host := range t.kept {
		t.marks[host].keptMember = 0
	}
	t.kept = t.kept[:0]
	return placed
}

// placeMembers returns the index of the member that failed, or -1.
func (t *attempt) placeMembers(term *term) int {
	for i, p := range term.parts {
		t.member = int16(i + 1)
		if t.record != nil {
			t.record.Enter(trace.PathMember, i+1, len(term.parts))
		}
		placed := t.placePart(p, len(term.parts)-i-1)
		if t.record != nil {
			t.record.Leave()
		}
		if placed && t.fault == cluster.FaultMerge {
			if placed = false; t.record != nil {
				t.record.Add(trace.Entry{Type: trace.MemberFailed, Number: i + 1, Of: len(term.parts), Text: t.injected()})
			}
			t.injected()
		}
		if !placed {
			t.rollBack(0)
			return i
		}
	}
	return -1
}

// rearrange marks the hosts to keep for each member, if it finds a way to place
// them all. Members with fixed positions are matched, which misses nothing; the
// others are tried after them, before them, and before them backwards.
func (t *attempt) rearrange(term *term) bool {
	var fixed, free []int
	for i, p := range term.parts {
		if !t.placeEach(term, []int{i}) {
			return false
		}
		if t.unclaim(0); p.fixed() {
			fixed = append(fixed, i)
		} else {
			free = append(free, i)
		}
	}
	if !t.match(term, fixed) {
		return false
	}
	found := t.placeEach(term, free)
	for turn := 0; !found && turn < 2; turn++ {
		t.unclaim(0)
		found = t.placeEach(term, free) && t.match(term, fixed)
		slices.Reverse(free)
	}
	for i := range t.claims {
		if host := t.claims[i].Host; found {
			t.marks[host].keptMember, t.kept = t.marks[host].member, append(t.kept, host)
		}
	}
	t.unclaim(0)
	t.result.Inexact = t.result.Inexact || !found
	return found
}

func (t *attempt) placeEach(term *term, members []int) bool {
	for _, i := range members {
		if t.member = int16(i + 1); !t.placePart(term.parts[i], 0) {
			return false
		}
	}
	return true
}

// A seat is one fixed position in a matching.
type seat struct {
	member int
	tasks  int
	offers []offer
}

// match claims a host for every position of some fixed members, moving earlier
// ones along an augmenting path where a later one finds its hosts taken.
func (t *attempt) match(term *term, members []int) bool {
	var seats []seat
	for _, i := range members {
		p := term.parts[i]
		t.member = int16(i + 1)
		offers := slices.Clone(t.all(p, t.newSupply(p)))
		for left := p.Min; left > 0; left -= p.largest {
			seats = append(seats, seat{i, min(left, p.largest), offers})
		}
	}
	seated, visited := map[cluster.HostID]int{}, map[cluster.HostID]bool{}
	var find func(s int) bool
	find = func(s int) bool {
		for _, mayMove := range []bool{false, true} {
			for _, o := range seats[s].offers {
				other, taken := seated[o.host]
				if int(o.tasks) < seats[s].tasks || taken != mayMove || visited[o.host] {
					continue
				}
				if visited[o.host] = true; !taken || find(other) {
					seated[o.host] = s
					return true
				}
			}
		}
		return false
	}
	for s := range seats {
		if clear(visited); !find(s) {
			return false
		}
	}
	hosts := make([]cluster.HostID, len(seats))
	for host, s := range seated {
		hosts[s] = host
	}
	for s, host := range hosts {
		p := term.parts[seats[s].member]
		t.member = int16(seats[s].member + 1)
		t.claim(p, host, 1, &cluster.Position{Tasks: seats[s].tasks, Of: p.Min})
	}
	return true
}
