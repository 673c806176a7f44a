package explain

import (
	"cmp"
	"slices"
	"strings"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/nearest"
	"github.com/whypend/whypend/cluster/resreq"
)

// ownerRemedies makes the remedies that change one job.
type ownerRemedies struct {
	state    *cluster.State
	id       cluster.JobID // of the job, or of the array that it stands for
	recent   cluster.RecentRuns
	spec     *cluster.JobSpec
	request  *cluster.Request
	remedies []*remedy
}

// add adds a remedy that edits the job, and returns it.
func (o *ownerRemedies) add(step Step, edit func(spec *cluster.JobSpec, to int64)) *remedy {
	r := &remedy{step: step, change: func(state *cluster.State, to int64) []cluster.Change {
		return editJob(state, o.id, func(spec *cluster.JobSpec) {
			edit(spec, to)
			addCPUsForMemory(state, spec)
		})
	}}
	o.remedies = append(o.remedies, r)
	return r
}

// ranged adds a remedy that lowers a value from top, in steps of unit, to no less than least.
func (o *ownerRemedies) ranged(step Step, least, top, unit int64, edit func(spec *cluster.JobSpec, to int64)) {
	if top > least {
		r := o.add(step, edit)
		r.last, r.value = (top-1-least)/unit, func(amount int64) int64 { return least + amount*unit }
	}
}

// reshape adds a remedy that edits every single requirement of the job.
func (o *ownerRemedies) reshape(step Step, edit func(single *resreq.Single)) *remedy {
	return o.add(step, func(spec *cluster.JobSpec, _ int64) { editSingles(spec, edit) })
}

// some reports whether any member of any alternative of the job has a property.
func (o *ownerRemedies) some(has func(resreq.Single) bool) bool {
	return o.spec.Req != nil && slices.ContainsFunc(o.spec.Req.Terms, func(term resreq.Term) bool {
		return slices.ContainsFunc(term.Members, func(member resreq.Member) bool { return has(member.Single) })
	})
}

// ownerRemedies returns the changes that the job's owner could make.
func (in *inquiry) ownerRemedies(answer *Answer, guidance Guidance) []*remedy {
	spec := in.state.Job(answer.Job).Spec
	o := ownerRemedies{state: in.state, id: subjectOfFixes(in.state, answer.Job), recent: answer.Recent, spec: spec, request: in.state.Requests(&spec.Ask)[0]}
	o.throttle() // first, since it rewrites every element of the array
	o.gates(answer)
	o.amounts()
	o.sizes()
	o.time(answer.Cause)
	o.queues(guidance, answer.isBarred())
	o.ownJobsAhead(in.ahead(), in.prober)
	o.accountsAndQOS(answer)
	o.reservation()
	o.constraints()
	o.placement()
	o.topology()
	return o.remedies
}

func (o *ownerRemedies) gates(answer *Answer) {
	release := func(id cluster.JobID) {
		o.remedies = append(o.remedies, fixed(Step{Action: Release, Subject: id.String()}, cluster.HoldJob{Job: id}))
	}
	if o.spec.Hold {
		release(o.id)
	}
	if last := len(answer.Chain) - 1; last >= 0 && answer.Chain[last].Cause == Held {
		release(answer.Chain[last].Condition.Job)
	}
	if answer.has(Begin) {
		o.add(Step{Action: DropBegin}, func(spec *cluster.JobSpec, _ int64) { spec.Begin = 0 })
	}
	// A job that waits for one that is on its way needs that job's results.
	if obstacle := answer.obstacle(Dependency); obstacle != nil && (obstacle.Never || !isReal(o.state)) {
		o.add(Step{Action: DropDependency}, func(spec *cluster.JobSpec, _ int64) { spec.After = nil }).severity = awkward
	}
}

func (o *ownerRemedies) throttle() {
	array := cluster.WholeJob(o.spec.ID)
	elements := int64(len(slices.Collect(o.state.Elements(array))))
	if throttle := int64(o.spec.Throttle); throttle > 0 && throttle < elements {
		o.remedies = append(o.remedies, &remedy{step: Step{Action: RaiseThrottle, From: throttle}, last: elements - throttle - 1,
			value: func(amount int64) int64 { return elements - amount },
			change: func(state *cluster.State, to int64) []cluster.Change {
				return editWhole(state, array.Number, func(spec *cluster.JobSpec) { spec.Throttle = int(to) })
			}})
	}
}

func (o *ownerRemedies) time(cause Cause) {
	const minute, year, spareMinutes = 60, 365 * 24 * 3600, 5
	limit := o.request.TimeLimit(o.spec)
	before, least := len(o.remedies), (withMargin(o.recent.Time)/minute+1)*minute
	o.ranged(Step{Action: ShorterTime, From: limit}, least, min(limit, year), minute, func(spec *cluster.JobSpec, to int64) { spec.Time = to })
	if o.state.Setup().Origin.Scheduler == cluster.Slurm && limit < year && o.spec.TimeMin == 0 {
		o.ranged(Step{Action: LeastTime, From: limit}, max(least, limit/2/minute*minute), limit, minute, func(spec *cluster.JobSpec, to int64) { spec.TimeMin = to })
	}
	// On a real cluster, a gap shrinks while the user reads the answer.
	if fillsGap := cause == Priority || cause == Reservation; fillsGap && isReal(o.state) {
		for _, r := range o.remedies[before:] {
			r.spare = spareMinutes
		}
	}
}

// queues adds a remedy for each other queue that is open to the user, the likeliest first.
// A Slurm job keeps its own partitions too, unless it can never run there.
func (o *ownerRemedies) queues(guidance Guidance, barred bool) {
	const tried = 16
	own := strings.Split(cmp.Or(o.spec.Queue, o.request.QueueName), ",")
	limit, near := o.request.TimeLimit(o.spec), ""
	if o.request.Queue == nil {
		var names []string
		for _, queue := range o.state.Setup().Queues {
			names = append(names, queue.Name)
		}
		near, _ = nearest.Name(own[0], names)
	}
	keepsOwn := o.state.Setup().Origin.Scheduler == cluster.Slurm && !barred && !o.request.Terms[0].Compound
	needsNoGPUs := !AsksForGPUs(o.state, o.request) && !IsGPUQueue(o.state, own[0])
	first := len(o.remedies)
	open, _ := guidance.OpenQueues(o.state, o.spec.User)
	for _, queue := range open {
		strands := needsNoGPUs && queue.Name != near && IsGPUQueue(o.state, queue.Name)
		if slices.Contains(own, queue.Name) || strands && isReal(o.state) {
			continue
		}
		step := Step{Action: OtherQueue, Subject: queue.Name}
		if keepsOwn {
			step.Action, step.Resource = AlsoQueue, strings.Join(own, ",")+","+queue.Name
		}
		r := o.add(step, func(spec *cluster.JobSpec, _ int64) {
			spec.Queue = cmp.Or(step.Resource, step.Subject)
			// The other queue's default must not shorten the job unasked.
			if spec.Time == 0 && limit < cluster.Forever {
				spec.Time = limit
			}
		})
		switch {
		case queue.Name == near:
			r.severity = correction
		case near != "" || strands:
			r.severity = awkward
		}
	}
	slices.SortStableFunc(o.remedies[first:], func(a, b *remedy) int { return cmp.Compare(a.severity, b.severity) })
	o.remedies = o.remedies[:min(len(o.remedies), first+tried)]
}

// accountsAndQOS adds a remedy for each other account and QOS that the user is known to have.
func (o *ownerRemedies) accountsAndQOS(answer *Answer) {
	const tried = 8
	if !answer.has(Limit) && !answer.has(Queue) {
		return
	}
	setup, spec := o.state.Setup(), o.spec
	if own := setup.AssociationOf(spec.User, spec.Account, o.request.QueueName); own != nil {
		others := slices.DeleteFunc(slices.Clone(own.QOS), func(qos string) bool { return qos == spec.QOS || strings.HasPrefix(qos, "~") })
		for _, qos := range others[:min(len(others), tried)] {
			o.add(Step{Action: OtherQOS, Subject: qos}, func(spec *cluster.JobSpec, _ int64) { spec.QOS = qos })
		}
	}
	accounts := slices.DeleteFunc(setup.AccountsOf(spec.User), func(account string) bool { return account == spec.Account })
	for _, account := range accounts[:min(len(accounts), tried)] {
		step := Step{Action: OtherAccount, Subject: account}
		if other := setup.AssociationOf(spec.User, account, o.request.QueueName); other != nil && !other.QOS.Admits(spec.QOS) {
			step.Resource = other.DefaultQOS
		}
		o.add(step, func(spec *cluster.JobSpec, _ int64) {
			spec.Account, spec.QOS = account, cmp.Or(step.Resource, spec.QOS)
		})
	}
}

func (o *ownerRemedies) reservation() {
	name := o.spec.Reservation
	if name == "" {
		return
	}
	o.add(Step{Action: NoReservation, Subject: name}, func(spec *cluster.JobSpec, _ int64) { spec.Reservation = "" })
	var names []string
	for _, r := range o.state.Setup().Reservations {
		names = append(names, r.Name)
	}
	if near, found := nearest.Name(name, names); found && !slices.Contains(names, name) {
		o.add(Step{Action: OtherReservation, Subject: near}, func(spec *cluster.JobSpec, _ int64) { spec.Reservation = near }).severity = correction
	}
}
