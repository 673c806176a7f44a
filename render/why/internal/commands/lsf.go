package commands

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/whypend/whypend/alloc/explain"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/hostlist"
	"github.com/whypend/whypend/cluster/resreq"
	"github.com/whypend/whypend/scenarios/source"
)

func lsfElements(array int64, indexes string) string { return fmt.Sprintf("%d[%s]", array, indexes) }

func (f Fix) forLSF() (advice Advice) {
	var options [][]string
	for _, step := range f.Steps {
		if words := f.lsfCommand(step); words != nil {
			advice.Lines = append(advice.Lines, source.Join(words...))
			continue
		}
		if phrase := f.gpuPhrase(step); phrase != "" && len(f.Steps) == 1 {
			return Advice{SubmitWith: []string{phrase}}
		}
		more := f.bmodOptions(step)
		if more == nil || !f.Real || slices.ContainsFunc(more, func(option []string) bool { return option == nil }) {
			return Advice{}
		}
		// Each option states the job as it ends up, so one of a kind is enough.
		for _, option := range more {
			if !slices.ContainsFunc(options, func(known []string) bool { return known[0] == option[0] }) {
				options = append(options, option)
			}
		}
	}
	if options != nil {
		advice.Lines = append(advice.Lines, source.Join(slices.Concat([]string{"bmod"}, slices.Concat(options...), []string{f.target(lsfElements)})...))
	}
	return advice
}

// lsfCommand returns the command of a step that is no change of the job's request.
func (f Fix) lsfCommand(s explain.Step) []string {
	if !f.Real && f.changesOwnJob(s) || f.changesUnlisted(s) {
		return nil
	}
	switch s.Action {
	case explain.Release:
		if f.changesOwnJob(s) {
			return []string{"bresume", f.target(lsfElements)}
		}
		return []string{"bresume", s.Subject}
	case explain.RaiseThrottle:
		return []string{"bmod", "-J", fmt.Sprint("%", s.To), fmt.Sprint(f.spec().ID)}
	case explain.ThrottleOwn:
		return []string{"bmod", "-J", fmt.Sprint("%", s.To), s.Subject}
	case explain.CancelJobs:
		return append([]string{"bkill"}, f.cancelled()...)
	case explain.DropReservation:
		if !f.inUse(s.Subject) {
			return []string{"brsvdel", s.Subject}
		}
	case explain.OpenQueue:
		if s.Resource == "state" {
			return []string{"badmin", "qact", s.Subject}
		}
	case explain.ResumeHosts:
		if f.everyResumed(closedByAdministrator) {
			hosts, _ := hostlist.Expand(s.Subject, cluster.MaxHosts) // it was folded from names
			return append([]string{"badmin", "hopen"}, hosts...)
		}
	}
	return nil
}

// closedByAdministrator reports whether badmin hopen opens a host. It does not open one that is down, busy, locked or out of its window.
func closedByAdministrator(host *cluster.Host) bool {
	status := strings.ToLower(cmp.Or(host.Status, host.Reason))
	return host.State == cluster.HostDrain && (status == "closed_adm" || !strings.HasPrefix(status, "closed"))
}

// bmodOptions returns the options of bmod for a step, each with its value. An option that ends in n, such as -wn, removes a setting.
func (f Fix) bmodOptions(s explain.Step) [][]string {
	spec := f.spec()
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
		if queue := f.wanted().Queue; !queue.Closed && (!spec.Exclusive || !queue.NoExclusive) {
			return [][]string{{"-q", s.Subject}}
		}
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
		return [][]string{slots, f.requirementOption()}
	case explain.LessOf:
		if s.Subject != cluster.GPUName {
			return [][]string{f.requirementOption()}
		} else if s.To == 0 {
			return [][]string{{"-gpun"}}
		}
	case explain.DropConstraint, explain.OtherConstraint, explain.LooserSpan:
		return [][]string{f.requirementOption()}
	}
	return nil
}

// gpuPhrase says what to change in the job's -gpu. No bmod -gpu is given, since that would also replace
// the mode and the model, which a listing does not show.
func (f Fix) gpuPhrase(s explain.Step) string {
	scope := map[resreq.Scope]string{resreq.PerHost: "host", resreq.PerTask: "task"}[s.Scope]
	terms := f.wanted().Terms
	if s.Action != explain.LessOf || s.Subject != cluster.GPUName || s.To == 0 || scope == "" || len(terms) > 1 || terms[0].Compound {
		return ""
	}
	return fmt.Sprintf("num=%d/%s in its -gpu", s.To, scope)
}
