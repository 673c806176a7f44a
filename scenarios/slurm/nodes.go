package slurm

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/hostlist"
	"github.com/whypend/whypend/cluster/resreq"
	"github.com/whypend/whypend/scenarios/internal/lists"
	"github.com/whypend/whypend/scenarios/slurm/internal/gres"
	"github.com/whypend/whypend/scenarios/slurm/internal/record"
	"github.com/whypend/whypend/scenarios/slurm/internal/request"
	"github.com/whypend/whypend/scenarios/slurm/internal/values"
)

// readHardware reads the nodes, their resources, and the licences.
func (r *reader) readHardware() {
	var gaps tally
	for _, node := range r.nodes {
		if r.isListed(node.Name()) {
			continue
		}
		if strings.ContainsAny(node.Name(), "[], \t") || node.Get("NodeName") == "" {
			node.Fail("NodeName", node.Name(), errors.New("expected the name of one node"))
			continue
		}
		r.hostIDs[node.Name()] = len(r.hostRecords)
		r.hostRecords = append(r.hostRecords, node)
		host, book := r.readNode(node)
		if node.Err != nil {
			host.State, host.Reason = cluster.HostDown, "set aside, as its record cannot be read: "+node.Err.Error()
		}
		r.out.Hosts, r.ledgers = append(r.out.Hosts, host), append(r.ledgers, book)
		gaps.add(node.Has("ActiveFeatures") && len(node.Get("ActiveFeatures")) != len(node.Get("AvailableFeatures")),
			"features that need a reboot count as active (%s)", host.Name)
		gaps.add(host.State == cluster.HostOK && strings.Contains(node.Get("State"), "POWER"),
			"the time that a powered-down node takes to start is not modelled (%s)", host.Name)
	}
	gaps.report(r.warn)
	r.readSockets()
	r.site = request.NewSite(&r.out.Setup)
	r.readLicenses()

	shared := map[[2]string][]cluster.Attr{}
	for i, node := range r.hostRecords {
		key := [2]string{node.Get("AvailableFeatures", "Features", "ActiveFeatures"), node.Get("Gres")}
		if _, known := shared[key]; !known {
			shared[key] = r.attributes(key[0], key[1])
		}
		r.out.Hosts[i].Attrs = shared[key]
	}
}

func (r *reader) attributes(features, gresList string) []cluster.Attr {
	var names []string
	for _, feature := range values.List(features) {
		names = lists.AppendNew(names, r.site.Attribute(feature))
	}
	all, _ := gres.Parse(gresList) // checked by readNode
	for _, g := range all {
		if g.Unconsumed {
			names = lists.AppendNew(names, g.UnconsumedAttribute(), gres.Gres{Name: g.Name}.UnconsumedAttribute())
		}
	}
	var attrs []cluster.Attr
	for _, name := range names {
		attrs = append(attrs, cluster.Attr{Name: name, Value: resreq.NumberValue(1)})
	}
	return attrs
}

func (r *reader) readNode(node *record.Record) (cluster.Host, ledger) {
	host := cluster.Host{Name: node.Name(), State: hostState(node.Get("State")), Weight: int(node.Count("Weight"))}
	host.Planned = strings.Contains(node.Get("State"), "PLANNED") && r.settingHas("PrivateData", "jobs")
	host.ReadyAt = r.readyAt(node)
	if host.State != cluster.HostOK {
		host.Reason = cmp.Or(withoutSignature(node.Get("Reason")), node.Get("State"))
		host.Status = node.Get("State")
	}
	// A site may define its CPUs as cores although the cores have threads.
	cores := values.Times(node.Count("Sockets"), node.Count("CoresPerSocket"))
	if threads := node.Count("ThreadsPerCore"); threads > 1 && node.Count("CPUTot") > cores {
		host.Threads = int(threads)
	}

	var book ledger
	book.open(cluster.SlotsName, "", node.Count("CPUEfctv", "CPUTot"))
	book.open(cluster.MemName, "", max(0, node.Memory("RealMemory")-node.Memory("MemSpecLimit")))
	if node.Has("CPUAlloc") {
		book.use(cluster.SlotsName, node.Count("CPUAlloc"))
	}
	if node.Has("AllocMem") {
		book.use(cluster.MemName, node.Memory("AllocMem"))
	}
	for _, g := range node.Gres("Gres") {
		if g.Unconsumed || g.Count == 0 || !g.IsGPU() && request.IsReserved(g.Name) {
			continue
		}
		size := r.declare(cluster.Resource{Name: g.Whole(), Size: g.Size, Shards: g.IsShardOfGPU()}).Size
		book.open(g.Whole(), "", g.Count)
		if g.Model != "" {
			r.declare(cluster.Resource{Name: g.Resource(), Size: size, PartOf: g.Whole()})
			book.open(g.Resource(), g.Whole(), g.Count)
		}
	}
	// Without accounting for a gres, the node does not say what is in use, and its jobs must.
	used := node.Gres("GresUsed")
	if !node.Has("GresUsed") {
		used = gres.OfTRES(node.Get("AllocTRES"))
		for _, tracked := range gres.OfTRES(node.Get("CfgTRES")) {
			book.use(tracked.Whole(), 0)
		}
	}
	for _, g := range used {
		if book.use(g.Whole(), g.Count); g.Model != "" {
			book.use(g.Resource(), g.Count)
		}
	}
	for _, entry := range book {
		host.Total = append(host.Total, cluster.Amount{Resource: entry.resource, Value: entry.total})
		host.Oversubscribed = host.Oversubscribed || entry.left > entry.total
	}
	return host, book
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
		resource := cluster.Resource{Name: r.site.License(license.Name()), Shared: true, Total: license.Count("Total")}
		if r.licensed.find(resource.Name) != nil {
			continue
		}
		used := license.Count("Used")
		if license.Has("Free") { // a licence server's other clients show only here
			used = max(used, resource.Total-license.Count("Free"))
		}
		r.site.Resources[resource.Name] = r.declare(resource)
		r.licensed.open(resource.Name, "", resource.Total)
		r.licensed.use(resource.Name, min(used, resource.Total))
		if license.Count("Reserved") > 0 && len(r.reservations) == 0 {
			r.gap("some licences are reserved, but the capture does not say for whom: a job that needs one may wait longer")
		}
	}
}

// isListed reports whether the capture has a record of a node.
func (r *reader) isListed(node string) bool {
	_, listed := r.hostIDs[node]
	return listed
}

// knownHosts reads a record's Nodes, less those that the capture does not list.
func (r *reader) knownHosts(rec *record.Record) string {
	list := rec.Get("Nodes")
	if list == "ALL" {
		return cluster.AllHosts
	}
	return hostlist.Fold(slices.DeleteFunc(rec.Expand("Nodes", list), func(name string) bool { return !r.isListed(name) }))
}
