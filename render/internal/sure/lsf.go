package sure

import (
	"slices"
	"strings"

	"github.com/whypend/whypend/alloc/explain"
)

const (
	showPending = "the hosts that each reason is about, in bjobs -lp JOB"
	showQueue   = "the queue's settings, in bqueues -l"
)

// lsfPhrases has LSF's common reasons. Their wording varies by release, so each
// is known by a phrase. The reasons about the job come before those about hosts.
var lsfPhrases = []row{
	{"waiting for scheduling", Reason{Meaning: "the scheduler has not looked at it yet", LookAt: "bjobs -p JOB again in a minute", Silent: true}},
	{"suspended by|stopped by", exact("it was put on hold", "who held it, in bhist -l JOB; bresume JOB frees it", explain.Held)},
	{"dependency condition invalid|never satisfied", exact("its dependency can never be met", "bjdepinfo JOB", explain.Dependency)},
	{"dependency", exact("it waits for another job", "bjdepinfo JOB", explain.Dependency)},
	{"specified start time", exact("its begin time has not come", "bjobs -l JOB", explain.Begin)},
	{"running element limit", exact("its array already runs as many elements as it may", "bjobs -A", explain.ArrayLimit)},
	{"inactivated by its time window|dispatch window|run window", loose("its queue or hosts start no jobs at this time of day", showQueue, explain.Queue, explain.Unavailable)},
	{"inactivated", exact("its queue is inactive, and starts no jobs", showQueue, explain.Queue)},
	{"job group", exact("its job group already runs as many jobs as it may", "bjgroup", explain.Limit)},
	{"resource limit|limit defined on|limit name", exact("it would pass a limit of the site's", "the limits and their use, in blimits", explain.Limit)},
	{"user has reached|user's|user group|user reached", exact("its user already has as many slots as are allowed", "busers, and JL/U in bqueues", explain.Limit)},
	{"queue has reached|queue's", exact("its queue already has as many slots as are allowed", showQueue, explain.Limit)},
	{"pre-exec", loose("the command that prepares for it has failed", "bhist -l JOB")},
	{"requeue|rescheduling", loose("it was requeued, and waits to be tried again", "bhist -l JOB")},
	{"reservation", loose("the hosts are reserved, or its own reservation is not open", "brsvs", lackOfRoom...)},
	{"guarantee", loose("the free hosts are guaranteed to others", "bsla, and bresources -g")},
	{"spanning", loose("too few hosts have enough slots free for the way that it spans them", showPending, lackOfHosts...)},
	{"reserving resource", loose("too little is free of a resource that it reserves", showPending, lackOfHosts...)},
	{"exclusive", loose("it needs hosts to itself, or another job has them to itself", showPending, lackOfRoom...)},
	{"slot limit reached|not enough", loose("the hosts that it could use have too little free", showPending, append(slices.Clone(lackOfHosts), explain.Limit)...)},
	{"requirement", loose("some hosts do not meet its resource requirement", showPending+", beside lshosts and lsload", lackOfHosts...)},
	{"closed by|load information unavailable|unable to reach|locked by", loose("some hosts are closed or do not answer", "bhosts -l", lackOfRoom...)},
	{"threshold", loose("the load on the hosts is too high for a new job", "the thresholds in bhosts -l, beside lsload")},
	{"not specified in job submission|not member of the queue|not used by the queue", loose("some hosts are not among those that it may use", showPending, lackOfHosts...)},
}

// explainLSF allows for LSF giving a reason for each group of hosts. The words
// are those of the first that it knows, and a cause may fit any of them.
func explainLSF(text string) (all Reason, known bool) {
	for part := range strings.SplitSeq(text, ";") {
		reason, found := findPhrase(lsfPhrases, part)
		switch {
		case found && !known:
			all, known = reason, true
		case found:
			all.Fits = slices.Concat(all.Fits, reason.Fits)
		}
	}
	return all, known
}
