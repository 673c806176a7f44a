package explain

import (
	"cmp"
	"slices"
	"strings"

	"github.com/whypend/whypend/cluster"
)

// Guidance is what fixes must respect, beyond the cluster's own rules.
type Guidance struct {
	NeverSuggest []string // queues
	// Recent returns what the owner's recent jobs of the same name used. It may be
	// slow, so it is called only if a smaller job could help. It may be nil.
	Recent func() cluster.RecentRuns
}

// OpenQueues returns the queues that advice to a user may name. One whose members
// the capture hides is open only if the user has a job in it, and otherwise unknown.
func (g Guidance) OpenQueues(state *cluster.State, user string) (open []*cluster.Queue, unknown []string) {
	setup := state.Setup()
	for i := range setup.Queues {
		queue := &setup.Queues[i]
		mayRefuse := func(o cluster.Omission) bool { return o.Unsubmitted && slices.Contains(o.Queues, queue.Name) }
		switch {
		case queue.Stopped || queue.Closed || !queue.Users.Admits(user) || slices.Contains(g.NeverSuggest, queue.Name):
		case slices.ContainsFunc(setup.Origin.Omissions, mayRefuse) && !hasJobIn(state, user, queue.Name):
			unknown = append(unknown, queue.Name)
		default:
			open = append(open, queue)
		}
	}
	return open, unknown
}

// hasJobIn reports whether a user has a job in a queue that the real scheduler has admitted.
func hasJobIn(state *cluster.State, user, queue string) bool {
	for _, job := range state.Jobs() {
		if job.Spec.User == user && job.Spec.Queue == queue && job.Spec.Submit < state.Began() {
			return true
		}
	}
	return false
}

// A FixKind is what a fix costs, and who can make it.
type FixKind uint8

// The kinds, in the order in which fixes are listed.
const (
	Harmless        FixKind = iota // the same work gets done
	Smaller                        // the job may be killed, or do less
	ByAdministrator                // the job's owner cannot make it
)

func (k FixKind) String() string { return [...]string{"harmless", "smaller", "administrator"}[k] }

// A Loss is a resource of which a changed job holds less in all.
type Loss struct {
	Resource string
	From, To int64
	Size     bool
}

// Losses compares two requests at their smallest sizes.
func Losses(state *cluster.State, before, after *cluster.Request) (losses []Loss) {
	for i, resource := range state.Hardware().Resources() {
		from, _ := before.Terms[0].Total(cluster.ResourceID(i))
		if to, exact := after.Terms[0].Total(cluster.ResourceID(i)); to < from && (exact || to > 0) && resource.PartOf == "" {
			losses = append(losses, Loss{resource.Name, from, to, resource.Size})
		}
	}
	return losses
}

// StrandsGPUs reports whether a job that asks for no GPU got a host that has some.
func StrandsGPUs(state *cluster.State, request *cluster.Request, hosts []cluster.HostID) bool {
	return !AsksForGPUs(state, request) && slices.ContainsFunc(hosts, func(h cluster.HostID) bool { return state.Hardware().Total(cluster.GPU, h) > 0 })
}

// AsksForGPUs reports whether a request holds any, by number or with whole hosts.
func AsksForGPUs(state *cluster.State, request *cluster.Request) bool {
	gpus, _ := request.Terms[0].Total(cluster.GPU)
	return gpus > 0 && state.Hardware().Capacity(cluster.GPU) > 0
}

// IsGPUQueue reports whether every host of a queue has GPUs.
func IsGPUQueue(state *cluster.State, name string) bool {
	queue := state.QueueIndex(name)
	if queue < 0 {
		return false
	}
	for host := range state.QueueHosts(queue).EachSet() {
		if state.Hardware().Total(cluster.GPU, cluster.HostID(host)) == 0 {
			return false
		}
	}
	return true
}

// MayBePreempted reports whether other jobs can preempt a job in a queue.
func MayBePreempted(state *cluster.State, spec *cluster.JobSpec, queue string) bool {
	return len(state.Preemptors(spec, queue, nil)) > 0
}

// isReal reports whether the state is of a real cluster, where someone would act on a fix.
// In a scenario a poor fix is shown too, since it still tells what is in the way.
func isReal(state *cluster.State) bool { return state.Setup().Origin.Scheduler != cluster.NoScheduler }

// assess works out what a fix costs the job.
func (f *fixer) assess(fix *Fix) {
	before := f.state.Requests(&f.state.Job(f.answer.Job).Spec.Ask)[0]
	fix.Losses = Losses(f.state, before, fix.request)
	fix.Preemptible = MayBePreempted(f.state, fix.spec, fix.request.QueueName) && !MayBePreempted(f.state, f.state.Job(f.answer.Job).Spec, before.QueueName)
	if len(fix.Losses) > 0 || fix.Preemptible {
		fix.Kind = Smaller
	}
	for _, step := range fix.Steps {
		fix.Kind = max(fix.Kind, step.kind())
	}
}

// worthTaking reports whether a person could take a fix, and would be glad of it.
func (f *fixer) worthTaking(fix *Fix) bool {
	if f.answer.Undercuts(fix.request, fix.Losses) {
		return false
	}
	// Two estimates can differ by this much with no change at all.
	if wait := f.answer.Start - f.state.Now(); fix.Rough && f.answer.Start < cluster.Forever && f.answer.Start-fix.Start < wait/4 {
		return false
	}
	if !isReal(f.state) || fix.severity == correction {
		return true
	}
	// An added queue lends its place in line to the job's others here, but not in Slurm. So the job must start in it.
	if slices.ContainsFunc(fix.Steps, func(s Step) bool { return s.Action == AlsoQueue && s.Subject != fix.request.QueueName }) {
		return false
	}
	spec := f.state.Job(f.answer.Job).Spec
	moves := slices.ContainsFunc(fix.Steps, func(s Step) bool { return s.Action == OtherQueue || s.Action == AlsoQueue })
	inGPUQueue := slices.ContainsFunc(strings.Split(spec.Queue, ","), func(name string) bool { return IsGPUQueue(f.state, name) })
	if moves && !inGPUQueue && StrandsGPUs(f.state, fix.request, fix.hosts) {
		return false
	}
	return f.answer.Start-fix.Start >= f.leastGain(fix)
}

// Undercuts reports whether some losses leave a request less memory or fewer CPUs than recent runs used.
func (a *Answer) Undercuts(request *cluster.Request, losses []Loss) bool {
	hosts, _ := request.Terms[0].Hosts()
	return slices.ContainsFunc(losses, func(l Loss) bool {
		return l.Resource == cluster.MemName && l.To/int64(hosts) < a.Recent.Mem || l.Resource == cluster.SlotsName && l.To < a.Recent.Slots
	})
}

// leastGain returns how much sooner a fix must start the job: the more that it cuts, the more.
// A cut that recent runs show to be safe does not count.
func (f *fixer) leastGain(fix *Fix) int64 {
	const minute, hour = 60, 3600
	if fix.Kind != Smaller {
		return 0
	}
	recent, cuts := f.answer.Recent, slices.Clone(fix.Losses)
	if recent.Count < 2 { // one run may have been a test
		recent = cluster.RecentRuns{}
	}
	if recent.Mem > 0 {
		cuts = slices.DeleteFunc(cuts, func(l Loss) bool { return l.Resource == cluster.MemName })
	}
	for _, step := range fix.Steps {
		measured := step.Action == ShorterTime && recent.Time > 0 || step.Subject == cluster.MemName && recent.Mem > 0
		if actionTable()[step.Action].shrinks && !measured {
			cuts = append(cuts, Loss{From: step.From, To: step.To})
		}
	}
	gain := int64(10 * minute)
	for _, cut := range cuts {
		switch {
		case cut.To < cut.From/8:
			gain = max(gain, 6*hour)
		case cut.To*2 < cut.From:
			gain = max(gain, hour)
		}
	}
	return gain
}

// withMargin leaves a tenth to spare above what a job has used.
func withMargin(used int64) int64 { return used + used/10 }

// byKind orders fixes as they are listed. A corrected name goes before all else.
func byKind(a, b Fix) int {
	return cmp.Or(cmp.Compare(min(a.severity, plain), min(b.severity, plain)), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.severity, b.severity))
}
