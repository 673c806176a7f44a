package commands

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/whypend/whypend/alloc/explain"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/scenarios/source"
)

// slurmID spells 12[3] as 12_3.
func slurmID(id string) string { return strings.TrimSuffix(strings.Replace(id, "[", "_", 1), "]") }

func slurmElements(array int64, indexes string) string {
	if strings.ContainsAny(indexes, ",-") {
		return fmt.Sprintf("%d_[%s]", array, indexes)
	}
	return fmt.Sprintf("%d_%s", array, indexes)
}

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

func (f Fix) forSlurm() (advice Advice) {
	var edits options
	reshapes := false
	for _, step := range f.Steps {
		words := f.slurmCommand(step)
		edit, isPlain := plainEdit(step)
		switch {
		case words != nil:
			advice.Lines = append(advice.Lines, source.Join(words...))
		case isPlain && (step.Action != explain.Release || f.changesOwnJob(step)):
			edits = edits.with(edit)
			if step.Action == explain.OtherAccount && step.Resource != "" {
				edits = edits.with(option{name: "qos", value: step.Resource})
			}
			reshapes = reshapes || edit.name == "partition" // its defaults and bounds may differ
		case step.ByAdministrator() || step.Action == explain.RaiseThrottle || f.changesUnlisted(step):
			return Advice{}
		default:
			reshapes = true
		}
	}
	// A job that relied on its queue's time limit keeps it in another queue.
	if limit := f.spec().Time; limit != f.Before.Job(f.Job).Spec.Time && !f.Real {
		edits = edits.with(option{name: "time", value: slurmTime(limit)})
	}
	r := f.newRestater()
	if reshapes {
		more, found := r.restate()
		if !found {
			return Advice{Unaskable: r.knowsOptions}
		}
		edits, advice.Request = append(edits, more...), r.lessened
	}
	if len(edits) == 0 {
		return advice
	}
	if settings := r.settings(edits); settings != nil {
		update := []string{"scontrol", "update", "job", f.target(slurmElements)}
		advice.Lines = append(advice.Lines, source.Join(append(update, settings...)...))
	} else {
		advice.SubmitWith = r.phrases(edits)
	}
	return advice
}

// slurmCommand returns the command of a step that is no update of the job's request.
func (f Fix) slurmCommand(s explain.Step) []string {
	if !f.Real && f.changesOwnJob(s) || f.changesUnlisted(s) {
		return nil
	}
	switch s.Action {
	case explain.Release:
		if f.changesOwnJob(s) {
			return []string{"scontrol", "release", f.target(slurmElements)}
		}
		return []string{"scontrol", "release", slurmID(s.Subject)}
	case explain.RaiseThrottle:
		return []string{"scontrol", "update", "job", fmt.Sprint(f.spec().ID), fmt.Sprint("ArrayTaskThrottle=", s.To)}
	case explain.ThrottleOwn:
		return []string{"scontrol", "update", "job", s.Subject, fmt.Sprint("ArrayTaskThrottle=", s.To)}
	case explain.LowerOwn:
		return []string{"scontrol", "update", "job", s.Subject, fmt.Sprint("Nice=", s.To)}
	case explain.RaisePriority:
		return []string{"scontrol", "update", "job", f.target(slurmElements), fmt.Sprint("Priority=", s.To)}
	case explain.RaiseLimit, explain.RaiseBudget, explain.RaiseMinutes, explain.LowerMinimum:
		return f.sacctmgr(s)
	case explain.ResumeHosts:
		if f.everyResumed(resumable) {
			return []string{"scontrol", "update", "NodeName=" + s.Subject, "State=RESUME"}
		}
	case explain.DropReservation:
		if !f.inUse(s.Subject) {
			return []string{"scontrol", "delete", "ReservationName=" + s.Subject}
		}
	case explain.CancelJobs:
		words := []string{"scancel"}
		for _, id := range f.cancelled() {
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

// resumable reports whether State=RESUME is all that a node needs. It is not for
// one whose slurmd is silent, has registered wrongly, or still ends a job.
func resumable(host *cluster.Host) bool {
	status := strings.ToUpper(cmp.Or(host.Status, host.Reason))
	has := func(word string) bool { return strings.Contains(status, word) }
	return !host.Completing && !slices.ContainsFunc([]string{"RESPONDING", "*", "INVAL", "FUTURE", "UNKNOWN", "COMPLETING", "REBOOT_"}, has)
}

// plainEdit returns the option of a step that leaves the shape of the job alone.
func plainEdit(s explain.Step) (option, bool) {
	switch s.Action {
	case explain.Release:
		return dropped("hold"), true
	case explain.DropBegin:
		return dropped("begin"), true
	case explain.DropDependency:
		return dropped("dependency"), true
	case explain.ShorterTime:
		return option{name: "time", value: slurmTime(s.To)}, true
	case explain.OtherQueue:
		return option{name: "partition", value: s.Subject}, true
	case explain.LeastTime:
		return option{name: "time-min", value: slurmTime(s.To)}, true
	case explain.AlsoQueue:
		return option{name: "partition", value: s.Resource}, true
	case explain.OtherAccount:
		return option{name: "account", value: s.Subject}, true
	case explain.OtherQOS:
		return option{name: "qos", value: s.Subject}, true
	case explain.AnySwitches:
		return dropped("switches"), true
	case explain.SmallerSegments:
		return option{name: "segment", value: fmt.Sprint(s.To)}, true
	case explain.NoReservation:
		return dropped("reservation"), true
	case explain.OtherReservation:
		return option{name: "reservation", value: s.Subject}, true
	}
	return option{}, false
}

// phrases says which options to give, and which to leave out.
func (r *restater) phrases(edits options) (phrases []string) {
	var words []string
	for _, edit := range edits {
		if edit.drop {
			phrases = append(phrases, "no --"+edit.name)
		} else {
			words = append(words, edit.String())
		}
		// A listed job does not show which of the two asked for its GPUs.
		if r.Real && edit.name == "gres" && strings.Contains(r.old.value("gres"), "gpu") {
			phrases = append(phrases, "no --gpus-per-node")
		}
	}
	if len(words) > 0 {
		phrases = slices.Insert(phrases, 0, source.Join(words...))
	}
	return phrases
}
