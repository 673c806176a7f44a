package explain

import (
	"slices"

	"github.com/whypend/whypend/alloc"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/trace"
)

// missesDeadline reports whether a forecast has run past a job's last start and
// left it waiting. What no listed job holds may come free in time, so that leaves it open.
func (in *inquiry) missesDeadline(ref cluster.Ref, f future) bool {
	spec := in.state.Job(ref).Spec
	if spec.FinishBy == 0 || f.state == nil {
		return false
	}
	return in.state.Now() > spec.LastStart() || f.state.Now() > spec.LastStart() && !hasUnlistedUse(in.state.Setup())
}

// withDeadline puts the deadline before the obstacles that make a job miss it.
func (in *inquiry) withDeadline(p Prospect, obstacles []Obstacle) []Obstacle {
	if p.Cause != Deadline || causeOf(obstacles) == Deadline {
		return obstacles
	}
	return slices.Insert(obstacles, 0, Obstacle{Cause: Deadline, Never: true, Reasons: []trace.Reason{alloc.Deadline(in.state.Job(p.Job).Spec)}})
}
