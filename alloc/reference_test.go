package alloc_test

import (
	"cmp"
	"slices"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/resreq"
	"github.com/whypend/whypend/trace"
)

// reference is the plain allocator: no index, no cache, one host at a time.
// It shares nothing with the real one but the parser.
type reference struct{ state *cluster.State }

func (r reference) matches(s resreq.Single, host int) bool {
	w := r.state.Hardware()
	return s.Select.Bind(1<<20, func(name string) func(int) resreq.Value {
		return func(host int) resreq.Value {
			if name == "maxmem" {
				return resreq.SizeValue(w.Total(cluster.Mem, cluster.HostID(host)))
			}
			return w.Host(cluster.HostID(host)).Attr(name)
		}
	})(host)
}

func (r reference) selected(s resreq.Single, host int) bool {
	return r.matches(s, host) && r.state.Hardware().Host(cluster.HostID(host)).State == cluster.HostOK
}

func (r reference) holds(s resreq.Single, host, tasks int) bool {
	for _, usage := range s.Usage {
		need := usage.Amount
		if usage.Scope == resreq.PerTask {
			need *= int64(tasks)
		}
		if need > r.state.Free(r.state.Hardware().ResourceID(usage.Resource), cluster.HostID(host)) {
			return false
		}
	}
	return int64(tasks) <= r.state.Free(cluster.Slots, cluster.HostID(host))
}

func (r reference) scanOrder() []int {
	hosts := make([]int, r.state.Hardware().Len())
	for i := range hosts {
		hosts[i] = i
	}
	sign := map[cluster.Pick]int{cluster.PickPack: 1, cluster.PickSpread: -1}[r.state.Setup().Policy.Pick]
	slices.SortStableFunc(hosts, func(a, b int) int {
		return sign * cmp.Compare(r.state.Free(cluster.Slots, cluster.HostID(a)), r.state.Free(cluster.Slots, cluster.HostID(b)))
	})
	return hosts
}

// plan knows ptile, hosts=1 and the open split.
func (r reference) plan(s resreq.Single, tasks int) (positions []int) {
	if tile := cmp.Or(s.Span.Tile, s.Span.MaxHosts*tasks); tile > 0 {
		for ; tasks > 0; tasks -= tile {
			positions = append(positions, min(tile, tasks))
		}
		return positions
	}
	for _, host := range r.scanOrder() {
		take := tasks
		for take > 0 && (!r.selected(s, host) || !r.holds(s, host, take)) {
			take--
		}
		if tasks -= take; take > 0 {
			positions = append(positions, take)
		}
	}
	slices.Sort(positions)
	if slices.Reverse(positions); tasks > 0 {
		positions = append(positions, tasks)
	}
	return positions
}

// decide returns the shares of a single requirement, or nil, and the counters.
func (r reference) decide(s resreq.Single, tasks int) ([]cluster.Share, trace.Counters) {
	var counters trace.Counters
	plan, matching := r.plan(s, tasks), 0
	for _, host := range r.scanOrder() {
		if r.matches(s, host) {
			matching++
		}
	}
	if len(plan) > matching && (s.Span != resreq.Span{} || tasks == 1) {
		return nil, trace.Counters{PlansDiscarded: 1, ReqsAllDiscarded: 1}
	}
	counters.PlansTried = 1
	var shares []cluster.Share
	for _, size := range plan {
		found := slices.ContainsFunc(r.scanOrder(), func(host int) bool {
			verdict := trace.Accepted
			switch {
			case !r.selected(s, host):
				verdict = trace.Select
			case slices.ContainsFunc(shares, func(s cluster.Share) bool { return int(s.Host) == host }):
				verdict = trace.Claimed
			case !r.holds(s, host, size):
				verdict = trace.Shortfall
			default:
				shares = append(shares, cluster.Share{Host: cluster.HostID(host), Tasks: int32(size)})
			}
			counters.Count(verdict)
			return verdict == trace.Accepted
		})
		if !found {
			counters.ReqsNonePlaced = 1
			return nil, counters
		}
	}
	slices.SortFunc(shares, func(a, b cluster.Share) int { return cmp.Compare(a.Host, b.Host) })
	return shares, counters
}

// legal reports whether so many tasks on each host are a placement of a single requirement.
func (r reference) legal(s resreq.Single, tasks []int) bool {
	var sizes []int
	values := map[string]map[string]bool{"model": {}, "rack": {}}
	for host, n := range tasks {
		if n == 0 {
			continue
		}
		if !r.selected(s, host) || !r.holds(s, host, n) {
			return false
		}
		sizes = append(sizes, n)
		for name, seen := range values {
			seen[r.state.Hardware().Host(cluster.HostID(host)).Attr(name).Text] = true
		}
	}
	short, unit := 0, cmp.Or(s.Span.Tile, s.Span.Block, 1)
	for _, n := range sizes {
		if n%unit != 0 {
			short++
		}
	}
	switch span := s.Span; {
	case short > 1, span.Tile > 0 && slices.Max(sizes) > span.Tile, span.StripeMax > 0 && slices.Max(sizes) > span.StripeMax,
		span.MinHosts > 0 && (len(sizes) < span.MinHosts || len(sizes) > span.MaxHosts),
		len(s.Same) > 0 && len(values["model"]) > 1, s.Units.Max > 0 && len(values["rack"]) > s.Units.Max,
		s.Place.Include != "" && tasks[1] == 0:
		return false
	}
	return true
}

// exists searches every way to share tasks out, for members that never share a host.
func (r reference) exists(members []resreq.Member, taken []bool) bool {
	if len(members) == 0 {
		return true
	}
	tasks := make([]int, len(taken))
	var share func(host, left int) bool
	share = func(host, left int) bool {
		if host == len(tasks) {
			return left == 0 && r.legal(members[0].Single, tasks) && r.exists(members[1:], taken)
		}
		if share(host+1, left) {
			return true
		}
		if taken[host] {
			return false
		}
		defer func() { tasks[host], taken[host] = 0, false }()
		for n := 1; n <= left && r.holds(members[0].Single, host, n); n++ {
			if tasks[host], taken[host] = n, true; share(host+1, left-n) {
				return true
			}
		}
		return false
	}
	return share(0, members[0].Count)
}
