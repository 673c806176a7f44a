// Package slurm turns Slurm's text into the cluster model: sbatch options and
// job scripts, the output of scontrol as text or JSON, and sacct's history.
//
// Every file becomes records with scontrol's keys, and every job, from
// whichever source, becomes a request, which site.compile alone turns into a
// requirement. Nothing here decides where or when a job runs, and what the
// model cannot express is named rather than dropped.
package slurm

import (
	"strconv"
	"strings"

	"github.com/whypend/whypend/scenarios/source"
)

const (
	nodesFile        = "nodes.txt"
	jobsFile         = "jobs.txt"
	partitionsFile   = "partitions.txt"
	reservationsFile = "reservations.txt"
	licensesFile     = "licenses.txt"
	configFile       = "config.txt"
	accountingFile   = "assoc_mgr.txt"
	historyFile      = "sacct.txt"
	nowFile          = "now.txt"
)

// Files lists the files of a capture folder that are read.
func Files() []string {
	return []string{
		nodesFile, jobsFile, partitionsFile, reservationsFile, licensesFile, configFile, accountingFile, historyFile, nowFile,
		jsonName(nodesFile), jsonName(jobsFile), jsonName(partitionsFile), jsonName(reservationsFile),
	}
}

func jsonName(file string) string { return strings.TrimSuffix(file, ".txt") + ".json" }

// Commands lists the read-only commands that make a capture. With -a they
// show hidden partitions too, whose jobs hold nodes like any others.
func Commands() []source.Command {
	return []source.Command{
		{File: nodesFile, Args: []string{"scontrol", "-a", "-d", "show", "nodes"},
			Weakens: "no node is known, so no job can be placed"},
		{File: jobsFile, Args: []string{"scontrol", "-a", "-d", "show", "jobs"},
			Weakens: "no job is known, so what is in use never comes free"},
		{File: partitionsFile, Args: []string{"scontrol", "-a", "show", "partitions"}, Optional: true,
			Weakens: "the partitions' limits, defaults and tiers are unknown"},
		{File: reservationsFile, Args: []string{"scontrol", "show", "reservations"}, Optional: true,
			Weakens: "a wait for a reservation or for maintenance cannot be seen"},
		{File: licensesFile, Args: []string{"scontrol", "show", "licenses"}, Optional: true,
			Weakens: "a wait for a licence cannot be seen"},
		{File: configFile, Args: []string{"scontrol", "show", "config"}, Optional: true,
			Weakens: "the default memory and the scheduler's settings are unknown"},
		{File: accountingFile, Args: []string{"scontrol", "show", "assoc_mgr"}, Optional: true,
			Weakens: "a wait for a QOS or association limit cannot be seen"},
	}
}

// HistoryCommand is the command that lists the jobs of the last so many seconds.
func HistoryCommand(seconds int64) source.Command {
	return source.Command{
		File: historyFile,
		Args: []string{"sacct", "-a", "-X", "-P", "-S", "now-" + strconv.FormatInt(seconds, 10), "-E", "now", "-o",
			"JobIDRaw,User,Account,QOS,Partition,State,Submit,Eligible,Start,End,Timelimit,NNodes,NCPUS,AllocTRES,Constraints"},
		Weakens: "there is no history to replay",
	}
}
