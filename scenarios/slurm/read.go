package slurm

import (
	"fmt"
	"iter"
	"path/filepath"
	"slices"
	"strings"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/hostlist"
	"github.com/whypend/whypend/scenarios/internal/lists"
	"github.com/whypend/whypend/scenarios/slurm/internal/release"
	"github.com/whypend/whypend/scenarios/source"
)

// Read describes the cluster that a capture shows, with its moment as time 0.
// The warnings name what is missing or not modelled.
func Read(folder source.Folder) (cluster.Description, []string, error) {
	c, err := parseCapture(folder)
	if err != nil {
		return cluster.Description{}, nil, err
	}
	r := newReader(c)
	r.readHardware()
	r.readReservations()
	r.readPartitions()
	r.readQOS()
	r.readPeople()
	r.limitAccountsToThoseNamed()
	r.readJobs()
	r.markStuckNodes()
	r.readLimits()
	r.readPolicy()
	r.readPreemption()
	r.readTopology()
	r.readPriorities(false)
	r.readSubmitRules()
	r.noteMissingFiles()
	r.noteUnmodelledSettings()
	r.noteOmissions()
	return r.result()
}

// A reader interprets a capture's records.
type reader struct {
	*capture
	out      cluster.Description
	clock    clock
	site     *site
	hostIDs  map[string]int
	ledgers  []ledger // by host
	licensed ledger
	rules    release.Rules
	asks     Memo[jobAsk]
	err      error // of the capture as a whole
	warnings []string

	multifactor bool                  // the site has weights
	sprioRows   map[[2]string]*record // by job and priority

	hostRecords []*record // by host
	disputed    []string  // the running jobs that their nodes do not count
	completing  []string  // the nodes that may or may not be stuck
	// oversubscribed are the partitions whose jobs may share CPUs: true if they must.
	oversubscribed map[string]bool
	// lostReservations are those that the model cannot express.
	lostReservations map[string]bool
}

func newReader(c *capture) *reader {
	r := &reader{capture: c, clock: c.clock(), hostIDs: map[string]int{}, lostReservations: map[string]bool{}}
	r.out.Origin = cluster.Origin{Scheduler: cluster.Slurm, Epoch: r.clock.epoch}
	r.multifactor = c.weighsAnything()
	version := c.version()
	r.rules = release.Of(version)
	if version > release.Newest {
		r.gap("Slurm %s is newer than this whypend knows, and is read as %s", version, release.Newest)
	}
	return r
}

func (r *reader) result() (cluster.Description, []string, error) {
	if len(r.nodes) > 0 && !slices.ContainsFunc(r.nodes, func(node *record) bool { return node.err == nil }) {
		first := r.nodes[0]
		r.err = first.file.Errorf(first.line, "node %.40s: %w", first.name(), first.err)
	}
	if r.err != nil {
		return cluster.Description{}, nil, r.err
	}
	r.noteUnread()
	return r.out, r.warnings, nil
}

func (r *reader) warn(format string, args ...any) {
	r.warnings = lists.AppendNew(r.warnings, fmt.Sprintf(format, args...))
}

// gap is a warning that also weakens answers, which therefore repeat it.
func (r *reader) gap(format string, args ...any) {
	r.warn(format, args...)
	r.out.Origin.Gaps = lists.AppendNew(r.out.Origin.Gaps, fmt.Sprintf(format, args...))
}

// A tally collects, for each kind of thing that is not modelled, who has it, so that each kind is said once.
type tally struct {
	kinds []string // formats with one %s, in the order met
	names map[string][]string
}

func (t *tally) add(applies bool, kind, name string) {
	if !applies {
		return
	}
	if t.names == nil {
		t.names = map[string][]string{}
	}
	t.kinds = lists.AppendNew(t.kinds, kind)
	if names := t.names[kind]; len(names) == 0 || names[len(names)-1] != name {
		t.names[kind] = append(names, name)
	}
}

func (t *tally) report(say func(format string, args ...any)) {
	for _, kind := range t.kinds {
		say(kind, lists.SomeOf(t.names[kind]))
	}
}

// moment reads a time of a record, in seconds from time 0.
func (r *reader) moment(rec *record, key string) (int64, bool) {
	stamp := rec.get(key)
	if stamp == "" {
		return 0, false
	}
	at, ok := r.clock.since(stamp)
	if !ok && stamp != "0" {
		r.gap("some times in %s cannot be read; capture with SLURM_TIME_FORMAT=standard", filepath.Base(rec.file.Name))
	}
	return at, ok
}

// expand reads a hostlist of a record.
func (r *record) expand(key, list string) []string {
	if list == "" {
		return nil
	}
	names, err := hostlist.Expand(list, cluster.MaxHosts)
	if err != nil {
		r.fail(key, list, err)
	}
	return names
}

// knownHosts reads a record's Nodes, less those that the capture does not list.
func (r *reader) knownHosts(rec *record) string {
	list := rec.get("Nodes")
	if list == "ALL" {
		return cluster.AllHosts
	}
	return hostlist.Fold(slices.DeleteFunc(rec.expand("Nodes", list), func(name string) bool { return !r.isListed(name) }))
}

// isListed reports whether the capture has a record of a node.
func (r *reader) isListed(node string) bool {
	_, listed := r.hostIDs[node]
	return listed
}

// withoutID strips the number from ana(1001), and the use from a limit such as 8(3).
func withoutID(text string) string {
	name, _, _ := strings.Cut(text, "(")
	return name
}

// setting reads a line of the configuration in lower case, as releases differ.
func (c *capture) setting(key string) string { return strings.ToLower(c.config.get(key)) }

// schedulerParameter reads a number of SchedulerParameters, which is 0 if it is not set.
func (c *capture) schedulerParameter(name string) (value int64, isSet bool) {
	value, err := parseCount(tresValue(c.setting("SchedulerParameters"), name))
	return value, err == nil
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
		policy.Depth, policy.Window = int(parameter("bf_max_job_test", r.rules.BackfillDepth)), minute*parameter("bf_window", day/minute)
		policy.Bounds = r.backfillBounds()
	}
	r.out.Policy = policy
}

func (r *reader) noteMissingFiles() {
	for _, command := range Commands() {
		switch {
		case r.present[command.File]:
		case command.File == licensesFile && !r.anyJob(func(job *record) bool { return job.get("Licenses") != "" }):
		case command.File == accountingFile && !r.mayHaveLimits():
		default:
			r.gap("the capture has no %s: %s", command.File, command.Weakens)
		}
	}
	if r.now == 0 && r.clock.epoch != 0 {
		r.warn("the capture has no %s: its time is taken to be the latest in its records", nowFile)
	}
}

// differingIn yields the first record with each combination of values of up to four keys.
// A deep queue has few users and partitions, so by those keys this leaves out most of its jobs.
func differingIn(records []*record, keys ...string) iter.Seq[*record] {
	return func(yield func(*record) bool) {
		if len(records) == 0 {
			return
		}
		columns := make([]int, len(keys))
		for i, key := range keys {
			columns[i] = records[0].layout.index.Index(key)
		}
		seen := map[[4]textID]bool{}
		for _, rec := range records {
			var ids [4]textID
			for i, column := range columns {
				ids[i] = rec.idAt(column)
			}
			if !seen[ids] {
				seen[ids] = true
				if !yield(rec) {
					return
				}
			}
		}
	}
}

func (c *capture) anyJob(test func(*record) bool) bool { return slices.ContainsFunc(c.jobs, test) }

// mayHaveLimits is false if the site enforces no limits, or if its jobs show that it has no accounts and no QOS.
func (c *capture) mayHaveLimits() bool {
	return c.enforces("limits") && (len(c.jobs) == 0 || c.anyJob(func(job *record) bool { return job.get("Account", "QOS") != "" }))
}

// enforces reads AccountingStorageEnforce. Without it, what is configured is taken to be enforced.
func (c *capture) enforces(what string) bool {
	return !c.config.has("AccountingStorageEnforce") || c.settingHas("AccountingStorageEnforce", what, "safe", "all")
}

func (r *reader) noteUnmodelledSettings() {
	for _, setting := range []struct {
		used bool
		gap  string
	}{
		{r.settingHas("PrivateData", "jobs"),
			"PrivateData may hide other users' jobs: those ahead in line are then unknown, and what the running ones hold never comes free"},
		{r.settingHas("PrivateData", "usage", "users", "accounts") && r.enforces("limits"),
			"PrivateData may hide limits and other users' use of them"},
		{r.settingHas("PrivateData", "reservations"), "PrivateData may hide reservations that are for others"},
		{r.preemptPolicy() == cluster.PreemptByQOS && !r.present[qosFile], "without " + qosFile + " no job preempts another here, so one that may can start sooner"},
		{r.topologyGap() != "", r.topologyGap() + ": a job on several nodes may get others, or wait longer"},
		{r.settingIsOn("OverTimeLimit", "0 min", "0"), "OverTimeLimit is not modelled: running jobs may end later than forecast"},
		{r.settingHas("SelectTypeParameters", "cr_socket", "cr_one_task_per_core", "cr_lln"),
			"CR_Socket, CR_ONE_TASK_PER_CORE and CR_LLN are not modelled: jobs may take more CPUs, or other nodes"},
		{r.settingHas("SchedulerParameters", "assoc_limit_stop"), "assoc_limit_stop is not modelled: a job may start later than forecast"},
	} {
		if setting.used {
			r.gap("%s", setting.gap)
		}
	}
	if r.settingIsOn("JobSubmitPlugins") || r.settingIsOn("CliFilterPlugins") {
		r.warn("the site's submit plugins are not modelled: they may change or refuse what sbatch asks here")
	}
}
