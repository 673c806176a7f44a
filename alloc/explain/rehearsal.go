package explain

import (
	"sync"

	"github.com/whypend/whypend/alloc"
	"github.com/whypend/whypend/alloc/internal/forecast"
	"github.com/whypend/whypend/cluster"
)

// A rehearsal is the trial session, stopped at a job's turn with the promises to
// the jobs ahead in place. It tries other requests for that job at the cost of one
// decision each, where a session on a deep queue costs thousands.
//
// It is only a guide. A changed job may stand elsewhere in line, so a real session confirms what it finds.
type rehearsal struct {
	mutex     sync.Mutex // searches run side by side
	allocator *alloc.Allocator
	job       cluster.Ref
	was       *cluster.JobSpec // the job before any change
}

// newRehearsal takes over the inquiry's trial session. It returns nil where sessions are cheap enough.
func (in *inquiry) newRehearsal() *rehearsal {
	if !forecast.IsBudgeted(in.state, in.options) || in.options.Filter != nil {
		return nil
	}
	return &rehearsal{allocator: in.clock.Allocator(), job: in.subject, was: in.state.Job(in.subject).Spec}
}

// covers reports whether some changes, which give the job a spec, touch only what it asks of the hosts.
func (r *rehearsal) covers(changes []cluster.Change, spec *cluster.JobSpec) bool {
	if r == nil {
		return false
	}
	for _, change := range changes {
		if modify, ok := change.(cluster.ModifyJob); !ok || modify.Job.Number != r.was.ID {
			return false
		}
	}
	return spec.Queue == r.was.Queue && spec.Owner() == r.was.Owner() && spec.Reservation == r.was.Reservation &&
		spec.Priority == r.was.Priority && spec.Nice == r.was.Nice
}

func (r *rehearsal) fits(spec *cluster.JobSpec) bool {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	state := r.allocator.State()
	if _, err := state.Apply(cluster.ModifyJob{Job: state.Job(r.job).ID(), Spec: *spec}); err != nil {
		return false
	}
	return !r.allocator.Gated(r.job) && r.allocator.DecidePreempting(r.job, alloc.NoFaults).Stop == alloc.Placed
}
