package slurm

import (
	"fmt"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/scenarios/internal/lists"
	"github.com/whypend/whypend/scenarios/slurm/internal/record"
)

func (r *reader) warn(format string, args ...any) {
	r.warnings = lists.AppendNew(r.warnings, fmt.Sprintf(format, args...))
}

// gap is a warning that also weakens answers, which therefore repeat it.
func (r *reader) gap(format string, args ...any) {
	r.warn(format, args...)
	r.out.Origin.Gaps = lists.AppendNew(r.out.Origin.Gaps, fmt.Sprintf(format, args...))
}

// A tally collects, for each kind of thing that is not modelled, who has it, so that each kind is said once.
type tally struct {
	kinds []string // formats with one %s, in the order met
	names map[string][]string
}

func (t *tally) add(applies bool, kind, name string) {
	if !applies {
		return
	}
	if t.names == nil {
		t.names = map[string][]string{}
	}
	t.kinds = lists.AppendNew(t.kinds, kind)
	if names := t.names[kind]; len(names) == 0 || names[len(names)-1] != name {
		t.names[kind] = append(names, name)
	}
}

func (t *tally) report(say func(format string, args ...any)) {
	for _, kind := range t.kinds {
		say(kind, lists.SomeOf(t.names[kind]))
	}
}

func (r *reader) noteMissingFiles() {
	for _, command := range Commands() {
		switch {
		case r.present[command.File]:
		case command.File == licensesFile && !r.anyJob(func(job *record.Record) bool { return job.Get("Licenses") != "" }):
		case command.File == accountingFile && !r.mayHaveLimits():
		default:
			r.gap("the capture has no %s: %s", command.File, command.Weakens)
		}
	}
	if r.now == 0 && r.clock.epoch != 0 {
		r.warn("the capture has no %s: its time is taken to be the latest in its records", nowFile)
	}
}

func (r *reader) noteUnmodelledSettings() {
	for _, setting := range []struct {
		used bool
		gap  string
	}{
		{r.settingHas("PrivateData", "jobs"),
			"PrivateData may hide other users' jobs: those ahead in line are then unknown, and what the running ones hold never comes free"},
		{r.settingHas("PrivateData", "usage", "users", "accounts") && r.enforces("limits"),
			"PrivateData may hide limits and other users' use of them"},
		{r.settingHas("PrivateData", "reservations"), "PrivateData may hide reservations that are for others"},
		{r.preemptPolicy() == cluster.PreemptByQOS && !r.present[qosFile], "without " + qosFile + " no job preempts another here, so one that may can start sooner"},
		{r.topologyGap() != "", r.topologyGap() + ": a job on several nodes may get others, or wait longer"},
		{r.settingIsOn("OverTimeLimit", "0 min", "0"), "OverTimeLimit is not modelled: running jobs may end later than forecast"},
		{r.settingHas("SelectTypeParameters", "cr_socket", "cr_one_task_per_core", "cr_lln"),
			"CR_Socket, CR_ONE_TASK_PER_CORE and CR_LLN are not modelled: jobs may take more CPUs, or other nodes"},
		{r.settingHas("SchedulerParameters", "assoc_limit_stop"), "assoc_limit_stop is not modelled: a job may start later than forecast"},
	} {
		if setting.used {
			r.gap("%s", setting.gap)
		}
	}
	if r.settingIsOn("JobSubmitPlugins") || r.settingIsOn("CliFilterPlugins") {
		r.warn("the site's submit plugins are not modelled: they may change or refuse what sbatch asks here")
	}
}
