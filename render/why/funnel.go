package why

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/whypend/whypend/alloc/explain"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/render"
	"github.com/whypend/whypend/trace"
)

// A stageView is one demand of a job, and how many of its queue's hosts meet it.
type stageView struct {
	Demand   string `json:"demand"`
	Alone    int    `json:"alone"`
	Together int    `json:"together"`
}

func printFunnel(p *render.Printer, stages []stageView) {
	table := render.Table{Indent: 2, Columns: []render.Column{{Right: true}, {}, {}}}
	for i, stage := range stages {
		alone := ""
		if stage.Alone != stage.Together {
			alone = fmt.Sprintf("(true of %d of the %d)", stage.Alone, stages[0].Alone)
		}
		demand := stage.Demand
		if i > 1 {
			demand = "of those " + demand
		}
		table.Add(stage.Together, demand, p.Dim(alone))
	}
	p.Table(table)
}

// funnel leaves out what every host meets. Where the members of a compound are
// only in each other's way, the demands of one of them would mislead.
func (t wording) funnel(fit *explain.Fit) []stageView {
	if fit.Jointly {
		return nil
	}
	queue := fit.Funnel[0]
	stages := []stageView{{forCount(queue.Alone, t.say("{host}"), t.say("{hosts}")) + " in " + t.queueOf(fit), queue.Alone, queue.Together}}
	for _, stage := range t.biting(fit) {
		demand := t.demand(stage.Reason, stage.Together)
		if stage.Reason.Kind == trace.Short && !fit.Emptied {
			demand += " free"
		}
		stages = append(stages, stageView{demand, stage.Alone, stage.Together})
	}
	return stages
}

// queueOf names a job's queue, unless that is the one of a cluster which has none.
func (t wording) queueOf(fit *explain.Fit) string {
	if fit.Part.QueueName == cluster.DefaultQueue {
		return "the cluster"
	}
	return t.say("{queue} ") + fit.Part.QueueName
}

// biting returns the demands that stop some host of the queue. One for GPUs is
// left out beside one for as many of a model, or for a whole host.
func (t wording) biting(fit *explain.Fit) (stages []explain.Stage) {
	for _, stage := range fit.Funnel[1:] {
		implies := func(other explain.Stage) bool { return t.isKindOf(other.Reason, stage.Reason) }
		goesWithTheHost := fit.Part.Place.Exclusive && stage.Reason.Detail == "all" && stage.Reason.Resource != cluster.SlotsName
		if stage.Bites && !goesWithTheHost && !slices.ContainsFunc(fit.Funnel, implies) {
			stages = append(stages, stage)
		}
	}
	return stages
}

func (t wording) isKindOf(kind, whole trace.Reason) bool {
	w := t.state.Hardware()
	r := w.ResourceID(kind.Resource)
	return kind.Kind == trace.Short && whole.Kind == trace.Short && r != cluster.NoResource &&
		w.Resources()[r].PartOf == whole.Resource && kind.Need == whole.Need
}

// demand words what so many hosts do that meet a demand.
func (t wording) demand(r trace.Reason, hosts int) string {
	verb, rest := t.predicate(r, hosts)
	return verb + " " + rest
}

// demands is demand for several, which share a verb where they can.
func (t wording) demands(stages []explain.Stage, hosts int) string {
	var clauses []string
	last := ""
	for _, stage := range stages {
		verb, rest := t.predicate(stage.Reason, hosts)
		if verb == last {
			clauses[len(clauses)-1] += " and " + rest
		} else {
			clauses, last = append(clauses, verb+" "+rest), verb
		}
	}
	return listed(clauses)
}

func (t wording) predicate(r trace.Reason, hosts int) (verb, rest string) {
	if verb, rest := t.sharingPredicate(r, hosts); verb != "" {
		return verb, rest
	}
	is, has := forCount(hosts, "is", "are"), forCount(hosts, "has", "have")
	switch r.Kind {
	case trace.Short:
		return has, t.wanted(r)
	case trace.HostState:
		return is, "not down or drained"
	case trace.OutsideHosts, trace.RequiredHost:
		return is, "on its list (" + r.By + ")"
	case trace.Excluded:
		return is, "not excluded"
	case trace.OutsideReservation:
		return is, "in reservation " + r.By
	case trace.Rejected:
		return forCount(hosts, "passes", "pass"), "the extender"
	}
	if thing, compiled := t.compiledFrom(r.By); compiled {
		return has, thing
	}
	return forCount(hosts, "matches", "match"), r.By
}

// compiledFrom words a test that the job's owner never wrote, since sbatch made it
// of an option: a GPU's model, or --mem where memory is not handed out.
func (t wording) compiledFrom(test string) (thing string, compiled bool) {
	if first, model, found := strings.Cut(test, " || gpu_model=="); found && first == "model=="+model {
		return "GPU model " + model, true
	}
	if number, found := strings.CutPrefix(test, "maxmem>="); found && t.scheduler() == cluster.Slurm {
		if megabytes, err := strconv.ParseInt(number, 10, 32); err == nil {
			return t.amount(cluster.MemName, megabytes<<20, true), true
		}
	}
	return "", false
}

func (t wording) wanted(r trace.Reason) string {
	if r.Detail == "all" {
		return "all " + t.plural(r.Resource)
	}
	need, _ := render.NeedAndFree(r)
	return t.spelt(r.Resource, r.Need, r.Size, need)
}
