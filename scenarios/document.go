package scenarios

import (
	"fmt"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/hostlist"
)

const formatVersion = 1

// A document is a scenario file.
type document struct {
	cluster.Description
	version   int
	schemaURL string
	workload  *workload
}

var documentKeys = newTable("scenario", document{},
	field("version", "The version of this format.", versionCodec,
		func(d *document) *int { return &d.version }),
	field("$schema", "Where an editor finds this schema.", nameCodec,
		func(d *document) *string { return &d.schemaURL }),
	field("name", "The scenario's name.", nameCodec,
		func(d *document) *string { return &d.Name }),
	field("origin", "The real cluster that it was saved from.", originKeys.record(),
		func(d *document) *cluster.Origin { return &d.Origin }),
	field("settled", "The session at time 0 has run already.", flagCodec,
		func(d *document) *bool { return &d.Settled }),
	field("policy", "How the scheduler behaves.", policyKeys.record(),
		func(d *document) *cluster.Policy { return &d.Policy }),
	field("lsf", "The site's conventions for reading requirements.", lsfKeys.record(),
		func(d *document) *cluster.LSFSettings { return &d.LSF }),
	field("submit", "What sbatch and bsub check and fill in here.", submitRuleKeys.record(),
		func(d *document) *cluster.SubmitRules { return &d.Submit }),
	field("preemption", "The site's settings for the preempt policies queue and qos.", preemptionKeys.record(),
		func(d *document) *cluster.Preemption { return &d.Preemption }),
	field("resources", "What jobs can hold besides slots, mem and gpu.", resourceKeys.list(resourceAdded),
		func(d *document) *[]cluster.Resource { return &d.Resources }),
	field("hosts", "The machines, in the order that pick: first scans them.", hostKeys.list(hostAdded),
		func(d *document) *[]cluster.Host { return &d.Hosts }),
	field("topology", "How the hosts are wired, which bounds those that a job may have together.", topologyKeys.record(),
		func(d *document) *cluster.Topology { return &d.Topology }),
	field("accounts", "The groups that jobs are charged to.", accountKeys.list(keepLine[cluster.Account](cluster.KindAccount)),
		func(d *document) *[]cluster.Account { return &d.Accounts }),
	field("users", "Users' defaults and shares.", userKeys.list(keepLine[cluster.User](cluster.KindUser)),
		func(d *document) *[]cluster.User { return &d.Users }),
	field("qos", "Qualities of service that have a priority or flags. Others need not be declared.", qosKeys.list(nil),
		func(d *document) *[]cluster.QOS { return &d.QOS }),
	field("associations", "Which QOS users may name with an account, and have by default.", associationKeys.list(nil),
		func(d *document) *[]cluster.Association { return &d.Associations }),
	field("queues", "With none, one queue holds every host.", queueKeys.list(keepLine[cluster.Queue](cluster.KindQueue)),
		func(d *document) *[]cluster.Queue { return &d.Queues }),
	field("limits", "Bounds on what jobs may hold at once.", limitKeys.list(keepLine[cluster.Limit](cluster.KindLimit)),
		func(d *document) *[]cluster.Limit { return &d.Limits }),
	field("reservations", "Hosts kept for some users, or for maintenance.", reservationKeys.list(keepLine[cluster.Reservation](cluster.KindReservation)),
		func(d *document) *[]cluster.Reservation { return &d.Reservations }),
	field("members", "Users' shares and priorities in single accounts.", memberKeys.list(nil),
		func(d *document) *[]cluster.Member { return &d.Members }),
	field("accrual", "Bounds on how many pending jobs gain age at once: limits with max: {jobs: N}.", limitKeys.list(nil),
		func(d *document) *[]cluster.Limit { return &d.AccrualLimits }),
	field("ranked", "How far priorities and usage have been worked out.", rankedCodec,
		func(d *document) **cluster.Ranked { return &d.Ranked }),
	field("usage", "Past usage, for fair share.", usageKeys.list(nil),
		func(d *document) *[]cluster.PastUsage { return &d.Usage }),
	field("caches", "What ended jobs have left on hosts.", cacheKeys.list(keepLine[cluster.CacheEntry](cluster.KindCache)),
		func(d *document) *[]cluster.CacheEntry { return &d.Caches }),
	field("jobs", "Future, pending, running and ended jobs.", jobKeys.list(jobAdded),
		func(d *document) *[]job { return &d.Jobs }),
	field("workload", "Jobs to generate from a seed.", workloadCodec,
		func(d *document) **workload { return &d.workload }),
)

var versionCodec = scalar("a version", func(_ *reader, text string) (int, error) {
	if _, err := parseWhole(text, formatVersion, formatVersion); err != nil {
		return 0, fmt.Errorf("this whypend reads version %d, found %.20q", formatVersion, text)
	}
	return formatVersion, nil
}, func(version int) value { return numberValue(int64(version)) }).describedBy(func() *jsonschema.Schema {
	return &jsonschema.Schema{Enum: []any{formatVersion, fmt.Sprint(formatVersion)}}
})

// keepLine notes where each item of a kind stands, for cluster.New's errors.
func keepLine[T any](kind cluster.Kind) func(*reader, []T, int) ([]T, error) {
	return func(r *reader, items []T, line int) ([]T, error) {
		r.extendLines(kind, len(items), line)
		return items, nil
	}
}

func resourceAdded(r *reader, resources []cluster.Resource, line int) ([]cluster.Resource, error) {
	r.declare(resources[len(resources)-1])
	r.extendLines(cluster.KindResource, len(resources), line)
	return resources, nil
}

func isOneHost(list string) bool { return list != "" && !strings.ContainsAny(list, "[], ") }

// hostAdded replaces the last item, if it is a hostlist, with its hosts.
func hostAdded(r *reader, hosts []cluster.Host, line int) ([]cluster.Host, error) {
	last, existing := len(hosts)-1, 0
	if r.state != nil {
		existing = len(r.state.Setup().Hosts)
	}
	if host := hosts[last]; !isOneHost(host.Name) {
		count, err := hostlist.Count(host.Name)
		if err != nil {
			return nil, err
		}
		if count > cluster.MaxHosts-last-existing {
			return nil, fmt.Errorf("more than the limit of %d hosts", cluster.MaxHosts)
		}
		names, err := hostlist.Expand(host.Name, cluster.MaxHosts)
		if err != nil {
			return nil, err
		}
		hosts = slices.Grow(hosts[:last], len(names))
		for _, host.Name = range names {
			hosts = append(hosts, host)
		}
	}
	r.extendLines(cluster.KindHost, len(hosts), line)
	return hosts, nil
}

func jobAdded(r *reader, jobs []job, line int) ([]job, error) {
	last := &jobs[len(jobs)-1]
	if r.jobCount += max(len(last.Elements), 1); r.jobCount > cluster.MaxJobs {
		return nil, errTooManyJobs
	}
	if last.Name != "" && last.ID != unnumbered {
		r.named[last.Name] = append(r.named[last.Name], cluster.WholeJob(last.ID))
	}
	r.extendLines(cluster.KindJob, len(jobs), line)
	return jobs, nil
}

// numberJobs gives the jobs without an id the numbers after the highest.
func numberJobs(jobs []job) {
	var highest int64
	for i := range jobs {
		highest = max(highest, jobs[i].ID)
	}
	for i := range jobs {
		if jobs[i].ID == unnumbered {
			highest++
			jobs[i].ID = highest
		}
	}
}
