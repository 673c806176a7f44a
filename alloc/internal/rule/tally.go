package rule

import (
	"slices"
	"strings"

	"github.com/bits-and-blooms/bitset"

	"github.com/whypend/whypend/cluster"
)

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

// A hostUse is what a tally's jobs hold on one host.
type hostUse struct {
	jobs int64
	held []int64 // by bound
}

const eachJobSubject = "each job"

// subject names whose tally a job counts on under a limit, as in "user ana in queue gpu".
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
