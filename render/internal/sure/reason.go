package sure

import (
	"slices"
	"strings"

	"github.com/whypend/whypend/alloc/explain"
	"github.com/whypend/whypend/cluster"
)

// A Reason is a real scheduler's reason for a wait, in plain words.
type Reason struct {
	Meaning string // a clause about the job: "its queue is stopped"
	LookAt  string // what to look at, or whom to ask; JOB stands for the job's id
	// Fits is whypend's causes that agree with the reason. With none, the
	// reason comes from a rule that is not modelled.
	Fits []explain.Cause
	// Exact says that the reason is the first of Fits, whatever else is true.
	// Many are not: Slurm says Priority of any job behind one that waits.
	Exact bool
	// Silent says that the scheduler has yet to look at the job.
	Silent bool
}

// A row is a Reason and the texts that it is for, separated by "|".
type row struct {
	texts string
	Reason
}

// exact returns a reason that names one of whypend's causes, and agrees with some others.
func exact(meaning, lookAt string, fits ...explain.Cause) Reason {
	return Reason{Meaning: meaning, LookAt: lookAt, Fits: fits, Exact: true}
}

// loose returns a reason that the scheduler gives for any of some causes, or for none that is modelled.
func loose(meaning, lookAt string, fits ...explain.Cause) Reason {
	return Reason{Meaning: meaning, LookAt: lookAt, Fits: fits}
}

var (
	lackOfRoom = []explain.Cause{explain.Resources, explain.Fragmentation, explain.Priority, explain.Reservation, explain.Unavailable, explain.License,
		explain.Preemption, explain.Topology}
	lackOfHosts = append(slices.Clone(lackOfRoom), explain.Impossible)
	// anyObstacle leaves out Impossible, since a scheduler seldom queues such a job without saying so.
	anyObstacle = append(slices.Clone(lackOfRoom), explain.Dependency, explain.Begin, explain.Queue, explain.ArrayLimit, explain.Limit)
)

// Explain returns the plain words for a scheduler's reason, and whether it has any.
func Explain(scheduler cluster.Scheduler, text string) (Reason, bool) {
	if text == "" {
		return Reason{Silent: true}, true
	}
	explainer := explainSlurm
	if scheduler == cluster.LSF {
		explainer = explainLSF
	}
	if reason, known := explainer(text); known {
		return reason, true
	}
	return loose("it is held up by something that whypend has no words for", "your site's documentation, or ask an administrator"), false
}

// findPhrase returns the first row that has a phrase of a text, in any letter case.
func findPhrase(rows []row, text string) (Reason, bool) {
	text = strings.ToLower(strings.ReplaceAll(text, "_", " "))
	for _, row := range rows {
		for phrase := range strings.SplitSeq(row.texts, "|") {
			if strings.Contains(text, phrase) {
				return row.Reason, true
			}
		}
	}
	return Reason{}, false
}
