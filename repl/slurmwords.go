package repl

import (
	"cmp"
	"strings"

	"github.com/spf13/pflag"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/scenarios/slurm"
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

// ownPolicyKey does the same for the names of slurm.conf.
func ownPolicyKey(key string) string {
	return cmp.Or(map[string]string{
		"priorityweightage": "weight_age", "priorityweightfairshare": "weight_fairshare", "priorityweightjobsize": "weight_size",
		"priorityweightpartition": "weight_partition", "priorityweightqos": "weight_qos", "priorityweightassoc": "weight_assoc",
		"prioritymaxage": "max_age", "prioritydecayhalflife": "half_life", "priorityfavorsmall": "favor_small", "bf_max_job_test": "depth",
	}[strings.ToLower(key)], key)
}

func runScontrol(e *edit) ([]cluster.Change, error) {
	return e.adopt(slurm.Scontrol(e.state, e.args, func(ids string) (refs []cluster.Ref, _ error) {
		for _, word := range splitIDs([]string{ids}) {
			named, err := jobFinder{e.state, e.user}.jobs(word)
			if err != nil {
				return nil, err
			}
			refs = append(refs, named...)
		}
		return refs, nil
	}))
}

func runSacctmgr(e *edit) ([]cluster.Change, error) { return e.adopt(slurm.Sacctmgr(e.state, e.args)) }

func (e *edit) adopt(edit slurm.Edit, err error) ([]cluster.Change, error) {
	e.done, e.warnings = edit.Done, edit.Warnings
	return edit.Changes, err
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
