// Package explain says why a job waits, when it will start, and what would
// start it sooner.
//
// It has no rules of its own about what fits. Every answer is the allocator's,
// asked under an assumption (every host empty, no limits) or run forward on a
// snapshot. Nothing here changes the state that it is given, but it clones it,
// so that state must be the caller's own.
package explain

import (
	"github.com/whypend/whypend/alloc"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/trace"
)

// An Outlook is whether a pending job will start.
type Outlook uint8

// Never means not unless something is changed.
const (
	Now Outlook = iota
	Later
	Never
	OnHold
	// UnknownOutlook is for a job that cannot be judged from what was read. Like Unknown, it is never found here.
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
}

// Detail is how much Why works out.
type Detail uint8

// Verdict is an Answer's Prospect and Obstacles; Full is all of it.
const (
	Verdict Detail = iota
	Full
)

// An Answer explains one pending job.
type Answer struct {
	Prospect
	Obstacles []Obstacle // the cause first; empty if it is Ready
	Hosts     []cluster.HostID
	// CutShort says that the forecast reached MaxSessions before the job started.
	CutShort bool

	Line      int            // how many jobs are pending
	Standings []trace.Reason // under fair share, what sets its place
	// PastDepth says that it stands too far back to be promised a start.
	PastDepth bool
	Chain     []Link // if it waits for a dependency: the way to the job that really waits
	Blockers  []Blocker
	Preempts  []cluster.Ref // if it is Ready: the jobs that are requeued to make room
	Fixes     []Fix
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

func causeOf(obstacles []Obstacle) Cause {
	if len(obstacles) == 0 {
		return Ready
	}
	return obstacles[0].Cause
}

// Why explains a pending job.
func Why(state *cluster.State, ref cluster.Ref, options alloc.Options, with Detail) (*Answer, error) {
	in, err := inquire(state, options, ref, nil)
	if err != nil {
		return nil, err
	}
	answer := &Answer{Obstacles: in.obstacles(ref), Line: in.state.Count(cluster.Pending)}
	var future future
	switch {
	case len(answer.Obstacles) == 0:
		future.state = in.trial
	case in.needsForecast(ref):
		future, err = in.forecast([]cluster.Ref{ref})
		if err != nil {
			return nil, err
		}
	}
	answer.Prospect = in.prospect(Finding{ref, len(in.line), causeOf(answer.Obstacles)}, future)
	answer.CutShort = future.cutShort
	if answer.Start < cluster.Forever {
		answer.allocation = future.firstRun(ref).allocation
		answer.Hosts = hostsOf(answer.allocation)
	}
	if with == Verdict || in.err != nil {
		return answer, in.err
	}
	in.describe(answer, future)
	// The only fix for a job that would be refused is the one that the refusal names.
	if answer.Outlook != Now && in.err == nil && !in.state.Job(ref).Spec.Refused() {
		in.err = in.findFixes(answer, future)
	}
	return answer, in.err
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
