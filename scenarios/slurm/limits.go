package slurm

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/scenarios/internal/lists"
)

// Slurm takes each bound from the first of these that sets it: the partition's
// QOS, the job's QOS, the association. A job's QOS with OverPartQOS goes first.
// The model applies every limit that covers a job, so a bound exempts the
// partitions and the QOS that override it.

// A bound is one number of a QOS or an association.
type bound struct {
	boundKind
	value, used int64
}

// A boundKind is what a bound limits. A QOS overrides only the bounds of the same kind.
type boundKind struct {
	per      cluster.Per
	resource string // or wallTime
	measure  measure
}

// A measure is what a bound says of its resource.
type measure uint8

const (
	mostHeld measure = iota
	leastHeld
	minutesToRun
	minutesSpent
	mostSubmitted
)

// wallTime stands in for a resource in a bound on a job's time limit. No real resource has a space in its name.
const wallTime = "wall time"

const perJobAndNode = cluster.PerJob | cluster.PerHost

// perName is the part of a limit's name that says what it is counted for.
func perName(per cluster.Per) string {
	return map[cluster.Per]string{cluster.PerAll: "group", cluster.PerUser: "per-user", cluster.PerAccount: "per-account",
		cluster.PerJob: "per-job", perJobAndNode: "per-node"}[per]
}

type limitReader struct {
	*reader
	qosBounds    map[string][]bound
	qosNames     []string
	partitionsOf map[string][]string // by QOS
	names        map[string]bool
	gaps         tally

	overridden map[boundKind]overriding // what overriders has found

	// hidesJobs says that the nodes show jobs that are not listed. The next two are filled only then.
	hidesJobs    bool
	started      []*cluster.JobRecord            // the listed jobs that hold something
	startedUnder map[string][]*cluster.JobRecord // by account: those of it, and of the accounts below it
}

type overriding struct{ qos, partitions cluster.Names }

func (r *reader) readLimits() {
	r.readBilling()
	if !r.enforces("limits") {
		return
	}
	l := limitReader{reader: r, qosBounds: map[string][]bound{}, partitionsOf: map[string][]string{}, names: map[string]bool{}}
	l.overridden = map[boundKind]overriding{}
	l.findStartedJobs()
	for _, limit := range r.out.Limits {
		l.names[limit.Name] = true
	}
	for _, p := range r.partitions {
		if qos := p.get("QoS"); qos != "" {
			l.partitionsOf[qos] = append(l.partitionsOf[qos], p.name())
		}
	}
	for _, rec := range r.completeQOS() {
		name := withoutID(rec.name())
		l.qosNames, l.qosBounds[name] = lists.AppendNew(l.qosNames, name), l.bounds(rec, "QOS "+name)
	}
	for _, name := range l.qosNames {
		l.addQOS(name)
	}
	l.addAssociations()
	l.gaps.report(r.gap)
}

// bounds reads a record's limits, each written as limit(used) with N for none.
func (l *limitReader) bounds(rec *record, owner string) []bound {
	var all []bound
	add := func(kind boundKind, key, text string) {
		most, used, _ := strings.Cut(strings.TrimSuffix(text, ")"), "(")
		if !isSet(most) {
			return
		}
		parse := parseCount
		if kind.resource == cluster.MemName {
			parse = parseMemory
		}
		used, _, _ = strings.Cut(used, ".") // GrpWall has hundredths
		all = append(all, bound{kind, rec.read(parse, key, most), rec.read(parse, key, used)})
	}
	for _, field := range boundFields() {
		add(boundKind{field.per, cluster.LimitJobs, field.measure}, field.jobs, rec.get(field.jobs))
		for _, item := range commaList(rec.get(field.tres)) {
			tres, text, _ := strings.Cut(item, "=")
			resource, known := l.site.resourceOfTRES(tres)
			switch {
			case field.measure == leastHeld && item == "cpu=1": // every job has that
			case known && (resource != cluster.LimitBilling || field.per != perJobAndNode):
				add(boundKind{field.per, resource, field.measure}, field.tres, text)
			default:
				l.gaps.add(isSet(text) && !strings.HasPrefix(tres, "gres/") && !strings.HasPrefix(tres, "license/"),
					"limits on energy, disk, or billing for each node are not modelled: jobs may wait for those of %s", owner)
			}
		}
	}
	add(boundKind{cluster.PerJob, wallTime, mostHeld}, "MaxWallPJ", rec.get("MaxWallPJ"))
	return all
}

// A boundField is the keys of a record that hold one kind of bound: on jobs, and on resources.
type boundField struct {
	per        cluster.Per
	measure    measure
	jobs, tres string
}

func boundFields() []boundField {
	return []boundField{
		{cluster.PerAll, mostHeld, "GrpJobs", "GrpTRES"},
		{cluster.PerUser, mostHeld, "MaxJobs", ""},
		{cluster.PerUser, mostHeld, "MaxJobsPU", "MaxTRESPU"},
		{cluster.PerAccount, mostHeld, "MaxJobsPA", "MaxTRESPA"},
		{cluster.PerJob, mostHeld, "", "MaxTRESPJ"},
		{perJobAndNode, mostHeld, "", "MaxTRESPN"},
		{cluster.PerJob, leastHeld, "", "MinTRESPJ"},
		{cluster.PerAll, minutesSpent, "GrpWall", "GrpTRESMins"},
		{cluster.PerAll, minutesToRun, "", "GrpTRESRunMins"},
		{cluster.PerUser, minutesToRun, "", "MaxTRESRunMinsPU"},
		{cluster.PerAccount, minutesToRun, "", "MaxTRESRunMinsPA"},
		{cluster.PerJob, minutesToRun, "", "MaxTRESMinsPJ"},
		{cluster.PerAll, mostSubmitted, "GrpSubmitJobs", ""},
		{cluster.PerUser, mostSubmitted, "MaxSubmitJobs", ""},
		{cluster.PerUser, mostSubmitted, "MaxSubmitJobsPU", ""},
		{cluster.PerAccount, mostSubmitted, "MaxSubmitJobsPA", ""},
	}
}

// isSet reports whether a limit such as 8(3) has a bound. N(3) has none.
func isSet(limit string) bool { return withoutID(limit) != "" && withoutID(limit) != "N" }

// resourceOfTRES returns the resource that a name such as cpu or gres/gpu:a100 counts, and whether the site has it.
func (s *site) resourceOfTRES(tres string) (string, bool) {
	switch kind, name, _ := strings.Cut(tres, "/"); kind {
	case "cpu":
		return cluster.SlotsName, true
	case "mem":
		return cluster.MemName, true
	case "node":
		return cluster.LimitHosts, true
	case "billing":
		return cluster.LimitBilling, true
	case "gres", "license":
		resource := resourceName(strings.Replace(name, ":", ".", 1))
		if kind == "license" {
			resource = s.license(name)
		}
		_, declared := s.resources[resource]
		return resource, declared || resource == cluster.GPUName
	}
	return "", false
}

// overriders returns the QOS that set a kind of bound, and the partitions that have those QOS.
func (l *limitReader) overriders(kind boundKind) (qos, partitions cluster.Names) {
	if found, known := l.overridden[kind]; known {
		return found.qos, found.partitions
	}
	for _, name := range l.qosNames {
		if slices.ContainsFunc(l.qosBounds[name], func(b bound) bool { return b.boundKind == kind }) {
			qos, partitions = append(qos, name), append(partitions, l.partitionsOf[name]...)
		}
	}
	qos, partitions = slices.Clip(qos), slices.Clip(partitions)
	l.overridden[kind] = overriding{qos, partitions}
	return qos, partitions
}

// exempting returns a limit that does not bind the jobs of some QOS and partitions. They
// still count on it, unless it is for each job, where there is nothing to count.
func exempting(limit cluster.Limit, kind boundKind, qos, partitions cluster.Names) cluster.Limit {
	if kind.per&cluster.PerJob == 0 {
		limit.ExemptQOS, limit.ExemptQueues = qos, partitions
		return limit
	}
	limit.QOS = slices.Concat(limit.QOS, allowed("", strings.Join(qos, ",")))
	limit.Queues = slices.Concat(limit.Queues, allowed("", strings.Join(partitions, ",")))
	return limit
}

func (l *limitReader) overPartition(qos string) bool { return hasQOSFlag(l.qosRow(qos), "OverPartQOS") }

func (l *limitReader) addQOS(name string) {
	partitions, source := l.partitionsOf[name], cluster.LimitSource{Kind: cluster.SourceQOS, Name: name}
	counted := slices.DeleteFunc(slices.Clone(l.started), func(job *cluster.JobRecord) bool { return job.QOS != name && !slices.Contains(partitions, job.Queue) })
	if len(partitions) > 0 {
		l.add("qos-"+name, l.qosBounds[name], counted, func(kind boundKind) cluster.Limit {
			qos, _ := l.overriders(kind)
			qos = slices.DeleteFunc(slices.Clone(qos), func(other string) bool { return other == name || !l.overPartition(other) })
			return exempting(cluster.Limit{Queues: partitions, Source: source}, kind, qos, nil)
		})
		elsewhere := slices.ContainsFunc(l.out.Jobs, func(job cluster.JobRecord) bool {
			return job.QOS == name && !slices.Contains(partitions, job.Queue)
		})
		granted := slices.ContainsFunc(l.out.Associations, func(a cluster.Association) bool { return slices.Contains(a.QOS, name) })
		if !elsewhere && !granted && name != usualQOS {
			return
		}
		l.gaps.add(elsewhere && len(l.qosBounds[name]) > 0,
			"the limits of QOS %s count the jobs in its partition apart from those that name it elsewhere", name)
	}
	l.add("qos-"+name, l.qosBounds[name], counted, func(kind boundKind) cluster.Limit {
		_, exempt := l.overriders(kind)
		if l.overPartition(name) {
			exempt = partitions
		}
		return exempting(cluster.Limit{QOS: cluster.Names{name}, Source: source}, kind, nil, exempt)
	})
}

// userGroup is the users of one account, and perhaps one partition, that have the same bounds.
type userGroup struct {
	account string
	queues  cluster.Names
	users   cluster.Names
	bounds  []bound
}

func (l *limitReader) addAssociations() {
	// A user's association for a partition replaces their general one there.
	special := map[[2]string][]string{}
	for _, rec := range l.associations {
		if partition := rec.get("Partition"); partition != "" {
			key := [2]string{rec.get("Account"), rec.get("UserName")}
			special[key] = append(special[key], partition)
		}
	}
	var groups []*userGroup
	groupOf := map[string]*userGroup{} // by all that its users have in common
	for _, rec := range l.associations {
		account, user := rec.get("Account"), withoutID(rec.get("UserName"))
		bounds := l.bounds(rec, "account "+account)
		if user == "" {
			// An account's other bounds are defaults, which its users' records repeat.
			bounds = slices.DeleteFunc(bounds, func(b bound) bool { return b.per != cluster.PerAll })
			l.addAssociation("account-"+account, bounds, cluster.Limit{Accounts: cluster.Names{account}})
			continue
		}
		for i, b := range bounds {
			if b.measure == minutesSpent {
				continue // what is spent is the user's own, so the budget cannot be shared out
			}
			bounds[i].used = 0
			if b.per == cluster.PerAll {
				bounds[i].per = groupOfOne
			}
		}
		if len(bounds) == 0 {
			continue
		}
		queues := allowed(rec.get("Partition"), strings.Join(special[[2]string{account, rec.get("UserName")}], ","))
		common := fmt.Sprint(account, queues, bounds)
		if slices.ContainsFunc(bounds, func(b bound) bool { return b.measure == minutesSpent }) {
			common += user
		}
		if groupOf[common] == nil {
			groupOf[common] = &userGroup{account: account, queues: queues, bounds: bounds}
			groups = append(groups, groupOf[common])
		}
		groupOf[common].users = append(groupOf[common].users, user)
	}
	for _, g := range groups {
		name := "account-" + g.account
		if len(g.users) == 1 {
			name = "user-" + g.users[0]
		}
		l.addAssociation(name, g.bounds, cluster.Limit{Accounts: cluster.Names{g.account}, Users: g.users, Queues: g.queues})
	}
}

// groupOfOne marks the Grp bound of a user's own association: it is counted
// for each user, but overridden as a group's is.
const groupOfOne = cluster.PerUser | cluster.PerAccount

func (l *limitReader) addAssociation(name string, bounds []bound, filters cluster.Limit) {
	l.add(name, bounds, l.startedUnder[filters.Accounts[0]], func(kind boundKind) cluster.Limit {
		if kind.per == groupOfOne {
			kind.per = cluster.PerAll
		}
		limit := filters
		limit.Source = cluster.LimitSource{Kind: cluster.SourceUser, Name: filters.Accounts[0]}
		if len(filters.Users) == 0 {
			limit.Source.Kind = cluster.SourceAccount
		} else if kind.per == cluster.PerAll {
			limit.Source.Kind = cluster.SourceUserGroup
		}
		qos, partitions := l.overriders(kind)
		return exempting(limit, kind, qos, partitions)
	})
}

func (l *limitReader) findStartedJobs() {
	l.hidesJobs = slices.ContainsFunc(l.out.Hosts, func(h cluster.Host) bool { return len(h.Unlisted) > 0 })
	if !l.hidesJobs {
		return
	}
	parents := map[string]string{}
	for _, account := range l.out.Accounts {
		parents[account.Name] = account.Parent
	}
	l.startedUnder = map[string][]*cluster.JobRecord{}
	for i := range l.out.Jobs {
		job := &l.out.Jobs[i]
		if job.Run == nil || job.Run.Ended {
			continue
		}
		l.started = append(l.started, job)
		for account := job.Account; account != ""; account = parents[account] {
			under := l.startedUnder[account]
			if len(under) > 0 && under[len(under)-1] == job {
				break // a damaged capture may have a cycle
			}
			l.startedUnder[account] = append(under, job)
		}
	}
}

// add makes one limit of the bounds that are counted alike and have the same
// filters. counted are the jobs whose use Slurm's own figure includes.
func (l *limitReader) add(owner string, bounds []bound, counted []*cluster.JobRecord, filters func(boundKind) cluster.Limit) {
	first := len(l.out.Limits)
	for _, b := range bounds {
		wanted := filters(b.boundKind)
		if wanted.Per = b.per; b.per == groupOfOne {
			wanted.Per = cluster.PerUser
		}
		at := slices.IndexFunc(l.out.Limits[first:], func(limit cluster.Limit) bool {
			return limit.Per == wanted.Per && slices.Equal(limit.QOS, wanted.QOS) && slices.Equal(limit.Queues, wanted.Queues) &&
				slices.Equal(limit.ExemptQOS, wanted.ExemptQOS) && slices.Equal(limit.ExemptQueues, wanted.ExemptQueues) && limit.Source == wanted.Source
		})
		if at < 0 {
			name := owner + "-" + perName(wanted.Per)
			if len(wanted.Users) == 1 && wanted.Per == cluster.PerUser {
				name = owner
			}
			if l.names[name] {
				name += "-" + strings.ReplaceAll(b.resource, " ", "-")
			}
			wanted.Name = uniqueName(l.names, name)
			at, l.out.Limits = len(l.out.Limits)-first, append(l.out.Limits, wanted)
		}
		l.setBound(&l.out.Limits[first+at], b, counted)
	}
}

func (l *limitReader) setBound(limit *cluster.Limit, b bound, counted []*cluster.JobRecord) {
	amount := cluster.Amount{Resource: b.resource, Value: b.value}
	if b.measure == minutesSpent {
		l.addToBudget(limit, amount, b.used)
		return
	}
	putBound(limit, b)
	if b.measure == mostHeld && b.resource != wallTime {
		if amount.Value = l.hiddenUse(b, counted); amount.Value > 0 {
			limit.Unlisted = append(limit.Unlisted, amount)
		}
	}
}

// hiddenUse is the part of a group's use that no listed job explains. Unless
// the nodes show hidden jobs too, a difference is only a job that came or went
// between two commands.
func (l *limitReader) hiddenUse(b bound, counted []*cluster.JobRecord) int64 {
	if b.per != cluster.PerAll || b.used == 0 || !l.hidesJobs {
		return 0
	}
	var listed int64
	hosts := map[string]bool{}
	for _, job := range counted {
		if listed += lists.AmountOf(job.Run.Shared, b.resource); b.resource == cluster.LimitJobs {
			listed++
		}
		for _, share := range job.Run.Hosts {
			if listed += lists.AmountOf(share.Holds, b.resource); b.resource == cluster.LimitHosts {
				hosts[share.Host] = true
			}
		}
	}
	return b.used - cmp.Or(listed, int64(len(hosts)))
}
