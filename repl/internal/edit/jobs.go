package edit

import (
	"errors"
	"fmt"
	"strings"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/render"
	"github.com/whypend/whypend/repl/internal/arg"
	"github.com/whypend/whypend/repl/internal/jobname"
)

// Hold is the command hold.
func Hold(e *Edit) ([]cluster.Change, error) {
	return e.eachJob("Held", func(id cluster.JobID) cluster.Change { return cluster.HoldJob{Job: id, Hold: true} })
}

// Release is the command release.
func Release(e *Edit) ([]cluster.Change, error) {
	return e.eachJob("Released", func(id cluster.JobID) cluster.Change { return cluster.HoldJob{Job: id} })
}

// Cancel is the command cancel.
func Cancel(e *Edit) ([]cluster.Change, error) {
	return e.eachJob("Cancelled", func(id cluster.JobID) cluster.Change { return cluster.CancelJob{Job: id} })
}

// eachJob makes one change for each job that the arguments name.
func (e *Edit) eachJob(verb string, change func(cluster.JobID) cluster.Change) (changes []cluster.Change, _ error) {
	var names []string
	for _, word := range jobname.SplitIDs(e.Args) {
		ids, err := e.finder().Changeable(word)
		if err != nil {
			return nil, err
		}
		for _, id := range ids {
			changes = append(changes, change(id))
		}
		if len(ids) == 1 {
			word = render.WordsFor(e.State).Job(ids[0])
		}
		names = append(names, word)
	}
	noun := " job "
	if len(names) > 1 {
		noun = " jobs "
	}
	e.Done = verb + noun + strings.Join(names, ", ")
	return changes, nil
}

// Fault is the command fault.
func Fault(e *Edit) ([]cluster.Change, error) {
	args := e.Args
	if len(args) == 3 && args[0] == "job" {
		args = args[1:]
	}
	if len(args) != 2 {
		return nil, errors.New(`expected a job and a kind, as in "fault 104 scan"`)
	}
	id, err := jobname.ParseID(e.State, args[0])
	if err != nil {
		return nil, err
	}
	fault, err := arg.Choose("fault", args[1], cluster.FaultNames())
	if err != nil {
		return nil, err
	}
	spec, err := e.State.FindSpec(id)
	spec.Fault = cluster.Fault(fault)
	e.Done = fmt.Sprintf("Set the fault of job %s to %s", id, spec.Fault)
	return []cluster.Change{cluster.ModifyJob{Job: id, Spec: spec}}, err
}
