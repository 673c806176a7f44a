package alloc_test

import (
	"fmt"
	"testing"

	"github.com/whypend/whypend/alloc/sched"
	"github.com/whypend/whypend/alloc/sim"
	"github.com/whypend/whypend/cluster"
)

// sharingWorld is a world whose jobs share hosts, sockets, GPUs and reservations, and have deadlines and shortest time limits.
func (d dice) sharingWorld() cluster.Description {
	w := d.world()
	w.Resources = append(w.Resources, cluster.Resource{Name: "shard", Shards: true})
	for i := range w.Hosts {
		host := &w.Hosts[i]
		gpus := host.Total[2].Value
		host.Sockets, host.SocketGPUs, host.ReadyAt = 2, []int{int(gpus / 2), int(gpus / 2)}, oneOf[int64](d, 0, 0, 0, hour)
		host.Total = append(host.Total, cluster.Amount{Resource: "shard", Value: 4 * gpus})
	}
	w.Queues[0].Sharing = cluster.Sharing{JobsPerSlot: oneOf(d, 0, 0, 2), OnRequest: d.chance(30), SocketSlots: oneOf(d, 0, 0, 0, 6)}
	w.Queues[1].Sharing.ExclusiveUser = d.chance(30)
	w.Reservations = append(w.Reservations, oneOf(d,
		cluster.Reservation{Hosts: "h000", Slots: 2}, cluster.Reservation{Hosts: "h[000-001]", Magnetic: true},
		cluster.Reservation{Hosts: "h000", Flexible: true}, cluster.Reservation{Hosts: "h000", Ahead: 2 * hour},
		cluster.Reservation{Shared: []cluster.Amount{{Resource: "tool", Value: 2}}}))
	last := &w.Reservations[len(w.Reservations)-1]
	last.Name, last.Start, last.End, last.Users = "lab", oneOf[int64](d, 0, hour), 6*hour, cluster.Names{"ana"}
	var asks []cluster.Ask
	for _, text := range []string{"rusage[gpu=1/host] span[hosts=1:block=2] place[bind]", "span[hosts=1] place[socket=2]", "rusage[shard=3/host] span[hosts=1]"} {
		asks = append(asks, cluster.Ask{MinSlots: 2 + 2*d.IntN(2), Req: parse(d.tb, &w.Setup, text)})
	}
	for i := range w.Jobs {
		job := &w.Jobs[i]
		if d.chance(30) {
			job.Ask = oneOf(d, asks...)
		}
		if job.User == "ana" && d.chance(30) {
			job.Reservation = "lab"
		}
		job.ExclusiveUser, job.Oversubscribe = d.chance(8), d.chance(30)
		job.TimeMin, job.FinishBy = oneOf[int64](d, 0, 0, 0, 1800), oneOf[int64](d, 0, 0, 0, 0, 6*hour)
	}
	return w
}

func TestShortCutsChangeNoScheduleWhereJobsShare(t *testing.T) {
	eachSeed(t, 100, func(t *testing.T, d dice) { sameWithoutShortCuts(t, d, d.sharingWorld()) })
}

func TestJobsThatShareKeepEveryRule(t *testing.T) {
	eachSeed(t, 100, func(t *testing.T, d dice) {
		state := load(t, d.sharingWorld())
		eachSession(t, d, state, sched.Observer{}, func(*sim.Clock) {
			for host := range cluster.HostID(state.Hardware().Len()) {
				if fault := (reference{state}).sharingFault(host); fault != "" {
					t.Fatalf("at %d, on host %d: %s", state.Now(), host, fault)
				}
			}
		})
	})
}

// sharingFault says which rule the jobs on a host break, if any.
func (r reference) sharingFault(id cluster.HostID) string {
	w := r.state.Hardware()
	host, total := w.Host(id), w.Total(cluster.Slots, id)
	users, alone, shards := map[string]bool{}, false, map[int]int{}
	var slots, gpus int64
	for tenant := range r.state.Tenants(id) {
		job := r.state.Job(tenant.Job)
		spec, share := job.Spec, int(tenant.Share)
		queue := &r.state.Setup().Queues[r.state.QueueIndex(job.Allocation.Queue)]
		users[spec.User], alone = true, alone || spec.ExclusiveUser || queue.Sharing.ExclusiveUser
		held := job.Allocation.Amount(share, cluster.Slots) - job.GivenUp(share)
		slots, gpus = slots+held, gpus+job.Allocation.Amount(share, cluster.GPU)
		for gpu, count := range job.Allocation.Binding(share).Shards {
			if count > 0 {
				shards[gpu] += count
			}
			if shards[gpu] > 4 {
				return "a GPU gives more shards than it has"
			}
		}
		switch {
		case held > total:
			return fmt.Sprint("job ", spec.ID, " holds a slot twice")
		case job.Start < host.ReadyAt:
			return fmt.Sprint("job ", spec.ID, " started before the host was ready")
		case job.Growing != nil || job.HasNotice: // preemption has moved its end
		case spec.FinishBy != 0 && job.Deadline > spec.FinishBy:
			return fmt.Sprint("job ", spec.ID, " may run past its deadline")
		case job.Deadline-job.Start < spec.LeastTime() || job.Deadline-job.Start > spec.Time:
			return fmt.Sprint("job ", spec.ID, " has a time limit that it did not ask for")
		}
	}
	switch {
	case alone && len(users) > 1:
		return "a job that wants the host for its user runs beside another's"
	case slots > total*int64(max(1, r.state.Setup().Queues[0].Sharing.JobsPerSlot)):
		return "slots are given out too often"
	case gpus+int64(len(shards)) > w.Total(cluster.GPU, id):
		return "a GPU is held both whole and in shards"
	}
	return ""
}
