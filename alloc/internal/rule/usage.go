package rule

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/bits-and-blooms/bitset"

	"github.com/whypend/whypend/cluster"
)

// Usage is what running jobs hold under each limit, and how many elements each
// array runs. Each half is counted when it is first asked for, and kept current after.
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

// A tally is one limit as it applies to one user, account or queue.
type tally struct {
	limit   *cluster.Limit
	subject string // "user ana"
	bounds  []bound
	meters  []*meter
	perHost bool
	hosts   *bitset.BitSet // where a limit for each host holds; nil is everywhere
	// onHost is kept only for a limit that is for each host, or bounds hosts.
	onHost map[cluster.HostID]*hostUse
}

// A bound is the most that a tally allows of one thing, and how much is used.
type bound struct {
	counter
	tally     *tally
	index     int // in the tally's bounds
	max, held int64
}

type hostUse struct {
	jobs int64
	held []int64 // by bound
}

const eachJobSubject = "each job"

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

// limitsOn returns what a job counts on in a queue, or nil.
func (u *Usage) limitsOn(job *cluster.Job, queue string) *limits {
	qos, _, _ := strings.Cut(job.Spec.QOS, ",")
	return u.limitsUnder(job, queue, qos, 0)
}

// limitsUnder is limitsOn for one of a job's choices of QOS.
func (u *Usage) limitsUnder(job *cluster.Job, queue, qos string, choice int) *limits {
	all := u.state.Setup().Limits
	if len(all) == 0 {
		return nil
	}
	if u.tallies == nil {
		u.index = newLimitIndex(all)
		u.tallies, u.byOwner = map[tallyKey]*tally{}, map[ownerKey]*limits{}
		for _, running := range u.state.Running() {
			u.countOnLimits(running, running.Allocation, +1, running.Start)
		}
		u.chargeEndedRuns()
	}
	key := ownerKey{job.OwnerID, int32(choice), queue}
	found, known := u.byOwner[key]
	if known {
		return found
	}
	for _, i := range u.index.mayCover(u.state, job.Spec) {
		if !u.state.Covers(&all[i], cluster.Owner{User: job.Spec.User, Account: job.Spec.Account, QOS: qos}, queue) {
			continue
		}
		id := tallyKey{i, subject(&all[i], job.Spec, queue)}
		if u.tallies[id] == nil {
			u.tallies[id] = u.newTally(&all[i], id.subject)
		}
		found = cmp.Or(found, &limits{})
		found.tallies = append(found.tallies, u.tallies[id])
		if !all[i].Exempts(qos, queue) {
			found.holdTo(u.state, u.tallies[id])
		}
	}
	u.byOwner[key] = found
	return found
}

func (u *Usage) talliesOf(job *cluster.Job, queue string) []*tally {
	if found := u.limitsOn(job, queue); found != nil {
		return found.tallies
	}
	return nil
}

// holdTo makes the bounds of a tally hold for the jobs.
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

func subject(limit *cluster.Limit, spec *cluster.JobSpec, queue string) string {
	if limit.Per&cluster.PerJob != 0 {
		return eachJobSubject
	}
	var words []string
	if limit.Per&cluster.PerUser != 0 {
		words = append(words, "user "+spec.User)
	}
	if limit.Per&cluster.PerAccount != 0 {
		words = append(words, named("account", spec.Account))
	}
	if limit.Per&cluster.PerQueue != 0 {
		words = append(words, "queue "+queue)
	}
	return strings.Join(words, " in ")
}

func (u *Usage) newTally(limit *cluster.Limit, subject string) *tally {
	t := &tally{limit: limit, subject: subject, perHost: limit.Per&cluster.PerHost != 0}
	if t.perHost && limit.Hosts != "" {
		t.hosts, _ = u.state.Hardware().HostSet(limit.Hosts) // checked when the state was made
	}
	if limit.MaxTime > 0 {
		t.bounds = append(t.bounds, bound{counter: timeCounter(), tally: t, max: limit.MaxTime})
	}
	for _, most := range limit.Max {
		b := bound{counter: counterFor(u.state, most.Resource), tally: t, index: len(t.bounds), max: most.Value}
		for _, unlisted := range limit.Unlisted {
			if unlisted.Resource == most.Resource {
				b.held = unlisted.Value
			}
		}
		if t.perHost || b.distinctHosts {
			t.onHost = map[cluster.HostID]*hostUse{}
		}
		t.bounds = append(t.bounds, b)
	}
	u.addMeters(t)
	return t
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

// countOnHosts returns by how many the hosts in use have grown.
func (t *tally) countOnHosts(allocation *cluster.Allocation, sign int64) int64 {
	if t.onHost == nil {
		return 0
	}
	before := len(t.onHost)
	for n, share := range allocation.Shares {
		use := t.onHost[share.Host]
		if use == nil {
			use = &hostUse{held: make([]int64, len(t.bounds))}
			t.onHost[share.Host] = use
		}
		for i := range t.bounds {
			if usedOn := t.bounds[i].usedOn; usedOn != nil {
				use.held[i] += sign * usedOn(allocation, n)
			}
		}
		use.jobs += sign
		if use.jobs == 0 {
			delete(t.onHost, share.Host)
		}
	}
	return int64(len(t.onHost) - before)
}

func (t *tally) holdsOn(host cluster.HostID) bool { return t.hosts == nil || t.hosts.Test(uint(host)) }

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

func (b *bound) exceededBy(job *cluster.Job) bool {
	own := b.used(job, job.Allocation)
	if !b.tally.perHost {
		return own > 0 && max(b.held, own) > b.max
	}
	return own > 0 && slices.ContainsFunc(job.Allocation.Shares, func(share cluster.Share) bool {
		use := b.tally.onHost[share.Host]
		return use != nil && b.tally.holdsOn(share.Host) && use.held[b.index] > b.max
	})
}
