package lsf

import (
	"cmp"
	"slices"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/resreq"
	"github.com/whypend/whypend/scenarios/internal/lists"
)

// readSharedResources reads bhosts -s, whose TOTAL is what is free. All that is RESERVED
// counts as unlisted until reconcileSharedResources subtracts what the listed jobs hold.
func (r *reader) readSharedResources() {
	site := r.Site() // it has no shared resource yet
	for _, listed := range r.tables[sharedFile] {
		name := listed.cell["RESOURCE"]
		free, counted := parseDecimal(listed.cell["TOTAL"])
		reserved, ok := parseDecimal(cmp.Or(listed.cell["RESERVED"], "0"))
		if !counted || !ok || name == "" || isBuiltIn(name) || site.Kind(name) == resreq.Attribute {
			r.warn(sharedFile+": %s is not modelled as a shared resource", name)
			continue
		}
		i := slices.IndexFunc(r.Resources, func(other cluster.Resource) bool { return other.Name == name })
		if i < 0 {
			i, r.Resources = len(r.Resources), append(r.Resources, cluster.Resource{Name: name, Shared: true})
		} else {
			r.gap("the separate stocks of %s on different hosts are taken as one", name)
		}
		r.Resources[i].Total += int64(free + reserved)
		r.Resources[i].Unlisted += int64(reserved)
	}
}

// reconcileSharedResources keeps free what LSF says is free. Jobs may hold more
// than is RESERVED, as a licence that is checked out is reserved no longer.
func (r *reader) reconcileSharedResources() {
	for i := range r.Resources {
		resource := &r.Resources[i]
		unlisted := resource.Unlisted - lists.AmountOf(r.held.shared, resource.Name)
		resource.Unlisted = max(unlisted, 0)
		resource.Total += max(-unlisted, 0)
		if unlisted > 0 {
			r.gap("jobs that are not listed hold some of %s, which never comes free", resource.Name)
		}
	}
}
