package rule

import (
	"slices"
	"strings"

	"github.com/whypend/whypend/alloc/internal/request"
	"github.com/whypend/whypend/cluster"
)

// A pending job may name several QOS, "fast,slow". It runs under the first
// that its queue admits and whose limits leave room for it.

// admitsQOS reports whether a queue takes a QOS, or one of several.
func admitsQOS(queue *cluster.Queue, choices string) bool {
	if len(queue.QOS) == 0 {
		return true
	}
	for qos := range strings.SplitSeq(choices, ",") {
		if queue.QOS.Admits(qos) {
			return true
		}
	}
	return false
}

// chooseQOS gives the trial of a job with several QOS one of them, and its limits.
// If none has room, it is the first that the queue admits.
func (t *Trial) chooseQOS(job *cluster.Job) {
	choices, fallback := strings.Split(job.Spec.QOS, ","), -1
	for i, qos := range choices {
		if slices.ContainsFunc(t.Queue.Queues, func(queue *cluster.Queue) bool { return !queue.QOS.Admits(qos) }) {
			continue
		}
		if fallback < 0 {
			fallback = i
		}
		t.useQOS(job, qos, i)
		if slices.ContainsFunc(t.Queue.Terms, t.withinLimits) {
			return
		}
	}
	fallback = max(0, fallback)
	t.useQOS(job, choices[fallback], fallback)
}

func (t *Trial) withinLimits(term *request.Term) bool {
	return !slices.ContainsFunc(term.Parts, func(p *request.Part) bool {
		return slices.ContainsFunc(t.Unmet(Smallest(p)), func(row Row) bool { return row.Kind.IsLimit() })
	})
}
