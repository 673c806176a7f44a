package room

import (
	"fmt"
	"slices"

	"github.com/whypend/whypend/alloc/explain"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/render"
	"github.com/whypend/whypend/render/why/internal/wording"
	"github.com/whypend/whypend/trace"
)

// A Stage is one demand of a job, and how many of its queue's hosts meet it.
type Stage struct {
	Demand   string `json:"demand"`
	Alone    int    `json:"alone"`
	Together int    `json:"together"`
}

// Funnel returns the stages of an obstacle that has a Fit. The first counts all the hosts of the job's queue.
func Funnel(site wording.Site, o explain.Obstacle) []Stage {
	return append(demandStages(site, o.Fit), topologyStage(o)...)
}

// PrintFunnel prints a line for each stage.
func PrintFunnel(p *render.Printer, stages []Stage) {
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

// demandStages returns a stage for the queue, and one for each demand that some host does not meet. It returns none
// if the members of a compound are only in each other's way, since the demands of one member would mislead.
func demandStages(site wording.Site, fit *explain.Fit) []Stage {
	if fit.Jointly {
		return nil
	}
	queue := fit.Funnel[0]
	stages := []Stage{{wording.ForCount(queue.Alone, site.Say("{host}"), site.Say("{hosts}")) + " in " + QueueOf(site, fit), queue.Alone, queue.Together}}
	for _, stage := range unmetDemands(site, fit) {
		demand := demandText(site, stage.Reason, stage.Together)
		if stage.Reason.Kind == trace.Short && !fit.Emptied {
			demand += " free"
		}
		stages = append(stages, Stage{demand, stage.Alone, stage.Together})
	}
	return stages
}

// QueueOf names the queue of a fit. On a cluster that declares no queues it says "the cluster".
func QueueOf(site wording.Site, fit *explain.Fit) string {
	if fit.Part.QueueName == cluster.DefaultQueue {
		return "the cluster"
	}
	return site.Say("{queue} ") + fit.Part.QueueName
}

// unmetDemands returns the demands that stop some host of the queue. It leaves out those that another implies:
// 2 GPUs beside 2 of one model, and all the memory of a host that the job takes whole.
func unmetDemands(site wording.Site, fit *explain.Fit) (stages []explain.Stage) {
	for _, stage := range fit.Funnel[1:] {
		implies := func(other explain.Stage) bool { return site.IsKindOf(other.Reason, stage.Reason) }
		goesWithTheHost := fit.Part.Place.Exclusive && stage.Reason.Detail == "all" && stage.Reason.Resource != cluster.SlotsName
		if stage.Bites && !goesWithTheHost && !slices.ContainsFunc(fit.Funnel, implies) {
			stages = append(stages, stage)
		}
	}
	return stages
}

// demandText words what so many hosts do that meet a demand.
func demandText(site wording.Site, r trace.Reason, hosts int) string {
	verb, rest := predicate(site, r, hosts)
	return verb + " " + rest
}

// demandsText is demandText for several, which share a verb where they can.
func demandsText(site wording.Site, stages []explain.Stage, hosts int) string {
	var clauses []string
	last := ""
	for _, stage := range stages {
		verb, rest := predicate(site, stage.Reason, hosts)
		if verb == last {
			clauses[len(clauses)-1] += " and " + rest
		} else {
			clauses, last = append(clauses, verb+" "+rest), verb
		}
	}
	return wording.List(clauses)
}

// predicate words one demand as a verb and what follows it: "have", "2 GPUs".
func predicate(site wording.Site, r trace.Reason, hosts int) (verb, rest string) {
	if verb, rest := sharingPredicate(site, r, hosts); verb != "" {
		return verb, rest
	}
	is, has := wording.ForCount(hosts, "is", "are"), wording.ForCount(hosts, "has", "have")
	switch r.Kind {
	case trace.Short:
		return has, wantedText(site, r)
	case trace.HostState:
		return is, "not down or drained"
	case trace.OutsideHosts, trace.RequiredHost:
		return is, "on its list (" + r.By + ")"
	case trace.Excluded:
		return is, "not excluded"
	case trace.OutsideReservation:
		return is, "in reservation " + r.By
	case trace.Rejected:
		return wording.ForCount(hosts, "passes", "pass"), "the extender"
	}
	if thing, compiled := site.CompiledFrom(r.By); compiled {
		return has, thing
	}
	return wording.ForCount(hosts, "matches", "match"), r.By
}

func wantedText(site wording.Site, r trace.Reason) string {
	if r.Detail == "all" {
		return "all " + site.Plural(r.Resource)
	}
	need, _ := render.NeedAndFree(r)
	return site.AmountSpelt(r.Resource, r.Need, r.Size, need)
}
