// Package explain says why a job waits, when it will start, and what would
// start it sooner.
//
// It has no rules of its own about what fits. Every answer is the allocator's,
// asked under an assumption (every host empty, no limits) or run forward on a
// snapshot. Nothing here changes the state that it is given, but it clones it,
// so that state must be the caller's own.
package explain

import (
	"slices"

	"github.com/whypend/whypend/alloc"
	"github.com/whypend/whypend/alloc/internal/forecast"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/trace"
)

// MaxSessions is the most sessions that a forecast runs.
const MaxSessions = forecast.MaxSessions

// An Outlook is whether a pending job will start.
type Outlook uint8

// The outlooks. Never means not unless something is changed.
const (
	Now Outlook = iota
	Later
	Never
	OnHold
	// UnknownOutlook is for a job that cannot be judged from what was read. This package never gives it as a final answer.
	UnknownOutlook
)

func (o Outlook) String() string { return [...]string{"now", "later", "never", "held", "unknown"}[o] }

// An Obstacle is a cause with its facts.
type Obstacle struct {
	Cause   Cause
	Never   bool
	Reasons []trace.Reason
	// Fit is set, in a Full answer, for an obstacle that is about what hosts have.
	Fit *Fit
}

// A Finding is the cause of one pending job.
type Finding struct {
	Job      cluster.Ref
	Position int // its place in line, from 1
	Cause    Cause
}

// A Prospect is a Finding and a forecast.
type Prospect struct {
	Finding
	Outlook Outlook
	Start   int64 // Forever if none is known
	// Rough says that the budget ran out before the start, which is then an estimate.
	Rough bool
}

// Detail is how much Why works out.
type Detail uint8

// Verdict is an Answer's Prospect and Obstacles; Full is all of it; NoFixes is all but its fixes.
const (
	Verdict Detail = iota
	Full
	NoFixes
)

// An Answer explains one pending job.
type Answer struct {
	Prospect
	Obstacles []Obstacle // the cause first; empty if it is Ready
	Hosts     []cluster.HostID
	// CutShort says that the forecast reached MaxSessions before the job started.
	CutShort bool

	Line      int            // how many jobs are pending
	Rivals    int            // how many of those ahead of it compete for its hosts
	Standings []trace.Reason // under fair share, what sets its place
	Bound     trace.Reason   // why backfill does not look at it, if it does not
	// PastDepth says that it stands too far back to be promised a start.
	PastDepth bool
	Chain     []Link  // if it waits for a dependency: the way to the job that really waits
	Root      *Answer // the cause of the chain's last job, if that is pending; it has no forecast
	Blockers  []Blocker
	Preempts  []cluster.Ref // those that the next session preempts, or gives notice, to make room
	Victims   []Victim      // all that the forecast preempts for it
	// MayPreempt says that some job on its hosts is one that it may preempt.
	MayPreempt bool
	Fixes      []Fix
	Recent     cluster.RecentRuns // what the owner's recent runs used; no fix asks for less
	// FewFixesTried says that forecasts are too costly here to try every change.
	FewFixesTried bool

	allocation *cluster.Allocation // on Hosts
}

// Causes returns the cause of every pending job, in the order of the line.
func Causes(state *cluster.State, options alloc.Options) ([]Finding, error) {
	in, err := inquire(state, options, cluster.NoJob, nil)
	if err != nil {
		return nil, err
	}
	return in.findings()
}

func (in *inquiry) findings() ([]Finding, error) {
	findings := make([]Finding, len(in.line))
	for i, ref := range in.line {
		findings[i] = Finding{ref, i + 1, causeOf(in.obstacles(ref))}
	}
	return findings, in.err
}

// Why explains a pending job.
func Why(state *cluster.State, ref cluster.Ref, options alloc.Options, with Detail) (*Answer, error) {
	if with == Full {
		return WhyInStages(state, ref, options, Guidance{}, Listener{})
	}
	in, answer, err := findCause(state, ref, options)
	if err != nil {
		return nil, err
	}
	future, err := in.findStart(answer)
	if err != nil {
		return nil, err
	}
	if with == NoFixes && in.err == nil {
		in.describeCause(answer)
		in.describeWait(answer, future)
	}
	return answer, in.err
}

// A Listener hears each stage of an answer before the next, slower one begins.
// It gets a copy that it may keep. Either function may be nil.
type Listener struct {
	// Cause is called before the forecast. The answer has no start yet, and its outlook is Later.
	Cause func(*Answer)
	// Start is called before the search for fixes.
	Start func(*Answer)
}

// WhyInStages is Why in Full: the cause, which takes one session, then the start, then the fixes.
func WhyInStages(state *cluster.State, ref cluster.Ref, options alloc.Options, guidance Guidance, listener Listener) (*Answer, error) {
	in, answer, err := findCause(state, ref, options)
	if err != nil {
		return nil, err
	}
	in.describeCause(answer)
	if listener.Cause != nil && in.err == nil && len(answer.Obstacles) > 0 && !answer.Obstacles[0].Never && in.needsForecast(ref) {
		early := answer.clone()
		in.describeWait(early, forecast.Future{})
		listener.Cause(early)
	}
	future, err := in.findStart(answer)
	if err != nil {
		return nil, err
	}
	if in.err == nil {
		in.describeWait(answer, future)
	}
	// A job that the scheduler would refuse gets no fixes: the refusal itself says what to change.
	if answer.Outlook == Now || in.err != nil || in.state.Job(ref).Spec.Refused() {
		return answer, in.err
	}
	if listener.Start != nil {
		listener.Start(answer.clone())
	}
	return answer, in.findFixes(answer, future, guidance)
}

// findCause runs the trial session, and returns an answer that has no start yet.
func findCause(state *cluster.State, ref cluster.Ref, options alloc.Options) (*inquiry, *Answer, error) {
	in, err := inquire(state, options, ref, nil)
	if err != nil {
		return nil, nil, err
	}
	answer := &Answer{Obstacles: in.obstacles(ref), Line: in.state.Count(cluster.Pending)}
	answer.Prospect = Prospect{Finding: Finding{ref, len(in.line), causeOf(answer.Obstacles)}, Outlook: Later, Start: cluster.Forever}
	return in, answer, nil
}

// findStart runs the forecast, if the job needs one, and gives the answer its outlook, start and hosts.
func (in *inquiry) findStart(answer *Answer) (f forecast.Future, err error) {
	switch {
	case len(answer.Obstacles) == 0:
		f.State = in.trial
	case in.needsForecast(answer.Job):
		if f, err = in.forecast([]cluster.Ref{answer.Job}); err != nil {
			return f, err
		}
	}
	answer.Prospect, answer.CutShort = in.prospect(answer.Finding, f), f.CutShort
	answer.Obstacles = in.withDeadline(answer.Prospect, answer.Obstacles)
	if answer.Start < cluster.Forever {
		answer.allocation = f.FirstStart(answer.Job).Allocation
		answer.Hosts = hostsOf(answer.allocation)
	}
	return f, nil
}

// clone returns a copy that later stages leave as it is.
func (a *Answer) clone() *Answer {
	c := *a
	c.Obstacles = slices.Clone(a.Obstacles)
	return &c
}

// isBarred reports whether the job, as it is, could never run in its own queues.
func (a *Answer) isBarred() bool {
	return slices.ContainsFunc(a.Obstacles, func(o Obstacle) bool { return o.Never && o.Cause != Dependency })
}

func (a *Answer) has(cause Cause) bool { return a.obstacle(cause) != nil }

func (a *Answer) obstacle(cause Cause) *Obstacle {
	for i := range a.Obstacles {
		if a.Obstacles[i].Cause == cause {
			return &a.Obstacles[i]
		}
	}
	return nil
}

func hostsOf(allocation *cluster.Allocation) []cluster.HostID {
	hosts := make([]cluster.HostID, len(allocation.Shares))
	for i, share := range allocation.Shares {
		hosts[i] = share.Host
	}
	return hosts
}
