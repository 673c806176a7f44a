package wording

import (
	"cmp"

	"github.com/whypend/whypend/alloc/explain"
)

// CausePhrase completes "the job ...".
func (s Site) CausePhrase(cause explain.Cause) string {
	return s.Words().Say([...]string{
		explain.Held:          "is on hold",
		explain.Dependency:    "waits for another job",
		explain.Begin:         "waits for its begin time",
		explain.Deadline:      "cannot end by its deadline",
		explain.Queue:         "is refused by its {queue}",
		explain.Impossible:    "asks for what no {hosts} have",
		explain.Unavailable:   "needs {hosts} that are down or drained",
		explain.ArrayLimit:    "waits for its turn in its array",
		explain.Limit:         "is held back by a limit",
		explain.License:       "waits for a licence",
		explain.Reservation:   "is held back by a reservation",
		explain.Priority:      "waits behind other jobs",
		explain.Fragmentation: "waits for room in the right shape",
		explain.Resources:     "waits for room",
		explain.Preemption:    "waits for the jobs that it preempts",
		explain.Topology:      "waits for room that lies close together",
		explain.Ready:         "is about to start",
		explain.Unknown:       "cannot be judged",
	}[cause])
}

// WaitedFor completes "it waited ...".
func (s Site) WaitedFor(cause explain.Cause) string {
	return [...]string{
		explain.Held:          "on hold",
		explain.Dependency:    "for another job",
		explain.Begin:         "for its begin time",
		explain.Deadline:      "past its deadline",
		explain.Queue:         s.Say("because its {queue} refused it"),
		explain.Impossible:    s.Say("because no {hosts} suited it"),
		explain.Unavailable:   s.Say("for {hosts} that were down or drained"),
		explain.ArrayLimit:    "for its turn in its array",
		explain.Limit:         "because of a limit",
		explain.License:       "for a licence",
		explain.Reservation:   "because of a reservation",
		explain.Priority:      "behind other jobs",
		explain.Fragmentation: "for room in the right shape",
		explain.Resources:     "for room",
		explain.Preemption:    "for the jobs that it preempted",
		explain.Topology:      "for room that lay close together",
	}[cause]
}

// BriefPhrase words a cause for a cell of a table.
func (s Site) BriefPhrase(cause explain.Cause, never bool) string {
	brief := map[explain.Cause]string{
		explain.Held:          "on hold",
		explain.Begin:         "its begin time",
		explain.Deadline:      "its deadline",
		explain.Queue:         "{queue}'s rules",
		explain.Impossible:    "no {host} suits it",
		explain.Unavailable:   "{hosts} are down",
		explain.ArrayLimit:    "the array's limit",
		explain.Limit:         "at a limit",
		explain.License:       "no free licence",
		explain.Reservation:   "a reservation",
		explain.Priority:      "behind other jobs",
		explain.Fragmentation: "room is scattered",
		explain.Resources:     "too little free",
		explain.Ready:         "about to start",
	}[cause]
	if never {
		brief = cmp.Or(map[explain.Cause]string{explain.Limit: "over a limit", explain.Dependency: "its dependency cannot be met"}[cause], brief)
	}
	return cmp.Or(s.Words().Say(brief), s.CausePhrase(cause))
}
