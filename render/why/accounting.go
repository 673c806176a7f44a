package why

import (
	"fmt"
	"slices"
	"strings"

	"github.com/whypend/whypend/alloc/explain"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/hostlist"
	"github.com/whypend/whypend/cluster/units"
	"github.com/whypend/whypend/render"
	"github.com/whypend/whypend/render/why/internal/wording"
	"github.com/whypend/whypend/trace"
)

// This file words a job that has started on a real cluster: first what was recorded, then what is reconstructed.

// A Yesterday is what accounting adds to the answer about a job that no longer waits.
type Yesterday struct {
	Record    cluster.AccountedJob // empty if accounting does not have the job
	Hindsight *explain.Hindsight   // nil if there is none
	Lacking   string               // why there is none, as a clause, if that needs saying
}

// A reconstructionView is an explain.Hindsight.
type reconstructionView struct {
	Cause   string `json:"cause"`
	Summary string `json:"summary"`
}

// Accounted returns the view of a job that only accounting knows.
func Accounted(state *cluster.State, y Yesterday) render.Result {
	site, record := wording.For(state), y.Record
	v := jobView{Job: record.ID.String(), Name: record.Name, Queue: record.Queue, Sure: true, headline: recorded(site, record)}
	switch {
	case record.End >= cluster.Forever && record.Started():
		v.Outlook = cluster.Running.String()
	case record.End >= cluster.Forever:
		v.Outlook, v.Sure, v.Summary = explain.UnknownOutlook.String(), false, "The snapshot of the queue does not list it, so there is no forecast."
		return v
	case record.State == "CANCELLED":
		v.Outlook, v.End = cluster.Cancelled.String(), new(record.End-site.Epoch())
	default:
		v.Outlook, v.End = cluster.Done.String(), new(record.End-site.Epoch())
	}
	if !record.Started() {
		v.Summary = "It never started, and had waited " + units.RoughDuration(record.End-record.Submit) + "."
		return v
	}
	v.Start, v.Waited = new(record.Start-site.Epoch()), new(record.Start-record.Submit)
	v.Summary = wording.Sentence(realWait(site, record.Submit-site.Epoch(), *v.Start))
	v.Hosts, _ = hostlist.Expand(record.Hosts, cluster.MaxHosts) // none, if they were not recorded
	return y.AddTo(state, v)
}

// recorded words what accounting says of a job, as a sentence.
func recorded(site wording.Site, record cluster.AccountedJob) string {
	subject := site.Say("Job %s%s (%s, {queue} %s)", site.Words().Job(record.ID), wording.QuotedName(record.Name), record.User, record.Queue)
	clock, on := func(at int64) string { return site.Clock(at - site.Epoch()) }, ""
	if record.Hosts != "" {
		on = " on " + render.Shorten(record.Hosts, 40)
	}
	state := strings.ToLower(strings.ReplaceAll(record.State, "_", " "))
	switch {
	case record.Started() && record.End < cluster.Forever:
		return fmt.Sprintf("%s ran%s from %s to %s (%s).", subject, on, clock(record.Start), clock(record.End), state)
	case record.Started():
		return fmt.Sprintf("%s started%s at %s.", subject, on, clock(record.Start))
	case record.End < cluster.Forever:
		return fmt.Sprintf("%s left the queue at %s (%s).", subject, clock(record.End), state)
	}
	return fmt.Sprintf("%s is %s, according to accounting.", subject, state)
}

func realWait(site wording.Site, submit, start int64) string {
	if start <= submit {
		return "it started as soon as it was submitted"
	}
	return fmt.Sprintf("it waited %s, from its submission at %s", units.RoughDuration(start-submit), site.Clock(submit))
}

// AddTo adds to a result of NotPending what most likely held the job.
func (y Yesterday) AddTo(state *cluster.State, result render.Result) render.Result {
	site := wording.For(state)
	v, ok := result.(jobView)
	if !ok {
		return result
	}
	if r := y.Record; r.Started() && r.Eligible < cluster.Forever && r.Eligible-r.Submit >= minute {
		v.details = append(v.details, fmt.Sprintf("For the first %s it was not eligible to run: it was on hold, or waited for another job, its begin time or its array's limit.",
			units.RoughDuration(r.Eligible-r.Submit)))
	}
	if y.Lacking != "" {
		v.details = append(v.details, wording.Sentence("what held it cannot be told: "+y.Lacking))
	}
	if h := y.Hindsight; h != nil {
		v.Reconstructed = &reconstructionView{h.Obstacle.Cause.String(), wording.Sentence(hindsight(site, h.Obstacle))}
		v.Caveats = []string{site.Say("That was so at %d of %s of its wait, with the jobs that accounting shows then, on today's {hosts} and limits. "+
			"Reservations, outages and priorities are not recorded.", h.Found, render.Count(h.Tried, "moment"))}
		v.details = append(v.details, "Reconstructed, not recorded: "+hindsight(site, h.Obstacle)+".", v.Caveats[0])
	}
	return v
}

// hindsight words the obstacle that most likely held a job, as a clause.
func hindsight(site wording.Site, o explain.Obstacle) string {
	const likely = "it most likely waited "
	switch {
	case o.Cause == explain.Unknown:
		return site.Say("nothing that accounting shows you was in its way, so it may have been a reservation, {hosts} out of service or jobs that are hidden")
	case o.Cause == explain.Priority:
		return likely + "behind other jobs: there was room for it, but others were waiting too, and started first"
	case o.Cause == explain.Fragmentation:
		return likely + site.Say("for room: enough was free in all, but not on the same {hosts}")
	case len(o.Reasons) == 0:
	case o.Cause == explain.Limit && o.Reasons[0].Kind == trace.OverLimit:
		r := o.Reasons[0]
		return fmt.Sprintf("%sbecause of limit %s, which allows %s at once", likely, r.By, site.Amount(r.Resource, r.Max, r.Size))
	case o.Cause == explain.Resources || o.Cause == explain.License:
		var lacking []string
		for _, r := range o.Reasons {
			if !slices.ContainsFunc(o.Reasons, func(kind trace.Reason) bool { return site.IsKindOf(kind, r) }) {
				lacking = append(lacking, site.Plural(r.Resource))
			}
		}
		return likely + "for " + wording.List(lacking) + ", which running jobs held"
	}
	return likely + site.WaitedFor(o.Cause)
}
