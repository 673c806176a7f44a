package slurm

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/scenarios/internal/lists"
	"github.com/whypend/whypend/scenarios/slurm/internal/record"
	"github.com/whypend/whypend/scenarios/slurm/internal/values"
)

// stateOf reads JobState. Slurm keeps a base state and flags, and prints a flag in place of the base.
// Done stands for every way of ending.
func stateOf(job *record.Record) (state cluster.JobState, known bool) {
	switch job.Get("JobState") {
	case "PENDING", "REQUEUED", "REQUEUE_FED", "REQUEUE_HOLD", "SPECIAL_EXIT", "RESV_DEL_HOLD", "EXPEDITING":
		return cluster.Pending, true
	case "RUNNING", "CONFIGURING", "RESIZING", "STOPPED", "POWER_UP_NODE": // a stopped job keeps its CPUs
		return cluster.Running, true
	case "SUSPENDED":
		return cluster.Suspended, true
	case "COMPLETING", "STAGE_OUT":
		return cluster.Completing, true
	case "COMPLETED", "CANCELLED", "FAILED", "TIMEOUT", "NODE_FAIL", "PREEMPTED", "BOOT_FAIL", "DEADLINE", "OUT_OF_MEMORY", "REVOKED":
		return cluster.Done, true
	case "SIGNALING":
		known = true
	}
	if job.Get("NodeList") != "" {
		return cluster.Running, known
	}
	return cluster.Pending, known
}

func isIn(job *record.Record, states ...cluster.JobState) bool {
	state, _ := stateOf(job)
	return slices.Contains(states, state)
}

func isPending(job *record.Record) bool { return isIn(job, cluster.Pending) }

func isRunning(job *record.Record) bool { return isIn(job, cluster.Running) }

func isEnded(job *record.Record) bool { return isIn(job, cluster.Done, cluster.Completing) }

// isHeld is for a pending or a suspended job. Slurm sets the priority to 0 for a hold,
// for a suspension by hand, and for a request that no nodes can meet.
func isHeld(job *record.Record) bool {
	return job.Get("Priority") == "0" && job.Get("Reason") != "BadConstraints" ||
		slices.Contains([]string{"REQUEUE_HOLD", "SPECIAL_EXIT", "RESV_DEL_HOLD"}, job.Get("JobState"))
}

func hasFailed(job *record.Record) bool {
	if isIn(job, cluster.Completing) {
		return cmp.Or(job.Get("ExitCode"), "0:0") != "0:0"
	}
	return isEnded(job) && job.Get("JobState") != "COMPLETED"
}

// runTime reads RunTime, which is INVALID if the login node's clock is behind the controller's.
func runTime(job *record.Record) (seconds int64, known bool) {
	seconds, err := values.ParseDuration(job.Get("RunTime"))
	return seconds, err == nil && seconds < cluster.Forever
}

// runOf says since when a job has run. RunTime counts for more than StartTime, as it is in
// real seconds, where the stamps follow daylight saving and include time spent suspended.
func (r *reader) runOf(job *record.Record) *cluster.RunRecord {
	start, dated := r.moment(job, "StartTime")
	changed, wasSuspended := r.moment(job, "SuspendTime") // the last suspension or resumption
	run, until := &cluster.RunRecord{Start: min(0, start)}, int64(0)
	if isIn(job, cluster.Suspended) {
		until = min(0, changed)
		run.Suspended = &until
	}
	ran, known := runTime(job)
	if !known && wasSuspended { // JSON has no RunTime
		ran, known = job.Count("SecsPreSuspend")+max(0, until-changed), true
	}
	switch idle := until - run.Start - ran; {
	case !known:
		run.Start = min(run.Start, until)
	case dated && idle > 0 && (wasSuspended || run.Suspended != nil):
		run.Stopped = idle
	case !dated, run.Suspended != nil, max(idle, -idle) > values.Minute: // less is only the time between two commands
		run.Start = until - ran
	}
	return run
}

// describeRun is for a running or suspended job.
func (r *reader) describeRun(job *cluster.JobRecord, rec *record.Record) {
	job.Run = r.runOf(rec)
	job.Elements = job.Elements[:min(1, len(job.Elements))]
	job.Hold = job.Run.Suspended != nil && isHeld(rec)
	// A job that has been given notice of preemption ends when its grace does.
	if _, warned := r.moment(rec, "PreemptTime"); warned && job.Run.Suspended == nil {
		if end, ok := r.moment(rec, "EndTime"); ok {
			job.Run.NoticeEnds = new(min(max(1, end), cluster.MaxTime))
		}
	}
}

// describeEnd is for a job that has ended, and so holds nothing.
func (r *reader) describeEnd(job *cluster.JobRecord, rec *record.Record) {
	job.Cancelled = rec.Get("JobState") == "CANCELLED"
	job.Fails = hasFailed(rec) && !job.Cancelled
	if job.Cancelled && rec.Get("NodeList") == "" {
		return
	}
	start, _ := r.moment(rec, "StartTime")
	end, _ := r.moment(rec, "EndTime")
	job.Run = &cluster.RunRecord{Start: min(0, start), Ended: true, End: min(0, max(start, end)), Completing: isIn(rec, cluster.Completing)}
	job.Elements = job.Elements[:min(1, len(job.Elements))]
	names := rec.Expand("NodeList", rec.Get("NodeList"))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if r.isListed(name) {
			job.Run.Hosts = append(job.Run.Hosts, cluster.HostShare{Host: name, Slots: 1, Holds: []cluster.Amount{}})
		}
	}
}

// otherCluster names the clusters of a federation that have a job, if this one is not among them.
func (r *reader) otherCluster(job *record.Record) string {
	siblings, here := job.Get("FedActiveSiblings"), r.config.Get("ClusterName")
	if job.Get("JobState") == "REVOKED" {
		return cmp.Or(siblings, "a sibling")
	}
	if here == "" || slices.Contains(values.List(siblings), here) {
		return ""
	}
	return siblings
}

// stuckAfter is how long a node may be completing before it counts as stuck.
// Slurm's defaults give up on a process after 90 s, and an epilog takes seconds.
const stuckAfter = 5 * values.Minute

// markStuckNodes takes out of service the nodes that have been completing for long. Slurm starts nothing on them.
func (r *reader) markStuckNodes() {
	oldest := map[string]*cluster.JobRecord{}
	for i := range r.out.Jobs {
		job := &r.out.Jobs[i]
		if job.Run == nil || !job.Run.Completing {
			continue
		}
		for _, share := range job.Run.Hosts {
			if other := oldest[share.Host]; other == nil || job.Run.End < other.Run.End {
				oldest[share.Host] = job
			}
		}
	}
	for id, node := range r.hostRecords {
		host := &r.out.Hosts[id]
		if host.State != cluster.HostOK || !strings.Contains(node.Get("State"), "COMPLETING") {
			continue
		}
		since, dated := r.clock.since(node.Get("LastBusyTime"))
		dated, what := dated && node.Count("CPUAlloc") == 0, "a job"
		if job := oldest[host.Name]; job != nil && job.Run.End < 0 {
			since, dated, what = job.Run.End, true, fmt.Sprint("job ", job.ID)
		}
		switch {
		case dated && -since > stuckAfter:
			host.Completing, host.Reason = true, "stuck completing "+what
		case !dated && oldest[host.Name] == nil:
			r.completing = append(r.completing, host.Name)
		}
	}
	if len(r.completing) > 0 {
		r.gap("nodes that are completing a hidden job are taken to be free in a moment, but may be stuck (%s)", lists.SomeOf(r.completing))
	}
}
