package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/whypend/whypend/alloc/explain"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/hostlist"
	"github.com/whypend/whypend/cluster/resreq"
	"github.com/whypend/whypend/cluster/units"
	"github.com/whypend/whypend/scenarios/source"
)

// schedulerCommands returns the real scheduler's commands for a fix that the
// teller's state has had, and the sbatch options for what no command can
// change. It returns neither unless they cover every step.
func (t teller) schedulerCommands(ref cluster.Ref, fix explain.Fix) (commands []string, options string) {
	job := t.state.Job(ref)
	request := t.state.Requests(&job.Spec.Ask)[0]
	if request.Queue == nil {
		return nil, ""
	}
	switch t.state.Setup().Origin.Scheduler {
	case cluster.Slurm:
		return slurmCommands(t.state, job, request, fix)
	case cluster.LSF:
		return lsfCommands(job, fix), ""
	}
	return nil, ""
}

func slurmID(id string) string { return strings.TrimSuffix(strings.Replace(id, "[", "_", 1), "]") }

func slurmTime(seconds int64) string {
	if seconds >= cluster.Forever {
		return "UNLIMITED"
	}
	clock := fmt.Sprintf("%02d:%02d:00", seconds/3600%24, seconds/60%60)
	if days := seconds / 86400; days > 0 {
		return fmt.Sprint(days, "-", clock)
	}
	return clock
}

// A slurmChange is a step as scontrol's settings and as sbatch's options. With
// no settings, a pending job cannot be changed in that way.
type slurmChange struct{ settings, options []string }

func slurmCommands(state *cluster.State, job *cluster.Job, request *cluster.Request, fix explain.Fix) (lines []string, options string) {
	var whole slurmChange
	// A job that was only ever submitted here has nothing to update.
	resubmit := job.Spec.Notes == nil || job.Spec.Notes.Reason == "" || request.Terms[0].Compound
	for _, step := range fix.Steps {
		if words := slurmAlone(state, job, step, fix); words != nil {
			lines = append(lines, source.Join(words...))
			continue
		}
		change := slurmUpdate(request.Terms[0].Parts[0], step)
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
		return lines, strings.Join(lastOfEach(whole.options), " ")
	}
	return append(lines, source.Join(append([]string{"scontrol", "update", "job", slurmID(job.ID().String())}, lastOfEach(whole.settings)...)...)), ""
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

// slurmAlone returns the command of a step that is no update of the job's request.
func slurmAlone(state *cluster.State, job *cluster.Job, s explain.Step, fix explain.Fix) []string {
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
		for _, id := range cancelled(fix) {
			words = append(words, slurmID(id))
		}
		return words
	case explain.OpenQueue:
		queue := state.Setup().Queues[state.QueueIndex(s.Subject)]
		setting := map[string]string{"state": "State=UP", "max_time": "MaxTime=" + slurmTime(cmp.Or(queue.MaxTime, cluster.Forever)),
			"max_hosts": fmt.Sprint("MaxNodes=", s.To), "min_hosts": fmt.Sprint("MinNodes=", s.To)}[s.Resource]
		if setting != "" {
			return []string{"scontrol", "update", "PartitionName=" + s.Subject, setting}
		}
	}
	return nil
}

func slurmUpdate(part *cluster.Part, s explain.Step) slurmChange {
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
	case explain.NotExclusive:
		return slurmChange{options: []string{"no --exclusive"}}
	case explain.AnyHosts:
		return slurmChange{[]string{"ReqNodeList=", "ExcNodeList="}, []string{"no --nodelist or --exclude"}}
	case explain.DropConstraint:
		features := strings.NewReplacer(" && ", "&", " || ", "|", "'", "").Replace(part.Select.String())
		if features == "" {
			return one("Features=", "no --constraint")
		}
		return one("Features="+features, source.Join("--constraint="+features))
	case explain.LooserSpan:
		return slurmChange{options: []string{fmt.Sprintf("--ntasks=%d and no --nodes or --ntasks-per-node", (part.Min+part.Block-1)/part.Block)}}
	case explain.FewerTasks, explain.FewerHosts, explain.FewerPerHost:
		return slurmSize(part, s.Action)
	case explain.LessOf, explain.AnyKind:
		return slurmAmount(part, s)
	}
	return slurmChange{}
}

// slurmSize states a job's whole size, since scontrol works none of it out from the rest.
func slurmSize(part *cluster.Part, action explain.Action) (change slurmChange) {
	set := func(setting, option string, n int) {
		if change.settings = append(change.settings, fmt.Sprint(setting, "=", n)); option != "" {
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

func lsfCommands(job *cluster.Job, fix explain.Fix) (lines []string) {
	var options []string
	for _, s := range fix.Steps {
		switch s.Action {
		case explain.Release:
			lines = append(lines, source.Join("bresume", s.Subject))
		case explain.RaiseThrottle:
			lines = append(lines, source.Join("bmod", "-J", fmt.Sprint("%", s.To), fmt.Sprint(job.Spec.ID)))
		case explain.ResumeHosts:
			hosts, _ := hostlist.Expand(s.Subject, cluster.MaxHosts) // it was folded from names
			lines = append(lines, source.Join(append([]string{"badmin", "hopen"}, hosts...)...))
		case explain.CancelJobs:
			lines = append(lines, source.Join(append([]string{"bkill"}, cancelled(fix)...)...))
		default:
			more := bmodOptions(job.Spec, s)
			if more == nil {
				return nil
			}
			if !slices.Contains(options, more[0]) {
				options = append(options, more...)
			}
		}
	}
	if options != nil {
		lines = append(lines, source.Join(slices.Concat([]string{"bmod"}, options, []string{job.ID().String()})...))
	}
	return lines
}

func bmodOptions(spec *cluster.JobSpec, s explain.Step) []string {
	switch s.Action {
	case explain.DropBegin:
		return []string{"-bn"}
	case explain.DropDependency:
		return []string{"-wn"}
	case explain.ShorterTime:
		return []string{"-W", fmt.Sprintf("%d:%02d", s.To/3600, s.To/60%60)}
	case explain.OtherQueue:
		return []string{"-q", s.Subject}
	case explain.AnyHosts:
		return []string{"-mn"}
	case explain.NotExclusive:
		return []string{"-xn"}
	case explain.NoReservation:
		return []string{"-Un"}
	case explain.FewerTasks:
		return []string{"-n", fmt.Sprint(s.To)}
	case explain.FewerHosts, explain.FewerPerHost, explain.LessOf, explain.DropConstraint, explain.LooserSpan:
		req := strings.ReplaceAll(spec.Req.String(), "gpu=", "ngpus_physical=")
		if req == "" {
			return []string{"-Rn"}
		}
		if s.Action == explain.FewerHosts || s.Action == explain.FewerPerHost {
			return []string{"-n", fmt.Sprint(spec.MinSlots), "-R", req}
		}
		return []string{"-R", req}
	}
	return nil
}
