package slurm

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/resreq"
	"github.com/whypend/whypend/scenarios/internal/lists"
)

// readHardware reads the nodes, their resources, and the licences.
func (r *reader) readHardware() {
	var gaps tally
	for _, node := range r.nodes {
		if r.isListed(node.name()) {
			continue
		}
		if strings.ContainsAny(node.name(), "[], \t") || node.get("NodeName") == "" {
			node.fail("NodeName", node.name(), errors.New("expected the name of one node"))
			continue
		}
		r.hostIDs[node.name()] = len(r.hostRecords)
		r.hostRecords = append(r.hostRecords, node)
		host, book := r.readNode(node)
		if node.err != nil {
			host.State, host.Reason = cluster.HostDown, "set aside, as its record cannot be read: "+node.err.Error()
		}
		r.out.Hosts, r.ledgers = append(r.out.Hosts, host), append(r.ledgers, book)
		gaps.add(node.has("ActiveFeatures") && len(node.get("ActiveFeatures")) != len(node.get("AvailableFeatures")),
			"features that need a reboot count as active (%s)", host.Name)
		gaps.add(host.State == cluster.HostOK && strings.Contains(node.get("State"), "POWER"),
			"the time that a powered-down node takes to start is not modelled (%s)", host.Name)
	}
	gaps.report(r.warn)
	r.readSockets()
	r.site = newSite(&r.out.Setup)
	r.readLicenses()

	shared := map[[2]string][]cluster.Attr{}
	for i, node := range r.hostRecords {
		key := [2]string{node.get("AvailableFeatures", "Features", "ActiveFeatures"), node.get("Gres")}
		if _, known := shared[key]; !known {
			shared[key] = r.attributes(key[0], key[1])
		}
		r.out.Hosts[i].Attrs = shared[key]
	}
}

func (r *reader) attributes(features, gresList string) []cluster.Attr {
	var names []string
	for _, feature := range commaList(features) {
		names = lists.AppendNew(names, r.site.attribute(feature))
	}
	all, _ := parseGres(gresList) // checked by readNode
	for _, g := range all {
		if g.unconsumed {
			names = lists.AppendNew(names, g.unconsumedAttribute(), gres{name: g.name}.unconsumedAttribute())
		}
	}
	var attrs []cluster.Attr
	for _, name := range names {
		attrs = append(attrs, cluster.Attr{Name: name, Value: resreq.NumberValue(1)})
	}
	return attrs
}

func (r *reader) readNode(node *record) (cluster.Host, ledger) {
	host := cluster.Host{Name: node.name(), State: hostState(node.get("State")), Weight: int(node.count("Weight"))}
	host.Planned = strings.Contains(node.get("State"), "PLANNED") && r.settingHas("PrivateData", "jobs")
	host.ReadyAt = r.readyAt(node)
	if host.State != cluster.HostOK {
		host.Reason = cmp.Or(withoutSignature(node.get("Reason")), node.get("State"))
		host.Status = node.get("State")
	}
	// A site may define its CPUs as cores although the cores have threads.
	cores := times(node.count("Sockets"), node.count("CoresPerSocket"))
	if threads := node.count("ThreadsPerCore"); threads > 1 && node.count("CPUTot") > cores {
		host.Threads = int(threads)
	}

	var book ledger
	book.open(cluster.SlotsName, "", node.count("CPUEfctv", "CPUTot"))
	book.open(cluster.MemName, "", max(0, node.memory("RealMemory")-node.memory("MemSpecLimit")))
	if node.has("CPUAlloc") {
		book.use(cluster.SlotsName, node.count("CPUAlloc"))
	}
	if node.has("AllocMem") {
		book.use(cluster.MemName, node.memory("AllocMem"))
	}
	for _, g := range node.gres("Gres") {
		if g.unconsumed || g.count == 0 || !g.isGPU() && isReserved(g.name) {
			continue
		}
		size := r.declare(cluster.Resource{Name: g.whole(), Size: g.size, Shards: g.isShardOfGPU()}).Size
		book.open(g.whole(), "", g.count)
		if g.model != "" {
			r.declare(cluster.Resource{Name: g.resource(), Size: size, PartOf: g.whole()})
			book.open(g.resource(), g.whole(), g.count)
		}
	}
	// Without accounting for a gres, the node does not say what is in use, and its jobs must.
	used := node.gres("GresUsed")
	if !node.has("GresUsed") {
		used = gresOfTRES(node.get("AllocTRES"))
		for _, tracked := range gresOfTRES(node.get("CfgTRES")) {
			book.use(tracked.whole(), 0)
		}
	}
	for _, g := range used {
		if book.use(g.whole(), g.count); g.model != "" {
			book.use(g.resource(), g.count)
		}
	}
	for _, entry := range book {
		host.Total = append(host.Total, cluster.Amount{Resource: entry.resource, Value: entry.total})
		host.Oversubscribed = host.Oversubscribed || entry.left > entry.total
	}
	return host, book
}

func (r *record) gres(key string) []gres {
	all, err := parseGres(r.get(key))
	if err != nil {
		r.fail(key, r.get(key), err)
	}
	return all
}

// declare adds a resource unless it is there, and returns the one that counts.
func (r *reader) declare(resource cluster.Resource) cluster.Resource {
	if resource.Name == cluster.GPUName {
		return cluster.Resource{Name: cluster.GPUName}
	}
	if i := slices.IndexFunc(r.out.Resources, func(known cluster.Resource) bool { return known.Name == resource.Name }); i >= 0 {
		return r.out.Resources[i]
	}
	r.out.Resources = append(r.out.Resources, resource)
	return resource
}

// withoutSignature drops the [user@time] that Slurm adds to a node's reason.
func withoutSignature(reason string) string {
	if at := strings.LastIndex(reason, " ["); at >= 0 && strings.Contains(reason[at:], "@") {
		return reason[:at]
	}
	return reason
}

func hostState(text string) cluster.HostState {
	flags := strings.FieldsFunc(strings.ToUpper(text), func(r rune) bool { return r != '_' && (r < 'A' || r > 'Z') })
	has := func(names ...string) bool {
		return slices.ContainsFunc(flags, func(flag string) bool { return slices.Contains(names, flag) })
	}
	// A node that is starting up does not answer yet.
	silent := (has("NOT_RESPONDING") || strings.Contains(text, "*")) && (!has("POWERING_UP") && !strings.Contains(text, "#") || has("DRAIN"))
	switch {
	case silent, has("DOWN", "FUTURE", "UNKNOWN", "ERROR"):
		return cluster.HostDown
	case has("DRAIN", "DRAINED", "DRAINING", "FAIL", "FAILING", "INVALID_REG", "INVAL"):
		return cluster.HostDrain
	}
	return cluster.HostOK
}

func (r *reader) readLicenses() {
	for _, license := range r.licenses {
		resource := cluster.Resource{Name: r.site.license(license.name()), Shared: true, Total: license.count("Total")}
		if r.licensed.find(resource.Name) != nil {
			continue
		}
		used := license.count("Used")
		if license.has("Free") { // a licence server's other clients show only here
			used = max(used, resource.Total-license.count("Free"))
		}
		r.site.resources[resource.Name] = r.declare(resource)
		r.licensed.open(resource.Name, "", resource.Total)
		r.licensed.use(resource.Name, min(used, resource.Total))
		if license.count("Reserved") > 0 && len(r.reservations) == 0 {
			r.gap("some licences are reserved, but the capture does not say for whom: a job that needs one may wait longer")
		}
	}
}
