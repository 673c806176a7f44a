package rule

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/whypend/whypend/cluster"
)

// Usage is what running jobs hold under each limit, and how many elements each array
// runs. Either is counted when it is first asked for, and kept current from then on.
type Usage struct {
	state    *cluster.State
	tallies  map[tallyKey]*tally
	byOwner  map[ownerKey]*limits
	elements map[int64]int
	index    limitIndex
}

type tallyKey struct {
	limit   int
	subject string
}

type ownerKey struct {
	owner  int32
	choice int32 // which of the owner's several QOS
	queue  string
}

// limits is all that one owner's jobs in one queue count on.
type limits struct {
	tallies  []*tally
	total    []*bound // the bounds on what jobs hold in all
	onHosts  []*bound // the bounds that tell hosts apart
	meters   []*meter
	minimums []minimum
}

func (u *Usage) runningElements(array int64) int {
	if u.elements == nil {
		u.elements = map[int64]int{}
		for _, job := range u.state.Running() {
			if job.Element != cluster.NoElement {
				u.elements[job.Spec.ID]++
			}
		}
	}
	return u.elements[array]
}

// limitsOn returns what a job counts on in a queue, or nil. Of several QOS, the first counts.
func (u *Usage) limitsOn(job *cluster.Job, queue string) *limits {
	qos, _, _ := strings.Cut(job.Spec.QOS, ",")
	return u.limitsUnder(job, queue, qos, 0)
}

// limitsUnder is limitsOn for one of a job's choices of QOS.
func (u *Usage) limitsUnder(job *cluster.Job, queue, qos string, choice int) *limits {
	if len(u.state.Setup().Limits) == 0 {
		return nil
	}
	if u.tallies == nil {
		u.countSoFar()
	}
	key := ownerKey{job.OwnerID, int32(choice), queue}
	found, known := u.byOwner[key]
	if !known {
		found = u.findLimits(job.Spec, queue, qos)
		u.byOwner[key] = found
	}
	return found
}

// countSoFar makes the tallies from the jobs that run, and those that have run.
func (u *Usage) countSoFar() {
	u.index = newLimitIndex(u.state.Setup().Limits)
	u.tallies, u.byOwner = map[tallyKey]*tally{}, map[ownerKey]*limits{}
	for _, running := range u.state.Running() {
		u.countOnLimits(running, running.Allocation, +1, running.Start)
	}
	u.chargeEndedRuns()
}

// findLimits returns nil if no limit covers a job.
func (u *Usage) findLimits(spec *cluster.JobSpec, queue, qos string) (found *limits) {
	for _, i := range u.index.mayCover(u.state, spec) {
		limit := &u.state.Setup().Limits[i]
		if !u.state.Covers(limit, cluster.Owner{User: spec.User, Account: spec.Account, QOS: qos}, queue) {
			continue
		}
		id := tallyKey{i, subject(limit, spec, queue)}
		if u.tallies[id] == nil {
			u.tallies[id] = u.newTally(limit, id.subject)
		}
		found = cmp.Or(found, &limits{})
		found.tallies = append(found.tallies, u.tallies[id])
		if !limit.Exempts(qos, queue) {
			found.holdTo(u.state, u.tallies[id])
		}
	}
	return found
}

func (u *Usage) talliesOf(job *cluster.Job, queue string) []*tally {
	if found := u.limitsOn(job, queue); found != nil {
		return found.tallies
	}
	return nil
}

// holdTo makes the owner's jobs obey a tally's bounds. An exempt job counts on a tally without that.
func (l *limits) holdTo(state *cluster.State, t *tally) {
	l.meters = append(l.meters, t.meters...)
	for _, least := range t.limit.Min {
		l.minimums = append(l.minimums, minimum{counterFor(state, least.Resource), t.limit.Name, least.Value})
	}
	for i := range t.bounds {
		b := &t.bounds[i]
		if !t.perHost || b.eachJob {
			l.total = append(l.total, b)
		}
		if t.perHost && !b.eachJob || b.distinctHosts {
			l.onHosts = append(l.onHosts, b)
		}
	}
}

// Count follows a job that has started (+1) or stopped (-1).
func (u *Usage) Count(job *cluster.Job, allocation *cluster.Allocation, sign int64) {
	if u.elements != nil && job.Element != cluster.NoElement {
		u.elements[job.Spec.ID] += int(sign)
	}
	if u.tallies != nil {
		u.countOnLimits(job, allocation, sign, u.state.Now())
	}
}

// CountOnLimits takes a job that goes on running off its limits (-1), or puts it back (+1).
func (u *Usage) CountOnLimits(job *cluster.Job, sign int64) {
	u.countOnLimits(job, job.Allocation, sign, u.state.Now())
}

func (u *Usage) countOnLimits(job *cluster.Job, allocation *cluster.Allocation, sign, at int64) {
	for _, t := range u.talliesOf(job, allocation.Queue) {
		if t.limit.Per&cluster.PerJob != 0 {
			continue
		}
		for _, m := range t.meters {
			if sign > 0 {
				m.begin(u.state, job, allocation, at)
			} else {
				m.end(allocation, at)
			}
		}
		newHosts := t.countOnHosts(allocation, sign)
		for i := range t.bounds {
			if b := &t.bounds[i]; b.distinctHosts {
				b.held += newHosts
			} else {
				b.held += sign * b.used(job, allocation)
			}
		}
	}
}

// A Use is what one user, account or queue holds of one bound of a limit.
type Use struct {
	Limit, Subject, Resource string
	Used, Max                int64
}

// Uses returns what running jobs hold under each limit that counts over the
// whole cluster, in the order of the limits.
func (u *Usage) Uses() (uses []Use) {
	for _, job := range u.state.Running() {
		u.limitsOn(job, job.Allocation.Queue)
	}
	for _, key := range slices.SortedFunc(maps.Keys(u.tallies), func(x, y tallyKey) int {
		return cmp.Or(cmp.Compare(x.limit, y.limit), cmp.Compare(x.subject, y.subject))
	}) {
		t := u.tallies[key]
		for _, b := range t.bounds {
			if !t.perHost && b.held > 0 {
				uses = append(uses, Use{t.limit.Name, t.subject, b.name, b.held, b.max})
			}
		}
	}
	return uses
}

// Exceeds reports whether a running job counts on a limit that is exceeded.
func (u *Usage) Exceeds(job *cluster.Job, limit string) bool {
	return slices.ContainsFunc(u.talliesOf(job, job.Allocation.Queue), func(t *tally) bool {
		return t.limit.Name == limit && slices.ContainsFunc(t.bounds, func(b bound) bool { return b.exceededBy(job) })
	})
}
