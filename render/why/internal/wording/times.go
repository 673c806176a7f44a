package wording

import (
	"fmt"
	"strings"
	"time"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/units"
	"github.com/whypend/whypend/render/internal/phrase"
)

// Known returns nil, which is JSON's null, for a time that never comes.
func Known(time int64) *int64 {
	if time >= cluster.Forever {
		return nil
	}
	return &time
}

// In words a time to come, as a wait.
func (s Site) In(at int64) string { return Wait(at - s.State.Now()) }

// Wait words a length of time to wait: "in 3h", or "now".
func Wait(seconds int64) string {
	if seconds <= 0 {
		return "now"
	}
	return "in " + units.RoughDuration(seconds)
}

// At is In with the date, where there is one.
func (s Site) At(at int64) string {
	if s.Epoch() == 0 || at <= s.State.Now() {
		return s.In(at)
	}
	return s.In(at) + " (" + s.Clock(at) + ")"
}

// Clock words a time as a date, or on the scenario's clock.
func (s Site) Clock(at int64) string {
	if s.Epoch() == 0 {
		return units.Duration(at)
	}
	return time.Unix(s.Epoch()+at, 0).UTC().Format("2006-01-02 15:04")
}

// Length words a time limit.
func Length(seconds int64) string {
	if seconds >= cluster.Forever {
		return "unlimited"
	}
	return units.Duration(seconds)
}

// Until words how long a job still runs: exactly if the input has its run time.
func (s Site) Until(ref cluster.Ref, end int64) string {
	switch {
	case end >= cluster.Forever:
		return "with no known end"
	case s.State.Job(ref).Spec.Runtime != 0:
		return "for " + units.RoughDuration(end-s.State.Now()) + " more"
	}
	return "for up to " + units.RoughDuration(end-s.State.Now()) + " more"
}

// End returns a start plus the job's time limit, or nil if either is unknown.
func (s Site) End(job *cluster.Job, start int64, allocation *cluster.Allocation) *int64 {
	if start >= cluster.Forever {
		return nil
	}
	var request cluster.Request // only its queue counts, which may set the limit
	first, _, _ := strings.Cut(phrase.Queue(s.State, job, allocation), ",")
	if queue := s.State.QueueIndex(first); queue >= 0 {
		request.Queue = &s.State.Setup().Queues[queue]
	}
	return Known(cluster.Later(start, request.TimeLimit(job.Spec)))
}

// about words the length of a rough wait by one unit, so that it claims no more than it knows.
func about(seconds int64) (count int64, unit string) {
	const minute, hour, day = 60, 3600, 24 * 3600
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

// RoughWait is Wait for a rough start: "in about 3 days".
func RoughWait(seconds int64) string {
	count, unit := about(seconds)
	return fmt.Sprintf("in about %d %s", count, ForCount(count, unit, unit+"s"))
}

// RoughSpan words a rough wait for a table: "about 3d".
func RoughSpan(seconds int64) string {
	count, unit := about(seconds)
	return fmt.Sprintf("about %d%c", count, unit[0])
}

// ForecastIn is In for a start that may be rough.
func (s Site) ForecastIn(at int64, rough bool) string {
	if rough && at > s.State.Now() {
		return RoughWait(at - s.State.Now())
	}
	return s.In(at)
}

// Assumption returns the sentence on what every forecast takes for granted.
func (s Site) Assumption() string {
	ends, arrivals := "jobs use their whole time limits", "nothing new arrives"
	for ref := range cluster.Ref(s.State.Len()) {
		if job := s.State.Job(ref); job.Spec.Runtime != 0 && !job.Ended() {
			ends = "jobs run as long as the input says"
			break
		}
	}
	if s.State.Count(cluster.Future) > 0 {
		arrivals = "only the listed jobs arrive"
	}
	return fmt.Sprintf("The forecast assumes that %s and that %s.", ends, arrivals)
}
