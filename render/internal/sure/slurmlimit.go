package sure

import (
	"regexp"

	"github.com/whypend/whypend/alloc/explain"
)

const (
	showAssociation = "the limits of its account and their use, in scontrol show assoc_mgr flags=assoc"
	showQOS         = "the limits of its QOS and of its partition's, in scontrol show assoc_mgr flags=qos"
)

// limitCode takes apart the codes of limits, which are most of Slurm's:
// whose limit it is, its kind, what it counts, over what time, and for whom.
var limitCode = regexp.MustCompile(`^(Assoc|QOS|)(Grp|Max|Min)(\w+?)(Minutes|RunMinutes|RunMins|)(PerJob|PerNode|PerUser|PerAccount|)(?:Limit|NotSatisfied)?$`)

// A counted is what a limit counts: as an amount, and as the unit of its minutes.
type counted struct{ amount, unit string }

var countedByCode = map[string]counted{
	"Cpu": {"CPUs", "CPU"}, "CPU": {"CPUs", "CPU"}, "Mem": {"memory", "memory"}, "Memory": {"memory", "memory"},
	"Node": {"nodes", "node"}, "GRES": {"GPUs (or another generic resource)", "GPU (or other GRES)"},
	"License": {"licences", "licence"}, "BB": {"burst buffer space", "burst buffer"}, "Energy": {"energy", "energy"},
	"Billing": {"billing units (weighted CPUs, memory and GPUs)", "billing"}, "Unknown": {"a resource that the site tracks", "resource"},
	"Jobs": {"running jobs", ""}, "SubmitJob": {"submitted jobs", ""}, "SubmitJobs": {"submitted jobs", ""},
	"Wall": {"total running time", ""}, "WallDuration": {"time", ""},
}

// slurmLimit words the code of a limit, such as AssocGrpBillingMinutes.
func slurmLimit(code string) (Reason, bool) {
	parts := limitCode.FindStringSubmatch(code)
	if parts == nil {
		return Reason{}, false
	}
	owner, kind, minutes, per := parts[1], parts[2], parts[4], parts[5]
	what, known := countedByCode[parts[3]]
	if !known {
		return Reason{}, false
	}
	whose, lookAt := "its QOS", showQOS
	if owner == "Assoc" {
		whose, lookAt = "its account", showAssociation
	}
	if kind == "Max" && per == "" { // an association's MaxJobs counts for each of its users
		per = "PerUser"
	}
	each := map[string]string{"PerJob": " for one job", "PerNode": " on one node", "PerUser": " for one user", "PerAccount": " for one account"}[per]

	var meaning string
	switch {
	case kind == "Min":
		meaning = "it asks for less than the minimum of " + what.amount + " that " + whose + " requires"
	case minutes == "Minutes" && kind == "Grp":
		meaning = whose + " has too few " + what.unit + " minutes left of its allocation for the job's size and time limit"
		lookAt += "; a shorter time limit or another account may fit"
	case minutes == "Minutes":
		meaning = "its size times its time limit is more " + what.unit + " minutes than " + whose + " allows" + each
	case minutes != "":
		meaning = "with the jobs that run, it would book more " + what.unit + " minutes than " + whose + " allows" + each + " at once"
		lookAt += "; a shorter time limit may fit"
	case per == "PerJob" || per == "PerNode":
		meaning = "it asks for more than the limit on " + what.amount + " that " + whose + " sets" + each
	default:
		meaning = "starting it would pass the limit on " + what.amount + " that " + whose + " sets" + each
	}
	return exact(meaning, lookAt, explain.Limit), true
}
