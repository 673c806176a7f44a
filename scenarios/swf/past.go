package swf

import (
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/scenarios/source"
)

// ScanPastJobs calls add with each job of a log whose real wait is recorded, on the log's own clock.
func ScanPastJobs(file source.File, add func(cluster.PastJob)) error {
	_, err := scan(file, add)
	return err
}

func (l *logReader) addPastJob(fields *[fieldCount]int64) {
	submit, wait, runtime := fields[submitField], fields[waitField], max(fields[runtimeField], 0)
	if min(submit, wait) < 0 || max(submit, wait, runtime) > cluster.MaxTime {
		return
	}
	user := l.user(fields[userField])
	job := cluster.PastJob{
		User: l.users[user], Eligible: submit, Start: submit + wait, End: submit + wait + runtime,
		// The run time must not stand in for a missing limit: no one knew it while the job waited.
		Limit: knownOr(fields[estimateField], cluster.Forever), Slots: knownOr(fields[allocatedField], fields[requestedField]),
	}
	if runtime == 0 && (fields[runtimeField] < 0 || fields[allocatedField] <= 0) { // cancelled while it waited
		job.Start = cluster.Forever
	}
	l.past(job)
}
