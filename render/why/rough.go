package why

import "fmt"

const roughCaveat = "The queue is too deep to play out exactly, so a start that says \"about\" is an estimate. --exact takes longer, and gives the exact one."

// about words the length of a rough wait by one unit, so that it claims no more than it knows.
func about(seconds int64) (count int64, unit string) {
	const hour, day = 60 * minute, 24 * 60 * minute
	switch {
	case seconds >= 36*hour:
		return (seconds + day/2) / day, "day"
	case seconds >= 55*minute:
		return (seconds + hour/2) / hour, "hour"
	case seconds >= 10*minute:
		return (seconds + 5*minute/2) / (5 * minute) * 5, "minute"
	}
	return max(1, (seconds+minute/2)/minute), "minute"
}

// roughWait is wait for a rough start: "in about 3 days".
func roughWait(seconds int64) string {
	count, unit := about(seconds)
	return fmt.Sprintf("in about %d %s", count, forCount(count, unit, unit+"s"))
}

// roughSpan is the same for a table: "about 3d".
func roughSpan(seconds int64) string {
	count, unit := about(seconds)
	return fmt.Sprintf("about %d%c", count, unit[0])
}

// forecastFrom is from for a start that may be rough.
func (t wording) forecastFrom(at int64, rough bool) string {
	if rough && at > t.state.Now() {
		return roughWait(at - t.state.Now())
	}
	return t.from(at)
}

// startWords says when and where the forecast starts the job. A rough forecast does not know where.
func (c pendingCase) startWords() string {
	if c.answer.Rough {
		return c.forecastFrom(c.answer.Start, true)
	}
	return c.at(c.answer.Start) + ", on " + c.hosts(c.answer.Hosts)
}
