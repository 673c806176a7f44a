package slurm

import (
	"strings"

	"github.com/whypend/whypend/scenarios/internal/scontrol"
	"github.com/whypend/whypend/scenarios/slurm/internal/record"
)

func nodeLayout() *record.Layout {
	return record.Layout{
		Noun: "node", Command: "scontrol show nodes", None: "No nodes in the system",
		Keys: strings.Fields(`NodeName CPUAlloc CPUEfctv CPUTot Sockets CoresPerSocket ThreadsPerCore
			AvailableFeatures ActiveFeatures Features Gres GresUsed RealMemory AllocMem MemSpecLimit State Weight Owner Partitions
			Version BootTime SlurmdStartTime LastBusyTime CfgTRES AllocTRES Reason`),
		Closing: "AllocTRES", Unread: "it is set aside, and given no jobs",
		Format: scontrol.Format{Required: []string{"CPUTot", "State"}, Confirms: " CoresPerSocket=", FreeText: []string{"Reason", "Comment", "Extra"}},
	}.Indexed()
}

func jobLayout() *record.Layout {
	return record.Layout{
		Noun: "job", Command: "scontrol -d show jobs", None: "No jobs in the system",
		Keys: strings.Fields(`JobId ArrayJobId ArrayTaskId ArrayTaskThrottle HetJobId PackJobId JobName Name UserId
			Priority Account QOS JobState Reason Dependency ExitCode Requeue Reboot RunTime TimeLimit TimeMin
			SubmitTime EligibleTime StartTime EndTime Deadline PreemptTime SuspendTime SecsPreSuspend LastSchedEval
			FedActiveSiblings Partition ReqNodeList ExcNodeList NodeList SchedNodeList
			NumNodes NumCPUs NumTasks CPUs/Task ReqB:S:C:T ReqS:C:T TRES ReqTRES AllocTRES NtasksPerN:B:S:C CoreSpec
			MinCPUsNode MinMemoryNode MinMemoryCPU MinMemoryTRES MinTmpDiskNode Features Prefer Gres Reservation
			OverSubscribe Shared Exclusive Contiguous Licenses LicensesAlloc Switches
			BatchFeatures ThreadSpec SegmentSize BurstBuffer GresEnforceBind SpreadJob ResvPorts NtasksPerTRES
			CpusPerTres MemPerTres TresPerJob TresPerNode TresPerSocket TresPerTask
			Nice AccrueTime`),
		Distinct: strings.Fields(`JobId AccrueTime Priority RunTime SubmitTime EligibleTime StartTime EndTime LastSchedEval`),
		Closing:  "Licenses", Unread: "it is set aside, and what it holds stays in use",
		Format: scontrol.Format{Job: true, Required: []string{"JobState", "NumNodes"}, Confirms: "Name=",
			FreeText: strings.Fields(`JobName Name WCKey MCS_label Network CrontabSpec Command SubmitLine WorkDir
				Comment AdminComment SystemComment Extra StdErr StdIn StdOut BurstBuffer MailUser Container`)},
	}.Indexed()
}

func partitionLayout() *record.Layout {
	return record.Layout{
		Noun: "partition", Command: "scontrol show partitions", None: "No partitions in the system",
		Keys: strings.Fields(`PartitionName AllowGroups AllowAccounts DenyAccounts AllowQos DenyQos Default QoS
			DefaultTime ExclusiveUser MaxNodes MaxTime MinNodes LLN MaxCPUsPerNode MaxCPUsPerSocket Nodes PriorityTier Priority
			RootOnly ReqResv OverSubscribe Shared Exclusive OverTimeLimit PreemptMode GraceTime Topology State SelectTypeParameters JobDefaults
			DefMemPerCPU DefMemPerNode MaxMemPerCPU MaxMemPerNode TRESBillingWeights
			PriorityJobFactor`),
		Format: scontrol.Format{Required: []string{"Nodes", "State"}}, Closing: "JobDefaults",
	}.Indexed()
}

func reservationLayout() *record.Layout {
	return record.Layout{
		Noun: "reservation", Command: "scontrol show reservations", None: "No reservations in the system",
		Keys:    strings.Fields(`ReservationName StartTime EndTime Nodes CoreCnt Flags CoreIDs Users Groups Accounts Licenses QOS AllowedPartitions`),
		Closing: "Users",
		Format:  scontrol.Format{Required: []string{"StartTime", "EndTime", "Nodes"}, Confirms: " StartTime=", FreeText: []string{"Comment"}},
	}.Indexed()
}

func licenseLayout() *record.Layout {
	return record.Layout{
		Noun: "licence", Command: "scontrol show licenses", None: "No licenses configured",
		Keys:   strings.Fields(`LicenseName Total Used Free Reserved`),
		Format: scontrol.Format{Required: []string{"Total", "Used"}},
	}.Indexed()
}

func configLayout() *record.Layout {
	return record.Layout{
		Noun: "configuration", Command: "scontrol show config",
		Keys: strings.Fields(`ClusterName SLURM_VERSION AccountingStorageEnforce DefMemPerCPU DefMemPerNode MaxMemPerCPU MaxMemPerNode MaxArraySize
			JobDefaults JobSubmitPlugins CliFilterPlugins OverTimeLimit PreemptType PreemptMode PreemptExemptTime PreemptParameters JobRequeue PriorityType PriorityFlags
			PriorityWeightAge PriorityWeightFairShare PrivateData SchedulerParameters SchedulerType
			AccountingStorageType PriorityWeightQOS PriorityDecayHalfLife PriorityUsageResetPeriod
			SelectType SelectTypeParameters SuspendTimeout TopologyPlugin TopologyParam
			PriorityWeightAssoc PriorityWeightJobSize PriorityWeightPartition PriorityWeightTRES PriorityMaxAge
			PriorityCalcPeriod PriorityFavorSmall PrioritySiteFactorPlugin FairShareDampeningFactor`),
	}.Indexed()
}

func historyLayout() *record.Layout {
	return record.Layout{
		Noun: "job", Command: "sacct -a -X -P",
		Keys: strings.Fields(`JobIDRaw JobID User Account QOS Partition State Submit Eligible Start End Elapsed Timelimit TimelimitRaw
			NNodes NCPUS AllocCPUS ReqCPUS AllocTRES ReqTRES NodeList Constraints`),
		Distinct: strings.Fields(`JobIDRaw JobID Submit Eligible Start End Elapsed`),
	}.Indexed()
}

// assoc_mgr.txt holds three kinds of record. A QOS repeats its per-user and
// per-account limits for each one it has met; the first stands for them all.

const accountingHeader = "Current Association Manager state"

func accountingLayout(noun, keys, closing string, others ...string) *record.Layout {
	return record.Layout{
		Noun: noun, Command: "scontrol show assoc_mgr", None: accountingHeader,
		Keys: strings.Fields(keys), Format: scontrol.Format{Required: []string{closing}, Others: others, Nested: true},
	}.Indexed()
}

const sharedLimitKeys = ` GrpJobs GrpJobsAccrue MinPrioThresh GrpSubmitJobs GrpWall GrpTRES GrpTRESMins GrpTRESRunMins MaxWallPJ MaxTRESPJ MaxTRESPN MaxTRESMinsPJ `

func userLayout() *record.Layout {
	return accountingLayout("user", `UserName DefAccount`, "DefAccount", "ClusterName=", "QOS=")
}

func associationLayout() *record.Layout {
	return accountingLayout("association", `ClusterName Account UserName Partition ParentAccount DefAssoc MaxJobs MaxSubmitJobs
			Priority SharesRaw/Norm/Level/Factor UsageRaw/Norm/Efctv MaxJobsAccrue `+sharedLimitKeys,
		"GrpTRES", "UserName=", "QOS=")
}

func qosLayout() *record.Layout {
	return accountingLayout("QOS", `QOS`+sharedLimitKeys+`MinTRESPJ MaxJobsPA MaxSubmitJobsPA MaxTRESPA MaxJobsPU MaxSubmitJobsPU MaxTRESPU
		MaxTRESRunMinsPA MaxTRESRunMinsPU MaxJobsAccruePA MaxJobsAccruePU Priority`,
		"GrpTRES", "UserName=", "ClusterName=")
}

func qosTableLayout() *record.Layout {
	return record.Layout{
		Noun: "QOS", Command: "sacctmgr -P show qos", IsTable: true, Headings: map[string]string{"QOS": "Name"},
		Keys: strings.Fields(`QOS Priority GraceTime Preempt PreemptExemptTime PreemptMode Flags UsageFactor
			GrpTRES GrpTRESMins GrpTRESRunMins GrpJobs GrpSubmit GrpWall MaxTRES MaxTRESPerNode MaxTRESMins MaxWall
			MaxTRESPU MaxJobsPU MaxSubmitPU MaxTRESPA MaxTRESRunMinsPA MaxTRESRunMinsPU MaxJobsPA MaxSubmitPA MinTRES`),
		Format: scontrol.Format{Required: []string{"QOS", "Flags"}},
	}.Indexed()
}

func associationTableLayout() *record.Layout {
	return record.Layout{
		Noun: "association", Command: "sacctmgr -P show assoc", IsTable: true,
		Headings: map[string]string{"ClusterName": "Cluster", "DefaultQOS": "Def QOS"},
		Keys: strings.Fields(`Account ClusterName User Partition Share Priority QOS DefaultQOS
			GrpJobs GrpTRES GrpSubmit GrpWall GrpTRESMins GrpTRESRunMins MaxJobs MaxTRES MaxTRESPerNode MaxSubmit MaxWall MaxTRESMins`),
		Format: scontrol.Format{Required: []string{"Account", "User"}},
	}.Indexed()
}

// sprioLayout has two columns that are headed PARTITION. The later one has the points, and overwrites the name.
func sprioLayout() *record.Layout {
	return record.Layout{
		Noun: "job's priority", Command: "sprio -o '" + sprioFormat + "'", IsTable: true, Dispensable: true,
		Headings: map[string]string{"PartitionPoints": "Partition", "QOSPoints": "QOS", "TRESPoints": "TRES"},
		Keys:     strings.Fields(`JobId Priority User Account Site Age Assoc FairShare JobSize PartitionPoints QOSPoints Nice TRESPoints`),
		Format:   scontrol.Format{Required: []string{"JobId", "Priority"}},
	}.Indexed()
}

func sshareLayout() *record.Layout {
	return record.Layout{
		Noun: "share", Command: "sshare -a -l -P", IsTable: true, Dispensable: true, Keys: strings.Fields(`Account User FairShare`),
		Format: scontrol.Format{Required: []string{"FairShare", "Account"}},
	}.Indexed()
}

func recentLayout() *record.Layout {
	return record.Layout{Noun: "job", Command: "sacct -P",
		Keys:    strings.Fields("JobIDRaw User State Elapsed NNodes AllocTRES TotalCPU MaxRSS TRESUsageInTot JobName"),
		IsTable: true, Format: scontrol.Format{Required: []string{"JobIDRaw", "User", "JobName"}},
	}.Indexed()
}
