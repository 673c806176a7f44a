package slurm

import (
	"slices"
	"strings"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/units"
	"github.com/whypend/whypend/scenarios/internal/scontrol"
	"github.com/whypend/whypend/scenarios/source"
)

// RecentFile is where a capture keeps the output of RecentCommand.
const RecentFile = "recent.txt"

func recentLayout() *layout {
	return layout{noun: "job", command: "sacct -P",
		keys:    strings.Fields("JobIDRaw User State Elapsed NNodes AllocTRES TotalCPU MaxRSS TRESUsageInTot JobName"),
		isTable: true, Format: scontrol.Format{Required: []string{"JobIDRaw", "User", "JobName"}},
	}.indexed()
}

// RecentCommand is the query for one user's jobs of some names that ran to an end in
// the last two weeks. It lists their steps too, since only those have a peak of memory.
func RecentCommand(user string, names ...string) (command source.Command, worthRunning bool) {
	names = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name == "" || strings.ContainsAny(name, `,|"'`) })
	args := sacctArgs("-P", "--user="+user, "--name="+strings.Join(names, ","), "--state=CD,TO,OOM",
		"-S", "now-14days", "-E", "now", "-o", strings.Join(recentLayout().keys, ","))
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
		name := job.get("JobName", "Name")
		if job.get("JobState") == "PENDING" && withoutID(job.get("UserId")) == user && len(names) < most && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// ReadRecent returns the most that a user's jobs of one name used.
func ReadRecent(file source.File, user, name string) (runs cluster.RecentRuns, err error) {
	rows, err := parseRecords(recentLayout(), &file)
	wanted := false // a job's steps follow it, and count if it does
	for _, row := range rows {
		isStep := strings.Contains(row.name(), ".")
		if !isStep {
			wanted = row.get("User") == user && row.get("JobName") == name
		}
		if !wanted {
			continue
		}
		runs.Mem = max(runs.Mem, peakMemory(row))
		if !isStep {
			elapsed := row.duration("Elapsed")
			busy, _, _ := strings.Cut(row.get("TotalCPU"), ".")
			runs.Count, runs.Time = runs.Count+1, max(runs.Time, elapsed)
			if elapsed >= minute && elapsed < cluster.Forever {
				runs.Slots = max(runs.Slots, (row.read(parseDuration, "TotalCPU", busy)+elapsed/2)/elapsed)
			}
		}
		if row.err != nil {
			return cluster.RecentRuns{}, file.Errorf(row.line, "job %.40s: %w", row.name(), row.err)
		}
	}
	return runs, err
}

// peakMemory returns what a job or a step used on one node. MaxRSS is that of one task, so the
// sum over the tasks counts too. A job that ran out of memory needed all that it had.
func peakMemory(row *record) int64 {
	bytes := func(text string) (int64, error) { return units.ParseSize(text, 1) }
	memoryIn := func(key string) int64 {
		return row.read(bytes, key, tresValue(row.get(key), "mem")) / max(1, row.count("NNodes"))
	}
	peak := max(row.read(bytes, "MaxRSS", row.get("MaxRSS")), memoryIn("TRESUsageInTot"))
	if strings.HasPrefix(row.get("State"), "OUT_OF_ME") {
		peak = max(peak, memoryIn("AllocTRES"))
	}
	return peak
}
