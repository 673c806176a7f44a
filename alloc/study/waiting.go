package study

import (
	"cmp"
	"slices"

	"github.com/whypend/whypend/alloc"
	"github.com/whypend/whypend/alloc/explain"
	"github.com/whypend/whypend/alloc/sim"
	"github.com/whypend/whypend/alloc/sim/stats"
	"github.com/whypend/whypend/cluster"
)

// Waiting says where the time of pending jobs went, and why capacity stood idle.
type Waiting struct {
	stats.Interval
	// Spacing is the seconds between the moments that were judged; 1 is all of them.
	Spacing int64       `json:"spacing"`
	Causes  []CauseTime `json:"causes"` // the greatest first
	Idle    []Idle      `json:"idle"`
}

// A CauseTime is the seconds that jobs spent pending for one cause, added up over the jobs.
type CauseTime struct {
	Cause   string `json:"cause"`
	Seconds int64  `json:"seconds"`
}

// A history is judged at every session if that costs no more than judgingBudget,
// counted in hosts and pending jobs looked at. Otherwise as many evenly spaced
// moments are judged as the budget pays for, but at least fewestMoments.
const (
	judgingBudget = 1_000_000
	fewestMoments = 20
	mostMoments   = 2000
)

// WhereWaitingWent replays a timeline and judges the time that a report on it covers.
func WhereWaitingWent(timeline *sim.Timeline, report *stats.Report, options alloc.Options) (*Waiting, error) {
	head := timeline.State()
	w := &Waiting{Interval: report.Interval, Spacing: 1}
	moments := min(max(judgingBudget/momentCost(head, report), fewestMoments), mostMoments)
	if int64(head.Session()) > moments {
		w.Spacing = max(1, (w.Length()+moments-1)/moments)
	}
	seconds := make([]int64, len(explain.CauseNames()))
	var latest *moment
	err := timeline.Replay(options, func(clock *sim.Clock) (err error) {
		state := clock.Allocator().State()
		if latest != nil {
			w.count(latest, w.weight(latest.at, state.Now()), seconds)
			latest.at = state.Now()
		}
		options.Task.Progress(int64(state.Session()), int64(head.Session()))
		// Until the next session, a move of the clock alone changes no verdict.
		if latest != nil && latest.session == state.Session() && !state.Due() {
			return nil
		}
		if latest = nil; w.weight(state.Now(), clock.Next()) > 0 {
			latest, err = judge(clock, options)
		}
		return err
	})
	w.Causes = greatestFirst(seconds)
	for i := range w.Idle {
		w.Idle[i].finish()
	}
	return w, err
}

// momentCost is the hosts and pending jobs that judging one moment looks at.
func momentCost(head *cluster.State, report *stats.Report) int64 {
	return 1 + int64(head.Hardware().Len()) + int64(report.Pools[cluster.Slots].MeanQueue)
}

// greatestFirst lists the causes that have any of some seconds, which are by cause.
func greatestFirst(seconds []int64) (causes []CauseTime) {
	for cause, name := range explain.CauseNames() {
		if seconds[cause] > 0 {
			causes = append(causes, CauseTime{name, seconds[cause]})
		}
	}
	slices.SortStableFunc(causes, func(a, b CauseTime) int { return cmp.Compare(b.Seconds, a.Seconds) })
	return causes
}

// weight returns the seconds that the judged moments from one time up to another stand for.
func (w *Waiting) weight(from, to int64) int64 {
	upTo := func(time int64) int64 {
		moments := (min(max(time, w.From), w.To) - w.From - w.Spacing/2 + w.Spacing - 1) / w.Spacing
		return min(moments*w.Spacing, w.Length())
	}
	return upTo(to) - upTo(from)
}

func (w *Waiting) count(m *moment, weight int64, seconds []int64) {
	for _, finding := range m.findings {
		seconds[finding.Cause] += weight
	}
	for _, idle := range m.idle {
		i := slices.IndexFunc(w.Idle, func(sum Idle) bool { return sum.Resource == idle.Resource })
		if i < 0 {
			i, w.Idle = len(w.Idle), append(w.Idle, Idle{Resource: idle.Resource})
		}
		w.Idle[i].add(idle, weight)
	}
}

// A moment is the verdicts on a cluster from one session to the next.
type moment struct {
	at       int64 // up to when it has been counted
	session  int
	findings []explain.Finding
	idle     []Idle
}

func judge(clock *sim.Clock, options alloc.Options) (*moment, error) {
	state := clock.Allocator().State()
	m := &moment{at: state.Now(), session: state.Session()}
	promises, err := promisedBars(clock)
	if err == nil && state.Count(cluster.Pending) > 0 {
		m.findings, err = explain.Causes(state.Clone(), options)
	}
	if err != nil {
		return nil, err
	}
	m.idle = splitIdle(clock.Allocator(), m.findings, promises)
	return m, nil
}
