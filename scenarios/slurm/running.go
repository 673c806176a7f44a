package slurm

import (
	"cmp"
	"slices"
	"strings"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/scenarios/internal/lists"
)

// A tenant is a running job's record, and the run that its holdings go to.
// The components of a heterogeneous job have one run.
type tenant struct {
	record *record
	run    *cluster.RunRecord
	nodes  []string
}

// isExact reports whether the record says what the job holds on each node.
func (t tenant) isExact() bool {
	return len(t.nodes) <= 1 || len(t.record.shares) > 0 && t.record.shares[0].cpuIDs != ""
}

// settleHoldings gives each running job what it holds, and each node and licence what is left over.
func (r *reader) settleHoldings(tenants []tenant) {
	var gaps tally
	// Jobs whose split is unknown go last, so that they fill what the others leave.
	for _, exact := range []bool{true, false} {
		for _, t := range tenants {
			if t.isExact() != exact {
				continue
			}
			before := len(t.run.Hosts)
			r.claimNodes(t)
			r.claimLicenses(t)
			gaps.add(!exact && len(t.run.Hosts) > before,
				"the capture was made without scontrol -d, so how running jobs are split over their nodes is inferred (%s)", t.record.name())
			gaps.add(len(t.run.Hosts)-before < len(t.nodes) && r.present[nodesFile],
				"some running jobs are on nodes that the capture does not list (%s)", t.record.name())
		}
	}
	gaps.report(r.warn)
	r.countThreadsOfCores(tenants)
	for _, t := range tenants {
		if len(t.run.Hosts) > 1 {
			t.run.Hosts = mergeShares(t.run.Hosts)
		}
	}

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

func (r *reader) claimNodes(t tenant) {
	job := t.record
	details := map[string]share{}
	for _, s := range job.shares {
		for _, name := range job.expand("Nodes", s.nodes) {
			details[name] = s
		}
	}
	books := make([]ledger, len(t.nodes))
	for i, name := range t.nodes {
		if id, known := r.hostIDs[name]; known {
			books[i] = r.ledgers[id]
		}
	}
	split := func(resource string, total, unit int64) []int64 {
		room := make([]int64, len(books))
		for i, book := range books {
			if room[i] = book.left(resource) / unit; book == nil {
				room[i] = ceilDiv(total/unit, int64(len(books)))
			}
		}
		return spread(total/unit, room)
	}

	cpus := detailedCPUs(t.nodes, details, job.count("NumCPUs"))
	if cpus == nil {
		cpus = split(cluster.SlotsName, job.count("NumCPUs"), 1)
	}
	allocated := job.get("AllocTRES", "TRES")
	megabytes := split(cluster.MemName, job.read(parseMemory, "TRES", tresValue(allocated, "mem")), megabyte)
	totals := jobGres(job, allocated, int64(len(t.nodes)))
	counts := make([][]int64, len(totals))
	for i, g := range totals {
		counts[i] = split(g.whole(), g.count, 1)
	}
	hasGresDetail := slices.ContainsFunc(job.shares, func(s share) bool { return s.gres != "" })

	for i, book := range books {
		if book == nil {
			continue
		}
		detail := details[t.nodes[i]]
		memory := megabytes[i] * megabyte
		switch {
		case detail.memory != "":
			memory = job.read(parseMemory, "Mem", detail.memory)
		case job.memory("MinMemoryNode") > 0:
			memory = job.memory("MinMemoryNode")
		case memory == 0:
			memory = times(job.memory("MinMemoryCPU"), cpus[i])
		}
		holds := book.claim([]cluster.Amount{}, cluster.SlotsName, "", cpus[i])
		holds = book.claim(holds, cluster.MemName, "", memory)
		held, _ := parseGres(detail.gres)
		if !hasGresDetail {
			for n, g := range totals {
				g.count = counts[n][i]
				held = append(held, g)
			}
		}
		for _, g := range held {
			holds = book.claim(holds, g.whole(), g.resource(), g.count)
		}
		t.run.Hosts = append(t.run.Hosts, cluster.HostShare{Host: t.nodes[i], Slots: int(min(max(1, cpus[i]), cluster.MaxTasks)), Holds: holds})
	}
}

// detailedCPUs returns a job's CPUs on each node, or nil if the record does not
// give them all. JSON may count cores, in which case they are scaled up.
func detailedCPUs(nodes []string, details map[string]share, total int64) []int64 {
	cpus := make([]int64, len(nodes))
	var sum int64
	for i, name := range nodes {
		cpus[i] = countIndexes(details[name].cpuIDs)
		sum += cpus[i]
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
func jobGres(job *record, allocated string, nodes int64) []gres {
	all := gresOfTRES(allocated)
	for _, asked := range []struct {
		list   string
		factor int64
	}{
		{job.get("TresPerNode", "Gres"), nodes},
		{job.get("TresPerJob"), 1},
		{job.get("TresPerTask"), max(1, job.count("NumTasks"))},
	} {
		list, _ := parseGres(asked.list)
		known := all
		for _, g := range list {
			at := slices.IndexFunc(known, func(k gres) bool { return k.name == g.name })
			if at < 0 {
				g.count = times(g.count, asked.factor)
				all = append(all, g)
			} else if all[at].model == "" && len(list) == 1 {
				all[at].model = g.model
			}
		}
	}
	return all
}

func (r *reader) claimLicenses(t tenant) {
	if t.run.Shared == nil {
		t.run.Shared = []cluster.Amount{}
	}
	first, _, _ := strings.Cut(t.record.get("Licenses"), "|")
	licenses, _ := parseLicenses(first)
	for _, license := range licenses {
		t.run.Shared = r.licensed.claim(t.run.Shared, r.site.license(license.name), "", license.count)
	}
}

// countThreadsOfCores mends old releases, whose jobs count cores where their
// nodes count threads: a node's use is then an exact multiple of its jobs'.
func (r *reader) countThreadsOfCores(tenants []tenant) {
	shares := make([][]*cluster.HostShare, len(r.out.Hosts))
	claimed := make([]int64, len(r.out.Hosts))
	seen := map[*cluster.RunRecord]bool{}
	for _, t := range tenants {
		if seen[t.run] || t.record.has("NumTasks") {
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
		for _, amount := range s.Holds {
			merged[i].Holds = lists.AddAmount(merged[i].Holds, amount.Resource, amount.Value)
		}
	}
	return merged
}

// A ledger shares out what a node says is in use among the jobs that are
// listed on it. The two lists are not taken at one instant, and jobs can be
// hidden, so the node's word counts: jobs get no more than it has in use, and
// what they leave is in use by no listed job.
type ledger []ledgerEntry

type ledgerEntry struct {
	resource, partOf string
	total            int64
	left             int64 // for jobs to claim
	stated           bool  // the node says how much is in use; else left began as the total
}

func (l ledger) find(resource string) *ledgerEntry {
	for i := range l {
		if l[i].resource == resource {
			return &l[i]
		}
	}
	return nil
}

// open adds to a resource's total.
func (l *ledger) open(resource, partOf string, total int64) {
	if l.find(resource) == nil {
		*l = append(*l, ledgerEntry{resource: resource, partOf: partOf})
	}
	entry := l.find(resource)
	entry.total = min(entry.total, cluster.MaxTotal-total) + total
	entry.left = entry.total
}

// use adds to what the node says is in use.
func (l ledger) use(resource string, amount int64) {
	entry := l.find(resource)
	if entry == nil {
		return
	}
	if !entry.stated {
		entry.stated, entry.left = true, 0
	}
	entry.left = min(entry.left, cluster.MaxTotal-amount) + amount
}

func (l ledger) left(resource string) int64 {
	if entry := l.find(resource); entry != nil {
		return entry.left
	}
	return 0
}

// claim adds up to an amount of a resource to what a job holds. With a whole
// come as many of its parts: the wanted one first, then any.
func (l ledger) claim(holds []cluster.Amount, whole, wantedPart string, amount int64) []cluster.Amount {
	take := func(entry *ledgerEntry, amount int64) int64 {
		if entry == nil || min(amount, entry.left) <= 0 {
			return 0
		}
		amount = min(amount, entry.left)
		entry.left -= amount
		holds = lists.AddAmount(holds, entry.resource, amount)
		return amount
	}
	amount = take(l.find(whole), amount)
	if wantedPart != whole {
		amount -= take(l.find(wantedPart), amount)
	}
	for i := range l {
		if l[i].partOf == whole {
			amount -= take(&l[i], amount)
		}
	}
	return holds
}

// unlisted claims all that is in use and that no job has claimed.
func (l ledger) unlisted() []cluster.Amount {
	var amounts []cluster.Amount
	for _, entry := range l {
		if entry.stated && entry.partOf != "" {
			amounts = l.claim(amounts, entry.partOf, entry.resource, entry.left)
		}
	}
	for i := range l {
		if l[i].stated && l[i].partOf == "" {
			amounts = l.claim(amounts, l[i].resource, "", l[i].left)
		}
	}
	return amounts
}

// spread splits a total as evenly as each place's room allows.
func spread(total int64, room []int64) []int64 {
	order := make([]int, len(room))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(room[a], room[b]) })
	parts := make([]int64, len(room))
	for done, i := range order {
		parts[i] = min(room[i], total/int64(len(room)-done))
		total -= parts[i]
	}
	return parts
}
