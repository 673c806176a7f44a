package slurm

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/scenarios/internal/lists"
	"github.com/whypend/whypend/scenarios/slurm/internal/bound"
	"github.com/whypend/whypend/scenarios/slurm/internal/record"
	"github.com/whypend/whypend/scenarios/slurm/internal/values"
)

// Slurm takes each bound from the first of these that sets it: the partition's
// QOS, the job's QOS, the association. A job's QOS with OverPartQOS goes first.
// The model applies every limit that covers a job, so a bound exempts the
// partitions and the QOS that override it.

type limitReader struct {
	*reader
	qosBounds    map[string][]bound.Bound
	qosNames     []string
	partitionsOf map[string][]string // by QOS
	names        map[string]bool
	gaps         tally

	overridden map[bound.Kind]overriding // what overriders has found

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
	l := limitReader{reader: r, qosBounds: map[string][]bound.Bound{}, partitionsOf: map[string][]string{}, names: map[string]bool{}}
	l.overridden = map[bound.Kind]overriding{}
	l.findStartedJobs()
	for _, limit := range r.out.Limits {
		l.names[limit.Name] = true
	}
	for _, p := range r.partitions {
		if qos := p.Get("QoS"); qos != "" {
			l.partitionsOf[qos] = append(l.partitionsOf[qos], p.Name())
		}
	}
	for _, rec := range r.completeQOS() {
		name := values.WithoutID(rec.Name())
		l.qosNames, l.qosBounds[name] = lists.AppendNew(l.qosNames, name), l.bounds(rec, "QOS "+name)
	}
	for _, name := range l.qosNames {
		l.addQOS(name)
	}
	l.addAssociations()
	l.gaps.report(r.gap)
}

// bounds reads a record's limits, each written as limit(used) with N for none.
func (l *limitReader) bounds(rec *record.Record, owner string) []bound.Bound {
	var all []bound.Bound
	add := func(kind bound.Kind, key, text string) {
		most, used, _ := strings.Cut(strings.TrimSuffix(text, ")"), "(")
		if !isSet(most) {
			return
		}
		parse := values.ParseCount
		if kind.Resource == cluster.MemName {
			parse = values.ParseMemory
		}
		used, _, _ = strings.Cut(used, ".") // GrpWall has hundredths
		all = append(all, bound.Bound{Kind: kind, Value: rec.Read(parse, key, most), Used: rec.Read(parse, key, used)})
	}
	for _, field := range boundFields() {
		add(bound.Kind{Per: field.per, Resource: cluster.LimitJobs, Measure: field.measure}, field.jobs, rec.Get(field.jobs))
		for _, item := range values.List(rec.Get(field.tres)) {
			tres, text, _ := strings.Cut(item, "=")
			resource, known := l.site.ResourceOfTRES(tres)
			switch {
			case field.measure == bound.LeastHeld && item == "cpu=1": // every job has that
			case known && (resource != cluster.LimitBilling || field.per != bound.PerJobAndNode):
				add(bound.Kind{Per: field.per, Resource: resource, Measure: field.measure}, field.tres, text)
			default:
				l.gaps.add(isSet(text) && !strings.HasPrefix(tres, "gres/") && !strings.HasPrefix(tres, "license/"),
					"limits on energy, disk, or billing for each node are not modelled: jobs may wait for those of %s", owner)
			}
		}
	}
	add(bound.Kind{Per: cluster.PerJob, Resource: bound.WallTime, Measure: bound.MostHeld}, "MaxWallPJ", rec.Get("MaxWallPJ"))
	return all
}

// A boundField is the keys of a record that hold one kind of bound: on jobs, and on resources.
type boundField struct {
	per        cluster.Per
	measure    bound.Measure
	jobs, tres string
}

func boundFields() []boundField {
	return []boundField{
		{cluster.PerAll, bound.MostHeld, "GrpJobs", "GrpTRES"},
		{cluster.PerUser, bound.MostHeld, "MaxJobs", ""},
		{cluster.PerUser, bound.MostHeld, "MaxJobsPU", "MaxTRESPU"},
		{cluster.PerAccount, bound.MostHeld, "MaxJobsPA", "MaxTRESPA"},
		{cluster.PerJob, bound.MostHeld, "", "MaxTRESPJ"},
		{bound.PerJobAndNode, bound.MostHeld, "", "MaxTRESPN"},
		{cluster.PerJob, bound.LeastHeld, "", "MinTRESPJ"},
		{cluster.PerAll, bound.MinutesSpent, "GrpWall", "GrpTRESMins"},
		{cluster.PerAll, bound.MinutesToRun, "", "GrpTRESRunMins"},
		{cluster.PerUser, bound.MinutesToRun, "", "MaxTRESRunMinsPU"},
		{cluster.PerAccount, bound.MinutesToRun, "", "MaxTRESRunMinsPA"},
		{cluster.PerJob, bound.MinutesToRun, "", "MaxTRESMinsPJ"},
		{cluster.PerAll, bound.MostSubmitted, "GrpSubmitJobs", ""},
		{cluster.PerUser, bound.MostSubmitted, "MaxSubmitJobs", ""},
		{cluster.PerUser, bound.MostSubmitted, "MaxSubmitJobsPU", ""},
		{cluster.PerAccount, bound.MostSubmitted, "MaxSubmitJobsPA", ""},
	}
}

// isSet reports whether a limit such as 8(3) has a bound. N(3) has none.
func isSet(limit string) bool { return values.WithoutID(limit) != "" && values.WithoutID(limit) != "N" }

// overriders returns the QOS that set a kind of bound, and the partitions that have those QOS.
func (l *limitReader) overriders(kind bound.Kind) (qos, partitions cluster.Names) {
	if found, known := l.overridden[kind]; known {
		return found.qos, found.partitions
	}
	for _, name := range l.qosNames {
		if slices.ContainsFunc(l.qosBounds[name], func(b bound.Bound) bool { return b.Kind == kind }) {
			qos, partitions = append(qos, name), append(partitions, l.partitionsOf[name]...)
		}
	}
	qos, partitions = slices.Clip(qos), slices.Clip(partitions)
	l.overridden[kind] = overriding{qos, partitions}
	return qos, partitions
}

// exempting returns a limit that does not bind the jobs of some QOS and partitions. They
// still count on it, unless it is for each job, where there is nothing to count.
func exempting(limit cluster.Limit, kind bound.Kind, qos, partitions cluster.Names) cluster.Limit {
	if kind.Per&cluster.PerJob == 0 {
		limit.ExemptQOS, limit.ExemptQueues = qos, partitions
		return limit
	}
	limit.QOS = slices.Concat(limit.QOS, values.Filter("", strings.Join(qos, ",")))
	limit.Queues = slices.Concat(limit.Queues, values.Filter("", strings.Join(partitions, ",")))
	return limit
}

func (l *limitReader) overPartition(qos string) bool { return hasQOSFlag(l.qosRow(qos), "OverPartQOS") }

func (l *limitReader) addQOS(name string) {
	partitions, source := l.partitionsOf[name], cluster.LimitSource{Kind: cluster.SourceQOS, Name: name}
	counted := slices.DeleteFunc(slices.Clone(l.started), func(job *cluster.JobRecord) bool { return job.QOS != name && !slices.Contains(partitions, job.Queue) })
	if len(partitions) > 0 {
		l.add("qos-"+name, l.qosBounds[name], counted, func(kind bound.Kind) cluster.Limit {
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
	l.add("qos-"+name, l.qosBounds[name], counted, func(kind bound.Kind) cluster.Limit {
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
	bounds  []bound.Bound
}

func (l *limitReader) addAssociations() {
	// A user's association for a partition replaces their general one there.
	special := map[[2]string][]string{}
	for _, rec := range l.associations {
		if partition := rec.Get("Partition"); partition != "" {
			key := [2]string{rec.Get("Account"), rec.Get("UserName")}
			special[key] = append(special[key], partition)
		}
	}
	var groups []*userGroup
	groupOf := map[string]*userGroup{} // by all that its users have in common
	for _, rec := range l.associations {
		account, user := rec.Get("Account"), values.WithoutID(rec.Get("UserName"))
		bounds := l.bounds(rec, "account "+account)
		if user == "" {
			// An account's other bounds are defaults, which its users' records repeat.
			bounds = slices.DeleteFunc(bounds, func(b bound.Bound) bool { return b.Per != cluster.PerAll })
			l.addAssociation("account-"+account, bounds, cluster.Limit{Accounts: cluster.Names{account}})
			continue
		}
		for i, b := range bounds {
			if b.Measure == bound.MinutesSpent {
				continue // what is spent is the user's own, so the budget cannot be shared out
			}
			bounds[i].Used = 0
			if b.Per == cluster.PerAll {
				bounds[i].Per = groupOfOne
			}
		}
		if len(bounds) == 0 {
			continue
		}
		queues := values.Filter(rec.Get("Partition"), strings.Join(special[[2]string{account, rec.Get("UserName")}], ","))
		common := fmt.Sprint(account, queues, bounds)
		if slices.ContainsFunc(bounds, func(b bound.Bound) bool { return b.Measure == bound.MinutesSpent }) {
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

func (l *limitReader) addAssociation(name string, bounds []bound.Bound, filters cluster.Limit) {
	l.add(name, bounds, l.startedUnder[filters.Accounts[0]], func(kind bound.Kind) cluster.Limit {
		if kind.Per == groupOfOne {
			kind.Per = cluster.PerAll
		}
		limit := filters
		limit.Source = cluster.LimitSource{Kind: cluster.SourceUser, Name: filters.Accounts[0]}
		if len(filters.Users) == 0 {
			limit.Source.Kind = cluster.SourceAccount
		} else if kind.Per == cluster.PerAll {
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
func (l *limitReader) add(owner string, bounds []bound.Bound, counted []*cluster.JobRecord, filters func(bound.Kind) cluster.Limit) {
	first := len(l.out.Limits)
	for _, b := range bounds {
		wanted := filters(b.Kind)
		if wanted.Per = b.Per; b.Per == groupOfOne {
			wanted.Per = cluster.PerUser
		}
		at := slices.IndexFunc(l.out.Limits[first:], func(limit cluster.Limit) bool {
			return limit.Per == wanted.Per && slices.Equal(limit.QOS, wanted.QOS) && slices.Equal(limit.Queues, wanted.Queues) &&
				slices.Equal(limit.ExemptQOS, wanted.ExemptQOS) && slices.Equal(limit.ExemptQueues, wanted.ExemptQueues) && limit.Source == wanted.Source
		})
		if at < 0 {
			name := owner + "-" + bound.PerName(wanted.Per)
			if len(wanted.Users) == 1 && wanted.Per == cluster.PerUser {
				name = owner
			}
			if l.names[name] {
				name += "-" + strings.ReplaceAll(b.Resource, " ", "-")
			}
			wanted.Name = values.UniqueName(l.names, name)
			at, l.out.Limits = len(l.out.Limits)-first, append(l.out.Limits, wanted)
		}
		l.setBound(&l.out.Limits[first+at], b, counted)
	}
}

func (l *limitReader) setBound(limit *cluster.Limit, b bound.Bound, counted []*cluster.JobRecord) {
	amount := cluster.Amount{Resource: b.Resource, Value: b.Value}
	if b.Measure == bound.MinutesSpent {
		l.addToBudget(limit, amount, b.Used)
		return
	}
	bound.Put(limit, b)
	if b.Measure == bound.MostHeld && b.Resource != bound.WallTime {
		if amount.Value = l.hiddenUse(b, counted); amount.Value > 0 {
			limit.Unlisted = append(limit.Unlisted, amount)
		}
	}
}

// hiddenUse is the part of a group's use that no listed job explains. Unless
// the nodes show hidden jobs too, a difference is only a job that came or went
// between two commands.
func (l *limitReader) hiddenUse(b bound.Bound, counted []*cluster.JobRecord) int64 {
	if b.Per != cluster.PerAll || b.Used == 0 || !l.hidesJobs {
		return 0
	}
	var listed int64
	hosts := map[string]bool{}
	for _, job := range counted {
		if listed += lists.AmountOf(job.Run.Shared, b.Resource); b.Resource == cluster.LimitJobs {
			listed++
		}
		for _, share := range job.Run.Hosts {
			if listed += lists.AmountOf(share.Holds, b.Resource); b.Resource == cluster.LimitHosts {
				hosts[share.Host] = true
			}
		}
	}
	return b.Used - cmp.Or(listed, int64(len(hosts)))
}
