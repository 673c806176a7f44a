package slurm

import (
	"strings"

	"github.com/whypend/whypend/scenarios/internal/scontrol"
)

func nodeLayout() *layout {
	return layout{
		noun: "node", command: "scontrol show nodes", none: "No nodes in the system",
		keys: strings.Fields(`NodeName CPUAlloc CPUEfctv CPUTot Sockets CoresPerSocket ThreadsPerCore
			AvailableFeatures ActiveFeatures Features Gres GresUsed RealMemory AllocMem MemSpecLimit State Weight Owner Partitions
			Version BootTime SlurmdStartTime LastBusyTime CfgTRES AllocTRES Reason`),
		closing: "AllocTRES", unread: "it is set aside, and given no jobs",
		Format: scontrol.Format{Required: []string{"CPUTot", "State"}, Confirms: " CoresPerSocket=", FreeText: []string{"Reason", "Comment", "Extra"}},
	}.indexed()
}

func jobLayout() *layout {
	return layout{
		noun: "job", command: "scontrol -d show jobs", none: "No jobs in the system",
		keys: strings.Fields(`JobId ArrayJobId ArrayTaskId ArrayTaskThrottle HetJobId PackJobId JobName Name UserId
			Priority Account QOS JobState Reason Dependency ExitCode Requeue Reboot RunTime TimeLimit TimeMin
			SubmitTime EligibleTime StartTime EndTime Deadline PreemptTime SuspendTime SecsPreSuspend LastSchedEval
			FedActiveSiblings Partition ReqNodeList ExcNodeList NodeList SchedNodeList
			NumNodes NumCPUs NumTasks CPUs/Task ReqB:S:C:T ReqS:C:T TRES ReqTRES AllocTRES NtasksPerN:B:S:C CoreSpec
			MinCPUsNode MinMemoryNode MinMemoryCPU MinMemoryTRES MinTmpDiskNode Features Prefer Gres Reservation
			OverSubscribe Shared Exclusive Contiguous Licenses LicensesAlloc Switches
			BatchFeatures ThreadSpec SegmentSize BurstBuffer GresEnforceBind SpreadJob ResvPorts NtasksPerTRES
			CpusPerTres MemPerTres TresPerJob TresPerNode TresPerSocket TresPerTask
			Nice AccrueTime`),
		distinct: strings.Fields(`JobId AccrueTime Priority RunTime SubmitTime EligibleTime StartTime EndTime LastSchedEval`),
		closing:  "Licenses", unread: "it is set aside, and what it holds stays in use",
		Format: scontrol.Format{Job: true, Required: []string{"JobState", "NumNodes"}, Confirms: "Name=",
			FreeText: strings.Fields(`JobName Name WCKey MCS_label Network CrontabSpec Command SubmitLine WorkDir
				Comment AdminComment SystemComment Extra StdErr StdIn StdOut BurstBuffer MailUser Container`)},
	}.indexed()
}

func partitionLayout() *layout {
	return layout{
		noun: "partition", command: "scontrol show partitions", none: "No partitions in the system",
		keys: strings.Fields(`PartitionName AllowGroups AllowAccounts DenyAccounts AllowQos DenyQos Default QoS
			DefaultTime ExclusiveUser MaxNodes MaxTime MinNodes LLN MaxCPUsPerNode MaxCPUsPerSocket Nodes PriorityTier Priority
			RootOnly ReqResv OverSubscribe Shared Exclusive OverTimeLimit PreemptMode GraceTime Topology State SelectTypeParameters JobDefaults
			DefMemPerCPU DefMemPerNode MaxMemPerCPU MaxMemPerNode TRESBillingWeights
			PriorityJobFactor`),
		Format: scontrol.Format{Required: []string{"Nodes", "State"}}, closing: "JobDefaults",
	}.indexed()
}

func reservationLayout() *layout {
	return layout{
		noun: "reservation", command: "scontrol show reservations", none: "No reservations in the system",
		keys:    strings.Fields(`ReservationName StartTime EndTime Nodes CoreCnt Flags CoreIDs Users Groups Accounts Licenses QOS AllowedPartitions`),
		closing: "Users",
		Format:  scontrol.Format{Required: []string{"StartTime", "EndTime", "Nodes"}, Confirms: " StartTime=", FreeText: []string{"Comment"}},
	}.indexed()
}

func licenseLayout() *layout {
	return layout{
		noun: "licence", command: "scontrol show licenses", none: "No licenses configured",
		keys:   strings.Fields(`LicenseName Total Used Free Reserved`),
		Format: scontrol.Format{Required: []string{"Total", "Used"}},
	}.indexed()
}

func configLayout() *layout {
	return layout{
		noun: "configuration", command: "scontrol show config",
		keys: strings.Fields(`ClusterName SLURM_VERSION AccountingStorageEnforce DefMemPerCPU DefMemPerNode MaxMemPerCPU MaxMemPerNode MaxArraySize
			JobDefaults JobSubmitPlugins CliFilterPlugins OverTimeLimit PreemptType PreemptMode PreemptExemptTime PreemptParameters JobRequeue PriorityType PriorityFlags
			PriorityWeightAge PriorityWeightFairShare PrivateData SchedulerParameters SchedulerType
			AccountingStorageType PriorityWeightQOS PriorityDecayHalfLife PriorityUsageResetPeriod
			SelectType SelectTypeParameters SuspendTimeout TopologyPlugin TopologyParam
			PriorityWeightAssoc PriorityWeightJobSize PriorityWeightPartition PriorityWeightTRES PriorityMaxAge
			PriorityCalcPeriod PriorityFavorSmall PrioritySiteFactorPlugin FairShareDampeningFactor`),
	}.indexed()
}

func historyLayout() *layout {
	return layout{
		noun: "job", command: "sacct -a -X -P",
		keys: strings.Fields(`JobIDRaw JobID User Account QOS Partition State Submit Eligible Start End Elapsed Timelimit TimelimitRaw
			NNodes NCPUS AllocCPUS ReqCPUS AllocTRES ReqTRES NodeList Constraints`),
		distinct: strings.Fields(`JobIDRaw JobID Submit Eligible Start End Elapsed`),
	}.indexed()
}

// assoc_mgr.txt holds three kinds of record. A QOS repeats its per-user and
// per-account limits for each one it has met; the first stands for them all.

const accountingHeader = "Current Association Manager state"

func accountingLayout(noun, keys, closing string, others ...string) *layout {
	return layout{
		noun: noun, command: "scontrol show assoc_mgr", none: accountingHeader,
		keys: strings.Fields(keys), Format: scontrol.Format{Required: []string{closing}, Others: others, Nested: true},
	}.indexed()
}

const sharedLimitKeys = ` GrpJobs GrpJobsAccrue MinPrioThresh GrpSubmitJobs GrpWall GrpTRES GrpTRESMins GrpTRESRunMins MaxWallPJ MaxTRESPJ MaxTRESPN MaxTRESMinsPJ `

func userLayout() *layout {
	return accountingLayout("user", `UserName DefAccount`, "DefAccount", "ClusterName=", "QOS=")
}

func associationLayout() *layout {
	return accountingLayout("association", `ClusterName Account UserName Partition ParentAccount DefAssoc MaxJobs MaxSubmitJobs
			Priority SharesRaw/Norm/Level/Factor UsageRaw/Norm/Efctv MaxJobsAccrue `+sharedLimitKeys,
		"GrpTRES", "UserName=", "QOS=")
}

func qosLayout() *layout {
	return accountingLayout("QOS", `QOS`+sharedLimitKeys+`MinTRESPJ MaxJobsPA MaxSubmitJobsPA MaxTRESPA MaxJobsPU MaxSubmitJobsPU MaxTRESPU
		MaxTRESRunMinsPA MaxTRESRunMinsPU MaxJobsAccruePA MaxJobsAccruePU Priority`,
		"GrpTRES", "UserName=", "ClusterName=")
}
