package slurm

import (
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/scenarios/slurm/internal/sbatch"
	"github.com/whypend/whypend/scenarios/source"
)

// A Submitter turns sbatch command lines into jobs for one cluster. It is not
// safe for concurrent use.
type Submitter struct{ sbatch *sbatch.Submitter }

// NewSubmitter returns a Submitter whose jobs are submitted at now.
func NewSubmitter(setup *cluster.Setup, now int64) *Submitter {
	return &Submitter{sbatch.NewSubmitter(setup, now)}
}

// Submit reads sbatch's arguments, and through readScript the files that they
// name. Whatever is well formed is accepted, even if it can never run or the
// real sbatch would refuse it, which its Notes say. The job's ID is 0.
func (s *Submitter) Submit(user string, args []string, readScript func(path string) (source.File, error)) (cluster.JobRecord, []string, error) {
	return s.sbatch.Submit(user, args, readScript)
}

// UseEnvironment makes variables such as SBATCH_PARTITION count, as they do for
// the real sbatch: over a script's options and under the command line's. It
// returns the names of those that are set.
func (s *Submitter) UseEnvironment(lookup func(name string) (string, bool)) (names []string) {
	return s.sbatch.UseEnvironment(lookup)
}

// CheckSubmitLimits notes, in a job that Submit has made, each limit on submitted jobs that it would pass. It returns them as warnings.
func CheckSubmitLimits(state *cluster.State, job *cluster.JobRecord) (warnings []string) {
	return sbatch.CheckSubmitLimits(state, job)
}

// A CommandLine is the arguments of sbatch, srun or salloc, taken apart so that options can be replaced.
type CommandLine struct{ line sbatch.CommandLine }

// ParseCommandLine reads the arguments of a program: sbatch, srun or salloc.
// If the program is "", it is srun where an option is one that sbatch lacks.
func ParseCommandLine(program string, args []string, exists func(path string) bool) (CommandLine, error) {
	line, err := sbatch.ParseCommandLine(program, args, exists)
	return CommandLine{line}, err
}

// With returns the line with more options, each in the place of those that it overrides.
func (l CommandLine) With(args ...string) (CommandLine, error) {
	line, err := l.line.With(args...)
	return CommandLine{line}, err
}

// Options returns the options that sbatch has too.
func (l CommandLine) Options() []string { return l.line.Options() }

// Args returns the arguments that make sbatch ask for the same job.
func (l CommandLine) Args() []string { return l.line.Args() }

// Words returns the whole line, as its user would type it.
func (l CommandLine) Words() []string { return l.line.Words() }
