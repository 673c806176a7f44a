package render

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/whypend/whypend/alloc/explain"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/units"
	"github.com/whypend/whypend/scenarios/source"
	"github.com/whypend/whypend/trace"
)

// WhyAll is the view of the prospects of many jobs.
type WhyAll struct {
	Jobs    []WhyRow `json:"jobs"`
	Caveats []string `json:"caveats"`

	now  int64
	none string
}

// A WhyRow is one job's prospect.
type WhyRow struct {
	Job      string `json:"job"`
	User     string `json:"user"`
	Position int    `json:"position"`
	Outlook  string `json:"outlook"`
	Cause    string `json:"cause"`
	Start    *int64 `json:"start"`

	phrase string
}

// NewWhyAll returns the view of some prospects; none is what to say if there are none.
func NewWhyAll(state *cluster.State, prospects []explain.Prospect, cutShort bool, none string) WhyAll {
	t := teller{state}
	all := WhyAll{Jobs: make([]WhyRow, len(prospects)), now: state.Now(), none: none, Caveats: append([]string{t.assumption()}, t.gaps()...)}
	for i, p := range prospects {
		job := state.Job(p.Job)
		all.Jobs[i] = WhyRow{job.ID().String(), job.Spec.User, p.Position, p.Outlook.String(), p.Cause.String(), known(p.Start), causePhrase(p.Cause)}
	}
	if cutShort {
		all.Caveats = append(all.Caveats, fmt.Sprintf("The forecast stops after %d sessions, so later starts are unknown.", explain.MaxSessions))
	}
	return all
}

// Text prints a line for each job, and a tally by cause.
func (a WhyAll) Text(p *Printer) {
	if len(a.Jobs) == 0 {
		p.Line("%s", a.none)
		return
	}
	table, tally := NewTable(">#", "JOB", "USER", "STARTS", "CAUSE", "THE JOB"), map[string]int{}
	for _, row := range a.Jobs {
		starts := p.Bad(row.Outlook)
		switch {
		case row.Start != nil && *row.Start == a.now:
			starts = p.Good("now")
		case row.Start != nil:
			starts = p.Plain("in " + units.RoughDuration(*row.Start-a.now))
		case row.Outlook == explain.Later.String():
			starts = p.Warn("unknown")
		}
		table.Add(row.Position, row.Job, row.User, starts, row.Cause, row.phrase)
		tally[row.Cause]++
	}
	p.Table(table)
	var counts []string
	for _, cause := range slices.SortedFunc(maps.Keys(tally), func(x, y string) int { return cmp.Or(tally[y]-tally[x], cmp.Compare(x, y)) }) {
		counts = append(counts, fmt.Sprint(tally[cause], " ", cause))
	}
	p.Blank()
	p.Paragraph(0, Count(len(a.Jobs), "pending job")+": "+strings.Join(counts, ", ")+".")
	p.Paragraph(0, strings.Join(a.Caveats, " "))
	p.Line("%s", p.Dim("For the details and what would help: why "+source.Join(a.Jobs[0].Job)))
}

// NewWhyThen returns the view of an answer about a job that is not pending.
func NewWhyThen(state *cluster.State, ref cluster.Ref, past *explain.Past) Why {
	t, job := teller{state}, state.Job(ref)
	w := Why{Job: job.ID().String(), Outlook: job.State.String()}
	subject := upperFirst(t.job(ref))
	switch {
	case job.State == cluster.Future:
		w.headline, w.Start = subject+" will be submitted "+t.at(job.Spec.Submit)+".", known(past.Start)
		if w.Summary = "The forecast gives it no start."; w.Start != nil {
			w.Summary, w.Caveats = "It should start "+t.at(past.Start)+".", []string{t.assumption()}
		}
		return w
	case job.Allocation == nil:
		w.headline, w.Summary = subject+" was cancelled.", "It never started."
		return w
	}
	w.Start, w.Hosts, w.evidence = new(job.Start), state.Hardware().HostNames(job.Allocation), "trace show "+source.Join(w.Job)
	var hosts []cluster.HostID
	for _, share := range job.Allocation.Shares {
		hosts = append(hosts, share.Host)
	}
	where := cmp.Or(t.hosts(hosts), "hosts that are not listed")
	if w.headline = fmt.Sprintf("%s has been running on %s since %s.", subject, where, When(job.Start, t.epoch())); job.Ended() {
		w.headline = fmt.Sprintf("%s ran on %s from %s to %s.", subject, where, When(job.Start, t.epoch()), When(job.End, t.epoch()))
	}
	w.Summary, w.details = t.whyThen(job, past), t.whyThere(job, past)
	if past.Growth != nil {
		w.details, w.Summary = append([]string{w.Summary}, w.details...), t.growth(past)
		for _, holder := range past.Holders {
			w.Blockers = append(w.Blockers, WhyBlocker{holder.Kind.String(), holder.Name})
		}
	}
	return w
}

func (t teller) whyThen(job *cluster.Job, past *explain.Past) string {
	waited := job.Start - job.Spec.Submit
	switch {
	case job.Session == 0:
		return "It was already on its hosts in the input, so the choice was not this simulation's."
	case waited == 0:
		return "It started as soon as it was submitted."
	case past.Waited == nil:
		return fmt.Sprintf("It had waited %s, and started in the first session that saw it.", units.RoughDuration(waited))
	}
	sentence := fmt.Sprintf("It waited %s, last for the cause %s (it %s)", units.RoughDuration(waited), past.Waited.Cause, causePhrase(past.Waited.Cause))
	if len(past.Freed) > 0 {
		sentence += ", and started as " + t.job(past.Freed[0].Job) + " ended" + prefixed(" on ", t.hosts(past.Freed[0].Hosts))
	}
	return sentence + "."
}

func (t teller) whyThere(job *cluster.Job, past *explain.Past) []string {
	if job.Session == 0 {
		return nil
	}
	order := fmt.Sprintf("Session %d took the first hosts with room, in the order of pick policy %s", job.Session, t.state.Setup().Policy.Pick)
	if len(past.PassedOver) == 0 {
		return []string{order + "."}
	}
	var passed []string
	for _, line := range past.PassedOver[:min(len(past.PassedOver), 3)] {
		passed = append(passed, line.Hosts+" ("+reasonOver(line.Reason, line.Count, t.epoch())+")")
	}
	return []string{order + ", passing over " + listed(passed) + "."}
}

func (t teller) growth(past *explain.Past) string {
	short, w := past.Growth, t.state.Hardware()
	resource := w.Resources()[short.Resource]
	sentence := fmt.Sprintf("It is stopped, waiting to grow by %s on %s", t.amount(resource.Name, short.More, resource.Size), w.Host(short.Host).Name)
	if short.OverCap {
		return fmt.Sprintf("%s, which can never happen: it would hold %s, and the host has %s.", sentence,
			Amount(short.Demand, resource.Size), Amount(w.Total(short.Resource, short.Host), resource.Size))
	}
	var holders []string
	for _, holder := range past.Holders {
		if holders = append(holders, t.job(holder.Job)); t.state.Job(holder.Job).WaitsToGrow() {
			holders[len(holders)-1] += ", which waits to grow too"
		}
	}
	return fmt.Sprintf("%s, where %s is free%s.", sentence, Amount(short.Free, resource.Size), prefixed("; the rest is held by it and by ", listed(holders)))
}

// WhyHost is the view of an answer about a host, or about a job and a host.
type WhyHost struct {
	Host     string   `json:"host"`
	Job      string   `json:"job,omitempty"`
	Summary  string   `json:"summary"`
	Verdicts []string `json:"verdicts"`
	Reasons  []string `json:"reasons"`
	Running  []string `json:"running"`
	Stranded []string `json:"stranded"`

	details []string
}

// Text prints the answer, then its reasons, then what is on the host.
func (h WhyHost) Text(p *Printer) {
	p.Paragraph(0, h.Summary)
	for _, reason := range h.Reasons {
		p.Paragraph(2, reason)
	}
	for _, detail := range h.details {
		p.Paragraph(0, detail)
	}
}

func (h *WhyHost) addHolders(t teller, holders []explain.Blocker) {
	const shown = 5
	for i, holder := range holders {
		h.Running = append(h.Running, holder.Name)
		switch {
		case i == shown:
			h.details = append(h.details, fmt.Sprintf("%s more run there.", Count(len(holders)-shown, "job")))
		case i > shown:
		case t.state.Job(holder.Job).Waits():
			h.details = append(h.details, upperFirst(t.job(holder.Job))+" is ahead in line, and about to start there.")
		default:
			h.details = append(h.details, fmt.Sprintf("%s holds %s there %s.", upperFirst(t.job(holder.Job)), t.holding(holder, nil), t.until(holder.Job, holder.End)))
		}
	}
}

// NewWhyNot returns the view of what a host says to a job.
func NewWhyNot(state *cluster.State, ref cluster.Ref, host cluster.HostID, verdict *explain.HostVerdict) WhyHost {
	t := teller{state}
	h := WhyHost{Host: state.Hardware().Host(host).Name, Job: state.Job(ref).ID().String(), Verdicts: verdict.Verdict.Names()}
	switch {
	case verdict.Verdict != trace.Accepted:
		h.Summary = fmt.Sprintf("%s cannot have %s now:", upperFirst(t.job(ref)), h.Host)
	case verdict.Cause == explain.Ready:
		h.Summary = fmt.Sprintf("Host %s would do for %s, which is about to start on the first hosts that do.", h.Host, t.job(ref))
	default:
		h.Summary = fmt.Sprintf("Host %s would do for %s, but the job %s; why %s says more.", h.Host, t.job(ref), causePhrase(verdict.Cause), source.Join(h.Job))
	}
	for _, reason := range verdict.Reasons {
		h.Reasons = append(h.Reasons, Reason(reason, t.epoch()))
	}
	if verdict.Verdict&trace.Shortfall != 0 {
		h.addHolders(t, verdict.Holders)
	}
	return h
}

// NewWhyHost returns the view of why a host's free room is not used.
func NewWhyHost(state *cluster.State, answer *explain.HostAnswer) WhyHost {
	const shown = 6
	t, w := teller{state}, state.Hardware()
	host := w.Host(answer.Host)
	h := WhyHost{Host: host.Name}
	var free []string
	for r, resource := range w.Resources() {
		if id := cluster.ResourceID(r); !resource.Shared && resource.PartOf == "" && w.Total(id, answer.Host) > 0 {
			free = append(free, Amount(max(0, state.Free(id, answer.Host)), resource.Size)+" of "+t.amount(resource.Name, w.Total(id, answer.Host), resource.Size))
		}
	}
	h.Summary = fmt.Sprintf("Host %s has free: %s.", host.Name, cmp.Or(strings.Join(free, ", "), "nothing"))
	switch {
	case host.State != cluster.HostOK:
		h.Summary += " It takes no jobs, as it is " + Reason(trace.Reason{Kind: trace.HostState, By: host.State.String(), Detail: host.Reason}, 0) + "."
		answer = &explain.HostAnswer{Holders: answer.Holders}
	case len(answer.Refusals)+len(answer.Incoming) == 0:
		h.Summary += " No job is waiting for it."
	case len(answer.Refusals) > 0:
		h.Summary += " The jobs that stay pending do not take it:"
	}
	for _, refusal := range answer.Refusals[:min(shown, len(answer.Refusals))] {
		why := cmp.Or(Reason(refusal.Reason, t.epoch()), agreeing(refusal.Jobs, "it ", "each ")+causePhrase(refusal.Cause))
		if refusal.Reason.Kind == trace.OutsideQueue {
			why = "the host is not in " + agreeing(refusal.Jobs, "its queue", "their queues")
		}
		h.Reasons = append(h.Reasons, fmt.Sprintf("%s (%s%s): %s", Count(refusal.Jobs, "job"), agreeing(refusal.Jobs, "", "first "), state.Job(refusal.First).ID(), why))
	}
	for _, held := range answer.Stranded {
		h.Stranded = append(h.Stranded, t.amount(w.Resources()[held.Resource].Name, held.Amount, w.Resources()[held.Resource].Size))
	}
	if len(h.Stranded) > 0 {
		h.details = append(h.details, "Stranded, as the jobs that want it lack something else here: "+listed(h.Stranded)+".")
	}
	for _, incoming := range answer.Incoming[:min(2, len(answer.Incoming))] {
		h.details = append(h.details, fmt.Sprintf("%s is due to start there %s.", upperFirst(t.job(incoming.Job)), t.from(incoming.Start)))
	}
	h.addHolders(t, answer.Holders)
	return h
}

// WhatIf is the view of how some changes move the starts of jobs.
type WhatIf struct {
	Jobs    []WhatIfJob  `json:"jobs"`
	Users   []WhatIfUser `json:"users"`
	Caveats []string     `json:"caveats"`

	now int64
}

// A WhatIfJob is a job whose start moves. A null start is none.
type WhatIfJob struct {
	Job    string `json:"job"`
	User   string `json:"user"`
	Before *int64 `json:"before"`
	After  *int64 `json:"after"`
	Change string `json:"change"`
}

// A WhatIfUser sums up one user's jobs.
type WhatIfUser struct {
	User    string `json:"user"`
	Earlier int    `json:"earlier"`
	Later   int    `json:"later"`
	// Seconds is the sum of the moves of jobs that start either way; below 0 is a gain.
	Seconds int64 `json:"seconds"`
}

// NewWhatIf returns the view of some shifts.
func NewWhatIf(state *cluster.State, shifts []explain.Shift, complete bool) WhatIf {
	view, users := WhatIf{now: state.Now(), Caveats: []string{teller{state}.assumption()}}, map[string]*WhatIfUser{}
	for _, shift := range shifts {
		view.Jobs = append(view.Jobs, WhatIfJob{shift.Job.String(), shift.User, known(shift.Before), known(shift.After), shiftWords(shift)})
		if shift.Added || shift.Cancelled {
			continue
		}
		user := cmp.Or(users[shift.User], &WhatIfUser{User: shift.User})
		if users[shift.User] = user; shift.After < shift.Before {
			user.Earlier++
		} else {
			user.Later++
		}
		if max(shift.Before, shift.After) < cluster.Forever {
			user.Seconds += shift.After - shift.Before
		}
	}
	for _, user := range users {
		view.Users = append(view.Users, *user)
	}
	slices.SortFunc(view.Users, func(a, b WhatIfUser) int {
		return cmp.Or(cmp.Compare(a.Seconds, b.Seconds), cmp.Compare(a.User, b.User))
	})
	if !complete {
		view.Caveats = append(view.Caveats, fmt.Sprintf("A forecast stops after %d sessions, so later starts count as none.", explain.MaxSessions))
	}
	return view
}

func shiftWords(shift explain.Shift) string {
	switch {
	case shift.Added:
		return "new"
	case shift.Cancelled:
		return "cancelled"
	case shift.Before >= cluster.Forever:
		return "now starts"
	case shift.After >= cluster.Forever:
		return "no longer starts"
	}
	return moved(shift.After - shift.Before)
}

func moved(seconds int64) string {
	switch {
	case seconds < 0:
		return units.RoughDuration(-seconds) + " earlier"
	case seconds > 0:
		return units.RoughDuration(seconds) + " later"
	}
	return "-"
}

// Text prints the jobs that gain and lose most, and the sum for each user.
func (w WhatIf) Text(p *Printer) {
	if len(w.Jobs) == 0 {
		p.Line("No job would start at another time.")
		return
	}
	const ends = 10
	starts := func(at *int64) string {
		switch {
		case at == nil:
			return "-"
		case *at <= w.now:
			return "now"
		}
		return "in " + units.RoughDuration(*at-w.now)
	}
	jobs := NewTable("JOB", "USER", "STARTS", "WOULD START", "CHANGE")
	for i, job := range w.Jobs {
		if i < ends || i >= len(w.Jobs)-ends {
			jobs.Add(job.Job, job.User, starts(job.Before), starts(job.After), job.Change)
		} else if i == ends {
			jobs.Add("...", "", "", "", fmt.Sprintf("%d more, which --json lists", len(w.Jobs)-2*ends))
		}
	}
	p.Table(jobs)
	if len(w.Users) > 0 {
		users := NewTable("USER", ">EARLIER", ">LATER", "IN ALL")
		for _, user := range w.Users {
			users.Add(user.User, user.Earlier, user.Later, moved(user.Seconds))
		}
		p.Blank()
		p.Table(users)
	}
	p.Blank()
	p.Paragraph(0, strings.Join(w.Caveats, " ")+" Nothing was changed.")
}
