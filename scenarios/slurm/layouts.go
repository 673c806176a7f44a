package slurm

import "strings"

func nodeLayout() *layout {
	return layout{
		noun: "node", command: "scontrol show nodes", none: "No nodes in the system",
		keys: strings.Fields(`NodeName CPUAlloc CPUEfctv CPUTot Sockets CoresPerSocket ThreadsPerCore
			AvailableFeatures ActiveFeatures Features Gres GresUsed RealMemory AllocMem MemSpecLimit State Weight Partitions
			BootTime SlurmdStartTime LastBusyTime CfgTRES AllocTRES Reason`),
		required: []string{"CPUTot", "State"}, closing: "AllocTRES",
		freeText: map[string]string{"Reason": "]", "Comment": "", "Extra": ""},
		confirms: " CoresPerSocket=",
	}.indexed()
}

func jobLayout() *layout {
	return layout{
		noun: "job", command: "scontrol -d show jobs", none: "No jobs in the system",
		keys: strings.Fields(`JobId ArrayJobId ArrayTaskId ArrayTaskThrottle HetJobId PackJobId JobName Name UserId
			Priority Account QOS JobState Reason Dependency RunTime TimeLimit TimeMin
			SubmitTime EligibleTime StartTime EndTime Deadline LastSchedEval Partition ReqNodeList ExcNodeList NodeList
			NumNodes NumCPUs NumTasks CPUs/Task ReqB:S:C:T ReqS:C:T TRES ReqTRES AllocTRES NtasksPerN:B:S:C CoreSpec
			MinCPUsNode MinMemoryNode MinMemoryCPU MinMemoryTRES MinTmpDiskNode Features Prefer Gres Reservation
			OverSubscribe Shared Exclusive Contiguous Licenses Switches
			CpusPerTres MemPerTres TresPerJob TresPerNode TresPerSocket TresPerTask`),
		required: []string{"JobState", "NumNodes"}, closing: "Licenses",
		freeText: map[string]string{
			"JobName": " UserId=", "Name": " UserId=", "Comment": " StdErr=", "AdminComment": " StdErr=", "SystemComment": " StdErr=",
			"Command": " WorkDir=", "SubmitLine": " WorkDir=", "Extra": "", "WorkDir": "", "StdErr": "", "StdIn": "", "StdOut": "",
		},
		confirms: "Name=",
	}.indexed()
}

func partitionLayout() *layout {
	return layout{
		noun: "partition", command: "scontrol show partitions", none: "No partitions in the system",
		keys: strings.Fields(`PartitionName AllowGroups AllowAccounts DenyAccounts AllowQos DenyQos Default QoS
			DefaultTime ExclusiveUser MaxNodes MaxTime MinNodes LLN MaxCPUsPerNode Nodes PriorityTier Priority
			RootOnly ReqResv OverSubscribe Shared Exclusive OverTimeLimit State JobDefaults
			DefMemPerCPU DefMemPerNode MaxMemPerCPU MaxMemPerNode`),
		required: []string{"Nodes", "State"}, closing: "JobDefaults",
	}.indexed()
}

func reservationLayout() *layout {
	return layout{
		noun: "reservation", command: "scontrol show reservations", none: "No reservations in the system",
		keys:     strings.Fields(`ReservationName StartTime EndTime Nodes CoreCnt Flags CoreIDs Users Groups Accounts Licenses`),
		required: []string{"StartTime", "EndTime", "Nodes"}, closing: "Users",
	}.indexed()
}

func licenseLayout() *layout {
	return layout{
		noun: "licence", command: "scontrol show licenses", none: "No licenses configured",
		keys:     strings.Fields(`LicenseName Total Used Free Reserved`),
		required: []string{"Total", "Used"},
	}.indexed()
}

func configLayout() *layout {
	return layout{
		noun: "configuration", command: "scontrol show config",
		keys: strings.Fields(`SLURM_VERSION AccountingStorageEnforce DefMemPerCPU DefMemPerNode MaxMemPerCPU MaxMemPerNode MaxArraySize
			JobDefaults JobSubmitPlugins CliFilterPlugins OverTimeLimit PreemptType PreemptMode PriorityType
			PriorityWeightAge PriorityWeightFairShare PrivateData SchedulerParameters SchedulerType
			SelectType SelectTypeParameters TopologyPlugin`),
	}.indexed()
}

func historyLayout() *layout {
	return layout{
		noun: "job", command: "sacct -a -X -P",
		keys: strings.Fields(`JobIDRaw JobID User Account QOS Partition State Submit Eligible Start End Elapsed Timelimit TimelimitRaw
			NNodes NCPUS AllocCPUS ReqCPUS AllocTRES ReqTRES Constraints`),
	}.indexed()
}

// assoc_mgr.txt holds three kinds of record. A QOS repeats its per-user and
// per-account limits for each one it has met; the first stands for them all.

const accountingHeader = "Current Association Manager state"

func accountingLayout(noun, keys, closing string, others ...string) *layout {
	return layout{
		noun: noun, command: "scontrol show assoc_mgr", none: accountingHeader,
		keys: strings.Fields(keys), required: []string{closing}, others: others, nested: true,
	}.indexed()
}

const sharedLimitKeys = ` GrpJobs GrpSubmitJobs GrpWall GrpTRES GrpTRESMins GrpTRESRunMins MaxWallPJ MaxTRESPJ MaxTRESPN MaxTRESMinsPJ `

func userLayout() *layout {
	return accountingLayout("user", `UserName DefAccount`, "DefAccount", "ClusterName=", "QOS=")
}

func associationLayout() *layout {
	return accountingLayout("association", `ClusterName Account UserName Partition ParentAccount DefAssoc MaxJobs MaxSubmitJobs`+sharedLimitKeys,
		"GrpTRES", "UserName=", "QOS=")
}

func qosLayout() *layout {
	return accountingLayout("QOS", `QOS`+sharedLimitKeys+`MinTRESPJ MaxJobsPA MaxSubmitJobsPA MaxTRESPA MaxJobsPU MaxSubmitJobsPU MaxTRESPU`,
		"GrpTRES", "UserName=", "ClusterName=")
}
