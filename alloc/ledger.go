package alloc

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/bits-and-blooms/bitset"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/trace"
)

// A ledger is what running jobs hold under each limit and in each array.
// Each half is counted up when it is first asked for, and kept current after.
type ledger struct {
	meters   map[meterKey]*meter
	byOwner  map[ownerKey][]*meter
	elements map[int64]int
}

type meterKey struct {
	limit   int
	subject string
}

type ownerKey struct {
	owner int32
	queue string
}

// What a bound can count besides resources.
const (
	jobCount  cluster.ResourceID = -2
	hostCount cluster.ResourceID = -3
)

type bound struct {
	resource cluster.ResourceID
	name     string
	max      int64
}

// A meter is one limit as it applies to one user, account or queue.
type meter struct {
	limit   *cluster.Limit
	subject string
	bounds  []bound
	used    []int64 // by bound
	perHost bool
	hosts   *bitset.BitSet // where a per-host limit holds; nil is everywhere
	// onHost is kept for a limit that is per host or bounds hosts.
	onHost map[cluster.HostID]*hostUse
}

type hostUse struct {
	jobs int64
	used []int64 // by bound
}

func (l *ledger) runningElements(state *cluster.State, array int64) int {
	if l.elements == nil {
		l.elements = map[int64]int{}
		for _, job := range state.Running() {
			if job.Element != cluster.NoElement {
				l.elements[job.Spec.ID]++
			}
		}
	}
	return l.elements[array]
}

// metersOf returns the meters that a job counts on in a queue.
func (l *ledger) metersOf(a *Allocator, job *cluster.Job, queue string) []*meter {
	limits := a.state.Setup().Limits
	if len(limits) == 0 {
		return nil
	}
	if l.meters == nil {
		l.meters, l.byOwner = map[meterKey]*meter{}, map[ownerKey][]*meter{}
		for _, running := range a.state.Running() {
			l.meter(a, running, running.Allocation, +1)
		}
	}
	key := ownerKey{job.OwnerID, queue}
	meters, known := l.byOwner[key]
	if known {
		return meters
	}
	for i := range limits {
		if !a.state.Covers(&limits[i], job.Spec.Owner(), queue) {
			continue
		}
		id := meterKey{i, subject(&limits[i], job.Spec, queue)}
		if l.meters[id] == nil {
			l.meters[id] = a.newMeter(&limits[i], id.subject)
		}
		meters = append(meters, l.meters[id])
	}
	l.byOwner[key] = meters
	return meters
}

func subject(limit *cluster.Limit, spec *cluster.JobSpec, queue string) string {
	var words []string
	if limit.Per&cluster.PerJob != 0 {
		return "each job"
	}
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

func (a *Allocator) newMeter(limit *cluster.Limit, subject string) *meter {
	m := &meter{limit: limit, subject: subject, perHost: limit.Per&cluster.PerHost != 0, used: make([]int64, len(limit.Max))}
	if m.perHost && limit.Hosts != "" {
		m.hosts, _ = a.hardware.HostSet(limit.Hosts) // checked when the state was made
	}
	for i, most := range limit.Max {
		b := bound{a.hardware.ResourceID(most.Resource), most.Resource, most.Value}
		switch most.Resource {
		case cluster.LimitJobs:
			b.resource = jobCount
		case cluster.LimitHosts:
			b.resource = hostCount
		}
		if m.bounds = append(m.bounds, b); m.perHost || b.resource == hostCount {
			m.onHost = map[cluster.HostID]*hostUse{}
		}
		for _, unlisted := range limit.Unlisted {
			if unlisted.Resource == most.Resource {
				m.used[i] = unlisted.Value
			}
		}
	}
	return m
}

func (l *ledger) count(a *Allocator, job *cluster.Job, allocation *cluster.Allocation, sign int64) {
	if l.elements != nil && job.Element != cluster.NoElement {
		l.elements[job.Spec.ID] += int(sign)
	}
	if l.meters != nil {
		l.meter(a, job, allocation, sign)
	}
}

func (l *ledger) meter(a *Allocator, job *cluster.Job, allocation *cluster.Allocation, sign int64) {
	for _, m := range l.metersOf(a, job, allocation.Queue) {
		if m.limit.Per&cluster.PerJob != 0 {
			continue
		}
		newHosts := m.countOnHosts(allocation, sign)
		for i, b := range m.bounds {
			switch b.resource {
			case jobCount:
				m.used[i] += sign
			case hostCount:
				m.used[i] += newHosts
			default:
				m.used[i] += sign * allocation.Total(b.resource)
			}
		}
	}
}

// countOnHosts returns by how many the hosts in use have grown.
func (m *meter) countOnHosts(allocation *cluster.Allocation, sign int64) int64 {
	if m.onHost == nil {
		return 0
	}
	before := len(m.onHost)
	for n, share := range allocation.Shares {
		use := m.onHost[share.Host]
		if use == nil {
			use = &hostUse{used: make([]int64, len(m.bounds))}
			m.onHost[share.Host] = use
		}
		for i, b := range m.bounds {
			if use.used[i] += sign * allocation.Amount(n, b.resource); b.resource == jobCount {
				use.used[i] += sign
			}
		}
		if use.jobs += sign; use.jobs == 0 {
			delete(m.onHost, share.Host)
		}
	}
	return int64(len(m.onHost) - before)
}

// left returns what a meter leaves of a bound.
func (t *attempt) left(m *meter, i int) int64 {
	if t.assume&Empty != 0 {
		return m.bounds[i].max
	}
	return max(0, m.bounds[i].max-m.used[i])
}

func (t *attempt) limitRow(m *meter, i int, need, left int64) trace.Reason {
	b := m.bounds[i]
	return trace.Reason{Kind: trace.OverLimit, By: m.limit.Name, Detail: m.subject, Resource: b.name,
		Size: b.resource >= 0 && t.hardware.Resources()[b.resource].Size, Need: need, Free: left, Max: b.max}
}

// hostBounds calls row with what each limit that tells hosts apart leaves on a
// host. For a limit on distinct hosts that is 1 or 0: whether it can be one.
func (t *attempt) hostBounds(host cluster.HostID, row func(m *meter, i int, left int64)) {
	for _, m := range t.meters {
		if m.onHost == nil || m.hosts != nil && !m.hosts.Test(uint(host)) {
			continue
		}
		use := m.onHost[host]
		if t.assume&Empty != 0 {
			use = nil
		}
		for i, b := range m.bounds {
			switch {
			case m.perHost && use != nil:
				row(m, i, max(0, b.max-use.used[i]))
			case m.perHost:
				row(m, i, b.max)
			case b.resource == hostCount && use == nil:
				row(m, i, min(1, t.left(m, i)))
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
func (a *Allocator) Uses() []Use {
	for _, job := range a.state.Running() {
		a.ledger.metersOf(a, job, job.Allocation.Queue)
	}
	var uses []Use
	for _, key := range slices.SortedFunc(maps.Keys(a.ledger.meters), func(x, y meterKey) int {
		return cmp.Or(cmp.Compare(x.limit, y.limit), cmp.Compare(x.subject, y.subject))
	}) {
		m := a.ledger.meters[key]
		for i, b := range m.bounds {
			if !m.perHost && m.used[i] > 0 {
				uses = append(uses, Use{m.limit.Name, m.subject, b.name, m.used[i], b.max})
			}
		}
	}
	return uses
}

// RunningOver returns the running jobs that count on a limit which is exceeded.
func (a *Allocator) RunningOver(limit string) []cluster.Ref {
	var refs []cluster.Ref
	for ref, job := range a.state.Running() {
		if slices.ContainsFunc(a.ledger.metersOf(a, job, job.Allocation.Queue), func(m *meter) bool {
			return m.limit.Name == limit && m.exceededBy(job.Allocation)
		}) {
			refs = append(refs, ref)
		}
	}
	slices.Sort(refs)
	return refs
}

func (m *meter) exceededBy(allocation *cluster.Allocation) bool {
	for i, b := range m.bounds {
		used := max(m.used[i], allocation.Total(b.resource))
		if m.perHost {
			used = 0
			for _, share := range allocation.Shares {
				if use := m.onHost[share.Host]; use != nil && (m.hosts == nil || m.hosts.Test(uint(share.Host))) {
					used = max(used, use.used[i])
				}
			}
		}
		if used > b.max && (b.resource < 0 || allocation.Total(b.resource) > 0) {
			return true
		}
	}
	return false
}

// SharingLimit returns the running jobs that count with a job on a limit, soonest deadline first.
func (a *Allocator) SharingLimit(ref cluster.Ref, limit string) []cluster.Ref {
	var refs []cluster.Ref
	for _, m := range a.ledger.metersOf(a, a.state.Job(ref), a.firstOption(ref, 0).QueueName) {
		for other, job := range a.state.Running() {
			if m.limit.Name == limit && slices.Contains(a.ledger.metersOf(a, job, job.Allocation.Queue), m) {
				refs = append(refs, other)
			}
		}
	}
	return refs
}
