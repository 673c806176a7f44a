package lsf

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/hostlist"
	"github.com/whypend/whypend/cluster/resreq"
	"github.com/whypend/whypend/cluster/units"
	"github.com/whypend/whypend/scenarios/internal/lists"
)

// readHosts makes one host of each row of bhosts, in order.
func (r *reader) readHosts() error {
	seen := map[string]bool{}
	for _, listed := range r.tables[hostsFile] {
		name := listed.cell["HOST_NAME"]
		if seen[name] {
			return r.files[hostsFile].Errorf(listed.line, "two hosts are called %.60q; without -w, bhosts cuts names short", name)
		}
		if name == "" || strings.ContainsAny(name, "[],") {
			return r.files[hostsFile].Errorf(listed.line, "expected one host's name, as `bhosts -w -X` prints it; found %.60q", name)
		}
		seen[name] = true
		host := cluster.Host{Name: name, State: hostState(listed)}
		if host.State != cluster.HostOK {
			host.Reason = listed.cell["STATUS"]
		}
		r.Hosts = append(r.Hosts, host)
	}
	r.hosts = indexHosts(r.Hosts)
	cpus, err := r.readMachines()
	if err != nil {
		return err
	}
	for i, listed := range r.tables[hostsFile] {
		slots, bounded := listed.number("MAX")
		if !bounded {
			slots = cmp.Or(cpus[i], 1)
			r.gap("no slot limit on %s: taken to be its CPUs, or else 1", r.Hosts[i].Name)
		}
		r.Hosts[i].Total = slices.Insert(r.Hosts[i].Total, 0, cluster.Amount{Resource: cluster.SlotsName, Value: slots})
	}
	r.readGPUs()
	r.readHostGroups()
	r.readHostLimits()
	return nil
}

func hostState(listed row) cluster.HostState {
	switch status := strings.ToLower(listed.cell["STATUS"]); {
	case slices.Contains([]string{"ok", "closed_full", "closed_excl", "closed_cu_excl"}, status):
		return cluster.HostOK
	case status == "closed":
		jobs, _ := listed.number("NJOBS")
		if slots, bounded := listed.number("MAX"); bounded && jobs >= slots {
			return cluster.HostOK
		}
		return cluster.HostDrain
	case strings.HasPrefix(status, "closed_") && status != "closed_lim":
		return cluster.HostDrain
	}
	return cluster.HostDown
}

// isBuiltIn reports whether a name has a meaning of its own in a requirement.
func isBuiltIn(name string) bool {
	return slices.Contains([]string{cluster.SlotsName, cluster.MemName, cluster.GPUName, "maxslots", "ncpus", "maxmem", "hname"}, name) ||
		strings.HasPrefix(name, "ngpus")
}

func setAttr(host *cluster.Host, name string, value resreq.Value) {
	if !slices.ContainsFunc(host.Attrs, func(a cluster.Attr) bool { return a.Name == name }) {
		host.Attrs = append(host.Attrs, cluster.Attr{Name: name, Value: value})
	}
}

// readMachines adds what lshosts knows, and returns the CPUs by host.
func (r *reader) readMachines() (map[int]int64, error) {
	cpus := map[int]int64{}
	for _, listed := range r.tables[machinesFile] {
		i, known := r.hosts.byName[listed.cell["HOST_NAME"]]
		if _, repeated := cpus[i]; !known || repeated {
			continue
		}
		host := &r.Hosts[i]
		cpus[i], _ = listed.number("ncpus")
		if text := listed.cell["maxmem"]; text != "" {
			size, err := units.ParseSize(text, sizeUnit(r.LSF))
			if err != nil {
				return nil, r.files[machinesFile].Errorf(listed.line, "maxmem: %v", err)
			}
			host.Total = append(host.Total, cluster.Amount{Resource: cluster.MemName, Value: size})
		}
		for _, column := range []string{"type", "model"} {
			if text := listed.cell[column]; text != "" {
				setAttr(host, column, resreq.TextValue(text))
			}
		}
		for _, feature := range parseList(listed.cell["RESOURCES"]) {
			if isBuiltIn(feature.name) {
				r.gap("the host feature %s is taken for the resource of that name", feature.name)
			} else {
				setAttr(host, feature.name, resreq.NumberValue(1))
			}
		}
	}
	if !r.has(machinesFile) {
		return cpus, nil
	}
	if !anyHostHas(r.Hosts, cluster.MemName) {
		r.omit(fits, machinesFile+" gives no host's memory: memory is not modelled")
	}
	for i, host := range r.Hosts {
		if _, listed := cpus[i]; !listed {
			r.gap(machinesFile+" does not list %s: no memory or features are known there", host.Name)
		}
	}
	return cpus, nil
}

func (r *reader) readGPUs() {
	name, models := "", map[string]string{}
	for _, listed := range r.tables[gpusFile] {
		name = cmp.Or(listed.cell["HOST_NAME"], name)
		i, known := r.hosts.byName[name]
		if !known || listed.cell["gpu_id"] == "" {
			continue
		}
		host, model := &r.Hosts[i], listed.cell["gpu_model"]
		host.Total = lists.AddAmount(host.Total, cluster.GPUName, 1)
		if first, seen := models[name]; !seen {
			models[name] = model
			setAttr(host, gpuModelName, resreq.TextValue(model))
		} else if model != first {
			r.gap("the GPUs of %s differ: all count as the first one's model", name)
		}
	}
}

// readHostGroups marks the members of each group with an attribute, which
// outlasts the capture and so serves a later bsub -m.
func (r *reader) readHostGroups() {
	// bmgroup -r has expanded subgroups; without it, they are listed before use.
	for _, listed := range r.tables[hostGroupsFile] {
		group := strings.TrimSuffix(listed.cell["GROUP_NAME"], "/")
		var members []int
		if list := listed.cell["HOSTS"]; list != "" {
			for _, name := range r.hosts.choose(plainList(list)).names {
				i := r.hosts.byName[name]
				members = append(members, i)
				setAttr(&r.Hosts[i], groupPrefix+group, resreq.NumberValue(1))
			}
		}
		r.hosts.byGroup[group] = members
	}
}

// readHostLimits makes one limit for each value of JL/U.
func (r *reader) readHostLimits() {
	hostsBySlots := map[int64][]string{}
	for _, listed := range r.tables[hostsFile] {
		if slots, bounded := listed.number("JL/U"); bounded {
			hostsBySlots[slots] = append(hostsBySlots[slots], listed.cell["HOST_NAME"])
		}
	}
	for _, slots := range slices.Sorted(maps.Keys(hostsBySlots)) {
		r.addLimit(cluster.Limit{
			Name: fmt.Sprintf("host-slots-per-user-%d", slots), Per: cluster.PerUser | cluster.PerHost,
			Hosts: hostlist.Fold(hostsBySlots[slots]), Max: slotCount(slots),
		})
	}
}

func slotCount(n int64) []cluster.Amount {
	return []cluster.Amount{{Resource: cluster.SlotsName, Value: n}}
}

// reconcileHosts compares what bhosts says is in use with what the listed jobs hold.
// The difference belongs to jobs that the site hides.
func (r *reader) reconcileHosts() {
	var taken []string
	for i, listed := range r.tables[hostsFile] {
		host := &r.Hosts[i]
		held := r.held.onHost[i]
		if unlisted := listed.slotsInUse() - lists.AmountOf(held, cluster.SlotsName); unlisted > 0 {
			host.Unlisted, held = slotCount(unlisted), lists.AddAmount(held, cluster.SlotsName, unlisted)
			r.omit(fits, "jobs that are not listed use slots on %s: these never come free, and the jobs' memory and GPUs look free", host.Name)
		}
		host.Oversubscribed = slices.ContainsFunc(held, func(a cluster.Amount) bool { return a.Value > lists.AmountOf(host.Total, a.Resource) })
		if reserved, _ := listed.number("RSV"); reserved > 0 {
			r.omit(fits, "slots that LSF keeps for pending jobs (RSV) on %s look free", host.Name)
		}
		exclusive := strings.EqualFold(listed.cell["STATUS"], "closed_Excl")
		if exclusive && lists.AmountOf(held, cluster.SlotsName) < lists.AmountOf(host.Total, cluster.SlotsName) {
			taken = append(taken, host.Name)
		}
	}
	// An unlisted exclusive job leaves slots idle on its host. A limit of 0 keeps other jobs off them.
	if len(taken) > 0 {
		r.addLimit(cluster.Limit{Name: "hosts-in-exclusive-use", Per: cluster.PerHost, Hosts: hostlist.Fold(taken), Max: slotCount(0)})
	}
}
