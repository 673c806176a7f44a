package explain

import (
	"slices"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/resreq"
)

func (o *ownerRemedies) placement() {
	if o.spec.Hosts != "" || o.some(func(s resreq.Single) bool { return s.Place.Include+s.Place.Exclude != "" }) {
		o.add(Step{Action: AnyHosts}, func(spec *cluster.JobSpec, _ int64) {
			spec.Hosts = ""
			editSingles(spec, func(single *resreq.Single) { single.Place.Include, single.Place.Exclude = "", "" })
		})
	}
	if o.spec.Exclusive || o.some(func(s resreq.Single) bool { return s.Place.Exclusive }) {
		o.add(Step{Action: NotExclusive}, func(spec *cluster.JobSpec, _ int64) {
			spec.Exclusive = false
			editSingles(spec, func(single *resreq.Single) { single.Place.Exclusive = false })
		})
	}
	o.span()
}

func (o *ownerRemedies) span() {
	shaped := func(s resreq.Single) bool {
		return s.Span != resreq.Span{Block: s.Span.Block} || len(s.Same) > 0 || s.Units.Max > 0
	}
	if !o.some(shaped) || o.spec.MinSlots <= o.request.Terms[0].Parts[0].Block {
		return
	}
	r := o.reshape(Step{Action: LooserSpan}, func(single *resreq.Single) {
		single.Span, single.Same, single.Units = resreq.Span{Block: single.Span.Block}, nil, resreq.ComputeUnits{}
	})
	r.severity = awkward
	// On fewer hosts an amount for each host would come to less, which is no mere change of span.
	perHost := func(u resreq.Usage) bool { return u.Scope == resreq.PerHost && u.Resource != cluster.MemName }
	if o.some(func(s resreq.Single) bool { return slices.ContainsFunc(s.Usage, perHost) }) {
		r.severity = drastic
	}
}

// topology adds the remedies that let a job's hosts lie further apart.
func (o *ownerRemedies) topology() {
	if o.state.SwitchWaitEnds(o.spec) > o.state.Now() {
		o.add(Step{Action: AnySwitches}, func(spec *cluster.JobSpec, _ int64) { spec.Switches, spec.SwitchWait = 0, 0 })
	}
	hosts, stated := o.request.Terms[0].Hosts()
	if len(o.state.Setup().Topology.Blocks) == 0 || !stated || o.request.Terms[0].Compound {
		return
	}
	from := hosts
	if o.spec.Segment > 0 {
		from = min(hosts, o.spec.Segment)
	}
	var sizes []int64
	for size := 1; size < from; size++ {
		if hosts%size == 0 {
			sizes = append(sizes, int64(size))
		}
	}
	if len(sizes) > 0 {
		r := o.add(Step{Action: SmallerSegments, From: int64(from)}, func(spec *cluster.JobSpec, to int64) { spec.Segment = int(to) })
		r.last, r.value = int64(len(sizes)-1), func(amount int64) int64 { return sizes[amount] }
	}
}
