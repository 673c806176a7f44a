package sure

import (
	"slices"
	"strings"

	"github.com/whypend/whypend/alloc/explain"
)

const (
	showJob         = "scontrol show job JOB"
	showPartition   = "the partition's settings, in scontrol show partition"
	showReservation = "scontrol show reservations"
	showNodes       = "the nodes that are out of service, in sinfo -R, and scontrol show reservations"
	showGrants      = "your accounts and QOS, in sacctmgr show assoc user=$USER"
	showHistory     = "its earlier runs, in sacct -D -j JOB"
	askAgain        = "squeue -j JOB again in a few minutes; if nothing has changed, tell an administrator"
)

// slurmCodes has every reason code up to Slurm 26.05, but for the limits that slurmLimit spells out.
var slurmCodes = []row{
	{"None", Reason{Meaning: "the scheduler has not looked at it yet", LookAt: askAgain, Silent: true}},
	{"SchedDefer", Reason{Meaning: "the scheduler has put off looking at it until its next pass", LookAt: askAgain, Silent: true}},
	{"Priority", loose("a job of higher priority waits ahead of it",
		"the jobs ahead, in sprio -S -y; if this lasts, the backfill scheduler may not be reaching the job (sdiag)", anyObstacle...)},
	{"Resources", loose("the nodes that it could use have too little free",
		"what it asks for, in "+showJob+", beside what is free, in scontrol -d show nodes", lackOfRoom...)},
	// Slurm goes on saying BeginTime until it next tries the job, and the time itself is in the record.
	{"BeginTime", loose("its begin time had not come when it was last tried", "EligibleTime, in "+showJob, anyObstacle...)},
	{"Dependency", exact("it waits for another job", "Dependency, in "+showJob, explain.Dependency)},
	{"DependencyNeverSatisfied", exact("a job that it depends on did not end as required, so it waits for ever",
		"Dependency, in "+showJob+"; then clear that, or submit the job anew", explain.Dependency)},
	{"JobArrayTaskLimit", exact("its array already runs as many tasks as it may", "ArrayTaskThrottle, in "+showJob, explain.ArrayLimit)},
	{"Licenses", exact("a licence that it needs is in use or reserved", "scontrol show licenses", explain.License)},

	{"JobHeldUser", exact("its owner or an account's coordinator has put it on hold", "why it was held; scontrol release JOB frees it", explain.Held)},
	{"JobHeldAdmin", exact("an administrator has put it on hold", "AdminComment, in "+showJob+", or ask an administrator", explain.Held)},
	{"JobHoldMaxRequeue", exact("it was requeued too many times, and is now on hold", showHistory, explain.Held)},

	{"PartitionDown", exact("its partition is down, and starts no jobs", "State, in scontrol show partition", explain.Queue)},
	{"PartitionInactive", exact("its partition is inactive, and starts no jobs", "State, in scontrol show partition", explain.Queue)},
	{"PartitionTimeLimit", exact("its time limit is longer than its partition allows", "MaxTime, in scontrol show partition", explain.Queue)},
	{"PartitionNodeLimit", exact("its partition does not allow, or cannot now give, that number of nodes",
		"MinNodes, MaxNodes and TotalNodes, in scontrol show partition", explain.Queue, explain.Impossible, explain.Unavailable)},
	{"PartitionConfig", exact("it asks for more than its partition has or allows", showPartition, explain.Queue, explain.Impossible, explain.Limit)},
	{"MaxMemPerLimit", exact("it asks for more memory for a CPU or a node than is allowed",
		"MaxMemPerCPU and MaxMemPerNode, in scontrol show partition", explain.Limit, explain.Queue, explain.Impossible)},
	{"AccountNotAllowed", exact("its account may not use its partition", "AllowAccounts and DenyAccounts, in scontrol show partition", explain.Queue)},
	{"QOSNotAllowed", exact("its QOS may not be used in its partition", "AllowQos and DenyQos, in scontrol show partition", explain.Queue)},
	{"InvalidAccount", loose("its account does not exist, or is no longer its user's", showGrants, explain.Queue)},
	{"InvalidQOS", loose("its QOS does not exist, or is not open to its user and account", showGrants, explain.Queue)},

	{"BadConstraints", exact("no set of nodes can ever give what it asks for",
		"its features, nodes and CPUs, in "+showJob+", beside sinfo -o '%N %c %m %f %G'", explain.Impossible, explain.Unavailable, explain.Queue)},
	{"Constraints", loose("no nodes with the features that it asks for can be had now", "Features, in "+showJob+", beside sinfo -o '%N %f %b'", lackOfRoom...)},
	{"ReqNodeNotAvail", loose("a node that it needs is down, drained or reserved", showNodes, lackOfRoom...)},
	{"NodeDown", loose("a node that it needs is down", showNodes, lackOfRoom...)},
	{"Reservation", exact("its reservation has not begun, or has no room for it", showReservation, explain.Reservation, explain.Resources, explain.Fragmentation, explain.Priority)},
	{"ReservationDeleted", exact("its reservation was deleted, and it is on hold", showReservation+"; then give it another, or none", explain.Reservation, explain.Held)},
	{"ReservationInvalid", exact("its reservation is over, or is not open to it", showReservation, explain.Reservation, explain.Held)},

	{"AccountingPolicy", exact("a limit of its account or QOS stops it", showAssociation+", and "+showQOS, explain.Limit)},
	{"AssociationJobLimit", exact("its user or account already has as many jobs as it may", showAssociation, explain.Limit)},
	{"AssociationResourceLimit", exact("its user or account has reached a limit on resources", showAssociation, explain.Limit)},
	{"AssociationTimeLimit", exact("its user or account has reached a limit on time", showAssociation, explain.Limit)},
	{"QOSJobLimit", exact("its QOS already has as many jobs as it may", showQOS, explain.Limit)},
	{"QOSResourceLimit", exact("its QOS has reached a limit on resources", showQOS, explain.Limit)},
	{"QOSTimeLimit", exact("its QOS has reached a limit on time", showQOS, explain.Limit)},
	{"QOSUsageThreshold", exact("its account has used more of its fair share than its QOS admits", "sshare, and UsageThres in sacctmgr show qos", explain.Limit)},

	{"DeadLine", exact("it can no longer end before its deadline", "Deadline and TimeLimit, in "+showJob, explain.Deadline)},
	{"Cleaning", loose("it was requeued, and its last run is still being cleared up", askAgain)},
	{"Prolog", loose("the site's prolog script is still preparing for it", askAgain)},
	{"FedJobLock", loose("the clusters of the federation have yet to agree which one runs it", "scontrol show federation")},
	{"BurstBufferResources", loose("the burst buffer has too little space free for it", "scontrol show burstbuffer")},
	{"BurstBufferStageIn", loose("its files are still being copied to the burst buffer", "scontrol show burstbuffer")},
	{"BurstBufferOperation", loose("an operation on its burst buffer has failed", "SystemComment, in "+showJob)},
	{"MaxPoweredUpNodes", loose("starting it would power up more nodes than the site allows", "max_powered_nodes, in scontrol show config")},
	{"PowerNotAvail|PowerReserved", loose("starting it would pass the site's cap on power", askAgain)},
	{"FrontEndDown", loose("no front-end node is up to launch it", askAgain)},
	{"MpiPortsBusy", loose("the network ports that its MPI needs are in use", "MpiParams, in scontrol show config")},
	{"NvidiaImexChannels", loose("every IMEX channel, through which GPUs share memory across nodes, is in use", askAgain)},

	// These say how a run ended. A job that was requeued can still show them.
	{"SystemFailure", loose("its last run met a failure of Slurm, the network or a file system", showHistory)},
	{"JobLaunchFailure", loose("it could not be launched", "its working folder and output path, and "+showHistory)},
	{"NonZeroExitCode", loose("its last run ended with an error", showHistory)},
	{"RaisedSignal", loose("its last run was ended by a signal", showHistory)},
	{"OutOfMemory", loose("its last run ran out of memory", showHistory)},
	{"TimeLimit", loose("its last run reached its time limit", showHistory)},
	{"InactiveLimit", loose("its last run stood idle for longer than the site allows", showHistory)},
}

// slurmPhrases is for the sentences that Slurm prints in place of a code.
var slurmPhrases = []row{
	{"reserved for maintenance", loose("it would run into a maintenance reservation", showReservation+", beside its time limit", lackOfRoom...)},
	{"reqnodenotavail|nodes required for job", loose("the nodes that it needs are down, drained, or kept for other jobs", showNodes, lackOfRoom...)},
	{"account not permitted", exact("its account may not use its partition", showPartition, explain.Queue)},
	{"qos not permitted", exact("its QOS may not be used in its partition", showPartition, explain.Queue)},
	{"not in group permitted", exact("its user is in no group that may use its partition", showPartition, explain.Queue)},
	{"launch failed requeued held|launch failure limit", exact("it could not be launched, and was put on hold", showHistory, explain.Held)},
	{"env retrieval failed", exact("its user's login environment could not be read, and it was put on hold", "--export and --get-user-env in its script", explain.Held)},
	{"requeued in held state|requeued in special exit", exact("it was requeued and put on hold", showHistory, explain.Held)},
	{"topology", loose("the free nodes do not lie close enough together on the network", "scontrol show topology", explain.Topology, explain.Fragmentation, explain.Resources, explain.Priority)},
	{"burst buffer", loose("its burst buffer is not ready, or has failed", "scontrol show burstbuffer")},
}

func explainSlurm(text string) (Reason, bool) {
	for _, row := range slurmCodes {
		if slices.ContainsFunc(strings.Split(row.texts, "|"), func(code string) bool { return strings.EqualFold(code, text) }) {
			return row.Reason, true
		}
	}
	if reason, isLimit := slurmLimit(text); isLimit {
		return reason, true
	}
	return findPhrase(slurmPhrases, text)
}
