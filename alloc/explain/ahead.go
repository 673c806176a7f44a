package explain

import (
	"fmt"
	"slices"
	"strings"

	"github.com/whypend/whypend/cluster"
)

// ownJobsAhead adds the remedies that make the owner's other jobs give way.
func (o *ownerRemedies) ownJobsAhead(ahead []cluster.Ref, probe *prober) {
	const most = 8 // jobs or arrays on one line to paste
	var numbers []int64
	own, _ := o.state.FindOne(cluster.WholeJob(o.spec.ID)) // it is the job in hand
	elements, top := map[int64]int{}, o.state.Priority(own)
	for _, ref := range ahead {
		spec := o.state.Job(ref).Spec
		if spec.User != o.spec.User || spec.User == "" || spec.ID == o.spec.ID || probe.neverStarts(ref) {
			continue
		}
		if elements[spec.ID]++; elements[spec.ID] == 1 {
			numbers = append(numbers, spec.ID)
		}
		top = max(top, o.state.Priority(ref))
	}
	numbers = slices.DeleteFunc(numbers, func(number int64) bool { return !alike(o.state, number) })
	if len(numbers) == 0 {
		return
	}
	setup := o.state.Setup()
	if setup.Policy.Order == cluster.OrderPriority && setup.Origin.Scheduler != cluster.LSF && len(numbers) <= most {
		o.lower(numbers, top-o.state.Priority(own)+1)
	}
	if largest := slices.MaxFunc(numbers, func(a, b int64) int { return elements[a] - elements[b] }); elements[largest] > 1 {
		o.throttleOther(largest)
	}
}

// lower adds a remedy that takes the same points from each of some jobs.
func (o *ownerRemedies) lower(numbers []int64, points int64) {
	var changes []cluster.Change
	var names []string
	edit := func(spec *cluster.JobSpec) { spec.Priority -= points }
	if o.state.Setup().Policy.Multifactor() { // one nice is set for them all, in place of their own
		var nicest int64
		for _, number := range numbers {
			spec, _ := o.state.FindSpec(cluster.WholeJob(number)) // it has elements ahead
			nicest = max(nicest, spec.Nice)
		}
		points += nicest
		edit = func(spec *cluster.JobSpec) { spec.Nice = points }
	}
	for _, number := range numbers {
		changes = append(changes, editWhole(o.state, number, edit)...)
		names = append(names, fmt.Sprint(number))
	}
	o.remedies = append(o.remedies, fixed(Step{Action: LowerOwn, Subject: strings.Join(names, ","), To: points}, changes...))
}

// throttleOther adds a remedy that lets fewer elements of another array run at once.
func (o *ownerRemedies) throttleOther(number int64) {
	spec, _ := o.state.FindSpec(cluster.WholeJob(number)) // it has elements ahead
	most := int64(len(slices.Collect(o.state.Elements(cluster.WholeJob(number)))))
	if spec.Throttle > 0 {
		most = min(most, int64(spec.Throttle))
	}
	if most <= 1 {
		return
	}
	o.remedies = append(o.remedies, &remedy{step: Step{Action: ThrottleOwn, Subject: fmt.Sprint(number)}, last: most - 2,
		value: func(amount int64) int64 { return 1 + amount },
		change: func(state *cluster.State, to int64) []cluster.Change {
			return editWhole(state, number, func(spec *cluster.JobSpec) { spec.Throttle = int(to) })
		}})
}

// alike reports whether the waiting elements of an array ask for the same, so that one change suits them all.
func alike(state *cluster.State, number int64) bool {
	first, _ := state.FindSpec(cluster.WholeJob(number)) // the caller has one of its elements
	var last *cluster.JobSpec
	for ref := range state.Elements(cluster.WholeJob(number)) {
		job := state.Job(ref)
		if !job.Waits() || job.Spec == last {
			continue
		}
		last = job.Spec
		ask := last.Ask
		ask.Req = first.Req
		if ask != first.Ask || last.Req.String() != first.Req.String() || last.Time != first.Time || last.Owner() != first.Owner() {
			return false
		}
	}
	return true
}

// editWhole returns the changes that edit a job, or every waiting element of an array. Holds stay as they are.
func editWhole(state *cluster.State, number int64, edit func(*cluster.JobSpec)) []cluster.Change {
	whole := cluster.WholeJob(number)
	spec, _ := state.FindSpec(whole) // the caller has one of its elements
	edit(&spec)
	changes := []cluster.Change{cluster.ModifyJob{Job: whole, Spec: spec}}
	for ref := range state.Elements(whole) {
		if job := state.Job(ref); job.Waits() && job.Spec.Hold != spec.Hold {
			changes = append(changes, cluster.HoldJob{Job: job.ID(), Hold: job.Spec.Hold})
		}
	}
	return changes
}

// subjectOfFixes returns the id that a job's fixes change. The first waiting element of an
// array stands for all that wait. A later one does not, as the earlier ones would take its room.
func subjectOfFixes(state *cluster.State, ref cluster.Ref) cluster.JobID {
	id := state.Job(ref).ID()
	if first, _ := state.FindOne(cluster.WholeJob(id.Number)); first == ref && alike(state, id.Number) {
		return cluster.WholeJob(id.Number)
	}
	return id
}

// editJob returns the changes that edit the subject of fixes.
func editJob(state *cluster.State, id cluster.JobID, edit func(*cluster.JobSpec)) []cluster.Change {
	if id.Element == cluster.NoElement {
		return editWhole(state, id.Number, edit)
	}
	spec, _ := state.FindSpec(id) // it is the job in hand
	edit(&spec)
	return []cluster.Change{cluster.ModifyJob{Job: id, Spec: spec}}
}
