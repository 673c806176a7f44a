package slurm

import (
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/scenarios/slurm/internal/edit"
)

// An Edit is what a line of scontrol or sacctmgr would do to a cluster.
type Edit struct {
	Changes  []cluster.Change
	Warnings []string
	Done     string // as in "Updated job 7"
}

// A JobFinder returns the jobs and elements that a list of ids names.
type JobFinder func(ids string) ([]cluster.Ref, error)

// Scontrol reads the arguments of scontrol: hold, release, and the update,
// creation or deletion of a job, nodes, a partition or a reservation.
func Scontrol(state *cluster.State, args []string, find JobFinder) (Edit, error) {
	result, err := edit.Scontrol(state, args, edit.JobFinder(find))
	return Edit(result), err
}

// Sacctmgr reads the arguments of sacctmgr modify: the limits, the shares or
// the priority of a QOS, an account or a user.
func Sacctmgr(state *cluster.State, args []string) (Edit, error) {
	result, err := edit.Sacctmgr(state, args)
	return Edit(result), err
}
