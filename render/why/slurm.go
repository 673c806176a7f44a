package why

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/whypend/whypend/alloc/explain"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/resreq"
	"github.com/whypend/whypend/cluster/units"
	"github.com/whypend/whypend/scenarios/source"
)

// slurmID spells 12[3] as 12_3.
func slurmID(id string) string { return strings.TrimSuffix(strings.Replace(id, "[", "_", 1), "]") }

func slurmTime(seconds int64) string {
	if seconds >= cluster.Forever {
		return "UNLIMITED"
	}
	clock := fmt.Sprintf("%02d:%02d:%02d", seconds/3600%24, seconds/60%60, seconds%60)
	if days := seconds / 86400; days > 0 {
		return fmt.Sprint(days, "-", clock)
	}
	return clock
}

// A slurmChange is a step as scontrol's settings and as sbatch's options. With
// no settings, a pending job cannot be changed in that way.
type slurmChange struct{ settings, options []string }

// slurmCommands returns the commands for a fix, and the sbatch options for what
// no command can change. It returns neither unless they cover every step.
func (j changedJob) slurmCommands() (lines []string, options string) {
	var whole slurmChange
	resubmit := !j.real || j.request.Terms[0].Compound
	for _, step := range j.fix.Steps {
		if words := j.slurmAlone(step); words != nil {
			lines = append(lines, source.Join(words...))
			continue
		}
		change := j.slurmUpdate(step)
		if change.options == nil {
			return nil, ""
		}
		resubmit = resubmit || change.settings == nil
		whole = slurmChange{append(whole.settings, change.settings...), append(whole.options, change.options...)}
	}
	switch {
	case whole.options == nil:
		return lines, ""
	case resubmit:
		return lines, submitWith(lastOfEach(whole.options))
	}
	update := []string{"scontrol", "update", "job", slurmID(j.job.ID().String())}
	return append(lines, source.Join(append(update, lastOfEach(whole.settings)...)...)), ""
}

// submitWith joins the options to give, and then the phrases about those to leave out.
func submitWith(changes []string) string {
	var options, phrases []string
	for _, change := range changes {
		if strings.HasPrefix(change, "no ") {
			phrases = append(phrases, change)
		} else {
			options = append(options, change)
		}
	}
	if len(options) > 0 {
		phrases = slices.Insert(phrases, 0, strings.Join(options, " "))
	}
	return listed(phrases)
}

// lastOfEach keeps one of the settings that have the same name.
func lastOfEach(settings []string) (kept []string) {
	name := func(setting string) string { return strings.SplitN(setting, "=", 2)[0] }
	for i, setting := range settings {
		if !slices.ContainsFunc(settings[i+1:], func(later string) bool { return name(later) == name(setting) }) {
			kept = append(kept, setting)
		}
	}
	return kept
}

// aboutTheJob reports whether a step that has a command of its own changes the job itself.
func aboutTheJob(s explain.Step, job *cluster.Job) bool {
	return s.Action == explain.RaiseThrottle || s.Action == explain.RaisePriority || s.Action == explain.Release && s.Subject == job.ID().String()
}

// slurmAlone returns the command of a step that is no update of the job's request.
func (j changedJob) slurmAlone(s explain.Step) []string {
	job := j.job
	if !j.real && aboutTheJob(s, job) {
		return nil
	}
	switch s.Action {
	case explain.Release:
		return []string{"scontrol", "release", slurmID(s.Subject)}
	case explain.RaiseThrottle:
		return []string{"scontrol", "update", "job", fmt.Sprint(job.Spec.ID), fmt.Sprint("ArrayTaskThrottle=", s.To)}
	case explain.RaisePriority:
		return []string{"scontrol", "update", "job", slurmID(job.ID().String()), fmt.Sprint("Priority=", s.To)}
	case explain.ResumeHosts:
		return []string{"scontrol", "update", "NodeName=" + s.Subject, "State=RESUME"}
	case explain.DropReservation:
		return []string{"scontrol", "delete", "ReservationName=" + s.Subject}
	case explain.CancelJobs:
		words := []string{"scancel"}
		for _, id := range j.cancelled() {
			words = append(words, slurmID(id))
		}
		return words
	case explain.OpenQueue:
		setting := map[string]string{"state": "State=UP", "max_time": "MaxTime=" + slurmTime(s.To),
			"max_hosts": fmt.Sprint("MaxNodes=", s.To), "min_hosts": fmt.Sprint("MinNodes=", s.To)}[s.Resource]
		if setting != "" {
			return []string{"scontrol", "update", "PartitionName=" + s.Subject, setting}
		}
	}
	return nil
}

func (j changedJob) slurmUpdate(s explain.Step) slurmChange {
	one := func(setting, option string) slurmChange { return slurmChange{[]string{setting}, []string{option}} }
	switch s.Action {
	case explain.DropBegin:
		return one("StartTime=now", "no --begin")
	case explain.DropDependency:
		return one("Dependency=", "no --dependency")
	case explain.ShorterTime:
		return one("TimeLimit="+slurmTime(s.To), "--time="+slurmTime(s.To))
	case explain.OtherQueue:
		return one("Partition="+s.Subject, source.Join("--partition="+s.Subject))
	case explain.NoReservation:
		return one("ReservationName=", "no --reservation")
	case explain.OtherReservation:
		return one("ReservationName="+s.Subject, source.Join("--reservation="+s.Subject))
	case explain.NotExclusive:
		return slurmChange{options: []string{"no --exclusive"}}
	case explain.AnyHosts:
		return slurmChange{[]string{"ReqNodeList=", "ExcNodeList="}, []string{"no --nodelist or --exclude"}}
	}
	// The rest restate the request from one part, which must then speak for all of it.
	part := j.part()
	choiceOfFeatures := len(j.request.Terms) > 1 && (s.Action == explain.DropConstraint || s.Action == explain.OtherConstraint)
	if j.request.Terms[0].Compound || choiceOfFeatures {
		return slurmChange{}
	}
	switch s.Action {
	case explain.DropConstraint, explain.OtherConstraint:
		return slurmFeatures(part.Select, s.Subject)
	case explain.LooserSpan:
		return slurmChange{options: []string{fmt.Sprintf("--ntasks=%d and no --nodes or --ntasks-per-node", (part.Min+part.Block-1)/part.Block)}}
	case explain.FewerTasks, explain.FewerHosts, explain.FewerPerHost:
		return slurmSize(part, s.Action)
	case explain.LessOf, explain.AnyKind:
		return slurmAmount(part, s)
	}
	return slurmChange{}
}

// slurmFeatures restates what is left of --constraint. Tests that compare are
// not features: they stand for other options, such as a GPU's model.
func slurmFeatures(left *resreq.Expr, changed string) slurmChange {
	compares := func(test string) bool { return strings.ContainsAny(test, "=<>") }
	if compares(changed) {
		return slurmChange{}
	}
	tests := slices.DeleteFunc(slices.Clone(left.Conjuncts()), func(e *resreq.Expr) bool { return compares(e.String()) })
	// A feature that shares its name with a resource was given a suffix.
	features := strings.NewReplacer(" && ", "&", " || ", "|", "'", "", "_feature", "").Replace(resreq.And(tests...).String())
	if features == "" {
		return slurmChange{[]string{"Features="}, []string{"no --constraint"}}
	}
	return slurmChange{[]string{"Features=" + features}, []string{source.Join("--constraint=" + features)}}
}

// slurmSize states a job's whole size, since scontrol works none of it out from the rest.
func slurmSize(part *cluster.Part, action explain.Action) (change slurmChange) {
	set := func(setting, option string, n int) {
		change.settings = append(change.settings, fmt.Sprint(setting, "=", n))
		if option != "" {
			change.options = append(change.options, fmt.Sprint(option, "=", n))
		}
	}
	hosts, fixed := part.Hosts(part.Min)
	if most, _ := part.Hosts(part.Max); part.Min < part.Max {
		return slurmChange{options: []string{fmt.Sprintf("--nodes=%d-%d", hosts, most)}}
	}
	cpus, perHost := min(part.Block, part.Min), min(part.Span.Tile, part.Min)
	if action == explain.FewerHosts || fixed && hosts > 1 {
		set("NumNodes", "--nodes", hosts)
	}
	set("NumTasks", "--ntasks", part.Min/cpus)
	set("CPUsPerTask", "--cpus-per-task", cpus)
	if action != explain.FewerHosts && part.Span.Tile > part.Block || action == explain.FewerPerHost && perHost == 1 {
		// Only an operator may update TasksPerNode.
		return slurmChange{options: append(change.options, fmt.Sprint("--ntasks-per-node=", max(1, perHost/cpus)))}
	}
	set("MinCPUsNode", "", max(cpus, perHost))
	set("NumCPUs", "", part.Min)
	return change
}

func slurmAmount(part *cluster.Part, s explain.Step) slurmChange {
	if s.Subject == cluster.MemName {
		megabytes := fmt.Sprint(s.To >> 20)
		switch s.Scope {
		case resreq.PerHost:
			return slurmChange{[]string{"MinMemoryNode=" + megabytes}, []string{"--mem=" + units.Size(s.To)}}
		case resreq.PerSlot, resreq.PerTask:
			return slurmChange{[]string{"MinMemoryCPU=" + megabytes}, []string{"--mem-per-cpu=" + units.Size(s.To)}}
		}
		return slurmChange{options: []string{"memory of " + units.Size(s.To) + scopeWords(s.Scope)}}
	}
	var gres, licences []string
	scope := resreq.PerHost
	for _, usage := range part.Usage {
		switch item := fmt.Sprintf("%s:%d", strings.Replace(usage.Resource, ".", ":", 1), usage.Amount); {
		case usage.Resource == cluster.MemName || usage.Amount == 0:
		case usage.Scope == resreq.PerJob:
			licences = append(licences, item)
		default:
			gres, scope = append(gres, item), max(scope, usage.Scope)
		}
	}
	if s.Action == explain.LessOf && s.Scope == resreq.PerJob {
		return slurmChange{[]string{"Licenses=" + strings.Join(licences, ",")}, []string{source.Join("--licenses=" + strings.Join(licences, ","))}}
	}
	list := strings.Join(gres, ",")
	switch scope {
	case resreq.PerHost:
		if s.Action == explain.AnyKind { // scontrol refuses to drop a type
			return slurmChange{options: []string{source.Join("--gres=" + list)}}
		}
		return slurmChange{[]string{"Gres=" + list}, []string{source.Join("--gres=" + cmp.Or(list, "none"))}}
	case resreq.Pooled:
		return slurmChange{options: []string{source.Join("--gpus=" + strings.TrimPrefix(list, "gpu:"))}}
	}
	return slurmChange{options: []string{source.Join("--gpus-per-task=" + strings.TrimPrefix(list, "gpu:"))}}
}
