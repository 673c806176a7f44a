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
