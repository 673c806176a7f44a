package shard

import (
	"fmt"
	"io"
	"strings"

	"github.com/whypend/whypend/scenarios/source"
)

// MaxTasks is the highest array index that Slurm takes, unless a site raises MaxArraySize.
const MaxTasks = 1000

// An Array is a Slurm job array with a task for each shard of a sweep.
type Array struct {
	Shards       int
	Dir, Program string
	Flags        []string
	Commands     []string // whypend's; the sweep is the last, and lacks only its --shard
}

const arrayScript = `#!/bin/sh
#SBATCH --job-name=whypend-sweep
#SBATCH --array=1-%[1]d
#SBATCH --output=whypend-sweep-%%A_%%a.log

# Give sbatch your site's partition, account and time limit. A task that is
# submitted again, as by sbatch --array=2,5, keeps the rows that it had finished.
cd %[2]s || exit 2
exec %[3]s --workers "${SLURM_CPUS_PER_TASK:-1}" \
  -c %[4]s" --shard $SLURM_ARRAY_TASK_ID/%[1]d"
`

// Write writes the job's script.
func (a Array) Write(w io.Writer) error {
	program := source.Join(append([]string{a.Program}, a.Flags...)...)
	_, err := fmt.Fprintf(w, arrayScript, a.Shards, source.Join(a.Dir), program, source.Join(strings.Join(a.Commands, "; ")))
	return err
}
