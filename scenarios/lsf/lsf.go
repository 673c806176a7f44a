// Package lsf turns LSF's text into the cluster model: a capture folder into a
// Description, and a bsub command line or job script into a job.
//
// A capture is read in two steps. The first parses each file into a listing,
// which keeps LSF's own words and only the fields that matter. Read then builds
// the model from the listing, and Anonymize renames what is in it and prints it
// again, so the two cannot disagree about what is read.
package lsf

import (
	"slices"

	"github.com/whypend/whypend/scenarios/source"
)

// The files of a capture.
const (
	nowFile          = "now.txt"
	hostsFile        = "bhosts.txt"
	sharedFile       = "bhosts-s.txt"
	machinesFile     = "lshosts.txt"
	gpusFile         = "lshosts-gpu.txt"
	hostGroupsFile   = "bmgroup.txt"
	userGroupsFile   = "bugroup.txt"
	queuesFile       = "bqueues.txt"
	limitsFile       = "blimits.txt"
	reservationsFile = "brsvs.txt"
	arraysFile       = "bjobs-A.txt"
	paramsFile       = "params.txt"
	jobsFile         = "bjobs.json"
)

const jobFields = "jobid jobindex job_name stat user queue proj_name job_priority rsvid dependency " +
	"pend_reason ask_hosts exec_host exclusive submit_time start_time specified_start_time runtimelimit " +
	"min_req_proc max_req_proc combined_resreq effective_resreq"

// Commands returns the read-only commands whose output is a capture.
func Commands() []source.Command {
	optional := func(file, weakens string, args ...string) source.Command {
		return source.Command{File: file, Args: args, Optional: true, Quiet: true, Weakens: weakens}
	}
	return []source.Command{
		{File: hostsFile, Args: []string{"bhosts", "-w", "-X"}},
		{File: jobsFile, Args: []string{"bjobs", "-u", "all", "-X", "-json", "-o", jobFields}, Quiet: true,
			Weakens: "no job is listed, and the slots in use never come free"},
		optional(sharedFile, "waits for licences are not seen", "bhosts", "-s"),
		optional(machinesFile, "memory and host features are not modelled", "lshosts", "-w"),
		optional(gpusFile, "no host has GPUs, and waits for them are not seen", "lshosts", "-w", "-gpu"),
		optional(hostGroupsFile, "a host group stands for every host", "bmgroup", "-w", "-r"),
		optional(userGroupsFile, "rules for user groups are not applied", "bugroup", "-w", "-r"),
		optional(queuesFile, "every queue has every host, one priority and no limits", "bqueues", "-l"),
		optional(limitsFile, "waits for resource limits are not seen", "blimits", "-c"),
		optional(reservationsFile, "reserved hosts look free", "brsvs", "-w"),
		optional(arraysFile, "job arrays are not throttled", "bjobs", "-u", "all", "-A", "-w"),
		optional(paramsFile, "sizes are taken to be in MB, and reserved for each host", "bparams", "-a"),
		// The shell finds lsf.conf. That grep matches nothing is no failure.
		optional(paramsFile, "sizes are taken to be in MB", "sh", "-c", `grep ^LSF_UNIT_FOR_LIMITS "$LSF_ENVDIR/lsf.conf" || test $? = 1`),
	}
}

// fileCommands returns one command for each file: the first that writes to it.
// Those that share a file are neighbours in Commands.
func fileCommands() []source.Command {
	return slices.CompactFunc(Commands(), func(a, b source.Command) bool { return a.File == b.File })
}

// Files returns the names of a capture's files. The first marks a folder as LSF's.
func Files() []string {
	var names []string
	for _, command := range fileCommands() {
		names = append(names, command.File)
	}
	return append(names, nowFile)
}
