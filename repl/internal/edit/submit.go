package edit

import (
	"os"
	"slices"
	"strings"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/repl/internal/arg"
	"github.com/whypend/whypend/scenarios/lsf"
	"github.com/whypend/whypend/scenarios/slurm"
	"github.com/whypend/whypend/scenarios/source"
)

// Sbatch is the command sbatch.
func Sbatch(e *Edit) ([]cluster.Change, error) { return e.submit(cluster.Slurm, e.Args) }

// Bsub is the command bsub.
func Bsub(e *Edit) ([]cluster.Change, error) { return e.submit(cluster.LSF, e.Args) }

// Srun is the commands srun and salloc.
func Srun(e *Edit) ([]cluster.Change, error) {
	line, err := slurm.ParseCommandLine("srun", e.Args, arg.ExistsIn(e.Dir))
	if err != nil {
		return nil, err
	}
	return e.submit(cluster.Slurm, line.Args())
}

func (e *Edit) submit(scheduler cluster.Scheduler, args []string) ([]cluster.Change, error) {
	record, err := e.Submitter(scheduler)(args)
	if err != nil {
		return nil, err
	}
	return []cluster.Change{cluster.AddJob{Record: record}}, nil
}

// Submitter returns a function that makes a job of the arguments of sbatch or,
// for LSF, of bsub. It may be called many times, and adds to the Edit's warnings.
func (e *Edit) Submitter(scheduler cluster.Scheduler) func(args []string) (cluster.JobRecord, error) {
	program := e.program(scheduler)
	readScript := func(path string) (source.File, error) { return source.Read(arg.Path(e.Dir, path)) }
	return func(args []string) (cluster.JobRecord, error) {
		record, warnings, err := program.Submit(e.User, args, readScript)
		if err != nil {
			return cluster.JobRecord{}, err
		}
		e.Warnings = append(e.Warnings, warnings...)
		if scheduler == cluster.Slurm {
			if e.State.Setup().Origin.Scheduler == cluster.Slurm {
				record.After = e.withoutGoneJobs(record.After)
			}
			e.Warnings = append(e.Warnings, slurm.CheckSubmitLimits(e.State, &record)...)
		}
		// A job that the scheduler would refuse is held: it must not run, but why can say what is wrong with it.
		record.Hold = record.Hold || len(record.Notes.Refused) > 0
		return record, nil
	}
}

// A program is sbatch or bsub.
type program interface {
	UseEnvironment(lookup func(name string) (string, bool)) []string
	Submit(user string, args []string, readScript func(path string) (source.File, error)) (cluster.JobRecord, []string, error)
}

func (e *Edit) program(scheduler cluster.Scheduler) (p program) {
	setup := e.State.Setup()
	if scheduler == cluster.LSF {
		p = lsf.NewSubmitter(setup, e.State.Now(), e.State.JobsNamed)
	} else {
		p = slurm.NewSubmitter(setup, e.State.Now())
	}
	if e.HasEnvironment && setup.Origin.Scheduler == scheduler {
		// A capture may be another site's, and must give the same answer in any shell.
		// There the variables are looked up only to name them in a warning.
		if names := p.UseEnvironment(os.LookupEnv); len(names) > 0 && !e.Live {
			p.UseEnvironment(func(string) (string, bool) { return "", false })
			e.Warnings = append(e.Warnings, "not read, as this is no live cluster: "+strings.Join(names, ", "))
		}
	}
	return p
}

// withoutGoneJobs drops each after and afterany on a job that is not listed, which Slurm takes to have ended.
func (e *Edit) withoutGoneJobs(after *cluster.Dependency) *cluster.Dependency {
	if after == nil {
		return nil
	}
	waits := slices.DeleteFunc(slices.Clone(after.Conditions), func(c cluster.Condition) bool {
		_, err := e.State.Find(c.Job)
		gone := err != nil && (c.Kind == cluster.AfterAny || c.Kind == cluster.AfterStart)
		if gone {
			e.Warnings = append(e.Warnings, "job "+c.Job.String()+" is not listed, so Slurm takes it to have ended")
		}
		return gone
	})
	if len(waits) == 0 || after.Either && len(waits) < len(after.Conditions) {
		return nil
	}
	return &cluster.Dependency{Conditions: waits, Either: after.Either}
}
