package repl

import (
	"os"
	"slices"
	"strings"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/scenarios/lsf"
	"github.com/whypend/whypend/scenarios/slurm"
	"github.com/whypend/whypend/scenarios/source"
)

// A submitter is sbatch or bsub.
type submitter interface {
	UseEnvironment(lookup func(name string) (string, bool)) []string
	Submit(user string, args []string, readScript func(path string) (source.File, error)) (cluster.JobRecord, []string, error)
}

func submitToSlurm(e *edit) ([]cluster.Change, error) {
	return e.submit(slurm.NewSubmitter(e.state.Setup(), e.state.Now()), cluster.Slurm)
}

func submitInteractive(e *edit) ([]cluster.Change, error) {
	line, err := slurm.ParseCommandLine("srun", e.args, existsIn(e.dir))
	if err != nil {
		return nil, err
	}
	e.args = line.Args()
	return submitToSlurm(e)
}

// submitAndAnswer is for the command line, where no why can follow. JSON stays one object for one command.
func (s *Shell) submitAndAnswer(r request) error {
	if r.json {
		return s.execute(r)
	}
	if err := s.readSource(r.settings, &s.untold); err != nil {
		return err
	}
	if err := s.execute(r); err != nil {
		return err
	}
	return s.executeWords([]string{"why", "last"})
}

func submitToLSF(e *edit) ([]cluster.Change, error) {
	return e.submit(lsf.NewSubmitter(e.state.Setup(), e.state.Now(), e.state.JobsNamed), cluster.LSF)
}

func (e *edit) submit(command submitter, scheduler cluster.Scheduler) ([]cluster.Change, error) {
	if e.hasEnvironment && e.state.Setup().Origin.Scheduler == scheduler {
		// A capture may be another site's, and must give the same answer in any shell.
		if names := command.UseEnvironment(os.LookupEnv); len(names) > 0 && !e.live {
			command.UseEnvironment(func(string) (string, bool) { return "", false })
			e.warnings = append(e.warnings, "not read, as this is no live cluster: "+strings.Join(names, ", "))
		}
	}
	record, warnings, err := command.Submit(e.user, e.args, func(path string) (source.File, error) { return source.Read(resolve(e.dir, path)) })
	if err != nil {
		return nil, err
	}
	e.warnings = append(e.warnings, warnings...)
	if scheduler == cluster.Slurm && e.state.Setup().Origin.Scheduler == cluster.Slurm {
		record.After = e.withoutGoneJobs(record.After)
	}
	if scheduler == cluster.Slurm {
		e.warnings = append(e.warnings, slurm.CheckSubmitLimits(e.state, &record)...)
	}
	record.Hold = record.Hold || len(record.Notes.Refused) > 0
	return []cluster.Change{cluster.AddJob{Record: record}}, nil
}

// withoutGoneJobs drops each after and afterany on a job that is not listed, which Slurm takes to have ended.
func (e *edit) withoutGoneJobs(after *cluster.Dependency) *cluster.Dependency {
	if after == nil {
		return nil
	}
	waits := slices.DeleteFunc(slices.Clone(after.Conditions), func(c cluster.Condition) bool {
		_, err := e.state.Find(c.Job)
		gone := err != nil && (c.Kind == cluster.AfterAny || c.Kind == cluster.AfterStart)
		if gone {
			e.warnings = append(e.warnings, "job "+c.Job.String()+" is not listed, so Slurm takes it to have ended")
		}
		return gone
	})
	if len(waits) == 0 || after.Either && len(waits) < len(after.Conditions) {
		return nil
	}
	return &cluster.Dependency{Conditions: waits, Either: after.Either}
}
