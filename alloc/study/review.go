package study

import (
	"cmp"
	"slices"

	"github.com/google/btree"

	"github.com/whypend/whypend/alloc"
	"github.com/whypend/whypend/alloc/explain"
	"github.com/whypend/whypend/alloc/sim"
	"github.com/whypend/whypend/alloc/sim/stats"
	"github.com/whypend/whypend/cluster"
)

// A Review is what only a replay tells of a simulation: why each job waited,
// and when each host was out of service. It knows nothing of the time before the load.
type Review struct {
	Waits   map[cluster.Ref]Wait // of the jobs that were judged while they waited
	Sampled bool                 // not every session was judged
	Outages []Outage
	Slots   []int64 // the most that each host has had
}

// A Wait splits the time that one job was pending.
type Wait struct {
	Causes  []CauseTime // the greatest first
	Moments int         // at which it was judged
}

// An Outage is a time in which a host took no jobs. It is from -Forever if the
// host was so at the load, and to Forever if it still is.
type Outage struct {
	stats.Interval
	Host   cluster.HostID
	State  string // down, drained, stuck completing or not in the cluster
	Reason string
}

// reviewBudget is what a review may cost, in the units of judgingBudget.
const reviewBudget = 2_000_000

// A verdict is a job's cause from a time on.
type verdict struct {
	at    int64
	cause explain.Cause
}

// NewReview replays a timeline, of which the report measures the head.
func NewReview(timeline *sim.Timeline, report *stats.Report, options alloc.Options) (*Review, error) {
	head := timeline.State()
	start, err := timeline.RewindToSession(0, options)
	if err != nil {
		return nil, err
	}
	hosts := hostWatch{}
	hosts.see(start.State().Hardware(), -cluster.Forever)
	affordable := max(fewestMoments, reviewBudget/momentCost(head, report))
	r := &Review{Waits: map[cluster.Ref]Wait{}, Sampled: int64(head.Session()) > affordable}
	var moments *btree.BTreeG[int64]
	if r.Sampled {
		moments = chooseMoments(head, int(affordable))
	}
	verdicts, judged := map[cluster.Ref][]verdict{}, 0
	err = timeline.Replay(options, func(clock *sim.Clock) error {
		state := clock.Allocator().State()
		hosts.see(state.Hardware(), state.Now())
		options.Task.Progress(int64(state.Session()), int64(head.Session()))
		// A session's verdicts hold until the next one.
		if state.Due() || state.Session() == judged || state.Count(cluster.Pending) == 0 || r.Sampled && !hasMoment(moments, state.Now(), clock.Next()) {
			return nil
		}
		judged = state.Session()
		findings, err := explain.Causes(state.Clone(), options)
		for _, f := range findings {
			r.Waits[f.Job] = Wait{Moments: r.Waits[f.Job].Moments + 1}
			if past := verdicts[f.Job]; len(past) == 0 || past[len(past)-1].cause != f.Cause {
				verdicts[f.Job] = append(past, verdict{state.Now(), f.Cause})
			}
		}
		return err
	})
	for ref, life := range stats.Lives(head) {
		if wait, found := r.Waits[ref]; found {
			wait.Causes = splitWait(life, verdicts[ref], head.Began())
			r.Waits[ref] = wait
		}
	}
	r.Outages, r.Slots = hosts.outages, hosts.slots
	return r, err
}

// chooseMoments spreads a few moments evenly, to split the long waits. Then it
// puts one in the middle of each wait that has none, the longest first.
func chooseMoments(head *cluster.State, most int) *btree.BTreeG[int64] {
	moments := btree.NewOrderedG[int64](32)
	even := int64(min(most/4, mostMoments))
	for i := range even {
		moments.ReplaceOrInsert(head.Began() + (head.Now()-head.Began())*(2*i+1)/(2*even))
	}
	var waits []stats.Interval
	for _, life := range stats.Lives(head) {
		for _, s := range life {
			if from := max(s.From, head.Began()); s.Allocation == nil && from < s.To {
				waits = append(waits, stats.Interval{From: from, To: s.To})
			}
		}
	}
	slices.SortStableFunc(waits, func(a, b stats.Interval) int { return cmp.Compare(b.Length(), a.Length()) })
	for _, wait := range waits {
		if moments.Len() < most && !hasMoment(moments, wait.From, wait.To) {
			moments.ReplaceOrInsert(wait.From + wait.Length()/2)
		}
	}
	return moments
}

func hasMoment(moments *btree.BTreeG[int64], from, to int64) (found bool) {
	moments.AscendRange(from, to, func(int64) bool {
		found = true
		return false
	})
	return found
}

// splitWait gives each pending second since the load to the latest verdict, or else to the first.
func splitWait(life []stats.Stretch, verdicts []verdict, began int64) []CauseTime {
	seconds := make([]int64, len(explain.CauseNames()))
	for i, v := range verdicts {
		holds := stats.Interval{From: v.at, To: cluster.Forever}
		if i == 0 {
			holds.From = began
		}
		if i+1 < len(verdicts) {
			holds.To = verdicts[i+1].at
		}
		for _, s := range life {
			if s.Allocation == nil {
				seconds[v.cause] += holds.Overlap(s.From, s.To)
			}
		}
	}
	return greatestFirst(seconds)
}

const absent = "not in the cluster"

// outOfService returns the State of a host's Outage, or "" if the host takes jobs.
func outOfService(w *cluster.Hardware, host cluster.HostID) string {
	switch state := w.Host(host).State; {
	case w.Up().Test(uint(host)):
		return ""
	case !w.Present().Test(uint(host)):
		return absent
	case state == cluster.HostDrain:
		return "drained"
	case state == cluster.HostOK:
		return "stuck completing"
	}
	return "down"
}

// A hostWatch notes outages as the hardware changes.
type hostWatch struct {
	latest  *cluster.Hardware
	outages []Outage
	open    []int // by host: its outage that has not ended, or -1
	slots   []int64
}

func (h *hostWatch) see(w *cluster.Hardware, at int64) {
	if w == h.latest {
		return
	}
	for host := range cluster.HostID(w.Len()) {
		if int(host) == len(h.open) {
			h.open, h.slots = append(h.open, -1), append(h.slots, 0)
			if h.latest != nil {
				h.outages = append(h.outages, Outage{Interval: stats.Interval{From: -cluster.Forever, To: at}, Host: host, State: absent})
			}
		}
		h.slots[host] = max(h.slots[host], w.Total(cluster.Slots, host))
		now := Outage{Interval: stats.Interval{From: at, To: cluster.Forever}, Host: host, State: outOfService(w, host), Reason: w.Host(host).Reason}
		if i := h.open[host]; i >= 0 && h.outages[i].State != now.State {
			h.outages[i].To, h.open[host] = at, -1
		}
		if h.open[host] < 0 && now.State != "" {
			h.outages, h.open[host] = append(h.outages, now), len(h.outages)
		}
	}
	h.latest = w
}

// ReviewOf returns what a state tells without its timeline: its hosts are taken to have always been as they are.
func ReviewOf(state *cluster.State) *Review {
	hosts := hostWatch{}
	hosts.see(state.Hardware(), -cluster.Forever)
	return &Review{Sampled: true, Outages: hosts.outages, Slots: hosts.slots}
}
