package avail

import (
	"slices"

	"github.com/whypend/whypend/cluster"
)

// A Loss is what preemption takes from a job.
type Loss uint8

// A job that is suspended loses only its slots.
const (
	LosesNothing Loss = iota
	LosesSlots
	LosesAll
)

// A LossTest says what a job that holds an allocation may lose, and from when on.
// Its answer must stay the same while the job runs.
type LossTest func(*cluster.Job, *cluster.Allocation) (loss Loss, from int64)

// Victims is some running jobs that may be preempted, and what each host would
// have free with all of them gone.
type Victims struct {
	state  *cluster.State
	test   LossTest
	losses []Loss // by Ref
	count  int
	free   [][]int64 // by resource, then host
	total  []int64   // by resource: what the victims give back to the cluster's totals

	exempt    []cluster.Ref // will be victims later, if they still run
	nextLapse int64         // no exemption ends before this
}

// A Change says whether any host's room, with the victims gone, has changed, and whether any has grown.
type Change struct{ Any, Gained bool }

// NewVictims returns the running jobs that pass a test.
func NewVictims(state *cluster.State, test LossTest) *Victims {
	hardware := state.Hardware()
	v := &Victims{state: state, test: test, losses: make([]Loss, state.Len()), nextLapse: cluster.Forever,
		total: make([]int64, len(hardware.Resources())), free: make([][]int64, len(hardware.Resources()))}
	for r, resource := range hardware.Resources() {
		if resource.Shared {
			continue
		}
		v.free[r] = make([]int64, (hardware.Len()+63)/64*64)
		for host := range cluster.HostID(hardware.Len()) {
			v.free[r][host] = state.Free(cluster.ResourceID(r), host)
		}
	}
	for ref, job := range state.Running() {
		if loss := v.judge(ref, job, job.Allocation); loss != LosesNothing {
			v.Set(ref, job.Allocation, loss)
		}
	}
	return v
}

// Any reports whether there is a job to preempt.
func (v *Victims) Any() bool { return v.count > 0 }

// Count follows a job that has started (+1) or stopped (-1).
func (v *Victims) Count(ref cluster.Ref, job *cluster.Job, allocation *cluster.Allocation, sign int64) Change {
	if sign < 0 {
		return v.Set(ref, allocation, LosesNothing)
	}
	return v.Set(ref, allocation, v.judge(ref, job, allocation))
}

// judge returns what a job may lose now, and remembers one that is exempt.
func (v *Victims) judge(ref cluster.Ref, job *cluster.Job, allocation *cluster.Allocation) Loss {
	loss, from := v.test(job, allocation)
	if loss == LosesNothing || from <= v.state.Now() {
		return loss
	}
	v.exempt, v.nextLapse = append(v.exempt, ref), min(v.nextLapse, from)
	return LosesNothing
}

// Lapse makes victims of the jobs whose exemptions have ended by now, and calls lapsed for each.
func (v *Victims) Lapse(lapsed func(*cluster.Allocation, Change)) {
	if v.state.Now() < v.nextLapse {
		return
	}
	exempt := v.exempt
	v.exempt, v.nextLapse = nil, cluster.Forever
	slices.Sort(exempt)
	for _, ref := range slices.Compact(exempt) {
		job := v.state.Job(ref)
		if !job.OnHosts() {
			continue
		}
		if loss := v.judge(ref, job, job.Allocation); loss != LosesNothing {
			lapsed(job.Allocation, v.Set(ref, job.Allocation, loss))
		}
	}
}

// Set says what a job loses, whatever the test says.
func (v *Victims) Set(ref cluster.Ref, allocation *cluster.Allocation, loss Loss) (change Change) {
	if was, is := v.losses[ref] != LosesNothing, loss != LosesNothing; is && !was {
		v.addToTotals(allocation, +1)
	} else if was && !is {
		v.addToTotals(allocation, -1)
	}
	v.losses[ref] = loss
	for _, share := range allocation.Shares {
		for _, r := range allocation.Resources {
			before, free := v.free[r][share.Host], v.freeAt(r, share.Host, -cluster.Forever)
			change.Any, change.Gained = change.Any || free != before, change.Gained || free > before
			v.free[r][share.Host] = free
		}
	}
	return change
}

func (v *Victims) addToTotals(allocation *cluster.Allocation, sign int64) {
	v.count += int(sign)
	if v.state.Setup().Policy.Preempt.Ranked() {
		return // Slurm preempts no one for a licence
	}
	for r := range v.total {
		v.total[r] += sign * allocation.Total(cluster.ResourceID(r))
	}
}

// freeAt returns what a host has free with the victims gone, and the jobs whose deadlines have come by a time.
// Slurm's plans, which keep whole hosts, never count on the end of a job that they count as suspended.
func (v *Victims) freeAt(r cluster.ResourceID, host cluster.HostID, at int64) int64 {
	free, released := v.state.Free(r, host), int64(0)
	for tenant := range v.state.Tenants(host) {
		loss := v.losses[tenant.Job]
		if loss == LosesNothing && tenant.Deadline > at && len(v.state.SuspendedJobs()) == 0 {
			continue
		}
		job := v.state.Job(tenant.Job)
		amount := job.Allocation.Amount(int(tenant.Share), r)
		switch {
		case loss != LosesNothing && r == cluster.Slots:
			free += amount - job.GivenUp(int(tenant.Share))
		case loss == LosesAll:
			free += amount
		case tenant.Deadline <= at && (loss == LosesNothing || v.state.Setup().Policy.Keep == cluster.KeepAmounts):
			released += amount
		}
		if loss == LosesNothing && r == cluster.Slots {
			released -= owedTo(job, tenant)
		}
	}
	return free + max(0, released)
}

// FreeNow is what each host has free now: as the state has it, or with some victims gone.
type FreeNow struct {
	State   *cluster.State
	Victims *Victims // may be nil
}

// On returns what a host has free of a resource.
func (f FreeNow) On(r cluster.ResourceID, host cluster.HostID) int64 {
	if f.Victims != nil {
		return f.Victims.free[r][host]
	}
	return f.State.Free(r, host)
}

// Block returns On for the 64 hosts of one word of a host set, for reading only.
func (f FreeNow) Block(r cluster.ResourceID, word int) *[64]int64 {
	if f.Victims != nil {
		return (*[64]int64)(f.Victims.free[r][word*64:])
	}
	return f.State.FreeBlock(r, word)
}
