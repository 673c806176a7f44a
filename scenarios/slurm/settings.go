package slurm

import (
	"slices"
	"strings"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/scenarios/internal/lists"
	"github.com/whypend/whypend/scenarios/slurm/internal/record"
	"github.com/whypend/whypend/scenarios/slurm/internal/values"
	"github.com/whypend/whypend/scenarios/source"
)

func (c *capture) parseConfig(file *source.File) error {
	c.config.File = file
	found := false
	for _, line := range file.Lines() {
		key, value, _ := strings.Cut(line, " =")
		if key = strings.TrimSpace(key); !c.config.Has(key) {
			c.config.Set(key, strings.TrimSpace(value))
		}
		found = found || c.config.Has(key)
	}
	if !found {
		return file.Errorf(0, "expected the output of `scontrol show config`, with lines such as SelectType = select/cons_tres")
	}
	return nil
}

// setting reads a line of the configuration in lower case, as releases differ.
func (c *capture) setting(key string) string { return strings.ToLower(c.config.Get(key)) }

// settingHas reports whether a setting contains any of some words.
func (c *capture) settingHas(key string, words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(c.setting(key), word) })
}

// settingIsOn reports whether a setting has a value, other than those that turn it off.
func (c *capture) settingIsOn(key string, off ...string) bool {
	return c.setting(key) != "" && !slices.Contains(off, c.setting(key))
}

// schedulerParameter reads a number of SchedulerParameters, which is 0 if it is not set.
func (c *capture) schedulerParameter(name string) (value int64, isSet bool) {
	value, err := values.ParseCount(values.Lookup(c.setting("SchedulerParameters"), name))
	return value, err == nil
}

// enforces reads AccountingStorageEnforce. Without it, what is configured is taken to be enforced.
func (c *capture) enforces(what string) bool {
	return !c.config.Has("AccountingStorageEnforce") || c.settingHas("AccountingStorageEnforce", what, "safe", "all")
}

// mayHaveLimits is false if the site enforces no limits, or if its jobs show that it has no accounts and no QOS.
func (c *capture) mayHaveLimits() bool {
	return c.enforces("limits") && (len(c.jobs) == 0 || c.anyJob(func(job *record.Record) bool { return job.Get("Account", "QOS") != "" }))
}

// PrivateData returns what a capture's site hides from its users, of all that a capture can show.
func PrivateData(folder source.Folder) []string {
	file, _ := folder.Find(configFile) // with no configuration, nothing is known to be hidden
	return slices.DeleteFunc(values.List(configOf(file).setting("PrivateData")), func(word string) bool {
		return word == "none" || word == "cloud" || word == "events"
	})
}

func (r *reader) readPolicy() {
	policy := cluster.Policy{Order: cluster.OrderPriority, Backfill: cluster.BackfillConservative, Keep: cluster.KeepHosts, Pick: cluster.PickSlurm, Plans: r.rules.Plans}
	parameter := func(name string, byDefault int64) int64 {
		if value, isSet := r.schedulerParameter(name); isSet {
			return min(value, cluster.DepthAll)
		}
		return byDefault
	}
	switch r.setting("SchedulerType") {
	case "sched/builtin":
		policy.Backfill = cluster.BackfillNone
	case "sched/backfill":
		policy.Depth, policy.Window = int(parameter("bf_max_job_test", r.rules.BackfillDepth)), values.Minute*parameter("bf_window", values.Day/values.Minute)
		policy.Bounds = r.backfillBounds()
	}
	r.out.Policy = policy
}

func (r *reader) backfillBounds() cluster.BackfillBounds {
	parameter := func(name string, most int64) int64 {
		value, _ := r.schedulerParameter(name)
		return min(value, most)
	}
	jobs := func(name string) int { return int(parameter(name, cluster.MaxJobs)) }
	bounds := cluster.BackfillBounds{
		PerUser: jobs("bf_max_job_user"), PerQueue: jobs("bf_max_job_part"), PerUserInQueue: jobs("bf_max_job_user_part"), PerAssoc: jobs("bf_max_job_assoc"),
		MinAge: parameter("bf_min_age_reserve", cluster.MaxTime), MinPriority: parameter("bf_min_prio_reserve", cluster.MaxPoints),
	}
	if bounds.PerAssoc > 0 { // Slurm takes only one of the two
		bounds.PerUser = 0
	}
	return bounds
}

// readSubmitRules takes only what the capture states, since a refusal must be certain.
func (r *reader) readSubmitRules() {
	rules := &r.out.Submit
	rules.MaxArraySize = int(min(r.config.Count("MaxArraySize"), cluster.MaxTasks))
	// A fix prints scontrol update only if that is sure to work, so the release must be stated, not guessed.
	if r.setting("SLURM_VERSION") != "" {
		rules.Updates = r.rules.Updates
	}
	rules.ListedAccounts = len(r.associations) > 0 && r.settingIsOn("AccountingStorageEnforce", "none")
	if r.settingHas("AccountingStorageEnforce", "qos", "all") {
		for _, rec := range r.qos {
			rules.QOS = lists.AppendNew(rules.QOS, values.WithoutID(rec.Name()))
		}
	}
}
