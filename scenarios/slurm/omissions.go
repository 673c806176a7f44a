package slurm

import (
	"maps"
	"slices"
	"strings"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/hostlist"
	"github.com/whypend/whypend/scenarios/internal/lists"
	"github.com/whypend/whypend/scenarios/slurm/internal/gres"
	"github.com/whypend/whypend/scenarios/slurm/internal/record"
	"github.com/whypend/whypend/scenarios/slurm/internal/values"
)

// This file lists the site's rules that are not modelled, with the jobs and the
// answers that each puts in doubt. Once a rule is modelled, delete its row.

// The answers that a rule can overturn, by what the rule does.
const (
	// mayStop is for a rule that can stop a job which fits what is free.
	mayStop = cluster.AnswerReady | cluster.AnswerBehind
	// movesRoom is for a rule that can also find room where the model sees none.
	movesRoom = mayStop | cluster.AnswerNoRoom
	// anyWait is every answer that has a start.
	anyWait = movesRoom | cluster.AnswerLimited | cluster.AnswerGated
)

// An omission is a row that counts only if the site has the rule.
type omission struct {
	applies bool
	cluster.Omission
}

// everyone returns a row that touches every job.
func everyone(applies bool, what string, doubts cluster.Answers) omission {
	return omission{applies, cluster.Omission{What: what, Doubts: doubts}}
}

// inQueues returns a row that touches the jobs of some partitions, if there are any.
func inQueues(queues cluster.Names, what string, doubts cluster.Answers) omission {
	return omission{len(queues) > 0, cluster.Omission{What: what, Doubts: doubts, Queues: queues}}
}

// onHosts returns a row that touches the jobs that would start on some nodes, if there are any.
func onHosts(hosts []string, what string) omission {
	return omission{len(hosts) > 0, cluster.Omission{What: what, Doubts: mayStop, Hosts: hostlist.Fold(hosts)}}
}

func (r *reader) noteOmissions() {
	rows := slices.Concat(r.fileOmissions(), r.recordOmissions(), r.hiddenOmissions(), r.settingOmissions(), r.preemptionOmissions(), r.priorityOmissions(), r.partitionOmissions(),
		r.nodeOmissions(), r.reservationOmissions(), r.limitOmissions(), r.qosOmissions())
	for _, row := range rows {
		if row.applies {
			r.out.Origin.Omissions = append(r.out.Origin.Omissions, row.Omission)
		}
	}
}

// fileOmissions has a row for each missing file, and notes in the origin which files there are.
// Missing nodes and licences need no row:
// a queue without hosts has no answer, and a job's notes name its licences.
func (r *reader) fileOmissions() (rows []omission) {
	doubts := map[string]cluster.Answers{
		jobsFile: anyWait, partitionsFile: movesRoom | cluster.AnswerRefused, reservationsFile: mayStop, configFile: mayStop,
	}
	if r.mayHaveLimits() {
		doubts[accountingFile] = mayStop
	}
	for _, command := range Commands() {
		missing := !r.present[command.File]
		r.out.Origin.Files = append(r.out.Origin.Files, cluster.InputFile{Name: command.File, Missing: missing})
		rows = append(rows, everyone(missing && doubts[command.File] != 0, "the capture has no "+command.File, doubts[command.File]))
	}
	return rows
}

// hiddenOmissions allows for an administrator's capture, from which PrivateData hides nothing.
func (r *reader) hiddenOmissions() []omission {
	othersListed := r.anyJob(func(job *record.Record) bool { return job.Get("UserId") != r.jobs[0].Get("UserId") })
	unlistedUse := slices.ContainsFunc(r.out.Hosts, func(h cluster.Host) bool { return len(h.Unlisted) > 0 })
	jobsHidden := r.settingHas("PrivateData", "jobs") && (!othersListed || unlistedUse)
	rootListed := slices.ContainsFunc(r.associations, func(a *record.Record) bool { return a.Get("Account") == "root" && a.Get("UserName") == "" })
	seesAll := r.settingHas("PrivateData", "jobs") && !jobsHidden
	return []omission{
		everyone(jobsHidden, "other users' jobs are hidden (PrivateData)", anyWait),
		everyone(r.settingHas("PrivateData", "usage", "users", "accounts") && r.enforces("limits") && !rootListed,
			"the limits of accounts are hidden (PrivateData)", movesRoom),
		everyone(r.settingHas("PrivateData", "reservations") && !seesAll, "others' reservations may be hidden (PrivateData)", mayStop),
	}
}

func (r *reader) settingOmissions() []omission {
	return []omission{
		{r.topologyGap() != "", cluster.Omission{What: r.topologyGap(), Doubts: movesRoom, MultiHost: true}},
		everyone(r.settingHas("SelectTypeParameters", "cr_socket", "cr_one_task_per_core"),
			"CR_Socket and CR_ONE_TASK_PER_CORE are not modelled", mayStop),
		everyone(r.settingIsOn("OverTimeLimit", "0 min", "0"), "OverTimeLimit is not modelled", 0),
	}
}

// tiers returns each partition's PriorityTier, by its name.
func (r *reader) tiers() map[string]int64 {
	tiers := map[string]int64{}
	for _, queue := range r.out.Queues {
		tiers[queue.Name] = queue.Priority
	}
	return tiers
}

// partitionsAcrossTiers returns the partitions that share a node with one of another tier.
func (r *reader) partitionsAcrossTiers() (names cluster.Names) {
	tiers := r.tiers()
	return r.partitionsOfNodes(func(node *record.Record) bool {
		list := values.List(node.Get("Partitions"))
		return slices.ContainsFunc(list, func(name string) bool { return tiers[name] != tiers[list[0]] })
	})
}

// partitionsOfNodes returns the partitions that have a node of some kind.
func (r *reader) partitionsOfNodes(test func(*record.Record) bool) cluster.Names {
	names := map[string]bool{}
	for _, node := range r.nodes {
		if test(node) {
			for _, name := range values.List(node.Get("Partitions")) {
				names[name] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(names))
}

// namesOf returns the names of the records that pass a test.
func namesOf(records []*record.Record, test func(*record.Record) bool) (names []string) {
	for _, rec := range records {
		if test(rec) {
			names = append(names, values.WithoutID(rec.Name()))
		}
	}
	return names
}

// partitionsNamedWithAHigherTier returns the partitions that a pending job names beside one of a higher tier.
func (r *reader) partitionsNamedWithAHigherTier() (names cluster.Names) {
	tiers := r.tiers()
	for job := range record.DifferingIn(r.jobs, "Partition") { // a job that has started names only one
		list := values.List(job.Get("Partition"))
		for _, name := range list {
			if slices.ContainsFunc(list, func(other string) bool { return tiers[other] > tiers[name] }) {
				names = lists.AppendNew(names, name)
			}
		}
	}
	return names
}

func (r *reader) partitionOmissions() []omission {
	with := func(test func(*record.Record) bool) cluster.Names { return namesOf(r.partitions, test) }
	byGroup := inQueues(with(func(p *record.Record) bool { return p.Get("AllowGroups") != "" && p.Get("AllowGroups") != "ALL" }),
		"who is in the partition's AllowGroups is not known", anyWait)
	byGroup.Unsubmitted = true // Slurm has admitted the jobs that it lists
	byGroup.Users = r.notKnownIn(byGroup.Queues)
	var unlisted cluster.Names
	if listed := with(func(*record.Record) bool { return true }); len(listed) > 0 {
		for _, queue := range r.out.Queues {
			if !slices.Contains(listed, queue.Name) {
				unlisted = append(unlisted, queue.Name)
			}
		}
	}
	return []omission{
		byGroup,
		inQueues(unlisted, "the partition's limits and defaults are not in the capture", mayStop),
		inQueues(with(func(p *record.Record) bool {
			jobs, _ := jobsPerCPU(p)
			return jobs > 1 && r.settingHas("PreemptMode", "gang")
		}), "that jobs on the same CPUs take turns (GANG), and so end later, is not modelled", 0),
		inQueues(r.partitionsNamedWithAHigherTier(), "whypend ranks a job with several partitions by their highest tier, and Slurm by each one's own", 0),
		inQueues(with(func(p *record.Record) bool { return p.Get("ReqResv") == "YES" }),
			"that the partition's jobs need a reservation (ReqResv) is not modelled", movesRoom),
	}
}

// notKnownIn returns a filter that shuts out the users whom Slurm has admitted to every one of some partitions.
func (r *reader) notKnownIn(partitions cluster.Names) (users cluster.Names) {
	if len(partitions) == 0 {
		return nil
	}
	admitted := map[string][]string{}
	for job := range record.DifferingIn(r.jobs, "UserId", "Partition") {
		user, partition := values.WithoutID(job.Get("UserId")), job.Get("Partition")
		if slices.Contains(partitions, partition) && !slices.Contains(admitted[user], partition) {
			if admitted[user] = append(admitted[user], partition); len(admitted[user]) == len(partitions) {
				users = append(users, "~"+user)
			}
		}
	}
	return users
}

func (r *reader) nodeOmissions() []omission {
	with := func(test func(*record.Record) bool) []string { return namesOf(r.nodes, test) }
	return []omission{
		onHosts(with(func(n *record.Record) bool {
			return strings.Contains(n.Get("Owner"), "(") && r.settingHas("PrivateData", "jobs")
		}), "that a hidden job keeps a node for one user (Owner) is not modelled"),
		onHosts(with(func(n *record.Record) bool { return strings.Contains(n.Get("Gres"), "mps:") }),
			"that only one GPU of a node at a time serves MPS is not modelled"),
		everyone(r.settingHas("SelectTypeParameters", "multiple_sharing_gres_pj"),
			"that a job's shards may come from several GPUs is not modelled", cluster.AnswerNoRoom|cluster.AnswerNoHosts),
	}
}

func (r *reader) reservationOmissions() (rows []omission) {
	for _, rec := range r.reservations {
		if !r.lostReservations[rec.Name()] {
			continue
		}
		what := "what is kept by reservation " + rec.Name() + " is not modelled"
		rows = append(rows, omission{true, cluster.Omission{What: what, Doubts: anyWait | cluster.AnswerBarred, Reservations: cluster.Names{rec.Name()}}},
			onHosts(rec.Expand("Nodes", strings.TrimPrefix(r.knownHosts(rec), cluster.AllHosts)), what))
		licenses, _ := gres.ParseLicenses(rec.Get("Licenses")) // checked by reservedLicenses
		for _, license := range licenses {
			rows = append(rows, omission{true, cluster.Omission{What: what, Doubts: movesRoom, Resource: r.site.License(license.Name)}})
		}
	}
	return rows
}

// setsLimit reports whether one of a record's keys holds a limit whose item, such as cpu=8(3), passes a test.
func setsLimit(rec *record.Record, test func(tres, limit string) bool, keys ...string) bool {
	return slices.ContainsFunc(keys, func(key string) bool {
		return slices.ContainsFunc(values.List(rec.Get(key)), func(item string) bool {
			at := strings.IndexByte(item, '=')
			return isSet(item[at+1:]) && test(item[:max(0, at)], item[at+1:])
		})
	})
}

func (r *reader) limitOmissions() []omission {
	if !r.enforces("limits") {
		return nil
	}
	isOther := func(tres, _ string) bool {
		_, known := r.site.ResourceOfTRES(tres)
		return !known && !strings.HasPrefix(tres, "gres/") && !strings.HasPrefix(tres, "license/")
	}
	isBilling := func(tres, _ string) bool { return tres == "billing" }
	return r.underLimit(cluster.Omission{What: "limits on energy, disk, or billing for each node are not modelled", Doubts: movesRoom | cluster.AnswerLimited},
		func(rec *record.Record) bool {
			return setsLimit(rec, isBilling, "MaxTRESPN") || setsLimit(rec, isOther, "GrpTRES", "GrpTRESMins", "GrpTRESRunMins", "MaxTRESPJ", "MaxTRESPU")
		})
}

// underLimit returns a row for each way in which jobs come under the QOS and the associations that pass a test.
func (r *reader) underLimit(o cluster.Omission, test func(*record.Record) bool) []omission {
	byQOS, byQueue, byAccount, byUser := o, o, o, o
	byQOS.QOS = namesOf(r.qos, test)
	byQueue.Queues = namesOf(r.partitions, func(p *record.Record) bool { return slices.Contains(byQOS.QOS, p.Get("QoS")) })
	accounts, users, theirAccounts := map[string]bool{}, map[string]bool{}, map[string]bool{}
	for _, rec := range r.associations {
		switch user := values.WithoutID(rec.Get("UserName")); {
		case !test(rec):
		case user == "":
			accounts[rec.Get("Account")] = true
		case !accounts[rec.Get("Account")]:
			users[user], theirAccounts[rec.Get("Account")] = true, true
		}
	}
	byAccount.Accounts = slices.Sorted(maps.Keys(accounts))
	byUser.Users, byUser.Accounts = slices.Sorted(maps.Keys(users)), slices.Sorted(maps.Keys(theirAccounts))
	return []omission{{len(byQOS.QOS) > 0, byQOS}, {len(byQueue.Queues) > 0, byQueue}, {len(accounts) > 0, byAccount}, {len(users) > 0, byUser}}
}

// qosOmissions is about what only sacctmgr shows.
func (r *reader) qosOmissions() []omission {
	const (
		flags  = "the flags of a QOS, which can lift a partition's bounds, are not in the capture"
		grants = "which QOS a user has by default, or may name, is not in the capture"
	)
	special := namesOf(r.qos, func(q *record.Record) bool { return values.WithoutID(q.Name()) != usualQOS })
	withQOS := namesOf(r.partitions, func(p *record.Record) bool { return p.Get("QoS") != "" })
	usesUsual := map[string]bool{}
	for job := range record.DifferingIn(r.jobs, "UserId", "QOS") {
		if user := values.WithoutID(job.Get("UserId")); job.Get("QOS") != "" {
			usesUsual[user] = usesUsual[user] || job.Get("QOS") == usualQOS
		}
	}
	maps.DeleteFunc(usesUsual, func(_ string, uses bool) bool { return uses })
	noFlags, noGrants := len(special) > 0 && !r.present[qosFile], len(special) > 0 && len(r.out.Associations) == 0
	return []omission{
		{noFlags, cluster.Omission{What: flags, Doubts: cluster.AnswerRefused, QOS: special}},
		{noFlags && len(withQOS) > 0, cluster.Omission{What: flags, Doubts: cluster.AnswerLimited | cluster.AnswerBarred, QOS: special, Queues: withQOS}},
		{noGrants, cluster.Omission{What: grants, Doubts: anyWait, QOS: special, Unsubmitted: true}},
		{noGrants && len(usesUsual) > 0, cluster.Omission{What: grants, Doubts: anyWait, Users: slices.Sorted(maps.Keys(usesUsual)), Unsubmitted: true}},
	}
}
