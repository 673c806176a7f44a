// Package commands spells a fix as the commands of the real scheduler. It gives
// none where it cannot be sure that they do the same as the fix, and no more.
package commands

import (
	"fmt"
	"slices"

	"github.com/whypend/whypend/alloc/explain"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/render"
)

// A Fix is a change that was simulated for a job, with the cluster before and after it.
type Fix struct {
	explain.Fix
	Before, After *cluster.State
	Job           cluster.Ref
	Real          bool // the real scheduler knows the job
}

// Advice is what a user would type. It is empty unless it covers every step.
type Advice struct {
	Lines      []string
	SubmitWith []string // phrases: the options to give, then those to leave out
	// Unaskable says that no options of sbatch ask for the job as the fix leaves it.
	Unaskable bool
	// Request, if not nil, is what the lines really ask for: less than the fix, where CPUs or memory go by the GPU.
	Request *cluster.Request
}

// Advice spells the fix for the cluster's scheduler.
func (f Fix) Advice() Advice {
	switch scheduler := f.After.Setup().Origin.Scheduler; {
	case f.wanted().Queue == nil:
	case scheduler == cluster.Slurm:
		return f.forSlurm()
	case scheduler == cluster.LSF:
		return f.forLSF()
	}
	return Advice{}
}

func (f Fix) spec() *cluster.JobSpec { return f.After.Job(f.Job).Spec }

// wanted is the job's request as the fix leaves it.
func (f Fix) wanted() *cluster.Request { return f.After.Requests(&f.spec().Ask)[0] }

func (f Fix) given() []string {
	if notes := f.Before.Job(f.Job).Spec.Notes; notes != nil {
		return notes.Options
	}
	return nil
}

func (f Fix) has(actions ...explain.Action) bool {
	return slices.ContainsFunc(f.Steps, func(s explain.Step) bool { return slices.Contains(actions, s.Action) })
}

// changesOwnJob reports whether a step that has a command of its own is about the job itself.
func (f Fix) changesOwnJob(s explain.Step) bool {
	return s.Action == explain.RaiseThrottle || s.Action == explain.RaisePriority ||
		s.Action == explain.Release && s.Subject == f.subject().String()
}

// IsListed reports whether the real scheduler knows a job. One that was
// submitted here has an id that may be another job's there.
func IsListed(state *cluster.State, spec *cluster.JobSpec) bool {
	return spec.Notes != nil && spec.Notes.Reason != "" || spec.Submit < state.Began()
}

// changesUnlisted reports whether a step changes, releases or cancels another job that the real scheduler does not know.
func (f Fix) changesUnlisted(s explain.Step) bool {
	return slices.ContainsFunc(f.Changes, func(change cluster.Change) bool {
		switch change := change.(type) {
		case cluster.ModifyJob:
			return (s.Action == explain.LowerOwn || s.Action == explain.ThrottleOwn) && f.isAnotherUnlisted(change.Job)
		case cluster.HoldJob:
			return s.Action == explain.Release && s.Subject == change.Job.String() && f.isAnotherUnlisted(change.Job)
		case cluster.CancelJob:
			return s.Action == explain.CancelJobs && f.isAnotherUnlisted(change.Job)
		}
		return false
	})
}

func (f Fix) isAnotherUnlisted(id cluster.JobID) bool {
	ref, err := f.Before.FindOne(id)
	if err != nil || id.Number == f.spec().ID {
		return false
	}
	job := f.Before.Job(ref)
	ranInTheInput := job.Allocation != nil && job.Session == 0
	return !ranInTheInput && !IsListed(f.Before, job.Spec)
}

// subject returns the job's id, or that of its array if the fix changes all of that.
func (f Fix) subject() cluster.JobID {
	id := f.Before.Job(f.Job).ID()
	changesOne := slices.ContainsFunc(f.Changes, func(change cluster.Change) bool {
		modify, _ := change.(cluster.ModifyJob)
		hold, _ := change.(cluster.HoldJob)
		return modify.Job == id || hold.Job == id
	})
	if changesOne {
		return id
	}
	return cluster.WholeJob(id.Number)
}

// target names the job in a command. The function element spells some of an array's indexes as the scheduler does.
// Elements that run are left out, since a shorter time limit would end them.
func (f Fix) target(element func(array int64, indexes string) string) string {
	id := f.Before.Job(f.Job).ID()
	if id.Element == cluster.NoElement {
		return id.String()
	}
	var waiting []int32
	running := false
	for ref := range f.Before.Elements(cluster.WholeJob(id.Number)) {
		job := f.Before.Job(ref)
		if job.State == cluster.Pending {
			waiting = append(waiting, job.ID().Element)
		}
		running = running || job.State != cluster.Pending && !job.Ended()
	}
	slices.Sort(waiting)
	switch {
	case f.subject() == id:
		return element(id.Number, fmt.Sprint(id.Element))
	case running:
		return element(id.Number, render.Ranges(waiting))
	}
	return fmt.Sprint(id.Number)
}

func (f Fix) cancelled() (ids []string) {
	for _, change := range f.Changes {
		if cancel, ok := change.(cluster.CancelJob); ok {
			ids = append(ids, cancel.Job.String())
		}
	}
	return ids
}

// inUse reports whether a job runs or waits in a reservation. Slurm then refuses to delete it, and LSF ends the job.
func (f Fix) inUse(reservation string) bool {
	for _, job := range f.Before.Jobs() {
		if job.Spec.Reservation == reservation && !job.Ended() {
			return true
		}
	}
	return false
}

// everyResumed reports whether all the hosts that the fix puts back in service pass a test.
func (f Fix) everyResumed(test func(*cluster.Host) bool) bool {
	hardware := f.Before.Hardware()
	for _, change := range f.Changes {
		put, _ := change.(cluster.PutHosts)
		for _, host := range put.Hosts {
			if id, err := hardware.FindHost(host.Name); err == nil && !test(hardware.Host(id)) {
				return false
			}
		}
	}
	return true
}
