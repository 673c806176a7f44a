package explain

import (
	"slices"

	"github.com/whypend/whypend/alloc"
	"github.com/whypend/whypend/alloc/internal/forecast"
	"github.com/whypend/whypend/alloc/pool"
	"github.com/whypend/whypend/alloc/sim"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/trace"
)

// An Outcome is a Prospect with what it takes to judge how sure that is.
type Outcome struct {
	Prospect
	Also       []Cause             // the obstacles behind the cause
	Reason     *trace.Reason       // the cause's first reason, if it has any
	Inexact    bool                // the cause rests on a search for a placement that is not exhaustive
	Allocation *cluster.Allocation // where the forecast starts the job; nil if it does not
}

func outcomeOf(prospect Prospect, obstacles []Obstacle, allocation *cluster.Allocation) Outcome {
	outcome := Outcome{Prospect: prospect, Allocation: allocation}
	if len(obstacles) > 0 {
		outcome.Inexact = slices.ContainsFunc(obstacles[0].Reasons, func(r trace.Reason) bool { return r.Kind == trace.NoneFound })
		if reasons := obstacles[0].Reasons; len(reasons) > 0 {
			outcome.Reason = &reasons[0]
		}
		for _, obstacle := range obstacles[1:] {
			outcome.Also = append(outcome.Also, obstacle.Cause)
		}
	}
	return outcome
}

// Outcome returns the part of an answer that Outcomes gives for every job.
func (a *Answer) Outcome() Outcome { return outcomeOf(a.Prospect, a.Obstacles, a.allocation) }

// Outcomes returns the outcome of every pending job, from one forecast, and whether
// that reached MaxSessions with jobs still to start.
func Outcomes(state *cluster.State, options alloc.Options) (outcomes []Outcome, cutShort bool, err error) {
	return OutcomesInStages(state, options, nil)
}

// OutcomesInStages is Outcomes. Once it has the causes it calls causes, which may be nil, with a copy of what is known by then.
func OutcomesInStages(state *cluster.State, options alloc.Options, causes func([]Outcome)) (outcomes []Outcome, cutShort bool, err error) {
	var in *inquiry
	findCauses := func() (err error) {
		if in, err = inquire(state, options, cluster.NoJob, nil); err != nil {
			return err
		}
		outcomes = make([]Outcome, len(in.line))
		for i, ref := range in.line {
			obstacles := in.obstacles(ref)
			outcomes[i] = outcomeOf(Prospect{Finding: Finding{ref, i + 1, causeOf(obstacles)}}, obstacles, nil)
		}
		if in.err == nil && causes != nil {
			causes(in.unforecast(outcomes))
		}
		return in.err
	}
	var future forecast.Future
	snapshot := state.Clone()
	findStarts := func(task *pool.Task) (err error) {
		own := options
		own.Task = task
		future, err = forecastAll(snapshot, own)
		return err
	}
	// On a deep queue each of the two takes long enough to be worth a worker.
	if forecast.IsBudgeted(state, options) {
		err = options.Task.Beside(findCauses, "forecast", findStarts)
	} else if err = findCauses(); err == nil {
		err = findStarts(options.Task)
	}
	if err != nil {
		return nil, false, err
	}
	for i := range outcomes {
		o := &outcomes[i]
		o.Prospect, o.Allocation = in.prospect(o.Finding, future), future.FirstStart(o.Job).Allocation
	}
	return outcomes, future.CutShort, in.err
}

// forecastAll runs a snapshot until every pending job has started that may.
func forecastAll(snapshot *cluster.State, options alloc.Options) (forecast.Future, error) {
	sim.NewClock(snapshot, options).MoveTo(snapshot.Now())
	p := newProber(snapshot, options)
	var awaited []cluster.Ref
	for waiting := range snapshot.Queue() {
		if p.needsForecast(waiting.Ref) {
			awaited = append(awaited, waiting.Ref)
		}
	}
	if p.err != nil {
		return forecast.Future{}, p.err
	}
	return p.forecast(awaited)
}

// unforecast returns a copy of some outcomes, with an UnknownOutlook where it takes a forecast to tell.
func (in *inquiry) unforecast(outcomes []Outcome) []Outcome {
	outcomes = slices.Clone(outcomes)
	for i := range outcomes {
		o := &outcomes[i]
		o.Outlook, o.Start = UnknownOutlook, cluster.Forever
		if o.Cause == Ready || o.Cause == Held {
			o.Prospect = in.prospect(o.Finding, forecast.Future{})
		}
	}
	return outcomes
}

// All returns the Prospect of each of the Outcomes.
func All(state *cluster.State, options alloc.Options) (prospects []Prospect, cutShort bool, err error) {
	outcomes, cutShort, err := Outcomes(state, options)
	prospects = make([]Prospect, len(outcomes))
	for i, outcome := range outcomes {
		prospects[i] = outcome.Prospect
	}
	return prospects, cutShort, err
}
