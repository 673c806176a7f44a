package sched

import (
	"slices"

	"github.com/whypend/whypend/cluster"
)

// accrual lets pending jobs begin to gain age: once no hold, dependency or begin
// time is in their way, and the accrual limits have room. It is only an index of
// the state, so that a session need not look at every job that has yet to accrue.
type accrual struct {
	state *cluster.State
	order *multifactor
	// joined and pending are the state's counts, as far as this has followed them.
	joined, pending int

	awaiting  map[cluster.JobID][]cluster.Ref // by a job whose start or end they wait for
	woken     []cluster.Ref                   // to be considered again at the next update
	early     []cluster.Ref                   // before their begin times
	nextBegin int64

	groups   map[accrualKey]*accrualGroup
	waiting  []*accrualGroup // those with jobs in line
	counters map[accrualCount]*int64
	mayAdmit bool // a job has joined a group's line, or room has come back, since admitOldest ran
}

type accrualKey struct {
	owner int32
	queue string
}

// An accrualGroup is jobs that the same limits cover.
type accrualGroup struct {
	left   []*int64      // how many more jobs may accrue, under each of those limits
	line   []cluster.Ref // the jobs that wait only for that room
	sorted bool
}

type accrualCount struct {
	limit         int
	user, account string
}

// newAccrual returns nil where age does not count, or counts from the submission.
func newAccrual(state *cluster.State, order *multifactor) *accrual {
	if weights := &state.Setup().Policy.Weights; order == nil || weights.Age == 0 || weights.AccrueAlways {
		return nil
	}
	a := &accrual{state: state, order: order}
	a.readQueue()
	return a
}

func (a *accrual) readQueue() {
	*a = accrual{state: a.state, order: a.order, joined: a.state.Joined(), nextBegin: cluster.Forever,
		awaiting: map[cluster.JobID][]cluster.Ref{}, groups: map[accrualKey]*accrualGroup{}, counters: map[accrualCount]*int64{}}
	for w := range a.state.Queue() {
		a.join(w.Ref)
	}
}

func (a *accrual) limited() bool { return len(a.state.Setup().AccrualLimits) > 0 }

func (a *accrual) accrues(ref cluster.Ref) bool {
	from, _ := a.state.AgeSpan(ref)
	return from < cluster.Forever
}

func (a *accrual) join(ref cluster.Ref) {
	a.pending++
	if a.accrues(ref) {
		a.count(ref, -1)
	} else {
		a.consider(ref)
	}
}

// started gives back the room that a job took under the accrual limits.
func (a *accrual) started(ref cluster.Ref) {
	if a == nil {
		return
	}
	a.pending--
	if a.accrues(ref) {
		a.count(ref, +1)
		a.mayAdmit = true
	}
}

// wake follows a job that has started or stopped.
func (a *accrual) wake(job *cluster.Job, _ *cluster.Allocation, _ int64) {
	if dependants := a.awaiting[job.ID()]; dependants != nil {
		a.woken = append(a.woken, dependants...)
		delete(a.awaiting, job.ID())
	}
}

// count takes (-1) or gives back (+1) a job's room under the accrual limits.
func (a *accrual) count(ref cluster.Ref, room int64) {
	if a.limited() {
		for _, left := range a.groupOf(ref).left {
			*left += room
		}
	}
}

// consider lets a job accrue if nothing is in its way, and otherwise files it under what it waits for.
func (a *accrual) consider(ref cluster.Ref) {
	job := a.state.Job(ref)
	switch spec := job.Spec; {
	case job.State != cluster.Pending || spec.Hold || a.accrues(ref):
	case a.state.JudgeAll(spec.After) != cluster.Met:
		for _, condition := range spec.After.Conditions {
			if verdict, other := a.state.Judge(condition); verdict == cluster.Unmet {
				id := a.state.Job(other).ID()
				a.awaiting[id] = append(a.awaiting[id], ref)
				if !spec.After.Either {
					break
				}
			}
		}
	case spec.Begin != 0 && spec.Begin > a.state.Now():
		a.early, a.nextBegin = append(a.early, ref), min(a.nextBegin, spec.Begin)
	case a.limited():
		group := a.groupOf(ref)
		if len(group.line) == 0 {
			a.waiting = append(a.waiting, group)
		}
		group.line, group.sorted, a.mayAdmit = append(group.line, ref), false, true
	default:
		a.admit(ref)
	}
}

func (a *accrual) admit(ref cluster.Ref) {
	a.state.Accrue(ref)
	a.count(ref, -1)
	a.order.expectChange(ref)
}

// update lets every job accrue that now may.
func (a *accrual) update() {
	if a == nil {
		return
	}
	for w := range a.state.JoinedSince(a.joined) {
		a.join(w.Ref)
	}
	a.joined = a.state.Joined()
	if a.pending != a.state.Count(cluster.Pending) { // a job has left without starting
		a.readQueue()
	}
	if a.state.Now() >= a.nextBegin {
		a.woken, a.early, a.nextBegin = append(a.woken, a.early...), nil, cluster.Forever
	}
	for _, ref := range a.woken {
		a.consider(ref)
	}
	a.woken = a.woken[:0]
	if a.mayAdmit {
		a.admitOldest()
	}
}

// admitOldest gives the room under the limits to the jobs that were submitted first.
func (a *accrual) admitOldest() {
	bySeniority := func(x, y cluster.Ref) int {
		return compareSubmissions(submissionOf(a.state, x), submissionOf(a.state, y))
	}
	var candidates []cluster.Ref
	for _, group := range a.waiting {
		room := group.room()
		if room == 0 {
			continue
		}
		if !group.sorted {
			slices.SortFunc(group.line, bySeniority)
			group.line, group.sorted = slices.Compact(group.line), true
		}
		for _, ref := range group.line {
			if a.stillWaits(ref) {
				candidates, room = append(candidates, ref), room-1
			}
			if room == 0 {
				break
			}
		}
	}
	slices.SortFunc(candidates, bySeniority)
	for _, ref := range candidates {
		group := a.groupOf(ref)
		if group.room() > 0 {
			a.admit(ref)
		}
		for len(group.line) > 0 && !a.stillWaits(group.line[0]) {
			group.line = group.line[1:]
		}
	}
	a.waiting = slices.DeleteFunc(a.waiting, func(group *accrualGroup) bool { return len(group.line) == 0 })
	a.mayAdmit = false
}

func (a *accrual) stillWaits(ref cluster.Ref) bool {
	return a.state.Job(ref).State == cluster.Pending && !a.accrues(ref)
}

func (g *accrualGroup) room() int64 {
	room := int64(cluster.MaxJobs)
	for _, left := range g.left {
		room = min(room, *left)
	}
	return max(0, room)
}

func (a *accrual) groupOf(ref cluster.Ref) *accrualGroup {
	job := a.state.Job(ref)
	key := accrualKey{job.OwnerID, job.Spec.Queue}
	if known := a.groups[key]; known != nil {
		return known
	}
	group, setup, queue := &accrualGroup{}, a.state.Setup(), ""
	if queues := a.state.QueuesOf(&job.Spec.Ask); len(queues) > 0 {
		queue = setup.Queues[queues[0]].Name
	}
	for i := range setup.AccrualLimits {
		limit, count := &setup.AccrualLimits[i], accrualCount{limit: i}
		if !a.state.Covers(limit, job.Spec.Owner(), queue) {
			continue
		}
		if limit.Per&cluster.PerUser != 0 {
			count.user = job.Spec.User
		}
		if limit.Per&cluster.PerAccount != 0 {
			count.account = job.Spec.Account
		}
		if a.counters[count] == nil {
			a.counters[count] = new(limit.Max[0].Value)
		}
		group.left = append(group.left, a.counters[count])
	}
	a.groups[key] = group
	return group
}
