package study

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/whypend/whypend/alloc"
	"github.com/whypend/whypend/alloc/explain"
	"github.com/whypend/whypend/alloc/pool"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/hostlist"
)

// MaxShrinkTrials bounds the clusters that Shrink tries.
const MaxShrinkTrials = 5000

// Shrunk is a small cluster on which a job waits as it did on a large one.
type Shrunk struct {
	cluster.Description
	Answer *explain.Answer // on the large one
	Trials int
	// Minimal says that no one more item can go. Otherwise the trials ran out.
	Minimal bool
	// NeedsFilter says that without the site's Filter the job has another cause or outlook, on both clusters.
	NeedsFilter bool
}

// Shrink drops jobs, hosts and rules for as long as a pending job keeps its
// cause and outlook. It is delta debugging: from each list in turn, drop
// everything, then each half, each quarter and so on, until nothing more goes.
//
// What the job itself names stays, as does one host. Without its queue, its
// dependency or any host a job would also wait, but for another reason.
func Shrink(state *cluster.State, ref cluster.Ref, options alloc.Options) (*Shrunk, error) {
	job := state.Job(ref)
	if job.State != cluster.Pending {
		return nil, fmt.Errorf("job %s is %s; only a pending job has a cause to keep", job.ID(), job.State)
	}
	answer, err := explain.Why(state, ref, options, explain.Verdict)
	if err != nil {
		return nil, err
	}
	s := &shrinker{Shrunk: Shrunk{Description: state.Describe(), Answer: answer}, id: job.ID(), spec: job.Spec, options: options}
	s.Name = fmt.Sprintf("why-job-%d-waits", s.id.Number)
	s.NeedsFilter = options.Filter != nil && !s.answersAlike(state, ref, nil)
	s.Origin.Gaps, s.Origin.Files, s.Origin.Omissions = nil, nil, nil
	for before := -1; before != s.dropped; {
		before = s.dropped
		s.pass()
	}
	s.Minimal = s.Trials < MaxShrinkTrials
	for i := range s.Jobs {
		if s.Jobs[i].ID != s.id.Number {
			s.Jobs[i].Notes = nil
		}
	}
	return &s.Shrunk, s.err
}

type shrinker struct {
	Shrunk
	id      cluster.JobID
	spec    *cluster.JobSpec
	options alloc.Options
	dropped int
	err     error
}

// description keeps the signatures below short.
type description = cluster.Description

func (s *shrinker) pass() {
	needed := func(j cluster.JobRecord) bool {
		return j.ID == s.id.Number && (j.Elements == nil || slices.Contains(j.Elements, s.id.Element)) ||
			s.spec.After != nil && slices.ContainsFunc(s.spec.After.Conditions, func(c cluster.Condition) bool { return c.Job.Number == j.ID })
	}
	jobs := func(d *description) *[]cluster.JobRecord { return &d.Jobs }
	// Jobs that hold nothing go first, since they make every trial's forecast
	// long. Running ones go with their hosts: one at a time, each would make room.
	thin(s, jobs, func(j cluster.JobRecord) bool { return needed(j) || j.Run != nil && !j.Run.Ended })
	thin(s, func(d *description) *[]cluster.CacheEntry { return &d.Caches }, nil)
	thin(s, func(d *description) *[]cluster.PastUsage { return &d.Usage }, nil)
	thin(s, func(d *description) *[]cluster.Limit { return &d.Limits }, nil)
	thin(s, func(d *description) *[]cluster.Reservation { return &d.Reservations },
		func(r cluster.Reservation) bool { return r.Name == s.spec.Reservation })
	minimize(s, s.Hosts, nil, withHosts)
	thin(s, jobs, needed)
	for i, job := range s.Jobs {
		minimize(s, job.Elements, func(e int32) bool { return job.ID == s.id.Number && e == s.id.Element }, func(d *description, kept []int32) bool {
			d.Jobs = slices.Clone(d.Jobs)
			d.Jobs[i].Elements = kept
			return len(kept) > 0
		})
	}
	thin(s, func(d *description) *[]cluster.Queue { return &d.Queues }, s.queueInUse())
	thin(s, func(d *description) *[]cluster.Account { return &d.Accounts }, nil)
	thin(s, func(d *description) *[]cluster.User { return &d.Users }, nil)
	thin(s, func(d *description) *[]cluster.QOS { return &d.QOS }, nil)
	thin(s, func(d *description) *[]cluster.Association { return &d.Associations }, nil)
	mentioned := s.mentions()
	minimize(s, s.Resources[min(len(s.Resources), int(cluster.GPU)+1):], func(r cluster.Resource) bool { return mentioned(r.Name) }, withResources)
	minimize(s, attrNames(s.Hosts), mentioned, withAttrs)
}

// thin minimizes a list that nothing else refers to.
func thin[T any](s *shrinker, list func(*description) *[]T, stays func(T) bool) {
	minimize(s, *list(&s.Description), stays, func(d *description, kept []T) bool {
		*list(d) = kept
		return true
	})
}

// minimize drops what it can of some items. stays, if not nil, protects some.
// with edits a description to have only the kept items, and reports whether it can do without the others.
func minimize[T any](s *shrinker, items []T, stays func(T) bool, with func(d *description, kept []T) bool) {
	goes := func(item T) bool { return stays == nil || !stays(item) }
	for size := len(items); size > 0; size /= 2 {
		// From the end, so that what remains is the first hosts and the earliest jobs.
		for end := len(items); end > 0 && s.err == nil && s.Trials < MaxShrinkTrials; end -= size {
			from := max(0, end-size)
			spared := slices.DeleteFunc(slices.Clone(items[from:end]), goes)
			if len(spared) == end-from {
				continue
			}
			kept, d := slices.Concat(items[:from], spared, items[end:]), s.Description
			if with(&d, kept) && s.sameVerdict(d) {
				s.Description, items = d, kept
				s.dropped++
			}
		}
	}
}

func (s *shrinker) sameVerdict(d description) bool {
	if s.Trials++; s.options.Task.Paused() {
		s.err = pool.ErrPaused
		return false
	}
	s.options.Task.Stage("shrink")
	state, _, err := cluster.New(d)
	if err != nil {
		return false // something that went was needed by something that stayed
	}
	ref, err := state.FindOne(s.id)
	if err != nil {
		return false
	}
	// A wait that the filter causes must not be replaced by one that only looks the same.
	return s.answersAlike(state, ref, s.options.Filter) && (!s.NeedsFilter || !s.answersAlike(state, ref, nil))
}

func (s *shrinker) answersAlike(state *cluster.State, ref cluster.Ref, filter alloc.Filter) bool {
	options := s.options
	options.Filter = filter
	answer, err := explain.Why(state, ref, options, explain.Verdict)
	s.err = cmp.Or(s.err, err)
	return err == nil && answer.Cause == s.Answer.Cause && answer.Outlook == s.Answer.Outlook
}

// mentions returns a test of whether any remaining requirement may use a name.
func (s *shrinker) mentions() func(name string) bool {
	var text strings.Builder
	for i := range s.Jobs {
		text.WriteString(s.Jobs[i].Req.String())
	}
	for _, queue := range s.Queues {
		text.WriteString(queue.Defaults.Req.String())
	}
	return func(name string) bool { return strings.Contains(text.String(), name) }
}

func (s *shrinker) queueInUse() func(cluster.Queue) bool {
	used, mentioned := map[string]bool{}, s.mentions()
	for _, job := range s.Jobs {
		for name := range strings.SplitSeq(job.Queue, ",") {
			if name == "" && len(s.Queues) > 0 {
				name = s.Queues[0].Name
			}
			used[name] = true
		}
	}
	return func(q cluster.Queue) bool { return used[q.Name] || mentioned("queue="+q.Name) }
}

// withHosts also takes the other hosts out of everything that lists them.
func withHosts(d *description, hosts []cluster.Host) bool {
	stays := make(map[string]bool, len(hosts))
	for i := range hosts {
		stays[hosts[i].Name] = true
	}
	narrow := func(list *string) (emptied bool) {
		if *list == cluster.AllHosts || *list == "" {
			return false
		}
		names, _ := hostlist.Expand(*list, cluster.MaxHosts) // a State has accepted it
		*list = hostlist.Fold(slices.DeleteFunc(names, func(name string) bool { return !stays[name] }))
		return *list == ""
	}
	d.Hosts = hosts
	d.Queues = revise(d.Queues, func(q *cluster.Queue) bool { narrow(&q.Hosts); return true })
	d.Limits = revise(d.Limits, func(l *cluster.Limit) bool { return !narrow(&l.Hosts) })
	d.Reservations = revise(d.Reservations, func(r *cluster.Reservation) bool { narrow(&r.Hosts); return true })
	d.Topology = d.Topology.WithHostlists(func(list *string) { narrow(list) })
	d.Caches = revise(d.Caches, func(c *cluster.CacheEntry) bool { return stays[c.Host] })
	d.Jobs = revise(d.Jobs, func(j *cluster.JobRecord) bool {
		if j.Run == nil || len(j.Run.Hosts) == 0 {
			return true
		}
		j.Run = new(*j.Run)
		j.Run.Hosts = revise(j.Run.Hosts, func(share *cluster.HostShare) bool { return stays[share.Host] })
		return len(j.Run.Hosts) > 0
	})
	return len(hosts) > 0
}

// revise returns copies of some items, as a function edits them, less those for which it returns false.
func revise[T any](items []T, keep func(*T) bool) []T {
	kept := make([]T, 0, len(items))
	for _, item := range items {
		if kept = append(kept, item); !keep(&kept[len(kept)-1]) {
			kept = kept[:len(kept)-1]
		}
	}
	return kept
}

// withResources keeps the built-in resources and some declared ones, and what hosts have of those.
func withResources(d *description, declared []cluster.Resource) bool {
	d.Resources = slices.Concat(d.Resources[:cluster.GPU+1], declared)
	known := func(a *cluster.Amount) bool {
		return slices.ContainsFunc(d.Resources, func(r cluster.Resource) bool { return r.Name == a.Resource })
	}
	d.Hosts = revise(d.Hosts, func(h *cluster.Host) bool {
		h.Total, h.Unlisted = revise(h.Total, known), revise(h.Unlisted, known)
		return true
	})
	return true
}

func attrNames(hosts []cluster.Host) []string {
	var names []string
	for i := range hosts {
		for _, attr := range hosts[i].Attrs {
			names = append(names, attr.Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func withAttrs(d *description, names []string) bool {
	d.Hosts = revise(d.Hosts, func(h *cluster.Host) bool {
		h.Attrs = revise(h.Attrs, func(a *cluster.Attr) bool { return slices.Contains(names, a.Name) })
		return true
	})
	return true
}
