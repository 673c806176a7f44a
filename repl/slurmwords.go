package repl

import (
	"strings"

	"github.com/spf13/pflag"

	"github.com/whypend/whypend/cluster"
)

// ownWord returns whypend's word for one of Slurm's, and any other word as it is.
// It serves for kinds, keys, flags and job states.
func ownWord(word string) string {
	own, found := map[string]string{
		"node": "host", "nodes": "hosts", "partition": "queue", "partitions": "queues", "cpus": "slots", "cpu": "slots",
		"max_nodes": "max_hosts", "min_nodes": "min_hosts", "per-node": "per-host",
		"pd": "pending", "r": "running", "s": "suspended", "cg": "completing", "cd": "done", "completed": "done", "ca": "cancelled",
	}[strings.ToLower(word)]
	if found {
		return own
	}
	return word
}

func ownFlagName(_ *pflag.FlagSet, name string) pflag.NormalizedName {
	if len(name) <= len("pd") {
		return pflag.NormalizedName(name)
	}
	return pflag.NormalizedName(ownWord(name))
}

// ownKeys respells the keys of some KEY=VALUE pairs, but for those that name one of the cluster's own resources.
func (e *edit) ownKeys(pairs []string) []string {
	spelt := make([]string, len(pairs))
	for i, pair := range pairs {
		key, value, isPair := strings.Cut(pair, "=")
		prefix := ""
		if bound, ok := strings.CutPrefix(key, "max."); ok {
			prefix, key = "max.", bound
		}
		spelt[i] = pair
		if isPair && len(key) > len("pd") && e.state.Hardware().ResourceID(key) == cluster.NoResource {
			spelt[i] = prefix + ownWord(key) + "=" + value
		}
	}
	return spelt
}
