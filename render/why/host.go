package why

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/whypend/whypend/alloc/explain"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/hostlist"
	"github.com/whypend/whypend/render"
	"github.com/whypend/whypend/render/why/internal/wording"
	"github.com/whypend/whypend/scenarios/source"
	"github.com/whypend/whypend/trace"
)

// A hostView is the answer about a host, or about a job and a host.
type hostView struct {
	Host     string   `json:"host"`
	Job      string   `json:"job,omitempty"`
	Summary  string   `json:"summary"`
	Verdicts []string `json:"verdicts"`
	Reasons  []string `json:"reasons"`
	Running  []string `json:"running"`
	Stranded []string `json:"stranded"`
	// StrandedAmounts has the same as numbers, by resource.
	StrandedAmounts map[string]int64 `json:"stranded_amounts,omitempty"`

	details []string
}

// Text prints the answer, then its reasons, then what is on the host.
func (v hostView) Text(p *render.Printer) {
	p.Paragraph(0, v.Summary)
	for _, reason := range v.Reasons {
		p.Paragraph(2, reason)
	}
	for _, detail := range v.details {
		p.Paragraph(0, detail)
	}
}

func (v *hostView) addHolders(site wording.Site, holders []explain.Blocker) {
	const shown = 5
	for _, holder := range holders {
		v.Running = append(v.Running, holder.Name)
	}
	for _, holder := range holders[:min(len(holders), shown)] {
		clause := site.Named(holder.Job) + " is ahead in line, and about to start there"
		if !site.State.Job(holder.Job).Waits() {
			held := site.Holding(holder, func(string) bool { return true })
			clause = fmt.Sprintf("%s holds %s there %s", site.Named(holder.Job), held, site.Until(holder.Job, holder.End))
		}
		v.details = append(v.details, wording.Sentence(clause))
	}
	if more := len(holders) - shown; more > 0 {
		v.details = append(v.details, render.Count(more, "more job")+wording.ForCount(more, " runs there.", " run there."))
	}
}

// JobOnHost returns the view of what a host says to a pending job.
func JobOnHost(state *cluster.State, ref cluster.Ref, host cluster.HostID, verdict *explain.HostVerdict) render.Result {
	site := wording.For(state)
	v := hostView{Host: state.Hardware().Host(host).Name, Job: state.Job(ref).ID().String(), Verdicts: verdict.Verdict.Names()}
	switch {
	case verdict.Verdict != trace.Accepted:
		v.Summary = site.Say("{Host} %s does not take %s now:", v.Host, site.Named(ref))
	case verdict.Cause == explain.Ready && site.Scheduler() != cluster.NoScheduler: // only why JOB judges whether that is sure
		v.Summary = site.Say("{Host} %s would do for %s, and nothing that whypend can see is in the job's way. For more: %s",
			v.Host, site.Named(ref), source.Join("why", site.ID(ref)))
	case verdict.Cause == explain.Ready:
		v.Summary = site.Say("{Host} %s would do for %s, which is about to start on the first {hosts} that do.", v.Host, site.Named(ref))
	default:
		v.Summary = site.Say("{Host} %s has room for some or all of %s, but the job %s. For more: %s",
			v.Host, site.Named(ref), site.CausePhrase(verdict.Cause), source.Join("why", site.ID(ref)))
	}
	for _, reason := range verdict.Reasons {
		v.Reasons = append(v.Reasons, objection(site, reason, 1))
	}
	if slices.ContainsFunc(verdict.Reasons, func(r trace.Reason) bool { return r.Kind == trace.Short }) {
		v.addHolders(site, verdict.Holders)
	}
	return v
}

// objection words what a host has against so many jobs. An amount is the least that any of them needs.
func objection(site wording.Site, r trace.Reason, jobs int) string {
	need, free := render.NeedAndFree(r)
	needs := wording.ForCount(jobs, "the job needs ", "each needs at least ") + site.AmountSpelt(r.Resource, r.Need, r.Size, need) + " here"
	if r.Free == 0 {
		free = "none is"
	} else {
		free += " " + wording.IsOrAre(r.Free, r.Size)
	}
	switch {
	case r.Kind == trace.Short:
		return needs + ", and " + free + " free"
	case r.Kind == trace.Promised:
		return fmt.Sprintf("its room is promised to job %s %s, and %s could still be running then",
			site.Words().JobNamed(r.By), site.In(r.At), wording.ForCount(jobs, "the job", "they"))
	case r.Kind == trace.Reserved && r.At <= site.State.Now():
		return "it is kept for reservation " + r.By
	case r.Kind == trace.Reserved:
		return fmt.Sprintf("reservation %s takes it %s, and %s could still be running then", r.By, site.In(r.At), wording.ForCount(jobs, "the job", "they"))
	case r.Kind == trace.OutsideQueue:
		return "it is not in " + wording.ForCount(jobs, site.Say("the job's {queue}"), site.Say("their {queues}"))
	case r.Kind == trace.Mismatch || r.Kind == trace.MismatchFree:
		return wording.ForCount(jobs, "the job needs ", "each needs ") + site.Reason(r)
	case r.Kind == trace.HostState:
		return "it is " + site.Reason(r)
	}
	return site.Reason(r)
}

// Host returns the view of why a host's free room is not used.
func Host(state *cluster.State, answer *explain.HostAnswer) render.Result {
	return newHostView(wording.For(state), answer)
}

func newHostView(site wording.Site, answer *explain.HostAnswer) hostView {
	host := site.State.Hardware().Host(answer.Host)
	v := hostView{Host: host.Name, Summary: site.Say("{Host} %s has %s free.", host.Name, freeOn(site, answer.Host))}
	switch {
	case host.Completing && host.State == cluster.HostOK:
		v.Summary += " It takes no jobs: " + site.StuckHosts([]cluster.HostID{answer.Host})[0] + "."
	case host.State != cluster.HostOK:
		v.Summary += " It takes no jobs, as it is " + wording.StateWord(host.State)
		if host.Reason != "" {
			v.Summary += " (" + host.Reason + ")"
		}
		v.Summary += "."
	case len(answer.Refusals) > 0:
		v.Summary += " Why pending jobs do not take it:"
		v.addPending(site, answer)
	case len(answer.Incoming) > 0:
		v.addPending(site, answer)
	default:
		v.Summary += " No job is waiting for it."
	}
	v.addHolders(site, answer.Holders)
	return v
}

// A hostsView is the answers about several hosts.
type hostsView struct {
	Hosts []hostView `json:"hosts"`

	words render.Words
}

// Hosts is Host for several.
func Hosts(state *cluster.State, answers []*explain.HostAnswer) render.Result {
	v := hostsView{words: render.WordsFor(state)}
	for _, answer := range answers {
		v.Hosts = append(v.Hosts, newHostView(wording.For(state), answer))
	}
	return v
}

// Text prints what is free on each host and the commonest reasons. Hosts with the same answer share it.
func (v hostsView) Text(p *render.Printer) {
	const reasonsShown = 2
	var texts []string
	names := map[string][]string{}
	for _, host := range v.Hosts {
		text := strings.TrimPrefix(render.Clean(host.Summary), v.words.Sprintf("{Host} %s has ", host.Host))
		for _, reason := range host.Reasons[:min(len(host.Reasons), reasonsShown)] {
			text += "\n" + render.Clean(reason)
		}
		if names[text] = append(names[text], host.Host); len(names[text]) == 1 {
			texts = append(texts, text)
		}
	}
	for _, text := range texts {
		lines := strings.Split(text, "\n")
		p.Paragraph(0, hostlist.Fold(names[text])+wording.ForCount(len(names[text]), " has ", " each have ")+lines[0])
		for _, reason := range lines[1:] {
			p.Paragraph(2, reason)
		}
	}
	p.Line("%s", p.Dim(v.words.Say("For all the reasons and the jobs there, name one {host}.")))
}

func freeOn(site wording.Site, host cluster.HostID) string {
	var amounts []string
	for id, resource := range site.State.Hardware().Resources() {
		r := cluster.ResourceID(id)
		if resource.Shared || resource.PartOf != "" || site.State.Hardware().Total(r, host) == 0 {
			continue
		}
		free, total := max(0, site.State.Free(r, host)), site.State.Hardware().Total(r, host)
		amount := site.Amount(resource.Name, free, resource.Size)
		if free < total {
			amount += " (of " + render.Amount(total, resource.Size) + ")"
		}
		amounts = append(amounts, amount)
	}
	return cmp.Or(wording.List(amounts), "nothing")
}

// addPending adds the jobs that do not take the host, what that strands, and the jobs that will.
func (v *hostView) addPending(site wording.Site, answer *explain.HostAnswer) {
	const refusalsShown, incomingShown = 6, 2
	rest := 0
	for i, refusal := range answer.Refusals {
		if i >= refusalsShown {
			rest += refusal.Jobs
			continue
		}
		first := site.ID(refusal.First)
		who := wording.ForCount(refusal.Jobs, "job "+first, fmt.Sprintf("%d jobs, such as %s", refusal.Jobs, first))
		why := wording.ForCount(refusal.Jobs, "the job ", "each ") + site.CausePhrase(refusal.Cause)
		if refusal.Reason.Kind != trace.NoReason {
			why = objection(site, refusal.Reason, refusal.Jobs)
		}
		v.Reasons = append(v.Reasons, who+": "+why)
	}
	if rest > 0 {
		v.Reasons = append(v.Reasons, render.Count(rest, "more job")+": other reasons")
	}
	v.StrandedAmounts = map[string]int64{}
	for _, held := range answer.Stranded {
		resource := site.State.Hardware().Resources()[held.Resource]
		v.StrandedAmounts[resource.Name] = held.Amount
		v.Stranded = append(v.Stranded, site.Amount(resource.Name, held.Amount, resource.Size))
	}
	if len(v.Stranded) > 0 {
		v.details = append(v.details, "Stranded here, as the jobs that could use it lack something else: "+wording.List(v.Stranded)+".")
	}
	for _, incoming := range answer.Incoming[:min(incomingShown, len(answer.Incoming))] {
		clause := site.Named(incoming.Job) + " is about to start there"
		if incoming.Role == explain.IsPromised {
			clause = site.Named(incoming.Job) + " is promised a start there " + site.In(incoming.Start)
		}
		v.details = append(v.details, wording.Sentence(clause))
	}
}
