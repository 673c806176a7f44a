package render

import (
	"fmt"
	"strings"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/trace"
)

// weightsText lists the weights of multifactor priority that are on, by the ends of their keys.
func weightsText(policy *cluster.Policy) string {
	if !policy.Multifactor() {
		return ""
	}
	var parts []string
	add := func(name string, weight int64) {
		if weight > 0 {
			parts = append(parts, fmt.Sprint(name, " ", weight))
		}
	}
	w := &policy.Weights
	add("age", w.Age)
	add("fairshare", w.FairShare)
	add("size", w.Size)
	add("partition", w.Queue)
	add("qos", w.QOS)
	add("assoc", w.Assoc)
	if w.TRES != nil {
		for _, weight := range *w.TRES {
			add("tres "+weight.Resource, int64(weight.PerUnit))
		}
	}
	return strings.Join(parts, ", ")
}

// BoundedJobs says how many jobs of what kind a BackfillBound reason lets backfill look at.
func BoundedJobs(bound trace.Reason, words Words) string {
	return Count(int(bound.Max), "waiting job") + words.Say(map[string]string{
		"bf_max_job_user":      " of one user",
		"bf_max_job_user_part": " of one user in a {queue}",
		"bf_max_job_assoc":     " of one user in an account",
		"bf_max_job_part":      " of one {queue}",
	}[bound.Detail])
}
