package explain

import (
	"slices"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/resreq"
)

// subjectOfFixes returns the id that a job's fixes change. The first waiting element of an
// array stands for all that wait. A later one does not, as the earlier ones would take its room.
func subjectOfFixes(state *cluster.State, ref cluster.Ref) cluster.JobID {
	id := state.Job(ref).ID()
	if first, _ := state.FindOne(cluster.WholeJob(id.Number)); first == ref && alike(state, id.Number) {
		return cluster.WholeJob(id.Number)
	}
	return id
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

// editJob returns the changes that edit the subject of fixes.
func editJob(state *cluster.State, id cluster.JobID, edit func(*cluster.JobSpec)) []cluster.Change {
	if id.Element == cluster.NoElement {
		return editWhole(state, id.Number, edit)
	}
	spec, _ := state.FindSpec(id) // it is the job in hand
	edit(&spec)
	return []cluster.Change{cluster.ModifyJob{Job: id, Spec: spec}}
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

// editSingles edits every member of every alternative of a job.
func editSingles(spec *cluster.JobSpec, edit func(*resreq.Single)) {
	spec.Req = spec.Req.Map(func(single resreq.Single) resreq.Single {
		single.Usage = slices.Clone(single.Usage)
		edit(&single)
		return single
	})
	// Alternatives that differed only in what was edited are now one.
	if spec.Req != nil && len(spec.Req.Terms) > 1 {
		text := func(term resreq.Term) string { return (&resreq.Requirement{Terms: []resreq.Term{term}}).String() }
		terms := slices.CompactFunc(slices.Clone(spec.Req.Terms), func(a, b resreq.Term) bool { return text(a) == text(b) })
		spec.Req = &resreq.Requirement{Terms: terms}
		if len(terms) == 1 && !terms[0].Compound {
			spec.Req = resreq.Of(terms[0].Members[0].Single)
		}
	}
}

func resize(spec *cluster.JobSpec, tasks int64) {
	spec.MinSlots, spec.MaxSlots = int(tasks), int(tasks)
}

// addCPUsForMemory does to a changed job what Slurm does under MaxMemPerCPU, so
// that no fix leaves it more memory on a host than its CPUs there allow.
func addCPUsForMemory(state *cluster.State, spec *cluster.JobSpec) {
	queue := state.QueueIndex(spec.Queue)
	if state.Setup().Origin.Scheduler != cluster.Slurm || queue < 0 || state.Setup().Queues[queue].MaxMemPerCPU == 0 {
		return
	}
	most, term := state.Setup().Queues[queue].MaxMemPerCPU, state.Requests(&spec.Ask)[0].Terms[0]
	part := term.Parts[0]
	hosts, fixed := part.Hosts(part.Min)
	at := slices.IndexFunc(part.Usage, func(u resreq.Usage) bool { return u.Resource == cluster.MemName && u.Scope == resreq.PerHost })
	if at < 0 || !fixed || term.Compound || part.Min < part.Max {
		return
	}
	least := (part.Usage[at].Amount + most - 1) / most
	if least <= int64(part.Min/hosts) || least > int64(cluster.MaxTasks/hosts) {
		return
	}
	resize(spec, least*int64(hosts))
	editSingles(spec, func(single *resreq.Single) { single.Span = resreq.Span{Tile: int(least)} })
}
