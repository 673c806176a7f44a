package arg

import (
	"cmp"
	"strings"
)

// OwnWord returns whypend's word for one of Slurm's, such as host for node, and any other word as it is.
// It serves for kinds, keys and flags.
func OwnWord(word string) string {
	return cmp.Or(map[string]string{
		"node": "host", "nodes": "hosts", "partition": "queue", "partitions": "queues", "cpus": "slots", "cpu": "slots",
		"max_nodes": "max_hosts", "min_nodes": "min_hosts", "per-node": "per-host",
	}[strings.ToLower(word)], word)
}

// OwnState does the same for the job states that squeue takes.
func OwnState(state string) string {
	return cmp.Or(map[string]string{
		"pd": "pending", "r": "running", "s": "suspended", "cg": "completing", "cd": "done", "completed": "done", "ca": "cancelled",
	}[strings.ToLower(state)], state)
}

// OwnPolicyKey does the same for the names of slurm.conf.
func OwnPolicyKey(key string) string {
	return cmp.Or(map[string]string{
		"priorityweightage": "weight_age", "priorityweightfairshare": "weight_fairshare", "priorityweightjobsize": "weight_size",
		"priorityweightpartition": "weight_partition", "priorityweightqos": "weight_qos", "priorityweightassoc": "weight_assoc",
		"prioritymaxage": "max_age", "prioritydecayhalflife": "half_life", "priorityfavorsmall": "favor_small", "bf_max_job_test": "depth",
	}[strings.ToLower(key)], key)
}
