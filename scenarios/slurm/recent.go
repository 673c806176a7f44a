package slurm

import (
	"slices"
	"strings"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/units"
	"github.com/whypend/whypend/scenarios/slurm/internal/record"
	"github.com/whypend/whypend/scenarios/slurm/internal/values"
	"github.com/whypend/whypend/scenarios/source"
)

// RecentFile is where a capture keeps the output of RecentCommand.
const RecentFile = "recent.txt"

// RecentCommand is the query for one user's jobs of some names that ran to an end in
// the last two weeks. It lists their steps too, since only those have a peak of memory.
func RecentCommand(user string, names ...string) (command source.Command, worthRunning bool) {
	names = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name == "" || strings.ContainsAny(name, `,|"'`) })
	args := sacctArgs("-P", "--user="+user, "--name="+strings.Join(names, ","), "--state=CD,TO,OOM",
		"-S", "now-14days", "-E", "now", "-o", strings.Join(recentLayout().Keys, ","))
	return source.Command{File: RecentFile, Args: args}, user != "" && len(names) > 0
}

// PendingNames returns the names of a user's pending jobs in a capture, twenty at most.
func PendingNames(folder source.Folder, user string) (names []string) {
	const most = 20
	c, err := parseCapture(folder)
	if err != nil {
		return nil
	}
	for _, job := range c.jobs {
		name := job.Get("JobName", "Name")
		if job.Get("JobState") == "PENDING" && values.WithoutID(job.Get("UserId")) == user && len(names) < most && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// ReadRecent returns the most that a user's jobs of one name used.
func ReadRecent(file source.File, user, name string) (runs cluster.RecentRuns, err error) {
	rows, err := record.Parse(recentLayout(), &file)
	wanted := false // a job's steps follow it, and count if it does
	for _, row := range rows {
		isStep := strings.Contains(row.Name(), ".")
		if !isStep {
			wanted = row.Get("User") == user && row.Get("JobName") == name
		}
		if !wanted {
			continue
		}
		runs.Mem = max(runs.Mem, peakMemory(row))
		if !isStep {
			elapsed := row.Duration("Elapsed")
			busy, _, _ := strings.Cut(row.Get("TotalCPU"), ".")
			runs.Count, runs.Time = runs.Count+1, max(runs.Time, elapsed)
			if elapsed >= values.Minute && elapsed < cluster.Forever {
				runs.Slots = max(runs.Slots, (row.Read(values.ParseDuration, "TotalCPU", busy)+elapsed/2)/elapsed)
			}
		}
		if row.Err != nil {
			return cluster.RecentRuns{}, file.Errorf(row.Line, "job %.40s: %w", row.Name(), row.Err)
		}
	}
	return runs, err
}

// peakMemory returns what a job or a step used on one node. MaxRSS is that of one task, so the
// sum over the tasks counts too. A job that ran out of memory needed all that it had.
func peakMemory(row *record.Record) int64 {
	bytes := func(text string) (int64, error) { return units.ParseSize(text, 1) }
	memoryIn := func(key string) int64 {
		return row.Read(bytes, key, values.Lookup(row.Get(key), "mem")) / max(1, row.Count("NNodes"))
	}
	peak := max(row.Read(bytes, "MaxRSS", row.Get("MaxRSS")), memoryIn("TRESUsageInTot"))
	if strings.HasPrefix(row.Get("State"), "OUT_OF_ME") {
		peak = max(peak, memoryIn("AllocTRES"))
	}
	return peak
}
