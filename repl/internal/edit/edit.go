// Package edit turns the words of a command, such as sbatch, hold or modify,
// into changes to a cluster. It only reads the state: the caller applies the
// changes, to the simulation or to the copy that whatif, compare or sweep tries.
package edit

import (
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/repl/internal/jobname"
	"github.com/whypend/whypend/scenarios/slurm"
)

// A Command makes the changes that an Edit's arguments ask for.
type Command func(*Edit) ([]cluster.Change, error)

// An Edit is what a Command reads, and what it has to say afterwards.
type Edit struct {
	State *cluster.State
	Args  []string // at least as many as the command's row demands
	User  string
	Dir   string // that relative paths start from
	// HasEnvironment is false in a transcript, which must not depend on variables such as SBATCH_PARTITION.
	HasEnvironment bool
	// Live says that the cluster is the one that those variables are meant for.
	Live bool

	Warnings []string
	Done     string // what was done, as a sentence without its full stop; unused if a job was added
}

func (e *Edit) finder() jobname.Finder { return jobname.Finder{State: e.State, User: e.User} }

// Scontrol is the command scontrol.
func Scontrol(e *Edit) ([]cluster.Change, error) {
	return e.adopt(slurm.Scontrol(e.State, e.Args, func(ids string) (refs []cluster.Ref, _ error) {
		for _, word := range jobname.SplitIDs([]string{ids}) {
			named, err := e.finder().All(word)
			if err != nil {
				return nil, err
			}
			refs = append(refs, named...)
		}
		return refs, nil
	}))
}

// Sacctmgr is the command sacctmgr.
func Sacctmgr(e *Edit) ([]cluster.Change, error) { return e.adopt(slurm.Sacctmgr(e.State, e.Args)) }

func (e *Edit) adopt(made slurm.Edit, err error) ([]cluster.Change, error) {
	e.Done, e.Warnings = made.Done, made.Warnings
	return made.Changes, err
}
