package explain

import (
	"cmp"
	"slices"
	"strings"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/resreq"
)

// amounts adds remedies for each resource that the job asks for, its queue's defaults included.
func (o *ownerRemedies) amounts() {
	var largest []resreq.Usage
	for _, term := range o.request.Terms {
		for _, part := range term.Parts {
			for _, usage := range part.Usage {
				switch i := slices.IndexFunc(largest, func(u resreq.Usage) bool { return u.Resource == usage.Resource }); {
				case i < 0:
					largest = append(largest, usage)
				case usage.Amount > largest[i].Amount:
					largest[i] = usage
				}
			}
		}
	}
	for _, usage := range largest {
		o.lessOf(usage)
		o.anyKind(usage.Resource)
	}
}

// lessOf adds a remedy for less of a resource, and a last resort for none of it.
func (o *ownerRemedies) lessOf(usage resreq.Usage) {
	name, top, unit := usage.Resource, o.mostOf(usage), int64(1)
	step := Step{Action: LessOf, Subject: name, From: usage.Amount, Size: usage.Size || usage.All, Scope: usage.Scope}
	for _, round := range []int64{1 << 20, 64 << 20, 1 << 30} {
		if step.Size && top >= 4*round {
			unit = round
		}
	}
	byDefault := !o.names(name)
	// An amount of 0 is worth stating only to override a default.
	hasDefaults := o.request.Queue != nil && o.request.Queue.Defaults.Req != nil
	lower := func(spec *cluster.JobSpec, to int64) {
		editSingles(spec, func(single *resreq.Single) {
			if byDefault {
				single.Usage = append(single.Usage, usage)
			}
			for i := range single.Usage {
				if u := &single.Usage[i]; u.Resource == name && (u.All || u.Amount > to) {
					u.Amount, u.All, u.Size = to, false, step.Size
				}
			}
			if to == 0 && !hasDefaults {
				single.Usage = slices.DeleteFunc(single.Usage, func(u resreq.Usage) bool { return u.Resource == name })
			}
		})
	}
	least := unit
	if name == cluster.MemName && usage.Scope == resreq.PerHost {
		least = (withMargin(o.recent.Mem)/unit + 1) * unit
	}
	o.ranged(step, least, top, unit, lower)
	if name != cluster.MemName || top <= unit {
		// A job asks for what it needs, unless there is no such thing to be had.
		none := o.add(step, lower)
		none.severity = lastResort
		if r := o.state.Hardware().ResourceID(name); r == cluster.NoResource || o.state.Hardware().Capacity(r) == 0 {
			none.severity = drastic
		}
	}
}

// mostOf returns the amount of a usage; for all of a host's, that of the largest host.
func (o *ownerRemedies) mostOf(usage resreq.Usage) int64 {
	w, most := o.state.Hardware(), usage.Amount
	if r := w.ResourceID(usage.Resource); usage.All && r != cluster.NoResource && !w.Resources()[r].Shared {
		for host := range cluster.HostID(w.Len()) {
			most = max(most, w.Total(r, host))
		}
	}
	return most
}

// names reports whether the job itself, not its queue, asks for a resource.
func (o *ownerRemedies) names(resource string) bool {
	return o.some(func(s resreq.Single) bool {
		return slices.ContainsFunc(s.Usage, func(u resreq.Usage) bool { return u.Resource == resource })
	})
}

// anyKind adds a remedy that turns a request for gpu.a100 into one for gpu.
func (o *ownerRemedies) anyKind(name string) {
	w := o.state.Hardware()
	whole, _, isKind := strings.Cut(name, ".")
	if r := w.ResourceID(name); r != cluster.NoResource {
		whole, isKind = w.Resources()[r].PartOf, w.Resources()[r].PartOf != ""
	}
	if !isKind || w.ResourceID(whole) == cluster.NoResource || o.names(whole) {
		return
	}
	o.reshape(Step{Action: AnyKind, Subject: name, Resource: whole}, func(single *resreq.Single) {
		for i := range single.Usage {
			if single.Usage[i].Resource == name {
				single.Usage[i].Resource = whole
			}
		}
	})
}

// sizes adds the remedies for fewer tasks, fewer hosts, and fewer tasks on each.
func (o *ownerRemedies) sizes() {
	term := o.request.Terms[0]
	if term.Compound && len(o.request.Terms) == 1 && o.spec.MinSlots == 0 {
		return // its members fix its size
	}
	part, slurm := term.Parts[0], o.state.Setup().Origin.Scheduler == cluster.Slurm
	hosts, _ := part.Hosts(part.Min)
	if slurm && part.Min < part.Max {
		// A Slurm job's range is one of hosts.
		o.ranged(Step{Action: FewerHosts, From: int64(hosts)}, 1, int64(hosts), 1, func(spec *cluster.JobSpec, to int64) {
			spec.MinSlots = part.Min / hosts * int(to)
		})
		return
	}
	// Slurm has no way to ask for a short last host.
	if !slurm || part.Span.Tile == 0 || hosts == 1 {
		o.fewerTasks(part)
	}
	if hosts == 1 || term.Compound {
		return
	}
	if slurm || part.Span.MinHosts > 0 {
		o.fewerHosts(part, int64(hosts))
	}
	o.fewerPerHost(part)
}

func (o *ownerRemedies) tasks() int64 { return int64(max(1, o.spec.MinSlots)) }

// fewerTasks takes whole blocks away while there are several. A range keeps its top.
func (o *ownerRemedies) fewerTasks(part *cluster.Part) {
	block := int64(part.Block)
	if o.tasks() <= block {
		block = 1
	}
	least := block * int64(max(1, part.Span.MinHosts))
	o.ranged(Step{Action: FewerTasks, From: o.tasks()}, least, o.tasks(), block, func(spec *cluster.JobSpec, to int64) {
		if o.spec.MaxSlots > o.spec.MinSlots {
			spec.MinSlots = int(to)
		} else {
			resize(spec, to)
		}
	})
}

// fewerHosts keeps the tasks on each host.
func (o *ownerRemedies) fewerHosts(part *cluster.Part, hosts int64) {
	block := int64(part.Block)
	each := cmp.Or(int64(part.Span.Tile), max(1, o.tasks()/hosts/block)*block)
	o.ranged(Step{Action: FewerHosts, From: hosts}, 1, hosts, 1, func(spec *cluster.JobSpec, to int64) {
		tile := each
		if spec.Req != nil { // another remedy may have changed it
			tile = cmp.Or(int64(spec.Req.Terms[0].Members[0].Span.Tile), each)
		}
		resize(spec, min(int64(spec.MinSlots), to*tile))
		editSingles(spec, func(single *resreq.Single) {
			if single.Span.MinHosts > 0 {
				single.Span.MinHosts, single.Span.MaxHosts = int(to), int(to)
			}
		})
	})
}

// fewerPerHost keeps the number of hosts.
func (o *ownerRemedies) fewerPerHost(part *cluster.Part) {
	tile, unit := int64(part.Span.Tile), int64(part.Block)
	if tile <= 1 || o.tasks()%tile != 0 || o.spec.Req == nil {
		return
	}
	if unit >= tile {
		unit = 1
	}
	o.ranged(Step{Action: FewerPerHost, From: tile}, unit, tile, unit, func(spec *cluster.JobSpec, to int64) {
		resize(spec, (int64(spec.MinSlots)+tile-1)/tile*to)
		editSingles(spec, func(single *resreq.Single) {
			single.Span.Tile, single.Span.Block = int(to), min(single.Span.Block, int(to))
		})
	})
}
