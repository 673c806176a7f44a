package explain

import (
	"cmp"
	"math"

	"github.com/whypend/whypend/alloc/internal/forecast"
	"github.com/whypend/whypend/cluster"
)

// An effort is how hard the search for one job's fixes may try.
type effort struct {
	searches int // how many sets of remedies may be searched with forecasts
	// These bound one search for the smallest change that helps: its forecasts if
	// the job is to start sooner, and its sessions if the job is to start now.
	forecasts, sessions int
}

const (
	// fixWork is what the forecasts for one job's fixes may cost, and sessionWork is the same for the sessions.
	fixWork, sessionWork = 12_000_000, 6_000_000
	// forecastsForASearch is about what it takes to find one remedy's amount.
	forecastsForASearch = 8
	// Without a budget, these are allowed however costly a forecast is: the searches, and the forecasts of each.
	fewestSearches, fewestForecasts = 2, 3
	// usualSearches is about how many remedies are tried on a job.
	usualSearches = 4
	// promiseWork is about what one promise costs.
	promiseWork = 100
)

// effortFor returns what may be spent on the fixes for a job, given the work of its own forecast.
func (in *inquiry) effortFor(answer *Answer, work int) effort {
	// A job with no forecast of its own is taken to cost a session for each job ahead, with a promise in each.
	affordable := fixWork / max(1, cmp.Or(work, answer.Position*answer.Position*promiseWork/2))
	e := effort{max(fewestSearches, affordable/forecastsForASearch), math.MaxInt, math.MaxInt}
	if affordable < forecastsForASearch {
		e.forecasts = fewestForecasts
	}
	if !forecast.IsBudgeted(in.state, in.options) {
		return e
	}
	if affordable < fewestSearches*forecastsForASearch {
		e.forecasts = max(1, affordable/fewestSearches)
	}
	// A job that has a start can do without fixes that are too costly to simulate. One that has none cannot.
	if work > 0 && affordable < fewestSearches {
		e.searches = 0
	}
	// Each session also counts the running jobs on their limits anew.
	session := in.clock.Work() + 10*int64(in.state.Count(cluster.Running))
	e.sessions = max(1, int(sessionWork/usualSearches/max(1, session)))
	return e
}
