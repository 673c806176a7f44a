package slurm

import (
	"cmp"
	"slices"
	"strings"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/scenarios/internal/lists"
	"github.com/whypend/whypend/scenarios/slurm/internal/gres"
	"github.com/whypend/whypend/scenarios/slurm/internal/record"
	"github.com/whypend/whypend/scenarios/slurm/internal/values"
)

// A tenant is a started job's record, and the run that its holdings go to.
// The components of a heterogeneous job have one run.
type tenant struct {
	record *record.Record
	run    *cluster.RunRecord
	nodes  []string
}

// isExact reports whether the record says what the job holds on each node.
func (t tenant) isExact() bool {
	return len(t.nodes) <= 1 || len(t.record.Shares) > 0 && t.record.Shares[0].CPUIDs != ""
}

// justNow is how far apart the listings of one capture can be.
const justNow = values.Minute

// settleHoldings gives each job what it holds, and each node and licence what is left over.
func (r *reader) settleHoldings(started []tenant) {
	r.oversubscribed = map[string]bool{}
	for _, p := range r.partitions {
		if jobs, forced := jobsPerCPU(p); jobs > 1 {
			r.oversubscribed[p.Name()] = forced
		}
	}
	tenants, justEnded := r.inOrderOfClaim(started)
	var gaps tally
	for _, t := range tenants {
		before := len(t.run.Hosts)
		r.claimNodes(t)
		r.claimLicenses(t)
		gaps.add(!t.isExact() && len(t.run.Hosts) > before,
			"the capture was made without scontrol -d, so how running jobs are split over their nodes is inferred (%s)", t.record.Name())
		gaps.add(len(t.run.Hosts)-before < len(t.nodes) && r.present[nodesFile],
			"some running jobs are on nodes that the capture does not list (%s)", t.record.Name())
	}
	gaps.report(r.warn)
	if len(r.disputed) > 0 {
		r.gap("the lists of nodes and of jobs disagree about some running jobs, which may have ended (%s)", lists.SomeOf(r.disputed))
	}
	r.countThreadsOfCores(tenants)
	// What a node still counts for a job that ended between the two listings is free by now.
	for _, t := range justEnded {
		r.claimNodes(t)
		r.claimLicenses(t)
	}
	for _, t := range tenants {
		if len(t.run.Hosts) > 1 {
			t.run.Hosts = mergeShares(t.run.Hosts)
		}
	}
	r.noteUnlistedUse()
}

// inOrderOfClaim sorts the jobs that hold something, so that each takes from what those before
// it leave: first those whose records say what they hold on each node, then those for which that
// is inferred, then the suspended ones. It also returns the jobs that a node may still count.
func (r *reader) inOrderOfClaim(started []tenant) (tenants, justEnded []tenant) {
	var inferred, suspended []tenant
	exact := make([]tenant, 0, len(started))
	for _, t := range started {
		switch {
		case t.run.Ended:
			if t.run.End > -justNow && r.now != 0 && !r.settingHas("PrivateData", "jobs") {
				justEnded = append(justEnded, tenant{t.record, &cluster.RunRecord{Ended: true}, t.nodes})
			}
		case t.run.Suspended != nil:
			suspended = append(suspended, t)
		case t.isExact():
			exact = append(exact, t)
		default:
			inferred = append(inferred, t)
		}
	}
	// The newest go last, as a node may not count them yet.
	slices.SortStableFunc(exact, func(a, b tenant) int { return cmp.Compare(max(a.run.Start, -justNow), max(b.run.Start, -justNow)) })
	return append(append(exact, inferred...), suspended...), justEnded
}

// noteUnlistedUse gives each node and licence what is in use and no job has claimed.
func (r *reader) noteUnlistedUse() {
	var busy []string
	for i := range r.out.Hosts {
		host := &r.out.Hosts[i]
		if host.Unlisted = r.ledgers[i].unlisted(); len(host.Unlisted) > 0 {
			busy = append(busy, host.Name)
		}
	}
	if len(busy) > 0 && r.present[jobsFile] {
		r.gap("some of what is in use belongs to no listed running job, and is taken never to come free (on %s)", lists.SomeOf(busy))
	}
	for i, resource := range r.out.Resources {
		if resource.Shared {
			r.out.Resources[i].Unlisted = r.licensed.left(resource.Name)
		}
	}
}

// claimNodes gives a job its share of each listed node. Where its record has only totals, they are spread over the nodes.
func (r *reader) claimNodes(t tenant) {
	job := t.record
	details := map[string]record.Share{}
	for _, s := range job.Shares {
		for _, name := range job.Expand("Nodes", s.Nodes) {
			details[name] = s
		}
	}
	books := make([]ledger, len(t.nodes))
	for i, name := range t.nodes {
		if id, known := r.hostIDs[name]; known {
			books[i] = r.ledgers[id]
		}
	}
	cpus := r.detailedCPUs(t.nodes, details, job.Count("NumCPUs"))
	if cpus == nil {
		cpus = spreadOver(books, cluster.SlotsName, job.Count("NumCPUs"), 1)
	}
	allocated := job.Get("AllocTRES", "TRES")
	megabytes := spreadOver(books, cluster.MemName, job.Read(values.ParseMemory, "TRES", values.Lookup(allocated, "mem")), values.Megabyte)
	totals := jobGres(job, allocated, int64(len(t.nodes)))
	counts := make([][]int64, len(totals))
	for i, g := range totals {
		counts[i] = spreadOver(books, g.Whole(), g.Count, 1)
	}
	hasGresDetail := slices.ContainsFunc(job.Shares, func(s record.Share) bool { return s.Gres != "" })

	keepsCPUs := t.run.Suspended != nil && !isHeld(job) && lacksAny(books, cpus)

	for i, book := range books {
		if book == nil {
			continue
		}
		detail := details[t.nodes[i]]
		memory := memoryOnNode(job, detail, cpus[i], megabytes[i]*values.Megabyte)
		held, _ := gres.Parse(detail.Gres)
		if !hasGresDetail {
			for n, g := range totals {
				g.Count = counts[n][i]
				held = append(held, g)
			}
		}
		if r.startedSince(t, i, cpus[i]) {
			book.admit(cluster.SlotsName, cpus[i])
			if r.site.SchedulesMemory {
				book.admit(cluster.MemName, memory)
			}
			for _, g := range held {
				book.admit(g.Whole(), g.Count)
				book.admit(g.Resource(), g.Count)
			}
		}
		share := cluster.HostShare{Host: t.nodes[i], Slots: int(min(max(1, cpus[i]), cluster.MaxTasks)), Holds: []cluster.Amount{}}
		share.Binding = r.bindingOf(r.hostIDs[t.nodes[i]], detail, cpus[i], held)
		if t.run.Suspended == nil && !t.run.Ended && r.sharesCPUs(job) {
			book.share(cluster.SlotsName, cpus[i])
		}
		if t.run.Suspended == nil || keepsCPUs {
			share.Holds = book.claim(share.Holds, cluster.SlotsName, "", cpus[i])
		}
		if t.run.Suspended != nil {
			share.Kept = int(min(lists.AmountOf(share.Holds, cluster.SlotsName), cluster.MaxTasks))
			share.Holds = []cluster.Amount{{Resource: cluster.SlotsName, Value: min(int64(share.Slots), book.find(cluster.SlotsName).total)}}
		}
		share.Holds = book.claim(share.Holds, cluster.MemName, "", memory)
		for _, g := range held {
			share.Holds = book.claim(share.Holds, g.Whole(), g.Resource(), g.Count)
		}
		t.run.Hosts = append(t.run.Hosts, share)
	}
}

// spreadOver splits a total among some nodes, in units, as evenly as what each has left allows.
// A node that is not listed has no ledger, and is taken to have room for an even part.
func spreadOver(books []ledger, resource string, total, unit int64) []int64 {
	room := make([]int64, len(books))
	for i, book := range books {
		if room[i] = book.left(resource) / unit; book == nil {
			room[i] = values.CeilDiv(total/unit, int64(len(books)))
		}
	}
	return spread(total/unit, room)
}

// memoryOnNode returns what a job holds of a node's memory, from the most exact field that it has.
func memoryOnNode(job *record.Record, detail record.Share, cpus, partOfTotal int64) int64 {
	switch {
	case detail.Memory != "":
		return job.Read(values.ParseMemory, "Mem", detail.Memory)
	case job.Memory("MinMemoryNode") > 0:
		return job.Memory("MinMemoryNode")
	case partOfTotal == 0:
		return values.Times(job.Memory("MinMemoryCPU"), cpus)
	}
	return partOfTotal
}

// lacksAny reports whether some node has fewer unclaimed CPUs in use than a suspended job has there.
// If every node has enough, they are those of a hidden job that runs in its place.
func lacksAny(books []ledger, cpus []int64) bool {
	for i, book := range books {
		if book.left(cluster.SlotsName) < cpus[i] {
			return true
		}
	}
	return false
}

// startedSince reports whether a running job may have started after one of its nodes was
// listed, and so is to be counted there in any case. That needs now.txt, which shows that the
// nodes and the jobs were listed together. A job that the node should have counted is noted as disputed.
func (r *reader) startedSince(t tenant, index int, cpus int64) bool {
	id := r.hostIDs[t.nodes[index]]
	slots := r.ledgers[id].find(cluster.SlotsName)
	young, short := t.run.Start > -justNow, slots.left < cpus && slots.idle > 0
	if t.run.Ended || t.run.Suspended != nil || !young && !short || !t.isExact() || r.sharesCPUs(t.record) {
		return false
	}
	lastBusy, dated := r.clock.since(r.hostRecords[id].Get("LastBusyTime"))
	if dated && lastBusy > t.run.Start && r.hostRecords[id].Count("CPUAlloc") == 0 {
		return false // the node has been idle since, so the job has ended
	}
	if short && (!young || r.now == 0) && (len(r.disputed) == 0 || r.disputed[len(r.disputed)-1] != t.record.Name()) {
		r.disputed = append(r.disputed, t.record.Name())
	}
	return r.now != 0
}

// sharesCPUs reports whether a job's CPUs may be another's too. Its node then counts them once.
func (r *reader) sharesCPUs(job *record.Record) bool {
	forced, allowed := r.oversubscribed[job.Get("Partition")]
	return forced || allowed && job.Get("OverSubscribe") == "YES"
}

// detailedCPUs returns a job's CPUs on each node, or nil if the record does not
// give them all. JSON may count cores, in which case they are scaled up.
func (r *reader) detailedCPUs(nodes []string, details map[string]record.Share, total int64) []int64 {
	cpus := make([]int64, len(nodes))
	var sum int64
	for i, name := range nodes {
		cpus[i] = values.CountIndexes(details[name].CPUIDs)
		sum += cpus[i]
	}
	// CPU_IDs counts threads even on a node whose CPUs are its cores.
	for i := 0; sum > total && i < len(nodes); i++ {
		if id, listed := r.hostIDs[nodes[i]]; listed && r.out.Hosts[id].Threads == 0 {
			cores := values.CeilDiv(cpus[i], max(1, r.hostRecords[id].Count("ThreadsPerCore")))
			cpus[i], sum = cores, sum-cpus[i]+cores
		}
	}
	if sum == 0 || sum < total && total%sum != 0 {
		return nil
	}
	for i := range cpus {
		cpus[i] *= max(1, total/sum)
	}
	return cpus
}

// jobGres returns a running job's generic resources over all its nodes: from
// its TRES where accounting tracks them, else from what it asked for.
func jobGres(job *record.Record, allocated string, nodes int64) []gres.Gres {
	all := gres.OfTRES(allocated)
	for _, asked := range []struct {
		list   string
		factor int64
	}{
		{job.Get("TresPerNode", "Gres"), nodes},
		{job.Get("TresPerJob"), 1},
		{job.Get("TresPerTask"), max(1, job.Count("NumTasks"))},
	} {
		list, _ := gres.Parse(asked.list)
		known := all
		for _, g := range list {
			at := slices.IndexFunc(known, func(k gres.Gres) bool { return k.Name == g.Name })
			if at < 0 {
				g.Count = values.Times(g.Count, asked.factor)
				all = append(all, g)
			} else if all[at].Model == "" && len(list) == 1 {
				all[at].Model = g.Model
			}
		}
	}
	return all
}

func (r *reader) claimLicenses(t tenant) {
	if t.run.Shared == nil {
		t.run.Shared = []cluster.Amount{}
	}
	first, _, _ := strings.Cut(t.record.Get("LicensesAlloc", "Licenses"), "|")
	licenses, _ := gres.ParseLicenses(first)
	for _, license := range licenses {
		if r.now != 0 && t.run.Start > -justNow && !t.run.Ended {
			r.licensed.admit(r.site.License(license.Name), license.Count)
		}
		t.run.Shared = r.licensed.claim(t.run.Shared, r.site.License(license.Name), "", license.Count)
	}
}

// countThreadsOfCores mends old releases, whose jobs count cores where their
// nodes count threads: a node's use is then an exact multiple of its jobs'.
func (r *reader) countThreadsOfCores(tenants []tenant) {
	shares := make([][]*cluster.HostShare, len(r.out.Hosts))
	claimed := make([]int64, len(r.out.Hosts))
	seen := map[*cluster.RunRecord]bool{}
	for _, t := range tenants {
		if seen[t.run] || t.record.Has("NumTasks") || t.run.Suspended != nil {
			continue
		}
		seen[t.run] = true
		for i, held := range t.run.Hosts {
			id := r.hostIDs[held.Host]
			shares[id] = append(shares[id], &t.run.Hosts[i])
			claimed[id] += lists.AmountOf(held.Holds, cluster.SlotsName)
		}
	}
	for id, host := range r.out.Hosts {
		others := int64(cmp.Or(host.Threads, 1) - 1)
		if r.ledgers[id].left(cluster.SlotsName) != claimed[id]*others {
			continue
		}
		for _, held := range shares[id] {
			held.Holds = r.ledgers[id].claim(held.Holds, cluster.SlotsName, "", lists.AmountOf(held.Holds, cluster.SlotsName)*others)
		}
	}
}

// mergeShares makes one share of those on the same node, as the components of
// a heterogeneous job can have.
func mergeShares(shares []cluster.HostShare) []cluster.HostShare {
	at := map[string]int{}
	var merged []cluster.HostShare
	for _, s := range shares {
		i, seen := at[s.Host]
		if !seen {
			at[s.Host], merged = len(merged), append(merged, s)
			continue
		}
		merged[i].Slots += s.Slots
		merged[i].Kept += s.Kept
		for _, amount := range s.Holds {
			merged[i].Holds = lists.AddAmount(merged[i].Holds, amount.Resource, amount.Value)
		}
	}
	return merged
}
