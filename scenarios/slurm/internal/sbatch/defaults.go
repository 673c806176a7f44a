package sbatch

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/resreq"
	"github.com/whypend/whypend/cluster/units"
	"github.com/whypend/whypend/scenarios/internal/lists"
	"github.com/whypend/whypend/scenarios/slurm/internal/request"
)

func (s *Submitter) owner(name string) (cluster.User, bool) {
	users := s.site.Setup.Users
	if i := slices.IndexFunc(users, func(u cluster.User) bool { return u.Name == name }); i >= 0 {
		return users[i], true
	}
	return cluster.User{}, false
}

func (s *Submitter) noteOwnerDefaults(job cluster.JobSpec) {
	onCapture := s.site.Setup.Origin.Scheduler == cluster.Slurm
	user, known := s.owner(job.User)
	if !known && onCapture && len(s.site.Setup.Users) > 0 && len(s.site.Setup.Limits) > 0 && (job.Account == "" || job.QOS == "") {
		s.warn("the capture does not know user %.40q, so no default account or QOS, and none of their limits, apply; try `set user NAME`", job.User)
	}
	if job.Account == "" && user.Account != "" {
		job.Notes.Defaults = append(job.Notes.Defaults, fmt.Sprintf("account: %s, the default of user %s", user.Account, user.Name))
	}
	user.Name = job.User
	if _, qos := s.site.Setup.DefaultsFor(&user, job.Account, job.Queue); job.QOS == "" && qos != "" {
		from := "the default of user " + user.Name
		if onCapture && len(s.site.Setup.Associations) == 0 {
			from = "assumed, as the capture does not give a user's default"
		}
		job.Notes.Defaults = append(job.Notes.Defaults, fmt.Sprintf("QOS: %s, %s", qos, from))
	}
}

// noteTimeDefault also does what the model's default cannot: where the
// partition has no default time, Slurm stops at the wall time of a QOS or association.
func (s *Submitter) noteTimeDefault(job *cluster.JobSpec) {
	if job.Time != 0 {
		return
	}
	queue := s.site.Queue(job.Queue)
	limit, from := queue.Defaults.Time, "the default of partition "+queue.Name
	if limit == 0 {
		limit, from = cmp.Or(queue.MaxTime, cluster.Forever), "the most that partition "+queue.Name+" allows"
		user, _ := s.owner(job.User)
		account, qos := s.site.Setup.DefaultsFor(&user, job.Account, job.Queue)
		for _, l := range s.site.Setup.Limits {
			if l.MaxTime > 0 && l.MaxTime < limit && l.Users.Admits(job.User) && l.Queues.Admits(queue.Name) &&
				l.Accounts.Admits(account) && l.QOS.Admits(cmp.Or(job.QOS, qos)) {
				limit, from = l.MaxTime, "the most that limit "+l.Name+" allows"
				job.Time = limit
			}
		}
	}
	note := "time limit: none, as neither the job nor its partition sets one"
	if limit != cluster.Forever {
		note = fmt.Sprintf("time limit: %s, %s", units.Duration(limit), from)
	}
	job.Notes.Defaults = append(job.Notes.Defaults, note)
}

func (s *Submitter) noteRequestDefaults(notes *cluster.Notes, r request.Request) {
	note := func(format string, args ...any) {
		notes.Defaults = lists.AppendNew(notes.Defaults, fmt.Sprintf(format, args...))
	}
	queue := s.site.Queue(r.Partition)
	if r.Partition == "" && queue.Name != "" {
		note("partition: %s, the cluster's default", queue.Name)
	}
	if r.Tasks == 0 && r.TasksPerNode == 0 && r.TasksPerGPU == 0 {
		note("tasks: one on each node, sbatch's default")
	}
	if queue.Exclusive && !r.Exclusive {
		note("whole nodes: partition %s gives out no less", queue.Name)
	}
	usage, hasDefault := request.DefaultMemory(queue)
	switch {
	case r.Memory.Per != request.MemoryNotGiven && !s.site.SchedulesMemory:
		note("memory: none is held, as this cluster does not schedule memory")
	case r.Memory.Per != request.MemoryNotGiven, !hasDefault, r.AsksForGPUs() && queue.Defaults.MemPerGPU > 0:
	case usage.All:
		note("memory: all of each node's, as partition %s has no default", queue.Name)
		s.warn("with no --mem the job takes all the memory of each node, so it can share a node with no other job")
	case usage.Amount == 0:
		notes.Unmodelled = lists.AppendNew(notes.Unmodelled, "the default memory, which the capture does not give; add --mem")
	case usage.Scope == resreq.PerHost:
		note("memory: %s on each node, the default in partition %s (DefMemPerNode)", units.Size(usage.Amount), queue.Name)
	default:
		note("memory: %s for each CPU, the default in partition %s (DefMemPerCPU)", units.Size(usage.Amount), queue.Name)
	}
	if r.Memory.Per != request.MemoryNotGiven && r.Memory.Bytes == 0 {
		s.warn("a memory of 0 asks for all the memory of each node")
	}
}
