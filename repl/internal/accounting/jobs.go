package accounting

import (
	"context"
	"errors"
	"os"
	"slices"
	"time"

	"github.com/whypend/whypend/alloc"
	"github.com/whypend/whypend/alloc/explain"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/scenarios"
	"github.com/whypend/whypend/scenarios/live"
	"github.com/whypend/whypend/scenarios/slurm"
	"github.com/whypend/whypend/scenarios/source"
)

// This file asks about single jobs.

// ErrNone says that a source has no accounting to ask.
var ErrNone = errors.New("this snapshot has no accounting; capture with --history 7d")

// StageAsking is the stage of a task that waits for the real scheduler.
const StageAsking = "ask the scheduler"

// files returns the capture if it has a history, else the output of some commands of the live Slurm.
func (r Reader) files(commands ...source.Command) (source.Folder, error) {
	switch {
	case r.HasOwnHistory():
		return scenarios.ReadCapture(r.Source)
	case !r.IsLive():
		return nil, ErrNone
	}
	r.Task.Stage(StageAsking)
	defer r.Task.Stage("history")
	folder, _, err := live.Capture(r.Context, commands)
	return folder, err
}

// Find looks a job up by its id.
func (r Reader) Find(id cluster.JobID) (job cluster.AccountedJob, found bool, err error) {
	folder, err := r.files(slurm.AccountedCommand(id))
	if err != nil {
		return job, false, err
	}
	return slurm.FindAccounted(folder, id)
}

// Hindsight rebuilds the cluster at some moments of a job's wait, and finds what held the job at each.
func (r Reader) Hindsight(job cluster.AccountedJob, options alloc.Options) (*explain.Hindsight, error) {
	moments := explain.MomentsOfWait(job.Eligible, job.Start)
	folder, err := r.files(slurm.MomentsCommands(moments)...)
	if err != nil {
		return nil, err
	}
	history, warning, err := slurm.HistoryAt(folder, job.Number, moments)
	if err != nil {
		return nil, err
	}
	if warning != "" {
		r.Warn(warning)
	}
	for i := range moments {
		moments[i] -= history.Origin.Epoch
	}
	options.Filter = nil // the extender judges today's jobs
	return explain.Reconstruct(history, job.Number, moments, options)
}

// Recent returns the recent runs of a job: those with its user and its name.
// They only refine advice, so a file that cannot be read is a warning.
func (r Reader) Recent(spec *cluster.JobSpec) (runs cluster.RecentRuns) {
	folder, err := r.recentFiles(spec)
	if file, found := folder.Find(slurm.RecentFile); found {
		runs, err = slurm.ReadRecent(file, spec.User, spec.Name)
	}
	if err != nil {
		r.Warn("the fixes do not know what recent jobs used: " + err.Error())
	}
	return runs
}

// recentFiles returns some files, of which one may list recent jobs.
func (r Reader) recentFiles(spec *cluster.JobSpec) (source.Folder, error) {
	if r.State.Setup().Origin.Scheduler != cluster.Slurm {
		return nil, nil
	}
	if r.IsLive() {
		return AskRecent(r.Context, spec.User, spec.Name), nil
	}
	switch info, _ := os.Stat(r.Source); { // an example is no file
	case info != nil && info.IsDir():
		return source.ReadFolder(r.Source, []string{slurm.RecentFile})
	case info != nil && info.Mode().IsRegular():
		return scenarios.ReadCapture(r.Source)
	}
	return nil, nil
}

// AskRecent asks the live Slurm for a user's recent jobs of some names, and returns the file that
// a capture keeps them in. It returns nothing if the site keeps no accounts, or is slow to answer.
func AskRecent(ctx context.Context, user string, names ...string) source.Folder {
	const patience = 3 * time.Second
	command, worthRunning := slurm.RecentCommand(user, names...)
	if !worthRunning {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	folder, _, _ := live.Capture(ctx, []source.Command{command})
	return slices.DeleteFunc(folder, func(file source.File) bool { return file.Name != slurm.RecentFile })
}
