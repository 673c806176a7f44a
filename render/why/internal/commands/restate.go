package commands

import (
	"slices"
	"strings"

	"github.com/whypend/whypend/alloc/explain"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/scenarios/slurm"
)

// A restater finds the fewest edits to a job's sbatch options that ask for the
// job as a fix leaves it. Options act on each other and on a partition's
// defaults, so it submits each candidate to our own sbatch and compares.
type restater struct {
	Fix
	sbatch *slurm.Submitter
	old    options
	// knowsOptions says that submitting old gives the job as it was before the fix.
	knowsOptions bool
	tries        int              // how many more candidates may be submitted
	lessened     *cluster.Request // what the edits ask for, if that may be less than was wanted
}

const (
	maxEdits = 6
	maxTries = 5000
)

func (f Fix) newRestater() *restater {
	// A job that waits in a draining partition can still be updated.
	setup := *f.After.Setup()
	if own := f.After.QueueIndex(f.Before.Job(f.Job).Spec.Queue); own >= 0 && setup.Queues[own].Closed {
		setup.Queues = slices.Clone(setup.Queues)
		setup.Queues[own].Closed = false
	}
	return &restater{Fix: f, sbatch: slurm.NewSubmitter(&setup, f.After.Now()), old: parseOptions(f.given()), tries: maxTries}
}

// submit returns the request that some options make in a queue, or nil if sbatch refuses them.
func (r *restater) submit(all options, queue string) *cluster.Request {
	args := []string{"--time=1", "--partition=" + queue}
	for _, o := range all {
		if o.name != "exclude" { // it may be long, and acts on no other
			args = append(args, o.String())
		}
	}
	job, _, err := r.sbatch.Submit("", args, nil)
	if err != nil || len(job.Notes.Refused) > 0 {
		return nil
	}
	return r.After.Requests(&job.Ask)[0]
}

// alone returns the shape of a job that has only this option, which tells what the option means to sbatch.
func (r *restater) alone(name, value string) shape {
	request := r.submit(options{{name: name, value: value}}, r.spec().Queue)
	if request == nil {
		return shape{}
	}
	s := shapeOf(request.Terms[0].Parts[0])
	for _, term := range request.Terms[1:] {
		s.tests = append(s.tests, testsOf(term.Parts[0])...)
	}
	return s
}

// gives reports whether some options, submitted to a queue, ask for the wanted request. matches compares each part's shape.
func (r *restater) gives(all options, want *cluster.Request, queue string, matches func(got, want shape) bool) bool {
	r.tries--
	got := r.submit(all, queue)
	if got == nil || len(got.Terms) != len(want.Terms) {
		return false
	}
	for i, term := range want.Terms {
		if term.Compound || !matches(shapeOf(got.Terms[i].Parts[0]), shapeOf(term.Parts[0])) {
			return false
		}
	}
	return true
}

// restate returns the edits that turn the job's options into ones that ask for the wanted request.
func (r *restater) restate() (edits options, found bool) {
	before, want, queue := r.Before.Job(r.Job).Spec, r.wanted(), r.spec().Queue
	was := r.After.Requests(&before.Ask)[0]
	if want.Terms[0].Compound {
		return r.ofComponents()
	}
	r.knowsOptions = r.gives(r.old, was, before.Queue, shape.equals)
	if !r.knowsOptions && len(r.old) == 0 { // a scenario's job, which has a requirement and no options
		r.old = r.spell(was.Terms[0].Parts[0], before.Ask)
	}
	edits = r.listEdits(want)
	base := r.old.apply(edits)
	choices := r.choices(base, was.Terms[0].Parts[0], want.Terms[0].Parts[0])

	// Fewer GPUs bring fewer of the CPUs and less of the memory that go by them, which a user expects.
	// The job can then only start sooner, so this is exact if it starts now.
	if direct := r.amountEdits(choices); len(direct) > 0 && (r.Real || r.Start == r.After.Now()) {
		if r.gives(base.apply(direct), want, queue, shape.within) {
			r.lessened = r.submit(base.apply(direct), queue)
			return append(direct, edits...), true
		}
	}
	for count := range maxEdits + 1 {
		if more, found := r.search(base, choices, count, want); found {
			return append(more, edits...), true
		}
	}
	return nil, false
}

// search tries every way of making so many of the choices, earlier ones first.
func (r *restater) search(base options, choices options, count int, want *cluster.Request) (options, bool) {
	if count == 0 {
		return nil, r.gives(base, want, r.spec().Queue, shape.equals)
	}
	for i, edit := range choices {
		if r.tries <= 0 {
			break
		}
		others := slices.DeleteFunc(slices.Clone(choices[i+1:]), func(o option) bool { return o.name == edit.name })
		if more, found := r.search(base.apply(options{edit}), others, count-1, want); found {
			return append(options{edit}, more...), true
		}
	}
	return nil, false
}

// amountEdits returns the first choice for each given option whose resource the fix lessens.
func (r *restater) amountEdits(choices options) (edits options) {
	for _, step := range r.Steps {
		if step.Action != explain.LessOf {
			continue
		}
		for _, choice := range choices {
			concerned := isMemory(choice.name) && step.Subject == cluster.MemName || isGres(choice.name) && step.Subject != cluster.MemName
			if concerned && r.old.has(choice.name) && !edits.has(choice.name) && !choice.drop {
				edits = append(edits, choice)
			}
		}
	}
	return edits
}

// ofComponents is restate for a heterogeneous job. It covers only the steps that mean the same for each component.
func (r *restater) ofComponents() (edits options, found bool) {
	for _, step := range r.Steps {
		_, isPlain := plainEdit(step)
		switch {
		case step.Action == explain.NotExclusive:
			edits = append(edits, dropped("exclusive"))
		case step.Action == explain.AnyHosts:
			edits = append(edits, dropped("nodelist"), dropped("exclude"))
		case step.Action == explain.OtherQueue, !isPlain && r.slurmCommand(step) == nil:
			return nil, false
		}
	}
	return edits, true
}

// listEdits edits the options that are lists of names: hosts, features and licences. What stays in them keeps the job's own spelling.
func (r *restater) listEdits(want *cluster.Request) (edits options) {
	change := func(name string, items []string, separator string) {
		if value := strings.Join(items, separator); value != r.old.value(name) {
			edits = append(edits, option{name: name, value: value, drop: value == ""})
		}
	}
	if r.has(explain.NotExclusive) {
		edits = append(edits, dropped("exclusive"))
	}
	if r.has(explain.AnyHosts) {
		change("nodelist", nil, "")
		change("exclude", nil, "")
	}
	if r.has(explain.DropConstraint, explain.OtherConstraint) {
		change("constraint", r.features(want), "&")
	}
	if r.has(explain.LessOf) && !strings.Contains(r.old.value("licenses"), "|") {
		change("licenses", r.licences(shapeOf(want.Terms[0].Parts[0])), ",")
	}
	return edits
}

// features returns the terms of --constraint that the request still has.
func (r *restater) features(want *cluster.Request) (kept []string) {
	var tests []string
	for _, term := range want.Terms {
		tests = append(tests, testsOf(term.Parts[0])...)
	}
	stays := func(feature string) bool {
		return !slices.ContainsFunc(r.alone("constraint", feature).tests, func(test string) bool { return !slices.Contains(tests, test) })
	}
	for _, feature := range splitOutside(r.old.value("constraint"), "&") {
		for _, step := range r.Steps {
			if step.Action == explain.OtherConstraint && slices.Contains(r.alone("constraint", feature).tests, step.Subject) {
				feature = strings.TrimSuffix(step.Resource, "_feature")
			}
		}
		if stays(feature) {
			kept = append(kept, feature)
		}
	}
	return kept
}

// licences returns the items of --licenses, with the counts that the request has.
func (r *restater) licences(want shape) (items []string) {
	for _, item := range splitOutside(r.old.value("licenses"), ",") {
		asked := r.alone("licenses", item)
		resource := asked.resource()
		if count := want.total(resource); count == asked.total(resource) {
			items = append(items, item)
		} else if count > 0 {
			items = append(items, licenceName(item)+":"+number(count))
		}
	}
	return items
}

// licenceName returns ansys@flex for the item ansys@flex:2.
func licenceName(item string) string {
	if end := strings.IndexAny(item, ":*="); end >= 0 {
		return item[:end]
	}
	return item
}

// licenceNamed returns Slurm's name for a licence that the job asks for. The name of its
// resource may differ, since that cannot have a character such as the @ before a server.
func (r *restater) licenceNamed(resource string) string {
	for item := range strings.SplitSeq(strings.ReplaceAll(r.old.value("licenses"), "|", ","), ",") {
		if r.alone("licenses", item).resource() == resource {
			return licenceName(item)
		}
	}
	return resource
}
