package sbatch

import (
	"cmp"
	"fmt"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/scenarios/internal/lists"
	"github.com/whypend/whypend/scenarios/slurm/internal/values"
)

// CheckSubmitLimits notes, in a job that Submit has made, each limit on submitted jobs that it would pass. It returns them as warnings.
func CheckSubmitLimits(state *cluster.State, job *cluster.JobRecord) (warnings []string) {
	setup := state.Setup()
	account, qos := setup.DefaultsFor(cmp.Or(state.User(job.User), &cluster.User{Name: job.User}), job.Account, job.Queue)
	owner := cluster.Owner{User: job.User, Account: account, QOS: values.First(cmp.Or(job.QOS, qos))}
	queue := cmp.Or(values.First(job.Queue), setup.Queues[0].Name)
	for i := range setup.Limits {
		limit := &setup.Limits[i]
		if limit.MaxSubmitted == nil || !state.Covers(limit, owner, queue) || limit.Exempts(owner.QOS, queue) {
			continue
		}
		listed, added := submittedUnder(state, limit, owner, queue), max(1, len(job.Elements))
		if listed+added <= *limit.MaxSubmitted {
			continue
		}
		why := fmt.Sprintf("limit %s allows %d pending and running jobs, and %d would be added to %d", limit.Name, *limit.MaxSubmitted, added, listed)
		if added > *limit.MaxSubmitted {
			why += "; split the array, as each task counts"
		} else {
			why += fmt.Sprintf("; submit it again once %d of those have ended", listed+added-*limit.MaxSubmitted)
		}
		job.Notes.Refused = lists.AppendNew(job.Notes.Refused, why)
		warnings = append(warnings, "the real sbatch refuses this job: "+why)
	}
	return warnings
}

// submittedUnder counts the pending and running jobs that share a limit with an owner's job in a queue.
func submittedUnder(state *cluster.State, limit *cluster.Limit, owner cluster.Owner, queue string) (count int) {
	for _, job := range state.Jobs() {
		if job.Ended() || job.State == cluster.Future || job.Spec.Refused() {
			continue
		}
		other, its := job.Spec.Owner(), cmp.Or(values.First(job.Spec.Queue), state.Setup().Queues[0].Name)
		other.QOS = values.First(other.QOS)
		if job.Allocation != nil {
			its = job.Allocation.Queue
		}
		apart := limit.Per&cluster.PerUser != 0 && other.User != owner.User || limit.Per&cluster.PerAccount != 0 && other.Account != owner.Account ||
			limit.Per&cluster.PerQueue != 0 && its != queue
		if !apart && state.Covers(limit, other, its) {
			count++
		}
	}
	return count
}
