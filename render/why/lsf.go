package why

import (
	"fmt"
	"slices"

	"github.com/whypend/whypend/alloc/explain"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/hostlist"
	"github.com/whypend/whypend/cluster/resreq"
	"github.com/whypend/whypend/scenarios/source"
)

// lsfCommands returns the commands for a fix, or none unless they cover every step.
func (j changedJob) lsfCommands() (lines []string) {
	var options [][]string
	for _, step := range j.fix.Steps {
		if words := j.lsfAlone(step); words != nil {
			lines = append(lines, source.Join(words...))
			continue
		}
		more := j.bmodOptions(step)
		if more == nil || !j.real {
			return nil
		}
		// Each option states the job as it ends up, so one of a kind is enough.
		for _, option := range more {
			if !slices.ContainsFunc(options, func(known []string) bool { return known[0] == option[0] }) {
				options = append(options, option)
			}
		}
	}
	if options != nil {
		lines = append(lines, source.Join(slices.Concat([]string{"bmod"}, slices.Concat(options...), []string{j.job.ID().String()})...))
	}
	return lines
}

// lsfAlone returns the command of a step that is no change of the job's request.
func (j changedJob) lsfAlone(s explain.Step) []string {
	if !j.real && aboutTheJob(s, j.job) {
		return nil
	}
	switch s.Action {
	case explain.Release:
		return []string{"bresume", s.Subject}
	case explain.RaiseThrottle:
		return []string{"bmod", "-J", fmt.Sprint("%", s.To), fmt.Sprint(j.job.Spec.ID)}
	case explain.CancelJobs:
		return append([]string{"bkill"}, j.cancelled()...)
	case explain.DropReservation:
		return []string{"brsvdel", s.Subject}
	case explain.OpenQueue:
		if s.Resource == "state" {
			return []string{"badmin", "qact", s.Subject}
		}
	case explain.ResumeHosts:
		if s.From == 0 { // no command brings back a host that is down
			hosts, _ := hostlist.Expand(s.Subject, cluster.MaxHosts) // it was folded from names
			return append([]string{"badmin", "hopen"}, hosts...)
		}
	}
	return nil
}

// bmodOptions returns each option with its value. One that ends in n takes the option away.
func (j changedJob) bmodOptions(s explain.Step) [][]string {
	spec := j.job.Spec
	slots := []string{"-n", fmt.Sprint(spec.MinSlots)}
	if spec.MaxSlots > spec.MinSlots {
		slots[1] += fmt.Sprint(",", spec.MaxSlots)
	}
	switch s.Action {
	case explain.DropBegin:
		return [][]string{{"-bn"}}
	case explain.DropDependency:
		return [][]string{{"-wn"}}
	case explain.ShorterTime:
		return [][]string{{"-W", fmt.Sprintf("%d:%02d", s.To/3600, s.To/60%60)}}
	case explain.OtherQueue:
		return [][]string{{"-q", s.Subject}}
	case explain.AnyHosts:
		return [][]string{{"-mn"}}
	case explain.NotExclusive:
		return [][]string{{"-xn"}}
	case explain.NoReservation:
		return [][]string{{"-Un"}}
	case explain.OtherReservation:
		return [][]string{{"-U", s.Subject}}
	case explain.FewerTasks:
		return [][]string{slots}
	case explain.FewerHosts, explain.FewerPerHost:
		return [][]string{slots, requirementOption(spec.Req)}
	case explain.LessOf:
		if s.Subject == cluster.GPUName {
			return j.gpuOption(s)
		}
		return [][]string{requirementOption(spec.Req)}
	case explain.DropConstraint, explain.OtherConstraint, explain.LooserSpan:
		return [][]string{requirementOption(spec.Req)}
	}
	return nil
}

// gpuOption goes by -gpu, from which LSF derives the GPUs of a job's requirement.
func (j changedJob) gpuOption(s explain.Step) [][]string {
	switch {
	case !j.isSingle():
		return nil
	case s.To == 0:
		return [][]string{{"-gpun"}}
	case s.Scope == resreq.PerHost:
		return [][]string{{"-gpu", fmt.Sprint("num=", s.To, "/host")}}
	case s.Scope == resreq.PerTask:
		return [][]string{{"-gpu", fmt.Sprint("num=", s.To, "/task")}}
	}
	return nil
}

// requirementOption restates a whole requirement, since -R replaces it.
func requirementOption(requirement *resreq.Requirement) []string {
	text := requirement.Map(func(single resreq.Single) resreq.Single {
		for i := range single.Usage {
			if single.Usage[i].Resource == cluster.GPUName {
				single.Usage[i].Resource = "ngpus_physical"
			}
		}
		return single
	}).String()
	if text == "" {
		return []string{"-Rn"}
	}
	return []string{"-R", text}
}
