package explain

import "github.com/whypend/whypend/cluster"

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
		l := o.add(Step{Action: SmallerSegments, From: int64(from)}, func(spec *cluster.JobSpec, to int64) { spec.Segment = int(to) })
		l.last, l.value = int64(len(sizes)-1), func(amount int64) int64 { return sizes[amount] }
	}
}
